"""Reads a faulty client: shortens it, finds the call to blame, and decides whether that can be misuse."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from heapwright.clients.library import Library
from heapwright.clients.regularities import regularities
from heapwright.clients.roles import Buffer, Held, Number, Operation, Role, Text
from heapwright.clients.worlds import Attempt, Stage, Step, Variable, World, renumbered
from heapwright.forms.types import Type
from heapwright.result import Position
from heapwright.semantics.access import Fault

_MOST_RUNS = 150
_MOST_FAULTS = 3  #: of one kind and place, in one function
#: A fact is taken for an invariant if so many calls in ten that change an object have kept it.
_USUAL = 8


class ClientFault(NamedTuple):
    world: World  #: it ends with the call that has the fault
    fault: Fault
    place: Position
    culprit: int  #: the number of the step that is to blame
    broken: str  #: what that step has made untrue, if it is not the last
    is_certain: bool  #: it is no misuse

    @property
    def operation(self) -> Operation:
        return self.world.steps[self.culprit].operation

    @property
    def is_indirect(self) -> bool:
        return self.culprit + 1 < len(self.world.steps)


class Blame:
    def __init__(self, library: Library, stage: Stage) -> None:
        self._library, self._stage = library, stage
        self.faults: list[ClientFault] = []
        self.careless: set[Operation] = set()  #: they break an object when an allocation fails
        self.breakers: set[Operation] = set()
        #: The calls that had a fault of their own, and those that broke an object, each with the world before.
        self.bad_calls: dict[Operation, list[tuple[World, Step]]] = {}
        self._attempts: list[tuple[Attempt, bool]] = []  # each shortened, and whether it is no misuse
        self._repeats: list[tuple[World, Step]] = []  # further calls that have met a known fault
        self._seen: Counter[object] = Counter()
        self._held: Counter[tuple[Type, str]] = Counter()
        self._observed: Counter[tuple[Type, str]] = Counter()
        self._broken: set[tuple[Type, str]] = set()
        self._facts: dict[World, dict[tuple[object, Type, str], bool]] = {}

    def _facts_of(self, world: World) -> dict[tuple[object, Type, str], bool]:
        if world not in self._facts:
            facts = self._facts[world] = {}
            for kind, (variable, *_) in world.holdings[-3:]:
                if variable is not None and isinstance(kind.content, Type) and not kind.owners:
                    found = regularities(world.state, world.values[variable], kind.content, self._library.interface.habits)
                    facts |= {(variable, kind.content, fact): holds for fact, holds in found.items()}
        return self._facts[world]

    def observe(self, world: World) -> None:
        if world.steps[-1].operation.writes and len(self._facts) < 2000 and not self.is_tainted(world):
            before = self._facts_of(world.before) if world.before else {}
            for fact, holds in self._facts_of(world).items():
                if before.get(fact):
                    self._observed[fact[1:]] += 1
                    self._held[fact[1:]] += holds

    def is_tainted(self, world: World) -> bool:
        """Whether its objects may have been broken."""
        return world.dangles or any(step.failing >= 0 for step in world.steps) or self.is_spoilt(world)

    def is_spoilt(self, world: World) -> bool:
        """Whether a call has broken them in a way that is known."""
        if any(step.failing >= 0 and step.operation in self.careless for step in world.steps):
            return True
        if not any(step.operation in self.breakers for step in world.steps):
            return False
        return world.dangles or any(not holds and fact[1:] in self._broken for fact, holds in self._facts_of(world).items())

    def examine(self, attempt: Attempt) -> None:
        world, fault = attempt.world, attempt.fault
        assert world is not None and fault is not None and world.before is not None
        if "invalid pointer" in fault.message or self.is_spoilt(world.before):
            return  # The library has taken a payload for an address; or the cause is known.
        step, earlier = world.steps[-1], world.steps[:-1]
        history = frozenset(each.operation for each in earlier if each.failing >= 0)
        key = (fault.id, attempt.place, step.operation, step.failing >= 0, history, world.before.dangles)
        self._seen[key] += 1
        known = (each for each in self.faults if (each.operation, each.place) == (step.operation, attempt.place))
        is_own = any(not each.is_indirect and not history and each.world.steps[-1].failing < 0 for each in known)
        if is_own and step.failing < 0 and len(calls := self.bad_calls.setdefault(step.operation, [])) < 60:
            calls.append((world.before, step))
            self._repeats.append((world.before, step))
        if self._seen[key] <= _MOST_FAULTS and not (self._seen[key] > 1 and any(f.is_certain and f.place == attempt.place and f.world.steps[-1].operation is step.operation for f in self.faults)):
            short = self._shortened(attempt)
            self._attempts.append((short, self._is_certain(short)))
            self._record(*self._attempts[-1])

    def review(self) -> None:
        """Lays the blame again, now that more is known of what usually holds."""
        self.faults.clear()
        self.breakers.clear()
        self.bad_calls, self._broken = {}, set()
        for attempt, is_certain in self._attempts:
            self._record(attempt, is_certain)
        for world, step in self._repeats:
            if step.operation in self.bad_calls and not self.is_spoilt(world):
                self.bad_calls[step.operation].append((world, step))

    def _is_certain(self, attempt: Attempt) -> bool:
        world, fault = attempt.world, attempt.fault
        assert world is not None and fault is not None
        has_failure = any(step.failing >= 0 for step in world.steps)
        return (fault.id == "leak" or has_failure or self._is_in_content(attempt)) and not _is_doubtful(world)

    def _run(self, first: World, steps: list[Step | None]) -> Attempt:
        """None stands for a step that is left out. The run ends early if a step cannot be taken."""
        numbers: dict[int, int] = {}
        attempt = Attempt(first)
        for number, step in enumerate(steps):
            moved = None if step is None else renumbered(step, numbers)
            if moved is None and number + 1 < len(steps):
                continue
            if moved is None or attempt.world is None or attempt.fault is not None:
                return Attempt(None)
            numbers[number] = len(numbers)
            attempt = self._stage.attempt(attempt.world, moved)
        return attempt

    def _shortened(self, attempt: Attempt) -> Attempt:
        world, fault = attempt.world, attempt.fault
        assert world is not None and fault is not None
        first, runs = _first(world), 0

        def improve(steps: list[Step | None]) -> bool:
            nonlocal attempt, runs
            runs += len(steps)
            other = self._run(first, steps) if runs < _MOST_RUNS * 8 else Attempt(None)
            if other.fault is None or (other.fault.id, other.place) != (fault.id, attempt.place):
                return False
            attempt = other
            return True

        def current() -> list[Step | None]:
            return list(attempt.world.steps) if attempt.world else []

        for number in reversed(range(len(world.steps))):
            if (step := current()[number]) and step.failing >= 0:
                improve([*current()[:number], step._replace(failing=-1), *current()[number + 1 :]])
        length = max(len(world.steps) // 2, 1)
        while length:
            end = len(current()) - 1
            while end > 0:
                start = max(end - length, 0)
                improve([*current()[:start], *[None] * (end - start), *current()[end:]])
                end = min(start, len(current()) - 1)
            length //= 2
        for number in reversed(range(len(current()))):
            for role in list(step.arguments) if (step := current()[number]) else []:
                while (step := current()[number]) and any(
                    improve([*current()[:number], each, *current()[number + 1 :]]) for each in _simpler(step, role)
                ):
                    pass
        return attempt

    def _record(self, attempt: Attempt, is_certain: bool) -> None:
        world, fault = attempt.world, attempt.fault
        assert world is not None and fault is not None
        culprit, broken = self._culprit(world, fault)
        found = ClientFault(world, fault, attempt.place, culprit, broken, is_certain)
        step = world.steps[culprit]
        if found.is_indirect:
            (self.careless if step.failing >= 0 else self.breakers).add(step.operation)
        before = next(each for each in _history(world) if len(each.steps) == culprit)
        self.bad_calls.setdefault(step.operation, []).append((before, step))
        if not any((f.operation, f.fault.id, f.place, f.is_certain) == (step.operation, fault.id, attempt.place, is_certain) for f in self.faults):
            self.faults.append(found)

    def _culprit(self, world: World, fault: Fault) -> tuple[int, str]:
        """The call after which something that had held is false, and stays so."""
        last, worlds = len(world.steps) - 1, _history(world)[1:-1]
        breaks: list[tuple[int, tuple[object, Type, str]]] = []
        for fact, holds in self._facts_of(worlds[-1]).items() if worlds else ():
            held = [number for number, each in enumerate(worlds) if self._facts_of(each).get(fact, True)]
            is_usual = 10 * self._held[fact[1:]] >= _USUAL * self._observed[fact[1:]] and self._held[fact[1:]] > 3
            if not holds and is_usual:
                breaks.append((held[-1] + 1 if held else 0, fact))
        failed = [number for number, step in enumerate(world.steps) if step.failing >= 0]
        if failed:
            facts = [fact[2] for number, fact in breaks if number == failed[0]]
            return failed[0], facts[0] if facts else ""
        if worlds and worlds[-1].dangles and fault.block >= 0 and not worlds[-1].state.blocks.get(fault.block, _ALIVE).alive:
            whole = [number for number, each in enumerate(worlds) if not each.dangles]
            return whole[-1] + 1 if whole else 0, "no pointer in it dangles"
        if breaks:
            number, fact = min(breaks, key=lambda each: (each[0], each[1][2]))
            self._broken.add(fact[1:])
            return number, fact[2]
        return last, ""

    def _is_in_content(self, attempt: Attempt) -> bool:
        """Whether the call gets through with other bytes in its strings, and was given room for what it writes."""
        world, fault = attempt.world, attempt.fault
        assert world is not None and fault is not None and world.before is not None
        step = world.steps[-1]
        block = world.state.blocks.get(fault.block)
        if fault.id == "assertion" or (block and self._library.is_clients(block.origin) and "writes" in fault.message):
            return False
        has_choices = any(isinstance(role, Number) and not _is_extent(step.operation, role) for role in step.arguments)
        if None in step.arguments.values() or step.operation.held() and has_choices:
            return False
        for role, content in step.arguments.items():
            if isinstance(role, Text | Buffer) and isinstance(content, bytes):
                others = [byte * len(content) for byte in (b"a", b"1", b" ")]
                others += [b"a", b"1"] if isinstance(role, Text) and not has_choices else []
                for other in [each for each in others if each != content]:
                    again = self._stage.attempt(world.before, Step(step.operation, step.arguments | {role: other}))
                    if again.world is not None and again.fault is None:
                        return True
        return False


class _Alive:
    alive = True


_ALIVE = _Alive()


def _is_extent(operation: Operation, number: Number) -> bool:
    extents = (role.extent for role in operation.all_roles() if isinstance(role, Buffer))
    return any(extent is not None and number.origin in extent.numbers for extent in extents)


def _is_doubtful(world: World) -> bool:
    """Whether the client has taken a liberty that the rules allow, but that few libraries mean to."""
    for before, step in zip(_history(world), world.steps, strict=False):
        for role, argument in step.arguments.items():
            if isinstance(role, Held) and isinstance(argument, Variable):
                source = world.steps[argument.step].operation
                is_walked = bool(source.pattern) and source.result is not None
                is_placed = any(other.content is not role.content for other in role.containers)
                is_shared = any(each.variables[0] == argument and each.kind.owners and not each.kind.is_lent for each in before.holdings)
                is_loose = is_walked or bool(role.containers) or (is_shared and role.content.reaches_itself())
                if is_loose and step.operation.writes and not is_placed:
                    return True
    return False


def _simpler(step: Step, role: Role) -> list[Step]:
    value = step.arguments[role]
    options: list[object] = []
    if isinstance(value, bytes) and isinstance(role, Text):
        cuts = [n for n in dict.fromkeys((len(value) // 2, len(value) // 8, 1)) if 0 < n <= len(value)]
        options = [part for cut in cuts for part in (value[:-cut], value[cut:])]
        options += [value[:n] + value[n + 1 :] for n in range(1, len(value) - 1)] if len(value) < 12 else []
    elif isinstance(role, Number) and isinstance(value, int) and role.type.precision == 0:
        options = [n for n in (1, value // 2) if role.low <= n <= role.high and 0 < abs(n) < abs(value)]
    return [step._replace(arguments=step.arguments | {role: each}) for each in options]  # type: ignore[dict-item]


def _history(world: World) -> list[World]:
    """From the first on."""
    worlds = [world]
    while worlds[-1].before is not None:
        worlds.append(worlds[-1].before)
    return worlds[::-1]


def _first(world: World) -> World:
    return _history(world)[0]
