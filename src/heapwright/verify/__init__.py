"""Settles one task or one function: which engine runs when, and what their answers add up to."""
