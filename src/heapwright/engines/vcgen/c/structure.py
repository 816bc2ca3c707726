"""What the translation needs to know of the code as a whole: its loops, and what each piece may write."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, cached_property

from heapwright.engines.vcgen.c import memory
from heapwright.engines.vcgen.c.addresses import Addresses
from heapwright.engines.vcgen.c.expressions import Evaluator, Registers
from heapwright.engines.vcgen.c.memory import EXTENTS, HEAPS, Memory
from heapwright.forms import logic
from heapwright.forms.commands import (
    Allocate,
    Assign,
    Branch,
    Bulk,
    Calculate,
    Call,
    Command,
    Fail,
    Free,
    Input,
    Intrinsic,
    Load,
    Mark,
    Release,
    Return,
    Stop,
    Store,
    Unmodelled,
)
from heapwright.forms.expressions import Expression, FunctionAddress, Global
from heapwright.forms.flow import Flow, call_graph, expressions_of, reachable_functions
from heapwright.forms.program import Function, Program
from heapwright.forms.specification import Contract, Frame, Specification
from heapwright.forms.types import POINTER, Type
from heapwright.result import GaveUp

#: Reaching any other command, even one of a subclass, makes the function `unknown`.
MODELLED = (
    Allocate,
    Assign,
    Branch,
    Bulk,
    Calculate,
    Call,
    Fail,
    Input,
    Load,
    Mark,
    Release,
    Return,
    Stop,
    Store,
)


class Loops:
    """`order` is a reverse postorder. `bodies` holds each natural loop, in that order, by its head."""

    def __init__(self, function: Function) -> None:
        self.flow = Flow(function)
        code, rank = function.code, self.flow.rank
        self.order = sorted((index for index in range(len(code)) if rank[index]), key=rank.__getitem__)
        sources: list[list[int]] = [[] for _ in code]
        for index in self.order:
            for successor in code[index].successors():
                sources[successor].append(index)
        self.bodies: dict[int, list[int]] = {}
        for head in self.order:
            command = code[head]
            if self.flow.is_head[head] or (isinstance(command, Mark) and command.is_loop):
                body = {head}
                pending = [source for source in sources[head] if rank[source] >= rank[head]]
                while pending:
                    index = pending.pop()
                    if rank[index] < rank[head]:
                        raise GaveUp("vcgen does not model a jump into a loop", command.position)
                    pending += sources[index] if index not in body else []
                    body.add(index)
                self.bodies[head] = sorted(body, key=rank.__getitem__)


class Structure:
    """A write changes the `spoilt` heaps too, as objects of their types may lie in the same bytes."""

    def __init__(self, program: Program, specification: Specification, spoilt: Iterable[str] = ()) -> None:
        self.spoilt = frozenset(spoilt)
        self.addresses: Callable[[Function], Addresses] = cache(Addresses)
        self.program = program
        self.specification = specification
        self._loops: dict[Function, Loops] = {}
        self._reached: dict[Function, list[Function]] = {}
        self._transparent: dict[Function, bool] = {}
        self.points_to_members: Callable[[Function], bool] = cache(self._points_to_members)
        self._ends_by_itself = cache(self._has_own_variants)

    def loops(self, function: Function) -> Loops:
        if function not in self._loops:
            self._loops[function] = Loops(function)
        return self._loops[function]

    def callee(self, call: Call) -> Function | None:
        return self.program.functions[call.callee.name] if isinstance(call.callee, FunctionAddress) else None

    @cached_property
    def _graph(self) -> dict[str, set[str]]:
        return call_graph(self.program)

    def reached_from(self, function: Function) -> list[Function]:
        """The functions that it may call, directly or not."""
        if function not in self._reached:
            names = sorted(reachable_functions(self._graph, function.name))
            self._reached[function] = [self.program.functions[name] for name in names]
        return self._reached[function]

    def uses_addresses(self, function: Function) -> list[Addresses]:
        """What it, and all that it calls, does with addresses."""
        return [self.addresses(each) for each in (function, *self.reached_from(function))]

    def written_by(
        self, function: Function, commands: list[Command], entered: tuple[Function, ...] = ()
    ) -> set[str]:
        """The heaps that some of its commands may change. It holds `EXTENTS` if they may free something."""
        heaps: set[str] = set()
        for command in commands:
            if isinstance(command, Store):
                heaps |= memory.heaps_of(command.type) | self.spoilt_by(function, command.address)
            elif isinstance(command, Bulk):
                heaps |= self._written_in_bulk(command) | self.spoilt_by(function, command.arguments[0])
            elif isinstance(command, Call) and (callee := self.callee(command)) and callee not in entered:
                heaps |= self.written_by_call(callee, entered)
        return heaps

    def spoilt_by(self, function: Function, address: Expression) -> frozenset[str]:
        return frozenset() if not self.spoilt or self.addresses(function).is_private(address) else self.spoilt

    def _written_in_bulk(self, command: Bulk) -> set[str]:
        types = [part.type.target for part in expressions_of(command)]
        known = {heap for type in types if type for heap in memory.heaps_of(type)}
        return known if types[0] and types[0].size else set(HEAPS)

    def written_by_call(self, callee: Function, entered: tuple[Function, ...] = ()) -> set[str]:
        contract = self.specification.contracts.get(callee.name)
        result = memory.heaps_of(callee.result) if callee.result.is_aggregate else set()
        frames = frames_of(contract) if contract else None
        if frames is not None:
            listed = {heap for frame in frames for heap in heaps_in(frame)}
            return result | listed | (self.spoilt if listed else set())
        return self.written_by(callee, callee.code, (*entered, callee)) if callee.code else {*HEAPS, EXTENTS}

    def check_effects_known(self, callee: Function) -> None:
        """No contract says what is freed; and without `assigns`, the code must show what is written."""
        contract = self.specification.contracts[callee.name]
        if callee.code and isinstance(callee.code[0], Unmodelled) and frames_of(contract) is None:
            raise GaveUp(f"in `{callee.name}`, {callee.code[0].reason}")
        for each in [callee, *self.reached_from(callee)]:
            if any(isinstance(command, Free) for command in each.code):
                raise GaveUp(f"`{callee.name}` may free memory, which vcgen does not model")
            if any(isinstance(command, Intrinsic) for command in each.code):
                raise GaveUp(f"`{callee.name}` uses a part of the C library that vcgen does not model")
            if frames_of(contract) is None and not self._shows_its_writes(each):
                raise GaveUp(f"vcgen cannot tell what `{callee.name}` writes; give it an `assigns` clause")

    def _shows_its_writes(self, function: Function) -> bool:
        """Whether all its calls are known, and each of its pointers keeps its type."""
        if function not in self._transparent:
            now = self._evaluator(function)
            try:
                for command in function.code:
                    self._follow_pointers(command, function, now)
                self._transparent[function] = True
            except GaveUp:
                self._transparent[function] = False
        return self._transparent[function]

    def _evaluator(self, function: Function) -> Evaluator:
        return Registers(function, "v", Memory(self.program.pointer_size)).evaluator(memory.NOW, {})

    def _follow_pointers(self, command: Command, function: Function, now: Evaluator) -> None:
        if command.__class__ not in MODELLED or (isinstance(command, Call) and not self.callee(command)):
            raise GaveUp("it may do anything")
        if isinstance(command, Store):
            now.address(command.address, command.offset).viewed_as(command.type)
        elif isinstance(command, Load) and command.type.kind == POINTER:
            now.loaded(command)
        for expression, type in self._pointers_passed(command, function):
            now.value(expression, type)

    def _pointers_passed(self, command: Command, function: Function) -> list[tuple[Expression, Type]]:
        """Each with the type of what receives it."""
        flows: list[tuple[Expression, Type]] = []
        if isinstance(command, Call) and (callee := self.callee(command)):
            flows += zip(command.arguments, (parameter.type for parameter in callee.parameters), strict=False)
        elif isinstance(command, Assign) and command.target:
            flows.append((command.value, command.target.type))
        elif isinstance(command, Return) and command.value:
            flows.append((command.value, function.result))
        elif isinstance(command, Store):
            flows.append((command.value, command.type))
        return [(expression, type) for expression, type in flows if type.kind == POINTER]

    def _points_to_members(self, function: Function) -> bool:
        """Whether it keeps a pointer such as `&s->a`, which may be moved on to a member of another type."""
        now = self._evaluator(function)
        for expression, type in (flow for c in function.code for flow in self._pointers_passed(c, function)):
            with suppress(GaveUp):
                whole, part = now.address(expression).whole, type.target
                is_part = whole and part and part.size and not memory.is_made_of(whole, part)
                if is_part and whole and memory.is_mixed(memory.heaps_of(whole)):
                    return True
        return False

    def statics_of(self, function: Function) -> list[Global]:
        """The globals that it, its callees or their contracts mention."""
        functions = [function, *self.reached_from(function)]
        found = {e for each in functions for command in each.code for e in expressions_of(command)}
        contracts = filter(None, (self.specification.contracts.get(each.name) for each in functions))
        roots = [clause.term for contract in contracts for clause in contract.clauses()]
        marks = [command for each in functions for command in each.code if isinstance(command, Mark)]
        roots += [clause.term for mark in marks for clause in self.specification.clauses_at(mark)]
        roots += [clause.term for each in functions for clause in self.specification.invariants_of(each)]
        roots += [
            body for definition in logic.definitions_in(roots) for body in logic.defining_terms(definition)
        ]
        found |= {t.variable for root in roots for t in logic.subterms(root) if isinstance(t, logic.Static)}
        return [variable for variable in self.program.globals if variable in found]

    def may_exit(self, function: Function) -> bool:
        functions = [function, *self.reached_from(function)]
        contracts = filter(None, (self.specification.contracts.get(each.name) for each in functions))
        return any(isinstance(c, Stop) and c.how == "exit" for each in functions for c in each.code) or any(
            not is_literal(clause, False)
            for contract in contracts
            for b in contract.behaviors
            for clause in b.exits
        )

    def is_recursive(self, function: Function) -> bool:
        """Whether it, or something that it calls, may call itself."""
        return any(each in self.reached_from(each) for each in self.reached_from(function))

    def may_not_return(self, function: Function) -> bool:
        """Whether a call may exit or run for ever. Without a body, only if the contract says so."""
        contract = self.specification.contracts[function.name]
        if not function.code and any(is_literal(clause, False) for clause in contract.default.ensures):
            return True
        return self.may_exit(function) or not self.has_variants(function)

    def has_variants(self, function: Function) -> bool:
        """Whether it must end if all its obligations hold, and so must all that it calls."""
        return all(map(self._ends_by_itself, [function, *self.reached_from(function)]))

    def _has_own_variants(self, function: Function) -> bool:
        contract, loops = self.specification.contracts.get(function.name), self.loops(function)
        if contract and contract.terminates and not is_literal(contract.terminates, True):
            return False
        if function in self.reached_from(function) and not (contract and contract.decreases):
            return False
        marks = [function.code[head] for head in loops.bodies if loops.flow.is_head[head]]
        found = [self.specification.loops.get(mark) if isinstance(mark, Mark) else None for mark in marks]
        return all(loop and loop.variant for loop in found)


def is_literal(clause: logic.Clause, value: bool) -> bool:
    return isinstance(clause.term, logic.Literal) and clause.term.value == value


def frames_of(contract: Contract) -> list[Frame] | None:
    """Frames whose union holds all that a call may write, if the contract has such."""
    if contract.default.assigns is not None:
        return [contract.default.assigns]
    frames = [behavior.assigns for behavior in contract.behaviors[1:]]
    is_complete = any(clause.keyword == "complete" for clause in contract.coverage)
    return list(filter(None, frames)) if is_complete and all(frames) else None


def heaps_in(frame: Frame) -> set[str]:
    heaps: set[str] = set()
    for location in frame.locations:
        type = location.type.target if location.type.kind == logic.SET else location.type
        place = location.term if isinstance(location, logic.At) else location
        if type and isinstance(place, logic.Read):
            heaps |= memory.heaps_of(type)
    return heaps
