"""How much the abstraction keeps. Each precision leaves finitely many forests over given boxes."""

from __future__ import annotations

from typing import Final, NamedTuple


class Precision(NamedTuple):
    #: States are collapsed only if they hang below the same field of another kind of cell.
    contexts: bool = False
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


_FINER: Final = Precision(contexts=True, data=True, ranges=True)

#: What is tried, in turn, while alarms are spurious.
PRECISIONS: Final = (
    Precision(),
    _FINER,
    _FINER._replace(height=1),
    _FINER._replace(height=1, patterns=True),
    _FINER._replace(height=2, patterns=True, counts=4),
    _FINER._replace(height=3, patterns=True, counts=16),
    _FINER._replace(height=6, patterns=True, counts=64),
)
