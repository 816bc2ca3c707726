"""Decides a contract's goals on the states in which the function has returned.

Such a state holds the parameters that the goals need, and then the result.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from heapwright.engines.forest.ghosts import ENTRY
from heapwright.engines.forest.machine import Machine
from heapwright.engines.forest.paths import Values, cases
from heapwright.engines.forest.pieces import Piece, tree_at
from heapwright.engines.forest.shapes import has_shapes
from heapwright.engines.forest.surgery import ANYWHERE
from heapwright.forms.obligation import Claim, Entry, Obligation, Reach, Universal, evaluate
from heapwright.semantics.memory import Pointer, State


class Goals:
    def __init__(self, machine: Machine, obligation: Obligation) -> None:
        self._machine = machine
        self._obligation = obligation
        self._kept = obligation.kept()

    def may_leak(self, state: State) -> bool:
        return self._machine.checks.leaks and any(
            lost for _, lost in cases(self._machine, state, self._loses)
        )

    def holds(self, claim: Claim, states: list[State]) -> bool:
        return not claim.temporal and all(self._holds(claim, state) for state in states)

    def _holds(self, claim: Claim, state: State) -> bool:
        return all(
            truth for _, truth in cases(self._machine, state, partial(self._holds_at_roots, claim))
        ) and all(self._holds_everywhere(universal, state) for universal in claim.universals)

    def _values(self, state: State) -> Values:
        values = Values(self._machine, state, dict(zip(self._kept, state.held, strict=False)))
        values.result = state.held[-1]
        return values

    def _loses(self, state: State) -> bool:
        values = self._values(state)
        state.held = (values.result, *[values.of(root) for root in self._obligation.roots])
        return self._machine.lost_block(state) >= 0

    def _holds_at_roots(self, claim: Claim, state: State) -> bool:
        values = self._values(state)
        return (
            all(evaluate(fact, values.decide) for fact in claim.facts)
            and all(_has_same_nodes(values, now, before) for now, before in claim.same_nodes)
            and has_shapes(values, claim.shapes)
        )

    def _holds_everywhere(self, universal: Universal, state: State) -> bool:
        for case, pieces in cases(self._machine, state, partial(self._extent, universal.nodes)):
            if pieces is None:
                return False
            for piece in pieces:
                for chosen, name in self._each_cell(case, piece.top):
                    test = partial(self._passes, universal, name)
                    if not all(truth for _, truth in cases(self._machine, chosen, test)):
                        return False
        return True

    def _extent(self, nodes: Entry | Reach, state: State) -> list[Piece] | None:
        """Pieces that hold all those cells, if there are such."""
        if isinstance(nodes, Entry):
            return None if state.has_lost else self._machine.normaliser.reader.pieces(state)
        values = self._values(state)
        roots = [values.of(root) for root in nodes.roots]
        return None if None in roots else values.reached(roots, False)

    def _each_cell(self, state: State, top: int) -> Iterator[tuple[State, int]]:
        yield state, top
        tree = tree_at(state, top)
        if tree is not None:
            for outcome in self._machine.surgeon.cut(tree.language, ANYWHERE):
                case = state.copy()
                yield case, self._machine.place_cut(case, tree, outcome)

    def _passes(self, universal: Universal, name: int, state: State) -> bool:
        self._machine.unfold(state, name)
        block = state.blocks[name]
        if isinstance(universal.nodes, Entry) and block.cells.get(ENTRY) not in universal.nodes.shapes:
            return True
        if self._machine.normaliser.reader.type_of(name, block) not in (None, universal.owner):
            # A block that the function made may be used as another type than it was allocated with.
            return ENTRY in block.cells or (isinstance(block.size, int) and block.size < universal.owner.size)
        values = self._values(state)
        values.cell = Pointer(name, 0)
        return evaluate(universal.body, values.decide) is True


def _has_same_nodes(values: Values, now: Reach, before: Entry) -> bool:
    roots = [values.of(root) for root in now.roots]
    if None in roots or values.state.has_lost:
        return False
    surely = {piece.top for piece in values.reached(roots, True)}
    perhaps = {piece.top for piece in values.reached(roots, False)}
    for piece in values.machine.normaliser.reader.pieces(values.state):
        were_there = {dict(cell.constants).get(ENTRY) in before.shapes for cell in piece.cells()}
        if (True in were_there and piece.top not in surely) or (False in were_there and piece.top in perhaps):
            return False
    return True
