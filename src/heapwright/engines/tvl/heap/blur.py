"""Canonical abstraction of a heap program's state.

A node that a variable points to is *named*, and stays one cell. The canonical name of any other
is its `Cell`, the named nodes that reach it, which of its pointers own, and one history label a
field. States that agree on their named nodes have the same key, and are joined.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from heapwright.engines.tvl.abstraction import canonical_names, embeds, join_named
from heapwright.engines.tvl.heap.schema import AT_MOST, OWNS, REACHES, ROOT, label
from heapwright.engines.tvl.heap.shapes import Shapes
from heapwright.engines.tvl.heap.state import GHOST, Cell, State
from heapwright.engines.tvl.heap.values import Number, Pointer, Value
from heapwright.engines.tvl.relations import members
from heapwright.forms.commands import HEAP


class Precision(NamedTuple):
    #: No node is summarised, and no number widened.
    is_exact: bool = False
    #: States are joined only if they agree on every definite fact about the named nodes.
    keys_on_facts: bool = False
    #: NULL fields and labels part summaries too, and states with other summaries are not joined.
    splits_summaries: bool = False


EXACT = Precision(is_exact=True, keys_on_facts=True)
COARSE = Precision()
FINE = Precision(keys_on_facts=True)
FINEST = Precision(keys_on_facts=True, splits_summaries=True)

_MOST_PINNED = 3
_CELL_BITS = 24
_HISTORY = ("was_child", "was_parent")


#: Gives a number, in some place of a state, a range that is one of finitely many.
Widen = Callable[[Hashable, int | Number], int | Number]


class Blurred(NamedTuple):
    state: State
    names: tuple[int, ...]


class Blur:
    def __init__(self, shapes: Shapes, precision: Precision) -> None:
        self._shapes = shapes
        self._vocabulary = shapes.vocabulary
        self._precision = precision
        self._cells: dict[Cell, int] = {}
        features = shapes.features
        self._pointers = [label("points", field) for field in features.fields]
        self._links = self._pointers + [label("pointed", field) for field in features.history]

    def blur(self, state: State, widen: Widen) -> tuple[Hashable, Blurred] | None:
        """None if the state turns out to stand for nothing."""
        shapes = self._shapes
        named = self._named(state)
        if not all(shapes.focus_reach(state, node) for node in named if state.cells[node].storage == HEAP):
            return None
        control = (state.callers, state.flow, state.index)
        self._settle_numbers(state, named, control, widen)
        kept = self._not_garbage(state, named)
        names = self._names(state, named)
        universe = tuple(sorted({names[node] for node in members(kept)}))
        places = tuple([universe.index(name) if kept >> node & 1 else -1 for node, name in enumerate(names)])
        state.move_nodes(places, self._vocabulary.renumber(state.structure, places, len(universe)))
        variables = tuple(sorted(state.variables.items()))
        key = (control, variables, tuple(state.cells[: len(named)]), *self._facts_of_named(state, len(named)))
        return (key, universe) if self._precision.splits_summaries else key, Blurred(state, universe)

    def includes(self, old: Blurred, new: Blurred) -> bool:
        """For two with the same key."""
        return embeds(self._vocabulary, new.state.structure, new.names, old.state.structure, old.names)

    def join(self, old: Blurred, new: Blurred) -> Blurred | None:
        """None if the first covers the second."""
        joined = join_named(self._vocabulary, old.state.structure, old.names, new.state.structure, new.names)
        if joined is None:
            return None
        state = old.state.copy(joined[0])
        cells = {n: c for side in (old, new) for n, c in zip(side.names, side.state.cells, strict=True)}
        state.cells = [cells[name] for name in joined[1]]
        return Blurred(state, joined[1])

    def _named(self, state: State) -> list[int]:
        shapes, cells = self._shapes, state.cells
        held = list(state.held())
        named = dict.fromkeys([value.node for value in held if isinstance(value, Pointer)])
        for node, cell in enumerate(cells):
            if cell.is_variable:
                named.update(
                    dict.fromkeys([node, *[c.node for _, _, c in cell.entries if isinstance(c, Pointer)]])
                )
        symbols = [value for value in held if isinstance(value, Number) and value.symbol]
        ghosts = {cell.entries[0][2]: node for node, cell in enumerate(cells) if cell.storage == GHOST}
        named.update(dict.fromkeys([ghosts[value] for value in symbols if value in ghosts]))
        nodes = list(named)
        if self._precision.is_exact:
            for node in nodes:
                targets = [t for name in self._links for t in members(shapes.surely(state, name, node))]
                nodes += [
                    t for t in dict.fromkeys(targets) if t not in nodes and shapes.individuals(state) >> t & 1
                ]
        elif not shapes.features.has_graph:
            # Without a name for the root of a tree, what it reaches would be forgotten.
            reachable = shapes.possibly_reachable(state, sum([1 << node for node in nodes]), self._pointers)
            roots = members(shapes.where(state, ROOT) & shapes.individuals(state) & reachable)
            nodes += [node for node in roots if node not in named and cells[node].storage == HEAP][
                :_MOST_PINNED
            ]
        return nodes

    def _not_garbage(self, state: State, named: list[int]) -> int:
        """Unreachable cells are dropped, unless the contract or a reachable cell depends on them."""
        shapes = self._shapes
        kept = sum([1 << node for node in named])
        kept |= shapes.select(state, lambda cell: cell.origin >= 0)
        while True:
            kept = shapes.possibly_reachable(state, kept, self._pointers) & shapes.existing(state)
            rest = members(shapes.existing(state) & ~kept)
            owners = sum([1 << node for node in rest if shapes.possibly(state, OWNS, node) & kept])
            if not owners:
                return kept
            kept |= owners

    def _settle_numbers(self, state: State, named: list[int], control: Hashable, widen: Widen) -> None:
        """Numbers the symbols in order, drops those of summaries, and widens what keeps changing."""
        symbols: dict[int, int] = {}

        def settle(place: Hashable, value: Value, is_held: bool) -> Value:
            if not isinstance(value, Number):
                return widen(place, value) if isinstance(value, int) else value
            if is_held and value.symbol:
                symbols.setdefault(value.symbol, len(symbols) + 1)
            wide = widen(place, Number(0, *value[1:]))
            return Number(symbols.get(value.symbol, 0), *wide[1:]) if isinstance(wide, Number) else wide

        variables, cells = state.variables, state.cells
        for name in sorted(variables):
            variables[name] = settle((control, name), variables[name], True)
        for rank, node in enumerate(named):
            cell = cells[node]
            place = (control, rank) if cell.is_variable else cell.size
            cells[node] = cell.mapped(lambda at, value: settle((place, at), value, cell.is_variable))  # noqa: B023
        symbols.clear()
        for node, cell in enumerate(cells):
            if node not in named:
                cells[node] = cell.mapped(lambda at, value: settle((cell.size, at), value, False))  # noqa: B023

    def _distinctions(self, state: State) -> Iterator[int]:
        """The abstraction predicates other than reachability, as sets of nodes."""
        shapes, features = self._shapes, self._shapes.features
        yield shapes.where(state, ROOT)
        for field in features.fields:
            yield shapes.where(state, label("owning", field))
            if self._precision.splits_summaries:
                yield shapes.where(state, label("null", field))
        yield from (shapes.where(state, label("to_self", field)) for field in features.selfish)
        for field in features.history:
            olds = sorted(features.history, key=lambda old: old != field)
            labels = [shapes.where(state, label(kind, field, old)) for kind in _HISTORY for old in olds]
            if features.has_graph:
                displaced = shapes.select(state, lambda cell: field not in cell.resting)  # noqa: B023
                yield from (nodes & displaced for nodes in labels[len(olds) :])
                continue
            # A NULL field has several labels. Only the first counts, or each mix would be a summary.
            unlabelled = -1
            for nodes in labels:
                yield nodes & unlabelled
                unlabelled &= ~nodes
        if self._precision.splits_summaries:
            yield from (shapes.where(state, label("to_owner", field)) for _, field in features.back)

    def _names(self, state: State, named: list[int]) -> list[int]:
        shapes, size = self._shapes, state.structure.size
        everything = (1 << size) - 1
        sets = [*self._distinctions(state), *[shapes.surely(state, REACHES, node) for node in named]]
        names = canonical_names(size, tuple([side for nodes in sets for side in (nodes, everything ^ nodes)]))
        for node, cell in enumerate(state.cells):
            if node not in named:
                names[node] = names[node] + 1 << _CELL_BITS | self._cells.setdefault(cell, len(self._cells))
        for rank, node in enumerate(named):
            names[node] = rank
        return names

    def _facts_of_named(self, state: State, count: int) -> list[int]:
        shapes, masks = self._shapes, self._vocabulary.relations.masks[count]
        facts = [nodes & masks.nodes for nodes in self._distinctions(state)]
        # In a graph, named cells may point at each other in every way, and few of those ways matter.
        links = [] if shapes.features.has_graph and not self._precision.keys_on_facts else self._links
        facts += [shapes.where(state, name) & masks.pairs for name in (REACHES, *links)]
        if self._precision.keys_on_facts:
            vocabulary, all_facts = self._vocabulary, state.structure.facts
            facts += [nodes & masks.nodes for nodes in all_facts[vocabulary.present :]]
            if shapes.features.key:
                facts += [pairs & masks.pairs for pairs in all_facts[vocabulary.slots[AT_MOST] :][:2]]
        return facts
