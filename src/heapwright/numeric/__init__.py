"""Symbolic integers and the domains that bound them. Nothing here knows of heaps."""
