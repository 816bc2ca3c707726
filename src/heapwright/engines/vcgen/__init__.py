"""Verification conditions: guarded commands, their passive form, and one compact formula for Z3.

`commands`, `passive`, `conditions` and `prover` know no source language. Each language has a folder.
"""
