"""The engine `forest`: abstract regular tree model checking of heap programs, with forest automata.

A heap is cut into trees at the cells that variables point to, and a tree automaton stands for each set of
trees. Read `boxes` and `forests` for the states, `machine` for a step, `domain` for inclusion and widening,
and `prover` for the refinement. docs/forest.md describes the method.
"""
