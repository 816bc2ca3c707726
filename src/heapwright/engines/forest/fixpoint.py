# compiled: forest
"""The abstract fixpoint: one collapsed forest for each skeleton, which grows until no image adds a rule."""

from __future__ import annotations

from heapq import heappop, heappush

from heapwright.engines.forest.collapsing import Collapser
from heapwright.engines.forest.forests import Forest
from heapwright.engines.forest.machine import Machine
from heapwright.engines.forest.orders import joined


class Fixpoint:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.forests: dict[object, Forest] = {}
        self.images = 0
        self._collapser = Collapser(machine.alphabet)
        self._has_begun = False
        #: Forests with few cut-points come first: what they gain flows into all the others.
        self._queue: list[tuple[int, int, object]] = []
        self._queued: set[object] = set()
        self._turn = 0

    def solve(self) -> None:
        """It can be interrupted by the budget, and then called again."""
        if not self._has_begun:
            self._absorb(self.machine.post(None))
            self._has_begun = True
        while self._queue:
            skeleton = self._queue[0][2]
            arrived = self.machine.post(self.forests[skeleton])
            heappop(self._queue)
            self._queued.remove(skeleton)
            self._absorb(arrived)

    def _absorb(self, arrived: list[Forest]) -> None:
        self.images += len(arrived)
        for forest in arrived:
            skeleton = forest.skeleton()
            old = self.forests.get(skeleton)
            if old is None:
                languages = [self._collapser.collapse(tree.language) for tree in forest.trees]
                relations = forest.relations
            else:
                before = [tree.language for tree in old.trees]
                languages = [
                    self._collapser.widen(before[n], tree.language) for n, tree in enumerate(forest.trees)
                ]
                relations = joined(old.relations, forest.relations)
                if languages == before and relations == old.relations:
                    continue
            self.forests[skeleton] = forest.widened(languages, relations)
            if skeleton not in self._queued:
                self._queued.add(skeleton)
                self._turn += 1
                heappush(
                    self._queue, (sum([4 + len(tree.names) for tree in forest.trees]), self._turn, skeleton)
                )
