# compiled: hrg
"""The nodes of a hypergraph that its roots reach, in an order that depends only on its structure."""

from __future__ import annotations

from heapwright.engines.hrg.rewriting import FOLDED, holder_of, node_of, successors
from heapwright.forms.commands import HEAP
from heapwright.semantics.memory import Pointer, State


class Reach:
    """Breadth first. A hyperedge is taken whole once any node that it holds is reached."""

    def __init__(self, state: State, roots: list[int]) -> None:
        self._state = state
        self.nodes: list[int] = []
        self.numbers: dict[int, int] = {}
        self.is_exact = True  #: every cell of those hyperedges is reached too
        self.extend(roots)

    def extend(self, roots: list[int]) -> None:
        done = first = len(self.nodes)
        for node in roots:
            self._add(node)
        while done < len(self.nodes):
            while done < len(self.nodes):
                for node in successors(self._state.blocks[self.nodes[done]]):
                    self._add(node)
                done += 1
            for node in self.nodes[first:]:
                if self._state.blocks[node].fill == FOLDED and self._enter_backwards(node):
                    break

    def _add(self, node: int) -> None:
        if node not in self.numbers:
            self.numbers[node] = len(self.nodes)
            self.nodes.append(node)

    def _enter_backwards(self, node: int) -> bool:
        edge, tentacle = holder_of(self._state, node)
        root = node_of(edge.tentacles[0])
        if root in self.numbers:
            return False
        self.is_exact = self.is_exact and tentacle in edge.label.returning
        self._add(root)
        return True

    def lost(self) -> list[int]:
        """The live heap nodes that are not reached."""
        if len(self.nodes) == len(self._state.blocks):
            return []
        return [node for node in self._state.live_heap() if node not in self.numbers]


def nodes_in(values: list[object]) -> list[int]:
    return [value.block for value in values if isinstance(value, Pointer)]


def roots_of(state: State, globals: int, masks: list[int]) -> list[int]:
    """`masks` gives for each frame the registers that count."""
    roots = [*range(globals), *nodes_in(list(state.held))]
    for depth, frame in enumerate(state.frames):
        mask = masks[depth]
        for index, value in enumerate(frame.registers):
            if isinstance(value, Pointer) and mask >> index & 1:
                roots.append(value.block)
        roots += frame.allocas
    return roots


def named_by(state: State, roots: list[int]) -> set[int]:
    """The roots, and what the variables that live in memory point to."""
    named = set(roots)
    for root in roots:
        if state.blocks[root].storage != HEAP:
            named.update(successors(state.blocks[root]))
    return named
