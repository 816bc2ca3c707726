"""Stops a call through a pointer where it reaches a function that takes its arguments in another way.

Only a function whose address may have been given another type is looked for.
"""

from __future__ import annotations

from heapwright.forms.commands import Branch, Call, Unmodelled
from heapwright.forms.expressions import Binary, FunctionAddress
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Function
from heapwright.forms.types import INT, NOTHING
from heapwright.frontends.c.agreement import call_disagreement
from heapwright.frontends.c.linker import IndirectCall, Linker
from heapwright.frontends.c.rewriting import insert_before
from heapwright.frontends.c.types import Types


def check(linker: Linker) -> None:
    functions = [linker.program.initialiser, *linker.program.functions.values()]
    suspects = {
        address.name: address
        for function in functions
        for command in function.code
        for address in expressions_of(command)
        if isinstance(address, FunctionAddress)
        and not (isinstance(command, Call) and command.callee is address)
        and (address.type.target or NOTHING).name in linker.retyped
    }
    for function in functions if suspects else ():
        for index, command in enumerate(function.code.copy()):
            if not isinstance(command, Call):
                continue
            calls = [
                c for c in linker.indirect_calls.get(command.callee, ()) if c.position == command.position
            ]
            for address in suspects.values():
                if how := next(filter(None, (_disagreement(linker.types, c, address) for c in calls)), ""):
                    _stop_at(function, index, command, address, how)


def _disagreement(types: Types, call: IndirectCall, address: FunctionAddress) -> str:
    defined = address.type.target or NOTHING
    if types.named_parameters.get(defined) != types.named_parameters.get(call.signature):
        return "does not have `...` at the same place"
    return call_disagreement(types, call.signature, defined, call.given, call.values)


def _stop_at(function: Function, index: int, call: Call, address: FunctionAddress, how: str) -> None:
    name = address.name.rstrip("'")
    test = Branch(Binary("==", call.callee, address, INT))
    stop = Unmodelled(f"`{name}` is called through a pointer of another type, and {how}")
    test.otherwise = insert_before(function, index, test)
    test.next, stop.position = len(function.code), call.position
    function.code.append(stop)
