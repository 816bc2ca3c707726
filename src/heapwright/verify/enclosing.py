"""Names the function in whose body a finding lies."""

from __future__ import annotations

from heapwright.forms.program import Function, Program
from heapwright.result import Finding, Position


def with_enclosing_functions(program: Program, findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    return tuple(
        each._replace(function=each.function or _name_at(program, each.position)) for each in findings
    )


def _name_at(program: Program, at: Position) -> str:
    holders = [function for function in program.functions.values() if _holds(function, at)]
    return max(holders, key=lambda function: function.position).name.rstrip("'") if holders else ""


def _holds(function: Function, at: Position) -> bool:
    if function.position.file != at.file or function.position[:3] > at[:3] or not function.is_called:
        return False
    return any(c.position.file == at.file and c.position.line >= at.line for c in function.code)
