"""What `explore` and `check` say about a grammar.

An atom holds in a state that has a transition of that name or label. Loops of properties are what
makes such atoms true, and are no steps of a run: a run stays in a state only by a rule that
transforms, or because none applies.
"""

from __future__ import annotations

from collections.abc import Hashable

from heapwright.budget import Budget
from heapwright.engines.graph import pictures
from heapwright.engines.graph.exploring import StateSpace
from heapwright.engines.graph.systems import System
from heapwright.forms.grammars import Grammar
from heapwright.result import Finding, GaveUp, Position, Rejected, Result, Stats, Step
from heapwright.temporal import ctl, ltl
from heapwright.temporal.formulas import Formula, atoms
from heapwright.temporal.spaces import Run, Space, shortest_path

_STATE_ATOMS = ("start", "final", "error")


def explore(grammar: Grammar, budget: Budget, draws: bool) -> Result:
    space = StateSpace(System(grammar, budget), draws)
    try:
        space.explore()
    except GaveUp as stop:
        return _unfinished(space, stop)
    notes = (f"{len(space.errors)} of the states violate a property",) if space.errors else ()
    picture = pictures.space_picture(space) if draws else None
    return Result("", "explored", stats=statistics(space), notes=notes, space=picture)


def check(grammar: Grammar, formulas: dict[str, Formula], budget: Budget, draws: bool) -> Result:
    """Checks the formulas, keyed `CTL` or `LTL`; without any, that no state violates a property."""
    system = System(grammar, budget)
    _check_atoms(system, formulas)
    space = StateSpace(system, True)
    try:
        while space.expand() and (formulas or not space.errors):
            pass
    except GaveUp as stop:
        return _unfinished(space, stop)
    findings = []
    model = _model(space)
    for logic, formula in formulas.items():
        if run := (ctl if logic == "CTL" else ltl).counterexample(model, formula, budget):
            message = f"the {logic} formula {formula} does not hold"
            findings.append(Finding("temporal", Position(grammar.file), message, _trace(space, run, draws)))
    if space.errors and not formulas:
        findings.append(_violation(space, model, draws))
    notes: tuple[str, ...] = ()
    if not formulas and not any(each.rule.role != "condition" for each in system.properties()):
        notes = ("the grammar has no invariant or forbidden rule; --ctl and --ltl state other properties",)
    return Result(
        "", "refuted" if findings else "proved", tuple(findings), stats=statistics(space), notes=notes
    )


def statistics(space: StateSpace) -> Stats:
    return Stats("graph", len(space.states), space.transition_count)


def _unfinished(space: StateSpace, stop: GaveUp) -> Result:
    reason = f"{stop} (after {len(space.states)} states; the space may be infinite)"
    return Result("", "unknown", reason=reason, stats=statistics(space))


def _check_atoms(system: System, formulas: dict[str, Formula]) -> None:
    grammar = system.grammar
    labels = [system.rule(name).label for name in grammar.rules]
    known = {*grammar.rules, *grammar.procedures, *_STATE_ATOMS}
    for atom in (str(atom) for formula in formulas.values() for atom in atoms(formula)):
        is_label = any(label and atom.startswith(label.partition("%")[0]) for label in labels)
        if atom.partition("(")[0] not in known and not is_label:
            message = f"`{atom}` is no rule or recipe; there are: {', '.join(sorted(known))}"
            raise Rejected(Position(grammar.file), message, "usage")


def _model(space: StateSpace) -> Space:
    system = space.system
    properties = {each.rule.name for each in system.properties()}
    marked = dict(zip(_STATE_ATOMS, ({0}, space.final, space.errors), strict=True))
    actions = {*system.grammar.rules, *system.grammar.procedures}
    successors = [
        list(dict.fromkeys(t.target for t in outgoing if t.target != state or t.action not in properties))
        for state, outgoing in enumerate(space.outgoing)
    ]

    def holds(atom: Hashable, state: int) -> bool:
        if atom in actions:
            return any(each.action == atom for each in space.outgoing[state])
        if atom in marked:
            return state in marked[str(atom)]
        return any(pictures.label(each, system) == atom for each in space.outgoing[state])

    return Space([0], successors, holds)


def _violation(space: StateSpace, model: Space, draws: bool) -> Finding:
    state, name = next(iter(space.errors.items()))
    grammar = space.system.grammar

    def after(source: int) -> list[int]:
        return list(model.successors[source]) if source < state else []

    run = Run(tuple(shortest_path([0], after, state.__eq__, space.system.budget)))
    position, message = Position(grammar.file), "a reachable graph breaks a multiplicity of the type graph"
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
