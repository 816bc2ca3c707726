"""A table-driven lexer."""

from __future__ import annotations

import re

from heapwright.result import Position, Rejected
from heapwright.syntax.source import Source

C_COMMENTS = r"//[^\n]*|/\*[\s\S]*?\*/"


class Token:
    """`kind` is name, number, string, symbol or end. Keywords are names."""

    __slots__ = ("kind", "text", "source", "offset")

    def __init__(self, kind: str, text: str, source: Source, offset: int) -> None:
        self.kind = kind
        self.text = text
        self.source = source
        self.offset = offset

    @property
    def position(self) -> Position:
        return self.source.position(self.offset, len(self.text))


class Lexicon:
    """The tokens of one language. `symbols` is separated by spaces; the rest are regular expressions."""

    def __init__(
        self,
        symbols: str,
        name: str = r"[A-Za-z_]\w*",
        number: str = r"[0-9]+",
        comments: str = C_COMMENTS,
        string: str = r'"(?:[^"\\\n]|\\.)*"',
    ) -> None:
        symbol = "|".join(map(re.escape, sorted(symbols.split(), key=len, reverse=True)))
        kinds = f"(?P<name>{name})|(?P<number>{number})|(?P<string>{string})|(?P<symbol>{symbol})"
        self._pattern = re.compile(rf"(?:\s+|{comments})*+(?:(?P<open>/\*)|{kinds}|(?P<end>\Z)|(?P<bad>.))")

    def scan(self, source: Source) -> list[Token]:
        """All tokens; the last one is `end`."""
        tokens = []
        for match in self._pattern.finditer(source.text):
            kind = match.lastgroup or "bad"
            token = Token(kind, match[kind], source, match.start(kind))
            if kind == "bad" or kind == "open":
                cause = "this comment is never closed" if kind == "open" else f"unexpected {token.text!a}"
                raise Rejected(token.position, cause, "parser.error")
            tokens.append(token)
            if kind == "end":
                break
        return tokens
