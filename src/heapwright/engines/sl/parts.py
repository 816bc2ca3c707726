# compiled: sl
"""Keeps apart the parts of a state that share nothing, so that their cases add up and do not multiply.

When a state is folded, each group of globals (`groups.py`) that shares no block with the rest is split off,
with all that it reaches. It becomes a `Part`: a list of cases, which is joined with no regard to the rest.
The first access to one of its globals brings it back, with a run for each case.

So forty globals that are each "NULL and flag 0" or "a block and flag 1" make one state with 80 cases. What is
lost is any relation between a part and the rest.
"""

from __future__ import annotations

from heapwright.engines.sl.garbage import closure, global_roots, root_blocks
from heapwright.engines.sl.renaming import Renaming
from heapwright.engines.sl.symbolic_heap import as_part
from heapwright.engines.sl.unfolding import REUSABLE
from heapwright.forms.commands import HEAP, STATIC
from heapwright.semantics.memory import LITERAL, State


class Parts:
    """A group is known by its first global."""

    def __init__(self, groups: list[list[int]], globals: int) -> None:
        self._globals = globals
        self.members = {group[0]: group for group in groups}
        self.group_of = {number: group[0] for group in groups for number in group}

    def split_off(self, state: State) -> dict[int, State]:
        """Takes the groups that share nothing out of the state, and gives each a state of its own."""
        present = global_roots(state, self._globals)
        groups = {self.group_of[number] for number in present if number in self.group_of}
        reached = {
            group: closure(state.blocks, self.members[group])
            for group in sorted(groups)
            if all(number in state.blocks for number in self.members[group])
        }
        others = [number for number in present if self.group_of.get(number, -1) not in reached]
        holders: dict[int, int] = {}
        for numbers in [closure(state.blocks, others + root_blocks(state)), *reached.values()]:
            for number in numbers:
                holders[number] = holders.get(number, 0) + 1
        alone = [group for group, numbers in reached.items() if _are_private(state, numbers, holders)]
        return {group: _taken_out(state, reached[group]) for group in alone}

    def cases(self, state: State, number: int) -> list[State]:
        """The states in which this global's part is back. The state itself is left as it was."""
        group, rest = self.group_of[number], state.parts.copy()
        found = []
        for heap in as_part(rest.pop(group)).cases:
            case = state.copy()
            case.parts = rest
            Renaming(case, heap.state(0), self._globals, [])
            found.append(case)
        return found

    def divide(
        self, parts: dict[int, object], globals: set[int]
    ) -> tuple[dict[int, object], dict[int, object]]:
        """Those that hold one of these globals, and the others."""
        groups = {self.group_of.get(number, -1) for number in globals} if parts else set()
        inside = {group: parts[group] for group in groups if group in parts}
        outside = parts.copy() if inside else parts
        for group in inside:
            del outside[group]
        return inside, outside


def _are_private(state: State, numbers: set[int], holders: dict[int, int]) -> bool:
    for number in numbers:
        storage = state.blocks[number].storage
        if storage != LITERAL and (holders[number] > 1 or storage not in (HEAP, STATIC)):
            return False
    return True


def _taken_out(state: State, numbers: set[int]) -> State:
    part = State()
    part.numbers = state.numbers
    for number in sorted(numbers):
        block = state.blocks[number]
        part.blocks[number] = block if block.storage == LITERAL else state.blocks.pop(number)
        if not block.alive:
            part.writable(number).died = REUSABLE  # It will not see the allocations to come.
    return part
