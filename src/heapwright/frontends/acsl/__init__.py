"""ACSL annotations, with shapes and temporal clauses, to a `Specification`."""
