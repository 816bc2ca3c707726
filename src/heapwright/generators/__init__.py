"""Structured arrays in lexicographic order, for bounded-exhaustive tests (Genestier, Giorgetti and Petiot).

    from heapwright.generators import arrays

    @pytest.mark.parametrize("order", arrays("perm", 5))
    def test_sort(order): ...

Each iterator runs the C of `library/`, which is proved, after translating it to Python.
"""

from __future__ import annotations

from collections.abc import Iterator

from heapwright.generators.catalogue import FAMILIES, LIBRARY, locate
from heapwright.generators.running import load

__all__ = ["FAMILIES", "LIBRARY", "arrays", "count", "load"]


def arrays(
    family: str, n: int, k: int | None = None, *, by_filtering: bool = False
) -> Iterator[tuple[int, ...]]:
    """Each array of length n, with values below k (by default n). `comb` chooses k values out of n."""
    path, length, bound = locate(family, n, k, by_filtering)
    return load(path).arrays(length, bound)


def count(family: str, n: int, k: int | None = None, *, by_filtering: bool = False) -> int:
    """How many arrays there are, found by generating them."""
    path, length, bound = locate(family, n, k, by_filtering)
    return load(path).count(length, bound)
