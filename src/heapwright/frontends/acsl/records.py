"""Structs as logic values. Each is taken apart into its scalars, so that no engine need know them."""

from __future__ import annotations

from collections.abc import Iterator

from heapwright.forms.logic import Term
from heapwright.forms.types import STRUCT, Field, Type

_MOST_SCALARS = 64


class Record(Term):
    """A struct that is not in memory. It has a term for each field."""

    def __init__(self, type: Type, values: dict[Field, Term]) -> None:
        self.type = type
        self.values = values

    def parts(self) -> list[Term]:
        return list(self.values.values())


def is_record(type: Type) -> bool:
    """Whether it is a struct of scalars and of such structs."""
    return (
        type.kind == STRUCT
        and 0 < type.size <= 8 * _MOST_SCALARS
        and all(not f.is_bit_field and (not f.type.is_aggregate or is_record(f.type)) for f in type.fields)
    )


def scalar_types(type: Type) -> list[Type]:
    return [field.type for field in type.scalars()] if type.is_aggregate else [type]


def assembled(type: Type, scalars: Iterator[Term]) -> Term:
    """Takes as many as a value of the type has."""
    if not type.is_aggregate:
        return next(scalars)
    return Record(type, {field: assembled(field.type, scalars) for field in type.fields})
