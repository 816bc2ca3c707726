"""From what the searches and the proof found for each use to a verdict on each function."""

from __future__ import annotations

from heapwright.clients.c.client import Client, Use
from heapwright.clients.c.faults import ClientFault
from heapwright.clients.c.gaps import Gaps
from heapwright.engines.sl.library import MOST_CELLS, LibraryAnalysis
from heapwright.forms.commands import Mark, Release
from heapwright.forms.program import Function, Program
from heapwright.options import Options
from heapwright.result import Finding, Part, Result, Stats, worst
from heapwright.verify.provers import PARTIAL_CORRECTNESS

_MOST_FAULTS = 3


class Outcome:
    def __init__(self) -> None:
        self.faults: list[ClientFault] = []
        self.reason = ""  #: why the proof does not cover the use


class Verdicts:
    def __init__(
        self,
        client: Client,
        program: Program,
        outcomes: dict[Use, Outcome],
        proof: tuple[LibraryAnalysis, list[Use]] | None,
        options: Options,
    ) -> None:
        self._client = client
        self._program = program
        self._outcomes = outcomes
        self._analysis = proof[0] if proof else None
        self._covered = proof[1] if proof else []
        self._options = options
        faulty = {use for use, outcome in outcomes.items() if outcome.faults}
        self._gaps = Gaps(client, program, proof[0].reached, proof[1], faulty) if proof else None
        self._findings: list[Finding] = []
        self._shown: list[ClientFault] = []

    def result(self, functions: list[Function]) -> Result:
        parts = tuple(self._part(function) for function in functions)
        verdict = worst([part.verdict for part in parts])
        tally = [f"{sum(part.verdict == v for part in parts)} {v}" for v in ("proved", "refuted", "unknown")]
        analysis = self._analysis
        result = Result(
            "",
            verdict,
            tuple(dict.fromkeys(self._findings)),
            self._assumptions() if any(part.verdict == "proved" for part in parts) else (),
            Stats("sl", len(analysis.entries()), analysis.transitions) if analysis else Stats("bounded"),
            f"of {len(parts)} functions, {', '.join(tally)}" if verdict != "proved" else "",
            parts,
            notes=self._unreached(
                [f for f, part in zip(functions, parts, strict=True) if part.verdict == "proved"]
            ),
        )
        return self._with_reproducer(self._with_invariants(result))

    def _part(self, function: Function) -> Part:
        uses = [use for use in self._client.uses if use.function is function]
        faulty = [use for use in uses if self._outcomes[use].faults]
        clean = [use for use in uses if use not in faulty]
        if faulty and not (clean and faulty[0].roles):
            return self._faulty(function, [fault for use in faulty for fault in self._outcomes[use].faults])
        doubt = self._doubt(function, clean)
        if faulty:
            roles = " or ".join(
                " and ".join(f"`{name}` {role}" for name, role in use.roles.items()) for use in clean
            )
            self._needs(function, self._outcomes[faulty[0]].faults[0], f"the precondition that {roles}")
            return Part(function.name, "unknown", function.position, doubt or f"proved if {roles}")
        return Part(function.name, "unknown" if doubt else "proved", function.position, doubt)

    def _doubt(self, function: Function, uses: list[Use]) -> str:
        if function in self._client.unusable:
            return self._client.unusable[function]
        reasons = [self._outcomes[use].reason for use in uses if self._outcomes[use].reason]
        analysis = self._analysis
        if reasons or analysis is None or not all(use in self._covered for use in uses):
            return (reasons or ["no proof was reached; a larger --timeout may help"])[0]
        if any(use.is_sampled for use in self._covered):
            return "only a few strings were tried as arguments"
        twin = self._program.functions.get(function.name)
        if twin is None or twin.code[0] not in analysis.reached:
            return "no client reaches it"
        if self._gaps is not None and (gap := self._gaps.of(function, uses)):
            return gap
        # An alarm in a recursive function counts for all that call it.
        reach = {
            f.name
            for f in self._client.interface.reach(function)
            if f is function or f.name in analysis.recursive
        }
        return next(
            (
                reason
                for f, reason in analysis.alarms.items()
                if f.name in reach or f.position.file == self._program.file
            ),
            "",
        )

    def _faulty(self, function: Function, faults: list[ClientFault]) -> Part:
        certain = [fault for fault in faults if fault.is_certain or self._options.strict_api]
        if not certain and faults[0].is_fickle:
            need = "a callback that gives one answer for the same arguments"
            self._needs(function, faults[0], need)
            return Part(function.name, "unknown", function.position, f"needs {need}")
        if not certain:
            clause = faults[0].precondition()
            self._needs(function, faults[0], f"a precondition such as /*@ {clause} */")
            return Part(function.name, "unknown", function.position, f"needs a precondition: {clause}")
        others = {use.function.name for use in self._client.uses if use.function and not use.traversal}
        kinds = {
            tuple(name for name in fault.cause() if name not in others): fault for fault in reversed(certain)
        }
        for fault in sorted(kinds.values(), key=lambda fault: len(fault.calls))[:_MOST_FAULTS]:
            self._findings += fault.findings()
            self._shown.append(fault)
        return Part(function.name, "refuted", function.position)

    def _needs(self, function: Function, fault: ClientFault, what: str) -> None:
        finding = fault.findings()[-1]
        message = f"`{function.name}` needs {what}: {finding.message}"
        self._findings.append(finding._replace(id="needs-precondition", message=message))

    def _assumptions(self) -> tuple[str, ...]:
        left_out = {
            use.function.name
            for use in self._client.uses
            if use.function and use not in self._covered and not use.roles
        }
        left_out |= {function.name for function in self._client.unusable}
        left_out |= {
            u.function.name
            for u in self._client.uses
            if u.function and u not in self._covered and not self._outcomes[u].faults
        }
        names = ", ".join(f"`{name}`" for name in sorted(left_out))
        faulty = ", ".join(
            dict.fromkeys(
                f"`{use.function.name}`"
                for use in self._covered
                if use.function and self._outcomes[use].reason
            )
        )
        return (
            "clients use only the public functions, check their failures, and use no stale node or global",
            *sorted(self._client.assumptions),
            f"no container has more than {MOST_CELLS} nodes, and no block more bytes",
            *[f"these are not called, or keep the invariant: {names}"] * bool(left_out),
            *[f"no call of these runs into its fault: {faulty}"] * bool(faulty),
            PARTIAL_CORRECTNESS,
        )

    def _unreached(self, proved: list[Function]) -> tuple[str, ...]:
        analysis, file = self._analysis, self._client.interface.program.file
        names = {f.name for function in proved for f in self._client.interface.reach(function)}
        code = [
            c for name in names & self._program.functions.keys() for c in self._program.functions[name].code
        ]
        code = [
            c
            for c in code
            if c.position.file.endswith(file.rsplit("/", 1)[-1]) and not isinstance(c, Mark | Release)
        ]
        lines = {c.position.line for c in code} - {
            c.position.line for c in code if analysis and c in analysis.reached
        }
        listed = ", ".join(map(str, sorted(lines)))
        return (f"{file}: note: no client reaches, and so no proof covers, lines {listed}",) * bool(lines)

    def _with_invariants(self, result: Result) -> Result:
        if self._analysis is None or not (self._options.show_invariants or self._options.pictures):
            return result
        from heapwright.engines.sl.formulas import container_invariants

        found, definitions = container_invariants(
            self._analysis, self._client.interface.program.file, self._options.pictures
        )
        return result._replace(invariants=found, notes=(*definitions, *result.notes))

    def _with_reproducer(self, result: Result) -> Result:
        if not self._shown or not self._options.reproducer:
            return result
        from heapwright.reproducers.c import reproducer

        artefacts = []
        stem, dot, extension = self._options.reproducer.rpartition(".")
        client, self._program.file = self._program.file, self._client.interface.program.file
        for number, fault in enumerate(self._shown, 1):
            shown = fault.counterexample._replace(finding=fault.findings()[-1])
            text, _ = reproducer(self._program, shown, self._options, fault.text)
            artefacts.append(
                (self._options.reproducer if number == 1 else f"{stem}-{number}{dot}{extension}", text)
            )
        self._program.file = client
        return result._replace(artefacts=tuple(artefacts))
