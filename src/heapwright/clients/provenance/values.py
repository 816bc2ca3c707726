"""A value is the set of its origins, each with a shift or a factor."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from heapwright.clients.usage import (
    Derived,
    Origin,
    Value,
)

LONGEST_PATH = 2
MOST_ORIGINS = 24
NONE: Value = frozenset()
FRESH = Origin("fresh")
NO_LIMIT = Origin("no limit", (), True)
PRODUCT = Origin("product", (), True)


class Counter(NamedTuple):
    """The root of a value that a loop steps on."""

    register: int


@dataclass(frozen=True)
class Doubled:
    """The root of a value that a loop multiplies, as when it rounds a capacity up."""

    register: int


class Local(NamedTuple):
    """The root of the address of a variable."""

    register: int


def joined(one: Value, other: Value) -> Value:
    """An origin keeps the first constant that it has, so that a pointer that walks comes to rest."""
    known = {origin for origin, _ in one}
    return one | {(origin, None if origin in known else shift) for origin, shift in other - one}


def counters(value: Value) -> set[Origin]:
    return {origin for origin, _ in value if isinstance(origin.root, Counter)}


def pointers(value: Value) -> list[Derived]:
    return [each for each in value if not each[0].is_number and not isinstance(each[0].root, Counter)]


def numbers(value: Value) -> Value:
    return frozenset(each for each in value if each[0].is_number)


def moved(value: Value, step: int | None) -> Value:
    return frozenset(
        each if each[0].is_number else (each[0], None if step is None or each[1] is None else each[1] + step)
        for each in value
    )
