# compiled: words
"""Paths of a function under contract: they assume its facts at the start, and end at a final skeleton."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final

from heapwright.budget import Budget
from heapwright.engines.words.encoding import Precision
from heapwright.engines.words.goals import ORIGIN, Goals
from heapwright.engines.words.paths import Walker
from heapwright.forms import obligation
from heapwright.forms.commands import ALLOCA, STACK
from heapwright.forms.obligation import Compare, Path, evaluate
from heapwright.forms.program import Program
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import Pointer, State
from heapwright.temporal.formulas import Formula

_AT_ENTRY: Final = "at entry"


class ContractWalker(Walker):
    """While the function runs, `State.held` has the entry values of the kept parameters."""

    def __init__(self, program: Program, precision: Precision, budget: Budget, goals: Goals) -> None:
        super().__init__(program, precision, budget)
        self.goals = goals
        self.minds_losses = self.minds_losses or goals.needs_origins
        self._kept = goals.obligation.kept()

    def begin(self, state: State) -> None:
        state.held = tuple([state.frames[0].registers[index] for index in self._kept])
        state.derived[_AT_ENTRY] = True

    def step(self, state: State) -> bool:
        if _AT_ENTRY in state.derived:
            for fact in self.goals.obligation.requires.facts:
                if self._truth(state, fact, None) is False:
                    raise Infeasible
            del state.derived[_AT_ENTRY]
        return super().step(state)

    def _value(self, state: State, path: Path, result: object) -> object:
        """None if it is not known, or reads what may not be read."""
        value: object = None
        if path.base == obligation.PARAMETER and _AT_ENTRY in state.derived:
            value = state.frames[0].registers[path.number]
        elif path.base == obligation.PARAMETER:
            value = state.held[self._kept.index(path.number)]
        elif path.base == obligation.RESULT:
            value = result
        elif path.base == obligation.GLOBAL:
            value = Pointer(path.number, 0)
        elif path.base == obligation.NUMBER:
            value = path.number
        for hop in path.hops:
            if hop.is_old:
                return None
            try:
                pointer = self.checked(state, value, hop.offset, hop.type.size, "reads")
            except Fault:
                return None
            if state.blocks[pointer.block].storage in (STACK, ALLOCA):
                return None  # The frame is still there for case splits, but its blocks end before `ensures`.
            value = self.load(state, pointer, hop.offset, hop.type)
        return value

    def _truth(self, state: State, fact: Formula, result: object) -> bool | None:
        def decide(test: Hashable) -> bool | None:
            if not isinstance(test, Compare):
                return None
            left, right = test.left, test.right
            if not isinstance(left, Path) or not isinstance(right, Path):
                return None
            one, other = self._value(state, left, result), self._value(state, right, result)
            return None if one is None or other is None else self.compare(state, test.operator, one, other)

        return evaluate(fact, decide)

    def free(self, state: State, number: int) -> None:
        state.has_lost = state.has_lost or ORIGIN in state.blocks[number].cells
        super().free(state, number)

    def leave(self, state: State, result: object) -> bool:
        if len(state.frames) > 1:
            return super().leave(state, result)
        roots = [result, *[self._value(state, path, result) for path in self.goals.obligation.roots]]
        values = [self._value(state, path, result) for path in self.goals.paths]
        for goal in self.goals.attempted:
            truths = [self._truth(state, fact, result) for fact in goal.claim.facts]
            values.append(int(all(truths)))
        self.pop_frame(state)
        state.held = tuple(roots)
        self.stop(state)
        state.held = (*values, *state.held)
        self.arrive(state)
        return False
