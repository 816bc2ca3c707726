"""Parses the types and the variable declarations in annotations."""

from __future__ import annotations

from collections import ChainMap
from typing import NamedTuple

from heapwright.forms.logic import NUMBER, TRUTH, Term, Variable
from heapwright.forms.program import Program
from heapwright.forms.types import BOOL, INTEGER, NOTHING, STRUCT, Type
from heapwright.frontends.acsl.library import Definitions, Library
from heapwright.frontends.acsl.rules import Mistyped, Rules, Unsupported
from heapwright.syntax.lexer import Token
from heapwright.syntax.parser import Parser

_INTEGER_WORDS = ("signed", "unsigned", "char", "short", "int", "long")
_QUALIFIERS = ("const", "volatile")
_TAGS = ("struct", "union", "enum")
_REALS = ("real", "float", "double")


def named_types(program: Program) -> dict[str, Type]:
    return {**program.types, "integer": NUMBER, "boolean": TRUTH, "void": NOTHING, "_Bool": BOOL}


class Names(NamedTuple):
    """What all annotations of a program share."""

    program: Program
    library: Library
    definitions: Definitions
    unmodelled: dict[str, str]  #: why each of these definitions and types was not read


class DeclaratorParser(Parser[Term]):
    def __init__(
        self, tokens: list[Token], powers: dict[str, int], names: Names, types: ChainMap[str, Type]
    ) -> None:
        super().__init__(tokens, powers)
        self.program = program = names.program
        self.library = names.library
        self.unmodelled = names.unmodelled
        self.types = types
        self.rules = Rules(program.pointer_size)
        self.is_java = program.language == "java"

    def starts_type(self, token: Token) -> bool:
        if token.text in ("\\list", "set") and token is self.token:
            return self.peek().text == "<" and self.peek(2).text != "=" and self.starts_type(self.peek(2))
        is_keyword = token.text in (*_INTEGER_WORDS, *_QUALIFIERS, *_TAGS, *_REALS, "\\list")
        return is_keyword or token.text in self.types or f"type {token.text}" in self.unmodelled

    def type_name(self) -> Type:
        return self._pointers(self._base_type())

    def _base_type(self) -> Type:
        self._skip_qualifiers()
        words = []
        while self.token.text in _INTEGER_WORDS:
            words.append(self.advance().text)
        if words:
            return self._integer_type(words)
        name = self.take("name").text
        if name == "\\list" and self.accept("<"):
            element = self.type_name()
            if element.is_aggregate or not self.accept(">"):
                raise Unsupported("a list of structs or of lists")
            return self.library.list_of(element)
        if name in _REALS or f"type {name}" in self.unmodelled or self.token.text == "<":
            raise Unsupported(f"the type `{name}`")
        if name in _TAGS:
            name += " " + self.take("name").text
        if name not in self.types:
            self.seek(self.index - 1)
            raise Mistyped(f"`{name}` is no type")
        type = self.types[name]
        return self.rules.pointer_to(type) if self.is_java and type.kind == STRUCT else type

    def _integer_type(self, words: list[str]) -> Type:
        if words == ["char"] and "char" in self.types:
            return self.types["char"]
        long = 8 if self.is_java else self.program.pointer_size
        size = 1 if "char" in words else 2 if "short" in words else (4, long, 8)[min(words.count("long"), 2)]
        return Type(INTEGER, " ".join(words), size, signed="unsigned" not in words)

    def _skip_qualifiers(self) -> None:
        while self.token.text in _QUALIFIERS:
            self.advance()

    def _pointers(self, type: Type) -> Type:
        self._skip_qualifiers()
        while self.accept("*"):
            type = self.rules.pointer_to(type)
            self._skip_qualifiers()
        return type

    def variables(self) -> list[Variable]:
        """As in `int *a, v, integer n`: a type holds until the next one, and a star for one name."""
        base = self._base_type()
        found = []
        while True:
            type = self._pointers(base)
            if self.token.text == "(":
                raise Unsupported("a logic variable that points to a function or an array")
            name = self.take("name").text
            if self.accept("["):
                if not self.accept("]"):
                    raise Unsupported("a logic variable that is a whole array")
                type = self.rules.pointer_to(type)
            found.append(Variable(name, type))
            if not self.accept(","):
                return found
            if self.starts_type(self.token) and self.peek().text not in (",", ";", ")"):
                base = self._base_type()
