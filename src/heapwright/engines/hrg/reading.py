"""Reads the paths of a contract in a state, and decides its atoms. Each read may split the state."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final

from heapwright.engines.hrg.machine import Machine
from heapwright.engines.hrg.reachability import Reach, nodes_in
from heapwright.forms import obligation
from heapwright.forms.obligation import (
    CELL,
    GLOBAL,
    NUMBER,
    PARAMETER,
    REGISTER,
    Compare,
    Entry,
    Path,
    Within,
)
from heapwright.semantics.access import Fault
from heapwright.semantics.memory import Pointer, State

#: The value of a variable that is unassigned or out of scope. Other reads that have no value give None.
_UNASSIGNED: Final = object()


def at_entry(path: Path) -> Path | None:
    """The part of a path that is read at entry, if there is one."""
    prefix = path.old_prefix()
    return prefix if path.base in (PARAMETER, CELL) or (path.base == GLOBAL and prefix.hops) else None


class Reader:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.places: dict[Path, int] = {}  #: where `State.held` keeps each value that was read at entry

    def keep(self, states: list[State], path: Path) -> list[State]:
        """Reads the path in states at entry, and holds its value from then on."""
        now = path.dated(is_old=False)
        cases = [case for state in states for case in self.machine.cases(state, lambda s: self.value(s, now))]
        return self.hold(path, cases)

    def hold(self, path: Path, cases: list[tuple[State, object]]) -> list[State]:
        self.places[path] = 1 + len(self.places)
        for state, value in cases:
            state.held = (*state.held, value)
        return [state for state, _ in cases]

    def value(self, state: State, path: Path) -> object:
        prefix = at_entry(path)
        if prefix is not None and prefix in self.places:
            value, hops = state.held[self.places[prefix]], path.hops[len(prefix.hops) :]
        else:
            value, hops = self._base(state, path), path.hops
        for hop in hops:
            if hop.is_old or not isinstance(value, Pointer):
                return None
            try:
                pointer = self.machine.checked(state, value, hop.offset, hop.type.size, "reads")
            except Fault:
                return None
            value = self.machine.load(state, pointer, hop.offset, hop.type)
        return value

    def _base(self, state: State, path: Path) -> object:
        if path.base == NUMBER:
            return path.number
        if path.base == GLOBAL:
            return Pointer(path.number, 0)
        if not state.frames:
            return state.held[-1] if path.base == obligation.RESULT else None
        frame = state.frames[0]
        if path.base == PARAMETER:  # Later reads find it in `places`.
            return self.machine.evaluate(state, frame.flow.function.registers[path.number])
        if path.base == CELL:
            return state.held[self.places[Path(CELL)]]
        if path.base == REGISTER:
            return _UNASSIGNED if frame.registers[path.number] is None else frame.registers[path.number]
        return None

    def decide(self, state: State, atom: Hashable) -> bool | None:
        if isinstance(atom, Within):
            return self._is_within(state, atom)
        if (
            not isinstance(atom, Compare)
            or not isinstance(atom.left, Path)
            or not isinstance(atom.right, Path)
        ):
            return None
        left, right = self.value(state, atom.left), self.value(state, atom.right)
        if left is _UNASSIGNED or right is _UNASSIGNED:
            is_decided = atom.operator in ("==", "!=") and nodes_in([left, right])
            return atom.operator == "!=" if is_decided else None
        return (
            None if left is None or right is None else self.machine.compare(state, atom.operator, left, right)
        )

    def reach(self, state: State, nodes: obligation.Reach) -> Reach | None:
        values = [self.value(state, root) for root in nodes.roots]
        return None if None in values or _UNASSIGNED in values else Reach(state, nodes_in(values))

    def _is_within(self, state: State, atom: Within) -> bool | None:
        element = self.value(state, atom.element)
        if not isinstance(element, Pointer):
            # `requires` may say that a number which it leaves open is the address of some cell.
            return False if element is _UNASSIGNED or element == 0 else None
        if element.offset or element.index or not state.blocks[element.block].alive:
            return None
        if isinstance(atom.nodes, Entry):
            self.machine.concretise(state, element)
            return self.machine.origins(state, element.block) <= set(atom.nodes.shapes)
        reach = self.reach(state, atom.nodes)
        return element.block in reach.numbers if reach and reach.is_exact else None
