"""The labels of a drawing: prefixes, then a plain label, a wildcard or a path expression."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from heapwright.graphs.patterns import Guard, Regex, kind_of, step

ROLES = ("use", "del", "new", "cnew", "not")
QUANTIFIERS = ("forall", "forallx", "exists", "existsx")
SORTS: dict[str, type] = {"int": int, "real": float, "bool": bool, "string": str}
#: After one of these the rest of the label is its content.
_WITH_CONTENT = frozenset(
    (
        *SORTS,
        "rem",
        "arg",
        "prod",
        "let",
        "test",
        "par",
        "parin",
        "parout",
        "ask",
        "id",
        "color",
        "edge",
        "or",
    )
)
_MODIFIERS = frozenset((*ROLES, *QUANTIFIERS, "nested", "path", "abs", "sub", "in", "out", "part", "import"))
_PREFIX = re.compile(r"([a-z]+)(?:=([\w$.*]*))?:")
_TOKEN = re.compile(r"\s*((?:type:|flag:)?(?:#?[\w$][\w$-]*|'(?:[^'\\]|\\.)*'|\?[\w$]*(?:\[[^]]*\])?)|\S)")
_DEEPEST_NESTING = 100


class BadLabel(Exception):
    """The caller knows where the label stands."""


class Label(NamedTuple):
    modifiers: dict[str, str]  #: each prefix with its parameter, as `level` in `del=level:`
    kind: str  #: a prefix with content, such as `int` or `let`; `literal` after a lone colon; or empty
    text: str


@cache
def split(label: str) -> Label:
    modifiers: dict[str, str] = {}
    label = label.strip()
    while (prefix := _PREFIX.match(label)) and prefix[1] not in ("type", "flag"):
        label = label[prefix.end() :]
        if prefix[1] == "par" and prefix[2]:  # the old spelling counts from 1
            return Label(modifiers, "par", str(_number(prefix[2].lstrip("$")) - 1))
        if prefix[1] in _WITH_CONTENT:
            return Label(modifiers, prefix[1], label.strip())
        if prefix[1] not in _MODIFIERS:
            raise BadLabel(f"`{prefix[1]}:` is no known prefix; a literal label begins with a colon")
        modifiers[prefix[1]] = prefix[2] or ""
    if label.startswith(":"):
        return Label(modifiers, "literal", label[1:])
    return Label(modifiers, "", label)


def _number(text: str) -> int:
    if not text.isdecimal() or len(text) > 4:
        raise BadLabel(f"`{text}` is not a small number")
    return int(text)


def index_of(label: Label) -> int:
    """The number in `arg:0` or `par:1`."""
    return _number(label.text)


def single_label(path: Regex) -> str:
    """The label, if the path is one step along just that label; else empty."""
    guard = path.guard
    is_single = guard and not guard.excludes and len(guard.labels) == 1 and not path.variable
    return guard.labels[0] if guard and is_single else ""


class PathParser:
    """`subtypes` gives each node type's label with those of its subtypes."""

    def __init__(self, text: str, subtypes: dict[str, tuple[str, ...]]) -> None:
        self._tokens = ["", *reversed(_TOKEN.findall(text))]
        self._subtypes = subtypes
        self._text = text

    def parse(self) -> tuple[bool, Regex]:
        """Whether the path is negated, and the path."""
        if len(self._tokens) > 4 * _DEEPEST_NESTING:
            raise BadLabel(f"a path expression is longer than the limit of {4 * _DEEPEST_NESTING} symbols")
        if self._tokens[-1] == "{" and self._tokens[1] == "}" and self._tokens[-2] == "!":
            self._tokens[-2:] = ["{", "!"]
        negated = self._accept("!")
        path = self._infix("|")
        if self._tokens[-1]:
            raise self._error()
        return negated, path

    def _accept(self, token: str) -> bool:
        return self._tokens[-1] == token and bool(self._tokens.pop())

    def _error(self) -> BadLabel:
        found = f"`{self._tokens[-1]}`" if self._tokens[-1] else "end"
        return BadLabel(f"unexpected {found} in `{self._text}`; a label with such signs needs single quotes")

    def _infix(self, operator: str) -> Regex:
        parts: list[Regex] = []
        while not parts or self._accept(operator):
            parts.append(self._infix(".") if operator == "|" else self._repeated())
        return parts[0] if len(parts) == 1 else Regex(operator, tuple(parts))

    def _repeated(self) -> Regex:
        path = self._operand()
        while self._tokens[-1] in ("*", "+"):
            path = Regex(self._tokens.pop(), (path,))
        return path

    def _operand(self) -> Regex:
        if self._accept("-"):
            return Regex("-", (self._operand(),))
        if self._accept("="):
            return Regex("=")
        for opening, closing in ("()", "{}"):
            if self._accept(opening):
                path = self._infix("|")
                if not self._accept(closing):
                    raise self._error()
                return path
        if not re.match(r"[\w$?]|'.", self._tokens[-1]):
            raise self._error()
        return self._step(self._tokens.pop())

    def _step(self, token: str) -> Regex:
        kind = kind_of(token)
        prefix = "" if kind == "edge" else token[:5]
        name = token[len(prefix) :]
        if name.startswith("?"):
            variable, _, listed = name.removesuffix("]").partition("[")
            names = [each.strip(" '") for each in listed.removeprefix("^").split(",") if each.strip()]
            if name.endswith("]") and not (names and all(re.fullmatch(r"[^#?]+", each) for each in names)):
                raise BadLabel(f"`{name}` needs a list of plain labels")
            labels = [
                label for each in names for label in self._subtypes.get(prefix + each, (prefix + each,))
            ]
            guard = Guard(kind, tuple(dict.fromkeys(labels)), not listed or listed[0] == "^")
            return Regex("step", (), guard, "" if variable == "?" else variable)
        if name.startswith("'"):
            name = re.sub(r"\\(.)", r"\1", name[1:-1])
            return step(*self._subtypes.get(prefix + name, (prefix + name,)))
        if name.startswith("#"):
            return step(prefix + name[1:])
        return step(*self._subtypes.get(token, (token,)))
