"""Separation logic, with abstraction and loop invariants found automatically.

At a loop head each cell becomes a rule of an inductive predicate: its constants, its pointers, and a
predicate for each part of the heap that hangs from it alone. Neighbouring predicates merge, and equal rules
are one. A command that needs a cell inside a predicate unfolds it.

An array of pointers is a row of segments with symbolic bounds, each with one predicate for its elements.
The numbers of a state are a polyhedron. A join measures both sides along their faces and the program's
tests, since the convex hull can have exponentially many faces.

A balanced tree has a ghost height at each node, and a rule says how far it drops to each child. A pointer
to an object that counts its references is folded as a share of some such object.

Read `rules`, `folding` and `analysis` first. `tolerant` gives each check its verdict. `rows`, `arrays`,
`array_ranges` and `hulls` add arrays. `heights`, `sharing`, `overlays` and `tries` each add one kind of
fact, and `modular` proves contracts over shapes with numbers.
"""
