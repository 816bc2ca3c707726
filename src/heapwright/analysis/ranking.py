"""Finds a lexicographic ranking function for a graph of linear transitions, and checks it separately.

Each component gives every node a linear function that no transition of a cycle increases. Farkas' lemma
makes that a linear problem, after Alias, Darte, Feautrier and Gonnord. The transitions that decrease the
function while it is not negative are taken finitely often, so they are removed and the rest is ranked in
turn. Two steps help where there is no such function:

- One that decreases without a bound is at last far below zero, so those transitions may assume that. These
  are the phases of Ben-Amram and Genaim.
- Each transition becomes a node, so that it has a function of its own, as in `|x|` or `min(x, y)`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from math import lcm

from heapwright.budget import Budget
from heapwright.forms.flow import components
from heapwright.numeric.lattice import image
from heapwright.numeric.linear import Linear, renamed
from heapwright.records import NamedTuple
from heapwright.result import GaveUp
from heapwright.smt.sexpr import Sexpr
from heapwright.smt.solver import Solver

_EFFORT = 5_000_000
_STEPS_FOR_A_QUERY = 100
_MOST_PHASES = 3
_MOST_PAIRS = 900
_MOST_TRANSITIONS = 1500
_FAR_BELOW_ZERO = 1000


class Transition(NamedTuple):
    """`before` and `after` give the variables of the two nodes, in symbols that meet the `guards`."""

    source: int
    target: int
    before: list[Linear]
    after: list[Linear]
    guards: list[Linear]  #: each is at most 0


#: For each node, a function of its variables, which are numbered from 1.
Measure = dict[int, Linear]


class Unranked(GaveUp):
    def __init__(self, nodes: set[int]) -> None:
        super().__init__("no measure was found that shows that this comes to an end")
        self.nodes = nodes


class Ranking:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._solver: Solver | None = None
        self.measures: dict[int, list[Linear]] = {}  #: the components of each node, or of each of its cases
        self.has_cases: set[int] = set()

    def prove(self, transitions: list[Transition]) -> None:
        """Returns only if there is no endless path. Raises `Unranked` otherwise."""
        for cycle in _cycles(transitions):
            if len(cycle) > _MOST_TRANSITIONS or not self._rank(cycle, None, 0):
                raise Unranked({each.source for each in cycle})

    def _rank(self, cycle: list[Transition], origins: list[int] | None, phases: int) -> bool:
        """With `origins`, the nodes stand for transitions that left those."""
        found = self._component(cycle, True)
        if found is not None:
            measure, ranked = found
            self._note(measure, origins)
            rest = [each for index, each in enumerate(cycle) if index not in ranked]
            return all(self._rank(part, origins, phases) for part in _cycles(rest))
        if origins is None and not phases and (pairs := self._paired(cycle)) is not None:
            sources = [each.source for each in cycle]
            if all(self._rank(part, sources, 0) for part in _cycles(pairs)):
                self.has_cases.update(sources)
                return True
            return False
        found = self._component(cycle, False) if phases < _MOST_PHASES else None
        if found is None:
            return False
        measure, falling = found
        self._note(measure, origins)
        late = [
            each._replace(guards=[*each.guards, _ends(measure, each)[0].shifted(_FAR_BELOW_ZERO)])
            if index in falling
            else each
            for index, each in enumerate(cycle)
        ]
        late = [each for each in late if self._is_possible(each.guards)]
        return all(self._rank(part, origins, phases + 1) for part in _cycles(late))

    def _note(self, measure: Measure, origins: list[int] | None) -> None:
        for node, function in measure.items():
            if function.terms:
                self.measures.setdefault(node if origins is None else origins[node], []).append(function)

    def _paired(self, cycle: list[Transition]) -> list[Transition] | None:
        pairs = [
            (one, two)
            for one, first in enumerate(cycle)
            for two, second in enumerate(cycle)
            if first.target == second.source
        ]
        if len(pairs) > _MOST_PAIRS:
            return None
        found = []
        for one, two in pairs:
            first, second = cycle[one], cycle[two]
            shift = max(_symbols([*first.before, *first.after, *first.guards]), default=0)
            guards = [*first.guards, *[_renamed(guard, shift) for guard in second.guards]]
            for left, right in zip(first.after, second.before, strict=True):
                gap = left.plus(_renamed(right, shift), -1)
                guards += [gap, gap.times(-1)]
            if self._is_possible(guards):
                found.append(Transition(one, two, first.before, first.after, guards))
        return found

    # The search

    def _component(self, cycle: list[Transition], is_bounded: bool) -> tuple[Measure, set[int]] | None:
        """A measure, and the indices of the transitions that decrease it."""
        self._budget.spend(_STEPS_FOR_A_QUERY * len(cycle))
        names = {each.source: [f"r{each.source}_{n}" for n in range(len(each.before) + 1)] for each in cycle}
        unknowns = [name for row in names.values() for name in row]
        lines = [f"(declare-const {name} Real)" for name in unknowns]
        for index, each in enumerate(cycle):
            here = list(zip(names[each.source], [Linear((), 1), *each.before], strict=True))
            there = list(zip(names[each.target], [Linear((), 1), *each.after], strict=True))
            fall = here + [(name, value.times(-1)) for name, value in there]
            lines.append(
                f"(declare-const d{index} Real)(assert (>= d{index} 0))(declare-const p{index} Bool)"
            )
            lines += _farkas(f"f{index}", each.guards, [*fall, (f"d{index}", Linear((), -1))], "true")
            lines += _farkas(f"b{index}", each.guards, here, f"p{index}") if is_bounded else []
            lines.append(f"(assert (=> p{index} (>= d{index} 1)))")
        lines.append(f"(assert (or {' '.join(f'p{index}' for index in range(len(cycle)))}))")
        solver = self._fresh(lines)
        if solver.check(_EFFORT) != "sat":
            return None
        values = dict(zip(unknowns, map(_rational, solver.values(unknowns)), strict=True))
        scale = lcm(*[value.denominator for value in values.values()])
        measure = {}
        for node, row in names.items():
            constant, *factors = [int(values[name] * scale) for name in row]
            measure[node] = Linear(tuple([(n, k) for n, k in enumerate(factors, 1) if k]), constant)
        decreasing = self._checked(cycle, measure, is_bounded)
        return (measure, decreasing) if decreasing else None

    # The separate check, over the integers

    def _checked(self, cycle: list[Transition], measure: Measure, is_bounded: bool) -> set[int]:
        decreasing = set()
        for index, each in enumerate(cycle):
            before, after = _ends(measure, each)
            fall = before.plus(after, -1)
            if not self._is_possible([*each.guards, fall]):
                if not is_bounded or not self._is_possible([*each.guards, before.shifted(1)]):
                    decreasing.add(index)
            elif self._is_possible([*each.guards, fall.shifted(1)]):
                return set()
        return decreasing

    def _is_possible(self, guards: list[Linear]) -> bool:
        if any(not guard.terms and guard.constant > 0 for guard in guards):
            return False
        self._budget.spend(_STEPS_FOR_A_QUERY)
        lines = [f"(declare-const s{symbol} Int)" for symbol in _symbols(guards)]
        for guard in guards:
            total = _sum([(f"s{symbol}", factor) for symbol, factor in guard.terms])
            lines.append(f"(assert (<= {total} {_number(-guard.constant)}))")
        return self._fresh(lines).check(_EFFORT // 20) != "unsat"

    def _fresh(self, lines: list[str]) -> Solver:
        if self._solver is None:
            self._solver = Solver()
            self._solver.send("(push)")
        self._solver.send("(pop)(push)" + "".join(lines))
        return self._solver


def _cycles(transitions: list[Transition]) -> Iterator[list[Transition]]:
    """Those within each strongly connected component."""
    graph: dict[str, set[str]] = {
        str(node): set() for each in transitions for node in (each.source, each.target)
    }
    for each in transitions:
        graph[str(each.source)].add(str(each.target))
    place = {int(node): index for index, nodes in enumerate(components(graph)) for node in nodes}
    inner: dict[int, list[Transition]] = {}
    for each in transitions:
        if place[each.source] == place[each.target]:
            inner.setdefault(place[each.source], []).append(each)
    return iter(inner.values())


def _ends(measure: Measure, transition: Transition) -> tuple[Linear, Linear]:
    here, there = measure[transition.source], measure[transition.target]
    return (
        image(here.terms, transition.before).shifted(here.constant),
        image(there.terms, transition.after).shifted(there.constant),
    )


def _farkas(name: str, guards: list[Linear], parts: list[tuple[str, Linear]], condition: str) -> list[str]:
    """The sum of the parts, each times its unknown, is not negative: some multiples of the guards show it."""
    weights = [(f"{name}_{index}", guard) for index, guard in enumerate(guards)]
    columns: dict[int, list[tuple[str, int]]] = {}
    for unknown, value in parts + weights:
        for symbol, factor in value.terms:
            columns.setdefault(symbol, []).append((unknown, factor))
    claims = [f"(= {_sum(column)} 0)" for column in columns.values()]
    claims.append(f"(>= {_sum([(unknown, value.constant) for unknown, value in parts + weights])} 0)")
    lines = [f"(declare-const {weight} Real)(assert (>= {weight} 0))" for weight, _ in weights]
    return [*lines, f"(assert (=> {condition} (and {' '.join(claims)})))"]


def _symbols(values: Iterable[Linear]) -> list[int]:
    return sorted({symbol for value in values for symbol, _ in value.terms})


def _renamed(value: Linear, shift: int) -> Linear:
    return Linear(renamed(value.terms, shift), value.constant)


def _sum(parts: list[tuple[str, int]]) -> str:
    return f"(+ 0 0 {' '.join(f'(* {_number(factor)} {name})' for name, factor in parts if factor)})"


def _number(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def _rational(value: Sexpr) -> Fraction:
    if isinstance(value, str):
        return Fraction(value)
    return -_rational(value[1]) if value[0] == "-" else _rational(value[1]) / _rational(value[2])
