"""The state space: all start configurations are explored in one run, and the result is checked again."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from heapq import heappop, heappush

from heapwright.concrete.memory import State
from heapwright.engines.hrg.configurations import Configuration
from heapwright.engines.hrg.machine import Machine, Outcome
from heapwright.result import GaveUp
from heapwright.shape.task import NotInductive


class Exploration:
    """It can go on after `OutOfSteps`. Without a `post`, a state's successors are those of the program."""

    def __init__(
        self,
        machine: Machine,
        starts: list[State],
        post: Callable[[State], Outcome] | None = None,
    ) -> None:
        self.machine = machine
        self.states: list[Configuration] = []
        self._post = post or machine.run
        self._nodes = 0
        # Without abstraction the first loop may never settle, and a fault may lie beyond it.
        self.is_breadth_first = machine.precision.is_exact
        self._known: dict[object, Configuration] = {}
        self._queue: list[tuple[list[int], int]] = []
        self._queued: set[int] = set()
        self._starts = starts
        for start in starts:
            self._add(machine.abstracted(start.copy()))

    def _add(self, new: Configuration) -> None:
        known = self._known.setdefault(new.key, new)
        if known is new:
            self._nodes += 4 + len(new.nodes)
            if self._nodes > self.machine.precision.most_nodes:
                raise GaveUp(f"the state space is too large: it has more than {len(self.states)} states")
            new.index = len(self.states)
            self.states.append(new)
        elif known.includes(new):
            return
        known.join(new)
        self._enqueue(known)

    def _enqueue(self, configuration: Configuration) -> None:
        if configuration.index not in self._queued:
            self._queued.add(configuration.index)
            # Earlier loops settle first, so that later ones start from patterns that are complete.
            ranks = [frame.flow.rank[frame.index] for frame in configuration.state.frames]
            heappush(self._queue, ([] if self.is_breadth_first else ranks, configuration.index))

    def _outcome(self, configuration: Configuration) -> Outcome:
        state = configuration.instance()
        return Outcome() if state is None else self._post(state)

    def steps(self) -> Iterator[Outcome]:
        """Explores one state after another, up to the fixpoint."""
        while self._queue:
            index = heappop(self._queue)[1]
            self._queued.remove(index)
            try:
                outcome = self._outcome(self.states[index])
                for state in outcome.arrived:
                    self._add(self.machine.abstracted(state))
            except GaveUp:
                self._enqueue(self.states[index])
                raise
            yield outcome

    def settle(self) -> None:
        for _ in self.steps():
            pass

    # The separate pass. `initial`, and `transitions` of every state, show that the space is inductive.

    def initial(self) -> list[int]:
        """The state that includes each start."""
        return [self._including(start.copy()) for start in self._starts]

    def transitions(self, configuration: Configuration) -> tuple[Outcome, list[int]]:
        """With the state that includes each arrival."""
        outcome = self._outcome(configuration)
        return outcome, [self._including(state) for state in outcome.arrived]

    def _including(self, state: State) -> int:
        arrival = self.machine.abstracted(state)
        known = self._known.get(arrival.key)
        if known is None or self.states[known.index] is not known or not known.includes(arrival):
            raise NotInductive
        return known.index
