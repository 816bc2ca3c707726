"""Ghost code is compiled along with the rest, so it must leave the real program's runs as they are.

It may declare variables, assign to those, branch, place labels and call ghost functions, and it must end.
Baudin and others, "ACSL: ANSI/ISO C specification language", on ghost statements.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from heapwright.forms.commands import Annotation
from heapwright.forms.types import ARRAY, FLOAT, INTEGER, POINTER
from heapwright.frontends.c import clang, internals, tree
from heapwright.frontends.c.attributes import cleanup_of
from heapwright.frontends.c.clang import Cursor
from heapwright.frontends.c.declared import has_linkage
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.types import Types
from heapwright.frontends.c.unit import Unit
from heapwright.frontends.comments import (
    comment_spans,
    directive_spans,
    for_compiler,
    is_nested,
    with_ghosts_hidden,
    word_after,
)
from heapwright.result import GaveUp, Position
from heapwright.syntax.source import Source

_LABELS = (tree.LABEL, tree.CASE, tree.DEFAULT)
_LOOPS = (tree.WHILE, tree.DO, tree.FOR)
_JUMPS = (tree.GOTO, tree.CONTINUE, tree.BREAK, tree.RETURN, tree.CASE, tree.DEFAULT)
_STEPS = ("x++", "x--", "++x", "--x")
_TYPE_NAME = 43  # the kind of cursor
_LINKED = (tree.VARIABLE, tree.FUNCTION_DECLARATION)


def _may_have_ghosts(unit: Unit) -> bool:
    return any("ghost" in text for text in unit.texts.values())


def check_file_scope(unit: Unit) -> None:
    """The real declarations must be those that a compiler finds, to which ghost code is a comment."""
    if not _may_have_ghosts(unit):
        return
    texts = {name: for_compiler(text) for name, text in unit.texts.items()}
    hidden = {name: for_compiler(with_ghosts_hidden(text)) for name, text in unit.texts.items()}
    changed = [name for name in texts if texts[name] != hidden[name]]
    if not changed:
        return
    for name in changed:
        if uncovered := _directives(Source(name, texts[name])) - _directives(Source(name, hidden[name])):
            raise GaveUp("a directive in ghost code may change the real program", min(uncovered))
    real, places = unit.rewritten(hidden), _Places(unit)
    printed = set(map(clang.pretty, _own_data(real)))
    for cursor in _own_data(unit):
        if not places.declares_ghost(cursor) and clang.pretty(cursor) not in printed:
            raise GaveUp("ghost code is part of a real declaration", unit.position(cursor))
    for cursor in unit.declarations:
        is_prototype = cursor.kind == tree.FUNCTION_DECLARATION and not clang.is_definition(cursor)
        is_real = is_prototype and not places.declares_ghost(cursor)
        if is_real and (stray := places.stray_ghost(cursor, clang.parameters(cursor))):
            raise GaveUp("ghost code is part of a real declaration", stray)
    names = {Node(cursor).name for cursor in real.declarations if cursor.kind in _LINKED}
    for cursor in (cursor for cursor in unit.declarations if cursor.kind in _LINKED):
        if (name := Node(cursor).name) in names and places.declares_ghost(cursor):
            raise GaveUp(f"`{name}` is declared both as a ghost and as real", unit.position(cursor))


def is_ghost(unit: Unit, declaration: Cursor) -> bool:
    return unit.is_annotated and _may_have_ghosts(unit) and _Places(unit).declares_ghost(declaration)


def _directives(source: Source) -> set[Position]:
    return {source.position(start) for start, _ in directive_spans(source.text)}


def _own_data(unit: Unit) -> Iterator[Cursor]:
    """The declarations of types and variables, outside system headers."""
    for cursor in unit.declarations:
        is_data = cursor.kind < tree.UNEXPOSED and cursor.kind != tree.FUNCTION_DECLARATION
        if is_data and not clang.in_system_header(clang.location(cursor)):
            yield cursor


def interference(
    unit: Unit, types: Types, nodes: list[Node], ending: set[int], contracts: dict[str, list[Annotation]]
) -> tuple[str, Position] | None:
    """The first way in which ghost code may change a run of the function whose tree this is.

    `ending` are the loops that have a ghost variant, by their identities.
    """
    if not _may_have_ghosts(unit):
        return None
    return _Ghosts(unit, types, nodes, ending, contracts).fault()


@lru_cache(16)
def _ghost_code(file: str, text: str) -> list[tuple[Position, Position]]:
    """The start and the end of each comment of which a compiler is given some part as code."""
    if "ghost" not in text:
        return []
    source = Source(file, text)
    return [
        (source.position(start), source.position(end))
        for start, end in comment_spans(text)
        if word_after(for_compiler(text[start:end]), 0).strip()
    ]


class _Visit(NamedTuple):
    node: Node
    is_in_ghost: bool  #: its parent is ghost code
    may_be_ghost: bool  #: it is a whole statement of a block, a parameter, or an argument for a ghost one
    exits: tuple[int, ...]  #: the kinds of jump that stay inside ghost code here


class _Places:
    """Tells ghost code from real code by where it stands."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._edges: dict[str, list[tuple[int, int]]] = {}  #: by file, where comments start and end

    def _is_ghost(self, position: Position) -> bool:
        """All code that stands in a comment is ghost code."""
        if position.file not in self._edges:
            source = Source(position.file, self._unit.texts.get(position.file, ""))
            edges = [source.position(offset) for span in comment_spans(source.text) for offset in span]
            self._edges[position.file] = [(edge.line, edge.column) for edge in edges]
        return bisect_right(self._edges[position.file], (position.line, position.column)) % 2 == 1

    def stray_ghost(self, whole: Cursor, parts: list[Cursor]) -> Position | None:
        """Where ghost code inside `whole` is none of these parts of it, as a type specifier or a `*` is."""
        unit = self._unit
        first, last = unit.position(whole), unit.end_position(whole)
        pieces = [p for p in _ghost_code(first.file, unit.texts.get(first.file, "")) if first < p[1]]
        pieces = [p for p in pieces if p[0] < last]
        spans = [(unit.position(part), unit.end_position(part)) for part in parts] if pieces else []
        ghosts = [(start, end) for start, end in spans if self._is_ghost(start)]
        strays = (a for a, b in pieces if not any(start < b and a < end for start, end in ghosts))
        return next(strays, None)

    def has(self, node: Node) -> bool:
        return self._is_ghost(self._unit.position(node.cursor))

    def declares_ghost(self, declaration: Cursor) -> bool:
        return self._is_ghost(self._unit.name_position(declaration))


class _Ghosts(_Places):
    def __init__(
        self,
        unit: Unit,
        types: Types,
        nodes: list[Node],
        ending: set[int],
        contracts: dict[str, list[Annotation]],
    ) -> None:
        super().__init__(unit)
        self._types = types
        self._root = nodes[0]
        self._ending = ending
        self._contracts = contracts
        self._locals = {node.identity for node in nodes if node.kind in (tree.VARIABLE, tree.PARAMETER)}

    def fault(self) -> tuple[str, Position] | None:
        is_ghost = self.has(self._root)
        exits = (tree.RETURN, tree.CASE, tree.DEFAULT) if is_ghost else ()
        waiting = [_Visit(self._root, is_ghost, True, exits)]
        seen = []
        while waiting:
            visit = waiting.pop()
            seen.append(visit.node.cursor)
            node, is_ghost = visit.node, self.has(visit.node)
            is_split = is_ghost != self._is_ghost(self._unit.end_position(node.cursor))
            ends_in_ghost = node.kind in _LABELS or (not is_ghost and self._ends_in_ghost_call(node))
            if (is_split and not ends_in_ghost) or (
                is_ghost != visit.is_in_ghost and (visit.is_in_ghost or not visit.may_be_ghost)
            ):
                reason = "ghost code is part of a real statement"
            else:
                reason = self._in_ghost(node, visit.exits) if is_ghost else self._in_real(node)
            if reason:
                return reason, self._unit.position(node.cursor)
            waiting += reversed(list(self._below(visit, is_ghost)))
        stray = self.stray_ghost(self._root.cursor, seen)
        return stray and ("ghost code is part of a real statement", stray)

    def _below(self, visit: _Visit, is_ghost: bool) -> Iterator[_Visit]:
        node, exits = visit.node, visit.exits
        is_label = node.kind in _LABELS
        holds_statements = node.kind == tree.BLOCK or (is_label and visit.may_be_ghost)
        if is_ghost and node.kind in _LOOPS:
            exits += (tree.BREAK, tree.CONTINUE)
        elif is_ghost and node.kind == tree.SWITCH:
            exits += (tree.BREAK, tree.CASE, tree.DEFAULT)
        for child in node.children:
            if child.kind <= _TYPE_NAME or tree.UNEXPOSED <= child.kind <= tree.DECLARATIONS:
                is_given = child.kind == tree.PARAMETER or (
                    node.kind == tree.CALL and child is not node.children[0]
                )
                yield _Visit(
                    child, visit.is_in_ghost if is_label else is_ghost, holds_statements or is_given, exits
                )

    def _ends_in_ghost_call(self, node: Node) -> bool:
        """Whether its last character is the bracket behind the ghost arguments of a real call."""
        end = self._unit.end_position(node.cursor)
        while node.kind != tree.CALL and node.children:
            node = node.children[-1]
        return node.kind == tree.CALL and not self.has(node) and self._unit.end_position(node.cursor) == end

    def _names_ghost(self, node: Node) -> bool:
        return node.kind in (tree.NAME, _TYPE_NAME) and self.declares_ghost(clang.referenced(node.cursor))

    def _in_real(self, node: Node) -> str:
        if node.kind == tree.CALL:
            callee = self._callee(node)
            declared = clang.parameters(callee) if callee is not None else []
            wanted = [index for index, parameter in enumerate(declared) if self.declares_ghost(parameter)]
            if wanted != [index for index, argument in enumerate(node.children[1:]) if self.has(argument)]:
                return "the ghost arguments of this call are not those of its ghost parameters"
        return f"real code uses the ghost `{node.name}`" if self._names_ghost(node) else ""

    def _in_ghost(self, node: Node, exits: tuple[int, ...]) -> str:
        if node.kind == tree.COMPOUND_ASSIGNMENT or node.operator in ("=", *_STEPS):
            return self._written(node.children[0])
        if node.kind in _JUMPS and node.kind not in exits:
            return "ghost code may change where the real program goes"
        if node.kind in _LOOPS and node.identity not in self._ending:
            return "a ghost loop is not shown to end; give it a `/@ loop variant ...; @/`"
        if node.kind == tree.CALL:
            return self._called(self._callee(node))
        if node.kind in _LINKED and node is not self._root and has_linkage(node.cursor):
            return f"this declaration in ghost code may name a real `{node.name}`"
        is_call = node.kind == tree.ASM or node.form in (internals.ATOMIC, internals.VA_ARG)
        is_call = is_call or (node.kind == tree.VARIABLE and bool(cleanup_of(node.cursor)))
        return "a call in ghost code is not shown to be harmless" if is_call else ""

    def _callee(self, call: Node) -> Cursor | None:
        """Its definition, if this file has that."""
        named = call.children[0].core()
        if named.kind != tree.NAME or clang.referenced(named.cursor).kind != tree.FUNCTION_DECLARATION:
            return None
        declaration: Cursor = self._unit.functions.get(named.name) or clang.referenced(named.cursor)
        return declaration

    def _called(self, callee: Cursor | None) -> str:
        """A ghost contract promises an end. Without one, only what lies before the caller is called."""
        if callee is None or not self.declares_ghost(callee):
            return "ghost code calls what is no ghost function"
        contract = self._contracts.get(clang.text(clang.spelling(callee)), [])
        if not all(map(is_nested, contract)):
            return "the contract of a ghost function must be written as `/@ ... @/`"
        end, start = self._unit.end_position(callee), self._unit.position(self._root.cursor)
        is_earlier = clang.is_definition(callee) and (end.file != start.file or end < start)
        return (
            "" if contract or is_earlier else "a ghost call is not shown to end; give the callee a contract"
        )

    def _kind(self, node: Node) -> str:
        """A parameter that is written as an array is a pointer."""
        kind = self._types.of(node.cursor).kind
        is_parameter = node.kind == tree.NAME and clang.referenced(node.cursor).kind == tree.PARAMETER
        return POINTER if kind == ARRAY and is_parameter else kind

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
