# compiled: sl
"""Coarse abstractions of numbers, for programs in which their constants would tell too many states apart."""

from __future__ import annotations

from heapwright.engines.sl.data import has_overflowed
from heapwright.engines.sl.survey import Survey
from heapwright.forms.types import POINTER
from heapwright.numeric.linear import Linear
from heapwright.semantics.memory import UNWRITTEN, State, ghost_kind, key_of, key_offset, key_size


def forget_numbers(state: State, survey: Survey) -> None:
    """None is kept, but NULL and the indices of tables."""
    for depth, frame in enumerate(state.frames):
        function = frame.flow.function
        indices = survey.indices.get(function, 0)
        for index, value in enumerate(frame.registers):
            if (
                isinstance(value, (int, Linear))
                and function.registers[index].type.kind != POINTER
                and not indices >> index & 1
                and not _is_outside(state, value, key_of(0, function.registers[index].type))
            ):
                state.set_register(depth, index, None)
    for number, old in list(state.blocks.items()):
        if old.type is not None and old.alive and old.fill in (0, UNWRITTEN):
            links = survey.pointer_keys(old.type)
            block = state.writable(number)
            for key in links if block.fill == 0 else []:
                if not block.overlapping(key_offset(key), key_size(key)):
                    block.put(key, 0)
            block.cells = {
                key: value
                for key, value in block.cells.items()
                if key in links
                or not isinstance(value, (int, Linear))
                or ghost_kind(key) >= 0
                or _is_outside(state, value, key)
            }
            block.fill = UNWRITTEN


def _is_outside(state: State, value: object, key: int) -> bool:
    """A number that is forgotten is taken to be within its type."""
    return isinstance(value, Linear) and has_overflowed(state.numbers, value, key)
