"""Searches all ways to abstract a hypergraph, so that its answers do not depend on confluence."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from heapwright.budget import Budget
from heapwright.engines.hrg.abstraction import RuleIndex
from heapwright.engines.hrg.grammar import Nonterminal, Rule
from heapwright.engines.hrg.rewriting import contract, count_references, hyperedge_at, is_same, match, node_of
from heapwright.graphs.canonical import canonical_with
from heapwright.graphs.graph import Graph, Symbols, build, edge
from heapwright.semantics.memory import Pointer, State

_MOST_REDUCTS = 400

#: A nonterminal and its tentacles.
Wanted = tuple[Nonterminal, list[object]]


class Parser:
    """The `external` nodes stay visible. A `hypothesis` is a rule that may not take the whole graph."""

    def __init__(
        self, rules: list[Rule], external: list[int], budget: Budget, hypothesis: Rule | None = None
    ) -> None:
        self._index = RuleIndex([*rules, hypothesis] if hypothesis else rules)
        self._hypothesis = hypothesis
        self._external = external
        self._budget = budget
        self._symbols = Symbols()

    def parses(self, start: State, wanted: list[Wanted]) -> State | None:
        """An abstraction that has all these hyperedges. For a proof by `hypothesis` it has nothing else."""
        for _, state in self.reducts(start):
            if all(_has(state, each) for each in wanted) and (not self._hypothesis or _parts_in(state) == 1):
                return state
        return None

    def reducts(self, start: State) -> Iterator[tuple[Graph, State]]:
        """Depth first, each with its canonical form, up to a limit."""
        return islice(self._reducts(start), _MOST_REDUCTS)

    def _reducts(self, start: State) -> Iterator[tuple[Graph, State]]:
        seen: set[Graph] = set()
        stack = [iter([start])]
        while stack:
            state = next(stack[-1], None)
            if state is None:
                stack.pop()
            elif (form := self._canonical(state)) not in seen:
                seen.add(form)
                yield form, state
                stack.append(self._steps(state))

    def _steps(self, state: State) -> Iterator[State]:
        references = count_references(state, self._external)
        for node, block in state.blocks.items():
            for rule in self._index.at(block):
                image = match(state, rule, node, references)
                if image and (rule is not self._hypothesis or len(rule.parts) < _parts_in(state)):
                    result = state.copy()
                    contract(result, rule, image, 0, 0)
                    yield result

    def _canonical(self, state: State) -> Graph:
        self._budget.spend(len(state.blocks))
        numbers = {node: number for number, node in enumerate(state.blocks)}
        edges = []
        for node, block in state.blocks.items():
            hyperedge = hyperedge_at(block)
            name = hyperedge.label.name if hyperedge else block.size
            for key, value in enumerate(hyperedge.tentacles) if hyperedge else block.cells.items():
                if key >= 0 and (hyperedge or block.size) and isinstance(value, Pointer | int):
                    target = (
                        numbers[value.block] if isinstance(value, Pointer) else self._symbols.value(value)
                    )
                    edges.append(edge(self._symbols.label(f"{name} {key}"), numbers[node], target))
        roots = [numbers[node] for node in self._external]
        return canonical_with(build(len(numbers), edges), roots, self._budget)[0]


def _has(state: State, wanted: Wanted) -> bool:
    found = hyperedge_at(state.blocks[node_of(wanted[1][0])])
    return found is not None and found.label is wanted[0] and all(map(is_same, found.tentacles, wanted[1]))


def _parts_in(state: State) -> int:
    return sum(bool(block.size or hyperedge_at(block)) for block in state.blocks.values())
