# compiled: monadic
"""MONA's operations on positions and sets, in terms of the few atoms of `automata.formula`.

A compound term gets a fresh variable and a definition. Definitions are collected until `close` binds them
around the formula that uses the terms. Each has exactly one solution, so they may be bound further out.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from heapwright.automata import formula as logic
from heapwright.automata.formula import (
    ORIGIN,
    Formula,
    atom,
    conjunction,
    disjunction,
    equivalence,
    exists,
    for_all,
    implication,
    negation,
)


class Place(NamedTuple):
    """A position: a variable or the origin, and on words a distance from it."""

    variable: int
    offset: int = 0


START: Final = Place(ORIGIN)

#: Truth tables over the bits of (result, left, right), or of (left, right).
_OPERATIONS: Final = {"union": 0b10101001, "inter": 0b10010101, "\\": 0b01011001}
_RELATIONS: Final = {"sub": 0b1101, "=": 0b1001}


def member(place: Place, members: int) -> Formula:
    return atom(logic.MEMBER, [place.variable, members], place.offset)


def equal(left: Place, right: Place) -> Formula:
    return atom(logic.EQUAL, [left.variable, right.variable], left.offset - right.offset)


def less(left: Place, right: Place) -> Formula:
    return atom(logic.LESS, [left.variable, right.variable], left.offset - right.offset)


def related(relation: str, left: int, right: int) -> Formula:
    return atom(logic.EVERYWHERE, [left, right], _RELATIONS[relation])


def is_empty(members: int) -> Formula:
    return atom(logic.EVERYWHERE, [members], 1)


class Terms:
    """`roots` has the path to each universe; the whole tree is the path without steps."""

    def __init__(self, on_trees: bool, roots: list[str]) -> None:
        self.on_trees = on_trees
        self.roots = roots
        self.pending: list[tuple[int, Formula]] = []
        self._variables = 0

    def fresh(self) -> int:
        self._variables += 1
        return self._variables

    def close(self, mark: int, formula: Formula) -> Formula:
        """Binds the terms made since `pending` had this length."""
        if len(self.pending) == mark:
            return formula
        defined = self.pending[mark:]
        del self.pending[mark:]
        body = conjunction([*[logic.restriction(definition) for _, definition in defined], formula])
        return Formula(logic.DEFINE, [body], [variable for variable, _ in defined])

    def _place(self, place: Place, definition: Formula) -> Place:
        self.pending.append((place.variable, definition))
        return place

    def _comprehension(self, element: Place, condition: Formula) -> int:
        members = self.fresh()
        self.pending.append(
            (members, for_all([element.variable], equivalence(member(element, members), condition)))
        )
        return members

    def at_most(self, left: Place, right: Place) -> Formula:
        if self.on_trees:
            return disjunction([less(left, right), equal(left, right)])
        return less(left, Place(right.variable, right.offset + 1))

    # Positions on words

    def minus(self, place: Place, distance: int) -> Place:
        """Stops at 0."""
        if distance <= place.offset or place.variable == ORIGIN:
            return Place(place.variable, max(place.offset - distance, 0))
        result = Place(self.fresh())
        stopped = conjunction([less(place, Place(ORIGIN, distance)), equal(result, START)])
        return self._place(result, disjunction([equal(Place(result.variable, distance), place), stopped]))

    def rotate(self, place: Place, forwards: bool, modulus: Place) -> Place:
        """One step modulo a position, with MONA's values where the start is not below the modulus."""
        result = Place(self.fresh())
        after, result_after = Place(place.variable, place.offset + 1), Place(result.variable, 1)
        if forwards:
            beyond = conjunction([equal(place, modulus), less(Place(ORIGIN, 1), modulus)])
            cases = [(less(after, modulus), equal(result, after)), (beyond, equal(result, Place(ORIGIN, 1)))]
        else:
            inside = conjunction([less(START, place), self.at_most(place, modulus)])
            wraps = conjunction([equal(place, START), less(START, modulus)])
            cases = [(inside, equal(result_after, place)), (wraps, equal(result_after, modulus))]
        cases.append((negation(disjunction([cases[0][0], cases[1][0]])), equal(result, START)))
        return self._place(result, conjunction([implication(when, then) for when, then in cases]))

    def extreme(self, members: int, greatest: bool) -> Place:
        """0 for the empty set."""
        result, other = Place(self.fresh()), Place(self.fresh())
        beyond = less(result, other) if greatest else less(other, result)
        unbeaten = negation(exists([other.variable], conjunction([member(other, members), beyond])))
        default = conjunction([is_empty(members), equal(result, START)])
        return self._place(result, disjunction([conjunction([member(result, members), unbeaten]), default]))

    # Positions on trees

    def descend(self, place: Place, path: str) -> Place:
        for step in path:
            child = Place(self.fresh())
            place = self._place(child, atom(logic.CHILD, [place.variable, child.variable], int(step)))
        return place

    def root(self, path: str) -> Place:
        top = Place(self.fresh())
        return self.descend(self._place(top, atom(logic.ROOT, [top.variable])), path)

    def is_root(self, place: Place, roots: list[str]) -> Formula:
        cases: list[Formula] = []
        for path in roots:
            mark = len(self.pending)
            cases.append(self.close(mark, equal(self.root(path), place)))
        return disjunction(cases)

    def is_within(self, place: Place, roots: list[str]) -> Formula:
        cases: list[Formula] = []
        for path in roots:
            mark = len(self.pending)
            cases.append(self.close(mark, self.at_most(self.root(path), place)))
        return disjunction(cases)

    def parent(self, place: Place) -> Place:
        """The root of a universe is its own parent."""
        result = Place(self.fresh())
        top = self.is_root(place, self.roots)
        above = disjunction([atom(logic.CHILD, [result.variable, place.variable], side) for side in (0, 1)])
        return self._place(
            result, conjunction([implication(top, equal(result, place)), disjunction([top, above])])
        )

    # Sets

    def empty(self) -> int:
        members = self.fresh()
        self.pending.append((members, is_empty(members)))
        return members

    def interval(self, first: Place, last: Place) -> int:
        element = Place(self.fresh())
        if first == last:
            return self._comprehension(element, equal(element, first))
        return self._comprehension(
            element, conjunction([self.at_most(first, element), self.at_most(element, last)])
        )

    def combine(self, operation: str, left: int, right: int) -> int:
        members = self.fresh()
        self.pending.append((members, atom(logic.EVERYWHERE, [members, left, right], _OPERATIONS[operation])))
        return members

    def image(self, members: int, source: Place, mark: int, target: Place) -> int:
        """The set of all `target`, a term in the variable `source` that was made since `mark`."""
        element = Place(self.fresh())
        hit = conjunction([member(source, members), self.close(mark, equal(element, target))])
        return self._comprehension(element, exists([source.variable], hit))
