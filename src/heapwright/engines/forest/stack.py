# compiled: forest
"""Recursion: a recursive function that calls another is put on the heap, as a cell that holds its registers.

The callee keeps that cell as its first `alloca` block. So a state has boundedly many frames, and the
rest of the call stack is a list, which is folded and abstracted with the data that it points to.
"""

from __future__ import annotations

from collections.abc import Hashable

from heapwright.engines.forest.boxes import FRAME, synthetic_origin
from heapwright.engines.forest.pieces import tree_at
from heapwright.forms.commands import Allocate
from heapwright.forms.flow import Flow
from heapwright.forms.types import STRUCT, Field, Type
from heapwright.semantics.memory import Block, Frame, Pointer, State, key_of
from heapwright.semantics.symbolic import refuse_bounds

_STRIDE = 16


class Stack:
    def __init__(self, address: Type, keeps_dead_variables: bool) -> None:
        self._address = address
        self._keeps_dead_variables = keeps_dead_variables
        self._origins: dict[tuple[Flow, int, int], Allocate] = {}
        self._sites: dict[Hashable, tuple[Flow, int, list[Field]]] = {}

    def spill(self, state: State) -> None:
        """Turns the last frame but one into a cell."""
        caller = state.frames.pop(-2)
        flow = caller.flow
        origin = self._origin(flow, caller.index, len(caller.allocas))
        fields = self._sites[origin][2]
        block = Block(_STRIDE * len(fields), FRAME, origin)
        live = flow.live_during_call(caller.index) | flow.in_memory
        kept = flow.variables if self._keeps_dead_variables else 0
        values: list[object] = [Pointer(name, 0) for name in caller.allocas]
        for index, value in enumerate(caller.registers):
            values.append(
                value if live >> index & 1 or (kept >> index & 1 and isinstance(value, Pointer)) else None
            )
        for index, field in enumerate(fields):
            if values[index] is not None:
                refuse_bounds(values[index])
                block.put(key_of(field.offset, field.type), values[index])
        state.frames[-1].allocas = (state.add(block),)

    def caller(self, state: State) -> int:
        """The cell of the last frame's caller, or -1 if that has a frame."""
        allocas = state.frames[-1].allocas
        return allocas[0] if allocas and state.blocks[allocas[0]].storage == FRAME else -1

    def restore(self, state: State, name: int) -> None:
        assert tree_at(state, name) is None
        block = state.blocks.pop(name)
        flow, index, fields = self._sites[block.origin]
        values = [block.cells.get(key_of(field.offset, field.type)) for field in fields]
        count = len(fields) - len(flow.function.registers)
        allocas = tuple([value.block for value in values[:count] if isinstance(value, Pointer)])
        state.frames[-1].allocas = state.frames[-1].allocas[1:]
        state.frames.insert(len(state.frames) - 1, Frame(flow, index, values[count:], allocas))

    def _origin(self, flow: Flow, index: int, allocas: int) -> Allocate:
        """Each call has a type of cell of its own."""
        origin = self._origins.get((flow, index, allocas))
        if origin is None:
            parts = [("below", self._address)] * allocas
            parts += [(repr(register), register.type) for register in flow.function.registers]
            type = Type(STRUCT, f"a frame of {flow.function.name}", _STRIDE * len(parts))
            type.fields = [Field(part[0], _STRIDE * place, part[1]) for place, part in enumerate(parts)]
            origin = synthetic_origin(type, FRAME)
            self._origins[flow, index, allocas] = origin
            self._sites[origin] = (flow, index, type.fields)
        return origin
