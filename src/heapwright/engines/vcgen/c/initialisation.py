"""Keeps track of which memory has been written, for `\\initialized`.

There is a heap of flags for each size of scalar, and only those that a clause reads are kept up. A store
raises a flag, and nothing but a copy, or a function without a body, ever lowers one.
"""

from __future__ import annotations

from heapwright.engines.vcgen.c import memory, terms
from heapwright.engines.vcgen.c.emitter import Emitter
from heapwright.engines.vcgen.c.memory import NOW, Region, State
from heapwright.engines.vcgen.c.terms import Smt, conjoin, implies
from heapwright.engines.vcgen.c.triggers import FREE, show_triggered
from heapwright.result import GaveUp


class Initialisation:
    def __init__(self, emitter: Emitter, heaps: set[str]) -> None:
        self._emitter = emitter
        self.heaps = sorted(heaps)
        for heap in memory.FLAGS:
            emitter.procedure.declare(heap, "Heap")

    def assume_of_statics(self) -> None:
        for heap in self.heaps:
            place, variables, [flag] = self._emitter.theory.any_cell(heap, [NOW])
            is_static = terms.between(1, place.block, self._emitter.memory.statics)
            self._emitter.assume(terms.forall(variables, implies(is_static, terms.equal(flag, 1))))

    def advance(self, spoilt: list[Region] | None = None) -> State:
        """Any flags may rise, and those of the `spoilt` regions may fall. Gives the state before."""
        emitter, model = self._emitter, self._emitter.memory
        before = emitter.snapshot() if self.heaps else NOW
        for heap in self.heaps:
            emitter.procedure.havoc(heap)
            place, variables, (new, old) = emitter.theory.any_cell(heap, [NOW, before])
            outside = [terms.negate(model.meets(region, place, heap)) for region in spoilt or ()]
            kept = implies(conjoin([terms.equal(old, 1), *outside]), terms.equal(new, 1))
            emitter.procedure.assume(show_triggered(tuple(variables), kept, [(new,)], FREE))
        return before

    def forget(self) -> None:
        for heap in self.heaps:
            self._emitter.procedure.havoc(heap)

    def write(self, region: Region) -> None:
        """It may also complete a scalar of another size."""
        if self.heaps:
            self.advance()
            self._emitter.assume(self.of(region, NOW))

    def copy(self, target: Region, source: Region) -> None:
        if self.heaps:
            before = self.advance([target])
            self._emitter.assume(implies(self.of(source, before), self.of(target, NOW)))

    def of(self, region: Region, state: State) -> Smt:
        """Says nothing of a type that has too many scalars, or overlapping ones."""
        try:
            return self._emitter.theory.is_initialised(region, state, self.heaps)
        except GaveUp:
            return terms.TRUE
