"""Evaluates the terms of a contract in a symbolic state. A test that is open splits the state into cases.

A predicate is a block that is `FOLDED`. It already has a symbol for each number in its root cell, so a term
such as `t->left->height` needs no unfolding.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from heapwright.forms import logic
from heapwright.forms.expressions import COMPARISONS, OUTCOMES
from heapwright.forms.logic import TRUTH, Apply, At, Operation, Term
from heapwright.forms.types import INTEGER, POINTER, Type
from heapwright.numeric.linear import INFINITY, Linear
from heapwright.result import GaveUp
from heapwright.semantics.memory import Block, Pointer, State, key_of
from heapwright.semantics.symbolic import Symbolic, linear

#: With a block's number, the key in `State.derived` of the shape that it is the root of, and its arguments.
FOLDED = "folded"
_DEEPEST_CALL = 12
#: The values of bound variables, of `logic.Returned`, and by their labels the moments that are in view.
Names: TypeAlias = dict[object, object]
Cases: TypeAlias = Iterator[tuple[State, object]]


class Moment(NamedTuple):
    """Without `blocks`, memory is that of the state now."""

    registers: list[object]
    blocks: dict[int, Block] | None = None


class Unknown:
    """A value that a shape or an equation is yet to give. A state has it in `derived`."""


class NotYet(Exception):
    """The term needs an `Unknown`."""


class Undefined(GaveUp):
    def __init__(self) -> None:
        super().__init__("it reads memory that no shape describes there")


def beyond(what: str) -> GaveUp:
    return GaveUp(f"{what} is not modelled beside a shape that has numbers as parameters")


def resolved(state: State, value: object) -> object:
    while isinstance(value, Unknown) and value in state.derived:
        value = state.derived[value]
    return value


class Terms:
    def __init__(self, machine: Symbolic) -> None:
        self.machine = machine

    def values(self, state: State, terms: list[Term], names: Names) -> Iterator[tuple[State, list[object]]]:
        """Any of them may be an `Unknown`."""
        if not terms:
            yield state, []
        for case, first in self.value(state, terms[0], names) if terms else ():
            for inner, rest in self.values(case, terms[1:], names):
                yield inner, [first, *rest]

    def known(self, state: State, terms: list[Term], names: Names) -> Iterator[tuple[State, list[object]]]:
        for case, values in self.values(state, terms, names):
            if any(isinstance(value, Unknown) for value in values):
                raise NotYet
            yield case, values

    def value(self, state: State, term: Term, names: Names) -> Cases:
        """A truth is a `bool`. The state is left as it was."""
        self.machine.budget.spend()
        if isinstance(term, logic.Literal):
            yield state, bool(term.value) if term.type is TRUTH else term.value
        elif isinstance(term, logic.Variable | logic.Returned | logic.Local):
            yield state, self._named(state, term, names)
        elif isinstance(term, logic.Member):
            for case, [base] in self.known(state, [term.address], names):
                if not isinstance(base, Pointer):
                    raise Undefined
                yield case, base.moved(term.field.offset)
        elif isinstance(term, logic.Read):
            for case, [address] in self.known(state, [term.address], names):
                yield case, self._read(case, address, term.type, names)
        elif isinstance(term, At | Apply | logic.Let):
            for case, body, inner in self.entered(state, term, names):
                yield from self.value(case, body, inner)
        elif isinstance(term, Operation):
            yield from self._operation(state, term, names)
        else:
            raise beyond("a quantifier, a set or a built-in shape")

    def _named(self, state: State, term: Term, names: Names) -> object:
        moment = names[logic.CURRENT]
        assert isinstance(moment, Moment)
        if isinstance(term, logic.Local):
            value = moment.registers[term.register.index]
        else:
            value = names.get(logic.Returned if isinstance(term, logic.Returned) else term)
        if value is None:
            raise Undefined
        return resolved(state, value)

    def entered(self, state: State, term: Term, names: Names) -> Iterator[tuple[State, Term, Names]]:
        """The body of an `At`, a `Let` or an `Apply`, and what its names mean."""
        if isinstance(term, At):
            yield state, term.term, {**names, logic.CURRENT: _labelled(names, term.label)}
        elif isinstance(term, logic.Let):
            for case, value in self.value(state, term.value, names):
                yield case, term.body, {**names, term.variable: value}
        else:
            assert isinstance(term, Apply)
            definition, depth = term.definition, names.get(Apply, 0)
            assert isinstance(depth, int)
            if definition.body is None or depth > _DEEPEST_CALL:
                raise beyond(f"`{definition.name}`, which recurs or has no body,")
            for case, values in self.values(state, term.arguments, names):
                inner: Names = {Apply: depth + 1, **dict(zip(definition.parameters, values, strict=True))}
                for formal, label in zip(definition.labels, term.labels, strict=True):
                    inner[formal] = inner[logic.CURRENT] = _labelled(names, label)
                yield case, definition.body, inner

    def _read(self, state: State, address: object, type: Type, names: Names) -> object:
        moment = names[logic.CURRENT]
        assert isinstance(moment, Moment)
        blocks = state.blocks if moment.blocks is None else moment.blocks
        if (
            not isinstance(address, Pointer)
            or address.index is not None
            or type.kind not in (INTEGER, POINTER)
        ):
            raise Undefined
        block = blocks.get(address.block)
        is_inside = (
            block is not None
            and isinstance(block.size, int)
            and 0 <= address.offset <= block.size - type.size
        )
        value = block.content(key_of(address.offset, type)) if block and block.alive and is_inside else None
        if not isinstance(value, int | Linear | Pointer | Unknown):
            raise Undefined
        return resolved(state, value)

    # Operations

    def _operation(self, state: State, term: Operation, names: Names) -> Cases:
        operator, operands = term.operator, term.operands
        if operator in ("&&", "||", "==>", "?:"):
            for case, first in self.value(state, operands[0], names):
                if operator == "?:":
                    yield from self.value(case, operands[1 if first else 2], names)
                elif bool(first) == (operator == "||"):
                    yield case, operator != "&&"
                else:
                    rest = Operation(operator, operands[1:], TRUTH) if operands[2:] else operands[1]
                    yield from self.value(case, rest, names)
            return
        for case, values in self.known(state, operands, names):
            yield from self._on_values(case, term, values[0], values[-1])

    def _on_values(self, state: State, term: Operation, left: object, right: object) -> Cases:
        operator = term.operator
        if operator in COMPARISONS:
            yield from self.compare(state, operator, left, right)
        elif operator in ("!", "<==>"):
            yield state, not left if operator == "!" else bool(left) == bool(right)
        elif operator == "cast" and (term.type.kind == POINTER or self.fits(state, left, term.type)):
            yield state, left
        elif not isinstance(left, int | Linear) or not isinstance(right, int | Linear):
            raise beyond(f"`{operator}` of a pointer")
        elif operator in ("min", "max", "abs"):
            other = linear(left).times(-1) if operator == "abs" else right
            for case, holds in self.compare(state, "<=" if operator == "min" else ">=", left, other):
                yield case, left if holds else other
        elif operator in ("+", "-") and len(term.operands) == 2:
            yield state, linear(left).plus(linear(right), 1 if operator == "+" else -1)
        elif operator == "*" and not (linear(left).terms and linear(right).terms):
            one, two = sorted((linear(left), linear(right)), key=lambda each: len(each.terms))
            yield state, two.times(one.constant)
        else:
            raise beyond(f"the operator `{operator}`")

    def fits(self, state: State, value: object, type: Type) -> bool:
        if not isinstance(value, int | Linear):
            return False
        low, high = state.numbers.range(state.numbers.resolve(linear(value)))
        return not type.size or type.lowest <= low <= high <= type.highest

    def compare(self, state: State, operator: str, left: object, right: object) -> Cases:
        if isinstance(left, int | Linear) and isinstance(right, int | Linear):
            gap = state.numbers.resolve(linear(left).plus(linear(right), -1))
            low, high = state.numbers.range(gap)
            parts = {"<": (-INFINITY, -1), "=": (0, 0), ">": (1, INFINITY)}
            holding = [span for sign, span in parts.items() if sign in OUTCOMES[operator]]
            failing = [span for span in parts.values() if span not in holding]
            for truth, spans in ((True, _joined(holding)), (False, _joined(failing))):
                for least, most in [span for span in spans if span[0] <= high and low <= span[1]]:
                    case = state if least <= low and high <= most else state.copy()
                    if case is state or case.numbers.assume(gap, least, most):
                        yield case, truth
        elif operator in ("==", "!=") and _are_plain(state, [left, right]):
            is_same = isinstance(left, Pointer) and isinstance(right, Pointer) and left.block == right.block
            yield state, is_same == (operator == "==")
        else:
            raise beyond("this comparison of pointers")


def _are_plain(state: State, values: list[object]) -> bool:
    """Each is NULL or the start of a block. One that has ended may be at the address of any other."""
    blocks = [
        each.block for each in values if isinstance(each, Pointer) and not each.offset and not each.index
    ]
    nulls = [each for each in values if isinstance(each, int) and each == 0]
    return len(blocks + nulls) == len(values) and (bool(nulls) or all(state.blocks[n].alive for n in blocks))


def _joined(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    return [(spans[0][0], spans[1][1])] if spans[1:] and spans[0][1] + 1 == spans[1][0] else spans


def _labelled(names: Names, label: str) -> object:
    if names.get(label) is None:
        raise beyond(f"the state at `{label}`")
    return names[label]
