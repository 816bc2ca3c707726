"""Looks for faulty clients. It keeps the worlds that reach new code or shapes, and extends each by a call.

Each allocation of a call that did something new is then made to fail, one at a time.
"""

from __future__ import annotations

from random import Random
from typing import NamedTuple

from heapwright.budget import Budget
from heapwright.clients.blame import Blame, ClientFault
from heapwright.clients.interface import struct_at
from heapwright.clients.library import Library
from heapwright.clients.ownership import Kind, Outcome, in_binding_order, reach
from heapwright.clients.roles import Buffer, Held, Operation, Role, Text, members
from heapwright.clients.samples import Samples
from heapwright.clients.worlds import (
    Argument,
    Attempt,
    Holding,
    Stage,
    Step,
    Variable,
    World,
    read,
    renumbered,
)
from heapwright.forms.commands import Branch, Command
from heapwright.forms.types import INTEGER, Type
from heapwright.semantics.memory import Pointer

_MOST_WORLDS = 60  #: of one kind
_LONGEST_CLIENT = 90
_REPEATS = (3, 9, 18, 5, 34, 2)
_MOST_FAILURES = 3  #: at each end of a call's allocations
_MOST_CALLS = 60


class GoodCall(NamedTuple):
    before: World
    step: Step
    branches: frozenset[tuple[Branch, bool]]


class Search:
    def __init__(self, library: Library, budget: Budget) -> None:
        self._library, self._random = library, Random(0)
        self.stage = Stage(library, budget)
        self._samples = Samples(library, self._random)
        self.blame = Blame(library, self.stage)
        modes = (False, True)[: 2 - library.interface.habits.orders_answers()]
        self._firsts = [world for mode in modes if (world := self.stage.first(mode))]
        self._pool: dict[Kind, list[tuple[World, Holding]]] = {}
        self._settings: list[World] = []  # in which globals have changed
        self._shapes: set[object] = set()
        self._outcomes: dict[Operation, set[tuple[Branch, bool]]] = {
            each: set() for each in library.operations
        }
        self._novel: dict[Operation, list[tuple[World, Step]]] = {each: [] for each in library.operations}
        #: By calls in worlds where nothing had gone wrong.
        self.reached: dict[Operation, set[Command]] = {each: set() for each in library.operations}
        self.returned: dict[Operation, list[GoodCall]] = {each: [] for each in library.operations}
        self.outcomes: dict[Operation, list[Outcome]] = {each: [] for each in library.operations}
        self._round = 0

    @property
    def faults(self) -> list[ClientFault]:
        return self.blame.faults

    def kinds(self) -> list[Kind]:
        return list(self._pool)

    def round(self, operations: list[Operation], tries: int) -> None:
        """An operation is tried until so many calls in a row have shown nothing new."""
        for operation in operations if self._firsts else []:
            has_text = any(isinstance(role, Text | Buffer) for role in operation.all_roles())
            misses = calls = 0
            while (
                misses < tries * (3 if has_text and len(self._outcomes[operation]) > 12 else 1)
                and calls < 20 * tries
            ):
                misses, calls = 0 if self._try(operation) else misses + 1, calls + 1
            if operation.writes and operation.held() and not operation.pattern:
                self._repeat(operation, _REPEATS[self._round % len(_REPEATS)])
        self._round += 1
        self.blame.review()

    def _try(self, operation: Operation) -> bool:
        novel, random = self._novel[operation], self._random
        plain = [role for role in operation.all_roles() if not isinstance(role, Held)]
        if novel and plain and random.randrange(2):
            world, step = novel[max(random.randrange(len(novel)), random.randrange(len(novel)))]
            texts = [role for role in plain if isinstance(role, Text | Buffer)]
            role = random.choice(texts if texts and random.randrange(3) else plain)
            return self._extend(world, self._redrawn(world, step, [role]))[1]
        planned = self._plan(operation)
        return planned is not None and self._extend(*planned)[1]

    def _redrawn(self, world: World, step: Step, roles: list[Role]) -> Step:
        operation, arguments = step.operation, step.arguments.copy()
        objects = [
            (role, world.values.get(each))
            for role, each in arguments.items()
            if isinstance(role, Held) and isinstance(each, Variable)
        ]
        numbers = (
            read(world.state, value, field.offset, field.type)
            for role, value in objects
            for field in members(role.content)[:24]
            if field.type.kind == INTEGER
        )
        sizes = [number for number in numbers if isinstance(number, int) and 0 <= number < 4096]
        for role in roles:
            arguments[role] = self._samples.draw(operation, role, sizes, arguments.get(role))
        for role in roles:  # A buffer has the size of its content, unless that is drawn too.
            content = arguments[role]
            extent = role.extent if isinstance(role, Buffer) else None
            if isinstance(content, bytes) and extent is not None and len(extent.numbers) == 1:
                number = operation.numbers().get(next(iter(extent.numbers)))
                if number is not None:
                    arguments[number] = min(max(-(-len(content) // extent.scale), number.low), number.high)
        return Step(operation, arguments)

    def _plan(self, operation: Operation) -> tuple[World, Step] | None:
        random, arguments = self._random, dict[Role, Argument]()
        world: World | None = None
        for role in in_binding_order(operation.held(), self.kinds()):
            kinds = [kind for kind, worlds in self._pool.items() if kind.suits(role) and worlds]
            if role in arguments:
                continue
            if role.is_optional and (not kinds or random.randrange(10) == 0):
                arguments[role] = None
                continue
            if not kinds:
                return None
            worlds = self._pool[random.choice(kinds)]
            source, holding = worlds[
                random.randrange(len(worlds))
                if random.randrange(3)
                else random.randrange(min(4, len(worlds)))
            ]
            shift = 0 if world is None else len(world.steps)
            world = source if world is None else self._joined(world, source)
            if world is None:
                return None
            variables = [each and Variable(each.step + shift, each.output) for each in holding.variables]
            arguments[role] = variables[0]
            for other in role.containers:
                if other.content in holding.kind.owners and other not in arguments:
                    arguments[other] = variables[1 + holding.kind.owners.index(other.content)]
        if world is None:
            world = random.choice(
                self._settings
                if operation.groups and self._settings and random.randrange(2)
                else self._firsts
            )
        plain = [role for role in operation.all_roles() if not isinstance(role, Held)]
        return world, self._redrawn(world, Step(operation, arguments), plain)

    def _joined(self, world: World, other: World) -> World | None:
        """The calls of the other, made after those of the first."""
        numbers = {number: number + len(world.steps) for number in range(len(other.steps))}
        if len(world.steps) + len(other.steps) > _LONGEST_CLIENT // 2:
            return None
        for step in other.steps:
            moved = renumbered(step, numbers)
            attempt = Attempt(None) if moved is None else self.stage.attempt(world, moved)
            if attempt.world is None or attempt.fault is not None:
                return None
            world = attempt.world
        return world

    def _repeat(self, operation: Operation, times: int) -> None:
        """For as long as the object grows, as a table must before it is rebuilt."""
        planned = self._plan(operation)
        if planned is None:
            return
        world, step = planned
        misses = 0
        for _ in range(times):
            after = self._extend(world, step)[0]
            misses = 0 if after is not None and _weight(after) > _weight(world) else misses + 1
            world = after or world
            if misses > 2 or len(world.steps) > _LONGEST_CLIENT:
                return
            again = self._again(world, step)
            if again is None:
                return
            step = self._redrawn(
                world, again, [role for role in operation.all_roles() if not isinstance(role, Held)]
            )

    def _again(self, world: World, step: Step) -> Step | None:
        """With whatever has taken the place of an object."""
        arguments = step.arguments.copy()
        for role in step.operation.held():
            held = [each.variables[0] for each in world.holdings if each.kind.suits(role)]
            if arguments[role] not in held:
                free = [each for each in held if each not in arguments.values()]
                if not free:
                    return None
                arguments[role] = free[-1]
        return Step(step.operation, arguments)

    def _extend(self, world: World, step: Step) -> tuple[World | None, bool]:
        """Also whether anything was new."""
        attempt, operation = self.stage.attempt(world, step), step.operation
        replay, after = attempt.replay, attempt.world
        if replay is None:
            return None, False
        is_novel = not replay.outcomes <= self._outcomes[operation] or not self._novel[operation]
        self._outcomes[operation] |= replay.outcomes
        if is_novel and step.failing < 0:
            self._novel[operation].append((world, step))
        if not self.blame.is_tainted(world):
            self.reached[operation] |= replay.reached
        if attempt.fault is not None:
            self.blame.examine(attempt)
            after = None
        elif after is not None and attempt.outcome is not None:
            if (
                step.failing < 0
                and not self.blame.is_tainted(after)
                and (is_novel or len(self.returned[operation]) < _MOST_CALLS)
            ):
                self.returned[operation].append(GoodCall(world, after.steps[-1], frozenset(replay.outcomes)))
            self.outcomes[operation] += [attempt.outcome] * is_novel
            self.blame.observe(after)
            is_kept = self._keep(after, is_novel and step.failing < 0)
            if (
                step.failing >= 0
                and is_kept
                and _shapes(after, self.stage.globals) != _shapes(world, self.stage.globals)
            ):
                self._follow_up(after, step)
            is_novel |= is_kept and len(after.steps) < 8
        if step.failing < 0 and (is_novel or self._round == 0) and operation not in self.blame.careless:
            count = len(replay.failures)
            for failing in [n for n in range(count) if n < _MOST_FAILURES or count - n <= _MOST_FAILURES]:
                self._extend(world, step._replace(failing=failing))
        return after, is_novel

    def _follow_up(self, world: World, step: Step) -> None:
        """A failed call has changed an object. A client may repeat that call, and then make others."""
        again = self._again(world, step)
        onward: World | None = world
        for _ in range(3):
            if again is not None and onward is not None:
                onward = self._extend(onward, again)[0]
        holding = world.holdings[-1] if world.holdings else None
        for operation in self._library.operations if holding is not None else []:
            roles = operation.held()
            if step.operation in self.blame.careless or holding is None:
                return
            if len(roles) == 1 and holding.kind.suits(roles[0]) and not operation.pattern:
                plain = [role for role in operation.all_roles() if role not in roles]
                self._extend(
                    world, self._redrawn(world, Step(operation, {roles[0]: holding.variables[0]}), plain)
                )

    def _keep(self, world: World, is_novel: bool) -> bool:
        step, is_kept = world.steps[-1], False
        if len(world.steps) > _LONGEST_CLIENT or self.blame.is_spoilt(world):
            return False
        earlier = world.before.holdings if world.before is not None else []
        for holding, shape in zip(world.holdings, _shapes(world, self.stage.globals), strict=True):
            if holding in earlier and holding.variables[0] not in step.arguments.values():
                continue
            worlds = self._pool.setdefault(holding.kind, [])
            worlds[:] = (
                [each for each in worlds if not self.blame.is_spoilt(each[0])]
                if len(worlds) >= _MOST_WORLDS
                else worlds
            )
            if (shape, world.equates) not in self._shapes or (is_novel and step.operation.writes):
                self._shapes.add((shape, world.equates))
                if len(worlds) >= _MOST_WORLDS:
                    del worlds[self._random.randrange(_MOST_WORLDS // 4, len(worlds))]
                worlds.append((world, holding))
                is_kept = True
        if step.operation.groups and step.operation.writes and len(self._settings) < _MOST_WORLDS:
            numbers = [variable.index for group in step.operation.groups for variable in group]
            shape = tuple(
                _cells(world, number)
                for number in sorted(reach(world.state, numbers, self.stage.globals))[:6]
            )
            if shape not in self._shapes:
                self._shapes.add(shape)
                self._settings.append(world)
                is_kept = True
        return is_kept


def _coarse(value: object) -> object:
    if isinstance(value, int):
        return value if -1 <= value <= 4 else min(abs(value).bit_length(), 8) + 2
    return isinstance(value, Pointer) or getattr(value, "name", None)


def _cells(world: World, number: int) -> tuple[object, ...]:
    block = world.state.blocks[number]
    return (
        block.alive,
        *((key, _coarse(value)) for key, value in sorted(block.cells.items())[:16] if key & 63 > 3),
    )


def _shapes(world: World, globals: int) -> list[object]:
    """Of each object: its own fields and its number of blocks, roughly."""
    found: list[object] = []
    for kind, variables in world.holdings:
        values = [world.values[each] for each in variables if each is not None]
        blocks = reach(world.state, [value.block for value in values], globals)
        is_whole = all(world.state.blocks[number].alive for number in blocks)
        heads = [value.block for value in values]
        for field in kind.content.fields if isinstance(kind.content, Type) and not kind.owners else []:
            inner, part = struct_at(field.type), read(world.state, values[0], field.offset, field.type)
            heads += (
                [part.block] if inner and not inner.reaches_itself() and isinstance(part, Pointer) else []
            )
        found.append((kind, _coarse(len(blocks)), is_whole, *(_cells(world, number) for number in heads)))
    return found


def _weight(world: World) -> int:
    return sum(
        1 + len(block.cells)
        for block in world.state.blocks.values()
        if block.alive and not _is_argument(block.origin)
    )


def _is_argument(origin: Command | None) -> bool:
    return (
        origin is not None
        and not origin.position.file
        and origin.target is not None
        and bool(origin.target.name)
    )
