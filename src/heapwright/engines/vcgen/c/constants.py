"""What the read-only globals hold, found by running the program's initialiser."""

from __future__ import annotations

from collections.abc import Iterator

from heapwright.budget import Budget
from heapwright.engines.vcgen.c import memory
from heapwright.engines.vcgen.c.formulas import static_address
from heapwright.engines.vcgen.c.memory import NOW, Memory, Pointer
from heapwright.engines.vcgen.c.terms import Smt
from heapwright.engines.vcgen.c.testing.states import Moment, booted, scalars_of
from heapwright.forms.expressions import Global
from heapwright.forms.program import Function, Program
from heapwright.result import GaveUp
from heapwright.semantics.narration import Narrator
from heapwright.semantics.witness import Witness

_MOST_SCALARS = 4096


def contents(
    variables: list[Global], function: Function, program: Program, model: Memory, budget: Budget
) -> Iterator[Smt]:
    moment = Moment(booted(Narrator(program, budget, Witness()), function), program.pointer_size)
    for variable in variables:
        scalars = scalars_of(memory.content_of(variable))
        if len(scalars) > _MOST_SCALARS:
            raise GaveUp(f"vcgen does not model `{variable.name}`, a constant of over {_MOST_SCALARS} values")
        for field in scalars:
            place = static_address(variable.index).moved(field.offset)
            read = [
                moment.read(heap, variable.index + 1, field.offset)
                for heap in sorted(memory.heaps_of(field.type))
            ]
            parts = [part for part in read if part is not None]
            if parts and parts == read:
                yield memory.same_value(
                    model.read(NOW, place, field.type), Pointer(*parts) if parts[1:] else parts[0]
                )
