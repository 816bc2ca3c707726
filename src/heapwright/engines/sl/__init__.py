"""Separation logic, with abstraction and loop invariants found automatically."""
