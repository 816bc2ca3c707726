"""Three-valued analysis of heap programs, with predicates and actions derived from the program.

`schema` declares the predicates, `shapes` and `memory` keep them up to date, and `interpreter` runs commands
on a `state`. At a loop head `blur` merges the nodes, and `domain` hands the result to the fixpoint.
"""
