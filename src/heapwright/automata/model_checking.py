"""Abstract regular model checking (Bouajjani, Habermehl, Vojnar, CAV 2004), for words and trees alike.

Each control location holds an automaton of configurations, which only grows. After it grows, states are
collapsed, which can only add configurations, so the fixpoint covers all that is reachable. When a fault
is met, the way to it is run backwards without abstraction: that either arrives at an initial
configuration, or shows where the abstraction added too much, and then the abstraction is refined.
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

    def widens(self, location: Hashable) -> bool:
        """Whether to abstract here. Every cycle of locations needs one that does."""


class Abstraction(Generic[A, C]):
    """With `predicates` it is the predicate abstraction, and otherwise the finite-height one."""

    def __init__(self, family: Family[A, C], height: int = 1, predicates: list[A] | None = None) -> None:
        self.family = family
        self.height = height
        self.predicates = predicates
        self.refinements = 0

    def collapse(self, exact: A, budget: Budget) -> A:
        if self.predicates is None:
            classes = self.family.height_classes(exact, self.height, budget)
        else:
            classes = self.family.predicate_classes(exact, self.predicates, budget)
        return (
            exact
            if len(set(classes)) == exact.size
            else self.family.normalise(exact.quotient(classes), budget)
        )

    def refine(self, spurious: A) -> None:
        """`spurious` was added by a collapse. As a predicate it can never be added again."""
        self.refinements += 1
        if self.predicates is None:
            self.height += 1
        else:
            self.predicates.append(spurious)


class Safe(NamedTuple, Generic[A]):
    invariant: dict[Hashable, A]


class Unsafe(NamedTuple, Generic[A, C]):
    """`moves[n]` leaves `configurations[n]`, and the last move is the fault."""

    configurations: list[C]
    moves: list[Move[A]]


class _Node(Generic[A]):
    """What a location held at one time: `earlier`, with what `move` makes of `parent`, abstracted."""

    def __init__(
        self, exact: A, earlier: _Node[A] | None, parent: _Node[A] | None, move: Move[A] | None
    ) -> None:
        self.exact = exact
        self.held = exact
        self.earlier = earlier
        self.parent = parent
        self.move = move


class Checker(Generic[A, C]):
    """A run that is stopped by its budget can be started again, and goes on where it was."""

    def __init__(self, system: System[A], abstraction: Abstraction[A, C]) -> None:
        self.system = system
        self.abstraction = abstraction
        self.family = abstraction.family
        self.steps = 0
        self._nodes: dict[Hashable, _Node[A]] = {}
        self._pending: dict[Hashable, None] = {}

    def run(self, budget: Budget) -> Safe[A] | Unsafe[A, C]:
        while True:
            for location, configurations in self.system.initial():
                self._join(location, configurations, None, None, budget)
            fault = self._explore(budget)
            if fault is None:
                return Safe({location: node.held for location, node in self._nodes.items()})
            unsafe = self._run_backwards(*fault, budget)
            if unsafe is not None:
                return unsafe
            self._nodes.clear()
            self._pending.clear()

    def _explore(self, budget: Budget) -> tuple[_Node[A], Move[A], A] | None:
        """Stops at the first fault, or at the fixpoint."""
        while self._pending:
            location = next(iter(self._pending))
            node = self._nodes[location]
            for move in self.system.moves(location, node.held):
                budget.spend()
                self.steps += 1
                image = move.relation.image(node.held, budget)
                if not image.is_empty():
                    if move.target is None:
                        return node, move, image
                    self._join(move.target, image, node, move, budget)
            del self._pending[location]
            if self._nodes[location] is not node:
                self._pending[location] = None
        return None

    def _join(
        self, location: Hashable, arriving: A, parent: _Node[A] | None, move: Move[A] | None, budget: Budget
    ) -> None:
        earlier = self._nodes.get(location)
        if earlier is not None:
            if self.family.included(arriving, earlier.held, budget):
                return
            arriving = earlier.held.union(arriving)
        node = _Node(self.family.normalise(arriving, budget), earlier, parent, move)
        if self.system.widens(location):
            node.held = self.abstraction.collapse(node.exact, budget)
        self._nodes[location] = node
        self._pending[location] = None

    def _run_backwards(self, node: _Node[A], fault: Move[A], image: A, budget: Budget) -> Unsafe[A, C] | None:
        culprits = fault.relation.sources(node.held, image, budget)
        way = [(fault, image)]
        while True:
            culprits = self.family.normalise(culprits, budget)
            if node.earlier is not None:
                older = culprits.intersection(node.earlier.held, budget)
                if not older.is_empty():
                    node, culprits = node.earlier, older
                    continue
            real = culprits.intersection(node.exact, budget)
            if real.is_empty():
                self.abstraction.refine(culprits)
                return None
            if node.parent is None or node.move is None:
                return self._run_forwards(real, way[::-1], budget)
            way.append((node.move, real))
            culprits = node.move.relation.sources(node.parent.held, real, budget)
            node = node.parent

    def _run_forwards(self, start: A, way: list[tuple[Move[A], A]], budget: Budget) -> Unsafe[A, C]:
        """Follows a smallest initial configuration through the sets from which the fault is reachable."""
        configurations = []
        for move, goal in way:
            configuration = self.family.witness(start)
            assert configuration is not None, "the backward run found a way that cannot be followed"
            configurations.append(configuration)
            start = move.relation.image(self.family.singleton(configuration), budget).intersection(
                goal, budget
            )
        return Unsafe(configurations, [move for move, _ in way])


def is_inductive(
    system: System[A], family: Family[A, C], invariant: dict[Hashable, A], budget: Budget
) -> bool:
    """Checks a result again: it holds at first, every move keeps it, and no fault is possible under it."""

    def covered(location: Hashable, configurations: A) -> bool:
        if location not in invariant:
            return configurations.is_empty()
        return family.included(configurations, invariant[location], budget)

    return all(covered(location, first) for location, first in system.initial()) and all(
        covered(move.target, move.relation.image(held, budget))
        for location, held in invariant.items()
        for move in system.moves(location, held)
    )
