# compiled: heap
"""Replays a witness once more, and tells it in the user's own names."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.forms.commands import (
    HEAP,
    LIBRARY,
    Allocate,
    Branch,
    Call,
    Command,
    Free,
    Input,
    Intrinsic,
    Store,
)
from heapwright.forms.expressions import ORDER, Choice, FunctionAddress, Global, Register
from heapwright.forms.program import Program
from heapwright.forms.types import POINTER, Type
from heapwright.result import Finding, Position, Step
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import where
from heapwright.semantics.memory import Pointer, State
from heapwright.semantics.recording import Recorder
from heapwright.semantics.witness import Witness
from heapwright.syntax.source import Quoter

_LONGEST_TRACE = 400
_LAST_STEPS = 4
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
        self._views: list[tuple[State, tuple[str, str]]] = []  # after each step, and the edge that it set
        self._changed = ("", "")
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
        if self.draws:
            trace = self._illustrated(trace)
        if len(trace) > _LONGEST_TRACE:
            half = _LONGEST_TRACE // 2
            trace[half:-half] = [Step(trace[half].position, f"({len(trace) - 2 * half} steps are left out)")]
        return Finding(
            fault.id, self.position, message, tuple(trace), tuple(map(self.named, self._notes(fault)))
        )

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

    def _illustrated(self, trace: list[Step]) -> list[Step]:
        from heapwright.semantics.pictures import RunDrawing

        names = {number: self.named(self.name(number)) for number in [*self.names, *self._heap]}
        for index, (state, changed) in enumerate(self._views):
            if min(index, len(trace) - index) <= _LONGEST_TRACE // 2:
                picture = RunDrawing(state, names, self.types).picture(self.globals, changed)
                trace[index] = trace[index]._replace(picture=picture)
        return trace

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
            type = self.types.get(int(parts[index]))
            word = type.name.split()[-1] if type is not None else ""
            parts[index] = (
                f"{word if word.isidentifier() else 'block'}#{self._heap.index(int(parts[index])) + 1}"
            )
        return "".join(parts)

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
        null = "NULL" if self.program.language == "c" else "null"
        return str(value) if type.kind != POINTER else hex(value) if value else null

    def store(self, state: State, pointer: Pointer, offset: int, type: Type, value: object) -> None:
        self._stored = value
        self._written = (pointer.block, pointer.offset + offset)
        super().store(state, pointer, offset, type, value)

    def free(self, state: State, number: int) -> None:
        self._ended[number] = where(state)
        self._stored = Pointer(number, 0)
        super().free(state, number)

    def observe(self, state: State, command: Command, is_user: bool) -> None:
        if isinstance(command, Allocate):
            self._register_block(state, command)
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

    def _place(self, store: Store) -> str:
        base = store.address
        is_variable = isinstance(base, Global) or (isinstance(base, Register) and base.in_memory)
        if (
            isinstance(base, (Global, Register))
            and base.name
            and (store.field or (is_variable and not store.offset))
        ):
            has_dot = is_variable or self.program.language == "java"
            link = "" if store.field[:1] in ("", "[") else "." if has_dot else "->"
            return base.name + link + store.field
        return self.quote(store.position).split(" = ")[0]

    def _chosen(self, choice: Choice) -> str:
        if choice.source == ORDER:
            return "this is evaluated later than GCC would" if self.inputs[-1] else ""
        return f"{choice!r} returns {self.inputs[-1]}"

    def _describe(self, state: State, command: Command) -> str:
        frame = state.frames[-1]
        self._changed = (command.target.name if command.target else "", "")
        if isinstance(command, Store):
            self._changed = (f"#{self._written[0]}", str(self._written[1]))
            is_spelt = self.names.get(self._written[0]) != _TEMPORARY
            place = self._place(command) if is_spelt else ""
            return place and f"{place} = {self.show(self._stored, command.type)}"
        if isinstance(command, Free):
            return f"free({self.name(self._stored.block)})" if isinstance(self._stored, Pointer) else ""
        if isinstance(command, Call) and self._completed is None:
            function = frame.flow.function
            values = [self.show(frame.registers[p.index], p.type) for p in function.parameters]
            return "" if function.is_model else f"{function.name}({', '.join(values)})"
        if isinstance(command, Branch):
            return self._chosen(command.condition) if isinstance(command.condition, Choice) else ""
        target = command.target
        if target is None or target.in_memory:
            return ""
        value = frame.registers[target.index]
        if isinstance(command, Allocate) and value == 0:
            return _FAILS
        if target.name:
            return f"{target.name} = {self.show(value, target.type)}"
        return f"{command.source}() returns {value}" if isinstance(command, Input) and command.source else ""


def _line(position: Position) -> str:
    return f"{position.file}:{position.line}"
