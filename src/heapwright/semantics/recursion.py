# compiled: heap
"""Finds recursion that provably never ends, and so overflows the stack.

It is endless if every way through the function leads to the next call, or if a call starts in the very
state in which one of its callers did, and no choice was made in between. Counters and sums that no test
depends on are no part of that state.
"""

from __future__ import annotations

from typing import Final

from heapwright.forms.flow import endless_functions
from heapwright.forms.program import Function, Program
from heapwright.result import GaveUp
from heapwright.semantics.access import Fault
from heapwright.semantics.fingerprint import Fingerprint
from heapwright.semantics.memory import State

#: A call at this depth, or at a greater power of two, is remembered, as in Brent's search for a cycle.
_FIRST_DEPTH: Final = 16
#: So many calls below a remembered one are compared with it.
_LONGEST_CYCLE: Final = 256
CAUGHT_OVERFLOW: Final = "an endless recursion whose `StackOverflowError` is caught is not modelled"


class Entry:
    """How a call began. The `numbers` among its arguments are quick to compare, and the `key` is exact."""

    def __init__(self, numbers: list[int], choices: int, key: object) -> None:
        self.numbers = numbers
        self.choices = choices
        self.key = key


class RecursionWatch:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._endless: set[Function] | None = None
        self._steering: set[object] = set()
        self.repeats = False  #: whether the last fault was found by comparing states

    def entered(self, state: State, compares: bool, choices: int) -> None:
        """Raises `Fault` if the call just made never returns. `choices` counts those of the run so far."""
        if len(state.frames) < _FIRST_DEPTH or self._program.checks.is_competition:
            return
        if self._endless is None:
            from heapwright.forms.steering import steering

            self._endless, self._steering = endless_functions(self._program), set(steering(self._program))
        function = state.frames[-1].flow.function
        is_endless = function in self._endless and any(
            frame.flow.function is function for frame in state.frames[-_LONGEST_CYCLE:-1]
        )
        self.repeats = not is_endless and compares and self._is_repeated(state, choices)
        if not is_endless and not self.repeats:
            return
        state.frames.pop()
        if function.catches_overflow:
            raise GaveUp(CAUGHT_OVERFLOW, function.position)
        raise Fault("stack-overflow", "{} recurses without end")

    def _is_repeated(self, state: State, choices: int) -> bool:
        depth, frame = len(state.frames), state.frames[-1]
        function, remembered = frame.flow.function, 1 << depth.bit_length() - 1
        values = [frame.registers[each.index] for each in function.parameters if each in self._steering]
        numbers = [value for value in values if isinstance(value, int)]
        if depth == remembered:
            frame.entry = Entry(numbers, choices, self._key(state))
            return False
        caller = state.frames[remembered - 1]
        entry = caller.entry
        if (
            not isinstance(entry, Entry)
            or caller.flow.function is not function
            or depth > remembered + _LONGEST_CYCLE
        ):
            return False
        return entry.choices == choices and entry.numbers == numbers and entry.key == self._key(state)

    def _key(self, state: State) -> object:
        """What the callee can see, less the numbers that steer nothing."""
        view = state.copy()
        view.frames, view.held = view.frames[-1:], ()
        for parameter in view.frames[0].flow.function.parameters:
            if parameter not in self._steering:
                view.frames[0].registers[parameter.index] = None
        for variable in self._program.globals:
            if variable not in self._steering:
                view.writable(variable.index).cells.clear()
        return Fingerprint(view, len(self._program.globals), False).key


def has_doubtful_depth(state: State) -> bool:
    """Whether the deeper half of the calls was made with no choice, so that no input bounds their number."""
    entry = state.frames[(1 << len(state.frames).bit_length() - 2) - 1].entry
    return isinstance(entry, Entry) and entry.choices == state.choices
