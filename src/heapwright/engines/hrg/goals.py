"""Checks the claims of `ensures` in a state that has returned."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from itertools import product

from heapwright.contracts.patterns import pattern_test
from heapwright.engines.hrg.features import Judge
from heapwright.engines.hrg.grammar import NULL
from heapwright.engines.hrg.labelling import ORIGIN
from heapwright.engines.hrg.palette import ANY, Pattern
from heapwright.engines.hrg.parsing import Parser, Wanted
from heapwright.engines.hrg.reachability import Reach, nodes_in
from heapwright.engines.hrg.reading import Reader
from heapwright.engines.hrg.rewriting import FOLDED, hyperedge_at, is_same, node_of
from heapwright.engines.hrg.specialisation import Base, Specialiser
from heapwright.forms import obligation as form
from heapwright.forms.obligation import Claim, Entry, Obligation, Shape, Universal, evaluate
from heapwright.semantics.memory import Pointer, State


class Checker:
    def __init__(self, obligation: Obligation, specialiser: Specialiser, reader: Reader) -> None:
        self._obligation = obligation
        self._specialiser = specialiser
        self._is_exact = cache(specialiser.is_exact)
        self._reader = reader
        self._machine = reader.machine
        self._palette = reader.machine.labeller.palette

    def doubt(self, claim: Claim, returned: State) -> str:
        """Why the claim may not hold; empty if it does."""
        cases = self._machine.cases(returned, partial(self._doubt, claim))
        return next((doubt for _, doubt in cases if doubt), "")

    def _doubt(self, claim: Claim, state: State) -> str:
        if not all(evaluate(fact, partial(self._reader.decide, state)) for fact in claim.facts):
            return "a final state of the abstraction leaves it open"
        if not all(self._are_same(state, now, before) for now, before in claim.same_nodes):
            return "in a final state of the abstraction the nodes may differ"
        if not all(self._holds_of_all(state, universal) for universal in claim.universals):
            return "in a final state of the abstraction some cell may not meet it"
        if claim.shapes and not self._has_shapes(state, claim.shapes):
            return "a final state of the abstraction was not derived from the shape's grammar"
        return ""

    # Sets of cells

    def _is_intact(self, state: State, entry: Entry) -> bool:
        lost = state.held[0]
        return isinstance(lost, int) and not any(lost >> shape & 1 for shape in entry.shapes)

    def _are_same(self, state: State, now: form.Reach, before: Entry) -> bool:
        reach = self._reader.reach(state, now)
        if reach is None or not reach.is_exact or not self._is_intact(state, before):
            return False
        for node, block in state.blocks.items():
            origins = self._machine.origins(state, node) if block.alive else set()
            if origins - set(before.shapes) if node in reach.numbers else origins & set(before.shapes):
                return False
        return True

    def _patterns(self, state: State, nodes: list[int]) -> Iterator[Pattern]:
        for node in nodes:
            block = state.blocks[node]
            if edge := hyperedge_at(block):
                yield from self._palette.members(
                    self._machine.concretiser.languages.trimmed(edge.label, edge.colour, edge.patterns)
                )
            elif block.alive and block.fill != FOLDED:
                roles = dict.fromkeys([key for key in block.cells if key >= 0], (ANY, False))
                yield self._machine.labeller.pattern_of(state, node, roles)

    def _holds_of_all(self, state: State, universal: Universal) -> bool:
        test, nodes, owner = pattern_test(universal, self._obligation), universal.nodes, universal.owner
        if isinstance(nodes, Entry):
            if not self._is_intact(state, nodes):
                return False
            patterns = [
                pattern
                for pattern in self._patterns(state, list(state.blocks))
                if dict(self._palette.colours[pattern.colour].data).get(ORIGIN) in nodes.shapes
            ]
        elif reach := self._reader.reach(state, nodes):
            patterns = list(self._patterns(state, reach.nodes))
        else:
            return False
        judge = Judge(self._machine.labeller, owner)
        others = {type.size for type in self._obligation.types.values()} - {owner.size}
        return all(
            self._palette.colours[pattern.colour].size in others or (test and judge.passes(test, pattern))
            for pattern in patterns
        )

    # Shapes

    def _has_shapes(self, state: State, shapes: tuple[Shape, ...]) -> bool:
        values = [[self._reader.value(state, root) for root in shape.roots] for shape in shapes]
        if any(value is None for roots in values for value in roots) or any(
            s.kind == "graph" for s in shapes
        ):
            return False
        for roots in values:
            self._machine.concretise(state, roots[0])
        options = [self._hyperedges(state, shape, roots) for shape, roots in zip(shapes, values, strict=True)]
        for chosen in product(*options):
            wanted = [edge for edges in chosen for edge in edges]
            roots = [node_of(tentacles[0]) for _, tentacles in wanted]
            if len(set(roots)) == len(roots) and (not wanted or self._parses(state, wanted)):
                return True
        return False

    def _hyperedges(self, state: State, shape: Shape, values: list[object]) -> list[list[Wanted]]:
        """The ways in which the shape may hold of these values: as no hyperedge, or as one."""
        ways: list[list[Wanted]] = []
        for base in self._specialiser.bases[shape.predicate]:
            ends = [values[base.arguments.index(tentacle)] for tentacle in range(base.rank)]
            if self._fits(state, base, values) and self._is_exact(
                shape.predicate, self._are_apart(state, base, values)
            ):
                ways.append(
                    [(self._specialiser.nonterminals[shape.predicate, base], ends)] if base.owned else []
                )
        return ways

    def _fits(self, state: State, base: Base, values: list[object]) -> bool:
        for value, argument in zip(values, base.arguments, strict=True):
            other = 0 if argument == NULL else values[base.arguments.index(argument)]
            if not is_same(value, other) and not self._machine.compare(state, "==", value, other):
                return False
            if argument in base.owned and not isinstance(value, Pointer):
                return False
        return True

    def _are_apart(self, state: State, base: Base, values: list[object]) -> bool:
        """Whether the parameters that it does not allocate are none of its cells, hidden ones included."""
        pairs = list(zip(values, base.arguments, strict=True))
        inside = nodes_in([value for value, argument in pairs if argument in base.owned])
        return not base.owned or not any(
            node_of(value) in inside
            or (argument >= base.rank and value != 0)  # The parse would not keep it visible.
            or self._machine.compare(state, "==", value, values[0])
            for value, argument in pairs
            if argument not in base.owned
        )

    def _parses(self, whole: State, wanted: list[Wanted]) -> bool:
        """Fields that the shapes do not mention, and cells that their roots do not reach, are left out."""
        state = whole.copy()
        labels = [label for label, _ in wanted]
        for label in labels:
            below = [part.nonterminal for rule in label.rules for part in rule.parts]
            labels += [each for each in dict.fromkeys(below) if each and each not in labels]
        selectors = {
            (part.size, key) for n in labels for rule in n.rules for part in rule.cells for key in part.keys
        }
        bare = [
            node_of(ends[0])
            for label, ends in wanted
            if not any(p.targets for r in label.rules for p in r.parts)
        ]
        for node, block in whole.blocks.items():
            unlisted = [
                k
                for k, v in block.cells.items()
                if isinstance(v, Pointer) and (node in bare or (block.size, k) not in selectors)
            ]
            for key in unlisted:
                state.writable(node).cells[key] = None
        external = nodes_in([value for _, tentacles in wanted for value in tentacles])
        state.blocks = {node: state.blocks[node] for node in Reach(state, external).nodes}
        rules = [*self._specialiser.grammar.backward, *(rule for label in labels for rule in label.rules)]
        parser = Parser(list(dict.fromkeys(rules)), external, self._machine.budget)
        return parser.parses(state, wanted) is not None
