# compiled: heap
"""Values, blocks and states.

A value is an `int`, a `Linear`, a `Pointer`, a `FunctionAddress`, a `Fragment`, `OPAQUE`, `MANGLED`, or
`None` where nothing was written. States share blocks and all frames but the last, and copy them before a
change.
"""

from __future__ import annotations

from typing import Final

from heapwright.forms.commands import HEAP, Command
from heapwright.forms.flow import Flow
from heapwright.forms.types import Type
from heapwright.numeric.linear import Linear, Numbers

#: A number that is not modelled, in a concrete run or in a cell.
OPAQUE: Final = object()
#: In a cell, a byte that is not modelled, and is not zero.
LETTER: Final = object()
#: In a concrete run, an address of which some bytes were overwritten.
MANGLED: Final = object()

# A block's `fill` is a byte or one of these. What is pending is an input, chosen when it is first read.
UNWRITTEN: Final = -1
PENDING_TEXT: Final = -2  #: bytes that are not zero, and last a zero
PENDING_TEXTS: Final = -3  #: pointers to such strings, and last NULL

FOREIGN: Final = "foreign"  #: the storage of a heap block that an analysis leaves to a caller
LITERAL: Final = "literal"  #: the storage of a string that may only be read
GIVEN: Final = "given"  #: the storage of what comes from outside the program, such as `argv`
ELEMENT: Final = "element"  #: the storage of one element of an array, which `sl` keeps as a block

#: As the end of a range: wherever the block ends.
NO_END: Final = 1 << 66


class Bounds:
    """The bytes `low` up to `high` of a block, which an array member takes. It may lie in an `outer` one."""

    def __init__(self, low: int, high: int, outer: Bounds | None) -> None:
        self.low = low
        self.high = high
        self.outer = outer

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Bounds)
            and self.low == other.low
            and self.high == other.high
            and (other.outer is None if self.outer is None else self.outer == other.outer)
        )

    def __hash__(self) -> int:
        return hash((self.low, self.high))


class Pointer:
    """`offset` bytes into a block, plus `index` bytes if that is there. Accesses stay within `bounds`."""

    def __init__(
        self, block: int, offset: int, index: Linear | None = None, bounds: Bounds | None = None
    ) -> None:
        self.block = block
        self.offset = offset
        self.index = index
        self.bounds = bounds

    def distance(self) -> int | Linear:
        return self.offset if self.index is None else self.index.shifted(self.offset)

    def at(self, distance: int | Linear) -> Pointer:
        """A pointer of the same origin, so many bytes into the block."""
        if isinstance(distance, int):
            return Pointer(self.block, distance, None, self.bounds)
        return Pointer(self.block, 0, distance, self.bounds)

    def moved(self, offset: int) -> Pointer:
        return Pointer(self.block, self.offset + offset, self.index, self.bounds) if offset else self

    def within(self, bounds: Bounds | None) -> Pointer:
        return Pointer(self.block, self.offset, self.index, bounds)


class Fragment:
    """`size` bytes of an address, from its byte `start` on. All of them in order are the address again."""

    def __init__(self, address: object, start: int, size: int) -> None:
        self.address = address
        self.start = start
        self.size = size


# The kinds of ghost cell that the shared code and `sl` keep about a block, or about a place in it.
ALIGNMENT: Final = 0  #: a power of two
MISALIGNMENT: Final = 1  #: the block's address modulo that
WRITTEN: Final = 2  #: there if the program has written to a block whose content is pending
LINK_BOUNDS: Final = 3  #: the bounds of the pointer with this key, while its cell is folded
TERMINATED: Final = 4  #: the string that starts here has a zero before this position
FIRST_ZERO: Final = 5  #: the position of its first zero
SOME_ZERO: Final = 6  #: the position of any zero from here on
LAST_INDEX: Final = 7  #: where in an array of pending strings the program last read
LAST_TEXT: Final = 8  #: and what it found
ROW: Final = 9  #: the type of the elements of the row that starts here; `sl/rows.py` has the next seven too
ROW_END: Final = 10
START: Final = 11
PART: Final = 12  #: the only ghost pointer that keeps its target from being a leak
LEAST: Final = 13
MOST: Final = 14
BORROWED: Final = 15
MARK: Final = 16
EXTENT: Final = 17  #: see `sl/extents.py`
FACTOR: Final = 18  #: three in a row are two numbers and their product
TALLY: Final = 19  #: see `sl/tallies.py`, also for the next
UNMARKED: Final = 20
PACKED: Final = 21  #: like `ROW`, while the block is folded
LEVEL: Final = 22  #: see `sl/heights.py`, also for the next
DROP: Final = 23
SHARES: Final = 24  #: see `sl/sharing.py`
OVERLAID: Final = 25  #: see `sl/overlays.py`
SENTINEL: Final = 26  #: see `sl/sentinels.py`
STRIDE: Final = 27  #: the pointer with this key, which is lent, leads to the start of an element of this size
ALPHABET: Final = 28  #: see `sl/alphabets.py`
ROOM: Final = 29  #: see `sl/tries.py`
_KINDS: Final = 32
_FAR: Final = 1 << 40


def ghost_key(kind: int, place: int = 0) -> int:
    """Negative, and apart from the keys of the ghosts that contracts and labels need."""
    return -8 * (_FAR + _KINDS * place + kind)


def ghost_kind(key: int) -> int:
    """-1 for a key that `ghost_key` did not make."""
    return (-key >> 3) % _KINDS if key <= -8 * _FAR else -1


def ghost_place(key: int) -> int:
    return ((-key >> 3) - _FAR) // _KINDS


def cell_key(offset: int, size: int, signed: bool) -> int:
    """Names a scalar in a block. Keys sort by offset."""
    return (offset << 6) + 2 * size + signed


def key_offset(key: int) -> int:
    return key >> 6


def key_size(key: int) -> int:
    return (key & 63) >> 1


def keys_overlap(one: int, other: int) -> bool:
    return -key_size(one) < key_offset(one) - key_offset(other) < key_size(other)


def key_range(key: int) -> tuple[int, int]:
    bits = 8 * key_size(key)
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if key & 1 else (0, (1 << bits) - 1)


def key_of(offset: int, type: Type) -> int:
    return cell_key(offset, type.size, type.signed)


class Block:
    """`cells` do not overlap, and every other byte is `fill`. Negative keys are ghost cells of engines.

    Blocks are numbered as they are allocated; `died` is the last number given out when this one ended.
    """

    def __init__(self, size: int | Linear, storage: str, origin: Command | None = None) -> None:
        self.size = size
        self.storage = storage
        self.origin = origin
        self.type: Type | None = None  #: once an engine has seen it used as one
        self.cells: dict[int, object] = {}
        self.fill = UNWRITTEN
        self.alive = True
        self.died = 0
        self.widths = 0  #: a bit for the low part of each key that was ever used
        self.owner: object = None  #: the one state that may change it

    def copy(self) -> Block:
        twin = Block(self.size, self.storage, self.origin)
        twin.cells = self.cells.copy()
        twin.fill = self.fill
        twin.type = self.type
        twin.alive = self.alive
        twin.died = self.died
        twin.widths = self.widths
        return twin

    def put(self, key: int, value: object) -> None:
        self.cells[key] = value
        self.widths |= 1 << (key & 63)

    def overlapping(self, offset: int, size: int) -> list[int]:
        end = offset + size
        if len(self.cells) <= 2 + 4 * size:
            return [key for key in self.cells if key >= 0 and offset - key_size(key) < key_offset(key) < end]
        found = []
        widths = self.widths
        for code in range(2, min(widths.bit_length(), 34)):
            if widths >> code & 1:
                for start in range(max(offset - (code >> 1) + 1, 0), end):
                    if (start << 6) + code in self.cells:
                        found.append((start << 6) + code)
        return found

    def content(self, key: int) -> object:
        """The value of a cell, which may be a zero of the fill. None if it is not a cell of its own."""
        if key not in self.cells and self.fill == 0 and not self.overlapping(key_offset(key), key_size(key)):
            return 0
        return self.cells.get(key)

    def first_zero(self, start: int, end: int) -> int:
        """The first position in the range at which a cell, or the fill, surely has a zero; or -1."""
        zeros = [
            max(key_offset(key), start)
            for key in self.overlapping(start, end - start)
            if isinstance(self.cells[key], int) and self.cells[key] == 0
        ]
        position = start
        while self.fill == 0 and position < end and self.overlapping(position, 1):
            position += 1
        return min([*zeros, position] if self.fill == 0 and position < end else zeros, default=-1)


class Frame:
    """`index` is the command to run next or, in a caller, the call."""

    def __init__(
        self, flow: Flow, index: int, registers: list[object], allocas: tuple[int, ...] = ()
    ) -> None:
        self.flow = flow
        self.index = index
        self.registers = registers
        self.allocas = allocas
        self.entry: object = None  #: what a search for endless recursion remembers of the call

    def copy(self) -> Frame:
        twin = Frame(self.flow, self.index, self.registers.copy(), self.allocas)
        twin.entry = self.entry
        return twin


class Event:
    """A link of the list, latest first, of what a symbolic run chose and assumed."""

    def __init__(self, before: Event | None, kind: str, values: tuple[object, ...]) -> None:
        self.before = before
        self.kind = kind
        self.values = values


class State:
    """The blocks of the globals are numbered as `Program.globals`."""

    def __init__(self) -> None:
        self.frames: list[Frame] = []
        self.blocks: dict[int, Block] = {}
        self.held: tuple[object, ...] = ()  #: roots that belong to no frame, such as a result
        self.parts: dict[int, object] = {}  #: what an engine keeps apart from the blocks; never changed
        self.allocated = 0
        self.numbers = Numbers()
        self.derived: dict[object, object] = {}  #: answers that must be the same if asked again
        self.scratch: dict[object, Linear] | None = None  #: likewise, but only within one command
        self.history: Event | None = None
        self.forks = 0  #: since it was last compared with other states
        self.patience = 0  #: joins that it may pass without a choice, before it is compared again
        self.depth = 0  #: what the run's forks have cost it in the order of a search
        self.choices = 0  #: all forks of the run, but those at which an allocation succeeded
        self.has_arrived = False  #: a case split has put it at its command, which may be a join
        self.has_lost = False  #: garbage was dropped
        self.hides_pointer = False  #: an address went into arithmetic that is not followed
        self.token = object()

    def copy(self) -> State:
        twin = State()
        twin.frames = self.frames.copy()
        if twin.frames:
            twin.frames[-1] = twin.frames[-1].copy()
        twin.blocks = self.blocks.copy()
        twin.held = self.held
        twin.parts = self.parts
        twin.allocated = self.allocated
        twin.numbers = self.numbers.copy()
        twin.derived = self.derived.copy()
        twin.scratch = self.scratch
        twin.history = self.history
        twin.forks = self.forks
        twin.patience = self.patience
        twin.depth = self.depth
        twin.choices = self.choices
        twin.has_lost = self.has_lost
        twin.hides_pointer = self.hides_pointer
        self.token = object()
        return twin

    def add(self, block: Block) -> int:
        number = self.allocated
        self.allocated += 1
        block.owner = self.token
        self.blocks[number] = block
        return number

    def writable(self, number: int) -> Block:
        block = self.blocks[number]
        if block.owner is not self.token:
            block = self.blocks[number] = block.copy()
            block.owner = self.token
        return block

    def end(self, number: int) -> None:
        old = self.blocks[number]
        block = self.blocks[number] = Block(old.size, old.storage, old.origin)
        block.alive = False
        block.died = self.allocated - 1

    def set_register(self, depth: int, index: int, value: object) -> None:
        if depth + 1 < len(self.frames):
            self.frames[depth] = self.frames[depth].copy()
        self.frames[depth].registers[index] = value

    def root_masks(self, with_dead_variables: bool) -> list[int]:
        """For each frame, the registers that count."""
        masks = []
        for depth, frame in enumerate(self.frames):
            flow = frame.flow
            # Below the initialiser stands a frame that has not begun.
            is_calling = depth + 1 < len(self.frames) and self.frames[depth + 1].flow.function.is_called
            live = flow.live_during_call(frame.index) if is_calling else flow.live[frame.index]
            masks.append(live | (flow.variables if with_dead_variables else flow.in_memory))
        return masks

    def garbage(self, globals: int) -> list[int]:
        """The live heap blocks that no root reaches."""
        waiting = list(range(globals))
        roots = list(self.held)
        for frame, mask in zip(self.frames, self.root_masks(True), strict=True):
            roots += [value for index, value in enumerate(frame.registers) if mask >> index & 1]
            waiting += frame.allocas
        waiting += [value.block for value in roots if isinstance(value, Pointer)]
        reached = set(waiting)
        while waiting:
            block = self.blocks[waiting.pop()]
            if block.storage == LITERAL:
                continue
            for key, value in block.cells.items():
                if isinstance(value, Pointer) and key >= 0 and value.block not in reached:
                    reached.add(value.block)
                    waiting.append(value.block)
        return [number for number in self.live_heap() if number not in reached]

    def live_heap(self) -> list[int]:
        return [number for number, block in self.blocks.items() if block.alive and block.storage == HEAP]
