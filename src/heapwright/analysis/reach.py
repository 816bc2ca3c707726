"""What a function can run and name, read off the code alone.

An analysis that cannot follow a function uses this to bound the harm: the checks of what it can run stay
open, and the globals that it can name are no longer followed.
"""

from __future__ import annotations

from collections.abc import Iterable

from heapwright.forms.commands import INLINED, Assign, Call, Command, Return, Store, Unmodelled
from heapwright.forms.expressions import Binary, Cast, Constant, Expression, FunctionAddress, Global
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Function, Mentions, Program
from heapwright.forms.types import INTEGER, POINTER

_PAGE = 4096


class Reach:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._direct: dict[str, Mentions] = {}
        self._closures: dict[frozenset[str], Mentions] = {}
        self.everything = Mentions(frozenset(program.functions), frozenset(range(len(program.globals))), True)

    def of(self, names: Iterable[str]) -> Mentions:
        """These functions, and all that they mention. They may be handed the addresses of others."""
        roots = frozenset(names).intersection(self._program.functions)
        if roots not in self._closures:
            functions, variables, waiting = set(roots), set[int](), list(roots)
            for name in waiting:
                direct = self.directly(self._program.functions[name])
                waiting += direct.functions - functions
                functions |= direct.functions
                variables |= direct.globals
            is_outside = any(self._direct[name].is_outside for name in functions)
            self._closures[roots] = Mentions(frozenset(functions), frozenset(variables), is_outside)
        return self._closures[roots]

    def outside(self) -> Mentions:
        """What a function that is no part of the program can reach."""
        own = self._program.outside or self.everything
        further = self.of(own.functions)
        return Mentions(further.functions, own.globals | further.globals, True)

    def directly(self, function: Function) -> Mentions:
        if function.name not in self._direct:
            functions, variables, is_outside = _named(function.code)
            if not function.code or any(isinstance(command, Unmodelled) for command in function.code):
                more = function.mentions or self.everything
                functions, variables = functions | more.functions, variables | more.globals
                is_outside = more.is_outside
            self._direct[function.name] = Mentions(
                functions & self.everything.functions, variables, is_outside
            )
        return self._direct[function.name]

    def after(self, function: Function, index: int) -> tuple[list[Command], frozenset[str]]:
        """The function's own commands, and the other functions, that may run from this command on."""
        reached, seen = [index], {index}
        for each in reached:
            new = set(function.code[each].successors()) - seen
            reached += new
            seen |= new
        commands = [function.code[each] for each in reached]
        if any(isinstance(command, Unmodelled) for command in commands):
            return function.code, self.of([function.name, *self.addressed()]).functions
        others = self.of(_named(commands).functions).functions
        callees = [self._program.functions[name] for name in others]
        codes = [commands, *(callee.code for callee in callees)]
        if all(codes) and not any(_may_call_anything(command) for code in codes for command in code):
            return commands, others
        return commands, self.of([*others, *self.addressed()]).functions

    def calls_through_pointer(self, name: str) -> bool:
        """Whether this function, or any that it mentions, does."""
        codes = (self._program.functions[each].code for each in self.of([name]).functions)
        return any(isinstance(c, Call) and _may_call_anything(c) for code in codes for c in code)

    def writes_unchecked(self) -> bool:
        """Whether output to a standard stream is a mere assignment, as no code here can make it a fault."""
        values = (c.value for f in self._program.functions.values() for c in f.code if isinstance(c, Assign))
        return any(isinstance(v, Constant) and v.value and v.type.name.startswith(INLINED) for v in values)

    def keeps_address_in_integer(self) -> bool:
        """Whether the user's code assigns, stores, passes or returns an integer that it made of a pointer."""
        program = self._program
        own = [f for f in (program.initialiser, *program.functions.values()) if not f.is_model]
        keeping = (c for f in own for c in f.code if isinstance(c, (Assign, Store, Call, Return)))
        kept = [part for command in keeping for part in command.reads() if part.type.kind == INTEGER]
        for part in kept:
            if part.type.kind == POINTER and not isinstance(part, Constant):
                return True
            if part.type.size >= program.pointer_size and _keeps_address(part):
                kept += part.operands()
        return False

    def addressed(self) -> set[str]:
        """The functions whose address is taken."""
        functions = self._program.functions
        return {
            part.name
            for function in (self._program.initialiser, *functions.values())
            for command in function.code
            for part in expressions_of(command)
            if isinstance(part, FunctionAddress)
            and not (isinstance(command, Call) and part is command.callee)
        }


def _named(commands: list[Command]) -> Mentions:
    parts = [part for command in commands for part in expressions_of(command)]
    return Mentions(
        frozenset(part.name for part in parts if isinstance(part, FunctionAddress)),
        frozenset(part.index for part in parts if isinstance(part, Global)),
    )


def _keeps_address(expression: Expression) -> bool:
    """A tag may be set or cleared. A difference of pointers, a hash and the low bits are mere numbers."""
    if not isinstance(expression, Binary):
        return isinstance(expression, Cast)
    if expression.operator == "&":
        return not any(
            isinstance(part, Constant) and 0 <= part.value < _PAGE for part in expression.operands()
        )
    return expression.operator in ("+", "-", "|", "^") and expression.right.type.kind != POINTER


def _may_call_anything(command: Command) -> bool:
    if isinstance(command, Call):
        return not isinstance(command.callee, FunctionAddress)
    return isinstance(command, Unmodelled)
