# compiled: sl
"""Where the strings in a block end, when their bytes are not known.

Each fact is about the string that starts at a constant offset, and is kept in ghost cells of the block:

- `limit`: there is a zero before this position. It is a constant, so it outlasts folding.
- `first`, if known: the position of the first zero. Two calls of `strlen` agree by it.
- `some`, if known: the position of any zero. It outlasts writes in front of it.

After `fgets(line, 80, file)` the fact for offset 0 has `some` between 1 and 79, so `puts(line)` is safe.
"""

from __future__ import annotations

from typing import Final

from heapwright.numeric.linear import INFINITY, Linear
from heapwright.semantics.memory import (
    FIRST_ZERO,
    NO_END,
    SOME_ZERO,
    TERMINATED,
    Block,
    State,
    ghost_key,
    ghost_kind,
    ghost_place,
)
from heapwright.semantics.symbolic import linear

# What a write puts into its range.
ZEROS: Final = 0
NO_ZEROS: Final = 1
ANYTHING: Final = 2

#: A block keeps no more facts than this, so that a loop over it cannot make ever new ones.
_MOST_STRINGS: Final = 6


class Terminated:
    def __init__(self, start: int, limit: int, first: Linear | None, some: Linear | None) -> None:
        self.start = start
        self.limit = limit
        self.first = first
        self.some = some


def facts_of(block: Block) -> list[Terminated]:
    found: list[Terminated] = []
    for key, limit in block.cells.items():
        if key < 0 and ghost_kind(key) == TERMINATED and isinstance(limit, int):
            start = ghost_place(key)
            first, some = _position(block, FIRST_ZERO, start), _position(block, SOME_ZERO, start)
            found.append(Terminated(start, limit, first, some))
    return found


def _position(block: Block, kind: int, start: int) -> Linear | None:
    value = block.cells.get(ghost_key(kind, start))
    return linear(value) if isinstance(value, (int, Linear)) else None


def keep(state: State, number: int, fact: Terminated) -> None:
    cells = state.writable(number).cells
    if (
        ghost_key(TERMINATED, fact.start) not in cells
        and len(facts_of(state.blocks[number])) >= _MOST_STRINGS
    ):
        return
    cells[ghost_key(TERMINATED, fact.start)] = fact.limit
    for kind, position in ((FIRST_ZERO, fact.first), (SOME_ZERO, fact.some)):
        if position is None:
            cells.pop(ghost_key(kind, fact.start), None)
        else:
            cells[ghost_key(kind, fact.start)] = Linear(position.terms, position.constant, True)


def _drop(state: State, number: int, start: int) -> None:
    for kind in (TERMINATED, FIRST_ZERO, SOME_ZERO):
        state.writable(number).cells.pop(ghost_key(kind, start), None)


def span(state: State, value: Linear) -> tuple[int, int]:
    return state.numbers.range(state.numbers.resolve(value))


def at_most(state: State, left: Linear, right: Linear) -> bool:
    """Whether that is sure."""
    return state.numbers.range_against(state.numbers.resolve(left.plus(right, -1)), -INFINITY, 0)[1] <= 0


def between(state: State, low: Linear, high: Linear) -> Linear:
    """A new number in this range, which is not empty."""
    number = state.numbers.fresh(span(state, low)[0], span(state, high)[1], True)
    state.numbers.assume(number.plus(low, -1), 0, INFINITY)
    state.numbers.assume(high.plus(number, -1), 0, INFINITY)
    return state.numbers.resolve(number)


def first_zero(state: State, number: int, fact: Terminated) -> Linear:
    """Gives it a name, if it has none."""
    if fact.first is None:
        last = linear(state.blocks[number].size).shifted(-1)
        if fact.limit != NO_END:
            last = linear(fact.limit - 1)
        fact.first = between(state, linear(fact.start), fact.some or last)
        keep(state, number, fact)
    return fact.first


def _is_spared(state: State, zero: Linear, start: Linear, size: Linear) -> bool:
    if not size.terms and size.constant == 1:
        return not state.numbers.may_be_zero(state.numbers.resolve(zero.plus(start, -1)))
    return at_most(state, start.plus(size), zero) or at_most(state, zero.shifted(1), start)


def written(state: State, number: int, start: Linear, size: Linear, content: int, is_exact: bool) -> None:
    """Brings the facts up to date with a write of at least one byte."""
    end = start.plus(size)
    for fact in facts_of(state.blocks[number]):
        if at_most(state, end, linear(fact.start)) or span(state, start)[0] >= fact.limit:
            continue
        first, some = fact.first, fact.some
        if first is None and (is_exact or (some is None and content != ZEROS)):
            first = first_zero(state, number, fact)
        spared = [
            zero
            for zero in (some, first)
            if zero is not None and (content == ZEROS or _is_spared(state, zero, start, size))
        ]
        if not spared and content != ZEROS:
            _drop(state, number, fact.start)
            continue
        if first is not None and not at_most(state, first.shifted(int(content != ZEROS)), start):
            if content == ZEROS and span(state, start)[0] >= fact.start and at_most(state, start, first):
                first = start
            elif content == ZEROS and is_exact and span(state, start)[0] >= fact.start:
                earlier = first
                first = between(state, linear(fact.start), start)
                state.numbers.assume(earlier.plus(first, -1), 0, INFINITY)
            elif content != NO_ZEROS or not at_most(state, end, first):
                first = None
        some = spared[0] if spared and spared[0] is not first else None
        keep(state, number, Terminated(fact.start, fact.limit, first, some))
