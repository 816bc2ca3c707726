"""One call by a client, as a heap program. The proof leaves its arguments open, and the search fixes them."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.clients import conditions
from heapwright.clients.callbacks import CLIENT
from heapwright.clients.roles import (
    Begun,
    Buffer,
    Callback,
    End,
    Held,
    Made,
    Memory,
    Number,
    Operation,
    Payload,
    Record,
    Rest,
    Role,
    Stream,
    Text,
    Texts,
)
from heapwright.clients.usage import Extent, Origin
from heapwright.forms.commands import (
    HEAP,
    LONGEST_INPUT,
    STATIC,
    Allocate,
    Assign,
    Call,
    Input,
    Intrinsic,
    Load,
    Return,
    Stop,
    Store,
)
from heapwright.forms.expressions import Binary, Choice, Constant, Expression, FunctionAddress, Register
from heapwright.forms.logic import Term
from heapwright.forms.program import Function
from heapwright.forms.types import INT, NOTHING, POINTER, VOID, Type
from heapwright.frontends.builder import Builder, Label, binary, cast, is_true
from heapwright.semantics.strings import CHAR

#: The function, without a body, to which a driver hands all that it holds after its call.
HAND_BACK = "<hand back>"


class Output(NamedTuple):
    """A value that the client holds after a call."""

    register: Register
    content: Type | None  #: the kind of object that it is, if it is one
    role: Role | None  #: None for the result
    field: str | None = None  #: of the role's record, if it was read from there
    is_returned: bool = False  #: that field is only written


class CallBuilder:
    """A subclass says what each argument is."""

    def __init__(self, builder: Builder, operation: Operation, size_type: Type, objects: set[Type]) -> None:
        self.builder, self.operation, self.size_type, self._objects = builder, operation, size_type, objects
        self.values: dict[Role, Expression] = {}
        self.outputs: list[Output] = []

    def value_of(self, role: Role) -> Expression:
        raise NotImplementedError

    def argument(self, role: Role) -> Expression:
        if role not in self.values:
            self.values[role] = self.value_of(role)
        return self.values[role]

    def allocate(self, role: Memory, target: Register, size: Expression, storage: str) -> None:
        content = role.content if isinstance(role, Record | Begun) else None
        self.builder.emit(Allocate(target, size, storage, content), CLIENT)
        if isinstance(role, Begun) and role.tag:
            self.builder.emit(Store(target, 0, INT, Constant(role.tag, INT)), CLIENT).owner = content
        self.outputs.append(Output(target, content if isinstance(role, Begun) else None, role))

    def make(self, role: Made, target: Register) -> None:
        self.builder.emit(Call(target, role.maker, [self.argument(each) for each in role.inputs]), CLIENT)

    def _passed(self, role: Role) -> Expression:
        """A run with an object of another class than the call takes does not count."""
        builder, value = self.builder, self.argument(role)
        if not isinstance(role, Held) or not (role.tags or role.substitute):
            return value
        passed, present, absent, done = (
            builder.function.register("object", role.type),
            Label(),
            Label(),
            Label(),
        )
        builder.emit(Assign(passed, value), CLIENT)
        builder.branch(is_true(passed), present, absent, CLIENT)
        builder.place(absent)
        if role.substitute is not None:
            builder.emit(Assign(passed, self.argument(role.substitute)), CLIENT)
        builder.jump(done)
        builder.place(present)
        if role.tags:
            tag = builder.temporary(INT)
            builder.emit(Load(tag, passed, 0, INT), CLIENT).owner = role.content
            for wanted in role.tags:
                builder.branch(Binary("==", tag, Constant(wanted, INT), INT), done, other := Label(), CLIENT)
                builder.place(other)
            builder.end(Stop("assume"), CLIENT)
        builder.place(done)
        return passed

    def stream(self, role: Stream, target: Register) -> None:
        names = [self._constant_block(text, CHAR) for text in (b"input\0", b"r+\0")]
        self.builder.emit(Call(target, role.opener, names), CLIENT)
        self.builder.guard(Binary("==", target, Constant(0, role.type), INT), Stop("assume"), CLIENT)
        self.outputs.append(Output(target, None, role))

    def rest(self, role: Rest) -> Expression:
        """A row of slots that is at its end at once; a `va_list` points to that."""
        slots = self._constant_block(bytes(1), INT)
        if not role.is_list:
            return slots
        start = self.builder.temporary(role.type)
        size = Constant((role.type.target or role.type).size, self.size_type)
        self.builder.emit(Allocate(start, size, STATIC, None), CLIENT)
        self.builder.emit(Store(start, 0, role.type, slots), CLIENT)
        return start

    def _constant_block(self, values: bytes, type: Type) -> Expression:
        block = self.builder.temporary(Type(POINTER, "void *", self.size_type.size, False, NOTHING))
        self.builder.emit(
            Allocate(block, Constant(len(values) * type.size, self.size_type), STATIC, None), CLIENT
        )
        for index, value in enumerate(values):
            self.builder.emit(Store(block, index * type.size, type, Constant(value, type)), CLIENT)
        return block

    def fill(self, role: Record, record: Register) -> None:
        values = [(field, self.argument(inner)) for field, inner in role.fields]
        listed = {field.offset for field, _ in values}
        values += [(field, Constant(0, field.type)) for field in role.outputs if field.offset not in listed]
        for field, value in values:
            store = self.builder.emit(Store(record, field.offset, field.type, value), CLIENT)
            store.owner, store.field = role.content if role.content.is_aggregate else None, field.name

    def call(self, requires: list[Term]) -> None:
        """The result is the first of the outputs."""
        operation, builder, function = self.operation, self.builder, self.operation.function
        arguments = [self._passed(role) for role in operation.roles]
        conditions.assume(builder, requires, dict(zip(function.parameters, arguments, strict=True)))
        if operation.guard is not None:
            answer = builder.temporary(operation.guard.result)
            builder.emit(Call(answer, FunctionAddress(operation.guard.name, NOTHING), arguments[:1]), CLIENT)
            builder.guard(Binary("==", answer, Constant(0, answer.type), INT), Stop("assume"), CLIENT)
        has_result = function.result.kind != VOID and not function.result.is_aggregate
        result = builder.function.register("result", function.result if has_result else INT)
        builder.assign(result, Constant(0, result.type), CLIENT)
        builder.emit(
            Call(result if has_result else None, FunctionAddress(function.name, NOTHING), arguments), CLIENT
        )
        self.outputs.insert(0, Output(result, operation.result, None))

    def collect(self) -> None:
        """Reads the pointers that the call may have left in the client's records."""
        builder = self.builder
        for record, _, role, _, _ in self.outputs.copy():
            for field in role.outputs if isinstance(role, Record) and not role.is_given_up else []:
                value, present, absent = builder.function.register("out", field.type), Label(), Label()
                builder.assign(value, Constant(0, field.type), CLIENT)
                builder.branch(is_true(record), present, absent, CLIENT)
                builder.place(present)
                builder.emit(Load(value, record, field.offset, field.type), CLIENT)
                builder.place(absent)
                content = field.type.target
                given = role.fields if isinstance(role, Record) else []
                is_returned = all(each.offset != field.offset for each, _ in given)
                is_object = content in self._objects and content is not None and content.is_aggregate
                self.outputs.append(
                    Output(value, content if is_object else None, role, field.name, is_returned)
                )


class Driver(CallBuilder):
    """A function that takes the objects of an operation, and calls it with any other arguments."""

    def __init__(
        self, operation: Operation, size_type: Type, objects: set[Type], requires: list[Term]
    ) -> None:
        self.function = Function(f"<client of {operation.name}>", CLIENT, NOTHING)
        super().__init__(Builder(self.function), operation, size_type, objects)
        self._numbers = operation.numbers()
        self._sizes: dict[Role, Expression] = {}
        for role in operation.held():
            self.values[role] = self.function.register("object", role.type)
        self.function.parameters = self.function.registers.copy()
        for number in self._numbers.values():
            self.argument(number)
        self.call(requires)
        self.hand_back()
        self.builder.finish()

    def hand_back(self) -> None:
        self.collect()
        handed: list[Expression] = [output.register for output in self.outputs]
        self.builder.emit(Call(None, FunctionAddress(HAND_BACK, NOTHING), handed), CLIENT)
        self.builder.end(Return(None), CLIENT)

    def value_of(self, role: Role) -> Expression:
        builder = self.builder
        value = builder.function.register(role.name if isinstance(role, Memory) else "argument", role.type)
        if isinstance(role, Number | Payload):
            builder.emit(Input(value, ""), CLIENT)
            self._limit(
                value, *((role.low, role.high) if isinstance(role, Number) else (0, role.type.highest))
            )
            return value
        inner = [each for _, each in role.fields] if isinstance(role, Record) else []
        for each in [*inner, *([self.operation.roles[role.start]] if isinstance(role, End) else [])]:
            self.argument(each)
        size = self._size(role)
        present, absent = Label(), Label()
        if role.is_optional:
            builder.assign(value, Constant(0, role.type), CLIENT)
            builder.branch(Choice("client"), present, absent, CLIENT)
            builder.place(present)
        self._make(role, value, size)
        builder.place(absent)
        return value

    def _limit(self, value: Expression, low: int, high: int) -> None:
        for operator, bound, limit in (("<", low, value.type.lowest), (">", high, value.type.highest)):
            if bound != limit:
                self.builder.guard(
                    Binary(operator, value, Constant(bound, value.type), INT), Stop("assume"), CLIENT
                )

    def _size(self, role: Role) -> Expression:
        """In bytes; or of a string, its length."""
        size: Expression = Constant(0, self.size_type)
        if isinstance(role, Record | Begun):
            size = Constant(role.content.size, self.size_type)
        elif isinstance(role, Text) and role.is_written and role.extent is not None:
            size = self._measure(role.extent)
            self._limit(size, 1, size.type.highest)
            size = binary("-", size, Constant(1, size.type), size.type)
        elif isinstance(role, Buffer) and role.extent is not None:
            size = self._measure(role.extent)
        elif isinstance(role, Buffer) and role.size:
            size = Constant(role.size, self.size_type)
        elif isinstance(role, Texts) and role.count is not None:
            size = self._measure(Extent(frozenset({role.count}), 1, False, True))
        elif isinstance(role, Buffer | Texts) or (isinstance(role, Text) and not _is_plain(role)):
            size = self.builder.emit(Input(self.builder.temporary(self.size_type), ""), CLIENT).target or size
            self._limit(size, 0, LONGEST_INPUT - 1)
            if isinstance(role, Buffer) and (element := (role.type.target or NOTHING).size) > 1:
                size = binary("*", size, Constant(element, self.size_type), self.size_type)
            if isinstance(role, Text) and role.extent is not None:
                self.builder.guard(Binary("<", size, self._measure(role.extent), INT), Stop("assume"), CLIENT)
        self._sizes[role] = size
        return size

    def _measure(self, extent: Extent) -> Expression:
        total: Expression | None = None
        for origin in sorted(extent.numbers):
            count = self._count(origin)
            total = (
                count
                if total is None
                else binary("*" if extent.is_product else "+", total, count, count.type)
            )
        assert total is not None
        size = self.builder.snapshot(
            binary("*", total, Constant(extent.scale, total.type), total.type), CLIENT
        )
        self._limit(size, 0, LONGEST_INPUT * min(extent.scale, 1 << 4))
        return size

    def _count(self, origin: Origin) -> Expression:
        """It is 0 where the number is negative, or lies behind NULL."""
        builder, done = self.builder, Label()
        count = builder.temporary(self.size_type)
        builder.assign(count, Constant(0, self.size_type), CLIENT)
        if origin in self._numbers:
            value = self.argument(self._numbers[origin])
        else:
            assert isinstance(origin.root, int)
            value = self.argument(self.operation.roles[origin.root])
            for field in self.operation.fields_to(origin) or []:
                present, holder, value = Label(), value, builder.temporary(field.type)
                builder.branch(is_true(holder), present, done, CLIENT)
                builder.place(present)
                builder.emit(Load(value, holder, field.offset, field.type), CLIENT)
        if value.type.signed:
            positive = Label()
            builder.branch(Binary(">=", value, Constant(0, value.type), INT), positive, done, CLIENT)
            builder.place(positive)
        builder.emit(Assign(count, cast(value, self.size_type)), CLIENT)
        builder.place(done)
        return count

    def _length(self, text: Text, most: Expression) -> Expression:
        if not text.is_written or text.extent is None:
            return most
        length = self.builder.temporary(self.size_type)
        self.builder.emit(Intrinsic(length, "between", [Constant(0, self.size_type), most]), CLIENT)
        return length

    def _any_stream(self, role: Stream, value: Register) -> None:
        known = [
            each for other, each in self.values.items() if isinstance(other, Stream) and role.is_compared
        ]
        for index in range(3 if role.standard else 0):
            assert role.standard is not None
            offset = Constant(index * role.standard.content.size // 3, self.size_type)
            known.append(Binary("+", role.standard, offset, role.type))
        done = self._perhaps_one_of(known, value)
        self.stream(role, value)
        self.builder.place(done)

    def _perhaps_one_of(self, known: list[Expression], value: Register) -> Label:
        """The runs that take one go to the label."""
        builder, done = self.builder, Label()
        for each in known:
            builder.assign(value, each, CLIENT)
            builder.branch(Choice("client"), done, other := Label(), CLIENT)
            builder.place(other)
        return done

    def _make(self, role: Role, value: Register, size: Expression) -> None:
        builder, longest = self.builder, Constant(LONGEST_INPUT - 1, self.size_type)
        if isinstance(role, Callback):
            builder.assign(value, role.address, CLIENT)
        elif isinstance(role, Made):
            done = self._perhaps_one_of([self.values[twin] for twin in role.twins], value)
            self.make(role, value)
            builder.place(done)
        elif isinstance(role, Rest):
            builder.assign(value, self.rest(role), CLIENT)
        elif isinstance(role, Stream):
            self._any_stream(role, value)
        elif isinstance(role, End):
            start = self.operation.roles[role.start]
            builder.assign(value, Binary("+", self.values[start], self._sizes[start], role.type), CLIENT)
        elif isinstance(role, Texts):
            builder.emit(Intrinsic(value, "texts", [longest, size], "client"), CLIENT)
        elif isinstance(role, Text) and _is_plain(role):
            builder.emit(Intrinsic(value, "text", [longest], "client"), CLIENT)
        elif isinstance(role, Memory):
            room = binary("+", size, Constant(int(isinstance(role, Text)), self.size_type), self.size_type)
            self.allocate(role, value, room, HEAP if role.is_given_up else STATIC)
            if isinstance(role, Text):
                builder.emit(Intrinsic(None, "string", [value, self._length(role, size)]), CLIENT)
            elif isinstance(role, Record):
                self.fill(role, value)


def _is_plain(text: Text) -> bool:
    return not text.is_written and not text.is_given_up and text.extent is None
