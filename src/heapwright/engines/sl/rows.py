# compiled: sl
"""An array of any length as a row of segments with symbolic bounds, after Cousot, Cousot and Logozzo.

Each segment runs from its start to that of the next, and may be empty. It is one of three things:

- blank: nothing is known of its bytes;
- a predicate, which holds separately of each of its elements, and so says what each of them owns;
- one element, whose cells are in a block of their own. An access takes that out of either of the others.

The last segment is blank. After `for (i = 0; i < n; i++) names[i] = strdup(line);` the row is a predicate
for the bytes up to `8 * n`, and then that blank.

A row is stored in ghost cells of its block, where all code that walks a state finds its numbers and its
pointers. The block has no other cell in the row's range, and its fill is unwritten.
"""

from __future__ import annotations

from typing import Final

from heapwright.forms.types import STRUCT, Type
from heapwright.numeric.linear import Linear
from heapwright.semantics.memory import (
    BORROWED,
    ELEMENT,
    LEAST,
    MARK,
    MOST,
    PART,
    ROW,
    ROW_END,
    START,
    Block,
    Pointer,
    State,
    ghost_key,
    ghost_kind,
    ghost_place,
)
from heapwright.semantics.symbolic import linear

MOST_SEGMENTS: Final = 250
_KEY_BITS: Final = 16
_BASE_SHIFT: Final = 24
#: A measure has a key below this.
MEASURED_KEYS: Final = 1 << _KEY_BITS


class Segment:
    """`part` is the block of its predicate or of its element, or -1 if it is blank.

    `least` and `most` bound a measure of each element, by the key of a cell. That is the cell's number, or
    the size of the block that it owns, or its offset into the block that it has `borrowed`.
    """

    def __init__(self, start: Linear, part: int) -> None:
        self.start = start
        self.part = part
        self.mark = -1  #: the variable that its start follows, which tells states apart
        self.least: dict[int, Linear] = {}
        self.most: dict[int, Linear] = {}
        self.borrowed: dict[int, int] = {}

    def like(self, start: Linear, part: int) -> Segment:
        twin = Segment(start, part)
        twin.least, twin.most, twin.borrowed = self.least.copy(), self.most.copy(), self.borrowed.copy()
        return twin


class Row:
    """The bytes `base` up to `end` of the block `number`. Changes take effect with `save`."""

    def __init__(self, number: int, base: int, end: int, element: Type) -> None:
        self.number = number
        self.base = base
        self.end = end
        self.element = element
        self.stride = element.size
        self.segments: list[Segment] = []

    def new_element(self, state: State, fill: int) -> int:
        block = Block(self.stride, ELEMENT)
        block.fill, block.type = fill, self.element if self.element.kind == STRUCT else None
        return state.add(block)

    def erase(self, state: State) -> None:
        block = state.writable(self.number)
        block.cells = {
            key: value
            for key, value in block.cells.items()
            if not ROW <= ghost_kind(key) <= MARK or ghost_place(key) >> _BASE_SHIFT != self.base
        }

    def save(self, state: State) -> None:
        self.erase(state)
        cells, first = state.blocks[self.number].cells, self.base << _BASE_SHIFT
        cells[ghost_key(ROW, first)], cells[ghost_key(ROW_END, first)] = self.element, self.end
        for index, segment in enumerate(self.segments):
            place = first + (index << _KEY_BITS)
            if index:
                cells[ghost_key(START, place)] = _varying(segment.start)
            if segment.mark >= 0:
                cells[ghost_key(MARK, place)] = segment.mark
            if segment.part >= 0:
                cells[ghost_key(PART, place)] = Pointer(segment.part, 0)
            for key, bound in segment.least.items():
                cells[ghost_key(LEAST, place + key)] = _varying(bound)
            for key, bound in segment.most.items():
                cells[ghost_key(MOST, place + key)] = _varying(bound)
            for key, number in segment.borrowed.items():
                cells[ghost_key(BORROWED, place + key)] = Pointer(number, 0)


def rows_of(state: State, number: int) -> list[Row]:
    """In the order of their bases."""
    cells = state.blocks[number].cells
    found: dict[int, Row] = {}
    for key, element in cells.items():
        if isinstance(element, Type) and ghost_kind(key) == ROW:
            first = ghost_place(key)
            end = cells[ghost_key(ROW_END, first)]
            assert isinstance(end, int)
            row = found[first >> _BASE_SHIFT] = Row(number, first >> _BASE_SHIFT, end, element)
            start: object = row.base
            while start is not None:
                part = cells.get(ghost_key(PART, first + (len(row.segments) << _KEY_BITS)))
                position = state.numbers.resolve(linear(start))
                row.segments.append(Segment(position, part.block if isinstance(part, Pointer) else -1))
                start = cells.get(ghost_key(START, first + (len(row.segments) << _KEY_BITS)))
    for key, value in cells.items() if found else ():
        kind = ghost_kind(key)
        if LEAST <= kind <= BORROWED:
            place = ghost_place(key)
            segment = found[place >> _BASE_SHIFT].segments[place % (1 << _BASE_SHIFT) >> _KEY_BITS]
            if isinstance(value, Pointer):
                segment.borrowed[place % MEASURED_KEYS] = value.block
            else:
                (segment.least if kind == LEAST else segment.most)[place % MEASURED_KEYS] = linear(value)
    return [found[base] for base in sorted(found)]


def has_rows(block: Block) -> bool:
    for key in block.cells:  # noqa: SIM110
        if key < 0 and ghost_kind(key) == ROW:
            return True
    return False


def is_element(state: State, segment: Segment) -> bool:
    return segment.part >= 0 and state.blocks[segment.part].storage == ELEMENT


def _varying(number: Linear) -> Linear:
    """Even a constant bound must not tell states apart."""
    return Linear(number.terms, number.constant, True)
