"""Numbers, for every engine.

`linear` holds the symbolic integers of a state, and the constraints on them. `ranges` and `orders` are the
finite abstractions of one number and of two, which summaries keep. `polyhedra` is a store with exact bounds,
by `simplex`; `lattice` and `projection` serve to join two such stores.
"""
