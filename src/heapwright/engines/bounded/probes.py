# compiled: heap
"""How a probe, one long run of the search, makes its choices.

A probe has a number of `rounds`. It stays in each loop for about that long, picks lengths of about that
size, and at each case split keeps to one case for that long. So it finds the faults that need a word of 16
letters, or 256 equal bytes, which runs in order of their number of choices would never reach.
"""

from __future__ import annotations

from typing import Final

from heapwright.forms.commands import Branch, Command
from heapwright.forms.expressions import Binary, Constant
from heapwright.forms.program import Program

_LEAST_LIMIT: Final = 6
_GREATEST_LIMIT: Final = 1100


class Probe:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._limits: list[int] | None = None
        self._seed = 1
        self._visits: dict[Branch, int] = {}
        self._habits: dict[object, tuple[int, int]] = {}  # the case that is taken, and how often still
        self.count = 0
        self.rounds = 0  #: 0 outside probes
        self.has_habits = False

    def begin(self) -> None:
        """2, 4, 2, 8, 2, 4, 2, 16 rounds and so on: short probes are many, and long ones come in time."""
        self.count += 1
        self.rounds = 2 * (self.count & -self.count)
        self.has_habits = self.random(2) == 0
        self._visits, self._habits = {}, {}
        if self.has_habits and self.count % 2:
            if self._limits is None:
                self._limits = _limits(self._program)
            reached = [limit for limit in self._limits if limit <= 16 * self.count]
            self.rounds = reached[self.random(len(reached))] + 2 if reached else self.rounds

    def random(self, count: int) -> int:
        self._seed = (self._seed * 1103515245 + 12345) & 0x7FFFFFFF
        return (self._seed >> 12) % count

    def fails(self) -> bool:
        """Whether an allocation does."""
        return self.count % 3 == 0 and self.random(4 * self.rounds) == 0

    def stays(self, command: Branch) -> bool:
        """Each loop gets its rounds once or twice; after that it is cut short, as inner loops must be."""
        visits = self._visits[command] = self._visits.get(command, 0) + 1
        return self.random(self.rounds + 1 if visits < 3 * self.rounds else 3) != 0

    def number(self, low: int, high: int) -> int:
        """Mostly near `low`, or near 0 if `low` is far below it."""
        start = min(0, high) if low < -_GREATEST_LIMIT else low
        kind = self.random(4)
        step = self.rounds if kind < 2 else self.random(self.rounds + 1 if kind == 2 else 3)
        return min(start + step, high)

    def case(self, split: tuple[Command, ...], count: int) -> int:
        """Which of the cases of a split to follow."""
        if not self.has_habits:
            return self.random(count)
        case, left = self._habits.get(split, (0, 0))
        if not left:
            case, left = self.random(count), self.rounds if split not in self._habits else 1
        self._habits[split] = (case, left - 1)
        return case

    def correct(self, split: tuple[Command, ...], case: int) -> None:
        """The case that was taken here ended the run, so this one becomes the habit."""
        if self.has_habits and split:
            self._habits[split] = (case, self._habits[split][1])


def _limits(program: Program) -> list[int]:
    """The constants with which the user's code compares a number."""
    found: set[int] = set()
    for function in program.functions.values():
        for command in () if function.is_model else function.code:
            condition = command.condition if isinstance(command, Branch) else None
            if isinstance(condition, Binary) and condition.operator not in ("==", "!="):
                found.update([part.value for part in condition.operands() if isinstance(part, Constant)])
    return sorted([limit for limit in found if _LEAST_LIMIT <= limit <= _GREATEST_LIMIT])
