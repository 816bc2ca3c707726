# compiled: sl
"""Reference counts that equal the number of holders.

An object that counts its references is not owned by any one pointer. When a state is folded, each pointer to
it becomes a *share*: a predicate of its own, which says "some such object", and folds like an owned cell. The
object keeps the number of shares that stand for it as a ghost. Once no pointer names it, it joins the *pool*,
one grammar for all objects of its type, in which its count is that number plus a constant.

To read a share is to split cases: it stands for an object of the pool, or for one that is a cell already and
has shares left. An object may be freed only when it has none.

No cycle may lead through a counted object, and each store is checked for that. So an object with a share is
no leak, as long as no share is lost.
"""

from __future__ import annotations

from typing import Final

from heapwright.analysis.stops import Unbounded
from heapwright.engines.sl.folding import Folder
from heapwright.engines.sl.garbage import Collector, closure, root_blocks, targets
from heapwright.engines.sl.predicates import PredicateInstance, Predicates
from heapwright.engines.sl.rules import Grammar
from heapwright.engines.sl.strings import span
from heapwright.engines.sl.unfolding import Unfolder
from heapwright.forms.commands import HEAP
from heapwright.forms.types import Type
from heapwright.numeric.linear import Linear
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import (
    LITERAL,
    SHARES,
    Block,
    Pointer,
    State,
    cell_key,
    ghost_key,
    key_range,
)
from heapwright.semantics.symbolic import linear

_SHARES: Final = ghost_key(SHARES)
#: The count less the shares, as of the last fold. It tells states apart, and is all that the pool keeps.
SURPLUS: Final = ghost_key(SHARES, 1)
_LARGEST_SURPLUS: Final = 8
#: In the ghost global, the first cell that names an object which only shares may lead to.
_FIRST_HELD: Final = 1 << 24
_NONE: Final = Linear((), 0, True)
_CYCLE: Final = "objects that count their references may come to hold each other"


class Sharing:
    """`counters` has the key of the count for each struct. No object has more than `most` holders."""

    def __init__(
        self,
        book: Predicates,
        folder: Folder,
        unfolder: Unfolder,
        collector: Collector,
        counters: dict[Type, int],
        ghost: int,
        most: int,
    ) -> None:
        self._book = book
        self._folder = folder
        self._unfolder = unfolder
        self._collector = collector
        self.counters = counters
        self._ghost = ghost
        self._most = most
        self.pools: dict[Type, Grammar] = {}
        self.has_grown = False  #: a pool has, so earlier steps may have more successors now
        self._kinds: dict[Grammar, set[Type]] = {}

    def _objects(self, state: State) -> list[int]:
        return [number for number, block in state.blocks.items() if _SHARES in block.cells]

    def _span(self, state: State, number: int) -> tuple[int, int]:
        return span(state, linear(state.blocks[number].cells[_SHARES]))

    def _add(self, state: State, number: int, amount: int) -> bool:
        cells = state.writable(number).cells
        shares = cells[_SHARES] = linear(cells[_SHARES]).shifted(amount)
        return state.numbers.assume(shares, 0, self._most)

    def read(self, state: State) -> bool:
        """For a state that was folded, in which widening may have lost the bounds."""
        return all(self._add(state, number, 0) for number in self._objects(state))

    # Which shares there are

    def kinds(self, block: Block) -> set[Type]:
        """The types of the shares in a predicate."""
        if not isinstance(block, PredicateInstance):
            return set()
        return self._kinds_in(block.grammar)

    def _kinds_in(self, grammar: Grammar) -> set[Type]:
        if grammar not in self._kinds:
            shared = [self._book.rules[id].shared_type() for id in grammar.rule_ids()]
            self._kinds[grammar] = {type for type in shared if type is not None}
        return self._kinds[grammar]

    def is_involved(self, state: State, block: Block) -> bool:
        """Whether a block holds a share, or may be what one stands for. Then it is no mere garbage."""
        shares = block.cells.get(_SHARES)
        return bool(self.kinds(block)) or (shares is not None and span(state, linear(shares))[1] > 0)

    def _surely_below(self, state: State, number: int) -> set[int]:
        reached: set[int] = set()
        self._collector.reach(state.blocks, [number], reached)
        return reached

    # Unfolding

    def cases(self, state: State, number: int, type: Type) -> list[State]:
        """Those in which the share at this block is a pointer to a cell."""
        if any(isinstance(b, PredicateInstance) and number in b.arguments for b in state.blocks.values()):
            raise Unbounded("a counted reference was copied, and its copies are not told apart")
        found = []
        for known in [each for each in self._objects(state) if state.blocks[each].type is type]:
            if self._span(state, known)[1] > 0 and number not in self._surely_below(state, known):
                case = state.copy()
                _redirect(case, number, known)
                found += [case] if self._add(case, known, -1) else []
        if type in self.pools:
            start = state.copy()
            start.blocks[number] = PredicateInstance(self.pools[type], number, (), [])
            found += [
                case for case in self._unfolder.cases(start, number) if self._leave_pool(case, number, type)
            ]
        return found

    def _leave_pool(self, state: State, number: int, type: Type) -> bool:
        block, key = state.writable(number), self.counters[type]
        others = block.cells[_SHARES] = state.numbers.fresh(0, self._most, True)
        count = others.plus(linear(block.cells[SURPLUS])).shifted(1)
        block.put(key, count)
        return state.numbers.assume(count, key_range(key)[0], key_range(key)[1])

    # Commands

    def check_free(self, state: State, number: int) -> None:
        if _SHARES in state.blocks[number].cells and self._span(state, number)[1] > 0:
            raise Fault("invalid-deref", "{} frees an object that may still have holders", number)

    def check_link(self, state: State, holder: int, target: int) -> None:
        """Before a pointer is stored. The target must lead to no counted object that leads to the holder."""
        blocks, objects = state.blocks, self._objects(state)
        above = [number for number in objects if holder in closure(blocks, [number])]
        if not above or (target != holder and target in self._surely_below(state, holder)):
            return
        roots, kinds = [target], set[Type]()
        while True:
            below = closure(blocks, roots)
            if not below.isdisjoint(above):
                raise Unbounded(_CYCLE)
            found = {kind for number in below for kind in self.kinds(blocks[number])}
            found.update(*[self._kinds_in(self.pools[kind]) for kind in kinds if kind in self.pools])
            if found <= kinds:
                return
            kinds |= found
            roots += [n for n in objects if blocks[n].type in kinds and self._span(state, n)[1] > 0]

    # Roots

    def hold_shared(self, state: State) -> None:
        """Before garbage is collected."""
        self._hold(state, [number for number in self._objects(state) if self._span(state, number)[0] > 0])

    def hold_for_call(self, state: State, roots: list[int]) -> None:
        """The callee must see each cell that a share of its part may stand for. None above it can be."""
        self._hold(state, [])
        local = closure(state.blocks, roots)
        shares = {number for number in local if self.kinds(state.blocks[number])}
        outside = [n for n in self._objects(state) if n not in local and self._span(state, n)[1] > 0]
        self._hold(state, [number for number in outside if not shares <= self._surely_below(state, number)])

    def _hold(self, state: State, numbers: list[int]) -> None:
        if numbers or state.blocks[self._ghost].cells:
            ghost = state.writable(self._ghost)
            ghost.cells = {key: value for key, value in ghost.cells.items() if not isinstance(value, Pointer)}
            for index, number in enumerate(numbers):
                ghost.put(cell_key(_FIRST_HELD + 8 * index, 8, False), Pointer(number, 0))

    # Folding

    def fold(self, state: State) -> None:
        self._hold(state, [])
        self._enrol(state)
        objects, pinned = self._objects(state), self._folder.pinned(state)
        holders: dict[int, list[tuple[int, int]]] = {number: [] for number in objects}
        for holder, block in state.blocks.items():
            for key, value in block.cells.items():
                if key >= 0 and isinstance(value, Pointer) and value.block in holders:
                    holders[value.block].append((holder, key))
        for number, cells in holders.items():
            self._share_out(state, number, cells, pinned)
        for number in objects:
            state.writable(number).cells[SURPLUS] = self._surplus(state, number)
        self._folder.fold(state, objects)
        named = root_blocks(state) + [target for block in state.blocks.values() for target in targets(block)]
        unnamed = [number for number in objects if number not in named]
        self._hold(state, [number for number in unnamed if not self._join_pool(state, number, named)])

    def _enrol(self, state: State) -> None:
        for number, block in list(state.blocks.items()):
            is_new = block.storage == HEAP and _SHARES not in block.cells and self._count(block) is not None
            if is_new and number not in closure(state.blocks, targets(block)):
                state.writable(number).cells[_SHARES] = _NONE

    def _count(self, block: Block) -> Linear | None:
        key = -1 if block.type is None else self.counters.get(block.type, -1)
        count = None if key < 0 else block.content(key)
        return linear(count) if isinstance(count, (int, Linear)) else None

    def _share_out(self, state: State, number: int, cells: list[tuple[int, int]], pinned: list[int]) -> None:
        """A pointer that the count does not cover is borrowed, or was given up, and gets no share."""
        is_covered = len(cells) <= self._surplus(state, number)
        registers = [value for frame in state.frames for value in frame.registers]
        is_in_use = any(isinstance(value, Pointer) and value.block == number for value in registers)
        for holder, key in cells:
            pointer, count = state.blocks[holder].cells[key], self._count(state.blocks[holder])
            assert isinstance(pointer, Pointer)
            if count is not None and state.numbers.range(state.numbers.resolve(count)) == (0, 0):
                state.writable(holder).cells[key] = pointer if is_covered else None  # The holder is ending.
            elif holder not in pinned or (is_covered and not is_in_use):
                state.writable(holder).cells[key] = self._share(state, pointer)

    def _share(self, state: State, pointer: Pointer) -> Pointer:
        type = state.blocks[pointer.block].type
        assert type is not None
        if not self._add(state, pointer.block, 1):
            raise Infeasible
        share = state.add(PredicateInstance(self._book.share(type), state.allocated, (), []))
        return Pointer(share, pointer.offset, pointer.index, pointer.bounds)

    def _surplus(self, state: State, number: int) -> int:
        block = state.writable(number)
        count = self._count(block)
        if count is not None and block.type is not None:
            low, high = state.numbers.range(
                state.numbers.resolve(count.plus(linear(block.cells[_SHARES]), -1))
            )
            if low == high and abs(low) <= _LARGEST_SURPLUS:
                block.put(self.counters[block.type], Linear(count.terms, count.constant, True))
                return low
        raise Unbounded("a count of references was not shown to follow the number of holders")

    def _join_pool(self, state: State, number: int, named: list[int]) -> bool:
        """It must own all that it points to. A predicate names its own root, so that is named twice."""
        block = state.writable(number)
        assert block.type is not None
        for target in targets(block):
            below = state.blocks[target]
            is_closed = (
                isinstance(below, PredicateInstance) and not below.arguments and named.count(target) == 2
            )
            if not is_closed and below.storage != LITERAL:
                return False
        if self._span(state, number)[0] < 1:
            raise Fault("leak", "a block may be lost")
        del block.cells[_SHARES]
        block.cells[self.counters[block.type]] = None
        grammar, old = self._folder.closed(state, number), self.pools.get(block.type)
        pool = self.pools[block.type] = grammar if old is None else self._book.union(old, grammar)
        self.has_grown = self.has_grown or pool is not old
        return True


def _redirect(state: State, share: int, number: int) -> None:
    del state.blocks[share]
    for holder, block in list(state.blocks.items()):
        for key, value in list(block.cells.items()):
            if isinstance(value, Pointer) and value.block == share:
                state.writable(holder).cells[key] = Pointer(number, value.offset, value.index, value.bounds)
