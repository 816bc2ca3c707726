"""Checks what attributes promise of a function, since a compiler drops tests and calls on their word.

Code that breaks a promise often runs as it is written, so that is no fault, and only bars a proof. But
no code follows the call of a `noreturn` function, so its return is a fault.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

from heapwright.forms.commands import Call, Fail, Return, Stop
from heapwright.forms.expressions import Binary, Constant, Expression, FunctionAddress
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Function
from heapwright.forms.types import INT, POINTER
from heapwright.frontends.c import attributes, clang
from heapwright.frontends.c.linker import Linker
from heapwright.frontends.c.printed import Attribute, attributes_on
from heapwright.frontends.c.rewriting import doubt_before
from heapwright.frontends.c.symbols import Definition

if TYPE_CHECKING:
    from heapwright.frontends.c.effects import Effects

_RESTRICT = "restricted parameter"
_ABOUT_EFFECTS = ("const", "pure", "malloc", "restrict", "noalias", "reproducible", "unsequenced")


def check(linker: Linker) -> None:
    promised = {
        name: [each for declaration in declarations.values() for each in _promises(linker, declaration)]
        for name, declarations in linker.declarations.items()
        if not linker.program.functions[name].is_model
    }
    if any(promised.values()):
        _Promises(linker, {name: promises for name, promises in promised.items() if promises}).check()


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
            written_type = clang.text(clang.type_spelling(clang.cursor_type(parameter)))
            if written_type.endswith("restrict"):
                found.append(Attribute(_RESTRICT, [str(number)]))
            if is_marked or "[static " in written_type:
                found.append(Attribute("nonnull", [str(number)]))
    return [*found, Attribute("noreturn", [])] if symbols.is_noreturn(cursor) else found


def _is_null(value: Expression) -> Expression:
    return Binary("==", value, Constant(0, value.type), INT)


def _broken(function: Function, promise: str, how: str) -> str:
    return f"`{function.name.rstrip(chr(39))}` is declared `{promise}`, on which a compiler relies, but {how}"


def _numbered(function: Function, values: Sequence[Expression]) -> dict[str, Expression]:
    """The pointers among a call's values, by the numbers that attributes give them."""
    named = enumerate(values[function.result.is_aggregate :], 1)
    return {str(number): value for number, value in named if value.type.kind == POINTER}


class _Promises:
    def __init__(self, linker: Linker, promised: dict[str, list[Attribute]]) -> None:
        self._program = linker.program
        self._promised = promised
        self._types = linker.types
        self._signatures = {
            each.function.name: linker.types.of(each.definition.cursor) for each in linker.linked
        }

    @cached_property
    def _effects(self) -> Effects:
        from heapwright.frontends.c.effects import Effects

        return Effects(self._program)

    def check(self) -> None:
        promised = {
            self._program.functions[name]: {promise.name for promise in promises}
            for name, promises in self._promised.items()
        }
        # Effects are read before any doubt is added, since a doubt counts as code that may do anything.
        broken = [
            (function, _broken(function, promise, how))
            for function, names in promised.items()
            for promise in sorted(names.intersection(_ABOUT_EFFECTS))
            if function.code and (how := self._how_broken(function, promise))
        ]
        for function, names in promised.items():
            self._check_returns(function, names)
        for function, reason in broken:
            doubt_before(function, 0, reason)
        functions = [self._program.initialiser, *self._program.functions.values()]
        for name in sorted({name for function in functions for name in self._check_calls(function)}):
            function = self._program.functions[name]
            if function.code:
                self._check_arguments(function, 0, function, function.parameters)

    def _check_returns(self, function: Function, names: set[str]) -> None:
        for index, command in enumerate(function.code.copy()):
            if not isinstance(command, Return):
                continue
            if "noreturn" in names and self._program.checks.is_competition:
                doubt_before(function, index, _broken(function, "noreturn", "returns"))
            elif "noreturn" in names:
                function.code[index] = Fail("assertion", _broken(function, "noreturn", "returns"))
                function.code[index].position = command.position
            elif command.value and "returns_nonnull" in names:
                reason = _broken(function, "returns_nonnull", "may return NULL")
                doubt_before(function, index, reason, _is_null(command.value))

    def _how_broken(self, function: Function, promise: str) -> str:
        summary = self._effects.summary(function)
        if promise in ("malloc", "restrict"):
            return "" if summary.returns_fresh else "may return memory that is already in use"
        # A struct travels by its address, but is a value.
        types = [function.result] if function.result.is_aggregate else []
        types += self._types.parameters(self._signatures[function.name])
        values = {number for number, type in enumerate(types) if type.is_aggregate}
        if any(touch.origin not in values for touch in summary.writes) or summary.may_exit:
            return "may have side effects"
        reads = any(touch.origin not in values for touch in summary.reads) and not function.annotations
        return "reads memory" if reads and promise in ("const", "unsequenced") else ""

    def _check_calls(self, caller: Function) -> set[str]:
        """Gives the functions whose address it takes. Those must check their own arguments."""
        addressed = set()
        for index, command in enumerate(caller.code.copy()):
            for address in expressions_of(command):
                if not isinstance(address, FunctionAddress) or address.name not in self._promised:
                    continue
                if not isinstance(command, Call) or command.callee is not address:
                    addressed.add(address.name)
                    continue
                callee = self._program.functions[address.name]
                self._check_arguments(caller, index, callee, command.arguments)
                if not callee.code and any(each.name == "noreturn" for each in self._promised[callee.name]):
                    stop = Stop("abort")
                    stop.position, command.next = command.position, len(caller.code)
                    caller.code.append(stop)
        return addressed

    def _check_arguments(
        self, where: Function, index: int, callee: Function, values: Sequence[Expression]
    ) -> None:
        promises, pointers = self._promised[callee.name], _numbered(callee, values)
        lists = [promise.arguments for promise in promises if promise.name == "nonnull"]
        for number, value in pointers.items():
            if any(not numbers or number in numbers for numbers in lists):
                doubt_before(where, index, _broken(callee, "nonnull", "may be passed NULL"), _is_null(value))
        restricted = {promise.text for promise in promises if promise.name == _RESTRICT}
        for one, other in combinations(pointers, 2) if restricted and callee.code else ():
            if not restricted.isdisjoint((one, other)) and self._would_clash(callee, one, other):
                reason = _broken(callee, "restrict", "may be passed one object twice, and writes it")
                is_set = Binary("!=", pointers[one], Constant(0, pointers[one].type), INT)
                doubt_before(where, index, reason, Binary("==", pointers[one], pointers[other], INT), is_set)

    def _would_clash(self, callee: Function, one: str, other: str) -> bool:
        summary = self._effects.summary(callee)
        origins = {int(number) - 1 + callee.result.is_aggregate for number in (one, other)}
        written = {touch.origin for touch in summary.writes}
        return not written.isdisjoint(origins) and origins <= written | {
            touch.origin for touch in summary.reads
        }
