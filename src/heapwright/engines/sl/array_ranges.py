# compiled: sl
"""The commands on a range of an array: filling, copying and freeing it. `arrays.py` has those on one element.

A range is first cut out of its rows. A copy of many elements moves what they own: the source no longer knows
of it.
"""

from __future__ import annotations

from heapwright.engines.sl.arrays import ArrayMachine
from heapwright.engines.sl.extents import has_extents
from heapwright.engines.sl.folding import has_computed_size
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.row_folding import WRITTEN_AT
from heapwright.engines.sl.rows import Row, Segment, is_element, rows_of
from heapwright.engines.sl.strings import at_most
from heapwright.numeric.lattice import is_multiple
from heapwright.numeric.linear import Linear
from heapwright.semantics.memory import NO_END, UNWRITTEN, Block, Pointer, State
from heapwright.semantics.symbolic import linear


class Rounding:
    def __init__(self, base: int, stride: int, is_up: bool, position: Linear) -> None:
        self.base = base
        self.stride = stride
        self.is_up = is_up
        self.position = position


class RangeMachine(ArrayMachine):
    def _covered(self, state: State, row: Row, pointer: Pointer, size: object) -> tuple[Linear, Linear]:
        """The part of a range that lies in a row that it touches."""
        start = state.numbers.resolve(linear(pointer.distance()))
        end = state.numbers.resolve(start.plus(linear(size)))
        if self.compare_numbers(state, "<", start, row.base):
            start = linear(row.base)
        if row.end != NO_END and self.compare_numbers(state, ">", end, row.end):
            end = linear(row.end)
        return start, end

    def _overwrite_rows(self, state: State, pointer: Pointer, size: object, fill: int) -> None:
        """An element that is only partly overwritten is forgotten. Doing this twice does no harm."""
        editor = self._editor
        for base in [row.base for row in self._touched(state, pointer, size)]:
            row = next(row for row in rows_of(state, pointer.block) if row.base == base)
            start, end = self._covered(state, row, pointer, size)
            is_aligned = all(is_multiple(side.shifted(-base), row.stride) for side in (start, end))
            ends = [self._rounded(state, row, start, False), self._rounded(state, row, end, True)]
            first = editor.cut(state, row, ends[0])
            last = editor.cut(state, row, ends[1], first)
            editor.replace(
                state,
                row,
                first,
                last,
                [editor.uniform(state, row, ends[0], fill if is_aligned else UNWRITTEN)],
            )

    def _rounded(self, state: State, row: Row, position: Linear, is_up: bool) -> Linear:
        """The same each time that a case split has the command start again."""
        for about, number in (state.scratch or {}).items():
            if isinstance(about, Rounding) and (about.base, about.stride, about.is_up) == (
                row.base,
                row.stride,
                is_up,
            ):
                gap = state.numbers.resolve(about.position.plus(position, -1))
                if not gap.terms and not gap.constant:
                    return state.numbers.resolve(number)
        rounding = Rounding(row.base, row.stride, is_up, position)
        return self.remember(state, rounding, self._editor.rounded(state, row, position, is_up))

    def havoc(self, state: State, target: Pointer, size: object) -> None:
        address = self._located(state, target, size, True)
        if address is None:
            self._overwrite_rows(state, target, size, UNWRITTEN)
        super().havoc(state, address or target, size)

    def fill(self, state: State, target: Pointer, byte: object, size: object) -> None:
        address = self._located(state, target, size, True)
        if address is not None:
            super().fill(state, address, byte, size)
            return
        value = self.known(state, byte)
        pieces = self._beside_rows(state, target, size)
        self._overwrite_rows(state, target, size, UNWRITTEN if value is None else value & 255)
        self.wrote(state, target, size)
        for offset, length in pieces:
            super().fill(state, self._at(state, target, linear(target.distance()).plus(offset)), byte, length)

    def _at(self, state: State, pointer: Pointer, position: Linear) -> Pointer:
        known = self.known(state, position) if pointer.index is None else None
        return pointer.at(position if known is None else known)

    def _beside_rows(self, state: State, pointer: Pointer, size: object) -> list[tuple[Linear, Linear]]:
        """The parts of a range that lie in no row: how far into the range each starts, and its length."""
        origin = position = linear(pointer.distance())
        found = []
        for row in self._touched(state, pointer, size):
            start, end = self._covered(state, row, pointer, size)
            found.append((position.plus(origin, -1), start.plus(position, -1)))
            position = end
        found.append((position.plus(origin, -1), origin.plus(linear(size)).plus(position, -1)))
        return [piece for piece in found if self.compare_numbers(state, ">", piece[1], 0)]

    def copy(self, state: State, target: Pointer, source: Pointer, size: object) -> None:
        is_new_home = has_computed_size(state.blocks[target.block]) and not self._rows(state, target.block)
        is_moved = is_new_home and bool(self._touched(state, source, size))
        origin = None if is_moved else self._located(state, source, size, False)
        address = None if origin is None else self._located(state, target, size, True)
        if origin is not None and address is not None:
            super().copy(state, address, origin, size)
            return
        rows = self._touched(state, source, size) or self._like_target(state, target, source, size)
        pieces = self._beside_rows(state, source, size)
        if not rows or (source.block == target.block and (pieces or len(rows) > 1)):
            self.havoc(state, target, size)
            return
        shift = state.numbers.resolve(linear(target.distance()).plus(linear(source.distance()), -1))
        for offset, length in pieces:
            start = state.numbers.resolve(linear(source.distance()).plus(offset))
            self.copy(
                state, self._at(state, target, start.plus(shift)), self._at(state, source, start), length
            )
        for row in rows:
            start, end = self._covered(state, row, source, size)
            if source.block != target.block and not is_multiple(end.shifted(-row.base), row.stride):
                whole = self._rounded(state, row, end, False)
                if self.compare_numbers(state, ">", whole, start):
                    if self.compare_numbers(state, ">", end, whole):
                        self.havoc(state, target.at(whole.plus(shift)), end.plus(whole, -1))
                    end = whole
            if not self._move(state, row, start, end, target.block, shift):
                self.havoc(state, target.at(start.plus(shift)), end.plus(start, -1))
        self.wrote(state, target, size)

    def _like_target(self, state: State, target: Pointer, source: Pointer, size: object) -> list[Row]:
        base = self.known(state, source.distance())
        for row in self._touched(state, target, size)[:1]:
            if base is not None and state.blocks[source.block].type is None:
                self._editor.lay_out(state, source.block, base, NO_END, row.element)
        return self._touched(state, source, size)

    def _move(self, state: State, row: Row, start: Linear, end: Linear, number: int, shift: Linear) -> bool:
        """Copies whole elements to a row of the block `number`. Gives False if there is no such row."""
        editor, base, length = self._editor, row.base, end.plus(start, -1)
        first = last = low = high = 0
        if not all(is_multiple(side.shifted(-base), row.stride) for side in (start, end)):
            return False
        home = self._row_for(state, row, Pointer(number, 0, start.plus(shift)), length)
        if home is None:
            return False
        count = -1
        while count != len(row.segments) + len(home.segments):  # A cut may move the index of another.
            count = len(row.segments) + len(home.segments)
            row, first, last = self._cut_out(state, row.number, base, start, end)
            home, low, high = self._cut_out(state, number, home.base, start.plus(shift), end.plus(shift))
        home = row if (number, home.base) == (row.number, base) else home
        moved = [editor.twin(state, s, s.start.plus(shift)) for s in row.segments[first:last]]
        for segment in row.segments[first:last]:
            part = state.blocks.get(segment.part)
            if part is not None and self._is_sole_owner(part, segment):
                if isinstance(part, PredicateInstance):
                    del state.blocks[segment.part]
                else:
                    state.end(segment.part)
                segment.part, segment.least, segment.most, segment.borrowed = -1, {}, {}, {}
        row.save(state)
        for segment in [segment for segment in moved if is_element(state, segment)]:
            self._writes += 1
            state.derived[WRITTEN_AT, segment.part] = self._writes
        editor.replace(state, home, low, high, moved)
        return True

    def _is_sole_owner(self, part: Block, segment: Segment) -> bool:
        """Whether what is known of the elements rests on nothing else pointing to what they own."""
        if isinstance(part, PredicateInstance):
            return self.collector.is_live(part)
        return has_extents(part) or segment.least.keys() != segment.most.keys()

    def _cut_out(
        self, state: State, number: int, base: int, start: Linear, end: Linear
    ) -> tuple[Row, int, int]:
        row = next(row for row in rows_of(state, number) if row.base == base)
        first = self._editor.cut(state, row, start)
        return row, first, self._editor.cut(state, row, end, first)

    def _row_for(self, state: State, like: Row, target: Pointer, length: Linear) -> Row | None:
        start = state.numbers.resolve(linear(target.distance()))
        if not self._touched(state, target, length):
            is_member = state.blocks[target.block].type is not None or like.end != NO_END
            end = self.known(state, start.plus(length)) if is_member else NO_END
            base = start.constant % like.stride if start.terms else start.constant
            self._editor.lay_out(state, target.block, base, NO_END if end is None else end, like.element)
        for row in self._touched(state, target, length):
            is_inside = at_most(state, linear(row.base), start) and at_most(
                state, start.plus(length), linear(row.end)
            )
            if is_inside and row.stride == like.stride and is_multiple(start.shifted(-row.base), row.stride):
                return row
        return None

    def free(self, state: State, number: int) -> None:
        self._discard_rows(state, number)
        super().free(state, number)
