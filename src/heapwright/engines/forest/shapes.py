"""Whether every heap of a state has the built-in shapes that a postcondition names.

The heap is folded so that each root is the top of a tree. A shape holds if its links are tree edges
of that tree, so shapes with different roots are disjoint.
"""

from __future__ import annotations

from heapwright.engines.forest.boxes import Box, Component, Language, Transition
from heapwright.engines.forest.paths import Values
from heapwright.forms.commands import HEAP
from heapwright.forms.obligation import Shape
from heapwright.forms.types import Field
from heapwright.semantics.memory import Pointer, key_of, key_offset, key_size

# In place of a name.
_NULL = -1
_OTHER = -2


def has_shapes(values: Values, shapes: tuple[Shape, ...]) -> bool:
    ends = [[_name(values.of(root)) for root in shape.roots] for shape in shapes]
    if any(_OTHER in names for names in ends) or any(shape.kind in ("user", "graph") for shape in shapes):
        return False
    filled = [
        (shape, names) for shape, names in zip(shapes, ends, strict=True) if not _is_empty(shape, names)
    ]
    tops = [names[0] for _, names in filled]
    lasts = {names[1] for shape, names in filled if shape.kind == "dlseg"}
    named = {*tops, *(names[1] for shape, names in filled if shape.kind == "lseg")} - {_NULL}
    if _NULL in tops or len(set(tops)) < len(tops):
        return False
    pieces = values.reached([Pointer(name, 0) for name in named], False)
    alive = {name for piece in pieces for name in piece.owns}
    dead = {name for piece in pieces for name in piece.uses} - alive - named
    folded = values.machine.normaliser.folder.fold(pieces, named, named | lasts, dead)
    trees = {alternatives[0].names[0]: alternatives for alternatives in folded}
    return all(
        names[0] in trees and all(_Matcher(shape).matches(tree, names) for tree in trees[names[0]])
        for shape, names in filled
    )


def _name(value: object) -> int:
    if isinstance(value, Pointer):
        return value.block if value.offset == 0 and value.index is None else _OTHER
    return _NULL if value == 0 else _OTHER


def _is_empty(shape: Shape, names: list[int]) -> bool:
    if shape.kind == "lseg":
        return names[0] == names[1]
    return shape.kind not in ("cell", "valid", "cycle") and all(name == _NULL for name in names)


class _Matcher:
    """A claim is a state, with the ports of its top's parent, of the shape's end, and of its last cell."""

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self._down, self._back = shape.onward(), shape.back()
        self._claims: list[tuple[Language, int, int, int]] = []

    def matches(self, tree: Component, roots: list[int]) -> bool:
        kind = self._shape.kind
        end = roots[1] if kind == "lseg" else roots[0] if kind == "cycle" else _NULL
        self._claim(tree, _NULL, end, roots[1] if kind == "dlseg" else _OTHER)
        # Assuming the claims that are still open is sound, because trees are finite.
        return all(
            self._allows(transition, parent, end, last)
            for language, parent, end, last in self._claims
            for transition in language.transitions
        )

    def _claim(self, tree: Component, *names: int) -> None:
        parent, end, last = [
            tree.names.index(name) if name in tree.names else _NULL if name == _NULL else _OTHER
            for name in names
        ]
        if (tree.language, parent, end, last) not in self._claims:
            self._claims.append((tree.language, parent, end, last))

    def _allows(self, transition: Transition, parent: int, end: int, last: int) -> bool:
        box, shape = transition.rule.box, self._shape
        layout = box.cell.layout
        if not isinstance(layout.size, int) or layout.size < shape.owner.size:
            return False
        if shape.kind != "valid" and layout.storage != HEAP:
            return False
        if self._back is not None and (parent == _OTHER or _target(box, self._back) != parent):
            return False
        subtrees = {tree.names[0]: tree for tree in transition.subtrees()}
        for link in self._down:
            target = _target(box, link)
            if target in subtrees:
                self._claim(subtrees.pop(target), 0, end, last)
            elif target == _OTHER or target != end or (shape.kind == "dlseg" and last != 0):
                return False
        return True


def _target(box: Box, link: Field) -> int:
    cell, key = box.cell, key_of(link.offset, link.type)
    if (key, 0) in cell.links:
        return box.targets[cell.links.index((key, 0))]
    written = [
        other
        for other, _ in (*cell.constants, *cell.links)
        if other >= 0 and link.offset - key_size(other) < key_offset(other) < link.offset + link.type.size
    ]
    return _NULL if (key, 0) in cell.constants or (cell.layout.fill == 0 and not written) else _OTHER
