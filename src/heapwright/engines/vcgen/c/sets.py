"""Sets of values and of addresses, as unions of families that bound variables run through."""

from __future__ import annotations

from itertools import combinations
from typing import NamedTuple

from heapwright.engines.vcgen.c import memory, terms
from heapwright.engines.vcgen.c.memory import Pointer, Region, Value, as_pointer, as_term
from heapwright.engines.vcgen.c.terms import Smt, conjoin, disjoin, implies
from heapwright.forms.types import Type

_MOST_ROWS = 64


class Elements(NamedTuple):
    """The set of all that `value` can be as `variable` runs from `lowest` to `highest`."""

    value: Value
    variable: str = ""
    lowest: Smt = 0
    highest: Smt = 0
    others: tuple[Smt, ...] = ()  #: further variables, which take all values that meet the `guard`
    guard: Smt = terms.TRUE

    def unranged(self) -> Elements:
        """The same set, with no `variable`."""
        if not self.variable:
            return self
        inside = terms.between(self.lowest, self.variable, self.highest)
        return Elements(self.value, others=(*self.others, self.variable), guard=conjoin([self.guard, inside]))


class Family(NamedTuple):
    """A region for each value of the variables that meets the guard."""

    variables: tuple[Smt, ...]
    guard: Smt
    region: Region

    def each(self, claim: Smt) -> Smt:
        return terms.forall(self.variables, implies(self.guard, claim))


def rows_of(base: Elements) -> list[Elements]:
    """The rows of `matrix[0 .. 3][0 .. n]`: one by one if they are few and fixed."""
    first, last, row = base.lowest, base.highest, as_pointer(base.value)
    if (
        not base.variable
        or not isinstance(first, int)
        or not isinstance(last, int)
        or last - first >= _MOST_ROWS
    ):
        return [base.unranged()]
    places = (
        Pointer(*(terms.substitute(part, {base.variable: n}) for part in (row.block, row.offset)))
        for n in range(first, last + 1)
    )
    return [Elements(place, others=base.others, guard=base.guard) for place in places]


def shifted(base: Elements, count: Elements, size: int) -> Elements:
    moved = as_pointer(base.value).moved(as_term(count.value), size or 1)
    return (base if base.variable else count)._replace(
        value=moved, others=base.others + count.others, guard=conjoin([base.guard, count.guard])
    )


def region_of(part: Elements, type: Type) -> Region | None:
    """None if it is no range of one array."""
    place = as_pointer(part.value)
    if not part.variable:
        return memory.single(place, type)
    step = terms.linear(place.offset).get(part.variable, 0)
    base = place.moved(part.variable, -step)
    if step <= 0 or part.variable in terms.atoms((base.block, base.offset)):
        return None
    return Region(base.moved(part.lowest, step), base.moved(part.highest, step).offset, step, type)


def separated(groups: list[list[Family]]) -> Smt:
    pairs = ((a, b) for left, right in combinations(groups, 2) for a in left for b in right)
    return conjoin(
        Family(a.variables + b.variables, conjoin([a.guard, b.guard]), a.region).each(
            a.region.avoids(b.region)
        )
        for a, b in pairs
    )


def contains(parts: list[Elements], value: Value) -> Smt:
    def holds(part: Elements) -> Smt:
        if part.variable and part.value == part.variable:
            same = terms.between(part.lowest, as_term(value), part.highest)
        else:
            part = part.unranged()
            same = memory.same_value(part.value, value)
        return terms.exists(part.others, conjoin([part.guard, same]))

    return disjoin(map(holds, parts))


def included(left: list[Elements], right: list[Elements]) -> Smt:
    parts = map(Elements.unranged, left)
    return conjoin(
        terms.forall(part.others, implies(part.guard, contains(right, part.value))) for part in parts
    )
