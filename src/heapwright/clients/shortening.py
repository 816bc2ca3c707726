"""Makes a faulty client as short and as plain as it can be, with the same fault at the same place."""

from __future__ import annotations

from collections.abc import Iterator

from heapwright.clients.roles import Content, Number, Role, Text
from heapwright.clients.stage import Stage
from heapwright.clients.worlds import Argument, Attempt, Mishap, Step, World, renumbered

_SHORT_TEXT = 12


class Shortening:
    def __init__(self, stage: Stage, world: World, mishap: Mishap, steps: int) -> None:
        self._stage, self.world, self.mishap = stage, world, mishap
        self._last_step = stage.budget.steps - steps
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
    def _steps(self) -> tuple[Step, ...]:
        return self.world.steps

    def _replace(self, start: int, end: int, steps: list[Step | None]) -> bool:
        """None stands for a step that is left out, and so is any later one that needs it."""
        numbers = {number: number for number in range(start)}
        attempt, rest = Attempt(self.world.history()[start]), [*steps, *self._steps[end:]]
        is_due = self._stage.budget.steps > self._last_step
        for number, step in enumerate(rest if is_due else [], start):
            moved = None if step is None else renumbered(step, numbers)
            if moved is None and number + 1 < start + len(rest):
                continue
            if moved is None or attempt.onward is None:
                return False
            numbers[number] = len(numbers)
            attempt = self._stage.attempt(attempt.onward, moved)
        same = [each for each in attempt.mishaps if each.key == self.mishap.key]
        if same and attempt.world is not None:
            self.world, self.mishap = attempt.world, same[0]
        return bool(same)


def _simpler(step: Step, role: Role) -> Iterator[Step]:
    value, options = step.arguments[role], list[Argument]()
    if isinstance(value, bytes) and (
        isinstance(role, Content) or (isinstance(role, Text) and role.extent is None)
    ):
        cuts = [
            count for count in dict.fromkeys((len(value) // 2, len(value) // 8, 1)) if 0 < count <= len(value)
        ]
        options += [part for cut in cuts for part in (value[:-cut], value[cut:])]
        options += [value[:at] + value[at + 1 :] for at in range(1, min(len(value) - 1, _SHORT_TEXT))]
    elif isinstance(role, Number) and isinstance(value, int) and not role.type.precision:
        smaller = (1, value // 2, value - 1 if 0 < value < 64 else 0)
        options += [each for each in smaller if role.low <= each <= role.high and 0 < abs(each) < abs(value)]
    return (step._replace(arguments=step.arguments | {role: option}) for option in options)
