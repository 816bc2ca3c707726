"""From the evidence on each operation to the result for a library."""

from __future__ import annotations

from heapwright.analysis.open_checks import Doubt
from heapwright.clients.evidence import Evidence, Judgement
from heapwright.clients.findings import Findings
from heapwright.clients.library import Library
from heapwright.clients.roles import Begun, Buffer, Callback, Operation, Text
from heapwright.forms.program import Function
from heapwright.options import Options
from heapwright.result import Invariant, Part, Position, Result, Stats, worst
from heapwright.verify.checks import Tally
from heapwright.verify.provers import PARTIAL_CORRECTNESS


class Verdicts:
    def __init__(self, library: Library, evidence: Evidence, options: Options) -> None:
        self._library, self._evidence, self._options = library, evidence, options
        self._operations = {operation.function: operation for operation in library.operations}
        self._proved = {each.name for each in library.operations if evidence.is_proved(each)}
        self._findings = Findings(library, evidence.search.faults, options)

    def result(self, functions: list[Function]) -> Result:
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
            from heapwright.clients.contracts import contracts

            notes += contracts(
                self._library,
                self._evidence,
                [self._operations[f] for f in functions if f in self._operations],
            )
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
        reason = judgement.reason or (f"{first.position}: {first.cause}" if first else "some checks are open")
        return part._replace(reason=part.reason or ("" if part.verdict == "refuted" else reason))

    def _unproved(self, judgement: Judgement) -> tuple[str, ...]:
        """A proof with cuts only sees what the others build, whatever another proof has shown of them."""
        return tuple(name for name in judgement.relies_on if judgement.proof.cuts or name not in self._proved)

    def _assumptions(self, proved: list[Operation]) -> tuple[str, ...]:
        judgements, interface = [self._evidence.judgements[each] for each in proved], self._library.interface
        roles = [role for each in self._library.operations for role in each.all_roles()]
        relied = sorted({name for judgement in judgements for name in self._unproved(judgement)})
        zeroed = sorted(
            {
                role.content.name
                for role in roles
                if isinstance(role, Begun) and role.content in interface.zeroed
            }
        )
        allocates = any(interface.habits.summary(each.function).allocates for each in proved)
        claims = {
            "each client is legitimate: it passes what the code can work on, heeds failures, "
            "and uses nothing stale": True,
            "a callback returns any value, and leaves the library's objects alone": any(
                isinstance(role, Callback) and role.hook == "callback" for role in roles
            ),
            "a client's allocator behaves like `malloc`": any(
                isinstance(r, Callback) and r.hook != "callback" for r in roles
            ),
            f"these begin as zeros, since no function begins them: {', '.join(zeroed)}": bool(zeroed),
            "no block has more than 2^29 bytes, and no structure more nodes": allocates
            or any(isinstance(role, Buffer | Text) for role in roles),
            "a size that is computed in floating point is at most 2^29": bool(
                interface.habits.sizing_conversions()
            ),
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
