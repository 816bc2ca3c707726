"""Sets and relations on the nodes of a structure, as integers.

Node `a` is bit `a` of a set, and the pair `(a, b)` is bit `a * stride + b` of a relation. The
structures of one analysis repeat the same few relations, so every costly operation is remembered.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from heapwright.result import GaveUp

_REMEMBERED = 1 << 16


class TooManyNodes(GaveUp):
    def __init__(self, stride: int) -> None:
        super().__init__(f"a structure has more than {stride} nodes; the abstraction or a focus is too fine")


class Masks(NamedTuple):
    """Everything there is in a structure of some size."""

    nodes: int
    column: int  #: the pairs (a, 0); a set times this is the relation that has it in every row
    pairs: int
    diagonal: int


@lru_cache(_REMEMBERED)
def members(nodes: int) -> tuple[int, ...]:
    return tuple([node for node in range(nodes.bit_length()) if nodes >> node & 1])


class Relations:
    def __init__(self, stride: int) -> None:
        self.stride = stride
        self.masks = [Masks(0, 0, 0, 0)]
        for node in range(stride):
            nodes, column, _, diagonal = self.masks[-1]
            nodes, column = nodes | 1 << node, column | 1 << node * stride
            self.masks.append(Masks(nodes, column, nodes * column, diagonal | 1 << node * (stride + 1)))
        self.whole_row, self.whole_column = self.masks[-1][:2]
        self.spread = lru_cache(_REMEMBERED)(self._spread)
        self.sources = lru_cache(_REMEMBERED)(self._sources)
        self.targets = lru_cache(_REMEMBERED)(self._targets)
        self.transpose = lru_cache(_REMEMBERED)(self._transpose)
        self.compose = lru_cache(_REMEMBERED)(self._compose)
        self.close = lru_cache(_REMEMBERED)(self._close)
        self.renumbering = lru_cache(_REMEMBERED >> 5)(self._renumbering)

    def row(self, relation: int, node: int) -> int:
        return relation >> node * self.stride & self.whole_row

    def _spread(self, nodes: int) -> int:
        """The pairs (a, 0) for a in the set."""
        return sum([1 << node * self.stride for node in members(nodes)])

    def _sources(self, relation: int) -> int:
        stride, whole = self.stride, self.whole_row
        nodes, bit = 0, 1
        while relation:
            if relation & whole:
                nodes |= bit
            relation >>= stride
            bit <<= 1
        return nodes

    def _targets(self, relation: int) -> int:
        shift, length = self.stride, relation.bit_length()
        while shift < length:
            relation |= relation >> shift
            shift <<= 1
        return relation & self.whole_row

    def _transpose(self, relation: int) -> int:
        stride, whole = self.stride, self.whole_row
        spread, result, node = self.spread, 0, 0
        while relation:
            if row := relation & whole:
                result |= spread(row) << node
            relation >>= stride
            node += 1
        return result

    def _compose(self, first: int, second: int) -> int:
        stride, whole, column = self.stride, self.whole_row, self.whole_column
        result = 0
        for middle in members(self.targets(first)):
            if row := second >> middle * stride & whole:
                result |= (first >> middle & column) * row
        return result

    def _close(self, relation: int) -> int:
        """Warshall's transitive closure."""
        stride, whole, column = self.stride, self.whole_row, self.whole_column
        for middle in members(self.targets(relation)):
            relation |= (relation >> middle & column) * (relation >> middle * stride & whole)
        return relation

    def _renumbering(
        self, places: tuple[int, ...], size: int
    ) -> tuple[Callable[[int], int], Callable[[int], int]]:
        """What becomes of a set and of a relation when node `a` goes to `places[a]`, or away for -1.

        A tuple is in the result if all the tuples that go to it are, so also if none does.
        """
        stride, before, after = self.stride, self.masks[len(places)], self.masks[size]
        moves: dict[int, int] = {}
        for node, place in enumerate(places):
            if place >= 0:
                moves[place - node] = moves.get(place - node, 0) | 1 << node
        # Shifting left by the structure's size first makes every move a shift to the right.
        lead = len(places) + size
        sets = [(nodes, lead - move) for move, nodes in moves.items()]
        columns = [(nodes * before.column, move) for move, nodes in moves.items()]
        rows = [(self.spread(nodes) * after.nodes, move * stride) for move, nodes in moves.items()]

        def move_set(nodes: int) -> int:
            missing, result = ~nodes, 0
            for mask, shift in sets:
                result |= (missing & mask) << lead >> shift
            return result ^ after.nodes

        def move_relation(relation: int) -> int:
            missing = relation ^ before.pairs
            for stage in (columns, rows):
                moved = 0
                for mask, shift in stage:
                    moved |= (missing & mask) << shift if shift >= 0 else (missing & mask) >> -shift
                missing = moved
            return missing ^ after.pairs

        return lru_cache(128)(move_set), lru_cache(64)(move_relation)
