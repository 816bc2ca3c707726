"""Ghost code is compiled along with the rest, so it must leave the real program's runs as they are.

It may declare variables, assign to those, branch, and place labels. Baudin and others, "ACSL: ANSI/ISO C
specification language", on ghost statements.
"""

from __future__ import annotations

from bisect import bisect_right

from heapwright.forms.types import ARRAY, FLOAT, INTEGER, POINTER
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.attributes import cleanup_of
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.types import Types
from heapwright.frontends.c.unit import Unit
from heapwright.frontends.comments import comment_spans
from heapwright.result import Position
from heapwright.syntax.source import Source

_LABELS = (tree.LABEL, tree.CASE, tree.DEFAULT)
_JUMPS = (tree.GOTO, tree.CONTINUE, tree.BREAK, tree.RETURN, tree.CASE, tree.DEFAULT)
_FORBIDDEN = {
    **dict.fromkeys(_JUMPS, "ghost code may change where the real program goes"),
    **dict.fromkeys((tree.WHILE, tree.DO, tree.FOR), "a ghost loop is not shown to end"),
    **dict.fromkeys((tree.CALL, tree.ASM), "a call in ghost code is not shown to be harmless"),
}
_STEPS = ("x++", "x--", "++x", "--x")


def interference(unit: Unit, types: Types, nodes: list[Node]) -> tuple[str, Position] | None:
    """The first way in which ghost code may change a run of the function whose tree this is."""
    if not any("ghost" in text for text in unit.texts.values()):
        return None
    ghosts = _Ghosts(unit, types, nodes)
    if ghosts.has(nodes[0]):
        return None  # No call of a ghost function gets past this check.
    return ghosts.fault(nodes[0])


class _Ghosts:
    def __init__(self, unit: Unit, types: Types, nodes: list[Node]) -> None:
        self._unit = unit
        self._types = types
        self._locals = {node.identity for node in nodes if node.kind == tree.VARIABLE}
        self._edges: dict[str, list[tuple[int, int]]] = {}  #: by file, where comments start and end

    def _is_ghost(self, position: Position) -> bool:
        """All code that stands in a comment is ghost code."""
        if position.file not in self._edges:
            source = Source(position.file, self._unit.texts.get(position.file, ""))
            edges = [source.position(offset) for span in comment_spans(source.text) for offset in span]
            self._edges[position.file] = [(edge.line, edge.column) for edge in edges]
        return bisect_right(self._edges[position.file], (position.line, position.column)) % 2 == 1

    def has(self, node: Node) -> bool:
        return self._is_ghost(self._unit.position(node.cursor))

    def fault(self, root: Node) -> tuple[str, Position] | None:
        # With each node: whether its parent is ghost code, and whether it is a whole statement of a block.
        waiting = [(root, False, True)]
        while waiting:
            node, is_in_ghost, is_statement = waiting.pop()
            is_ghost = self.has(node)
            is_split = is_ghost != self._is_ghost(self._unit.end_position(node.cursor))
            if (is_split and node.kind not in _LABELS) or (
                is_ghost != is_in_ghost and (is_in_ghost or not is_statement)
            ):
                reason = "ghost code is part of a real statement"
            else:
                reason = self._in_ghost(node) if is_ghost else self._in_real(node)
            if reason:
                return reason, self._unit.position(node.cursor)
            is_label = node.kind in _LABELS
            holds_statements = node.kind == tree.BLOCK or (is_label and is_statement)
            for child in reversed(node.children):
                if (
                    child.kind in (tree.VARIABLE, tree.PARAMETER)
                    or tree.UNEXPOSED <= child.kind <= tree.DECLARATIONS
                ):
                    waiting.append((child, is_in_ghost if is_label else is_ghost, holds_statements))
        return None

    def _names_ghost(self, node: Node) -> bool:
        return node.kind == tree.NAME and self._is_ghost(
            self._unit.name_position(clang.referenced(node.cursor))
        )

    def _in_real(self, node: Node) -> str:
        return f"real code uses the ghost `{node.name}`" if self._names_ghost(node) else ""

    def _in_ghost(self, node: Node) -> str:
        if node.kind == tree.COMPOUND_ASSIGNMENT or node.operator in ("=", *_STEPS):
            return self._written(node.children[0])
        is_call = node.kind == tree.VARIABLE and cleanup_of(node.cursor)
        return _FORBIDDEN.get(tree.CALL if is_call else node.kind, "")

    def _kind(self, node: Node) -> str:
        return self._types.of(node.cursor).kind

    def _written(self, target: Node) -> str:
        holder = target.core()
        while holder.kind in (tree.MEMBER, tree.SUBSCRIPT) and holder.children:
            inner = holder.children[0].core()
            if (
                (self._kind(inner) != ARRAY)
                if holder.kind == tree.SUBSCRIPT
                else (self._kind(inner) == POINTER)
            ):
                break
            holder = inner
        if not self._names_ghost(holder):
            return "ghost code writes to what may belong to the real program"
        is_local = clang.referenced(holder.cursor).declaration in self._locals
        if not is_local and self._kind(target) not in (INTEGER, FLOAT):
            return "a pointer in a global ghost could hide a leak"
        return ""
