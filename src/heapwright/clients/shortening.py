"""Makes a faulty client as short and as plain as it can be, with the same fault at the same place."""

from __future__ import annotations

from collections.abc import Iterator

from heapwright.clients.roles import Number, Role, Text
from heapwright.clients.worlds import Argument, Attempt, Stage, Step, World, renumbered

_MOST_CALLS = 1000
_SHORT_TEXT = 12


class Shortening:
    def __init__(self, stage: Stage, attempt: Attempt) -> None:
        self._stage, self.attempt, self._calls = stage, attempt, 0
        for number in reversed(range(len(self._steps))):
            if self._steps[number].failing >= 0:
                self._replace(number, number + 1, [self._steps[number]._replace(failing=-1)])
        length = max(len(self._steps) // 2, 1)
        while length:
            end = len(self._steps) - 1
            while end > 0:
                start = max(end - length, 0)
                self._replace(start, end, [None] * (end - start))
                end = min(start, len(self._steps) - 1)
            length //= 2
        for number in reversed(range(len(self._steps))):
            for role in list(self._steps[number].arguments):
                while any(
                    self._replace(number, number + 1, [each]) for each in _simpler(self._steps[number], role)
                ):
                    pass

    @property
    def _world(self) -> World:
        assert self.attempt.world is not None
        return self.attempt.world

    @property
    def _steps(self) -> tuple[Step, ...]:
        return self._world.steps

    def _replace(self, start: int, end: int, steps: list[Step | None]) -> bool:
        """None stands for a step that is left out, and so is any later one that needs it."""
        numbers = {number: number for number in range(start)}
        attempt, rest = Attempt(self._world.history()[start]), [*steps, *self._steps[end:]]
        self._calls += len(rest)
        for number, step in enumerate(rest if self._calls < _MOST_CALLS else [], start):
            moved = None if step is None else renumbered(step, numbers)
            if moved is None and number + 1 < start + len(rest):
                continue
            if moved is None or attempt.world is None or attempt.fault is not None:
                return False
            numbers[number] = len(numbers)
            attempt = self._stage.attempt(attempt.world, moved)
        old, new = self.attempt.fault, attempt.fault
        is_same = (
            old is not None and new is not None and (old.id, self.attempt.place) == (new.id, attempt.place)
        )
        self.attempt = attempt if is_same else self.attempt
        return is_same


def _simpler(step: Step, role: Role) -> Iterator[Step]:
    value, options = step.arguments[role], list[Argument]()
    if isinstance(value, bytes) and isinstance(role, Text) and role.extent is None:
        cuts = [
            count for count in dict.fromkeys((len(value) // 2, len(value) // 8, 1)) if 0 < count <= len(value)
        ]
        options += [part for cut in cuts for part in (value[:-cut], value[cut:])]
        options += [value[:at] + value[at + 1 :] for at in range(1, min(len(value) - 1, _SHORT_TEXT))]
    elif isinstance(role, Number) and isinstance(value, int) and not role.type.precision:
        smaller = (1, value // 2, value - 1 if 0 < value < 64 else 0)
        options += [each for each in smaller if role.low <= each <= role.high and 0 < abs(each) < abs(value)]
    return (step._replace(arguments=step.arguments | {role: option}) for option in options)
