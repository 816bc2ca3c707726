"""LTL and CTL over arbitrary atoms, checked on explicit state spaces."""
