"""C with ACSL, from the heap program to guarded commands: the weakest preconditions of array programs."""
