"""A question in WS1S or WS2S: does the formula hold for all values of its free variables?"""

from __future__ import annotations

from typing import NamedTuple

from heapwright.automata.formula import Formula
from heapwright.result import Position


class Variable(NamedTuple):
    name: str
    order: int  #: 0 for a truth value, 1 for a position, 2 for a set of positions
    number: int


class Problem(NamedTuple):
    on_trees: bool
    formula: Formula
    variables: list[Variable]
    universes: dict[str, str]  #: the path to the root of each named subtree
    position: Position
    notes: tuple[str, ...]
