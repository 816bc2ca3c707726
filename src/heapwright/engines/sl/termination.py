"""Proves that a program ends, from an invariant that is already checked.

The disjuncts and the starts of summaries are nodes, and their numbers are variables: integers, offsets, the
ends of strings and the cells in each predicate. One more step from each gives the linear transitions, with
one for every call that is summarised. An endless run is an endless path through them.
"""

from __future__ import annotations

from itertools import product

from heapwright.analysis.inductive import covering
from heapwright.analysis.ranking import Ranking, Transition, Unranked
from heapwright.engines.sl.analysis import Analysis
from heapwright.engines.sl.hulls import Hull
from heapwright.engines.sl.precision import MOST_COUNTED, Precision, for_arrays, ladder, with_marks
from heapwright.engines.sl.survey import Survey
from heapwright.engines.sl.symbolic_heap import SymbolicHeap
from heapwright.forms.expressions import Constant
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Program
from heapwright.forms.types import INTEGER
from heapwright.numeric.linear import INFINITY, Linear, Numbers
from heapwright.result import GaveUp, Position
from heapwright.semantics.symbolic import LARGEST_NUMBER, TOO_LARGE

#: A larger bound may come from the width of a number, or from the size of the memory.
_LARGEST_BOUND = 1 << 24
_MOST_HOLES = 2


def precisions_for_termination(survey: Survey) -> list[Precision]:
    """Those that keep numbers, each with the cells counted."""
    rows = for_arrays(survey, set())
    plain = [each for each in ladder(survey, [], False) if each.keeps_data]
    for precision in [*plain, *rows[1:]]:
        precision.counted = sorted(survey.structs)[:MOST_COUNTED]
    if survey.loads and not survey.has_arrays():
        return [plain[0], *with_marks(survey), *rows, *plain[1:]]
    return [*rows, *plain]


def refuse_vast_constants(program: Program) -> None:
    """A test against one could tell an unbounded integer from the wide one that stands for it."""
    own = [function for function in program.functions.values() if not function.is_model]
    for command in (each for function in (program.initialiser, *own) for each in function.code):
        for part in expressions_of(command) if program.checks.has_unbounded_integers else ():
            is_signed = isinstance(part, Constant) and part.type.kind == INTEGER and part.type.signed
            if is_signed and isinstance(part, Constant) and abs(part.value) > LARGEST_NUMBER:
                raise GaveUp(TOO_LARGE, command.position)


def prove_termination(analysis: Analysis, shows_measures: bool) -> tuple[str, ...]:
    """Gives a line with the measure of each loop and recursion. Raises `GaveUp` if one has none."""
    nodes = [*analysis.entries(), *[summary.start for summary in analysis.all_summaries()]]
    most_cells = min(analysis.unfolder.most_cells, default=INFINITY)
    bounds = [min(_LARGEST_BOUND, most_cells >> 8)]
    if not analysis.checks.is_competition and not analysis.whole.counted:
        bounds.append(INFINITY)
    for largest in bounds:
        ranking = Ranking(analysis.budget)
        try:
            ranking.prove(_transitions(analysis, nodes, largest))
        except Unranked as stop:
            places = [_place(analysis, nodes[node]) for node in sorted(stop.nodes)]
            failure = GaveUp(str(stop), min(places, key=lambda place: (not place[0], place[1]))[1])
        else:
            return _described(analysis, nodes, ranking) if shows_measures else ()
    raise failure


def _transitions(analysis: Analysis, nodes: list[SymbolicHeap], largest: int) -> list[Transition]:
    indices = {id(heap): index for index, heap in enumerate(nodes)}
    found: list[Transition] = []

    def add(source: SymbolicHeap, target: SymbolicHeap, arrival: SymbolicHeap) -> None:
        numbers = arrival.slots.numbers
        before = [numbers.resolve(Linear(((symbol, 1),), 0)) for symbol in source.slots.pivots]
        after = [numbers.resolve(value) for value in _variables(target, arrival)]
        for guards in _cases(numbers, before + after, largest):
            found.append(Transition(indices[id(source)], indices[id(target)], before, after, guards))

    for source, arrivals in analysis.steps(add):
        for arrival in arrivals:
            add(source, covering(analysis, analysis.fixpoint.invariant, arrival).state, arrival)
    return found


def _variables(target: SymbolicHeap, arrival: SymbolicHeap) -> list[Linear]:
    """The values of the target's symbols by which it includes the arrival."""
    slots = target.slots
    if not isinstance(slots, Hull):
        return [arrival.slots.value(place) for place in slots.pivots.values()]
    symbols = slots.grid.symbols_at([arrival.slots.value(place) for place in slots.places])
    assert symbols is not None
    return symbols


def _cases(numbers: Numbers, values: list[Linear], largest: int) -> list[list[Linear]]:
    """The store as conjunctions of guards, with a case on each side of a value that is excluded."""
    spans = [(((symbol, 1),), span) for symbol, span in numbers.bounds.items()] + list(numbers.facts.items())
    guards = [Linear(terms, -high) for terms, (_, high) in spans if abs(high) < largest]
    guards += [Linear(terms, -low).times(-1) for terms, (low, _) in spans if abs(low) < largest]
    used = {symbol for value in values for symbol, _ in value.terms}
    used.update(symbol for terms in numbers.facts for symbol, _ in terms)
    guards = [guard for guard in guards if guard.terms[0][0] in used]
    gaps = [Linear(terms, -excluded) for terms, excluded in sorted(numbers.holes) if terms[0][0] in used]
    gaps = [gap for gap in gaps if numbers.range(gap)[0] < 0 < numbers.range(gap)[1]][:_MOST_HOLES]
    sides = [(gap.shifted(1), gap.times(-1).shifted(1)) for gap in gaps]
    return [[*guards, *chosen] for chosen in product(*sides)]


def _place(analysis: Analysis, heap: SymbolicHeap) -> tuple[bool, Position]:
    """With whether a loop or a recursion begins there."""
    frames = heap.sample.frames
    if frames and not frames[-1].index and not frames[-1].flow.function.is_model:
        return True, frames[-1].flow.function.position
    is_head = bool(frames) and frames[-1].flow.is_head[frames[-1].index]
    return is_head and not frames[-1].flow.function.is_model, analysis.position(heap.sample)


def _described(analysis: Analysis, nodes: list[SymbolicHeap], ranking: Ranking) -> tuple[str, ...]:
    from heapwright.engines.sl.formulas import Formula, Glossary

    glossary, found = Glossary(analysis), dict[Position, list[tuple[str, ...]]]()
    for node, functions in ranking.measures.items():
        heap = nodes[node]
        is_start, position = _place(analysis, heap)
        if is_start:
            formula = Formula(heap.state(len(analysis.precision.counted)), glossary)
            symbols = list(heap.slots.pivots)
            sums = [Linear(tuple([(symbols[n - 1], k) for n, k in each.terms]), 0) for each in functions]
            parts = tuple(dict.fromkeys(map(formula.measure, sums)))
            found.setdefault(position, []).extend(zip(parts) if node in ranking.has_cases else [parts])
    return tuple(f"{position}: decreases {_text(each)}" for position, each in sorted(found.items()))


def _text(measures: list[tuple[str, ...]]) -> str:
    """Each holds in some cases. One that only begins another is left out."""
    whole = [a for a in dict.fromkeys(measures) if not any(a == b[: len(a)] != b for b in measures)]
    return " or ".join(f"({', '.join(parts)})" if parts[1:] else parts[0] for parts in whole)
