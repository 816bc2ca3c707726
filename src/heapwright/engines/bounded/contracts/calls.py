"""A contract in place of a missing body: what it may change is opened, and its `ensures` is produced."""

from __future__ import annotations

from collections.abc import Callable

from heapwright.contracts.clauses import Clauses
from heapwright.engines.bounded.contracts.footprints import Footprints
from heapwright.engines.bounded.contracts.production import OFFERED, POOL, RESULT, Producer, statics_in
from heapwright.engines.bounded.contracts.terms import Beyond, Moment, Names, Undefined, snapshot
from heapwright.forms import logic
from heapwright.forms.commands import HEAP
from heapwright.forms.program import Function
from heapwright.forms.types import VOID, Field
from heapwright.semantics.interpreter import Interpreter
from heapwright.semantics.memory import LITERAL, UNWRITTEN, Pointer, State, key_of

BEFORE = "before"  #: in `State.derived`, the moment of a call whose effect is being produced
_IS_FRAMED = "framed"  # and whether some `assigns` applies to it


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
                elif terms.live_block(terms.names, pointer, 1):
                    raise Beyond(f"`assigns` lists a `{type}` of which only a part is valid")
    return found


class _Outcome(Producer):
    """A test that has no value says nothing about the callee, so it cannot rule an outcome out."""

    undefined = ""

    def passes(self, term: logic.Term, names: Names) -> bool:
        try:
            return self.is_true(term, names)
        except Undefined as reason:
            self.undefined = self.undefined or str(reason)
            return True


def begin(
    machine: Interpreter, state: State, clauses: Clauses, registers: list[object], shared: list[int]
) -> None:
    """`shared` are the blocks of the globals that may change."""
    terms = Footprints(machine, state, Moment(registers), Moment(registers))
    roots = [*registers, *(Pointer(number, 0) for number in shared)]
    constants = {variable.index for variable in machine.program.globals if variable.is_constant}
    reached = [cell.block for cell in terms.nodes(terms.names, roots) if isinstance(cell, Pointer)]
    reached = [n for n in reached if state.blocks[n].storage != LITERAL and n not in constants]
    frames = [
        {(number, key_of(field.offset, field.type)) for number, field in assigned(terms, locations)}
        for guard, locations in clauses.frames
        if terms.passes(guard.term, terms.names)
    ]
    state.derived[BEFORE] = snapshot(state, registers)
    state.derived[POOL], state.derived[_IS_FRAMED] = tuple(reached), bool(frames)
    for number, key in sorted(set.intersection(*frames)) if frames else ():
        machine.write(state, number, key, None)
    for number in () if frames else reached:
        block = state.writable(number)
        block.cells, block.fill = {}, UNWRITTEN


def complete(
    machine: Interpreter, state: State, clauses: Clauses, callee: Function, doubt: Callable[[str], None]
) -> None:
    """Without `assigns`, it frees each heap block that it reached and that its `ensures` does not keep."""
    before = state.derived[BEFORE]
    assert isinstance(before, Moment)
    if callee.result.is_aggregate:
        raise Beyond("it returns a whole struct")
    promises = [clause.term for clause in clauses.ensures if clause.is_kept]
    landmarks = [(before.registers[parameter.index], parameter.type) for parameter in callee.parameters]
    producer = _Outcome(
        machine, state, Moment(before.registers), before, doubt, landmarks + statics_in(promises)
    )
    taken, relied_on = producer.produce(promises)
    if producer.undefined:
        raise Beyond(f"its `ensures` has no value here, as {producer.undefined}")
    owned = {block for block, _ in taken}
    for number in producer.pool:
        is_new = number not in (before.blocks or ())
        if is_new and number not in owned:
            doubt(
                f"`{callee.name}` may give a pointer to anywhere; `\\cell` would say that it is a new block"
            )
        is_given_up = is_new or not state.derived[_IS_FRAMED]
        if is_given_up and number not in owned | relied_on and state.blocks[number].storage == HEAP:
            machine.free(state, number)
    result = state.derived.get(RESULT)
    if result is None and callee.result.kind != VOID:
        result = producer.number(callee.result)
    for name in (BEFORE, POOL, RESULT, OFFERED, _IS_FRAMED):
        state.derived.pop(name, None)
    machine.resume(state, result)
