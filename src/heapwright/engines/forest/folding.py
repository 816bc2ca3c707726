# compiled: forest
"""Normalisation: hangs each piece that no variable points to below another, and folds it into boxes.

The result describes exactly the same heaps. The cut-points that are left are the cells that
variables point to, and the few that no good pointer leads to, such as the first cell of a doubly
linked list that is held by its last.
"""

from __future__ import annotations

from heapwright.engines.forest.alphabet import Alphabet
from heapwright.engines.forest.boxes import Component
from heapwright.engines.forest.pieces import Piece
from heapwright.engines.forest.selectors import NEVER
from heapwright.engines.forest.stops import TooManyCutPoints
from heapwright.engines.forest.surgery import Surgeon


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
        roots, order = self._choose_edges(pieces, named)
        if sum([root.top not in named for root in roots]) > self._selectors.most_nameless:
            raise TooManyCutPoints
        users = _users(order)
        for piece in reversed(order):
            choices: list[list[Component]] = [[]]
            owns = piece.owns.copy()
            for child in piece.children:
                choices = [[*chosen, tree] for chosen in choices for tree in child.folded]
                owns += child.folded[0].exports()
            shared = {name for name in owns if name in visible or users.get(name, 0) & ~piece.family}
            for chosen in choices:
                piece.folded += self._fold_piece(piece, chosen, shared, dead)
        return [root.folded for root in roots]

    def measure(self, pieces: list[Piece], named: set[int]) -> tuple[list[int], int]:
        """How many ports each box would have, and how many trees no variable would point to."""
        for piece in pieces:
            piece.is_placed, piece.children = False, []
        roots, order = self._choose_edges(pieces, named)
        users = _users(order)
        owners = {name: 1 << index for index, piece in enumerate(order) for name in piece.owns}
        ports: dict[Piece, set[int]] = {}
        for piece in reversed(order):
            names = {*piece.owns, *[name for name in piece.uses if name in owners]}
            for child in piece.children:
                names |= ports[child]
            ports[piece] = {
                n for n in names if n == piece.top or (users.get(n, 0) | owners[n]) & ~piece.family
            }
        return [len(names) for names in ports.values()], sum([root.top not in named for root in roots])

    def _choose_edges(self, pieces: list[Piece], named: set[int]) -> tuple[list[Piece], list[Piece]]:
        """Grows the trees by their best pointers first, as in Prim's algorithm.

        Gives the roots, and all pieces with each parent before its children.
        """
        roots = [piece for piece in pieces if piece.top in named]
        order = roots.copy()
        for piece in roots:
            piece.is_placed = True
        edges = self._edges(pieces) if len(order) < len(pieces) else []
        while len(order) < len(pieces):
            edge = _next_edge(edges)
            if edge is None:
                entered = {target for _, target in edges}
                left = [piece for piece in pieces if not piece.is_placed]
                roots.append(next((piece for piece in left if piece not in entered), left[0]))
            else:
                edge[0].children.append(edge[1])
            order.append(roots[-1] if edge is None else edge[1])
            order[-1].is_placed = True
        return roots, order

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

    def _fold_piece(
        self, piece: Piece, below: list[Component], shared: set[int], dead: set[int]
    ) -> list[Component]:
        if piece.tree is not None:
            return self._surgeon.graft(piece.tree, below, shared, dead)
        assert piece.cell is not None
        cell, targets = self._surgeon.without(piece.cell, piece.targets, dead)
        transition, names = self._alphabet.fold(cell, piece.top, targets, below, shared)
        return [Component(self._alphabet.singleton(transition), names)]


def _next_edge(edges: list[tuple[Piece, Piece]]) -> tuple[Piece, Piece] | None:
    """The best edge out of the trees so far. One to a piece that has a better edge is the last resort."""
    resort: tuple[Piece, Piece] | None = None
    awaiting: set[Piece] = set()
    for edge in edges:
        source, target = edge
        if not target.is_placed:
            if not source.is_placed:
                awaiting.add(target)
            elif target not in awaiting:
                return edge
            elif resort is None:
                resort = edge
    return resort


def _users(order: list[Piece]) -> dict[int, int]:
    """For each cell, a bit for each piece that points to it. Also fills in the families."""
    users: dict[int, int] = {}
    for index in range(len(order) - 1, -1, -1):
        piece = order[index]
        piece.family = 1 << index
        for name in piece.uses:
            users[name] = users.get(name, 0) | piece.family
        for child in piece.children:
            piece.family |= child.family
    return users
