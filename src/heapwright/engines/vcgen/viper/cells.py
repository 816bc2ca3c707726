"""Reads over writes that need no solver. Z3 would decide them by cases on the aliasing of every two objects.

After `inhale acc(x.f) && acc(y.f); x.f := 1; y.f := 2`, the mask's cells are x and y, which must differ.
So the write to `y.f` leaves the heap's cell for x alone, and `x.f` is translated to 1.
"""

from __future__ import annotations

from heapwright.smt import terms

Args = tuple[str, ...]
Cells = dict[Args, str]


class Array(str):
    """The name of a heap or mask, with terms for some of its elements. A mask's cells are all distinct.

    They hold on the paths on which a state has this very object, and not wherever its name is used.
    """

    cells: Cells


def with_cells(name: str, cells: Cells) -> str:
    array = Array(name)
    array.cells = cells
    return array


def cells_of(array: str) -> Cells:
    return array.cells if isinstance(array, Array) else {}


def is_short(term: str) -> bool:
    """Whether it may be copied to each read."""
    return term[0] != "(" or terms.number(term) is not None


def beside(mask: str, amount: str) -> Cells:
    """The cells that cannot be a location of which `amount` more is held, since the sum would be over 1."""
    cells = cells_of(mask).items()
    return {
        args: held for args, held in cells if terms.less(terms.ONE, terms.plus(held, amount)) == terms.TRUE
    }


def after_write(heap: str, mask: str, args: Args, value: str) -> Cells:
    distinct = cells_of(mask) if args in cells_of(mask) else {}
    kept = {other: old for other, old in cells_of(heap).items() if other != args and other in distinct}
    return kept | {args: value} if is_short(value) else kept
