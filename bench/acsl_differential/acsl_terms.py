"""Reads and evaluates a part of ACSL on concrete arrays. It shares no code with heapwright.

A block is a list of numbers, and a struct is a run of cells, so all its fields must be `int`.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from itertools import combinations
from typing import Any, NamedTuple

#: An operator and its operands, or a number, or a name.
Tree = Any
_TOKEN = re.compile(r"<==>|==>|\.\.|->|&&|\|\||[<>=!]=|<<|>>|\\?\w+|\S")
_LEVELS = ["?", "<==>", "==>", "||", "&&", "|", "^", "&", "< <= > >= == !=", "<< >>", "+ -", "* / %"]
_POWER = {op: power for power, level in enumerate(_LEVELS, 1) for op in level.split()}
_COMPARISON = _POWER["<"]
_WIDEST_RANGE = 64
#: The lowest value of each type, and how many it has.
RANGES = {
    "int": (-(2**31), 2**32),
    "unsigned": (0, 2**32),
    "long": (-(2**63), 2**64),
    "size_t": (0, 2**64),
    "short": (-(2**15), 2**16),
    "byte": (0, 2**8),
}


class Undecided(Exception):
    """The term reads outside a block, has no value for another reason, or is not understood."""


class Pointer(NamedTuple):
    block: int  #: -1 for NULL
    cell: int
    fields: tuple[str, ...] = ()

    def moved(self, count: int) -> Pointer:
        return self._replace(cell=self.cell + count * (len(self.fields) or 1))

    def cells(self) -> set[tuple[int, int]]:
        return {(self.block, cell) for cell in range(self.cell, self.moved(1).cell)}


def parse(text: str) -> Tree:
    tokens = [";", *reversed(_TOKEN.findall(text))]
    tree = _expression(tokens, 0)
    _expect(tokens, ";")
    return tree


def _expect(tokens: list[str], text: str) -> None:
    if tokens.pop() != text:
        raise Undecided


def _expression(tokens: list[str], above: int) -> Tree:
    left, compared = _prefixed(tokens), None
    while _POWER.get(tokens[-1], 0) > above:
        op = tokens.pop()
        right = _expression(tokens, _POWER[op] - (op in ("?", "==>")))
        if op == "?":
            _expect(tokens, ":")
            left = (op, left, right, _expression(tokens, 0))
        elif _POWER[op] == _COMPARISON:
            left = (op, left, right) if compared is None else ("&&", left, (op, compared, right))
            compared = right
        else:
            left = (op, left, right)
    return left if above or tokens[-1] != ".." else (tokens.pop(), left, _expression(tokens, 0))


def _prefixed(tokens: list[str]) -> Tree:
    token = tokens.pop()
    if token in ("\\forall", "\\exists"):
        _expect(tokens, "integer")
        variable = tokens.pop()
        _expect(tokens, ";")
        return (token, variable, _expression(tokens, 0))
    if token in "-!*~":
        return ("prefix" + token, _prefixed(tokens))
    if token == "(" and tokens[-1] in RANGES:
        type, _ = tokens.pop(), tokens.pop()
        return ("cast", type, _prefixed(tokens))
    tree: Tree = int(token) if token.isdigit() else token
    if token == "(":
        tree = _expression(tokens, 0)
        _expect(tokens, ")")
    while tokens[-1] in ("(", "[", "->"):
        opener = tokens.pop()
        operands = [tokens.pop() if opener == "->" else _expression(tokens, 0)]
        while opener != "->" and tokens.pop() == ",":
            operands.append(_expression(tokens, 0))
        tree = {
            "(": ("call", tree, *operands),
            "[": ("prefix*", ("+", tree, operands[0])),
            "->": ("prefix*", ("field", tree, operands[0])),
        }[opener]
    return tree


def _quotient(left: int, right: int) -> int:
    if not right:
        raise Undecided
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _count(bits: int) -> int:
    if not 0 <= bits <= 64:
        raise Undecided
    return bits


def _plus(left: Any, right: Any) -> Any:
    if isinstance(right, range):
        return [left.moved(count) for count in right]
    return left.moved(right) if isinstance(left, Pointer) else left + right


def _span(lowest: int, highest: int) -> range:
    if highest - lowest > _WIDEST_RANGE:
        raise Undecided
    return range(lowest, highest + 1)


_STRICT: dict[str, Callable[..., Any]] = {
    "+": _plus,
    "-": lambda a, b: a.cell - b.cell if isinstance(b, Pointer) else _plus(a, -b),
    "*": operator.mul,
    "/": _quotient,
    "%": lambda a, b: a - b * _quotient(a, b),
    "<<": lambda a, b: a << _count(b),
    ">>": lambda a, b: a >> _count(b),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": lambda a, b: a[:2] == b[:2] if isinstance(a, Pointer) else a == b,
    "!=": lambda a, b: a[:2] != b[:2] if isinstance(a, Pointer) else a != b,
    "<==>": lambda a, b: bool(a) == bool(b),
    "..": _span,
    "prefix-": operator.neg,
    "prefix!": operator.not_,
    "prefix~": operator.invert,
}
_BUILT_IN: dict[str, Callable[..., Any]] = {"\\min": min, "\\max": max, "\\abs": abs}
_CONSTANTS = {"\\true": True, "\\false": False, "\\null": Pointer(-1, 0)}


class World(NamedTuple):
    """The parameters and `\\result`, the blocks now and at the call, and the user's definitions."""

    names: dict[str, Any]
    now: list[list[int]]
    old: list[list[int]]
    definitions: dict[str, tuple[list[str], Tree]]

    def value(self, tree: Tree) -> Any:
        if not isinstance(tree, tuple):
            return tree if isinstance(tree, int) else self.names.get(tree, _CONSTANTS.get(tree))
        op, first, *rest = tree
        if op in _STRICT:
            return _STRICT[op](*map(self.value, tree[1:]))
        if op == "call":
            return self._call(first, rest)
        if op == "cast":
            lowest, count = RANGES[first]
            return (self.value(rest[0]) - lowest) % count + lowest
        if op in ("\\forall", "\\exists"):
            cases = (self._with({first: n}).value(rest[0]) for n in self._domain(op, first, rest[0]))
            return all(cases) if op == "\\forall" else any(cases)
        return self._lazy(op, self.value(first), rest)

    def _lazy(self, op: str, first: Any, rest: list[Tree]) -> Any:
        if op == "field":
            return Pointer(first.block, first.cell + first.fields.index(rest[0]))
        if op == "prefix*":
            if not self._is_valid(first.block, first.cell):
                raise Undecided
            return self.now[first.block][first.cell]
        if op == "?":
            return self.value(rest[0 if first else 1])
        is_settled = bool(first) == (op == "||")
        return op != "&&" if is_settled else bool(self.value(rest[0]))

    def _with(self, names: dict[str, Any]) -> World:
        return self._replace(names=self.names | names)

    def _domain(self, op: str, variable: str, body: Tree) -> range:
        """All values that matter, if the body begins with bounds such as `0 <= i < n`."""
        if op == "\\forall" and body[0] != "==>":
            raise Undecided
        guard = body[1] if op == "\\forall" else body
        while guard[0] == "&&" and guard[1][0] == "&&":
            guard = guard[1]
        match guard:
            case ("&&", ("<" | "<=", lowest, one), ("<" | "<=", other, highest)) if one == other == variable:
                bounds = self._with({variable: None})
                return _span(bounds.value(lowest), bounds.value(highest))
        raise Undecided

    def _is_valid(self, block: int, cell: int) -> bool:
        return block >= 0 and 0 <= cell < len(self.now[block])

    def cells(self, addresses: Tree) -> set[tuple[int, int]]:
        value = self.value(addresses)
        return {cell for one in (value if isinstance(value, list) else [value]) for cell in one.cells()}

    def _call(self, name: str, operands: list[Tree]) -> Any:
        if name == "\\old":
            return self._replace(now=self.old).value(operands[0])
        if name in ("\\valid", "\\valid_read"):
            return all(self._is_valid(*cell) for cell in self.cells(operands[0]))
        if name == "\\separated":
            return not any(a & b for a, b in combinations(map(self.cells, operands), 2))
        values = list(map(self.value, operands))
        if name in _BUILT_IN:
            return _BUILT_IN[name](*values)
        parameters, body = self.definitions[name]
        return self._replace(names=dict(zip(parameters, values, strict=True))).value(body)

    def truth(self, tree: Tree) -> bool | None:
        try:
            return bool(self.value(tree))
        except (Undecided, RecursionError, TypeError, AttributeError):
            return None
