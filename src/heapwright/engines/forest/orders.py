# compiled: forest
"""The order of keys, along links and between variables (after Abdulla, Holík, Jonsson, Lengál, Trinh and
Vojnar, ATVA 2013).

In a box, a link is labelled with the possible orders of its holder's key and its target's. Between two
foldings labels are constraints on numbers instead, and a cell that is still in a tree has a symbol for
its key.
"""

from __future__ import annotations

from typing import TypeAlias

from heapwright.engines.forest.ghosts import order_key
from heapwright.engines.forest.pieces import Reader, tree_at
from heapwright.engines.forest.stops import KeyOverwritten
from heapwright.forms.types import INTEGER, Field, Type
from heapwright.numeric.linear import Linear
from heapwright.numeric.orders import ANY_ORDER, EQUAL, assume_order, order_of
from heapwright.semantics.memory import UNWRITTEN, Pointer, State, key_of

#: A frame and a register, or -1 and a place in `State.held`.
Place: TypeAlias = tuple[int, int]
#: What is known of the numbers in two places, or of the keys of the cells that they point to.
Relations: TypeAlias = dict[tuple[Place, Place], int]


class Orders:
    def __init__(self, reader: Reader, keys: dict[Type, Field], links: dict[Type, list[Field]]) -> None:
        self._reader = reader
        self.keys = keys
        self.links = links

    def unfolded(self, state: State, name: int) -> bool:
        """Turns the labels of a new block into constraints. Gives False if they cannot hold."""
        block = state.blocks[name]
        owner = self._reader.type_of(name, block)
        if owner is None or owner not in self.keys:
            return True
        own, promised = self._key(state, name), state.derived.pop(name, None)
        if isinstance(promised, Linear) and not assume_order(state.numbers, promised, own, EQUAL):
            return False
        for link in self.links[owner]:
            label = block.cells.pop(order_key(link.offset), None)
            target = block.cells.get(key_of(link.offset, link.type))
            if isinstance(label, int) and not assume_order(
                state.numbers, own, self._number(state, target, owner), label
            ):
                return False
        return True

    def label(self, state: State) -> None:
        """Before folding: what the constraints say of each link becomes its label."""
        for name, block in list(state.blocks.items()):
            owner = self._reader.type_of(name, block)
            if owner is not None and owner in self.keys and block.alive and tree_at(state, name) is None:
                for link in self.links[owner]:
                    target = self._number(state, block.cells.get(key_of(link.offset, link.type)), owner)
                    orders = order_of(state.numbers, self._key(state, name), target)
                    if orders != ANY_ORDER:
                        state.writable(name).cells[order_key(link.offset)] = orders

    def before_write(self, state: State, name: int, offset: int, size: int) -> None:
        owner = self._reader.type_of(name, state.blocks[name])
        key = None if owner is None else self.keys.get(owner)
        if key is not None and offset - key.type.size < key.offset < offset + size:
            for other in state.blocks:
                tree = tree_at(state, other)
                if tree is not None and tree.role_of(name) & self._reader.alphabet.selectors.real:
                    raise KeyOverwritten

    def relations(self, state: State) -> Relations:
        places = [(-1, index) for index in range(len(state.held))]
        for depth, live in enumerate(state.root_masks(False)):
            places += [(depth, index) for index in range(live.bit_length()) if live >> index & 1]
        numbers = [(place, self._at(state, place, False)) for place in places]
        numbers = [entry for entry in numbers if entry[1] is not None]
        found: Relations = {}
        for index, (place, number) in enumerate(numbers):
            for other_place, other in numbers[:index]:
                orders = order_of(state.numbers, number, other)
                if orders != ANY_ORDER:
                    found[place, other_place] = orders
        return found

    def assume(self, state: State, relations: Relations) -> bool:
        for places, orders in relations.items():
            if not assume_order(
                state.numbers, self._at(state, places[0], True), self._at(state, places[1], True), orders
            ):
                return False
        return True

    def _at(self, state: State, place: Place, creates: bool) -> object:
        depth, index = place
        if depth < 0:
            if state.held[index] is None and creates:
                fresh = state.numbers.fresh(-(1 << 64), 1 << 64)
                state.held = (*state.held[:index], fresh, *state.held[index + 1 :])
            value = state.held[index]
            return self._pointed(state, value) if isinstance(value, Pointer) else value
        frame = state.frames[depth]
        type = frame.flow.function.registers[index].type
        value = frame.registers[index]
        if type.kind != INTEGER or isinstance(value, Pointer):
            return self._pointed(state, value)
        if value is None and creates:
            value = frame.registers[index] = state.numbers.fresh(type.lowest, type.highest)
        return value

    def _pointed(self, state: State, value: object) -> object:
        if not isinstance(value, Pointer):
            return None
        tree = tree_at(state, value.block)
        if tree is None:
            owner = self._reader.type_of(value.block, state.blocks[value.block])
        else:
            owner = tree.language.signature.top.type
        return (
            self._number(state, Pointer(value.block, 0), owner)
            if owner is not None and owner in self.keys
            else None
        )

    def _number(self, state: State, pointer: object, owner: Type) -> object:
        """The key of the cell that a pointer points to, or None."""
        if not isinstance(pointer, Pointer) or pointer.offset or pointer.index is not None:
            return None
        name = pointer.block
        if tree_at(state, name) is None:
            block = state.blocks[name]
            return (
                self._key(state, name) if block.alive and self._reader.type_of(name, block) is owner else None
            )
        if name not in state.derived:
            state.derived[name] = state.numbers.fresh(
                self.keys[owner].type.lowest, self.keys[owner].type.highest
            )
        return state.derived[name]

    def _key(self, state: State, name: int) -> object:
        block = state.blocks[name]
        owner = self._reader.type_of(name, block)
        assert owner is not None
        field = self.keys[owner]
        key = key_of(field.offset, field.type)
        value = block.cells.get(key)
        is_blank = not block.overlapping(field.offset, field.type.size)
        if is_blank and block.fill == 0:
            return 0
        if value is None and (key in block.cells or (is_blank and block.fill == UNWRITTEN)):
            value = state.numbers.fresh(field.type.lowest, field.type.highest)
            state.writable(name).put(key, value)
        return value


def joined(one: Relations, other: Relations) -> Relations:
    unions = {places: orders | other.get(places, ANY_ORDER) for places, orders in one.items()}
    return {places: orders for places, orders in unions.items() if orders != ANY_ORDER}
