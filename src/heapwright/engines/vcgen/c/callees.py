"""Which functions a call through a pointer is taken to reach. The translation proves that it reaches one."""

from __future__ import annotations

from heapwright.forms.commands import Call
from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Function, Program
from heapwright.forms.specification import Specification


class Callees:
    def __init__(self, program: Program, specification: Specification) -> None:
        self._program = program
        self.taken: dict[str, str] = {}  #: the type of each function whose address the code takes
        self.listed = specification.targets
        for function in (program.initialiser, *program.functions.values()):
            for command in function.code:
                called = command.callee if isinstance(command, Call) else None
                for each in expressions_of(command):
                    if isinstance(each, FunctionAddress) and each is not called:
                        self.taken[each.name] = each.type.name

    def of(self, call: Call) -> list[Function]:
        """Those that `calls` lists, or else all whose address is taken; in either case, of the right type."""
        if isinstance(call.callee, FunctionAddress):
            return [self._program.functions[call.callee.name]]
        names = dict.fromkeys(self.listed.get(call, self.taken))
        return [
            self._program.functions[name] for name in names if self.taken.get(name) == call.callee.type.name
        ]

    def graph(self) -> dict[str, set[str]]:
        return {
            function.name: {f.name for c in function.code if isinstance(c, Call) for f in self.of(c)}
            for function in (self._program.initialiser, *self._program.functions.values())
        }
