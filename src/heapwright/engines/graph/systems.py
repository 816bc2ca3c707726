"""A grammar made ready to run: its rules translated, its start graph built, its group calls spelt out."""

from __future__ import annotations

from collections.abc import Callable

from heapwright.budget import Budget
from heapwright.engines.graph import attributes, wellformed
from heapwright.engines.graph.elements import Elements
from heapwright.engines.graph.labels import SORTS, BadLabel
from heapwright.engines.graph.oracles import Oracle
from heapwright.engines.graph.rewriting import Names, Rewriter
from heapwright.engines.graph.rules import Rule
from heapwright.engines.graph.translation import Context, translate
from heapwright.engines.graph.type_graphs import TypeGraph
from heapwright.forms.grammars import Grammar, Term, action_policies, attempt, call, calls_in, choice
from heapwright.graphs.graph import Graph, Symbols, build, edge
from heapwright.graphs.matching import Unbindable
from heapwright.result import Position, Rejected


class Families:
    """Sets of rules that are too many to list, whose members are drawn when a state needs them."""

    def __init__(self) -> None:
        self.members: dict[str, list[str]] = {}
        #: By family: given a graph on which no member applies, and the inputs, it may add members.
        self.growers: dict[str, Callable[[Graph, list[int], Symbols], None]] = {}


class System:
    """Rules are translated when they are first used, so that a run pays only for those."""

    def __init__(self, grammar: Grammar, budget: Budget, families: Families | None = None) -> None:
        self.families = families or Families()
        settings = grammar.settings
        self._policies = action_policies(settings)
        self.grammar = grammar
        self.budget = budget
        self.symbols = Symbols()
        self.types = TypeGraph(grammar.types) if grammar.types else None
        self.merges_isomorphic = settings.get("checkIsomorphism") != "false"
        self._context = Context(settings, self.types.subtypes if self.types else {})
        self.oracle = Oracle(grammar, self._context.algebra)
        self._names = Names(not self.merges_isomorphic, len(grammar.start.nodes))
        self._rules: dict[str, Rule] = {}
        self._rewriters: dict[tuple[str, tuple[int, ...]], Rewriter] = {}

    def check(self) -> None:
        """Rejects a user's grammar if any part of it is ill-formed, used or not."""
        grammar = self.grammar
        for drawing in grammar.types:
            wellformed.check(drawing, "type graph")
        wellformed.check(grammar.start, "host graph")
        for name, drawing in grammar.rules.items():
            wellformed.check(drawing, "rule")
            rule = self.rule(name)
            self.rewriter(name, tuple(n for n, p in enumerate(rule.parameters) if p.direction == "parin"))
            if name in self._policies and rule.role not in ("invariant", "forbidden"):
                raise Rejected(
                    drawing.position(), f"a {rule.role} cannot have the policy `{self.policy(name)}`"
                )
        priorities = {name: each.priority for name, each in grammar.procedures.items()}
        priorities |= {name: self.rule(name).priority for name in grammar.rules}
        for body in (grammar.main, *(each.body for each in grammar.procedures.values())):
            for term in calls_in(body):
                if priorities.get(term.name):
                    message = f"`{term.name}` has a priority, so only `any` and `other` can call it"
                    raise Rejected(Position(grammar.file), message)

    def rule(self, name: str) -> Rule:
        if name not in self._rules:
            self.budget.spend()
            if self.types:
                self.types.check(self.grammar.rules[name], is_host=False)
            self._rules[name] = translate(name, self.grammar.rules[name], self._context)
        return self._rules[name]

    def rewriter(self, name: str, inputs: tuple[int, ...] = ()) -> Rewriter:
        if (name, inputs) not in self._rewriters:
            try:
                rule = self.rule(name)
                rewriter = Rewriter(rule, list(inputs), self.symbols, self._names, self.oracle, self.budget)
            except Unbindable:
                message = "a value, or a wildcard's name in a path, is neither matched, computed nor given"
                raise Rejected(self.grammar.rules[name].position(), message) from None
            self._rewriters[name, inputs] = rewriter
        return self._rewriters[name, inputs]

    def policy(self, name: str) -> str:
        """What a violated property does: `error` stops at the state, `remove` drops it, or `silent`."""
        return self._policies.get(name, "error")

    def properties(self) -> list[Rewriter]:
        """The rules that are tried in every state, whatever the control program says."""
        rules = self.grammar.rules.items()
        names = [name for name, drawing in rules if ("actionRole", "transformer") not in drawing.properties]
        return [self.rewriter(name) for name in names if self.rule(name).role != "transformer"]

    def group(self, name: str) -> Term:
        """What `any` or `other` stands for: a choice among actions, those of higher priority first."""
        package, _, word = name.rpartition(".")
        procedures = self.grammar.procedures
        bodies = [each.body for each in procedures.values() if each.is_recipe or word == "other"]
        bodies += [self.grammar.main] if word == "other" else []
        taken = {term.name for body in bodies for term in calls_in(body)}
        rules = [self.rule(each) for each in self.grammar.rules if _is_in(each, package)]
        actions = {rule.name: rule.priority for rule in rules if rule.role == "transformer"}
        actions |= {n: p.priority for n, p in procedures.items() if p.is_recipe and _is_in(n, package)}
        term = choice()
        for priority in sorted({priority for each, priority in actions.items() if each not in taken}):
            level = choice(
                *[call(each) for each in actions if actions[each] == priority and each not in taken]
            )
            term = attempt(level, term) if term.parts or term.name else level
        return term

    def start_nodes(self) -> list[str]:
        """The names that the start graph's file gives to its nodes, in the order of their numbers."""
        return [name for name, node in Elements(self.grammar.start).nodes.items() if node.kind == "node"]

    def start(self) -> Graph:
        drawing = self.grammar.start
        if self.types:
            self.types.check(drawing, is_host=True)
        elements, arrow = Elements(drawing), None
        nodes = self.start_nodes()
        images = {name: number for number, name in enumerate(nodes)}
        edges = []
        try:
            for name, node in elements.nodes.items():
                arrow = node.arrow
                if node.kind in SORTS:
                    images[name] = self._constant(attributes.of_node(node.kind, node.formula))
                elif node.kind not in ("node", "rem") or node.role != "use":
                    raise BadLabel("only a rule can have this kind of node")
            for arrow, (modifiers, kind, text) in elements.edges:
                target = images[arrow.target]
                if kind == "let":
                    text, formula = attributes.assignment(text)
                    target = self._constant(formula)
                if modifiers or kind not in ("", "literal", "let") or elements.nodes[arrow.source].formula:
                    raise BadLabel("only a rule can have this kind of edge")
                edges.append(edge(self.symbols.label(text), images[arrow.source], target))
        except BadLabel as fault:
            raise Rejected(drawing.position(arrow), str(fault)) from None
        return build(len(nodes), edges)

    def _constant(self, formula: attributes.Formula) -> int:
        return self.symbols.value(attributes.evaluate(formula, self._context.algebra))

    def literal(self, datum: object) -> int:
        try:
            return self.symbols.value(self._context.algebra.value(datum))
        except BadLabel as fault:
            raise Rejected(Position(self.grammar.file), str(fault)) from None


def _is_in(name: str, package: str) -> bool:
    if package.endswith("*"):
        return name.startswith(package[:-1])
    return name.rpartition(".")[0] == package
