"""Contracts on shapes, from their clauses to the normal form that every engine proves."""
