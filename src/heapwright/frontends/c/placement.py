"""Places the annotations of a function's body in its code, each with the names that are in scope there.

An annotation between statements is checked at that point. One inside an expression, as in
`return n /*@ assert n > 0; */;`, is checked at the last sequence point, if no side effect may lie
between the two. Any other makes the function `unknown`, and so does one whose place is never lowered.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from heapwright.forms.commands import Annotation, Mark, Unmodelled
from heapwright.frontends.acsl.subjects import has_variant
from heapwright.frontends.acsl.tokens import DECLARED, scan
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.annotations import Annotations
from heapwright.frontends.c.clang import Cursor
from heapwright.frontends.c.declared import declared_by
from heapwright.frontends.c.ghosts import interference
from heapwright.frontends.c.operands import OperandLowering
from heapwright.frontends.c.tree import Node
from heapwright.frontends.comments import is_about_loop, is_contract, is_nested
from heapwright.result import Position

_BEFORE, _AFTER, _HEAD = "before", "after", "head"
_END = "end"  # of a statement that has a contract
_LOOPS = (tree.WHILE, tree.DO, tree.FOR)
_JUMPS = (tree.RETURN, tree.GOTO, tree.BREAK, tree.CONTINUE)
_BETWEEN_OPERANDS = (")", "]", ",", "?", ":", "&", "|")


class _Anchor(NamedTuple):
    side: str
    node: Node
    visible: dict[str, Cursor]  #: the declarations of the function that are in scope


class Placement:
    """The lowering calls `before`, `after` and `at_head` as it goes, and `close` when it has finished."""

    def __init__(self, annotations: Annotations, lowering: OperandLowering, body: Node) -> None:
        self._annotations = annotations
        self._lowering = lowering
        self._unit = lowering.unit
        definition = next(
            c for c in self._unit.functions.values() if c.declaration == body.cursor.declaration
        )
        self._nodes = tree.read_tree(definition)[0]
        self._span: Callable[[Node], tuple[Position, Position]] = cache(self._measure)
        self._anchored: dict[tuple[str, int], list[tuple[Annotation, dict[str, Cursor]]]] = {}
        self._unplaced: dict[Position, None] = {}
        root = self._nodes[0]
        heading = [
            *root.children,
            *(c for p in root.children if p.kind == tree.PARAMETER for c in p.children),
        ]
        outermost = {name: cursor for part in heading for name, cursor in declared_by(part)}
        outermost |= {Node(cursor).name: cursor for cursor in clang.parameters(root.cursor)}
        for comment in annotations.inner.get(root.name, []):
            self._unplaced[comment.position] = None
            for side, node, visible in self._anchors(comment, [body], outermost):
                self._anchored.setdefault((side, node.identity), []).append((comment, visible))

    def before(self, node: Node) -> None:
        annotations = self._take(_BEFORE, node)
        for annotation in annotations:
            annotation.starts_contract = (_END, node.identity) in self._anchored and is_contract(annotation)
        self._mark(annotations)

    def after(self, statement: Node) -> None:
        ends, variables = self._take(_END, statement), self._lowering.variables
        for annotation in ends:
            for name, cursor in declared_by(statement):
                if cursor.declaration in variables:
                    annotation.scope[DECLARED + name] = variables[cursor.declaration]
        self._mark(ends + self._take(_AFTER, statement))

    def at_head(self, loop: Node) -> list[Annotation]:
        return self._take(_HEAD, loop)

    def close(self) -> None:
        ending = {
            identity
            for (side, identity), anchored in self._anchored.items()
            if side == _HEAD and any(is_nested(c) and has_variant(scan(c)) for c, _ in anchored)
        }
        obstacle = interference(
            self._unit, self._lowering.types, self._nodes, ending, self._annotations.contracts
        )
        for position in self._unplaced:
            reason = "an annotation at this place is not modelled; put it between two statements"
            obstacle = obstacle or (reason, position)
        if obstacle:
            command = Unmodelled(obstacle[0])
            command.position = obstacle[1]
            self._lowering.function.code = [command]

    def _take(self, side: str, node: Node) -> list[Annotation]:
        """With a `calls` comes an empty annotation, which stands where its statement ends."""
        taken = []
        for comment, visible in self._anchored.get((side, node.identity), ()):
            self._unplaced.pop(comment.position, None)
            taken.append(self._annotations.resolved(comment, visible, self._lowering.variables))
            if side in (_BEFORE, _HEAD) and any(token.text == "calls" for token in scan(comment)):
                taken.append(Annotation("", self._span(node)[1], {}))
        return taken

    def _mark(self, annotations: list[Annotation]) -> None:
        if annotations:
            self._lowering.emit(Mark(), annotations[0].position).annotations = annotations

    # Finding the place

    def _measure(self, node: Node) -> tuple[Position, Position]:
        return self._unit.position(node.cursor), self._unit.end_position(node.cursor)

    def _anchors(
        self, comment: Annotation, path: list[Node], visible: dict[str, Cursor]
    ) -> Iterator[_Anchor]:
        """`path` leads down to a node around the comment. A macro may repeat an argument that holds it."""
        place, holder = comment.position, path[-1]
        parts = [part for part in holder.children if part.kind <= tree.DECLARATIONS]
        first, last = self._span(holder)
        if not first < place < last or any(self._span(part)[0].file != place.file for part in parts):
            return
        earlier: Node | None = None
        is_in_gap = True
        for part in parts:
            start, end = self._span(part)
            if start < place < end:
                is_in_gap = False
                yield from self._anchors(comment, [*path, part], visible)
            elif place < start and is_in_gap:
                if self._is_written_here(comment, holder):
                    yield from self._in_gap(comment, path, earlier, part, visible)
                return
            earlier = part
            visible = visible | dict(declared_by(part))
        if is_in_gap and self._is_written_here(comment, holder):
            yield from self._in_gap(comment, path, earlier, None, visible)

    def _is_written_here(self, comment: Annotation, holder: Node) -> bool:
        """In the argument of a macro, only a node of that argument says where the comment stands."""
        start = self._span(holder)[0]
        return all(use[:3] < start[:3] for use in self._annotations.macros.uses_around(comment.position))

    def _in_gap(
        self,
        comment: Annotation,
        path: list[Node],
        earlier: Node | None,
        later: Node | None,
        visible: dict[str, Cursor],
    ) -> Iterator[_Anchor]:
        holder, word = path[-1], self._annotations.word_after(comment)
        ends_statement = word == ";" and not (later and later.kind == tree.EMPTY and self._is_closed(earlier))
        if earlier and _is_statement(earlier, holder) and (ends_statement or _ends_part(word, holder)):
            yield from self._behind(earlier, ends_statement, visible)
        elif later and _is_statement(later, holder) and word != ")":
            if is_contract(comment):
                yield _Anchor(_BEFORE, later, visible)
                yield _Anchor(_END, later, visible | dict(declared_by(later)))
            elif later.kind in _LOOPS and is_about_loop(comment):
                first = later.children[0]
                yield _Anchor(_HEAD, later, visible | dict(declared_by(first)))
            else:
                yield _Anchor(_BEFORE, later, visible)
        elif holder.kind == tree.BLOCK:
            yield _Anchor(_AFTER, earlier, visible) if earlier else _Anchor(_BEFORE, holder, visible)
        elif holder.is_expression or holder.kind == tree.VARIABLE:
            if later and (earlier is None or word not in _BETWEEN_OPERANDS):
                yield from _inside([*path, later], visible)
            elif earlier is None or not earlier.has_effect:
                yield from _inside([*path, earlier] if earlier else path, visible)
        elif later and word not in (")", ";", ","):
            yield from _inside([*path, later], visible)
        elif earlier and not earlier.has_effect and holder.kind != tree.DECLARATIONS:
            yield from _inside([*path, earlier], visible)

    def _is_closed(self, statement: Node | None) -> bool:
        """Whether a `;` behind it may be an empty statement. Before one, either reading is the same."""
        return statement is None or _last_statements(statement)[-1].kind not in _JUMPS

    def _behind(self, statement: Node, is_inside: bool, visible: dict[str, Cursor]) -> Iterator[_Anchor]:
        """`is_inside` says that the comment stands before the `;` that ends the statement."""
        last = statement
        for inner in _last_statements(statement)[1:] if is_inside else ():
            if last.kind == tree.FOR:
                visible = visible | dict(declared_by(last.children[0]))
            last = inner
        if not is_inside or last.kind not in _JUMPS:
            yield _Anchor(_AFTER, last, visible)
        elif not last.has_effect:
            yield _Anchor(_BEFORE, last, visible)


def _ends_part(word: str, holder: Node) -> bool:
    return (holder.kind, word) in ((tree.IF, "else"), (tree.DO, "while"))


def _is_statement(part: Node, holder: Node) -> bool:
    """Whether the part stands where a statement does."""
    if holder.kind == tree.IF:
        return part is not holder.children[0]
    if holder.kind in (tree.WHILE, tree.FOR, tree.SWITCH, tree.LABEL, tree.CASE, tree.DEFAULT):
        return part is holder.children[-1]
    return holder.kind in (tree.BLOCK, tree.ATTRIBUTED) or (
        holder.kind == tree.DO and part is holder.children[0]
    )


def _last_statements(statement: Node) -> list[Node]:
    """The statement, and each inside it that ends with the same `;`."""
    chain = [statement]
    for each in chain:
        if each.kind != tree.BLOCK and each.children and _is_statement(each.children[-1], each):
            chain.append(each.children[-1])
    return chain


def _is_sequence(node: Node) -> bool:
    return node.kind == tree.CONDITIONAL or node.operator in ("&&", "||", ",")


def _is_sequenced(part: Node, holder: Node) -> bool:
    """Whether all that is written before the part has been evaluated when it starts."""
    if _is_sequence(holder):
        return part is not holder.children[0]
    return not holder.is_expression and holder.kind != tree.VARIABLE


def _inside(path: list[Node], visible: dict[str, Cursor]) -> Iterator[_Anchor]:
    """The last sequence point before the end of the path, if that is as good a place."""
    top = len(path) - 1
    while not _is_sequenced(path[top], path[top - 1]):
        top -= 1
    for node, inner in zip(path[top:], [*path[top + 1 :], None], strict=True):
        may_choose = node.kind in (tree.UNEXPOSED, tree.GENERIC_SELECTION) and len(node.children) > 1
        if may_choose and inner is not node.children[0]:
            return
        if not _is_sequence(node) and any(part.has_effect for part in node.children if part is not inner):
            return
    holder = path[top - 1]
    yield _Anchor(
        _BEFORE, holder if holder.kind in (tree.IF, tree.SWITCH, tree.RETURN) else path[top], visible
    )
