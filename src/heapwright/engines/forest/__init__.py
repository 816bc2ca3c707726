"""The engine `forest`: abstract regular tree model checking of heap programs, with forest automata.

A heap is cut into trees at the cells that variables point to, and a tree automaton stands for each set of
trees. Read `boxes` and `forests` for the states, `machine` for a step, `domain` for inclusion and widening,
and `prover` for the refinement.

A symbol of the automata is a box: one cell, and the wiring between its pointers and its subtrees. In the
papers a box is a nested forest automaton, and no box contains itself. Here what would be nested is a state
of the same automaton. So one abstraction and one inclusion test serve all levels, and the recursive nesting
that linked leaves need costs nothing more. Refinement climbs a fixed table of precisions.
"""
