# compiled: heap
"""Watches a concrete run for a state that comes again, and so can come forever."""

from __future__ import annotations

from typing import Final

from heapwright.result import Position
from heapwright.semantics.access import Fault
from heapwright.semantics.fingerprint import Fingerprint
from heapwright.semantics.memory import State
from heapwright.semantics.witness import Witness

_ROUNDS_SHOWN: Final = 3
_MOST_WORK: Final = 300_000


class CycleWatch:
    def __init__(self, globals: int, witness: Witness) -> None:
        self._globals = globals
        self._witness = witness
        self._seen: dict[object, int] = {}  # each state with the number of inputs before it
        self._work = 0
        self.heads: list[Position] = []  #: the user's loops and functions, each time that one is reached
        self.cycle = witness.cycle  #: the inputs from this index on come again and again

    def forget(self) -> None:
        """The run has taken something that the world may not give again, such as a byte of a file."""
        self._seen = {}

    def look(self, state: State, inputs: int) -> Position | None:
        """Called before each command. Gives the place of a loop or a recursion that never ends."""
        frame = state.frames[-1]
        function, is_head = frame.flow.function, frame.flow.is_head[frame.index]
        if function.is_model or not (is_head or frame.index == 0):
            return None
        place = frame.flow.code[frame.index].position if is_head else function.position
        self.heads.append(place)
        if place == self._witness.recurs_at and self.heads.count(place) == _ROUNDS_SHOWN:
            return place
        if not is_head or self._work > _MOST_WORK or self._witness.recurs_at is not None:
            return None
        fingerprint = Fingerprint(state.copy(), self._globals, False)
        self._work += fingerprint.size
        if fingerprint.key not in self._seen:
            self._seen[fingerprint.key] = inputs
            return None
        self.cycle = self._seen[fingerprint.key]
        return place

    def fault(self) -> Fault:
        if self._witness.recurs_at is None:
            return Fault("nontermination", "this loop never ends: it comes back to an earlier state")
        return Fault("nontermination", "this run never ends: from here it is proved to have no way out")
