"""The findings of a library: one for each cause, however many functions and clients meet it."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.clients.reports import Report
from heapwright.result import Finding

_MOST_NAMED = 6


class _Entry(NamedTuple):
    report: Report
    findings: list[Finding]
    is_certain: bool


class Findings:
    def __init__(self) -> None:
        self._causes: dict[object, list[_Entry]] = {}

    def add(self, report: Report, findings: list[Finding], is_certain: bool, has_requires: bool) -> None:
        """A precondition is its function's own, so a finding that states one stands by itself."""
        cause = (report.cause, report.name) if has_requires else report.cause
        self._causes.setdefault(cause, []).append(_Entry(report, findings, is_certain))

    def _chosen(self) -> list[tuple[_Entry, list[str]]]:
        """The shortest client that is no misuse, and the other functions that have the fault."""
        chosen = []
        for entries in self._causes.values():
            first = min(entries, key=lambda each: (not each.is_certain, each.report.length))
            chosen.append((first, [each.report.name for each in entries if each is not first]))
        return chosen

    def merged(self) -> tuple[Finding, ...]:
        found: dict[object, Finding] = {}
        for entry, others in self._chosen():
            *causes, last = entry.findings
            names = ", ".join(f"`{name}`" for name in others[:_MOST_NAMED])
            more = f" and {len(others) - _MOST_NAMED} more" * (len(others) > _MOST_NAMED)
            notes = (*last.notes, f"also met through {names}{more}") if others else last.notes
            for finding in (*causes, last._replace(notes=notes)):
                found.setdefault(finding[:3], finding)
        return tuple(found.values())

    def reproducers(self, path: str) -> tuple[tuple[str, str], ...]:
        stem, dot, extension = path.rpartition(".")
        return tuple(
            (path if number == 1 else f"{stem}-{number}{dot}{extension}", entry.report.reproducer())
            for number, (entry, _) in enumerate(self._chosen() if path else [], 1)
        )
