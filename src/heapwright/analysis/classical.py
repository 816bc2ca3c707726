"""The program as the engines other than `sl` and the search see it.

They implement their papers, and know neither strings of unknown content nor numbers outside their types. A
command that needs what an engine lacks becomes `Unmodelled`, so that it costs a proof only if a run reaches
it. A signed overflow gives any number of its type, where no use could tell that from one outside.
"""

from __future__ import annotations

from heapwright.analysis.expansion import EXPANDED, expanded
from heapwright.analysis.relevance import Relevance, placed_as
from heapwright.analysis.slicing import with_code
from heapwright.analysis.task import Task
from heapwright.forms.commands import (
    LIBRARY,
    Allocate,
    Assign,
    Branch,
    Command,
    Input,
    Intrinsic,
    Store,
    Unmodelled,
)
from heapwright.forms.expressions import Bounded, Constant, Overflows, Register, Signed
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Function

#: These run the shared interpreter, primitives included, and keep the bounds of the pointers in variables.
_ON_CELLS = ("forest", "hrg")
#: Which face of a model is taken: the one without a loop for an input, and the exact one for a string.
_FACES = {"abstract": 1, "vague": 0, "vague_bytes": 0}


def classical(task: Task, engine: str) -> Task:
    program = task.program
    commands = [c for function in (program.initialiser, *program.functions.values()) for c in function.code]
    if not any(isinstance(c, Intrinsic) or _lack(c, engine) or _sums(c) for c in commands):
        return task
    relevance = Relevance(program, task.obligation)

    def rewritten(function: Function, registers: list[Register]) -> list[Command]:
        code = function.code.copy()
        for index, command in enumerate(function.code):
            if lack := _lack(command, engine):
                code[index] = _unmodelled(command, f"{engine} does not model {lack}")
            elif isinstance(command, Intrinsic) and command.operation in _FACES and command.target:
                face = Constant(_FACES[command.operation], command.target.type)
                code[index] = placed_as(command, Assign(command.target, face))
            elif isinstance(command, Intrinsic) and command.operation in EXPANDED and engine not in _ON_CELLS:
                code[index], *rest = expanded(command, registers, len(code) - 1)
                code += rest
            elif relevance.computes_outcome(function, command):
                for operation in _sums(command):
                    is_hidden = not relevance.may_show_overflow(command)
                    instead = (
                        _with_any_result(command, operation, registers, len(code) + 1) if is_hidden else []
                    )
                    guard = placed_as(command, Branch(Overflows(operation)))
                    guard.otherwise, guard.next = len(code), len(code) + 1
                    reason = f"{engine} does not model what a signed overflow yields"
                    code += [code[index], *(instead or [_unmodelled(command, reason)])]
                    code[index] = guard
        return code

    return with_code(task, rewritten)


def _with_any_result(
    command: Command, operation: Signed, registers: list[Register], start: int
) -> list[Command]:
    """Code for the index `start`. It is empty unless the command assigns or stores just that result."""
    if isinstance(command, Assign) and command.value is operation and command.target is not None:
        return [placed_as(command, Input(command.target, ""))]
    if not isinstance(command, Store) or command.value is not operation:
        return []
    registers.append(Register(len(registers), "", command.type))
    number = placed_as(command, Input(registers[-1], ""))
    store = placed_as(command, Store(command.address, command.offset, command.type, registers[-1]))
    store.owner, store.field, number.next = command.owner, command.field, start + 1
    return [number, store]


def _sums(command: Command) -> list[Signed]:
    return [part for part in expressions_of(command) if isinstance(part, Signed)]


def _lack(command: Command, engine: str) -> str:
    if isinstance(command, Intrinsic) and command.operation not in _FACES:
        is_plain = command.operation in EXPANDED and (engine in _ON_CELLS or not _sums(command))
        if not is_plain:
            return "the strings and streams of the C library"
    if isinstance(command, Allocate) and command.storage == LIBRARY:
        return "the objects of the C library"
    if engine not in _ON_CELLS and any(isinstance(part, Bounded) for part in expressions_of(command)):
        return "the bounds of a pointer into a member array"
    return ""


def _unmodelled(command: Command, reason: str) -> Unmodelled:
    stop = Unmodelled(reason)
    stop.position = command.position
    return stop
