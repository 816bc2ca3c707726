"""Checks a library against its most general client. `check.check_library` is the way in."""
