"""One parsed source file. Only a file without syntax errors becomes a `Unit`."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator

import tree_sitter_java
from tree_sitter import Language, Node, Parser

from heapwright.frontends.comments import annotations_in, without_ghost_marks
from heapwright.frontends.java.library import UNDER_TRY
from heapwright.result import Position, Rejected
from heapwright.syntax.source import Source

DEEPEST_NESTING = 500
CLASS_KINDS = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")

MEMBER_LISTS = ("program", "class_body", "interface_body", "enum_body_declarations")

_LANGUAGE = Language(tree_sitter_java.language())
#: Java replaces escapes before it finds comments, so these would end one where the parser does not.
_HIDDEN_CODE = re.compile(r"\\u+000[aAdD]|\\u+002[aA](?:/|\\u)|\*\\u+002[fF]")


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return [part for part in node.named_children if not part.is_extra] if node else []


def child(node: Node, field: str) -> Node:
    """A child that the grammar guarantees."""
    found = node.child_by_field_name(field)
    assert found is not None, f"{node.type} has no {field}"
    return found


def children(node: Node, field: str) -> list[Node]:
    return [part for part in node.children_by_field_name(field) if part.is_named and not part.is_extra]


def of_kind(node: Node | None, *kinds: str) -> list[Node]:
    return [part for part in parts(node) if part.type in kinds]


def type_parameters(node: Node | None) -> list[Node]:
    return [part for group in of_kind(node, "type_parameters") for part in of_kind(group, "type_parameter")]


def text(node: Node) -> str:
    return (node.text or b"").decode()


def name_of(node: Node) -> str:
    return text(child(node, "name"))


def modifiers(node: Node) -> set[str]:
    return {word.type for group in of_kind(node, "modifiers") for word in group.children}


def bare(node: Node) -> Node:
    while node.type == "parenthesized_expression":
        node = parts(node)[0]
    return node


def descendants(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.named_children)


class Unit:
    def __init__(self, path: str, content: str, is_model: bool = False) -> None:
        self.path = path
        self.is_model = is_model
        self.source = Source(path, without_ghost_marks(content))
        self._bytes = self.source.text.encode(errors="replace")
        self._continuations = [byte.start() for byte in re.finditer(rb"[\x80-\xbf]", self._bytes)]
        self.root = Parser(_LANGUAGE).parse(self._bytes).root_node
        self.package = ""
        self.imports: list[str] = []  #: dotted names, which may end in `*`
        self.static_imports: list[str] = []
        self.classes: list[Node] = []  #: nested, local and anonymous ones too; each after those around it
        self.mentions: dict[str, None] = {}  #: names that may stand for a class, perhaps with a package
        #: By name: each declaration with the bytes that it holds for, the outer ones first.
        self.type_variables: dict[str, list[tuple[Node, int, int]]] = {}
        self._check_syntax()
        self._survey()
        self.annotations = annotations_in(self.source)
        for node in of_kind(self.root, "package_declaration", "import_declaration"):
            name = "".join(text(of_kind(node, "identifier", "scoped_identifier")[0]).split())
            if node.type == "package_declaration":
                self.package = name
            else:
                is_static = any(word.type == "static" for word in node.children)
                name += ".*" * bool(of_kind(node, "asterisk"))
                (self.static_imports if is_static else self.imports).append(name)

    def _offset(self, byte: int) -> int:
        return byte - bisect_left(self._continuations, byte)

    def at(self, node: Node) -> Position:
        start = self._offset(node.start_byte)
        end = self._bytes.find(b"\n", node.start_byte, node.end_byte)
        return self.source.position(start, self._offset(node.end_byte if end < 0 else end) - start)

    def end_of(self, node: Node) -> Position:
        return self.source.position(self._offset(node.end_byte) - 1, 1)

    def _check_syntax(self) -> None:
        if hidden := _HIDDEN_CODE.search(self.source.text):
            message = "a Unicode escape for a line end or a comment's end is not read"
            raise Rejected(self.source.position(hidden.start()), message, "syntax")
        node = self.root
        if not node.has_error:
            return
        while (inner := next((part for part in node.children if part.has_error), None)) is not None:
            node = inner
        found = text(node).split()[:1]
        message = f"unexpected `{found[0][:40]}`" if found else f"unexpected {text(node)[:1]!a}"
        message = f"expected `{node.type}`" if node.is_missing else message
        raise Rejected(self.at(node), f"this is not Java: {message}", "syntax")

    def _survey(self) -> None:
        waiting = [(self.root, 0)]
        while waiting:
            node, depth = waiting.pop()
            kind = node.type
            if depth > DEEPEST_NESTING:
                raise Rejected(self.at(node), f"nesting is deeper than the limit of {DEEPEST_NESTING}")
            for declared in type_parameters(node) if kind.endswith("_declaration") else ():
                name = text(of_kind(declared, "type_identifier")[0])
                self.type_variables.setdefault(name, []).append((declared, node.start_byte, node.end_byte))
            if kind in CLASS_KINDS or (kind == "object_creation_expression" and of_kind(node, "class_body")):
                self.classes.append(node)
            elif kind == "try_statement":
                self.mentions |= dict.fromkeys(f"java.lang.{name}" for name in UNDER_TRY)
            elif kind in ("type_identifier", "scoped_type_identifier"):
                self.mentions[text(node)] = None
            elif kind in ("method_invocation", "field_access"):
                owner = node.child_by_field_name("object")
                if owner is not None and re.fullmatch(r"[\w$.]+", name := text(owner)):
                    self.mentions[name] = None
            waiting += [(part, depth + 1) for part in reversed(node.named_children)]
