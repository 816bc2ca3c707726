# compiled: heap
"""Finds an invariant by chaotic iteration: a worklist of the disjuncts whose successors may not be covered.

A step that is interrupted, as by a spent budget, loses neither its disjunct nor the successors that it has
found, so the search for the invariant can go on later.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from heapq import heappop, heappush
from typing import Generic, TypeVar

from heapwright.analysis.domain import Domain

State = TypeVar("State")


class Disjunct(Generic[State]):
    """One case of an invariant. Its state is replaced when it is widened; its `index` stays."""

    def __init__(self, state: State, index: int) -> None:
        self.state = state
        self.index = index
        self.is_queued = False


class Invariant(Generic[State]):
    def __init__(self) -> None:
        self.disjuncts: list[Disjunct[State]] = []
        self.by_key: dict[Hashable, list[Disjunct[State]]] = {}

    def add(self, key: Hashable, state: State) -> Disjunct[State]:
        disjunct = Disjunct(state, len(self.disjuncts))
        self.disjuncts.append(disjunct)
        self.by_key.setdefault(key, []).append(disjunct)
        return disjunct

    def states(self) -> list[State]:
        return [disjunct.state for disjunct in self.disjuncts]


class Fixpoint(Generic[State]):
    def __init__(self, domain: Domain[State]) -> None:
        self.domain = domain
        self.invariant: Invariant[State] = Invariant()
        self.transitions = 0
        self._has_started = False
        self._queue: list[tuple[tuple[int, ...], int, int]] = []
        self._arrivals: list[State] = []  # those of the last step that are not covered yet, in reverse
        self._turn = 0

    def solve(self) -> Invariant[State]:
        while self.step():
            pass
        return self.invariant

    def step(self) -> bool:
        """Covers the starts, or the successors of one disjunct. Gives False once nothing is left to do."""
        if self.is_complete():
            return False
        if not self._arrivals:
            self._arrivals = self._successors()[::-1]
        while self._arrivals:
            self.cover(self._arrivals[-1])
            self._arrivals.pop()
        return True

    def is_complete(self) -> bool:
        return self._has_started and not self._queue and not self._arrivals

    def _successors(self) -> list[State]:
        if not self._has_started:
            arrivals = list(self.domain.starts())
            self._has_started = True
            return arrivals
        disjunct = self.invariant.disjuncts[self._queue[0][2]]
        arrivals = list(self.domain.post(disjunct.state))
        heappop(self._queue)
        disjunct.is_queued = False
        return arrivals

    def cover(self, state: State) -> None:
        """Makes the invariant include the state."""
        self.transitions += 1
        domain = self.domain
        key = domain.key(state)
        candidates = self.invariant.by_key.get(key, [])
        if len(candidates) > 1 and any(domain.includes(known.state, state) for known in candidates):
            return
        for known in candidates:
            widened = domain.widen(known.state, state)
            if widened is not None:
                if widened is not known.state:
                    known.state = widened
                    self._enqueue(known)
                return
        first = domain.widen(None, state)
        assert first is not None
        self._enqueue(self.invariant.add(key, first))

    def revisit(self, disjuncts: Iterable[Disjunct[State]]) -> None:
        """The domain's steps have changed: the starts and these disjuncts are to be stepped again."""
        self._has_started = False
        for disjunct in disjuncts:
            self._enqueue(disjunct)

    def restore(self, states: list[State]) -> None:
        """Goes back to an earlier invariant, which was complete."""
        self.invariant, self._queue, self._arrivals = Invariant(), [], []
        for state in states:
            self.invariant.add(self.domain.key(state), state)

    def _enqueue(self, disjunct: Disjunct[State]) -> None:
        if not disjunct.is_queued:
            disjunct.is_queued = True
            self._turn += 1
            heappush(self._queue, (self.domain.rank(disjunct.state), self._turn, disjunct.index))
