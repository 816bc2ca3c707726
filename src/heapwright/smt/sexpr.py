"""The s-expressions in which Z3 answers."""

from __future__ import annotations

import re
from typing import TypeAlias

Sexpr: TypeAlias = "str | list[Sexpr]"

_TOKEN = re.compile(r'[()]|\|[^|]*\||"[^"]*"|[^\s()]+')


def parse(text: str) -> list[Sexpr]:
    stack: list[list[Sexpr]] = [[]]
    for token in _TOKEN.findall(text):
        if token == "(":
            stack.append([])
        elif token == ")":
            finished = stack.pop()
            stack[-1].append(finished)
        else:
            stack[-1].append(token)
    return stack[0]


def show(value: Sexpr) -> str:
    return value if isinstance(value, str) else f"({' '.join(map(show, value))})"


def integer(value: Sexpr) -> int:
    """The number that a model gives for an integer or, without a sign, for a bit-vector."""
    if not isinstance(value, str):
        return -integer(value[1])
    return int("0" + value[1:], 0) if value.startswith("#") else int(value)
