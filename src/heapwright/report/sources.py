"""The source as reports show it: its lines, and the verdicts that belong to places in it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from heapwright.options import Options
from heapwright.result import Finding, Part, Position, Rejected, Result, Verdict
from heapwright.syntax.source import read_text

#: Comments and strings are matched only so that they are skipped.
_LANDMARK = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|\b(?:(main)(?=\s*\([^;{}()]*\)[\w\s]*\{)|(assert)(?=\s*\())',
    re.DOTALL,
)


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


def verdicts_in_place(result: Result, options: Options, lines: Lines) -> list[Part]:
    """Each function and clause. A program that was checked as a whole has its `main` and its asserts."""
    parts = [part for part in _flattened(result.functions, "") if part.position.line]
    if parts or result.verdict in ("rejected", "explored") or not result.file.endswith((".c", ".i", ".java")):
        return parts
    text = "\n".join(lines[result.file])
    faults = {finding.position[:2] for finding in result.findings if finding.id == "assertion"}
    for found in _LANDMARK.finditer(text):
        if found[1] or (found[2] and not options.property):
            start = found.start()
            line, column = text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start)
            is_own = found[1] or result.verdict == "proved" or (result.file, line) in faults
            verdict: Verdict = result.verdict if is_own else "unknown"
            reason = result.reason or ("" if is_own else "not checked past the fault")
            parts.append(Part(found[0], verdict, Position(result.file, line, column, len(found[0])), reason))
    return parts


def gaps(result: Result) -> list[Finding]:
    """A finding for each function that is left unknown, or else for the input if that is."""
    found = []
    for part in result.functions:
        if part.verdict == "unknown" and part.position.line:
            reasons = (part.reason, *(clause.reason for clause in part.clauses), result.reason)
            message = f"`{part.name}` is not proved: {next(filter(None, reasons), 'no engine settles it')}"
            found.append(Finding("unknown", part.position, message, clause=part.name))
    whole = Finding("unknown", Position(result.file, 1), f"not proved: {result.reason}")
    return found or [whole] * (result.verdict == "unknown")


def _flattened(parts: tuple[Part, ...], prefix: str) -> Iterator[Part]:
    for part in parts:
        yield part._replace(name=prefix + part.name)
        yield from _flattened(part.clauses, f"{prefix}{part.name}: ")
