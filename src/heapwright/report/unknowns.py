"""What a result leaves `unknown`, as findings that a log or an editor can place, and why it is unknown."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from heapwright.report.sources import is_root_cause, root_causes
from heapwright.result import Finding, OpenCheck, Part, Position, Result

#: How the message begins if it is a whole input that is unknown.
WHOLE_INPUT = "not proved: "


class Unknown(NamedTuple):
    """A function that was checked by itself, or else a whole input."""

    finding: Finding
    reason: str
    open: tuple[OpenCheck, ...]  #: without those that only follow from others
    part: Part | None = None

    @property
    def checks(self) -> list[Finding]:
        """Each open check, at its own line."""
        return [
            Finding("unknown", c.position, c.message, notes=(c.hint,) if c.hint else (), clause=c.cause)
            for c in self.open
        ]

    def is_due_to(self, finding: Finding) -> bool:
        """Whether the finding is what keeps it from being proved."""
        part = self.part
        if part is None or part.name in (finding.affects or (finding.function,)):
            return True
        return any(each.position[:2] == finding.position[:2] for each in (part, *part.clauses))


class Cause(NamedTuple):
    name: str
    times: int  #: how many functions, or whole inputs, have it
    example: OpenCheck


def unknowns(result: Result) -> list[Unknown]:
    found = []
    placed = {finding.position for finding in result.all_findings}
    for part in result.members:
        if part.verdict == "unknown" and part.position.line:
            reasons = (part.reason, *(clause.reason for clause in part.clauses), result.reason)
            reason = next(filter(None, reasons), "no engine settles it")
            message = f"`{part.name}` is not proved: {reason}"
            open = tuple(check for check in _telling(part) if check.position not in placed)
            finding = Finding("unknown", part.position, message, clause=part.name)
            found.append(Unknown(finding, reason, open, part))
    if found or result.verdict != "unknown":
        return found
    whole = Finding("unknown", Position(result.file, 1), WHOLE_INPUT + result.reason)
    return [Unknown(whole, result.reason, tuple(root_causes(result)))]


def _telling(part: Part) -> list[OpenCheck]:
    """The root causes, or else those checks that say more than that the function is not proved."""
    return list(filter(is_root_cause, part.open)) or [
        check for check in part.open if check.cause != "unproved"
    ]


def unaccepted(result: Result) -> list[Unknown]:
    accepted = {each.finding for each in result.accepted}
    return [unknown for unknown in unknowns(result) if unknown.finding not in accepted]


def commonest_causes(results: list[Result]) -> list[Cause]:
    """A function with open checks of two causes counts for both."""
    times: Counter[str] = Counter()
    examples: dict[str, OpenCheck] = {}
    for result in sorted(results, key=lambda result: result.file):
        for unknown in unknowns(result):
            checks = _causes(unknown, result)
            times.update(list(dict.fromkeys(check.cause for check in checks)))
            for check in checks:
                examples.setdefault(check.cause, check)
    return [Cause(name, number, examples[name]) for name, number in times.most_common()]


def _causes(unknown: Unknown, result: Result) -> tuple[OpenCheck, ...]:
    for finding in result.all_findings:
        if unknown.is_due_to(finding):
            return (OpenCheck(finding.position, finding.id, finding.message),)
    if unknown.open:
        return unknown.open
    position, reason = unknown.finding.position, unknown.reason
    if result.internal_error or "--timeout" in reason or "--memory" in reason:
        limit = "time limit" if "--timeout" in reason else "memory limit"
        return (OpenCheck(position, "internal error" if result.internal_error else limit, reason),)
    # Reasons that differ only in their places, names and advice are one cause.
    gist = re.sub(r"`[^`]*`", "`...`", re.sub(r"^.*?:\d+(:\d+)?: ", "", reason)).split("; ")[0]
    return (OpenCheck(position, gist, reason),)
