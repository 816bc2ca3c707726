"""Tests a proof that failed, as StaDy does: looks for an input that breaks a clause, and runs it."""
