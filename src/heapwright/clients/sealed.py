"""All the clients of a sealed library as one `main`, so that any engine can prove it.

A library is sealed if it has one kind of object, hands none out, takes none but the one that a call works
on, and has no global state. Then one object, and any calls on it in any order, reach every state.
"""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.clients.callbacks import CLIENT
from heapwright.clients.calls import Driver
from heapwright.clients.check import check_library
from heapwright.clients.library import Library
from heapwright.clients.roles import Begun, Operation
from heapwright.forms.commands import Call, Return
from heapwright.forms.expressions import Choice, Expression, FunctionAddress, Register
from heapwright.forms.program import Function
from heapwright.forms.specification import Specification
from heapwright.forms.types import NOTHING
from heapwright.frontends.builder import Builder, Label
from heapwright.options import Options
from heapwright.result import Part, Result
from heapwright.verify.entry import check_entry


def check_sealed(
    library: Library,
    specification: Specification,
    functions: list[Function],
    options: Options,
    budget: Budget,
) -> Result | None:
    """None unless it is sealed, and the engine settles it. The search finds the client of a fault."""
    if not _is_sealed(library):
        return None
    steps = [_Step(library, each, specification) for each in sorted(library.operations, key=lambda o: o.name)]
    main = _main(steps)
    program = library.program_with([main, *(step.function for step in steps)], main.name)
    result = check_entry(program, main, options._replace(reproducer="", witness=""), budget)
    if result.verdict == "refuted":
        return check_library(library, specification, functions, options._replace(engine="bounded"), budget)
    if result.verdict != "proved":
        return None
    claims = library.assumptions(library.operations) | {
        "clients keep each stated `requires`": any(specification.of_clients.values())
    }
    return result._replace(
        functions=tuple(Part(function.name, "proved", function.position) for function in functions),
        assumptions=(*(claim for claim, applies in claims.items() if applies), *result.assumptions),
    )


def _begun(operation: Operation) -> list[Begun]:
    return [role for role in operation.roles if isinstance(role, Begun)]


def _is_sealed(library: Library) -> bool:
    operations = library.operations
    return (
        len(library.interface.objects) == 1
        and not library.unusable
        and any(map(_begun, operations))
        and not any(each.result or each.groups or each.obstacle for each in operations)
        and all(len(each.held()) + len(_begun(each)) <= 1 for each in operations)
        and not any(role.is_optional or role.tags for each in operations for role in each.held())
    )


class _Step(Driver):
    """It returns the object that it begins."""

    def __init__(self, library: Library, operation: Operation, specification: Specification) -> None:
        requires = [clause.term for clause in specification.of_clients.get(operation.name, ())]
        super().__init__(operation, library.size_type, library.interface.objects, requires)

    def hand_back(self) -> None:
        result: Expression | None = None
        for role in _begun(self.operation):
            result, self.function.result = self.values[role], role.type
        self.builder.end(Return(result), CLIENT)


def _main(steps: list[_Step]) -> Function:
    main = Function("<all clients>", CLIENT, NOTHING)
    builder, head = Builder(main), Label()
    beginners = [step for step in steps if _begun(step.operation)]
    subject = main.register("object", beginners[0].function.result)

    def call(step: _Step, target: Register | None) -> None:
        arguments: list[Expression] = [subject for _ in step.function.parameters]
        builder.emit(Call(target, FunctionAddress(step.function.name, NOTHING), arguments), CLIENT)
        builder.jump(head)

    def perhaps_call(step: _Step, target: Register | None) -> None:
        builder.branch(Choice("client"), chosen := Label(), other := Label(), CLIENT)
        builder.place(chosen)
        call(step, target)
        builder.place(other)

    for step in beginners[1:]:
        perhaps_call(step, subject)
    call(beginners[0], subject)
    builder.place(head)
    for step in (step for step in steps if step not in beginners):
        perhaps_call(step, None)
    builder.end(Return(None), CLIENT)
    builder.finish()
    return main
