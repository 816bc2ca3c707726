"""A heap program as text, for `--emit heap`."""

from __future__ import annotations

from heapwright.forms import commands as c
from heapwright.forms.program import Program


def listing(program: Program) -> str:
    lines = []
    for function in [program.initialiser, *program.functions.values()]:
        lines.append(f"{function.name}({', '.join(map(repr, function.parameters))}):")
        for index, command in enumerate(function.code):
            target = f"{command.target!r} = " if command.target else ""
            jump = f"; goto {command.next}" if command.next not in (-1, index + 1) else ""
            lines.append(f"{index:>5}  {target}{_describe(command)}{jump}")
    return "\n".join(lines)


def _describe(command: c.Command) -> str:
    operands = ", ".join(map(repr, command.reads()))
    if isinstance(command, c.Access):
        place = f"[{command.address!r} + {command.offset}: {command.field or command.type}]"
        return f"{place} = {command.value!r}" if isinstance(command, c.Store) else place
    if isinstance(command, c.Assign):
        return operands
    if isinstance(command, c.Branch):
        return f"unless {operands} goto {command.otherwise}"
    if isinstance(command, c.Release):
        operands = ", ".join(map(repr, command.registers))
    details = (
        getattr(command, name, "")
        for name in ("storage", "operation", "source", "how", "id", "reason", "label")
    )
    return " ".join(filter(None, [type(command).__name__.lower(), *details, operands]))
