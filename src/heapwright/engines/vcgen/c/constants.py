"""What the read-only globals hold, found by running the program's initialiser."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.engines.vcgen.c import memory
from heapwright.engines.vcgen.c.formulas import static_address
from heapwright.engines.vcgen.c.memory import NOW, Memory, Pointer
from heapwright.engines.vcgen.c.structure import Structure
from heapwright.engines.vcgen.c.terms import Smt, conjoin
from heapwright.engines.vcgen.c.testing.states import Moment, booted, scalars_of
from heapwright.forms.expressions import Global
from heapwright.forms.program import Function
from heapwright.result import GaveUp
from heapwright.semantics.narration import Narrator
from heapwright.semantics.witness import Witness

_MOST_SCALARS = 4096


def describe(
    named: list[Global], function: Function, structure: Structure, model: Memory, budget: Budget
) -> tuple[list[Global], Smt]:
    """These globals and all that the constants among them lead to, and what the constants hold.

    Of a string or an array of bytes that is only pointed to, just the size is told.
    """
    program = structure.program
    if not structure.starts:
        structure.starts.append(booted(Narrator(program, budget, Witness()), function))
    moment = Moment(structure.starts[0], model)
    reached, facts = dict.fromkeys(named), []
    waiting = list(named)
    for variable in (each for each in waiting if each.is_constant):
        content = memory.content_of(variable)
        if variable not in named and memory.heaps_of(content) <= {"s8", "u8"}:
            continue
        scalars = scalars_of(content)
        if len(scalars) > _MOST_SCALARS:
            raise GaveUp(f"vcgen does not model `{variable.name}`, a constant of over {_MOST_SCALARS} values")
        for field in scalars:
            heaps = sorted(memory.heaps_of(field.type))
            read = [moment.read(heap, variable.index + 1, field.offset) for heap in heaps]
            parts = [part for part in read if part is not None]
            if not parts or parts != read:
                continue
            held = model.read(NOW, static_address(variable.index).moved(field.offset), field.type)
            facts.append(memory.same_value(held, Pointer(*parts) if parts[1:] else parts[0]))
            if parts[1:] and 0 < parts[0] <= len(program.globals):
                target = program.globals[parts[0] - 1]
                waiting += [] if target in reached else [target]
                reached[target] = None
    return list(reached), conjoin(facts)
