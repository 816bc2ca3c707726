"""Abstract interpretation, for any domain: its interface, the fixpoint, and the check of that."""
