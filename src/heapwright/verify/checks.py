"""The verdict on each dereference, `free` and assertion of a program, as it follows from its result.

A check is `proved` only by a proof of its own function, or of every function that was checked.
"""

from __future__ import annotations

from heapwright.forms.commands import Access, Call, Command, Fail, Free
from heapwright.forms.expressions import FunctionAddress, Global, Register
from heapwright.forms.program import Function, Program
from heapwright.result import Part, Result, Verdict

_NAMES = {"invalid-deref": "dereference", "invalid-free": "free"}


def checks_of(program: Program, result: Result) -> tuple[Part, ...]:
    """One for each kind of check on a line. A program that was checked as a whole has its entry first."""
    entry = program.functions.get(program.entry)
    whole = [Part(entry.name, result.verdict, entry.position, result.reason)] if entry else []
    roots = {part.name: part for part in result.functions or whole if part.name in program.functions}
    is_all_safe = all(map(_is_safe, roots.values()))
    faults = {(finding.id, *finding.position[:2]) for finding in result.findings}
    checks = {}
    for function in _reached(program, list(roots)):
        is_safe = _is_safe(roots[function.name]) if function.name in roots else is_all_safe
        for command in function.code:
            id, at = _fault_id(program, command), command.position
            if id and at.file == program.file:
                verdict: Verdict = "proved" if is_safe else "unknown"
                if (id, *at[:2]) in faults:
                    verdict = result.verdict
                checks[id, at.line] = Part(_NAMES.get(id, id), verdict, at)
    return (*(() if result.functions else whole), *sorted(checks.values(), key=lambda part: part.position))


def _is_safe(part: Part) -> bool:
    """The clauses of a function that is unknown may rest on a guessed contract."""
    safety = any(clause.name == "safety" and clause.verdict == "proved" for clause in part.clauses)
    return part.verdict == "proved" or (safety and part.verdict == "refuted")


def _reached(program: Program, roots: list[str]) -> list[Function]:
    """By direct calls. A contract may have stood in for a callee's body, so those are not entered."""
    reached = [program.functions[name] for name in roots]
    for function in reached:
        for command in function.code:
            if isinstance(command, Call) and isinstance(command.callee, FunctionAddress):
                callee = program.functions.get(command.callee.name)
                if callee and not (callee.annotations or callee.is_model or callee in reached):
                    reached.append(callee)
    return reached


def _fault_id(program: Program, command: Command) -> str:
    if isinstance(command, Fail):
        return command.id
    if isinstance(command, Access) and program.checks.memory:
        base = command.address
        is_variable = isinstance(base, Global) or (isinstance(base, Register) and base.in_memory)
        return "" if is_variable else "invalid-deref"
    return "invalid-free" if isinstance(command, Free) and program.checks.memory else ""
