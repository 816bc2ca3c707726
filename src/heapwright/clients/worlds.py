"""A client with fixed arguments: its calls so far, the state that they have left, and what it holds there."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from heapwright.clients.calls import Output
from heapwright.clients.ownership import Bundle, Kind, Outcome
from heapwright.clients.roles import (
    Operation,
    Role,
)
from heapwright.engines.bounded.clients import CallReplay
from heapwright.forms.commands import Command
from heapwright.forms.types import Type
from heapwright.result import Position
from heapwright.semantics.access import Fault
from heapwright.semantics.memory import Pointer, State, key_of
from heapwright.semantics.supply import Reading
from heapwright.semantics.witness import Witness


@dataclass(frozen=True, slots=True, order=True)
class Variable:
    """One of the outputs of one step."""

    step: int
    output: int


#: An object is a `Variable`, memory is bytes or a list of them, NULL is None, and any other pointer is True.
Argument = Variable | bytes | tuple[bytes, ...] | int | None


class Step(NamedTuple):
    operation: Operation
    arguments: dict[Role, Argument]
    failing: int = -1  #: which of its allocations and calls of the C library fails

    # What came of it
    outputs: tuple[Output, ...] = ()
    stale: tuple[Variable, ...] = ()  #: before the call
    dropped: tuple[Variable, ...] = ()  #: after it
    inputs: tuple[int, ...] = ()
    failures: tuple[int, ...] = ()
    failed: str = ""  #: what has, such as "allocation 2"
    dangling: int = -1  #: the output that points to a block that has ended


class Source(NamedTuple):
    """One input of a client."""

    step: int
    role: Role
    element: int = -1  #: of an array of strings


class Holding(NamedTuple):
    kind: Kind
    variables: tuple[Variable | None, ...]


class World:
    def __init__(self, state: State, equates: bool) -> None:
        self.state = state
        self.equates = equates  #: whether callbacks test for equality, or order
        self.steps: tuple[Step, ...] = ()
        self.values: dict[Variable, Pointer] = {}
        self.holdings: list[Holding] = []
        self.before: World | None = None
        self.dangles = False
        self.files: dict[int, Reading] = {}  #: what was last read of each
        self.operations: frozenset[Operation] = frozenset()  #: of its steps
        self.failures: frozenset[Operation] = frozenset()  #: those in which something was made to fail
        self.lapses: frozenset[str] = frozenset()  #: the messages of the faults after which it has gone on
        self.lost: list[int] = []  #: the blocks that its last call has
        self.leaks = 0  #: those of them that no other leads to
        self.births: dict[int, tuple[Command, ...]] = {}  #: of the blocks of its last call
        self.has_buffers = False  #: some call was given bytes with no terminator

    def bundle(self, holding: Holding) -> Bundle:
        values = tuple(None if each is None else self.values[each] for each in holding.variables)
        return Bundle(holding.kind, values)

    def history(self) -> list[World]:
        """From the first on."""
        worlds = [self]
        while (earlier := worlds[-1].before) is not None:
            worlds.append(earlier)
        return worlds[::-1]

    def witness(self) -> Witness:
        inputs = tuple(number for step in self.steps for number in step.inputs)
        return Witness(inputs, tuple(number for step in self.steps for number in step.failures))


class Mishap(NamedTuple):
    """A fault of a call. `cause` tells apart those at one place: leaks by who allocates and holds the block,
    and others by whether they meet a live block, one that has ended, or none.
    """

    fault: Fault
    place: Position
    cause: object = None

    @property
    def key(self) -> object:
        return (self.fault.id, self.place, self.cause)


class Attempt(NamedTuple):
    """`world` ends with the call. Unless it `has_stopped`, it is None if no client may go on from there.

    A run goes on after a leak, and after NULL with a size of 0. It stops at any other fault.
    """

    world: World | None
    replay: CallReplay | None = None
    mishaps: tuple[Mishap, ...] = ()
    has_stopped: bool = False
    outcome: Outcome | None = None

    @property
    def onward(self) -> World | None:
        return None if self.has_stopped else self.world


def read(state: State, pointer: object, offset: int, type: Type) -> object:
    """What is known to be there without a conversion, or None."""
    if not isinstance(pointer, Pointer):
        return None
    block = state.blocks[pointer.block]
    return block.cells.get(key_of(pointer.offset + offset, type), 0 if block.fill == 0 else None)


def renumbered(step: Step, numbers: dict[int, int]) -> Step | None:
    """For a client in which the earlier steps have these new numbers. None if one that it needs is gone."""
    arguments = step.arguments.copy()
    for role, argument in arguments.items():
        if isinstance(argument, Variable):
            if argument.step not in numbers:
                return None
            arguments[role] = Variable(numbers[argument.step], argument.output)
    return Step(step.operation, arguments, step.failing)
