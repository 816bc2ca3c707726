"""The engine `words`: one-selector heaps as words with markers, by abstract regular model checking.

The cells between two variables are the letters of a word, so a set of heaps is a finite automaton and a piece
of code is a transducer. Read `encoding`, `paths`, `rewriting`, `system` and `prover`, in that order. The
domain is that of `analysis/regular.py`.
"""
