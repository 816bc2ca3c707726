"""Runs a call to a function that has no body, if its contract allows just one outcome.

Were there several, a fault after the call might be one that the real function avoids. That is a
contract that is too weak, and no counterexample.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from heapwright.budget import Budget
from heapwright.engines.vcgen.c import memory, terms
from heapwright.engines.vcgen.c.axioms import Background
from heapwright.engines.vcgen.c.emitter import Emitter
from heapwright.engines.vcgen.c.formulas import Scope
from heapwright.engines.vcgen.c.memory import EXTENTS, HEAPS, NOW, Pointer, Region, Value
from heapwright.engines.vcgen.c.obligations import Obligation
from heapwright.engines.vcgen.c.strategy import DEEP, Strategy
from heapwright.engines.vcgen.c.terms import Smt
from heapwright.engines.vcgen.c.testing.states import UNKNOWN, ByteMemory, Moment, scalars_of, to_concrete
from heapwright.engines.vcgen.c.theory import Theory
from heapwright.engines.vcgen.c.triggers import CANDIDATE, show
from heapwright.engines.vcgen.prover import Attempt
from heapwright.forms.logic import why_deductive
from heapwright.forms.program import Function, Program
from heapwright.forms.specification import Specification
from heapwright.forms.types import Type
from heapwright.result import GaveUp
from heapwright.semantics import memory as concrete
from heapwright.smt.sexpr import integer

_ATTEMPT = Attempt(500_000, DEEP)
_MOST_OBJECTS = 64

Evaluate = Callable[[Smt], object]


class Outcomes:
    def __init__(self, specification: Specification, program: Program, budget: Budget) -> None:
        self.theory = Theory(specification, ByteMemory(program))
        self._budget = budget

    @cached_property
    def _strategy(self) -> Strategy:
        return Strategy(Background(self.theory, self._budget), self._budget)

    def perform(
        self, callee: Function, scope: Scope, before: Moment, evaluate: Evaluate, state: concrete.State
    ) -> object:
        """Changes the state as the call does, and gives its result. `scope` is that of its `requires`."""
        passed = [scope.registers(parameter, scope.state) for parameter in callee.parameters]
        if any((value.block if isinstance(value, Pointer) else value) == UNKNOWN for value in passed):
            raise GaveUp(f"an argument of `{callee.name}` is not known")
        contract = self.theory.specification.contracts[callee.name]
        if why_deductive(contract.terms()) or any(b.allocates or b.frees for b in contract.behaviors):
            raise GaveUp(f"the contract of `{callee.name}` cannot be run")
        places = [
            place for region in self._frame(callee, scope, evaluate) for place in _places(region, evaluate)
        ]
        emitter = Emitter(self.theory)
        _describe(before, emitter)
        old = emitter.overwrite([memory.single(*place) for place in places])
        model = self.theory.memory
        result = model.assemble(
            [emitter.procedure.declare(name, "Int") for name in ("x", "y")], callee.result
        )
        values: list[tuple[Value, Type]] = [(model.read(NOW, *place), place[1]) for place in places]
        if callee.result.is_aggregate:
            result = scope.registers(callee.parameters[0], old)
        elif callee.result.size:
            values.append((result, callee.result))
        after = scope._replace(state=NOW, labels={"Pre": old, "Here": NOW, "Post": NOW}, result=result)
        for _, formula in self.theory.guarded(callee, "ensures", after):
            emitter.assume(formula)
        if emitter.unread:
            raise GaveUp(emitter.unread)
        emitter.assume(terms.conjoin(memory.in_range(*value) for value in values))
        numbers = iter(
            self._only_model(emitter, [part for value in values for part in model.flatten(*value)], callee)
        )
        chosen = [to_concrete([next(numbers) for _ in model.flatten(*v)], v[1], model) for v in values]
        for (place, type), value in zip(places, chosen, strict=False):
            assert isinstance(place.block, int) and isinstance(place.offset, int)
            if not 0 <= place.offset < before.extent(place.block):
                raise GaveUp(f"`{callee.name}` assigns memory that is not valid")
            state.writable(place.block - 1).put(concrete.key_of(place.offset, type), value)
        return chosen[-1] if len(chosen) > len(places) else None

    def _frame(self, callee: Function, scope: Scope, evaluate: Evaluate) -> list[Region]:
        """That of the last behavior that applies, which is likely to be the smallest."""
        behaviors = self.theory.specification.contracts[callee.name].behaviors
        frames = [b.assigns for b in behaviors if b.assigns and evaluate(self.theory.guard(b, scope))]
        if not frames:
            raise GaveUp(f"`{callee.name}` may change anything")
        regions = self.theory.regions_of(frames[-1].locations, scope)
        if callee.result.is_aggregate:
            space = memory.as_pointer(scope.registers(callee.parameters[0], scope.state))
            regions.append(memory.single(space, callee.result))
        return regions

    def _only_model(self, emitter: Emitter, observed: list[Smt], callee: Function) -> list[int]:
        emitter.assume(terms.conjoin((CANDIDATE, part) for part in observed))
        emitter.check(terms.FALSE, Obligation("", callee.position, "", ""))
        with self._strategy.prover(emitter.procedure, [show(part) for part in observed]) as prover:
            found = prover.witness(prover.assertions, _ATTEMPT)
            numbers = [integer(value) for value in found or []]
            same = terms.conjoin(map(terms.equal, prover.observed, numbers))
            other = _ATTEMPT._replace(axioms=f"(assert (not {show(same)}))")
            if found is None or not prover.proves_all(prover.assertions, other):
                raise GaveUp(f"the contract of `{callee.name}` does not determine its outcome")
        return numbers


def _places(region: Region, evaluate: Evaluate) -> list[tuple[Pointer, Type]]:
    block, first, last = (evaluate(part) for part in (region.first.block, region.first.offset, region.last))
    if not (isinstance(block, int) and isinstance(first, int) and isinstance(last, int)):
        raise GaveUp("the call assigns memory that is not known")
    starts = range(first, last + 1, region.step)
    if len(starts[: _MOST_OBJECTS + 1]) > _MOST_OBJECTS:
        raise GaveUp("the call assigns too much memory")
    return [(Pointer(block, start + f.offset), f.type) for start in starts for f in scalars_of(region.type)]


def _describe(moment: Moment, emitter: Emitter) -> None:
    """Assumes that memory is as in the moment."""
    for number in moment.state.blocks:
        size = terms.equal(("select", NOW(EXTENTS), number + 1), moment.extent(number + 1))
        emitter.assume(size)
    for block, key in moment.cells():
        offset = concrete.key_offset(key)
        for heap in HEAPS:
            value = moment.read(heap, block, offset)
            if value is not None and (heap != "u1" or value <= 1):
                emitter.assume(terms.equal(memory.cell(NOW, heap, block, offset), value))
