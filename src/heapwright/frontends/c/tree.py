"""libclang's syntax tree as Python objects, read in one visit."""

from __future__ import annotations

from typing import Final

from heapwright.forms.types import Type
from heapwright.frontends.c import clang, internals
from heapwright.frontends.c.clang import Cursor
from heapwright.result import Position

# Cursor kinds.
UNEXPOSED_DECLARATION: Final = 1
STRUCT_DECLARATION: Final = 2
UNION_DECLARATION: Final = 3
ENUM_DECLARATION: Final = 5
ENUMERATOR: Final = 7
FUNCTION_DECLARATION: Final = 8
VARIABLE: Final = 9
PARAMETER: Final = 10
TYPEDEF: Final = 20
MEMBER_DESIGNATOR: Final = 47
UNEXPOSED: Final = 100
NAME: Final = 101
MEMBER: Final = 102
CALL: Final = 103
INTEGER_LITERAL: Final = 106
FLOAT_LITERAL: Final = 107
IMAGINARY_LITERAL: Final = 108
STRING_LITERAL: Final = 109
CHARACTER_LITERAL: Final = 110
PARENTHESES: Final = 111
UNARY: Final = 112
SUBSCRIPT: Final = 113
BINARY: Final = 114
COMPOUND_ASSIGNMENT: Final = 115
CONDITIONAL: Final = 116
CAST: Final = 117
COMPOUND_LITERAL: Final = 118
INITIALISER_LIST: Final = 119
LABEL_ADDRESS: Final = 120
STATEMENT_EXPRESSION: Final = 121
GENERIC_SELECTION: Final = 122
BOOL_LITERAL: Final = 130
NULLPTR: Final = 131
SIZEOF: Final = 136
ATTRIBUTED: Final = 200
LABEL: Final = 201
BLOCK: Final = 202
CASE: Final = 203
DEFAULT: Final = 204
IF: Final = 205
SWITCH: Final = 206
WHILE: Final = 207
DO: Final = 208
FOR: Final = 209
GOTO: Final = 210
COMPUTED_GOTO: Final = 211
CONTINUE: Final = 212
BREAK: Final = 213
RETURN: Final = 214
ASM: Final = 215
EMPTY: Final = 230
DECLARATIONS: Final = 231
MACRO_DEFINITION: Final = 501
STATIC_ASSERTION: Final = 602
_BIT_CAST: Final = 280
_FIRST_REFERENCE: Final = 40
_FIRST_OTHER: Final = 350

_BINARY: Final = "? ? ? * / % + - << >> ? < > <= >= == != & ^ | && || = * / % + - << >> & ^ | ,".split()  # noqa: SIM905
_UNARY: Final = "? x++ x-- ++x --x & * + - ~ ! __real__ __imag__ __extension__ ?".split()  # noqa: SIM905
_WRAPPERS: Final = (internals.PREDEFINED, internals.TEMPORARY, internals.FULL_EXPRESSION)
_WRITING: Final = ("=", "x++", "x--", "++x", "--x")


class Node:
    """`identity` tells declarations, and statements, from each other."""

    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.kind: int = cursor.kind
        self.identity: int = _identity(cursor)
        self.children: list[Node] = []
        #: Of a compound assignment, without its `=`.
        self.operator = ""
        self.form = 0  #: which of the classes in `internals` an unexposed node has
        self.position: Position | None = None  #: once it has been asked for
        self.type: Type | None = None  #: likewise
        self._has_effect: bool | None = None
        if self.kind == UNEXPOSED or self.kind == ATTRIBUTED:
            self.form = internals.class_of(cursor)
        elif self.kind == BINARY or self.kind == COMPOUND_ASSIGNMENT:
            self.operator = _BINARY[clang.binary_operator(cursor)]
        elif self.kind == UNARY:
            self.operator = _UNARY[clang.unary_operator(cursor)]

    @property
    def name(self) -> str:
        return clang.text(clang.spelling(self.cursor))

    @property
    def is_expression(self) -> bool:
        return UNEXPOSED <= self.kind < ATTRIBUTED or self.kind == _BIT_CAST

    @property
    def initialiser(self) -> Node | None:
        """Of a variable."""
        return self.children[-1] if self.children and clang.initialiser(self.cursor).statement else None

    @property
    def has_effect(self) -> bool:
        """Whether it may change anything, other than by taking an input."""
        if self._has_effect is None:
            self._has_effect = self._acts() or any(child.has_effect for child in self.children)
        return self._has_effect

    def _acts(self) -> bool:
        if self.kind == CALL:
            return not self.children[0].core().name.startswith("__VERIFIER_nondet")
        is_writing = self.kind in (COMPOUND_ASSIGNMENT, STATEMENT_EXPRESSION) or self.operator in _WRITING
        return is_writing or self.form in (internals.VA_ARG, internals.ATOMIC)

    def bare(self) -> Node:
        """Without parentheses. A choice by the compiler is what it chooses, and `__func__` a string."""
        node = self
        while True:
            if node.kind == PARENTHESES or node.operator == "__extension__":
                node = node.children[0]
            elif node.kind == GENERIC_SELECTION:
                node = node.children[internals.generic_choice(node.cursor)]
            elif node.form == internals.CHOOSE:
                node = node.children[1 if internals.chooses_first(node.cursor) else 2]
            elif node.form in _WRAPPERS and node.children:
                node = node.children[0]
            else:
                return node

    def core(self) -> Node:
        """As `bare`, and without implicit conversions."""
        node = self.bare()
        while node.form == internals.CONVERSION:
            node = node.children[0].bare()
        return node


def _identity(cursor: Cursor) -> int:
    return (cursor.statement if UNEXPOSED <= cursor.kind < _FIRST_OTHER else cursor.declaration) or 0


def read_tree(cursor: Cursor) -> tuple[list[Node], int]:
    """All nodes from `cursor` down, the root first, and the depth of the tree."""
    nodes = [Node(cursor)]
    path = nodes.copy()
    depth = 1

    def visit(child: Cursor, parent: Cursor, _: object) -> int:
        nonlocal depth
        above = _identity(parent)
        while len(path) > 1 and path[-1].identity != above:
            path.pop()
        node = Node(child)
        if node.identity == above and node.kind == path[-1].kind:
            return clang.RECURSE  # libclang shows the wrapper of a constant expression as that expression.
        path[-1].children.append(node)
        if node.kind < _FIRST_REFERENCE or UNEXPOSED <= node.kind < _FIRST_OTHER:
            path.append(node)
        nodes.append(node)
        depth = max(depth, len(path))
        return clang.RECURSE

    clang.visit_children(cursor, clang.Visitor(visit), None)
    return nodes, depth


def children_of(cursor: Cursor) -> list[Cursor]:
    found: list[Cursor] = []

    def visit(child: Cursor, parent: Cursor, _: object) -> int:
        found.append(child)
        return clang.CONTINUE

    clang.visit_children(cursor, clang.Visitor(visit), None)
    return found
