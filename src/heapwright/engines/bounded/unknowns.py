# compiled: tracing
"""The inputs of a concrete run, as unknowns: each byte of a text, its length, and each number.

An unknown has a few hundred values at most. So a number that is computed from one is a table of them, a
condition on it is a bit mask, and no solver is needed to make a test come out the other way.
"""

from __future__ import annotations

import re
from random import Random
from typing import Final

from heapwright.forms.commands import Allocate, Branch
from heapwright.forms.expressions import Binary, Constant, compute
from heapwright.forms.program import Program
from heapwright.forms.types import Type
from heapwright.semantics.recursion import RecursionWatch

BYTE: Final = 0
GAP: Final = 1  #: the zero behind a string, where another byte might have stood
LENGTH: Final = 2
NUMBER: Final = 3
DECIMAL: Final = 4  #: a number that a text spells

FILLER: Final = b"a"
LONGEST_TEXT: Final = 8400
_MOST_LIMITS: Final = 40
_KEYS: Final = (
    (re.compile(rb"[0-9]+"), None),
    (re.compile(rb"[a-z]+"), bytes.maketrans(b"0123456789", b"abcdefghij")),
)
#: Bytes, from the plainest on.
_PREFERRED: Final = [*dict.fromkeys([*b"a1A0 -_.x\n", *range(32, 256), *range(1, 32), 0])]


class Table:
    def __init__(self, values: list[int], depth: int) -> None:
        self.values = values
        self.depth = depth  #: the operations between the unknown and it
        self.low, self.high = min(values), max(values)
        self.derived: dict[tuple[str, int, bool, int], Table] = {}  #: the last is the type's highest
        self.masks: dict[tuple[str, int], int] = {}

    def derive(self, operator: str, other: int, is_left: bool, type: Type) -> Table:
        results = [
            compute(operator, v, other) if is_left else compute(operator, other, v) for v in self.values
        ]
        table = self.derived[operator, other, is_left, type.highest] = Table(
            [type.wrap(result) for result in results], self.depth + 1
        )
        return table

    def where(self, operator: str, other: int) -> int:
        """A bit for each value of the unknown for which the comparison holds."""
        mask = self.masks.get((operator, other))
        if mask is None:
            bits = ["1" if compute(operator, value, other) else "0" for value in self.values]
            mask = self.masks[operator, other] = int("".join(bits[::-1]), 2)
        return mask


class Unknown:
    """`source` names the input, and `text` is all of that, of which it takes `position` up to `end`."""

    def __init__(self, kind: int, source: object, text: bytes, position: int, value: int) -> None:
        self.kind = kind
        self.source = source
        self.text = text
        self.position = position
        self.end = position + (kind == BYTE)
        self.value = value
        self.possible = -1  #: the mask of the values that it may take
        self.allowed = -1  #: and of those with which the run numbered `run` would have come as far as it has
        self.run = -1


class Edit:
    """A change to one input of the run that `origin` stands for: a new `number`, or a new `text`."""

    def __init__(self, origin: object, source: object, text: bytes, number: int | None = None) -> None:
        self.origin = origin
        self.source = source
        self.text = text
        self.number = number


class Domains:
    """The values of the unknowns. Numbers are small, or lie beside a limit that the program has."""

    def __init__(self, program: Program) -> None:
        self.unsigned = Table(list(range(256)), 0)
        self.signed = Table([byte - 256 if byte > 127 else byte for byte in range(256)], 0)
        self.watch = RecursionWatch(program)  #: it studies the program once, for all runs
        near = [limit + step for limit in _limits(program) for step in (-1, 0, 1)]
        far = [(1 << 31) - 1, -(1 << 31), (1 << 32) - 1, (1 << 64) - 1]
        self.numbers = Table(list(dict.fromkeys([*range(-2, 35), *near, 300, LONGEST_TEXT, *far])), 0)

    def between(self, low: int, high: int) -> int:
        return self.numbers.where(">=", low) & self.numbers.where("<=", high)

    def choose(self, unknown: Unknown, mask: int) -> int:
        """The plainest byte, or the nearest number."""
        if unknown.kind <= GAP:
            return next(byte for byte in _PREFERRED if mask >> byte & 1)
        values = [value for index, value in enumerate(self.numbers.values) if mask >> index & 1]
        return min([(abs(value - unknown.value), value) for value in values])[1]


def distinct(part: bytes, count: int) -> list[bytes]:
    """So many copies of a record: with other numbers, and with other words. Some will share a bucket."""
    found = []
    for pattern, alphabet in _KEYS:
        pieces = pattern.split(part, 1)
        keys = [
            (b"%d" % number).translate(alphabet) for number in Random(0).sample(range(2, 8 * count), count)
        ]
        found += [b"".join([key.join(pieces) for key in keys])] * (len(pieces) > 1)
    return found


def _limits(program: Program) -> list[int]:
    found: set[int] = set()
    for function in program.functions.values():
        for command in () if function.is_model else function.code:
            if isinstance(command, Branch) and isinstance(command.condition, Binary):
                found.update(
                    [part.value for part in command.condition.operands() if isinstance(part, Constant)]
                )
            elif isinstance(command, Allocate) and isinstance(command.size, Constant):
                found.add(command.size.value)
    limits = sorted([limit for limit in found if 32 < limit < 1 << 32])
    return limits[:: len(limits) // _MOST_LIMITS + 1] if len(limits) > 3 * _MOST_LIMITS else limits
