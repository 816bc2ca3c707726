"""Chooses the arguments of a call: objects from the pool, and numbers and texts that suit them."""

from __future__ import annotations

from random import Random

from heapwright.clients.library import Library
from heapwright.clients.ownership import in_binding_order
from heapwright.clients.pool import Pool, numbers_in
from heapwright.clients.roles import Buffer, Content, Operation, Payload, Role, Text
from heapwright.clients.samples import Samples
from heapwright.clients.stage import Stage
from heapwright.clients.worlds import Argument, Attempt, Holding, Source, Step, Variable, World, renumbered
from heapwright.engines.bounded.unknowns import Edit

_LONGEST_JOIN = 45  # calls
#: Of the calls before, so many are looked at for a key that may be in an object.
_REMEMBERED = 12


class Plans:
    def __init__(self, library: Library, stage: Stage, pool: Pool, random: Random) -> None:
        self._stage, self._pool, self._random = stage, pool, random
        self.samples = Samples(library, random)
        modes = (False, True)[: 2 - library.interface.habits.orders_answers()]
        self.firsts = [world for mode in modes if (world := stage.first(mode))]

    def plan(
        self, operation: Operation, first: tuple[World, Holding] | None = None
    ) -> tuple[World, Step] | None:
        """The `first` object is passed for the first parameter that it suits."""
        random, pool, arguments = self._random, self._pool, dict[Role, Argument]()
        world: World | None = None
        roles = in_binding_order(operation.held(), list(pool.worlds))
        for role in sorted(roles, key=lambda role: first is not None and not first[1].kind.suits(role)):
            kinds = [kind for kind, worlds in pool.worlds.items() if kind.suits(role) and worlds]
            if role in arguments:
                continue
            if first is None and role.is_optional and (not kinds or random.randrange(10) == 0):
                arguments[role] = None
                continue
            if not kinds:
                return None
            (source, holding), first = first or pool.draw(random.choice(kinds)), None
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
            is_set = operation.groups and pool.settings and random.randrange(3)
            world = random.choice(pool.settings if is_set else self.firsts)
        return world, self.redrawn(world, Step(operation, arguments), operation.plain())

    def _joined(self, world: World, other: World) -> World | None:
        """The calls of the other, made after those of the first."""
        numbers = {number: number + len(world.steps) for number in range(len(other.steps))}
        if len(world.steps) + len(other.steps) > _LONGEST_JOIN:
            return None
        for step in other.steps:
            moved = renumbered(step, numbers)
            attempt = Attempt(None) if moved is None else self._stage.attempt(world, moved)
            if attempt.onward is None:
                return None
            world = attempt.onward
        return world

    def redrawn(self, world: World, step: Step, roles: list[Role]) -> Step:
        operation, arguments = step.operation, step.arguments.copy()
        objects = [(role, arguments[role]) for role in operation.held()]
        sizes = [
            number
            for role, each in objects
            if isinstance(each, Variable)
            for number in numbers_in(world, world.values.get(each), role.content)
            if 0 <= number < 4096
        ]
        for role in roles:
            known = self._earlier(world, role) if objects or operation.groups else []
            is_known = known and self._random.randrange(3) == 0
            arguments[role] = (
                self._random.choice(known)
                if is_known
                else self.samples.draw(operation, role, sizes, arguments.get(role))
            )
        return with_extents(Step(operation, arguments), roles)

    def _earlier(self, world: World, role: Role) -> list[Argument]:
        """The keys that an object may hold."""
        steps = world.steps[-_REMEMBERED:] if isinstance(role, Payload | Text | Buffer) else ()
        passed = (each for step in steps for each in step.arguments.items())
        return [value for other, value in passed if type(other) is type(role) and value is not None]

    def again(self, world: World, step: Step) -> Step | None:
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


def with_extents(step: Step, roles: list[Role]) -> Step:
    """Each of these that is a buffer has the size of its content."""
    arguments = step.arguments.copy()
    for role in roles:
        content, extent = arguments[role], role.extent if isinstance(role, Buffer) else None
        if isinstance(content, bytes) and extent is not None and len(extent.numbers) == 1:
            number = step.operation.numbers().get(next(iter(extent.numbers)))
            if number is not None:
                arguments[number] = min(max(-(-len(content) // extent.scale), number.low), number.high)
    return Step(step.operation, arguments, step.failing)


def edited(edit: Edit) -> tuple[World, list[Step]] | None:
    """The world before the call whose input it changes, and the calls from there on."""
    if not isinstance(edit.origin, tuple) or not isinstance(edit.source, Source):
        return None
    (world, last), (number, role, element) = edit.origin, edit.source
    steps = [Step(*step[:3]) for step in (*world.steps[number:], last)]
    old, text = (
        steps[0].arguments[role],
        edit.text if isinstance(role, Buffer | Content) else edit.text.partition(b"\0")[0],
    )
    new: Argument = text if edit.number is None else edit.number
    if isinstance(old, tuple):
        new = (*old[:element], text, *old[element + 1 :])
    if new == old:
        return None
    steps[0] = with_extents(steps[0]._replace(arguments=steps[0].arguments | {role: new}), [role])
    while len(world.steps) > number:
        world = world.before
    return world, steps
