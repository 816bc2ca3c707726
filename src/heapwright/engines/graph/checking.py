"""What `explore` and `check` say about a grammar.

Loops of properties make atoms true, and are no steps of a run: a run stays in a state only by a rule
that transforms, or because none applies.
"""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.engines.graph import pictures
from heapwright.engines.graph.exploring import StateSpace
from heapwright.engines.graph.propositions import Propositions
from heapwright.engines.graph.systems import System
from heapwright.forms.grammars import Grammar
from heapwright.result import Finding, GaveUp, Position, Result, Stats, Step
from heapwright.temporal import ctl, ltl
from heapwright.temporal.formulas import Formula, atoms
from heapwright.temporal.spaces import Run, Space, shortest_path


def explore(grammar: Grammar, budget: Budget, draws: bool) -> Result:
    space = _space(_system(grammar, budget), draws)
    try:
        space.explore()
    except GaveUp as stop:
        return _unfinished(space, stop)
    notes = (f"{len(space.errors)} of the states violate a property",) if space.errors else ()
    picture = pictures.space_picture(space) if draws else None
    assumed = space.system.oracle.assumptions()
    return Result("", "explored", assumptions=assumed, stats=statistics(space), notes=notes, space=picture)


def check(grammar: Grammar, formulas: dict[str, Formula], budget: Budget, draws: bool) -> Result:
    """Checks the formulas, keyed `CTL` or `LTL`; without any, that no state violates a property."""
    system = _system(grammar, budget)
    propositions = Propositions(system, [str(a) for formula in formulas.values() for a in atoms(formula)])
    space = _space(system, True, propositions.nodes)
    try:
        while space.expand() and (formulas or not space.errors):
            pass
    except GaveUp as stop:
        return _unfinished(space, stop)
    findings = []
    model = _model(space, propositions)
    for logic, formula in formulas.items():
        if run := (ctl if logic == "CTL" else ltl).counterexample(model, formula, budget):
            message = f"the {logic} formula {formula} does not hold"
            findings.append(Finding("temporal", Position(grammar.file), message, _trace(space, run, draws)))
    if space.errors and not formulas:
        findings.append(_violation(space, model, draws))
    notes: tuple[str, ...] = ()
    if not formulas and not space.checks_anything():
        notes = ("the grammar has no invariant or forbidden rule; --ctl and --ltl state other properties",)
    result = Result("", "refuted" if findings else "proved", tuple(findings), stats=statistics(space))
    return result._replace(assumptions=system.oracle.assumptions(), notes=notes)


def _system(grammar: Grammar, budget: Budget) -> System:
    system = System(grammar, budget)
    system.check()
    return system


def _space(system: System, keeps_transitions: bool, followed: tuple[str, ...] = ()) -> StateSpace:
    space = StateSpace(system, keeps_transitions, followed)
    space.control.places.check_procedures()
    return space


def statistics(space: StateSpace) -> Stats:
    return Stats("graph", len(space.states), space.transition_count)


def _unfinished(space: StateSpace, stop: GaveUp) -> Result:
    reason = f"{stop} (after {len(space.states)} states; the space may be infinite)"
    return Result("", "unknown", reason=reason, stats=statistics(space))


def _model(space: StateSpace, propositions: Propositions) -> Space:
    properties = {each.rule.name for each in space.system.properties()}
    successors = [
        list(dict.fromkeys(t.target for t in outgoing if t.target != state or t.action not in properties))
        for state, outgoing in enumerate(space.outgoing)
    ]
    return Space([0], successors, lambda atom, state: propositions.holds(str(atom), space, state))


def _violation(space: StateSpace, model: Space, draws: bool) -> Finding:
    state, name = next(iter(space.errors.items()))
    grammar = space.system.grammar

    def after(source: int) -> list[int]:
        return list(model.successors[source]) if source < state else []

    run = Run(tuple(shortest_path([0], after, state.__eq__, space.system.budget)))
    position, message = Position(grammar.file), f"a reachable graph breaks {name}"
    if name in grammar.rules:
        role = space.system.rule(name).role
        position, message = (
            grammar.rules[name].position(),
            f"a reachable graph violates the {role} rule `{name}`",
        )
    return Finding("invariant", position, message, _trace(space, run, draws))


def _trace(space: StateSpace, run: Run, draws: bool) -> tuple[Step, ...]:
    system = space.system
    states = run.prefix + run.cycle + run.cycle[:1]
    steps = []
    for index, state in enumerate(states):
        position, text = system.grammar.start.position(), f"start in s{state}"
        if index:
            taken = next((t for t in space.outgoing[states[index - 1]] if t.target == state), None)
            is_stuck = all(t.target == state for t in space.outgoing[states[index - 1]])
            if taken is None or (is_stuck and states[index - 1] == state):
                text = f"stay in s{state}"
            else:
                text = f"{pictures.label(taken, system)}, to s{state}"
                position = system.grammar.rules.get(taken.action, system.grammar.start).position()
        if run.cycle and index == len(states) - 1:
            text += ", and so on for ever"
        picture = pictures.graph_picture(space.states[state].graph, system.symbols) if draws else None
        steps.append(Step(position, text, picture))
    return tuple(steps)
