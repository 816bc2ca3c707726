"""The base of every parser: a cursor over tokens, and Pratt's method for expressions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from heapwright.result import Rejected
from heapwright.syntax.lexer import Token

E = TypeVar("E")
T = TypeVar("T")

DEEPEST_NESTING = 400


class Parser(Generic[E]):
    """A subclass gives `powers`, the binding power of each infix or postfix token, `prefix` and `infix`."""

    def __init__(self, tokens: list[Token], powers: dict[str, int]) -> None:
        self.tokens = tokens
        self.powers = powers
        self.index = 0
        self.token = tokens[0]
        self._depth = 0

    def prefix(self) -> E:
        """Parses an operand: a literal, a name, a bracket, or a prefix operator with its operand."""
        raise NotImplementedError

    def infix(self, left: E, operator: Token, power: int) -> E:
        """Parses what follows `operator`: `expression(power)` groups left, `expression(power - 1)` right."""
        raise NotImplementedError

    def expression(self, above: int = 0) -> E:
        self.descend()
        left = self.prefix()
        while (power := self.powers.get(self.token.text, 0)) > above:
            left = self.infix(left, self.advance(), power)
        self.ascend()
        return left

    def descend(self) -> None:
        """Call before a nested construct, and `ascend` after it."""
        self._depth += 1
        if self._depth > DEEPEST_NESTING:
            raise self.error(f"nesting is deeper than the limit of {DEEPEST_NESTING}")

    def ascend(self) -> None:
        self._depth -= 1

    def seek(self, index: int) -> None:
        self.index = min(index, len(self.tokens) - 1)
        self.token = self.tokens[self.index]

    def peek(self, ahead: int = 1) -> Token:
        return self.tokens[min(self.index + ahead, len(self.tokens) - 1)]

    def advance(self) -> Token:
        token = self.token
        if token.kind == "end":
            raise self.error("the text ends too early")
        self.index += 1
        self.token = self.tokens[self.index]
        return token

    def accept(self, text: str) -> bool:
        if self.token.text != text:
            return False
        self.advance()
        return True

    def expect(self, text: str) -> Token:
        if self.token.text != text:
            raise self.expected(f"`{text}`")
        return self.advance()

    def take(self, kind: str) -> Token:
        if self.token.kind != kind:
            raise self.expected(f"a {kind}")
        return self.advance()

    def separated(self, item: Callable[[], T], close: str, separator: str = ",") -> list[T]:
        """Parses items up to and including `close`."""
        items: list[T] = []
        while not self.accept(close):
            if items and not self.accept(separator):
                raise self.expected(f"`{separator}` or `{close}`")
            items.append(item())
        return items

    def expected(self, what: str) -> Rejected:
        found = "the end" if self.token.kind == "end" else f"`{self.token.text}`"
        return self.error(f"expected {what}, found {found}")

    def error(self, message: str) -> Rejected:
        return Rejected(self.token.position, message, "parser.error")
