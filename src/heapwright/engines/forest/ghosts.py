# compiled: forest
"""The keys of ghost fields. They are folded into boxes as real fields are, but no command reads them."""

from __future__ import annotations

from typing import Final

#: Which shape of the precondition the cell was in.
ENTRY: Final = -1
#: In a placeholder, the tree that the cell is in.
TREE: Final = -2


def old_key(offset: int) -> int:
    """The pointer that the field held at entry."""
    return -4 * offset - 5


def unchanged_key(offset: int) -> int:
    """It is there until the field is written, and holds the field's size."""
    return -4 * offset - 6


def unchanged_offset(key: int) -> int:
    """The inverse of `unchanged_key`, or -1 for any other key."""
    return (-key - 6) // 4 if key <= -6 and -key % 4 == 2 else -1


def order_key(offset: int) -> int:
    """The possible orders of the cell's key and the key of the cell that the field points to."""
    return -4 * offset - 7
