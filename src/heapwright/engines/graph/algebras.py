"""Data values and the operations on them. An operation gives None where it has no result."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Hashable
from typing import Any

from heapwright.engines.graph.labels import BadLabel
from heapwright.result import GaveUp

Operation = Callable[..., Hashable]
FAMILIES = ("default", "java", "big", "point")
_LARGEST_VALUE = 1 << 16  #: bits of an integer, or characters of a string
_INTEGER = re.compile(r"-?[0-9]{1,4000}")


def _quotient(a: Any, b: Any) -> Any:
    if type(a) is float:
        return a / b
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _equal(a: Any, b: Any) -> bool:
    return math.isclose(a, b, rel_tol=1e-15) if type(a) is float else bool(a == b)


def _substring(text: str, start: int, end: int) -> str | None:
    return text[start:end] if 0 <= start <= end <= len(text) else None


_NUMBERS, _ORDERED, _ALL = "ii rr", "ii rr ss", "ii rr ss bb"
_LETTERS = {int: "i", float: "r", str: "s", bool: "b"}
#: By name: the sorts of the arguments that it takes, a letter each, and the function.
_OPERATIONS: dict[str, tuple[str, Callable[..., Any]]] = {
    "add": (_ORDERED, operator.add),
    "sub": (_NUMBERS, operator.sub),
    "mul": (_NUMBERS, operator.mul),
    "div": (_NUMBERS, _quotient),
    "mod": ("ii", lambda a, b: a - b * _quotient(a, b)),
    "min": (_NUMBERS, min),
    "max": (_NUMBERS, max),
    "neg": ("i r", operator.neg),
    "abs": ("i r", abs),
    "eq": (_ALL, _equal),
    "neq": (_ALL, lambda a, b: not _equal(a, b)),
    "lt": (_ORDERED, lambda a, b: a < b and not _equal(a, b)),
    "le": (_ORDERED, lambda a, b: a < b or _equal(a, b)),
    "gt": (_ORDERED, lambda a, b: a > b and not _equal(a, b)),
    "ge": (_ORDERED, lambda a, b: a > b or _equal(a, b)),
    "and": ("bb", operator.and_),
    "or": ("bb", operator.or_),
    "not": ("b", operator.not_),
    "ite": ("bii brr bss bbb", lambda condition, a, b: a if condition else b),
    "toString": ("i r", str),
    "toReal": ("i s", float),
    "toInt": ("r s", int),
    "isInt": ("s", lambda text: bool(_INTEGER.fullmatch(text))),
    "concat": ("ss", operator.add),
    "length": ("s", len),
    "lookup": ("ss", str.find),
    "substring": ("sii", _substring),
    "suffix": ("si", lambda text, start: _substring(text, start, len(text))),
}
#: These take one value from each match of a universal quantifier.
AGGREGATES: dict[str, Callable[..., Any]] = {"sum": sum, "prod": math.prod, "bigmin": min, "bigmax": max}


class Algebra:
    """`default` has Java's 32-bit integers, `big` has unbounded ones, and `point` one value of each sort."""

    def __init__(self, family: str) -> None:
        self._family = family

    def value(self, datum: Any) -> Hashable:
        sort = type(datum)
        if self._family == "point":
            return True if sort is bool else None if datum is None else sort()
        if sort is int and self._family != "big":
            datum = (datum + (1 << 31)) % (1 << 32) - (1 << 31)
        if (datum.bit_length() if sort is int else len(datum) if sort is str else 0) > _LARGEST_VALUE:
            raise GaveUp(f"a data value outgrew the limit of {_LARGEST_VALUE} bits or characters")
        return None if sort is float and not math.isfinite(datum) else datum

    def operation(self, name: str, arity: int) -> Operation:
        if name not in _OPERATIONS:
            raise BadLabel(f"`{name}` is no known operation")
        signatures, function = _OPERATIONS[name][0].split(), _OPERATIONS[name][1]
        if len(signatures[0]) != arity:
            raise BadLabel(f"`{name}` takes {len(signatures[0])} arguments, not {arity}")

        def checked(*arguments: Any) -> Hashable:
            fits = "".join([_LETTERS[type(argument)] for argument in arguments]) in signatures
            return self._result(function, *arguments) if fits else None

        return checked

    def aggregate(self, name: str, sort: type) -> Operation:
        return lambda *values: self._result(lambda: sort(AGGREGATES[name](values)))

    def _result(self, function: Callable[..., Any], *arguments: Any) -> Hashable:
        try:
            return self.value(function(*arguments))
        except (ArithmeticError, ValueError, TypeError):
            return None
