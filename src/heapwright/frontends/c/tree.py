"""libclang's syntax tree as Python objects, read in one visit."""

from __future__ import annotations

from typing import Final

from heapwright.frontends.c import clang
from heapwright.frontends.c.clang import Cursor

# Cursor kinds.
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
CONTINUE: Final = 212
BREAK: Final = 213
RETURN: Final = 214
ASM: Final = 215
EMPTY: Final = 230
DECLARATIONS: Final = 231
MACRO_DEFINITION: Final = 501
_FIRST_REFERENCE: Final = 40
_FIRST_OTHER: Final = 300

_BINARY: Final = "? ? ? * / % + - << >> ? < > <= >= == != & ^ | && || = * / % + - << >> & ^ | ,".split()  # noqa: SIM905
_UNARY: Final = "? x++ x-- ++x --x & * + - ~ ! ? ? __extension__ ?".split()  # noqa: SIM905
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
        if self.kind == BINARY or self.kind == COMPOUND_ASSIGNMENT:
            self.operator = _BINARY[clang.binary_operator(cursor)]
        elif self.kind == UNARY:
            self.operator = _UNARY[clang.unary_operator(cursor)]

    @property
    def name(self) -> str:
        return clang.text(clang.spelling(self.cursor))

    @property
    def is_expression(self) -> bool:
        return UNEXPOSED <= self.kind < ATTRIBUTED

    @property
    def has_effect(self) -> bool:
        """Whether it may change anything, other than by taking an input."""
        if self.kind == CALL and not self.children[0].core().name.startswith("__VERIFIER_nondet"):
            return True
        if self.kind in (COMPOUND_ASSIGNMENT, STATEMENT_EXPRESSION) or self.operator in _WRITING:
            return True
        return any(child.has_effect for child in self.children)

    def bare(self) -> Node:
        """Without parentheses."""
        node = self
        while node.kind == PARENTHESES or node.operator == "__extension__":
            node = node.children[0]
        return node

    def core(self) -> Node:
        """Without parentheses and implicit conversions."""
        node = self.bare()
        while node.kind == UNEXPOSED and len(node.children) == 1:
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
