"""LTL model checking: a counterexample is an accepted run of the space times the negation's automaton.

Vardi and Wolper, "An automata-theoretic approach to automatic program verification", LICS 1986.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from heapwright.budget import Budget
from heapwright.temporal.buchi import Automaton
from heapwright.temporal.formulas import Formula, apply
from heapwright.temporal.spaces import Run, Space, components, shortest_path

#: A state of the space, one of the automaton, and the `U`s that the move into it put off.
_Vertex = tuple[int, int, frozenset[Formula]]


def counterexample(space: Space, formula: Formula, budget: Budget) -> Run | None:
    """A run from an initial state that violates the formula, or None if every run satisfies it."""
    automaton = Automaton(apply("!", formula), budget)
    edges: dict[_Vertex, list[_Vertex]] = {}

    def after(vertex: _Vertex) -> list[_Vertex]:
        if vertex not in edges:
            state = vertex[0]
            edges[vertex] = [
                (successor, move.target, move.postponed)
                for move in automaton.moves(vertex[1])
                if all(space.holds(atom, state) in (truth, None) for atom, truth in move.literals)
                for successor in space.after(state)
            ]
        return edges[vertex]

    starts: list[_Vertex] = [(state, 0, frozenset()) for state in space.initial]
    if path := shortest_path(starts, after, lambda vertex: automaton.accepts_all(vertex[1]), budget):
        return Run(_states(path[:-1]))
    accepting: dict[_Vertex, frozenset[_Vertex]] = {}
    for component in components(starts, after, budget):
        is_cyclic = len(component) > 1 or component[0] in after(component[0])
        if is_cyclic and not frozenset.intersection(*(vertex[2] for vertex in component)):
            accepting.update(dict.fromkeys(component, frozenset(component)))
    if not accepting:
        return None
    *prefix, entry = shortest_path(starts, after, accepting.__contains__, budget)
    inside = {vertex: [v for v in edges[vertex] if v in accepting[entry]] for vertex in accepting[entry]}
    return _tidy(_states(prefix), _states(_fair_cycle(entry, inside, budget)))


def _fair_cycle(entry: _Vertex, edges: dict[_Vertex, list[_Vertex]], budget: Budget) -> list[_Vertex]:
    """A cycle from `entry` that fulfils every `U` that `entry` puts off."""
    cycle = [entry]
    while owed := frozenset.intersection(*(vertex[2] for vertex in cycle)):
        cycle += shortest_path(edges[cycle[-1]], edges.__getitem__, partial(_fulfils, owed), budget)
    return cycle + shortest_path(edges[cycle[-1]], edges.__getitem__, entry.__eq__, budget)[:-1]


def _fulfils(owed: frozenset[Formula], vertex: _Vertex) -> bool:
    return not owed <= vertex[2]


def _states(path: Iterable[_Vertex]) -> tuple[int, ...]:
    return tuple(vertex[0] for vertex in path)


def _tidy(prefix: tuple[int, ...], cycle: tuple[int, ...]) -> Run:
    """The same run, without the unrolling that only the automaton needed."""
    size = len(cycle)
    cycle = next(cycle[:n] for n in range(1, size + 1) if size % n == 0 and cycle[:n] * (size // n) == cycle)
    while prefix and prefix[-1] == cycle[-1]:
        prefix, cycle = prefix[:-1], (cycle[-1], *cycle[:-1])
    return Run(prefix, cycle)
