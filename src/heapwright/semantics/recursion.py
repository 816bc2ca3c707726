# compiled: heap
"""Finds recursion that provably never ends, and so overflows the stack.

It is endless if every way through the function leads to the next call, or if a call starts in the very
state in which one of its callers did, and no choice was made in between.
"""

from __future__ import annotations

from typing import Final

from heapwright.forms.flow import endless_functions
from heapwright.forms.program import Function, Program
from heapwright.result import GaveUp
from heapwright.semantics.access import Fault
from heapwright.semantics.fingerprint import Fingerprint
from heapwright.semantics.memory import State

#: Calls at these depths are compared. Shallower ones are too common, and few cycles begin deeper.
_FIRST_DEPTH: Final = 12
_LAST_DEPTH: Final = 24
#: Again from each multiple of this depth on.
_PERIOD: Final = 500
CAUGHT_OVERFLOW: Final = "an endless recursion whose `StackOverflowError` is caught is not modelled"


class RecursionWatch:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._endless: set[Function] | None = None
        self.repeats = False  #: whether the last fault was found by comparing states

    def entered(self, state: State, compares: bool, choices: int) -> None:
        """Raises `Fault` if the call just made never returns. `choices` counts those of the run so far."""
        depth = len(state.frames)
        if depth < _FIRST_DEPTH or self._program.checks.is_competition:
            return
        if self._endless is None:
            self._endless = endless_functions(self._program)
        function = state.frames[-1].flow.function
        is_active = any(frame.flow.function is function for frame in state.frames[-_LAST_DEPTH:-1])
        self.repeats = False
        if function not in self._endless or not is_active:
            if not (compares and is_active and _FIRST_DEPTH <= depth % _PERIOD <= _LAST_DEPTH):
                return
            entry = state.frames[-1].entry = (self._key(state), choices)
            self.repeats = any(frame.entry == entry for frame in state.frames[-_LAST_DEPTH:-1])
            if not self.repeats:
                return
        state.frames.pop()
        if function.catches_overflow:
            raise GaveUp(CAUGHT_OVERFLOW, function.position)
        raise Fault("stack-overflow", "{} recurses without end")

    def _key(self, state: State) -> object:
        """What the callee can see."""
        view = state.copy()
        view.frames, view.held = view.frames[-1:], ()
        return Fingerprint(view, len(self._program.globals), False).key
