# compiled: sl
"""Counts of what an array holds, for the code that measures in one pass and fills in the next.

A string gets a cursor, which follows the reads that go forwards. For each character that the program tests
for, it knows how many lie ahead of the cursor and how many there are in all. So a loop that counts the commas
ends with that total, and a loop that cuts at each comma takes no more turns.

An array of numbers gets a bound on the elements that still hold one value, such as "not visited". So a queue
that takes each vertex as it is marked needs no more room than there are vertices.
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.sl import strings
from heapwright.engines.sl.array_ranges import RangeMachine
from heapwright.engines.sl.strings import ZEROS, Terminated, at_most, between, facts_of
from heapwright.forms.commands import Intrinsic
from heapwright.forms.types import BOOL, INTEGER, Type
from heapwright.numeric.lattice import is_multiple
from heapwright.numeric.linear import INFINITY, Linear
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import (
    ELEMENT,
    PENDING_TEXT,
    TALLY,
    UNMARKED,
    Block,
    Pointer,
    State,
    ghost_key,
    ghost_kind,
    key_of,
)
from heapwright.semantics.symbolic import linear

# What stands at a cursor, if not 0 or a character that is counted.
_UNKNOWN: Final = -1
_OTHER: Final = -2
# The places of a tally's ghost cells. Each character has two more.
_CURSOR: Final = 0
_END: Final = 1
_BYTE: Final = 2
_COUNTS: Final = 3
_READ: Final = "read"
_NEXT_KEY: Final = 64


class Tally:
    """Of the bytes before `end`. `ahead` counts those after the cursor; `totals` is empty after a write."""

    def __init__(
        self, cursor: Linear, end: Linear, byte: int, ahead: list[Linear], totals: list[Linear]
    ) -> None:
        self.cursor = cursor
        self.end = end
        self.byte = byte
        self.ahead = ahead
        self.totals = totals


class TallyMachine(RangeMachine):
    def load(self, state: State, pointer: Pointer, offset: int, type: Type) -> object:
        is_letter = bool(self.precision.letters) and type.size == 1 and type is not BOOL
        if not is_letter and ghost_key(UNMARKED, key_of(0, type)) not in state.blocks[pointer.block].cells:
            return super().load(state, pointer, offset, type)
        position = state.numbers.resolve(linear(pointer.distance()).shifted(offset))
        about = (_READ, pointer.block, position.terms, position.constant, key_of(0, type))
        value = self.recalled(state, about) or super().load(state, pointer, offset, type)
        if isinstance(value, (int, Linear)):
            self.remember(state, about, linear(value))
            self._see_mark(state, pointer.block, position, type, value)
            tally = self._tally_for(state, pointer.block, position) if is_letter else None
            if tally is not None:
                self._read_on(state, pointer.block, tally, position, value)
        return value

    # Strings

    def _tally(self, state: State, number: int) -> Tally | None:
        block = state.blocks[number]
        byte = block.cells.get(ghost_key(TALLY, _BYTE))
        if not isinstance(byte, int) or (block.fill == PENDING_TEXT and self.are_given_changed):
            return None
        places = range(_COUNTS + 2 * len(self.precision.tallied))
        cells = [block.cells.get(ghost_key(TALLY, place)) for place in places if place != _BYTE]
        found = [state.numbers.resolve(cell) for cell in cells if isinstance(cell, Linear)]
        count = len(self.precision.tallied)
        return Tally(found[0], found[1], byte, found[2 : 2 + count], found[2 + count :])

    def _save(self, state: State, number: int, tally: Tally | None) -> None:
        block = state.writable(number)
        block.cells = {key: value for key, value in block.cells.items() if ghost_kind(key) != TALLY}
        if tally is not None:
            for place, value in enumerate(
                [tally.cursor, tally.end, tally.cursor, *tally.ahead, *tally.totals]
            ):
                block.cells[ghost_key(TALLY, place)] = Linear(value.terms, value.constant, True)
            block.cells[ghost_key(TALLY, _BYTE)] = tally.byte

    def _tally_for(self, state: State, number: int, position: Linear) -> Tally | None:
        """One whose cursor is not past the position. After a pass, the first byte starts the next."""
        tally, is_start = self._tally(state, number), not position.terms and not position.constant
        if is_start and (tally is None or not at_most(state, tally.cursor, position)):
            if tally is not None and not at_most(state, tally.end, tally.cursor):
                return None
            if tally is None or len(tally.totals) < len(tally.ahead):
                return self._begin(state, number)
            tally = Tally(linear(-1), tally.end, _UNKNOWN, tally.totals.copy(), tally.totals)
        is_within = (
            tally is not None
            and at_most(state, tally.cursor, position)
            and at_most(state, position, tally.end)
        )
        return tally if is_within else None

    def _begin(self, state: State, number: int) -> Tally | None:
        block = state.blocks[number]
        end = (
            linear(block.size).shifted(-1)
            if block.fill == PENDING_TEXT and not self.are_given_changed
            else None
        )
        for fact in facts_of(block):
            if fact.start == 0:
                end = strings.first_zero(state, number, fact)
                strings.keep(state, number, Terminated(0, fact.limit, end, end))
        if end is None:
            return None
        totals = [between(state, linear(0), end) for _ in self.precision.tallied]
        tally = Tally(linear(-1), end, _UNKNOWN, totals.copy(), totals)
        self._save(state, number, tally)
        return tally

    def _read_on(self, state: State, number: int, tally: Tally, position: Linear, value: object) -> None:
        letters = self.precision.letters
        is_again = self.compare_numbers(state, "==", position, tally.cursor)
        is_end = self.compare_numbers(state, "==", position, tally.end)
        matches = (letter for letter in letters if self.compare_numbers(state, "==", value, letter))
        byte = 0 if self.known(state, value) == 0 else next(matches, _OTHER)
        if is_again:
            if tally.byte != _UNKNOWN and tally.byte != byte and {tally.byte, byte} != {0, _OTHER}:
                raise Infeasible
            byte = 0 if tally.byte == 0 else byte
        else:
            self._advance_cursor(state, tally, position, -1)
            tallied = enumerate([] if is_end else self.precision.tallied)
            for index in [index for index, letter in tallied if letter == byte]:
                tally.ahead[index] = tally.ahead[index].shifted(-1)
        tally.cursor, tally.byte = position, byte
        self._fit(state, tally, linear(0) if is_end else tally.end.plus(position, -1).shifted(-1))
        self._save(state, number, tally)

    def _advance_cursor(self, state: State, tally: Tally, position: Linear, absent: int) -> None:
        """Moves the cursor to just before the position, over bytes of which none is `absent`."""
        passed = state.numbers.resolve(position.plus(tally.cursor, -1).shifted(-1))
        if not at_most(state, passed, linear(0)):
            for index, letter in enumerate(self.precision.tallied):
                if letter != absent:
                    tally.ahead[index] = tally.ahead[index].plus(between(state, linear(0), passed), -1)
            tally.cursor, tally.byte = position.shifted(-1), _UNKNOWN

    def _fit(self, state: State, tally: Tally, room: Linear) -> None:
        for count in tally.ahead:
            self.require(state, ">=", count, 0)
            state.numbers.note_guard(count.times(-1))
            room = room.plus(count, -1)
        self.require(state, ">=", room, 0)

    def intrinsic(self, state: State, command: Intrinsic, values: list[object]) -> object:
        if command.operation == "abstract" and self.precision.letters:
            return 2
        if command.operation != "lacks":
            return super().intrinsic(state, command, values)
        start, end, absent = values[0], values[1], self.known(state, values[2])
        if isinstance(start, Pointer) and isinstance(end, Pointer) and absent in self.precision.letters:
            first, last = state.numbers.resolve(linear(start.distance())), linear(end.distance())
            tally = self._tally_for(state, start.block, first)
            is_reached = tally is not None and at_most(state, first, tally.cursor.shifted(1))
            if tally is None or absent is None or not is_reached or not at_most(state, last, tally.end):
                return None
            if self.compare_numbers(state, ">", last, tally.cursor):
                self._advance_cursor(state, tally, last, absent)
                self._fit(state, tally, tally.end.plus(last, -1))
                self._save(state, start.block, tally)
        return None

    def known_zeros(self, state: State, number: int) -> list[Linear]:
        tally = self._tally(state, number) if self.precision.letters else None
        return [tally.cursor] if tally is not None and tally.byte == 0 else []

    def _wrote(
        self, state: State, pointer: Pointer, start: Linear, size: Linear, content: int, zero: Linear | None
    ) -> None:
        super()._wrote(state, pointer, start, size, content, zero)
        block = state.blocks[pointer.block]
        if state.scratch:
            state.scratch = {about: n for about, n in state.scratch.items() if not _is_read(about)}
        for key in [key for key in block.cells if key < 0 and ghost_kind(key) == UNMARKED]:
            del state.writable(pointer.block).cells[key]
        tally = self._tally(state, pointer.block) if self.precision.letters else None
        if tally is not None:
            last = start.plus(size).shifted(-1)
            is_behind = at_most(state, last, tally.cursor)
            if content == ZEROS and at_most(state, tally.cursor, last):
                tally.byte = 0
            elif not at_most(state, last.shifted(1), tally.cursor) and (content != ZEROS or tally.byte):
                tally.byte = _UNKNOWN
            tally.totals = []
            self._save(state, pointer.block, tally if is_behind else None)

    def fold(self, state: State) -> None:
        """The byte at a cursor tells states apart, so it is kept only while the program may read it again."""
        for number in list(state.blocks) if self.precision.letters else []:
            tally = self._tally(state, number)
            if tally is not None and tally.byte and not _stands_at(state, number, tally.cursor):
                tally.byte = _UNKNOWN
                self._save(state, number, tally)
        super().fold(state)

    # Marks. The two ghost cells are the value, and the most bytes of elements that hold it.

    def _see_mark(self, state: State, number: int, position: Linear, type: Type, value: object) -> None:
        unmarked = _unmarked(state.blocks[number], type)
        is_element = is_multiple(position, type.size)
        if unmarked is not None and is_element and self.compare_numbers(state, "==", value, unmarked[0]):
            self.require(state, ">=", unmarked[1], type.size)

    def store(self, state: State, pointer: Pointer, offset: int, type: Type, value: object) -> None:
        block, position = state.blocks[pointer.block], linear(pointer.distance()).shifted(offset)
        unmarked = _unmarked(block, type)
        is_array = block.type is None and block.storage != ELEMENT and block.fill != PENDING_TEXT
        is_counted = self.precision.counts_marks and is_array and type.kind == INTEGER
        if not is_counted or not isinstance(value, (int, Linear)) or not is_multiple(position, type.size):
            super().store(state, pointer, offset, type, value)
            return
        old = self.known(state, self.load(state, pointer, offset, type))
        new = self.number(state, value)
        low, high = state.numbers.range(new)
        choices = [
            *([unmarked] if unmarked else []),
            *([(old, linear(block.size))] if old is not None and (old < 0 or not new.terms) else []),
        ]
        choices = [each for each in choices if not state.numbers.may_be_zero(new.shifted(-each[0]))]
        super().store(state, pointer, offset, type, value)
        if choices and type.lowest <= low and high <= type.highest:
            mark, room = choices[0]
            room = room.shifted(-type.size if old == mark else 0)
            cells, key = state.writable(pointer.block).cells, key_of(0, type)
            cells[ghost_key(UNMARKED, key)] = mark
            cells[ghost_key(UNMARKED, key + _NEXT_KEY)] = Linear(room.terms, room.constant, True)
            state.numbers.assume(room, 0, INFINITY)
            state.numbers.note_guard(room.times(-1))


def _is_read(about: object) -> bool:
    return isinstance(about, tuple) and about[0] is _READ


def _unmarked(block: Block, type: Type) -> tuple[int, Linear] | None:
    value = block.cells.get(ghost_key(UNMARKED, key_of(0, type)))
    if not isinstance(value, int):
        return None
    return value, linear(block.cells[ghost_key(UNMARKED, key_of(0, type) + _NEXT_KEY)])


def _stands_at(state: State, number: int, position: Linear) -> bool:
    """Whether a pointer does, or an index, or the sum of the two."""
    values = [value for frame in state.frames for value in frame.registers]
    stored = [value for block in state.blocks.values() for key, value in block.cells.items() if key >= 0]
    starts = [linear(v.distance()) for v in values + stored if isinstance(v, Pointer) and v.block == number]
    indices = [value for value in values if isinstance(value, Linear)]
    for place in [*starts, *indices, *[start.plus(index) for start in starts for index in indices]]:
        gap = state.numbers.resolve(position.plus(place, -1))
        if not gap.terms and not gap.constant:
            return True
    return False
