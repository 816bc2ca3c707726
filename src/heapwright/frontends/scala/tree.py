"""Reads Scala with tree-sitter into a small tree. Whatever is outside the subset is rejected here by name."""

from __future__ import annotations

from typing import NamedTuple

import tree_sitter
import tree_sitter_scala

from heapwright.forms.viper import Span
from heapwright.frontends.encoding import excerpt
from heapwright.result import Rejected
from heapwright.syntax.source import Source

Syntax = tree_sitter.Node

#: Scala's precedence, from the loosest. Each groups to the left.
_LEVELS = ("+= -= *= /= %=", "ensuring implies", "||", "&&", "== !=", "< <= > >=", "+ -", "* / %")
_POWERS = {symbol: power for power, level in enumerate(_LEVELS) for symbol in level.split()}
_SYNONYMS = {"eq": "==", "ne": "!="}
_POWERS |= dict.fromkeys(_SYNONYMS, _POWERS["implies"])
_IGNORED = {"comment", "block_comment", "package_clause", "import_declaration"}
_MODIFIERS = {"private", "protected", "final", "lazy"}


class Node(NamedTuple):
    """By `op`: a literal, `name`, `this`, `.`, `apply`, `new`, an operator, or a statement's keyword."""

    op: str
    span: Span
    args: tuple[Node, ...] = ()
    name: str = ""
    type: str = ""  #: as declared; empty if it is to be inferred

    def walk(self) -> list[Node]:
        nodes = [self]
        for node in nodes:
            nodes.extend(node.args)
        return nodes

    def is_call_of(self, *names: str) -> bool:
        return self.op == "apply" and self.args[0].op == "name" and self.args[0].name in names


class Member(NamedTuple):
    kind: str  #: val, var, lazy, method, pure, or predicate
    name: str
    span: Span
    type: str
    body: Node | None = None  #: a class parameter has none
    parameters: tuple[Member, ...] = ()


class Class(NamedTuple):
    name: str
    span: Span
    is_object: bool
    parameters: tuple[Member, ...]
    members: dict[str, Member]  #: in the order of the text, with the parameters
    body: tuple[Node, ...]  #: the constructor: statements, and an `initialise` for each `val` and `var`


def unsupported(span: Span, what: str) -> Rejected:
    return Rejected(span.position, f"{what} is outside the supported subset of Scala", "unsupported")


def parse(source: Source) -> list[Class]:
    # One byte a character, so that tree-sitter's offsets are those of the text.
    data = source.text.encode("ascii", "replace")
    root = tree_sitter.Parser(tree_sitter.Language(tree_sitter_scala.language())).parse(data).root_node
    reader = _Reader(source)
    if root.has_error:
        while inner := next((child for child in root.children if child.has_error), None):
            root = inner
        cause = f"expected `{root.type}`" if root.is_missing else "this is not valid Scala"
        raise Rejected(source.position(root.start_byte, 1), cause, "parser.error")
    return [reader.declaration(node) for node in _parts(root)]


def _parts(node: Syntax | None) -> list[Syntax]:
    children = node.named_children if node else []
    return [child for child in children if child.type not in _IGNORED or child.child_by_field_name("body")]


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source

    def _span(self, node: Syntax) -> Span:
        return Span(self._source, node.start_byte, node.end_byte)

    def _text(self, node: Syntax) -> str:
        return excerpt(self._span(node))

    def _refuse(self, node: Syntax) -> Rejected:
        kind = node.type.removesuffix("_expression").removesuffix("_definition").replace("_", " ")
        text = self._text(node)
        return unsupported(self._span(node), f"the {kind} `{text if len(text) < 30 else text[:27] + '...'}`")

    def _field(self, node: Syntax, name: str) -> Syntax:
        child = node.child_by_field_name(name)
        if child is None:
            raise self._refuse(node)
        return child

    def _name(self, node: Syntax) -> str:
        text = self._text(node)
        if node.type not in ("identifier", "type_identifier") or not (text.isidentifier() and text.isascii()):
            raise self._refuse(node)
        return text

    def _type(self, node: Syntax, field: str = "type") -> str:
        declared = node.child_by_field_name(field)
        return self._name(declared) if declared else ""

    def _words(self, node: Syntax, *fields: str) -> set[str]:
        """The keywords, modifiers and annotations of a definition, which has no other parts than `fields`."""
        words: set[str] = set()
        for index, child in enumerate(node.children):
            text = self._text(child) if child.type in ("modifiers", "annotation") else child.type
            if child.type == "modifiers" and not _MODIFIERS.issuperset(text.split()):
                raise unsupported(self._span(child), f"the modifier `{text}`")
            if child.type in ("modifiers", "annotation") or not child.is_named:
                words.update(text.split())
            elif child.type not in _IGNORED and node.field_name_for_child(index) not in fields:
                raise self._refuse(child)
        if refused := words & {"case", "implicit", "using", "inline"}:
            raise unsupported(self._span(node), f"the modifier `{min(refused)}`")
        return words

    def _parameters(self, node: Syntax, field: str) -> tuple[Member, ...]:
        lists = node.children_by_field_name(field)
        if len(lists) > 1:
            raise unsupported(self._span(lists[1]), "a second list of parameters")
        found = []
        for parameter in _parts(lists[0] if lists else None):
            if parameter.type not in ("parameter", "class_parameter"):
                raise self._refuse(lists[0])
            if parameter.child_by_field_name("default_value"):
                raise unsupported(self._span(parameter), "a default argument")
            kind = "var" if "var" in self._words(parameter, "name", "type") else "val"
            name, type = (
                self._name(self._field(parameter, "name")),
                self._name(self._field(parameter, "type")),
            )
            found.append(Member(kind, name, self._span(parameter), type))
        return tuple(found)

    def declaration(self, node: Syntax) -> Class:
        if node.type not in ("class_definition", "object_definition"):
            raise self._refuse(node)
        self._words(node, "name", "class_parameters", "body")
        name, parameters = self._field(node, "name"), self._parameters(node, "class_parameters")
        members, body = list(parameters), []
        for part in _parts(node.child_by_field_name("body")):
            if part.type == "function_definition":
                members.append(self._method(part))
                continue
            statement = self._expression(part)
            if statement.op in ("val", "var", "lazy"):
                members.append(
                    Member(statement.op, statement.name, statement.span, statement.type, statement.args[0])
                )
            if statement.op != "lazy":
                body.append(
                    statement._replace(op="initialise") if statement.op in ("val", "var") else statement
                )
        named: dict[str, Member] = {}
        for member in members:
            if named.setdefault(member.name, member) is not member:
                raise unsupported(member.span, f"a second member `{member.name}`")
        is_object = node.type == "object_definition"
        return Class(self._name(name), self._span(name), is_object, parameters, named, tuple(body))

    def _method(self, node: Syntax) -> Member:
        words = self._words(node, "name", "parameters", "return_type", "body")
        kind = "pure" if "@pure" in words else "predicate" if "@predicate" in words else "method"
        name, type = self._field(node, "name"), self._type(node, "return_type")
        if self._text(name) in ("this", "equals"):
            raise unsupported(self._span(name), f"`def {self._text(name)}`")
        if not type and "=" in words and kind != "predicate":
            raise unsupported(self._span(name), "a method without a declared result type")
        type = type or ("Boolean" if kind == "predicate" else "Unit")
        body, parameters = self._expression(self._field(node, "body")), self._parameters(node, "parameters")
        return Member(kind, self._name(name), self._span(name), type, body, parameters)

    def _children(self, node: Syntax, *fields: str) -> tuple[Node, ...]:
        return tuple(self._expression(self._field(node, field)) for field in fields)

    def _all(self, node: Syntax | None) -> tuple[Node, ...]:
        return tuple(self._expression(part) for part in _parts(node))

    def _expression(self, node: Syntax) -> Node:
        kind, span = node.type, self._span(node)
        if kind in ("integer_literal", "boolean_literal", "null_literal", "unit"):
            return Node(kind.removesuffix("_literal"), span, name=self._text(node))
        if kind == "wildcard":
            return Node("name", span, name="_")
        if kind == "identifier":
            return (
                Node("this", span)
                if self._text(node) == "this"
                else Node("name", span, name=self._name(node))
            )
        if kind == "parenthesized_expression":
            return self._all(node)[0]
        if kind == "field_expression":
            return Node(".", span, self._children(node, "value"), self._name(self._field(node, "field")))
        if kind == "generic_function" and self._text(self._field(node, "function")) == "result":
            return Node("name", span, name="result")
        if kind == "call_expression":
            given = self._field(node, "arguments")
            arguments = self._all(given) if given.type == "arguments" else (self._expression(given),)
            return Node("apply", span, self._children(node, "function") + arguments)
        if kind == "instance_expression":
            type, *rest = _parts(node)
            if [part.type for part in rest] not in ([], ["arguments"]):
                raise self._refuse(rest[-1])
            return Node("new", span, self._all(rest[0] if rest else None), type=self._name(type))
        if kind == "prefix_expression" and node.children[0].type in ("!", "-"):
            return Node("!" if node.children[0].type == "!" else "neg", span, self._all(node))
        if kind == "infix_expression":
            return self._infix(node)
        if kind == "lambda_expression" and len(parts := _parts(node)) == 2:
            return Node("lambda", span, (self._expression(parts[1]),), self._name(parts[0]))
        return self._statement(node)

    def _statement(self, node: Syntax) -> Node:
        kind, span = node.type, self._span(node)
        if kind in ("block", "indented_block"):
            return Node("block", span, self._all(node))
        if kind in ("val_definition", "var_definition"):
            op = "lazy" if "lazy" in self._words(node, "pattern", "type", "value") else kind[:3]
            name = self._name(self._field(node, "pattern"))
            return Node(op, span, self._children(node, "value"), name, self._type(node))
        if kind == "assignment_expression":
            return Node("=", span, self._children(node, "left", "right"))
        if kind == "if_expression":
            last = self._children(node, "alternative") if node.child_by_field_name("alternative") else ()
            return Node("if", span, self._children(node, "condition", "consequence") + last)
        if kind == "while_expression":
            return Node("while", span, self._children(node, "condition", "body"))
        if kind == "return_expression":
            return Node("return", span, self._all(node))
        raise self._refuse(node)

    def _chain(self, node: Syntax) -> list[Syntax]:
        if node.type != "infix_expression":
            return [node]
        left, operator, right = (self._field(node, field) for field in ("left", "operator", "right"))
        return [*self._chain(left), operator, *self._chain(right)]

    def _infix(self, node: Syntax) -> Node:
        """Groups a chain of operators by Scala's rules, which not every release of the grammar applies."""
        chain = self._chain(node)
        for operator in chain[1::2]:
            if self._text(operator) not in _POWERS:
                raise unsupported(self._span(operator), f"the operator `{self._text(operator)}`")
        return self._grouped(chain)

    def _grouped(self, chain: list[Syntax]) -> Node:
        if len(chain) == 1:
            return self._expression(chain[0])
        loosest = min(range(len(chain) - 2, 0, -2), key=lambda index: _POWERS[self._text(chain[index])])
        op, span = self._text(chain[loosest]), Span(self._source, chain[0].start_byte, chain[-1].end_byte)
        left, right = self._grouped(chain[:loosest]), self._grouped(chain[loosest + 1 :])
        if op == "ensuring":
            return Node("apply", span, (Node(".", span, (left,), op), right))
        if _POWERS[op] == 0:
            return Node("=", span, (left, Node(op[0], span, (left, right))), op)
        return Node(_SYNONYMS.get(op, op), span, (left, right))
