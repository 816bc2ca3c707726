"""The syntax of MONA 1.4. Terms and formulas share one grammar; sorts are checked in translation."""

from __future__ import annotations

import os
from typing import Final

from heapwright.result import GaveUp, Rejected
from heapwright.syntax.lexer import Lexicon, Token
from heapwright.syntax.parser import Parser
from heapwright.syntax.source import Source, load

_LEXICON: Final = Lexicon(
    r"<=> => -> <= >= ~= < > = ~ & | + - * / % \ ^ . ... , ; : ( ) { } [ ]",
    name=r"m2l-str|m2l-tree|[A-Za-z_$@'][A-Za-z0-9_$@']*",
    comments=r"#[^\n]*|/\*[\s\S]*?\*/",
    string=r'"[^"\n]*"',
)
_LEVELS: Final = (
    "<=>", "=>", "|", "&", "~", "in notin sub", "= ~=", "< > <= >=", "min max", "union", "inter", "\\", "+ -",
    "* / %", ". ^",
)  # fmt: skip
_POWERS: Final = {text: power for power, level in enumerate(_LEVELS, 1) for text in level.split()}
_PREFIXES: Final = ("~", "min", "max")
_QUANTIFIERS: Final = ("ex0", "ex1", "ex2", "all0", "all1", "all2")
_VARIABLES: Final = ("var0", "var1", "var2")
_UNSUPPORTED: Final = {
    "import": "importing an automaton",
    "prefix": "`prefix`",
    "verify": "`verify`",
    "in_state_space": "`in_state_space`",
    **dict.fromkeys(
        ("type", "tree", "variant", "sometype", "const_tree", "tree_root", "succ"), "a recursive type"
    ),
}
_RESERVED: Final = {
    *_POWERS,
    *_QUANTIFIERS,
    *_VARIABLES,
    "where",
    "true",
    "false",
    "empty",
    "root",
    "pred",
    "macro",
}

HEADERS: Final = ("ws1s", "ws2s", "m2l-str", "m2l-tree")


class Binder:
    """A declared name. `sort` is `0`, `1` or `2` for the order of a variable, or `universe`."""

    def __init__(self, name: Token, sort: str, universes: list[Token], where: Node | None) -> None:
        self.name = name
        self.sort = sort
        self.universes = universes
        self.where = where


class Node:
    """`kind` is an operator or a keyword, or else `name`, `number`, `call`, `set`, `range` or `formula`."""

    def __init__(self, kind: str, token: Token, parts: list[Node]) -> None:
        self.kind = kind
        self.token = token
        self.parts = parts
        self.binders: list[Binder] = []


class MonaParser(Parser[Node]):
    def __init__(self, source: Source, including: tuple[str, ...] = ()) -> None:
        infixes = {text: power for text, power in _POWERS.items() if text not in _PREFIXES}
        super().__init__(_LEXICON.scan(source), infixes)
        self._files = (*including, os.path.realpath(source.file))

    def declarations(self) -> list[Node]:
        found: list[Node] = []
        while self.token.kind != "end":
            if self.accept("include"):
                found += self._include(self.take("string"))
            else:
                found.append(self._declaration())
            self.expect(";")
        return found

    def formula(self) -> Node:
        node = self.expression()
        self.accept(";")
        if self.token.kind != "end":
            raise self.expected("the end of the formula")
        return node

    def _include(self, name: Token) -> list[Node]:
        path = os.path.join(os.path.dirname(name.source.file), name.text[1:-1])
        if not os.path.isfile(path):
            raise Rejected(name.position, f"there is no file {name.text}")
        if os.path.realpath(path) in self._files:
            raise Rejected(name.position, f"{name.text} includes itself")
        return MonaParser(load(path), self._files).declarations()

    def _declaration(self) -> Node:
        head = self.token
        node = Node(head.text, head, [])
        if head.text in HEADERS:
            self.advance()
        elif head.text in _VARIABLES:
            node.binders = self._binders(self.advance().text[-1])
        elif self.accept("assert") or self.accept("execute"):
            node.parts = [self.expression()]
        elif self.accept("allpos") or self.accept("lastpos"):
            node.parts = [Node("name", self._name(), [])]
        elif self.accept("const"):
            node.token = self._name()
            self._definition(node)
        elif self.accept("pred") or self.accept("macro"):
            node.kind, node.token = "pred", self._name()
            node.binders = self._parameters() if self.accept("(") else []
            self._definition(node)
        elif self.accept("defaultwhere1") or self.accept("defaultwhere2"):
            self.expect("(")
            node.binders = [Binder(self._name(), head.text[-1], [], None)]
            self.expect(")")
            self._definition(node)
        elif self.accept("guide"):
            self._guide()
        elif self.accept("universe"):
            while not node.parts or self.accept(","):
                name = self._name()
                node.parts.append(Node("name", name, [self._path()] if self.accept(":") else []))
        else:
            return Node("formula", head, [self.expression()])
        return node

    def _definition(self, node: Node) -> None:
        self.expect("=")
        node.parts = [self.expression()]

    def _guide(self) -> None:
        """A guide only tells MONA how to split its automata; it has no part in the meaning."""
        while True:
            for expected in ("name", "->", "(", "name", ",", "name", ")"):
                if expected == "name":
                    self._name()
                else:
                    self.expect(expected)
            if not self.accept(","):
                return

    def _name(self) -> Token:
        if self.token.text in _RESERVED:
            raise self.expected("a name")
        return self.take("name")

    def _path(self) -> Node:
        if self.token.kind != "number" or self.token.text.strip("01"):
            raise self.expected("a path of zeros and ones")
        return Node("number", self.advance(), [])

    def _universes(self) -> list[Token]:
        return self.separated(self._name, "]") if self.accept("[") else []

    def _binder(self, sort: str, universes: list[Token]) -> Binder:
        name = self._name()
        return Binder(name, sort, universes, self.expression() if self.accept("where") else None)

    def _binders(self, sort: str) -> list[Binder]:
        universes = self._universes()
        binders = [self._binder(sort, universes)]
        while self.accept(","):
            binders.append(self._binder(sort, universes))
        return binders

    def _parameters(self) -> list[Binder]:
        binders: list[Binder] = []
        while not self.accept(")"):
            if binders:
                self.expect(",")
            if self.token.text in _VARIABLES or self.token.text == "universe":
                binders.append(self._binder(self.advance().text.removeprefix("var"), []))
            elif binders:
                binders.append(self._binder(binders[-1].sort, []))
            else:
                raise self.expected("`var0`, `var1`, `var2` or `universe`")
        return binders

    def prefix(self) -> Node:
        token = self.token
        text = token.text
        if text in _UNSUPPORTED:
            raise GaveUp(f"{_UNSUPPORTED[text]} is not supported", token.position)
        if token.kind == "number":
            return Node("number", self.advance(), [])
        if self.accept("("):
            node = self.expression()
            self.expect(")")
            return node
        if self.accept("{"):
            return self._set(token)
        if text in _PREFIXES:
            return Node(text, self.advance(), [self.expression(_POWERS[text])])
        if text in _QUANTIFIERS:
            node = Node(text[:-1], self.advance(), [])
            node.binders = self._binders(text[-1])
            self.expect(":")
            node.parts = [self.expression()]
            return node
        if text in ("let0", "let1", "let2"):
            return self._let(self.advance())
        if token.kind != "name":
            raise self.expected("a term or a formula")
        return self._application()

    def _application(self) -> Node:
        keyword = self.token.text in ("true", "false", "empty", "root", "restrict", "pconst", "export")
        token = self.advance() if keyword else self._name()
        node = Node(token.text if keyword else "name", token, [])
        if self.accept("("):
            node.kind = token.text if keyword else "call"
            if node.kind == "export":
                self.take("string")
                self.expect(",")
            node.parts = self.separated(self._argument, ")")
        return node

    def _argument(self) -> Node:
        if self.token.text != "[":
            return self.expression()
        node = Node("[", self.token, [])
        node.binders = [Binder(node.token, "universe", self._universes(), None)]
        return node

    def _set(self, brace: Token) -> Node:
        node = Node("set", brace, [])
        while not self.accept("}"):
            if node.parts:
                self.expect(",")
            if node.parts and node.parts[-1].kind != "range" and self.accept("..."):
                self.expect(",")
                node.parts[-1] = Node("range", brace, [node.parts[-1], self.expression()])
            else:
                node.parts.append(self.expression())
        return node

    def _let(self, keyword: Token) -> Node:
        node = Node("let", keyword, [])
        while not node.parts or self.accept(","):
            node.binders.append(Binder(self._name(), keyword.text[-1], [], None))
            self.expect("=")
            # `in` ends the value, so anything that binds more loosely needs brackets.
            node.parts.append(self.expression(_POWERS["in"]))
        self.expect("in")
        node.parts.append(self.expression())
        return node

    def infix(self, left: Node, operator: Token, power: int) -> Node:
        kind = operator.text
        if kind == "^" or kind == ".":
            return Node(kind, operator, [left] if kind == "^" else [left, self._path()])
        right = self.expression(power - 1 if kind in ("=>", "<=>") else power)
        if kind in ("&", "|") and left.kind == kind:
            left.parts.append(right)
            return left
        return Node(kind, operator, [left, right])
