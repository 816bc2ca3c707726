"""The `ensures` clauses of a contract, as automata of the final words that violate them.

A final skeleton holds the values of `Goals.paths`, and then whether each goal's facts were true. Shapes are
followed along the markers. What a goal asks of every cell is a test on a letter and the one after it.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from typing import Final, NamedTuple

from heapwright.automata.word import WordAutomaton, WordBuilder
from heapwright.contracts import patterns
from heapwright.contracts.patterns import Feature, pattern_test
from heapwright.engines.words.encoding import RANK, Address, Letter, Order, Skeleton
from heapwright.engines.words.rewriting import END
from heapwright.forms.commands import HEAP
from heapwright.forms.obligation import (
    Compare,
    Entry,
    Goal,
    Obligation,
    Path,
    Reach,
    Shape,
    evaluate,
    paths_in,
)
from heapwright.forms.types import Type
from heapwright.numeric.orders import GREATER, LESS, is_among, orders_between
from heapwright.numeric.ranges import Span
from heapwright.semantics.memory import key_of
from heapwright.temporal.formulas import atoms

ORIGIN: Final = -1  #: the key of the ghost cell that holds an `Origin`
LISTS: Final = ("list", "lseg", "cycle")
_BROKEN: Final = "broken"


class Origin(NamedTuple):
    """Where a cell was at entry."""

    shape: int
    link: int  #: the key of its selector
    is_first: bool  #: nothing pointed to it
    is_last: bool  #: it pointed to NULL


class Cell(NamedTuple):
    values: dict[int, Hashable]
    link: int
    order: Order  #: across its link


def is_plain(test: Hashable) -> bool:
    return isinstance(test, Compare) and isinstance(test.left, Path) and isinstance(test.right, Path)


def _is_within_reach(goal: Goal, obligation: Obligation) -> bool:
    claim = goal.claim
    paths = _roots(goal) + [path for fact in claim.facts for test in atoms(fact) for path in paths_in(test)]
    return (
        not claim.temporal
        and all(shape.kind in LISTS for shape in claim.shapes)
        and all(is_plain(test) for fact in claim.facts for test in atoms(fact))
        and all(pattern_test(universal, obligation) for universal in claim.universals)
        and not any(hop.is_old for path in paths for hop in path.hops)
    )


def _roots(goal: Goal) -> list[Path]:
    claim = goal.claim
    sets = [*(universal.nodes for universal in claim.universals), *(pair[0] for pair in claim.same_nodes)]
    owners: list[Shape | Reach] = [*claim.shapes, *(nodes for nodes in sets if isinstance(nodes, Reach))]
    return [root for owner in owners for root in owner.roots]


class Goals:
    def __init__(self, obligation: Obligation) -> None:
        self.obligation = obligation
        self.attempted = [goal for goal in obligation.goals if _is_within_reach(goal, obligation)]
        self.paths = list(dict.fromkeys(path for goal in self.attempted for path in _roots(goal)))
        claims = [goal.claim for goal in self.attempted]
        universals = [universal for claim in claims for universal in claim.universals]
        tests = [pattern_test(universal, obligation) for universal in universals]
        self.features = [f for test in tests if test for f in atoms(test) if isinstance(f, Feature)]
        self.needs_ranks = any(
            feature.kind in (patterns.KEPT, patterns.REVERSED) for feature in self.features
        )
        self.needs_origins = (
            self.needs_ranks
            or any(claim.same_nodes for claim in claims)
            or any(isinstance(universal.nodes, Entry) for universal in universals)
        )

    def violations(self, goal: Goal, skeleton: Skeleton, letters: list[Hashable]) -> WordAutomaton:
        judge = _Judge(self, goal, skeleton)
        builder = WordBuilder()
        for symbol in [*letters, END]:
            builder.add(_BROKEN, symbol, _BROKEN)
        holders = [marker for marker, block in enumerate(skeleton.blocks) if block.link >= 0]
        for run, marker in enumerate(holders):
            for before in [None, *letters]:
                for symbol in [*letters, END]:
                    following = (run + 1, None) if symbol == END else (run, symbol)
                    is_fine = judge.allows(marker, before, symbol)
                    builder.add((run, before), symbol, following if is_fine else _BROKEN)
        return builder.build([(0, None) if judge.holds_of_markers() else _BROKEN], [_BROKEN])


class _Judge:
    def __init__(self, goals: Goals, goal: Goal, skeleton: Skeleton) -> None:
        self._claim = claim = goal.claim
        self._skeleton = skeleton
        self._values = dict(zip(goals.paths, skeleton.held, strict=False))
        self._facts_hold = skeleton.held[len(goals.paths) + goals.attempted.index(goal)] == 1
        self._members: dict[int, Shape] = {}
        self._shapes_hold = all(self._follow(shape) for shape in claim.shapes)
        self._tests = [(u, pattern_test(u, goals.obligation)) for u in claim.universals]
        self._is_defined = all(isinstance(self._values[path], (Address, int)) for path in _roots(goal))

    def _follow(self, shape: Shape) -> bool:
        """Claims the marked cells of a shape. The runs between them are checked later."""
        blocks, key = self._skeleton.blocks, key_of(shape.links[0].offset, shape.links[0].type)
        here = self._values[shape.roots[0]]
        end = 0 if shape.kind == "list" else self._values[shape.roots[-1]]
        if end != 0 and not (isinstance(end, Address) and blocks[end.marker].alive):
            return False
        must_step = shape.kind == "cycle"
        while must_step or here != end:
            if not isinstance(here, Address) or here.offset or here.marker in self._members:
                return False
            block = blocks[here.marker]
            if not block.alive or block.storage != HEAP or block.size < shape.owner.size:
                return False
            self._members[here.marker] = shape
            here, must_step = dict(block.cells).get(key), False
        return True

    def _reached(self, nodes: Reach) -> set[int]:
        waiting, found = [self._values[root] for root in nodes.roots], set()
        for value in waiting:
            if isinstance(value, Address) and value.marker not in found:
                found.add(value.marker)
                waiting += [inner for _, inner in self._skeleton.blocks[value.marker].cells]
        return found

    def holds_of_markers(self) -> bool:
        counts_entry = self._claim.same_nodes or any(isinstance(u.nodes, Entry) for u, _ in self._tests)
        if not (self._facts_hold and self._shapes_hold and self._is_defined):
            return False
        return not (counts_entry and self._skeleton.has_lost) and all(
            self._passes(marker, Cell(dict(block.cells), -1, ()))
            for marker, block in enumerate(self._skeleton.blocks)
            if block.alive and block.link < 0
        )

    def allows(self, marker: int, before: Hashable, symbol: Hashable) -> bool:
        """Whether `symbol` may follow the letter `before`, or the marked cell itself, in the marker's run."""
        holder = self._skeleton.blocks[marker]
        cell = before if isinstance(before, Letter) else holder
        target, order = dict(holder.cells)[holder.link], holder.order
        if isinstance(symbol, Letter):
            target, order = Address(-1, symbol.entry), symbol.order
            shape = self._members.get(marker)
            if shape and (symbol.entry or symbol.link != holder.link or symbol.size < shape.owner.size):
                return False
        return self._passes(marker, Cell({**dict(cell.cells), cell.link: target}, cell.link, order))

    def _passes(self, marker: int, cell: Cell) -> bool:
        """The letters of a run are reached from wherever its marker is."""
        origin = cell.values.get(ORIGIN)

        def is_in(nodes: Entry | Reach) -> bool:
            if isinstance(nodes, Reach):
                return marker in self._reached(nodes)
            return isinstance(origin, Origin) and origin.shape in nodes.shapes

        return all(is_in(now) == is_in(then) for now, then in self._claim.same_nodes) and all(
            test and evaluate(test, partial(_has, cell, universal.owner))
            for universal, test in self._tests
            if is_in(universal.nodes)
        )


def field_key(owner: Type, offset: int) -> int | None:
    keys = {key_of(field.offset, field.type) for field in owner.scalars() if field.offset == offset}
    return keys.pop() if len(keys) == 1 else None


def _has(cell: Cell, owner: Type, feature: Hashable) -> bool | None:
    assert isinstance(feature, Feature)
    key = field_key(owner, feature.offset)
    value = None if key is None else cell.values.get(key)
    if feature.kind == patterns.CONSTANT:
        if isinstance(value, Address):
            return is_among(LESS | GREATER, feature.outcomes) if feature.other == 0 else None
        span = Span(value, value) if isinstance(value, int) else value
        if not isinstance(span, Span):
            return None
        return is_among(orders_between(span.low - feature.other, span.high - feature.other), feature.outcomes)
    is_linked = key == cell.link and isinstance(value, Address) and not value.offset
    steps = {entry[0]: entry[1:] for entry in cell.order} if is_linked else {}
    if feature.kind == patterns.ORDER:
        bounds = steps.get(field_key(owner, feature.other) or 0)
        return is_among(orders_between(-bounds[1], -bounds[0]), feature.outcomes) if bounds else None
    origin = cell.values.get(ORIGIN)
    if not isinstance(origin, Origin) or feature.offset != feature.other or key != origin.link:
        return None
    if feature.kind == patterns.KEPT:
        return (origin.is_last and value == 0) or steps.get(RANK) == (1, 1) or None
    if feature.kind == patterns.REVERSED:
        return origin.is_first or steps.get(RANK) == (-1, -1) or None
    return None
