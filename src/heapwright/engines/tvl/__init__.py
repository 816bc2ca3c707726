"""The engine `tvl`: shape analysis by three-valued logic (Sagiv, Reps and Wilhelm, TOPLAS 2002).

A set of heaps is a logical structure in which a fact is true, false or unknown, and a summary node stands for
one cell or more. A step focuses on the facts that it needs, updates the predicates, and coerces the result to
meet the integrity rules. `analysis` runs TVLA's own programs, and `heap/` and `prover` run C and Java.
"""
