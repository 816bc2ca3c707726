"""Reads a faulty client: whom to blame, whether it is misuse, and how to tell it."""

from __future__ import annotations

from heapwright.engines.bounded.clients import ClientNarrator, PublicCall
from heapwright.forms.types import INTEGER, Type
from heapwright.result import Finding, Step
from heapwright.semantics.counterexample import Counterexample
from heapwright.semantics.memory import Pointer
from heapwright.semantics.regularities import regularities


class ClientFault:
    def __init__(
        self,
        counterexample: Counterexample,
        narrator: ClientNarrator,
        headers: list[Type],
        text: str,
        non_invariants: set[str],
    ) -> None:
        """`non_invariants` are facts that sound containers break too."""
        self.counterexample = counterexample
        self.text = text  #: the client, with the switches as they were
        self._narrator = narrator
        self.calls = narrator.calls
        finding = counterexample.finding
        self.is_in_client = finding.position.file == narrator.program.file
        #: Code alone cannot tell any other fault from misuse.
        is_plain = finding.id == "leak" or any(counterexample.witness.failures)
        self.is_fickle = narrator.is_fickle
        self.is_certain = is_plain and not self.is_fickle
        self._breaker, self.broken = self._find_breaker(headers, non_invariants)
        self.culprit = self._breaker.function

    def _find_breaker(self, headers: list[Type], non_invariants: set[str]) -> tuple[PublicCall, str]:
        """The first call after which a fact that had always held is false, and stays so."""
        history: dict[tuple[int, str], list[tuple[int, bool]]] = {}
        for index, call in enumerate(self.calls if self.is_in_client else self.calls[:-1]):
            for number, type in self._narrator.types.items():
                block = call.after.blocks.get(number) if call.after else None
                if call.after and type in headers and block is not None and block.alive:
                    for fact, holds in regularities(call.after, number, type).items():
                        history.setdefault((number, fact), []).append((index, holds))
        breaks = []
        for (_, fact), values in history.items():
            held = [index for index, holds in values if holds]
            failed = [index for index, holds in values if not holds]
            if held and failed and held[-1] < failed[0] and fact not in non_invariants:
                breaks.append((failed[0], fact))
        index, fact = min(breaks, default=(-1, ""))
        return self.calls[index], fact

    def repeats_culprit(self) -> bool:
        return sum(call.function is self.culprit for call in self.calls) > 1

    def cause(self) -> tuple[str, ...]:
        """The functions that were called up to the culprit, in the order of their first call."""
        calls = self.calls[: self.calls.index(self._breaker) + 1]
        return tuple(dict.fromkeys(call.function.name for call in calls))

    def steps(self) -> tuple[Step, ...]:
        """Each public call, and all that the last one did."""
        trace = self.counterexample.finding.trace
        file = self._narrator.program.file
        named = self._narrator.named
        steps = []
        for call in self.calls:
            values = (
                self._narrator.show(v, p.type)
                for v, p in zip(call.arguments, call.function.parameters, strict=False)
            )
            picture = trace[call.step].picture if call.step < len(trace) else None
            steps.append(
                Step(call.function.position, named(f"{call.function.name}({', '.join(values)})"), picture)
            )
        return (*steps, *(step for step in trace[self.calls[-1].step + 1 :] if step.position.file != file))

    def findings(self) -> list[Finding]:
        finding, last = self.counterexample.finding, self.calls[-1].function
        calls = ", ".join(call.function.name for call in self.calls)
        failures = [
            f"allocation {n} fails"
            for n, fails in enumerate(self.counterexample.witness.failures, 1)
            if fails
        ]
        facts = [
            note
            for note in finding.notes[:1]
            if not note.startswith("smallest") and self._narrator.program.file not in note
        ]
        finding = finding._replace(
            trace=self.steps(), notes=(*facts, "; ".join([f"client: {calls}", *failures]))
        )
        if self.is_in_client:
            finding = finding._replace(
                position=last.position,
                message=f"after `{last.name}`, the client's run has a fault: {finding.id}",
            )
        if not self.broken:
            return [finding]
        message = f"`{self.culprit.name}` breaks the invariant: {self.broken}; `{last.name}` trips over that"
        return [Finding("invariant", self.culprit.position, message), finding]

    def precondition(self) -> str:
        """A clause that excludes this call."""
        call = self._breaker
        given = list(zip(call.function.parameters, call.arguments, strict=False))
        nulls = [
            f"{p.name} != \\null"
            for p, value in given
            if value == 0 and p.type.target and p.type.target.fields
        ]
        numbers = [
            f"{p.name} != {value}"
            for p, value in given
            if p.type.kind == INTEGER and not isinstance(value, Pointer)
        ]
        clauses = nulls or call.zeros[-1:] or [" || ".join(numbers) or "\\false"]
        return f"requires {clauses[0]};"
