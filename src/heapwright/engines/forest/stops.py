"""The reasons for stopping that are special to forest automata."""

from __future__ import annotations

from heapwright.analysis.stops import Restart, Unbounded
from heapwright.analysis.task import Alarm


class TooManyCutPoints(Unbounded):
    def __init__(self) -> None:
        super().__init__("the heap has more cut-points than boxes can hide")


class KeyOverwritten(Restart):
    """A key is written while a label inside a tree speaks of it."""


class ExactAlarm(Alarm):
    """A run that no abstraction has touched has the fault, so no finer precision can help."""
