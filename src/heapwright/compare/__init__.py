"""Engines side by side, on inputs as they are and on faulty edits of them."""
