"""Looks for values, and short arrays, at which a lemma is false."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random

from heapwright.budget import Budget, OutOfSteps
from heapwright.engines.vcgen.c import terms
from heapwright.engines.vcgen.c.formulas import Scope
from heapwright.engines.vcgen.c.memory import BLOCKS, OFFSETS, Pointer, Value
from heapwright.engines.vcgen.c.strategy import FIRST, Strategy
from heapwright.engines.vcgen.c.testing.evaluation import Evaluation, Values
from heapwright.forms import logic
from heapwright.smt.sexpr import integer

_TRIALS = 400
_STEPS = 100_000


class _RandomHeap:
    """Each cell takes a small value when it is first read."""

    def __init__(self, random: Random) -> None:
        self.cells: dict[tuple[int, int], int] = {}
        self._random = random

    def read(self, heap: str, block: int, offset: int) -> int | None:
        if heap in (BLOCKS, OFFSETS):
            return None
        return self.cells.setdefault((block, offset), self._random.randrange(2 if heap == "u1" else 3))

    def extent(self, block: int) -> None:
        return None


def falsify(lemma: logic.Lemma, strategy: Strategy, budget: Budget) -> tuple[str, ...] | None:
    """Notes that give the counterexample."""
    theory, term = strategy.background.theory, lemma.clause.term
    variables: list[logic.Variable] = []
    while isinstance(term, logic.Quantifier) and term.is_universal:
        variables, term = variables + term.variables, term.body
    heaps, states = theory.bound_states(len(lemma.labels))
    names, bound, ranges = theory.bind(variables)
    formula = theory.term(term, Scope(states[0], dict(zip(lemma.labels, states, strict=True)), bound))
    body = terms.implies(ranges, formula)
    evaluation, random = Evaluation(theory, budget.share(_STEPS)), Random(0)
    try:
        for values in _trials(names, body, strategy, random):
            values |= {heap: _RandomHeap(random) for heap in heaps}
            if evaluation.value(body, values) is False:
                shown = [_show(variable, bound[variable], values, heaps) for variable in variables]
                return (f"for {', '.join(shown)}",) if shown else ()
    except OutOfSteps:
        pass
    return None


def _trials(names: list[terms.Smt], body: terms.Smt, strategy: Strategy, random: Random) -> Iterator[Values]:
    for trial in range(_TRIALS):
        choices = range(-1, 2 + trial // 80) if trial % 2 else range(1 + trial // 40)
        yield {
            name: random.random() < 0.5 if str(name)[1] == "B" else random.choice(choices) for name in names
        }
    numbers = [name for name in names if str(name)[1] == "i"]
    with strategy.goal(body, observed=numbers) as prover:
        model = prover.witness(prover.assertions, FIRST)
    if model is not None:
        yield dict.fromkeys(names, False) | dict(zip(numbers, map(integer, model), strict=True))


def _show(variable: logic.Term, value: Value, values: Values, heaps: list[terms.Smt]) -> str:
    assert isinstance(variable, logic.Variable)
    if not isinstance(value, Pointer):
        return f"{variable.name} = {str(values[value]).lower()}"
    block, [offset] = values[value.block], terms.linear(value.offset)
    states = [
        ", ".join(
            f"[{at - values[offset]}] = {cell}"
            for (b, at), cell in sorted(values[heap].cells.items())
            if b == block
        )
        for heap in heaps
    ]
    return f"{variable.name} = {' then '.join(f'{{{cells}}}' for cells in states) or 'some pointer'}"
