"""One attempt of `hrg`: the state space of one task, under one grammar, at one precision.

The grammar comes from the program's types, or from the shapes of its contract. The states in which the
function returns are checked for leaks, and against the contract, during the separate pass.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from heapwright.analysis.scalars import constants_in
from heapwright.analysis.task import Alarm, Task
from heapwright.budget import Budget
from heapwright.contracts.labels import labels_of
from heapwright.engines.hrg.configurations import Configuration
from heapwright.engines.hrg.derivation import Deriver, Roles, structs_of
from heapwright.engines.hrg.exploration import Exploration
from heapwright.engines.hrg.labelling import Labeller
from heapwright.engines.hrg.machine import Machine, Outcome, Precision
from heapwright.engines.hrg.specialisation import Specialiser
from heapwright.forms.commands import Access
from heapwright.forms.program import Program
from heapwright.forms.types import POINTER
from heapwright.numeric.ranges import Regions
from heapwright.semantics.access import Fault
from heapwright.semantics.memory import State, key_of

if TYPE_CHECKING:
    from heapwright.engines.hrg.contract import Contract

_MOST_CONSTANTS = 24
_LARGEST_EXACT = 1024


class Analysis(Exploration):
    def __init__(self, task: Task, precision: Precision, roles: Roles, budget: Budget) -> None:
        self.task = task
        self.contract: Contract | None = None
        self.final: set[int] = set()  #: the states from which a run ends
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
        self.grammar = specialiser.grammar
        selectors = _selectors_of(program) | {key for _, key in self.grammar.selectors}
        labeller = Labeller(Regions(constants, _LARGEST_EXACT * precision.is_exact), selectors)
        for owner, link, key in labels.orders:
            keys = {field.offset: key_of(field.offset, field.type) for field in owner.scalars()}
            labeller.orders += [(keys[link], keys[key])] if link in keys and key in keys else []
        self.machine = Machine(program, labeller, self.grammar.backward, precision, budget)
        for family, name in enumerate(self.grammar.families):
            if name.startswith("<"):
                self.machine.families[specialiser.types[name]] = family
        if obligation is None:
            self.starts = [self.machine.boot(task.function)]
            self.starts[0].held = (0,)
        else:
            self.contract = contract.Contract(obligation, specialiser, self.machine, labels)
            self.starts = self.contract.starts(task.function)
        super().__init__(self.machine, self.starts)

    def before_check(self) -> None:
        """Returns are judged in the separate pass, which meets each state once, in its final form."""
        self.domain.on_outcome = self._check_ends

    def _check_ends(self, source: Configuration, outcome: Outcome) -> None:
        for state in outcome.returned:
            self._check_return(state)
        if outcome.returned or outcome.stopped:
            self.final.add(source.index)

    def edges(self) -> list[tuple[int, int]]:
        assert self.check is not None
        rows = enumerate(self.check.successors)
        return [(source, target) for source, targets in rows for target in dict.fromkeys(targets)]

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
