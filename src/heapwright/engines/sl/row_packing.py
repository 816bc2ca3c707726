# compiled: sl
"""Folds an array of owners into the predicate of its holder, as in a list of vectors or a table of buckets.

That needs a row of one predicate and then a blank. The predicate becomes a child of the array's cell, under a
key that no real cell has, and stands for any number of elements. `extents.py` keeps which member counts them.
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.sl.predicates import PredicateInstance, Predicates
from heapwright.engines.sl.rows import Row, Segment, is_element
from heapwright.engines.sl.strings import between, span
from heapwright.forms.types import POINTER, Type
from heapwright.numeric.lattice import is_multiple
from heapwright.numeric.linear import Linear, divided
from heapwright.semantics.memory import (
    NO_END,
    PACKED,
    UNWRITTEN,
    Pointer,
    State,
    cell_key,
    ghost_key,
    ghost_kind,
    ghost_place,
    key_of,
)
from heapwright.semantics.symbolic import linear

_BASES: Final = 1 << 16
ELEMENTS: Final = cell_key(1 << 30, 16, False)
ON_PATH: Final = cell_key((1 << 30) + 16, 16, False)


def can_pack(state: State, row: Row) -> bool:
    first = row.segments[0]
    is_plain = len(row.segments) <= 2 and not is_element(state, first) and not first.most
    return is_plain and row.end == NO_END and row.base < _BASES


def is_full(state: State, row: Row) -> bool:
    """Whether it is an array of pointers of constant length, of which each but one at most is folded."""
    known, end = row.segments[:-1], state.numbers.resolve(row.segments[-1].start)
    is_plain = all(each.part >= 0 and not each.least and not each.most for each in known)
    opened = [state.blocks[each.part] for each in known if is_element(state, each)]
    is_path = all(
        isinstance(each.cells.get(key_of(0, row.element)), Pointer) and len(each.cells) == 1
        for each in opened
    )
    is_constant = not end.terms and row.end in (end.constant, NO_END) and row.base < _BASES
    return (
        row.element.kind == POINTER
        and is_constant
        and is_plain
        and is_path
        and len(opened) < min(2, len(known))
    )


def pack_full(state: State, row: Row, book: Predicates) -> None:
    """The element that is open leads along a path. It gets a link of its own, and its index is forgotten."""
    row.erase(state)
    cells, grammars = state.blocks[row.number].cells, []
    cells[ghost_key(PACKED, row.base)] = row.element
    cells[ghost_key(PACKED, _BASES + row.base)] = state.numbers.resolve(row.segments[-1].start).constant
    cells[ghost_key(PACKED, 2 * _BASES + row.base)] = row.end
    for segment in row.segments[:-1]:
        part = state.blocks.pop(segment.part)
        if isinstance(part, PredicateInstance):
            grammars.append(part.grammar)
        else:
            cells[ON_PATH] = part.cells[key_of(0, row.element)]
    grammar = grammars[0]
    for other in grammars:
        grammar = book.union(grammar, other)
    cells[ELEMENTS] = Pointer(state.add(PredicateInstance(grammar, state.allocated, (), [])), 0)


def _unpack_full(state: State, row: Row, end: int) -> None:
    cells = state.writable(row.number).cells
    row.end = linear(cells.pop(ghost_key(PACKED, 2 * _BASES + row.base))).constant
    first = state.blocks[row.segments[0].part]
    assert isinstance(first, PredicateInstance)
    if ON_PATH in cells:
        last = (end - row.base) // row.stride - 1
        start = between(state, linear(0), linear(last)).times(row.stride).shifted(row.base)
        element = row.new_element(state, UNWRITTEN)
        state.blocks[element].put(key_of(0, row.element), cells.pop(ON_PATH))
        rest = state.add(PredicateInstance(first.grammar, state.allocated, (), []))
        row.segments += [Segment(start, element), Segment(start.shifted(row.stride), rest)]
    row.segments.append(Segment(linear(end), -1))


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
            full = block.cells.pop(ghost_key(PACKED, _BASES + row.base), None)
            if isinstance(full, int):
                _unpack_full(state, row, full)
            elif isinstance(part, Pointer):
                # The last element may reach beyond the block, if only its first members were ever used.
                most = span(state, linear(block.size))[1] // row.stride + 1
                end = between(state, linear(0), linear(most)).times(row.stride).shifted(row.base)
                row.segments.append(Segment(end, -1))
            row.save(state)
