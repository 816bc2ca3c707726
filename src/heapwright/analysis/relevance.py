"""Replaces the numbers that no test, address or size depends on by arbitrary ones.

Counters, flags and payloads would otherwise multiply an engine's states. An arbitrary number covers the
real one, so this is sound however the dependencies are guessed; a missed one can only cost a proof.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from heapwright.analysis.task import Task
from heapwright.forms.commands import Access, Assign, Call, Command, Input, Intrinsic, Load, Return, Store
from heapwright.forms.expressions import Binary, Cast, Constant, Expression, FunctionAddress, Register
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Function, Program
from heapwright.forms.types import BYTE, POINTER, Type

if TYPE_CHECKING:
    from heapwright.forms.obligation import Obligation

C = TypeVar("C", bound=Command)

_OUTCOME = "outcome"  #: what the run does depends on it
_EXTREMES = "extremes"  #: it is used where a number outside its type differs from all numbers inside
_CALLED_INDIRECTLY = "called indirectly"


def without_irrelevant_numbers(task: Task) -> Task:
    """For an engine that reads no `Task.annotations`. A goal, or the user, may look at any number."""
    options = task.options
    is_shown = options.show_invariants or options.pictures or (options.output and not options.emit)
    if is_shown or _looks_at_numbers(task.obligation):
        return task
    whole = task.program
    simplified = Relevance(whole, None).simplified
    part = Program(whole.file, whole.language, whole.pointer_size, simplified(whole.initialiser))
    part.functions = {name: simplified(function) for name, function in whole.functions.items()}
    part.globals, part.checks, part.entry = whole.globals, whole.checks, whole.entry
    return task._replace(program=part, function=part.functions[task.function.name])


def _looks_at_numbers(obligation: Obligation | None) -> bool:
    goals = obligation.goals if obligation else ()
    return any(goal.claim.tests() or goal.claim.same_nodes for goal in goals)


class Relevance:
    """A place is a register, a function for its result, or a field by its name and size."""

    def __init__(self, program: Program, obligation: Obligation | None) -> None:
        self._program = program
        self._is_all_relevant = _looks_at_numbers(obligation)
        functions = [program.initialiser, *program.functions.values()]
        casts = (e for f in functions for command in f.code for e in expressions_of(command))
        self._hides_addresses = any(map(_is_address_as_number, casts))
        sources: dict[Hashable, list[Hashable]] = {_CALLED_INDIRECTLY: [*functions]}
        for function in functions:
            for command in function.code:
                for place, source in self._dependencies(function, command):
                    sources.setdefault(place, []).append(source)
                for expression in filter(_shows_extremes, expressions_of(command)):
                    sources.setdefault(_EXTREMES, []).extend(_registers([expression]))
        self._relevant = _closure(sources, _OUTCOME)
        self._extreme = _closure(sources, _EXTREMES)

    def _dependencies(self, function: Function, command: Command) -> Iterator[tuple[Hashable, Hashable]]:
        """Pairs of a place and one that its value comes from."""
        reads, target = command.reads(), command.target
        places: list[Hashable] = [_OUTCOME] * len(reads)
        if isinstance(command, Assign) and target is not None:
            places = [self._place(target, target.type)]
        elif isinstance(command, Return) and command.value is not None:
            places = [self._place(function, command.value.type)]
        elif isinstance(command, Load):
            yield from ((self._place(target, command.type), field) for field in _fields_read(command))
        elif isinstance(command, Store):
            places[1] = self._place(command, command.type)
            yield from ((field, command) for field in _fields_written(command))
        elif isinstance(command, Intrinsic):
            yield _OUTCOME, BYTE.size  # It may read any character.
        elif isinstance(command, Call):
            result: Hashable = _CALLED_INDIRECTLY
            if isinstance(command.callee, FunctionAddress):
                result = callee = self._program.functions[command.callee.name]
                places[1 : 1 + len(callee.parameters)] = [self._place(p, p.type) for p in callee.parameters]
            if target is not None:
                yield self._place(target, target.type), result
        for place, expression in zip(places, reads, strict=False):
            yield from ((place, register) for register in _registers([expression]))

    def _place(self, holder: Hashable, type: Type) -> Hashable:
        """An address always matters, since it may keep a block from leaking."""
        is_address = type.kind == POINTER or (
            self._hides_addresses and type.size >= self._program.pointer_size
        )
        return _OUTCOME if is_address else holder

    def _matters(self, holder: Hashable, type: Type) -> bool:
        return self._place(holder, type) in self._relevant

    def computes_outcome(self, function: Function, command: Command) -> bool:
        """Whether a test, an address or a goal may depend on a number that the command computes."""
        if self._is_all_relevant:
            return True
        if isinstance(command, Assign) and command.target is not None:
            return self._matters(command.target, command.target.type)
        if isinstance(command, Return) and command.value is not None:
            return self._matters(function, command.value.type)
        if isinstance(command, Store) and not command.address.operands():
            return self._matters(command, command.type)
        return True

    def may_show_overflow(self, command: Command) -> bool:
        """Whether it could matter that the number which is assigned or stored lies outside its type."""
        return (command.target or command) in self._extreme

    def simplified(self, function: Function) -> Function:
        """Its commands keep their indices, and it keeps its registers."""
        twin = Function(function.name, function.position, function.result)
        twin.parameters, twin.registers = function.parameters, function.registers.copy()
        twin.is_called, twin.is_model, twin.code = function.is_called, function.is_model, function.code.copy()
        for index, command in enumerate(function.code):
            target = command.target
            if isinstance(command, Assign) and target and not self._matters(target, target.type):
                twin.code[index] = placed_as(command, Input(target, ""))
            elif (
                isinstance(command, Return)
                and command.value
                and not self._matters(function, command.value.type)
            ):
                twin.code[index] = placed_as(command, Return(None))
            elif isinstance(command, Store) and not self._matters(command, command.type):
                number = twin.register("", command.type)
                store = placed_as(command, Store(command.address, command.offset, command.type, number))
                store.owner, store.field = command.owner, command.field
                twin.code[index] = placed_as(command, Input(number, ""))
                twin.code[index].next = len(twin.code)
                twin.code.append(store)
        return twin


def _closure(sources: dict[Hashable, list[Hashable]], root: Hashable) -> set[Hashable]:
    reached, waiting = {root}, [root]
    while waiting:
        new = set(sources.get(waiting.pop(), ())) - reached
        reached |= new
        waiting += new
    return reached


def _shows_extremes(expression: Expression) -> bool:
    """A conversion to a wider type does, and a comparison with what may be the least or greatest number."""
    if isinstance(expression, Cast):
        return expression.type.size > expression.operand.type.size
    if not isinstance(expression, Binary) or not expression.compares:
        return False
    return not any(
        isinstance(part, Constant) and part.type.lowest < part.value < part.type.highest
        for part in expression.operands()
    )


def placed_as(old: Command, new: C) -> C:
    new.position, new.next, new.initialises = old.position, old.next, old.initialises
    return new


def _is_address_as_number(expression: Expression) -> bool:
    return isinstance(expression, Cast) and expression.operand.type.kind == POINTER != expression.type.kind


def _registers(expressions: Iterable[Expression]) -> Iterator[Register]:
    for expression in expressions:
        yield from [expression] if isinstance(expression, Register) else _registers(expression.operands())


def _name(access: Access) -> str:
    """Empty where the access may be to any field of its size: through a plain pointer, or by an index."""
    return "" if "[" in access.field else access.field.rpartition(".")[2]


def _fields_read(load: Load) -> list[Hashable]:
    size = load.type.size
    return [(size, _name(load)), (size, "")] if _name(load) else [size]


def _fields_written(store: Store) -> list[Hashable]:
    return [(store.type.size, _name(store)), store.type.size]
