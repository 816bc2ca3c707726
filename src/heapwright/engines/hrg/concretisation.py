# compiled: hrg
"""Concretisation: rules are applied forwards to the hyperedge that holds a node, in every way that fits."""

from __future__ import annotations

from heapwright.concrete.memory import Pointer, State
from heapwright.engines.hrg.grammar import CHILD, EXIT, NULL, SPINE, Part, Rule
from heapwright.engines.hrg.labelling import Labeller
from heapwright.engines.hrg.palette import ANY, HOLE, OPENED, SHORTENED, Pattern
from heapwright.engines.hrg.rewriting import HYPEREDGE, Hyperedge, expand, holder_of, hyperedge_at, node_of
from heapwright.result import GaveUp


class Case:
    """One way to apply a rule: a pattern for each of its cells, and a colour for the root of each part."""

    def __init__(self, rule: Rule, patterns: list[Pattern], colours: dict[int, int]) -> None:
        self.rule = rule
        self.patterns = patterns
        self.colours = colours


class Concretiser:
    def __init__(self, labeller: Labeller) -> None:
        self._labeller = labeller
        self._palette = labeller.palette
        self._cases: dict[object, list[Case]] = {}

    def concretise(self, state: State, node: int) -> list[State]:
        """States that together stand for the same heaps. The node may need a further step in some."""
        edge, tentacle = holder_of(state, node)
        if tentacle:
            return self._cut(state, edge, tentacle)
        addresses = tuple([isinstance(value, Pointer) for value in edge.tentacles])
        key = (edge.label, edge.colour, edge.patterns, addresses)
        if key not in self._cases:
            self._cases[key] = [case for rule in edge.label.rules for case in self._cases_of(rule, edge)]
        results: list[State] = []
        for case in self._cases[key]:
            result = state.copy()
            if self._apply(result, edge, case):
                results.append(result)
        return results

    def _cases_of(self, rule: Rule, edge: Hyperedge) -> list[Case]:
        cases = [Case(rule, [], {0: edge.colour})]
        for part in rule.parts:
            if part.nonterminal is None:
                fitting = [p for p in self._palette.members(edge.patterns) if self._fits(p, part, edge)]
                cases = [
                    _with_cell(case, part, pattern)
                    for case in cases
                    for pattern in fitting
                    if case.colours.get(part.anchor, ANY) in (ANY, pattern.colour)
                ]
            else:
                cases = [
                    Case(rule, case.patterns, {**case.colours, part.anchor: colour})
                    for case in cases
                    for colour in self._palette.colours_in(edge.patterns)
                    if case.colours.get(part.anchor, ANY) in (ANY, colour)
                ]
        return cases

    def _fits(self, pattern: Pattern, part: Part, edge: Hyperedge) -> bool:
        links = {link.key: link for link in pattern.links}
        for index, target in enumerate(part.targets):
            link, role = links.pop(part.keys[index], None), part.roles[index]
            is_address = target >= edge.label.rank or (
                target != NULL and isinstance(edge.tentacles[target], Pointer)
            )
            if (link is not None) != is_address:
                return False
            if link is not None and (
                link.is_spine != (role in (SPINE, EXIT)) or (link.target == HOLE) != (role == EXIT)
            ):
                return False
        return not links and self._palette.colours[pattern.colour].size == part.size

    def _apply(self, state: State, edge: Hyperedge, case: Case) -> bool:
        rule = case.rule
        image = expand(state, rule, edge.tentacles)
        for part in rule.parts:
            if part.nonterminal is not None:
                for variable in part.owned():
                    self._labeller.give_keys(state, node_of(image[variable]))
                if not self._refine(
                    state, node_of(image[part.anchor]), case.colours[part.anchor], edge.patterns
                ):
                    return False
        for index, part in enumerate(rule.cells):
            if not self._labeller.paint(state, node_of(image[part.anchor]), case.patterns[index]):
                return False
        for index, part in enumerate(rule.cells):
            if not self._labeller.label(state, node_of(image[part.anchor]), case.patterns[index]):
                return False
        return True

    def _refine(self, state: State, root: int, colour: int, patterns: int) -> bool:
        """Gives a new hyperedge its colour and patterns. False if it derives nothing."""
        block = state.writable(root)
        edge = hyperedge_at(block)
        assert edge is not None
        patterns = self._palette.trimmed(patterns, colour, edge.label.is_segment)
        block.cells[HYPEREDGE] = Hyperedge(edge.label, edge.tentacles, colour, patterns)
        return patterns != 0

    def _cut(self, state: State, edge: Hyperedge, tentacle: int) -> list[State]:
        """Makes a root of the far end, as Juggernaut's local Greibach normal form does."""
        if tentacle not in edge.label.cuts:
            raise GaveUp(f"`{edge.label.name}` cannot be concretised at its tentacle {tentacle + 1}")
        how = SHORTENED if edge.label.is_segment else OPENED
        results: list[State] = []
        for rule in edge.label.cuts[tentacle]:
            for colour in self._palette.colours_in(edge.patterns):
                result = state.copy()
                image = expand(result, rule, edge.tentacles)
                for variable in rule.owned:
                    self._labeller.give_keys(result, node_of(image[variable]))
                before = self._palette.changed(edge.patterns, how, colour)
                if self._refine(result, node_of(image[0]), edge.colour, before) and self._refine(
                    result, node_of(image[tentacle]), colour, edge.patterns
                ):
                    results.append(result)
        return results


def _with_cell(case: Case, part: Part, pattern: Pattern) -> Case:
    colours = case.colours.copy()
    for link in pattern.links:
        index = part.keys.index(link.key)
        if part.roles[index] in (CHILD, SPINE):
            colours[part.targets[index]] = link.target
    return Case(case.rule, [*case.patterns, pattern], colours)
