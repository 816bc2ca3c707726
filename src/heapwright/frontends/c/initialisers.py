"""Lowers initialisers, with designators and with the braces that C lets one leave out."""

from __future__ import annotations

from heapwright.forms.commands import Bulk
from heapwright.forms.expressions import Constant
from heapwright.forms.types import ARRAY, INT, INTEGER, NOTHING, UNION, VOID
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.expressions import ExpressionLowering
from heapwright.frontends.c.places import Place
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.types import find_field


class _Level:
    """An aggregate that a list is filling, and the index of its next member."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self.index = 0

    def advance(self) -> None:
        type = self.place.type
        self.index = len(type.fields) if type.kind == UNION else self.index + 1


class InitialiserLowering(ExpressionLowering):
    def initialise(self, place: Place, node: Node, is_zero: bool = False, whole: Node | None = None) -> None:
        """`is_zero` tells that the place is known to hold zeros. Traces show `whole`, the declaration."""
        is_text = place.type.kind == ARRAY and node.core().kind == tree.STRING_LITERAL
        if place.type.is_aggregate and not is_zero and (is_text or node.kind == tree.INITIALISER_LIST):
            arguments = [self.address(place), Constant(0, INT), self.size(place.type.size)]
            self.emit(Bulk("fill", arguments), self.at(node))
        if is_text:
            text = self.place_of(node.core())
            size = self.size(min(text.type.size, place.type.size))
            self.emit(Bulk("copy", [self.address(place), text.base, size]), self.at(node))
        elif node.kind == tree.INITIALISER_LIST:
            self._fill(place, node.children, node)
        elif place.type.kind == ARRAY:
            self.unmodelled("this initialiser", node)
        else:
            self.write(place, self.convert(self.value(node), place.type, node), whole or node)

    def _fill(self, whole: Place, items: list[Node], node: Node) -> None:
        if not whole.type.is_aggregate:
            if items:
                self.initialise(whole, items[0])
            else:
                self.write(whole, Constant(0, whole.type), node)
            return
        if len(items) == 1 and whole.type.kind == ARRAY and self._takes_whole(whole, items[0]):
            self.initialise(whole, items[0], True)
            return
        levels = [_Level(whole)]
        revisits = False
        for item in items:
            if item.kind == tree.UNEXPOSED and len(item.children) > 1 and self.type_of(item).kind == VOID:
                revisits = revisits or item is not items[0]
                levels = self._designate(whole, item)
                item = item.children[-1]
            place = self._next_place(levels, item)
            if place is None:
                return
            self.initialise(place, item, not revisits)

    def _takes_whole(self, place: Place, item: Node) -> bool:
        if place.type.kind == ARRAY:
            return item.core().kind == tree.STRING_LITERAL and (place.type.target or NOTHING).kind == INTEGER
        return not place.type.is_aggregate or self.type_of(item) is place.type

    def _next_place(self, levels: list[_Level], item: Node) -> Place | None:
        while levels:
            level = levels[-1]
            place = self._member_at(level)
            if place is None:
                levels.pop()
                continue
            level.advance()
            if item.kind == tree.INITIALISER_LIST or self._takes_whole(place, item):
                return place
            levels.append(_Level(place))
        return None

    def _member_at(self, level: _Level) -> Place | None:
        type = level.place.type
        if type.kind == ARRAY and type.target is not None:
            offset = level.index * type.target.size
            return level.place.part(type.target, offset, f"[{level.index}]") if offset < type.size else None
        while level.index < len(type.fields):
            field = type.fields[level.index]
            if field.name or field.type.is_aggregate:
                return self.member(level.place, field)
            level.index += 1  # Padding bits take no initialiser.
        return None

    def _designate(self, whole: Place, item: Node) -> list[_Level]:
        levels: list[_Level] = []
        place: Place | None = whole
        for designator in item.children[:-1]:
            if designator.kind == tree.MEMBER_DESIGNATOR and place is not None:
                name = designator.name
                steps = [] if not name or "(" in name else find_field(place.type, name)
                owners = [place.type, *(field.type for field in steps)]
                indices = [owner.fields.index(field) for owner, field in zip(owners, steps, strict=False)]
            elif place is not None and place.type.kind == ARRAY and not self._is_range(item):
                indices = [clang.integer(designator.cursor) or 0]
            else:
                self.unmodelled("a range of designators", item)
                return []
            for index in indices:
                if levels:
                    levels[-1].advance()
                levels.append(_Level(place or whole))
                levels[-1].index = index
                place = self._member_at(levels[-1])
        return levels

    def _is_range(self, item: Node) -> bool:
        """libclang shows `[1 ... 3]` as it shows `[1][3]`."""
        if sum(part.is_expression for part in item.children) < 3:
            return False
        start, last = self.at(item), self.at(item.children[-1])
        lines = self.unit.texts.get(start.file, "").split("\n")[start.line - 1 : last.line]
        return start[:3] == last[:3] or "..." in "".join(lines)
