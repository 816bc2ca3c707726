# compiled: sl
"""The letters that a buffer holds, for code that indexes a table by them, as in `next[*word - 'a']`.

Three ghost cells say that each byte before some position is 0, or lies between two constants.
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.sl.strings import at_most, span
from heapwright.engines.sl.tallies import TallyMachine
from heapwright.forms.commands import HEAP, STACK, STATIC
from heapwright.forms.types import INTEGER, Type
from heapwright.numeric.linear import Linear
from heapwright.semantics.memory import ALPHABET, Block, Pointer, State, ghost_key, ghost_kind
from heapwright.semantics.symbolic import linear

_LOW: Final = ghost_key(ALPHABET, 0)
_HIGH: Final = ghost_key(ALPHABET, 1)
_END: Final = ghost_key(ALPHABET, 2)
#: Only these letters are the same number in a signed and in an unsigned `char`.
_HIGHEST: Final = 127
#: Each pair of bounds tells states apart, so there are few.
_CLASSES: Final = ((ord("0"), ord("9")), (ord("A"), ord("Z")), (ord("a"), ord("z")), (0, _HIGHEST))


class AlphabetMachine(TallyMachine):
    def _is_letter(self, state: State, pointer: Pointer, type: Type) -> bool:
        block = state.blocks[pointer.block]
        is_buffer = block.type is None and block.storage in (HEAP, STACK, STATIC)
        return self.precision.trie is not None and type.size == 1 and type.kind == INTEGER and is_buffer

    def load(self, state: State, pointer: Pointer, offset: int, type: Type) -> object:
        value = super().load(state, pointer, offset, type)
        cells = state.blocks[pointer.block].cells
        if _END not in cells or not self._is_letter(state, pointer, type) or not isinstance(value, Linear):
            return value
        is_inside = at_most(state, linear(pointer.distance()).shifted(offset + 1), linear(cells[_END]))
        if is_inside and not self.compare_numbers(state, "==", value, 0):
            self.require(state, ">=", value, cells[_LOW])
            self.require(state, "<=", value, cells[_HIGH])
        return value

    def store(self, state: State, pointer: Pointer, offset: int, type: Type, value: object) -> None:
        ghosts: dict[int, object] = {}
        if self._is_letter(state, pointer, type) and isinstance(value, (int, Linear)):
            position = linear(pointer.distance()).shifted(offset)
            ghosts = self._after(state, state.blocks[pointer.block], position, linear(value))
        super().store(state, pointer, offset, type, value)
        if ghosts:
            state.writable(pointer.block).cells.update(ghosts)

    def _after(self, state: State, block: Block, position: Linear, value: Linear) -> dict[int, object]:
        """The ghost cells once this letter is written. None, if they would say nothing."""
        end = linear(block.cells.get(_END, block.size if _is_all_zeros(block) else 0))
        low, high = (
            linear(block.cells.get(_LOW, _HIGHEST)).constant,
            linear(block.cells.get(_HIGH, 1)).constant,
        )
        least, most = span(state, value)
        if least < 0 or most > _HIGHEST or not at_most(state, position, end):
            return {}
        if self.compare_numbers(state, "==", position, end):
            end = end.shifted(1)
        if most:
            least, most = next(each for each in _CLASSES if each[0] <= least and most <= each[1])
            low, high = min(low, least), max(high, most)
        return {_LOW: low, _HIGH: high, _END: Linear(end.terms, end.constant, True)}

    def _wrote(
        self, state: State, pointer: Pointer, start: Linear, size: Linear, content: int, zero: Linear | None
    ) -> None:
        super()._wrote(state, pointer, start, size, content, zero)
        if _END in state.blocks[pointer.block].cells:
            block = state.writable(pointer.block)
            block.cells = {key: value for key, value in block.cells.items() if ghost_kind(key) != ALPHABET}


def _is_all_zeros(block: Block) -> bool:
    values = [value for key, value in block.cells.items() if key >= 0]
    return block.fill == 0 and all(isinstance(value, int) and not value for value in values)
