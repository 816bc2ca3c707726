"""Regular sets as a domain: abstract regular model checking (Bouajjani, Habermehl, Vojnar, CAV 2004).

Each control location holds one automaton of configurations. The widening takes the union and collapses
states. When a fault is met, the way to it is run backwards without abstraction. That either arrives at an
initial configuration, and raises `Reachable`, or shows which configurations a collapse has made up, and
raises `Spurious`, from which the next abstraction follows.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Generic

from heapwright.automata.model_checking import A, Abstraction, C, Move, System
from heapwright.budget import Budget
from heapwright.result import GaveUp


class Spurious(GaveUp, Generic[A]):
    def __init__(self, culprits: A) -> None:
        super().__init__("the abstraction has made up a run to a fault")
        self.culprits = culprits


class Reachable(GaveUp, Generic[A, C]):
    """`moves[n]` leaves `configurations[n]`, and the last move is the fault."""

    def __init__(self, configurations: list[C], moves: list[Move[A]]) -> None:
        super().__init__("a fault is reachable")
        self.configurations = configurations
        self.moves = moves


class RegularSet(Generic[A]):
    """What a location held at one time: `earlier`, with what a move made of another set, collapsed."""

    def __init__(self, location: Hashable, exact: A, origin: tuple[RegularSet[A], Move[A]] | None) -> None:
        self.location = location
        self.exact = exact  #: before the collapse
        self.held = exact
        self.origin = origin
        self.earlier: RegularSet[A] | None = None


class RegularSets(Generic[A, C]):
    def __init__(self, system: System[A], abstraction: Abstraction[A, C], budget: Budget) -> None:
        self.system = system
        self.family = abstraction.family
        self._abstraction = abstraction
        self._budget = budget

    def starts(self) -> list[RegularSet[A]]:
        return [RegularSet(location, first, None) for location, first in self.system.initial()]

    def post(self, state: RegularSet[A]) -> Iterator[RegularSet[A]]:
        for move in self.system.moves(state.location, state.held):
            self._budget.spend()
            image = move.relation.image(state.held, self._budget)
            if not image.is_empty():
                if move.target is None:
                    raise self._run_backwards(state, move, image)
                yield RegularSet(move.target, image, (state, move))

    def key(self, state: RegularSet[A]) -> Hashable:
        return state.location

    def rank(self, state: RegularSet[A]) -> tuple[int, ...]:
        return ()

    def includes(self, big: RegularSet[A], small: RegularSet[A]) -> bool:
        return self.family.included(small.held, big.held, self._budget)

    def widen(self, old: RegularSet[A] | None, new: RegularSet[A]) -> RegularSet[A]:
        if old is not None and self.includes(old, new):
            return old
        union = new.held if old is None else old.held.union(new.held)
        wider = RegularSet(new.location, self.family.normalise(union, self._budget), new.origin)
        wider.held, wider.earlier = self._abstraction.collapse(wider.exact, self._budget), old
        return wider

    def _run_backwards(self, state: RegularSet[A], fault: Move[A], image: A) -> GaveUp:
        budget = self._budget
        culprits = fault.relation.sources(state.held, image, budget)
        way = [(fault, image)]
        while True:
            culprits = self.family.normalise(culprits, budget)
            if state.earlier is not None:
                older = culprits.intersection(state.earlier.held, budget)
                if not older.is_empty():
                    state, culprits = state.earlier, older
                    continue
            real = culprits.intersection(state.exact, budget)
            if real.is_empty():
                return Spurious(culprits)
            if state.origin is None:
                return self._run_forwards(real, way[::-1])
            state, move = state.origin
            way.append((move, real))
            culprits = move.relation.sources(state.held, real, budget)

    def _run_forwards(self, start: A, way: list[tuple[Move[A], A]]) -> Reachable[A, C]:
        """Follows a smallest initial configuration through the sets from which the fault is reachable."""
        configurations = []
        for move, goal in way:
            configuration = self.family.witness(start)
            assert configuration is not None, "the backward run found a way that cannot be followed"
            configurations.append(configuration)
            image = move.relation.image(self.family.singleton(configuration), self._budget)
            start = image.intersection(goal, self._budget)
        return Reachable(configurations, [move for move, _ in way])
