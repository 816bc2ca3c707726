# compiled: sl
"""A second chain through the nodes of a structure, such as the order in which they were read.

No predicate describes two unrelated orders at once, so the links of one are *weak*: all that is kept of such
a link is that it is NULL, or leads to some node whose own weak links are set. Reading one gives a *shadow*, a
block that stands for any node. Through it the program may read, and may write numbers and weak links. So
these members are forgotten in every node whenever a shadow may see or change them.

A weak link keeps nothing from being a leak, and once any node has been freed no shadow may be used.
"""

from __future__ import annotations

from typing import Final

from heapwright.analysis.stops import Unbounded
from heapwright.engines.sl.data import has_overflowed
from heapwright.engines.sl.rows import has_rows
from heapwright.engines.sl.tries import TrieMachine
from heapwright.forms.commands import HEAP, Store
from heapwright.forms.types import BOOL, Type
from heapwright.numeric.linear import Linear
from heapwright.semantics.access import Fault
from heapwright.semantics.arithmetic import identity
from heapwright.semantics.memory import (
    OVERLAID,
    Block,
    Pointer,
    State,
    ghost_key,
    key_of,
    key_offset,
    key_size,
    keys_overlap,
)

SHADOW: Final = "shadow"
#: In a node: its weak links are set, so a shadow may stand for it. In the ghost global: a node was freed.
_MARK: Final = ghost_key(OVERLAID)
_UNFIT: Final = "the links of a second chain through these nodes were not shown to lead to nodes"


class OverlayMachine(TrieMachine):
    def _is_node(self, block: Block) -> bool:
        overlay = self.precision.overlay
        return overlay is not None and block.type is overlay.node and block.storage in (HEAP, SHADOW)

    def _is_shadow(self, state: State, value: object) -> bool:
        return isinstance(value, Pointer) and state.blocks[value.block].storage == SHADOW

    def _weak_keys(self) -> list[int]:
        return [] if self.precision.overlay is None else self.precision.overlay.keys

    def collect(self, state: State) -> None:
        self._weaken(state)
        super().collect(state)

    def lost_block(self, state: State) -> int:
        self._weaken(state)
        return super().lost_block(state)

    def _weaken(self, state: State) -> None:
        overlay = self.precision.overlay
        if overlay is None:
            return
        nodes = [number for number, block in state.blocks.items() if self._is_node(block)]
        ready = [number for number in nodes if all(self._is_set(state, number, key) for key in overlay.keys)]
        for number in nodes:
            block = state.blocks[number]
            if number not in ready and _MARK in block.cells:
                raise Unbounded(_UNFIT)
            for value in [block.cells.get(key) for key in overlay.keys] if number in ready else []:
                if isinstance(value, Pointer) and value.block in nodes and value.block not in ready:
                    raise Unbounded(_UNFIT)
        for number in ready:
            self._forget_members(
                state, number, [*overlay.keys, *self.precision.survey.number_keys(overlay.node)]
            )

    def _is_set(self, state: State, number: int, key: int) -> bool:
        block = state.blocks[number]
        value = block.content(key)
        if not isinstance(value, Pointer):
            return _MARK in block.cells if value is None else self.known(state, value) == 0
        target = state.blocks[value.block]
        if not target.alive:
            return _MARK in state.blocks[self.ghost].cells
        return self._is_node(target) and self.known(state, value.distance()) == 0 and value.bounds is None

    def _forget_members(self, state: State, number: int, keys: list[int]) -> None:
        block = state.writable(number)
        block.cells[_MARK] = 1
        for key in keys:
            value = block.cells.get(key)
            is_apart = block.overlapping(key_offset(key), key_size(key)) in ([], [key]) and not has_rows(
                block
            )
            is_wide = isinstance(value, Linear) and has_overflowed(state.numbers, value, key)
            if not is_apart or is_wide or (isinstance(value, Pointer) and key not in self._weak_keys()):
                raise Unbounded(_UNFIT)
            block.put(key, None)

    # Commands

    def checked(self, state: State, address: object, offset: int, size: object, verb: str) -> Pointer:
        pointer = super().checked(state, address, offset, size, verb)
        block = state.blocks[pointer.block]
        if not self._is_node(block):
            return pointer
        if block.storage == SHADOW and _MARK in state.blocks[self.ghost].cells:
            raise Fault("invalid-deref", f"{{}} {verb} a node that may have been freed", pointer.block)
        if verb == "writes" and _MARK in block.cells:
            self._check_write(state, pointer.moved(offset), size)
            if any(other.storage == SHADOW for other in state.blocks.values()):
                self._weaken(state)
        return pointer

    def _check_write(self, state: State, pointer: Pointer, size: object) -> None:
        """A weak link is written whole or not at all. Through a shadow, only what is forgotten may be."""
        command, block = state.frames[-1].flow.code[state.frames[-1].index], state.blocks[pointer.block]
        low, high = self._reach(state, pointer, size)
        key = (
            key_of(low, command.type)
            if isinstance(command, Store) and high - low == command.type.size
            else -1
        )
        if block.storage == SHADOW and block.type is not None:
            is_allowed = key in self._weak_keys() or key in self.precision.survey.number_keys(block.type)
        else:
            hit = [each for each in self._weak_keys() if low - key_size(each) < key_offset(each) < high]
            is_allowed = hit in ([], [key])
        if not is_allowed:
            raise Unbounded(_UNFIT)

    def store(self, state: State, pointer: Pointer, offset: int, type: Type, value: object) -> None:
        if self.precision.overlay is not None and isinstance(value, Pointer):
            position = self.known(state, pointer.distance())
            if position is None or key_of(position + offset, type) in self._weak_keys():
                self.materialise(state, value.block)
        super().store(state, pointer, offset, type, value)
        if self.precision.overlay is not None and self._is_shadow(state, pointer):
            self._weaken(state)

    def load(self, state: State, pointer: Pointer, offset: int, type: Type) -> object:
        block = state.blocks[pointer.block]
        if not self._is_node(block) or _MARK not in block.cells:
            return super().load(state, pointer, offset, type)
        key = key_of(self.position_of(state, pointer) + offset, type)
        if block.cells.get(key) is not None:
            return block.cells[key]
        if block.storage != SHADOW and key not in self._weak_keys():
            if any(keys_overlap(key, each) for each in self._weak_keys()):
                raise Unbounded(_UNFIT)
            return super().load(state, pointer, offset, type)
        assert block.type is not None
        if key not in self._weak_keys() and key not in self.precision.survey.number_keys(block.type):
            raise Unbounded("what a node owns is not followed along a second chain")
        self._weaken(state)
        value: object = self.fresh(state, type) if key not in self._weak_keys() else 0
        if key in self._weak_keys():
            other, shadow = self.fork(state), Block(block.size, SHADOW)
            shadow.type, shadow.cells[_MARK] = block.type, 1
            other.writable(pointer.block).put(key, Pointer(other.add(shadow), 0))
            self.pending.append(other)
        state.writable(pointer.block).put(key, value)
        return value

    def free(self, state: State, number: int) -> None:
        if self._is_node(state.blocks[number]):
            state.writable(self.ghost).cells[_MARK] = 1
        super().free(state, number)

    def compare(self, state: State, operator: str, left: object, right: object) -> bool:
        if self.precision.overlay is not None and isinstance(left, Pointer) and isinstance(right, Pointer):
            has_shadow = self._is_shadow(state, left) or self._is_shadow(state, right)
            if has_shadow and left.block != right.block:
                either = self.unknown(state, (SHADOW, operator, identity(left), identity(right)), BOOL)
                return self.compare_numbers(state, "!=", either, 0)
        return super().compare(state, operator, left, right)
