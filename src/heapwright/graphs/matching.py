# compiled: graphs
"""Matching by search plans: a pattern's constraints are ordered once, so that each has few candidates.

Zündorf, "Graph pattern matching in PROGRES", 1994. Among equally cheap constraints the first comes
first, so a pattern should begin with its rarest label.
"""

from __future__ import annotations

from typing import Final

from heapwright.budget import Budget
from heapwright.graphs.graph import Graph, Symbols
from heapwright.graphs.patterns import (
    Absent,
    Compute,
    Constraint,
    Count,
    Differ,
    Link,
    Literal,
    Path,
    Same,
    Sort,
    Wildcard,
    bound_by,
    mentioned_in,
)
from heapwright.graphs.searching import (
    Choose,
    Collect,
    Copy,
    Distinguish,
    Evaluate,
    Follow,
    Labels,
    Meter,
    Scan,
    Slot,
    Step,
    Tally,
    Test,
    Travel,
    Use,
    Walk,
)

_BLOCKED: Final = 100


class Unbindable(Exception):
    """Some variables of a pattern can only be computed from each other, or are values that nothing gives."""


class Plan:
    def __init__(self, first: Step, collect: Collect) -> None:
        self._first = first
        self._collect = collect
        self.slots = collect.slots  #: those of the wanted variables

    def matches(self, graph: Graph) -> list[tuple[int, ...]]:
        """The distinct images of the wanted variables."""
        self._first.run(graph)
        if not self._collect.found:
            return []
        found = list(self._collect.found)
        self._collect.found = {}
        return found


class Matcher:
    """Makes plans whose variables of the same name share a slot, so that one can extend another's match."""

    def __init__(self, symbols: Symbols, budget: Budget) -> None:
        self.symbols = symbols
        self._meter = Meter(budget)
        self._slots: dict[str, Slot] = {}

    def slot(self, variable: str) -> Slot:
        if variable not in self._slots:
            self._slots[variable] = Slot()
        return self._slots[variable]

    def plan(self, pattern: list[Constraint], wanted: list[str], given: list[str] | None = None) -> Plan:
        """The caller fills the slots of the `given` variables before each search."""
        collect = Collect([self.slot(variable) for variable in wanted])
        return Plan(self._chain(pattern, set(given or []), set(wanted), collect), collect)

    def _chain(self, pattern: list[Constraint], given: set[str], wanted: set[str], last: Step) -> Step:
        bound = set(given)
        scope = given | set(bound_by(pattern))
        sources = {each.source for each in pattern if isinstance(each, (Link, Wildcard))}
        todo = [(each, _needs(each, scope)) for each in pattern if not _is_implied(each, sources)]
        steps: list[Step] = []
        enough = -1  # from here on one way to complete the match is as good as any other
        while todo:
            if enough < 0 and wanted <= bound and (wanted or isinstance(last, Collect)):
                enough = len(steps)
            constraint = todo.pop(_cheapest(todo, bound))[0]
            steps.append(self._step(constraint, bound))
        if enough >= 0:
            steps[enough:] = [Test(_joined(steps[enough:], Step()), True)]
        return _joined(steps, last)

    def _use(self, variable: str, bound: set[str]) -> Use:
        use = Use(self.slot(variable), variable in bound)
        bound.add(variable)
        return use

    def _step(self, each: Constraint, bound: set[str]) -> Step:
        symbols, meter, names = self.symbols, self._meter, each.variables
        if isinstance(each, Link):
            source = self._use(each.source, bound)
            return Follow(source, Slot(symbols.label(each.label)), self._use(each.target, bound), meter)
        if isinstance(each, Wildcard):
            source, target = self._use(each.source, bound), self._use(each.target, bound)
            return Scan(source, self._use(each.label, bound), target, Labels(each.guard, symbols), meter)
        if isinstance(each, Absent):
            return Test(self._chain(each.pattern, bound, set(), Step()), False)
        if isinstance(each, Count):
            inner = ([each.operand] if each.operand else []) + bound_by(each.pattern)
            collect = Collect([self.slot(variable) for variable in inner])
            first = self._chain(each.pattern, bound, set(inner), collect)
            return Tally(first, collect, each.function, self._use(names[0], bound), symbols)
        if isinstance(each, Sort):
            return Choose(self._use(names[0], bound), each.sort, symbols, meter)
        if isinstance(each, Literal):
            return Copy(Slot(symbols.value(each.datum)), self._use(names[0], bound))
        if isinstance(each, Compute):
            arguments = [self.slot(variable) for variable in each.needs]
            return Evaluate(each.function, arguments, self._use(names[0], bound), symbols)
        if isinstance(each, Differ):
            return Distinguish(self.slot(names[0]), self.slot(names[1]))
        backwards = names[0] not in bound
        known, other = self.slot(names[1 if backwards else 0]), self._use(names[0 if backwards else 1], bound)
        if isinstance(each, Path):
            return Travel(known, Walk(each.expression, backwards, self.slot, symbols), other, meter)
        return Copy(known, other)


def _joined(steps: list[Step], last: Step) -> Step:
    for step in reversed(steps):
        step.next = last
        last = step
    return last


def _is_implied(constraint: Constraint, sources: set[str]) -> bool:
    return isinstance(constraint, Sort) and constraint.sort is None and constraint.variables[0] in sources


def _needs(constraint: Constraint, scope: set[str]) -> list[str]:
    if isinstance(constraint, (Absent, Count)):
        return [variable for variable in mentioned_in(constraint.pattern) if variable in scope]
    return constraint.needs


def _cheapest(todo: list[tuple[Constraint, list[str]]], bound: set[str]) -> int:
    best, lowest = 0, _BLOCKED
    for index, (constraint, needs) in enumerate(todo):
        cost = _cost(constraint, bound) if all(variable in bound for variable in needs) else _BLOCKED
        if cost < lowest:
            best, lowest = index, cost
        if not cost:
            break
    if lowest == _BLOCKED:
        raise Unbindable
    return best


def _cost(constraint: Constraint, bound: set[str]) -> int:
    """Sorts are tested before anything is computed from a value."""
    names = constraint.variables
    if isinstance(constraint, (Literal, Differ)):
        return 0
    if isinstance(constraint, Sort):
        return 0 if names[0] in bound else 12 if constraint.sort is None else _BLOCKED
    if isinstance(constraint, Compute):
        return 2
    if isinstance(constraint, (Absent, Count)):
        return 5
    if isinstance(constraint, (Same, Path)):
        ends = (names[0] in bound) + (names[1] in bound)
        return _BLOCKED if not ends else 1 if isinstance(constraint, Same) else 9 - ends
    source, target = names[0] in bound, names[-1] in bound
    if isinstance(constraint, Link):
        return 1 if source and target else 3 if source else 4 if target else 10
    return 4 if source and target else 6 if source or target else 11
