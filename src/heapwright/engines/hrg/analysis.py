"""One state space: that of one task, under one grammar, at one precision."""

from __future__ import annotations

from typing import TYPE_CHECKING

from heapwright.analysis.scalars import constants_in
from heapwright.analysis.task import Alarm, Task
from heapwright.budget import Budget
from heapwright.contracts.labels import labels_of
from heapwright.engines.hrg.derivation import Deriver, Roles, structs_of
from heapwright.engines.hrg.exploration import Exploration
from heapwright.engines.hrg.labelling import Labeller
from heapwright.engines.hrg.machine import Machine, Precision
from heapwright.engines.hrg.regions import Regions
from heapwright.engines.hrg.specialisation import Specialiser
from heapwright.forms.commands import Access
from heapwright.forms.program import Program
from heapwright.forms.types import POINTER
from heapwright.semantics.access import Fault
from heapwright.semantics.memory import State, key_of

if TYPE_CHECKING:
    from heapwright.engines.hrg.contract import Contract

_MOST_CONSTANTS = 24
_LARGEST_EXACT = 1024


class Analysis:
    def __init__(self, task: Task, precision: Precision, roles: Roles, budget: Budget) -> None:
        self.task = task
        self.contract: Contract | None = None
        self.successors: list[list[int]] = []
        self.final: set[int] = set()
        program, obligation, labels = task.program, task.obligation, labels_of(task)
        tested, copied = constants_in(program)
        constants = list(dict.fromkeys([0, 1, *tested, *copied]))[:_MOST_CONSTANTS]
        if obligation is None:
            deriver = Deriver(structs_of(program), roles, {})
            specialiser = Specialiser(deriver.definitions, deriver.types, budget)
        else:
            from heapwright.engines.hrg import contract, declared

            specialiser = declared.specialised(obligation, structs_of(program), roles, budget)
            constants += contract.constants_of(obligation)
        self._specialiser, self.grammar = specialiser, specialiser.grammar
        selectors = _selectors_of(program) | {key for _, key in self.grammar.selectors}
        labeller = Labeller(Regions(constants, _LARGEST_EXACT * precision.is_exact), selectors)
        for owner, link, key in labels.orders:
            keys = {field.offset: key_of(field.offset, field.type) for field in owner.scalars()}
            labeller.orders += [(keys[link], keys[key])] if link in keys and key in keys else []
        self.machine = Machine(program, labeller, self.grammar.backward, precision)
        self.machine.budget = budget
        for family, name in enumerate(self.grammar.families):
            if name.startswith("<"):
                self.machine.families[specialiser.types[name]] = family
        if obligation is None:
            self.starts = [self.machine.boot(task.function)]
            self.starts[0].held = (0,)
        else:
            self.contract = contract.Contract(obligation, specialiser, self.machine, labels)
            self.starts = self.contract.starts(task.function)
        self.exploration: Exploration | None = None

    def explore(self, budget: Budget) -> Exploration:
        self.machine.budget = self._specialiser.budget = budget
        if self.exploration is None:
            self.exploration = Exploration(self.machine, self.starts)
        self.exploration.settle()
        return self.exploration

    def verify(self, budget: Budget) -> Exploration:
        """Runs each state of the fixpoint once more, and checks those that return."""
        exploration = self.explore(budget)
        exploration.initial()
        for configuration in exploration.states[len(self.successors) :]:
            outcome, targets = exploration.transitions(configuration)
            for state in outcome.returned:
                self._check_return(state)
            if outcome.returned or outcome.stopped:
                self.final.add(configuration.index)
            self.successors.append(list(dict.fromkeys(targets)))
        return exploration

    def _check_return(self, state: State) -> None:
        try:
            if self.contract:
                self.contract.check_return(state)
            else:
                state.held = state.held[:1]
                self.machine.check_end(state)
        except Fault as fault:
            raise Alarm(fault.id, self.task.function.position) from None


def _selectors_of(program: Program) -> set[int]:
    code = [command for function in program.functions.values() for command in function.code]
    return {key_of(c.offset, c.type) for c in code if isinstance(c, Access) and c.type.kind == POINTER}
