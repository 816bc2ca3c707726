"""The proof as text: the states that `requires` gives, the invariants, and the sequent for each goal."""

from __future__ import annotations

from heapwright.engines.sl.contracts.judging import Judge
from heapwright.engines.sl.contracts.matching import Goal as Sequent
from heapwright.engines.sl.contracts.monitor import Monitor
from heapwright.engines.sl.contracts.sequents import Entailment
from heapwright.engines.sl.formulas import Formula, Glossary, invariants
from heapwright.forms.obligation import Goal
from heapwright.semantics.memory import State

_MOST_DERIVATIONS = 4


def proof(monitor: Monitor, goals: list[Goal]) -> tuple[str, ...]:
    analysis = monitor.analysis
    glossary = Glossary(analysis)
    lines = [f"proof of {monitor.task.function.name}:", "  it starts in"]
    lines += _cases([Formula(state, glossary).text() for state in analysis.initial_states()])
    for invariant in invariants(analysis, False, glossary)[0]:
        lines += [f"  each run keeps, at {invariant.position},", *_cases(list(invariant.cases))]
    for goal in goals:
        lines += _goal(monitor, goal, glossary)
    return (*lines, *glossary.definitions())


def _cases(texts: list[str]) -> list[str]:
    return [f"    {'or' if number else '  '} {text}" for number, text in enumerate(dict.fromkeys(texts))]


def _goal(monitor: Monitor, goal: Goal, glossary: Glossary) -> list[str]:
    right = goal.clause.text or goal.name
    if goal.name in monitor.objections:
        left = Formula(monitor.stuck[goal.name], glossary).text()
        return [f"  {goal.name} is stuck, as {monitor.objections[goal.name]}, at", f"    {left} |- {right}"]
    lines = [f"  {goal.name} follows in each case:"]
    entailment = Entailment(glossary, monitor.annotations)
    judge = Judge(monitor.reader, lambda state, goals: True)
    sequents: list[tuple[State, list[Sequent]]] = []
    judge.observe = lambda state, goals: sequents.append((state, goals))
    cases = {
        Formula(state, glossary).text(): (state, scope) for state, scope in monitor.judged.get(goal.name, ())
    }
    for number, (left, (state, scope)) in enumerate(cases.items()):
        lines.append(f"    {left} |- {right}")
        sequents.clear()
        if number < _MOST_DERIVATIONS and judge.has_shapes(state.copy(), goal.claim.shapes, scope):
            answers = [entailment.answer(*sequent) for sequent in sequents[:_MOST_DERIVATIONS]]
            lines += [
                f"      {line}" for answer in answers if answer.status == "valid" for line in answer.explain()
            ]
    return lines
