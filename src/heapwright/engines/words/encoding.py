"""A heap as a word with markers.

A block has a marker if a variable points to it, if it is shared, or if it is no plain list cell. With one
selector the markers are bounded by the variables. They, the registers and the control stack make the
`Skeleton`, which serves as a control location. All other cells are letters of the word: the run of a marked
cell holds those between it and the next marker or the end of its list.

Numbers are rounded to the program's constants. At the precision that keeps order, a letter also says how its
numbers compare with those of the cell before it, and the skeleton how its own compare with each other.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final, NamedTuple

from heapwright.analysis.stops import NotModelled
from heapwright.engines.words.rewriting import END, Template
from heapwright.forms.commands import HEAP, Command
from heapwright.forms.flow import Flow
from heapwright.numeric.linear import INFINITY, Linear
from heapwright.numeric.ranges import Span, Thresholds
from heapwright.semantics.access import Fault
from heapwright.semantics.memory import LITERAL, Block, Pointer, State
from heapwright.semantics.symbolic import linear

_MOST_SHARED: Final = 6
_MOST_ORDERED: Final = 16

#: The key of a ghost number that counts up along each list at entry. Only steps of one are remembered.
RANK: Final = -2

Cells = tuple[tuple[int, Hashable], ...]
#: For some keys, bounds on a cell's number minus that of the cell before it.
Order = tuple[tuple[int, int, int], ...]


class Address(NamedTuple):
    marker: int
    offset: int


class Letter(NamedTuple):
    entry: int  #: the offset at which the cell before it points
    link: int  #: the key of its selector
    size: int
    fill: int
    cells: Cells
    order: Order


class Marked(NamedTuple):
    storage: str
    alive: bool
    size: int
    fill: int
    cells: Cells  #: at `link`, what comes after the run
    link: int  #: the key of its selector, or -1 if it has no run
    order: Order  #: across the last pointer of the run
    constant: Command | None = None  #: of a `const` local, the command that allocated it


class Activation(NamedTuple):
    flow: Flow
    command: int
    registers: tuple[Hashable, ...]
    allocas: tuple[int, ...]


class Skeleton(NamedTuple):
    """Markers are numbered in the order in which they are reached, and begin with the globals."""

    frames: tuple[Activation, ...]
    held: tuple[Hashable, ...]
    blocks: tuple[Marked, ...]
    order: tuple[tuple[int, int, int, int], ...]  #: two spans by their places, and their difference
    has_lost: bool


class Precision(NamedTuple):
    thresholds: Thresholds
    keeps_order: bool
    keeps_dead: bool  #: dead variables stay even where their blocks are reachable without them


class Rest(NamedTuple):
    """The letters of a run that have not been looked at. They lie between a block and what it points to.

    It is kept in `State.derived` under the block's number.
    """

    run: int
    link: int
    order: Order
    last: dict[int, object]  #: the cells of the block after the run, as `order` knew them


def rest_of(state: State, block: int) -> Rest | None:
    rest = state.derived.get(block)
    return rest if isinstance(rest, Rest) else None


def is_number(value: object) -> bool:
    return isinstance(value, (int, Linear))


class Encoder:
    """Encodes one state. Raises `Fault` for a leak, and `GaveUp` for a heap that is not made of lists."""

    def __init__(self, state: State, globals: int, checks_leaks: bool, precision: Precision) -> None:
        self._state = state
        self._precision = precision
        self._references = dict.fromkeys(range(globals), 2)  # 2 or more means a marker
        self._markers = {number: number for number in range(globals)}
        self._queue = list(range(globals))
        self._numbers: list[tuple[Linear, bool]] = []  # each span, and whether it is a rank
        self._word: list[Hashable] = []
        self._masks = state.root_masks(precision.keeps_dead)
        roots = [value for number in range(globals) for value in state.blocks[number].cells.values()]
        for frame, mask in zip(state.frames, self._masks, strict=True):
            roots += [value for index, value in enumerate(frame.registers) if mask >> index & 1]
            roots += [Pointer(number, 0) for number in frame.allocas]
        self._reach([*roots, *state.held])
        if checks_leaks and self.has_garbage():
            self._keep_last_references()
            if self.has_garbage():
                raise Fault("leak", "a block is lost")

    def has_garbage(self) -> bool:
        return any(number not in self._references for number in self._state.live_heap())

    def _keep_last_references(self) -> None:
        for depth, frame in enumerate(self._state.frames):
            for index, value in enumerate(frame.registers):
                is_variable = frame.flow.variables >> index & 1
                if is_variable and isinstance(value, Pointer) and value.block not in self._references:
                    self._masks[depth] |= 1 << index
                    self._reach([value])

    def _reach(self, roots: list[object]) -> None:
        waiting = [(value, 2) for value in roots if isinstance(value, Pointer)]
        while waiting:
            pointer, weight = waiting.pop()
            before = self._references.get(pointer.block, 0)
            self._references[pointer.block] = before + weight
            if not before:
                block = self._state.blocks[pointer.block]
                targets = [value for value in block.cells.values() if isinstance(value, Pointer)]
                weight = 1 if block.storage == HEAP and len(targets) == 1 else 2
                waiting += [(target, weight) for target in targets]

    def encode(self, has_lost: bool) -> tuple[Skeleton, Template]:
        frames = []
        for frame, mask in zip(self._state.frames, self._masks, strict=True):
            values = [
                self._value(v) if mask >> index & 1 else None for index, v in enumerate(frame.registers)
            ]
            allocas = tuple([self._marker(number) for number in frame.allocas])
            frames.append(Activation(frame.flow, frame.index, tuple(values), allocas))
        held = tuple([self._value(value) for value in self._state.held])
        rooted = set(self._markers)
        blocks = [self._marked(number) for number in self._queue]
        for number in self._queue:
            block = self._state.blocks[number]
            if block.storage != HEAP:
                rooted.update([value.block for value in block.cells.values() if isinstance(value, Pointer)])
        if len(blocks) - len(rooted) > _MOST_SHARED:
            raise NotModelled(
                "the heap is not made of lists with one selector, which is all that `words` models"
            )
        skeleton = Skeleton(tuple(frames), held, tuple(blocks), self._skeleton_order(), has_lost)
        return skeleton, tuple(self._word)

    def _marker(self, block: int) -> int:
        if block not in self._markers:
            self._markers[block] = len(self._queue)
            self._queue.append(block)
        return self._markers[block]

    def _value(self, value: object, key: int = 0) -> Hashable:
        if isinstance(value, Pointer):
            return Address(self._marker(value.block), _offset(value))
        rounded = self._rounded(value)
        if isinstance(rounded, Span):
            self._numbers.append((linear(value), key == RANK))
        return rounded

    def _rounded(self, value: object) -> Hashable:
        if not is_number(value):
            return value
        numbers = self._state.numbers
        number = numbers.resolve(linear(value))
        low, high = self._precision.thresholds.around(*numbers.range(number))
        return low if low == high else Span(low, high, low < 0 < high and not numbers.may_be_zero(number))

    def _link(self, number: int, expected: int) -> int:
        """The key of a list cell's selector, or -1. The last cell is known by the selector before it."""
        block, rest = self._state.blocks[number], rest_of(self._state, number)
        if rest is not None:
            return rest.link
        keys = [key for key, value in block.cells.items() if isinstance(value, Pointer)]
        if block.storage != HEAP or len(keys) > 1:
            return -1
        return keys[0] if keys else expected if expected in block.cells else -1

    def _marked(self, number: int) -> Marked:
        block = self._state.blocks[number]
        cells = {} if block.storage == LITERAL else dict(block.cells)
        link = self._link(number, -1)
        order: Order = ()
        if link >= 0:
            cells[link], order = self._spell_run(number, link)
        encoded = tuple([(key, self._value(cells[key], key)) for key in sorted(cells)])
        variable = block.origin and block.origin.target
        constant = block.origin if variable and variable.is_constant else None
        size = _size(block) if block.alive else 0
        return Marked(block.storage, block.alive, size, block.fill, encoded, link, order, constant)

    def _spell_run(self, number: int, link: int) -> tuple[object, Order]:
        """Adds the run to the word. Returns what comes after it, and the order across its last pointer."""
        blocks = self._state.blocks
        while True:
            target, rest = blocks[number].cells[link], rest_of(self._state, number)
            after = blocks[target.block].cells if isinstance(target, Pointer) else {}
            if rest is None:
                order = self._order(blocks[number].cells, after)
            else:
                self._word.append(rest.run)
                order = tuple([entry for entry in rest.order if after.get(entry[0]) is rest.last[entry[0]]])
            link = self._link(target.block, link) if isinstance(target, Pointer) else -1
            if not isinstance(target, Pointer) or link < 0 or self._references[target.block] > 1:
                self._word.append(END)
                return target, order
            number = target.block
            cells = tuple([(key, self._rounded(after[key])) for key in sorted(after) if key != link])
            self._word.append(
                Letter(_offset(target), link, _size(blocks[number]), blocks[number].fill, cells, order)
            )

    def _difference(self, before: object, after: object, is_rank: bool) -> tuple[int, int] | None:
        """What is worth keeping of it: its sign, or for ranks a step of one."""
        if not (is_rank or self._precision.keeps_order):
            return None
        numbers = self._state.numbers
        low, high = numbers.range(numbers.resolve(linear(after).plus(linear(before), -1)))
        if is_rank:
            return (low, high) if low == high and abs(low) == 1 else None
        if low < 0 < high:
            return None
        return -INFINITY if low < 0 else min(low, 1), INFINITY if high > 0 else max(high, -1)

    def _order(self, before: dict[int, object], after: dict[int, object]) -> Order:
        found = []
        for key in sorted(after):
            if is_number(before.get(key)) and is_number(after[key]):
                bounds = self._difference(before[key], after[key], key == RANK)
                found += [(key, *bounds)] if bounds else []
        return tuple(found)

    def _skeleton_order(self) -> tuple[tuple[int, int, int, int], ...]:
        found = []
        for second, (after, is_rank) in enumerate(self._numbers[:_MOST_ORDERED]):
            for first, (before, was_rank) in enumerate(self._numbers[:second]):
                bounds = self._difference(before, after, is_rank) if is_rank == was_rank else None
                found += [(first, second, *bounds)] if bounds else []
        return tuple(found)


def _offset(pointer: Pointer) -> int:
    if pointer.index is not None:
        raise NotModelled("`words` does not follow a pointer with a variable index round a loop")
    return pointer.offset


def _size(block: Block) -> int:
    if not isinstance(block.size, int):
        raise NotModelled("`words` does not model a block of variable size")
    return block.size
