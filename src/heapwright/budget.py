"""Limits on one attempt: the input's deadline, and a count of steps that does not depend on load."""

from __future__ import annotations

from time import monotonic

from heapwright.result import GaveUp

UNLIMITED = 1 << 60


class OutOfTime(GaveUp):
    #: In this process. Most are caught, so only this tells that the clock had a say in a result.
    occurrences = 0

    def __init__(self, seconds: float) -> None:
        OutOfTime.occurrences += 1
        super().__init__(f"the time limit of {seconds:g} s was reached; a larger --timeout may help")


class OutOfSteps(GaveUp):
    """The attempt used its share. It can be tried again with a larger one."""


class Budget:
    __slots__ = ("seconds", "deadline", "steps")

    def __init__(self, seconds: float, steps: int = UNLIMITED) -> None:
        self.seconds = seconds
        self.deadline = monotonic() + seconds
        self.steps = steps

    def spend(self, steps: int = 1) -> None:
        """A step is about the work of one command on one small state."""
        self.steps -= steps
        if self.steps < 0:
            raise OutOfSteps("the step budget is spent")
        if monotonic() > self.deadline:
            raise OutOfTime(self.seconds)

    def share(self, steps: int) -> Budget:
        """A budget of so many steps, with the same deadline."""
        part = Budget(self.seconds, steps)
        part.deadline = self.deadline
        return part

    def seconds_left(self) -> float:
        return max(0.0, self.deadline - monotonic())
