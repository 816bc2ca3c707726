"""Why an analysis stops short of a proof. The reason is the class of the exception, and never its sentence.

    `Alarm`          an abstract run has a fault, which may be spurious (`task.py`)
    `Unbounded`      the states grow or multiply, and this abstraction will not bound them
    `NotModelled`    a run reaches a construct that is beyond the engine; a plain `GaveUp` means the same
    `Restart`        the engine has learnt something that outdates the states that it has found
    `OutOfSteps`     the share of the budget is spent, and the analysis can go on later (`budget.py`)
    `NotInductive`   the separate pass refused the invariant (`inductive.py`)

Subclasses carry what the choice of the next precision needs. They must stay out of compiled modules, as mypyc
lays out a subclass of a plain exception wrongly.
"""

from __future__ import annotations

from heapwright.analysis.task import Alarm
from heapwright.result import GaveUp


class Unbounded(GaveUp):
    pass


class ManyCutpoints(Unbounded):
    """A finer frame may bound them."""


class NotModelled(GaveUp):
    pass


class Restart(GaveUp):
    def __init__(self, reason: str = "the analysis has to start again") -> None:
        super().__init__(reason)


def most_telling(stops: list[GaveUp]) -> GaveUp:
    """What to show of several attempts: the alarm of the most precise one, or else the first plain cause."""
    alarms = [stop for stop in stops if isinstance(stop, Alarm)]
    return alarms[-1] if alarms else min(stops, key=lambda stop: isinstance(stop, Restart | Unbounded))
