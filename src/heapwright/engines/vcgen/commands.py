"""Guarded commands over SMT-LIB terms, in a graph of blocks that has no cycle (Barnett and Leino, 2005).

In a term, `{x}` is the present value of the variable x, and `{x@L}` its value at the latest snapshot L.
A variable starts with any value. Whoever translates a language cuts its loops by their invariants.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Generic, NamedTuple, TypeVar

Origin = TypeVar("Origin")
REFERENCE = re.compile(r"\{([^{}]+)\}")


class Assign(NamedTuple):
    variable: str
    value: str
    #: Substitute the value rather than name it. Good for sums; bad for what may stand in a trigger.
    inline: bool


class Havoc(NamedTuple):
    variable: str


class Snapshot(NamedTuple):
    label: str


class Assume(NamedTuple):
    condition: str


class Assert(NamedTuple):
    """`number` indexes `Procedure.origins`. What follows knows `lesson`, even if the proof fails."""

    condition: str
    lesson: str
    number: int


class Probe(NamedTuple):
    """Marks a point of which `Prover.excludes` can ask whether the assumptions rule it out."""

    number: int


Command = Assign | Havoc | Snapshot | Assume | Assert | Probe


class Block:
    """Control enters from the end of any one predecessor. A block without successors ends the run."""

    def __init__(self, index: int, predecessors: list[Block]) -> None:
        self.index = index
        self.predecessors = predecessors
        self.commands: list[Command] = []


class Procedure(Generic[Origin]):
    """Built forwards: each command joins the block `current`. An origin says where an assertion came from.

    A conditional is `fork = p.current`; then for each arm `p.start([fork])`, `p.assume(guard)`, its
    commands and `ends.append(p.current)`; and at last `p.start(ends)`.
    """

    def __init__(self) -> None:
        self.sorts: dict[str, str] = {}
        self.origins: list[Origin] = []
        self.current = Block(0, [])
        self.blocks = [self.current]

    def declare(self, variable: str, sort: str) -> str:
        """The name must be a simple SMT-LIB symbol without `@` or `!`. Returns the term that reads it."""
        self.sorts[variable] = sort
        return f"{{{variable}}}"

    def start(self, predecessors: list[Block]) -> Block:
        """Begins a new block; with no predecessor it is unreachable."""
        self.current = Block(len(self.blocks), predecessors)
        self.blocks.append(self.current)
        return self.current

    def assign(self, variable: str, value: str, inline: bool = False) -> None:
        self.current.commands.append(Assign(variable, value, inline))

    def havoc(self, variable: str) -> None:
        self.current.commands.append(Havoc(variable))

    def snapshot(self, label: str) -> None:
        self.current.commands.append(Snapshot(label))

    def assume(self, condition: str) -> None:
        if condition != "true":
            self.current.commands.append(Assume(condition))

    def check(self, condition: str, origin: Origin, lesson: str | None = None) -> None:
        """Asserts the condition. By default it is assumed afterwards; the lesson `true` forgets it."""
        self.origins.append(origin)
        kept = condition if lesson is None else lesson
        self.current.commands.append(Assert(condition, kept, len(self.origins) - 1))

    def drop_unread(self, variables: Collection[str]) -> None:
        """Removes the assignments to those of the variables on which no other command depends."""
        values: dict[str, list[str]] = {variable: [] for variable in variables}
        texts = []
        for command in (command for block in self.blocks for command in block.commands):
            if isinstance(command, Assign) and command.variable in values:
                values[command.variable].append(command.value)
            else:
                texts += [part for part in command if isinstance(part, str)]
        for text in texts:
            for reference in REFERENCE.findall(text):
                texts += values.pop(reference.partition("@")[0], ())
        for block in self.blocks:
            block.commands = [
                c for c in block.commands if not (isinstance(c, Assign) and c.variable in values)
            ]

    def probe(self, origin: Origin) -> int:
        self.origins.append(origin)
        self.current.commands.append(Probe(len(self.origins) - 1))
        return len(self.origins) - 1
