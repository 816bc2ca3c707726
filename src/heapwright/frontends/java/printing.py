"""Reads a format of `printf`, far enough to know that it fits its arguments."""

from __future__ import annotations

import re

_CONVERSION = re.compile(
    r"%(?:[%n]|(?:-?[1-9]\d{0,3})?(?P<plain>[sbc])|(?:[-0]?[1-9]\d{0,3})?(?P<number>[dx]|(?:\.\d\d?)?f))"
)
_WHOLE = ("byte", "short", "int", "long")
_TYPES = {"d": _WHOLE, "x": _WHOLE, "b": ("boolean",), "c": ("char",), "f": ("float", "double")}


def fits(format: str, types: list[str]) -> bool:
    """`types` are those of the arguments, unboxed. False also for a conversion that is not known here."""
    wanted = [
        kind[-1] for found in _CONVERSION.finditer(format) if (kind := found["plain"] or found["number"])
    ]
    if "%" in _CONVERSION.sub("", format) or "\\u" in format or re.search(r"\\\d", format):
        return False
    return len(wanted) == len(types) and all(
        type in _TYPES.get(kind, (type,)) and not type.endswith("[]") and type != "null"
        for kind, type in zip(wanted, types, strict=True)
    )
