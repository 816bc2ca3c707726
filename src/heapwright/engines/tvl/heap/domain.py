"""Three-valued structures as a domain, with one set of predicates and one precision.

States run on as they are until they reach a loop head, where they are blurred. Blurring also takes each
number to a range around it, once its place has had a few values.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from heapwright.analysis.inductive import NotInductive
from heapwright.engines.tvl.heap.blur import Blur, Blurred
from heapwright.engines.tvl.heap.runs import Runs
from heapwright.engines.tvl.heap.state import State
from heapwright.engines.tvl.heap.values import Number, bounds, covers
from heapwright.numeric.ranges import Thresholds

_EXACT_VALUES = 4  #: how many values a place may take before its numbers become ranges


class Keyed(NamedTuple):
    key: Hashable
    blurred: Blurred


class Structures:
    """Without `thresholds`, every number is kept as it is."""

    def __init__(self, runs: Runs, blur: Blur, thresholds: Thresholds | None) -> None:
        self.runs = runs
        #: For each key, and None for the start: how many joins had become loop heads when it was last run.
        self.heads_then: dict[Hashable, int] = {}
        self._blur = blur
        self._thresholds = thresholds
        self._seen: dict[Hashable, set[int | Number]] = {}

    def starts(self) -> Iterator[Keyed]:
        return self._arrivals(None, None)

    def post(self, state: Keyed) -> Iterator[Keyed]:
        return self._arrivals(state.key, state.blurred.state)

    def _arrivals(self, key: Hashable, source: State | None) -> Iterator[Keyed]:
        self.heads_then[key] = len(self.runs.busy)
        for state in self.runs.arrivals(source):
            if blurred := self._blur.blur(state, self._checked_range):
                yield Keyed(*blurred)

    def key(self, state: Keyed) -> Hashable:
        return state.key

    def rank(self, state: Keyed) -> tuple[int, ...]:
        at = state.blurred.state
        return tuple([flow.rank[index] for flow, index in (*at.callers, (at.flow, at.index))])

    def includes(self, big: Keyed, small: Keyed) -> bool:
        return self._blur.includes(big.blurred, small.blurred)

    def widen(self, old: Keyed | None, new: Keyed) -> Keyed:
        if old is None:
            return new
        joined = self._blur.join(old.blurred, new.blurred)
        return old if joined is None else Keyed(old.key, joined)

    def _checked_range(self, place: Hashable, value: int | Number) -> int | Number:
        suggested = self._range(place, value)
        if not covers(suggested, value):
            raise NotInductive
        return suggested

    def _range(self, place: Hashable, value: int | Number) -> int | Number:
        if self._thresholds is None:
            return value
        seen = self._seen.setdefault(place, set())
        if len(seen) < _EXACT_VALUES or value in seen:
            seen.add(value)
            return value
        _, low, high, hole = bounds(value)
        low, high = self._thresholds.around(low, high)
        return low if low == high else Number(0, low, high, hole if hole in self._thresholds.marks else None)
