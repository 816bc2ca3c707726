# compiled: graphs
"""A labelled graph is a sorted tuple of edges, and an edge is one integer: label, source, target.

So a graph is immutable, hashable and small, and the edges of one label, or of one label and source,
lie side by side. Every node has a loop labelled `NODE`; a label on a node is a loop too. A target
from `FIRST_VALUE` up is a data value, which has no identity, no loop and no outgoing edge. A
hyperedge is a node with one edge for each tentacle.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Final

from heapwright.result import GaveUp

Graph = tuple[int, ...]

NODE: Final = 0
FIRST_VALUE: Final = 1 << 18
LABEL_STEP: Final = 1 << 42
SOURCE_STEP: Final = 1 << 24


def edge(label: int, source: int, target: int) -> int:
    return label << 42 | source << 24 | target


def label_of(edge: int) -> int:
    return edge >> 42


def source_of(edge: int) -> int:
    return edge >> 24 & 0x3FFFF


def target_of(edge: int) -> int:
    return edge & 0xFFFFFF


class Symbols:
    """Numbers the labels and data values of graphs that are to be compared."""

    def __init__(self) -> None:
        self.labels: list[str] = [""]
        self._label_numbers: dict[str, int] = {}
        self._values: list[Hashable] = []
        self._value_numbers: dict[tuple[type, Hashable], int] = {}

    def label(self, text: str) -> int:
        if text not in self._label_numbers:
            if len(self.labels) == FIRST_VALUE:
                raise GaveUp(f"there are more labels than the limit of {FIRST_VALUE}")
            self._label_numbers[text] = len(self.labels)
            self.labels.append(text)
        return self._label_numbers[text]

    def value(self, datum: Hashable) -> int:
        key = (type(datum), repr(datum) if type(datum) is float else datum)  # 0, 0.0, -0.0, False all differ
        if key not in self._value_numbers:
            if FIRST_VALUE + len(self._values) == SOURCE_STEP:
                raise GaveUp(f"there are more data values than the limit of {len(self._values)}")
            self._value_numbers[key] = FIRST_VALUE + len(self._values)
            self._values.append(datum)
        return self._value_numbers[key]

    def datum(self, value: int) -> Hashable:
        return self._values[value - FIRST_VALUE]


def build(node_count: int, edges: Iterable[int]) -> Graph:
    """The graph of these edges on the nodes from 0 up to `node_count`."""
    if node_count > FIRST_VALUE:
        raise GaveUp(f"a graph has more nodes than the limit of {FIRST_VALUE}")
    return tuple(sorted({*edges, *[edge(NODE, node, node) for node in range(node_count)]}))


def seek(graph: Graph, wanted: int) -> int:
    """The index of the first edge that is not below `wanted`."""
    low, high = 0, len(graph)
    while low < high:
        middle = (low + high) >> 1
        if graph[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


def contains(graph: Graph, wanted: int) -> bool:
    index = seek(graph, wanted)
    return index < len(graph) and graph[index] == wanted


def nodes(graph: Graph) -> list[int]:
    return [target_of(graph[index]) for index in range(seek(graph, LABEL_STEP))]


def labelled(graph: Graph, label: int) -> Graph:
    return graph[seek(graph, edge(label, 0, 0)) : seek(graph, edge(label + 1, 0, 0))]


def targets(graph: Graph, label: int, source: int) -> list[int]:
    first = edge(label, source, 0)
    return [target_of(graph[i]) for i in range(seek(graph, first), seek(graph, first + SOURCE_STEP))]


def unused_node(graph: Graph, lowest: int) -> int:
    """The first number from `lowest` up that is no node of the graph."""
    index = seek(graph, edge(NODE, lowest, 0))
    while index < len(graph) and graph[index] == edge(NODE, lowest, lowest):
        index += 1
        lowest += 1
    if lowest >= FIRST_VALUE:
        raise GaveUp(f"a graph has more nodes than the limit of {FIRST_VALUE}")
    return lowest


def edit(graph: Graph, removed: list[int], added: list[int]) -> Graph:
    """Removes edges, then adds edges."""
    edges = list(graph)
    for old in removed:
        index = _place(edges, old)
        if index < len(edges) and edges[index] == old:
            edges.pop(index)
    for new in added:
        index = _place(edges, new)
        if index == len(edges) or edges[index] != new:
            edges.insert(index, new)
    return tuple(edges)


def _place(edges: list[int], wanted: int) -> int:
    """`seek` in a list: compiled code is several times faster on a known type of sequence."""
    low, high = 0, len(edges)
    while low < high:
        middle = (low + high) >> 1
        if edges[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


def incident(graph: Graph, node: int) -> list[int]:
    return [each for each in graph if source_of(each) == node or target_of(each) == node]


def rename(graph: Graph, names: dict[int, int]) -> Graph:
    """Gives some nodes other numbers. Nodes that get the same number are merged."""
    old = [each for node in names for each in incident(graph, node)]
    new = []
    for each in old:
        source, target = source_of(each), target_of(each)
        new.append(edge(label_of(each), names.get(source, source), names.get(target, target)))
    return edit(graph, old, new)
