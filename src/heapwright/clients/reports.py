"""A faulty client as findings. The replay that confirms every fault first runs it as one program."""

from __future__ import annotations

from contextlib import suppress

from heapwright.analysis.open_checks import Place
from heapwright.budget import Budget
from heapwright.clients.blame import ClientFault
from heapwright.clients.callbacks import CLIENT
from heapwright.clients.library import Library
from heapwright.clients.scripts import script
from heapwright.forms.program import Function, Program
from heapwright.options import Options
from heapwright.result import Finding, GaveUp, Position, Step
from heapwright.semantics.counterexample import Confirmer, Counterexample
from heapwright.semantics.pictures import source_name
from heapwright.semantics.replay import Replay
from heapwright.semantics.witness import Witness

_LONGEST_RUN = 2_000_000
_SECONDS = 2.0
#: Of a long client, the calls at each end that a trace shows.
_SHOWN_CALLS = 4


def _run_of(library: Library, fault: ClientFault) -> tuple[Program, Witness]:
    """It goes on where the search did."""
    program, world = script(library, fault.world.steps), fault.world
    program.checks = program.checks._replace(leaks=fault.fault.id == "leak")
    passes_null = program.checks.leaks or fault.fault.message not in world.lapses
    return program, world.witness()._replace(passes_null=passes_null)


def is_replayed(library: Library, fault: ClientFault) -> bool:
    program, witness = _run_of(library, fault)
    with suppress(GaveUp):
        found = Replay(program, Budget(_SECONDS), witness).run(_LONGEST_RUN)
        return found is not None and found.id == fault.fault.id
    return False


def _position(function: Function) -> Position:
    """A model or a generated method has no line that the user could open."""
    return CLIENT if function.is_model else function.position


class Report:
    def __init__(
        self,
        library: Library,
        fault: ClientFault,
        program: Program,
        counterexample: Counterexample,
        options: Options,
    ) -> None:
        self._library, self.fault, self._program, self._options = library, fault, program, options
        self._text = library.listing(fault.world.steps)
        self.finding = self._told(counterexample.finding)
        self._counterexample = counterexample._replace(finding=self.finding)

    @staticmethod
    def of(library: Library, fault: ClientFault, options: Options) -> list[Report]:
        """A call that loses blocks at several places has several."""
        (program, witness), is_leak = _run_of(library, fault), fault.fault.id == "leak"
        confirmer, reports = Confirmer(program, Budget(_SECONDS)), list[Report]()
        confirmer.draws = options.pictures
        with suppress(GaveUp):
            for passed in range(fault.world.leaks if is_leak else 1):
                found = confirmer.replayed(witness._replace(passed_leaks=passed), _LONGEST_RUN)
                if found is None or (passed and found.finding.id != "leak"):
                    break
                reports.append(Report(library, fault, program, found, options))
        return reports

    @property
    def cause(self) -> object:
        """Equal for the reports of one fault, whichever client meets it."""
        fault = self.fault
        if fault.is_indirect:
            return fault.operation, fault.broken
        return self.finding[:2], None if fault.fault.id == "leak" else fault.cause

    def _told(self, finding: Finding) -> Finding:
        """The trace has each call of the client, and all that the last one did."""
        steps = self.fault.world.steps
        last = steps[-1].operation.function
        start = self._last_call(finding.trace)
        inside = [step for step in finding.trace[start:] if step.position.file]
        after = {step.text: step.picture for step in finding.trace if not step.position.file}
        calls = [
            Step(
                _position(last if step.operation.pattern else step.operation.function),
                line,
                after.get(str(number)),
                _SHOWN_CALLS <= number < len(steps) - _SHOWN_CALLS and not step.failed,
            )
            for number, (step, line) in enumerate(zip(steps, self._text.calls, strict=True))
        ]
        calls[-1] = calls[-1]._replace(picture=finding.trace[start].picture if inside else finding.picture)
        facts = [note for note in finding.notes[:1] if not note.startswith("smallest")]
        finding = finding._replace(trace=(*calls, *inside), notes=(*facts, f"client: {self._text.summary()}"))
        if finding.position.file:
            return finding
        message = f"`{last.name}` loses the last pointer to a block"
        if steps[-1].dangling >= 0:
            message = f"`{last.name}` returns a pointer to memory whose lifetime has ended"
        elif finding.id != "leak":
            message = f"`{last.name}` hands a callback a pointer that it cannot use"
        return finding._replace(position=last.position, message=message)

    def _last_call(self, trace: tuple[Step, ...]) -> int:
        """The index of its first step. Each call before it is one step, whose text is its number."""
        name = source_name(self.fault.world.steps[-1].operation.function)
        own = [(index, step.text) for index, step in enumerate(trace) if not step.position.file]
        starts = [index for index, text in own if text.startswith(f"{name}(")]
        return max(starts or [index + 1 for index, text in own if text.isdigit()], default=0)

    def place(self, fault: ClientFault) -> Place:
        """The check at which the function that is to blame has its fault."""
        operation, position = fault.operation, self.finding.position
        is_inside = not fault.is_indirect and self.finding.id != "leak"
        functions = self._library.functions_of(operation) if is_inside else []
        places = ((f.name, command) for f in functions for command in f.code if command.position == position)
        return next(places, (operation.name, None))

    def _breach(self) -> str:
        fault = self.fault
        failed = fault.world.steps[fault.culprit].failed
        when = f"after a failed {'call of ' + failed if '`' in failed else 'allocation'}, " * bool(failed)
        what = f"breaks the invariant: {fault.broken}" if fault.broken else "leaves an object broken"
        return (
            f"{when}`{fault.operation.name}` {what}; `{fault.world.steps[-1].operation.name}` trips over that"
        )

    def findings(self) -> list[Finding]:
        if not self.fault.is_indirect:
            return [self.finding]
        position = self.fault.operation.function.position
        return [Finding("invariant", position, self._breach(), fault=self.finding.id), self.finding]

    def as_misuse(self, requires: str) -> Finding:
        finding, name = self.finding, self.fault.operation.name
        need = f"`{name}` needs a precondition"
        notes = (f"it is proved under /*@ requires client: {requires}; */",) if requires else ()
        cause = f"{self._breach()}, and " if self.fault.is_indirect else ""
        message = f"{need}: {cause}{finding.message}"
        return finding._replace(
            id="needs-precondition", message=message, notes=(*finding.notes, *notes), fault=finding.id
        )

    def reproducer(self) -> str:
        return self._text.reproducer(self._program, self._counterexample, self._options)
