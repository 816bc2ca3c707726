"""What `printf` makes of its format and arguments: the checks, the length of the output, and its bytes.

The output is a row of pieces. The search follows each number of digits as a case of its own, so lengths are
exact. The prover takes a range instead, and keeps the bytes only if it knows them all.
"""

from __future__ import annotations

import os
from typing import NamedTuple

from heapwright.forms import floats, formats
from heapwright.forms.commands import LONGEST_INPUT
from heapwright.forms.formats import ABSENT, INTEGERS, REALS, Conversion
from heapwright.forms.types import FLOAT, INT, INTEGER, Type
from heapwright.numeric.linear import Linear
from heapwright.result import GaveUp
from heapwright.semantics import numerals
from heapwright.semantics.formatting import EXACT, Formatted
from heapwright.semantics.memory import Pointer
from heapwright.semantics.strings import CHAR

OPERATIONS = ("check", "check_wide", "measure", "write")

_LONGEST_ERROR = 64
#: By the size of a floating type, the most digits in front of the point.
_WHOLE_DIGITS = {8: 309, 12: 4933, 16: 4933}
_LONG_PRECISION = 64 if os.uname().machine == "x86_64" else 113
_FINEST_PRECISION = 1 << 16


class Digits(NamedTuple):
    """Those of a number that is not known, and not negative."""

    number: object
    base: int


class Piece(NamedTuple):
    """`content` is a text that repeats to fill the length, a string in memory, digits, or one byte in a list.

    None stands for bytes that are not modelled and not zero.
    """

    length: object
    content: str | Pointer | Digits | list[object] | None


def _text(text: str) -> Piece:
    return Piece(len(text), text)


def step(call: Formatted, operation: str, values: list[object]) -> object:
    """`values` are the primitive's arguments behind the format and the slots."""
    printer = Printer(call, INT if operation == "check_wide" else CHAR)
    if operation == "write":
        printer.write(values[0], values[1])
        return None
    return printer.measure() if operation == "measure" else printer.check()


class Printer:
    def __init__(self, call: Formatted, unit: Type) -> None:
        self._call = call
        self._machine = call.machine
        self._state = call.state
        self._fits = unit is CHAR and call.is_clients()  # It fits its arguments, and prints anything.
        self._parts = () if self._fits else call.parsed(formats.printed, unit)
        self._conversions = [part for part in self._parts if isinstance(part, Conversion)]
        self._arguments = {
            index: call.argument(conversion, index, kind, size)
            for conversion in self._conversions
            for index, kind, size in conversion.printed_arguments(call.pointer_size)
        }
        self._counts: list[tuple[Pointer, Type, object]] = []  # what each `%n` stores, and where
        self._strings: list[tuple[object, object]] = []  # the ranges that `%s` reads

    def check(self) -> object:
        """Finds the faults, with no case split on what would be written."""
        if any(conversion.letter == "n" for conversion in self._conversions):
            return self.measure()
        for conversion in self._conversions:
            if conversion.letter in "sS":
                text, most = self._arguments[conversion.argument], self._most(self._precision(conversion))
                if conversion.is_wide:
                    self._wide(text, most)
                else:
                    self._machine.check_terminated(self._state, text, most)
        return 0

    def measure(self) -> object:
        length = self._total(self._pieces())
        for target, type, count in self._counts:
            self._machine.store(self._state, target, 0, type, count)
        return length

    def write(self, address: object, kept: object) -> None:
        """Stores the first `kept` bytes, and a zero."""
        machine, state, pieces = self._machine, self._state, self._pieces()
        size = machine.plus(state, kept, 1)
        target = machine.checked(state, address, 0, size, "writes")
        format_size = sum(len(part if isinstance(part, str) else part.text) for part in self._parts) + 1
        for start, length in (*self._strings, (self._call.format, format_size)):
            if self._overlaps(target, size, start, length):
                raise self._call.misuse("writes over a string that it reads")
        if all(map(self._is_spelt, pieces)) and (not self._call.is_proof or self._known(kept) is not None):
            target = target.at(machine.position_of(state, target)) if not self._call.is_proof else target
            for offset, byte in enumerate([*self._bytes(pieces, machine.pin(state, kept)), 0]):
                machine.store(state, target, offset, CHAR, byte)
        elif any(self._may_be_zero(piece) for piece in pieces):
            machine.havoc(state, target, size)
            machine.store(
                state, target.at(_distance(machine.plus(state, target.distance(), kept))), 0, CHAR, 0
            )
        else:
            machine.write_string(state, target, kept)

    # Numbers

    def _known(self, value: object) -> int | None:
        return self._machine.known(self._state, value)

    def _total(self, pieces: list[Piece]) -> object:
        total: object = 0
        for piece in pieces:
            total = self._machine.plus(self._state, total, piece.length)
        return total

    def _number(self, index: int, type: Type) -> object:
        value = self._machine.as_number(self._state, self._arguments[index], type)
        low, high = self._call.span(value)
        if self._call.is_proof and low != high and not type.lowest <= low <= high <= type.highest:
            return self._machine.unknown(self._state, None, type)
        return self._machine.narrow(self._state, value, type)

    def _precision(self, conversion: Conversion) -> object:
        if conversion.precision_argument == ABSENT:
            return conversion.precision
        given = self._machine.narrow(self._state, self._arguments[conversion.precision_argument], INT)
        return ABSENT if self._call.holds(given, "<", 0) else given

    def _most(self, precision: object) -> object:
        return self._machine.size_type.highest if precision == ABSENT else precision

    def _vague(self, least: int, most: int) -> list[Piece]:
        return [Piece(self._call.between(least, most), None)]

    # Pieces

    def _pieces(self) -> list[Piece]:
        pieces = self._vague(0, LONGEST_INPUT) if self._fits else []
        for part in self._parts:
            if isinstance(part, str):
                pieces.append(_text(part) if self._call.is_known else Piece(len(part), None))
            elif part.letter == "n":
                type = Type(INTEGER, "a count", part.integer_size(self._call.pointer_size), True)
                count = self._machine.narrow(self._state, self._total(pieces), type)
                self._counts.append((self._call.target(part, type.size), type, count))
            else:
                pieces += self._padded(part)
        return pieces

    def _padded(self, conversion: Conversion) -> list[Piece]:
        machine, state, flags = self._machine, self._state, conversion.flags
        width: object = conversion.width
        if conversion.width_argument != ABSENT:
            width = machine.narrow(state, self._arguments[conversion.width_argument], INT)
            if self._call.holds(width, "<", 0):
                width, flags = machine.minus(state, 0, width), flags + "-"
        precision = self._precision(conversion)
        pieces = self._converted(conversion, precision)
        length = self._total(pieces)
        (least, most), (narrowest, widest) = self._call.span(length), self._call.span(width)
        if widest <= least or widest == 0:
            return pieces
        if any(piece.content is None for piece in pieces):
            return self._vague(max(least, narrowest), max(most, widest))
        if most > narrowest and self._call.is_proof:
            return [
                *pieces,
                Piece(self._call.between(max(narrowest - most, 0), widest - max(least, 0)), None),
            ]
        if self._call.holds(width, "<=", length):
            return pieces
        gap = machine.minus(state, width, length)
        if "-" in flags:
            return [*pieces, Piece(gap, " ")]
        is_numeral = conversion.letter in REALS or (conversion.letter in INTEGERS and precision == ABSENT)
        if "0" in flags and is_numeral and str(pieces[-1].content).lower() not in ("inf", "nan"):
            return [pieces[0], Piece(gap, "0"), *pieces[1:]]
        return [Piece(gap, " "), *pieces]

    def _converted(self, conversion: Conversion, precision: object) -> list[Piece]:
        """Of a number, the first piece is its sign or prefix."""
        letter, value = conversion.letter, self._arguments.get(conversion.argument)
        if letter in INTEGERS:
            return self._integer(conversion, precision)
        if letter in REALS:
            return self._real(conversion, value, precision)
        if letter in "cC":
            if conversion.is_wide and not 0 <= self._call.span(value)[0] <= self._call.span(value)[1] < 128:
                raise GaveUp("the length of a wide character that is not ASCII is not modelled")
            return [Piece(1, [self._number(conversion.argument, CHAR)])]
        if letter in "sS":
            return [self._string(conversion, value, self._most(precision))]
        if letter == "m":
            return self._vague(0, _LONGEST_ERROR)
        if self._known(value) == 0:
            return [_text("(nil)")]
        return self._vague(3, 3 + max(2 * self._call.pointer_size, self._call.span(precision)[1]))

    def _string(self, conversion: Conversion, text: object, most: object) -> Piece:
        if conversion.is_wide:
            codes = [self._known(code) for code in self._wide(text, most)]
            if not all(code is not None and 0 < code < 128 for code in codes):
                raise GaveUp("the length of a wide string that is not ASCII is not modelled")
            return _text("".join(chr(code or 0) for code in codes))
        length = self._machine.length(self._state, text, most)
        self._strings.append((text, self._machine.plus(self._state, length, int(most == self._most(ABSENT)))))
        return Piece(length, text if isinstance(text, Pointer) else "")

    def _wide(self, text: object, most: object) -> list[object]:
        codes: list[object] = []
        while self._call.holds(len(codes), "<", most):
            code = self._call.load(text, INT.size * len(codes), INT)
            if self._call.is_proof and self._known(code) is None:
                raise GaveUp("a wide string of unknown content is beyond the proof")
            if self._call.holds(code, "==", 0):
                break
            codes.append(code)
        return codes

    def _integer(self, conversion: Conversion, precision: object) -> list[Piece]:
        letter, flags = conversion.letter, conversion.flags
        type = Type(INTEGER, letter, conversion.integer_size(self._call.pointer_size), letter in "di")
        value = self._number(conversion.argument, type)
        (fewest, most), (low, high) = self._call.span(precision), self._call.span(value)
        if fewest > _FINEST_PRECISION:
            raise GaveUp(f"a precision above {_FINEST_PRECISION} is not modelled")
        if (low != high and (self._call.is_proof or not isinstance(value, Linear))) or fewest != most:
            ends = (max(low, type.lowest), min(high, type.highest), min(max(low, 0), high))
            lengths = [len("".join(numerals.integer(end, letter, flags, fewest))) for end in ends]
            return self._vague(min(lengths), max(*lengths, most + 2 if fewest != most else 0))
        if low == high or (("#" in flags or most == 0) and self._call.holds(value, "==", 0)):
            return [_text(text) for text in numerals.integer(low if low == high else 0, letter, flags, most)]
        is_negative, base, count = self._call.holds(value, "<", 0), numerals.BASES.get(letter, 10), 1
        size = self._machine.minus(self._state, 0, value) if is_negative else value
        while self._call.holds(size, ">=", base**count):
            count += 1
        prefix, digits = numerals.integer(
            (-1 if is_negative else 1) * base ** (count - 1), letter, flags, most
        )
        return [_text(prefix), _text(digits[:-count]), Piece(count, Digits(size, base))]

    def _real(self, conversion: Conversion, value: object, precision: object) -> list[Piece]:
        type = Type(FLOAT, "a real", conversion.real_size(self._call.pointer_size, 8))
        bits, (fewest, most) = self._known(value), self._call.span(precision)
        if (
            bits is None
            or fewest != most
            or most > _FINEST_PRECISION
            or (type.size > 8 and conversion.letter in "aA")
        ):
            whole = _WHOLE_DIGITS[type.size] if conversion.letter in "fF" else 10
            return self._vague(1, 2 + whole + max(most, 28 if conversion.letter in "aA" else 6))
        type.precision = 53 if type.size == 8 else _LONG_PRECISION if type.size == 16 else 64
        is_negative = floats.calculate("signbit", [(bits, type)], INT) != 0
        texts = numerals.real(
            floats.decode(bits, type), is_negative, conversion.letter, conversion.flags, most
        )
        return [_text(text) for text in texts]

    # Bytes

    def _overlaps(self, target: Pointer, size: object, start: object, length: object) -> bool:
        if not isinstance(start, Pointer) or start.block != target.block:
            return False
        machine, state = self._machine, self._state
        for first, count, second in ((target, size, start), (start, length, target)):
            gap = machine.minus(state, second.distance(), machine.plus(state, first.distance(), count))
            if self._call.span(gap)[0] >= 0 or (not self._call.is_proof and self._call.holds(gap, ">=", 0)):
                return False
        return self._known(length) != 0

    def _is_spelt(self, piece: Piece) -> bool:
        """Whether its bytes are worth storing one by one."""
        if piece.content is None or not self._call.is_proof:
            return piece.content is not None
        if isinstance(piece.content, Pointer):
            return not self._machine.are_vague(self._state, piece.content, piece.length)
        return self._known(piece.content[0] if isinstance(piece.content, list) else piece.length) is not None

    def _may_be_zero(self, piece: Piece) -> bool:
        if not isinstance(piece.content, list):
            return False
        low, high = self._call.span(piece.content[0])
        return low <= 0 <= high

    def _bytes(self, pieces: list[Piece], kept: int) -> list[object]:
        found: list[object] = []
        for length, content in pieces:
            room = kept - len(found)
            count = (
                room
                if not room or self._call.holds(length, ">=", room)
                else self._machine.pin(self._state, length)
            )
            self._machine.budget.spend(count)
            if isinstance(content, str):
                found += [CHAR.wrap(ord(content[index % len(content)])) for index in range(count)]
            elif isinstance(content, Pointer):
                found += [self._machine.load(self._state, content, index, CHAR) for index in range(count)]
            elif isinstance(content, Digits):
                places = self._machine.pin(self._state, length)
                found += [self._digit(content, places - 1 - index) for index in range(count)]
            elif content is not None:
                found += content[:count]
        return found

    def _digit(self, digits: Digits, place: int) -> object:
        if digits.base > 10:
            return self._call.between(ord("0"), ord("f"))
        machine, state = self._machine, self._state
        high = machine.calculate(state, "/", digits.number, digits.base**place, EXACT)
        return machine.plus(state, machine.calculate(state, "%", high, digits.base, EXACT), ord("0"))


def _distance(number: object) -> int | Linear:
    if not isinstance(number, (int, Linear)):
        raise GaveUp("the run depends on a length that is not modelled")
    return number
