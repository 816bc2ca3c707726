"""Type graphs: subtyping, what a graph or rule may contain, and multiplicities."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from heapwright.engines.graph.elements import Elements
from heapwright.engines.graph.labels import SORTS, BadLabel, Label, split
from heapwright.forms.grammars import Arrow, Drawing
from heapwright.graphs.graph import Graph, Symbols, edit, label_of, source_of, target_of
from heapwright.graphs.patterns import kind_of
from heapwright.result import Rejected

_PLAIN = re.compile(r"(flag:)?[\w$][\w$-]*")
_MANY = 1 << 30


class EdgeType(NamedTuple):
    source: str
    target: str
    outgoing: range
    incoming: range


class TypeGraph:
    """The union of some type graphs. A node type is named by its label, and a sort by its name."""

    def __init__(self, drawings: tuple[Drawing, ...]) -> None:
        self.abstract: set[str] = set()
        self.edges: dict[str, list[EdgeType]] = {}
        self._children: dict[str, list[str]] = {sort: [] for sort in SORTS}
        for drawing in drawings:
            self._read(drawing)
        self.subtypes = {name: self._below(name) for name in self._children}
        for name, children in self._children.items():
            if any(name in self.subtypes[child] for child in children):
                raise Rejected(drawings[0].position(), f"`{name}` is a subtype of itself")
        bounds = (bound for types in self.edges.values() for each in types for bound in each[2:])
        self.has_multiplicities = any(bound != range(_MANY) for bound in bounds)

    def _below(self, name: str) -> tuple[str, ...]:
        found = [name]
        for each in found:
            found += [child for child in self._children[each] if child not in found]
        return tuple(found)

    def _read(self, drawing: Drawing) -> None:
        arrow, names = None, {}
        try:
            for arrow in drawing.arrows:
                _, kind, text = split(arrow.label)
                if (kind in SORTS and not text) or (not kind and kind_of(text) == "type"):
                    names[arrow.source] = kind or text
                    self._children.setdefault(kind or text, [])
            for arrow in drawing.arrows:
                if arrow.source in names and arrow.target in names:
                    self._declare(names[arrow.source], split(arrow.label), names[arrow.target])
        except BadLabel as fault:
            raise Rejected(drawing.position(arrow), str(fault)) from None

    def _declare(self, source: str, label: Label, target: str) -> None:
        modifiers, kind, text = label
        if "sub" in modifiers:
            self._children[target].append(source)
        elif "abs" in modifiers and (not text or kind_of(text) == "type"):
            self.abstract.add(source)
        elif text and kind in ("", "literal", *SORTS) and kind_of(text) != "type":
            bounds = _range(modifiers.get("out")), _range(modifiers.get("in", "0..1" * ("part" in modifiers)))
            self.edges.setdefault(text, []).append(
                EdgeType(source, kind if kind in SORTS else target, *bounds)
            )

    def check(self, drawing: Drawing, is_host: bool) -> None:
        """Rejects a start graph or rule that is not well typed. Paths and wildcards are not checked."""
        elements = Elements(drawing)
        types = {name: node.kind for name, node in elements.nodes.items() if node.kind in SORTS}
        arrow = None
        try:
            for arrow, label in elements.edges:
                if not label.kind and kind_of(label.text) == "type" and "not" not in label.modifiers:
                    is_made = is_host or elements.nodes[arrow.source].role in ("new", "cnew")
                    self._check_node(arrow, label, types, is_made)
            for node in elements.nodes.values():
                arrow = node.arrow
                if node.kind == "node" and node.name not in types:
                    raise BadLabel(f"the node {node.name} has no type")
            for arrow, label in elements.edges:
                if not label.kind and _PLAIN.fullmatch(label.text):
                    self._check_edge(types.get(arrow.source, ""), label.text, types.get(arrow.target, ""))
        except BadLabel as fault:
            raise Rejected(drawing.position(arrow), str(fault), "type") from None

    def _check_node(self, arrow: Arrow, label: Label, types: dict[str, str], is_made: bool) -> None:
        name = label.text.replace("#", "", 1)
        if "?" in name:
            types.setdefault(arrow.source, "")
        elif name not in self.subtypes:
            raise BadLabel(f"`{name}` is not in the type graph")
        elif types.get(arrow.source) or (is_made and name in self.abstract):
            raise BadLabel("a node has two types" if types.get(arrow.source) else f"`{name}` is abstract")
        else:
            types[arrow.source] = name

    def _check_edge(self, source: str, label: str, target: str) -> None:
        if source and target and not self._declarations(source, label, target):
            raise BadLabel(f"the type graph has no `{label}` from `{source}` to `{target}`")

    def _declarations(self, source: str, label: str, target: str) -> list[EdgeType]:
        below = self.subtypes
        return [
            e for e in self.edges.get(label, ()) if source in below[e.source] and target in below[e.target]
        ]

    def after_merging(self, graph: Graph, symbols: Symbols) -> Graph:
        """A merged node keeps the most specific of its types."""
        labels = [(each, symbols.labels[label_of(each)]) for each in graph]
        typed = {(source_of(each), label): each for each, label in labels if label in self.subtypes}
        general = [e for (n, t), e in typed.items() if any((n, sub) in typed for sub in self.subtypes[t][1:])]
        return edit(graph, general, [])

    def meets_multiplicities(self, graph: Graph, symbols: Symbols) -> bool:
        edges = [(source_of(each), symbols.labels[label_of(each)], target_of(each)) for each in graph]
        types = {node: label for node, label, _ in edges if label in self.subtypes}
        counts: Counter[tuple[str, EdgeType, int, int]] = Counter()
        for source, label, target in edges:
            if source in types and target in types:
                for declared in self._declarations(types[source], label, types[target]):
                    counts.update([(label, declared, 0, source), (label, declared, 1, target)])
        return all(
            counts[label, declared, end, node] in (declared.incoming if end else declared.outgoing)
            for label, declarations in self.edges.items()
            for declared in declarations
            for end, owner in enumerate(declared[:2])
            for node, type in types.items()
            if declared.target not in SORTS and type in self.subtypes[str(owner)]
        )


def _range(text: str | None) -> range:
    bounds = re.fullmatch(r"(?:(\d{1,9})\.\.)?(\d{1,9}|\*)", text or "*")
    if not bounds:
        raise BadLabel(f"`{text}` is no multiplicity; write `1`, `0..1` or `1..*`")
    if bounds[2] == "*":
        return range(int(bounds[1] or 0), _MANY)
    return range(int(bounds[1] or bounds[2]), int(bounds[2]) + 1)
