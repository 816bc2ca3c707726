# compiled: sl
"""Forgets the back links that a loop has left behind, and is about to write anew.

While a doubly linked list is sorted, the first node of each run still points back to wherever its old
neighbour has gone. Such links cross each other, and no predicate fits them.
"""

from __future__ import annotations

from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.spanning import Orientation
from heapwright.forms.commands import Access, Load
from heapwright.forms.flow import Flow
from heapwright.semantics.memory import Pointer, State, key_of


class RewrittenLinks:
    def __init__(self, orientation: Orientation) -> None:
        self._orientation = orientation
        self._known: dict[tuple[Flow, int, int], bool] = {}

    def forget(self, state: State) -> None:
        for number, block in list(state.blocks.items()):
            for key, value in list(block.cells.items()):
                is_back = key >= 0 and self._orientation.leads_back(block.size, key)
                if is_back and isinstance(value, Pointer) and not _answers(state, value.block, number):
                    frames = [(frame.flow, frame.index, key) for frame in state.frames]
                    if any(self._is_rewritten(place) for place in frames):
                        state.writable(number).cells[key] = None

    def _is_rewritten(self, place: tuple[Flow, int, int]) -> bool:
        """Whether each way from this command writes such a link before it reads one, or returns."""
        if place not in self._known:
            code, waiting, key = place[0].code, [place[1]], place[2]
            is_rewritten = True
            for index in waiting:
                command = code[index]
                if (
                    isinstance(command, Access)
                    and command.owner
                    and key_of(command.offset, command.type) == key
                ):
                    is_rewritten = is_rewritten and not isinstance(command, Load)
                else:
                    is_rewritten = is_rewritten and bool(command.successors())
                    waiting += [each for each in command.successors() if each not in waiting]
            self._known[place] = is_rewritten
        return self._known[place]


def _answers(state: State, target: int, holder: int) -> bool:
    block = state.blocks[target]
    if isinstance(block, PredicateInstance):
        return holder in block.arguments
    return any(isinstance(value, Pointer) and value.block == holder for value in block.cells.values())
