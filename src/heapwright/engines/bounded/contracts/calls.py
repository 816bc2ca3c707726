"""A contract in place of a missing body: what it may change is opened, and its `ensures` is produced."""

from __future__ import annotations

from heapwright.concrete.interpreter import Interpreter
from heapwright.concrete.memory import LITERAL, UNWRITTEN, Pointer, State, key_of
from heapwright.engines.bounded.contracts.footprints import Footprints
from heapwright.engines.bounded.contracts.production import POOL, RESULT, Producer
from heapwright.engines.bounded.contracts.terms import Beyond, Moment, Undefined, snapshot
from heapwright.forms import logic
from heapwright.forms.commands import HEAP
from heapwright.forms.program import Function
from heapwright.forms.types import VOID, Field
from heapwright.shape.clauses import Clauses

BEFORE = "before"  #: in `State.derived`, the moment of a call whose effect is being produced


def assigned(terms: Footprints, locations: list[logic.Term]) -> list[tuple[int, Field]]:
    """The scalars that `assigns` lists, each as a block and a field of it."""
    found = []
    for location in locations:
        location = location.term if isinstance(location, logic.At) else location
        if isinstance(location, logic.Read):
            type = location.type.target if location.type.kind == logic.SET else location.type
            assert type is not None
            try:
                pointers = terms.elements(location.address, terms.names)
            except Undefined:
                continue
            for pointer in pointers:
                if terms.live_block(terms.names, pointer, type.size) and isinstance(pointer, Pointer):
                    start = terms.machine.position_of(terms.state, pointer)
                    fields = type.scalars() if type.is_aggregate else [Field("", 0, type)]
                    found += [(pointer.block, Field("", start + f.offset, f.type)) for f in fields]
    return found


def begin(
    machine: Interpreter, state: State, clauses: Clauses, registers: list[object], shared: list[int]
) -> None:
    """`shared` are the blocks of the globals that may change."""
    terms = Footprints(machine, state, Moment(registers), Moment(registers))
    roots = [*registers, *(Pointer(number, 0) for number in shared)]
    reached = [cell.block for cell in terms.nodes(terms.names, roots) if isinstance(cell, Pointer)]
    reached = [number for number in reached if state.blocks[number].storage != LITERAL]
    places = assigned(terms, clauses.locations) if clauses.locations is not None else []
    state.derived[BEFORE] = snapshot(state, registers)
    state.derived[POOL] = tuple(reached)
    for number, field in places:
        machine.write(state, number, key_of(field.offset, field.type), None)
    for number in reached if clauses.locations is None else ():
        block = state.writable(number)
        block.cells, block.fill = {}, UNWRITTEN


def complete(machine: Interpreter, state: State, clauses: Clauses, callee: Function) -> None:
    """Without `assigns`, it frees each heap block that it reached and that its `ensures` does not keep."""
    before = state.derived[BEFORE]
    assert isinstance(before, Moment)
    if callee.result.is_aggregate:
        raise Beyond("it returns a whole struct")
    producer = Producer(machine, state, Moment(before.registers), before)
    promises = [clause.term for clause in clauses.ensures if clause.is_kept]
    taken, relied_on = producer.produce(promises)
    kept = relied_on | {block for block, _ in taken}
    for number in producer.pool:
        is_new = number not in (before.blocks or ())
        if (
            number not in kept
            and state.blocks[number].storage == HEAP
            and (is_new or clauses.locations is None)
        ):
            machine.free(state, number)
    result = state.derived.pop(RESULT, None)
    if result is None and callee.result.kind != VOID:
        result = producer.number(callee.result)
    del state.derived[BEFORE], state.derived[POOL]
    machine.resume(state, result)
