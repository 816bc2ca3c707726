"""The memory that a contract calls valid, found by walking its terms and the predicates that they use."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from heapwright.engines.vcgen.c.formulas import Scope
from heapwright.engines.vcgen.c.memory import Region
from heapwright.engines.vcgen.c.theory import Theory, scope_of
from heapwright.forms import logic
from heapwright.forms.program import Function
from heapwright.result import GaveUp


class Object(NamedTuple):
    """Memory that the function is given. `text` is its address in ACSL, if the contract can name it."""

    region: Region
    text: str


def _valid_objects(theory: Theory, term: logic.Term, scope: Scope, is_named: bool = True) -> Iterator[Object]:
    """Each region whose validity the term speaks of. A bound variable in one may have any value."""
    if not logic.mentions_validity(term):
        return
    if isinstance(term, logic.Operation) and term.operator in ("valid", "valid_read"):
        text = term.text if is_named else ""
        yield from (Object(family.region, text) for family in theory.families(term.operands[0], scope))
    elif isinstance(term, logic.Operation) and term.operator in ("block_length", "freeable"):
        raise GaveUp("the length of a block makes memory valid at any type")
    elif isinstance(term, logic.Apply):
        definition = term.definition
        if definition.body is None or definition in logic.definitions_in([definition.body]):
            raise GaveUp(f"`{definition.name}` makes memory valid by recursion")
        states = [scope.at(label).state for label in term.labels]
        values = [theory.value(argument, scope) for argument in term.arguments]
        yield from _valid_objects(theory, definition.body, scope_of(definition, states, values), False)
    elif isinstance(term, logic.Quantifier):
        yield from _valid_objects(theory, term.body, scope.binding(theory.bind(term.variables)[1]), False)
    elif isinstance(term, logic.Let):
        yield from _valid_objects(theory, term.value, scope, is_named)
        bound = scope.binding({term.variable: theory.value(term.value, scope)})
        yield from _valid_objects(theory, term.body, bound, False)
    else:
        inner = scope.at(term.label) if isinstance(term, logic.At) else scope
        for part in term.parts():
            yield from _valid_objects(theory, part, inner, is_named)


def required_objects(theory: Theory, function: Function, scope: Scope) -> list[Object]:
    contract = theory.specification.contracts.get(function.name)
    clauses = [
        c
        for behavior in (contract.behaviors if contract else [])
        for c in behavior.assumes + behavior.requires
    ]
    clauses += theory.specification.invariants_of(function)
    return [each for clause in clauses for each in _valid_objects(theory, clause.term, scope)]
