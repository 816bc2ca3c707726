# compiled: graphs
"""Canonical forms: two graphs are isomorphic exactly when their forms are equal.

Colour refinement, then individualisation of one node at a time, pruned by the automorphisms that
turn up (McKay and Piperno, "Practical graph isomorphism II", 2014). Colours are hashes. A collision
costs time and never exactness, because the result is the renumbered graph itself.
"""

from __future__ import annotations

from typing import Final

from heapwright.budget import Budget
from heapwright.graphs.graph import (
    FIRST_VALUE,
    LABEL_STEP,
    SOURCE_STEP,
    Graph,
    edge,
    label_of,
    seek,
    source_of,
    target_of,
)

#: Hashes lie below this, so that their products stay machine integers. A fixed node's colour lies above.
_FIXED: Final = 1 << 29
_SHORT_RUN: Final = 12
#: A graph of more nodes than this gets that many rounds in which every node speaks.
_FEW_NODES: Final = 32
_FULL_ROUNDS: Final = 4


def canonical(graph: Graph, budget: Budget) -> Graph:
    """The graph with its nodes numbered from 0, in an order that depends only on its structure."""
    return _Search(graph, budget).run([])


def canonical_with(graph: Graph, roots: list[int], budget: Budget) -> tuple[Graph, list[int]]:
    """The canonical form of a graph with a sequence of marked nodes, and their new numbers."""
    search = _Search(graph, budget)
    distinct = list(dict.fromkeys(roots))
    form = search.run([search.at[root] for root in distinct])
    return form, [len(search.vertices) - 1 - distinct.index(root) for root in roots]


def _mix(colour: int, other: int) -> int:
    product = (colour ^ other) * 0x1B873593
    return (product >> 23 ^ product) & 0x1FFFFFFF


class _Vertex:
    def __init__(self, node: int) -> None:
        self.node = node
        self.colour = 0
        self.heard = 0  #: the sum of what its neighbours told it in this round
        self.number = 0


class _Arc:
    def __init__(self, label: int, source: _Vertex, target: _Vertex) -> None:
        self.forwards = _mix(label, 0x0C2B2AE3)
        self.backwards = _mix(label, 0x165667B1)
        self.source = source
        self.target = target


class _Search:
    def __init__(self, graph: Graph, budget: Budget) -> None:
        self.graph = graph
        self.budget = budget
        count = seek(graph, LABEL_STEP)
        self.vertices = [_Vertex(target_of(graph[index])) for index in range(count)]
        self.at = self.vertices  #: by node
        if count and self.vertices[-1].node >= count:
            self.at = [self.vertices[0]] * (self.vertices[-1].node + 1)
            for vertex in self.vertices:
                self.at[vertex.node] = vertex
        self.arcs: list[_Arc] = []
        for index in range(count, len(graph)):
            each = graph[index]
            source, target = self.at[source_of(each)], target_of(each)
            if target == source.node:
                source.heard += _mix(_mix(label_of(each), 0x27D4EB2), 1)
            elif target >= FIRST_VALUE:
                source.heard += _mix(_mix(label_of(each), 0x27D4EB2), target)
            else:
                self.arcs.append(_Arc(label_of(each), source, self.at[target]))
        self.leaves: dict[tuple[int, Graph], tuple[list[_Vertex], list[_Vertex]]] = {}
        self.automorphisms: list[dict[_Vertex, _Vertex]] = []

    def run(self, fixed: list[_Vertex]) -> Graph:
        for vertex in self.vertices:
            vertex.colour = vertex.heard & 0x1FFFFFFF
        order = self._settle(fixed)
        if not _tied(order):
            return self._renumbered(order)
        self._branch(fixed, order)
        return min([form for _, form in self.leaves])

    def _settle(self, fixed: list[_Vertex]) -> list[_Vertex]:
        """Refines, and adds to `fixed` the tied nodes that are plainly interchangeable."""
        while True:
            for depth, vertex in enumerate(fixed):
                vertex.colour = 2 * _FIXED - 1 - depth  # so the first of them is numbered last
            order = self._refine()
            cell = _tied(order)
            if not cell or not self._are_twins(cell):
                return order
            fixed.extend(cell)

    def _refine(self) -> list[_Vertex]:
        """Splits colours until no more split, and returns the vertices by colour."""
        order = list(self.vertices)
        classes = rounds = 0
        while True:
            for arc in self.arcs:
                arc.source.heard += _mix(arc.target.colour, arc.forwards)
                arc.target.heard += _mix(arc.source.colour, arc.backwards)
            for vertex in order:
                if vertex.colour < _FIXED:
                    vertex.colour = _mix(_mix(vertex.colour, 0x9E3779B), vertex.heard & 0x1FFFFFFF)
                vertex.heard = 0
            before, classes = classes, _sort(order)
            if classes <= before or classes == len(order):
                return order
            rounds += 1
            if rounds == _FULL_ROUNDS and len(order) > _FEW_NODES:
                self._spread(order)
                _sort(order)
                return order

    def _spread(self, speakers: list[_Vertex]) -> None:
        """Refines on, but only vertices whose colours have just changed speak: a path takes linear time."""
        sizes: dict[int, int] = {}
        neighbours: dict[_Vertex, list[tuple[_Vertex, int]]] = {vertex: [] for vertex in speakers}
        for vertex in speakers:
            sizes[vertex.colour] = sizes.get(vertex.colour, 0) + 1
        for arc in self.arcs:
            neighbours[arc.target].append((arc.source, arc.forwards))
            neighbours[arc.source].append((arc.target, arc.backwards))
        self.budget.spend(len(speakers) // 64)
        for round in range(len(neighbours)):
            heard: dict[_Vertex, int] = {}
            for vertex in speakers:
                for neighbour, label in neighbours[vertex]:
                    heard[neighbour] = heard.get(neighbour, 0) + _mix(vertex.colour, label)
            speakers = _split(heard, sizes, round)
            if not speakers:
                return

    def _are_twins(self, cell: list[_Vertex]) -> bool:
        """Whether all have the same edges to the same other nodes."""
        views: dict[int, list[int]] = {vertex.node: [] for vertex in cell}
        colour, itself = cell[0].colour, FIRST_VALUE - 1
        for each in self.graph:
            label, source, target = label_of(each), source_of(each), target_of(each)
            if self.at[source].colour == colour:
                views[source].append(edge(label, itself, itself if target == source else target))
            if target < FIRST_VALUE and target != source and self.at[target].colour == colour:
                views[target].append(edge(label, source, itself))
        first = sorted(views[cell[0].node])
        return all(sorted(view) == first for view in views.values())

    def _branch(self, fixed: list[_Vertex], order: list[_Vertex]) -> int:
        """Visits the leaves below, and returns the depth at which the search goes on."""
        self.budget.spend()
        cell = _tied(order)
        if not cell:
            return self._leaf(fixed, order)
        colours = [vertex.colour for vertex in order]
        tried: list[_Vertex] = []
        for choice in cell:
            if tried and choice in self._orbits(tried, fixed):
                continue
            tried.append(choice)
            for index, vertex in enumerate(order):
                vertex.colour = colours[index]
            deeper = [*fixed, choice]
            depth = self._branch(deeper, self._settle(deeper))
            if depth < len(fixed):
                return depth
        return len(fixed)

    def _leaf(self, fixed: list[_Vertex], order: list[_Vertex]) -> int:
        key = (len(fixed), self._renumbered(order))
        if key not in self.leaves:
            self.leaves[key] = (fixed, order)
            return len(fixed)
        # The automorphism maps a subtree that is done onto the one that this leaf is in.
        earlier, image = self.leaves[key]
        self.automorphisms.append({vertex: image[index] for index, vertex in enumerate(order)})
        return next(depth for depth, vertex in enumerate(fixed) if earlier[depth] is not vertex)

    def _orbits(self, members: list[_Vertex], fixed: list[_Vertex]) -> list[_Vertex]:
        usable = [each for each in self.automorphisms if all(each[vertex] is vertex for vertex in fixed)]
        found, seen = list(members), set(members)
        for vertex in found:
            for automorphism in usable:
                if automorphism[vertex] not in seen:
                    seen.add(automorphism[vertex])
                    found.append(automorphism[vertex])
        return found

    def _renumbered(self, order: list[_Vertex]) -> Graph:
        edges: list[int] = []
        for number, vertex in enumerate(order):
            vertex.number = number
            edges.append(number * SOURCE_STEP + number)
        # Labels keep their order, so each edge is nearly in its place and insertion beats a sort.
        is_sorted = True
        for index in range(len(order), len(self.graph)):
            each = self.graph[index]
            target = target_of(each)
            if target < FIRST_VALUE:
                target = self.at[target].number
            each = edge(label_of(each), self.at[source_of(each)].number, target)
            place = index
            while is_sorted and edges[place - 1] > each:
                place -= 1
                is_sorted = index - place < _SHORT_RUN
            edges.insert(place, each)
        if not is_sorted:
            edges.sort()
        return tuple(edges)


def _split(heard: dict[_Vertex, int], sizes: dict[int, int], round: int) -> list[_Vertex]:
    """Gives the vertices that get a new colour. In each class one part keeps the old one."""
    classes: dict[int, dict[int, list[_Vertex]]] = {}
    for vertex, news in heard.items():
        if sizes[vertex.colour] > 1:
            classes.setdefault(vertex.colour, {}).setdefault(news, []).append(vertex)
    for colour, parts in classes.items():
        if sum([len(part) for part in parts.values()]) == sizes[colour]:
            del parts[max([(len(part), news) for news, part in parts.items()])[1]]
    changed: list[_Vertex] = []
    for colour, parts in classes.items():
        for news, part in parts.items():
            new = _mix(_mix(colour, round), news & 0x1FFFFFFF)
            sizes[colour] -= len(part)
            sizes[new] = sizes.get(new, 0) + len(part)
            for vertex in part:
                vertex.colour = new
            changed += part
    return changed


def _colour(vertex: _Vertex) -> int:
    return vertex.colour


def _sort(order: list[_Vertex]) -> int:
    """Sorts by colour, and returns the number of colours."""
    if len(order) > 4 * _SHORT_RUN:
        order.sort(key=_colour)
    classes = min(1, len(order))
    for index in range(1, len(order)):
        vertex, place = order[index], index
        while place and order[place - 1].colour > vertex.colour:
            order[place] = order[place - 1]
            place -= 1
        order[place] = vertex
        if not place or order[place - 1].colour != vertex.colour:
            classes += 1
    return classes


def _tied(order: list[_Vertex]) -> list[_Vertex]:
    """The first run of several vertices of one colour."""
    for index in range(1, len(order)):
        colour = order[index].colour
        if order[index - 1].colour == colour:
            return [vertex for vertex in order if vertex.colour == colour]
    return []
