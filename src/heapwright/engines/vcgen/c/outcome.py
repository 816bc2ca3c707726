"""Collects what became of one function or lemma, clause by clause."""

from __future__ import annotations

from typing import TYPE_CHECKING

from heapwright.engines.vcgen.c.obligations import LEAKS, POSTCONDITIONS
from heapwright.forms.logic import Clause, Definition
from heapwright.forms.program import Function
from heapwright.result import Finding, Part, Position, Verdict, worst

if TYPE_CHECKING:
    from heapwright.engines.vcgen.c.translation import Translation

_NEVER_ASSUMED = (*POSTCONDITIONS, "assigns", "loop variant", "decreases", "terminates", LEAKS, "allocates")
#: What follows a call or a ghost loop rests on these, even where they are not modelled.
_ALWAYS_NEEDED = ("preconditions of calls", "ghost ")


class Outcome:
    def __init__(self, name: str, position: Position) -> None:
        self.name = name
        self.position = position
        self.verdict: Verdict = "proved"
        self.reason = ""
        self.findings: list[Finding] = []
        self.trusted: list[Function] = []  #: callees whose contracts the proof relies on
        self.admitted: list[Clause] = []
        self.definitions: set[Definition] = set()  #: those that its obligations mention
        self.has_used_lemmas = self.reads_memory = self.needs_initialised_globals = False
        self.obligations = self.queries = 0
        self.fallback: Outcome | None = None  #: its proof under a proviso, on which its callers rely
        #: Other engines may know more: of a loop with no invariant, or of what the model leaves open.
        self.lacks_invariant = self.is_approximate = False
        self._unread: set[str] = set()  #: the clauses that are not modelled
        self._clauses: dict[str, Part] = {}

    def begin(self, translation: Translation) -> None:
        """Every clause is open until `finish`."""
        self.trusted = list(translation.trusted)
        self.admitted = list(translation.admitted)
        self.lacks_invariant, self.is_approximate = translation.lacks_invariant, translation.is_approximate
        self.needs_initialised_globals = translation.needs_initialised_globals
        origins = translation.procedure.origins
        self._unread = {o.part for o in origins if o.is_unread} - {o.part for o in origins if not o.is_unread}
        self._unread = {part for part in self._unread if not part.startswith(_ALWAYS_NEEDED)}
        self._clauses, self.obligations = {}, 0
        for origin in origins:
            if origin.part:
                self.obligations += 1
                self._clauses.setdefault(origin.part, Part(origin.part, "explored", origin.position))

    def broken(self) -> list[str]:
        return [name for name, part in self._clauses.items() if part.verdict != "explored"]

    def is_shaken(self, is_recursive: bool) -> bool:
        """Whether the other proofs may rest on a clause that is broken."""
        used = (name for name in self.broken() if name not in self._unread)
        return any(is_recursive or not name.startswith(_NEVER_ASSUMED) for name in used)

    def finish(self, dependent: set[str], is_recursive: bool) -> None:
        """A proof falls with the assertions on its way. `dependent` need a postcondition that is broken."""
        broken, is_shaken = self.broken(), self.is_shaken(is_recursive)
        for name, part in self._clauses.items():
            if name not in broken and (is_shaken or name in dependent):
                self._clauses[name] = part._replace(verdict="unknown", reason="it holds if the others do")
            elif name not in broken:
                self._clauses[name] = part._replace(verdict="proved")

    def _mark(self, clause: str, verdict: Verdict) -> None:
        self.verdict = worst([self.verdict, verdict])
        if clause in self._clauses:
            part = self._clauses[clause]
            self._clauses[clause] = part._replace(verdict=worst([part.verdict, verdict]))

    def add(self, verdict: Verdict, clause: str, finding: Finding) -> None:
        self._mark(clause, verdict)
        self.findings.append(finding)

    def leave_open(self, clause: str) -> None:
        self._mark(clause, "unknown")

    def give_up(self, clause: str, reason: str) -> None:
        self._mark(clause, "unknown")
        self.reason = self.reason or reason

    def depend_on(self, callee: str) -> None:
        self.give_up("", f"it holds if `{callee}` meets its contract")
        self._clauses.clear()
        self.is_approximate = False

    def part(self) -> Part:
        clauses = tuple(part for part in self._clauses.values() if part.verdict != "explored")
        reason = self.reason if self.verdict in ("proved", "unknown") else ""
        return Part(self.name, self.verdict, self.position, reason, clauses)
