"""Calls with fixed arguments, as heap programs: one call for the search, or a whole client for the replay."""

from __future__ import annotations

from heapwright.clients.callbacks import CLIENT
from heapwright.clients.calls import HAND_BACK, CallBuilder
from heapwright.clients.library import Library
from heapwright.clients.roles import (
    Begun,
    Buffer,
    Callback,
    End,
    Made,
    Memory,
    Record,
    Rest,
    Role,
    Stream,
)
from heapwright.clients.worlds import Argument, Step, Variable
from heapwright.engines.bounded.clients import CONTENT
from heapwright.forms.commands import HEAP, Bulk, Call, Intrinsic, Load, Mark, Release, Return, Stop, Store
from heapwright.forms.expressions import Binary, Constant, Expression, FunctionAddress, Register
from heapwright.forms.logic import Term
from heapwright.forms.program import Function, Program
from heapwright.forms.types import BYTE, INT, NOTHING
from heapwright.frontends.builder import Builder
from heapwright.semantics.strings import CHAR


class ScriptedCall(CallBuilder):
    def __init__(
        self,
        builder: Builder,
        library: Library,
        step: Step,
        variables: dict[Variable, Register],
        requires: list[Term],
    ) -> None:
        super().__init__(builder, step.operation, library.size_type, library.interface.objects)
        self._arguments, self._variables = step.arguments, variables
        self._sizes: dict[Role, Expression] = {}
        self.call(requires)
        self.collect()

    def value_of(self, role: Role) -> Expression:
        argument = self._arguments[role]
        if isinstance(argument, Variable):
            return self._variables[argument]
        if argument is None:
            return Constant(0, role.type)
        if isinstance(role, Callback):
            return role.address
        if isinstance(role, Made):
            made = self.builder.function.register("", role.type)
            self.make(role, made)
            return made
        if isinstance(role, Rest):
            return self.rest(role)
        if isinstance(role, Stream):
            stream = self.builder.temporary(role.type)
            self.stream(role, stream)
            return stream
        if isinstance(role, End):
            start = self.operation.roles[role.start]
            size = self._sizes.get(start) if self.argument(start) else None
            return Binary("+", self.argument(start), size or Constant(0, self.size_type), role.type)
        if not isinstance(role, Memory):
            return self.number(role)
        if isinstance(argument, tuple):
            texts = [self.block(role, index) for index in range(len(argument))]
            array = self._room(role, Constant(role.type.size * (len(texts) + 1), self.size_type))
            for index, text in enumerate([*texts, Constant(0, role.type)]):
                self.builder.emit(Store(array, index * role.type.size, role.type, text), CLIENT)
            return array
        if isinstance(argument, bytes):
            return self.block(role, -1)
        assert isinstance(role, Record | Begun)
        record = self.builder.function.register(role.name, role.type)
        for _, inner in role.fields if isinstance(role, Record) else []:
            self.argument(inner)
        self.allocate(role, record, Constant(role.content.size, self.size_type), HEAP)
        if isinstance(role, Record):
            self.fill(role, record)
        return record

    def _room(self, role: Memory, size: Expression) -> Register:
        block, self._sizes[role] = self.builder.function.register(role.name, role.type), size
        self.allocate(role, block, size, HEAP)
        return block

    def number(self, role: Role) -> Expression:
        value = self._arguments[role]
        return Constant(value if isinstance(value, int) else 0, role.type)

    def block(self, role: Memory, element: int) -> Register:
        content = text_of(self._arguments[role], element) + b"\0" * (not isinstance(role, Buffer))
        size = Constant(len(content), self.size_type)
        block = self._room(role, size)
        filler = max(set(content), key=content.count, default=0)
        self.builder.emit(Bulk("fill", [block, Constant(filler, INT), size]), CLIENT)
        for offset, byte in enumerate(content):
            if byte != filler:
                self.builder.emit(Store(block, offset, CHAR, Constant(CHAR.wrap(byte), CHAR)), CLIENT)
        return block


class Template(ScriptedCall):
    """A driver for all steps that differ from this one only in their `inputs`: numbers and bytes."""

    def __init__(self, library: Library, step: Step, used: list[Variable]) -> None:
        self.driver = Function("<call>", CLIENT, NOTHING)
        self.inputs: list[tuple[Register, Role, int]] = []  #: for a block, its size; and the element
        builder, variables = (
            Builder(self.driver),
            {v: self.driver.register("", library.pointer_type) for v in used},
        )
        super().__init__(builder, library, step, variables, step.operation.requires)
        handed: list[Expression] = [each.register for each in self.outputs]
        builder.emit(Call(None, FunctionAddress(HAND_BACK, NOTHING), handed), CLIENT)
        builder.end(Return(None), CLIENT)
        builder.finish()

    def number(self, role: Role) -> Expression:
        self.inputs.append((self.driver.register("", role.type), role, -1))
        return self.inputs[-1][0]

    def block(self, role: Memory, element: int) -> Register:
        count = Constant(sum(isinstance(each, Memory) for _, each, _ in self.inputs), INT)
        self.inputs.append((self.driver.register("", self.size_type), role, element))
        block = self._room(role, self.inputs[-1][0])
        self.builder.emit(Intrinsic(None, CONTENT, [block, count]), CLIENT)
        return block


def text_of(argument: Argument, element: int) -> bytes:
    text = argument[element] if isinstance(argument, tuple) else argument
    return text if isinstance(text, bytes) else b""


def script(library: Library, steps: tuple[Step, ...]) -> Program:
    """The whole client as a `main`, which holds just what the client held after each step.

    A label with the number of each step but the last follows it, and variables are named as in a listing.
    """
    main = Function("<client>", CLIENT, INT)
    builder, variables = Builder(main), dict[Variable, Register]()
    for number, step in enumerate(steps):
        builder.emit(Release([variables[each] for each in step.stale]), CLIENT)
        outputs = ScriptedCall(builder, library, step, variables, []).outputs
        variables |= {Variable(number, index): output.register for index, output in enumerate(outputs)}
        if step.dangling >= 0:
            builder.emit(Load(builder.temporary(BYTE), outputs[step.dangling].register, 0, BYTE), CLIENT)
        builder.emit(Release([variables[each] for each in step.dropped]), CLIENT)
        if number + 1 < len(steps):
            builder.emit(Mark(str(number)), CLIENT)
    builder.end(Stop("exit"), CLIENT)
    builder.finish()
    passed = (each for step in steps for each in step.arguments.values() if isinstance(each, Variable))
    names = {variables[each]: library.variable_name(each) for each in passed}
    for register in main.registers:
        register.name = register.name and names.get(register, "<generated>")
    return library.program_with([main], main.name)
