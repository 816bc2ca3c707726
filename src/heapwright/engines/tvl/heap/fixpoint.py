"""One attempt at a proof, with one set of predicates and one precision.

States run on as they are until they reach a loop head, where they are blurred, widened and joined.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from heapq import heappop, heappush
from itertools import count

from heapwright.budget import Budget
from heapwright.engines.tvl.heap.blur import Blur, Blurred, Widen
from heapwright.engines.tvl.heap.runs import Runs
from heapwright.engines.tvl.heap.values import Number, bounds, covers
from heapwright.result import GaveUp
from heapwright.shape.scalars import Thresholds
from heapwright.shape.task import NotInductive

_START = "start"  #: the key of the state before the first command
_EXACT_VALUES = 4  #: how many values a place may take before its numbers are widened


class Fixpoint:
    """Without `thresholds`, no number is widened."""

    def __init__(self, runs: Runs, blur: Blur, thresholds: Thresholds | None) -> None:
        self.runs = runs
        self.stored: dict[Hashable, Blurred] = {}
        self._blur = blur
        self._thresholds = thresholds
        self._seen: dict[Hashable, set[int | Number]] = {}
        self._queue: list[tuple[tuple[int, ...], int, Hashable]] = []
        self._queued: set[Hashable] = set()
        self._serial = count()
        #: For each state, how many joins had become loop heads when it was last run.
        self._heads_then: dict[Hashable, int] = {}
        self._checked = 0
        self._enqueue(_START)

    def solve(self, budget: Budget, most_steps: int, most_states: int) -> None:
        """Resumes after `OutOfSteps`."""
        while self._queue:
            if self.runs.steps > most_steps or len(self.stored) > most_states:
                raise GaveUp("the program has too many states to keep them all apart")
            source = self._queue[0][2]
            self._heads_then[source] = len(self.runs.busy)
            successors = list(self._post(source, self._widen, budget))
            self._queued.remove(heappop(self._queue)[2])
            for key, new in successors:
                self._store(key, new)
            for key, heads in () if self._queue else self._heads_then.items():
                if heads < len(self.runs.busy):
                    self._enqueue(key)

    def check(self, budget: Budget) -> None:
        """The separate pass that shows the stored states to be inductive. Resumes after `OutOfSteps`."""
        for source in [_START, *self.stored][self._checked :]:
            for key, new in self._post(source, self._covering, budget):
                if key not in self.stored or not self._blur.includes(self.stored[key], new):
                    raise NotInductive
            self._checked += 1

    def _covering(self, place: Hashable, value: int | Number) -> int | Number:
        """The widening only suggests under which range to look for a number."""
        suggested = self._widen(place, value)
        if not covers(suggested, value):
            raise NotInductive
        return suggested

    def _post(self, key: Hashable, widen: Widen, budget: Budget) -> Iterator[tuple[Hashable, Blurred]]:
        for state in self.runs.arrivals(None if key is _START else self.stored[key].state, budget):
            if blurred := self._blur.blur(state, widen):
                yield blurred

    def _widen(self, place: Hashable, value: int | Number) -> int | Number:
        if self._thresholds is None:
            return value
        seen = self._seen.setdefault(place, set())
        if len(seen) < _EXACT_VALUES or value in seen:
            seen.add(value)
            return value
        _, low, high, hole = bounds(value)
        low, high = self._thresholds.around(low, high)
        return low if low == high else Number(0, low, high, hole if hole in self._thresholds.marks else None)

    def _store(self, key: Hashable, new: Blurred) -> None:
        joined = self._blur.join(self.stored[key], new) if key in self.stored else new
        if joined is not None:
            self.stored[key] = joined
            self._enqueue(key)

    def _enqueue(self, key: Hashable) -> None:
        if key not in self._queued:
            self._queued.add(key)
            state = None if key is _START else self.stored[key].state
            places = (*state.callers, (state.flow, state.index)) if state else ()
            heappush(self._queue, (tuple([flow.rank[i] for flow, i in places]), next(self._serial), key))
