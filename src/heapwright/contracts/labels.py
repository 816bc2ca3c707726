"""Pointer labels: the few relations between a pointer's holder and its target that a proof needs.

They are derived here once, and each engine represents them in its own way. Writing a key makes the
order of every pointer into or out of that cell unknown, in summaries too.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from heapwright.analysis.scalars import uncast
from heapwright.forms.commands import Assign, Call, Fail, Load, Return
from heapwright.forms.expressions import Binary, Expression, FunctionAddress, Register
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Program
from heapwright.forms.types import INTEGER, POINTER, Field, Type
from heapwright.records import NamedTuple

if TYPE_CHECKING:
    from heapwright.analysis.task import Task
    from heapwright.forms.obligation import Obligation


class Order(NamedTuple):
    """The pointer at `link` carries the possible orders, of `<=>`, of its holder's `key` and its target's."""

    owner: Type
    link: int
    key: int


class Labels(NamedTuple):
    orders: tuple[Order, ...] = ()
    #: Offsets of pointer fields that a goal reads at entry. For each, a pointer says whether its target
    #: was its holder's value of that field, and whether its holder was its target's.
    old_links: tuple[int, ...] = ()
    #: Offsets of other fields that a goal reads at entry. A cell says whether each is unchanged.
    old_numbers: tuple[int, ...] = ()

    def key_fields(self) -> list[Field]:
        """The fields that are ordered."""
        return [
            field for order in self.orders for field in order.owner.scalars() if field.offset == order.key
        ]


def labels_of(task: Task) -> Labels:
    orders = _asserted_orders(task.program)
    if task.obligation is None:
        return Labels(orders)
    labels = _contract_labels(task.obligation)
    return labels._replace(orders=tuple(dict.fromkeys(labels.orders + orders)))


def _contract_labels(obligation: Obligation) -> Labels:
    # Most programs have no contract, and need not load these.
    from heapwright.contracts.patterns import ORDER, Feature, restated_test
    from heapwright.forms.obligation import CELL
    from heapwright.temporal.formulas import atom, atoms

    claims = [obligation.requires, *(goal.claim for goal in obligation.goals)]
    orders = [
        Order(universal.owner, feature.offset, feature.other)
        for claim in claims
        for universal in claim.universals
        for test in atoms(universal.body)
        for restated in [restated_test(atom(test))]
        for feature in (atoms(restated) if restated else [])
        if isinstance(feature, Feature) and feature.kind == ORDER
    ]
    old = [hop for claim in claims for p in claim.paths() if p.base == CELL for hop in p.hops if hop.is_old]
    return Labels(
        tuple(dict.fromkeys(orders)),
        tuple(sorted({hop.offset for hop in old if hop.type.kind == POINTER})),
        tuple(sorted({hop.offset for hop in old if hop.type.kind != POINTER})),
    )


def _asserted_orders(program: Program) -> tuple[Order, ...]:
    """Keys that a program with assertions orders among themselves, along each link between their cells."""
    code = [command for function in program.functions.values() for command in function.code]
    if not any(isinstance(command, Fail) and command.id == "assertion" for command in code):
        return ()
    origins = _origins(program)
    keys: set[tuple[Type, int]] = set()
    for command in code:
        for test in expressions_of(command):
            if isinstance(test, Binary) and test.operator in ("<", "<=", ">", ">="):
                keys |= origins.get(uncast(test.left), set()) & origins.get(uncast(test.right), set())
    return tuple(
        Order(owner, link.offset, key)
        for owner, key in sorted(keys, key=lambda pair: (pair[0].name, pair[1]))
        for link in owner.scalars()
        if link.type.target is owner
    )


def _origins(program: Program) -> dict[Hashable, set[tuple[Type, int]]]:
    """For each register, and by name for each function's result, the integer fields that it may copy."""
    origins: dict[Hashable, set[tuple[Type, int]]] = {}
    copies: dict[Hashable, list[Hashable]] = {}
    for name, function in program.functions.items():
        for command in function.code:
            moves: list[tuple[Expression, Register | str | None]] = []
            if isinstance(command, Load) and command.owner and command.type.kind == INTEGER:
                origins.setdefault(command.target, set()).add((command.owner, command.offset))
            elif isinstance(command, Assign | Return) and command.value is not None:
                moves = [(command.value, command.target or name)]
            elif isinstance(command, Call) and isinstance(command.callee, FunctionAddress):
                callee = program.functions[command.callee.name]
                moves = list(zip(command.arguments, callee.parameters, strict=False))
                copies.setdefault(command.callee.name, []).append(command.target)
            for value, target in moves:
                copies.setdefault(uncast(value), []).append(target)
    waiting = list(origins)
    for source in waiting:
        for copy in copies.get(source, ()):
            if not origins[source] <= origins.setdefault(copy, set()):
                origins[copy] |= origins[source]
                waiting.append(copy)
    return origins
