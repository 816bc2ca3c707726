"""What an assertion of the guarded commands stands for in the source."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.forms.commands import Command
from heapwright.forms.logic import Clause
from heapwright.forms.specification import Behavior
from heapwright.result import Position

#: Ids that are no finding's: reaching what is not modelled, and an inferred invariant.
UNMODELLED, GUESS = "unmodelled", "guess"
ENDLESS = "nontermination"
LEAKS = "leaks"  #: the part that stands for them

#: The keywords of the clauses that are checked at a return. Each may use those before it.
POSTCONDITIONS = ("ensures", "type invariant")


class Cut(NamedTuple):
    """A loop or a call, of which the proof knows only what its annotations say."""

    command: Command
    callee: str = ""


class Obligation(NamedTuple):
    """`claim` completes "cannot prove that", and `part` names it among the function's clauses."""

    id: str
    position: Position
    claim: str
    part: str
    clause: Clause | None = None
    cuts: tuple[Cut, ...] = ()  #: those that may come before it
    is_unread: bool = False  #: its clause is not modelled, so no other proof rests on it

    @property
    def key(self) -> tuple[object, ...]:
        """The same for the same obligation in every translation of a function."""
        return self[:3]


def title(clause: Clause) -> str:
    keyword = f"loop {clause.keyword}" if clause.keyword in ("invariant", "variant") else clause.keyword
    return f"{keyword} {clause.name or clause.text}"


def assigns_title(behavior: Behavior) -> str:
    return f"assigns of {behavior.name}" if behavior.name else "assigns"


def quoted(clause: Clause) -> str:
    return f"`{clause.name}: {clause.text}`" if clause.name else f"`{clause.text}`"
