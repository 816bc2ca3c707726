"""Reads the attributes of a declaration from Clang's own print of it, in which macros are expanded.

libclang names few attributes and gives the arguments of none. Its printer writes each in one of a few
fixed forms, so `int f(void) __attribute__((alias("g")))` gives `Attribute("alias", ['"g"'])`.
"""

from __future__ import annotations

import re
from ctypes import POINTER, byref, c_int, c_uint, c_uint16, c_void_p, string_at

from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.clang import Cursor, Location, Range, String, Token
from heapwright.records import NamedTuple

_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'|[\w$]+|::|\S""")
_KEYWORDS = {"asm": "asm", "_Alignas": "aligned", "alignas": "aligned", "_Noreturn": "noreturn"}
_SUPPRESS_INITIALISERS, _TERSE = 6, 17
#: What a pragma attaches is not printed. These are the pinned libclang's own numbers; a test checks them.
_FROM_PRAGMAS = {409: "weak", **dict.fromkeys(range(339, 344), "clang section")}
_ALIAS, ASSUME, BUILT_IN = 421, 46, 149
HOOKS = {185: "constructor", 203: "destructor"}
_KIND_OFFSET = 36
_ASM_LABEL = 407

_policy = clang.bind("getCursorPrintingPolicy", c_void_p)
_set_policy = clang.bind("PrintingPolicy_setProperty", None, c_void_p, c_int, c_uint)
_dispose_policy = clang.bind("PrintingPolicy_dispose", None, c_void_p)
_print = clang.bind("getCursorPrettyPrinted", String, Cursor, c_void_p)
_tokenise = clang.bind("tokenize", None)
_dispose_tokens = clang.bind("disposeTokens", None)
_token_spelling = clang.bind("getTokenSpelling", String)
_token_extent = clang.bind("getTokenExtent", Range)
_range = clang.bind("getRange", Range)


class Attribute(NamedTuple):
    name: str  #: without its scope and underscores
    arguments: list[str]

    @property
    def text(self) -> str:
        """The first argument, less its quotes."""
        return self.arguments[0].strip('"') if self.arguments else ""


def plain(name: str) -> str:
    name = name.rpartition("::")[2]
    return name[2:-2] if name.startswith("__") and name.endswith("__") else name


def words(declaration: Cursor) -> list[str]:
    """The tokens of the declaration without its body or initialiser."""
    policy = _policy(declaration)
    _set_policy(policy, _SUPPRESS_INITIALISERS, 1)
    _set_policy(policy, _TERSE, 1)
    text = clang.text(_print(declaration, policy))
    _dispose_policy(policy)
    return _TOKEN.findall(text)


def attributes_on(declaration: Cursor) -> list[Attribute]:
    """Those of this one declaration, and not those of its parameters or of an earlier declaration."""
    if not clang.has_attributes(declaration):
        return []
    tokens, found, index = words(declaration), [], 0
    while index < len(tokens):
        word = tokens[index]
        is_bracketed = tokens[index : index + 2] == ["[", "["]
        end = closing(tokens, index) if word in "([" else index
        if is_bracketed:
            found.append(_attribute(tokens[index + 2 : end - 1]))
        elif word in ("__attribute__", "__declspec"):
            end, depth = closing(tokens, index + 1), 2 if word == "__attribute__" else 1
            found.append(_attribute(tokens[index + 1 + depth : end + 1 - depth]))
        elif word in _KEYWORDS:
            end = index if word == "_Noreturn" else closing(tokens, index + 1)
            found.append(_attribute([_KEYWORDS[word], *tokens[index + 1 : end + 1]]))
        index = end + 1
    return found + _from_pragmas(declaration)


def attributes_in(type: str) -> list[Attribute]:
    """Of a printed type, at any depth."""
    tokens = _TOKEN.findall(type) if "__attribute__" in type else []
    starts = [index + 1 for index, token in enumerate(tokens) if token == "__attribute__"]
    return [_attribute(tokens[start + 2 : closing(tokens, start) - 1]) for start in starts]


def _from_pragmas(declaration: Cursor) -> list[Attribute]:
    found = []
    for part in tree.children_of(declaration):
        if part.kind == _ASM_LABEL:
            found.append(Attribute("asm", [clang.text(clang.spelling(part))]))
        elif is_attribute(part) and kind_of(part) == _ALIAS:
            length, start = (
                c_uint.from_address(part.statement + 40),
                c_void_p.from_address(part.statement + 48),
            )
            found.append(Attribute("alias", [string_at(start, length.value).decode(errors="replace")]))
        elif is_attribute(part) and (name := _FROM_PRAGMAS.get(kind_of(part))):
            found.append(Attribute(name, []))
    return found


def is_attribute(cursor: Cursor) -> bool:
    return bool(400 <= cursor.kind < 500)


def kind_of(attribute: Cursor) -> int:
    return c_uint16.from_address(attribute.statement + _KIND_OFFSET).value


def kinds_on(declaration: Cursor) -> list[int]:
    """With those that it inherits, and those that Clang adds."""
    parts = tree.children_of(declaration) if clang.has_attributes(declaration) else []
    return [kind_of(part) for part in parts if is_attribute(part)]


def closing(tokens: list[str], start: int) -> int:
    """The index of the bracket that closes the one at `start`."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += (tokens[index] in "([{") - (tokens[index] in ")]}")
        if depth <= 0:
            return index
    return len(tokens)


def _attribute(tokens: list[str]) -> Attribute:
    tokens = tokens[2:] if tokens[1:2] == ["::"] else tokens
    arguments, index, start = [], 2, 2
    while index < len(tokens):
        if tokens[index] == "," or index == len(tokens) - 1:
            arguments += [_joined(tokens[start:index])] if index > start else []
            start = index + 1
        index = closing(tokens, index) + 1
    return Attribute(plain(tokens[0]) if tokens else "", arguments)


def _joined(tokens: list[str]) -> str:
    return "".join(f"{token} " if token[0].isalnum() else token for token in tokens).strip()


def spelt_at(unit: int, location: Location) -> Attribute:
    """The attribute or pragma whose name is written at this place, perhaps in a macro."""
    tokens: list[str] = []
    while len(tokens) < 40:
        word, location = _token_at(c_void_p(unit), location)
        expected = ("(", "::") if len(tokens) == 1 else ("(",) if tokens[-2:-1] == ["::"] else (word,)
        if not word or (word not in expected and not word.startswith('"')):
            break
        tokens += ["(", word, ")"] if word not in expected else [word]
        if "(" in tokens and closing(tokens, tokens.index("(")) < len(tokens):
            break
    return _attribute(tokens)


def tokens_of(cursor: Cursor) -> list[str]:
    """As they are written, with no macro expanded."""
    return [word for word, _ in _tokens(c_void_p(cursor.unit), clang.extent(cursor))]


def _token_at(unit: c_void_p, location: Location) -> tuple[str, Location]:
    return next(iter(_tokens(unit, _range(location, location))), ("", location))


def _tokens(unit: c_void_p, span: Range) -> list[tuple[str, Location]]:
    """Each with its end."""
    tokens, count = POINTER(Token)(), c_uint()
    _tokenise(unit, span, byref(tokens), byref(count))
    found = [
        (clang.text(_token_spelling(unit, token)), clang.range_end(_token_extent(unit, token)))
        for token in tokens[: count.value]
    ]
    _dispose_tokens(unit, tokens, count)
    return found


def kinds_on_statement(statement: Cursor) -> list[int]:
    """libclang does not visit these, so this reads the statement as the pinned version lays it out."""
    count = c_uint.from_address(statement.statement).value >> 9
    addresses = (c_void_p * count).from_address(statement.statement + 16)
    return [c_uint16.from_address((address or 0) + _KIND_OFFSET).value for address in addresses]
