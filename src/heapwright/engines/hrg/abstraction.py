# compiled: hrg
"""Abstraction: rules are applied backwards, at all matches that do not overlap at once, until none is left.

A cell that a live variable points to stays concrete. Everything else is folded wherever it can be.
"""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.engines.hrg.grammar import (
    CHILD,
    CONCATENATION,
    EXIT,
    LEMMA,
    OTHER,
    SPINE,
    Nonterminal,
    Part,
    Rule,
)
from heapwright.engines.hrg.labelling import FAMILY, Labeller
from heapwright.engines.hrg.palette import ANY, BLURRED, CLOSED, EXTENDED, HOLE
from heapwright.engines.hrg.rewriting import (
    FOLDED,
    Hyperedge,
    contract,
    count_references,
    hyperedge_at,
    match,
    node_of,
)
from heapwright.semantics.memory import Block, Pointer, State


class RuleIndex:
    """Rules by what stands at their root."""

    def __init__(self, rules: list[Rule]) -> None:
        self._by_size: dict[int, list[Rule]] = {}
        self._by_family: dict[tuple[int, int], list[Rule]] = {}
        self._by_label: dict[Nonterminal, list[Rule]] = {}
        for rule in rules:
            first = rule.parts[0]
            if first.nonterminal is None:
                self._by_size.setdefault(first.size, []).append(rule)
            else:
                self._by_label.setdefault(first.nonterminal, []).append(rule)

    def at(self, block: Block) -> list[Rule]:
        edge = hyperedge_at(block)
        if edge is not None:
            return self._by_label.get(edge.label, [])
        size, family = block.size, block.cells.get(FAMILY, -1)
        if not isinstance(size, int) or not isinstance(family, int):
            return []
        if (size, family) not in self._by_family:
            rules = self._by_size.get(size, [])
            own = [rule for rule in rules if rule.parts[0].family == family]
            self._by_family[size, family] = own + [rule for rule in rules if rule not in own]
        return self._by_family[size, family]


class Abstractor:
    def __init__(self, rules: list[Rule], labeller: Labeller) -> None:
        self._index = RuleIndex(rules)
        self._labeller = labeller
        self._palette = labeller.palette

    def abstract(
        self, state: State, nodes: list[int], roots: list[int], named: set[int], budget: Budget
    ) -> int:
        """`nodes` are in order of their distance from the `roots`. Returns the number of rounds."""
        rounds = 0
        while True:
            matches = self._disjoint_matches(state, nodes, count_references(state, roots), named)
            budget.spend(1 + len(nodes) // 2)
            if not matches:
                return rounds
            for rule, image in matches:
                self.fold(state, rule, image)
            nodes = [node for node in nodes if node in state.blocks]
            rounds += 1

    def _disjoint_matches(
        self, state: State, nodes: list[int], references: dict[int, int], named: set[int]
    ) -> list[tuple[Rule, list[object]]]:
        matches: list[tuple[Rule, list[object]]] = []
        taken: set[int] = set()
        for node in nodes:
            block = state.blocks[node]
            if node in taken:
                continue
            is_named = node in named and block.fill != FOLDED
            for rule in self._index.at(block):
                # A rule of several cells must start where a derivation would, even at a variable.
                if is_named and len(rule.cells) < 2:
                    continue
                image = match(state, rule, node, references)
                if image is not None and _is_free(state, rule, image, taken, named):
                    taken.update([node_of(image[variable]) for variable in rule.owned])
                    matches.append((rule, image))
                    break
        return matches

    def fold(self, state: State, rule: Rule, image: list[object]) -> None:
        colours: dict[int, int] = {}
        edges: list[Hyperedge] = []
        for part in rule.parts:
            edge = hyperedge_at(state.blocks[node_of(image[part.anchor])])
            if edge is not None:
                colours[part.anchor] = edge.colour
                edges.append(edge)
        patterns = 0
        if rule.kind == CONCATENATION:
            how = EXTENDED if rule.head.is_segment else CLOSED
            patterns = self._palette.changed(edges[0].patterns, how, edges[1].colour) | edges[1].patterns
        else:
            for edge in edges:
                patterns |= edge.patterns
        remainders: dict[int, dict[int, object]] = {}
        for part in rule.cells:
            node = node_of(image[part.anchor])
            pattern = self._labeller.pattern_of(state, node, _roles(part, colours))
            colours[part.anchor] = pattern.colour
            patterns |= self._palette.bit(pattern)
            remainders[node] = self._labeller.remainder(state.blocks[node], pattern)
        if rule.kind == LEMMA:
            patterns = self._palette.changed(patterns, BLURRED)
        contract(state, rule, image, colours[0], patterns)
        for node, remainder in remainders.items():
            if node in state.blocks:
                for key, value in remainder.items():
                    state.writable(node).put(key, value)
                self._labeller.give_keys(state, node)


def _is_free(state: State, rule: Rule, image: list[object], taken: set[int], named: set[int]) -> bool:
    for variable in rule.owned:
        if node_of(image[variable]) in taken:
            return False
    for part in rule.cells:
        if part.anchor and node_of(image[part.anchor]) in named:
            return False
        for index, role in enumerate(part.roles):
            if role == EXIT and not _is_live(state, image, part.targets[index]):
                return False
    return True


def _is_live(state: State, image: list[object], variable: int) -> bool:
    """A segment ends at a block. Where a pointer leads nowhere, the structure itself ends."""
    value = image[variable] if variable >= 0 else None
    return isinstance(value, Pointer) and state.blocks[value.block].alive


def _roles(part: Part, colours: dict[int, int]) -> dict[int, tuple[int, bool]]:
    roles: dict[int, tuple[int, bool]] = {}
    for index, role in enumerate(part.roles):
        target = colours[part.targets[index]] if role in (CHILD, SPINE) else ANY if role == OTHER else HOLE
        roles[part.keys[index]] = (target, role in (SPINE, EXIT))
    return roles
