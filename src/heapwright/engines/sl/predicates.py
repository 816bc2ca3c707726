# compiled: sl
"""Predicate instances in a state, and what is known of each grammar."""

from __future__ import annotations

from heapwright.engines.sl.data import is_label
from heapwright.engines.sl.rules import (
    Child,
    Content,
    Edges,
    Grammar,
    Rule,
    Rulebook,
    add_edge,
    edge,
    is_real,
    provided_by,
)
from heapwright.engines.sl.surgery import Extraction, Plugging, Split, merged_parameters
from heapwright.forms.commands import HEAP
from heapwright.numeric.linear import Linear
from heapwright.semantics.memory import Block


class PredicateInstance(Block):
    """An instance of a predicate. A state lists it under its root and under each out argument.

    `counts` are its numbers of cells, for each size that is counted. An optional one may be absent:
    one field or variable points to it, which is then NULL, and it has no argument but that field's block.
    """

    def __init__(self, grammar: Grammar, root: int, arguments: tuple[int, ...], counts: list[Linear]) -> None:
        super().__init__(0, HEAP)
        self.grammar = grammar
        self.root = root
        self.arguments = arguments
        self.counts = counts
        self.is_optional = False

    def child(self) -> Child:
        return (self.root, self.arguments, self.grammar.signature)

    def enter(self, blocks: dict[int, Block]) -> None:
        for number in provided_by(self.child()):
            blocks[number] = self


class Predicates(Rulebook):
    def __init__(self) -> None:
        super().__init__()
        self._plugged: dict[object, tuple[Grammar, tuple[int, ...]]] = {}
        self._splits: dict[tuple[Grammar, int], list[Split]] = {}
        self._climbs: dict[tuple[Grammar, int], bool] = {}
        self._most: dict[tuple[Grammar, int], int] = {}
        self._fewest: dict[tuple[Grammar, int], int] = {}
        self._live_sizes: dict[Grammar, set[object]] = {}
        self._unlabelled: dict[Grammar, Grammar] = {}

    def plug(self, host: PredicateInstance, guest: PredicateInstance, visible: set[int]) -> PredicateInstance:
        """`host` has a real pointer to the guest's root. Of the blocks of both, `visible` keep a name."""
        names = list(dict.fromkeys([host.root, *host.arguments, *guest.arguments]))
        placed = (
            names.index(guest.root),
            tuple([names.index(n) for n in guest.arguments]),
            guest.grammar.signature,
        )
        shown = frozenset([index for index, name in enumerate(names) if name in visible])
        key = (host.grammar, guest.grammar, placed, shown)
        known = self._plugged.get(key)
        if known is None:
            own = tuple(range(len(host.arguments) + 1))
            parameters, _ = merged_parameters((0, own[1:], host.grammar.signature), placed, set(shown))
            grammar = Plugging(self, host.grammar, guest.grammar, placed).result(own, parameters)
            known = self._plugged[key] = (grammar, parameters)
        counts = [count.plus(guest.counts[index]) for index, count in enumerate(host.counts)]
        return PredicateInstance(known[0], host.root, tuple([names[index] for index in known[1]]), counts)

    def splits(self, grammar: Grammar, parameter: int) -> list[Split]:
        known = self._splits.get((grammar, parameter))
        if known is None:
            known = self._splits[grammar, parameter] = Extraction(self, grammar).splits(parameter)
        return known

    def climbs(self, grammar: Grammar, parameter: int) -> bool:
        """Whether real pointers always lead from this out parameter back to the root."""
        known = self._climbs.get((grammar, parameter))
        if known is None:
            known = self._climbs[grammar, parameter] = self._always_climbs(grammar, parameter)
        return known

    def _always_climbs(self, grammar: Grammar, parameter: int) -> bool:
        waiting = [(id, parameter) for id in grammar.first]
        seen = set(waiting)
        while waiting:
            id, variable = waiting.pop()
            for index, child in enumerate(self.rules[id].children):
                root, arguments, signature = child
                if variable in provided_by(child):
                    if 0 not in arguments or not is_real(signature[arguments.index(0)]):
                        return False
                    for successor in grammar.edges[edge(id, index)] if variable != root else frozenset[int]():
                        step = (successor, arguments.index(variable) + 1)
                        if step not in seen:
                            seen.add(step)
                            waiting.append(step)
        return True

    def may_start_dead(self, grammar: Grammar) -> bool:
        return not all(self.rules[id].content.is_alive for id in grammar.first)

    def live_sizes(self, grammar: Grammar) -> set[object]:
        known = self._live_sizes.get(grammar)
        if known is None:
            contents = [self.rules[id].content for id in grammar.rule_ids()]
            known = self._live_sizes[grammar] = {c.size for c in contents if c.is_alive and not c.is_element}
        return known

    def most(self, grammar: Grammar, size: int, limit: int) -> int:
        """The greatest number of live cells of this size, or `limit` if the grammar recurs."""
        known = self._most.get((grammar, size))
        if known is None:
            known = 0
            self._most[grammar, size] = limit
            for id in grammar.first if size in self.live_sizes(grammar) else frozenset[int]():
                rule = self.rules[id]
                below = [
                    self.most(self.child(grammar, id, index), size, limit)
                    for index in range(len(rule.children))
                ]
                known = max(known, sum(below) + int(rule.content.size == size))
            known = self._most[grammar, size] = min(known, limit)
        return known

    def fewest(self, grammar: Grammar, size: int) -> int:
        """The least number of live cells of this size."""
        known = self._fewest.get((grammar, size))
        if known is None:
            least = dict.fromkeys(grammar.rule_ids(), 1 << 30)
            changed = True
            while changed:
                changed = False
                for id in least:
                    rule = self.rules[id]
                    total = int(rule.content.is_alive and rule.content.size == size)
                    for index in range(len(rule.children)):
                        total += min([least[successor] for successor in grammar.edges[edge(id, index)]])
                    if total < least[id]:
                        least[id] = total
                        changed = True
            known = self._fewest[grammar, size] = min([least[id] for id in grammar.first])
        return known

    def without_outer_labels(self, grammar: Grammar) -> Grammar:
        """Forgets how cells compare with the targets of in parameters, one of which has changed."""
        known = self._unlabelled.get(grammar)
        if known is None:
            new = {id: self._without_outer_labels(self.rules[id]) for id in grammar.rule_ids()}
            edges: Edges = {}
            for id, plain in new.items():
                for index in range(len(self.rules[id].children)):
                    add_edge(
                        edges, edge(plain, index), frozenset([new[s] for s in grammar.edges[edge(id, index)]])
                    )
            known = self._unlabelled[grammar] = self.grammar(
                frozenset([new[id] for id in grammar.first]), edges
            )
        return known

    def _without_outer_labels(self, rule: Rule) -> int:
        outer = [
            key
            for key, name, _ in rule.links
            if 0 < name <= len(rule.signature) and not rule.signature[name - 1] & 1
        ]
        old = rule.content
        data = tuple(
            [(key, datum) for key, datum in old.data if not any(is_label(key, link) for link in outer)]
        )
        content = self.content(
            Content(old.size, old.type, old.is_alive, old.fill, old.site, data, old.orders)
        )
        return self.rule(content, rule.links, rule.children, rule.signature).id
