# compiled: sl
"""The numbers of a state that has arrays: a grid of strides and equalities, and a polyhedron on its symbols.

A join does not compute the convex hull, which may have very many faces. It measures both sides in the
directions of their own faces, and in the sums of a direction that grows with one that shrinks, after
Sankaranarayanan, Colon, Sipma and Manna. A bound that keeps growing comes to rest at a test that the program
has made, after Simon and King, or else is given up.
"""

from __future__ import annotations

from itertools import permutations
from typing import Final

from heapwright.engines.sl.relations import Slots
from heapwright.numeric.lattice import Grid, image, spanning
from heapwright.numeric.linear import INFINITY, Linear, Terms, coefficient_of, combine, divided, scale_of
from heapwright.numeric.polyhedra import Polyhedron
from heapwright.numeric.projection import FAR, Shadow, unit

#: Once a grid has seen so many joins, no new direction is tried on it.
_OPEN_JOINS: Final = 8
#: A bound that has grown so often on one grid is given up.
_MOST_GROWTH: Final = 5
#: Outside the head of a loop, so many joins may come before any bound is widened.
_EXACT_JOINS: Final = 24
_MOST_INHERITED: Final = 3
_MOST_SUMS: Final = 12
_MOST_PASSED: Final = 24
_WIDEST_GAP: Final = 8
_TURNING_JOINS: Final = 3
_LONGEST_CREEP: Final = 4
_ZERO: Final = Linear((), 0)
_ANY_SYMBOL: Final = 1 << 140


class Hull(Slots):
    """`grid` has a coordinate for each of `places`."""

    def __init__(self, numbers: Polyhedron, places: list[object], grid: Grid) -> None:
        super().__init__(numbers)
        self.places = places
        self.grid = grid
        self.age = 0  #: the joins since the grid last changed
        self.growth: dict[Terms, int] = {}  #: how often each bound has grown in that time
        self.faces: dict[Terms, int] = {}
        self.landmarks: dict[Terms, list[int]] = {}  #: the bounds that tests have put on each direction

    def includes(self, other: Slots) -> bool:
        store = _store(other)
        symbols = self.grid.symbols_at([other.value(place) for place in self.places])
        if symbols is None:
            return False
        for place in self.values.keys() | other.values.keys():
            value = self.value(place)
            gap = image(value.terms, symbols).shifted(value.constant).plus(other.value(place), -1)
            if store.range(gap) != (0, 0):
                return False
        for terms, most in self.faces.items():
            is_evident = store.range_against(image(terms, symbols), -INFINITY, most)[1] <= most
            # A join rounds the parts of a sum one by one, and so may have found a tighter bound.
            if not is_evident and (
                len(terms) == 1 or _Side(other, self.places, self.grid).reach(terms) > most
            ):
                return False
        return not any(
            store.may_be_zero(image(terms, symbols).shifted(-hole)) for terms, hole in self.numbers.holes
        )


def _store(slots: Slots) -> Polyhedron:
    assert isinstance(slots.numbers, Polyhedron)
    return slots.numbers


class _Side:
    """One of the two that are joined, seen in the symbols of the grid."""

    def __init__(self, slots: Slots, places: list[object], grid: Grid) -> None:
        self.store = _store(slots)
        symbols = grid.symbols_at([slots.value(place) for place in places])
        assert symbols is not None
        self.symbols = symbols
        self._reaches: dict[Terms, int] = {}
        linked = self.store.groups()
        self._groups = [0] * len(symbols)  # For each, the store's symbols that it may depend on.
        for index, value in enumerate(symbols):
            for symbol, _ in value.terms:
                self._groups[index] |= linked.get(symbol, 1 << symbol)

    def reach(self, direction: Terms) -> int:
        most = self._reaches.get(direction)
        if most is None:
            if self._are_apart(direction):
                most = self._box(direction)
            else:
                value = image(direction, self.symbols)
                most = self.store.maximum(value.terms) + value.constant
            self._reaches[direction] = most
        return most

    def _are_apart(self, direction: Terms) -> bool:
        seen = 0
        for symbol, _ in direction:
            if seen & self._groups[symbol - 1]:
                return False
            seen |= self._groups[symbol - 1]
        return len(direction) > 1

    def _box(self, direction: Terms) -> int:
        return sum([abs(k) * self.reach(((symbol, 1 if k > 0 else -1),)) for symbol, k in direction])

    def is_related(self, direction: Terms) -> bool:
        """Whether it reaches less far than the bounds on each symbol alone would allow."""
        return self.reach(direction) < min(FAR, self._box(direction))


class HullJoin:
    """`strides` are the sizes of elements, which make a number of bytes comparable with an index.

    Between the calls of a library, every order of two of an object's numbers is kept while it holds.
    """

    def __init__(self, old: Slots, new: Slots, strides: list[int], widens: bool, is_object: bool) -> None:
        self._is_object = is_object
        limits = old.limits.copy()
        for place, (low, high) in new.limits.items():
            least, most = limits.get(place, (low, high))
            limits[place] = (min(low, least), max(high, most))
        places = list(limits)
        grid = spanning([old.value(place) for place in places], [new.value(place) for place in places])
        self._old, self._new = _Side(old, places, grid), _Side(new, places, grid)
        self._store = Polyhedron(self._old.store.effort)
        hull = self.slots = Hull(self._store, places, grid)
        hull.limits, hull.values = limits, dict(zip(places, grid.values, strict=True))
        for pivot in grid.pivots:
            hull.pivots[self._store.fresh(-_ANY_SYMBOL, _ANY_SYMBOL, True).terms[0][0]] = places[pivot]
        self._limits = self._type_limits()
        self._landmarks: dict[Terms, list[int]] = {}
        self._orders: dict[Terms, list[int]] = {}  # Like landmarks: where a difference is -1, 0 or 1.
        self._bounds: dict[Terms, int] = {}
        self._moves: dict[Terms, int] = {}
        if isinstance(old, Hull) and old.grid.is_same(grid):
            hull.age, hull.growth, self._landmarks = old.age + 1, old.growth.copy(), old.landmarks.copy()
            own = list(old.faces)
        else:
            own = self._survey(self._old)
        offered = (
            []
            if new is old or hull.age >= (_OPEN_JOINS if widens else _EXACT_JOINS)
            else self._survey(self._new)
        )
        self._is_exact = not hull.age or (not widens and hull.age < _EXACT_JOINS)
        self._find_orders(strides)
        self._measure([*own, *self._limits], offered)
        self._bound()
        self._keep_holes()
        self._pass_on()

    def _survey(self, side: _Side) -> list[Terms]:
        shadow = Shadow(side.store, side.symbols)
        for direction, landmarks in shadow.landmarks.items():
            self._landmarks[direction] = sorted({*landmarks, *self._landmarks.get(direction, [])})
        # One that has come round the loop has been moved along by it, and would give way at each turn.
        for direction, landmarks in shadow.inherited.items():
            own = self._landmarks.get(direction, [])
            if (not own or len(direction) == 1) and self.slots.growth.get(direction, 0) < _MOST_INHERITED:
                self._landmarks[direction] = sorted({*own, *landmarks})
        return shadow.directions

    def _find_orders(self, strides: list[int]) -> None:
        sums: dict[Terms, Linear] = {(): _ZERO}
        in_bytes: dict[Terms, Linear] = {}
        for place, value in self.slots.values.items():
            if 0 < len(value.terms) <= 2:
                low, high = self.slots.limits[place]
                is_bytes = (low < 0 and high >= 1 << 31) or (isinstance(place, tuple) and place[0] == "size")
                sums.setdefault(value.terms, value)
                if is_bytes:
                    in_bytes.setdefault(value.terms, value)
        for one in sums.values():
            for other in sums.values():
                self._add_order(one.plus(other, -1), 1)
        for stride in strides:
            for one in in_bytes.values():
                for other in [other for other in sums.values() if other.terms and other is not one]:
                    self._add_order(one.plus(other, -stride), stride)
                    self._add_order(other.times(stride).plus(one, -1), stride)

    def _add_order(self, gap: Linear, step: int) -> None:
        if 0 < len(gap.terms) <= 4:
            scale = abs(scale_of(gap.terms))
            marks = self._orders.setdefault(unit(gap.terms), [])
            marks += [(bound - gap.constant) // scale for bound in (-step, 0, step)]

    def _measure(self, own: list[Terms], offered: list[Terms]) -> None:
        """Of a direction that old has no face in, the new side may only offer what holds of both."""
        for direction in dict.fromkeys(own):
            self._keep(direction, True)
        for direction in [d for d in dict.fromkeys(offered) if d not in self._bounds]:
            self._keep(direction, self._is_exact)
        if self.slots.age < _TURNING_JOINS:
            for direction in [d for d in _turned(self._moves) if d not in self._bounds]:
                self._keep(direction, False)
        # A face that moves may have hidden others.
        moving = {s for direction, move in self._moves.items() if move > 0 for s, _ in direction}
        self._add_paces(moving)
        tested = [direction for direction, landmarks in self._landmarks.items() if landmarks]
        hidden = [d for d in self._orders if d not in self._bounds and any(s in moving for s, _ in d)]
        hidden = [d for d in hidden if self._is_evident(d)]
        hidden = list(self._orders) if self._is_object else hidden
        for direction in [d for d in dict.fromkeys([*tested, *hidden]) if d not in self._bounds]:
            marks = self._marks(direction, self._old.reach(direction))
            marks = [mark for mark in marks if mark >= self._new.reach(direction)]
            if marks and min(marks) < FAR:
                self._bounds[direction] = min(marks)

    def _add_paces(self, moving: set[int]) -> None:
        """Of `out <= 2 * n` and `i <= n`, where `n` stands still, a loop is likely to keep `out <= 2 * i`."""
        tests = [Linear(d, -marks[0]) for d, marks in self._landmarks.items() if 1 < len(d) <= 3 and marks]
        tests = [test for test in tests if any(symbol in moving and k > 0 for symbol, k in test.terms)]
        for one, other in permutations(tests[:_MOST_SUMS], 2):
            for symbol, factor in one.terms:
                shared = coefficient_of(other.terms, symbol)
                if factor < 0 and shared == -1:
                    pace = one.plus(other, factor)
                    if factor < -1 or len(pace.terms) > 2:
                        self._add_order(pace, -factor)

    def _is_evident(self, direction: Terms) -> bool:
        """Whether an order is more than chance. Between constants it must be tight."""
        if self._old.is_related(direction) or self._new.is_related(direction):
            return True
        most = max(self._old.reach(direction), self._new.reach(direction))
        return not self.slots.age and most in self._orders[direction]

    def _marks(self, direction: Terms, least: int) -> list[int]:
        marks = self._landmarks.get(direction, []) + self._orders.get(direction, [])
        return [mark for mark in marks if mark >= least]

    def _keep(self, direction: Terms, may_grow: bool) -> None:
        old, new = self._old.reach(direction), self._new.reach(direction)
        if len(direction) <= 3 and abs(old) < FAR:
            self._moves[direction] = new - old
        if new <= old:
            self._bounds[direction] = old
        elif may_grow:
            self._bounds[direction] = new if self._is_exact else self._widened(direction, old, new)

    def _widened(self, direction: Terms, old: int, new: int) -> int:
        growth = self.slots.growth[direction] = self.slots.growth.get(direction, 0) + 1
        marks = self._marks(direction, new)
        most = (
            2 * _MOST_GROWTH
            if direction in self._landmarks
            else _MOST_GROWTH
            if direction in self._limits
            else 1
        )
        if growth > most and not (self._is_object and marks):
            return INFINITY
        if len(direction) == 1 and new == old + 1 and old in self._landmarks.get(direction, ()):
            return new  # A counter stops one past the test that guards its step.
        if marks:
            # The first turns of a loop run on constants, and so hide a test that may be one tighter.
            is_early = len(direction) == 1 and self.slots.age == 1 and min(marks) > new + 1
            return min(marks) - is_early
        if direction in self._limits and not self._is_object:  # A point says nothing of the tests on its way.
            is_point = not image(direction, self._new.symbols).terms
            return new if is_point or (new - old > _LONGEST_CREEP and growth < 3) else INFINITY
        return new if growth == 1 and abs(new) <= 2 else INFINITY

    def _bound(self) -> None:
        for direction in sorted(self._bounds, key=_complexity):
            most = min(self._bounds[direction], self._limits.get(direction, INFINITY))
            if direction in self._limits or abs(most) < FAR:
                is_news = self._store.bound(direction, most)
                if is_news:
                    self.slots.faces[direction] = most

    def _pass_on(self) -> None:
        """The joins further on are told of the tests that still hold."""
        hull = self.slots
        for direction, landmarks in self._landmarks.items():
            least = self._bounds.get(direction, INFINITY)
            kept = [each for each in landmarks if least <= each < FAR][:2]
            if kept:
                hull.landmarks[direction] = kept
        guards = [Linear(d, -each) for d, landmarks in hull.landmarks.items() for each in landmarks]
        self._store.guards = tuple(sorted(guards, key=_length)[:_MOST_PASSED])
        self._store.inherited = len(self._store.guards)

    def _type_limits(self) -> dict[Terms, int]:
        found: dict[Terms, int] = {}
        for symbol in self._store.bounds:
            found[((symbol, 1),)] = found[((symbol, -1),)] = _ANY_SYMBOL
        for place, value in self.slots.values.items():
            if value.terms:
                low, high = self.slots.limits[place]
                scale = abs(scale_of(value.terms))
                up, down = divided(value.terms, scale), divided(value.terms, -scale)
                found[up] = min(found.get(up, INFINITY), (high - value.constant) // scale)
                found[down] = min(found.get(down, INFINITY), (value.constant - low) // scale)
        return found

    def _keep_holes(self) -> None:
        for value in self.slots.values.values():
            if len(value.terms) == 1 and value.terms[0][1] == 1 and not value.constant:
                low, high = self._store.bounds[value.terms[0][0]]
                sides = (self._old, self._new)
                if low < 0 < high and not any(
                    s.store.may_be_zero(image(value.terms, s.symbols)) for s in sides
                ):
                    self._store.holes.add((value.terms, 0))


def _length(guard: Linear) -> int:
    return len(guard.terms)


def _complexity(direction: Terms) -> tuple[int, int, Terms]:
    return len(direction), sum([abs(factor) for _, factor in direction]), direction


def _turned(moves: dict[Terms, int]) -> list[Terms]:
    """The directions in which two faces, of which one moves out and one in, make up for each other."""
    found: set[Terms] = set()
    for outward, gain in [move for move in moves.items() if 0 < move[1] <= _WIDEST_GAP]:
        for inward, loss in [move for move in moves.items() if 0 < -move[1] <= _WIDEST_GAP]:
            total = combine(combine((), outward, -loss), inward, gain)
            if 1 < len(total) <= 4 and min([abs(factor) for _, factor in unit(total)]) == 1:
                found.add(unit(total))
    return sorted(found, key=_complexity)[:_MOST_SUMS]
