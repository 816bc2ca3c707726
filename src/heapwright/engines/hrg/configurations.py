# compiled: hrg
"""The canonical form of an abstracted state.

A heap is rooted and its selectors are functions, so one traversal numbers it canonically. The `key`
is that skeleton. All else is in bit masks: the patterns of each hyperedge, the regions of each number
that is not exact, and the order of each pair of them. States with one key are joined by union.
"""

from __future__ import annotations

from typing import Final

from heapwright.analysis.stops import NotModelled
from heapwright.engines.hrg.labelling import OLD_LINK
from heapwright.engines.hrg.reachability import Reach
from heapwright.engines.hrg.rewriting import HYPEREDGE, Hyperedge, hyperedge_at
from heapwright.numeric.linear import Linear, Numbers
from heapwright.numeric.orders import ANY_ORDER, as_linear, assume_order, order_of
from heapwright.numeric.ranges import Regions
from heapwright.semantics.memory import LITERAL, Pointer, State, key_range

# Where a number is.
_REGISTER: Final = 0
_CELL: Final = 1
_HELD: Final = 2
_TENTACLE: Final = 3
_SIZE: Final = 4

_MOST_ORDERED: Final = 10
_WIDEST: Final = 1 << 128


class Slot:
    def __init__(self, place: int, holder: int, index: int, value: Linear) -> None:
        self.place = place
        self.holder = holder
        self.index = index
        self.value = value


class Configuration:
    """Takes over a state that has no garbage, and in which every register that holds a value counts."""

    def __init__(self, state: State, reach: Reach, regions: Regions) -> None:
        self.state = state
        self.nodes = reach.nodes
        self.masks: list[int] = []
        self.index = -1  #: among the states of its space
        self._reach = reach
        self._regions = regions
        self._numbers = reach.numbers
        self._parts: list[object] = [state.has_lost, state.held[0]]
        self._slots: list[Slot] = []
        self._edges: list[int] = []
        for index in range(1, len(state.held)):
            self._add(state.held[index], _HELD, 0, index)
        for depth, frame in enumerate(state.frames):
            self._parts.append(frame.flow.code[frame.index])
            for index, value in enumerate(frame.registers):
                self._add(value, _REGISTER, depth, index)
            for node in frame.allocas:
                self._parts.append(self._numbers[node])
        for node in reach.nodes:
            self._add_block(node)
        self._add_numbers()
        self.key = tuple(self._parts)
        self._parts = []

    def _add(self, value: object, place: int, holder: int, index: int) -> None:
        if isinstance(value, Pointer):
            if value.index is not None:
                raise NotModelled("a pointer with a variable offset is kept across a loop")
            self._parts.append((self._numbers[value.block], value.offset, value.bounds))
            return
        number = as_linear(value)
        if number is not None:
            number = self.state.numbers.resolve(number)
            if number.terms or not (place == _SIZE or self._regions.is_exact(number.constant)):
                self._slots.append(Slot(place, holder, index, number))
                value = "number"
            else:
                if isinstance(value, Linear):
                    self._put(self.state, Slot(place, holder, index, number), number.constant)
                value = number.constant
        self._parts.append(value)

    def _add_block(self, node: int) -> None:
        block = self.state.blocks[node]
        if block.storage == LITERAL:
            return
        self._parts.append(block.storage)
        self._parts.append(block.fill if block.alive else None)
        self._add(block.size, _SIZE, node, 0)
        for key in sorted(block.cells):
            value = block.cells[key]
            if key <= OLD_LINK and isinstance(value, Pointer) and value.block not in self._numbers:
                del self.state.writable(node).cells[key]
                continue
            self._parts.append(key)
            if isinstance(value, Hyperedge):
                self._parts.append(value.label)
                self._parts.append(value.colour)
                self._edges.append(node)
                self.masks.append(value.patterns)
                for index in range(1, len(value.tentacles)):
                    self._add(value.tentacles[index], _TENTACLE, node, index)
            elif key < 0 and isinstance(value, int):
                self._parts.append(value)
            else:
                self._add(value, _CELL, node, key)

    def _add_numbers(self) -> None:
        numbers = self.state.numbers
        for slot in self._slots:
            self.masks.append(self._regions.of(numbers, slot.value))
        for later in range(min(len(self._slots), _MOST_ORDERED)):
            for earlier in range(later):
                self.masks.append(order_of(numbers, self._slots[earlier].value, self._slots[later].value))

    def includes(self, other: Configuration) -> bool:
        """For one with the same key."""
        for index, mask in enumerate(other.masks):  # noqa: SIM110
            if mask & ~self.masks[index]:
                return False
        return True

    def joined(self, other: Configuration) -> Configuration:
        """For one with the same key."""
        union = Configuration(self.state, self._reach, self._regions)
        union.masks = [mask | other.masks[index] for index, mask in enumerate(self.masks)]
        union.index = other.index
        return union

    def instance(self) -> State | None:
        """A state for all that it stands for, or None if its masks contradict each other."""
        state = self.state.copy()
        state.frames = [frame.copy() for frame in state.frames]
        state.numbers, state.derived, state.history = Numbers(), {}, None
        state.forks = state.depth = 0
        position = 0
        for node in self._edges:
            edge = hyperedge_at(state.blocks[node])
            if edge is not None and edge.patterns != self.masks[position]:
                state.writable(node).cells[HYPEREDGE] = edge.with_patterns(self.masks[position])
            position += 1
        values: list[Linear] = []
        for slot in self._slots:
            low, high = self._limits(slot)
            values.append(state.numbers.fresh(low, high))
            self._put(state, slot, values[-1])
            if not self._regions.assume(state.numbers, values[-1], self.masks[position]):
                return None
            position += 1
        for later in range(min(len(values), _MOST_ORDERED)):
            for earlier in range(later):
                orders = self.masks[position]
                if orders != ANY_ORDER and not assume_order(
                    state.numbers, values[earlier], values[later], orders
                ):
                    return None
                position += 1
        return state

    def _limits(self, slot: Slot) -> tuple[int, int]:
        if slot.place == _REGISTER:
            type = self.state.frames[slot.holder].flow.function.registers[slot.index].type
            return type.lowest, type.highest
        if slot.place == _CELL:
            return key_range(slot.index)
        return (-_WIDEST if slot.place == _HELD else 0), _WIDEST

    def _put(self, state: State, slot: Slot, value: int | Linear) -> None:
        if slot.place == _REGISTER:
            state.frames[slot.holder].registers[slot.index] = value
        elif slot.place == _HELD:
            state.held = (*state.held[: slot.index], value, *state.held[slot.index + 1 :])
        elif slot.place == _SIZE:
            state.writable(slot.holder).size = value
        elif slot.place == _CELL:
            state.writable(slot.holder).cells[slot.index] = value
        else:
            edge = hyperedge_at(state.blocks[slot.holder])
            assert edge is not None
            tentacles = edge.tentacles.copy()
            tentacles[slot.index] = value
            state.writable(slot.holder).cells[HYPEREDGE] = Hyperedge(
                edge.label, tentacles, edge.colour, edge.patterns
            )
