"""Unicode escapes and the values of literals, as in chapter 3 of the Java Language Specification.

Text is a Python string with one character for each UTF-16 code unit, so that lengths and indices are Java's.
"""

from __future__ import annotations

import re

#: Stands for a byte of the source that is not UTF-8.
UNREADABLE = "\ufffd"

_UNICODE_ESCAPE = re.compile(r"\\\\|\\u+([0-9a-fA-F]{4})")
_ESCAPE = re.compile(r"\\(?:u+([0-9a-fA-F]{4})|([0-3][0-7]{2}|[0-7]{1,2})|(.))", re.DOTALL)
_LETTERS = dict(zip("btnfrs'\"\\", "\b\t\n\f\r '\"\\", strict=True)) | {"\n": ""}
#: What `Character.isWhitespace` accepts.
_BLANKS = " \t\v\f\x1c\x1d\x1e\x1f\u1680\u2028\u2029\u205f\u3000\u2008\u2009\u200a" + "".join(
    map(chr, range(0x2000, 0x2007))
)


def without_unicode_escapes(source: str) -> tuple[str, list[tuple[int, int]]]:
    """Java replaces the escapes before it finds tokens or comments. Two backslashes start none.

    Also gives, for each one, the offset after it in the new text and in the old. An escape stays if the
    parser could not take its character. That can only matter in a literal, where `characters` reads it.
    """
    pieces, shifts, done, length = [], [], 0, 0
    for escape in _UNICODE_ESCAPE.finditer(source) if "\\u" in source else ():
        code = int(escape[1] or "0", 16)
        if code and not 0xD800 <= code <= 0xDFFF and chr(code) != UNREADABLE:
            pieces.append(source[done : escape.start()] + chr(code).replace("\r", "\n"))
            done, length = escape.end(), length + len(pieces[-1])
            shifts.append((length, done))
    return "".join(pieces) + source[done:], shifts


def integer(spelt: str) -> int | None:
    """None if it is malformed, or far too long."""
    digits = spelt.rstrip("lL").replace("_", "").lower()
    base = {"0x": 16, "0b": 2}.get(digits[:2], 8 if digits.startswith("0") else 10)
    try:
        return int(digits, base)
    except ValueError:
        return None


def characters(spelt: str) -> str | None:
    """Of a character, a string or a text block, with its quotes. None if some byte was unreadable."""
    if UNREADABLE in spelt:
        return None
    inside = _dedented(spelt[3:-3]) if spelt.startswith('"""') else spelt[1:-1]
    units = _ESCAPE.sub(_unescaped, inside).encode("utf-16-be", "surrogatepass")
    return "".join(chr(int.from_bytes(units[at : at + 2])) for at in range(0, len(units), 2))


def _unescaped(escape: re.Match[str]) -> str:
    if escape[3] is not None:
        return _LETTERS.get(escape[3], escape[3])
    return chr(int(escape[1], 16) if escape[1] else int(escape[2], 8))


def _dedented(block: str) -> str:
    """The line of the closing quotes counts towards the margin even if it is blank."""
    lines = block.split("\n")[1:]
    counted = [line for line in lines[:-1] if line.strip(_BLANKS)] + lines[-1:]
    margin = min((len(line) - len(line.lstrip(_BLANKS)) for line in counted), default=0)
    return "\n".join(line[margin:].rstrip(_BLANKS) for line in lines)
