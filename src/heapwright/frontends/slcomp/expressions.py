"""SMT-LIB's s-expressions, with their positions."""

from __future__ import annotations

from heapwright.result import Rejected
from heapwright.syntax.lexer import Lexicon, Token
from heapwright.syntax.parser import Parser
from heapwright.syntax.source import Source

_LEXICON = Lexicon("( )", name=r'\|[^|]*\||[^\s()|";]+', comments=r";[^\n]*", string=r'"[^"]*"')


class Expression:
    """A word, or a list in brackets."""

    __slots__ = ("token", "items")

    def __init__(self, token: Token, items: list[Expression] | None) -> None:
        self.token = token
        self.items = items

    def error(self, message: str) -> Rejected:
        return Rejected(self.token.position, message)

    def word(self) -> str:
        if self.items is not None:
            raise self.error("expected a name, found a list")
        return self.token.text.strip("|")

    def parts(self, length: int | None = None) -> list[Expression]:
        if self.items is None:
            raise self.error(f"expected a list, found `{self.token.text}`")
        if length is not None and len(self.items) != length:
            raise self.error(f"expected a list of {length} items, found {len(self.items)}")
        return self.items

    def application(self) -> tuple[str, list[Expression]]:
        """The operator and its operands. A word is an operator without any, and `(as f sort)` is `f`."""
        if self.items is None:
            return self.word(), []
        if not self.items:
            raise self.error("expected an operator, found `()`")
        first = self.items[0]
        qualified = first.items and first.items[0].token.text == "as"
        return (first.parts(3)[1] if qualified else first).word(), self.items[1:]


class _Parser(Parser[Expression]):
    def prefix(self) -> Expression:
        if self.token.text == ")":
            raise self.error("this `)` closes nothing")
        token = self.advance()
        if token.text != "(":
            return Expression(token, None)
        items = []
        while not self.accept(")"):
            if self.token.kind == "end":
                raise Rejected(token.position, "this `(` is never closed", "parser.error")
            items.append(self.expression())
        return Expression(token, items)


def parse(source: Source) -> list[Expression]:
    parser = _Parser(_LEXICON.scan(source), {})
    commands = []
    while parser.token.kind != "end":
        commands.append(parser.expression())
    return commands
