"""From the evidence on each operation to the result for a library."""

from __future__ import annotations

from heapwright.analysis.open_checks import Doubt
from heapwright.clients.evidence import Evidence, Judgement
from heapwright.clients.findings import Findings
from heapwright.clients.library import Library
from heapwright.clients.roles import Operation
from heapwright.forms.program import Function
from heapwright.options import Options
from heapwright.result import Invariant, Part, Position, Result, Stats, worst
from heapwright.verify.checks import Tally
from heapwright.verify.provers import PARTIAL_CORRECTNESS


def _told(doubt: Doubt) -> str:
    return f"{doubt.position}: {doubt.message if doubt.cause in ('unmodelled', 'no-body') else doubt.cause}"


class Verdicts:
    def __init__(
        self, library: Library, evidence: Evidence, options: Options, functions: list[Function]
    ) -> None:
        """The `functions` get a verdict. Any others only build objects for them."""
        self._library, self._evidence, self._options, self._functions = library, evidence, options, functions
        self._operations = {operation.function: operation for operation in library.operations}
        self._proved = {each.name for each in library.operations if evidence.is_proved(each)}
        faults = [fault for fault in evidence.search.faults if fault.operation.function in functions]
        self._findings = Findings(library, faults, options)

    def result(self) -> Result:
        functions = self._functions
        tally = Tally(self._library.program, [function.name for function in functions])
        parts = tuple(self._part(function, tally) for function in functions)
        verdict = worst([part.verdict for part in parts])
        counts = [f"{sum(part.verdict == v for part in parts)} {v}" for v in ("proved", "refuted", "unknown")]
        proved = [
            self._operations[f]
            for f, p in zip(functions, parts, strict=True)
            if p.verdict == "proved" or p.requires
        ]
        proofs = list(dict.fromkeys(judgement.proof for judgement in self._evidence.judgements.values()))
        invariants, notes = self._invariants(proved)
        if self._options.show_contracts:
            operations = [self._operations[f] for f in functions if f in self._operations]
            notes += tuple(line for operation in operations for line in self._contract(operation))
        return Result(
            "",
            verdict,
            self._findings.merged(),
            self._assumptions(proved) if proved else (),
            Stats(
                "sl" if proofs else "bounded",
                sum(len(heaps) for proof in proofs for heaps in proof.invariants.values()),
                sum(proof.work for proof in proofs),
            ),
            f"of {len(parts)} functions, {', '.join(counts)}" if verdict != "proved" else "",
            parts,
            invariants,
            notes,
            artefacts=self._findings.reproducers(self._options.reproducer),
        )

    def _contract(self, operation: Operation) -> list[str]:
        evidence = self._evidence
        judgement = evidence.judgements[operation] if evidence.is_proved(operation) else None
        requires = str(judgement.requires) if judgement and judgement.requires else ""
        outcomes = judgement.verdict.outcomes if judgement else evidence.search.outcomes[operation]
        remark = "" if judgement else " (not proved; as its code and its runs suggest)"
        lines = self._library.contract(operation, requires, outcomes)
        return [f"{operation.name}{remark}:", *(f"    {line}" for line in lines)]

    def _part(self, function: Function, tally: Tally) -> Part:
        evidence, operation = self._evidence, self._operations.get(function)
        part = Part(function.name, "unknown", function.position)
        if operation is None:
            return tally.all_open(part._replace(reason=self._library.unusable[function]))
        judgement, is_proved = evidence.judgements.get(operation), evidence.is_proved(operation)
        requires = str(judgement.requires) if judgement and judgement.requires and is_proved else ""
        faults = self._findings.of(function.name, requires)
        doubts = {at: Doubt(each.position, each.id, each.message, True) for at, each, _ in faults}
        if judgement is not None and is_proved:
            reason = f"proved if `{requires}`" if requires else ""
            return tally.with_open(
                Part(
                    function.name,
                    "unknown" if requires else "proved",
                    function.position,
                    reason,
                    requires=requires,
                    relies_on=self._unproved(judgement),
                ),
                {},
            )
        if any(fault.is_certain for fault in faults):
            part = part._replace(verdict="refuted")
        elif faults:
            part = part._replace(reason="it needs a precondition, and none was proved to be enough")
        if judgement is None or not judgement.is_whole:
            reason = (
                judgement.reason
                if judgement
                else operation.obstacle
                or evidence.obstacle
                or "no proof was reached; a larger --timeout may help"
            )
            return tally.all_open(part._replace(reason=part.reason or reason * (part.verdict == "unknown")))
        if judgement.reason:
            doubts[function.name, None] = Doubt(function.position, "invariant", judgement.reason, True)
        part = tally.with_open(part, judgement.doubts | doubts)
        first = min((doubt for doubt in judgement.doubts.values() if doubt.is_own), default=None)
        reason = judgement.reason or (_told(first) if first else "some checks are open")
        return part._replace(reason=part.reason or ("" if part.verdict == "refuted" else reason))

    def _unproved(self, judgement: Judgement) -> tuple[str, ...]:
        """A proof with cuts only sees what the others build, whatever another proof has shown of them."""
        return tuple(name for name in judgement.relies_on if judgement.proof.cuts or name not in self._proved)

    def _assumptions(self, proved: list[Operation]) -> tuple[str, ...]:
        judgements = [self._evidence.judgements[each] for each in proved]
        relied = sorted({name for judgement in judgements for name in self._unproved(judgement)})
        claims = self._library.assumptions(proved) | {
            "clients keep each stated `requires`": any(each.requires for each in self._library.operations),
            f"these keep the invariants, though that is not proved: {', '.join(relied)}": bool(relied),
            PARTIAL_CORRECTNESS: True,
        }
        return tuple(claim for claim, applies in claims.items() if applies)

    def _invariants(self, proved: list[Operation]) -> tuple[tuple[Invariant, ...], tuple[str, ...]]:
        options = self._options
        proofs = [self._evidence.judgements[each].proof for each in proved if each.held()]
        if not proofs or not (options.show_invariants or options.pictures):
            return (), ()
        from heapwright.engines.sl.formulas import object_invariants

        proof = max(proofs, key=proofs.count)
        cases = [
            (kind.content, heap)
            for kind, heaps in proof.invariants.items()
            if not kind.owners
            for heap in heaps
        ]
        return object_invariants(
            proof.analysis, cases, Position(self._library.program.file), options.pictures
        )
