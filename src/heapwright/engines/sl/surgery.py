# compiled: sl
"""The two lemmas that the analysis needs, proved by construction for each pair of grammars.

`plug` composes: a segment, and a predicate that starts at its end, make one predicate. `extract` is
the reverse: it splits a predicate at an out parameter, so that the cell there can be unfolded.
"""

from __future__ import annotations

from typing import Final, TypeAlias

from heapwright.engines.sl.rules import (
    Child,
    Edges,
    Grammar,
    Rule,
    Rulebook,
    Signature,
    add_edge,
    add_edges,
    edge,
    provided_by,
)
from heapwright.result import GaveUp

#: Names from here up stand for variables that the plugged predicate does not mention.
_LOCAL: Final = 1000
#: The names of a rule's root and parameters, then its parameters once the predicate is plugged in.
_Context: TypeAlias = tuple[tuple[int, ...], tuple[int, ...]]

_MOST_REWRITTEN = 2000


def merged_parameters(host: Child, guest: Child, visible: set[int]) -> tuple[tuple[int, ...], Signature]:
    """The parameters and signature of `host` with `guest` inside. Of their blocks, `visible` stay so."""
    inside = provided_by(host) + provided_by(guest)
    roles: dict[int, int] = {}
    for _, arguments, signature in (host, guest):
        for index, name in enumerate(arguments):
            if name != host[0] and (name in visible or name not in inside):
                roles[name] = min(roles.get(name, signature[index] >> 1), signature[index] >> 1)
    ranked = sorted([(2 * roles[name] + (name in inside), index, name) for index, name in enumerate(roles)])
    return tuple([name for _, _, name in ranked]), tuple([code for code, _, _ in ranked])


class Plugging:
    """Pushes the guest down to the rule in which the uses of its blocks meet. Names are below `_LOCAL`."""

    def __init__(self, book: Rulebook, host: Grammar, guest: Grammar, placed: Child) -> None:
        self._book = book
        self._host = host
        self._guest = guest
        self._placed = placed
        self._inside = provided_by(placed)
        self._edges: Edges = {}
        self._done: dict[tuple[int, _Context], int] = {}

    def result(self, names: tuple[int, ...], parameters: tuple[int, ...]) -> Grammar:
        first = self._rewrite_all(self._host.first, (names, parameters))
        add_edges(self._edges, self._guest.edges)
        return self._book.grammar(first, self._edges)

    def _rewrite_all(self, rules: frozenset[int], context: _Context) -> frozenset[int]:
        return frozenset([self._rewrite(self._book.rules[rule], context) for rule in sorted(rules)])

    def _rewrite(self, rule: Rule, context: _Context) -> int:
        known = self._done.get((rule.id, context))
        if known is not None:
            return known
        if len(self._done) > _MOST_REWRITTEN:
            raise GaveUp("pointers that cross each other make the predicates too large")
        names, parameters = context
        links = [(key, _name(names, variable), offset) for key, variable, offset in rule.links]
        children = [
            (_name(names, root), tuple([_name(names, a) for a in arguments]), signature)
            for root, arguments, signature in rule.children
        ]
        users = [
            index for index, child in enumerate(children) if any(name in self._inside for name in child[1])
        ]
        path = users[0] if len(users) == 1 and not any(link[1] in self._inside for link in links) else -1
        below = context
        if path < 0:
            children.append(self._placed)
        else:
            visible = set(parameters) | {link[1] for link in links}
            for index, child in enumerate(children):
                visible.update(child[1] if index != path else ())
            old = children[path]
            arguments, signature = merged_parameters(old, self._placed, visible)
            children[path] = (old[0], arguments, signature)
            below = self._context((old[0], *old[1]), arguments)
        closed = self._book.close(rule.content, names[0], links, children, set(), parameters)
        self._done[rule.id, context] = closed.rule.id
        for index, place in enumerate(closed.places):
            if index == len(rule.children):
                successors = self._guest.first
            elif index == path:
                successors = self._rewrite_all(self._host.edges[edge(rule.id, index)], below)
            else:
                untouched = self._book.child(self._host, rule.id, index)
                add_edges(self._edges, untouched.edges)
                successors = untouched.first
            add_edge(self._edges, edge(closed.rule.id, place), successors)
        return closed.rule.id

    def _context(self, names: tuple[int, ...], parameters: tuple[int, ...]) -> _Context:
        """Names that do not matter to the guest are replaced by their position, so that contexts repeat."""
        matters = [self._placed[0], *self._placed[1]]
        neutral = {name: _LOCAL + index for index, name in enumerate(names) if name not in matters}
        return tuple([neutral.get(n, n) for n in names]), tuple([neutral.get(n, n) for n in parameters])


def _name(names: tuple[int, ...], variable: int) -> int:
    return names[variable] if variable < len(names) else 2 * _LOCAL + variable


class Split:
    """The rest of a predicate, and the part that was cut from it.

    Names are 0 for the old root, i for its i-th parameter, and negative for blocks that had no name.
    """

    def __init__(
        self, rest: Grammar, rest_arguments: tuple[int, ...], part: Grammar, part_arguments: tuple[int, ...]
    ) -> None:
        self.rest = rest
        self.rest_arguments = rest_arguments
        self.part = part
        self.part_arguments = part_arguments


class _Variant:
    """What one rule becomes, for one way in which the part can lie below it. Names are as in `Split`."""

    def __init__(
        self, rule: Rule, arguments: tuple[int, ...], part: Grammar, part_arguments: tuple[int, ...]
    ) -> None:
        self.rule = rule
        self.arguments = arguments
        self.part = part
        self.part_arguments = part_arguments
        self.kept: list[tuple[int, Grammar]] = []  #: the children that stay as they were
        self.below: list[tuple[int, _Variant]] = []


class Extraction:
    def __init__(self, book: Rulebook, grammar: Grammar) -> None:
        self._book = book
        self._grammar = grammar
        self._variants: dict[tuple[int, int], dict[object, _Variant]] = {}
        self._above: dict[tuple[int, int], list[tuple[int, int, int]]] = {}
        self._news: list[tuple[tuple[int, int], _Variant]] = []

    def splits(self, parameter: int) -> list[Split]:
        for first in sorted(self._grammar.first):
            self._descend(first, parameter)
        while self._news:
            place, variant = self._news.pop()
            for rule, variable, index in self._above[place]:
                self._lift(self._book.rules[rule], variable, index, variant)
        groups: dict[object, list[_Variant]] = {}
        for first in sorted(self._grammar.first):
            for variant in self._variants[first, parameter].values():
                key = (variant.rule.signature, variant.arguments, variant.part, variant.part_arguments)
                groups.setdefault(key, []).append(variant)
        return [Split(self._rest(g), g[0].arguments, g[0].part, g[0].part_arguments) for g in groups.values()]

    def _descend(self, id: int, variable: int) -> None:
        """Follows the out parameter down to the rules in which it is a child's root."""
        if (id, variable) in self._variants:
            return
        self._variants[id, variable] = {}
        self._above[id, variable] = []
        rule = self._book.rules[id]
        for index, child in enumerate(rule.children):
            if child[0] == variable:
                self._add(rule, variable, index, None, self._book.child(self._grammar, id, index), child[1])
            elif variable in provided_by(child):
                inner = child[1].index(variable) + 1
                for successor in sorted(self._grammar.edges[edge(id, index)]):
                    self._descend(successor, inner)
                    self._above[successor, inner].append((id, variable, index))

    def _lift(self, rule: Rule, variable: int, index: int, below: _Variant) -> None:
        root, arguments, _ = rule.children[index]
        names = (root, *arguments)
        child = (root, tuple([names[n] if n >= 0 else n for n in below.arguments]), below.rule.signature)
        part_arguments = tuple([names[n] if n >= 0 else n for n in below.part_arguments])
        self._add(rule, variable, index, child, below.part, part_arguments, below)

    def _add(
        self,
        rule: Rule,
        variable: int,
        changed: int,
        replacement: Child | None,
        part: Grammar,
        part_arguments: tuple[int, ...],
        below: _Variant | None = None,
    ) -> None:
        """Child `changed` is replaced or removed. Existentials that the part mentions get outer names."""
        count = len(rule.signature)
        outer = {name: -1 - index for index, name in enumerate(part_arguments) if name > count}
        indices = [
            index for index in range(len(rule.children)) if index != changed or replacement is not None
        ]
        children: list[Child] = []
        for index in indices:
            root, arguments, signature = (
                replacement if index == changed and replacement is not None else rule.children[index]
            )
            children.append((outer.get(root, root), tuple([outer.get(a, a) for a in arguments]), signature))
        links = [(key, outer.get(name, name), offset) for key, name, offset in rule.links]
        part_arguments = tuple([outer.get(name, name) for name in part_arguments])
        closed = self._book.close(rule.content, 0, links, children, {*range(1, count + 1), *part_arguments})
        variants = self._variants[rule.id, variable]
        key = (closed.rule, closed.arguments, part, part_arguments)
        variant = variants.get(key)
        if variant is None:
            variant = variants[key] = _Variant(closed.rule, closed.arguments, part, part_arguments)
            self._news.append(((rule.id, variable), variant))
        for index, place in zip(indices, closed.places, strict=True):
            if index == changed and below is not None:
                variant.below.append((place, below))
            else:
                variant.kept.append((place, self._book.child(self._grammar, rule.id, index)))

    def _rest(self, tops: list[_Variant]) -> Grammar:
        edges: Edges = {}
        waiting, reached = tops.copy(), set(tops)
        while waiting:
            variant = waiting.pop()
            for place, grammar in variant.kept:
                add_edges(edges, grammar.edges)
                add_edge(edges, edge(variant.rule.id, place), grammar.first)
            for place, below in variant.below:
                add_edge(edges, edge(variant.rule.id, place), frozenset([below.rule.id]))
                if below not in reached:
                    reached.add(below)
                    waiting.append(below)
        return self._book.grammar(frozenset([variant.rule.id for variant in tops]), edges)
