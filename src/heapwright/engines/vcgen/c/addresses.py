"""Which addresses a function's code only reads and writes through, and which it keeps as values.

A kept address may be compared, passed on or stored. So it must not have wrapped around, it carries
the bounds of the array member that it came from, and others may reach the variable that it names.
"""

from __future__ import annotations

from collections.abc import Iterator

from heapwright.forms.commands import (
    HEAP,
    Access,
    Allocate,
    Assign,
    Bulk,
    Call,
    Command,
    Release,
    Return,
    Store,
)
from heapwright.forms.expressions import Binary, Bounded, Cast, Constant, Expression, Register
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Function
from heapwright.forms.types import POINTER, Type


def is_move(expression: Expression) -> bool:
    return isinstance(expression, Binary) and expression.type.kind == POINTER


def derivation(address: Expression) -> list[Expression]:
    """The address, the one that it is computed from, and so on: `a + i + 1`, `a + i`, `a`."""
    chain = [address]
    while is_move(chain[-1]) or (isinstance(chain[-1], Cast) and chain[-1].operand.type.kind == POINTER):
        chain.append(chain[-1].operands()[0])
    return chain


def kept_addresses(command: Command) -> Iterator[Expression]:
    waiting = list(command.reads())
    used: list[Expression] = []
    if isinstance(command, Access | Call | Bulk | Release):
        count = len(waiting) if isinstance(command, Bulk | Release) else 1
        used, waiting = waiting[:count], waiting[count:]
    for expression in used:
        waiting += _inner(expression)
    for expression in waiting:
        if expression.type.kind == POINTER:
            yield expression
        waiting += _inner(expression)


def _inner(expression: Expression) -> list[Expression]:
    """The operands of an expression, less the addresses that it is derived from."""
    if expression.type.kind != POINTER:
        return expression.operands()
    chain = derivation(expression)
    return [operand for link in chain for operand in link.operands() if operand not in chain]


def _lasting_bases(command: Command) -> list[Expression]:
    """What its kept addresses are derived from, unless they are only lent to a call that gives no pointer."""
    if isinstance(command, Call) and not (command.target and command.target.type.kind == POINTER):
        return []
    return [derivation(address)[-1] for address in kept_addresses(command)]


class Addresses:
    """What one function does with addresses."""

    def __init__(self, function: Function) -> None:
        self._code, self._result = function.code, function.result
        kept = [link for c in function.code for address in kept_addresses(c) for link in derivation(address)]
        self.keeps_moved = any(map(is_move, kept))
        self.keeps_member = any(isinstance(link, Bounded) for link in kept)
        self.stores_pointer = any(isinstance(c, Store) and c.type.kind == POINTER for c in function.code)
        operations = (
            e for command in function.code for e in expressions_of(command) if isinstance(e, Binary)
        )
        #: It compares or subtracts two pointers, of which neither is NULL.
        self.compares = any(
            all(s.type.kind == POINTER and not isinstance(s, Constant) for s in e.operands())
            for e in operations
        )
        self._private = {register for register in function.registers if register.in_memory}.difference(kept)
        self.lasting = {base for command in function.code for base in _lasting_bases(command)}
        #: The registers that only ever hold NULL or a block that the function has allocated itself.
        self.made = {c.target for c in function.code if isinstance(c, Allocate) and c.storage == HEAP}
        copies = [c for c in function.code if isinstance(c, Assign)]
        self.made |= {c.target for c in copies if c.value in self.made}
        while spoilt := {c.target for c in function.code if c.target in self.made and not self._makes(c)}:
            self.made -= spoilt
        if not self.made.isdisjoint(function.parameters):
            self.made = set()
        self.new = {register for register in self.made if register and not register.name}  #: the temporaries
        #: The registers that may hold a pointer which the function has moved.
        self.movable: set[Expression | None] = set()
        chains = [
            (c.target, derivation(c.value)) for c in copies if c.target and c.target.type.kind == POINTER
        ]
        while (
            more := {
                target for target, chain in chains if any(map(is_move, chain)) or chain[-1] in self.movable
            }
            - self.movable
        ):
            self.movable |= more

    def _makes(self, command: Command) -> bool:
        if isinstance(command, Assign):
            return command.value in self.made or (
                isinstance(command.value, Constant) and not command.value.value
            )
        return isinstance(command, Allocate) and command.storage == HEAP

    def content_of(self, register: Register) -> Type | None:
        """What a new block in this register is used as."""
        for command in self._code if register in self.new else ():
            if isinstance(command, Assign) and command.value is register and command.target:
                return command.target.type.target
            if isinstance(command, Store | Return) and command.value is register:
                return (command.type if isinstance(command, Store) else self._result).target
        return register.type.target

    def is_private(self, address: Expression) -> bool:
        """Whether it lies in a local variable that no pointer leads to."""
        return derivation(address)[-1] in self._private

    def may_hold_block(self, register: Register, index: int) -> bool:
        """Whether a variable in memory may be allocated when control reaches that command."""
        code = self._code
        reached = {c.next for c in code if isinstance(c, Allocate) and c.target is register}
        waiting = list(reached)
        for at in waiting:
            command = code[at]
            if not (isinstance(command, Release) and register in command.registers):
                waiting += [successor for successor in command.successors() if successor not in reached]
                reached.update(command.successors())
        return index in reached
