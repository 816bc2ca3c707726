"""The grammar of the formats of `printf` and `scanf`, as C, POSIX and glibc define it.

The front end reads literal formats with it, and the interpreter those that arrive at run time.
A format is a `str` with one character for each byte, or for each wide character.
"""

from __future__ import annotations

import re
from functools import lru_cache

from heapwright.forms.types import FLOAT, INTEGER, POINTER

#: A width or a precision that is not given.
ABSENT = -1

_LENGTH = r"(?P<length>hh|ll|[hlqLjzZt]?)"
_POSITION = r"(?:(?P<position>[1-9]\d*)\$)?"
_COUNT = r"\*(?:[1-9]\d*\$)?|\d*"
_PRINTED = (
    rf"(?sa)%{_POSITION}(?P<flags>[-+ #0'I]*)(?P<width>{_COUNT})(?:\.(?P<precision>{_COUNT}))?{_LENGTH}(.?)"
)
_SCANNED = (
    rf"(?sa)(?P<space>\s+)|(?P<literal>[^%])|%{_POSITION}(?P<flags>[*'I]*)(?P<width>\d*)(?P<allocates>m?)"
    rf"{_LENGTH}(?P<letter>\[\^?+\]?+[^]]*\]|.?)"
)
INTEGERS = "diouxXbB"
REALS = "aAeEfFgG"


class BadFormat(Exception):
    """Its text continues a sentence about the call."""


class Conversion:
    """`argument` is an index into the variable arguments, or `ABSENT`; so are the indices of a `*`."""

    def __init__(self, text: str, letter: str, flags: str = "", length: str = "") -> None:
        self.text = text
        self.letter = letter
        self.flags = flags
        self.length = length
        self.argument = self.width_argument = self.precision_argument = ABSENT
        self.width = self.precision = ABSENT

    @property
    def is_wide(self) -> bool:
        return self.letter in "CS" or (self.letter in "cs[" and self.length == "l")

    def integer_size(self, pointer_size: int) -> int:
        sizes = {"hh": 1, "h": 2, "": 4} | dict.fromkeys("lzZt", pointer_size)
        return sizes.get(self.length, 8)

    def real_size(self, pointer_size: int, plain: int) -> int:
        """`plain` is the size without a length modifier, in which `printf` and `scanf` differ."""
        if self.length in ("L", "ll", "q"):
            return 12 if pointer_size == 4 else 16
        return 8 if self.length == "l" else plain

    def printed_arguments(self, pointer_size: int) -> list[tuple[int, str, int]]:
        """The index, kind and size of each argument that `printf` takes for it."""
        if self.letter in INTEGERS:
            own = (INTEGER, max(self.integer_size(pointer_size), 4))
        elif self.letter in REALS:
            own = (FLOAT, self.real_size(pointer_size, 8))
        else:
            own = (INTEGER, 4) if self.letter in "cC" else (POINTER, pointer_size)
        taken = [
            (self.width_argument, INTEGER, 4),
            (self.precision_argument, INTEGER, 4),
            (self.argument, *own),
        ]
        return [argument for argument in taken if argument[0] != ABSENT]

    def scanned_size(self, pointer_size: int) -> int:
        """Of the number, or of each character, that `scanf` stores."""
        if self.letter in REALS:
            return self.real_size(pointer_size, 4)
        if self.letter in "csCS[":
            return 4 if self.is_wide else 1
        return pointer_size if self.letter == "p" else self.integer_size(pointer_size)

    def members(self) -> list[tuple[int, int]]:
        """The ranges of bytes that a `%[...]` accepts."""
        listed = self.text[self.text.index("[") + 1 : -1]
        is_negated = listed.startswith("^")
        listed = listed[is_negated:]
        named = set()
        for index, character in enumerate(listed):
            if character == "-" and 0 < index < len(listed) - 1 and listed[index - 1] <= listed[index + 1]:
                named |= set(range(ord(listed[index - 1]), ord(listed[index + 1])))
            else:
                named.add(ord(character))
        inside = set(range(256)) - named if is_negated else named
        firsts = sorted(byte for byte in inside if byte - 1 not in inside)
        return list(zip(firsts, sorted(byte for byte in inside if byte + 1 not in inside), strict=True))


class _Numbering:
    """Hands out arguments, either all in turn or all by their positions, as in `%2$s`."""

    def __init__(self) -> None:
        self._next = 0
        self._named: set[int] = set()

    def take(self, position: str | None) -> int:
        if position:
            self._named.add(int(position) - 1)
            return int(position) - 1
        self._next += 1
        return self._next - 1

    def count(self, written: str) -> tuple[int, int]:
        """A width or a precision: its value, and the argument that gives it."""
        if written.startswith("*"):
            return ABSENT, self.take(written[1:-1])
        return int(written or 0), ABSENT

    def check(self) -> None:
        if self._named and (self._next or max(self._named) >= len(self._named)):
            raise BadFormat("has a format that numbers only some of its arguments")


def _check_letter(conversion: Conversion, letters: str) -> None:
    letter = conversion.letter
    lengths = ("", "l", "L", "ll", "q") if letter in REALS else ("", "l") if letter in "cs[" else ("",)
    if (
        not letter
        or letter not in letters
        or (letter not in INTEGERS + "n" and conversion.length not in lengths)
    ):
        raise BadFormat(f"has a format in which {quoted(conversion)} is no conversion")


def quoted(conversion: Conversion) -> str:
    return "`" + conversion.text.encode("unicode_escape").decode().replace("{}", "{{}}") + "`"


@lru_cache(maxsize=256)
def printed(text: str) -> tuple[str | Conversion, ...]:
    """The plain texts and the conversions of a format of `printf`, in order."""
    parts: list[str | Conversion] = []
    numbering, end = _Numbering(), 0
    for found in re.finditer(_PRINTED, text) if "%" in text else ():
        conversion = Conversion(found[0], found[6], found["flags"], found["length"])
        _check_letter(conversion, INTEGERS + REALS + "cCsSpnm%")
        conversion.width, conversion.width_argument = numbering.count(found["width"])
        if found["precision"] is not None:
            conversion.precision, conversion.precision_argument = numbering.count(found["precision"])
        if conversion.letter not in "m%":
            conversion.argument = numbering.take(found["position"])
        parts += [text[end : found.start()], "%" if conversion.letter == "%" else conversion]
        end = found.end()
    numbering.check()
    return tuple(part for part in (*parts, text[end:]) if part)


@lru_cache(maxsize=256)
def scanned(text: str) -> tuple[Conversion, ...]:
    """The directives of a format of `scanf`. White space has the letter ` `, and any other plain byte `=`."""
    directives, numbering = [], _Numbering()
    for found in re.finditer(_SCANNED, text):
        if found["letter"] is None:
            directives.append(Conversion(found[0], " " if found["space"] else "="))
        elif found["letter"] == "%":
            directives += [Conversion(" ", " "), Conversion("%", "=")]
        else:
            letter = "" if found["letter"] == "[" else found["letter"][:1]
            conversion = Conversion(found[0], letter, found["flags"] + found["allocates"], found["length"])
            _check_letter(conversion, "diouxX" + REALS + "cCsS[pn")
            conversion.width = int(found["width"] or 0) or ABSENT
            if "*" not in conversion.flags:
                conversion.argument = numbering.take(found["position"])
            directives.append(conversion)
    numbering.check()
    return tuple(directives)


def is_harmless(wanted: str, given: str, conversion: Conversion) -> bool:
    """Whether an argument of the wrong type only garbles a number, and leaves the later ones in place."""
    return conversion.letter not in "sSn" and (wanted == FLOAT) == (given == FLOAT)
