"""Parses CTL and LTL in Groove's syntax, where `AG`, `A G` and `AGEF` are runs of operators."""

from __future__ import annotations

import re

from heapwright.forms.grammars import NUMBER
from heapwright.result import Position, Rejected
from heapwright.syntax.lexer import Lexicon, Token
from heapwright.syntax.parser import Parser
from heapwright.syntax.source import Source
from heapwright.temporal.formulas import Formula, apply, atom, is_ctl, is_ltl

_LEXICON = Lexicon(
    "! & && | || -> <- <-> ( ) , -",
    name=r"[A-Za-z_$][\w$]*(?:[.-][\w$]+)*",
    number=NUMBER,
    string=r""""[^"]*"|'[^']*'""",
)
_POWERS = {"<->": 1, "->": 2, "<-": 2, "|": 3, "||": 3, "&": 4, "&&": 4} | dict.fromkeys("UWRVM", 5)
_SPELLINGS = {"&&": "&", "||": "|", "V": "R"}
_OPERATORS = re.compile(r"!|[AEXFG]+")
_LARGEST_FORMULA = 1000


def parse(text: str, logic: str) -> Formula:
    """`logic` is `CTL` or `LTL`."""
    option = f"--{logic.lower()}"
    tokens = _LEXICON.scan(Source(option, text))
    if sum(len(t.text) if _OPERATORS.fullmatch(t.text) else 1 for t in tokens) > _LARGEST_FORMULA:
        raise Rejected(Position(option), f"the formula has more than the limit of {_LARGEST_FORMULA} symbols")
    parser = _Parser(tokens, _POWERS)
    formula = parser.expression()
    if parser.token.kind != "end":
        raise parser.expected("an operator")
    if logic == "CTL" and not is_ctl(formula):
        message = "in CTL each of X, F, G, U, W, R and M follows A or E, as in `AG p` and `E(p U q)`"
        raise Rejected(Position(option), message, "usage")
    if logic == "LTL" and not is_ltl(formula):
        raise Rejected(Position(option), "LTL has no A or E; use --ctl for those", "usage")
    return formula


class _Parser(Parser[Formula]):
    def prefix(self) -> Formula:
        text = self.token.text
        if _OPERATORS.fullmatch(text):
            self.advance()
            formula = self.expression(5)
            for operator in reversed(text):
                formula = apply(operator, formula)
            return formula
        if self.accept("("):
            formula = self.expression()
            self.expect(")")
            return formula
        if self.token.kind == "string":
            return atom(self.advance().text[1:-1])
        self.take("name")
        if text in ("true", "false"):
            return Formula(text)
        if self.accept("("):
            text += f"({','.join(self.separated(self._argument, ')'))})"
        return atom(text)

    def _argument(self) -> str:
        return ("-" if self.accept("-") else "") + self.advance().text

    def infix(self, left: Formula, operator: Token, power: int) -> Formula:
        right = self.expression(power - 1)
        if operator.text == "<-":
            return apply("->", right, left)
        return apply(_SPELLINGS.get(operator.text, operator.text), left, right)
