"""Runs the commands of one function forwards, until what is known before each comes to rest."""

from __future__ import annotations

from heapq import heappop, heappush

from heapwright.clients.provenance.bounds import Bounds
from heapwright.clients.provenance.calls import CallEffects
from heapwright.clients.provenance.expressions import Evaluator
from heapwright.clients.provenance.facts import Facts
from heapwright.clients.provenance.recorder import Recorder, Shared
from heapwright.clients.provenance.values import (
    FRESH,
    MOST_ORIGINS,
    NONE,
    Counter,
    Doubled,
    Local,
    joined,
    moved,
    numbers,
    pointers,
)
from heapwright.clients.usage import (
    Does,
    Origin,
    Value,
    field_of,
)
from heapwright.forms import commands
from heapwright.forms.commands import Access, Branch, Bulk, Call, Command, Intrinsic
from heapwright.forms.expressions import Binary, Cast, Constant, Expression, Register
from heapwright.forms.flow import Flow
from heapwright.forms.program import Function
from heapwright.forms.types import FLOAT, NOTHING, POINTER

_MEASURING = ("length", "terminated")
_RANGES = {"readable": Does.READS, "writable": Does.WRITES, "havoc": Does.WRITES, "string": Does.WRITES}


def _constant(value: Expression | None) -> int | None:
    return value.value if isinstance(value, Constant) else None


def _sets_bits(load: Access, store: Command) -> bool:
    """Whether the load only keeps the neighbours of a bit-field that is assigned."""
    is_pair = isinstance(store, commands.Store) and (store.address, store.offset) == (
        load.address,
        load.offset,
    )
    fields = load.owner.fields if is_pair and load.owner is not None else []
    return any(field.is_bit_field and field.name == load.field for field in fields)


class Provenance:
    """One pass over one function, which adds to its summary."""

    def __init__(self, function: Function, flow: Flow, shared: Shared) -> None:
        self._flow, self._recorder = flow, Recorder(function, shared)
        self._bounds = Bounds(self._recorder)
        self._evaluator = Evaluator(flow, self._recorder, self._bounds)
        self._calls = CallEffects(self._recorder, self._bounds, self._evaluator)
        self._returns: dict[commands.Return, dict[int, int]] = {}

    def run(self) -> None:
        flow, parameters = self._flow, self._recorder.function.parameters
        start: dict[object, Value] = {}
        for index, parameter in enumerate(parameters):
            is_number = parameter.type.kind != POINTER
            start[parameter.index] = frozenset({(Origin(index, (), is_number), int(is_number))})
        before, waiting = {0: Facts(start, {})}, [(0, 0)]
        while waiting:
            _, index = heappop(waiting)
            self._recorder.facts = before[index].copy()
            for after in self._stretch(index):
                is_new = after not in before
                if is_new:
                    before[after] = self._recorder.facts.copy()
                if (is_new or before[after].absorb(self._recorder.facts)) and (
                    flow.rank[after],
                    after,
                ) not in waiting:
                    heappush(waiting, (flow.rank[after], after))
        self._recorder.summary.sure = {index: self._surely_written(index) for index in range(len(parameters))}
        self._bounds.conclude()

    def _surely_written(self, parameter: int) -> int:
        """A return that has written less counts as a failure if its constant tells it from the others."""
        masks = [
            (_constant(command.value), sure.get(parameter, 0)) for command, sure in self._returns.items()
        ]
        most = max((mask for _, mask in masks), key=int.bit_count, default=0)
        successes = {result for result, mask in masks if mask == most}
        for result, mask in masks:
            is_refusal = (
                not mask
                and self._recorder.function.result.size == 0
                and Does.TESTS in self._recorder.summary.use(parameter).does
            )
            most &= -1 if is_refusal or (result is not None and result not in successes) else mask
        return most

    def _stretch(self, index: int) -> list[int]:
        """Runs up to the next branch or join."""
        while True:
            command = self._flow.code[index]
            value = self._perform(command)
            if command.target is not None:
                self._recorder.facts.values[command.target.index] = value
            successors = command.successors()
            if len(successors) != 1 or self._flow.is_join[successors[0]]:
                return successors
            index = successors[0]

    def _perform(self, command: Command) -> Value:
        if not isinstance(command, Branch):
            self._evaluator.note_comparisons(command)
        if isinstance(command, commands.Assign):
            return self._assigned(command)
        if isinstance(command, Access):
            return self._accessed(command)
        if isinstance(command, Branch):
            self._evaluator.test(command)
        elif isinstance(command, Call):
            return self._calls.called(command)
        elif isinstance(command, commands.Allocate) and command.storage == commands.HEAP:
            self._recorder.note(numbers(self._evaluator.value(command.size)), Does.SIZES)
            self._recorder.summary.allocates = True
            return frozenset({(FRESH, 0)})
        elif isinstance(command, commands.Free):
            self._recorder.free(self._evaluator.value(command.pointer))
        elif isinstance(command, Bulk | Intrinsic):
            return self._on_range(command)
        elif isinstance(command, commands.Calculate) and command.target is not None:
            value = frozenset().union(*map(self._evaluator.value, command.arguments))
            is_cut = command.operation == "convert" and command.target.type.kind != FLOAT
            return value | {(Origin(command, (), True), 1)} if is_cut else value
        elif isinstance(command, commands.Return):
            self._return(command)
        return NONE

    def _assigned(self, command: commands.Assign) -> Value:
        value, part, step = self._evaluator.value(command.value), command.value, 0
        while isinstance(part, Cast):
            part = part.operand
        if (
            isinstance(part, Binary)
            and part.operator in ("*", "<<")
            and part.left is command.target is not None
        ):
            return value | {(Origin(Doubled(command.target.index), (), True), 1)}
        if isinstance(part, Binary) and part.operator in ("+", "-") and command.target is not None:
            step = abs(part.right.value) if isinstance(part.right, Constant) else 1
            source = part.left
            while isinstance(source, Cast):
                source = source.operand
            if source is command.target or (isinstance(source, Register) and not source.name):
                counter = Origin(Counter(command.target.index), (), True)
                return value | {(counter, step if command.target.type.kind == POINTER else 1)}
        return value

    def _return(self, command: commands.Return) -> None:
        summary, self._returns[command] = self._recorder.summary, self._recorder.facts.sure.copy()
        if command.value is not None:
            value = self._evaluator.value(command.value)
            kept = frozenset(each for each in value if not isinstance(each[0].root, Local | Counter))
            summary.result = (
                joined(summary.result, kept) if len(summary.result) < MOST_ORIGINS else summary.result
            )
            summary.result_types.add(command.value.type)

    def _accessed(self, command: Access) -> Value:
        address = moved(self._evaluator.value(command.address), command.offset)
        is_load = isinstance(command, commands.Load)
        if is_load and _sets_bits(command, self._flow.code[command.next]):
            return NONE
        self._recorder.touch(address, command.type.size, Does.READS if is_load else Does.WRITES)
        self._recorder.note(pointers(address), Does.TRUSTS)
        slots = []
        if command.owner is not None:
            slots.append(field_of(command.owner, command.offset, command.type.kind != POINTER))
            for origin, _ in pointers(address):
                self._recorder.use(origin).structs.add(command.owner)
        if not isinstance(command, commands.Store):
            return self._recorder.loaded(address, command.type.kind != POINTER, slots)
        value = self._evaluator.value(command.value)
        self._recorder.store(address, value, slots, command.owner)
        self._recorder.shared.computed.update(slots if not isinstance(command.value, Constant) else [])
        if command.type.target is NOTHING and any(shift is None for _, shift in pointers(address)):
            is_typed = command.value.type.target not in (NOTHING, None) or any(
                each == FRESH for each, _ in value
            )
            self._recorder.shared.has_void_arrays |= is_typed and not self._recorder.function.is_model
        return NONE

    def _on_range(self, command: Bulk | Intrinsic) -> Value:
        operation, values = (
            command.operation,
            [self._evaluator.value(argument) for argument in command.arguments],
        )
        if operation in _MEASURING:
            self._recorder.note(pointers(values[0]), Does.READS | Does.INDEXES | Does.TRUSTS)
            self._bounds.limit(values[0], values[1])
        elif operation in _RANGES:
            self._range(values[0], command.arguments[1], _RANGES[operation])
        elif operation in ("copy", "move", "fill"):
            if operation != "fill":
                self._range(values[1], command.arguments[2], Does.READS)
            self._range(values[0], command.arguments[2], Does.WRITES)
        elif operation == "format_write":
            self._range(values[2], command.arguments[3], Does.WRITES)
        elif operation in ("extent", "replace"):
            self._recorder.free(values[0])
            return frozenset({(FRESH, 0)}) if operation == "replace" else NONE
        elif operation == "somewhere":
            return moved(values[0], None)
        return NONE

    def _range(self, address: Value, size: Expression, does: Does) -> None:
        self._recorder.note(pointers(address), Does.TRUSTS)
        if isinstance(size, Constant) and not size.value:
            return
        if does is Does.WRITES:
            self._recorder.store(address, NONE, [], None)
        if isinstance(size, Constant):
            self._recorder.touch(address, size.value, does)
        else:
            self._recorder.note(pointers(address), does | Does.INDEXES)
            self._bounds.limit(address, self._evaluator.value(size))
