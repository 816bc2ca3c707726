"""Concrete models, and a model checker that shares no code with the prover.

The checker works on the formulas as they were given. It searches top-down for an unfolding that uses
each cell once. An existential that nothing binds takes a new location, and so differs from the rest.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import count
from math import inf
from typing import NamedTuple

from heapwright.budget import Budget
from heapwright.forms.separation import NIL, Cell, Definition, Instance, SymbolicHeap
from heapwright.result import GaveUp

#: A branch is cut after so many unfoldings in a row that use no cell, beyond the formula's own instances.
_LONGEST_IDLING = 64
_MOST_CUTS = 1000


class Model(NamedTuple):
    """Values are `NIL` or names of locations, and different names are different locations."""

    stack: dict[str, str]
    heap: tuple[Cell, ...]

    def lines(self) -> list[str]:
        values = ", ".join(f"{variable} = {value}" for variable, value in self.stack.items())
        return [f"stack: {values or 'empty'}", f"heap: {' * '.join(map(str, self.heap)) or 'empty'}"]


def satisfies(
    model: Model, formula: SymbolicHeap, definitions: Iterable[Definition], budget: Budget, part: bool = False
) -> bool:
    """Whether the heap, or with `part` some part of it, satisfies the formula.

    Raises `GaveUp` if a definition recurses without using a cell, and the answer depends on it.
    """
    heap = {cell.address: cell for cell in model.heap}
    if NIL in heap or len(heap) < len(model.heap):
        return False
    checker = _Checker(definitions, len(formula.instances) + _LONGEST_IDLING, part, budget)
    if checker.enter(formula, model.stack, _Pending((), (), ()), heap, {}, 0):
        return True
    if checker.cuts:
        raise GaveUp("a definition recurses without describing a cell, so a model could not be checked")
    return False


class _Pending(NamedTuple):
    cells: tuple[Cell, ...]
    instances: tuple[Instance, ...]
    distinct: tuple[tuple[str, str], ...]


class _Checker:
    """An unknown is a name that begins with `?`; `bound` maps it to a value or to another unknown."""

    def __init__(self, definitions: Iterable[Definition], patience: int, part: bool, budget: Budget) -> None:
        self.definitions = {definition.name: definition for definition in definitions}
        self.patience = patience
        self.part = part
        self.budget = budget
        self.unknowns = (f"?{number}" for number in count())
        self.cuts = 0
        self.least = _least_cells(list(self.definitions.values()))

    def enter(
        self,
        formula: SymbolicHeap,
        scope: Mapping[str, str],
        rest: _Pending,
        heap: dict[str, Cell],
        bound: dict[str, str],
        idle: int,
    ) -> bool:
        value = {**scope, NIL: NIL, **{name: next(self.unknowns) for name in formula.existentials}}
        extended = _equate([(value[a], value[b]) for a, b in formula.equal], bound)
        cells = [Cell(value[a], kind, tuple((f, value[t]) for f, t in fs)) for a, kind, fs in formula.cells]
        instances = [Instance(name, tuple(value[t] for t in terms)) for name, terms in formula.instances]
        distinct = [(value[a], value[b]) for a, b in formula.distinct]
        pending = _Pending((*cells, *rest.cells), (*instances, *rest.instances), (*distinct, *rest.distinct))
        return extended is not None and self.solve(pending, heap, extended, idle)

    def solve(self, pending: _Pending, heap: dict[str, Cell], bound: dict[str, str], idle: int) -> bool:
        self.budget.spend()
        if any(_resolve(a, bound) == _resolve(b, bound) for a, b in pending.distinct):
            return False
        if pending.cells:
            return self.take_cell(pending, heap, bound)
        if not pending.instances:
            return self.part or not heap
        if sum(self.least[instance.predicate] for instance in pending.instances) > len(heap):
            return False
        if idle > self.patience or self.cuts > _MOST_CUTS:
            self.cuts += 1
            return False
        name, arguments = pending.instances[0]
        _, parameters, cases = self.definitions[name]
        scope = dict(zip(parameters, arguments, strict=True))
        rest = pending._replace(instances=pending.instances[1:])
        for case in cases:  # noqa: SIM110 (`any` would recurse on the C stack)
            if self.enter(case, scope, rest, heap, bound, idle + 1):
                return True
        return False

    def take_cell(self, pending: _Pending, heap: dict[str, Cell], bound: dict[str, str]) -> bool:
        wanted, rest = pending.cells[0], pending._replace(cells=pending.cells[1:])
        address = _resolve(wanted.address, bound)
        for cell in heap.values():
            if cell.kind == wanted.kind and (address == cell.address or address[0] == "?"):
                held = dict(cell.fields)
                extended = _equate(
                    [(address, cell.address), *((t, held[f]) for f, t in wanted.fields)], bound
                )
                remaining = {at: other for at, other in heap.items() if other is not cell}
                if extended is not None and self.solve(rest, remaining, extended, 0):
                    return True
        return False


def _least_cells(definitions: list[Definition]) -> dict[str, float]:
    """For each predicate, a number of cells that each of its models has at least."""
    least = {definition.name: inf for definition in definitions}
    for _ in definitions:
        for name, _, cases in definitions:
            sizes = (len(case.cells) + sum(least[i.predicate] for i in case.instances) for case in cases)
            least[name] = min(sizes, default=inf)
    return least


def _resolve(term: str, bound: dict[str, str]) -> str:
    while term in bound:
        term = bound[term]
    return term


def _equate(pairs: list[tuple[str, str]], bound: dict[str, str]) -> dict[str, str] | None:
    for first, second in pairs:
        a, b = _resolve(first, bound), _resolve(second, bound)
        if a != b:
            if a[0] != "?" and b[0] != "?":
                return None
            bound = {**bound, a: b} if a[0] == "?" else {**bound, b: a}
    return bound
