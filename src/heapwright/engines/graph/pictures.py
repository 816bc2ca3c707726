"""Graphs and state spaces as pictures and text."""

from __future__ import annotations

from heapwright.engines.graph.exploring import StateSpace, Transition
from heapwright.engines.graph.systems import System
from heapwright.graphs.graph import FIRST_VALUE, NODE, Graph, Symbols, label_of, nodes, source_of, target_of
from heapwright.graphs.patterns import kind_of
from heapwright.result import Edge, Node, Picture


def shown(value: int, symbols: Symbols) -> str:
    """A node or a data value, as Groove writes it."""
    if value < FIRST_VALUE:
        return f"n{value}" if value >= 0 else "_"
    datum = symbols.datum(value)
    return f'"{datum}"' if isinstance(datum, str) else str(datum).lower()


def label(transition: Transition, system: System) -> str:
    arguments = [shown(value, system.symbols) for value in transition.arguments]
    text = system.rule(transition.action).label if transition.action in system.grammar.rules else ""
    if not text:
        return f"{transition.action}({','.join(arguments)})" if arguments else transition.action
    for argument in arguments:
        text = text.replace("%s", argument, 1)
    return text


def graph_picture(graph: Graph, symbols: Symbols) -> Picture:
    """Loops and attributes are written inside their node."""
    lines: dict[int, list[str]] = {node: [] for node in nodes(graph)}
    edges = []
    for each in graph:
        source, text, target = source_of(each), symbols.labels[label_of(each)], target_of(each)
        if target >= FIRST_VALUE:
            lines[source].append(f"{text} = {shown(target, symbols)}")
        elif source != target:
            edges.append(Edge(f"n{source}", f"n{target}", text))
        elif label_of(each) != NODE:
            lines[source].append(text if kind_of(text) == "edge" else text[5:])
    return Picture(tuple(Node(f"n{n}", f"n{n}", "cell", tuple(lines[n])) for n in lines), tuple(edges))


def graph_lines(graph: Graph, symbols: Symbols) -> list[str]:
    picture = graph_picture(graph, symbols)
    parts = {node.id: list(node.lines) for node in picture.nodes}
    for edge in picture.edges:
        parts[edge.source].append(f"{edge.label} -> {edge.target}")
    return [f"{node}: {', '.join(found)}" if found else node for node, found in parts.items()]


def space_picture(space: StateSpace) -> Picture:
    states, edges = [], []
    for number, state in enumerate(space.states):
        space.system.budget.spend()
        marks = ["start"] * (number == 0) + ["final"] * (number in space.final)
        marks += [f"violates {space.errors[number]}"] if number in space.errors else []
        name = f"s{number} ({', '.join(marks)})" if marks else f"s{number}"
        states.append(
            Node(f"s{number}", name, "state", tuple(graph_lines(state.graph, space.system.symbols)))
        )
        edges += [Edge(f"s{number}", f"s{t.target}", label(t, space.system)) for t in space.outgoing[number]]
    return Picture(tuple(states), tuple(edges))
