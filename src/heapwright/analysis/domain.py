"""What an engine provides in order to have an invariant found and checked.

A state of a domain stands for a set of concrete states at one place of the program, most often a loop
head. The domain steps by its own method from one such place to the next. An invariant is a finite set of
states, its disjuncts, that covers the start and is closed under those steps.

Only `starts`, `post`, `key` and `includes` are trusted: `inductive.py` checks the result with them alone.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Protocol, TypeVar

State = TypeVar("State")


class Domain(Protocol[State]):
    def starts(self) -> Iterable[State]:
        """Covers each run from its start to the first place at which states are kept."""

    def post(self, state: State) -> Iterable[State]:
        """Covers each run from the state to the next such place. A possible fault raises `Alarm`."""

    def key(self, state: State) -> Hashable:
        """Only states with one key are compared or joined. A program must have finitely many."""

    def includes(self, big: State, small: State) -> bool:
        """For two with one key: true only if `big`, which `widen` gave, stands for all that `small` does."""

    def widen(self, old: State | None, new: State) -> State | None:
        """A state that includes both, and `old` itself if that does; or None to keep the two apart.

        Without `old`, the state that is kept for `new`. No chain of results may grow for ever.
        """

    def rank(self, state: State) -> tuple[int, ...]:
        """States of low rank are stepped first. This bears on the time taken, and on nothing else."""
