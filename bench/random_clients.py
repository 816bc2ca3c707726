"""Draws long legitimate clients of a module, with the tool's own client builder and none of its search.

The builder runs each call as it is drawn, to learn what the client then holds. A call that it cannot follow,
or that fails in a function that is not proved, is left out. A failure in a proved function ends a client.
"""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from modules import Judged, Module

from heapwright.budget import Budget
from heapwright.clients.c_library import CLibrary
from heapwright.clients.c_text import ClientText
from heapwright.clients.library import Library
from heapwright.clients.roles import Held, Operation, Unusable
from heapwright.clients.samples import Samples
from heapwright.clients.stage import Stage
from heapwright.clients.worlds import Attempt, Step, World, renumbered
from heapwright.frontends.acsl import reader as acsl
from heapwright.frontends.c.reader import read

_TRIES = 5  # for each call that is wanted
_SECONDS = 3600


class Call(NamedTuple):
    function: str
    failing: int  #: the number of the allocation that fails, or -1
    answers: tuple[int, ...]  #: of its callbacks


class Client(NamedTuple):
    text: str  #: C with a `main`, whose callbacks ask `client_answer`
    calls: list[Call]
    summary: str
    is_faulty: bool  #: by the tool's own interpreter


def library_of(module: Module, functions: dict[str, Judged]) -> Library:
    """Each stated `requires` is pasted above its function, so that the clients keep it."""
    path, options = str(module.file), module.options()
    lines = module.file.read_text(errors="replace").split("\n")
    for name, function in read(path, options).functions.items():
        if name in functions and functions[name].requires:
            line = function.position.line - 1
            line -= lines[line].startswith(name)  # Its type stands on the line before.
            lines[line] = f"/*@ requires client: {functions[name].requires}; */ {lines[line]}"
    program = read(path, options, "\n".join(lines))
    library, stated = CLibrary(program, True), acsl.read(program).of_clients
    for operation in library.operations:
        operation.requires = [clause.term for clause in stated.get(operation.name, ())]
    return library


def _failing(step: Step) -> int:
    """The number of its allocation that fails, or -1. A native run makes no other call fail."""
    what, _, number = step.failed.partition(" ")
    return int(number) - 1 if what == "allocation" else -1


class RandomClients:
    def __init__(self, library: Library, proved: set[str], random: Random) -> None:
        self._library, self._proved, self._random = library, proved, random
        self._stage, self._samples = Stage(library, Budget(_SECONDS)), Samples(library, random)
        self.crashes: list[str] = []  #: of the builder itself

    def draw(self, length: int) -> Iterator[Client]:
        """One client of up to this length, and a short one for each proved function that fails on the way."""
        random, operations = self._random, self._library.operations
        first = world = self._stage.first(random.random() < 0.5)
        if world is None or not operations:
            return
        # Each client has its own favourites, so that some let an object grow large.
        weights = [random.choice((0.05, 1, 1, 8)) * (3 if each.writes else 1) for each in operations]
        failures, suspects = random.choice((0, 0.1, 0.3)), set()
        for _ in range(_TRIES * length):
            step = self._step(world, random.choices(operations, weights)[0])
            attempt = self._attempt(world, step)
            if attempt.replay and attempt.replay.failures and random.random() < failures:
                failing = random.randrange(len(attempt.replay.failures))
                failed = self._attempt(world, step._replace(failing=failing))
                attempt = failed if failed.world and _failing(failed.world.steps[-1]) >= 0 else attempt
            if attempt.world and not attempt.mishaps:
                world = attempt.world
            elif attempt.world and step.operation.name in self._proved - suspects:
                suspects.add(step.operation.name)
                yield self._client(self._shortened(first, attempt.world), True)
            if len(world.steps) == length:
                break
        yield self._client(world, False)

    def _step(self, world: World, operation: Operation) -> Step | None:
        random, arguments = self._random, {}
        if len(world.holdings) > 3 and not operation.held() and operation.made() and random.randrange(8):
            return None  # A few large objects show more than many empty ones.
        for role in operation.all_roles():
            if not isinstance(role, Held):
                arguments[role] = self._samples.draw(operation, role, [random.randrange(20)])
                continue
            held = [each.variables[0] for each in world.holdings if each.kind.suits(role)]
            if role.is_optional and random.randrange(16) == 0:
                arguments[role] = None
            elif held:
                arguments[role] = random.choice((held[-1], random.choice(held)))
            else:
                return None
        return Step(operation, arguments)

    def _attempt(self, world: World, step: Step | None) -> Attempt:
        try:
            return Attempt(None) if step is None else self._stage.attempt(world, step)
        except Unusable:
            return Attempt(None)
        except LookupError as error:
            earlier = ClientText(self._library, world.steps).calls
            self.crashes.append(f"{error!r} in {step.operation.name}, after {'; '.join(earlier)}")
            return Attempt(None)

    def _shortened(self, first: World, faulty: World) -> World:
        for left_out in reversed(range(len(faulty.steps) - 1)):
            kept = [number for number in range(len(faulty.steps)) if number != left_out]
            numbers, attempt = {old: new for new, old in enumerate(kept)}, Attempt(first)
            for number in kept:
                if attempt.world is None or attempt.mishaps:
                    break
                attempt = self._attempt(attempt.world, renumbered(faulty.steps[number], numbers))
            else:
                faulty = attempt.world if attempt.world and attempt.mishaps else faulty
        return faulty

    def _client(self, world: World, is_faulty: bool) -> Client:
        text = ClientText(self._library, world.steps)
        calls = [
            Call(step.operation.name, _failing(step), step.inputs)
            for step in world.steps
            if not step.operation.pattern
        ]
        return Client(text.program(True), calls, text.summary(), is_faulty)
