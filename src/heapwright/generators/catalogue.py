"""The families of the library, and the files that generate them."""

from __future__ import annotations

import os
from typing import NamedTuple

LIBRARY = os.path.join(os.path.dirname(__file__), "library")
LARGEST_SIZE = 1_000_000


class Family(NamedTuple):
    description: str
    has_bound: bool  #: it takes k as well as n
    is_revised: bool  #: `library/NAME.c` generates it by suffix revision
    base: str = ""  #: `library/filtered/NAME.c` generates it by filtering this family


FAMILIES = {
    "fct": Family("functions from N elements to K", True, True),
    "endofct": Family("functions from N elements to themselves", False, True),
    "subset": Family("subsets of N elements, as zeros and ones", False, True),
    "rgf": Family("each value at most one above the one before it (Catalan)", False, True, "endofct"),
    "rgf_max": Family(
        "each value at most one above all before it: set partitions (Bell)", False, True, "endofct"
    ),
    "sorted": Family("N values below K that never decrease", True, True, "fct"),
    "comb": Family("K values chosen out of N, in increasing order", True, True, "fct"),
    "perm": Family("permutations", False, True, "fct"),
    "inj": Family("injections from N elements to K", True, False, "fct"),
    "surj": Family("surjections from N elements onto K", True, False, "fct"),
    "endoinj": Family("permutations, as the injective endofunctions", False, False, "endofct"),
    "endosurj": Family("permutations, as the surjective endofunctions", False, False, "endofct"),
    "invol": Family("permutations that are their own inverse", False, False, "perm"),
    "derang": Family("permutations with no fixed point", False, False, "perm"),
}


def source_of(name: str, by_filtering: bool = False) -> str:
    if name not in FAMILIES:
        raise ValueError(f"there is no family {name!r}; choose from: {', '.join(FAMILIES)}")
    family = FAMILIES[name]
    if by_filtering and not family.base:
        raise ValueError(f"{name} is no part of another family, so it cannot be filtered out of one")
    return os.path.join(
        LIBRARY, *([] if family.is_revised and not by_filtering else ["filtered"]), f"{name}.c"
    )


def locate(name: str, n: int, k: int | None, by_filtering: bool) -> tuple[str, int, int]:
    """The generator's file, the length of its arrays, and the bound of their values."""
    path = source_of(name, by_filtering)
    if k is not None and not FAMILIES[name].has_bound:
        raise ValueError(f"{name} takes only one size")
    if name == "comb":
        if k is None:
            raise ValueError("comb needs two sizes: it chooses K values out of N")
        return path, k, n
    return path, n, n if k is None else k
