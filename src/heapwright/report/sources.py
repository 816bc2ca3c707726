"""The source as reports show it: its lines, and the verdicts that belong to places in it."""

from __future__ import annotations

from collections.abc import Iterator

from heapwright.result import Finding, OpenCheck, Part, Position, Rejected, Result
from heapwright.syntax.source import read_text

_ROUTINE = ("dereference", "free", "arithmetic")
_CONSEQUENCES = ("call", "unchecked", "unproved", "untracked")


class Lines(dict[str, list[str]]):
    """The lines of each file, read when first asked for. One that cannot be read has none."""

    def __missing__(self, file: str) -> list[str]:
        try:
            self[file] = read_text(file).split("\n")
        except Rejected:
            self[file] = []
        return self[file]

    def at(self, position: Position) -> str:
        lines = self[position.file]
        return lines[position.line - 1] if 0 < position.line <= len(lines) else ""


def verdicts_in_place(result: Result) -> list[Part]:
    """Of each function, clause and check."""
    return [part for part in (*_flattened(result.functions, ""), *result.checks) if part.position.line]


def routine_checks(result: Result) -> set[Part]:
    """The many checks that the user did not write, and that get only a small mark."""
    return {part for part in result.checks if part.name in _ROUTINE}


def root_causes(result: Result) -> list[OpenCheck]:
    """The open checks of a program, without those that only follow from others."""
    checks = {check for part in result.functions if part.is_in_program for check in part.open}
    return sorted(check for check in checks if check.cause not in _CONSEQUENCES)


def gaps(result: Result) -> list[Finding]:
    """A finding for each function that is left unknown, or else for the input and its open checks."""
    found = []
    for part in result.members:
        if part.verdict == "unknown" and part.position.line:
            reasons = (part.reason, *(clause.reason for clause in part.clauses), result.reason)
            message = f"`{part.name}` is not proved: {next(filter(None, reasons), 'no engine settles it')}"
            found.append(Finding("unknown", part.position, message, clause=part.name))
    whole = Finding("unknown", Position(result.file, 1), f"not proved: {result.reason}")
    if found or result.verdict != "unknown":
        return found
    return [whole, *(Finding("unknown", c.position, c.message, clause=c.cause) for c in root_causes(result))]


def _flattened(parts: tuple[Part, ...], prefix: str) -> Iterator[Part]:
    for part in parts:
        yield part._replace(name=prefix + part.name)
        yield from _flattened(part.clauses, f"{prefix}{part.name}: ")
