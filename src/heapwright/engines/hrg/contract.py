"""A function under contract: where its runs start, and what is checked where they return."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from heapwright.contracts.labels import Labels
from heapwright.engines.hrg.exploration import Exploration
from heapwright.engines.hrg.goals import Checker
from heapwright.engines.hrg.machine import Machine
from heapwright.engines.hrg.reading import Reader, at_entry
from heapwright.engines.hrg.specialisation import Specialiser
from heapwright.engines.hrg.starts import Starter
from heapwright.forms.obligation import CELL, NUMBER, Obligation
from heapwright.forms.program import Function
from heapwright.semantics.memory import Pointer, State, key_of


def constants_of(obligation: Obligation) -> list[int]:
    return [
        path.number for path in (*obligation.paths(), *obligation.requires.paths()) if path.base == NUMBER
    ]


class Contract:
    def __init__(
        self, obligation: Obligation, specialiser: Specialiser, machine: Machine, labels: Labels
    ) -> None:
        self.obligation = obligation
        self.reader = Reader(machine)
        self.doubts: dict[str, str] = {}  #: by the name of the goal
        self._machine = machine
        self._starter = Starter(obligation, specialiser, self.reader)
        self._checker = Checker(obligation, specialiser, self.reader)
        hops = [hop for path in obligation.paths() for hop in path.hops if hop.is_old]
        machine.labeller.old_links = list(labels.old_links)
        machine.labeller.old_numbers = sorted(
            {key_of(hop.offset, hop.type) for hop in hops if hop.offset in labels.old_numbers}
        )

    def starts(self, function: Function) -> list[State]:
        states = self._starter.starts(function)
        for prefix in dict.fromkeys(map(at_entry, self.obligation.paths())):
            if prefix is not None and prefix.base != CELL:
                states = self.reader.keep(states, prefix)
        return states

    def check_return(self, state: State) -> None:
        for case, roots in self._machine.cases(state, self._roots):
            case.held = (case.held[0], case.held[-1], *roots)
            self._machine.check_end(case)
        for goal in self.obligation.goals:
            if goal.name not in self.doubts and (doubt := self._checker.doubt(goal.claim, state)):
                self.doubts[goal.name] = doubt

    def _roots(self, state: State) -> list[object]:
        return [self.reader.value(state, root) for root in self.obligation.roots]

    def endless(self, starts: list[State]) -> Iterator[State]:
        """The start configurations from which no run ends, even in the abstraction.

        Each is explored alone, up to its first final state, since a join with another would hide that.
        """
        for start in starts:
            for case, _ in self._machine.cases(start, partial(self._order_first_keys, list(start.blocks))):
                if not Exploration(self._machine, [case]).can_end():
                    yield case

    def _order_first_keys(self, nodes: list[int], state: State) -> None:
        for link, key in self._machine.labeller.orders[:1]:
            for cells in [state.blocks[node].cells for node in nodes]:
                target = cells.get(link)
                if isinstance(target, Pointer) and key in cells and key in state.blocks[target.block].cells:
                    self._machine.compare(state, "<=", cells[key], state.blocks[target.block].cells[key])
