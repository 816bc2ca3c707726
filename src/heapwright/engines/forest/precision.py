"""How much the abstraction keeps. Each precision leaves finitely many forests over given boxes."""

from __future__ import annotations

from typing import Final, NamedTuple


class Precision(NamedTuple):
    #: States are collapsed only if their top cells hold the same data, and their ports lie in one order.
    data: bool = False
    #: States are collapsed only if their trees agree down to this height.
    height: int = 0
    #: A predicate for each pattern of data: states are collapsed only if their trees hold the same ones.
    patterns: bool = False
    #: A number that is not known keeps its place among the constants of the program.
    ranges: bool = False
    #: Numbers up to this size are exact, besides those that the program assigns.
    counts: int = 1
    #: Variables that will not be read again still point to their cells.
    dead_variables: bool = False


#: What is tried, in turn, while alarms are spurious.
REFINEMENTS: Final = (
    Precision(),
    Precision(data=True, ranges=True),
    Precision(data=True, height=1, ranges=True),
    Precision(data=True, height=1, patterns=True, ranges=True),
    Precision(data=True, height=2, patterns=True, ranges=True, counts=4),
    Precision(data=True, height=3, patterns=True, ranges=True, counts=16),
    Precision(data=True, height=6, patterns=True, ranges=True, counts=64),
)
