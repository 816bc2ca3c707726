# compiled: hrg
"""Reads the pattern of a concrete cell, and gives a new cell the data and labels of a pattern.

Between visible nodes a label needs no place of its own: a node keeps its keys even when it is folded,
and keeps its old links as ghost cells for as long as their targets are visible.
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.hrg.palette import Colour, Data, Link, Palette, Pattern
from heapwright.engines.hrg.rewriting import FOLDED, is_same
from heapwright.numeric.linear import Linear
from heapwright.numeric.orders import ANY_ORDER, as_linear, assume_order, order_of
from heapwright.numeric.ranges import Regions
from heapwright.semantics.memory import UNWRITTEN, Block, Pointer, State, key_offset, key_range, key_size

# Ghost cells.
ORIGIN: Final = -2  #: the index of the shape of `requires` in which the cell was at entry
WAS_ROOT: Final = -3  #: no cell pointed to it at entry
WRITTEN: Final = -4  #: a mask of the `Labels.old_numbers` that may have changed
REUSED: Final = -5  #: of a block that has ended: another was allocated since
FAMILY: Final = -6  #: the family of rules that the cell is first tried with, since sizes can agree
OLD_LINK: Final = -8  #: and downwards, one for each of `Labels.old_links`


class Labeller:
    def __init__(self, regions: Regions, selectors: set[int]) -> None:
        self.palette = Palette()
        self.regions = regions
        self.selectors = selectors  #: the keys of pointers, which are no part of a colour
        self.orders: list[tuple[int, int]] = []  #: the key of a link, and that of the data that it orders
        self.old_links: list[int] = []  #: offsets
        self.old_numbers: list[int] = []  #: keys

    def old_bit(self, key: int) -> int:
        """The bit of this selector in a mask of old links, or 0."""
        return 1 << self.old_links.index(key_offset(key)) if key_offset(key) in self.old_links else 0

    # From cells to patterns

    def pattern_of(self, state: State, node: int, roles: dict[int, tuple[int, bool]]) -> Pattern:
        """`roles` gives the target and `is_spine` of each link. Any other address becomes any number."""
        block = state.blocks[node]
        links: list[Link] = []
        data: list[tuple[int, object]] = []
        ends: list[tuple[int, object]] = []
        for key in sorted(block.cells):
            value = block.cells[key]
            if key in roles and isinstance(value, Pointer):
                links.append(self._link(state, node, key, value, roles[key]))
            elif key > OLD_LINK:
                datum = value if key < 0 else self._datum(state, key, value)
                if datum is not None or block.fill != UNWRITTEN:
                    (ends if key in self.selectors else data).append((key, datum))
        was_null = 0
        for index in range(len(self.old_links)):
            was_null |= is_same(block.cells.get(OLD_LINK - index), 0) << index
        size = block.size if isinstance(block.size, int) else 0
        colour = self.palette.colour(Colour(size, block.fill, tuple(data)))
        return Pattern(colour, tuple(links), tuple(ends), was_null)

    def _link(self, state: State, node: int, key: int, value: Pointer, role: tuple[int, bool]) -> Link:
        mine = state.blocks[node].cells
        theirs = state.blocks[value.block].cells if _is_whole(value) else {}
        orders: list[int] = []
        for link, data in self.orders:
            orders.append(
                order_of(state.numbers, mine.get(data), theirs.get(data)) if link == key else ANY_ORDER
            )
        was_held = was_holder = 0
        for index in range(len(self.old_links)):
            was_held |= is_same(mine.get(OLD_LINK - index), value) << index
            was_holder |= is_same(theirs.get(OLD_LINK - index), Pointer(node, 0)) << index
        return Link(key, role[0], role[1], tuple(orders), was_held, was_holder)

    def _datum(self, state: State, key: int, value: object) -> object:
        number = as_linear(value)
        if number is None:
            return None if isinstance(value, Pointer) else value
        number = state.numbers.resolve(number)
        if not number.terms and self.regions.is_exact(number.constant):
            return number.constant
        low, high = key_range(key)
        mask, whole = self.regions.of(state.numbers, number), self.regions.between(low, high)
        return None if mask & whole == whole else (mask,)

    def remainder(self, block: Block, pattern: Pattern) -> dict[int, object]:
        """What a node keeps when its cell is folded: its keys, and the old links that the pattern lacks."""
        kept: dict[int, object] = {}
        for _, key in self.orders:
            if as_linear(block.cells.get(key)) is not None:
                kept[key] = block.cells[key]
        known = pattern.was_null
        for link in pattern.links:
            known |= link.was_held
        for index in range(len(self.old_links)):
            if not known >> index & 1 and OLD_LINK - index in block.cells:
                kept[OLD_LINK - index] = block.cells[OLD_LINK - index]
        return kept

    # From patterns to cells

    def paint(self, state: State, node: int, pattern: Pattern) -> bool:
        """For a cell that has its listed selectors. False if the pattern contradicts what is known."""
        colour = self.palette.colours[pattern.colour]
        block = state.writable(node)
        block.fill = colour.fill
        if not self._fill(state, block, colour.data) or not self._fill(state, block, pattern.ends):
            return False
        for _, key in self.orders:
            if key in block.cells and len(block.overlapping(key_offset(key), key_size(key))) > 1:
                del block.cells[key]  # A cell of another type has no such key.
        for index in range(len(self.old_links)):
            if pattern.was_null >> index & 1 and not _settle(state, node, OLD_LINK - index, 0):
                return False
        return True

    def _fill(self, state: State, block: Block, data: Data) -> bool:
        for key, datum in data:
            known = as_linear(block.cells.get(key))
            if isinstance(datum, tuple):
                if known is None:
                    known = _fresh(state, block, key)
                if not self.regions.assume(state.numbers, known, datum[0]):
                    return False
            elif (
                isinstance(datum, int) and known is not None and not state.numbers.assume(known, datum, datum)
            ):
                return False
            elif datum is not None or known is None:
                block.put(key, datum)
        return True

    def label(self, state: State, node: int, pattern: Pattern) -> bool:
        """Assumes the labels of a cell's links. False if they contradict what is known."""
        for link in pattern.links:
            target = state.blocks[node].cells[link.key]
            if (
                not isinstance(target, Pointer)
                or not _is_whole(target)
                or not state.blocks[target.block].alive
            ):
                continue
            for index, (selector, key) in enumerate(self.orders):
                if selector == link.key:
                    mine, theirs = _key(state, node, key), _key(state, target.block, key)
                    if not assume_order(state.numbers, mine, theirs, link.orders[index]):
                        return False
            for index in range(len(self.old_links)):
                ghost = OLD_LINK - index
                if link.was_held >> index & 1 and not _settle(state, node, ghost, target):
                    return False
                if link.was_holder >> index & 1 and not _settle(state, target.block, ghost, Pointer(node, 0)):
                    return False
        return True

    def give_keys(self, state: State, node: int) -> None:
        """A folded node gets a symbol for each key, so that states do not differ in having one."""
        for _, key in self.orders:
            if key not in state.blocks[node].cells:
                _fresh(state, state.writable(node), key)


def _is_whole(pointer: Pointer) -> bool:
    return not pointer.offset and pointer.index is None


def _key(state: State, node: int, key: int) -> object:
    block = state.blocks[node]
    if key not in block.cells and block.fill == FOLDED:
        return _fresh(state, state.writable(node), key)
    return block.cells.get(key)


def _fresh(state: State, block: Block, key: int) -> Linear:
    low, high = key_range(key)
    value = state.numbers.fresh(low, high)
    block.put(key, value)
    return value


def _settle(state: State, node: int, ghost: int, value: object) -> bool:
    known = state.blocks[node].cells.get(ghost)
    if known is None:
        state.writable(node).cells[ghost] = value
    return known is None or is_same(known, value)
