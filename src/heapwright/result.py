"""What a run reports: verdicts, findings and invariants, as plain data that every output renders."""

from __future__ import annotations

from typing import Literal

from heapwright.records import NamedTuple

Verdict = Literal["proved", "explored", "refuted", "failed", "rejected", "unknown"]

#: From the verdict that matters most to the one that matters least.
SEVERITY: tuple[Verdict, ...] = ("rejected", "refuted", "failed", "unknown", "explored", "proved")


def worst(verdicts: list[Verdict]) -> Verdict:
    return min(verdicts, key=SEVERITY.index)


class Position(NamedTuple):
    """Lines and columns count from 1, columns in characters; 0 means not known."""

    file: str
    line: int = 0
    column: int = 0
    width: int = 0

    def __str__(self) -> str:
        return ":".join(str(part) for part in self[:3] if part)


class Node(NamedTuple):
    id: str
    label: str
    kind: str = "cell"  #: cell, changed, lost, freed, summary, variable, facts, or state
    lines: tuple[str, ...] = ()


class Edge(NamedTuple):
    source: str
    target: str
    label: str = ""
    kind: str = "definite"  #: definite, possible, or changed


class Picture(NamedTuple):
    """A heap, an abstract state or a state space, ready to be drawn."""

    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]


class Step(NamedTuple):
    position: Position
    text: str
    picture: Picture | None = None
    is_folded: bool = False  #: it has little to do with the fault, so a long trace need not show it


class Finding(NamedTuple):
    id: str
    position: Position
    message: str
    trace: tuple[Step, ...] = ()
    notes: tuple[str, ...] = ()  #: one line each, shown under the source excerpt
    clause: str = ""  #: the name of the contract clause that does not hold
    location: str = ""  #: a TVP program label
    picture: Picture | None = None  #: the state at the fault
    fault: str = ""  #: for `needs-precondition`, the id of what went wrong
    function: str = ""  #: in C and Java, the one in whose body it lies
    affects: tuple[str, ...] = ()  #: the public functions of a library that it keeps from being proved


class Accepted(NamedTuple):
    """A finding that does not fail the run. With the id `unknown`, it stands for what is not proved."""

    finding: Finding
    by: Literal["comment", "baseline"]
    reason: str = ""  #: the comment's


class Invariant(NamedTuple):
    """What holds whenever control reaches a position: the disjunction of its cases."""

    position: Position
    cases: tuple[str, ...]
    pictures: tuple[Picture, ...] = ()  #: of the first cases, in their order


class OpenCheck(NamedTuple):
    """A place where a fault was neither ruled out nor found."""

    position: Position
    cause: str  #: one word, such as `null`, `bounds`, `leak` or `unmodelled`
    message: str
    hint: str = ""  #: what would help


class Part(NamedTuple):
    """The verdict on one function, member or contract clause."""

    name: str
    verdict: Verdict
    position: Position
    reason: str = ""
    clauses: tuple[Part, ...] = ()
    checks: int | None = None  #: of a function in C or Java, and of the static functions that it calls
    open: tuple[OpenCheck, ...] = ()
    is_in_program: bool = False  #: it was checked on the runs of a `main`, and not by itself
    requires: str = ""  #: of a library's function: the precondition under which it is proved
    relies_on: tuple[str, ...] = ()  #: the functions that are not proved, and that its proof trusts
    ends: bool = False  #: its proof shows that

    @property
    def firm_clauses(self) -> tuple[Part, ...]:
        """None if all are proved and yet it is unknown: they then rest on more, such as a guess."""
        is_conditional = self.verdict == "unknown" and all(each.verdict == "proved" for each in self.clauses)
        return () if is_conditional else self.clauses


class Stats(NamedTuple):
    engine: str = ""
    states: int = 0
    transitions: int = 0
    seconds: float = 0.0


class Result(NamedTuple):
    file: str
    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    assumptions: tuple[str, ...] = ()
    stats: Stats = Stats()
    reason: str = ""  #: for `unknown`: why, where, and what would help
    functions: tuple[Part, ...] = ()
    invariants: tuple[Invariant, ...] = ()
    notes: tuple[str, ...] = ()  #: further text that the user asked for, such as a proof
    space: Picture | None = None  #: the state space, from `explore`
    artefacts: tuple[tuple[str, str], ...] = ()  #: files that the user asked for, as (path, text)
    sources: tuple[str, ...] = ()  #: every other file that was read, such as headers and imports
    internal_error: bool = False
    checks: tuple[Part, ...] = ()  #: each dereference, free and assertion, if pictures were asked for
    is_cut_short: bool = False  #: by the clock, so another run may settle more
    accepted: tuple[Accepted, ...] = ()  #: these are not among `findings`

    @property
    def accepted_findings(self) -> tuple[Accepted, ...]:
        return tuple(each for each in self.accepted if each.finding.id != "unknown")

    @property
    def all_findings(self) -> tuple[Finding, ...]:
        return (*self.findings, *(each.finding for each in self.accepted_findings))

    @property
    def members(self) -> tuple[Part, ...]:
        """The functions that were each checked by themselves."""
        return tuple(part for part in self.functions if not part.is_in_program)


class Rejected(Exception):
    """The input or the usage is bad. Becomes the verdict `rejected`."""

    def __init__(self, position: Position, message: str, id: str = "input") -> None:
        super().__init__(position, message, id)
        self.findings: tuple[Finding, ...] = (Finding(id, position, message),)


class GaveUp(Exception):
    """An engine reached the end of its model or of its budget. Becomes the verdict `unknown`."""

    def __init__(self, reason: str, position: Position | None = None) -> None:
        super().__init__(f"{position}: {reason}" if position else reason)
        self.cause, self.place = reason, position
        self.is_placed = position is not None
