"""Symbolic execution of implicit dynamic frames (Smans, Jacobs, Piessens, ECOOP 2009), with branches joined.

Reading order: `context` (facts and paths), `holding` and `regions` (permissions), `evaluate`, `produce`,
`consume`, `execute` (one judgement each), `wands`, `functions`, and `members`, which is the entry point.
"""
