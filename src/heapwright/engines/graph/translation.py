# compiled: rewriting
"""From a rule's drawing to its levels, with the meaning that Groove's manual gives each element.

Readers and erasers are matched. Embargo elements that are connected form one negative condition.
"""

from __future__ import annotations

from heapwright.engines.graph import attributes
from heapwright.engines.graph.algebras import AGGREGATES, Algebra, signatures
from heapwright.engines.graph.computations import Computation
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
    mentioned_in,
)
from heapwright.result import Rejected


class Context:
    """What a whole grammar says about each of its rules."""

    def __init__(self, settings: dict[str, str], subtypes: dict[str, tuple[str, ...]]) -> None:
        self.algebra = Algebra(settings.get("algebraFamily", "default"))
        self.oracle = settings.get("valueOracle", "none").partition(":")[0]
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
            elif label.kind == "let":
                self._assignment(arrow, label)
            elif label.kind == "test":
                self._test(arrow, label)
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
        self.rule.top.narrow()
        self._parameters()
        self._check_asked()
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
            self._value_node(node)
        elif node.kind == "node":
            if node.role != "new":
                self._add(node.role, node.scope, [Sort(node.name)], [node.name])
            if node.role == "del":
                level.deleted.append(node.name)
            elif node.role == "new" or node.role == "cnew":
                level.fresh.append(node.name)

    def _value_node(self, node: Element) -> None:
        sort, computation = SORTS[node.kind], self._computation(node, node.scope)
        pattern: list[Constraint] = [Sort(node.name, sort)]
        is_asked = node.parameter is not None and node.parameter.kind == "ask"
        if is_asked and not self.context.algebra.is_point and self.context.oracle != "default":
            self._ask(node)
        if node.formula:
            pattern.append(Same(node.name, computation.value(attributes.of_node(node.kind, node.formula))))
        elif is_asked or self.context.algebra.is_point:
            pattern.append(Literal(node.name, self.context.algebra.value(sort())))
        self._add(node.role, node.scope, computation.pattern + pattern, computation.ends)

    def _ask(self, node: Element) -> None:
        """The node matches its sort's default value, which the oracle's replaces in the effect."""
        if self.context.oracle not in ("random", "reader") or node.formula:
            raise BadLabel("`ask:` needs a plain value, and `valueOracle` to be default, random or reader")
        self.rule.asked.append(Parameter(node.name, "parout", node.kind))

    def _check_asked(self) -> None:
        patterns = [each for scope in self.elements.scopes for each in scope.level.pattern]
        for asked in self.rule.asked:
            uses = [each for each in patterns if asked.variable in mentioned_in([each])]
            if len([each for each in uses if not isinstance(each, Sort)]) > 1:  # One binds the default.
                raise BadLabel("a value from this oracle can be stored, but neither tested nor computed with")

    def _computation(self, node: Element, scope: Scope) -> Computation:
        return Computation(self.elements, self.context.algebra, self._temporary, node, scope)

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
        if role == "new" or role == "cnew":
            self.rule.retypes = self.rule.retypes or not isinstance(constraint, Link)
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
        signatures(
            label.text, [SORTS[self.nodes[end].kind] for end in (*arguments, result.name)], SORTS[label.kind]
        )
        if label.text in AGGREGATES and scope.parent is result.scope and scope.level.is_universal():
            function = self.context.algebra.aggregate(label.text, SORTS[label.kind])
            result.scope.level.pattern.append(Count(result.name, scope.level.pattern, function, arguments[0]))
            return
        compute = Compute(result.name, self.context.algebra.operation(label.text), arguments)
        is_embargo = "not" in label.modifiers or any(self.nodes[end].role == "not" for end in ends)
        self._add("not" if is_embargo else "use", scope, [compute], ends)

    def _test(self, arrow: Arrow, label: Label) -> None:
        """`not:test:` denies the result, but the fields that it reads must still be there."""
        node = self.nodes[arrow.source]
        scope = self.elements.scope_of(arrow, label)
        if node.kind == "quantifier" and scope.parent is not None:
            scope = scope.parent
        computation = self._computation(node, scope)
        value = computation.value(attributes.typed(attributes.parse(label.text), bool))
        holds: Constraint = Literal(value, self.context.algebra.value(True))
        if "not" in label.modifiers and node.role != "not":
            holds = Absent(holds)
        self._add(node.role, scope, [*computation.pattern, holds], computation.ends)

    def _assignment(self, arrow: Arrow, label: Label) -> None:
        """Replaces a field's value by another of the same sort, or gives a new node one."""
        node, context = self.nodes[arrow.source], self.context
        field, formula = attributes.assignment(label.text)
        computation = self._computation(node, node.scope)
        new = Link(node.name, field, computation.value(formula))
        pattern = computation.pattern
        if node.role == "use":
            old = Link(node.name, field, self._temporary())
            pattern += [old, Sort(old.target, formula.sort or object)]
            if formula.sort is None:
                pattern.append(Compute(self._temporary(), _same_sort, [old.target, new.target]))
            node.scope.level.erased.append(old)
        self._add("use", node.scope, pattern, computation.ends)
        is_checked = context.right_side_is_embargo or context.checks_creator_edges
        if node.role == "cnew" or (node.role == "use" and is_checked):
            self._add("cnew", node.scope, [new], [node.name])
        node.scope.level.created.append(new)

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
            if any(
                self.nodes[name].scope is not scope and self.nodes[name].kind == "node"
                for name in embargo.nodes
            ):
                raise BadLabel("an embargo node and its edges must be under the same quantifier")
            if self.is_injective:
                own = sorted(name for name in embargo.nodes if self.nodes[name].kind == "node")
                embargo.pattern += _all_differ(own, matched)
            level.pattern.append(Absent(*embargo.pattern))
        if scope.parent is not None:
            for count in scope.counts:
                is_point = self.context.algebra.is_point
                scope.parent.level.pattern.append(
                    Literal(count, 0) if is_point else Count(count, level.pattern)
                )

    def _is_matched(self, variable: str) -> bool:
        return variable not in self.nodes or self.nodes[variable].role in ("use", "del")

    def _parameters(self) -> None:
        rule, numbered = self.rule, {}
        for node in self.nodes.values():
            if node.parameter is None:
                continue
            if node.scope is not self.elements.top or node.role == "not" or node.kind in ("prod", "rem"):
                raise BadLabel("a parameter must be a node or value outside all quantifiers and embargoes")
            if node.parameter.kind == "ask" and node.kind not in SORTS:
                raise BadLabel("only a value can be asked for")
            if node.parameter.text:
                is_free = self._is_matched(node.name) and node.parameter.kind != "ask"
                direction = node.parameter.kind if is_free else "parout"
                numbered[index_of(node.parameter)] = Parameter(node.name, direction, node.kind)
            else:
                rule.distinguished.append(node.name)
        if sorted(numbered) != list(range(len(numbered))):
            raise BadLabel("parameters must be numbered from 0, without gaps")
        rule.parameters = [numbered[index] for index in range(len(numbered))]
        asked = [each.variable for each in rule.asked]
        rule.asked = [each for each in rule.parameters if each.variable in asked]

    def _header(self) -> None:
        rule = self.rule
        rule.priority = int(self.properties.get("priority", "0"))
        is_action = rule.top.modifies() or rule.priority > 0 or rule.needs_input() or bool(rule.distinguished)
        rule.role = self.properties.get("actionRole") or ("transformer" if is_action else "condition")
        if rule.role != "transformer" and is_action:
            cause = "can neither change the graph, nor have a priority, an input or an anonymous parameter"
            raise BadLabel(f"a rule with the role `{rule.role}` {cause}")
        rule.label = self.properties.get("transitionLabel", "")
        rule.checks_dangling = self.context.checks_dangling
        self._check_bound(self.elements.scopes)

    def _check_bound(self, scopes: list[Scope]) -> None:
        for scope in scopes:
            matched = [c for outer in scopes if scope.is_within(outer) for c in outer.level.pattern]
            for each in scope.level.created:
                if isinstance(each, Wildcard):
                    _check_created(
                        each, [c for c in matched if isinstance(c, Wildcard) and c.label == each.label]
                    )


def _check_created(created: Wildcard, readers: list[Wildcard]) -> None:
    guard = created.guard
    if not readers or any(reader.guard.kind != guard.kind for reader in readers):
        raise BadLabel("a wildcard that is created needs a name that a reader or eraser of its kind binds")
    if guard.labels and all(
        (r.guard.labels, r.guard.excludes) != (guard.labels, guard.excludes) for r in readers
    ):
        raise BadLabel("a wildcard's list of labels belongs where it is matched, not where it is created")


def _same_sort(one: object, other: object) -> bool | None:
    return True if type(one) is type(other) else None


def _all_differ(own: list[str], others: list[str]) -> list[Constraint]:
    others = [other for other in others if other not in own]
    return [Differ(one, other) for index, one in enumerate(own) for other in own[:index] + others]
