# compiled: sl
"""Strings of unknown content, as far as the models of the C library need them.

No byte of a given string, such as `argv[1]`, is remembered, and its size says where it ends. Two such blocks
may stand for one string. So once any run has written to one, each is only known to have a zero as its last
byte. In any other block, `strings.py` keeps where a zero is.
"""

from __future__ import annotations

from typing import Final

from heapwright.budget import Budget
from heapwright.engines.sl import strings
from heapwright.engines.sl.folding import has_computed_size
from heapwright.engines.sl.precision import Precision
from heapwright.engines.sl.sizes import SizeMachine
from heapwright.engines.sl.spanning import Orientation
from heapwright.engines.sl.strings import ANYTHING, NO_ZEROS, ZEROS, Terminated, at_most, facts_of, span
from heapwright.forms.commands import Command, Intrinsic, Store
from heapwright.forms.flow import registers_in
from heapwright.forms.program import Program
from heapwright.forms.types import BOOL, Type
from heapwright.numeric.lattice import is_multiple
from heapwright.numeric.linear import INFINITY, Linear
from heapwright.result import GaveUp
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import where
from heapwright.semantics.memory import (
    GIVEN,
    LAST_INDEX,
    LAST_TEXT,
    LITERAL,
    NO_END,
    PENDING_TEXT,
    PENDING_TEXTS,
    UNWRITTEN,
    Block,
    Pointer,
    State,
    ghost_key,
    key_offset,
    key_size,
)
from heapwright.semantics.symbolic import linear

#: In `State.derived`: the numbers that were last read from arrays whose content is not kept.
RECENT_READS: Final = "recent reads"
_MOST_RECENT: Final = 6
_LONGEST_SPELT: Final = 1024
_LAST_KEPT: Final = 4
_INSIDE_ELEMENT: Final = "{} may point into the middle of an element"
_WRITES_GIVEN: Final = "this write to the arguments or the environment is beyond the proof"
_ONE: Final = Linear((), 1)


class Read:
    def __init__(self, block: int, position: Linear, type: Type, value: Linear) -> None:
        self.block = block
        self.position = position
        self.type = type
        self.value = value


def _recent_reads(state: State) -> list[Read]:
    reads = state.derived.get(RECENT_READS)
    return reads if isinstance(reads, list) else []


def forget_reads(state: State, number: int) -> None:
    if RECENT_READS in state.derived:
        state.derived[RECENT_READS] = [read for read in _recent_reads(state) if read.block != number]


class TextMachine(SizeMachine):
    def __init__(
        self, program: Program, budget: Budget, precision: Precision, orientation: Orientation
    ) -> None:
        super().__init__(program, budget, precision, orientation)
        self.are_given_changed = False  # The separate pass repeats every step, and then knows this.
        self._has_strings = precision.survey.has_strings or precision.has_segments

    def fold(self, state: State) -> None:
        if self.precision.has_segments:
            for number, block in list(state.blocks.items()):
                if block.cells and block.storage not in (GIVEN, LITERAL) and self.is_writable(state, number):
                    self._unspell(state, number)
        super().fold(state)

    def _unspell(self, state: State, number: int) -> None:
        """Of a string that changes, only where it ends is kept, and always in the same form."""
        block = state.blocks[number]
        facts, keys = facts_of(block), [key for key in block.cells if key >= 0]
        is_text = block.type is None and all(key_size(key) == 1 for key in keys)
        if not facts and keys and is_text and has_computed_size(block):
            zero = block.first_zero(0, span(state, linear(block.size))[0])
            length = self._spelt_length(state, Pointer(number, 0))
            facts = (
                []
                if zero < 0
                else [Terminated(0, NO_END, None if length < 0 else linear(length), linear(zero))]
            )
        elif not facts:
            return
        for fact in facts:
            excess = (fact.some or fact.first or linear(fact.start)).shifted(1).plus(linear(block.size), -1)
            state.numbers.assume(excess, -INFINITY, 0)
            state.numbers.note_guard(excess)
            if fact.first is not None or fact.some is not None:
                first = strings.first_zero(state, number, fact)
                if self.precision.trie is not None:  # The length of a word bounds the depth of a path.
                    beyond = first.shifted(1).plus(linear(block.size), -1)
                    state.numbers.assume(beyond, -INFINITY, 0)
                    state.numbers.note_guard(beyond)
                strings.keep(state, number, Terminated(fact.start, fact.limit, first, fact.some or first))
        starts = [0] if is_text else [fact.start for fact in facts if fact.start and fact.limit == NO_END]
        letters = [
            key for key in keys if key_size(key) == 1 and any(key_offset(key) >= start for start in starts)
        ]
        for key in letters if block.type is None else []:
            if block.fill == UNWRITTEN:
                del state.writable(number).cells[key]
            else:
                state.writable(number).cells[key] = None

    # Given strings

    def checked(self, state: State, address: object, offset: int, size: object, verb: str) -> Pointer:
        pointer = super().checked(state, address, offset, size, verb)
        block = state.blocks[pointer.block]
        if verb == "writes" and block.storage == GIVEN:
            if block.fill != PENDING_TEXT or size != 1 or not isinstance(_command(state), Store):
                raise GaveUp(_WRITES_GIVEN, where(state))
            self.are_given_changed = True
        return pointer

    def _store_given(self, state: State, pointer: Pointer, offset: int, value: object) -> None:
        end = linear(pointer.distance()).shifted(offset + 1)
        if self.known(state, value) != 0 and self.compare_numbers(
            state, "==", end, state.blocks[pointer.block].size
        ):
            raise GaveUp(_WRITES_GIVEN, where(state))

    def may_coincide(self, state: State, one: Pointer, other: Pointer) -> bool:
        """One element of `argv` may have been read twice, as two blocks."""
        if state.blocks[one.block].fill == state.blocks[other.block].fill == PENDING_TEXT:
            return True
        return super().may_coincide(state, one, other)

    def operate(self, state: State, operator: str, left: object, right: object, type: Type) -> object:
        """A pointer into an array of given strings moves by whole elements, which a join may not show."""
        result = super().operate(state, operator, left, right, type)
        if _is_in_texts(state, result):
            assert isinstance(result, Pointer)
            origin = left if isinstance(left, Pointer) else right
            step = linear(result.distance()).plus(
                linear(origin.distance() if isinstance(origin, Pointer) else 0), -1
            )
            if not is_multiple(step, self.size_type.size):
                raise Fault("invalid-deref", _INSIDE_ELEMENT)
            self._loosen_index(state)
        return result

    def _loosen_index(self, state: State) -> None:
        """Unlike the index of a table, that of a given string tells no states apart."""
        indices, function = self.precision.survey.indices, state.frames[-1].flow.function
        indices[function] = indices.get(function, 0) & ~registers_in(_command(state).reads())

    def somewhere(self, state: State, command: Intrinsic, first: object, last: object) -> object:
        if _is_in_texts(state, first):
            raise Fault("invalid-deref", _INSIDE_ELEMENT)
        return super().somewhere(state, command, first, last)

    def _given(self, state: State, pointer: Pointer, offset: int, type: Type) -> object:
        block = state.blocks[pointer.block]
        width = 1 if block.fill == PENDING_TEXT else self.size_type.size
        position = state.numbers.resolve(linear(pointer.distance()).shifted(offset))
        if type.size != width or offset % width:
            return self.fresh(state, type)
        if self.compare_numbers(state, "==", position.shifted(width), block.size):
            return 0
        if width == 1:
            return self.given(state, type.lowest, type.highest, not self.are_given_changed)
        self.require(state, "<=", position.shifted(2 * width), block.size)  # Both are multiples of the width.
        is_kept = pointer.index is None and position.constant <= _LAST_KEPT * width
        place = position.constant + 1 if is_kept else 0
        return self._element(state, pointer.block, position, place)

    def _element(self, state: State, number: int, position: Linear, place: int) -> object:
        """Each of the first few has a `place` at which it is remembered. The others share the place 0."""
        block = state.blocks[number]
        last = block.cells.get(ghost_key(LAST_INDEX, place))
        if not isinstance(last, (int, Linear)) or span(state, position.plus(linear(last), -1)) != (0, 0):
            assert isinstance(block.origin, Intrinsic)
            text = self.new_text(state, block.origin, "")
            cells = state.writable(number).cells
            cells[ghost_key(LAST_INDEX, place)] = Linear(position.terms, position.constant, not place)
            cells[ghost_key(LAST_TEXT, place)] = text
        return state.blocks[number].cells[ghost_key(LAST_TEXT, place)]

    # Reading

    def load(self, state: State, pointer: Pointer, offset: int, type: Type) -> object:
        block = state.blocks[pointer.block]
        if not self.precision.has_segments or (pointer.index is None and block.fill != PENDING_TEXT):
            return self._read(state, pointer, offset, type)
        position, reads = linear(pointer.distance()).shifted(offset), _recent_reads(state)
        for read in reads:
            if read.block == pointer.block and read.type.size == type.size:
                gap = state.numbers.resolve(read.position.plus(position, -1))
                if not gap.terms and not gap.constant and (read.type.signed == type.signed or type.size == 1):
                    return (
                        read.value
                        if read.type.signed == type.signed
                        else self.narrow(state, read.value, type)
                    )
        value = self._read(state, pointer, offset, type)
        if isinstance(value, Linear) and type is not BOOL:
            state.derived[RECENT_READS] = [Read(pointer.block, position, type, value), *reads[:_MOST_RECENT]]
        return value

    def _read(self, state: State, pointer: Pointer, offset: int, type: Type) -> object:
        block = state.blocks[pointer.block]
        if block.storage == GIVEN:
            return self._given(state, pointer, offset, type)
        if type.size != 1 or not self._has_strings:
            return super().load(state, pointer, offset, type)
        position = linear(pointer.distance()).shifted(offset)
        facts = [fact for fact in facts_of(block) if at_most(state, linear(fact.start), position)]
        for first in self._first_zeros(state, pointer, position, facts):
            if at_most(state, position, first):
                if self.compare_numbers(state, "==", position, first):
                    return 0
                value = super().load(state, pointer, offset, type)
                self.require(state, "!=", value, 0)
                return value
        if self.precision.has_segments:
            for zero in self._zeros(state, pointer, position, facts):
                if at_most(state, position, zero) and self.compare_numbers(state, "==", position, zero):
                    return 0
        return super().load(state, pointer, offset, type)

    def _first_zeros(
        self, state: State, pointer: Pointer, position: Linear, facts: list[Terminated]
    ) -> list[Linear]:
        """Those of the strings that start at the position, or before it."""
        if not self.precision.has_segments:
            return [fact.first for fact in facts if fact.first is not None]
        found = [strings.first_zero(state, pointer.block, fact) for fact in facts]
        if not facts and pointer.index is not None:
            start = self._base(pointer)
            length = self._spelt_length(state, pointer.at(start.constant))
            found += [start.shifted(length)] if length >= 0 else []
        return found

    def _zeros(
        self, state: State, pointer: Pointer, position: Linear, facts: list[Terminated]
    ) -> list[Linear]:
        found = self.known_zeros(state, pointer.block) + [
            fact.some for fact in facts if fact.some is not None
        ]
        if not facts and pointer.index is not None:
            zero = self._zero_behind(state, pointer, position, linear(0))
            found += [] if zero is None else [zero]
        return found

    def known_zeros(self, state: State, number: int) -> list[Linear]:
        """Beside those of the block's strings."""
        return []

    def _spelt(self, state: State, block: Block, position: int) -> int | None:
        """The byte, if it is a constant."""
        holders = block.overlapping(position, 1)
        if not holders:
            return block.fill if block.fill >= 0 else None
        number = self.known(state, block.cells[holders[0]])
        return None if number is None else number >> 8 * (position - key_offset(holders[0])) & 255

    def _spelt_length(self, state: State, text: Pointer) -> int:
        """The length of a string of which each byte is a constant, or -1."""
        block, start = self.cell(state, text.block), self.known(state, text.distance())
        if start is None or start < 0 or not block.alive:
            return -1
        for position in range(start, min(span(state, linear(block.size))[0], start + _LONGEST_SPELT)):
            byte = self._spelt(state, block, position)
            if not byte:
                return -1 if byte is None else position - start
        return -1

    def is_vague(self, state: State, text: object) -> bool:
        return not isinstance(text, Pointer) or self._spelt_length(state, text) < 0

    def are_vague(self, state: State, start: object, size: object) -> bool:
        count = self.known(state, size)
        offset = self.known(state, start.distance()) if isinstance(start, Pointer) else None
        if not isinstance(start, Pointer) or count is None or offset is None or count > _LONGEST_SPELT:
            return True
        block = self.cell(state, start.block)
        return any(self._spelt(state, block, position) is None for position in range(offset, offset + count))

    def check_terminated(self, state: State, address: object, most: object) -> None:
        self.length(state, address, most)

    def length(self, state: State, address: object, most: object) -> object:
        if self.compare_numbers(state, "==", most, 0):
            return 0
        text = self.checked(state, address, 0, 1, "reads")
        spelt = self._spelt_length(state, text)
        end = linear(text.distance()).shifted(spelt) if spelt >= 0 else self._terminator(state, text)
        length = state.numbers.resolve(end.plus(linear(text.distance()), -1))
        # No case is split on a new number: the copy that it left behind would make yet another.
        if not at_most(state, length.shifted(1), self._rest(state, text)):
            if not at_most(state, linear(most), self._rest(state, text)):
                raise Fault("invalid-deref", "{} may read past the end of a string", text.block)
        elif at_most(state, length, linear(most)):
            self.require(state, ">=", length, 0)
            return self.constant(length.constant, False) if not length.terms else length
        if at_most(state, linear(most), length):
            return most
        shortest = max(min(span(state, length)[0], span(state, linear(most))[0]), 0)
        least = strings.between(state, linear(shortest), linear(most))
        self.require(state, "<=", least, length)
        return least

    def _rest(self, state: State, text: Pointer) -> Linear:
        end = linear(state.blocks[text.block].size)
        if text.bounds is not None and text.bounds.high != NO_END:
            end = linear(min(text.bounds.high, span(state, end)[0]))
        return end.plus(linear(text.distance()), -1)

    def _terminator(self, state: State, text: Pointer) -> Linear:
        """The position of the first zero from here on. It may be past the block, if none is known."""
        block, position = state.blocks[text.block], linear(text.distance())
        if block.fill == PENDING_TEXT:
            last = linear(block.size).shifted(-1)
            return strings.between(state, position, last) if self.are_given_changed else last
        (low, high), zero = span(state, position), None
        for fact in facts_of(block):
            if low >= fact.start:
                first = strings.first_zero(state, text.block, fact) if high == fact.start else fact.first
                if first is not None and at_most(state, position, first):
                    return first
                if fact.some is not None and at_most(state, position, fact.some):
                    zero = fact.some
        for near in self.known_zeros(state, text.block):
            zero = near if at_most(state, position, near) else zero
        if zero is None:
            found = block.first_zero(high, span(state, linear(block.size))[0])
            if found < 0:
                return strings.between(state, position, linear(NO_END))
            zero = linear(found)
        first = strings.between(state, position, zero)
        if low == high and self.is_writable(state, text.block):
            strings.keep(state, text.block, Terminated(low, self._limit(state, text, zero), first, zero))
        return first

    def _limit(self, state: State, pointer: Pointer, zero: Linear) -> int:
        """As few different limits as will do: what lies behind a member array must be free to change."""
        high = span(state, zero)[1] + 1
        if pointer.bounds is not None and high <= pointer.bounds.high != NO_END:
            return pointer.bounds.high
        block = state.blocks[pointer.block]
        return high if block.type is not None and high <= block.type.size else NO_END

    # Writing

    def _note_zero(self, state: State, pointer: Pointer, start: Linear, zero: Linear, is_first: bool) -> None:
        """The string from `start` on has this zero. If that is no constant, it extends an earlier string."""
        low, high = span(state, start)
        if low != high:
            low, is_first = 0 if pointer.bounds is None else max(pointer.bounds.low, 0), False
        old = next((fact for fact in facts_of(state.blocks[pointer.block]) if fact.start == low), None)
        first = zero if is_first else None if old is None else old.first
        some = None if is_first else zero
        if old is not None and old.some is not None and at_most(state, zero, old.some):
            some, zero = old.some, old.some
        strings.keep(state, pointer.block, Terminated(low, self._limit(state, pointer, zero), first, some))

    def _base(self, pointer: Pointer) -> Linear:
        return linear(0 if pointer.bounds is None else max(pointer.bounds.low, 0))

    def store(self, state: State, pointer: Pointer, offset: int, type: Type, value: object) -> None:
        if state.blocks[pointer.block].storage == GIVEN:
            self._store_given(state, pointer, offset, value)
            state.derived.pop(RECENT_READS, None)
            return
        if not self._has_strings:
            super().store(state, pointer, offset, type, value)
            return
        position, content = linear(pointer.distance()).shifted(offset), ANYTHING
        if isinstance(value, (int, Linear)):
            number = self.number(state, value)
            if span(state, number) == (0, 0):
                content = ZEROS
            elif type.size == 1 and not state.numbers.may_be_zero(number):
                content = NO_ZEROS
        is_text = type.size == 1 or not self.precision.has_segments
        zero = self._zero_behind(state, pointer, position, linear(type.size)) if is_text else None
        super().store(state, pointer, offset, type, value)
        self._wrote(state, pointer, position, linear(type.size), content, zero)
        if (
            content == ZEROS
            and type.size == 1
            and (pointer.index is not None or not _is_spelt(state, pointer, offset))
        ):
            self._note_zero(state, pointer, self._base(pointer), position, False)

    def _zero_behind(self, state: State, pointer: Pointer, start: Linear, size: Linear) -> Linear | None:
        """A zero that a write of unknown extent spares, though the cell that says so may be forgotten."""
        block = state.blocks[pointer.block]
        is_inexact = pointer.index is not None or self.known(state, size) is None
        if not is_inexact or (block.fill and not any(key >= 0 for key in block.cells)):
            return None
        high, last = span(state, start.plus(size))[1], linear(block.size).shifted(-1)
        end = span(state, last)[0] + 1
        if pointer.bounds is not None and pointer.bounds.high != NO_END:
            end = min(end, pointer.bounds.high)
            last = linear(end - 1)
        if self.precision.has_segments and block.fill == 0 and at_most(state, start.plus(size), last):
            cells = [key_offset(key) + key_size(key) for key in block.cells if key >= 0]
            if at_most(state, linear(max(cells, default=0)), last):
                return last
        zero = block.first_zero(high, end) if high < end else -1
        return None if zero < 0 else linear(zero)

    def wrote(self, state: State, pointer: Pointer, size: object) -> None:
        self._wrote(state, pointer, linear(pointer.distance()), linear(size), ANYTHING, None)

    def _wrote(
        self, state: State, pointer: Pointer, start: Linear, size: Linear, content: int, zero: Linear | None
    ) -> None:
        forget_reads(state, pointer.block)
        strings.written(state, pointer.block, start, size, content, self.precision.has_segments)
        if zero is not None:
            self._note_zero(state, pointer, self._base(pointer), zero, False)

    def fill(self, state: State, target: Pointer, byte: object, size: object) -> None:
        start, length = linear(target.distance()), linear(size)
        zero = self._zero_behind(state, target, start, length) if self._has_strings else None
        super().fill(state, target, byte, size)
        if self._has_strings:
            value = self.known(state, byte)
            content = ANYTHING if value is None else NO_ZEROS if value & 255 else ZEROS
            self._wrote(state, target, start, length, content, zero)
            if content == ZEROS and (target.index is not None or not _is_spelt(state, target, 0)):
                self._note_zero(state, target, self._base(target), start.plus(length).shifted(-1), False)

    def havoc(self, state: State, target: Pointer, size: object) -> None:
        start, length = linear(target.distance()), linear(size)
        zero = self._zero_behind(state, target, start, length)
        self.blur(state, target, size)
        self._wrote(state, target, start, length, ANYTHING, zero)

    def write_string(self, state: State, target: Pointer, length: object) -> None:
        start = linear(target.distance())
        extended = self._ending_at(state, target.block, start)
        self.havoc(state, target, linear(length).plus(_ONE))
        self._note_string(state, target, extended or start, start.plus(linear(length)), True)

    def _ending_at(self, state: State, number: int, position: Linear) -> Linear | None:
        """The start of the string whose terminator is here, so that a write here appends to it."""
        for fact in facts_of(state.blocks[number]):
            if fact.first is not None and span(state, fact.first.plus(position, -1)) == (0, 0):
                return linear(fact.start)
        return None

    def _note_string(
        self, state: State, target: Pointer, start: Linear, zero: Linear, is_first: bool
    ) -> None:
        self._note_zero(state, target, start, zero, is_first)
        base = self._base(target)
        if base.constant < span(state, start)[0] == span(state, start)[1]:
            self._note_zero(state, target, base, zero, False)

    def copy(self, state: State, target: Pointer, source: Pointer, size: object) -> None:
        if not self._has_strings and state.blocks[source.block].storage != GIVEN:
            super().copy(state, target, source, size)
            return
        start, origin, length = linear(target.distance()), linear(source.distance()), linear(size)
        is_exact = not self.copies_vaguely(state, target, source, size)
        ends = self._ends_within(state, source, length, is_exact)
        extended = self._ending_at(state, target.block, start)
        zero = self._zero_behind(state, target, start, length)
        super().copy(state, target, source, size)
        self._wrote(state, target, start, length, ANYTHING, zero)
        for offset, end, is_first in ends:
            first = start.shifted(offset) if offset or extended is None else extended
            self._note_string(state, target, first, end.plus(origin, -1).plus(start), is_first)

    def _ends_within(
        self, state: State, source: Pointer, size: Linear, is_exact: bool
    ) -> list[tuple[int, Linear, bool]]:
        """The strings that end in the range: how far in each starts, a zero, and if that is its first."""
        block, origin = state.blocks[source.block], linear(source.distance())
        found: list[tuple[int, Linear, bool]] = []
        low, high = span(state, origin)
        if block.fill == PENDING_TEXT:
            found.append((0, linear(block.size).shifted(-1), not self.are_given_changed))
        elif not is_exact and (spelt := self._spelt_length(state, source)) >= 0:
            found.append((0, origin.shifted(spelt), True))
        for fact in facts_of(block):
            if low >= fact.start or low == high:
                offset = max(fact.start - low, 0)
                if fact.some is not None:
                    found.append((offset, fact.some, False))
                found.append((offset, strings.first_zero(state, source.block, fact), True))
        last = origin.plus(size).shifted(-1)
        return [end for end in found if at_most(state, origin, end[1]) and at_most(state, end[1], last)]


def _command(state: State) -> Command:
    return state.frames[-1].flow.code[state.frames[-1].index]


def _is_in_texts(state: State, value: object) -> bool:
    return isinstance(value, Pointer) and state.blocks[value.block].fill == PENDING_TEXTS


def _is_spelt(state: State, pointer: Pointer, offset: int) -> bool:
    """Whether the block says by itself that there is a zero at this constant position."""
    position = pointer.offset + offset
    return state.blocks[pointer.block].first_zero(position, position + 1) >= 0
