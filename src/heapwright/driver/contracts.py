"""Checks functions against contracts that speak of shapes, and reports clause by clause."""

from __future__ import annotations

from heapwright.forms.program import Function
from heapwright.forms.specification import Specification
from heapwright.shape.normalisation import Normaliser
from heapwright.shape.obligation import Goal, Obligation


def obligation_of(specification: Specification, function: Function) -> Obligation:
    contract = specification.contracts[function.name]
    normaliser = Normaliser()
    normaliser.require(contract.default.requires)
    goals = [Goal(c.name or c.text, c, normaliser.claim(c.term)) for c in contract.default.ensures]
    goals += [Goal(c.name or c.text, c, normaliser.temporal(c.term)) for c in contract.temporal]
    roots = [root for clause in contract.default.ensures for root in normaliser.roots(clause.term)]
    roots += [shape.roots[0] for shape in normaliser.requires.shapes if shape.kind == "valid"]
    grammar = normaliser.grammar
    return Obligation(normaliser.requires, tuple(goals), tuple(roots), grammar.definitions, grammar.types)
