"""Checks what attributes promise of a function, since a compiler drops tests and calls on their word.

Code that breaks a promise often runs as it is written, so that is no fault. It only bars a proof.
"""

from __future__ import annotations

from heapwright.forms.commands import Call, Return, Stop
from heapwright.forms.expressions import Binary, Constant, Expression, FunctionAddress
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Function
from heapwright.forms.types import INT, POINTER
from heapwright.frontends.c import attributes, clang
from heapwright.frontends.c.linker import Linker
from heapwright.frontends.c.printed import Attribute, attributes_on
from heapwright.frontends.c.rewriting import doubt_before
from heapwright.frontends.c.symbols import Definition

_ABOUT_EFFECTS = ("const", "pure", "malloc", "restrict", "noalias", "reproducible", "unsequenced")


def check(linker: Linker) -> None:
    promised = {
        name: [each for declaration in declarations.values() for each in _promises(linker, declaration)]
        for name, declarations in linker.declarations.items()
        if not linker.program.functions[name].is_model
    }
    promised = {name: promises for name, promises in promised.items() if promises}
    for name, promises in promised.items():
        function, names = linker.program.functions[name], {promise.name for promise in promises}
        _check_returns(function, names)
        if function.code and not names.isdisjoint(_ABOUT_EFFECTS):
            _check_effects(linker, function, names)
    if promised:
        for function in (linker.program.initialiser, *linker.program.functions.values()):
            _check_calls(linker, function, promised)


def _promises(linker: Linker, declaration: Definition) -> list[Attribute]:
    """Each `nonnull` gets the numbers of its parameters."""
    unit, cursor = declaration
    symbols, found = linker.resolver.symbols(unit), []
    for each in symbols.attributes(cursor):
        if each.name == "nonnull":
            numbers = [attributes.number(argument, unit) for argument in each.arguments]
            found.append(Attribute(each.name, [] if None in numbers else list(map(str, numbers))))
        elif each.name in attributes.PROMISES and not each.arguments:
            found.append(each)
    for written in symbols.redeclarations(cursor):
        for number, parameter in enumerate(clang.parameters(written), 1):
            is_marked = any(each.name == "nonnull" for each in attributes_on(parameter))
            if is_marked or "[static " in clang.text(clang.type_spelling(clang.cursor_type(parameter))):
                found.append(Attribute("nonnull", [str(number)]))
    return [*found, Attribute("noreturn", [])] if symbols.is_noreturn(cursor) else found


def _is_null(value: Expression) -> Expression:
    return Binary("==", value, Constant(0, value.type), INT)


def _broken(function: Function, promise: str, how: str) -> str:
    return f"`{function.name.rstrip(chr(39))}` is declared `{promise}`, on which a compiler relies, but {how}"


def _check_returns(function: Function, names: set[str]) -> None:
    for index, command in enumerate(function.code.copy()):
        if isinstance(command, Return) and "noreturn" in names:
            doubt_before(function, index, _broken(function, "noreturn", "returns"))
        elif isinstance(command, Return) and command.value and "returns_nonnull" in names:
            reason = _broken(function, "returns_nonnull", "may return NULL")
            doubt_before(function, index, reason, _is_null(command.value))


def _check_effects(linker: Linker, function: Function, names: set[str]) -> None:
    from heapwright.frontends.c.effects import Effects

    summary = Effects(linker.program).summary(function)
    for name in sorted(names.intersection(_ABOUT_EFFECTS)):
        if name in ("malloc", "restrict"):
            how = "" if summary.returns_fresh else "may return memory that is already in use"
        elif summary.writes or (summary.may_exit and name != "noalias"):
            how = "may have side effects"
        else:
            how = "reads memory" if summary.reads and name in ("const", "unsequenced") else ""
        if how:
            doubt_before(function, 0, _broken(function, name, how))


def _non_null(function: Function, promises: list[Attribute], values: list[Expression]) -> list[Expression]:
    lists = [promise.arguments for promise in promises if promise.name == "nonnull"]
    named = values[function.result.is_aggregate :]
    return [
        value
        for number, value in enumerate(named, 1)
        if value.type.kind == POINTER and any(not numbers or str(number) in numbers for numbers in lists)
    ]


def _check_calls(linker: Linker, caller: Function, promised: dict[str, list[Attribute]]) -> None:
    """A function whose address is taken checks its own arguments; all others are checked by their callers."""
    for index, command in enumerate(caller.code.copy()):
        for address in expressions_of(command):
            if not isinstance(address, FunctionAddress) or address.name not in promised:
                continue
            callee, promises = linker.program.functions[address.name], promised[address.name]
            reason = _broken(callee, "nonnull", "may be passed NULL")
            if isinstance(command, Call) and command.callee is address:
                for value in _non_null(callee, promises, command.arguments):
                    index = doubt_before(caller, index, reason, _is_null(value))
                if not callee.code and any(promise.name == "noreturn" for promise in promises):
                    stop = Stop("abort")
                    stop.position, command.next = command.position, len(caller.code)
                    caller.code.append(stop)
            elif callee.code and callee is not caller:
                for value in _non_null(callee, promises, list(callee.parameters)):
                    doubt_before(callee, 0, reason, _is_null(value))
