# compiled: rewriting
"""Finds a rule's events in a graph, and applies them by the single-pushout approach.

An event is a match cut down to what its effect depends on, so two matches with the same effect give
one transition. It has one part for each match of a level: the level's number, then the images of
that level's anchor. All parts act at once: erasing, then creating, then merging; deletion wins.
"""

from __future__ import annotations

from typing import Final

from heapwright.budget import Budget
from heapwright.engines.graph.oracles import Oracle
from heapwright.engines.graph.rules import Level, Rule
from heapwright.graphs.graph import (
    FIRST_VALUE,
    NODE,
    Graph,
    Symbols,
    edge,
    edit,
    incident,
    label_of,
    rename,
    source_of,
    target_of,
    unused_node,
)
from heapwright.graphs.matching import Matcher, Plan
from heapwright.graphs.patterns import Link, Wildcard, bound_by
from heapwright.graphs.searching import Slot

Part = tuple[int, ...]
Event = tuple[Part, ...]
GONE: Final = -1


class _Arc:
    def __init__(self, each: Link | Wildcard, matcher: Matcher) -> None:
        is_plain = isinstance(each, Link)
        self.label = Slot(matcher.symbols.label(each.label)) if is_plain else matcher.slot(each.label)
        self.source = matcher.slot(each.source)
        self.target = matcher.slot(each.target)

    def image(self) -> int:
        return edge(self.label.value, self.source.value, self.target.value)


class _Tier:
    """A level with its search plan and the slots of its effect."""

    def __init__(self, level: Level, owner: Rewriter, given: list[str], outer: list[_Tier]) -> None:
        matcher, rule = owner.matcher, owner.rule
        self.level = level
        self.is_universal = level.is_universal()
        self.has_effect = level.has_effect()
        own = bound_by(level.pattern)
        anchor = level.anchor()
        if level.fresh:  # Each match of a universal level makes nodes of its own, connected to it or not.
            levels = [*[tier.level for tier in outer], level]
            anchor += [name for each in levels if each.is_universal() for name in bound_by(each.pattern)]
        anchor += [name for name in level.anchors_below() if name in own]
        if not outer:
            anchor += [parameter.variable for parameter in rule.parameters] + rule.distinguished
        #: The outer levels whose new nodes this one uses.
        self.makers = [tier for tier in outer if any(node in anchor for node in tier.level.fresh)]
        anchor += [variable for tier in self.makers for variable in tier.names[1:]]
        fresh = level.fresh + [node for tier in outer for node in tier.level.fresh]
        number = f" level {len(owner.tiers)}"
        matcher.slot(number).value = len(owner.tiers)
        owner.tiers.append(self)
        self.names: list[str] = [number, *[name for name in dict.fromkeys(anchor) if name not in fresh]]
        self.anchor = [matcher.slot(name) for name in self.names]
        self.checks_dangling = rule.checks_dangling and bool(level.deleted) and not outer
        needed = [
            name for child in level.children for name in (own if self.is_universal else child.mentions())
        ]
        needed += [name for each in level.erased for name in each.variables] if self.checks_dangling else []
        extra = [name for name in dict.fromkeys(needed) if name in own and name not in self.names]
        self.plan: Plan = matcher.plan(level.pattern, self.names + extra, [*given, number])
        self.deleted = [matcher.slot(node) for node in level.deleted]
        self.fresh = [matcher.slot(node) for node in level.fresh]
        self.matched = [_Arc(each, matcher) for each in level.erased]
        self.erased = [_Arc(e, matcher) for e in level.erased if all(v in anchor for v in e.variables)]
        self.created = [_Arc(each, matcher) for each in level.created]
        self.merged = [(matcher.slot(one), matcher.slot(other)) for one, other in level.merged]
        self.children = [_Tier(child, owner, given + own, [*outer, self]) for child in level.children]

    def options(self, graph: Graph, budget: Budget) -> list[list[Part]]:
        """The ways to match this level and those below, given the match above."""
        rows: list[list[list[Part]]] = []
        for match in self.plan.matches(graph):
            own = [match[: len(self.anchor)]] if self.has_effect or not match[0] else []
            if not self.children and not self.checks_dangling:
                rows.append([own])
                continue
            _fill(self.plan.slots, match)
            if self.checks_dangling and self._leaves_dangling(graph):
                continue
            below = [child.options(graph, budget) for child in self.children]
            if self.is_universal and below:
                below = [[option for options in below for option in options]]
            rows.append(_product([[own], *below], budget))
        if self.is_universal:
            return [] if not rows and self.level.quantifier == "forallx" else _product(rows, budget)
        found = [option for row in rows for option in row]
        return [[]] if not rows and self.level.quantifier == "existsx" else found

    def _leaves_dangling(self, graph: Graph) -> bool:
        """Attributes go with their node."""
        erased = [arc.image() for arc in self.matched]
        for node in self.deleted:
            for each in incident(graph, node.value):
                if label_of(each) != NODE and target_of(each) < FIRST_VALUE and each not in erased:
                    return True
        return False


def _fill(slots: list[Slot], values: Part) -> None:
    for index, slot in enumerate(slots):
        slot.value = values[index]


def _product(rows: list[list[list[Part]]], budget: Budget) -> list[list[Part]]:
    """Every way to take one option from each row."""
    found: list[list[Part]] = [[]]
    for row in rows:
        if len(row) == 1:
            for parts in found:
                parts.extend(row[0])
        else:
            distinct: dict[Event, None] = {}
            for parts in found:
                budget.spend(len(row))
                distinct.update(dict.fromkeys([tuple(sorted(parts + option)) for option in row]))
            found = [list(parts) for parts in distinct]
    return found


class Names:
    """Numbers new nodes. Where isomorphic graphs are kept apart, each event has numbers of its own."""

    def __init__(self, by_event: bool, first: int) -> None:
        self._by_event = by_event
        self._next = first
        self._owned: dict[tuple[str, Part, int], list[int]] = {}

    def fresh(self, graph: Graph, lowest: int, rule: str, part: Part, index: int) -> int:
        if not self._by_event:
            return unused_node(graph, lowest)
        owned = self._owned.setdefault((rule, part, index), [])
        for node in owned:
            if unused_node(graph, node) == node:
                return node
        owned.append(unused_node(graph, self._next))
        self._next = owned[-1] + 1
        return owned[-1]


class Rewriter:
    """One rule, with the parameters at the indices `inputs` supplied by the caller."""

    def __init__(
        self, rule: Rule, inputs: list[int], symbols: Symbols, names: Names, oracle: Oracle, budget: Budget
    ) -> None:
        self.rule = rule
        self._oracle = oracle
        self.names = names
        self.budget = budget
        self.matcher = Matcher(symbols, budget)
        self.parameters = [self.matcher.slot(parameter.variable) for parameter in rule.parameters]
        self.tiers: list[_Tier] = []
        self._top = _Tier(rule.top, self, [rule.parameters[index].variable for index in inputs], [])
        self.modifies = rule.top.modifies()
        #: After `apply`: the nodes that were deleted or merged, each with `GONE` or its new number.
        self.fates: dict[int, int] = {}

    def events(self, graph: Graph) -> list[Event]:
        top = self._top
        if not top.children and not top.checks_dangling:
            return [(match,) for match in top.plan.matches(graph)]
        return list(dict.fromkeys([tuple(sorted(parts)) for parts in top.options(graph, self.budget)]))

    def apply(self, graph: Graph, event: Event) -> Graph:
        """Leaves the images of the parameters in their slots."""
        removed: list[int] = []
        added: list[int] = []
        made: dict[Part, Part] = {}
        fates: dict[int, int] = {}
        merged: list[tuple[int, int]] = []
        node = -1
        for part in event if len(event) == 1 else tuple(dict.fromkeys(event)):
            tier = self.tiers[part[0]]
            _fill(tier.anchor, part)
            for asked in self.rule.asked:
                answer = self._oracle.answer((self.rule.name, asked.variable, graph, event), asked.sort)
                self.matcher.slot(asked.variable).value = self.matcher.symbols.value(answer)
            for maker in tier.makers:
                _fill(maker.fresh, made[tuple([slot.value for slot in maker.anchor])])
            for index, slot in enumerate(tier.fresh):
                node = slot.value = self.names.fresh(graph, node + 1, self.rule.name, part, index)
                added.append(edge(NODE, node, node))
            if tier.fresh and tier.children:
                made[part] = tuple([slot.value for slot in tier.fresh])
            removed.extend([arc.image() for arc in tier.erased])
            added.extend([arc.image() for arc in tier.created])
            for slot in tier.deleted:
                fates[slot.value] = GONE
            for one, other in tier.merged:
                merged.append((one.value, other.value))
        self.fates = fates
        if merged or fates:
            graph = _without_nodes(edit(graph, removed, added), merged, fates)
        elif removed or added:
            graph = edit(graph, removed, added)
        return graph


def _without_nodes(graph: Graph, merged: list[tuple[int, int]], fates: dict[int, int]) -> Graph:
    """Merges and deletes nodes, and completes `fates`. What is merged with a deleted node is deleted."""
    for one, other in merged:
        pair = _final(one, fates), _final(other, fates)
        if pair[0] != pair[1]:
            fates[max(pair)] = min(pair)
    for node in fates:
        fates[node] = _final(node, fates)
    if GONE in fates.values():
        gone = {node for node, fate in fates.items() if fate == GONE}
        graph = tuple([each for each in graph if source_of(each) not in gone and target_of(each) not in gone])
    return rename(graph, {node: fate for node, fate in fates.items() if fate != GONE}) if merged else graph


def _final(node: int, fates: dict[int, int]) -> int:
    while node in fates:
        node = fates[node]
    return node
