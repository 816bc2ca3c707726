"""Finds the executable statements and conditions of a C, Java or Viper file that its front end accepts.

No piece holds a token of the specification: not of an annotation, an assertion or a ghost operation. The
scan is by tokens, so that an edit keeps macros and layout as they are.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from heapwright.syntax.lexer import C_COMMENTS, Lexicon, Token
from heapwright.syntax.source import Source

_DIRECTIVE = rf"\#(?:\\\n|{C_COMMENTS}|.)*+"
_SYMBOLS = "<==> ==> --* <<= >>= -> ++ -- += -= *= /= %= |= &= ^= << >> <= >= == != && || := :: .."
_LEXICON = Lexicon(
    _SYMBOLS + " ( ) [ ] { } < > = + - * / % & | ^ ~ ! ? : ; , . @ \\ ' \"",
    name=r"(?:[^\W\d]|\$)[\w$]*(?:'+(?!\\?\w+'))?",
    number=r"[0-9]\w*(?:\.[0-9]\w*)?",
    comments=f"{C_COMMENTS}|{_DIRECTIVE}",
    string=r'"""[\s\S]*?"""|"(?:[^"\\\n]|\\[\s\S])*"|' + r"'(?:[^'\\\n]|\\.)*'|[^\0-\x7f]|`",
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CHECK = re.compile(
    r"(static_|_Static_)?assert([A-Z_]\w*)?|assume\w*|reach_error|__VERIFIER_(?!nondet)\w+|AssertionError"
)
_VIPER_CLAUSES = "requires ensures invariant decreases assert assume inhale exhale refute fold unfold apply"
_VIPER_GHOSTS = frozenset(f"{_VIPER_CLAUSES} package label goto define quasihavoc quasihavocall".split())
_VIPER_INFIXES = frozenset(("in", "union", "intersection", "setminus", "subset"))
_VIPER_PREFIXES = frozenset(
    ("var", "unfolding", "applying", "asserting", "forall", "exists", "forperm", "let")
)


class Piece(NamedTuple):
    kind: str  #: statement, if, or loop; the last two are conditions
    tokens: list[Token]


class Routine(NamedTuple):
    name: str
    tokens: list[Token]  #: from its name to the end of its body
    pieces: list[Piece]


def scan(source: Source) -> list[Token]:
    return _LEXICON.scan(source)


def closer(tokens: list[Token], at: int) -> int:
    """The index of the bracket that closes this one, or else of the last token."""
    depth = 0
    for index in range(at, len(tokens)):
        depth += (tokens[index].text in _CLOSERS) - (tokens[index].text in _CLOSERS.values())
        if depth <= 0:
            return index
    return len(tokens) - 1


def _next(tokens: list[Token], at: int, wanted: tuple[str, ...]) -> int:
    """The first of the wanted tokens that is outside brackets, or else the last token."""
    while at < len(tokens) - 1 and tokens[at].text not in wanted:
        at = closer(tokens, at) + 1
    return min(at, len(tokens) - 1)


# C and Java


def c_routines(tokens: list[Token]) -> Iterator[Routine]:
    at = 1
    while at < len(tokens):
        if tokens[at].text == "(" and tokens[at - 1].kind == "name":
            after = min(closer(tokens, at) + 1, len(tokens) - 1)
            body = _next(tokens, after, ("{", ";")) if tokens[after].text == "throws" else after
            if tokens[body].text == "{" and tokens[at - 2].text != "record":
                name, end = tokens[at - 1].text, closer(tokens, body)
                if not _CHECK.fullmatch(name):
                    yield Routine(name, tokens[at - 1 : end + 1], list(_c_pieces(tokens[body : end + 1])))
                at = end
        at += 1


def _c_pieces(tokens: list[Token]) -> Iterator[Piece]:
    at = 0
    while at < len(tokens) - 1:
        word, following = tokens[at].text, tokens[at + 1].text
        if word in ("{", "}", ";", "else", "do", "try", "finally"):
            end = at
        elif word in ("if", "while", "for", "switch", "catch", "synchronized") and following == "(":
            end = closer(tokens, at + 1)
            if word == "for":
                yield from _for_pieces(tokens[at + 2 : end + 1])
            elif word == "while" or (word == "if" and not _guards_a_check(tokens, end + 1)):
                yield Piece("if" if word == "if" else "loop", tokens[at + 2 : end])
        elif word in ("case", "default") or following == ":":
            end = _next(tokens, at, (":", "->"))
        else:
            # A brace after a call opens the body of a loop that a macro spells.
            end = _next(tokens, at, (";", "{", "="))
            end = _next(tokens, end, (";",)) if tokens[end].text == "=" else end
            if tokens[end].text == ";" and not _checks(tokens[at:end]):
                yield Piece("statement", tokens[at:end])
        at = end + 1


def _for_pieces(header: list[Token]) -> Iterator[Piece]:
    first = _next(header, 0, (";",))
    second = _next(header, first + 1, (";",))
    if second < len(header) - 1:
        yield Piece("statement", header[:first])
        yield Piece("loop", header[first + 1 : second])
        yield Piece("statement", header[second + 1 : -1])


def _checks(tokens: list[Token]) -> bool:
    return any(_CHECK.fullmatch(token.text) for token in tokens)


def _guards_a_check(tokens: list[Token], at: int) -> bool:
    """`if (bad) reach_error();` is an assertion, condition and all."""
    statement = tokens[at : _next(tokens, at + 1, (";", "}"))]
    return any(token.text in ("reach_error", "__VERIFIER_error", "AssertionError") for token in statement)


# Viper


def viper_routines(tokens: list[Token]) -> Iterator[Routine]:
    """Only methods are code; functions and predicates are the specification's vocabulary."""
    for at, token in enumerate(tokens[:-2]):
        if token.text != "method" or tokens[at + 2].text != "(":
            continue
        body = closer(tokens, at + 2) + 1
        while body < len(tokens) and tokens[body].text in ("returns", "requires", "ensures", "decreases"):
            body = _viper_end(tokens, body)
        if body < len(tokens) and tokens[body].text == "{":
            end = closer(tokens, body) + 1
            yield Routine(tokens[at + 1].text, tokens[at + 1 : end], list(_viper_pieces(tokens[body:end])))


def _viper_pieces(tokens: list[Token]) -> Iterator[Piece]:
    at = 0
    while at < len(tokens) - 1:
        word = tokens[at].text
        if word in ("{", "}", ";", "else"):
            end = at + 1
        elif word in ("if", "elseif", "while"):
            end = closer(tokens, at + 1) + 1
            yield Piece("loop" if word == "while" else "if", tokens[at + 2 : end - 1])
        else:
            end = _viper_end(tokens, at)
            if word in ("package", "define") and tokens[end].text == "{":
                end = closer(tokens, end) + 1
            elif word not in _VIPER_GHOSTS:
                yield Piece("statement", tokens[at:end])
        at = end


def _viper_end(tokens: list[Token], start: int) -> int:
    """Semicolons are optional: a statement or clause ends where a name follows a whole operand."""
    at, has_operand, in_triggers = start, False, False
    while at < len(tokens) - 1:
        token, word = tokens[at], tokens[at].text
        is_name = token.kind == "name" and word not in _VIPER_INFIXES
        is_over = word in (";", "}") or (word == "{" and not in_triggers)
        if at > start and (is_over or (is_name and has_operand) or word in _VIPER_GHOSTS):
            return at
        if word != "|":  # A bar opens where an operand is due, and closes after one.
            is_prefix = word in _VIPER_PREFIXES or word in _VIPER_GHOSTS
            has_operand = (is_name and not is_prefix) or token.kind == "number" or word in ("(", "[")
        in_triggers = word in ("::", "{")
        at = closer(tokens, at) + 1
    return len(tokens) - 1
