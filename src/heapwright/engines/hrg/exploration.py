"""Configurations as a domain, and their state space: all starts are explored in one run."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from heapwright.analysis.fixpoint import Fixpoint
from heapwright.analysis.inductive import covering
from heapwright.engines.hrg.configurations import Configuration
from heapwright.engines.hrg.machine import Machine, Outcome
from heapwright.result import GaveUp
from heapwright.semantics.memory import State


class Configurations:
    """Without `moves`, a state's successors are those of the program."""

    def __init__(
        self, machine: Machine, starts: list[State], moves: Callable[[State], Outcome] | None
    ) -> None:
        self.machine = machine
        self.moves = moves or machine.run
        self.outcome = Outcome()  #: of the last step
        # Without abstraction the first loop may never settle, and a fault may lie beyond it.
        self.is_breadth_first = machine.precision.is_exact
        self._starts = starts
        self._nodes = self._count = 0

    def starts(self) -> list[Configuration]:
        return [self.machine.abstracted(start.copy()) for start in self._starts]

    def post(self, state: Configuration) -> list[Configuration]:
        instance = state.instance()
        self.outcome = Outcome() if instance is None else self.moves(instance)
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
                raise GaveUp(f"the state space is too large: it has more than {self._count} states")
            new.index, self._count = self._count, self._count + 1
        elif old.includes(new):
            return old
        else:
            new.join(old)
            new.index = old.index
        return new


class Exploration:
    """It can go on after `OutOfSteps`."""

    def __init__(
        self, machine: Machine, starts: list[State], moves: Callable[[State], Outcome] | None = None
    ) -> None:
        self.machine = machine
        self.domain = Configurations(machine, starts, moves)
        self._fixpoint = Fixpoint(self.domain)

    @property
    def states(self) -> list[Configuration]:
        return self._fixpoint.invariant.states()

    def settle(self) -> None:
        self._fixpoint.solve()

    def can_end(self) -> bool:
        """Explores breadth first, up to the first state from which a run ends."""
        self.domain.is_breadth_first = True
        while self._fixpoint.step():
            if self.domain.outcome.returned or self.domain.outcome.stopped:
                return True
        return False

    # The separate pass, as the edges of a graph: `initial`, and `transitions` of every state.

    def initial(self) -> list[int]:
        """The state that includes each start."""
        return [self._including(start) for start in self.domain.starts()]

    def transitions(self, configuration: Configuration) -> tuple[Outcome, list[int]]:
        """With the state that includes each arrival."""
        targets = [self._including(arrival) for arrival in self.domain.post(configuration)]
        return self.domain.outcome, targets

    def _including(self, arrival: Configuration) -> int:
        return covering(self.domain, self._fixpoint.invariant, arrival).index
