"""The program as the engines other than `sl` and the search see it.

They implement their papers, and know no given strings, no bounds of member arrays, and no overflow but one
that wraps. A command that needs one of these becomes `Unmodelled`, so that it costs a proof only if a run
reaches it. Arithmetic that may overflow is guarded, unless nothing depends on its result.
"""

from __future__ import annotations

from heapwright.forms.commands import LIBRARY, Allocate, Assign, Branch, Command, Intrinsic, Unmodelled
from heapwright.forms.expressions import Bounded, Constant, Overflows, Signed
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Function
from heapwright.shape.relevance import Relevance, placed_as
from heapwright.shape.slicing import with_code
from heapwright.shape.task import Task


def classical(task: Task, engine: str) -> Task:
    program = task.program
    commands = [c for function in (program.initialiser, *program.functions.values()) for c in function.code]
    if not any(isinstance(command, Intrinsic) or _lack(command) or _sums(command) for command in commands):
        return task
    relevance = Relevance(program, task.obligation)

    def rewritten(function: Function) -> list[Command]:
        code = function.code.copy()
        for index, command in enumerate(function.code):
            if lack := _lack(command):
                code[index] = _unmodelled(command, f"{engine} does not model {lack}")
            elif isinstance(command, Intrinsic) and command.target is not None:
                face = Constant(int(command.operation == "abstract"), command.target.type)
                code[index] = placed_as(command, Assign(command.target, face))
            elif relevance.computes_outcome(function, command):
                for operation in _sums(command):
                    guard = placed_as(command, Branch(Overflows(operation)))
                    guard.next, guard.otherwise = len(code), len(code) + 1
                    reason = f"{engine} does not model what a signed overflow yields"
                    code += [_unmodelled(command, reason), code[index]]
                    code[index] = guard
        return code

    return with_code(task, rewritten)


def _sums(command: Command) -> list[Signed]:
    return [part for part in expressions_of(command) if isinstance(part, Signed)]


def _lack(command: Command) -> str:
    if isinstance(command, Intrinsic) and command.operation not in ("abstract", "vague", "vague_bytes"):
        return "the strings and streams of the C library"
    if isinstance(command, Allocate) and command.storage == LIBRARY:
        return "the objects of the C library"
    has_bounds = any(isinstance(part, Bounded) for part in expressions_of(command))
    return "the bounds of a pointer into a member array" if has_bounds else ""


def _unmodelled(command: Command, reason: str) -> Unmodelled:
    stop = Unmodelled(reason)
    stop.position = command.position
    return stop
