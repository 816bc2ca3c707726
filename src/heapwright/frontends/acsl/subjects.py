"""Tells from its tokens whether a contract speaks of shapes, before there is a program to type it in.

The C front end must know, as signed overflow is a fault only under a contract that does not.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from heapwright.frontends.acsl.tokens import SHAPE_BUILT_INS
from heapwright.syntax.lexer import Token

_DEFINING = ("predicate", "logic", "inductive", "shape")
_OTHER_ITEMS = ("lemma", "axiom", "axiomatic", "type")


def shape_definitions(theory: list[list[Token]]) -> set[str]:
    """The names of the definitions that speak of shapes, themselves or through others."""
    items: list[list[str]] = []
    for tokens in theory:
        for before, word in pairwise([";", *(token.text for token in tokens)]):
            if not items or (before in (";", "{", "}") and word in (*_DEFINING, *_OTHER_ITEMS)):
                items.append([])
            items[-1].append(word)
    definitions = [(_defined_name(item), item) for item in items if item[0] in _DEFINING]
    found = {name for name, item in definitions if item[0] == "shape"}
    while more := {name for name, item in definitions if name not in found and _uses(item, found)}:
        found |= more
    return found


def speaks_of_shapes(contract: list[Token], definitions: set[str]) -> bool:
    words = [token.text for token in contract]
    starts = [second for first, second in pairwise([";", *words]) if first == ";"]
    return "temporal" in starts or _uses(words, definitions)


def is_for_clients(contract: list[Token]) -> bool:
    """Whether each of its clauses is a `requires client`."""
    words = [token.text for token in contract if token.kind != "end"]
    starts = [index for index, before in enumerate([";", *words[:-1]]) if before == ";"]
    return bool(words) and all(words[index : index + 3] == ["requires", "client", ":"] for index in starts)


def has_variant(tokens: list[Token]) -> bool:
    return any((first.text, second.text) == ("loop", "variant") for first, second in pairwise(tokens))


def addressed_names(tokens: list[Token]) -> set[str]:
    """Those that may follow a unary `&`. After a `)`, which may end a cast, each `&` counts."""
    words = [token for token in tokens if token.text != "("]
    return {
        name.text
        for before, sign, name, after in zip(words, words[1:], words[2:], words[3:], strict=False)
        if sign.text == "&" and name.kind == "name" and after.text not in ("->", "[")
        if before.kind == "symbol" or _takes_operand(before, tokens)
    }


def _takes_operand(word: Token, tokens: list[Token]) -> bool:
    return (
        word.text in ("assert", "check", "admit", "invariant") or tokens[tokens.index(word) + 1].text == "("
    )


def _defined_name(item: list[str]) -> str:
    return next((name for name, after in pairwise(item) if after in ("(", "{", "=", ";")), "")


def _uses(words: list[str], definitions: set[str]) -> bool:
    return any(
        (word in SHAPE_BUILT_INS and names_shape(words, index))
        or (word in definitions and after in ("(", "{"))
        for index, (word, after) in enumerate(pairwise(words))
    )


def names_shape(words: Sequence[str], index: int) -> bool:
    """The built-in there is no shape in `\\list<int>`, and in the `\\length` of such a list."""
    if words[index] != "\\length":
        return words[index + 1] != "<"
    depth = 0
    for word in words[index + 1 :]:
        depth += (word in "([{") - (word in ")]}")
        if not depth or (word, depth) == (",", 1):
            break
    return depth > 0
