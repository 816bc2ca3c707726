"""The parts of a symbolic state: the heaps, the environment, and what one member's proof shares."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from heapwright.deductive.errors import Site
from heapwright.deductive.nesting import Parent
from heapwright.engines.symex.context import Context, Path
from heapwright.engines.symex.holding import Args, Holding, join
from heapwright.engines.symex.signature import Signature
from heapwright.engines.symex.snapshots import SNAP, Resource
from heapwright.forms.viper import Expr, Stmt, Type, Variable
from heapwright.smt.terms import ONE, negation

#: Never changed once it is built.
Heap = dict[Resource, Holding]


def held(heap: Heap, resource: Resource) -> Holding:
    return heap.get(resource) or Holding(resource)


def updated(heap: Heap, holding: Holding) -> Heap:
    return heap | {holding.resource: holding}


class Memory(NamedTuple):
    heap: Heap
    #: While an assertion is consumed from `heap`, its expressions still read the heap as it was.
    view: Heap | None = None
    #: In a proof script, the heaps of the enclosing packages and of the method, the outermost first.
    reserves: tuple[Heap, ...] = ()

    @property
    def readable(self) -> Heap:
        return self.heap if self.view is None else self.view

    def holding(self, holding: Holding) -> Memory:
        return Memory(updated(self.heap, holding), self.view, self.reserves)


class Owner(NamedTuple):
    """The predicate or function whose snapshot is built or taken apart."""

    args: Args = ()
    sorts: tuple[str, ...] = ()
    scale: str = ONE  #: the positive amount of the predicate, or WILDCARD
    height: str = ""  #: above those of the predicates in its body, if termination needs that
    parent: Parent | None = None


class Definition(NamedTuple):
    """What is gathered while a function's axioms are built."""

    cycle: frozenset[str]  #: the functions that call it back
    recursive_calls: list[str]  #: the snapshot of each
    descents: list[str]  #: marks the predicates into whose bodies it recurses


class Run:
    """The proof of one member, or the building of one function's axioms."""

    def __init__(self, signature: Signature, context: Context) -> None:
        self.signature = signature
        self.program = signature.program
        self.theory = signature.theory
        self.context = context
        self.labels: dict[str, tuple[Heap, str]] = {}  #: each with the condition under which it was reached
        #: The functions of the cycle being verified, whose postconditions are an induction hypothesis.
        self.hypotheses: frozenset[str] = frozenset()
        self.definition: Definition | None = None
        self.unfolding: list[str] = []  #: the predicates whose bodies are being produced
        self.refuted: dict[Stmt, bool] = {}  #: whether each `refute` passed only because the solver gave up
        self.types: dict[str, Type] = {}  #: of the variables in the store
        self.current: tuple[dict[str, str], Heap] = ({}, {})  #: the state that a counterexample shows
        self.branches: list[tuple[Expr, str, str]] = []  #: each `if` so far: its test, path, and value
        self.allocates = False  #: whether the member uses `new`
        self.steps = 0
        self._states: list[Heap] = []

    def identify(self, heap: Heap) -> str:
        """A number that is the same for the same heap only."""
        if not any(state is heap for state in self._states):
            self._states.append(heap)
        return str(next(index for index, state in enumerate(self._states) if state is heap))

    def fresh(self, variable: Variable) -> str:
        return self.context.fresh(self.signature.hint(variable.name), self.theory.sort(variable.type))

    def binders(self, variables: tuple[Variable, ...]) -> list[tuple[str, str]]:
        """For each variable a constant that stands for it, both in queries and under its binder."""
        sorts = [self.theory.sort(variable.type) for variable in variables]
        hints = [self.signature.hint(variable.name) for variable in variables]
        return [(self.context.constant(hint, sort), sort) for hint, sort in zip(hints, sorts, strict=True)]


class Env(NamedTuple):
    run: Run
    store: dict[str, str]
    #: Where an ill-defined expression is reported. None for contracts, which are checked once, on their own.
    site: Site | None = None
    old: Heap = {}  # noqa: RUF012
    lhs: Heap = {}  # noqa: RUF012
    exhaling: bool = False  #: which side of `[A, B]` applies
    reading: bool = False  #: in a function, where only the presence of permission matters
    in_trigger: bool = False
    #: Where a negative or ambiguous amount is reported when another member's assertion is produced.
    blame: Site | None = None
    scale: str = ONE  #: the amount of the predicate whose body this is, which scales an `unfolding` in it

    def at(self, site: Site | None) -> Env:
        return Env(self.run, self.store, site, *self[3:])

    def binding(self, variables: tuple[Variable, ...], values: list[str] | tuple[str, ...]) -> Env:
        store = self.store | {variable.name: value for variable, value in zip(variables, values, strict=True)}
        return Env(self.run, store, *self[2:])

    def calling(self, parameters: tuple[Variable, ...], values: list[str] | tuple[str, ...]) -> Env:
        """For another member's contract or body."""
        return Env(self.run, {}, None, self.old, self.lhs, self.exhaling, self.reading).binding(
            parameters, values
        )


def join_heaps(context: Context, condition: str, first: Heap, second: Heap) -> Heap:
    if first is second:
        return first
    heap = first | second
    for resource in heap:
        if first.get(resource) is not second.get(resource):
            heap[resource] = join(context, condition, held(first, resource), held(second, resource))
    return heap


def join_memories(context: Context, condition: str, first: Memory, second: Memory) -> Memory:
    heap = join_heaps(context, condition, first.heap, second.heap)
    view = None if first.view is None else join_heaps(context, condition, first.view, second.readable)
    pairs = zip(first.reserves, second.reserves, strict=True)
    return Memory(heap, view, tuple(join_heaps(context, condition, a, b) for a, b in pairs))


Outcome = tuple[Memory, str]


def by_cases(context: Context, condition: str, case: Callable[[bool], Outcome]) -> Outcome:
    """Runs `case` where the condition holds and where it does not, and joins the memories and snapshots."""
    decided = context.decide(condition)
    if decided is not None:
        return case(decided)
    outer: Path = context.path
    context.path = context.under(condition)
    first, first_snapshot = case(True)
    context.path = context.under(negation(condition), outer)
    second, second_snapshot = case(False)
    context.path = outer
    snapshot = context.choose(condition, first_snapshot, second_snapshot, SNAP)
    return join_memories(context, condition, first, second), snapshot
