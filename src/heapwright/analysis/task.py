"""What a shape engine is asked, and how it answers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from heapwright.budget import Budget, OutOfSteps
from heapwright.forms.program import Function, Program
from heapwright.options import Options
from heapwright.records import NamedTuple
from heapwright.result import Finding, GaveUp, Position, Result

if TYPE_CHECKING:
    from heapwright.forms.obligation import Annotations, Obligation


class Task(NamedTuple):
    """Show that no run of the program's initialiser and then `function` has a fault of `program.checks`.

    With an `obligation`, runs start as that says instead, and its goals are to be proved too.
    """

    program: Program
    function: Function
    options: Options
    obligation: Obligation | None = None
    annotations: Annotations | None = None  #: there whenever `obligation` is


class Alarm(GaveUp):
    """An abstract run has a fault. It may be spurious, so it is never shown as a finding."""

    def __init__(self, id: str, position: Position) -> None:
        super().__init__(f"a possible {id} could not be ruled out", position)
        self.id = id
        self.position = position


class Refining(OutOfSteps):
    """The steps are spent, and a coarser abstraction has already given an alarm."""


def all_cut_off(first: Position) -> Finding:
    message = (
        "every run is cut off, here or elsewhere, by `abort`, a trap or an assumption; a proof would be empty"
    )
    return Finding("vacuous", first, message)


class Prover(Protocol):
    """`engines/NAME/prover.py` has a class `Prover` of this form."""

    def __init__(self, task: Task) -> None: ...

    def run(self, budget: Budget) -> Result:
        """Returns `proved`, with statistics and, if the options ask for them, invariants.

        After `OutOfSteps` it may be called again with a larger budget, and then resumes or starts
        over. Any other `GaveUp`, such as an `Alarm`, is final. Before it returns, it checks by a
        separate pass that its invariant is inductive. If it sees that every run is cut off, it may
        return `failed` with `all_cut_off`.

        Under an obligation, `proved` says only that no run has a fault, and `Result.functions` holds a
        `Goal.part` for each goal. A goal that is beyond the engine is no reason to give up the others.
        """
