"""What the models of streams and of the environment need to know about the whole program.

Output to `stdout` or `stderr` whose result is not used changes nothing that most programs can see. So it is
at first a mere assignment. Only if the program turns out to close, replace or question a standard stream, or
to read `errno`, does a call of the model follow each of these assignments.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from heapwright.forms.commands import INLINED, Access, Assign, Call, Command, Load, Unmodelled
from heapwright.forms.expressions import Constant, Global
from heapwright.forms.flow import expressions_of
from heapwright.forms.types import INTEGER, Type
from heapwright.frontends.c import clang, tree

if TYPE_CHECKING:
    from heapwright.forms.program import Function
    from heapwright.frontends.c.invocation import Invocation
    from heapwright.frontends.c.linker import Linker
    from heapwright.frontends.c.tree import Node

OUTPUT = 1
#: The model of output whose result is not used.
WRITE = "__write_unheeded"

_WRITE_STANDARD = "__write_standard"
_NUMBERS = {"stdout": OUTPUT, "stderr": 2}
#: The models after which output to a standard stream may be a fault, or may show.
_WATCHERS = ("__close_stream", "__set_buffer", "__has_failed")
_ENVIRONMENT = "__start_environ"
_FILE = "struct _IO_FILE"


def number_of(lowering: Invocation, argument: Node) -> int:
    """1 or 2 if the argument is just the C library's `stdout` or `stderr`, else 0."""
    named = argument.core()
    if named.kind != tree.NAME or named.name not in _NUMBERS:
        return 0
    declaration = clang.referenced(named.cursor)
    if declaration.declaration in lowering.variables:
        return 0
    found = lowering.linker.resolver.resolve(lowering.unit, declaration)
    return 0 if found.definition is not None or found.problem else _NUMBERS.get(found.name, 0)


def mark(lowering: Invocation, name: str, number: int, node: Node) -> None:
    """Stands for a call of `name` that writes to the standard stream `number`, or for 0 to another."""
    type = Type(INTEGER, INLINED + name, 4)
    lowering.emit(Assign(lowering.temporary(type), Constant(number, type)), lowering.at(node))


def offer_to_clients(linker: Linker) -> None:
    """A client of a library needs `fopen`, if a public function takes a stream or a struct that holds one."""
    functions = [each for each in linker.program.functions.values() if each.is_public or each.is_offered]
    taken = [parameter.type.target for function in functions for parameter in function.parameters]
    taken += [field.type.target for type in taken if type is not None for field in type.fields]
    is_wanted = any(type is not None and type.name == _FILE for type in taken)
    if (
        is_wanted
        and linker.program.entry not in linker.program.functions
        and (model := linker.model("fopen"))
    ):
        linker.function("fopen", model, False)


def link(start: Invocation) -> None:
    """Called whenever no function is pending. It may make more pending."""
    linker = start.linker
    own = {
        variable
        for variable in linker.program.globals
        if variable.name in (*_NUMBERS, "environ") and variable.text is None
    }
    if "environment.c" in linker.models.units and _ENVIRONMENT not in linker.program.functions:
        model = linker.model(_ENVIRONMENT)
        if model is not None and any(variable.name == "environ" for variable in own):
            start.emit(Call(None, linker.address(_ENVIRONMENT, model), []), start.function.position)
    if "streams.c" not in linker.models.units and not linker.models.errno.is_read:
        return
    functions = [f for f in (start.function, *linker.program.functions.values()) if not f.is_model]
    is_watched = (
        linker.models.errno.is_read
        or any(name in linker.program.functions for name in _WATCHERS)
        or any(_may_change(command, own) for function in functions for command in function.code)
    )
    for function in functions:
        _rewrite(linker, function, is_watched)


def _may_change(command: Command, variables: set[Global]) -> bool:
    return not isinstance(command, Load) and any(part in variables for part in expressions_of(command))


def _rewrite(linker: Linker, function: Function, is_watched: bool) -> None:
    for index, command in enumerate(function.code.copy()):
        if isinstance(command, Access) and command.owner is not None and command.owner.name == _FILE:
            function.code[index] = Unmodelled("the inside of a `FILE` is not modelled")
            function.code[index].position = command.position
        elif is_watched and isinstance(command, Assign) and command.value.type.name.startswith(INLINED):
            number = command.value
            if isinstance(number, Constant) and number.value and (model := linker.model(_WRITE_STANDARD)):
                call = Call(None, linker.address(_WRITE_STANDARD, model), [number])
                call.position, call.next, command.next = command.position, command.next, len(function.code)
                function.code.append(call)
                command.value = Constant(0, number.type)
