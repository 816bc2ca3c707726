"""Learns from sample heaps which pointers make the best tree edges, and how many ports a box then needs.

Nothing here bears on soundness. The samples come from random runs, with a fixed seed and no abstraction.
"""

from __future__ import annotations

from collections.abc import Hashable
from random import Random
from typing import Final

from heapwright.engines.forest.machine import Machine
from heapwright.engines.forest.pieces import Piece
from heapwright.engines.forest.stops import KeyOverwritten, TooManyCutPoints
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import State

_WALKS: Final = 150
_JOINS_IN_A_WALK: Final = 24
_MOST_CELLS: Final = 24
_SAMPLES_TO_RANK_BY: Final = 8

#: The pieces of a heap, and its cut-points that variables point to.
Sample = tuple[list[Piece], set[int]]


def calibrate(machine: Machine) -> bool:
    """Ranks the selectors and sets the limits on cut-points. Says whether the ranks have changed."""
    selectors, folder = machine.alphabet.selectors, machine.normaliser.folder
    samples = [machine.normaliser.reachable(state) for state in _sample_states(machine)]
    samples.sort(key=lambda sample: -len(sample[0]))
    large = samples[: len(samples) // 2 + 1]
    chosen = large[:: len(large) // _SAMPLES_TO_RANK_BY + 1]

    def cost(order: list[int]) -> int:
        selectors.rank_as(order)
        machine.budget.spend(sum(len(pieces) for pieces, _ in chosen))
        measures = [folder.measure(*sample) for sample in chosen]
        return sum(sum(count * count for count in ports) + 20 * nameless**2 for ports, nameless in measures)

    first = best = selectors.order()
    least, improved = cost(best), True
    while improved:
        improved = False
        for number in best:
            rest = [other for other in best if other != number]
            for order in ([number, *rest], [*rest, number]):
                # A change that gains little is not worth a new start.
                if order != best and (price := cost(order)) < 0.97 * least:
                    best, least, improved = order, price, True
    selectors.rank_as(best)
    for ports, nameless in (folder.measure(*sample) for sample in samples):
        selectors.allow(max(ports, default=0) + 2, nameless + 2)
    return best != first


def _sample_states(machine: Machine) -> list[State]:
    """Each walk goes on from the largest heap yet seen at some loop head, so heaps grow."""
    random = Random(0)
    starts = machine.initial_states()
    largest: dict[Hashable, tuple[int, State]] = {}
    samples: list[State] = []
    for _ in range(_WALKS if starts else 0):
        state: State | None = random.choice(
            [random.choice(starts), *[entry[1] for entry in largest.values()]]
        ).copy()
        sample = None
        for _ in range(_JOINS_IN_A_WALK):
            if state is None:
                break
            state, has_arrived = _step(machine, state, random)
            if state is not None and has_arrived and state.frames[-1].flow.is_head[state.frames[-1].index]:
                size = sum(block.alive for block in state.blocks.values()) - machine.globals
                place = tuple((frame.flow, frame.index) for frame in state.frames)
                if largest.get(place, (0,))[0] <= size <= _MOST_CELLS:
                    sample = state.copy()
                    largest[place] = (size, sample)
        samples += [sample] if sample else []
    return samples


def _step(machine: Machine, state: State, random: Random) -> tuple[State | None, bool]:
    """One of the cases that follow, and whether it has reached a join."""
    machine.pending = []
    try:
        ways = [state] if machine.advance(state) else []
    except (Fault, Infeasible, KeyOverwritten, TooManyCutPoints):
        ways = []
    ways += machine.pending
    chosen = random.choice(ways) if ways else None
    return chosen, chosen is state
