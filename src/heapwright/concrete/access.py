# compiled: heap
"""Reads and writes memory, at any width and alignment, and finds the faults in doing so."""

from __future__ import annotations

from typing import Final

from heapwright.concrete.arithmetic import Evaluator
from heapwright.concrete.memory import (
    LITERAL,
    OPAQUE,
    UNWRITTEN,
    Block,
    Pointer,
    State,
    cell_key,
    key_of,
    key_offset,
    key_size,
)
from heapwright.concrete.numbers import Linear
from heapwright.forms.commands import HEAP
from heapwright.forms.program import Program
from heapwright.forms.types import BYTE, INTEGER, Type
from heapwright.result import GaveUp

_LONGEST_RANGE: Final = 1 << 16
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

    def describe_address(self, address: object) -> str:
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
            what = "freed memory" if block.storage == HEAP else "a variable whose lifetime has ended"
            raise Fault("invalid-deref", f"{{}} {verb} {what}", address.block)
        limit = block.size
        if address.index is None and isinstance(size, int) and isinstance(limit, int):
            inside = 0 <= address.offset + offset <= limit - size
        else:
            start = _linear(address.distance()).shifted(offset)
            inside = self.compare_numbers(state, ">=", _plain(start), 0) and self.compare_numbers(
                state, "<=", _plain(start.plus(_linear(size))), limit
            )
        if not inside and self.program.language == "java":
            raise _undescribed(state)
        if not inside:
            raise Fault("invalid-deref", f"{{}} {verb} outside its block", address.block)
        if block.storage == LITERAL and verb == "writes":
            raise Fault("invalid-deref", "{} writes to a string literal", address.block)
        if verb == "writes" and address.block in self._constants and state.frames[-1].flow.function.is_called:
            raise Fault("invalid-deref", "{} writes to a constant", address.block)
        return address

    def _require_null(self, state: State, address: object) -> None:
        """A pointer that a contract leaves open may be any number, as in C. No Java run has one."""
        if self.compare_numbers(state, "!=", address, 0):
            raise _undescribed(state)

    def position_of(self, state: State, pointer: Pointer) -> int:
        return pointer.offset if pointer.index is None else self.pin(state, pointer.distance())

    def load(self, state: State, pointer: Pointer, offset: int, type: Type) -> object:
        offset += self.position_of(state, pointer)
        block = state.blocks[pointer.block]
        key = key_of(offset, type)
        value = block.cells.get(key)
        if value is not None:
            return value
        others = block.overlapping(offset, type.size)
        if not others and block.fill != UNWRITTEN:
            return type.wrap(block.fill * (((1 << 8 * type.size) - 1) // 255))
        if len(others) == 1 and others[0] | 1 == key | 1 and block.cells[others[0]] is not None:
            return self.convert(state, block.cells[others[0]], type)
        if all(block.cells[other] is None for other in others) and (
            block.fill == UNWRITTEN or others == [key]
        ):
            value = self.unwritten(state, type)
            self.write(state, pointer.block, key, value)
            return value
        return self._assemble(state, pointer.block, offset, type)

    def _assemble(self, state: State, number: int, offset: int, type: Type) -> object:
        total: object = 0
        for index in range(type.size):
            block = state.blocks[number]
            holders = block.overlapping(offset + index, 1)
            byte = self._byte(state, block, holders[0], offset + index) if holders else None
            if byte is None and (holders or block.fill == UNWRITTEN):
                byte = self.unwritten(state, BYTE)
                self.write(state, number, cell_key(offset + index, 1, False), byte)
            part = self.calculate(state, "*", block.fill if byte is None else byte, 1 << 8 * index, _WIDE)
            total = self.calculate(state, "+", total, part, _WIDE)
        return self.narrow(state, total, type)

    def _byte(self, state: State, block: Block, key: int, offset: int) -> object:
        value = block.cells[key]
        if value is None:
            return None
        number = self.as_number(state, value, self.size_type)
        return self.narrow(
            state, self.calculate(state, ">>", number, 8 * (offset - key_offset(key)), _SIGNED_WIDE), BYTE
        )

    def store(self, state: State, pointer: Pointer, offset: int, type: Type, value: object) -> None:
        self.write(state, pointer.block, key_of(offset + self.position_of(state, pointer), type), value)

    def write(self, state: State, number: int, key: int, value: object) -> None:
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
        offset, value = self.position_of(state, target), self.pin(state, self.narrow(state, byte, BYTE))
        self._overwrite(state, target.block, offset, self.pin(state, size), value, [])

    def copy(self, state: State, target: Pointer, source: Pointer, size: object) -> None:
        start, offset, length = (
            self.position_of(state, source),
            self.position_of(state, target),
            self.pin(state, size),
        )
        block = state.blocks[source.block]
        pieces = self._pieces(state, block, block.overlapping(start, length), start, start + length, True)
        moved = [(key + ((offset - start) << 6), value) for key, value in pieces]
        self._overwrite(state, target.block, offset, length, block.fill, moved)

    def _overwrite(
        self, state: State, number: int, offset: int, size: int, fill: int, cells: list[tuple[int, object]]
    ) -> None:
        """Makes a range hold these cells, and `fill` between them."""
        self._clear(state, number, offset, size)
        block = state.writable(number)
        if isinstance(block.size, int) and size == block.size:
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
            block.put(
                cell_key(start, width, False),
                None if fill == UNWRITTEN else fill * (((1 << 8 * width) - 1) // 255),
            )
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
