"""The values that a contract speaks of, read from a state by unfolding the cells on the way.

To read `x->next->key`, the first two cells of `x` are taken out of their tree. Each may have several forms,
so a question about a state has one answer for each of its `cases`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from typing import TypeVar

from heapwright.engines.forest.ghosts import ENTRY, old_key, unchanged_key
from heapwright.engines.forest.machine import Machine
from heapwright.engines.forest.pieces import Piece
from heapwright.forms.obligation import (
    CELL,
    GLOBAL,
    NUMBER,
    PARAMETER,
    RESULT,
    Compare,
    Entry,
    Hop,
    Path,
    Within,
)
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import Pointer, State

T = TypeVar("T")


def cases(machine: Machine, state: State, action: Callable[[State], T]) -> Iterator[tuple[State, T]]:
    """Splits a copy of the state as far as the action needs, and gives each case with its answer."""
    waiting = [state.copy()]
    while waiting:
        case = waiting.pop()
        machine.budget.spend(5)
        outer, machine.pending = machine.pending, waiting
        try:
            answer = action(case)
        except Infeasible:
            continue
        finally:
            machine.pending = outer
        yield case, answer


class Values:
    """A value is None where it is not known, or where reading it would be a fault."""

    def __init__(self, machine: Machine, state: State, parameters: dict[int, object]) -> None:
        self.machine = machine
        self.state = state
        self.parameters = parameters
        self.result: object = None
        self.cell: Pointer | None = None

    def of(self, path: Path) -> object:
        bases = {
            NUMBER: path.number,
            PARAMETER: self.parameters.get(path.number),
            RESULT: self.result,
            GLOBAL: Pointer(path.number, 0),
            CELL: self.cell,
        }
        value = bases.get(path.base)
        for hop in path.hops:
            value = self.machine.loaded(self.state, self._read(value, hop))
        return value

    def _read(self, address: object, hop: Hop) -> object:
        try:
            pointer = self.machine.checked(self.state, address, hop.offset, hop.type.size, "reads")
        except Fault:
            return None
        if hop.is_old:
            cells = self.state.blocks[pointer.block].cells
            offset = self.machine.position_of(self.state, pointer) + hop.offset
            if old_key(offset) in cells and hop.type.size == self.machine.size_type.size:
                return cells[old_key(offset)]
            if cells.get(unchanged_key(offset)) != hop.type.size:
                return None
        return self.machine.load(self.state, pointer, hop.offset, hop.type)

    def decide(self, atom: Hashable) -> bool | None:
        if isinstance(atom, Within):
            return self._is_within(atom)
        if (
            not isinstance(atom, Compare)
            or not isinstance(atom.left, Path)
            or not isinstance(atom.right, Path)
        ):
            return None
        left, right = self.of(atom.left), self.of(atom.right)
        if left is None or right is None:
            return None
        return self.machine.compare(self.state, atom.operator, left, right)

    def _is_within(self, atom: Within) -> bool | None:
        element = self.of(atom.element)
        if not isinstance(element, Pointer) or element.offset or not self.state.blocks[element.block].alive:
            return False if element == 0 else None
        self.machine.unfold(self.state, element.block)
        if isinstance(atom.nodes, Entry):
            return self.state.blocks[element.block].cells.get(ENTRY) in atom.nodes.shapes
        roots = [self.of(root) for root in atom.nodes.roots]
        if any(piece.top == element.block for piece in self.reached(roots, True)):
            return True
        is_possible = any(piece.top == element.block for piece in self.reached(roots, False))
        return None if is_possible or None in roots else False

    def reached(self, roots: list[object], surely: bool) -> list[Piece]:
        normaliser = self.machine.normaliser
        pieces = normaliser.reader.pieces(self.state)
        owners = {name: piece for piece in pieces for name in piece.owns}
        normaliser.reachability.mark(
            owners, [root.block for root in roots if isinstance(root, Pointer)], surely
        )
        return [piece for piece in pieces if piece.is_reached]
