"""The findings of a library: one for each cause, however many functions and clients meet it."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.analysis.open_checks import Place
from heapwright.clients.blame import ClientFault, gravity
from heapwright.clients.library import Library
from heapwright.clients.reports import Report, is_replayed
from heapwright.options import Options
from heapwright.result import Finding
from heapwright.verify.enclosing import with_enclosing_functions

#: Of one function: faults, and faults that may be misuse.
_MOST_FAULTS, _MOST_MISUSES = 12, 3
_MOST_NAMED = 6


class Confirmed(NamedTuple):
    place: Place
    finding: Finding
    is_certain: bool


class _Entry(NamedTuple):
    report: Report
    findings: list[Finding]
    names: list[str]  #: of the functions that have this fault


class Findings:
    """Only the shortest client of a fault is told, and one that is no misuse before any other."""

    def __init__(self, library: Library, faults: list[ClientFault], options: Options) -> None:
        self._library, self._options = library, options
        sure = [each for each in faults if each.is_certain and each.broken and not each.world.failures]
        self._breaches = {(each.operation, each.broken) for each in sure}
        self._faults = sorted(faults, key=lambda fault: (not self.is_certain(fault), len(fault.world.steps)))
        self._told: dict[object, list[Report]] = {}
        self._entries: dict[object, _Entry] = {}

    def is_certain(self, fault: ClientFault) -> bool:
        """A call that surely breaks an invariant is to blame for all that follows from that."""
        is_blamed = (fault.operation, fault.broken) in self._breaches and fault.is_plain_consequence
        return fault.is_certain or is_blamed or self._options.strict_api

    def _rank(self, fault: ClientFault) -> tuple[bool, int]:
        return not self.is_certain(fault), -gravity(fault.fault) * fault.is_plain_consequence

    def of(self, name: str, requires: str) -> list[Confirmed]:
        """The faults of a function that a second run confirms. One that states a precondition is its own."""
        found: dict[object, Confirmed] = {}
        misuses = 0
        own = [fault for fault in self._faults if fault.operation.name == name]
        indirect = iter(sorted((each for each in own if each.is_indirect), key=self._rank))
        for fault in [next(indirect) if each.is_indirect else each for each in own]:
            misuses += not self.is_certain(fault)
            if len(found) < _MOST_FAULTS and misuses <= (1 if requires else _MOST_MISUSES):
                for report in self._reports(fault, requires):
                    if report.cause not in found:
                        self._add(report, name, requires)
                        found[report.cause] = Confirmed(
                            report.place(fault), report.finding, self.is_certain(fault)
                        )
        return list(found.values())

    def _reports(self, fault: ClientFault, requires: str) -> list[Report]:
        alike = (each for each in self._faults if each.key == fault.key and not each.is_indirect)
        first = fault if fault.is_indirect or requires else next(alike)
        if id(first) not in self._told:
            self._told[id(first)] = Report.of(self._library, first, self._options)
        if first is fault:
            return self._told[id(first)]
        return self._told[id(first)] if is_replayed(self._library, fault) else []

    def _add(self, report: Report, name: str, requires: str) -> None:
        is_certain = self.is_certain(report.fault)
        findings = report.findings() if is_certain else [report.as_misuse(requires)]
        cause = (report.cause, name) if requires else report.cause
        entry = self._entries.setdefault(cause, _Entry(report, findings, []))
        if is_certain and not self.is_certain(entry.report.fault):
            self._entries[cause] = _Entry(report, findings, entry.names)
        entry.names.append(name)

    def merged(self) -> tuple[Finding, ...]:
        found: dict[object, Finding] = {}
        for report, (*causes, last), names in self._entries.values():
            others = [f"`{name}`" for name in names if name != report.fault.operation.name]
            more = f" and {len(others) - _MOST_NAMED} more" * (len(others) > _MOST_NAMED)
            note = f"also met through {', '.join(others[:_MOST_NAMED])}{more}"
            for finding in (*causes, last._replace(notes=(*last.notes, note) if others else last.notes)):
                known = found.setdefault(finding[:3], finding)
                found[finding[:3]] = known._replace(affects=tuple(dict.fromkeys((*known.affects, *names))))
        return with_enclosing_functions(self._library.program, tuple(found.values()))

    def reproducers(self, path: str) -> tuple[tuple[str, str], ...]:
        stem, dot, extension = path.rpartition(".")
        return tuple(
            (path if number == 1 else f"{stem}-{number}{dot}{extension}", entry.report.reproducer())
            for number, entry in enumerate(self._entries.values() if path else [], 1)
        )
