"""Lowers initialisers, with designators and with the braces that C lets one leave out.

A list is first laid out as a tree of parts, in which a later item replaces an earlier one for the same
part, side effects and all. Then the items that remain are evaluated, in any order.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from heapwright.forms.commands import Bulk
from heapwright.forms.expressions import Constant, Global
from heapwright.forms.types import ARRAY, INT, INTEGER, NOTHING, UNION, Type
from heapwright.frontends.c import internals, tree
from heapwright.frontends.c.expressions import ExpressionLowering
from heapwright.frontends.c.places import Place
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.types import find_field, integer_type

_LONGEST_RANGE = 1 << 16
_LONGEST_REST = 128


class _Part:
    """An object with the expression that initialises it, or with its initialised members, by index."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self.item: Node | None = None
        self.members: dict[int, _Part] = {}

    def items(self) -> Iterator[tuple[Node, Place]]:
        if self.item is not None:
            yield self.item, self.place
        for index in sorted(self.members):
            yield from self.members[index].items()

    @property
    def is_complete(self) -> bool:
        """Whether each scalar in it has an item. A string may be shorter than its array."""
        type = self.place.type
        if self.item is not None:
            return type.kind != ARRAY
        count = int(type.size <= _LONGEST_REST) if type.kind == UNION else len(type.fields)
        if type.kind == ARRAY and type.target is not None and type.target.size:
            count = type.size // type.target.size
        return 0 < count == len(self.members) and all(part.is_complete for part in self.members.values())

    def open_unions(self) -> Iterator[tuple[Place, int]]:
        """Each union with the size of its initialised member."""
        for member in self.members.values():
            if self.place.type.kind == UNION:
                yield self.place, member.place.type.size
            yield from member.open_unions()


#: The aggregates that a list is filling, from the outside in, each with the index of its next member.
_Path = list[tuple[_Part, int]]


def initialise(lowering: ExpressionLowering, place: Place, node: Node, is_zero: bool, whole: Node) -> None:
    node = node.bare()
    if node.kind != tree.INITIALISER_LIST and place.type.kind != ARRAY:
        _store(lowering, node, [place], whole)
        return
    root = _Part(place)
    _Layout(lowering).give(root, node)
    if not is_zero and place.type.is_aggregate:
        _clear(lowering, root, node)
    elif not is_zero and root.item is None:
        lowering.write(place, Constant(0, place.type), node)
    groups: dict[Node, list[Place]] = {}  # The item of a range is evaluated once.
    for item, part in root.items():
        if part.type.kind == ARRAY:
            _copy_text(lowering, item, part)
        else:
            groups.setdefault(item, []).append(part)
            _make_room(part, part.type.size)
    thunks = [partial(_store, lowering, item, places, item) for item, places in groups.items()]
    if len(thunks) > 1 and any(item.has_effect for item in groups):
        lowering.unsequenced([*thunks], lowering.at(node))
    else:
        for thunk in thunks:
            thunk()


def _clear(lowering: ExpressionLowering, root: _Part, node: Node) -> None:
    """What a list leaves out is zero. Padding beside members that are all given holds anything.

    The rest of a union behind its initialised member is zero with some compilers only.
    """
    if not root.is_complete:
        zeros = [lowering.address(root.place), Constant(0, INT), lowering.size_of(root.place.type, node)]
        lowering.emit(Bulk("fill", zeros), lowering.at(node))
    for union, start in root.open_unions():
        end = min(union.type.size, start + _LONGEST_REST)
        while start < end:
            size = next(
                n for n in (lowering.types.pointer_size, 4, 2, 1) if start % n == 0 and start + n <= end
            )
            word = Place(integer_type(size, False), union.base, union.offset + start)
            lowering.write(word, lowering.opaque(word.type, node), node)
            start += size
        if end < union.type.size:
            lowering.linker.assume(f"the initialiser of a `{union.type}` makes the rest of it zero")


def _store(lowering: ExpressionLowering, item: Node, places: list[Place], shown: Node) -> None:
    value = lowering.convert_from(lowering.value(item), lowering.type_of(item), places[0].type, item)
    for place in places:
        lowering.write(place, value, shown)


def _copy_text(lowering: ExpressionLowering, item: Node, place: Place) -> None:
    if item.core().kind != tree.STRING_LITERAL:
        lowering.unmodelled("this initialiser of an array", item)
        return
    text = lowering.place_of(item.core())
    size = text.type.size if place.type in lowering.types.incomplete else min(text.type.size, place.type.size)
    _make_room(place, size)
    lowering.emit(Bulk("copy", [lowering.address(place), text.base, lowering.size(size)]), lowering.at(item))


def _make_room(place: Place, size: int) -> None:
    """A static struct grows to hold the initialisers of its flexible member."""
    variable = place.base
    if isinstance(variable, Global) and place.offset + size > variable.content.size:
        old = variable.content
        variable.content = Type(old.kind, old.name, place.offset + size, False, old.target)
        variable.content.fields = old.fields


class _Layout:
    def __init__(self, lowering: ExpressionLowering) -> None:
        self._lowering = lowering

    def give(self, part: _Part, item: Node) -> None:
        """The item initialises the whole part."""
        part.item, part.members = None, {}
        type = part.place.type
        if type.kind == ARRAY and item.core().kind == tree.COMPOUND_LITERAL:
            item = item.core().children[-1]
        if item.kind != tree.INITIALISER_LIST:
            part.item = item
            return
        items = item.children
        is_single = len(items) == 1 or type not in self._lowering.types.complex
        if (
            items
            and is_single
            and items[0].form != internals.DESIGNATED
            and self._takes_whole(type, items[0])
        ):
            self.give(part, items[0])
            return
        path: _Path = [(part, 0)]
        has_excess = False
        for inner in items:
            if inner.form != internals.DESIGNATED:
                has_excess |= not self._put(path, inner)
                continue
            if has_excess:  # GCC obeys the designator, and Clang does not even resolve it.
                self._lowering.unmodelled("a designator after an item too many", inner)
                return
            for path in self._paths([], part, self._steps(type, inner), inner):
                self._put(path, inner.children[-1])

    def _takes_whole(self, type: Type, item: Node) -> bool:
        """Otherwise the item is for its first member."""
        if type.kind == ARRAY:
            text, element = item.core(), type.target or NOTHING
            is_text = text.kind == tree.STRING_LITERAL and element.kind == INTEGER
            return is_text and internals.string_bytes(text.cursor)[1] == element.size
        if not type.is_aggregate or type in self._lowering.types.complex:
            return True
        return item.kind != tree.INITIALISER_LIST and self._lowering.type_of(item) is type

    def _put(self, path: _Path, item: Node) -> bool:
        """Gives the item to the next part, and moves the path on. False for an item too many."""
        while path:
            owner, index = path.pop()
            fields = owner.place.type.fields
            while index < len(fields) and not fields[index].name and not fields[index].type.is_aggregate:
                index += 1  # Padding bits take no initialiser.
            part = self._member(owner, index, item)
            if part is None:
                continue
            path.append(_after(owner, index))
            if item.kind == tree.INITIALISER_LIST or self._takes_whole(part.place.type, item):
                self.give(part, item)
                return True
            path.append((part, 0))
        return False

    def _member(self, owner: _Part, index: int, item: Node) -> _Part | None:
        place, type = owner.place, owner.place.type
        if index in owner.members:
            return owner.members[index]
        if type.kind == ARRAY and type.target is not None:
            offset = index * type.target.size
            if offset >= type.size and type not in self._lowering.types.incomplete:
                return None
            member = place.part(type.target, offset, f"[{index}]")
        elif index < len(type.fields):
            member = self._lowering.member(place, type.fields[index])
        else:
            return None
        if (
            owner.item is not None and type.kind != ARRAY
        ):  # GCC forgets the earlier value, and Clang keeps it.
            self._lowering.unmodelled("a second initialiser for a part of an initialised struct", item)
        if type.kind == UNION:
            owner.members.clear()
        return owner.members.setdefault(index, _Part(member))

    def _steps(self, type: Type, item: Node) -> list[range]:
        """The indices that the designators of an item stand for."""
        steps: list[range] = []
        parts = iter(item.children)
        for kind in internals.designators(item.cursor):
            if kind == internals.FIELD:
                for field in find_field(type, next(parts).name):  # An unnamed one is on the way to the next.
                    index = type.fields.index(field)
                    steps.append(range(index, index + 1))
                    type = field.type
                continue
            first = self._lowering.integer(next(parts))
            last = self._lowering.integer(next(parts)) if kind == internals.RANGE else first
            if first is None or last is None or last - first >= _LONGEST_RANGE:
                self._lowering.unmodelled("this designator", item)
                first = last = 0
            steps.append(range(first, last + 1))
            type = type.target or NOTHING
        return steps

    def _paths(self, outer: _Path, owner: _Part, steps: list[range], item: Node) -> Iterator[_Path]:
        if not steps:
            self._lowering.unmodelled("this designator", item)
        for index in steps[0] if steps else ():
            if len(steps) == 1:
                yield [*outer, (owner, index)]
            elif (part := self._member(owner, index, item)) is not None:
                yield from self._paths([*outer, _after(owner, index)], part, steps[1:], item)


def _after(owner: _Part, index: int) -> tuple[_Part, int]:
    type = owner.place.type
    return owner, len(type.fields) if type.kind == UNION else index + 1
