# compiled: automata
"""Sets of states as integers: bit `n` says whether state `n` is a member."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence


def members(mask: int) -> list[int]:
    """In ascending order."""
    found = []
    while mask:
        top = mask.bit_length() - 1
        found.append(top)
        mask ^= 1 << top
    found.reverse()
    return found


def mask_of(states: Iterable[int]) -> int:
    mask = 0
    for state in states:
        mask |= 1 << state
    return mask


def gather(mask: int, table: list[int]) -> int:
    """The union of the table's entries for the members of `mask`."""
    union = 0
    while mask:
        top = mask.bit_length() - 1
        union |= table[top]
        mask ^= 1 << top
    return union


def classes_by(keys: Sequence[Hashable]) -> list[int]:
    """Numbers the distinct keys from 0, in the order in which they first occur."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def keeping(states: list[int], size: int) -> list[int]:
    """The classes of a quotient that numbers these states in order, and deletes the others."""
    classes = [-1] * size
    for number, state in enumerate(states):
        classes[state] = number
    return classes


def add_minimal(antichain: list[int], mask: int) -> bool:
    """Adds a set unless one of its subsets is there, and drops its supersets. Says whether it was added."""
    for other in antichain:
        if other & mask == other:
            return False
    antichain[:] = [other for other in antichain if other & mask != mask]
    antichain.append(mask)
    return True
