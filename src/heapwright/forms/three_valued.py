"""A three-valued program: predicates, consistency rules, and actions on the edges of a graph.

After Lev-Ami and Sagiv, "TVLA: a system for implementing static analyses" (SAS 2000).
"""

from __future__ import annotations

from typing import NamedTuple

from heapwright.forms.kleene import TRUE, Formula, Variables
from heapwright.result import Position

#: What a predicate may declare about itself, and the arity that each property needs.
PROPERTIES = {
    "unique": 1,
    "function": 2,
    "invfunction": 2,
    "symmetric": 2,
    "antisymmetric": 2,
    "reflexive": 2,
    "antireflexive": 2,
    "transitive": 2,
    "acyclic": 2,
}


class Predicate(NamedTuple):
    name: str
    parameters: Variables
    properties: tuple[str, ...] = ()
    definition: Formula | None = None  #: of an instrumentation predicate
    abstracts: bool = True  #: whether it tells nodes, or structures, apart
    is_pointer: bool = False  #: drawn as a variable with an arrow
    shown: tuple[str, ...] = ("1", "1/2")  #: the values that are drawn


class Rule(NamedTuple):
    """Wherever `body` holds so does `head`, which is a literal or `FALSE`."""

    body: Formula
    head: Formula
    #: A contrapositive of another rule. It sharpens values, and finds no breach that the other misses.
    is_echo: bool = False


class Update(NamedTuple):
    parameters: Variables
    formula: Formula
    is_automatic: bool = False  #: the formula is used only if finite differencing is off


class Message(NamedTuple):
    condition: Formula
    text: str


class Action(NamedTuple):
    """The precondition's free variables are `bound` in all that follows it, and begin with `?`."""

    title: str
    updates: dict[str, Update]
    focus: tuple[Formula, ...] = ()
    precondition: Formula = TRUE
    bound: Variables = ()
    messages: tuple[Message, ...] = ()
    new: Formula | None = None  #: `TRUE` for one new node, else which nodes are copied
    retain: Formula | None = None
    later_messages: tuple[Message, ...] = ()  #: tested after the update


class Transition(NamedTuple):
    source: str
    action: Action
    target: str
    position: Position


class Literal(NamedTuple):
    """A structure as it is written down. A tuple that is not listed has the value 0."""

    size: int
    values: dict[str, dict[tuple[int, ...], Formula]]
    position: Position


class Settings(NamedTuple):
    join: str = "part"  #: rel, part, ind or conc
    focus: bool = True
    coerce: bool = True
    differencing: bool = True
    replace_updates: bool = False  #: derive updates of instrumentation predicates even where they are given
    automatic_rules: bool = True
    heeds_breaches: bool = True  #: a breach after an update is a fault of the specification
    freeze: bool = False  #: a structure that has a message goes no further
    most_structures: int = -1
    most_messages: int = -1


class Specification(NamedTuple):
    """The first transition's source is the entry."""

    predicates: dict[str, Predicate]
    rules: list[Rule]
    transitions: list[Transition]
    printed: list[str]  #: the labels whose structures are shown; all if empty
