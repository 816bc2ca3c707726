"""Attribute expressions, as in `let:count = count + 1` and `test:a.size < 3`."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache
from typing import NamedTuple

from heapwright.engines.graph.algebras import Algebra
from heapwright.engines.graph.labels import SORTS, BadLabel
from heapwright.result import Rejected
from heapwright.syntax.lexer import Lexicon, Token
from heapwright.syntax.parser import Parser
from heapwright.syntax.source import Source

_LEXICON = Lexicon(
    "| & ! == = != < <= > >= + - * / % ( ) , . :",
    name=r"[A-Za-z_$][\w$]*",
    number=r"[0-9]{0,400}\.[0-9]+(?:[eE]-?[0-9]+)?|[0-9]{1,400}",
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


class Formula(NamedTuple):
    """A `constant`, the `field` `name` of the node `owner`, or the `operation` `name`."""

    kind: str
    name: str = ""
    operands: tuple[Formula, ...] = ()
    owner: str = "self"
    constant: Hashable = None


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


def assignment(text: str) -> tuple[str, Formula]:
    field, equals, value = text.partition("=")
    if not equals or not field.strip():
        raise BadLabel(f"`let:{text}` is not of the form `let:field = value`")
    return field.strip(), parse(value)


def evaluate(formula: Formula, algebra: Algebra) -> Hashable:
    """The value of a formula that reads no field."""
    if formula.kind == "field":
        raise BadLabel(f"`{formula.name}` is no constant")
    if formula.kind == "constant":
        datum = algebra.value(formula.constant)
    else:
        operands = [evaluate(operand, algebra) for operand in formula.operands]
        datum = algebra.operation(formula.name, len(operands))(*operands)
    if datum is None:
        raise BadLabel("this expression has no value")
    return datum


class _Parser(Parser[Formula]):
    def prefix(self) -> Formula:
        token = self.advance()
        if token.kind == "number":
            return Formula("constant", constant=float(token.text) if "." in token.text else int(token.text))
        if token.kind == "string":
            return Formula("constant", constant=token.text[1:-1].replace('\\"', '"'))
        if token.text in ("true", "false"):
            return Formula("constant", constant=token.text == "true")
        if token.text in ("-", "!"):
            return Formula(
                "operation", "neg" if token.text == "-" else "not", (self.expression(len(_LEVELS)),)
            )
        if token.text == "(":
            inner = self.expression()
            self.expect(")")
            return inner
        if token.kind != "name":
            raise self.error(f"unexpected `{token.text}`")
        if token.text in SORTS and self.accept(":"):
            return self.expression(len(_LEVELS))
        if self.accept("("):
            return Formula("operation", token.text, tuple(self.separated(self.expression, ")")))
        if self.accept("."):
            return Formula("field", self.take("name").text, owner=token.text)
        return Formula("field", token.text)

    def infix(self, left: Formula, operator: Token, power: int) -> Formula:
        return Formula("operation", _LEVELS[power - 1][operator.text], (left, self.expression(power)))
