"""Attribute expressions, as in `let:count = count + 1` and `test:a.size < 3`."""

from __future__ import annotations

import re
from collections.abc import Hashable
from functools import cache
from typing import NamedTuple

from heapwright.engines.graph.algebras import Algebra, signatures
from heapwright.engines.graph.labels import SORTS, BadLabel
from heapwright.forms.grammars import NUMBER, number
from heapwright.result import Rejected
from heapwright.syntax.lexer import Lexicon, Token
from heapwright.syntax.parser import Parser
from heapwright.syntax.source import Source

_LEXICON = Lexicon(
    "| & ! == = != < <= > >= + - * / % ( ) , . :",
    name=r"[A-Za-z_$][\w$]*",
    number=NUMBER,
    comments=r"(?!)",
)
_LEVELS = (
    {"|": "or"},
    {"&": "and"},
    {"==": "eq", "=": "eq", "!=": "neq"},
    {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"},
    {"+": "add", "-": "sub"},
    {"*": "mul", "/": "div", "%": "mod"},
)
_POWERS = {symbol: power for power, level in enumerate(_LEVELS, 1) for symbol in level}
_CASTS = {"int": "toInt", "real": "toReal"}


class Formula(NamedTuple):
    """A `constant`, the `field` `name` of the node `owner`, or the `operation` `name`."""

    kind: str
    name: str = ""
    operands: tuple[Formula, ...] = ()
    owner: str = "self"
    constant: Hashable = None
    sort: type | None = None  #: None where only the host graph decides it
    prefix: type | None = None  #: of an operation: the `int` of `int:gt(a, b)`


@cache
def parse(text: str) -> Formula:
    try:
        parser = _Parser(_LEXICON.scan(Source("", text)), _POWERS)
        formula = parser.expression()
        if parser.token.kind != "end":
            raise parser.expected("an operator")
    except Rejected as rejection:
        raise BadLabel(f"in `{text}`: {rejection.findings[0].message}") from None
    return formula


def typed(formula: Formula, expected: type | None = None) -> Formula:
    """With all the sorts that follow from its prefixes, constants and operations."""
    if formula.kind != "operation":
        if expected and formula.sort not in (None, expected):
            raise BadLabel("a value is not of the sort that its place needs")
        return formula._replace(sort=formula.sort or expected)
    operands = tuple(map(typed, formula.operands))
    fitting = signatures(formula.name, [*(operand.sort for operand in operands), expected], formula.prefix)
    *sorts, result = [column[0] if len(set(column)) == 1 else None for column in zip(*fitting, strict=True)]
    operands = tuple(
        o if o.sort or not sort else typed(o, sort) for o, sort in zip(operands, sorts, strict=True)
    )
    return formula._replace(operands=operands, sort=result)


def fields(formula: Formula) -> list[Formula]:
    return [formula] if formula.kind == "field" else [f for part in formula.operands for f in fields(part)]


def of_node(sort: str, text: str) -> Formula:
    """What a value node such as `real:1` stands for."""
    is_whole = sort == "real" and text.removeprefix("-").isdecimal()
    return typed(parse(f"{text}.0" if is_whole else text), SORTS[sort])


def assignment(text: str) -> tuple[str, Formula]:
    field, equals, value = text.partition("=")
    if not equals or not re.fullmatch(r"[\w$][\w$-]*", field.strip()):
        raise BadLabel(f"`let:{text}` is not of the form `let:field = value`")
    return field.strip(), typed(parse(value))


def evaluate(formula: Formula, algebra: Algebra) -> Hashable:
    """The value of a formula that reads no field."""
    if formula.kind == "field":
        raise BadLabel(f"`{formula.name}` is no constant")
    if formula.kind == "constant":
        datum = algebra.value(formula.constant)
    else:
        operands = [evaluate(operand, algebra) for operand in formula.operands]
        datum = algebra.operation(formula.name)(*operands)
    if datum is None:
        raise BadLabel("this expression has no value")
    return datum


def _constant(datum: Hashable) -> Formula:
    return Formula("constant", constant=datum, sort=type(datum))


class _Parser(Parser[Formula]):
    def prefix(self) -> Formula:
        token = self.advance()
        if token.kind == "number":
            return _constant(number(token.text))
        if token.kind == "string":
            return _constant(token.text[1:-1].replace('\\"', '"'))
        if token.text in ("true", "false"):
            return _constant(token.text == "true")
        if token.text == "!":
            return Formula("operation", "not", (self.expression(_POWERS["&"]),))
        if token.text == "-":
            return Formula("operation", "neg", (self.expression(len(_LEVELS)),))
        if token.text == "(" and self.token.text in _CASTS and self.peek().text == ")":
            cast = _CASTS[self.advance().text]
            self.advance()
            return Formula("operation", cast, (self.expression(len(_LEVELS)),))
        if token.text == "(":
            inner = self.expression()
            self.expect(")")
            return inner
        if token.kind != "name":
            raise self.error(f"unexpected `{token.text}`")
        if token.text in SORTS and self.accept(":"):
            return self._sorted(SORTS[token.text], self.expression(len(_LEVELS)))
        if self.accept("("):
            return Formula("operation", token.text, tuple(self.separated(self.expression, ")")))
        if self.accept("."):
            return Formula("field", self.take("name").text, owner=token.text)
        return Formula("field", token.text)

    def _sorted(self, sort: type, formula: Formula) -> Formula:
        return formula._replace(prefix=sort) if formula.kind == "operation" else typed(formula, sort)

    def infix(self, left: Formula, operator: Token, power: int) -> Formula:
        return Formula("operation", _LEVELS[power - 1][operator.text], (left, self.expression(power)))
