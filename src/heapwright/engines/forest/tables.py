# compiled: forest
"""Arrays of pointers, such as the buckets of a hash table.

One box for such a block would have to say which of its elements are NULL, in every combination. So
before folding each element moves into a cell of its own, a slot, whose language does not depend on
the others. An element moves back when a command touches it.
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.forest.boxes import SLOT, synthetic_origin
from heapwright.engines.forest.pieces import Reader, tree_at
from heapwright.forms.commands import Allocate
from heapwright.forms.types import POINTER, STRUCT, Field, Type
from heapwright.semantics.memory import Block, Pointer, State, key_of, key_offset

_FEWEST_SLOTS: Final = 5
_MOST_SLOTS: Final = 256


class Tables:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.are_in_use = False
        self._slots: dict[tuple[Type, int], list[tuple[Field, Allocate]]] = {}

    def scatter(self, state: State) -> None:
        for name, block in list(state.blocks.items()):
            type, size = self._reader.type_of(name, block), block.size
            if type is not None and isinstance(size, int) and block.alive and size:
                for field, origin in self._slots_of(type, size):
                    self._move_out(state, name, field, origin)

    def _move_out(self, state: State, name: int, field: Field, origin: Allocate) -> None:
        block, key = state.blocks[name], key_of(field.offset, field.type)
        if is_slot(state, block.cells.get(key)) or block.overlapping(field.offset, field.type.size) not in (
            [],
            [key],
        ):
            return
        slot = Block(field.type.size, SLOT, origin)
        self.are_in_use = True
        slot.fill = block.fill
        if key in block.cells:
            slot.put(key_of(0, field.type), block.cells[key])
        state.writable(name).put(key, Pointer(state.add(slot), 0))

    def _slots_of(self, type: Type, size: int) -> list[tuple[Field, Allocate]]:
        """For a block of this size that holds one or more values of the type."""
        slots = self._slots.get((type, size))
        if slots is None:
            count = size // type.size if type.size and size <= 64 * _MOST_SLOTS else 0
            scalars = type.scalars() if type.is_aggregate and count else [Field("", 0, type)]
            fields = [
                Field(field.name, index * type.size + field.offset, field.type)
                for index in range(count)
                for field in scalars
                if field.type.kind == POINTER and (count > 1 or "[" in field.name)
            ]
            is_table = _FEWEST_SLOTS <= len(fields) <= _MOST_SLOTS
            slots = self._slots[type, size] = [(field, _origin(field)) for field in fields if is_table]
        return slots


def _origin(field: Field) -> Allocate:
    type = Type(STRUCT, "a slot", field.type.size)
    type.fields = [Field(field.name or f"[{field.offset // field.type.size}]", 0, field.type)]
    return synthetic_origin(type, SLOT)


def is_slot(state: State, value: object) -> bool:
    if not isinstance(value, Pointer) or state.blocks[value.block].storage != SLOT:
        return False
    tree = tree_at(state, value.block)
    return tree is None or tree.names[0] == value.block


def move_back(state: State, name: int, key: int, slot: int) -> None:
    """The slot must be a block."""
    block = state.writable(name)
    del block.cells[key]
    for inner, value in state.blocks.pop(slot).cells.items():
        block.put(inner + (key_offset(key) << 6), value)
