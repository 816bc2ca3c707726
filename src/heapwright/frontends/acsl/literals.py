"""The values of character and integer literals."""

from __future__ import annotations

import re

from heapwright.frontends.acsl.rules import (
    Mistyped,
    Unsupported,
)

_ESCAPES = dict(zip("abtnvfre?\\'\"", b"\a\b\t\n\v\f\r\x1b?\\'\"", strict=True))


_CHARACTER = re.compile(r"'(?:([^\\])|\\([0-7]{1,3})|\\x([0-9a-fA-F]+)|\\(.))'")


def character(text: str) -> int:
    """Its byte."""
    match = _CHARACTER.fullmatch(text) if text.isascii() else None
    if match is None or (match[4] and match[4] not in _ESCAPES):
        raise Unsupported(f"the literal {text}")
    plain, octal, hexadecimal, letter = match.groups()
    byte = (
        ord(plain) if plain else _ESCAPES[letter] if letter else int(octal or hexadecimal, 8 if octal else 16)
    )
    if byte > 0xFF:
        raise Mistyped(f"{text} is too large for a character")
    return byte


def integer_of(text: str) -> int:
    if "." in text or re.fullmatch(r"\d+[eE]\d*[fFlL]?", text):
        raise Unsupported(f"the literal {text}")
    digits = text.rstrip("uUlL")
    try:
        return int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
    except ValueError:
        raise Mistyped(f"`{text[:40]}` is no integer") from None
