"""A `requires client` as commands, which cut off the runs that do not meet it."""

from __future__ import annotations

from heapwright.clients.callbacks import CLIENT
from heapwright.clients.roles import Unusable
from heapwright.forms import logic
from heapwright.forms.commands import Load, Stop
from heapwright.forms.expressions import COMPARISONS, Constant, Expression, Register
from heapwright.forms.logic import Term
from heapwright.forms.types import INT, INTEGER, POINTER, Type
from heapwright.frontends.builder import Builder, Label, binary, cast, is_true

#: Wide enough that no sum or product of two of C's numbers wraps.
_EXACT = Type(INTEGER, "integer", 24, True)


def assume(builder: Builder, terms: list[Term], arguments: dict[Register, Expression]) -> None:
    """A term that would read through NULL says nothing: it stands for a check that the code makes."""
    for term in terms:
        holds, fails = Label(), Label()
        _Condition(builder, arguments, holds).test(term, holds, fails)
        builder.place(fails)
        builder.end(Stop("assume"), CLIENT)
        builder.place(holds)


class _Condition:
    def __init__(self, builder: Builder, arguments: dict[Register, Expression], undefined: Label) -> None:
        self._builder, self._arguments, self._undefined = builder, arguments, undefined

    def test(self, term: Term, yes: Label, no: Label) -> None:
        builder = self._builder
        operator, parts = (term.operator, term.operands) if isinstance(term, logic.Operation) else ("", [])
        if operator == "!":
            self.test(parts[0], no, yes)
        elif operator in ("&&", "||", "==>"):
            for part in parts[:-1]:
                onward = Label()
                self.test(part, *{"&&": (onward, no), "||": (yes, onward), "==>": (onward, yes)}[operator])
                builder.place(onward)
            self.test(parts[-1], yes, no)
        elif operator in COMPARISONS:
            builder.branch(
                binary(operator, self._value(parts[0]), self._value(parts[1]), INT), yes, no, CLIENT
            )
        else:
            builder.branch(is_true(self._value(term)), yes, no, CLIENT)

    def _value(self, term: Term) -> Expression:
        if isinstance(term, logic.Literal):
            return Constant(term.value, term.type if term.type.kind == POINTER else _EXACT)
        if isinstance(term, logic.At):
            return self._value(term.term)
        if isinstance(term, logic.Local) and term.register in self._arguments:
            return _widened(self._arguments[term.register])
        if isinstance(term, logic.Static):
            return term.variable
        if isinstance(term, logic.Read) and term.type.kind in (INTEGER, POINTER):
            return self._read(term.address, 0, term.type)
        if isinstance(term, logic.Operation) and term.type.kind == INTEGER:
            values = [self._value(operand) for operand in term.operands]
            if term.operator in ("+", "-", "*") and all(value.type is _EXACT for value in values):
                return binary(term.operator, values[0], values[1], _EXACT)
            if term.operator == "cast":
                return _widened(cast(values[0], term.type)) if term.type.size else values[0]
        if isinstance(term, logic.Operation) and term.operator == "cast" and term.type.kind == POINTER:
            return self._value(term.operands[0])
        raise Unusable("a `requires client` may only compare sums and products of parameters and fields")

    def _read(self, address: Term, offset: int, type: Type) -> Expression:
        if isinstance(address, logic.Member) and not address.field.is_bit_field:
            return self._read(address.address, offset + address.field.offset, type)
        builder, pointer, present = self._builder, self._value(address), Label()
        builder.branch(is_true(pointer), present, self._undefined, CLIENT)
        builder.place(present)
        value = builder.temporary(type)
        builder.emit(Load(value, pointer, offset, type), CLIENT)
        return _widened(value)


def _widened(value: Expression) -> Expression:
    return cast(value, _EXACT) if value.type.kind == INTEGER else value
