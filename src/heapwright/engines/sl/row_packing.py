# compiled: sl
"""Folds an array of owners into the predicate of its holder, as in a list of vectors or a table of buckets.

That needs a row of one predicate and then a blank. The predicate becomes a child of the array's cell, under a
key that no real cell has, and stands for any number of elements. `extents.py` keeps which member counts them.
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.sl.rows import Row, Segment, is_element
from heapwright.engines.sl.strings import between, span
from heapwright.forms.types import Type
from heapwright.numeric.lattice import is_multiple
from heapwright.numeric.linear import Linear, divided
from heapwright.semantics.memory import (
    NO_END,
    PACKED,
    Pointer,
    State,
    cell_key,
    ghost_key,
    ghost_kind,
    ghost_place,
)
from heapwright.semantics.symbolic import linear

_BASES: Final = 1 << 16
ELEMENTS: Final = cell_key(1 << 30, 16, False)


def can_pack(state: State, row: Row) -> bool:
    first = row.segments[0]
    is_plain = len(row.segments) <= 2 and not is_element(state, first) and not first.most
    return is_plain and row.end == NO_END and row.base < _BASES


def count_of(row: Row) -> Linear | None:
    """The elements before its last segment."""
    length = row.segments[-1].start.shifted(-row.base)
    if not is_multiple(length, row.stride):
        return None
    return Linear(divided(length.terms, row.stride), length.constant // row.stride)


def pack(state: State, row: Row) -> None:
    row.erase(state)
    cells = state.blocks[row.number].cells
    cells[ghost_key(PACKED, row.base)] = row.element
    if row.segments[0].part >= 0:
        cells[ELEMENTS] = Pointer(row.segments[0].part, 0)


def unpack(state: State, number: int) -> None:
    for key, element in list(state.blocks[number].cells.items()):
        if isinstance(element, Type) and ghost_kind(key) == PACKED:
            block, row = state.writable(number), Row(number, ghost_place(key), NO_END, element)
            del block.cells[key]
            part = block.cells.pop(ELEMENTS, None)
            row.segments = [Segment(linear(row.base), part.block if isinstance(part, Pointer) else -1)]
            if isinstance(part, Pointer):
                # The last element may reach beyond the block, if only its first members were ever used.
                most = span(state, linear(block.size))[1] // row.stride + 1
                end = between(state, linear(0), linear(most)).times(row.stride).shifted(row.base)
                row.segments.append(Segment(end, -1))
            row.save(state)
