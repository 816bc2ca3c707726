# compiled: heap
"""Reads and writes memory, at any width and alignment, and finds the faults in doing so."""

from __future__ import annotations

from typing import Final

from heapwright.forms.commands import HEAP, LIBRARY, OUTSIDE_ARRAY, STACK, Allocate
from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.program import Program
from heapwright.forms.types import BOOL, BYTE, INTEGER, Type
from heapwright.numeric.linear import Linear
from heapwright.result import GaveUp
from heapwright.semantics.arithmetic import Evaluator, identity
from heapwright.semantics.memory import (
    GIVEN,
    LETTER,
    LITERAL,
    MANGLED,
    NO_END,
    OPAQUE,
    UNWRITTEN,
    WRITTEN,
    Block,
    Fragment,
    Pointer,
    State,
    cell_key,
    ghost_key,
    key_of,
    key_offset,
    key_size,
)

_LONGEST_RANGE: Final = 1 << 16
#: For `_overwrite`: bytes that are not modelled.
_FORGOTTEN: Final = -9
#: Of a 64-bit address; the others are zero.
_ADDRESS_BYTES: Final = 6
_ENDED: Final = {HEAP: "freed memory", LIBRARY: "an object of the C library that was closed"}
_ENDED_VARIABLE: Final = "a variable whose lifetime has ended"
_WIDE: Final = Type(INTEGER, "unsigned __int128", 16)


class Fault(Exception):
    """`{}` in the message stands for the source text of the command. `block` is the one concerned, or -1."""

    def __init__(self, id: str, message: str, block: int = -1) -> None:
        super().__init__(message)
        self.id = id
        self.message = message
        self.block = block


class Accessor(Evaluator):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._constants = {variable.index for variable in program.globals if variable.is_constant}

    def choose_pending(self, state: State, number: int, offset: int, size: int, signed: bool) -> None:
        """Gives cells to this range of a block whose content is pending."""
        raise NotImplementedError

    def is_writable(self, state: State, number: int) -> bool:
        return state.blocks[number].storage != LITERAL and number not in self._constants

    def describe_address(self, address: object) -> str:
        if address is MANGLED:
            return "a pointer that was partly overwritten"
        if address is OPAQUE:
            raise GaveUp("the run depends on an address that is not modelled")
        return "a null pointer" if isinstance(address, int) and 0 <= address < 4096 else "an invalid pointer"

    def checked(self, state: State, address: object, offset: int, size: object, verb: str) -> Pointer:
        """The address, if `size` bytes at `offset` from it may be accessed. `verb` is reads or writes."""
        if not isinstance(address, Pointer):
            if self.program.language == "java" and isinstance(address, (int, Linear)):
                self._require_null(state, address)
            raise Fault("invalid-deref", f"{{}} {verb} through {self.describe_address(address)}")
        block = state.blocks[address.block]
        if not block.alive:
            raise Fault(
                "invalid-deref", f"{{}} {verb} {_ENDED.get(block.storage, _ENDED_VARIABLE)}", address.block
            )
        inside = self._is_inside(state, address, offset, size, 0, block.size)
        if not inside and self.program.language == "java":
            raise _undescribed(state)
        if not inside:
            raise Fault("invalid-deref", f"{{}} {verb} outside its block", address.block)
        bounds = address.bounds
        if bounds is not None and not self._is_inside(
            state, address, offset, size, bounds.low, block.size if bounds.high == NO_END else bounds.high
        ):
            raise Fault("invalid-deref", OUTSIDE_ARRAY, address.block)
        if block.storage == LIBRARY and _is_hidden(block) and not state.frames[-1].flow.function.is_model:
            raise GaveUp("the inside of an object of the C library, such as a `FILE`, is not modelled")
        if block.storage == LITERAL and verb == "writes":
            raise Fault("invalid-deref", "{} writes to a string literal", address.block)
        if verb == "writes" and address.block in self._constants and state.frames[-1].flow.function.is_called:
            raise Fault("invalid-deref", "{} writes to a constant", address.block)
        if block.storage == STACK and verb == "writes" and _changes_constant(state, block):
            raise GaveUp(
                "a write to a `const` local, whose first value a compiler may go on using, is not modelled"
            )
        return address

    def _is_inside(
        self, state: State, address: Pointer, offset: int, size: object, low: int, high: int | Linear
    ) -> bool:
        if address.index is None and isinstance(size, int) and isinstance(high, int):
            return low <= address.offset + offset <= high - size
        start = _linear(address.distance()).shifted(offset)
        return self.compare_numbers(state, ">=", _plain(start), low) and self.compare_numbers(
            state, "<=", _plain(start.plus(_linear(size))), high
        )

    def _require_null(self, state: State, address: object) -> None:
        """A pointer that a contract leaves open may be any number, as in C. No Java run has one."""
        if self.compare_numbers(state, "!=", address, 0):
            raise _undescribed(state)

    def load(self, state: State, pointer: Pointer, offset: int, type: Type) -> object:
        start = offset + self.position_of(state, pointer)
        block = state.blocks[pointer.block]
        key = key_of(start, type)
        value = block.cells.get(key)
        if value is not None and value is not OPAQUE and value is not LETTER:
            return value
        if block.fill < UNWRITTEN:
            self.choose_pending(state, pointer.block, start, type.size, type.signed)
            block = state.blocks[pointer.block]
        others = block.overlapping(start, type.size)
        if type is BOOL and (block.fill != UNWRITTEN if not others else _is_written(block, others[0])):
            return self._as_bool(state, self.load(state, pointer, offset, BYTE))
        if not others and block.fill != UNWRITTEN:
            return type.wrap(block.fill * (((1 << 8 * type.size) - 1) // 255))
        if any(block.cells[other] is OPAQUE or block.cells[other] is LETTER for other in others):
            value = self.unknown(state, None, type)
            if type.size == 1 and block.cells[others[0]] is LETTER and isinstance(value, Linear):
                state.numbers.assume_nonzero(value)
            if value is not OPAQUE:
                self._put(state, pointer.block, key, value)
            return value
        if len(others) == 1 and others[0] | 1 == key | 1 and block.cells[others[0]] is not None:
            return self.convert(state, block.cells[others[0]], type)
        if all(block.cells[other] is None for other in others) and (
            block.fill == UNWRITTEN or others == [key]
        ):
            value = self.unwritten(state, type)
            self.write(state, pointer.block, key, value)
            return value
        return self._assemble(state, pointer.block, start, type)

    def _as_bool(self, state: State, byte: object) -> object:
        """GCC reads the whole byte of a `_Bool`, and Clang only its lowest bit."""
        if byte is not OPAQUE and self.compare(state, ">", byte, 1):
            raise GaveUp("a `_Bool` whose byte may be neither 0 nor 1 is not modelled")
        return byte

    def _assemble(self, state: State, number: int, offset: int, type: Type) -> object:
        parts: list[object] = []
        for index in range(type.size):
            block = state.blocks[number]
            holders = block.overlapping(offset + index, 1)
            byte = self._byte(state, block, holders[0], offset + index) if holders else None
            if byte is None and (holders or block.fill == UNWRITTEN):
                byte = self.unwritten(state, BYTE)
                self.write(state, number, cell_key(offset + index, 1, False), byte)
            parts.append(block.fill if byte is None else byte)
        if any(isinstance(part, Fragment) for part in parts):
            return self._from_fragments(state, parts, type)
        total: object = 0
        for index, part in enumerate(parts):
            total = self.calculate(
                state, "+", total, self.calculate(state, "*", part, 1 << 8 * index, _WIDE), _WIDE
            )
        return self.narrow(state, total, type)

    def _from_fragments(self, state: State, parts: list[object], type: Type) -> object:
        """The address, or the part of one, that these bytes spell."""
        places = [index for index, part in enumerate(parts) if isinstance(part, Fragment)]
        first, width = parts[places[0]], self.size_type.size
        assert isinstance(first, Fragment)
        address, start = first.address, first.start - places[0]
        if any(identity(parts[index]) != (identity(address), start + index, 1) for index in places):
            return self.unknown(state, None, type)
        if len(places) == type.size:
            return address if type.size == width else Fragment(address, start, type.size)
        others = [(index, self.known(state, part)) for index, part in enumerate(parts) if index not in places]
        if type.size == width and start == 0 and all(byte is not None for _, byte in others):
            if all(index >= _ADDRESS_BYTES and byte == 0 for index, byte in others):
                return address
            # For some address of the block, the change takes the pointer out of it.
            if isinstance(address, Pointer) and (
                others[-1][0] > 1 or self.known(state, address.distance()) == 0
            ):
                return self.mangled(state, type)
        return self.unknown(state, None, type)

    def _byte(self, state: State, block: Block, key: int, offset: int) -> object:
        value, index = block.cells[key], offset - key_offset(key)
        if value is None or value is OPAQUE or value is LETTER:
            return value
        if isinstance(value, int):
            return value >> 8 * index & 255
        if isinstance(value, Fragment):
            return Fragment(value.address, value.start + index, 1)
        if self.keeps_fragments and isinstance(value, (Pointer, FunctionAddress)):
            state.hides_pointer = state.hides_pointer or isinstance(value, Pointer)
            return (
                Fragment(value, index, 1) if index < self.size_type.size else self.unknown(state, None, BYTE)
            )
        number = self.as_number(state, value, self.size_type)
        return self.narrow(state, self.calculate(state, ">>", number, 8 * index, _SIGNED_WIDE), BYTE)

    def store(self, state: State, pointer: Pointer, offset: int, type: Type, value: object) -> None:
        offset += self.position_of(state, pointer)
        self.write(state, pointer.block, key_of(offset, type), value)
        if isinstance(value, Fragment):
            self._reunite(state, pointer.block, offset - value.start)

    def _reunite(self, state: State, number: int, offset: int) -> None:
        """If the fragments here are a whole address, they become one cell, which keeps its block alive."""
        block, width = state.blocks[number], self.size_type.size
        keys = block.overlapping(offset, width)
        found: set[object] = set()
        for key in keys:
            part = block.cells[key]
            if not isinstance(part, Fragment) or part.start != key_offset(key) - offset:
                return
            found.add(identity(part.address))
            whole = part.address
        if len(found) == 1 and sum([key_size(key) for key in keys]) == width:
            self.write(state, number, cell_key(offset, width, False), whole)

    def write(self, state: State, number: int, key: int, value: object) -> None:
        self._put(state, number, key, value)
        if state.blocks[number].storage == GIVEN:
            state.blocks[number].cells[ghost_key(WRITTEN)] = 1

    def _put(self, state: State, number: int, key: int, value: object) -> None:
        if key not in state.blocks[number].cells:
            self._clear(state, number, key_offset(key), key_size(key))
        state.writable(number).put(key, value)

    def _pieces(
        self, state: State, block: Block, keys: list[int], start: int, end: int, inside: bool
    ) -> list[tuple[int, object]]:
        """The parts of these cells inside the range, or outside. A cell on its edge is cut into bytes."""
        pieces: list[tuple[int, object]] = []
        for key in keys:
            first, last = key_offset(key), key_offset(key) + key_size(key)
            if start <= first and last <= end:
                pieces += [(key, block.cells[key])] if inside else []
                continue
            for offset in range(first, last):
                if (start <= offset < end) == inside:
                    pieces.append((cell_key(offset, 1, False), self._byte(state, block, key, offset)))
        return pieces

    def _clear(self, state: State, number: int, offset: int, size: int) -> None:
        keys = state.blocks[number].overlapping(offset, size)
        if keys:
            rest = self._pieces(state, state.blocks[number], keys, offset, offset + size, False)
            block = state.writable(number)
            for key in keys:
                del block.cells[key]
            for key, value in rest:
                block.put(key, value)

    def fill(self, state: State, target: Pointer, byte: object, size: object) -> None:
        offset, length = self.position_of(state, target), self.pin(state, size)
        value = self.narrow(state, self.as_number(state, byte, BYTE), BYTE)
        if self.known(state, value) is None and length <= _LONGEST_RANGE and self.keeps_fragments:
            cells = [(cell_key(offset + index, 1, False), value) for index in range(length)]
            self._overwrite(state, target.block, offset, length, UNWRITTEN, cells)
        else:
            self._overwrite(state, target.block, offset, length, self.pin(state, value), [])

    def havoc(self, state: State, target: Pointer, size: object) -> None:
        """Writes bytes that are not modelled. They may hold any address that was there."""
        offset, length = self.position_of(state, target), self.pin(state, size)
        block = state.blocks[target.block]
        if any(isinstance(block.cells[key], Pointer) for key in block.overlapping(offset, length)):
            state.hides_pointer = True
        self._overwrite(state, target.block, offset, length, _FORGOTTEN, [])

    def copy(self, state: State, target: Pointer, source: Pointer, size: object) -> None:
        start, offset, length = (
            self.position_of(state, source),
            self.position_of(state, target),
            self.pin(state, size),
        )
        if state.blocks[source.block].fill < UNWRITTEN:
            self.choose_pending(state, source.block, start, length, True)
        block = state.blocks[source.block]
        pieces = self._pieces(state, block, block.overlapping(start, length), start, start + length, True)
        moved = [(key + ((offset - start) << 6), value) for key, value in pieces]
        self._overwrite(state, target.block, offset, length, max(block.fill, UNWRITTEN), moved)
        for key, value in moved:
            if isinstance(value, Fragment):
                self._reunite(state, target.block, key_offset(key) - value.start)

    def _overwrite(
        self, state: State, number: int, offset: int, size: int, fill: int, cells: list[tuple[int, object]]
    ) -> None:
        """Makes a range hold these cells, and `fill` between them."""
        self._clear(state, number, offset, size)
        block = state.writable(number)
        if block.storage == GIVEN:
            block.cells[ghost_key(WRITTEN)] = 1
        if fill != _FORGOTTEN and size == self.known(state, block.size):
            block.fill = fill
        if fill != block.fill and size > _LONGEST_RANGE:
            raise GaveUp(
                f"filling or copying more than {_LONGEST_RANGE} bytes inside a block is not modelled"
            )
        for key, value in sorted(cells, key=_first):
            self._pad(block, offset, key_offset(key), fill)
            block.put(key, value)
            size, offset = offset + size - key_offset(key) - key_size(key), key_offset(key) + key_size(key)
        self._pad(block, offset, offset + size, fill)

    def _pad(self, block: Block, start: int, end: int, fill: int) -> None:
        while fill != block.fill and start < end:
            width = self.size_type.size
            while start % width or start + width > end:
                width //= 2
            value: object = None if fill == UNWRITTEN else OPAQUE
            if fill >= 0:
                value = fill * (((1 << 8 * width) - 1) // 255)
            block.put(cell_key(start, width, False), value)
            start += width

    def overlaps(self, state: State, one: Pointer, other: Pointer, size: object) -> bool:
        """Whether two ranges overlap in part."""
        if one.block != other.block:
            return False
        gap = _linear(one.distance()).plus(_linear(other.distance()), -1)
        if self.compare_numbers(state, "<", _plain(gap), 0):
            gap = gap.times(-1)
        return self.compare_numbers(state, ">", _plain(gap), 0) and self.compare_numbers(
            state, "<", _plain(gap), size
        )

    def heap_block(self, state: State, address: object) -> int:
        """The block that `free` would end."""
        if not isinstance(address, Pointer):
            raise Fault(
                "invalid-free", f"{{}} frees {self.describe_address(address).replace('a null', 'an invalid')}"
            )
        block = state.blocks[address.block]
        if block.storage != HEAP:
            raise Fault("invalid-free", "{} frees memory that is not from malloc", address.block)
        if not block.alive:
            raise Fault("invalid-free", "{} frees a block a second time", address.block)
        if self.compare_numbers(state, "!=", address.distance(), 0):
            raise Fault(
                "invalid-free", "{} frees a pointer that is not the start of its block", address.block
            )
        return address.block


_SIGNED_WIDE: Final = Type(INTEGER, "__int256", 32, True)


def _is_hidden(block: Block) -> bool:
    return not isinstance(block.origin, Allocate) or not block.origin.is_open


def _changes_constant(state: State, block: Block) -> bool:
    variable, frame = None if block.origin is None else block.origin.target, state.frames[-1]
    return variable is not None and variable.is_constant and not frame.flow.code[frame.index].initialises


def _is_written(block: Block, key: int) -> bool:
    return block.cells[key] is not None and block.cells[key] is not OPAQUE


def _undescribed(state: State) -> GaveUp:
    frame = state.frames[-1]
    reason = "the `requires` does not describe an object that is used; name it in a shape or in `\\valid`"
    return GaveUp(reason, frame.flow.code[frame.index].position)


def _first(cell: tuple[int, object]) -> int:
    return cell[0]


def _linear(number: object) -> Linear:
    if isinstance(number, int):
        return Linear((), number)
    if isinstance(number, Linear):
        return number
    raise GaveUp("the run depends on a size that is not modelled")


def _plain(number: Linear) -> object:
    return number if number.terms else number.constant
