"""Counter-models: unfold the left side into cells, then look for an aliasing under which the right fails.

Once the left side is cells alone, the model in which all its terms differ is the most general. If the
right side holds there, it can fail only where a disequality that the match relied on is false. So
only those aliasings are tried.
"""

from __future__ import annotations

from collections.abc import Iterator
from random import Random

from heapwright.budget import Budget
from heapwright.engines.sl.entailment.bases import System
from heapwright.engines.sl.entailment.chart import Chart, Rule
from heapwright.engines.sl.entailment.clauses import Clause
from heapwright.engines.sl.entailment.goals import Goal
from heapwright.engines.sl.entailment.satisfiability import Normal, normalise, witness

#: A sample stops growing at so many atoms more than it began with, for each atom that it began with.
_GROWTH = 8


def samples(clause: Clause, tries: int, system: System, budget: Budget) -> Iterator[Normal]:
    """Different unfoldings into cells: first a typical one, then the least, then ever deeper random ones."""
    seen: set[Clause] = set()
    random = Random(tries)
    for number in range(tries):
        depth = (2, 0, 1)[number] if number < 3 else 2 + number.bit_length() // 2
        sample = _sample(clause, depth, 0.0 if number < 3 else 0.3, random, system, budget)
        if sample is not None and sample.clause not in seen:
            seen.add(sample.clause)
            yield sample


def _sample(
    clause: Clause, depth: int, stop: float, random: Random, system: System, budget: Budget
) -> Normal | None:
    """Unfolds every atom `depth` times, taking a case that ends the recursion with probability `stop`."""
    largest = _GROWTH * len(clause.body)
    for _ in range(depth):
        places = clause.predicates()
        random.shuffle(places)
        while places and len(clause.body) < largest:
            place = places.pop()
            cases = system.cases[clause.body[place][0]]
            cases = random.sample(cases, len(cases))
            cases.sort(key=lambda case: bool(case.predicates()), reverse=random.random() >= stop)
            for case in cases:
                unfolded = clause.unfolded(place, case)
                if normalise(unfolded, system, budget):
                    places = [other + len(case.body) - 1 if other > place else other for other in places]
                    clause = unfolded
                    break
    return witness(clause, system, budget)


def falsify(cells: Normal, goal: Goal, rules: list[Rule], system: System, budget: Budget) -> Clause | None:
    """An aliasing of `cells` such that, with all its terms different, no match for the goal is found."""
    match = goal.match(Chart(cells, rules, budget))
    if match is None:
        return cells.clause
    clause = cells.clause
    for assumption in dict.fromkeys(match.assumed):
        aliased = normalise(clause.merged([assumption]), system, budget)
        if aliased and (found := falsify(aliased, goal, rules, system, budget)):
            return found
        clause = clause.separated([assumption])
    return None
