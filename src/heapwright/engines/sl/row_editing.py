# compiled: sl
"""Lays a row over a part of a block, cuts it at symbolic positions, and replaces what lies between two cuts.

Laying out and cutting leave the meaning of a state as it was, so a case split may still follow them.
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.sl.machine import Machine
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.row_folding import RowFolder
from heapwright.engines.sl.rows import MOST_SEGMENTS, Row, Segment, is_element, rows_of
from heapwright.engines.sl.strings import at_most, between
from heapwright.forms.commands import ALLOCA, HEAP, STACK, STATIC
from heapwright.forms.types import Type
from heapwright.numeric.lattice import is_multiple
from heapwright.numeric.linear import Linear
from heapwright.result import GaveUp
from heapwright.semantics.interpreter import where
from heapwright.semantics.memory import (
    NO_END,
    UNWRITTEN,
    Block,
    State,
    cell_key,
    key_offset,
    key_size,
)
from heapwright.semantics.symbolic import linear

#: An array with more written elements than this stays as it is.
_MOST_WRITTEN: Final = 40
#: So many bytes of zeros beside a row are given cells. Any more are forgotten.
_MOST_SPELT: Final = 1 << 14


class RowEditor:
    def __init__(self, machine: Machine, folder: RowFolder) -> None:
        self._machine = machine
        self._folder = folder

    def lay_out(self, state: State, number: int, base: int, end: int, element: Type) -> Row | None:
        """None if the block cannot have such a row. It stops short of the next one."""
        block, rows = state.blocks[number], rows_of(state, number)
        if base < 0 or not self._may_have_rows(state, number) or any(r.base <= base < r.end for r in rows):
            return None
        end = min([end] + [row.base for row in rows if row.base > base])
        row = Row(number, base, end if end == NO_END else end - (end - base) % element.size, element)
        written = _written_elements(block, row)
        if written is None or row.end <= base:
            return None
        self._fill_in(state, row, written)
        block = state.writable(number)
        block.cells = {key: v for key, v in block.cells.items() if not base <= key_offset(key) < row.end}
        self.spell_fill(state, number, 0, base)
        self.spell_fill(state, number, row.end, state.numbers.range(self._size(state, number))[0])
        block.fill = UNWRITTEN
        row.save(state)
        return row

    def _may_have_rows(self, state: State, number: int) -> bool:
        block = state.blocks[number]
        variable = None if block.origin is None else block.origin.target
        if isinstance(block, PredicateInstance) or (variable is not None and variable.is_constant):
            return False
        is_own = block.storage in (HEAP, STACK, ALLOCA, STATIC)
        return is_own and block.alive and self._machine.is_writable(state, number)

    def _size(self, state: State, number: int) -> Linear:
        return state.numbers.resolve(linear(state.blocks[number].size))

    def _fill_in(self, state: State, row: Row, written: dict[int, dict[int, object]]) -> None:
        fill, position, is_zero = state.blocks[row.number].fill, row.base, False
        for start in sorted(written):
            if position < start:
                row.segments.append(self.uniform(state, row, linear(position), fill))
            was_zero, is_zero = is_zero and position == start, _are_zeros(written[start], row.stride)
            if not is_zero:
                row.segments.append(Segment(linear(start), row.new_element(state, fill)))
                for key, value in written[start].items():
                    state.blocks[row.segments[-1].part].put(key, value)
            elif not was_zero:
                row.segments.append(self.uniform(state, row, linear(start), 0))
            position = start + row.stride
        last = linear(position)
        if fill != UNWRITTEN:
            end = self.rounded(state, row, self._size(state, row.number), False)
            end = end if row.end == NO_END or at_most(state, end, linear(row.end)) else linear(row.end)
            if at_most(state, last, end):
                row.segments.append(self.uniform(state, row, last, fill))
                last = end
        row.segments.append(Segment(last, -1))

    def uniform(self, state: State, row: Row, start: Linear, fill: int) -> Segment:
        return Segment(start, -1) if fill == UNWRITTEN else self._folder.uniform(state, row, start, fill)

    def spell_fill(self, state: State, number: int, start: int, end: int) -> None:
        """Gives cells to the bytes of the range that have none, so that they outlast the block's fill."""
        block, word = state.blocks[number], self._machine.size_type.size
        while block.fill >= 0 and 0 < end - start <= _MOST_SPELT:
            width = word
            while width and (start % width or start + width > end or block.overlapping(start, width)):
                width //= 2
            if width:
                block = state.writable(number)
                block.put(cell_key(start, width, False), block.fill * (((1 << 8 * width) - 1) // 255))
            start += max(width, 1)

    def rounded(self, state: State, row: Row, position: Linear, is_up: bool) -> Linear:
        """The nearest start of an element."""
        offset = state.numbers.resolve(position).shifted(row.stride * is_up - is_up - row.base)
        if is_multiple(Linear(offset.terms, 0), row.stride):
            return offset.shifted(row.base - offset.constant % row.stride)
        low, high = state.numbers.range(offset)
        whole = between(state, linear(low // row.stride), linear(high // row.stride)).times(row.stride)
        state.numbers.assume(offset.plus(whole, -1), 0, row.stride - 1)
        return state.numbers.resolve(whole.shifted(row.base))

    # Cuts. A position is the start of an element of the row, or the row's end.

    def cut(self, state: State, row: Row, position: Linear, first: int = 0) -> int:
        """The index, from `first` on, of a segment that starts at the position."""
        segments = row.segments
        for index in range(first, len(segments)):
            if _is_zero(state, segments[index].start.plus(position, -1)):
                return index
        for index in range(first, len(segments) - 1):
            following = segments[index + 1].start
            is_inside = not is_element(state, segments[index]) and at_most(state, position, following)
            if is_inside or self._machine.compare_numbers(state, "<", position, following):
                return self._split(state, row, index, position)
        return self._split(state, row, len(segments) - 1, position)

    def holding(self, state: State, row: Row, position: Linear) -> int:
        """The index of a segment that is just the element at the position."""
        segments = row.segments
        for index, segment in enumerate(segments):
            if is_element(state, segment) and _is_zero(state, segment.start.plus(position, -1)):
                return index
        index = 0
        while index + 1 < len(segments) and self._machine.compare_numbers(
            state, ">=", position, segments[index + 1].start
        ):
            index += 1
        index = self._split(state, row, index, position)
        if not is_element(state, segments[index]):
            following = position.shifted(row.stride)
            if index + 1 == len(segments) or not at_most(state, segments[index + 1].start, following):
                self._split(state, row, index, following)
        return index

    def _split(self, state: State, row: Row, index: int, position: Linear) -> int:
        segment = row.segments[index]
        if is_element(state, segment):
            self._machine.require(state, "==", position, segment.start)
        if at_most(state, position, segment.start):
            return index
        if len(row.segments) >= MOST_SEGMENTS:
            raise GaveUp("an array is cut into too many parts", where(state))
        row.segments.insert(index + 1, self.twin(state, segment, position))
        row.save(state)
        return index + 1

    def twin(self, state: State, segment: Segment, start: Linear) -> Segment:
        """One that says the same of other elements."""
        part = state.blocks.get(segment.part)
        if isinstance(part, PredicateInstance):
            return segment.like(start, self._folder.predicate(state, part.grammar))
        return segment.like(start, -1 if part is None else state.add(part.copy()))

    def replace(self, state: State, row: Row, first: int, last: int, new: list[Segment]) -> None:
        """Puts these in the place of the segments from `first` up to `last`. What they own is garbage."""
        self.discard(state, row, first, last)
        row.segments[first:last] = new
        row.save(state)

    def discard(self, state: State, row: Row, first: int, last: int) -> None:
        for index in range(first, last):
            segment = row.segments[index]
            if is_element(state, segment):
                state.end(segment.part)
            elif segment.part >= 0 and at_most(state, row.segments[index + 1].start, segment.start):
                del state.blocks[segment.part]


def _is_zero(state: State, number: Linear) -> bool:
    number = state.numbers.resolve(number)
    return not number.terms and not number.constant


def _written_elements(block: Block, row: Row) -> dict[int, dict[int, object]] | None:
    """The cells of each, by its start. None if they are too many, or if a cell lies across a border."""
    found: dict[int, dict[int, object]] = {}
    for key, value in block.cells.items():
        offset = key_offset(key)
        if key >= 0 and row.base - key_size(key) < offset < row.end:
            start = offset - (offset - row.base) % row.stride
            if offset >= row.base and offset + key_size(key) <= start + row.stride:
                found.setdefault(start, {})[key - (start << 6)] = value
            elif isinstance(value, int) and not value and row.base <= offset <= row.end - key_size(key):
                for position in range(offset, offset + key_size(key)):
                    inside = (position - row.base) % row.stride
                    found.setdefault(position - inside, {})[cell_key(inside, 1, False)] = 0
            else:
                return None
    unlike = [cells for cells in found.values() if not _are_zeros(cells, row.stride)]
    gaps = [start for start in found if start + row.stride not in found]
    return found if len(unlike) + len(gaps) <= _MOST_WRITTEN else None


def _are_zeros(cells: dict[int, object], size: int) -> bool:
    is_whole = sum([key_size(key) for key in cells]) == size
    return is_whole and all(isinstance(value, int) and not value for value in cells.values())
