"""What each piece of the code may write, allocate and free."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import copy
from functools import cache
from typing import TYPE_CHECKING

from heapwright.engines.vcgen.c import memory
from heapwright.engines.vcgen.c.addresses import derivation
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
from heapwright.forms.expressions import Expression, Register
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Function, Program
from heapwright.forms.specification import Contract, Frame, Specification
from heapwright.forms.types import POINTER, Type
from heapwright.result import GaveUp

if TYPE_CHECKING:
    from heapwright.semantics.memory import State
from heapwright.engines.vcgen.c.control import Control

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


class Structure(Control):
    """A write changes the `spoilt` heaps too, as objects of their types may lie in the same bytes."""

    def __init__(self, program: Program, specification: Specification) -> None:
        super().__init__(program, specification)
        self.spoilt: frozenset[str] = frozenset()
        self.puns = False  #: the code or its contracts use memory as another type than it is declared
        #: Of a function that is not proved: the parameters that must not be NULL, for then it is.
        self.provisos: dict[Function, tuple[Register, ...]] = {}
        self.starts: list[State] = []  #: the state in which the program starts, once that has been needed
        self._memory = Memory(program)
        self._obscurity = cache(self._what_hides_writes)
        self.may_allocate: Callable[[Function], bool] = cache(self._may_allocate)
        self.may_uninitialise: Callable[[Function], bool] = cache(self._may_uninitialise)
        self.points_to_members: Callable[[Function], bool] = cache(self._points_to_members)

    def spoiling(self, heaps: Iterable[str], puns: bool) -> Structure:
        twin = copy(self)
        twin.spoilt, twin.puns = frozenset(heaps), puns
        return twin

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
            return result | listed | (self.spoilt if listed or result else set())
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
            if is_ghost and (self._frees_older(each) or self.allocates_itself(each)):
                raise GaveUp(f"the ghost function `{each.name}` may allocate or free real memory")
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


def _is_copy(command: Command) -> bool:
    return isinstance(command, Bulk) and command.operation in ("copy", "move")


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
