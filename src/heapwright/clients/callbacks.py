"""The functions that a client hands to a library, as heap programs."""

from __future__ import annotations

from heapwright.clients.interface import Interface, parts_of
from heapwright.clients.roles import Callback
from heapwright.clients.usage import Origin, Use
from heapwright.forms.commands import (
    HEAP,
    Allocate,
    Branch,
    Call,
    Free,
    Input,
    Intrinsic,
    Load,
    Return,
    Store,
)
from heapwright.forms.expressions import Binary, Constant, Expression, FunctionAddress, Register
from heapwright.forms.program import Function
from heapwright.forms.types import BYTE, FUNCTION, INT, INTEGER, NOTHING, POINTER, VOID, Type
from heapwright.frontends.builder import Builder, Label, binary, cast, is_true
from heapwright.result import Position

#: Where all code of the client stands.
CLIENT = Position("")
#: The source of every value that a callback gives.
ANSWER = "client_answer"


class Callbacks:
    def __init__(self, interface: Interface, malloc_fails: bool) -> None:
        program = self._program = interface.program
        self._habits, self._objects, self._malloc_fails = interface.habits, interface.objects, malloc_fails
        self.size_type = Type(INTEGER, "size_t", program.pointer_size)
        self.functions: dict[str, Function] = {}  #: these, and the other functions of the client
        self.hooks: dict[str, str] = {}  #: of each callback
        self._addresses: dict[tuple[Type, str], FunctionAddress] = {}
        #: The functions that may tell one callback from another.
        self.comparers = set(filter(_compares_functions, program.functions.values()))
        self.wrapped: dict[FunctionAddress, str] = {}  #: the function of the C library that a hook only calls

    def role(self, type: Type, origin: Origin, use: Use, returned: Use) -> Callback:
        """A client's allocator is as good as the library's own, unless the code tells them apart."""
        hook = self._habits.hook(origin, use, returned, type)
        defaults = [
            each for each in self._habits.defaults(origin, use) if self._program.functions[each.name].is_model
        ]
        if hook != "callback" and defaults and not self.comparers:
            return Callback(type, defaults[0], hook)
        if (type, hook) not in self._addresses:
            name = f"client_{hook}_{len(self._addresses) + 1}"
            self.functions[name], self.hooks[name] = self._build(name, type, hook, defaults), hook
            self._addresses[type, hook] = FunctionAddress(name, type)
            if defaults and hook != "callback":
                self.wrapped[self._addresses[type, hook]] = defaults[0].name
        return Callback(type, self._addresses[type, hook], hook)

    def _build(self, name: str, type: Type, hook: str, defaults: list[FunctionAddress]) -> Function:
        signature = type.target or NOTHING
        function = Function(name, CLIENT, signature.target or NOTHING)
        calls = self._habits.calls(type)
        for position in zip(*(call.arguments for call in calls), strict=False):
            types = [argument.type for argument in position]
            is_agreed = all(each is types[0] for each in types) or types[0].kind != POINTER
            function.parameters.append(function.register("", types[0] if is_agreed else self._void(types)))
        builder, result = Builder(function), None
        if hook != "callback" and defaults:
            result = None if function.result.kind == VOID else builder.temporary(function.result)
            builder.emit(Call(result, defaults[0], list(function.parameters)), CLIENT)
        elif hook == "allocator":
            result = self._allocate(builder)
        elif hook == "deallocator":
            pointers = [each for each in function.parameters if each.type.kind == POINTER]
            for block in pointers[-1:]:
                builder.emit(Free(block), CLIENT)
        else:
            result = self._answer(builder, signature)
        builder.end(Return(result), CLIENT)
        builder.finish()
        return function

    def _void(self, types: list[Type]) -> Type:
        plain = (each for each in types if each.target is NOTHING)
        return next(plain, None) or Type(POINTER, "void *", self.size_type.size, False, NOTHING)

    def _allocate(self, builder: Builder) -> Register:
        """Two numbers are those of `calloc`."""
        numbers = [
            cast(each, self.size_type) for each in builder.function.parameters if each.type.kind == INTEGER
        ]
        is_product = len(numbers) == len(builder.function.parameters) == 2
        size: Expression = Constant(0, self.size_type)
        for number in numbers:
            size = (
                binary("*", size, number, self.size_type) if is_product and number is numbers[1] else number
            )
        result = builder.temporary(builder.function.result)
        command = builder.emit(Allocate(result, size, HEAP, None), CLIENT)
        command.may_fail, command.zeroed = self._malloc_fails, is_product
        return result

    def _answer(self, builder: Builder, signature: Type) -> Register | None:
        function = builder.function
        for index, parameter in enumerate(function.parameters):
            content = parameter.type.target if parameter.type.kind == POINTER else None
            if content is not None and content.size and content.kind != FUNCTION:
                present, absent = Label(), Label()
                builder.branch(is_true(parameter), present, absent, CLIENT)
                builder.place(present)
                self._handle(builder, parameter, content, not signature.read_only >> index & 1)
                builder.place(absent)
        if function.result.kind == VOID or function.result.is_aggregate:
            return None
        return builder.emit(Input(builder.temporary(function.result), ANSWER), CLIENT).target

    def _handle(self, builder: Builder, pointer: Register, content: Type, may_write: bool) -> None:
        """It leaves a part of an object alone, which must be live all the same. It may write all else."""
        if content.is_aggregate:
            builder.emit(Load(builder.temporary(BYTE), pointer, 0, BYTE), CLIENT)
            if may_write and content not in parts_of(self._objects):
                self._overwrite(builder, pointer, content.size)
        elif may_write:
            if content.size > 1:
                value = builder.emit(Input(builder.temporary(content), ANSWER), CLIENT).target
                builder.emit(Store(pointer, 0, content, value or Constant(0, INT)), CLIENT)
            if content.size == 1 or any(each.type.kind == INTEGER for each in builder.function.parameters):
                self._overwrite(builder, pointer, None)

    def _overwrite(self, builder: Builder, pointer: Register, size: int | None) -> None:
        """In a proof. Without a size, up to the end of the block."""
        writes, done = Label(), Label()
        room, is_abstract = builder.temporary(self.size_type), builder.temporary(INT)
        builder.emit(Intrinsic(is_abstract, "abstract", []), CLIENT)
        builder.branch(is_true(is_abstract), writes, done, CLIENT)
        builder.place(writes)
        if size is None:
            builder.emit(Intrinsic(room, "room", [pointer]), CLIENT)
        else:
            builder.assign(room, Constant(size, self.size_type), CLIENT)
        builder.emit(Intrinsic(None, "havoc", [pointer, room]), CLIENT)
        builder.place(done)


def _compares_functions(function: Function) -> bool:
    tests = [command.condition for command in function.code if isinstance(command, Branch)]
    return not function.is_model and any(
        isinstance(test, Binary)
        and test.left.type.target is not None
        and test.left.type.target.kind == FUNCTION
        and not isinstance(test.right, Constant)
        for test in tests
    )
