"""A regular model: sets of configurations as automata, and steps as transducers, on words or on trees."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, NamedTuple, Protocol, TypeVar

from heapwright.automata.model_checking import A, Relation
from heapwright.result import Position

C_contra = TypeVar("C_contra", contravariant=True)
C = TypeVar("C")


class Transducer(Relation[A], Protocol[A, C_contra]):
    def inverse(self) -> Transducer[A, C_contra]: ...
    def domain(self) -> A: ...
    def relates(self, before: C_contra, after: C_contra) -> bool: ...


class Transition(NamedTuple, Generic[A, C]):
    name: str
    position: Position
    transducer: Transducer[A, C]


class Model(NamedTuple, Generic[A, C]):
    """It is safe if no run of transitions leads from an initial configuration to a bad one."""

    on_trees: bool
    initial: A
    transitions: list[Transition[A, C]]
    bad: A
    initial_position: Position
    bad_position: Position
    spell: Callable[[C], str]  #: a configuration, in the notation of the input
    spell_set: Callable[[A], list[str]]  #: an automaton likewise, a line at a time
