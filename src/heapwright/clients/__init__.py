"""Checks a library without contracts against the clients that may use it."""
