# compiled: sl
"""The commands on arrays of any length. `rows.py` says how one is described.

An access to a row goes to the block of one element, which is first taken out of its segment. A pointer into
an array that lies inside an element points to that block too, which ends when its place in the row is
overwritten. The commands on many elements at once are in `array_ranges.py`.
"""

from __future__ import annotations

from typing import Final

from heapwright.budget import Budget
from heapwright.engines.sl.extents import Extents, has_extents, measured_blocks, note_count, restore
from heapwright.engines.sl.folding import has_computed_size
from heapwright.engines.sl.garbage import targets
from heapwright.engines.sl.precision import Precision
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.row_editing import RowEditor
from heapwright.engines.sl.row_folding import (
    LEAST_SIZE,
    WRITTEN_AT,
    RowFolder,
    all_rows,
    check_open_elements,
    holders_of,
    prune,
)
from heapwright.engines.sl.row_packing import can_pack, count_of, is_full, pack, pack_full, unpack
from heapwright.engines.sl.rows import Row, Segment, has_rows, is_element, rows_of
from heapwright.engines.sl.rules import LENT
from heapwright.engines.sl.spanning import Orientation
from heapwright.engines.sl.strings import at_most, between, span
from heapwright.engines.sl.survey import holds_pointer
from heapwright.engines.sl.texts import TextMachine, forget_reads
from heapwright.forms.commands import Access, Intrinsic
from heapwright.forms.expressions import Binary, Bounded, Constant, Expression, Register
from heapwright.forms.program import Program
from heapwright.forms.types import ARRAY, NOTHING, POINTER, Type
from heapwright.numeric.lattice import is_multiple
from heapwright.numeric.linear import Linear
from heapwright.result import GaveUp
from heapwright.semantics.interpreter import Infeasible, where
from heapwright.semantics.memory import (
    ELEMENT,
    FOREIGN,
    NO_END,
    STRIDE,
    UNWRITTEN,
    Bounds,
    Pointer,
    State,
    ghost_key,
    ghost_kind,
    key_offset,
    key_range,
    key_size,
)
from heapwright.semantics.symbolic import linear

#: An array with no more elements than this is followed element by element.
_FEW_ELEMENTS: Final = 4
_LONGEST_STEP: Final = 4
_LARGEST_HEADER: Final = 128
_UNFOLLOWED: Final = "what happens to a pointer that may have come from an array is beyond the proof"


class ArrayMachine(TextMachine):
    def __init__(
        self, program: Program, budget: Budget, precision: Precision, orientation: Orientation
    ) -> None:
        super().__init__(program, budget, precision, orientation)
        self._has_segments = precision.has_segments
        self._row_folder = RowFolder(self.book, self.folder, len(precision.counted))
        self._editor = RowEditor(self, self._row_folder)
        self._extents = Extents(precision.survey)
        self._writes = 0

    def fold(self, state: State) -> None:
        rows = all_rows(state) if self._has_segments else []
        if rows:
            prune(state, rows)
            rows = self._without_loose_rows(state, rows)
            self._row_folder.drop_stale(state, rows)
        if self._has_segments:
            holders = holders_of(state)
            self._note_extents(state, holders)
            self._row_folder.measure(state, rows, holders)
        if rows:
            self.collect(state)
        super().fold(state)
        if rows:
            rows = all_rows(state)
            if self._row_folder.drop_stale(state, rows):
                super().fold(state)
                rows = all_rows(state)
            self._row_folder.fold(state, rows)
            while self._pack(state, rows):
                super().fold(state)
                rows = all_rows(state)
                self._row_folder.fold(state, rows)
            check_open_elements(state, rows)
            self.collect(state)

    def _pack(self, state: State, rows: list[Row]) -> bool:
        """Readies the innermost arrays of owners to be folded, and tells whether there were any."""
        loose = [] if self.precision.counted else self._row_folder.loose_rows(state, rows)
        trie = self.precision.trie
        nodes = [r for r in loose if trie and state.blocks[r.number].type is trie.node and is_full(state, r)]
        closed = [row for row in nodes if not any(is_element(state, each) for each in row.segments)]
        for row in closed or nodes:
            pack_full(state, row, self.book)
        if nodes:
            return True
        loose = [row for row in loose if can_pack(state, row)]
        for row in loose:
            pack(state, row)
        if loose:
            self._note_extents(state, holders_of(state))
        for row in loose:
            count = count_of(row)
            for number, block in list(state.blocks.items()) if count is not None else []:
                if count is not None and (number == row.number or row.number in targets(block)):
                    note_count(state, number, row.number, count)
        return bool(loose)

    def _note_extents(self, state: State, holders: dict[int, int]) -> None:
        if any(has_computed_size(block) for block in state.blocks.values()):
            pinned = self.folder.pinned(state)
            for number, block in list(state.blocks.items()):
                if number not in pinned or (block.storage == ELEMENT and holders[number] == 1):
                    self._extents.note(state, number, holders)

    def materialise(self, state: State, number: int) -> None:
        super().materialise(state, number)
        if self._has_segments:
            unpack(state, number)
        if self._has_segments and has_extents(state.blocks[number]):
            for owned in measured_blocks(state.blocks[number]):
                self.materialise(state, owned)
            if not restore(state, number):
                raise Infeasible

    def _without_loose_rows(self, state: State, rows: list[Row]) -> list[Row]:
        """An array that no variable is near to, and that holds no pointer, is folded like any cell."""
        pinned = self.folder.pinned(state, False)
        kept = {row.number for row in rows if row.number in pinned or holds_pointer(row.element)}
        for row in [row for row in rows if row.number not in kept]:
            self._editor.discard(state, row, 0, len(row.segments) - 1)
            row.erase(state)
        return [row for row in rows if row.number in kept]

    def _rows(self, state: State, number: int) -> list[Row]:
        return rows_of(state, number) if self._has_segments and has_rows(state.blocks[number]) else []

    # Addresses

    def evaluate(self, state: State, expression: Expression) -> object:
        if self._has_segments and isinstance(expression, Binary) and expression.type.kind == POINTER:
            left, right = self.evaluate(state, expression.left), self.evaluate(state, expression.right)
            if isinstance(left, Pointer) and not isinstance(right, Pointer) and expression.operator in "+-":
                return self._stepped(state, expression, left, right)
            return self.operate(state, expression.operator, left, right, expression.type)
        return super().evaluate(state, expression)

    def _stepped(self, state: State, step: Binary, start: Pointer, distance: object) -> object:
        """A pointer that moves from element to element gets an `index`, even if that is a constant."""
        element, whole = step.type.target, step.left.type.target
        is_array = whole is not None and whole.kind == ARRAY and whole.target is element
        if (
            element is None
            or not element.size
            or state.frames[-1].flow.function in self.precision.survey.exact
        ):
            return self.operate(state, step.operator, start, distance, step.type)
        if is_array and whole is not None and whole.size:
            start = self._inside_element(state, start, whole.size)
        command = state.frames[-1].flow.code[state.frames[-1].index]
        is_walk = not isinstance(step.right, Constant) or self._walks(state, step, element)
        if is_walk:
            self._prepare(state, start, element, whole.size if is_array and whole is not None else 0)
            is_member = is_array and start.index is None and start.bounds is None and start.offset > 0
            if is_member and element.size == 1 and isinstance(command, Access) and command.address is step:
                start = start.within(Bounds(start.offset, NO_END, None))  # A string in it starts there.
            start = start.at(linear(start.distance()))
        result = self.operate(state, step.operator, start, distance, step.type)
        if isinstance(result, Pointer) and element.kind == ARRAY and _has_text(element):
            return self._inside_element(state, result, element.size)
        if isinstance(result, Pointer) and not is_walk and not isinstance(step.left, Register):
            position, origin = self.known(state, result.distance()), self.known(state, start.distance())
            if position is not None and origin is not None and position < origin:
                return result.at(position)  # It is likely to be a header.
        return result

    def _walks(self, state: State, step: Binary, element: Type) -> bool:
        """Whether a step of constant length is likely to be one of many, as in `p++`."""
        frame = state.frames[-1]
        command = frame.flow.code[frame.index]
        if not isinstance(step.left, Register) or step.left.type.target is not element:
            return False
        if isinstance(command, Access) and command.address is step:
            return False
        is_short = isinstance(step.right, Constant) and abs(step.right.value) <= _LONGEST_STEP * element.size
        is_kept = command.target is not None and command.target.type.target is element
        return command.target is step.left or (is_short and (is_kept or not element.is_aggregate))

    def _prepare(self, state: State, start: Pointer, element: Type, size: int) -> None:
        """Lays out the array that begins here, if it needs a row. `size` is 0 where it is not known."""
        self.materialise(state, start.block)
        base = start.offset if start.index is None else -1
        if start.bounds is not None and not size:
            base, size = (
                start.bounds.low,
                0 if start.bounds.high == NO_END else start.bounds.high - start.bounds.low,
            )
        block = state.blocks[start.block]
        size = size or _array_size(block.type, base)
        if not self._needs_row(element):
            if 0 < base <= _LARGEST_HEADER and block.alive and self.is_writable(state, start.block):
                self._editor.spell_fill(state, start.block, 0, base)
            return
        is_small = block.type is not None and 0 < (size or block.type.size) <= _FEW_ELEMENTS * element.size
        if base >= 0 and not is_small:
            runs_on = size <= element.size or (
                block.type is None and base + size >= span(state, linear(block.size))[0]
            )
            self._editor.lay_out(state, start.block, base, NO_END if runs_on else base + size, element)

    def _needs_row(self, element: Type) -> bool:
        if self.precision.has_plain_payloads and element.kind == POINTER and element.target is NOTHING:
            return False
        if element.fields and not element.fields[-1].type.size:
            return False  # A struct with a flexible array is a header, and never an element.
        is_number = self.precision.bounds_elements and element.size > 1 and element.kind != ARRAY
        return is_number or holds_pointer(element) or (element.is_aggregate and _has_text(element))

    def is_table(self, state: State, pointer: Pointer, element: Type) -> bool:
        return not self._rows(state, pointer.block) and super().is_table(state, pointer, element)

    def _bound_to_array(self, state: State, pointer: Pointer, array: Bounded) -> Pointer:
        return super()._bound_to_array(state, self._inside_element(state, pointer, array.size), array)

    def _inside_element(self, state: State, pointer: Pointer, size: int) -> Pointer:
        """For an array that lies inside one element of a row: the same address, in that element's block."""
        position = state.numbers.resolve(linear(pointer.distance()))
        for row in self._rows(state, pointer.block):
            start = _element_at(row, position, size)
            if start is not None and (size < row.stride or row.element.kind == ARRAY):
                limits = [linear(state.blocks[pointer.block].size), linear(row.end)]
                limits += [] if pointer.bounds is None else [linear(pointer.bounds.high)]
                least = max(row.base, 0 if pointer.bounds is None else pointer.bounds.low)
                is_whole = all(at_most(state, start.shifted(row.stride), limit) for limit in limits)
                if is_whole and at_most(state, linear(least), start):
                    return Pointer(self._open(state, row, start), position.constant - start.constant)
        return pointer

    def checked(self, state: State, address: object, offset: int, size: object, verb: str) -> Pointer:
        pointer = super().checked(state, address, offset, size, verb)
        if verb == "writes":
            self.lend(state, pointer.block)
        return pointer

    def lend(self, state: State, number: int) -> None:
        """If this is an element, it may be changed without a write to its array."""
        for row in all_rows(state) if state.blocks[number].storage == ELEMENT else []:
            for segment in [segment for segment in row.segments if segment.part == number]:
                self.wrote(state, Pointer(row.number, 0, segment.start), row.stride)

    def length(self, state: State, address: object, most: object) -> object:
        is_inside = self._has_segments and isinstance(address, Pointer)
        return super().length(state, self._text_in(state, address) if is_inside else address, most)

    def write_string(self, state: State, target: Pointer, length: object) -> None:
        inside = self._text_in(state, target)
        if inside is not target and at_most(
            state, linear(length).shifted(inside.offset + 1), linear(state.blocks[inside.block].size)
        ):
            self.lend(state, inside.block)
            target = inside
        super().write_string(state, target, length)

    def _text_in(self, state: State, address: object) -> Pointer:
        assert isinstance(address, Pointer)
        return address if address.bounds is not None else self._inside_element(state, address, 1)

    def _may_be_same(self, state: State, one: object, other: object) -> None:
        """The block of an element has the addresses of a part of its array."""
        if isinstance(one, Pointer) and isinstance(other, Pointer) and one.block != other.block:
            blocks = (state.blocks[one.block], state.blocks[other.block])
            if any(
                a.storage == ELEMENT and (has_rows(b) or not (a.alive and b.alive))
                for a, b in (blocks, blocks[::-1])
            ):
                raise GaveUp(_UNFOLLOWED, where(state))

    def may_coincide(self, state: State, one: Pointer, other: Pointer) -> bool:
        storages = (state.blocks[one.block].storage, state.blocks[other.block].storage)
        if ELEMENT not in storages:
            return super().may_coincide(state, one, other)
        return FOREIGN in storages or not (_is_inside(state, one) and _is_inside(state, other))

    def compare(self, state: State, operator: str, left: object, right: object) -> bool:
        if self._has_segments:
            self._may_be_same(state, left, right)
        return super().compare(state, operator, left, right)

    def overlaps(self, state: State, one: Pointer, other: Pointer, size: object) -> bool:
        self._may_be_same(state, one, other)
        return super().overlaps(state, one, other, size)

    def intrinsic(self, state: State, command: Intrinsic, values: list[object]) -> object:
        operation = command.operation
        if self._has_segments and operation == "overlap":
            self._may_be_same(state, values[0], values[2])
        elif self.precision.forgets_pointers() and operation in ("room", "shows_function"):
            # These take a number for no pointer, and look at no row.
            address = values[0]
            if isinstance(address, Pointer):
                block = self.cell(state, address.block)
                if block.storage == ELEMENT or (operation != "room" and has_rows(block)):
                    raise GaveUp(_UNFOLLOWED, where(state))
            elif isinstance(address, Linear) and self.known(state, address) is None:
                raise GaveUp(_UNFOLLOWED, where(state))
        elif self._has_segments and operation == "replace" and isinstance(values[0], Pointer):
            self._discard_rows(state, values[0].block)
            forget_reads(state, values[0].block)
        return super().intrinsic(state, command, values)

    # One element

    def _open(self, state: State, row: Row, start: Linear) -> int:
        """The block of the element that starts here."""
        segment = row.segments[self._editor.holding(state, row, start)]
        part = state.blocks.get(segment.part)
        if part is None:
            segment.part = row.new_element(state, UNWRITTEN)
            row.save(state)
        elif isinstance(part, PredicateInstance):
            self.unfolder.count_afresh(state, part)
        self.materialise(state, segment.part)
        if segment.least or segment.borrowed or LENT in state.blocks[segment.part].cells.values():
            self._use_measures(state, segment)
            segment.least, segment.most, segment.borrowed = {}, {}, {}
            row.save(state)
        return segment.part

    def _use_measures(self, state: State, segment: Segment) -> None:
        cells = state.blocks[segment.part].cells
        for key, least in segment.least.items():
            value = cells.get(key)
            if isinstance(value, Pointer) and key not in segment.most:
                self.require(state, ">=", self.cell(state, value.block).size, least)
                state.derived[LEAST_SIZE, value.block] = least
        for key, most in segment.most.items():
            value = cells.get(key)
            if (
                key not in segment.borrowed
                and value is None
                and (key in cells or not _is_known(state, segment, key))
            ):
                low, high = key_range(key)
                value = state.numbers.fresh(low, high, True)
                state.writable(segment.part).put(key, value)
            elif key in segment.borrowed and value is LENT:
                value = _lent_position(state, cells, key, segment.least[key], most)
                state.writable(segment.part).put(key, Pointer(segment.borrowed[key], 0, value))
            elif key in segment.borrowed:
                continue
            if isinstance(value, (int, Linear)):
                self.require(state, ">=", value, segment.least[key])
                self.require(state, "<=", value, most)
        for key in [key for key, value in state.blocks[segment.part].cells.items() if value is LENT]:
            state.writable(segment.part).cells[key] = None
        for key in [key for key in state.blocks[segment.part].cells if ghost_kind(key) == STRIDE]:
            del state.writable(segment.part).cells[key]

    def _touched(self, state: State, pointer: Pointer, size: object) -> list[Row]:
        """The rows that the range has bytes of."""
        start = linear(pointer.distance())
        end = start.plus(linear(size))
        return [
            row
            for row in self._rows(state, pointer.block)
            if self.compare_numbers(state, ">", end, row.base)
            and (row.end == NO_END or self.compare_numbers(state, "<", start, row.end))
        ]

    def _located(self, state: State, pointer: Pointer, size: object, is_write: bool) -> Pointer | None:
        """The same address, in a block that has cells there. None if the range is no part of one element."""
        rows = self._touched(state, pointer, size)
        if not rows:
            return pointer
        position, length = state.numbers.resolve(linear(pointer.distance())), self.known(state, size)
        start = None if length is None else _element_at(rows[0], position, length)
        if start is None:
            return None
        number = self._open(state, rows[0], start)
        if is_write:
            self.wrote(state, pointer, size)
            self._writes += 1
            state.derived[WRITTEN_AT, number] = self._writes
        return Pointer(number, position.constant - start.constant)

    def _scalar(
        self, state: State, pointer: Pointer, offset: int, type: Type, is_write: bool
    ) -> Pointer | None:
        """A walk along an array may meet it before any step has laid it out."""
        frame = state.frames[-1]
        command = frame.flow.code[frame.index]
        if (
            pointer.index is not None
            and isinstance(command, Access)
            and frame.flow.function not in self.precision.survey.exact
        ):
            element, position = command.owner or type, state.numbers.resolve(linear(pointer.distance()))
            block = state.blocks[pointer.block]
            is_bare = block.type is None and not has_rows(block) and self._needs_row(element)
            if is_bare and element.size and is_multiple(position, element.size):
                self._editor.lay_out(state, pointer.block, 0, NO_END, element)
        return self._located(state, pointer.moved(offset), type.size, is_write)

    def load(self, state: State, pointer: Pointer, offset: int, type: Type) -> object:
        if not self._has_segments:
            return super().load(state, pointer, offset, type)
        address = self._scalar(state, pointer, offset, type, False)
        return self.fresh(state, type) if address is None else super().load(state, address, 0, type)

    def store(self, state: State, pointer: Pointer, offset: int, type: Type, value: object) -> None:
        address = self._scalar(state, pointer, offset, type, True) if self._has_segments else pointer
        if address is None:
            self.havoc(state, pointer.moved(offset), type.size)
        elif address.block == pointer.block:
            super().store(state, pointer, offset, type, value)
        else:
            super().store(state, address, 0, type, value)

    def _discard_rows(self, state: State, number: int) -> None:
        for row in self._rows(state, number):
            self._editor.discard(state, row, 0, len(row.segments) - 1)


def _lent_position(state: State, cells: dict[int, object], key: int, least: Linear, most: Linear) -> Linear:
    """A free list leads from one element of its pool to another, and never in between."""
    stride, base = cells.get(ghost_key(STRIDE, key)), cells.get(ghost_key(STRIDE, key + 1))
    if not isinstance(stride, int) or not isinstance(base, int):
        return between(state, least, most)
    low, high = span(state, least)[0] - base, span(state, most)[1] - base
    return between(state, linear(low // stride), linear(high // stride)).times(stride).shifted(base)


def _element_at(row: Row, position: Linear, size: int) -> Linear | None:
    """The start of the one element that so many bytes from this position surely lie in."""
    inside = (position.constant - row.base) % row.stride
    start = position.shifted(-inside)
    return (
        start if inside + size <= row.stride and is_multiple(start.shifted(-row.base), row.stride) else None
    )


def _array_size(struct: Type | None, offset: int) -> int:
    """Of the member that starts there, unless that is the last. 0 if there is none."""
    fields = [] if struct is None else struct.fields[:-1]
    return sum(
        [field.type.size for field in fields if field.offset == offset and field.type.kind == ARRAY][:1]
    )


def _is_inside(state: State, pointer: Pointer) -> bool:
    position, size = linear(pointer.distance()), linear(state.blocks[pointer.block].size)
    return at_most(state, linear(0), position) and at_most(state, position.shifted(1), size)


def _is_known(state: State, segment: Segment, key: int) -> bool:
    block = state.blocks[segment.part]
    return block.fill != UNWRITTEN or bool(block.overlapping(key_offset(key), key_size(key)))


def _has_text(type: Type) -> bool:
    if type.kind == ARRAY and type.target is not None:
        return type.target.size == 1 or _has_text(type.target)
    return any(_has_text(field.type) for field in type.fields)
