"""What the translation needs to know of the code as a whole: its loops, and what each piece may write."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import copy
from functools import cache
from typing import TYPE_CHECKING

from heapwright.engines.vcgen.c import memory
from heapwright.engines.vcgen.c.addresses import Addresses, derivation
from heapwright.engines.vcgen.c.callees import Callees
from heapwright.engines.vcgen.c.expressions import Evaluator, Registers
from heapwright.engines.vcgen.c.memory import EXTENTS, HEAPS, Memory
from heapwright.forms import logic
from heapwright.forms.commands import (
    HEAP,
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
from heapwright.forms.expressions import Expression, FunctionAddress, Global, Register
from heapwright.forms.flow import Flow, components, expressions_of, reachable_functions
from heapwright.forms.program import Function, Program
from heapwright.forms.specification import Contract, Frame, Loop, Specification
from heapwright.forms.types import POINTER, Type
from heapwright.result import GaveUp

if TYPE_CHECKING:
    from heapwright.semantics.memory import State

#: Reaching any other command, even one of a subclass, makes the function `unknown`.
MODELLED = (
    Allocate,
    Assign,
    Branch,
    Bulk,
    Calculate,
    Call,
    Fail,
    Free,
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

    def __init__(self, program: Program, specification: Specification) -> None:
        self.spoilt: frozenset[str] = frozenset()
        self.puns = False  #: the code or its contracts use memory as another type than it is declared
        self.callees = Callees(program, specification)
        self._graph = self.callees.graph()
        self._graph |= {name: set() for name in specification.contracts if program.functions[name].is_model}
        #: Of a function that is not proved: the parameters that must not be NULL, for then it is.
        self.provisos: dict[Function, tuple[Register, ...]] = {}
        self.starts: list[State] = []  #: the state in which the program starts, once that has been needed
        self.addresses: Callable[[Function], Addresses] = cache(Addresses)
        self.program = program
        self.specification = specification
        self._memory = Memory(program)
        self._obscurity = cache(self._what_hides_writes)
        self.may_allocate: Callable[[Function], bool] = cache(self._may_allocate)
        self.may_uninitialise: Callable[[Function], bool] = cache(self._may_uninitialise)
        self._loops: dict[Function, Loops] = {}
        self._reached: dict[Function, list[Function]] = {}
        self.points_to_members: Callable[[Function], bool] = cache(self._points_to_members)
        self._ends_by_itself = cache(self._has_own_variants)

    def spoiling(self, heaps: Iterable[str], puns: bool) -> Structure:
        twin = copy(self)
        twin.spoilt, twin.puns = frozenset(heaps), puns
        return twin

    def callees_first(self, functions: list[Function]) -> list[Function]:
        order = {name: rank for rank, names in enumerate(components(self._graph)) for name in names}
        return sorted(functions, key=lambda function: order[function.name])

    def loops(self, function: Function) -> Loops:
        if function not in self._loops:
            self._loops[function] = Loops(function)
        return self._loops[function]

    def callee(self, call: Call) -> Function | None:
        return self.program.functions[call.callee.name] if isinstance(call.callee, FunctionAddress) else None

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
            elif isinstance(command, Call):
                callees = (callee for callee in self.callees.of(command) if callee not in entered)
                heaps.update(*(self.written_by_call(callee, entered) for callee in callees))
            elif isinstance(command, Allocate) and command.zeroed and command.target:
                content = self.addresses(function).content_of(command.target)
                heaps |= memory.heaps_of(content) | self.spoilt if content else set()
        return heaps

    def spoilt_by(self, function: Function, address: Expression) -> frozenset[str]:
        is_private = self.spoilt and not self.puns and self.addresses(function).is_private(address)
        return frozenset() if is_private else self.spoilt

    def _written_in_bulk(self, command: Bulk) -> set[str]:
        types = [part.type.target for part in expressions_of(command)]
        known = {heap for type in types if type for heap in memory.heaps_of(type)}
        return known | ({"u8"} if self.puns else set()) if types[0] and types[0].size else set(HEAPS)

    def written_by_call(self, callee: Function, entered: tuple[Function, ...] = ()) -> set[str]:
        contract = self.specification.contracts.get(callee.name)
        result = memory.heaps_of(callee.result) if callee.result.is_aggregate else set()
        frames = frames_of(contract) if contract else None
        if frames is not None:
            listed = {heap for frame in frames for heap in heaps_in(frame)}
            return result | listed | (self.spoilt if listed else set())
        return self.written_by(callee, callee.code, (*entered, callee)) if callee.code else {*HEAPS, EXTENTS}

    def check_effects_known(self, callee: Function) -> None:
        """Without `frees` it must free nothing older, and without `assigns` its code must show its writes."""
        contracts = self.specification.contracts
        frames = frames_of(contracts[callee.name])
        for each in [callee, *self.reached_from(callee)]:
            is_ghost = each.name in contracts and contracts[each.name].is_ghost
            is_closed = each.code and isinstance(each.code[0], Unmodelled)
            if isinstance(first := each.code[0] if is_closed else None, Unmodelled) and (
                contracts[callee.name].is_ghost or (each is callee and frames is None)
            ):
                raise GaveUp(f"in `{each.name}`, {first.reason}")
            if is_ghost and not each.code and self.written_by_call(each):
                raise GaveUp(f"the ghost function `{each.name}` needs a body, or `assigns \\nothing`")
            if self._frees_older(each) and self.listed(callee, "frees") is None:
                raise GaveUp(f"`{callee.name}` may free memory; give it a `frees` clause")
            if each.name in contracts and each.is_model:
                continue
            if any(isinstance(command, Intrinsic) for command in each.code):
                raise GaveUp(f"`{callee.name}` uses a part of the C library that vcgen does not model")
            if frames is None and self._obscurity(each, True):
                raise GaveUp(f"vcgen cannot tell what `{callee.name}` writes; give it an `assigns` clause")
            if frames is None and self._obscurity(each, self.puns):
                raise memory.Punned

    def listed(self, function: Function, kind: str) -> Frame | None:
        """All that its `allocates` or its `frees` allow. Only a missing body makes the behaviors complete."""
        contract = self.specification.contracts.get(function.name)
        behaviors = (contract.behaviors[:1] if function.code else contract.behaviors) if contract else []
        frames: list[Frame] = [frame for behavior in behaviors if (frame := getattr(behavior, kind))]
        return Frame([t for each in frames for t in each.locations], frames[0].position) if frames else None

    def _frees_older(self, function: Function) -> bool:
        made, frees = self.addresses(function).made, self.listed(function, "frees")
        return bool(frees and frees.locations) or any(
            isinstance(c, Free) and c.pointer not in made for c in function.code
        )

    def allocates_itself(self, function: Function) -> bool:
        if function.code or function.name not in self.specification.contracts:
            return any(isinstance(command, Allocate) and command.storage == HEAP for command in function.code)
        listed, parts = (
            self.listed(function, "allocates"),
            logic.parts_of(self.specification.contracts[function.name].terms()),
        )
        return (
            bool(listed.locations)
            if listed
            else any(getattr(part, "operator", "") == "allocable" for part in parts)
        )

    def _may_allocate(self, function: Function) -> bool:
        return any(map(self.allocates_itself, [function, *self.reached_from(function)]))

    def changes_blocks(self, commands: list[Command]) -> bool:
        """Whether they may allocate on the heap, or free."""
        callees = [callee for c in commands if isinstance(c, Call) for callee in self.callees.of(c)]
        return (
            any(isinstance(c, Free) or (isinstance(c, Allocate) and c.storage == HEAP) for c in commands)
            or any(map(self.may_allocate, callees))
            or any(
                self._frees_older(each) for callee in callees for each in (callee, *self.reached_from(callee))
            )
        )

    def _may_uninitialise(self, function: Function) -> bool:
        """Whether a call may copy bytes that were never written to memory that outlives it."""
        return any(
            (not each.code and self.written_by_call(each))
            or any(
                _is_copy(c) and not getattr(derivation(c.reads()[0])[-1], "in_memory", False)
                for c in each.code
            )
            for each in (function, *self.reached_from(function))
        )

    def uninitialises(self, commands: list[Command]) -> bool:
        callees = (callee for c in commands if isinstance(c, Call) for callee in self.callees.of(c))
        return any(map(_is_copy, commands)) or any(map(self.may_uninitialise, callees))

    def _what_hides_writes(self, function: Function, may_pun: bool) -> bool:
        """Whether some call is not known, or some pointer does not keep its type."""
        now = self._evaluator(function, may_pun)
        try:
            for command in function.code:
                self._follow_pointers(command, function, now)
        except GaveUp:
            return True
        return False

    def _evaluator(self, function: Function, may_pun: bool) -> Evaluator:
        registers = Registers(function, "v", self._memory, self.addresses(function))
        registers.may_pun = may_pun
        return registers.evaluator(memory.NOW, {})

    def _follow_pointers(self, command: Command, function: Function, now: Evaluator) -> None:
        if command.__class__ not in MODELLED or (isinstance(command, Call) and not self.callee(command)):
            raise GaveUp("it may do anything")
        if isinstance(command, Store):
            now.view(now.address(command.address, command.offset), command.type)
        elif isinstance(command, Load) and command.type.kind == POINTER:
            now.loaded(command)
        for expression, type in self.pointers_passed(command, function):
            now.value(expression, type)

    def pointers_passed(self, command: Command, function: Function) -> list[tuple[Expression, Type]]:
        """Each with the type of what receives it."""
        flows: list[tuple[Expression, Type]] = []
        if isinstance(command, Call):
            for callee in self.callees.of(command)[:1]:
                flows += zip(
                    command.arguments, (parameter.type for parameter in callee.parameters), strict=False
                )
        elif isinstance(command, Assign) and command.target:
            flows.append((command.value, command.target.type))
        elif isinstance(command, Return) and command.value:
            flows.append((command.value, function.result))
        elif isinstance(command, Store):
            flows.append((command.value, command.type))
        return [(expression, type) for expression, type in flows if type.kind == POINTER]

    def _points_to_members(self, function: Function) -> bool:
        """Whether it keeps a pointer such as `&s->a`, which may be moved on to a member of another type."""
        now = self._evaluator(function, True)
        for expression, type in (flow for c in function.code for flow in self.pointers_passed(c, function)):
            with suppress(GaveUp):
                whole, part = now.address(expression).whole, type.target
                is_part = whole and part and part.size and not memory.is_made_of(whole, part)
                if is_part and whole and memory.is_mixed(memory.heaps_of(whole)):
                    return True
        return False

    def translated_with(self, function: Function, is_deep: bool) -> list[Function]:
        """It and the callees that are inlined into it: all if `is_deep`, else those without a contract."""
        functions = [function]
        for each in functions:
            callees = (self.program.functions[name] for name in sorted(self._graph[each.name]))
            inlined = (f for f in callees if is_deep or f.name not in self.specification.contracts)
            functions += [callee for callee in inlined if callee not in functions]
        return functions

    def terms_in(self, functions: list[Function]) -> list[logic.Term]:
        """Of their annotations, and of the contracts of what they call."""
        specification = self.specification
        names = sorted({name for each in functions for name in (each.name, *self._graph[each.name])})
        roots = [
            t
            for name in names
            if name in specification.contracts
            for t in specification.contracts[name].terms()
        ]
        roots += [c.term for name in names for c in specification.invariants_of(self.program.functions[name])]
        for mark in (command for each in functions for command in each.code if isinstance(command, Mark)):
            loop = specification.loops.get(mark) or Loop()
            roots += [c.term for c in (*specification.clauses_at(mark), loop.variant, loop.progress) if c]
            roots += loop.assigns.locations if loop.assigns else []
        return roots

    def statics_of(self, function: Function, is_deep: bool = True) -> list[Global]:
        """The globals that it, its callees or their contracts mention."""
        functions = self.translated_with(function, is_deep)
        found = {e for each in functions for command in each.code for e in expressions_of(command)}
        found |= {t.variable for t in logic.parts_of(self.terms_in(functions)) if isinstance(t, logic.Static)}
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

    def may_stop(self, function: Function) -> bool:
        """Whether a run may end in it with no fault."""
        functions = [function, *self.reached_from(function)]
        return any(isinstance(c, Stop) for each in functions for c in each.code) or any(
            not each.code and each.name in self.specification.contracts and self.may_not_return(each)
            for each in functions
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
        if contract and function.is_model:
            return True
        if contract and contract.terminates and not is_literal(contract.terminates, True):
            return False
        if function in self.reached_from(function) and not (contract and contract.decreases):
            return False
        marks = [function.code[head] for head in loops.bodies if loops.flow.is_head[head]]
        found = [self.specification.loops.get(mark) if isinstance(mark, Mark) else None for mark in marks]
        return all(loop and loop.variant for loop in found)


def _is_copy(command: Command) -> bool:
    return isinstance(command, Bulk) and command.operation in ("copy", "move")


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
