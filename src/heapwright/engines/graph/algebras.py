"""Data values and the operations on them, with the results that Groove gives.

An operation gives None where it has no result, as for a division by zero.
"""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from heapwright.engines.graph.labels import BadLabel
from heapwright.result import GaveUp

Operation = Callable[..., Hashable]
#: The sorts of an operation's arguments, and then that of its result.
Signature = tuple[type, ...]

_LARGEST_VALUE = 1 << 16  #: bits of an integer, or characters of a string
_INT_MAX = (1 << 31) - 1
#: Two reals are equal if they differ by less than about this part of their sizes.
_TOLERANCE = 1e-7
_INTEGER = r"[-+]?\d{1,4000}"
_REAL = r"[\0- ]*([-+]?(?:NaN|Infinity|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?))[fFdD]?[\0- ]*"


def _quotient(a: Any, b: Any) -> Any:
    if type(a) is float:
        return a / b if b else math.inf
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _equal(a: Any, b: Any) -> bool:
    if type(a) is float:
        return bool(abs(a - b) < (abs(a) + abs(b) + _TOLERANCE) * _TOLERANCE)
    return bool(a == b)


def _substring(text: str, start: int, end: int) -> str:
    return text[start:end] if 0 <= start <= end <= len(text) else ""


def _as_text(number: float) -> str:
    """As Java prints it."""
    if type(number) is int or not number or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    digits = next(text for places in range(1, 18) if float(text := f"{number:.{places}e}") == number)
    mantissa, _, exponent = digits.partition("e")
    return f"{mantissa}E{int(exponent)}"


def _parse_real(text: str) -> float | None:
    if re.match(r"[\0- ]*[-+]?0[xX]", text):
        raise GaveUp("hexadecimal reals in strings are not supported")
    found = re.fullmatch(_REAL, text)
    return float(found[1]) if found else None


_NUMBERS, _COMPARISONS = "iii rrr", "iib rrb ssb"
_SORTS: dict[str, type] = {"i": int, "r": float, "s": str, "b": bool}
#: By name: the signatures, with a letter for each sort, and the function.
_OPERATIONS: dict[str, tuple[str, Callable[..., Any]]] = {
    "add": (f"{_NUMBERS} sss", operator.add),
    "sub": (_NUMBERS, operator.sub),
    "mul": (_NUMBERS, operator.mul),
    "div": (_NUMBERS, _quotient),
    "mod": ("iii", lambda a, b: a - b * _quotient(a, b)),
    "min": (_NUMBERS, min),
    "max": (_NUMBERS, max),
    "neg": ("ii rr", lambda a: 0 - a),
    "abs": ("ii rr", abs),
    "eq": (f"{_COMPARISONS} bbb", _equal),
    "neq": (f"{_COMPARISONS} bbb", lambda a, b: not _equal(a, b)),
    "lt": (_COMPARISONS, lambda a, b: a < b and not _equal(a, b)),
    "le": (_COMPARISONS, lambda a, b: a < b or _equal(a, b)),
    "gt": (_COMPARISONS, lambda a, b: a > b and not _equal(a, b)),
    "ge": (_COMPARISONS, lambda a, b: a > b or _equal(a, b)),
    "and": ("bbb", operator.and_),
    "or": ("bbb", operator.or_),
    "not": ("bb", operator.not_),
    "ite": ("biii brrr bsss bbbb", lambda condition, a, b: a if condition else b),
    "toString": ("is rs", _as_text),
    "toReal": ("ir sr", lambda a: (_parse_real(a) or 0.0) if type(a) is str else float(a)),
    "toBool": ("sb", lambda text: text == "true"),
    "isReal": ("sb", lambda text: _parse_real(text) is not None),
    "isBool": ("sb", lambda text: text in ("true", "false")),
    "concat": ("sss", operator.add),
    "length": ("si", len),
    "lookup": ("ssi", str.find),
    "substring": ("siis", _substring),
    "suffix": ("sis", lambda text, start: _substring(text, start, len(text))),
    # These two take the range of the integers first.
    "toInt": ("ri si", lambda ints, a: _to_integer(ints, a) or 0),
    "isInt": ("sb", lambda ints, text: _to_integer(ints, text) is not None),
    # These take one value from each match of a universal quantifier.
    "sum": ("ii rr", sum),
    "prod": ("ii rr", math.prod),
    "bigmin": ("ii rr", min),
    "bigmax": ("ii rr", max),
    "bigand": ("bb", all),
    "bigor": ("bb", any),
}
AGGREGATES = ("sum", "prod", "bigmin", "bigmax", "bigand", "bigor")
#: Java counts a character past U+FFFF as two, which changes the results of these.
_BY_CHARACTER = ("length", "lookup", "substring", "suffix", "lt", "le", "gt", "ge")


def _to_integer(largest: float, datum: float | str) -> int | None:
    """A real stops at the ends of the range; a text outside it is no integer."""
    if isinstance(datum, float):
        return int(max(-largest - 1, min(largest, datum)))
    return int(datum) if re.fullmatch(_INTEGER, datum) and -largest - 1 <= int(datum) <= largest else None


def _signatures(name: str) -> list[Signature]:
    if name not in _OPERATIONS:
        raise BadLabel(f"`{name}` is no known operation")
    return [tuple(_SORTS[letter] for letter in word) for word in _OPERATIONS[name][0].split()]


def signatures(name: str, sorts: Sequence[type | None], prefix: type | None) -> list[Signature]:
    """Those that fit the sorts, of which None fits any. `prefix` is the `int` of `int:add`."""
    known = _signatures(name)
    if len(known[0]) != len(sorts):
        raise BadLabel(f"`{name}` takes {len(known[0]) - 1} arguments, not {len(sorts) - 1}")
    fitting = [
        each
        for each in known
        if all(sort in (None, wanted) for sort, wanted in zip(sorts, each, strict=True))
        and prefix in (None, each[name == "ite"])
    ]
    if not fitting:
        raise BadLabel(f"`{name}` does not apply to values of these sorts")
    return fitting


class Algebra:
    """`default` has Java's 32-bit integers, `big` has unbounded ones, and `point` one value of each sort."""

    def __init__(self, family: str) -> None:
        self.is_point = family == "point"
        self._is_big = family == "big"

    def value(self, datum: Any) -> Hashable:
        sort = type(datum)
        if self.is_point:
            return sort()  # type: ignore[no-any-return]
        if sort is int and not self._is_big:
            datum = (datum + (1 << 31)) % (1 << 32) - (1 << 31)
        if sort is float and self._is_big:
            raise BadLabel("the `big` algebra's reals are not supported")
        if sort is float and not math.isfinite(datum):
            raise GaveUp("a real became infinite or not a number, which is not supported")
        if (datum.bit_length() if sort is int else len(datum) if sort is str else 0) > _LARGEST_VALUE:
            raise GaveUp(f"a data value outgrew the limit of {_LARGEST_VALUE} bits or characters")
        return datum  # type: ignore[no-any-return]

    def operation(self, name: str) -> Operation:
        """Its arguments may have sorts that only the host graph decides."""
        if name in AGGREGATES:
            raise BadLabel(f"`{name}` needs a value from each match of a universal quantifier just below")
        results = {each[:-1]: each[-1] for each in _signatures(name)}
        function = _OPERATIONS[name][1]
        first = (math.inf if self._is_big else _INT_MAX,) if name in ("toInt", "isInt") else ()
        if name == "toReal":
            self.value(0.0)

        def checked(*arguments: Any) -> Hashable:
            sort = results.get(tuple(map(type, arguments)))
            if sort is None or self.is_point:
                return sort and sort()
            if type(arguments[0]) is str and name in _BY_CHARACTER:
                _check_characters(arguments)
            try:
                return self.value(function(*first, *arguments))
            except ZeroDivisionError:
                return None

        return checked

    def aggregate(self, name: str, sort: type) -> Operation:
        def checked(*values: Any) -> Hashable:
            if not values and name in ("bigmin", "bigmax"):
                return None
            return self.value(sort(_OPERATIONS[name][1](values)))

        return checked


def _check_characters(arguments: tuple[Any, ...]) -> None:
    if any(type(text) is str and max(text, default="") > "\uffff" for text in arguments):
        raise GaveUp("counting or comparing characters past U+FFFF is not supported")
