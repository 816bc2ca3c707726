"""Draws the arguments of a call, other than its objects, from the library's own constants and words."""

from __future__ import annotations

import struct
from random import Random

from heapwright.clients.library import Library
from heapwright.clients.roles import Buffer, Content, Number, Operation, Payload, Role, Text, Texts
from heapwright.clients.usage import Does, Origin
from heapwright.clients.worlds import Argument, Step
from heapwright.forms.commands import LONGEST_INPUT, Branch, Call
from heapwright.forms.expressions import COMPARISONS, Binary, Constant, Global
from heapwright.forms.flow import expressions_of
from heapwright.forms.types import FLOAT

#: The address of the first payload. No block lies there.
PAYLOADS = 0x10000
_SMALL = (0, 1, 1, 2, 2, 3, 4, 5, 8)
_REALS = (2.0, 1.5, 1.0, 0.75, 0.5, 0.0, -1.0, 10.0, 1e6)
_FILLERS = (b"a", b"b", b"1", b"0", b" ", b"c")
_LONG = (40, 300, 1100)


class Samples:
    def __init__(self, library: Library, random: Random) -> None:
        self._library, self._random = library, random
        self.known: list[bytes] = []  #: texts with which some function has done something new
        self._constants: dict[Operation, tuple[list[int], list[bytes]]] = {}

    def _constants_of(self, operation: Operation) -> tuple[list[int], list[bytes]]:
        """The numbers that it tests, and the strings and characters that it mentions."""
        if operation not in self._constants:
            numbers, words = set(), set()
            for function in self._library.functions_of(operation):
                for command in function.code:
                    for part in expressions_of(command):
                        if isinstance(part, Constant) and isinstance(command, Branch | Call):
                            numbers.add(part.value)
                        elif isinstance(part, Binary) and part.operator in COMPARISONS:
                            sides = (part.left, part.right)
                            numbers.update(side.value for side in sides if isinstance(side, Constant))
                        elif (
                            isinstance(part, Global)
                            and part.text
                            and len(part.text) < 9
                            and b"%" not in part.text
                        ):
                            words.add(part.text.rstrip(b"\0"))
            words.update(bytes([number]) for number in numbers if 9 <= number < 256)
            self._constants[operation] = (sorted(numbers), sorted(words))
        return self._constants[operation]

    def draw(self, operation: Operation, role: Role, sizes: list[int], old: Argument = None) -> Argument:
        """`sizes` are the numbers in the objects of the call. Text is a variation of the `old`."""
        random = self._random
        if role.is_optional and random.randrange(8) == 0:
            return None
        if isinstance(role, Number):
            return self._number(operation, role, sizes)
        if isinstance(role, Payload):
            return PAYLOADS + 16 * random.randrange(random.choice((3, 8, 64)))
        if isinstance(role, Texts):
            return tuple(self._text(operation, b"") for _ in range(random.randrange(4)))
        if isinstance(role, Text | Buffer | Content):
            text = self._text(operation, old if isinstance(old, bytes) else b"")
            is_numbers = (
                isinstance(role, Buffer) and role.type.target is not None and role.type.target.size > 1
            )
            return bytes(byte & 3 for byte in text) if is_numbers else text
        return True

    def numbered(self, step: Step, number: int) -> Step:
        """With keys that are its own in a row of such steps."""
        arguments = step.arguments.copy()
        for role, old in step.arguments.items():
            if isinstance(role, Payload):
                arguments[role] = PAYLOADS + 16 * number
            elif isinstance(role, Text) and isinstance(old, bytes):
                arguments[role] = old.rstrip(b"0123456789") + b"%d" % number
            elif isinstance(role, Buffer) and isinstance(old, bytes) and old:
                arguments[role] = (bytes([number & 255, number >> 8]) + old[2:])[: len(old)]
            elif (
                isinstance(role, Number)
                and role.type.kind != FLOAT
                and role.origin not in self._sizes(step.operation)
            ):
                arguments[role] = min(max(number, role.low), role.high)
        return Step(step.operation, arguments)

    def _sizes(self, operation: Operation) -> set[Origin]:
        """The numbers that are no keys, since they size or index something."""
        uses = self._library.interface.habits.summary(operation.function).uses
        sizing = Does.SIZES | Does.INDEXES
        return {origin for origin in operation.numbers() if origin in uses and uses[origin].does & sizing}

    def _number(self, operation: Operation, role: Number, sizes: list[int]) -> int:
        random, type = self._random, role.type
        if type.kind == FLOAT:
            real = random.choice(_REALS)
            form = {4: "<f", 8: "<d"}.get(type.size)
            return int.from_bytes(struct.pack(form, real), "little") if form else 0
        way, known = random.randrange(10), sizes + self._constants_of(operation)[0]
        number = random.choice(_SMALL)
        if way < 2 and sizes:
            number = random.choice(sizes) + random.choice((-1, 0, 0, 1))
        elif way < 4 and known:
            number = random.choice(known) + random.choice((-1, 0, 0, 1))
        elif way == 4:
            number = random.choice((-1, -1, -2, 17, 100, type.highest, type.lowest))
        number = type.wrap(number) if type.highest > 1 else number & 1
        is_size = role.high == LONGEST_INPUT
        return (
            number
            if role.low <= number <= role.high and not (is_size and number > 2048)
            else max(role.low, 1)
        )

    def _text(self, operation: Operation, old: bytes) -> bytes:
        random, words = self._random, self._constants_of(operation)[1]
        text = old if len(old) < 64 else b""
        if not text and self.known and random.randrange(2):
            text = random.choice(self.known)
            if random.randrange(2):
                return text.replace(b"\0", b"")
        for _ in range(random.choice((1, 1, 2, 3) if old else (0, 1, 1, 2, 2, 3))):
            word = random.choice(words if words and random.randrange(4) else _FILLERS)
            cut = random.choice((len(text), len(text), random.randint(0, len(text))))
            way = random.randrange(24)
            if way == 0:
                word *= random.choice(_LONG) // max(len(word), 1)
            rest = b"" if way == 1 else text[cut + 1 :] if way < 5 else text[cut:]
            text = text[:cut] + (b"" if way == 2 else word) + rest
        return text.replace(b"\0", b"")
