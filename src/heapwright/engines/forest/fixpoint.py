# compiled: forest
"""The abstract fixpoint: one collapsed forest for each skeleton, which grows until no image adds a rule."""

from __future__ import annotations

from heapwright.engines.forest.collapsing import Collapser
from heapwright.engines.forest.forests import Forest
from heapwright.engines.forest.machine import Machine
from heapwright.engines.forest.orders import joined
from heapwright.result import GaveUp


class Fixpoint:
    def __init__(self, machine: Machine, most_images: int | None) -> None:
        self._most_images = most_images
        self.machine = machine
        self.forests: dict[object, Forest] = {}
        self.images = 0
        self._collapser = Collapser(machine.alphabet)
        self._has_begun = False
        self._queue: dict[object, None] = {}

    def solve(self) -> None:
        """It can be interrupted by the budget, and then called again."""
        if not self._has_begun:
            self._absorb(self.machine.post(None))
            self._has_begun = True
        while self._queue:
            skeleton = next(iter(self._queue))
            arrived = self.machine.post(self.forests[skeleton])
            del self._queue[skeleton]
            self._absorb(arrived)

    def _absorb(self, arrived: list[Forest]) -> None:
        self.images += len(arrived)
        if self._most_images is not None and self.images > self._most_images:
            raise GaveUp("the forests grow too large")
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
            self._queue[skeleton] = None
