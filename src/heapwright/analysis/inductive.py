"""The separate pass: an invariant is inductive if it covers the start and each successor of its states.

It has no worklist and never widens, so a slip in either of those cannot end in a proof.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Generic, TypeVar

from heapwright.analysis.domain import Domain
from heapwright.analysis.fixpoint import Disjunct, Invariant
from heapwright.result import GaveUp

State = TypeVar("State")


class NotInductive(GaveUp):
    """The separate pass refused an invariant. The fault is the engine's, and not the program's."""

    def __init__(self) -> None:
        super().__init__("the invariant that was found is not inductive")


def covering(domain: Domain[State], invariant: Invariant[State], state: State) -> Disjunct[State]:
    for disjunct in invariant.by_key.get(domain.key(state), ()):
        if invariant.disjuncts[disjunct.index] is disjunct and domain.includes(disjunct.state, state):
            return disjunct
    raise NotInductive


class Check(Generic[State]):
    """`run` raises `NotInductive`. After a spent budget it can be called again, and goes on."""

    def __init__(self, domain: Domain[State], invariant: Invariant[State]) -> None:
        self._domain = domain
        self._invariant = invariant
        #: The indices of the disjuncts that cover the starts, and the successors of each disjunct.
        self.initial: list[int] | None = None
        self.successors: list[list[int]] = []

    def run(self) -> None:
        if self.initial is None:
            self.initial = self._covering(self._domain.starts())
        disjuncts = self._invariant.disjuncts
        while len(self.successors) < len(disjuncts):
            self.successors.append(self._covering(self._domain.post(disjuncts[len(self.successors)].state)))

    def _covering(self, states: Iterable[State]) -> list[int]:
        return [covering(self._domain, self._invariant, state).index for state in states]
