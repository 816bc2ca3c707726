"""A structure as a picture, and as the text of a `.tvs` file."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from heapwright.engines.tvl.structure import Structure, Vocabulary
from heapwright.forms.kleene import EQUAL, FALSE, HALF, PRESENT, TRUE, Formula
from heapwright.forms.three_valued import Predicate
from heapwright.result import Edge, Node, Picture


def _tuples(
    vocabulary: Vocabulary, structure: Structure, predicate: Predicate
) -> Iterator[tuple[tuple[int, ...], Formula]]:
    for nodes in product(range(structure.size), repeat=len(predicate.parameters)):
        yield nodes, vocabulary.value(structure, predicate.name, *nodes)


def draw(vocabulary: Vocabulary, structure: Structure) -> Picture:
    """Summary nodes have double circles, and edges of value 1/2 are dashed."""
    lines: dict[tuple[int, ...], list[str]] = {(node,): [] for node in range(structure.size)}
    variables: dict[str, Node] = {}
    edges = []
    for predicate in vocabulary.predicates:
        name = predicate.name
        for nodes, value in _tuples(vocabulary, structure, predicate):
            kind = "definite" if value is TRUE else "possible"
            if name == PRESENT and value is HALF:
                lines[nodes].append("(may be absent)")
            elif name in (EQUAL, PRESENT) or value.name not in predicate.shown:
                continue
            elif len(nodes) == 2 and value is not FALSE:
                edges.append(Edge(f"u{nodes[0]}", f"u{nodes[1]}", name, kind))
            elif len(nodes) == 1 and predicate.is_pointer and value is not FALSE:
                variables[name] = Node(f"*{name}", name, "variable")
                edges.append(Edge(f"*{name}", f"u{nodes[0]}", "", kind))
            elif len(nodes) < 2:
                lines.setdefault(nodes, []).append(name if value is TRUE else f"{name}={value.name}")
    singles = vocabulary.singles(structure)
    cells = [
        Node(f"u{node}", f"u{node}", "cell" if singles >> node & 1 else "summary", tuple(lines[node,]))
        for node in range(structure.size)
    ]
    nullary = [Node("nullary", "nullary", "facts", tuple(lines[()]))] if () in lines else []
    return Picture((*variables.values(), *cells, *nullary), tuple(edges))


def outline(picture: Picture) -> tuple[str, ...]:
    """A drawn structure in a few lines, for a state of a state space. `?` marks the value 1/2."""
    labels = {node.id: node.label for node in picture.nodes}
    lines = [
        " ".join([node.label + " (summary)" * (node.kind == "summary"), *node.lines])
        for node in picture.nodes
        if node.kind != "variable"
    ]
    edges: dict[str, list[str]] = {}
    for edge in picture.edges:
        pair = f"{labels[edge.source]}->{labels[edge.target]}" + "?" * (edge.kind == "possible")
        edges.setdefault(edge.label, []).append(pair)
    return (*lines, *(f"{name}{': ' * bool(name)}{', '.join(pairs)}" for name, pairs in edges.items()))


def describe(vocabulary: Vocabulary, structure: Structure) -> list[str]:
    """Lines in the syntax of a `.tvs` file, so that the structure can be fed back in."""
    lines = ["%n = {" + ", ".join(f"u{node}" for node in range(structure.size)) + "}", "%p = {"]
    for predicate in sorted(vocabulary.predicates, key=lambda predicate: len(predicate.parameters)):
        name = {EQUAL: "sm", PRESENT: "inac"}.get(predicate.name, predicate.name)
        tuples = [
            (nodes, value) for nodes, value in _tuples(vocabulary, structure, predicate) if value is not FALSE
        ]
        if predicate.name in (EQUAL, PRESENT):
            tuples = [(nodes[:1], value) for nodes, value in tuples if value is HALF]
        entries = ["->".join(f"u{n}" for n in nodes) + (":1/2" if v is HALF else "") for nodes, v in tuples]
        if tuples:
            lines.append(
                f"  {name} = " + ("{" + ", ".join(entries) + "}" if tuples[0][0] else tuples[0][1].name)
            )
    return [*lines, "}"]
