"""The names that a piece of C declares in the scope around it. A tag is spelt as in `struct node`."""

from __future__ import annotations

from collections.abc import Iterator

from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.clang import Cursor
from heapwright.frontends.c.tree import Node

TAGS = {tree.STRUCT_DECLARATION: "struct ", tree.UNION_DECLARATION: "union ", tree.ENUM_DECLARATION: "enum "}
_ORDINARY = (tree.VARIABLE, tree.TYPEDEF, tree.ENUMERATOR, tree.FUNCTION_DECLARATION)
_NO_LINKAGE = 1
_OWN_SCOPES = (tree.BLOCK, tree.IF, tree.SWITCH, tree.WHILE, tree.DO, tree.FOR, tree.PARAMETER)


def has_linkage(declaration: Cursor) -> bool:
    return bool(clang.linkage(declaration) > _NO_LINKAGE)


def declared_by(node: Node) -> Iterator[tuple[str, Cursor]]:
    """An enumerator or a tag may be declared deep inside, as in a struct or a cast."""
    waiting = [node]
    for each in waiting:
        if each.kind in TAGS or each.kind in _ORDINARY:
            yield TAGS.get(each.kind, "") + each.name, each.cursor
        if each.kind not in _OWN_SCOPES:
            waiting += each.children


def declared_in_file(declarations: list[Cursor]) -> dict[str, Cursor]:
    """At file scope a name has one meaning, however often it is declared."""
    found = {}
    waiting = list(declarations)
    for cursor in waiting:
        if cursor.kind in TAGS or cursor.kind in _ORDINARY:
            found[TAGS.get(cursor.kind, "") + clang.text(clang.spelling(cursor))] = cursor
        is_own = cursor.kind in TAGS and not clang.in_system_header(clang.location(cursor))
        if is_own or cursor.kind == tree.ENUM_DECLARATION:
            waiting += tree.children_of(cursor)
    return found
