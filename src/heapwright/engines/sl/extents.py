# compiled: sl
"""How the numbers in a cell bound the arrays that it owns, while the cell is folded.

A list of `struct { size_t length; char *text; }` is of no use unless each `text` has `length` bytes. So a
cell that is folded gets ghost cells, each of which says that an extent is at least `stride * member + gap`.
The extent is the cell's own size, the size of a block that it alone points to, another member, or 0. Others
say that a member counts the elements of an array that is packed. All become constraints again before the
program next touches the cell, so nothing can outdate them.
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.sl.folding import has_computed_size
from heapwright.engines.sl.row_packing import count_of
from heapwright.engines.sl.rows import rows_of
from heapwright.engines.sl.strings import span
from heapwright.engines.sl.survey import Survey
from heapwright.numeric.linear import INFINITY, Linear
from heapwright.semantics.memory import (
    EXTENT,
    Block,
    Pointer,
    State,
    ghost_key,
    ghost_kind,
    ghost_place,
    key_range,
)
from heapwright.semantics.symbolic import linear

_KEYS: Final = 1 << 16
# In the place of a key, as the source of an extent.
_OWN_SIZE: Final = 0
_NOTHING: Final = 1
_MOST_MEMBERS: Final = 4
_LARGEST_GAP: Final = 1 << 12


class Extents:
    def __init__(self, survey: Survey) -> None:
        self._strides = sorted({1, *survey.strides}, reverse=True)
        self._headers = survey.headers

    def note(self, state: State, number: int, holders: dict[int, int]) -> None:
        block = state.blocks[number]
        if has_extents(block):
            return
        sizes = {_OWN_SIZE: linear(block.size)} if has_computed_size(block) else {}
        members: dict[int, Linear] = {}
        for key, value in sorted([cell for cell in block.cells.items() if 0 <= cell[0] < _KEYS], key=_first):
            if isinstance(value, Pointer):
                if holders[value.block] == 1 and has_computed_size(state.blocks[value.block]):
                    sizes[key] = linear(state.blocks[value.block].size)
            elif isinstance(value, Linear) and key_range(key)[1] > 255 and len(members) < _MOST_MEMBERS:
                members[key] = value
        bounded = []
        for key, member in members.items() if sizes else ():
            if _lowest(state, member) >= 0:
                found = [self._note_size(state, number, key, source, size) for source, size in sizes.items()]
                bounded += [key] if any(found) else []
        for key in bounded:
            _put(state, number, _NOTHING, key, -1, 0)
            for other in bounded:
                gap = _lowest(state, members[other].plus(members[key], -1)) if other != key else -1
                if gap >= 0:
                    _put(state, number, other, key, 1, 0)

    def _note_size(self, state: State, number: int, key: int, source: int, size: Linear) -> bool:
        member = linear(state.blocks[number].cells[key])
        for stride in self._strides:
            gap = _lowest(state, size.plus(member, -stride))
            headers = [each for each in self._headers if each <= gap] if source == _OWN_SIZE else [0]
            if gap >= 0 and headers:
                header = max(headers)
                _put(state, number, source, key, stride, header + stride * (gap >= header + stride))
                return True
        return False


def note_count(state: State, number: int, array: int, count: Linear) -> None:
    """Notes the members that equal the count of an array's elements. The array is the cell, or is its own."""
    cells = state.blocks[number].cells
    links = [key for key, value in cells.items() if isinstance(value, Pointer) and value.block == array]
    for source in [_OWN_SIZE] if array == number else [key for key in links if 0 <= key < _KEYS]:
        for key, member in list(cells.items()):
            if (
                0 <= key < _KEYS
                and isinstance(member, Linear)
                and span(state, member.plus(count, -1)) == (0, 0)
            ):
                _put(state, number, _KEYS + source, key, 0, 0)


def has_extents(block: Block) -> bool:
    for key in block.cells:  # noqa: SIM110
        if key < 0 and ghost_kind(key) == EXTENT:
            return True
    return False


def extents_in(data: tuple[tuple[int, object], ...]) -> list[tuple[int | None, int, int, int]]:
    """To be shown: the key of each source, or None for the cell's size; the member; the stride; the gap."""
    found: list[tuple[int | None, int, int, int]] = []
    for ghost, code in data:
        source, key = divmod(ghost_place(ghost), _KEYS)
        if ghost_kind(ghost) == EXTENT and source != _NOTHING and source < _KEYS and isinstance(code, int):
            found.append(
                (None if source == _OWN_SIZE else source, key, code // _LARGEST_GAP, code % _LARGEST_GAP)
            )
    return found


def measured_blocks(block: Block) -> list[int]:
    """Those that must be materialised before `restore`."""
    sources = [block.cells.get(ghost_place(key) // _KEYS % _KEYS) for key in _ghosts(block)]
    return [source.block for source in sources if isinstance(source, Pointer)]


def restore(state: State, number: int) -> bool:
    """Gives False if the state proves to be empty."""
    block = state.writable(number)
    for ghost in _ghosts(block):
        code = block.cells.pop(ghost)
        assert isinstance(code, int)
        source, key = divmod(ghost_place(ghost), _KEYS)
        stride, gap = divmod(code, _LARGEST_GAP)
        holder = block.cells.get(source % _KEYS)
        if source >= _KEYS:
            rows = rows_of(state, holder.block if isinstance(holder, Pointer) else number)
            count = count_of(rows[0]) if len(rows) == 1 else None
            if count is not None and not state.numbers.assume(
                count.plus(_member(state, block, key), -1), 0, 0
            ):
                return False
            continue
        if source in (_OWN_SIZE, _NOTHING):
            extent = linear(block.size if source == _OWN_SIZE else 0)
        elif isinstance(holder, Pointer):
            extent = linear(state.blocks[holder.block].size)
        else:
            extent = _member(state, block, source)
        if not state.numbers.assume(extent.plus(_member(state, block, key), -stride), gap, INFINITY):
            return False
    return True


def _member(state: State, block: Block, key: int) -> Linear:
    if not isinstance(block.cells.get(key), (int, Linear)):
        low, high = key_range(key)
        block.put(key, state.numbers.fresh(low, high, True))
    return linear(block.cells[key])


def _ghosts(block: Block) -> list[int]:
    return [key for key in block.cells if key < 0 and ghost_kind(key) == EXTENT]


def _put(state: State, number: int, source: int, key: int, stride: int, gap: int) -> None:
    code = stride * _LARGEST_GAP + min(gap, _LARGEST_GAP - 1)
    state.writable(number).cells[ghost_key(EXTENT, source * _KEYS + key)] = code


def _lowest(state: State, value: Linear) -> int:
    return state.numbers.range(state.numbers.resolve(value))[0]


def _first(cell: tuple[int, object]) -> int:
    return cell[0]
