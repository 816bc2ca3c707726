# compiled: rewriting
"""The nodes and edges of a rule's drawing, with what their labels say: role, kind and quantifier level."""

from __future__ import annotations

from heapwright.engines.graph.labels import QUANTIFIERS, ROLES, SORTS, BadLabel, Label, split
from heapwright.engines.graph.rules import Level
from heapwright.forms.grammars import Arrow, Drawing
from heapwright.result import Rejected


class Scope:
    """A quantifier level while its rule is read."""

    def __init__(self, quantifier: str) -> None:
        self.level = Level(quantifier)
        self.parent: Scope | None = None
        self.counts: list[str] = []  #: the variables that count its matches

    def is_within(self, other: Scope) -> bool:
        scope: Scope | None = self
        while scope is not None and scope is not other:
            scope = scope.parent
        return scope is other


def innermost(scopes: list[Scope]) -> Scope:
    found = scopes[0]
    for scope in scopes:
        if scope.is_within(found):
            found = scope
        elif not found.is_within(scope):
            raise BadLabel("this joins nodes of quantifiers that are not nested in each other")
    return found


class Element:
    """A node."""

    def __init__(self, name: str, scope: Scope) -> None:
        self.name = name
        self.scope = scope
        self.role = "use"
        self.kind = "node"  #: or rem, prod, quantifier, or a sort
        self.formula = ""  #: of a value node: the constant or expression that it stands for
        self.parameter: Label | None = None
        self.arrow: Arrow | None = None  #: one of its labels, for messages


def role_of(label: Label) -> str:
    roles = [role for role in label.modifiers if role in ROLES]
    if len(roles) > 1:
        raise BadLabel(f"`{roles[0]}:` and `{roles[1]}:` contradict each other")
    return roles[0] if roles else ""


class Elements:
    """`edges` are the arrows that are neither remarks nor part of the quantifier structure."""

    def __init__(self, drawing: Drawing) -> None:
        self.top = Scope("exists")
        self.scopes = [self.top]
        self.nodes = {name: Element(name, self.top) for name in drawing.nodes}
        self.named_nodes: dict[str, Element] = {}
        self.named_scopes: dict[str, Scope] = {}
        self.edges: list[tuple[Arrow, Label]] = []
        arrow = None
        try:
            labels = []
            for arrow in drawing.distinct_arrows():
                label = split(arrow.label)
                if arrow.source != arrow.target or not self._describes(self.nodes[arrow.source], label):
                    labels.append((arrow, label))
                self.nodes[arrow.source].arrow = arrow
            for arrow, label in labels:
                self._connect(arrow, label)
        except BadLabel as fault:
            raise Rejected(drawing.position(arrow), str(fault)) from None
        for name, node in self.named_nodes.items():
            if node.kind == "quantifier":
                self.named_scopes[name] = node.scope
        for scope in self.scopes:
            if scope.parent is not None:
                scope.parent.level.children.append(scope.level)

    def _describes(self, node: Element, label: Label) -> bool:
        """Takes in a loop that says what its node is, rather than being an edge."""
        kind, text = label.kind, label.text
        quantifier = next((each for each in label.modifiers if each in QUANTIFIERS), "")
        if kind in SORTS or kind == "prod" or (kind == "rem" and not text):
            node.kind, node.formula = kind, text
        elif kind in ("par", "parin", "parout", "ask"):
            node.parameter = label
        elif kind == "id":
            self.named_nodes[text] = node
        elif quantifier and not (text and label.modifiers[quantifier]):
            node.kind, node.scope = "quantifier", Scope(quantifier)
            node.scope.parent = self.top
            self.scopes.append(node.scope)
            self.named_nodes[label.modifiers[quantifier] or text] = node
        elif kind != "color" and (kind or text):
            return False
        node.role = role_of(label) or node.role
        return True

    def _connect(self, arrow: Arrow, label: Label) -> None:
        source, target = self.nodes[arrow.source], self.nodes[arrow.target]
        if "rem" in (label.kind, source.kind, target.kind):
            return
        if "quantifier" not in (source.kind, target.kind) or label.kind == "test":
            self.edges.append((arrow, label))
        elif source.kind != "quantifier" and label.text in ("@", "at"):
            source.scope = target.scope
        elif source.kind == target.kind and label.text == "in":
            if target.scope.is_within(source.scope):
                raise BadLabel("quantifiers are nested in a cycle")
            source.scope.parent = target.scope
        elif label.text == "count" and target.kind == "int":
            source.scope.counts.append(target.name)
        else:
            raise BadLabel("an edge at a quantifier must be `@`, `in`, or `count` to an `int:` node")

    def owner(self, name: str, field: str, node: Element) -> Element:
        """The node that `name.field` reads, in a label on `node`. A named value is its own field."""
        if name == "self":
            named = self.named_nodes.get(field)
            return named if named is not None and named.kind in SORTS else node
        if name not in self.named_nodes or self.named_nodes[name].kind not in ("node", "quantifier"):
            raise BadLabel(f"no node has `id:{name}`")
        return self.named_nodes[name]

    def scope_of(self, arrow: Arrow, label: Label) -> Scope:
        scopes = [self.nodes[arrow.source].scope, self.nodes[arrow.target].scope]
        for name in label.modifiers.values():
            if name and name not in self.named_scopes:
                raise BadLabel(f"no quantifier is named `{name}`")
            if name:
                scopes.append(self.named_scopes[name])
        return innermost(scopes)

    def role_of(self, arrow: Arrow, label: Label) -> str:
        """An edge has the role of its ends, unless it has one of its own."""
        own = role_of(label)
        roles = {self.nodes[arrow.source].role, self.nodes[arrow.target].role, own or "use"} - {"use"}
        if "not" in roles and not roles & {"new", "cnew"} and own != "del":
            return "not"
        if roles == {"new", "cnew"}:
            return "new"
        if roles == {"new", "del"} and label.text == "=":
            return "new"
        if len(roles) > 1:
            raise BadLabel(f"an edge cannot be both `{min(roles)}:` and `{max(roles)}:`")
        return roles.pop() if roles else "use"
