"""Records the operands that C lets a compiler evaluate in any order.

Each is lowered once, in GCC's order. When every function is known, `interleaving.py` adds the other orders
of those few that can interfere. What needs no such knowledge is settled here: two operands that use one
register, and an assignment to what its own right side modifies.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar, cast

from heapwright.forms.commands import Call, Command, Store, Unmodelled
from heapwright.forms.expressions import ORDER, Binary, Cast, Choice, Constant, Expression, Global, Register
from heapwright.forms.flow import registers_in
from heapwright.forms.program import Function
from heapwright.forms.types import INT, INTEGER, Type
from heapwright.frontends.builder import Builder, C, Label, binary
from heapwright.frontends.c.places import Place
from heapwright.records import NamedTuple
from heapwright.result import Position

T = TypeVar("T")


class Operand(NamedTuple):
    """Its commands, by their indices in the function's code. It is complete where control reaches `after`."""

    entry: int
    after: int
    members: frozenset[int]


class Group(NamedTuple):
    operands: list[Operand]  #: in GCC's order
    position: Position
    updates: list[list[int]]  #: the runs of commands that no call may come between, as in `x += 1`
    is_list: bool  #: each operand stores an element of an initialiser list


class _Lowered(NamedTuple):
    """An operand, while its function is still being built."""

    entry: Label
    after: Label
    span: range
    written: list[Register]
    unsettled: list[Store | Register]  #: the modifications that no sequence point has followed
    result: object


class Ordering(Builder):
    def __init__(self, function: Function) -> None:
        super().__init__(function)
        self.groups: list[Group] = []  #: filled by `finish`; an inner group comes before the one around it
        self._groups: list[tuple[list[_Lowered], Position]] = []
        self._updates: list[range] = []
        self._written: list[Register] = []
        self._unsettled: list[Store | Register] = []

    def doubt(self, reason: str, position: Position) -> None:
        """No proof passes here, but the search goes on and may find a fault."""
        barred, onward = Label(), Label()
        self.branch(Choice(ORDER), barred, onward, position)
        self.place(barred)
        self.end(Unmodelled(reason), position)
        self.place(onward)

    def sequence_point(self) -> None:
        self._unsettled = []

    def emit(self, command: C, position: Position) -> C:
        if isinstance(command, Call):
            self.sequence_point()
        elif isinstance(command, Store):
            self._unsettled.append(command)
        return super().emit(command, position)

    def assign(self, target: Register, value: Expression, position: Position) -> None:
        super().assign(target, value, position)
        if target.name:
            self._written.append(target)
            self._unsettled.append(target)

    def begin_update(self) -> int:
        """To a call, `++`, `+=` or the access to a bit-field is one step. `end_update` takes the result."""
        return len(self._code)

    def end_update(self, start: int) -> None:
        if len(self._code) > start + 1:
            self._updates.append(range(start, len(self._code)))

    def unsequenced(self, operands: list[Callable[[], T]], position: Position) -> list[T]:
        """Lowers each operand once, where C lets a compiler evaluate them in any order.

        They are listed in GCC's order, and so are their results.
        """
        unsettled, lowered = self._unsettled, []
        for lower in operands:
            entry, start, known = self.here, len(self._code), len(self._written)
            self._unsettled = []
            result = lower()
            span = range(start, len(self._code))
            lowered.append(_Lowered(entry, self.here, span, self._written[known:], self._unsettled, result))
            unsettled += self._unsettled
        self._unsettled = unsettled
        working = [operand for operand in lowered if operand.span]
        if len(working) > 1:
            self._groups.append((working, position))
            self._straight = False  # No assignment may take over a command that could be moved.
        is_list = bool(lowered) and lowered[0].result is None
        for operand in lowered:
            if operand.written or (operand.unsettled and not is_list):
                self._check_modifications(
                    operand, [other for other in lowered if other is not operand], position
                )
        return [cast(T, operand.result) for operand in lowered]

    def _check_modifications(self, operand: _Lowered, others: list[_Lowered], position: Position) -> None:
        for other in others:
            place = other.result if isinstance(other.result, Place) else None
            is_chained = [each for each in operand.unsettled if self._is_chained(each, operand)]
            unsettled = [each for each in operand.unsettled if each not in is_chained]
            if place is not None and place.is_register:
                clashing = [each for each in operand.written if each is place.base and each in unsettled]
            else:
                used = self._registers_of(other) if operand.written else 0
                clashing = [register for register in operand.written if used >> register.index & 1]
            if clashing:
                name, is_list = f"`{clashing[0].name}`", operand.result is None
                in_list = f"{name} is modified in one element of a list and used in another, in an open order"
                self.doubt(in_list if is_list else modified_unsequenced(name), position)
            for store in unsettled if place is not None and not place.is_register else ():
                if isinstance(store, Store) and place is not None and _may_be_at(store, place):
                    self._check_apart(store, place, position)

    def _is_chained(self, modification: Store | Register, operand: _Lowered) -> bool:
        """In `a = b = c`, both get one value, so it does no harm if they are one object."""
        result = operand.result
        while isinstance(result, Cast):
            result = result.operand
        is_update = any(span.stop == operand.span.stop for span in self._updates[-1:])
        return isinstance(modification, Store) and modification.value is result and not is_update

    def _registers_of(self, operand: _Lowered) -> int:
        result = operand.result
        expressions = [result] if isinstance(result, Expression) else []
        if isinstance(result, Place):
            expressions = [result.base, *(index for index, _ in result.indices)]
        expressions += [read for index in operand.span for read in self._code[index].reads()]
        return registers_in([*expressions, *operand.written])

    def _check_apart(self, store: Store, place: Place, position: Position) -> None:
        same, apart = Label(), Label()
        self._straight = False
        self.branch(
            same_address(store.address, store.offset, place.base, place.offset), same, apart, position
        )
        self.place(same)
        self.doubt(modified_unsequenced("an object"), position)
        self.place(apart)

    def finish(self) -> None:
        super().finish()
        numbers: dict[Command, int] = {c: n for n, c in enumerate(self.function.code)} if self._groups else {}

        def at(label: Label) -> int:
            return numbers.get(self._code[label.resolve()], -1) if label.resolve() >= 0 else -1

        def within(span: range) -> list[int]:
            return [numbers[self._code[index]] for index in span if self._code[index] in numbers]

        for lowered, position in self._groups:
            operands = [Operand(at(o.entry), at(o.after), frozenset(within(o.span))) for o in lowered]
            first, last = lowered[0].span.start, lowered[-1].span.stop
            updates = [within(span) for span in self._updates if first <= span.start < last]
            self.groups.append(Group(operands, position, updates, lowered[0].result is None))


def modified_unsequenced(what: str) -> str:
    return f"{what} is modified and used again with no sequence point between, which C leaves undefined"


def same_address(one: Expression, offset: int, other: Expression, other_offset: int) -> Expression:
    """Each side stays in its block, so the answer does not depend on where the blocks lie."""
    difference = Type(INTEGER, "ptrdiff_t", one.type.size, True)
    left = binary("+", one, Constant(offset, difference), one.type)
    return Binary("==", left, binary("+", other, Constant(other_offset, difference), other.type), INT)


def _may_be_at(store: Store, place: Place) -> bool:
    if place.bits is not None or (store.owner is not None and store.owner is place.owner):
        return store.field == place.path
    variables = [base for base in (store.address, place.base) if _is_variable(base)]
    if len(variables) == 2:
        return store.address is place.base and store.offset == place.offset
    is_scalar = any(base.type.target and not base.type.target.is_aggregate for base in variables)
    has_owner = store.owner is not None or place.owner is not None
    return (
        store.type.size == place.type.size and not place.type.is_aggregate and not (is_scalar and has_owner)
    )


def _is_variable(address: Expression) -> bool:
    return isinstance(address, Global) or (isinstance(address, Register) and address.in_memory)
