"""The source as reports show it: its lines, and the verdicts that belong to places in it."""

from __future__ import annotations

from collections.abc import Iterator

from heapwright.result import OpenCheck, Part, Position, Rejected, Result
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
    return sorted(check for check in checks if is_root_cause(check))


def is_root_cause(check: OpenCheck) -> bool:
    return check.cause not in _CONSEQUENCES


def _flattened(parts: tuple[Part, ...], prefix: str) -> Iterator[Part]:
    for part in parts:
        yield part._replace(name=prefix + part.name)
        yield from _flattened(part.firm_clauses, f"{prefix}{part.name}: ")
