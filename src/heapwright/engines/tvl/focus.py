"""Focus: splits a structure into cases, in each of which a formula has a definite value.

As in Lev-Ami's algorithm, each literal of a conjunction is made definite wherever those before
it may hold. Here every decision is coerced at once, which prunes the cases as they arise.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import count

from heapwright.budget import Budget
from heapwright.engines.tvl.coerce import Coercer
from heapwright.engines.tvl.compiler import Compiler, Evaluator
from heapwright.engines.tvl.rules import cases
from heapwright.engines.tvl.structure import DISTINCT, SINGLE, Structure
from heapwright.forms.kleene import (
    ATOM,
    EQUAL,
    EXISTS,
    NOT,
    Formula,
    atom,
    both,
    either,
    exists,
    negate,
    positive,
    rebuild,
)


class Focus:
    def __init__(self, compiler: Compiler, coercer: Coercer, formulas: Iterable[Formula]) -> None:
        self._compiler = compiler
        self._vocabulary = compiler.vocabulary
        self._coercer = coercer
        steps: dict[tuple[int, Evaluator], None] = {}
        for formula in formulas:
            for case in cases(_without_universals(formula), count()):
                for index, literal in enumerate(map(positive, case)):
                    if literal.kind == ATOM and literal.name != EQUAL:
                        steps[self._step(literal, both(*case[:index]))] = None
        self._steps = list(steps)

    def _step(self, literal: Formula, before: Formula) -> tuple[int, Evaluator]:
        """The literal's slot, and a function for the tuples that are still to be decided."""
        slot, axes = self._vocabulary.slots[literal.name], literal.variables
        if len(set(axes)) < len(axes):
            axes = (axes[0], "#twin")
            before = both(before, atom(EQUAL, *axes))
        relevant = self._compiler.possibly(exists(sorted(before.free.difference(axes)), before))
        undecided = both(relevant, negate(atom(str(slot), *axes)), negate(atom(str(slot + 1), *axes)))
        if len(axes) == 2:
            # Between two summary nodes there would be no end of cases. The value stays 1/2.
            undecided = both(undecided, either(*[atom(str(SINGLE), name, name) for name in axes]))
        return slot, self._compiler.function(undecided, axes)

    def apply(self, structure: Structure, budget: Budget) -> list[Structure]:
        """Takes a coerced structure, and gives coerced ones."""
        masks, structures = self._vocabulary.relations.masks, [structure]
        for slot, undecided in self._steps:
            pending, structures = structures, []
            while pending:
                current = pending.pop()
                if tuples := undecided(current.facts, masks[current.size]):
                    budget.spend()
                    pending += self._decide(current, slot, tuples.bit_length() - 1)
                else:
                    structures.append(current)
        return structures

    def _decide(self, structure: Structure, slot: int, index: int) -> Iterator[Structure]:
        vocabulary, coercer = self._vocabulary, self._coercer
        for side in (slot, slot + 1):
            case = structure.copy()
            case.facts[side] |= 1 << index
            if coercer.coerce(case, coercer.on_gain[side]):
                yield case
        nodes = divmod(index, vocabulary.stride)[2 - vocabulary.arities[slot] :]
        singles = vocabulary.singles(structure)
        for node in nodes:
            if not singles >> node & 1:
                case = vocabulary.split(structure, node)
                case.facts[slot] |= 1 << index
                case.facts[slot + 1] |= vocabulary.bit([structure.size if n == node else n for n in nodes])
                woken = coercer.on_gain[slot] | coercer.on_gain[slot + 1] | coercer.on_gain[DISTINCT]
                if coercer.coerce(case, woken):
                    yield case


def _without_universals(formula: Formula) -> Formula:
    """Focus looks at every assignment, so the kind of a quantifier makes no difference to it."""
    inner = positive(formula)
    if formula.kind == NOT and inner.kind == EXISTS:
        return exists(inner.variables, _without_universals(negate(inner.parts[0])))
    if formula.kind == NOT or not formula.parts:
        return formula
    return rebuild(formula, map(_without_universals, formula.parts))
