# compiled: sl
"""Puts two states that share no block side by side, as when a callee's part returns to its caller."""

from __future__ import annotations

from typing import Final

from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.numeric.linear import Linear, renamed
from heapwright.semantics.memory import FOREIGN, LITERAL, Block, Pointer, State

#: The storage of a global or a cutpoint that is no longer followed. See `blurring.py`.
BLURRED: Final = "blurred"


class Renaming:
    """Adds the blocks and constraints of `exit` to `state`, under new names."""

    def __init__(self, state: State, exit: State, globals: int, cutpoints: list[int]) -> None:
        self._shift = state.numbers.absorb(exit.numbers)
        self._blocks = {
            number: number if number < globals else state.allocated + number for number in exit.blocks
        }
        for index, number in enumerate(cutpoints):
            held = exit.held[index]
            assert isinstance(held, Pointer)
            self._blocks[held.block] = number
        state.allocated += exit.allocated
        for number, block in exit.blocks.items():
            if block.storage == LITERAL:
                state.blocks[self._blocks[number]] = block
            elif block.storage in (FOREIGN, BLURRED):
                # It is missing if it was foreign to the caller too, and went along as a cutpoint.
                state.blocks.setdefault(self._blocks[number], block)
            elif not isinstance(block, PredicateInstance):
                state.blocks[self._blocks[number]] = self._cell(block)
            elif block.root == number:
                arguments = tuple([self._blocks[argument] for argument in block.arguments])
                instance = PredicateInstance(
                    block.grammar,
                    self._blocks[number],
                    arguments,
                    [self.linear(self.value(c)) for c in block.counts],
                )
                instance.is_optional = block.is_optional
                instance.enter(state.blocks)

    def _cell(self, old: Block) -> Block:
        block = old.copy()
        if isinstance(old.size, Linear):
            block.size = self.linear(self.value(old.size))
        block.cells = {key: self.value(value) for key, value in old.cells.items()}
        return block

    def linear(self, value: object) -> Linear:
        assert isinstance(value, Linear)
        return value

    def value(self, value: object) -> object:
        if isinstance(value, Linear):
            return Linear(renamed(value.terms, self._shift), value.constant, value.computed)
        if isinstance(value, Pointer):
            index = None if value.index is None else self.linear(self.value(value.index))
            return Pointer(self._blocks[value.block], value.offset, index, value.bounds)
        return value
