"""Applies the summary of a callee to the arguments of a call."""

from __future__ import annotations

from heapwright.clients.provenance.bounds import Bounds
from heapwright.clients.provenance.expressions import Evaluator
from heapwright.clients.provenance.recorder import Recorder
from heapwright.clients.provenance.values import (
    FRESH,
    LONGEST_PATH,
    NONE,
    moved,
    numbers,
    pointers,
)
from heapwright.clients.usage import (
    ACCESSES,
    ELEMENT,
    RETURNED,
    Does,
    Origin,
    Use,
    Value,
)
from heapwright.forms.commands import Call
from heapwright.forms.expressions import FunctionAddress, Global
from heapwright.forms.types import POINTER


class CallEffects:
    def __init__(self, recorder: Recorder, bounds: Bounds, evaluator: Evaluator) -> None:
        self._recorder, self._bounds, self._evaluator = recorder, bounds, evaluator

    def called(self, command: Call) -> Value:
        arguments = [self._evaluator.value(argument) for argument in command.arguments]
        if isinstance(command.callee, FunctionAddress):
            return self._apply(command.callee.name, arguments)
        callees = [origin for origin, _ in pointers(self._evaluator.value(command.callee))]
        calls = self._recorder.shared.calls.setdefault(command.callee.type, [])
        calls += [] if command in calls else [command]
        is_number = command.target is not None and command.target.type.kind != POINTER
        result: Value = frozenset(
            (Origin(root, (*path, RETURNED), is_number), int(is_number)) for root, path, _ in callees
        )
        for callee in callees:
            self._recorder.use(callee).does |= Does.CALLS | Does.TRUSTS
            handed = self._recorder.shared.handed.setdefault(callee, []) if not callee.is_given else []
            handed += [(value, each.type) for value, each in zip(arguments, command.arguments, strict=True)]
            for name in self._recorder.shared.targets.get(callee, ()):
                result |= self._apply(name, arguments)
        return result

    def _apply(self, name: str, arguments: list[Value]) -> Value:
        callee, summary = self._recorder.shared.summaries.get(name), self._recorder.summary
        if callee is None:
            return NONE
        for origin, use in list(callee.uses.items()):
            self._apply_use(self._actual(origin, arguments), use, arguments)
        for (parameter, offset), value in list(callee.stores.items()):
            address = moved(arguments[parameter] if parameter < len(arguments) else NONE, offset)
            self._recorder.store(address, self._translated(value, arguments), [], None)
        for value, mask in zip(arguments, callee.sure.values(), strict=False):
            self._recorder.write_surely(value, mask)
        summary.changes |= callee.changes
        summary.allocates |= callee.allocates
        summary.frees |= callee.frees
        if (FRESH, 0) in callee.result:
            summary.result_types |= callee.result_types
        return self._translated(callee.result, arguments)

    def _actual(self, origin: Origin, arguments: list[Value]) -> Value:
        if not isinstance(origin.root, int):
            return frozenset({(origin, int(origin.is_number))})
        value = arguments[origin.root] if origin.root < len(arguments) else NONE
        for depth, offset in enumerate(origin.path, 1):
            is_number = origin.is_number and depth == len(origin.path)
            if offset == RETURNED:
                callees = [each for each, _ in pointers(value) if len(each.path) <= LONGEST_PATH]
                value = frozenset(
                    (Origin(root, (*path, RETURNED), is_number), 0) for root, path, _ in callees
                )
            else:
                value = self._recorder.loaded(
                    moved(value, None if offset == ELEMENT else offset), is_number, []
                )
        return value

    def _translated(self, value: Value, arguments: list[Value]) -> Value:
        found: Value = NONE
        for origin, shift in value:
            actual = self._actual(origin, arguments)
            found |= numbers(actual) if origin.is_number else moved(actual, shift)
        return found

    def _apply_use(self, value: Value, use: Use, arguments: list[Value]) -> None:
        does = use.does & ~(Does.TESTS | Does.DELEGATES | Does.TRUSTS | Does.ANSWERS)
        self._recorder.note(self._recorder.tested(value) if Does.ANSWERS in use.does else [], Does.TESTS)
        is_guarded = Does.TESTS in use.does or (Does.DELEGATES in use.does and Does.TRUSTS not in use.does)
        does |= Does.NOTHING if is_guarded else use.does & Does.TRUSTS
        self._recorder.note(
            self._recorder.tested(value) + list(numbers(value)) if is_guarded else [], Does.DELEGATES
        )
        others = [each for other in use.compared for each, _ in pointers(self._actual(other, arguments))]
        for origin, shift in value:
            own = self._recorder.use(origin)
            own.flows |= use.flows
            self._recorder.note([(origin, shift)], does)
            if origin.is_number:
                continue
            self._bounds.open_ended.update([origin] * (Does.INDEXES in use.does))
            own.structs |= use.structs
            own.compared.update(other for other in others if other != origin)
            if shift is not None and shift >= 0:
                self._recorder.touch_bytes(origin, use.read << shift, Does.READS)
                self._recorder.touch_bytes(origin, use.written << shift, Does.WRITES)
            elif use.does & ACCESSES:
                self._recorder.touch(
                    frozenset({(origin, shift)}) | numbers(value), use.size, use.does & ACCESSES
                )
            if Does.WRITES in use.does and isinstance(origin.root, Global):
                self._recorder.summary.changes.add(origin.root)
        if Does.WRITES in use.does and any(not o.is_given or o.path for o, _ in pointers(value)):
            self._recorder.summary.changes.add(None)
        for extent in list(use.extents):
            size = frozenset().union(*(self._actual(number, arguments) for number in extent.numbers))
            self._bounds.limit(value, size, extent)
