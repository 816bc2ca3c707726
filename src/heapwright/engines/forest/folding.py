# compiled: forest
"""Normalisation: hangs each piece that no variable points to below another, and folds it into boxes.

The result describes exactly the same heaps. The cut-points that are left are the cells that
variables point to, and the few that no good pointer leads to, such as the first cell of a doubly
linked list that is held by its last.
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.forest.alphabet import Alphabet
from heapwright.engines.forest.boxes import Component
from heapwright.engines.forest.pieces import Piece
from heapwright.engines.forest.selectors import NEVER, Tangled
from heapwright.engines.forest.surgery import Surgeon

_MOST_NAMELESS_TREES: Final = 5


class Folder:
    def __init__(self, alphabet: Alphabet, surgeon: Surgeon) -> None:
        self._alphabet = alphabet
        self._selectors = alphabet.selectors
        self._surgeon = surgeon

    def fold(
        self, pieces: list[Piece], named: set[int], visible: set[int], dead: set[int]
    ) -> list[list[Component]]:
        """For each tree of the normal form, its alternatives.

        `named` cells stay tops, no box hides `visible` ones, and pointers to `dead` ones will dangle.
        """
        roots = [piece for piece in pieces if piece.top in named]
        order = roots.copy()
        for piece in roots:
            piece.is_placed = True
        try:
            if len(roots) < len(pieces):
                self._choose_edges(pieces, roots, order)
            self._fold_upwards(order, visible, dead)
        except Tangled:
            self._selectors.tangle = []
            for piece in pieces:
                below = {child.top for child in piece.children}
                self._selectors.tangle += [used for name, used in piece.uses.items() if name not in below]
            raise
        return [root.folded for root in roots]

    def _choose_edges(self, pieces: list[Piece], roots: list[Piece], order: list[Piece]) -> None:
        """Grows the trees by their best pointers first, as in Prim's algorithm."""
        edges = self._edges(pieces)
        limit = len(roots) + _MOST_NAMELESS_TREES
        while len(order) < len(pieces):
            for source, target in edges:
                if source.is_placed and not target.is_placed:
                    source.children.append(target)
                    break
            else:
                entered = {edge[1] for edge in edges}
                left = [piece for piece in pieces if not piece.is_placed]
                target = next((piece for piece in left if piece not in entered), left[0])
                roots.append(target)
            target.is_placed = True
            order.append(target)
        if len(roots) > limit:
            raise Tangled

    def _edges(self, pieces: list[Piece]) -> list[tuple[Piece, Piece]]:
        """The pointers that may become tree edges, best first."""
        loose = {piece.top: piece for piece in pieces if not piece.is_placed}
        edges: list[tuple[Piece, Piece]] = []
        ranks: list[tuple[int, int]] = []
        for source in pieces:
            for name, used in source.uses.items():
                target = loose.get(name)
                if target is not None and self._selectors.rank(used) < NEVER:
                    back = 0
                    for own in source.owns:
                        back |= target.uses.get(own, 0)
                    if not back or not self._selectors.mirrors(used, back):
                        ranks.append((self._selectors.rank(used), len(edges)))
                        edges.append((source, target))
        return [edges[rank[1]] for rank in sorted(ranks)]

    def _fold_upwards(self, order: list[Piece], visible: set[int], dead: set[int]) -> None:
        users: dict[int, int] = {}
        for index, piece in enumerate(order):
            piece.family = 1 << index
            for name in piece.uses:
                users[name] = users.get(name, 0) | piece.family
        for piece in reversed(order):
            choices: list[list[Component]] = [[]]
            owns = piece.owns.copy()
            for child in piece.children:
                piece.family |= child.family
                choices = [[*chosen, tree] for chosen in choices for tree in child.folded]
                owns += child.folded[0].exports()
            shared = {name for name in owns if name in visible or users.get(name, 0) & ~piece.family}
            for chosen in choices:
                piece.folded += self._fold_piece(piece, chosen, shared, dead)

    def _fold_piece(
        self, piece: Piece, below: list[Component], shared: set[int], dead: set[int]
    ) -> list[Component]:
        if piece.tree is not None:
            return self._surgeon.graft(piece.tree, below, shared, dead)
        assert piece.cell is not None
        cell, targets = self._surgeon.without(piece.cell, piece.targets, dead)
        transition, names = self._alphabet.fold(cell, piece.top, targets, below, shared)
        return [Component(self._alphabet.singleton(transition), names)]
