"""The parts of abstract regular model checking that know only automata, for words and trees alike.

A `System` has control locations, and `Move`s between them that relate configurations. An `Abstraction`
collapses the states of an automaton, which can only add configurations. The search for an invariant is in
`analysis/regular.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

from heapwright.budget import Budget


class Automaton(Protocol):
    size: int

    def is_empty(self) -> bool: ...
    def union(self, other: Self) -> Self: ...
    def intersection(self, other: Self, budget: Budget) -> Self: ...
    def quotient(self, classes: list[int]) -> Self: ...


A = TypeVar("A", bound=Automaton)
C = TypeVar("C")


class Family(NamedTuple, Generic[A, C]):
    """The operations on one kind of automata `A`, whose languages consist of configurations `C`."""

    normalise: Callable[[A, Budget], A]
    included: Callable[[A, A, Budget], bool]
    height_classes: Callable[[A, int, Budget], list[int]]
    predicate_classes: Callable[[A, Sequence[A], Budget], list[int]]
    witness: Callable[[A], C | None]
    singleton: Callable[[C], A]


class Relation(Protocol[A]):
    def image(self, source: A, budget: Budget) -> A: ...
    def sources(self, within: A, reaching: A, budget: Budget) -> A: ...


class Guard(Generic[A]):
    """The relation that lets the configurations of one set through, unchanged."""

    def __init__(self, allowed: A) -> None:
        self.allowed = allowed

    def image(self, source: A, budget: Budget) -> A:
        return source.intersection(self.allowed, budget)

    def sources(self, within: A, reaching: A, budget: Budget) -> A:
        return self.image(within.intersection(reaching, budget), budget)


class Move(NamedTuple, Generic[A]):
    relation: Relation[A]
    target: Hashable  #: a location, or `None` for a fault
    label: object = None


class System(Protocol[A]):
    def initial(self) -> Iterable[tuple[Hashable, A]]: ...

    def moves(self, location: Hashable, configurations: A) -> Iterable[Move[A]]:
        """Together they must cover every step from these configurations."""


class Abstraction(NamedTuple, Generic[A, C]):
    """With `predicates` it is the predicate abstraction, and otherwise the finite-height one."""

    family: Family[A, C]
    height: int = 1
    predicates: tuple[A, ...] | None = None

    def collapse(self, exact: A, budget: Budget) -> A:
        if self.predicates is None:
            classes = self.family.height_classes(exact, self.height, budget)
        else:
            classes = self.family.predicate_classes(exact, self.predicates, budget)
        if len(set(classes)) == exact.size:
            return exact
        return self.family.normalise(exact.quotient(classes), budget)

    def refined(self, spurious: A) -> Abstraction[A, C]:
        """`spurious` was added by a collapse. As a predicate it can never be added again."""
        if self.predicates is None:
            return self._replace(height=self.height + 1)
        return self._replace(predicates=(*self.predicates, spurious))
