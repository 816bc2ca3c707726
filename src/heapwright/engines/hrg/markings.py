"""Temporal clauses: LTL model checking of the state space, with a marking for the quantified node.

A marking is a pointer that the program cannot move. There is a start configuration for each place
that it can have, up to abstraction, so what holds of the marked node holds of every node.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial

from heapwright.engines.hrg.contract import Contract
from heapwright.engines.hrg.exploration import Exploration
from heapwright.engines.hrg.machine import Outcome
from heapwright.engines.hrg.reading import at_entry
from heapwright.engines.hrg.rewriting import successors
from heapwright.forms.obligation import CELL, REGISTER, TERMINATED, Entry, Path
from heapwright.semantics.memory import Event, Pointer, State
from heapwright.temporal.formulas import Formula, atoms
from heapwright.temporal.ltl import counterexample
from heapwright.temporal.spaces import Space, components

#: The truth of each atom, and last that of `TERMINATED`.
Valuation = tuple[object, ...]
#: A state of the exploration, and the valuations that a run has passed since.
Position = tuple[int, tuple[Valuation, ...]]


def marked(contract: Contract, starts: list[State], nodes: Entry) -> list[State]:
    """The marking walks from each root along every pointer, and the heap is abstracted behind it."""
    reader, machine = contract.reader, contract.reader.machine
    roots = [contract.obligation.requires.shapes[index].roots[0] for index in nodes.shapes]
    firsts = [c for s in starts for root in roots for c in machine.cases(s, partial(reader.value, path=root))]

    def moves(start: State) -> Outcome:
        outcome = Outcome()
        for state, _ in machine.cases(start, lambda state: machine.concretise(state, state.held[-1])):
            marking = state.held[-1]
            if isinstance(marking, Pointer) and machine.origins(state, marking.block) <= set(nodes.shapes):
                outcome.returned.append(state)
                for node in successors(state.blocks[marking.block]):
                    outcome.arrived.append(state.copy())
                    outcome.arrived[-1].held = (*state.held[:-1], Pointer(node, 0))
        return outcome

    walk = Exploration(machine, reader.hold(Path(CELL), firsts), moves)
    walk.settle()
    walk.initial()
    states = [state for configuration in walk.states for state in walk.transitions(configuration)[0].returned]
    for prefix in dict.fromkeys(map(at_entry, contract.obligation.paths())):
        if prefix is not None and prefix.base == CELL and prefix.hops:
            states = reader.keep(states, prefix)
    return states


class Observer:
    """Notes in a run's history how the atoms change, and makes a space of that."""

    def __init__(self, contract: Contract, formulas: list[Formula]) -> None:
        self._reader = contract.reader
        self._machine = contract.reader.machine
        found = dict.fromkeys(atom for formula in formulas for atom in atoms(formula) if atom != TERMINATED)
        self._atoms = {atom: index for index, atom in enumerate([*found, TERMINATED])}
        self._machine.finds_leaks = False
        for path in contract.obligation.paths():
            self._machine.watched |= 1 << path.number if path.base == REGISTER else 0

    def observe(self, state: State) -> None:
        valuation = tuple([atom != TERMINATED and self._reader.decide(state, atom) for atom in self._atoms])
        if state.history is None or state.history.values != valuation:
            state.history = Event(state.history, "", valuation)

    def space(self, exploration: Exploration) -> Space:
        after: dict[Position, dict[Position, None]] = {(n, ()): {} for n in range(len(exploration.states))}
        for configuration in exploration.states:
            outcome, targets = exploration.transitions(configuration)
            for state, target in zip(outcome.arrived, targets, strict=True):
                after[_extend(after, configuration.index, _trace(state))][target, ()] = None
            for state in outcome.returned + outcome.stopped:
                trace = _trace(state)
                last = _extend(
                    after, configuration.index, trace if state.frames else [*trace, (*trace[-1][:-1], True)]
                )
                after[last][last] = None
        return self._without_gaps(after, [(start, ()) for start in exploration.initial()])

    def _without_gaps(self, after: dict[Position, dict[Position, None]], starts: list[Position]) -> Space:
        """Leaves out the positions that have no valuation, and those at which only impossible runs arrive."""
        alive: set[Position] = set()
        stalling: set[Position] = set()  # A callee may run on for ever from here, or abort.
        firsts: dict[Position, set[Position]] = {}
        budget = self._machine.budget
        for component in components(starts, after.__getitem__, budget):
            if any(target in alive or target in component[:1] for p in component for target in after[p]):
                alive.update(component)
        gaps = {p: [target for target in after[p] if not target[1]] for p in alive if not p[1]}
        for component in components(gaps, lambda gap: alive.intersection(gaps[gap]), budget):
            targets = {target for gap in component for target in after[gap] if target in alive}
            found = {
                first for target in targets for first in ([target] if target[1] else firsts.get(target, ()))
            }
            firsts.update(dict.fromkeys(component, found))
            stalling.update(component if targets & {*component} or targets & stalling else ())
        positions = [position for position in after if position[1] and position in alive]
        numbers = {position: number for number, position in enumerate(positions)}

        def numbered(targets: list[Position]) -> list[int]:
            return sorted({numbers[p] for t in targets if t in alive for p in ([t] if t[1] else firsts[t])})

        def holds(atom: Hashable, number: int) -> bool | None:
            truth = positions[number][1][-1][self._atoms[atom]]
            return truth if isinstance(truth, bool) else None

        edges = [numbered([*after[p], *([p] if stalling.intersection(after[p]) else [])]) for p in positions]
        return Space(numbered(starts), edges, holds)

    def holds(self, space: Space, formula: Formula) -> bool:
        return counterexample(space, formula, self._machine.budget) is None


def _trace(state: State) -> list[Valuation]:
    trace, event = [], state.history
    while event is not None:
        trace.append(event.values)
        event = event.before
    return trace[::-1]


def _extend(after: dict[Position, dict[Position, None]], source: int, trace: list[Valuation]) -> Position:
    position: Position = (source, ())
    for valuation in trace:
        following = (source, (*position[1], valuation))
        after[position][following] = None
        after.setdefault(following, {})
        position = following
    return position
