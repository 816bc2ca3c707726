"""Finds a run that never ends although no state of it repeats, as when a list or a number grows forever.

Every input is given one constant. If a concrete run then takes long, `sl` tries to prove that the program
with that input has no way to end. Its invariant is a recurrent set, after Chen, Cook, Fuhs, Nimkar
and O'Hearn.
"""

from __future__ import annotations

from collections import Counter

from heapwright.analysis.slicing import sliced, with_code
from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.engines.sl.prover import never_ends
from heapwright.engines.sl.survey import Survey
from heapwright.forms.commands import Assign, Branch, Command, Input
from heapwright.forms.expressions import Binary, Choice, Constant
from heapwright.forms.program import Function
from heapwright.forms.types import INT
from heapwright.semantics.counterexample import Confirmer, Counterexample
from heapwright.semantics.witness import Witness

_LONG_RUN = 12_000
_MOST_INPUTS = 12


def endless_run(task: Task, confirmer: Confirmer, budget: Budget) -> Counterexample | None:
    task = sliced(task)
    tested = sorted(Survey(task.program).thresholds, key=abs)
    for value in list(dict.fromkeys([0, 1, -1, *tested]))[:_MOST_INPUTS]:
        witness = Witness(inputs=(value,), cycle=0, is_endless=True)
        run = confirmer.replay(witness, budget)
        if run.run(_LONG_RUN) is not None:
            return confirmer.replayed(witness, _LONG_RUN)
        late = Counter(run.cycles.heads[len(run.cycles.heads) // 2 :])
        recurring = [place for place, count in late.items() if count > 1]
        if recurring and run.state.frames and _is_endless(task, value, budget):
            witness = witness._replace(recurs_at=min(recurring, key=late.__getitem__))
            return confirmer.replayed(witness, _LONG_RUN)
        if not run.inputs:
            break
    return None


def _is_endless(task: Task, value: int, budget: Budget) -> bool:
    def code_of(function: Function, _: object) -> list[Command]:
        return [_given(command, value, function.is_model) for command in function.code]

    return never_ends(with_code(task, code_of), budget)


def _given(command: Command, value: int, is_model: bool) -> Command:
    """The command in a run where each input of the user's is the value."""
    if is_model:
        return command
    new: Command
    if isinstance(command, Input) and command.source and command.target is not None:
        new = Assign(command.target, Constant(command.target.type.wrap(value), command.target.type))
    elif isinstance(command, Branch) and isinstance(command.condition, Choice):
        new = Branch(Binary("!=", Constant(int(value != 0), INT), Constant(0, INT), INT))
        new.otherwise = command.otherwise
    else:
        return command
    new.position, new.next = command.position, command.next
    return new
