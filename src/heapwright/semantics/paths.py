"""Decides a symbolic history exactly, with Z3, where the store of linear constraints cannot."""

from __future__ import annotations

from heapwright.forms.types import Type
from heapwright.numeric.linear import INFINITY, Linear
from heapwright.semantics import symbolic
from heapwright.semantics.memory import Event
from heapwright.semantics.witness import preferences
from heapwright.smt.sexpr import integer
from heapwright.smt.solver import Answer, Solver

_EFFORT = 400_000
_BIT_OPERATORS = {"&": "bvand", "|": "bvor", "^": "bvxor"}


class PathSolver:
    def __init__(self) -> None:
        self._solver = Solver()
        self._solver.send("(push)")

    def check(self, events: list[Event]) -> Answer:
        bounds = preferences(events)
        self._solver.send("(pop)(push)")
        for symbol, (_, low, high) in bounds.items():
            self._solver.send(
                f"(declare-const s{symbol} Int)(assert (<= {_number(low)} s{symbol} {_number(high)}))"
            )
        for event in _relevant(events):
            if claim := _claim(event, bounds):
                self._solver.send(f"(assert {claim})")
        return self._solver.check(_EFFORT)

    def values(self, events: list[Event]) -> dict[int, int] | None:
        """A solution, with small numbers if there is such a one."""
        if self.check(events) != "sat":
            return None
        symbols = list(preferences(events))
        names = [f"s{symbol}" for symbol in symbols]
        found = self._solver.values(names)
        inputs = [_term(event.values[0]) for event in events if event.kind == symbolic.INPUT]
        self._solver.send("".join(f"(assert (<= (- 100) {term} 100))" for term in inputs))
        if self._solver.check(_EFFORT) == "sat":
            found = self._solver.values(names)
        return dict(zip(symbols, map(integer, found), strict=True))


def _relevant(events: list[Event]) -> list[Event]:
    """Without the definitions on which no test depends. They always have a solution, but slow the solver."""
    kept: list[Event] = []
    used: set[int] = set()
    for event in reversed(events):
        if event.kind == symbolic.DEFINITION and symbolic.linear(event.values[0]).terms[0][0] not in used:
            continue
        if event.kind in (symbolic.DEFINITION, symbolic.WITHIN, symbolic.NONZERO):
            kept.append(event)
            for value in event.values:
                if isinstance(value, Linear):
                    used.update([symbol for symbol, _ in value.terms])
    return kept[::-1]


def _number(value: object) -> str:
    assert isinstance(value, int)
    return str(value) if value >= 0 else f"(- {-value})"


def _term(value: object) -> str:
    number = symbolic.linear(value)
    parts = " ".join(f"(* {_number(factor)} s{symbol})" for symbol, factor in number.terms)
    return f"(+ {parts} {_number(number.constant)})" if parts else _number(number.constant)


def _claim(event: Event, bounds: dict[int, tuple[int, int, int]]) -> str:
    if event.kind == symbolic.WITHIN:
        value, low, high = event.values
        ends = [_number(low)] * (low != -INFINITY) + [_term(value)] + [_number(high)] * (high != INFINITY)
        return f"(<= {' '.join(ends)})"
    if event.kind == symbolic.NONZERO:
        return f"(distinct {_term(event.values[0])} 0)"
    if event.kind != symbolic.DEFINITION:
        return ""
    result, operator, left, right, type = event.values
    assert isinstance(operator, str) and isinstance(left, Linear) and isinstance(right, Linear)
    if isinstance(type, Type) and operator == symbolic.UNLESS_OVERFLOW:
        fits = f"(<= {_number(type.lowest)} {_term(left)} {type.highest})"
        return f"(=> {fits} (= {_term(result)} {_term(left)}))"
    if isinstance(type, Type):
        low = _number(type.lowest)
        return f"(= {_term(result)} (+ (mod (- {_term(left)} {low}) {type.highest - type.lowest + 1}) {low}))"
    return f"(= {_term(result)} {_operation(operator, left, right, bounds)})"


def _operation(operator: str, left: Linear, right: Linear, bounds: dict[int, tuple[int, int, int]]) -> str:
    a, b = _term(left), _term(right)
    if operator in ("/", "%"):
        name = "div" if operator == "/" else "mod"
        return f"(ite (>= {a} 0) ({name} {a} {b}) (- ({name} (- {a}) {b})))"
    if operator in ("<<", ">>"):
        power = str(1 << right.constant) if not right.terms else "1"
        for count in range(1, 128) if right.terms else ():
            power = f"(ite (= {b} {count}) {1 << count} {power})"
        return f"({'*' if operator == '<<' else 'div'} {a} {power})"
    if operator == "*":
        return f"(* {a} {b})"
    if not left.terms or not right.terms:
        mask, other = (right.constant, a) if left.terms else (left.constant, b)
        both = _masked(other, mask)
        return {"&": both, "|": f"(- (+ {a} {b}) {both})", "^": f"(- (+ {a} {b}) (* 2 {both}))"}[operator]
    sizes = [
        abs(v.constant) + sum(abs(k) * max(-bounds[s][1], bounds[s][2]) for s, k in v.terms)
        for v in (left, right)
    ]
    bits = max(sizes).bit_length() + 1
    unsigned = f"(bv2nat ({_BIT_OPERATORS[operator]} ((_ int2bv {bits}) {a}) ((_ int2bv {bits}) {b})))"
    return f"(- (mod (+ {unsigned} {1 << bits - 1}) {1 << bits}) {1 << bits - 1})"


def _masked(term: str, mask: int) -> str:
    """`term & mask`, as a sum over the mask's runs of ones."""
    if mask < 0:
        return f"(- {term} {_masked(term, ~mask)})"
    parts = ["0", "0"]
    while mask:
        start = mask & -mask
        end = (mask + start) & -(mask + start)
        parts.append(f"(- (mod {term} {end}) (mod {term} {start}))")
        mask &= -end
    return f"(+ {' '.join(parts)})"
