"""Which goals of a contract are proved, over all the attempts of one engine.

Each attempt that succeeds has a checked invariant of its own, so what any of them proves stays proved.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from heapwright.analysis.task import Task
from heapwright.forms.obligation import Goal
from heapwright.result import Part


class Verdicts:
    def __init__(self, goals: Iterable[Goal]) -> None:
        self._goals = list(goals)
        self._doubts = {goal.name: "" for goal in self._goals}

    @staticmethod
    def of(task: Task) -> Verdicts:
        return Verdicts(task.obligation.goals if task.obligation else ())

    def open(self) -> list[Goal]:
        return [goal for goal in self._goals if goal.name in self._doubts]

    def record(self, doubts: Mapping[str, str]) -> None:
        """An attempt has proved every goal but those named here, each with the reason."""
        self._doubts = {name: doubts[name] for name in self._doubts if name in doubts}

    def parts(self) -> tuple[Part, ...]:
        doubts = self._doubts
        return tuple(goal.part(goal.name not in doubts, doubts.get(goal.name, "")) for goal in self._goals)
