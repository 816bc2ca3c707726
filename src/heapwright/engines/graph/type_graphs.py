"""Type graphs: subtyping, what a graph or rule may contain, multiplicities and containment."""

from __future__ import annotations

import math
import re
from collections import Counter
from typing import NamedTuple

from heapwright.budget import Budget
from heapwright.engines.graph import attributes
from heapwright.engines.graph.elements import Element, Elements, role_of
from heapwright.engines.graph.labels import SORTS, BadLabel, Label, split
from heapwright.forms.grammars import Drawing
from heapwright.graphs.graph import FIRST_VALUE, Graph, Symbols, edit, label_of, nodes, source_of, target_of
from heapwright.graphs.patterns import kind_of
from heapwright.result import Rejected
from heapwright.temporal.spaces import components

_PLAIN = re.compile(r"(flag:)?[\w$][\w$-]*")
_TYPE = re.compile(r"type:[\w$][\w$-]*")
_SORT_NAMES = {sort: name for name, sort in SORTS.items()}
_MANY = 1 << 30


class EdgeType(NamedTuple):
    source: str
    target: str
    outgoing: range
    incoming: range
    is_abstract: bool
    is_part: bool


class _Edge(NamedTuple):
    source: int
    source_type: str
    label: str
    target: int
    target_type: str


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
        self._constrained = [
            (label, each)
            for label, declarations in self.edges.items()
            for each in declarations
            if each.is_part or not each.outgoing == each.incoming == range(_MANY)
        ]
        self.has_constraints = bool(self._constrained)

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
            remarks = {arrow.source for arrow in drawing.arrows if split(arrow.label)[1:] == ("rem", "")}
            for arrow in drawing.arrows:
                if arrow.source in names and arrow.target in names:
                    self._declare(names[arrow.source], split(arrow.label), names[arrow.target])
                elif not remarks & {arrow.source, arrow.target} and split(arrow.label).kind != "rem":
                    raise BadLabel("a node of a type graph needs a type")
        except BadLabel as fault:
            raise Rejected(drawing.position(arrow), str(fault)) from None

    def _declare(self, source: str, label: Label, target: str) -> None:
        modifiers, kind, text = label
        if "sub" in modifiers:
            self._children[target].append(source)
        elif "abs" in modifiers and (not text or kind_of(text) == "type"):
            self.abstract.add(source)
        elif text and kind in ("", "literal", *SORTS) and kind_of(text) != "type":
            bounds = [_range(None if kind in SORTS else modifiers.get(end)) for end in ("out", "in")]
            end = kind if kind in SORTS else target
            declared = EdgeType(source, end, bounds[0], bounds[1], "abs" in modifiers, "part" in modifiers)
            self.edges.setdefault(text, []).append(declared)

    def check(self, drawing: Drawing, is_host: bool) -> None:
        """Rejects a start graph or rule that is not well typed. Paths and wildcards are not checked."""
        elements = Elements(drawing)
        types = {name: node.kind for name, node in elements.nodes.items() if node.kind in SORTS}
        arrow = None
        try:
            for arrow, label in elements.edges:
                if kind_of(label.text) == "type" and label.kind in ("", "literal"):
                    self._check_node(elements.nodes[arrow.source], label, types, is_host)
            for node in elements.nodes.values():
                arrow = node.arrow
                if node.kind == "node" and node.name not in types:
                    raise BadLabel(f"the node {node.name} has no type")
            for arrow, label in elements.edges:
                if label.kind in ("let", "test"):
                    self._check_fields(elements, elements.nodes[arrow.source], label, types)
                elif label.kind == "literal" or (not label.kind and _PLAIN.fullmatch(label.text)):
                    is_made = is_host or elements.role_of(arrow, label) in ("new", "cnew")
                    self._check_edge(
                        types.get(arrow.source, ""), label.text, types.get(arrow.target, ""), is_made
                    )
        except BadLabel as fault:
            raise Rejected(drawing.position(arrow), str(fault), "type") from None

    def _check_node(self, node: Element, label: Label, types: dict[str, str], is_host: bool) -> None:
        name, role = label.text.replace("#", "", 1), role_of(label)
        if role not in ("", "use", "not", node.role):
            raise BadLabel("a node keeps its type as long as it exists")
        if role == "not" != node.role:
            return
        if not _TYPE.fullmatch(name):
            types.setdefault(node.name, "")
        elif name not in self.subtypes:
            raise BadLabel(f"`{name}` is not in the type graph")
        elif types.get(node.name):
            raise BadLabel("a node has two types")
        elif name in self.abstract and (is_host or node.role in ("new", "cnew")):
            raise BadLabel(f"`{name}` is abstract")
        else:
            types[node.name] = name

    def _check_fields(self, elements: Elements, node: Element, label: Label, types: dict[str, str]) -> None:
        if label.kind == "let":
            field, formula = attributes.assignment(label.text)
            used = [attributes.Formula("field", field, sort=formula.sort)]
        else:
            formula, used = attributes.typed(attributes.parse(label.text), bool), []
        owners = [node] * len(used)
        used += attributes.fields(formula)
        owners += [elements.owner(each.owner, each.name, node) for each in attributes.fields(formula)]
        for owner, each in zip(owners, used, strict=True):
            sorts = [name for name, sort in SORTS.items() if each.sort in (None, sort)]
            type = types.get(owner.name) if owner.kind == "node" else ""
            if type and not any(self._declarations(type, each.name, sort) for sort in sorts):
                raise BadLabel(f"the type graph gives `{type}` no field `{each.name}` of this sort")

    def _check_edge(self, source: str, label: str, target: str, is_made: bool) -> None:
        if source and target and kind_of(label) != "type":
            declarations = self._declarations(source, label, target)
            if not declarations:
                raise BadLabel(f"the type graph has no `{label}` from `{source}` to `{target}`")
            if is_made and all(each.is_abstract for each in declarations):
                raise BadLabel(f"`{label}` from `{source}` to `{target}` is abstract")

    def _declarations(self, source: str, label: str, target: str) -> list[EdgeType]:
        below = self.subtypes
        return [
            e for e in self.edges.get(label, ()) if source in below[e.source] and target in below[e.target]
        ]

    def settled(self, graph: Graph, symbols: Symbols, rule: Drawing) -> Graph:
        """The result of a rule that merges nodes or creates a wildcard, which must be well typed too.

        A node that got several types keeps the most specific.
        """
        labels = [(each, symbols.labels[label_of(each)]) for each in graph]
        typed = {(source_of(each), label): each for each, label in labels if label in self.subtypes}
        general = [e for (n, t), e in typed.items() if any((n, sub) in typed for sub in self.subtypes[t][1:])]
        graph = edit(graph, general, [])
        try:
            if len(typed) - len(general) != len(nodes(graph)):
                raise BadLabel("a node gets two types")
            for edge in self._typed_edges(graph, symbols):
                self._check_edge(edge.source_type, edge.label, edge.target_type, True)
        except BadLabel as fault:
            raise Rejected(rule.position(), f"this rule's result is ill-typed: {fault}", "type") from None
        return graph

    def _typed_edges(self, graph: Graph, symbols: Symbols) -> list[_Edge]:
        edges = [(source_of(each), symbols.labels[label_of(each)], target_of(each)) for each in graph]
        types = {node: label for node, label, _ in edges if kind_of(label) == "type"}
        types |= {v: _SORT_NAMES[type(symbols.datum(v))] for _, _, v in edges if v >= FIRST_VALUE}
        return [_Edge(a, types[a], label, b, types[b]) for a, label, b in edges if label]

    def violation(self, graph: Graph, symbols: Symbols) -> str:
        """What a well-typed graph breaks, if anything."""
        edges = self._typed_edges(graph, symbols)
        types = {edge.source: edge.source_type for edge in edges}
        parts: dict[int, list[int]] = {}
        for label, declared in self._constrained:
            sources, targets = self.subtypes[declared.source], self.subtypes[declared.target]
            own = [
                e for e in edges if e.label == label and e.source_type in sources and e.target_type in targets
            ]
            for counts, owners, allowed in (
                (Counter(edge.source for edge in own), sources, declared.outgoing),
                (Counter(edge.target for edge in own), targets, declared.incoming),
            ):
                if any(type in owners and counts[node] not in allowed for node, type in types.items()):
                    return "a multiplicity of the type graph"
            for edge in own if declared.is_part else ():
                parts.setdefault(edge.source, []).append(edge.target)
        cycles = components(parts, lambda node: parts.get(node, []), Budget(math.inf))
        return "the ban on cycles of `part:` edges" if any(len(each) > 1 for each in cycles) else ""


def _range(text: str | None) -> range:
    bounds = re.fullmatch(r"(?:(\d{1,9})\.\.)?(\d{1,9}|\*)", text or "*")
    if not bounds:
        raise BadLabel(f"`{text}` is no multiplicity; write `1`, `0..1` or `1..*`")
    if bounds[2] == "*":
        return range(int(bounds[1] or 0), _MANY)
    return range(int(bounds[1] or bounds[2]), int(bounds[2]) + 1)
