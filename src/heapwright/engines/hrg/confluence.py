"""Backward confluence: finds the critical pairs of a grammar, and completes it where it can.

Two right sides that overlap can be abstracted in two ways. If these never meet again, and one is a
single hyperedge, a rule from it to the other would join them. That rule is added, for abstraction
only, once an induction shows that it derives nothing new. (Plump, "Checking graph-transformation
systems for confluence", 2010; no completion exists in general.)
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from heapwright.budget import Budget
from heapwright.engines.hrg.grammar import LEMMA, NULL, Grammar, Part, Rule, in_matching_order
from heapwright.engines.hrg.parsing import Parser
from heapwright.engines.hrg.rewriting import (
    attach,
    contract,
    count_references,
    expand,
    hyperedge_at,
    match,
    new_node,
    node_of,
    part_values,
)
from heapwright.forms.commands import STATIC
from heapwright.semantics.memory import Block, Pointer, State

_MOST_LEMMAS = 40
_MOST_NOTES = 3


class Graph(NamedTuple):
    state: State
    external: list[int]  #: the nodes that the rest of a heap may use


class CriticalPair(NamedTuple):
    first: Rule
    second: Rule
    external: list[int]
    left: State  #: what the first rule makes of the overlap
    right: State


class Completion:
    def __init__(self, grammar: Grammar, budget: Budget) -> None:
        self.grammar = grammar
        self.rules = [rule for rule in grammar.backward if not _has_segment(rule)]
        self._budget = budget
        self._most_rules = len(self.rules) + _MOST_LEMMAS

    def critical_pairs(self) -> Iterator[CriticalPair]:
        """Those that cannot be joined by the rules that there are when each is reached."""
        for index, second in enumerate(self.rules):
            for first in self.rules[: index + 1]:
                for graph, one, other in _overlaps(first, second):
                    if pair := self._apart(CriticalPair(first, second, graph.external, one, other)):
                        yield pair

    def _apart(self, pair: CriticalPair) -> CriticalPair | None:
        """With both sides abstracted as far as they go, unless they meet."""
        parser = Parser(self.rules, pair.external, self._budget)
        left, right = dict(parser.reducts(pair.left)), dict(parser.reducts(pair.right))
        if left.keys() & right.keys():
            return None
        return pair._replace(left=min(left.values(), key=_weight), right=min(right.values(), key=_weight))

    def _candidates(self, pair: CriticalPair) -> Iterator[Rule]:
        """Rules that would join the pair, at least where nothing else uses some node of it."""
        yield from _orientations(pair)
        for node in pair.external:
            if pair.left.blocks[node].storage != STATIC:
                closer = self._apart(
                    pair._replace(external=[other for other in pair.external if other != node])
                )
                yield from _orientations(closer) if closer else ()

    def complete(self) -> None:
        """Also says in the grammar's notes what it found."""
        text = self.grammar.rule_text
        while True:
            count, unresolved = len(self.rules), []
            for pair in self.critical_pairs():
                names = f"the rules `{text(pair.first)}` and `{text(pair.second)}` form a critical pair"
                rule = next((rule for rule in self._candidates(pair) if self.adopt(rule)), None)
                if rule is None:
                    unresolved.append(
                        f"the grammar is not backward confluent: {names} that no rule was found for"
                    )
                else:
                    self.grammar.notes.append(f"{names}; the grammar was completed with `{text(rule)}`")
            if not unresolved or len(self.rules) == count:
                self.grammar.notes += list(dict.fromkeys(unresolved))[:_MOST_NOTES]
                return

    def absorb_segments(self) -> None:
        """Where a declared shape is itself a segment, it takes the place of the derived one."""
        for segment in [nonterminal for nonterminal in self.grammar.nonterminals if nonterminal.is_segment]:
            graph = _graph_of(segment.rules[0].parts, list(range(segment.rank)))[0]
            whole = _graph_of([Part(0, list(range(segment.rank)), segment)], list(range(segment.rank)))[0]
            for _, reduct in Parser(self.rules, graph.external, self._budget).reducts(graph.state):
                rule = _rule_from(reduct, whole.state, graph.external)
                if rule and not rule.head.is_segment and self.adopt(rule):
                    break

    def adopt(self, rule: Rule) -> bool:
        if len(self.rules) >= self._most_rules or not self.is_derivable(rule):
            return False
        self.rules.append(rule)
        self.grammar.backward.append(rule)
        return True

    def is_derivable(self, rule: Rule) -> bool:
        """By induction on the number of cells: the rule itself may be used on a proper part of the graph."""
        graph, image = _graph_of(rule.parts, list(range(rule.head.rank)))
        defining = [each for n in self.grammar.nonterminals if not n.is_segment for each in n.rules]
        parser = Parser(list(dict.fromkeys(defining + self.rules)), graph.external, self._budget, rule)

        def is_head(state: State) -> bool:
            return parser.parses(state, [(rule.head, image[: rule.head.rank])]) is not None

        def cases(part: Part) -> Iterator[State]:
            for case in part.nonterminal.rules if part.nonterminal else ():
                state = graph.state.copy()
                expand(state, case, part_values(part, image))
                yield state

        edges = [part for part in rule.parts if part.nonterminal]
        return is_head(graph.state) or any(all(map(is_head, cases(part))) for part in edges)


def _has_segment(rule: Rule) -> bool:
    return any(n and n.is_segment for n in (rule.head, *(part.nonterminal for part in rule.parts)))


def _weight(state: State) -> tuple[int, int]:
    return len(state.blocks), sum(bool(block.size) for block in state.blocks.values())


def _graph_of(parts: list[Part], external: list[int]) -> tuple[Graph, list[object]]:
    """With the values of the variables. Node `n` is variable `n`."""
    state = State()
    owned = {variable for part in parts for variable in part.owned()}
    count = 1 + max(variable for part in parts for variable in (part.anchor, *part.targets))
    image: list[object] = [
        new_node(state) if variable in owned else Pointer(state.add(Block(0, STATIC)), 0)
        for variable in range(count)
    ]
    for part in parts:
        attach(state, part, image)
    return Graph(state, external), image


def _overlaps(first: Rule, second: Rule) -> Iterator[tuple[Graph, State, State]]:
    """Each graph in which the two right sides share a part, and what each rule makes of it."""
    seen: list[list[int]] = []
    for one in first.parts:
        for other in second.parts:
            names = _unifier(first, second, one.anchor, other.anchor)
            if names is None or names in seen or (first is second and one is other):
                continue
            seen.append(names)
            halves = ((first, names[: first.variables]), (second, names[first.variables :]))
            parts = {
                p.anchor: p for rule, own in halves for p in (_renamed(part, own) for part in rule.parts)
            }
            owned = [variable for part in parts.values() for variable in part.owned()]
            if NULL in owned or len(set(owned)) < len(owned):
                continue
            inner = {name for rule, own in halves for name in own[rule.head.rank :]}
            graph = _graph_of(list(parts.values()), sorted(set(names) - inner - {NULL}))[0]
            results = [_contracted(graph, rule, own[0]) for rule, own in halves]
            if results[0] and results[1]:
                yield graph, results[0], results[1]


def _unifier(first: Rule, second: Rule, one: int, other: int) -> list[int] | None:
    """A name for each variable of both rules, such that these two agree, as do all parts at one node."""
    names = list(range(first.variables + second.variables))
    pairs = [(one, first.variables + other)]
    while pairs:
        low, high = sorted(pairs[0])
        names = [low if name == high else name for name in names]
        lefts = {part.anchor: part for part in (_renamed(part, names) for part in first.parts)}
        pairs = []
        for right in (_renamed(part, names[first.variables :]) for part in second.parts):
            left = lefts.get(right.anchor, right)
            if (left.nonterminal, left.size, left.keys) != (right.nonterminal, right.size, right.keys):
                return None
            pairs += [pair for pair in zip(left.targets, right.targets, strict=True) if pair[0] != pair[1]]
    dense = [name for name in dict.fromkeys(names) if name != NULL]
    return [NULL if name == NULL else dense.index(name) for name in names]


def _renamed(part: Part, names: list[int]) -> Part:
    twin = Part(names[part.anchor], [NULL if t == NULL else names[t] for t in part.targets], part.nonterminal)
    twin.size, twin.keys, twin.roles = part.size, part.keys, [0] * len(part.keys)
    return twin


def _contracted(graph: Graph, rule: Rule, root: int) -> State | None:
    image = match(graph.state, rule, root, count_references(graph.state, graph.external))
    if image is None:
        return None
    state = graph.state.copy()
    contract(state, rule, image, 0, 0)
    return state


def _orientations(pair: CriticalPair) -> Iterator[Rule]:
    for head, body in ((pair.left, pair.right), (pair.right, pair.left)):
        if rule := _rule_from(head, body, pair.external):
            yield rule


def _rule_from(head: State, body: State, external: list[int]) -> Rule | None:
    """None unless `head` is one hyperedge, whose tentacles are just the external nodes."""
    heads = _parts_of(head)
    label, tentacles = heads[0].nonterminal, heads[0].targets
    if len(heads) > 1 or label is None or sorted(tentacles) != sorted(external):
        return None
    order = list(dict.fromkeys([*tentacles, *body.blocks]))
    names = [order.index(node) if node in order else NULL for node in range(max(order) + 1)]
    parts = in_matching_order([_renamed(part, names) for part in _parts_of(body)], 0)
    return Rule(label, parts, LEMMA) if parts else None


def _parts_of(state: State) -> list[Part]:
    parts = []
    for node, block in state.blocks.items():
        if edge := hyperedge_at(block):
            parts.append(Part(node, [node_of(value) for value in edge.tentacles], edge.label))
        elif isinstance(block.size, int) and block.size:
            parts.append(Part(node, [node_of(block.cells[key]) for key in sorted(block.cells)]))
            parts[-1].size, parts[-1].keys = block.size, sorted(block.cells)
    return parts
