"""Abstracted hypergraphs as a domain, and their state space.

A state of the domain is a `Configuration`. Those with one skeleton are joined by the union of their bit
masks, of which there are finitely many, so the join serves as the widening.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable

from heapwright.analysis.inductive import covering
from heapwright.analysis.refinement import Attempt
from heapwright.analysis.stops import Unbounded
from heapwright.engines.hrg.configurations import Configuration
from heapwright.engines.hrg.machine import Machine, Outcome
from heapwright.semantics.memory import State


class Configurations:
    """Without `moves`, a state's successors are those of the program."""

    def __init__(
        self, machine: Machine, starts: list[State], moves: Callable[[State], Outcome] | None
    ) -> None:
        self.machine = machine
        self.moves = moves or machine.run
        self.outcome = Outcome()  #: of the last step
        self.on_outcome: Callable[[Configuration, Outcome], None] | None = None
        # Without abstraction the first loop may never settle, and a fault may lie beyond it.
        self.is_breadth_first = machine.precision.is_exact
        self.first_states = starts
        self._nodes = self._count = 0

    def starts(self) -> list[Configuration]:
        return [self.machine.abstracted(start.copy()) for start in self.first_states]

    def post(self, state: Configuration) -> list[Configuration]:
        instance = state.instance()
        self.outcome = Outcome() if instance is None else self.moves(instance)
        if self.on_outcome is not None:
            self.on_outcome(state, self.outcome)
        return [self.machine.abstracted(arrival) for arrival in self.outcome.arrived]

    def key(self, state: Configuration) -> Hashable:
        return state.key

    def rank(self, state: Configuration) -> tuple[int, ...]:
        """Earlier loops settle first, so that later ones start from patterns that are complete."""
        ranks = (
            () if self.is_breadth_first else [frame.flow.rank[frame.index] for frame in state.state.frames]
        )
        return (*ranks, -1, state.index)

    def includes(self, big: Configuration, small: Configuration) -> bool:
        return big.includes(small)

    def widen(self, old: Configuration | None, new: Configuration) -> Configuration:
        if old is None:
            self._nodes += 4 + len(new.nodes)
            if self._nodes > self.machine.precision.most_nodes:
                raise Unbounded(f"the state space is too large: it has more than {self._count} states")
            new.index, self._count = self._count, self._count + 1
            return new
        return old if old.includes(new) else new.joined(old)


class Exploration(Attempt[Configuration]):
    def __init__(
        self, machine: Machine, starts: list[State], moves: Callable[[State], Outcome] | None = None
    ) -> None:
        self.machine = machine
        self.domain = Configurations(machine, starts, moves)
        super().__init__(self.domain, machine.budget)

    @property
    def states(self) -> list[Configuration]:
        return self.fixpoint.invariant.states()

    def settle(self) -> None:
        self.fixpoint.solve()

    def can_end(self) -> bool:
        """Explores breadth first, up to the first state from which a run ends."""
        self.domain.is_breadth_first = True
        while self.fixpoint.step():
            if self.domain.outcome.returned or self.domain.outcome.stopped:
                return True
        return False

    # Temporal clauses need the run behind each edge, so they take the separate pass a state at a time.

    def initial(self) -> list[int]:
        """The state that includes each start."""
        return [self._including(start) for start in self.domain.starts()]

    def transitions(self, configuration: Configuration) -> tuple[Outcome, list[int]]:
        """With the state that includes each arrival."""
        targets = [self._including(arrival) for arrival in self.domain.post(configuration)]
        return self.domain.outcome, targets

    def _including(self, arrival: Configuration) -> int:
        return covering(self.domain, self.fixpoint.invariant, arrival).index
