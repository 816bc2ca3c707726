# compiled: tracing
"""What the runs so far have not done, each with a change to an input that may do it.

A site is a test of an input, at one command and after one pair of calls. Its goals are to come out either way
for the first, the second and the third time in a run. A goal that no run has met anywhere comes first.
"""

from __future__ import annotations

from collections import deque
from typing import Final

from heapwright.engines.bounded.unknowns import Domains, Edit, Unknown
from heapwright.forms.commands import Command

#: The ranks of goals: new to the program, new after these calls, new within a run, and met before.
NEW: Final = 0
NEW_HERE: Final = 1
AGAIN: Final = 2
MET: Final = 3
_RANKS: Final = 12
_REPEATS: Final = 3
_PATIENCE: Final = 4
_LONG: Final = 48  # bytes


class Family:
    """Goals that are likely to lead to the same code. Each try that does not makes the others wait longer."""

    def __init__(self) -> None:
        self.misses = 0


class Goal:
    """It counts as new for as long as the `coarser` goal, which it is a case of, is open too."""

    def __init__(self, rank: int, coarser: Goal | None = None, family: Family | None = None) -> None:
        self.rank = rank
        self.coarser = coarser
        self.family = family or Family()
        self.is_met = False
        self.tries = 0
        self.edits: list[Edit] = []
        self.sequels: list[Edit] = []  #: to be tried if the edits reach new code

    def urgency(self) -> int:
        """The lower, the sooner."""
        coarser = self.coarser
        if not self.is_met and coarser is not None and not coarser.is_met and not coarser.tries:
            return coarser.urgency()
        return (
            (MET if self.is_met else self.rank) + 2 * self.tries + min(self.family.misses // _PATIENCE, MET)
        )

    @property
    def is_wanted(self) -> bool:
        return not self.edits and self.urgency() < _RANKS

    def wants(self, text: bytes) -> bool:
        """A shorter text takes the place of the one that waits, and a long one is only worth a new goal."""
        if self.edits:
            return len(text) + 1 < len(self.edits[0].text)
        return self.urgency() < (_RANKS if len(text) < _LONG else NEW_HERE)


class Site:
    def __init__(self, plain: Site | None, family: Family) -> None:
        """`plain` is the same test, after any calls."""
        self.family = Family()  #: of its cases after particular calls
        self.outcomes: list[Goal] = []  #: for false and for true, and so again for each repeat
        for index in range(2 if plain is None else 2 * _REPEATS):
            coarser = self.outcomes[index - 2] if index > 1 else plain.outcomes[index] if plain else None
            self.outcomes.append(
                Goal(NEW if plain is None else NEW_HERE if index < 2 else AGAIN, coarser, family)
            )
        #: To go on behind the end of the text, to end it here, to go round again, and to fill something up.
        self.more: Goal = Goal(NEW if plain is None else NEW_HERE, plain.more if plain else None, family)
        self.cut: Goal = Goal(NEW_HERE if plain is None else MET, plain.cut if plain else None, family)
        self.twice: Goal = Goal(NEW_HERE if plain is None else AGAIN, plain.twice if plain else None, family)
        self.full: Goal = Goal(NEW_HERE if plain is None else MET + 1, plain.full if plain else None, family)
        self.tail = b""  #: what followed, in the run that did most
        self.merit = 0

        # Of the run that passed it last
        self.run = -1
        self.passes = [0, 0]
        self.unknown: Unknown | None = None
        self.distance = 0

    def goal(self, outcome: bool) -> Goal:
        return self.outcomes[2 * min(self.passes[outcome], _REPEATS - 1) + outcome]


class Context:
    """The last two calls, and those inside the C library."""

    def __init__(self) -> None:
        self.sites: dict[Command, dict[int, Site]] = {}
        self.families: dict[Command, Family] = {}
        self.inner: dict[Command, Context] = {}
        self.calls: tuple[Command, ...] = ()
        self.plain = self  #: without the calls of the user's functions


class Frontier:
    def __init__(self, domains: Domains) -> None:
        self.domains = domains
        self.root = Context()
        self.tables: dict[Command, int] = {}  #: how many each command has made
        self._pursued = Goal(NEW)
        self._contexts: dict[tuple[Command, ...], Context] = {(): self.root}
        self._waiting: list[deque[Goal]] = [deque() for _ in range(_RANKS)]

    def inside(self, outer: Context, call: Command, is_model: bool) -> Context:
        found = outer.inner.get(call)
        if found is None:
            found = outer.inner[call] = self._context((*outer.calls[-6 if is_model else -1 :], call))
            found.plain = self._context((*outer.plain.calls[-4:], call)) if is_model else self.root
        return found

    def _context(self, calls: tuple[Command, ...]) -> Context:
        if calls not in self._contexts:
            context = self._contexts[calls] = Context()
            context.calls = calls
        return self._contexts[calls]

    def site(self, context: Context, command: Command, constant: int) -> Site:
        sites = context.sites.get(command)
        found = None if sites is None else sites.get(2 * constant)
        if found is None:
            plain = context.plain.sites.setdefault(command, {})
            family = context.plain.families.setdefault(command, Family())
            if 2 * constant + 1 not in plain:
                plain[2 * constant + 1] = Site(None, family)
            common = plain[2 * constant + 1]
            found = Site(common, common.family if len(plain) <= _PATIENCE else family)
            context.sites.setdefault(command, {})[2 * constant] = found
        return found

    def offer(self, goal: Goal, edits: list[Edit]) -> None:
        if edits and goal.edits:
            goal.edits = edits
        elif edits and goal.is_wanted:
            goal.edits = edits
            self._waiting[goal.urgency()].append(goal)

    def reward(self) -> None:
        """A run has reached new code."""
        self._pursued.family.misses = 0
        self.offer(Goal(NEW_HERE), self._pursued.sequels)
        self._pursued.sequels = []

    def take(self, most: int) -> list[Edit]:
        """Those of the most urgent goal; or none, if that has an urgency above `most`."""
        for urgency in range(min(most + 1, _RANKS)):
            waiting = self._waiting[urgency]
            while waiting:
                goal = waiting.popleft()
                if goal.urgency() <= urgency:
                    self._pursued, goal.family.misses = goal, goal.family.misses + 1
                    return _attempt(goal)
                if goal.urgency() < _RANKS:
                    self._waiting[goal.urgency()].append(goal)
        return []


def _attempt(goal: Goal) -> list[Edit]:
    edits, goal.edits = goal.edits, []
    each: Goal | None = goal
    while each is not None:
        each.tries += each is goal or not each.is_met
        each = each.coarser
    return edits
