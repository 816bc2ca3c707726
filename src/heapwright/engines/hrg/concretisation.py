# compiled: hrg
"""Concretisation: rules are applied forwards to the hyperedge that holds a node, in every way that fits.

Before a command reads `x->next`, a list segment at `x` becomes two cases: a single cell, or a cell and a
shorter segment. Together the cases stand for all the heaps that the hyperedge did.
"""

from __future__ import annotations

from heapwright.analysis.stops import NotModelled
from heapwright.engines.hrg.labelling import Labeller
from heapwright.engines.hrg.languages import Case, Languages
from heapwright.engines.hrg.palette import OPENED, SHORTENED
from heapwright.engines.hrg.rewriting import HYPEREDGE, Hyperedge, expand, holder_of, hyperedge_at, node_of
from heapwright.semantics.memory import Pointer, State


class Concretiser:
    def __init__(self, labeller: Labeller) -> None:
        self._labeller = labeller
        self._palette = labeller.palette
        self.languages = Languages(labeller.palette)

    def concretise(self, state: State, node: int) -> list[State]:
        """States that together stand for the same heaps. The node may need a further step in some."""
        edge, tentacle = holder_of(state, node)
        if tentacle:
            return self._cut(state, edge, tentacle)
        results: list[State] = []
        for case in self.languages.cases(edge.label, edge.colour, edge.patterns):
            if _agrees(case, edge):
                result = state.copy()
                if self._apply(result, edge, case):
                    results.append(result)
        return results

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
        patterns = self.languages.trimmed(edge.label, colour, patterns)
        block.cells[HYPEREDGE] = Hyperedge(edge.label, edge.tentacles, colour, patterns)
        return patterns != 0

    def _cut(self, state: State, edge: Hyperedge, tentacle: int) -> list[State]:
        """Makes a root of the far end, as Juggernaut's local Greibach normal form does."""
        if tentacle not in edge.label.cuts:
            raise NotModelled(f"`{edge.label.name}` cannot be concretised at its tentacle {tentacle + 1}")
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


def _agrees(case: Case, edge: Hyperedge) -> bool:
    """Whether each selector that leads to a tentacle is a link just if that is an address."""
    for number, part in enumerate(case.rule.cells):
        for index, target in enumerate(part.targets):
            if 0 <= target < edge.label.rank:
                is_link = part.keys[index] in [link.key for link in case.patterns[number].links]
                if is_link != isinstance(edge.tentacles[target], Pointer):
                    return False
    return True
