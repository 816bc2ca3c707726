"""One parsed source file, and what is declared where in it. Only a file without syntax errors is a `Unit`."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left, bisect_right

import tree_sitter_java
from tree_sitter import Language, Node, Parser

from heapwright.forms.commands import Annotation
from heapwright.frontends.comments import annotations_in, without_ghost_marks
from heapwright.frontends.java.kinds import CLASS_KINDS, COMMENTS, LISTED
from heapwright.frontends.java.literals import UNREADABLE, without_unicode_escapes
from heapwright.frontends.java.misreadings import brackets_needed, inserted
from heapwright.frontends.java.nodes import (
    child,
    children,
    descendants,
    dotted_name,
    name_of,
    of_kind,
    parameter_name,
    parameters_of,
    parts,
    text,
    type_parameters,
)
from heapwright.frontends.java.throwables import UNDER_TRY
from heapwright.result import GaveUp, Position, Rejected
from heapwright.syntax.source import Source

DEEPEST_NESTING = 500

_LANGUAGE = Language(tree_sitter_java.language())
_NAMES = ("identifier", "scoped_identifier")
_BLOCKS = ("block", "constructor_body", "switch_block")
_HEADINGS = ("package_declaration", "import_declaration", "module_declaration", "annotation_type_declaration")
_WITH_PARAMETERS = ("method_declaration", "constructor_declaration", "lambda_expression")


def _encoded(plain: str) -> bytes:
    return re.sub("[\ud800-\udfff]", UNREADABLE, plain).encode()


def _has_ignorable(name: str) -> bool:
    """Two names that differ only in such characters are the same."""
    return any(unicodedata.category(letter) == "Cf" for letter in name)


def _is_for_clients(note: Annotation) -> bool:
    from heapwright.frontends.acsl.subjects import is_for_clients
    from heapwright.frontends.acsl.tokens import scan

    return is_for_clients(scan(note))


def top_level_names(content: str, stem: str) -> set[str]:
    """The file's classes, each after its package and a dot. A broken file is taken to hold its own name."""
    root = Parser(_LANGUAGE).parse(_encoded(without_unicode_escapes(content)[0])).root_node
    packages = (name for node in of_kind(root, "package_declaration") for name in of_kind(node, *_NAMES))
    package = next(map(dotted_name, packages), "")
    names = [name_of(node) for node in of_kind(root, *CLASS_KINDS)] + [stem] * root.has_error
    return {f"{package}.{name}" for name in names}


class Scopes:
    """Declarations by name, each with the bytes of the file that it holds for."""

    def __init__(self) -> None:
        self._declared: dict[str, list[tuple[Node, int, int]]] = {}

    def add(self, name: str, declaration: Node, first: Node, last: Node) -> None:
        self._declared.setdefault(name, []).append((declaration, first.start_byte, last.end_byte))

    def __contains__(self, name: str) -> bool:
        return name in self._declared

    def find(self, name: str, use: Node) -> Node | None:
        """The innermost."""
        around = [
            (start, node)
            for node, start, end in self._declared.get(name, ())
            if start <= use.start_byte < end
        ]
        return max(around, key=lambda found: found[0])[1] if around else None


class Unit:
    def __init__(self, path: str, content: str, is_model: bool = False) -> None:
        self.path = path
        self.is_model = is_model
        self.is_users = not is_model  #: it is no model, and no generated part of a client
        self.package = "java" if is_model else ""
        self.imports: list[str] = []  #: dotted names, which may end in `*`
        self.static_imports: list[str] = []
        self._parse(content)
        notes = self._only_annotations()
        if (uncovered := without_ghost_marks(notes)) != notes:
            self._parse(
                "".join(c if c != b else a for a, b, c in zip(content, notes, uncovered, strict=True))
            )
            notes = self._only_annotations()
        found = annotations_in(Source(path, notes))
        self.client_clauses = list(filter(_is_for_clients, found))  #: with only `requires client`
        self.annotations = [note for note in found if note not in self.client_clauses]
        while brackets := self._survey():
            self._bracket(brackets)
        self._read_headings()

    def _parse(self, content: str) -> None:
        self.source = Source(self.path, content)
        self._brackets: list[list[int]] = []  # the offsets of those inserted, the last round first
        plain, self._shifts = without_unicode_escapes(content)
        self._bytes: bytes = _encoded(plain)
        self._continuations = [byte.start() for byte in re.finditer(rb"[\x80-\xbf]", self._bytes)]
        self.root = Parser(_LANGUAGE).parse(self._bytes).root_node

    def _bracket(self, brackets: list[tuple[int, bytes]]) -> None:
        self._bytes, offsets = inserted(self._bytes, brackets)
        self._brackets.insert(0, offsets)
        self.root = Parser(_LANGUAGE).parse(self._bytes).root_node

    def _only_annotations(self) -> str:
        """The source, with all that is no annotation comment blotted out."""
        content, pieces, done = self.source.text, [], 0
        if b"/*@" not in self._bytes and b"//@" not in self._bytes:
            return ""
        for node in descendants(self.root):
            if node.type in COMMENTS and text(node)[2:3] == "@":
                start, end = self._offset(node.start_byte), self._offset(node.end_byte)
                if end - start != len(text(node)) or (text(node)[1] == "/" and content.startswith("\\", end)):
                    raise Rejected(self.at(node), "an annotation cannot hold a Unicode escape", "syntax")
                pieces += [re.sub(r"\S", "x", content[done:start]), content[start:end]]
                done = end
        return "".join(pieces) + re.sub(r"\S", "x", content[done:])

    def _read_headings(self) -> None:
        for node in parts(self.root):
            if node.type not in (*CLASS_KINDS, *_HEADINGS):
                raise GaveUp("code outside a class is not modelled", self.at(node))
        for node in of_kind(self.root, "package_declaration", "import_declaration"):
            name = dotted_name(of_kind(node, *_NAMES)[0])
            if node.type == "package_declaration":
                self.package = name
            else:
                is_static = any(word.type == "static" for word in node.children)
                name += ".*" * bool(of_kind(node, "asterisk"))
                (self.static_imports if is_static else self.imports).append(name)

    def _offset(self, byte: int) -> int:
        """In the text as the user wrote it."""
        for offsets in self._brackets:
            byte -= bisect_left(offsets, byte)
        offset = byte - bisect_left(self._continuations, byte)
        escapes = bisect_right(self._shifts, offset, key=lambda shift: shift[0])
        new, old = self._shifts[escapes - 1] if escapes else (0, 0)
        return offset - new + old

    def at(self, node: Node) -> Position:
        start = self._offset(node.start_byte)
        end = self._bytes.find(b"\n", node.start_byte, node.end_byte)
        return self.source.position(start, self._offset(node.end_byte if end < 0 else end) - start)

    def end_of(self, node: Node) -> Position:
        return self.source.position(self._offset(node.end_byte) - 1, 1)

    def assigns(self, node: Node) -> bool:
        """Whether there is an assignment or an increment in it."""
        return bisect_left(self._assignments, node.start_byte) < bisect_left(self._assignments, node.end_byte)

    def _check_syntax(self) -> None:
        node = self.root
        if not node.has_error:
            return
        while (inner := next((part for part in node.children if part.has_error), None)) is not None:
            node = inner
        found = text(node).split()[:1]
        message = f"unexpected `{found[0][:40]}`" if found else f"unexpected {text(node)[:1]!a}"
        message = f"expected `{node.type}`" if node.is_missing else message
        raise Rejected(self.at(node), f"this is not Java: {message}", "syntax")

    def _survey(self) -> list[tuple[int, bytes]]:
        """Gives the brackets that the parser needs to read the file as Java does."""
        self._check_syntax()
        self.classes: list[Node] = []  #: nested, local and anonymous ones too; each after those around it
        self.mentions: dict[str, None] = {}  #: names that may stand for a class, perhaps with a package
        self.called: set[str] = set()  #: the names of methods
        self.type_variables = Scopes()
        self.local_classes = Scopes()
        self.variables = Scopes()  #: a pattern's is taken to hold for the rest of its block
        self._assignments: list[int] = []  # where each begins
        brackets = []
        waiting = [(self.root, self.root, self.root, 0)]
        while waiting:
            node, parent, block, depth = waiting.pop()
            kind = node.type
            if depth > DEEPEST_NESTING:
                raise Rejected(self.at(node), f"nesting is deeper than the limit of {DEEPEST_NESTING}")
            if kind not in LISTED:
                raise GaveUp(f"the syntax `{kind}` is not modelled", self.at(node))
            if (
                kind in ("identifier", "type_identifier")
                and self._continuations
                and _has_ignorable(text(node))
            ):
                raise GaveUp("a name with a character that Java ignores is not modelled", self.at(node))
            if kind == "type_identifier":
                self.mentions[text(node)] = None
            elif inside := node.named_children:
                if kind in ("cast_expression", "update_expression"):
                    brackets += brackets_needed(node)
                self._note_uses(node, kind)
                self._note_declarations(node, kind, parent, block)
                block = node if kind in _BLOCKS or kind in ("for_statement", "field_declaration") else block
                waiting += [(part, node, block, depth + 1) for part in reversed(inside)]
        return brackets

    def _note_uses(self, node: Node, kind: str) -> None:
        if kind == "try_statement":
            self.mentions |= dict.fromkeys(f"java.lang.{name}" for name in UNDER_TRY)
        elif kind == "scoped_type_identifier":
            self.mentions[dotted_name(node)] = None
        elif kind in ("method_invocation", "field_access"):
            if kind == "method_invocation":
                self.called.add(name_of(node))
            owner = node.child_by_field_name("object")
            if owner is not None and (name := dotted_name(owner)):
                self.mentions[name] = None
        elif kind in ("assignment_expression", "update_expression"):
            self._assignments.append(node.start_byte)

    def _note_declarations(self, node: Node, kind: str, parent: Node, block: Node) -> None:
        for declared in type_parameters(node) if kind.endswith("_declaration") else ():
            self.type_variables.add(text(of_kind(declared, "type_identifier")[0]), declared, node, node)
        if kind in CLASS_KINDS:
            self.classes.append(node)
            if parent.type in (*_BLOCKS, "switch_block_statement_group"):
                self.local_classes.add(name_of(node), node, node, parent)
            for compact in of_kind(child(node, "body"), "compact_constructor_declaration"):
                for component in parameters_of(node):
                    self.variables.add(parameter_name(component), component, compact, compact)
        elif kind == "object_creation_expression" and of_kind(node, "class_body"):
            self.classes.append(node)
        elif kind in _WITH_PARAMETERS:
            for parameter in parameters_of(node):
                self.variables.add(parameter_name(parameter), parameter, node, node)
        elif kind == "local_variable_declaration":
            for declarator in children(node, "declarator"):
                self.variables.add(name_of(declarator), declarator, declarator, block)
        elif kind == "enhanced_for_statement":
            self.variables.add(name_of(node), node, child(node, "body"), node)
        elif kind == "catch_formal_parameter":
            self.variables.add(name_of(node), node, node, parent)
        elif kind == "instanceof_expression" and (name := node.child_by_field_name("name")):
            self.variables.add(text(name), node, name, block)
