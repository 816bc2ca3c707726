# compiled: sl
"""The frame rule: a recursive call sees only the heap that it can reach, and leaves the rest alone.

Cutpoints, the blocks of that part to which the rest points, keep their names for the whole call.
"""

from __future__ import annotations

from typing import Final

from heapwright.concrete.memory import LITERAL, Block, Pointer, State
from heapwright.concrete.numbers import Linear, Terms
from heapwright.engines.sl.garbage import closure, root_blocks, targets
from heapwright.engines.sl.machine import Machine
from heapwright.engines.sl.predicates import Summary

_OUT_OF_REACH: Final = Block(0, LITERAL)


class Caller:
    """A state at a call, and the part of it that the callee can reach."""

    def __init__(self, machine: Machine, state: State, used: set[int]) -> None:
        """`state` has the callee's frame on top. Of the globals, the callee mentions those `used`."""
        self._machine = machine
        machine.collect(state)
        self.rest, self.callee = state, state.copy()
        self.callee.frames, self.callee.held = [state.frames.pop()], ()
        self._local = closure(state.blocks, [*used, machine.ghost, *root_blocks(self.callee)])
        named = root_blocks(state)
        for number, block in state.blocks.items():
            named += [] if number in self._local else targets(block)
        # In the order in which the callee finds them, so that the callers' own order does not matter.
        self.cutpoints = [
            n
            for n in dict.fromkeys(root_blocks(self.callee) + named)
            if n in named and n in self._local and n >= machine.globals
        ]
        self.arguments: list[Linear] = []  #: the numbers at entry, as the callee's context lists them

    def split(self) -> None:
        machine, rest, callee = self._machine, self.rest, self.callee
        callee.blocks = dict.fromkeys(range(machine.globals), _OUT_OF_REACH)
        callee.blocks.update({number: rest.blocks.pop(number) for number in self._local})
        callee.held = tuple([Pointer(number, 0) for number in self.cutpoints])
        callee.has_lost = False
        for number in self.cutpoints + list(range(machine.globals)) if machine.precision.ordered else []:
            machine.drop_labels_into(rest, number)
        machine.open_to_reuse(rest)

    def resume(self, exit: State) -> State | None:
        """Puts a final state of the callee back. It holds cutpoints, context, numbers at entry, result."""
        state = self.rest.copy()
        state.forks, state.has_arrived = 1, True
        state.has_lost = state.has_lost or exit.has_lost
        renaming = Renaming(state, exit, self._machine.globals, self.cutpoints)
        count = len(self.cutpoints)
        for index, argument in enumerate(self.arguments):
            at_entry = renaming.value(exit.held[count + 1 + index])
            gap = (
                argument.shifted(-at_entry)
                if isinstance(at_entry, int)
                else argument.plus(renaming.linear(at_entry), -1)
            )
            if not state.numbers.assume(gap, 0, 0):
                return None
        self._machine.resume(state, renaming.value(exit.held[-1]))
        return state


class Renaming:
    """Adds the blocks and constraints of `exit` to `state`, under new names."""

    def __init__(self, state: State, exit: State, globals: int, cutpoints: list[int]) -> None:
        self._shift = state.numbers.symbols
        self._blocks = {
            number: number if number < globals else state.allocated + number for number in exit.blocks
        }
        for index, number in enumerate(cutpoints):
            held = exit.held[index]
            assert isinstance(held, Pointer)
            self._blocks[held.block] = number
        state.allocated += exit.allocated
        numbers = state.numbers
        numbers.symbols += exit.numbers.symbols
        numbers.bounds.update({symbol + self._shift: span for symbol, span in exit.numbers.bounds.items()})
        numbers.facts.update({self._terms(terms): span for terms, span in exit.numbers.facts.items()})
        numbers.holes.update({(self._terms(terms), value) for terms, value in exit.numbers.holes})
        for number, block in exit.blocks.items():
            if block is _OUT_OF_REACH:
                continue
            if not isinstance(block, Summary):
                state.blocks[self._blocks[number]] = self._cell(block)
            elif block.root == number:
                arguments = tuple([self._blocks[argument] for argument in block.arguments])
                summary = Summary(
                    block.grammar,
                    self._blocks[number],
                    arguments,
                    [self.linear(self.value(c)) for c in block.counts],
                )
                summary.is_optional = block.is_optional
                summary.enter(state.blocks)

    def _cell(self, old: Block) -> Block:
        block = old.copy()
        if isinstance(old.size, Linear):
            block.size = self.linear(self.value(old.size))
        block.cells = {key: self.value(value) for key, value in old.cells.items()}
        return block

    def _terms(self, terms: Terms) -> Terms:
        return tuple([(symbol + self._shift, factor) for symbol, factor in terms])

    def linear(self, value: object) -> Linear:
        assert isinstance(value, Linear)
        return value

    def value(self, value: object) -> object:
        if isinstance(value, Linear):
            return Linear(self._terms(value.terms), value.constant, value.computed)
        if isinstance(value, Pointer):
            index = None if value.index is None else self.linear(self.value(value.index))
            return Pointer(self._blocks[value.block], value.offset, index)
        return value
