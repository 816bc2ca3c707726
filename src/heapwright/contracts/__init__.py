"""Contracts on shapes, from their clauses to the normal form that every engine proves.

`clauses` collects what applies to one function. `translation` and `normalisation` turn that into the
`Obligation` of `forms/obligation.py`, which knows no ACSL. `patterns` and `labels` say what a summary must
remember in order to prove its goals, and `goals` keeps the verdicts.
"""
