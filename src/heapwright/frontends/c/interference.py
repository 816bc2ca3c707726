"""Finds which commands of an expression do not commute with which others.

Two commands are concurrent if they lie in different operands of one group. Of concurrent commands:

- two plain accesses that may touch one object, one of them writing, are a *race*, which C leaves undefined;
- any others whose effects overlap are *rivals*, and may come in either order;
- one that may never return *hides* one that may fault.
"""

from __future__ import annotations

from itertools import combinations

from heapwright.forms.commands import STACK, Access, Allocate, Bulk, Command, Return, Store
from heapwright.forms.program import Function
from heapwright.frontends.c.effects import EVERYWHERE, Effect, Effects, Touch, root_of
from heapwright.frontends.c.order import Group

#: The operands in which a command lies, from the outside in: the number of the group, and of the operand.
Path = tuple[tuple[int, int], ...]


class Interference:
    """Of an outermost group, `groups[0]`, and those inside it. Commands are known by their indices."""

    def __init__(self, function: Function, groups: list[Group], effects: Effects) -> None:
        self.function = function
        self.groups = groups
        self.paths: dict[int, Path] = {}
        for number, group in enumerate(groups):
            for place, operand in enumerate(group.operands):
                for index in operand.members:
                    self.paths[index] = (*self.paths.get(index, ()), (number, place))
        self.races: dict[int, list[int]] = {}
        #: An update such as `x++` waits at its first command, and counts as done at its last.
        self.rivals: dict[int, set[int]] = {}
        self.hides: dict[int, set[int]] = {}
        self._first: dict[int, int] = {}
        self._last: dict[int, int] = {}
        for update in sorted(filter(None, groups[0].updates), key=len):
            self._first |= dict.fromkeys(update, update[0])
            self._last |= dict.fromkeys(update, update[-1])
        self._analyse(effects)

    def _analyse(self, effects: Effects) -> None:
        found = {index: self._effect(effects, index) for index in sorted(self.paths)}
        active = [index for index, effect in found.items() if effect.weight()]
        if not any(found[index].writes or found[index].may_stay for index in active):
            return
        for one, other in combinations(active, 2):
            group = self._parting(one, other)
            if group is None:
                continue
            overlaps = effects.interfere(found[one], found[other])
            is_race = overlaps and not group.is_list and self._is_race(one, other)
            for first, second in ((one, other), (other, one)):
                if is_race:
                    self.races.setdefault(first, []).append(second)
                elif overlaps:
                    self.rivals.setdefault(self._first.get(first, first), set()).add(
                        self._last.get(second, second)
                    )
                if found[first].may_stay and found[second].may_fault:
                    self.hides.setdefault(first, set()).add(second)

    def matters(self) -> bool:
        """In GCC's order a command hides only what comes after it."""
        is_hiding = any(self.rank(one) < self.rank(other) for one in self.hides for other in self.hides[one])
        return bool(self.races or self.rivals or is_hiding)

    def rank(self, index: int) -> tuple[int, ...]:
        """Sorts concurrent commands in GCC's order."""
        return tuple(place for _, place in self.paths[index])

    def _parting(self, one: int, other: int) -> Group | None:
        """The group in which the two are concurrent, if they are."""
        for first, second in zip(self.paths[one], self.paths[other], strict=False):
            if first != second:
                return self.groups[first[0]] if first[0] == second[0] else None
        return None

    def _is_race(self, one: int, other: int) -> bool:
        """Whether comparing addresses tells if they overlap. Two bit-fields may share a byte."""
        first, second = self.function.code[one], self.function.code[other]
        if not isinstance(first, Access) or not isinstance(second, Access):
            return False
        shares_byte = first.owner is second.owner and first.field != second.field and first.type.size == 1
        return first.type.size == second.type.size and not shares_byte

    def _effect(self, effects: Effects, index: int) -> Effect:
        command = self.function.code[index]
        effect = effects.of(self.function, command)
        effect.reads, effect.writes = (
            set(filter(self._is_shared, effect.reads)),
            set(filter(self._is_shared, effect.writes)),
        )
        if self._fills_list(index):
            effect.writes = set()
        if isinstance(command, Return) or self._jumps_out(index):
            effect.writes.add(Touch(EVERYWHERE))
            effect.may_exit = True
        return effect

    def _is_shared(self, touch: Touch) -> bool:
        """The copy of a struct that is passed or returned is its own operand's."""
        site = touch.origin
        is_temporary = (
            isinstance(site, Allocate) and site.storage == STACK and site.target and not site.target.name
        )
        return not (is_temporary and any(self.function.code[index] is site for index in self.paths))

    def _fills_list(self, index: int) -> bool:
        """Whether it writes the object that is being initialised, which no element may rely on."""
        code = self.function.code
        for number, place in self.paths[index]:
            if self.groups[number].is_list:
                written = _written(code[index])
                if written is not None and written is _written(
                    code[max(self.groups[number].operands[place].members)]
                ):
                    return True
        return False

    def _jumps_out(self, index: int) -> bool:
        """As `return` or `goto` in a statement expression does."""
        number, place = self.paths[index][-1]
        operand = self.groups[number].operands[place]
        targets = self.function.code[index].successors()
        return any(target not in operand.members and target != operand.after for target in targets)


def _written(command: Command) -> object:
    return root_of(command.reads()[0]) if isinstance(command, Store | Bulk) else None


def outermost(groups: list[Group]) -> list[list[Group]]:
    """Each outermost group, followed by those inside it from the outside in."""
    found: list[list[Group]] = []
    owners: dict[int, list[Group]] = {}
    for group in reversed(groups):
        members = [index for operand in group.operands for index in operand.members]
        if members and members[0] in owners:
            owners[members[0]].append(group)
        elif members:
            found.append([group])
            owners |= dict.fromkeys(members, found[-1])
    return found
