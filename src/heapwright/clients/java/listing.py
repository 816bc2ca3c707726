"""A client with fixed arguments as Java. Its reproducer calls by reflection, so no class needs a name."""

from __future__ import annotations

import math
import re
import struct

from heapwright.clients.java.operations import ClassInterface, ClassOperations
from heapwright.clients.java.supplies import spelt
from heapwright.clients.listing import Listing, variable_name
from heapwright.clients.roles import Begun, Held, Made, Role
from heapwright.clients.worlds import Step, Variable
from heapwright.forms.program import Program
from heapwright.forms.types import BOOL, FLOAT
from heapwright.frontends.java.declarations import CHAR, CONSTRUCTOR, INT_TYPE, LONG, JavaType
from heapwright.options import Options
from heapwright.reproducers.java import assemble, comment, enum_constant, reflected_call, reflected_field
from heapwright.semantics.counterexample import Counterexample


def _number(value: int, type: JavaType) -> str:
    if type.machine is BOOL:
        return "true" if value else "false"
    if type.machine.kind == FLOAT:
        size = type.machine.size
        real = struct.unpack("<f" if size == 4 else "<d", value.to_bytes(size, "little"))[0]
        return f"{real if math.isfinite(real) else 0.0}{'f' if size == 4 else ''}"
    if type is CHAR and chr(value).isascii() and chr(value).isalnum():
        return f"'{chr(value)}'"
    return str(value) if type is INT_TYPE else f"{value}L" if type is LONG else f"({type}) {value}"


def _plain(expression: str) -> str:
    """For a reader: without packages, and with each element named by its key."""
    words = re.split(r'("(?:\\.|[^"\\])*")', expression)
    for index in range(0, len(words), 2):
        unqualified = re.sub(r"java\.\w+\.(?:function\.)?|<java\.lang\.Object>", "", words[index])
        words[index] = unqualified.replace("new HeapwrightElement(", "element(")
    return "".join(words)


class JavaListing(Listing):
    def __init__(
        self, interface: ClassInterface, operations: ClassOperations, steps: tuple[Step, ...]
    ) -> None:
        super().__init__(steps)
        self._interface, self._operations, self._linker = interface, operations, interface.plan.linker
        self._lines: list[str] = []
        for number, step in enumerate(steps):
            shown, code = self._access(step) if step.operation.pattern else self._call(step)
            is_constructor = any(isinstance(role, Begun) for role in step.operation.roles)
            result = Variable(number, int(is_constructor))
            is_used = any(result in later.arguments.values() for later in steps)
            name = variable_name(Variable(number, 0))
            self.calls.append(_plain(f"{name} = {shown}" if is_used else shown))
            self._lines += [*comment(self.calls[-1]), f"Object {name} = {code};" if is_used else f"{code};"]

    def reproducer(self, program: Program, counterexample: Counterexample, options: Options) -> str:
        return assemble(self._linker, self._lines, counterexample)

    def _argument(self, step: Step, role: Role, type: JavaType) -> tuple[str, str]:
        """As a reader sees it, and as the reproducer does."""
        argument = step.arguments[role]
        if argument is None and isinstance(role, Held) and role.substitute is not None:
            return self._argument(step, role.substitute, type)
        if argument is None:
            text = "null"
        elif isinstance(argument, Variable):
            text = variable_name(Variable(argument.step, 0))
        elif isinstance(role, Made):
            numbers = (step.arguments[each] for each in role.inputs)
            text = self._operations.supplies[role].literal(
                [each for each in numbers if isinstance(each, int)]
            )
        elif type.cls is not None and isinstance(argument, int):
            name = f"{spelt(type)}.{type.cls.constants[argument - 1]}" if argument else "null"
            return name, enum_constant(type, argument)
        else:
            text = _number(argument if isinstance(argument, int) else 0, type)
        return text, f"(Object) ({text})"

    def _call(self, step: Step) -> tuple[str, str]:
        plan, roles = self._interface.plan, step.operation.roles
        method = self._interface.methods[step.operation.function]
        pairs = zip(roles[not method.is_static :], plan.parameters[method], strict=True)
        arguments = [self._argument(step, role, parameter.type) for role, parameter in pairs]
        callee, this = f"{method.owner.path}.{method.name}", "null"
        if method.name == CONSTRUCTOR:
            callee = f"new {method.owner.path}"
        elif not method.is_static:
            shown, this = self._argument(step, roles[0], method.owner.type)
            callee = f"{shown}.{method.name}"
        if step.operation.guard is not None:
            guard = plan.surface.entries[self._interface.methods[step.operation.guard]].declaration
            self._lines.append(f"{reflected_call(self._linker, guard, this, [])};")
        declaration = plan.surface.entries[method].declaration
        code = reflected_call(self._linker, declaration, this, [value for _, value in arguments])
        return f"{callee}({', '.join(shown for shown, _ in arguments)})", code

    def _access(self, step: Step) -> tuple[str, str]:
        field = self._operations.fields[step.operation]
        type = self._linker.types.of_field(field)
        arguments = [self._argument(step, role, type) for role in step.operation.roles]
        values = ", ".join(value for _, value in arguments) or "null"
        code = f"{reflected_field(field)}.{'set' if step.operation.writes else 'get'}({values})"
        return step.operation.pattern.format(*(shown for shown, _ in arguments)), code
