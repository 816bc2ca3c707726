"""An abstract state of a heap program: a three-valued structure, and what is kept beside it.

A variable is a unique unary predicate that is always in focus, so it is kept as the node that it
points to. Likewise a node's `Cell` is the value of a family of exclusive abstraction predicates.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from heapwright.engines.tvl.heap.values import ANY, Link, Number, Pointer, Value
from heapwright.engines.tvl.structure import Structure
from heapwright.forms.commands import HEAP
from heapwright.forms.flow import Flow
from heapwright.forms.types import Type

# Kinds of storage, besides those of `Allocate`.
LITERAL = "literal"
CONSTANT = "constant"  #: only its initialiser writes it
GHOST = "ghost"  #: no memory: it holds the place of a variable's number in the order of keys
LENT = "lent"  #: the caller's; as long as it is never freed, it is treated as a variable
DEAD = "dead"
REUSED = "reused"  #: dead, and a later block may have its address

Entry = tuple[int, int, Value | Link]  #: offset, size, content


class Cell(NamedTuple):
    """Only a cell that is no heap cell holds `Pointer`s. Such a cell is never summarised."""

    storage: str
    size: int
    entries: tuple[Entry, ...] = ()
    type: Type | None = None
    depth: int = -1  #: of the frame with which it dies
    origin: int = -1  #: which shape of the precondition it was in
    changed: tuple[int, ...] = ()  #: the offsets that were written since then, of those that are watched
    #: The links of a graph's cell that hold their values at entry. They never own, so that the forest
    #: is made of just the pointers that the program has displaced.
    resting: tuple[int, ...] = ()

    @property
    def type_name(self) -> str:
        return self.type.name if self.type else ""

    @property
    def is_dead(self) -> bool:
        return self.storage == DEAD or self.storage == REUSED

    @property
    def is_variable(self) -> bool:
        return self.storage not in (HEAP, DEAD, REUSED, GHOST)

    def targets(self) -> int:
        """The nodes that its `Pointer`s point to."""
        return (
            sum({1 << c.node for _, _, c in self.entries if isinstance(c, Pointer)})
            if self.is_variable
            else 0
        )

    def within(self, offset: int, size: int) -> list[Entry]:
        """The contents of a range, with the entries that it cuts trimmed."""
        found: list[Entry] = []
        for start, length, content in self.entries:
            low, high = max(start, offset), min(start + length, offset + size)
            if low < high:
                found.append((low, high - low, content if high - low == length or content == 0 else ANY))
        return found

    def written(self, offset: int, size: int, content: Value | Link) -> Cell:
        middle: list[Entry] = [] if content is None else [(offset, size, content)]
        end = offset + size
        return self._replace(entries=(*self.within(0, offset), *middle, *self.within(end, self.size - end)))

    def mapped(self, change: Callable[[int, Value], Value]) -> Cell:
        entries = tuple([(at, n, c if isinstance(c, Link) else change(at, c)) for at, n, c in self.entries])
        return self if entries == self.entries else self._replace(entries=entries)


#: A frame's depth and a register's index, or one of the depths below and a number.
Variable = tuple[int, int]
GLOBALS = -1
KEPT = -2  #: the values of parameters at entry
SNAPSHOTS = -3  #: other values that the contract needs; these keep no cell from leaking


class State:
    """`callers` have the index of their call, and `index` is the next command of `flow`."""

    __slots__ = ("structure", "cells", "variables", "callers", "flow", "index")

    def __init__(self, structure: Structure, flow: Flow) -> None:
        self.structure = structure
        self.cells: list[Cell] = []
        self.variables: dict[Variable, Value] = {}
        self.callers: tuple[tuple[Flow, int], ...] = ()
        self.flow = flow
        self.index = 0

    def copy(self, structure: Structure | None = None) -> State:
        other = State(structure or self.structure.copy(), self.flow)
        other.cells = self.cells[:]
        other.variables = self.variables.copy()
        other.callers = self.callers
        other.index = self.index
        return other

    def held(self, shallowest: int = SNAPSHOTS) -> Iterator[Value]:
        """The contents of registers and of variables in memory, in a fixed order."""
        pending = [self.variables[name] for name in sorted(self.variables) if name[0] >= shallowest]
        seen = set()
        for value in pending:
            yield value
            if isinstance(value, Pointer) and value.node not in seen and self.cells[value.node].is_variable:
                seen.add(value.node)
                pending += [c for _, _, c in self.cells[value.node].entries if not isinstance(c, Link)]

    def replace_number(self, symbol: int, value: Value) -> None:
        def change(_: object, old: Value) -> Value:
            return value if isinstance(old, Number) and old.symbol == symbol else old

        self.variables = {name: change(name, old) for name, old in self.variables.items()}
        self.cells = [cell.mapped(change) for cell in self.cells]

    def move_nodes(self, places: tuple[int, ...], structure: Structure) -> None:
        """Follows a renumbering of the structure."""

        def change(_: object, value: Value) -> Value:
            return Pointer(places[value.node], value.offset) if isinstance(value, Pointer) else value

        cells = dict(zip(places, self.cells, strict=True))
        self.cells = [
            cells[n].mapped(change) if cells[n].is_variable else cells[n] for n in range(structure.size)
        ]
        self.variables = {name: change(name, value) for name, value in self.variables.items()}
        self.structure = structure
