"""Keeps a copy in a register of the one cell that a loop writes, as in `while (a[i] > 0) a[i]--;`.

An abstraction of arrays forgets each element at the head of a loop, but it keeps registers. Every access is
still made, so the runs and their faults are the same.
"""

from __future__ import annotations

from heapwright.forms.commands import Assign, Branch, Command, Input, Load, Mark, Store
from heapwright.forms.expressions import Binary, Bounded, Cast, Constant, Expression, Global, Register
from heapwright.forms.flow import Flow, with_operands
from heapwright.forms.program import Function
from heapwright.forms.types import INT, INTEGER


def promoted(function: Function, registers: list[Register]) -> list[Command]:
    """The new code. It adds to the registers."""
    if function.is_model or not function.code:
        return function.code
    flow, code, taken = Flow(function), function.code.copy(), set[int]()
    for head in sorted((n for n in range(len(code)) if flow.is_head[n]), key=lambda n: -flow.rank[n]):
        body = _body(flow, head)
        if taken.isdisjoint(body) and (accesses := _accesses(function.code, body)):
            taken |= body
            _promote(code, registers, body, accesses)
    return code


def _body(flow: Flow, head: int) -> set[int]:
    inner = [index for index, rank in enumerate(flow.rank) if rank >= flow.rank[head]]
    body, size = {head}, 0
    while size < len(body):
        size = len(body)
        body.update(index for index in reversed(inner) if not body.isdisjoint(flow.code[index].successors()))
    return body


def _accesses(code: list[Command], body: set[int]) -> list[int]:
    """Those to the cell, if the loop changes no other memory, and nothing that its address depends on."""
    stores = [each for index in body if isinstance(each := code[index], Store)]
    if not stores or not all(isinstance(code[n], (Assign, Branch, Input, Load, Mark, Store)) for n in body):
        return []
    cell, changed = stores[0], [code[index].target for index in body]
    if cell.type.kind != INTEGER or any(part in changed for part in with_operands([cell.address])):
        return []
    found = [
        index
        for index in sorted(body)
        if isinstance(each := code[index], (Load, Store))
        and (each.offset, each.type) == (cell.offset, cell.type)
        and _is_same(each.address, cell.address)
    ]
    writes = sum(isinstance(code[index], Store) for index in found)
    leaves_by_tests = all(isinstance(code[n], Branch) or code[n].next in body for n in body)
    return found if len(stores) == writes < len(found) and leaves_by_tests and 0 not in body else []


def _is_same(one: Expression, other: Expression) -> bool:
    if type(one) is not type(other) or one.type is not other.type or repr(one) != repr(other):
        return False
    if isinstance(one, (Register, Global)):
        return one is other
    is_plain = type(one) in (Binary, Cast, Constant) or isinstance(one, Bounded)
    return is_plain and all(map(_is_same, one.operands(), other.operands()))


def _promote(code: list[Command], registers: list[Register], body: set[int], accesses: list[int]) -> None:
    first = code[accesses[0]]
    assert isinstance(first, (Load, Store))
    copy = Register(len(registers), f"*{first.address!r}", first.type)
    is_valid = Register(len(registers) + 1, "", INT)
    registers += [copy, is_valid]

    def added(command: Command, next: int, like: Command) -> int:
        command.next, command.position = next, like.position
        code.append(command)
        return len(code) - 1

    def flagged(value: int, next: int, like: Command) -> int:
        return added(Assign(is_valid, Constant(value, INT)), next, like)

    for index in sorted(body):
        old = code[index]
        if isinstance(old, Branch):
            new = Branch(old.condition)
            ends = [end if end in body else flagged(0, end, old) for end in (old.next, old.otherwise)]
            new.next, new.otherwise, new.position = ends[0], ends[1], old.position
            code[index] = new
        elif index in accesses and isinstance(old, Store):
            store = Store(old.address, old.offset, old.type, copy)
            store.owner, store.field = old.owner, old.field
            added(Assign(copy, old.value), added(store, flagged(1, old.next, old), old), old)
            code[index] = code.pop()
        elif index in accesses and isinstance(old, Load) and old.target is not None:
            test, load = (
                Branch(Binary("!=", is_valid, Constant(0, INT), INT)),
                Load(old.target, old.address, old.offset, old.type),
            )
            test.otherwise = added(Assign(copy, old.target), flagged(1, old.next, old), old)
            load.owner, load.field = old.owner, old.field
            added(load, added(test, added(Assign(old.target, copy), old.next, old), old), old)
            code[index] = code.pop()
    code.append(code[0])
    flagged(0, len(code) - 1, code[0])
    code[0] = code.pop()
