"""The consistency rules that follow from the declarations of predicates.

A definition gives a rule in each direction, and each of its clauses a rule for every literal: the
extended Horn closure of Sagiv, Reps and Wilhelm (TOPLAS 2002).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count

from heapwright.forms.kleene import (
    AND,
    ATOM,
    EXISTS,
    FALSE,
    OR,
    Formula,
    atom,
    both,
    equal,
    negate,
    positive,
    rename,
)
from heapwright.forms.three_valued import Predicate, Rule

_MOST_CASES = 64


def cases(formula: Formula, serial: Iterator[int]) -> list[list[Formula]]:
    """A disjunction of conjunctions that equals the formula once its new variables are quantified."""
    if formula.kind == EXISTS:
        names = tuple(f"{name}#{next(serial)}" for name in formula.variables)
        return cases(rename(formula.parts[0], formula.variables, names), serial)
    if formula.kind == OR:
        return [case for part in formula.parts for case in cases(part, serial)]
    if formula.kind != AND:
        return [] if formula is FALSE else [[formula]]
    found: list[list[Formula]] = [[]]
    for part in formula.parts:
        choices = cases(part, serial)
        if len(choices) * len(found) > _MOST_CASES:
            choices = [[part]]
        found = [case + choice for case in found for choice in choices]
    return found


def contrapositives(impossible: Sequence[Formula]) -> Iterator[Rule]:
    """The rules that say that these formulas never hold together. The first is a literal."""
    for index, literal in enumerate(impossible):
        if positive(literal).kind == ATOM:
            others = both(*impossible[:index], *impossible[index + 1 :])
            yield Rule(others, negate(literal), is_echo=index > 0)


def rules_of(predicate: Predicate) -> Iterator[Rule]:
    for name in predicate.properties:
        yield from _property_rules(predicate.name, name)
    if predicate.definition is not None:
        head = atom(predicate.name, *predicate.parameters)
        for body, literal in ((predicate.definition, head), (negate(predicate.definition), negate(head))):
            yield Rule(body, literal)
            for case in cases(body, count()):
                yield from list(contrapositives([negate(literal), *case]))[1:]


def _property_rules(name: str, property: str) -> Iterator[Rule]:
    differ, forth, back = negate(equal("a", "b")), atom(name, "a", "b"), atom(name, "b", "a")
    exclusive = {
        "unique": (atom(name, "a"), atom(name, "b")),
        "function": (atom(name, "c", "a"), atom(name, "c", "b")),
        "invfunction": (atom(name, "a", "c"), atom(name, "b", "c")),
        "antisymmetric": (forth, back),
    }
    if property in exclusive:
        first, second = exclusive[property]
        yield Rule(both(first, second), equal("a", "b"))
        yield Rule(both(first, differ), negate(second), is_echo=True)
    elif property == "symmetric":
        yield Rule(forth, back)
    elif property in ("reflexive", "antireflexive"):
        yield Rule(equal("a", "b"), forth if property == "reflexive" else negate(forth))
    elif property == "transitive":
        yield Rule(both(atom(name, "a", "c"), atom(name, "c", "b")), forth)
