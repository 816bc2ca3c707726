# compiled: sl
"""How deep a trie is, for code that spells the path to a node into a buffer.

Each node has a ghost number, its *room*, which is never negative. A root has the room that the precision
names, and each child has one less than its parent. Every store of a pointer to a node must keep that true, so
a node that was folded needs no record of its room: it follows from where its pointer is read.
"""

from __future__ import annotations

from typing import Final

from heapwright.analysis.stops import Unbounded
from heapwright.engines.sl.alphabets import AlphabetMachine
from heapwright.engines.sl.data import has_overflowed
from heapwright.engines.sl.row_packing import ELEMENTS
from heapwright.engines.sl.rows import has_rows
from heapwright.engines.sl.strings import span
from heapwright.forms.commands import HEAP, Allocate, Intrinsic
from heapwright.forms.types import ARRAY, Type
from heapwright.numeric.linear import Linear
from heapwright.semantics.memory import (
    ELEMENT,
    ROOM,
    UNWRITTEN,
    Frame,
    Pointer,
    State,
    ghost_key,
    keys_overlap,
)
from heapwright.semantics.symbolic import linear

ROOM_LEFT: Final = ghost_key(ROOM)
#: In a new block, until a pointer to it is stored.
_UNLINKED: Final = ghost_key(ROOM, 1)
_TOO_DEEP: Final = "no bound was found on the depth of this trie"


class TrieMachine(AlphabetMachine):
    def _depth(self) -> int:
        """-1 if it is not followed."""
        return -1 if self.precision.trie is None else self.precision.trie.depth

    def _is_like_node(self, state: State, number: int) -> bool:
        """By its size alone, so that no block becomes a node later."""
        block, trie = self.cell(state, number), self.precision.trie
        low, high = span(state, linear(block.size))
        if trie is not None and low <= trie.node.size <= high and low < high:
            raise Unbounded(_TOO_DEEP)
        return trie is not None and low == trie.node.size and block.alive

    def allocate(self, state: State, frame: Frame, command: Allocate) -> object:
        address, trie = super().allocate(state, frame, command), self.precision.trie
        if trie is not None and isinstance(address, Pointer):
            self._learn_type(state, address, trie.node if command.storage == HEAP else None)
            if trie.depth >= 0 and self._is_like_node(state, address.block):
                state.writable(address.block).cells[_UNLINKED] = 1
        return address

    def read(self, state: State) -> bool:
        """Widening may have lost that no room is negative."""
        rooms = [block.cells.get(ROOM_LEFT) for block in state.blocks.values()] if self._depth() >= 0 else []
        known = [linear(room) for room in rooms if room is not None]
        return super().read(state) and all(state.numbers.assume(room, 0, self._depth()) for room in known)

    def fold(self, state: State) -> None:
        trie = self.precision.trie
        for number, block in list(state.blocks.items()) if trie is not None else ():
            if block.type is not None and trie is not None and block.type is trie.node:
                self._normalise(state, number, block.type)
        super().fold(state)

    def _normalise(self, state: State, number: int, node: Type) -> None:
        """Every node gets a row for its children, and keeps no number that could tell it from others."""
        if not has_rows(state.blocks[number]) and ELEMENTS not in state.blocks[number].cells:
            for field in [each for each in node.fields if each.type.kind == ARRAY]:
                element = field.type.target
                if element is not None and element.target is node:
                    self._editor.lay_out(state, number, field.offset, field.offset + field.type.size, element)
        block, links = state.writable(number), self.precision.survey.pointer_keys(node)
        for key, value in list(block.cells.items()) if block.fill == UNWRITTEN else ():
            is_plain = isinstance(value, (int, Linear)) and not has_overflowed(
                state.numbers, linear(value), key
            )
            if key >= 0 and is_plain and not any(keys_overlap(key, link) for link in links):
                del block.cells[key]

    def _room_below(self, state: State, number: int) -> Linear | None:
        holder = state.blocks[number]
        if not self._is_like_node(state, number):
            return None if holder.storage == ELEMENT else Linear((), self._depth(), True)
        return linear(holder.cells[ROOM_LEFT]).shifted(-1) if ROOM_LEFT in holder.cells else None

    def load(self, state: State, pointer: Pointer, offset: int, type: Type) -> object:
        value = super().load(state, pointer, offset, type)
        if self._depth() >= 0 and isinstance(value, Pointer) and self._is_like_node(state, value.block):
            room = self._room_below(state, pointer.block)
            if room is not None:
                self.require(state, ">=", room, 0)
                state.writable(value.block).cells.setdefault(ROOM_LEFT, room)
        return value

    def store(self, state: State, pointer: Pointer, offset: int, type: Type, value: object) -> None:
        is_node = self._depth() >= 0 and isinstance(value, Pointer) and self._is_like_node(state, value.block)
        super().store(state, pointer, offset, type, value)
        if is_node and isinstance(value, Pointer):
            if _UNLINKED in state.blocks[pointer.block].cells:  # It is a root that only a variable holds.
                holder = state.writable(pointer.block).cells
                del holder[_UNLINKED]
                holder[ROOM_LEFT] = Linear((), self._depth(), True)
            room, cells = self._room_below(state, pointer.block), state.writable(value.block).cells
            own = room if cells.pop(_UNLINKED, None) else cells.get(ROOM_LEFT)
            if (
                room is None
                or own is None
                or span(state, room)[0] < 0
                or span(state, room.plus(linear(own), -1)) != (0, 0)
            ):
                raise Unbounded(_TOO_DEEP)
            cells[ROOM_LEFT] = room

    def intrinsic(self, state: State, command: Intrinsic, values: list[object]) -> object:
        """A block that `realloc` grows in place could become a node."""
        if self._depth() >= 0 and command.operation == "replace":
            raise Unbounded(_TOO_DEEP)
        return super().intrinsic(state, command, values)

    def copy(self, state: State, target: Pointer, source: Pointer, size: object) -> None:
        if self._depth() >= 0 and any(
            isinstance(each, Pointer) for each in state.blocks[source.block].cells.values()
        ):
            raise Unbounded(_TOO_DEEP)
        super().copy(state, target, source, size)
