"""Looks for faulty clients. It keeps the worlds that reach new code or shapes, and extends each by a call.

Calls are drawn at random, derived from earlier ones by the frontier, or repeated towards a limit. Each
allocation and each call of the C library then fails once for each way in which it is reached.
"""

from __future__ import annotations

from collections import Counter, deque
from contextlib import suppress
from random import Random
from typing import NamedTuple

from heapwright.budget import Budget, OutOfSteps
from heapwright.clients.blame import Blame, ClientFault
from heapwright.clients.library import Library
from heapwright.clients.ownership import Kind, Outcome
from heapwright.clients.plans import Plans, edited, with_extents
from heapwright.clients.pool import Pool, is_full
from heapwright.clients.roles import GIVEN_UP, KEPT, Buffer, Content, Operation, Text
from heapwright.clients.stage import Stage, has_buffers
from heapwright.clients.worlds import Attempt, Holding, Mishap, Step, World
from heapwright.engines.bounded.clients import CallReplay
from heapwright.engines.bounded.frontier import NEW, Frontier
from heapwright.forms.commands import Branch, Command

_LONGEST_CLIENT = 300
#: How often a call is repeated in each round, where no limit is in sight.
_REPEATS = (3, 9, 18, 5, 34, 2, 140, 2)
#: How often a limit is run up to, and passed.
_MOST_APPROACHES = 3
_MOST_CALLS = 60
_MOST_FAILURES = 8
_SHORT_TEXT = 24
_EXAMINATION = 3_000_000  # steps
#: The steps in which the texts of an operation grow from nothing, before any is drawn at random.
_FIRST_STEPS = 10_000
#: A world is derived from one with at most so many more calls after the input that is changed.
_MOST_REPLAYED = 12


class GoodCall(NamedTuple):
    before: World
    step: Step
    branches: frozenset[tuple[Branch, bool]]


class Search:
    def __init__(self, library: Library, budget: Budget) -> None:
        self._library, self._random = library, Random(0)
        self.stage = Stage(library, budget)
        self.blame = Blame(library, self.stage)
        self._pool = Pool(self.blame, self.stage.globals, self._random)
        self._plans = Plans(library, self.stage, self._pool, self._random)
        #: A text with no terminator has faults of its own, so it has its own frontier.
        self._frontiers = [Frontier(self.stage.domains), Frontier(self.stage.domains)]
        self._outcomes: dict[Operation, set[tuple[Branch, bool]]] = {
            each: set() for each in library.operations
        }
        self._novel: dict[Operation, list[tuple[World, Step]]] = {each: [] for each in library.operations}
        self._tried: set[object] = set()
        self._failed: Counter[object] = Counter()
        self._approaches: Counter[Branch] = Counter()
        self._unswept: deque[tuple[World, Holding]] = (
            deque()
        )  # objects that not each operation has been given
        self._suspects: list[tuple[World, Holding]] = []  # objects that look broken
        self._shared: set[object] = set()  # the faults whose inputs other operations have been given
        #: By calls in worlds where nothing had gone wrong.
        self.reached: dict[Operation, set[Command]] = {each: set() for each in library.operations}
        self.returned: dict[Operation, list[GoodCall]] = {each: [] for each in library.operations}
        self.outcomes: dict[Operation, list[Outcome]] = {each: [] for each in library.operations}
        self._round = 0

    @property
    def faults(self) -> list[ClientFault]:
        return self.blame.faults

    def kinds(self) -> list[Kind]:
        return list(self._pool.worlds)

    def coverage(self) -> int:
        return len(set().union(*self._outcomes.values()))

    # At random

    def round(self, operations: list[Operation], tries: int) -> None:
        """An operation is tried until so many calls in a row have shown nothing new."""
        for operation in operations if self._plans.firsts else []:
            misses = calls = 0
            while misses < tries and calls < 8 * tries:
                misses, calls = 0 if self._try(operation) else misses + 1, calls + 1
            if operation.writes and (operation.held() or operation.groups) and not operation.pattern:
                self._repeat(operation, _REPEATS[self._round % len(_REPEATS)])
        while self._suspects:
            self._follow_up(*self._suspects.pop())
        self._round += 1
        self._share_faults(operations)
        self._seek_consequences()
        self.blame.review()

    def _try(self, operation: Operation) -> bool:
        novel, random, plain = self._novel[operation], self._random, operation.plain()
        if novel and plain and random.randrange(2):
            world, step = novel[max(random.randrange(len(novel)), random.randrange(len(novel)))]
            texts = [role for role in plain if isinstance(role, Text | Buffer | Content)]
            role = random.choice(texts if texts and random.randrange(3) else plain)
            return self._extend(world, self._plans.redrawn(world, step, [role]))[1]
        planned = self._plans.plan(operation)
        if planned is not None and not novel:  # The frontier builds the shortest texts out of nothing.
            roles = [role for role, value in planned[1].arguments.items() if isinstance(value, bytes)]
            empty = planned[1]._replace(arguments=planned[1].arguments | dict.fromkeys(roles, b""))
            if roles:
                self._extend(planned[0], with_extents(empty, roles))
                self.explore([operation], NEW, _FIRST_STEPS)
        return planned is not None and self._extend(*planned)[1]

    # By coverage

    def explore(self, operations: list[Operation], urgency: int, steps: int) -> None:
        """Pursues goals up to this urgency, and gives new objects to the operations."""
        wanted, budget, swept = set(operations), self.stage.budget, 0
        start = budget.steps
        while start - budget.steps < steps:
            if self._unswept and 3 * swept <= start - budget.steps:
                swept += self._sweep(operations)
            elif not sum(self._pursue(frontier, urgency, wanted) for frontier in self._frontiers):
                if not self._unswept:
                    return
                swept += self._sweep(operations)

    def _pursue(self, frontier: Frontier, urgency: int, wanted: set[Operation]) -> bool:
        edits = frontier.take(urgency)
        for start, steps in filter(None, map(edited, edits)):
            last, world = steps[-1].operation, start
            key = (start, *((step.operation, *step.arguments.items()) for step in steps))
            if (
                key not in self._tried
                and len(steps) <= _MOST_REPLAYED
                and (last in wanted or last.made() or last.writes)
            ):
                self._tried.add(key)
                for step in steps:
                    after = self._extend(world, step)[0].onward
                    if after is None:
                        break
                    world = after
        return bool(edits)

    def _sweep(self, operations: list[Operation]) -> int:
        """Gives the steps that it took."""
        before, first = self.stage.budget.steps, self._unswept.popleft()
        self.stage.budget.spend(10)
        takers = [each for each in operations if any(first[1].kind.suits(role) for role in each.held())]
        for operation in takers * (1 + 2 * is_full(*first)) if not self.blame.is_spoilt(first[0]) else []:
            if planned := self._plans.plan(operation, first):
                attempt, is_novel = self._extend(*planned)
                if attempt.onward is not None and operation.writes and (is_novel or is_full(*first)):
                    self._release(attempt.onward, first[1])
        return before - self.stage.budget.steps

    def _share_faults(self, operations: list[Operation]) -> None:
        """The text that makes one function fail is tried in the others that reach the same line."""
        for fault in self.faults.copy():
            last = fault.world.steps[-1]
            texts = [value for value in last.arguments.values() if isinstance(value, bytes) and value]
            for operation in operations if texts else []:
                if (operation, fault.place) not in self._shared and self._library.passes(
                    operation, fault.place
                ):
                    self._shared.add((operation, fault.place))
                    roles = [role for role in operation.plain() if isinstance(role, Text | Buffer | Content)]
                    for role, text in [(role, text) for role in roles for text in texts] * 2:
                        if planned := self._plans.plan(operation):
                            world, step = planned
                            step = with_extents(
                                step._replace(arguments=step.arguments | {role: text}), [role]
                            )
                            self._extend(world, step._replace(failing=last.failing))

    def _seek_consequences(self) -> None:
        """A call that is known to break an object may do worse than it has been seen to."""
        for fault in [each for each in self.faults if each.is_indirect and not each.world.failures]:
            if (fault.operation, fault.broken) not in self._shared:
                self._shared.add((fault.operation, fault.broken))
                broken = fault.world.history()[fault.culprit + 1]
                released = [after for holding in broken.holdings for after in self._release(broken, holding)]
                for world in (broken, *released):
                    for holding in world.holdings:
                        for operation in self._takers(holding):
                            if planned := self._plans.plan(operation, (world, holding)):
                                self._extend(*planned)

    # Towards a limit

    def _repeat(self, operation: Operation, times: int) -> None:
        """For as long as the object grows or shrinks, and further where a count nears a limit."""
        planned, samples = self._plans.plan(operation), self._plans.samples
        if planned is None:
            return
        (world, step), distances, misses, count = planned, dict[Branch, int](), 0, 0
        is_counting = self._random.randrange(4) > 0
        while count < times and misses < 3 and len(world.steps) < _LONGEST_CLIENT:
            attempt, count = self._extend(world, step)[0], count + 1
            if attempt.onward is None or attempt.replay is None:
                misses += 1
            else:
                ahead = self._calls_to_limit(operation, distances, attempt.replay)
                misses = 0 if ahead or _weight(attempt.onward) != _weight(world) else misses + 1
                world, distances, times = attempt.onward, attempt.replay.distances, max(times, count + ahead)
                if (
                    count > _REPEATS[4]
                    and not ahead
                    and not any(self._is_one_sided(operation, each) for each in distances)
                ):
                    return
            again = self._plans.again(world, step)
            if again is None:
                return
            if is_counting and not misses:
                step = with_extents(samples.numbered(again, count), operation.plain())
            else:
                step = self._plans.redrawn(world, again, operation.plain())

    def _is_one_sided(self, operation: Operation, branch: Branch) -> bool:
        outcomes = self._outcomes[operation]
        return (
            not {(branch, False), (branch, True)} <= outcomes
            or 0 < self._approaches[branch] < _MOST_APPROACHES
        )

    def _calls_to_limit(self, operation: Operation, before: dict[Branch, int], replay: CallReplay) -> int:
        """For the nearest limit that the last call has come nearer to, and a few more. 0 if there is none."""
        found = []
        for branch, distance in replay.distances.items():
            step = before.get(branch, 0) - distance
            if (
                step > 0
                and distance // step < _LONGEST_CLIENT
                and self._approaches[branch] < _MOST_APPROACHES
            ):
                self._approaches[branch] += distance < step or (
                    distance == step and branch not in self._approaches
                )
                found.append(distance // step + 4)
        return min(found, default=0)

    # One call

    def _extend(self, world: World, step: Step) -> tuple[Attempt, bool]:
        """Also whether anything was new."""
        operation, is_plain = step.operation, step.failing < 0
        frontier = self._frontiers[has_buffers(world, step)] if is_plain else None
        attempt = self.stage.attempt(world, step, frontier)
        replay, after = attempt.replay, attempt.world
        if replay is None:
            return attempt, False
        is_novel = not replay.outcomes <= self._outcomes[operation] or not self._novel[operation]
        self._outcomes[operation] |= replay.outcomes
        if is_plain:
            replay.conclude(is_novel)
            self._novel[operation] += [(world, step)] * is_novel
            texts = (value for value in step.arguments.values() if is_novel and isinstance(value, bytes))
            self._plans.samples.known += [text for text in texts if 0 < len(text) < _SHORT_TEXT]
        if is_novel and not self.blame.is_tainted(world):
            self.reached[operation] |= replay.reached
        for mishap in attempt.mishaps:
            assert after is not None
            self._examine(after, mishap)
        if after is not None and attempt.outcome is not None and not attempt.has_stopped:
            if (
                is_plain
                and not attempt.mishaps
                and not self.blame.is_tainted(after)
                and (is_novel or len(self.returned[operation]) < _MOST_CALLS)
            ):
                self.returned[operation].append(GoodCall(world, after.steps[-1], frozenset(replay.outcomes)))
            self.outcomes[operation] += [attempt.outcome] * is_novel
            is_novel |= self._keep(world, after, is_novel) and len(after.steps) < 8
        if is_plain and operation not in self.blame.careless:
            self._make_fail(world, step, replay, is_novel)
        return attempt, is_novel

    def _examine(self, world: World, mishap: Mishap) -> None:
        """Its steps are limited, but are not the search's: many faults must not end that early."""
        budget = self.stage.budget
        steps, budget.steps = budget.steps, _EXAMINATION
        with suppress(OutOfSteps):
            self.blame.examine(world, mishap)
        budget.steps = steps

    def _keep(self, before: World, world: World, is_novel: bool) -> bool:
        step, pool = world.steps[-1], self._pool
        suspects = self.blame.observe(world)
        for holding in world.holdings if suspects and step.failing < 0 else []:
            self._suspects += [(world, holding)] * (
                holding.variables[0] in suspects and not holding.kind.owners
            )
        kept = pool.keep(world, is_novel and step.failing < 0)
        for holding in kept or []:
            if step.failing < 0:
                self._unswept += [(world, holding)] * (is_novel or world.dangles or is_full(world, holding))
            elif holding not in before.holdings or pool.shape(before, holding) != pool.shape(world, holding):
                self._follow_up(world, holding)
        return kept is not None

    def _make_fail(self, world: World, step: Step, replay: CallReplay, is_novel: bool) -> None:
        """A call that did something new may have more to clean up, so its last chances are taken again."""
        seen, count = Counter[object](), len(replay.chances)
        for number, chance in enumerate(replay.chances):
            key = (
                step.operation,
                chance,
                seen[chance],
                *(value is None for value in step.arguments.values()),
            )
            seen[chance] = min(seen[chance] + 1, 2)
            is_cheap = replay.steps < _FIRST_STEPS or not seen[chance] - 1
            if is_cheap and self._failed[key] < (
                _MOST_FAILURES if is_novel and (count - number < 3 or not number) else 1
            ):
                self._failed[key] += 1
                self._extend(world, step._replace(failing=number))

    def _follow_up(self, world: World, holding: Holding) -> None:
        """The last call may have broken the object. A client may repeat that call, and then make others."""
        step = world.steps[-1]
        again = self._plans.again(world, step)
        onward: World | None = world
        for _ in range(3):
            if again is not None and onward is not None:
                onward = self._extend(onward, again)[0].onward
        for operation in self._takers(holding):
            if self.blame.is_spoilt(world):
                return
            if not operation.pattern and (planned := self._plans.plan(operation, (world, holding))):
                after = self._extend(*planned)[0].onward
                if after is not None and operation.writes and step.failing < 0:
                    self._release(after, holding)

    def _takers(self, holding: Holding) -> list[Operation]:
        operations = (each for each in self._library.operations if len(each.held()) == 1)
        return [operation for operation in operations if holding.kind.suits(operation.held()[0])]

    def _release(self, world: World, holding: Holding) -> list[World]:
        enders = filter(self._library.may_end, self._takers(holding) if holding in world.holdings else [])
        plans = (self._plans.plan(operation, (world, holding)) for operation in enders)
        return [after for planned in plans if planned and (after := self._extend(*planned)[0].onward)]


def _weight(world: World) -> int:
    blocks = world.state.blocks.values()
    return sum(1 + len(block.cells) for block in blocks if block.alive and not _is_argument(block.origin))


def _is_argument(origin: Command | None) -> bool:
    return (
        origin is not None
        and not origin.position.file
        and origin.target is not None
        and origin.target.name in (KEPT, GIVEN_UP)
    )
