"""Who holds what after a call. The proof and the search both read that from the state in which it returns.

A client holds `Bundle`s. The head of one is an object, and the rest are the objects that it belongs to:

    list                     Kind(list)
    an iterator over it      Kind(iterator, owners=(list,))
    a node that it lends     Kind(node, owners=(list,), is_lent=True)
"""

from __future__ import annotations

from typing import NamedTuple

from heapwright.clients.roles import KEPT, Group, Held, Operation
from heapwright.engines.sl.garbage import targets
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.forms.commands import HEAP, Allocate
from heapwright.forms.types import Type
from heapwright.semantics.memory import GIVEN, Block, Pointer, State


class Kind(NamedTuple):
    content: Type | Group
    owners: tuple[Type | Group, ...] = ()
    is_lent: bool = False

    def suits(self, role: Held) -> bool:
        is_in_global = any(isinstance(owner, tuple) for owner in self.owners)
        if self.content is not role.content or (role.is_member and not self.is_lent):
            return False
        if role.is_linked and not role.is_member:
            return not self.owners
        return not (self.is_lent and role.is_freed) or role.is_member or is_in_global


def in_binding_order(roles: list[Held], kinds: list[Kind]) -> list[Held]:
    """First those that may belong to another, since they bring that along."""

    def may_belong(role: Held) -> bool:
        own = (kind for kind in kinds if kind.content is role.content)
        return any(other.content in kind.owners for kind in own for other in role.containers)

    return sorted(roles, key=lambda role: not may_belong(role))


class Bundle(NamedTuple):
    kind: Kind
    values: tuple[Pointer | None, ...]  #: the head, and each owner. None stands for a group.


class Passed(NamedTuple):
    role: Held
    bundle: Bundle


class Outcome:
    def __init__(self) -> None:
        self.bundles: list[Bundle] = []
        self.new: list[Bundle] = []  #: those of them whose heads the client did not have
        self.freed: list[Held] = []
        #: For each object that the call may end, and that owned something: whether it has done so.
        self.ends: dict[Held, bool] = {}
        self.taken: list[Held] = []  #: into another object
        self.dangles = False  #: some object has a pointer to a block that has ended
        self.is_entangled = False  #: two objects share memory, and neither belongs to the other


class _Item:
    def __init__(self, content: Type | Group, value: Pointer | None, reach: set[int]) -> None:
        self.content, self.value, self.reach = content, value, reach
        self.role: Held | None = None
        self.owners: list[_Item] = []
        self.was_lent = self.is_new = False

    def is_in(self, other: _Item) -> bool:
        return self.value is not None and self.value.block in other.reach


def is_live(block: Block) -> bool:
    return isinstance(block, PredicateInstance) or block.alive


def kind_of_result(operation: Operation, state: State, value: object) -> Type | None:
    """Among several `results`, that of this object. The search knows it by the command that made it."""
    if not operation.results or not isinstance(value, Pointer):
        return operation.result
    block = state.blocks[value.block]
    content = block.type or (block.origin.content if isinstance(block.origin, Allocate) else None)
    return operation.result if content is None else content if content in operation.results else None


def _is_borrowed(block: Block) -> bool:
    return block.origin is not None and block.origin.target is not None and block.origin.target.name == KEPT


def reach(state: State, roots: list[int], globals: int) -> set[int]:
    """It stops at globals, other than the roots."""
    found, waiting = set(roots), list(roots)
    for number in waiting:
        for target in targets(state.blocks[number]):
            if target not in found and target >= globals:
                found.add(target)
                waiting.append(target)
    return found


def settle(
    state: State, globals: int, groups: list[Group], passed: list[Passed], new: list[tuple[Type, object]]
) -> Outcome:
    """`new` are the values that the call has returned or begun, each with the type of object that it is."""
    return _Settlement(state, globals, groups, passed, new).outcome


class _Settlement:
    def __init__(
        self,
        state: State,
        globals: int,
        groups: list[Group],
        passed: list[Passed],
        new: list[tuple[Type, object]],
    ) -> None:
        self._state, self._globals, self.outcome = state, globals, Outcome()
        self._items: dict[object, _Item] = {}
        for group in groups:
            self._item(group, None)
        for role, (kind, values) in passed:
            owners = [self._item(owner, value) for owner, value in zip(kind.owners, values[1:], strict=True)]
            head = self._item(kind.content, values[0])
            if head not in owners:
                head.role, head.owners, head.was_lent = role, owners, kind.is_lent
        variables = {variable.index for group in groups for variable in group}
        for content, value in new:
            if (
                isinstance(value, Pointer)
                and (value.block >= globals or value.block in variables)
                and _place(content, value) not in self._items
            ):
                self._item(content, value).is_new = True
        items = [item for item in self._items.values() if self._stays(item)]
        roots = [item for item in items if not item.owners and not item.is_new]
        for item in sorted(roots, key=lambda item: not (item.role and item.role.is_linked)):
            if item.role is not None and any(self._takes(other, item) for other in items):
                self.outcome.taken.append(item.role)
                roots.remove(item)
                items.remove(item)
        self._separate(roots)
        for item in [item for item in items if item not in roots]:
            self._place(item, roots)
        self.outcome.bundles[:0] = [
            Bundle(Kind(root.content), (root.value,)) for root in roots if not root.is_new
        ]
        owned = (self._state.blocks[number] for root in roots for number in root.reach)
        self.outcome.dangles = not all(map(is_live, owned))

    def _item(self, content: Type | Group, value: Pointer | None) -> _Item:
        if (place := _place(content, value)) not in self._items:
            roots = [each.index for each in content] if isinstance(content, tuple) else []
            roots += [] if value is None else [value.block]
            self._items[place] = _Item(content, value, reach(self._state, roots, self._globals))
        return self._items[place]

    def _stays(self, item: _Item) -> bool:
        """Not if it is freed, or if it is ended and all that it owned is freed."""
        blocks, role = self._state.blocks, item.role
        if item.value is None:
            return True
        owned = [blocks[number] for number in item.reach - {item.value.block}]
        is_empty = not any(
            is_live(block) and block.storage == HEAP and not _is_borrowed(block) for block in owned
        )
        is_ended = role is not None and role.is_ended and is_empty and not all(map(is_live, owned))
        if (
            role is not None
            and role.is_ended
            and is_live(blocks[item.value.block])
            and (is_ended or not is_empty)
        ):
            self.outcome.ends[role] = is_ended
        if role is not None and (is_ended or not is_live(blocks[item.value.block])):
            self.outcome.freed.append(role)
        return is_live(blocks[item.value.block]) and not is_ended

    def _takes(self, other: _Item, item: _Item) -> bool:
        role = item.role
        if role is None or role.is_constant or other is item or other.was_lent or not item.is_in(other):
            return False
        if other.is_new and other.content is item.content:
            return role.is_replaced or not other.is_in(item)
        return role.is_linked and not (other.is_new and other.is_in(item))

    def _shares(self, one: _Item, other: _Item) -> bool:
        blocks = (self._state.blocks[number] for number in one.reach & other.reach)
        return any(is_live(block) and block.storage != GIVEN for block in blocks)

    def _separate(self, roots: list[_Item]) -> None:
        """One that has come to point into another, and has nothing of its own, is an iterator over that."""
        for item in roots.copy():
            others = [other for other in roots if other is not item and self._shares(item, other)]
            if others and item.value is not None and item.role is not None:
                own = item.reach.difference(*(other.reach for other in others))
                is_held = any(isinstance(other.content, tuple) and item.is_in(other) for other in others)
                if is_held or (
                    own == {item.value.block} and all(o.content is not item.content for o in others)
                ):
                    item.owners = others
                    roots.remove(item)
        self.outcome.is_entangled = any(self._shares(a, b) for n, a in enumerate(roots) for b in roots[:n])

    def _place(self, item: _Item, roots: list[_Item]) -> None:
        holders = [root for root in roots if item.is_in(root)]
        if holders:
            owners = holders[:1]
        elif not item.was_lent and any(owner not in roots for owner in item.owners):
            return  # What it belonged to is gone.
        else:
            owners = [] if item.was_lent else item.owners
            owners = owners + [root for root in roots if root not in owners and self._shares(item, root)]
        roots += [] if owners else [item]
        kind = Kind(item.content, tuple(owner.content for owner in owners), bool(holders))
        bundle = Bundle(kind, (item.value, *(owner.value for owner in owners)))
        if owners or item.is_new:
            self.outcome.bundles.append(bundle)
            self.outcome.new += [bundle] * item.is_new


def _place(content: Type | Group, value: Pointer | None) -> object:
    return content if value is None else (content, value.block, value.offset)
