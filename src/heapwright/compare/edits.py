"""Small faulty edits of code: the slips that people make with pointers, conditions and counters.

An edit changes one place and keeps every line where it is. It may fail to compile, or be harmless.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from heapwright.compare import code
from heapwright.compare.code import Piece, Routine
from heapwright.syntax.lexer import Token
from heapwright.syntax.source import Source

_REPLACEMENTS = {
    "<": ("<=", ">"), "<=": ("<", ">="), ">": (">=", "<"), ">=": (">", "<="), "==": ("!=",), "!=": ("==",),
    "&&": ("||",), "||": ("&&",), "+": ("-",), "-": ("+",), "++": ("--",), "--": ("++",), "+=": ("-=",),
    "-=": ("+=",), "true": ("false",), "false": ("true",), "0": ("1",), "1": ("0", "2"),
}  # fmt: skip
_NO_TYPES = frozenset(("return", "else", "goto", "throw", "new", "case", "do", "sizeof", "assert"))
_SELECTORS = ("->", ".")


class Edit(NamedTuple):
    function: str
    start: int
    end: int
    text: str  #: what stands for the source between these offsets
    before: str  #: the whole statement or condition, on one line
    after: str

    def applied(self, source: str) -> str:
        lost = source.count("\n", self.start, self.end) - self.text.count("\n")
        return source[: self.start] + self.text + "\n" * lost + source[self.end :]


def _c_types(tokens: list[Token]) -> dict[str, str]:
    """The declared type of each name, as far as its spelling shows."""
    types: dict[str, str] = {}
    base = ""
    for at, token in enumerate(tokens[1:-1], 1):
        if token.text in (";", "(", "{"):
            base = ""
        if token.kind == "name" and tokens[at + 1].text in (";", ",", "=", ")"):
            before = at - 1
            while before > 0 and tokens[before].text == "*":
                before -= 1
            if tokens[before].kind == "name" and tokens[before].text not in _NO_TYPES:
                base = tokens[before].text
            elif tokens[before].text != ",":
                continue
            if base:
                types.setdefault(token.text, base + "*" * (at - 1 - before))
    return types


def _viper_types(tokens: list[Token]) -> dict[str, str]:
    triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
    return {name.text: type.text for name, colon, type in reversed(list(triples)) if colon.text == ":"}


class Dialect(NamedTuple):
    routines: Callable[[list[Token]], Iterator[Routine]]
    types: Callable[[list[Token]], dict[str, str]]
    is_pointer: Callable[[str], bool]
    null: str
    false: str
    true: str


DIALECTS = {
    "c": Dialect(code.c_routines, _c_types, lambda type: type.endswith("*"), "0", "0", "1"),
    "java": Dialect(code.c_routines, _c_types, lambda type: type[0].isupper(), "null", "false", "true"),
    "viper": Dialect(code.viper_routines, _viper_types, lambda type: type == "Ref", "null", "false", "true"),
}


def edits_of(source: Source, language: str) -> list[Edit]:
    """In the order of the source, and each once."""
    dialect, tokens = DIALECTS[language], code.scan(source)
    types = dialect.types(tokens)
    selected = {name.text for dot, name in pairwise(tokens) if dot.text in _SELECTORS}
    fields = {name: type for name, type in types.items() if name in selected}
    edits: dict[tuple[int, str], Edit] = {}
    for routine in dialect.routines(tokens):
        editor = _Editor(source.text, dialect, routine, fields)
        for piece in routine.pieces:
            for edit in editor.edits(piece) if piece.tokens else ():
                if edit.after != edit.before:
                    edits.setdefault((piece.tokens[0].offset, edit.after), edit)
    return list(edits.values())


#: The first and last token to replace, and the text that replaces them.
_Change = tuple[Token, Token, str]


class _Editor:
    def __init__(self, text: str, dialect: Dialect, routine: Routine, fields: dict[str, str]) -> None:
        self.text, self.dialect, self.name, self.fields = text, dialect, routine.name, fields
        self.variables = dialect.types(routine.tokens)
        self.first_use = {token.text: token.offset for token in reversed(routine.tokens)}

    def edits(self, piece: Piece) -> Iterator[Edit]:
        whole = self._of_statement(piece.tokens) if piece.kind == "statement" else self._of_condition(piece)
        low, high = piece.tokens[0].offset, _end(piece.tokens[-1])
        for first, last, text in (*whole, *self._of_operators(piece)):
            start, end = first.offset, _end(last)
            old = self.text[start:end]
            if not any(mark in old for mark in ("/*@", "//@", "#")):
                before, after = self.text[low:high], self.text[low:start] + text + self.text[end:high]
                yield Edit(self.name, start, end, text, " ".join(before.split()), " ".join(after.split()))

    def _of_condition(self, piece: Piece) -> Iterator[_Change]:
        first, last = piece.tokens[0], piece.tokens[-1]
        yield first, last, f"!({self.text[first.offset : _end(last)]})"
        yield first, last, self.dialect.false
        if piece.kind == "if":
            yield first, last, self.dialect.true

    def _of_statement(self, tokens: list[Token]) -> Iterator[_Change]:
        words = [token.text for token in tokens]
        is_return = words[0] == "return"
        sign = next((at for at, word in enumerate(words) if word in ("=", ":=")), 0)
        declares = (
            tokens[0].kind == "name" and len(words) > 1 and (tokens[1].kind == "name" or words[1] in "*<")
        )
        if not is_return and not declares:
            yield tokens[0], tokens[-1], ""
        value = tokens[sign + 1 :] if sign or is_return else []
        if not value or "," in words:
            return
        holder = words[-1] if is_return else words[1] if words[0] == "var" else words[sign - 1]
        is_null = words[sign + 1 :] in (["NULL"], ["nullptr"])
        if (
            self.dialect.is_pointer(self.variables.get(holder) or self.fields.get(holder, "?"))
            and not is_null
        ):
            yield value[0], value[-1], self.dialect.null
        if len(value) == 1 or value[1].text in _SELECTORS:
            yield from self._confusions(value[0], self.variables, [value[0].text, *words[:sign][-1:]])
        if len(value) > 2 and value[-2].text in _SELECTORS:
            yield from self._confusions(value[-1], self.fields, [words[-1]])
        if sign > 2 and words[sign - 2] in _SELECTORS:
            yield from self._confusions(tokens[sign - 1], self.fields, [words[sign - 1]])

    def _confusions(self, token: Token, types: dict[str, str], excluded: list[str]) -> Iterator[_Change]:
        """One other field, or earlier variable, of the same type."""
        others = [
            name
            for name, type in types.items()
            if type == types.get(token.text)
            and name not in excluded
            and (types is self.fields or self.first_use[name] < token.offset)
        ]
        if others:
            yield token, token, others[0]

    def _of_operators(self, piece: Piece) -> Iterator[_Change]:
        words = [token.text for token in piece.tokens]
        # In a simple condition, the opposite test is the negation over again.
        is_simple = piece.kind != "statement" and "&&" not in words and "||" not in words
        is_ghost = False
        for token, word in zip(piece.tokens, words, strict=True):
            is_ghost = word in ("unfolding", "applying", "asserting") or (is_ghost and word != "in")
            if is_ghost or (is_simple and word in ("==", "!=")):
                continue
            successor = (str(int(word) + 1),) if word.isdecimal() and len(word) < 10 else ()
            for text in _REPLACEMENTS.get(word, successor):
                yield token, token, text


def _end(token: Token) -> int:
    return token.offset + len(token.text)
