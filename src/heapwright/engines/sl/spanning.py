# compiled: sl
"""Decides which pointers lead to children and which lead back, so that equal heaps fold alike."""

from __future__ import annotations

from typing import Final

from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.rules import is_real, key_of_role
from heapwright.semantics.memory import Block, Pointer

_LAST: Final = 1 << 30


class Reoriented(Exception):
    """A field proved to lead back. What was folded so far must be folded again."""


class Orientation:
    """Of two fields that point at each other the one that is read more leads forward, or else the first.

    A field that pairs with several others leads back, whatever the counts say.
    """

    def __init__(self, loads: dict[tuple[object, int], int]) -> None:
        self._loads = loads
        self._partners: dict[tuple[object, int], set[int]] = {}
        self._back: set[tuple[object, int]] = set()

    def rank(self, size: object, key: int) -> int:
        return key + _LAST if (size, key) in self._back else key - (self._loads.get((size, key), 0) << 20)

    def leads_back(self, size: object, key: int) -> bool:
        """Whether the field has been seen to answer another."""
        if (size, key) in self._back:
            return True
        pairs = self._partners.items()
        return any(key in later and field[0] == size and field not in self._back for field, later in pairs)

    def branches(self, size: object) -> bool:
        """Whether a struct of this size has several links to its own kind that do not lead back."""
        return len([key for own, key in self._loads if own == size and not self.leads_back(size, key)]) > 1

    def lead_back(self, size: object, key: int) -> None:
        self._back.add((size, key))

    def learn(self, blocks: dict[int, Block]) -> None:
        for number, block in blocks.items():
            for key, value in block.cells.items():
                if key >= 0 and isinstance(value, Pointer) and value.block != number:
                    other = blocks[value.block]
                    for answer, back in other.cells.items():
                        if answer >= 0 and isinstance(back, Pointer) and back.block == number:
                            size = block.size
                            if other.size == size and self.rank(size, answer) > self.rank(size, key):
                                self._pair(size, key, answer)

    def _pair(self, size: object, key: int, later: int) -> None:
        partners = self._partners.setdefault((size, key), set())
        partners.add(later)
        if len(partners) > 1 and (size, key) not in self._back:
            self._back.add((size, key))
            raise Reoriented


class Spanning:
    """A depth-first forest over cells and predicates, each known by its root."""

    def __init__(self, blocks: dict[int, Block], pinned: list[int], orientation: Orientation) -> None:
        self._blocks = blocks
        self._orientation = orientation
        self._seen = set(pinned)
        self._backward: list[tuple[int, int]] = []
        self.parents: dict[int, int] = {}
        self.order: list[int] = []
        for number in pinned:
            self._visit(number)
        for holder, target in self._backward:
            self._enter_backward(holder, target, holder in pinned)

    def _enter_backward(self, holder: int, target: int, is_pinned: bool) -> None:
        block = self._blocks[target]
        root = block.root if isinstance(block, PredicateInstance) else target
        if root in self._seen:
            return
        self._seen.add(root)
        if holder in self.parents and root == target:
            self.parents[root] = holder
        elif holder not in self.parents and not is_pinned:
            self.parents[holder] = root
        self.order.append(root)
        self._visit(root)

    def _size(self, block: Block) -> object:
        return block.grammar.size if isinstance(block, PredicateInstance) else block.size

    def _links(self, block: Block) -> list[tuple[int, int]]:
        """The rank and the target of each real pointer that leaves it."""
        size = self._size(block)
        if isinstance(block, PredicateInstance):
            signature = block.grammar.signature
            return [
                (self._orientation.rank(size, key_of_role(code)), block.arguments[i])
                for i, code in enumerate(signature)
                if is_real(code) and not code & 1
            ]
        return [
            (self._orientation.rank(size, key), value.block)
            for key, value in block.cells.items()
            if key >= 0 and isinstance(value, Pointer)
        ]

    def _visit(self, number: int) -> None:
        block = self._blocks[number]
        for rank, target in sorted(self._links(block)):
            if target in self._seen:
                continue
            other = self._blocks[target]
            is_inside = isinstance(other, PredicateInstance) and other.root != target
            if is_inside or (self._size(other) == self._size(block) and self._answers(other, block, rank)):
                self._backward.append((number, target))
            else:
                self._seen.add(target)
                self.parents[target] = number
                self.order.append(target)
                self._visit(target)

    def _answers(self, other: Block, block: Block, rank: int) -> bool:
        return any(earlier < rank and self._blocks[target] is block for earlier, target in self._links(other))
