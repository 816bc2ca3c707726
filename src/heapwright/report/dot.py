"""A picture in Graphviz's DOT language. Users' text is only ever a quoted label."""

from __future__ import annotations

from heapwright.result import Edge, Node, Picture

_NODE_STYLES = {
    "cell": "shape=box, style=rounded",
    "summary": "shape=box, style=rounded, peripheries=2",
    "variable": "shape=plaintext",
    "freed": 'shape=box, style="rounded,dashed", color=gray50, fontcolor=gray50',
    "changed": "shape=box, style=rounded, color=red3, penwidth=2",
    "lost": 'shape=box, style="rounded,filled", color=red3, fillcolor=mistyrose, penwidth=2',
    "facts": "shape=note",
    "state": "shape=box, style=rounded",
}
_EDGE_STYLES = {"possible": ", style=dashed", "changed": ", color=red3, fontcolor=red3, penwidth=2"}
# Graphviz reads a backslash as a command, and an ampersand as the start of an entity, even in quotes.
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"}
_LONGEST_LABEL = 2000


def render(picture: Picture) -> str:
    ends = (end for edge in picture.edges for end in (edge.source, edge.target))
    known = {node.id: node for node in picture.nodes}
    nodes = known | {end: Node(end, end) for end in ends if end not in known}
    names = {id: f"n{number}" for number, id in enumerate(nodes)}
    is_space = any(node.kind == "state" for node in picture.nodes)
    lines = [
        f"rankdir={'TB' if is_space else 'LR'}",
        'node [fontname="Helvetica", fontsize=11, margin="0.1,0.05", height=0.3, width=0.3]',
        'edge [fontname="Helvetica", fontsize=10]',
        "graph [nodesep=0.2, ranksep=0.35]",
        *(_node(names[id], node) for id, node in nodes.items()),
        *(_edge(names, edge) for edge in picture.edges),
    ]
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _node(name: str, node: Node) -> str:
    label = _quoted("\n".join((node.label + " (leaked)" * (node.kind == "lost"), *node.lines)))
    return f"{name} [label={label}, {_NODE_STYLES.get(node.kind, 'shape=box')}]"


def _edge(names: dict[str, str], edge: Edge) -> str:
    style = _EDGE_STYLES.get(edge.kind, "")
    return f"{names[edge.source]} -> {names[edge.target]} [label={_quoted(edge.label)}{style}]"


def _quoted(text: str) -> str:
    if len(text) > _LONGEST_LABEL:
        text = text[:_LONGEST_LABEL] + "..."
    return '"' + "".join(_ESCAPES.get(c, c if c.isprintable() else "?") for c in text) + '"'
