"""What a call may leave in a stream that the library does not own. Later calls take such streams as new."""

from __future__ import annotations

from heapwright.forms.program import Program
from heapwright.semantics.intrinsics import STANDARD_STREAMS
from heapwright.semantics.memory import Pointer, State, key_of


def lasting_change(program: Program, state: State, given: list[object]) -> str:
    """Why that is not justified, or nothing. A client knows when it has a stream closed that it passed."""
    standard = next((each for each in program.globals if each.name == STANDARD_STREAMS), None)
    if standard is None or standard.content.target is None:
        return ""
    stream = standard.content.target
    fields = {field.name: field for field in stream.fields}
    passed = [(each.block, each.offset) for each in given if isinstance(each, Pointer)]
    own = [(standard.index, offset) for offset in range(0, standard.content.size, stream.size)]
    for number, offset in [*passed, *own]:
        block = state.blocks.get(number)
        if block is None or not block.alive:
            continue
        buffer, is_closed = [
            block.cells.get(key_of(offset + fields[name].offset, fields[name].type), 0)
            for name in ("buffer", "is_closed")
        ]
        if isinstance(buffer, Pointer):
            return "it may leave a buffer of its own in a stream, which is not followed"
        if is_closed != 0 and (number, offset) not in passed:
            return "it may close a standard stream, which is not followed"
    return ""
