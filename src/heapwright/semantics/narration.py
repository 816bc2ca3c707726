# compiled: heap
"""Replays a witness once more, and tells it in the user's own names."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.forms.commands import (
    HEAP,
    LIBRARY,
    Allocate,
    Branch,
    Bulk,
    Call,
    Command,
    Free,
    Input,
    Intrinsic,
    Mark,
    Store,
)
from heapwright.forms.expressions import ORDER, Choice, Expression, FunctionAddress, Global, Register
from heapwright.forms.program import Function, Program
from heapwright.forms.types import ARRAY, Type
from heapwright.result import Finding, Picture, Position, Step
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import where
from heapwright.semantics.memory import Pointer, State, key_of
from heapwright.semantics.pictures import RunDrawing, field_at, source_name, spelt
from heapwright.semantics.recording import Recorder
from heapwright.semantics.witness import Witness
from heapwright.syntax.source import Quoter, assigned_place

_LONGEST_TRACE = 400
_LAST_STEPS = 4
_MOST_MEMBERS = 8
_LARGEST_SHOWN = 4096
_NO_CHANGE = ("", -1, -1)
_FAILS = "the allocation fails"
_TEMPORARY = "a temporary"
_LIFETIMES = {HEAP: ("allocated", "freed"), LIBRARY: ("opened", "closed")}


class Narrator(Recorder):
    def __init__(self, program: Program, budget: Budget, witness: Witness) -> None:
        super().__init__(program, budget, witness)
        self.trace: list[Step] = []
        self.types = {variable.index: variable.content for variable in program.globals}
        self.names = {variable.index: variable.name for variable in program.globals}
        self.draws = False
        self._views: list[tuple[State, tuple[str, int, int]]] = []  # after each step, and what it set
        self._changed = _NO_CHANGE
        self._closed = 0  # the steps before this stand for whole calls of a client
        self._allocated: dict[int, Position] = {}
        self._ended: dict[int, Position] = {}
        self._heap: list[int] = []
        self._quoter = Quoter()
        self._stored: object = None
        self._written = (0, 0)
        self._completed: Command | None = None
        self._calls: dict[int, int] = {}  # by the depth of the stack, the step that last called a function
        self._events: list[int] = []  # the steps that took an input, or at which an allocation failed

    def finding(self, most_steps: int) -> Finding | None:
        fault = self.run(most_steps, True)
        if fault is None:
            return None
        quoted = self.quote(self.position)
        subject = "the end of this scope" if quoted == "}" else f"`{quoted}`" if quoted else "this"
        parts = [part.replace("{}", subject) for part in fault.message.split("{{}}")]
        message = "{}".join(parts).replace("\0", "?")
        kept = self._key_steps(fault)
        trace = [
            step._replace(text=self.named(step.text), is_folded=index not in kept)
            for index, step in enumerate(self.trace)
        ]
        picture = self._illustrate(trace, fault) if self.draws else None
        if len(trace) > _LONGEST_TRACE:
            half = _LONGEST_TRACE // 2
            trace[half:-half] = [Step(trace[half].position, f"({len(trace) - 2 * half} steps are left out)")]
        notes = tuple(map(self.named, self._notes(fault)))
        return Finding(fault.id, self.position, message, tuple(trace), notes, picture=picture)

    def _key_steps(self, fault: Fault) -> set[int]:
        """The last few, the calls that have not returned, the inputs, and the life of the faulty block."""
        name, count = self.name(fault.block), len(self.trace)
        about = (
            [index for index, step in enumerate(self.trace) if name in step.text] if fault.block >= 0 else []
        )
        calls = [index for depth, index in self._calls.items() if depth <= len(self.state.frames)]
        return {*range(count - _LAST_STEPS, count), *calls, *self._events, *about[:2], *about[-_LAST_STEPS:]}

    def overflow_finding(self, index: int, consequence: Finding) -> Finding:
        position = self.overflow_places[index]
        note = (
            f"compilers differ in what that yields; if it is {self.overflowed[index]}, then at "
            f"{_line(consequence.position)} {consequence.message}"
        )
        return consequence._replace(
            id="arithmetic",
            position=position,
            message=f"`{self.quote(position)}` overflows a signed integer",
            notes=(note, *consequence.notes),
        )

    def new_text(self, state: State, origin: Intrinsic, source: str, longest: object = None) -> Pointer:
        text = super().new_text(state, origin, source, longest)
        self.names[text.block] = source
        return text

    def intrinsic(self, state: State, command: Intrinsic, values: list[object]) -> object:
        result = super().intrinsic(state, command, values)
        if command.operation == "texts" and isinstance(result, Pointer):
            self.names[result.block] = command.source
        return result

    def _illustrate(self, trace: list[Step], fault: Fault) -> Picture:
        """Gives each step that will be shown its picture, and returns that of the fault."""
        names = {number: self.named(self.name(number)) for number in [*self.names, *self._heap]}
        leaked = self.state.garbage(self.globals) if fault.id == "leak" else []

        def drawn(state: State, changed: tuple[str, int, int]) -> Picture:
            return RunDrawing(state, self.program, names, self.types).after_step(changed, fault.block, leaked)

        for index, (state, changed) in enumerate(self._views):
            if min(index, len(trace) - index) <= _LONGEST_TRACE // 2:
                trace[index] = trace[index]._replace(picture=drawn(state, changed))
        return drawn(self.state, _NO_CHANGE)

    def quote(self, position: Position) -> str:
        return self._quoter.text(position)

    def _notes(self, fault: Fault) -> tuple[str, ...]:
        notes = []
        if fault.block >= 0:
            block = self.state.blocks[fault.block]
            facts = [f"{self.name(fault.block)} has {block.size} byte{'' if block.size == 1 else 's'}"]
            began, ended = _LIFETIMES.get(block.storage, ("declared", "ended"))
            if fault.block in self._allocated and self._allocated[fault.block].file:
                facts.append(f"{began} at {_line(self._allocated[fault.block])}")
            if fault.block in self._ended:
                facts.append(f"{ended} at {_line(self._ended[fault.block])}")
            notes.append("; ".join(facts))
        causes = []
        if values := [value for _, value in self.world.values]:
            shown = ", ".join(map(str, values[:24])) + (", ..." if len(values) > 24 else "")
            causes.append(f"{shown} ({len(self._heap)} block{'' if len(self._heap) == 1 else 's'} allocated)")
        causes += self.world.lines()
        causes += [f"allocation {number} fails" for number, failed in enumerate(self.failures, 1) if failed]
        causes += [f"{self.name(new)} reuses the address of {self.name(old)}" for old, new in self.reused]
        causes += ["an address has particular low bits"] if any(self.placements) else []
        return (*notes, f"smallest input found: {'; '.join(causes)}") if causes else tuple(notes)

    def name(self, number: int) -> str:
        """A heap block's type may show only later. Until `named` is applied, a mark stands for its name."""
        return self.names.get(number, f"\0{number}\0")

    def named(self, text: str) -> str:
        parts = text.split("\0")
        for index in range(1, len(parts), 2):
            number = int(parts[index])
            parts[index] = f"{self._noun(self.types.get(number))}#{self._heap.index(number) + 1}"
        return "".join(parts)

    def _noun(self, type: Type | None) -> str:
        word = type.name.rpartition(" ")[2] if type is not None else ""
        if self.program.language != "java":
            return word if word.isidentifier() else "block"
        word = word.rpartition(".")[2].removeprefix(
            "Heapwright"
        )  # So begin the generated classes of a client.
        return "array" if word.endswith("]") else word if word.isidentifier() else "object"

    def show(self, value: object, type: Type) -> str:
        if isinstance(value, Pointer):
            if type.target is not None and type.target.size == self.state.blocks[value.block].size:
                self.types.setdefault(value.block, type.target)
            prefix = "" if self.state.blocks[value.block].storage == HEAP else "&"
            return prefix + self.name(value.block) + (f"{value.offset:+}" if value.offset else "")
        if isinstance(value, FunctionAddress):
            return value.name
        if not isinstance(value, int):
            return "?"
        return spelt(value, type, self.program.language)

    def _content(self, state: State, pointer: Pointer, type: Type) -> str:
        """Of a struct or an array."""
        block, members = state.blocks[pointer.block], []
        for field in type.scalars()[: _MOST_MEMBERS + 1] if type.size <= _LARGEST_SHOWN else []:
            value = self.show(block.content(key_of(pointer.offset + field.offset, field.type)), field.type)
            members.append(value if type.kind == ARRAY else f"{field.name}: {value}")
        if not 0 < len(members) <= _MOST_MEMBERS:
            members[_MOST_MEMBERS:] = ["..."]
        return "{" + ", ".join(members) + "}"

    def _value(self, state: State, value: object, type: Type) -> str:
        """An object without a name, such as a compound literal, is known by its content."""
        if isinstance(value, Pointer) and self.names.get(value.block) == _TEMPORARY:
            content = self.types.get(value.block)
            if content is not None and content.is_aggregate:
                whole = self._content(state, Pointer(value.block, 0), content)
                return f"&{whole}{value.offset:+}" if value.offset else f"&{whole}"
        return self.show(value, type)

    def store(self, state: State, pointer: Pointer, offset: int, type: Type, value: object) -> None:
        self._stored = value
        self._written = (pointer.block, pointer.offset + offset)
        super().store(state, pointer, offset, type, value)

    def copy(self, state: State, target: Pointer, source: Pointer, size: object) -> None:
        super().copy(state, target, source, size)
        self._stored = target

    def free(self, state: State, number: int) -> None:
        self._ended[number] = where(state)
        self._stored = Pointer(number, 0)
        super().free(state, number)

    def observe(self, state: State, command: Command, is_user: bool) -> None:
        if isinstance(command, Allocate):
            self._register_block(state, command)
        if isinstance(command, Mark) and command.label and is_user and not command.position.file:
            self._close(Step(command.position, command.label), state)
        if self._completed is not None:
            command, is_user = self._completed, not state.frames[-1].flow.function.is_model
        if (
            is_user
            and state.frames
            and state.frames[-1].flow.function.is_called
            and (text := self._describe(state, command))
        ):
            if isinstance(command, Call) and self._completed is None:
                self._calls[len(state.frames)] = len(self.trace)
            if (
                isinstance(command, Branch)
                or text == _FAILS
                or (isinstance(command, Input) and command.source)
            ):
                self._events.append(len(self.trace))
            self.record(Step(command.position, text), state)
        self._stored = self._completed = None

    def _close(self, step: Step, state: State) -> None:
        """A label in a generated client is one step, which stands for all since the label before."""
        del self.trace[self._closed :], self._views[self._closed :]
        self._calls, self._events, self._changed = {}, [], _NO_CHANGE
        self.record(step, state)
        self._closed = len(self.trace)

    def resume(self, state: State, result: object) -> None:
        frame = state.frames[-1]
        self._completed = frame.flow.code[frame.index]
        if self.monitor is not None:
            self.introduce()
        super().resume(state, result)

    def record(self, step: Step, state: State) -> None:
        self.trace.append(step)
        if self.draws:
            self._views.append((state.copy(), self._changed))

    def introduce(self) -> None:
        for number, block in self.state.blocks.items():
            if block.storage == HEAP and number not in self._heap:
                self._heap.append(number)
                if isinstance(block.origin, Allocate) and block.origin.content is not None:
                    self.types[number] = block.origin.content

    def _register_block(self, state: State, command: Allocate) -> None:
        address = state.frames[-1].registers[command.target.index] if command.target else None
        if isinstance(address, Pointer) and command.target is not None:
            self._allocated[address.block] = self.position
            if command.storage == HEAP:
                self._heap.append(address.block)
            else:
                self.names[address.block] = (
                    "an object of the C library"
                    if command.storage == LIBRARY
                    else command.target.name or _TEMPORARY
                )
            if command.content is not None:
                self.types[address.block] = command.content

    def _place(self, command: Command, base: Expression, field: str, is_whole: bool) -> str:
        """What the command wrote, as the source has it. It is empty for what the source never assigns."""
        is_variable = isinstance(base, Global) or (isinstance(base, Register) and base.in_memory)
        name = base.name if isinstance(base, (Global, Register)) else ""
        if name and field:
            return name + self._selector(field, is_variable)
        if is_variable:
            return name if is_whole else ""
        return assigned_place(self.quote(command.position))

    def _selector(self, field: str, is_variable: bool) -> str:
        has_dot = is_variable or self.program.language == "java"
        return ("" if field.startswith("[") else "." if has_dot else "->") + field

    def _assignment(self, state: State, store: Store) -> str:
        """Where the source does not spell the place, as inside a macro, it is named by its block."""
        (number, offset), base = self._written, store.address
        self._changed = ("", number, offset)
        place = self._place(store, base, store.field, store.type.size == state.blocks[number].size)
        if place and store.owner is not None and _is_bit_field(store.owner, store.field.rpartition(".")[2]):
            text = f"{place} is set"  # It is written byte by byte, along with its neighbours.
            return "" if self.trace and self.trace[-1][:2] == (store.position, text) else text
        is_named = self.program.language == "c" and (number in self.names or number in self._heap)
        if not place and is_named and not (isinstance(base, Register) and base.in_memory):
            is_variable = state.blocks[number].storage != HEAP
            field = field_at(self.types.get(number), offset)
            place = f"*({self.show(Pointer(number, offset), store.type)})"
            if field is not None:
                place = self.name(number) + self._selector(field.name, is_variable)
            elif is_variable and store.type.size == state.blocks[number].size:
                place = self.name(number)
        return place and f"{place} = {self._value(state, self._stored, store.type)}"

    def _copied(self, state: State, command: Bulk) -> str:
        """The assignment of a whole struct."""
        target, type = self._stored, command.arguments[1].type.target
        if command.is_call or not isinstance(target, Pointer) or type is None or not type.fields:
            return ""
        self._changed = ("", target.block, -1)
        place = self._place(command, command.arguments[0], "", type.size == state.blocks[target.block].size)
        is_told = bool(place) and self.names.get(target.block) != _TEMPORARY
        return f"{place} = {self._content(state, target, type)}" if is_told else ""

    def _call(self, state: State, function: Function) -> str:
        """A struct goes in and out by its address, which the source does not show."""
        values = []
        for parameter in function.parameters[function.result.is_aggregate :]:
            value, content = state.frames[-1].registers[parameter.index], parameter.type.target
            if (
                not parameter.name
                and isinstance(value, Pointer)
                and content
                and _is_copied(function, parameter)
            ):
                values.append(self._content(state, value, content))
            else:
                values.append(self._value(state, value, parameter.type))
        if function.is_variadic:
            values[-1] = "..."
        return f"{source_name(function)}({', '.join(values)})"

    def _chosen(self, choice: Choice) -> str:
        if choice.source == ORDER:
            return "this is evaluated later than GCC would" if self.inputs[-1] else ""
        return f"{choice!r} returns {self.inputs[-1]}"

    def _describe(self, state: State, command: Command) -> str:
        frame = state.frames[-1]
        self._changed = (command.target.name if command.target else "", -1, -1)
        if isinstance(command, Store):
            return self._assignment(state, command)
        if isinstance(command, Bulk) and command.operation == "copy":
            return self._copied(state, command)
        if isinstance(command, Free):
            return f"free({self.name(self._stored.block)})" if isinstance(self._stored, Pointer) else ""
        if isinstance(command, Call) and self._completed is None:
            self._changed = _NO_CHANGE
            return "" if frame.flow.function.is_model else self._call(state, frame.flow.function)
        if isinstance(command, Branch):
            return self._chosen(command.condition) if isinstance(command.condition, Choice) else ""
        target = command.target
        if target is None or target.in_memory:
            return ""
        value = frame.registers[target.index]
        if isinstance(command, Allocate) and value == 0:
            return _FAILS
        if target.name:
            return f"{target.name} = {self._value(state, value, target.type)}"
        return f"{command.source}() returns {value}" if isinstance(command, Input) and command.source else ""


def _is_bit_field(type: Type, name: str) -> bool:
    inner = type.target if type.kind == ARRAY else None
    return (inner is not None and _is_bit_field(inner, name)) or any(
        field.name == name if field.is_bit_field else _is_bit_field(field.type, name) for field in type.fields
    )


def _is_copied(function: Function, parameter: Register) -> bool:
    from heapwright.forms.specification import struct_parameters

    return parameter in struct_parameters(function)


def _line(position: Position) -> str:
    return f"{position.file}:{position.line}"
