"""Commands as control programs. Each term runs on to the next point: a join, a call or a return."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, partial

from heapwright.analysis.scalars import uncast
from heapwright.analysis.stops import NotModelled
from heapwright.analysis.task import Alarm
from heapwright.engines.graph.heaps.machine import Machine
from heapwright.engines.graph.heaps.values import register_label
from heapwright.forms.commands import (
    ALLOCA,
    HEAP,
    Allocate,
    Assign,
    Branch,
    Bulk,
    Call,
    Command,
    Fail,
    Free,
    Input,
    Load,
    Mark,
    Release,
    Return,
    Stop,
    Store,
    Unmodelled,
)
from heapwright.forms.expressions import Binary, Constant, Expression, FunctionAddress, Register
from heapwright.forms.flow import Flow, call_graph, reachable_functions, registers_in
from heapwright.forms.grammars import SKIP, Term, attempt, choice, sequence, when
from heapwright.forms.program import Function
from heapwright.forms.types import INTEGER, Field, Type
from heapwright.result import Position

#: The most commands between two points. It keeps the control program's nesting shallow.
_LONGEST_BLOCK = 30
_MOST_FIELDS = 32


class Statements:
    """A call pushes a frame with the number of its `site`, by which the return finds where to go on."""

    def __init__(self, machine: Machine, entries: list[Function]) -> None:
        self.machine = machine
        self.values, self.memory, self.rule = machine.values, machine.memory, machine.rule
        self._flow = cache(Flow)
        self._graph = call_graph(machine.program)
        names = {name for entry in entries for name in reachable_functions(self._graph, entry.name)}
        self._functions = [*entries, *(machine.program.functions[name] for name in sorted(names))]
        #: For each function: its sites, each with the type that it expects and what it does with `v0`.
        self._sites: dict[Function, list[tuple[Type | None, Callable[[], Term]]]] = {}
        self._site_numbers: dict[tuple[Call, Function], int] = {}
        self._allocations: dict[Allocate, int] = {}
        for caller in dict.fromkeys(self._functions):
            for command in caller.code:
                if isinstance(command, Call):
                    self._add_sites(caller, command)

    def _callees(self, caller: Function, command: Call) -> list[Function]:
        direct = [command.callee.name] if isinstance(command.callee, FunctionAddress) else None
        return [self.machine.program.functions[name] for name in direct or sorted(self._graph[caller.name])]

    def _add_sites(self, caller: Function, command: Call) -> None:
        def resume() -> Term:
            return sequence(self._assign(command, "v0"), self._goto(caller, command.next))

        for callee in self._callees(caller, command):
            self._site_numbers[command, callee] = self.site(
                callee, command.target.type if command.target else None, resume
            )

    def site(self, callee: Function, result: Type | None, resume: Callable[[], Term]) -> int:
        sites = self._sites.setdefault(callee, [])
        sites.append((result, resume))
        return len(sites) - 1

    def enter(self, callee: Function, site: int, count: int) -> Term:
        """Calls with the arguments in the first `count` variables."""
        push = "g -del:top-> f; g -top-> +e; +e root; +e -caller-> f; +e -site-> k; k parin:0"
        writes = [
            self.values.write(register_label(p), f"v{n}") for n, p in enumerate(callee.parameters[:count])
        ]
        return sequence(self.rule("push", push, site), *writes, self._goto(callee, 0))

    def without_leak(self, position: Position, then: Term) -> Term:
        if not self.machine.program.checks.leaks:
            return sequence(self.memory.collect(), then)
        return when(self.memory.garbage(), self.machine.fault(Alarm("leak", position)), then)

    def stop(self, position: Position) -> Term:
        end = self.memory.sweep()
        if self.machine.program.checks.cleanup:
            left = choice(*(self.rule("remains", f"c {kind}") for kind in ("heap", "Summary", "lost")))
            end = when(left, self.machine.fault(Alarm("leak", position)), end)
        return self.without_leak(position, end)

    def _keep(self, function: Function, live: int) -> Term:
        flow = self._flow(function)
        live |= flow.variables if self.machine.library.precision.keeps_dead_variables else flow.in_memory
        return self.values.keep(
            [register_label(each) for each in function.registers if live >> each.index & 1]
        )

    def _goto(self, function: Function, index: int) -> Term:
        if index < 0:
            return self.machine.fault(
                NotModelled("a function that should not return does", function.position)
            )
        flow, position = self._flow(function), function.code[index].position
        name = re.sub(r"\W", "_", f"in_{function.name}_line{position.line}", flags=re.ASCII)
        point = self.machine.point(
            (function, index), name, partial(self._block, function, index, _LONGEST_BLOCK)
        )
        keep = self._keep(function, flow.live[index])
        if not flow.is_head[index]:
            return sequence(keep, self.machine.go(point))
        self.machine.heads[point] = position
        return sequence(keep, self.without_leak(position, self.machine.go(point, True)))

    def _is_point(self, function: Function, index: int) -> bool:
        """A join that only tidies up before the next one is not worth states of its own."""
        flow, command = self._flow(function), function.code[index]
        is_idle = isinstance(command, Release | Mark) and command.next >= 0 and flow.is_join[command.next]
        return flow.is_head[index] or (flow.is_join[index] and not is_idle)

    def _block(self, function: Function, index: int, room: int) -> Term:
        def onward(successor: int) -> Term:
            if successor < 0 or not room or self._is_point(function, successor):
                return self._goto(function, successor)
            return self._block(function, successor, room - 1)

        command, fault = function.code[index], self.machine.fault
        if isinstance(command, Branch):
            ways = ((True, command.next), (False, command.otherwise))
            return choice(
                *(sequence(self.values.test(command.condition, way, 0), onward(to)) for way, to in ways)
            )
        if isinstance(command, Call):
            return self._call(function, index, command)
        if isinstance(command, Return):
            return self._return(function, command)
        if isinstance(command, Stop):
            is_assumption = command.how == "assume"
            return (
                self.machine.library.never()
                if is_assumption
                else sequence(self._keep(function, 0), self.stop(command.position))
            )
        if isinstance(command, Fail):
            return fault(Alarm(command.id, command.position))
        if isinstance(command, Unmodelled):
            return fault(NotModelled(command.reason, command.position))
        if isinstance(command, Load):
            return self._load(function, command, onward(command.next))
        if command.initialises:
            rest = sequence(self.memory.guard_locals(False), onward(command.next))
            return sequence(self.memory.guard_locals(True), self._effect(command, rest))
        return self._effect(command, onward(command.next))

    def _load(self, function: Function, command: Load, rest: Term) -> Term:
        """A pointer that is only copied to another field may go on pointing to a summary."""
        after, target = function.code[command.next], command.target
        is_copied = isinstance(after, Store) and after.value is target and not target.name
        if is_copied and target is not None:
            used = self._flow(function).live[after.next] | registers_in(after.reads()[:1])
            is_copied = not used >> target.index & 1
        concretise = SKIP if is_copied else self.machine.concretise("v0")
        loaded = sequence(concretise, self._assign(command, "v0"), rest)
        load = self.memory.load("v0", command.offset, command.type, "v0")
        return sequence(self.values.evaluate(command.address, 0), self._access(command, load, loaded))

    def _effect(self, command: Command, rest: Term) -> Term:
        values, memory = self.values, self.memory
        if isinstance(command, Store):
            store = self._access(command, memory.store("v0", command.offset, command.type, "v1"), rest)
            return sequence(values.evaluate(command.address, 0), self._value(command.value, 1), store)
        if isinstance(command, Free):
            free = choice(values.is_null("v0"), memory.end("heap", "v0"))
            fault = self.machine.fault(Alarm("invalid-free", command.position))
            return sequence(values.evaluate(command.pointer, 0), when(free, rest, fault))
        if isinstance(command, Allocate):
            return self._allocate(command, rest)
        if isinstance(command, Bulk):
            return self._bulk(command, rest)
        if isinstance(command, Assign):
            return sequence(self._value(command.value, 0), self._assign(command, "v0"), rest)
        if isinstance(command, Input) and command.target:
            return sequence(values.unknown(command.target.type, "v0"), self._assign(command, "v0"), rest)
        if isinstance(command, Release):
            return sequence(*map(self._release, command.registers), rest)
        return rest

    def _access(self, command: Command, access: Term, rest: Term) -> Term:
        return when(access, rest, self.machine.fault(Alarm("invalid-deref", command.position)))

    def _assign(self, command: Command, value: str) -> Term:
        return self.values.write(register_label(command.target), value) if command.target else SKIP

    def _value(self, expression: Expression, depth: int) -> Term:
        """Evaluates what is to be kept in a variable or a field."""
        value, computed = self.values.evaluate(expression, depth), uncast(expression)
        if self.machine.library.precision.folds and isinstance(computed, Binary) and not computed.compares:
            return sequence(value, self.values.widened(expression.type, f"v{depth}"))
        return value

    def _release(self, register: Register) -> Term:
        label = register_label(register)
        drop = self.rule(f"release_{label}", f"g -top-> f; f -del:{label}-> v; v parout:0", "out v9")
        return when(drop, attempt(self.memory.end("stack", "v9")) if register.in_memory else SKIP)

    def _allocate(self, command: Allocate, rest: Term) -> Term:
        if command.storage == ALLOCA or command.target is None:
            return self.machine.fault(NotModelled("`alloca` has no graph rule", command.position))
        marks = ["zeroed"] if command.zeroed else []
        if command.target.is_constant:
            marks.append("literal")
        marks += [HEAP] if command.storage == HEAP else ["root", command.storage]
        site = self._allocations.setdefault(command, len(self._allocations))
        new = sequence(self.values.evaluate(command.size, 0), self._sized(marks, site))
        if command.may_fail:
            new = choice(new, self.values.between(0, 0, "v0"))
        before = self._release(command.target) if command.target.in_memory else SKIP
        return sequence(new, before, self._assign(command, "v0"), rest)

    def _sized(self, marks: list[str], site: int) -> Term:
        allocate = self.memory.allocate("v0", marks, site, "v0")
        return attempt(allocate, sequence(self.values.between(0, 0, "v0"), allocate))

    def _bulk(self, command: Bulk, rest: Term) -> Term:
        """Zeroes a whole block; or else zeroes or copies an object of a known type, field by field."""
        values, memory = self.values, self.memory
        beyond = self.machine.fault(
            NotModelled(f"this `{command.operation}` has no graph rule", command.position)
        )
        if command.operation == "extent":
            return beyond
        source = uncast(command.arguments[1])
        fills = command.operation == "fill"
        if fills and not (isinstance(source, Constant) and source.value == 0):
            return beyond
        term = beyond
        if fields := _tiling(command):
            term = rest
            for number, field in enumerate(fields, 3):
                term = self._access(command, memory.store("v0", field.offset, field.type, f"v{number}"), term)
            for number, field in enumerate(fields, 3):
                if fills:
                    term = sequence(values.between(0, 0, f"v{number}"), term)
                else:
                    term = self._access(
                        command, memory.load("v1", field.offset, field.type, f"v{number}"), term
                    )
        if fills:
            term = when(memory.clear("v0", "v2"), rest, term)
        elif command.operation == "copy":
            text = (
                "a parin:0; b parin:1; a -!=-> b; a -{(=|base).(=|-base)}-> b; a -{=|base}-> c; c -size-> s"
            )
            term = when(self.rule("same_block", text, "v0", "v1"), beyond, term)
        return sequence(*(values.evaluate(each, n) for n, each in enumerate(command.arguments)), term)

    def _call(self, function: Function, index: int, command: Call) -> Term:
        values, count = self.values, len(command.arguments)
        term = self.machine.fault(Alarm("invalid-deref", command.position))
        for callee in self._callees(function, command):
            reason = f"`{callee.name}` has no body that fits this call"
            entry = self.machine.fault(NotModelled(reason, command.position))
            if callee.code and count >= len(callee.parameters):
                pairs = enumerate(zip(command.arguments, callee.parameters, strict=False))
                converted = [
                    self._converted(given.type, wanted.type, f"v{n}") for n, (given, wanted) in pairs
                ]
                keep = self._keep(function, self._flow(function).live_during_call(index))
                entry = sequence(
                    *converted, keep, self.enter(callee, self._site_numbers[command, callee], count)
                )
            if not isinstance(command.callee, FunctionAddress):
                address = values.evaluate(FunctionAddress(callee.name, command.callee.type), count + 1)
                entry = sequence(address, when(values.same(f"v{count}", f"v{count + 1}"), entry, term))
            term = entry
        is_direct = isinstance(command.callee, FunctionAddress)
        operands = command.arguments if is_direct else [*command.arguments, command.callee]
        return sequence(*(self._value(each, n) for n, each in enumerate(operands)), term)

    def _converted(self, given: Type, wanted: Type, value: str) -> Term:
        is_same = (given.lowest, given.highest) == (wanted.lowest, wanted.highest)
        return SKIP if is_same else self.values.fit(wanted, value)

    def _return(self, function: Function, command: Return) -> Term:
        pop = "g -del:top-> ~e; ~e -caller-> f; g -new:top-> f; ~e -site-> k; k parin:0"
        ways = []
        for site, (type, resume) in enumerate(self._sites[function]):
            result = SKIP
            if type and command.value:
                result = self._converted(command.value.type, type, "v0")
            elif type:
                result = self.values.unknown(type, "v0")
            ways.append(sequence(self.rule("pop", pop, site), result, resume()))
        value = self._value(command.value, 0) if command.value else SKIP
        return sequence(value, *(self._release(r) for r in function.registers if r.in_memory), choice(*ways))


def _tiling(command: Bulk) -> list[Field]:
    """Scalars that cover the range exactly, padding included, if the destination's type has its size."""
    type, size = uncast(command.arguments[0]).type.target, uncast(command.arguments[2])
    if type is None or not isinstance(size, Constant) or not 0 < size.value == type.size <= 8 * _MOST_FIELDS:
        return []
    fields: list[Field] = []
    end = 0
    scalars = type.scalars() if type.is_aggregate else [Field("", 0, type)]
    for field in [*sorted(scalars, key=lambda field: field.offset), Field("", type.size, type)]:
        if field.offset >= end:
            fields += [Field("", at, Type(INTEGER, "padding", 1)) for at in range(end, field.offset)] + [
                field
            ]
            end = field.offset + field.type.size
    return fields[:-1] if len(fields) <= _MOST_FIELDS else []
