# compiled: rewriting
"""From a rule's drawing to its levels, with the meaning that Groove's manual gives each element.

Readers and erasers are matched. Embargo elements that are connected form one negative condition.
"""

from __future__ import annotations

from collections.abc import Hashable

from heapwright.engines.graph import attributes
from heapwright.engines.graph.algebras import AGGREGATES, Algebra
from heapwright.engines.graph.elements import Element, Elements, Scope, innermost
from heapwright.engines.graph.labels import SORTS, BadLabel, Label, PathParser, index_of, single_label
from heapwright.engines.graph.rules import Parameter, Rule
from heapwright.forms.grammars import Arrow, Drawing
from heapwright.graphs.patterns import (
    Absent,
    Compute,
    Constraint,
    Count,
    Differ,
    Link,
    Literal,
    Path,
    Regex,
    Same,
    Sort,
    Wildcard,
    bound_by,
    mentioned_in,
)
from heapwright.result import Rejected


class Context:
    """What a whole grammar says about each of its rules."""

    def __init__(self, settings: dict[str, str], subtypes: dict[str, tuple[str, ...]]) -> None:
        self.algebra = Algebra(settings.get("algebraFamily", "default"))
        self.subtypes = subtypes
        self.is_injective = settings.get("matchInjective") == "true"
        self.checks_dangling = settings.get("checkDangling") == "true"
        self.checks_creator_edges = settings.get("checkCreatorEdges") == "true"
        self.right_side_is_embargo = settings.get("rhsIsNAC") == "true"
        self._paths: dict[str, tuple[bool, Regex]] = {}

    def path(self, text: str) -> tuple[bool, Regex]:
        if text not in self._paths:
            self._paths[text] = PathParser(text, self.subtypes).parse()
        return self._paths[text]


class _Embargo:
    def __init__(self, scope: Scope, nodes: set[str], pattern: list[Constraint]) -> None:
        self.scope = scope
        self.nodes = nodes
        self.pattern = pattern


def translate(name: str, drawing: Drawing, context: Context) -> Rule:
    translator = _Translator(name, drawing, context)
    try:
        return translator.translate()
    except BadLabel as fault:
        raise Rejected(drawing.position(translator.arrow), str(fault)) from None


class _Translator:
    def __init__(self, name: str, drawing: Drawing, context: Context) -> None:
        self.context = context
        self.elements = Elements(drawing)
        self.nodes = self.elements.nodes
        self.properties = dict(drawing.properties)
        self.is_injective = context.is_injective or self.properties.get("injective") == "true"
        self.rule = Rule(name, self.elements.top.level)
        self.embargoes: list[_Embargo] = []
        self.arrow: Arrow | None = None  #: the one being read
        self.temporaries = 0

    def translate(self) -> Rule:
        for node in self.nodes.values():
            if node.role == "new" and self.context.right_side_is_embargo:
                node.role = "cnew"
        for arrow, label in self.elements.edges:
            self.arrow = arrow
            if label.kind in SORTS:
                self._operation(arrow, label)
            elif label.kind == "let" or label.kind == "test":
                self._attribute(arrow, label)
            elif label.kind == "or":  # the rule is blocked only if both embargoes are present
                self._add("not", self.elements.scope_of(arrow, label), [], [arrow.source, arrow.target])
            elif label.kind != "arg":
                self._edge(arrow, label)
        for node in self.nodes.values():
            self.arrow = node.arrow
            self._node(node)
        self.arrow = None
        for scope in self.elements.scopes:
            self._close(scope)
        self._header()
        return self.rule

    def _temporary(self) -> str:
        self.temporaries += 1
        return f" {self.temporaries}"

    def _add(self, role: str, scope: Scope, pattern: list[Constraint], ends: list[str]) -> None:
        """Adds to the level's pattern, or to the embargo that the forbidden ones among `ends` are in."""
        if role != "not" and role != "cnew":
            scope.level.pattern.extend(pattern)
            return
        embargo = _Embargo(scope, {end for end in ends if self.nodes[end].role in ("not", "cnew")}, [])
        for other in [each for each in self.embargoes if each.nodes & embargo.nodes]:
            self.embargoes.remove(other)
            embargo.scope = innermost([embargo.scope, other.scope])
            embargo.nodes |= other.nodes
            embargo.pattern += other.pattern
        embargo.pattern += pattern
        self.embargoes.append(embargo)

    def _node(self, node: Element) -> None:
        level = node.scope.level
        if node.kind in SORTS:
            pattern: list[Constraint] = [Sort(node.name, SORTS[node.kind])]
            ends = [node.name]
            if node.formula:
                pattern.append(
                    Same(node.name, self._value(attributes.parse(node.formula), node, pattern, ends))
                )
            self._add("not" if node.role == "not" else "use", node.scope, pattern, ends)
        elif node.kind == "node":
            if node.role != "new":
                self._add(node.role, node.scope, [Sort(node.name)], [node.name])
            if node.role == "del":
                level.deleted.append(node.name)
            elif node.role == "new" or node.role == "cnew":
                level.fresh.append(node.name)

    def _edge(self, arrow: Arrow, label: Label) -> None:
        source, target = arrow.source, arrow.target
        role, scope = self.elements.role_of(arrow, label), self.elements.scope_of(arrow, label)
        constraint = self._constraint(source, label, target)
        is_old = self._is_matched(source) and self._is_matched(target)
        is_checked = self.context.right_side_is_embargo or (self.context.checks_creator_edges and is_old)
        if role == "new" and is_checked:
            if not isinstance(constraint, Same):
                role = "cnew"
            elif is_old:  # a merger is a creator too, so its nodes must not be one already
                self._add("use", scope, [Differ(source, target)], [source, target])
        if role != "new":
            self._add(role, scope, [constraint], [source, target])
        if role == "new" and isinstance(constraint, Same):
            scope.level.merged.append((source, target))
        elif role != "use" and role != "not":
            if isinstance(constraint, (Link, Wildcard)) and self.nodes[source].kind == "node":
                (scope.level.erased if role == "del" else scope.level.created).append(constraint)
            elif role != "del" or "del" in label.modifiers:
                raise BadLabel(f"`{label.text}` cannot be {'erased' if role == 'del' else 'created'}")

    def _constraint(self, source: str, label: Label, target: str) -> Constraint:
        if label.kind == "literal":
            return Link(source, label.text, target)
        if label.kind or not label.text:
            raise BadLabel(
                f"`{label.kind}:` does not belong on an edge" if label.kind else "the label is empty"
            )
        negated, path = self.context.path(label.text)
        if path.operator == "=":
            return Differ(source, target) if negated else Same(source, target)
        constraint: Constraint = Path(source, path, target)
        single = single_label(path)
        if single or (label.text in self.context.subtypes and self.nodes[source].role in ("new", "cnew")):
            constraint = Link(source, single or label.text, target)
        elif path.guard is not None:
            constraint = Wildcard(source, path.variable or self._temporary(), target, path.guard)
        return Absent(constraint) if negated else constraint

    def _operation(self, arrow: Arrow, label: Label) -> None:
        product, result = self.nodes[arrow.source], self.nodes[arrow.target]
        edges = self.elements.edges
        numbered = {index_of(e): a.target for a, e in edges if e.kind == "arg" and a.source == product.name}
        arguments = [numbered[index] for index in range(len(numbered)) if index in numbered]
        ends = [product.name, result.name, *arguments]
        if product.kind != "prod" or any(self.nodes[end].kind not in SORTS for end in ends[1:]):
            raise BadLabel("an operation leads from a `prod:` node to a value, and its arguments are values")
        scope = innermost([self.nodes[end].scope for end in ends])
        if label.text in AGGREGATES and len(arguments) == 1 and scope.parent is result.scope:
            function = self.context.algebra.aggregate(label.text, SORTS[label.kind])
            result.scope.level.pattern.append(Count(result.name, scope.level.pattern, function, arguments[0]))
            return
        compute = Compute(result.name, self.context.algebra.operation(label.text, len(arguments)), arguments)
        is_embargo = "not" in label.modifiers or any(self.nodes[end].role == "not" for end in ends)
        self._add("not" if is_embargo else "use", scope, [compute], ends)

    def _attribute(self, arrow: Arrow, label: Label) -> None:
        """`test:` is a condition. `let:` replaces a field's value, or gives a new node one."""
        role, node = self.elements.role_of(arrow, label), self.nodes[arrow.source]
        pattern: list[Constraint] = []
        ends = [arrow.source, arrow.target]
        if label.kind == "test":
            pattern.append(Literal(self._value(attributes.parse(label.text), node, pattern, ends), True))
            self._add(role, innermost([self.nodes[end].scope for end in ends]), pattern, ends)
            return
        field, formula = attributes.assignment(label.text)
        new = Link(node.name, field, self._value(formula, node, pattern, ends))
        scope = innermost([self.nodes[end].scope for end in ends])
        if role == "use":
            old = Link(node.name, field, self._temporary())
            pattern += [old, Sort(old.target, object)]
            scope.level.erased.append(old)
        self._add("not" if role == "not" else "use", scope, pattern + ([new] if role == "not" else []), ends)
        if role == "cnew":
            self._add(role, scope, [new], ends)
        if role != "not":
            scope.level.created.append(new)

    def _value(
        self, formula: attributes.Formula, node: Element, into: list[Constraint], ends: list[str]
    ) -> str:
        """The variable that `into` now binds to the formula's value. The nodes it reads join `ends`."""
        result = self._temporary()
        if formula.kind == "constant":
            datum: Hashable = attributes.evaluate(formula, self.context.algebra)
            into.append(Literal(result, datum))
        elif formula.kind == "operation":
            arguments = [self._value(operand, node, into, ends) for operand in formula.operands]
            into.append(
                Compute(result, self.context.algebra.operation(formula.name, len(arguments)), arguments)
            )
        else:
            named = self.elements.named_nodes
            if formula.owner == "self" and formula.name in named and named[formula.name].kind in SORTS:
                ends.append(named[formula.name].name)
                return ends[-1]
            if formula.owner != "self" and formula.owner not in named:
                raise BadLabel(f"no node has `id:{formula.owner}`")
            ends.append(node.name if formula.owner == "self" else named[formula.owner].name)
            into += [Link(ends[-1], formula.name, result), Sort(result, object)]
        return result

    def _close(self, scope: Scope) -> None:
        """Adds what needs the whole level: injectivity, negative conditions and its count."""
        level = scope.level
        outer = [n for n in self.nodes.values() if self._is_matched(n.name) and scope.is_within(n.scope)]
        used = (
            level.mentions()
            + [
                v
                for each in self.embargoes
                for v in mentioned_in(each.pattern)
                if each.scope.is_within(scope)
            ]
            if self.is_injective
            else []
        )
        matched = [node.name for node in outer if node.kind == "node" and node.name in used]
        if self.is_injective:
            level.pattern.extend(_all_differ([n for n in matched if self.nodes[n].scope is scope], matched))
        for embargo in [each for each in self.embargoes if each.scope is scope]:
            if self.is_injective:
                own = sorted(name for name in embargo.nodes if self.nodes[name].kind == "node")
                embargo.pattern += _all_differ(own, matched)
            level.pattern.append(Absent(*embargo.pattern))
        if scope.count and scope.parent is not None:
            scope.parent.level.pattern.append(Count(scope.count, level.pattern))

    def _is_matched(self, variable: str) -> bool:
        return variable not in self.nodes or self.nodes[variable].role in ("use", "del")

    def _header(self) -> None:
        rule, numbered = self.rule, {}
        for node in self.nodes.values():
            if node.parameter is None:
                continue
            if node.scope is not self.elements.top or node.role == "not" or node.kind in ("prod", "rem"):
                raise BadLabel("a parameter must be a node or value outside all quantifiers and embargoes")
            if node.parameter.text:
                direction = node.parameter.kind if self._is_matched(node.name) else "parout"
                numbered[index_of(node.parameter)] = Parameter(node.name, direction)
            else:
                rule.distinguished.append(node.name)
        if sorted(numbered) != list(range(len(numbered))):
            raise BadLabel("parameters must be numbered from 0, without gaps")
        rule.parameters = [numbered[index] for index in range(len(numbered))]
        rule.priority = index_of(Label({}, "", self.properties.get("priority", "0")))
        is_condition = not rule.top.modifies() and not rule.priority and not rule.needs_input()
        rule.role = self.properties.get("actionRole") or ("condition" if is_condition else "transformer")
        if rule.role != "transformer" and (rule.top.modifies() or rule.needs_input()):
            raise BadLabel(f"a rule with the role `{rule.role}` can neither change the graph nor take input")
        rule.label = self.properties.get("transitionLabel", "")
        rule.checks_dangling = self.context.checks_dangling
        self._check_bound(self.elements.scopes)

    def _check_bound(self, scopes: list[Scope]) -> None:
        for scope in scopes:
            bound = {v for outer in scopes if scope.is_within(outer) for v in bound_by(outer.level.pattern)}
            for each in scope.level.created:
                if isinstance(each, Wildcard) and each.label not in bound:
                    raise BadLabel("a wildcard that is created needs a name that a reader or eraser binds")


def _all_differ(own: list[str], others: list[str]) -> list[Constraint]:
    others = [other for other in others if other not in own]
    return [Differ(one, other) for index, one in enumerate(own) for other in own[:index] + others]
