# compiled: heap
"""Reads a table of numbers at a symbolic index with few cases: one for each run of like entries.

The table behind `tolower` has 384 entries, but in five runs, in each of which an entry is its
index plus a constant.
"""

from __future__ import annotations

from typing import Final

from heapwright.forms.types import Type
from heapwright.numeric.linear import Linear
from heapwright.semantics.memory import State, key_of

_FEWEST_ENTRIES: Final = 8
_MOST_ENTRIES: Final = 1024


class Run:
    """From the position `low` to `high`, the entry is `value`."""

    def __init__(self, low: int, high: int, value: Linear) -> None:
        self.low = low
        self.high = high
        self.value = value


def runs_of(state: State, number: int, position: Linear, type: Type) -> list[Run]:
    """They cover every entry at which the position may be. Empty if they would save little."""
    block, size = state.blocks[number], type.size
    low, high = state.numbers.range(position)
    is_aligned = all(factor % size == 0 for _, factor in position.terms) and position.constant % size == 0
    low, high = -(-low // size), high // size
    if not is_aligned or not _FEWEST_ENTRIES <= high - low + 1 <= _MOST_ENTRIES:
        return []
    entries: list[int] = []
    for index in range(low, high + 1):
        key = key_of(index * size, type)
        entry = block.cells.get(key, block.cells.get(key ^ 1))
        if entry is None and block.fill == 0 and not block.overlapping(index * size, size):
            entry = 0
        if not isinstance(entry, int):
            return []
        entries.append(type.wrap(entry))
    element = Linear(tuple([(s, factor // size) for s, factor in position.terms]), position.constant // size)
    runs: list[Run] = []
    start = 0
    while start < len(entries):
        end = start + 1
        slope = int(end < len(entries) and entries[end] == entries[start] + 1)
        while end < len(entries) and entries[end] == entries[end - 1] + slope:
            end += 1
        value = element.shifted(-low - start).times(slope).shifted(entries[start])
        runs.append(Run((low + start) * size, (low + end - 1) * size, value))
        start = end
    return runs if 2 * len(runs) <= len(entries) else []
