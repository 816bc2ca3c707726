# compiled: sl
"""Coarse abstractions of numbers, for programs in which their constants would tell too many states apart."""

from __future__ import annotations

from heapwright.engines.sl.data import has_overflowed
from heapwright.engines.sl.extremes import is_unconstrained
from heapwright.engines.sl.garbage import root_blocks, targets
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.survey import Survey
from heapwright.forms.commands import STACK, Release
from heapwright.forms.expressions import Register
from heapwright.forms.types import POINTER
from heapwright.numeric.linear import Linear
from heapwright.semantics.memory import UNWRITTEN, Pointer, State, ghost_kind, key_of, key_offset, key_size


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
    is_in_model = bool(state.frames) and state.frames[-1].flow.function.is_model
    for number, old in list(state.blocks.items()):
        if is_in_model and old.storage == STACK:  # It may hold the arguments of a call of `scanf`.
            continue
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


def forget_idle(state: State) -> None:
    """Of variables in memory: what is never read again, and numbers of which nothing is known anyway."""
    pointers: dict[int, int] = {}
    symbols = [symbol for terms in state.numbers.facts for symbol, _ in terms]
    values = [*state.held, *[value for frame in state.frames for value in frame.registers]]
    for block in state.blocks.values():
        values += [block.size, *block.cells.values()]
        values += (
            [Pointer(number, 0) for number in block.arguments] if isinstance(block, PredicateInstance) else []
        )
    for value in values:
        if isinstance(value, Pointer):
            pointers[value.block] = pointers.get(value.block, 0) + 1
        number = value.index if isinstance(value, Pointer) else value
        if isinstance(number, Linear):
            symbols += [symbol for symbol, _ in state.numbers.resolve(number).terms]
    for frame in state.frames:
        is_calling = frame is not state.frames[-1]
        live = frame.flow.live_during_call(frame.index) if is_calling else frame.flow.live[frame.index]
        for index, value in enumerate(frame.registers):
            if frame.flow.in_memory >> index & 1 and isinstance(value, Pointer):
                is_dead = not live >> index & 1 and pointers[value.block] == 1
                _forget_in(state, value.block, is_dead, symbols)


def forget_literals(state: State) -> None:
    """A compound literal that has been copied from still points to what it was made of."""
    for depth, frame in enumerate(state.frames):
        for register in frame.flow.function.registers if frame.flow.in_memory else ():
            value = frame.registers[register.index]
            if not register.in_memory or register.name or not isinstance(value, Pointer):
                continue
            if state.blocks[value.block].cells and not _is_used_again(state, depth, register, value.block):
                block = state.writable(value.block)
                block.cells, block.fill = {}, UNWRITTEN


def _is_used_again(state: State, depth: int, register: Register, number: int) -> bool:
    frame = state.frames[depth]
    code, waiting = frame.flow.code, [frame.index]
    for index in waiting:
        if frame.flow.used[index] >> register.index & 1 and not isinstance(code[index], Release):
            return True
        if code[index].target is not register:
            waiting += [successor for successor in code[index].successors() if successor not in waiting]
    named = root_blocks(state) + [target for block in state.blocks.values() for target in targets(block)]
    return named.count(number) > 1


def _forget_in(state: State, number: int, is_dead: bool, symbols: list[int]) -> None:
    cells = state.blocks[number].cells
    if is_dead and not any(isinstance(value, Pointer) for value in cells.values()):
        block = state.writable(number)
        block.cells, block.fill = {}, UNWRITTEN
        return
    for key, value in list(cells.items()) if state.blocks[number].fill == UNWRITTEN else ():
        if key >= 0 and isinstance(value, Linear):
            value = state.numbers.resolve(value)
            if is_unconstrained(state.numbers, value, key) and symbols.count(value.terms[0][0]) == 1:
                del state.writable(number).cells[key]


def _is_outside(state: State, value: object, key: int) -> bool:
    """A number that is forgotten is taken to be within its type."""
    return isinstance(value, Linear) and has_overflowed(state.numbers, value, key)
