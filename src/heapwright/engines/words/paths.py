# compiled: words
"""Finds what the statements between two loop heads do to a heap's word.

They run on the marked blocks. When one needs the cell after a marked block, it reads the next letter of that
block's run, with a case for each letter that the automaton allows there. So each path ends with the letters
that it has read and the word that it leaves: the two sides of a `Rewriting`.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final

from heapwright.analysis.stops import NotModelled
from heapwright.analysis.task import Alarm
from heapwright.automata.word import WordAutomaton
from heapwright.budget import Budget, OutOfSteps, OutOfTime
from heapwright.engines.words.decoding import read_letter
from heapwright.engines.words.encoding import Encoder, Precision, Skeleton, rest_of
from heapwright.engines.words.rewriting import END, Template, run_starts
from heapwright.forms.commands import Call
from heapwright.forms.program import Program
from heapwright.result import GaveUp
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import Infeasible, where
from heapwright.semantics.memory import Pointer, State, key_offset, key_size
from heapwright.semantics.symbolic import Symbolic

#: After so many cases a path also ends at a join that heads no loop, or their number would multiply.
_MOST_FORKS: Final = 8
_MOST_FURTHER_FORKS: Final = 3  #: from such a join on, since more cases are likely to follow
_READ: Final = "read"


class Path:
    """It ends at `skeleton` with the word `after`, or else in `fault`."""

    def __init__(
        self, before: Template, after: Template, skeleton: Skeleton | None, fault: GaveUp | None
    ) -> None:
        self.before = before
        self.after = after
        self.skeleton = skeleton
        self.fault = fault


class Walker(Symbolic):
    def __init__(self, program: Program, precision: Precision, budget: Budget) -> None:
        super().__init__(program, budget)
        self.precision = precision
        self._automaton = WordAutomaton(0, [], 0)
        self._starts: list[int] = []
        self._found: list[Path] = []
        self.minds_losses = self.checks.cleanup

    def paths(self, start: State, automaton: WordAutomaton) -> list[Path]:
        self._automaton, self._starts = automaton, run_starts(automaton)
        frame = start.frames[-1]
        most_forks = (
            _MOST_FURTHER_FORKS if frame.index and not frame.flow.is_head[frame.index] else _MOST_FORKS
        )
        self.pending = [start]
        self._found = []
        while self.pending:
            state = self.pending.pop()
            position = where(state)
            try:
                while self.advance(state):
                    position, frame = where(state), state.frames[-1]
                    if frame.flow.is_head[frame.index] or state.forks > most_forks:
                        self.arrive(state)
                        break
            except Infeasible:
                pass
            except (OutOfSteps, OutOfTime):
                raise
            except Fault as fault:
                self._fail(state, Alarm(fault.id, where(state) if state.frames else position))
            except GaveUp as stop:
                self._fail(state, stop)
        return self._found

    def arrive(self, state: State) -> None:
        encoder = Encoder(state, self.globals, self.checks.leaks, self.precision)
        skeleton, after = encoder.encode(self.minds_losses and (state.has_lost or encoder.has_garbage()))
        self.budget.spend(4 * len(skeleton.blocks))
        self._found.append(Path(self._pattern(state), after, skeleton, None))

    def _fail(self, state: State, fault: GaveUp) -> None:
        self._found.append(Path(self._pattern(state), (), None, fault))

    def _letters_read(self, state: State, run: int) -> Template:
        letters = state.derived.get((_READ, run), ())
        assert isinstance(letters, tuple)
        return letters

    def _pattern(self, state: State) -> Template:
        items: list[Hashable] = []
        for run in range(len(self._starts) - 1):
            letters = self._letters_read(state, run)
            items += letters if END in letters else (*letters, run, END)
        return tuple(items)

    def _advance_run(self, state: State, block: int) -> None:
        """Leaves a state in `pending` for each letter that can come next, to run the command again."""
        rest = rest_of(state, block)
        if rest is None:
            return
        read, states = self._letters_read(state, rest.run), self._starts[rest.run]
        for letter in read:
            states = self._automaton.row_of(states)[letter]
        row = self._automaton.row_of(states)
        state.forks += int(len(row) > 1)
        for letter in row:
            case = state.copy()
            case.derived[_READ, rest.run] = (*read, letter)
            try:
                read_letter(case, block, rest, letter)
            except Infeasible:
                continue
            self.pending.append(case)
        raise Infeasible

    def checked(self, state: State, address: object, offset: int, size: object, verb: str) -> Pointer:
        pointer = super().checked(state, address, offset, size, verb)
        rest = rest_of(state, pointer.block)
        if rest is not None:
            # The next letter states an order with this cell, which a write may spoil and a test sharpen.
            gap = key_offset(rest.link) - pointer.offset - offset
            is_beside = isinstance(size, int) and (gap >= size or -gap >= key_size(rest.link))
            if verb == "writes" or self.precision.keeps_order or pointer.index is not None or not is_beside:
                self._advance_run(state, pointer.block)
        return pointer

    def heap_block(self, state: State, address: object) -> int:
        block = super().heap_block(state, address)
        self._advance_run(state, block)
        return block

    def call(self, state: State, command: Call) -> bool:
        function = self.callee(state, command)
        if any(frame.flow.function is function for frame in state.frames):
            raise NotModelled(f"`{function.name}` is recursive, which `words` does not model", where(state))
        return super().call(state, command)
