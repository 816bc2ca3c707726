"""A program state as the names of its heaps and masks, and the environment of a translation.

The heap is total. A location that is held, directly or folded in a predicate, has its real value there.
Any other is unconstrained, so that gaining it later may assume anything of it: whatever gives permission
away must forget the values that went with it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from heapwright.deductive.errors import Site
from heapwright.engines.vcgen.viper.emitter import Emitter, Scene
from heapwright.engines.vcgen.viper.signature import Resource
from heapwright.forms.viper import Expr, Type, Variable
from heapwright.smt.terms import ONE

Arrays = dict[Resource, str]
#: By operator: what translates an expression to a term.
Rules = dict[str, Callable[[Expr, "Env", "State"], str]]


class AnyHeap(Arrays):
    """Arbitrary values for every resource, named on first use."""

    def __init__(self, out: Emitter) -> None:
        self._out = out
        self._bound = out.bound_in(None)

    def __missing__(self, resource: Resource) -> str:
        self[resource] = self._out.function("heap", resource.heap_sort, self._bound)
        return self[resource]


class Packaging(NamedTuple):
    """What a proof script has drawn from the state around its `package`."""

    outer: State
    taken: Arrays  #: for this left side
    footprint: Arrays  #: at least as much, and attained by some left side
    vague: frozenset[Resource] = frozenset()  #: those whose amounts may vary continuously


class State(NamedTuple):
    base: AnyHeap  #: the heaps that `heaps` lacks
    heaps: Arrays
    masks: Arrays  #: nothing is held of the other resources
    view: Arrays | None = None  #: during an exhale, the masks before it: they say what may be read
    packaging: Packaging | None = None

    def heap(self, resource: Resource) -> str:
        return self.heaps.get(resource) or self.base[resource]

    def mask(self, resource: Resource) -> str:
        return self.masks.get(resource, resource.nothing)

    def value(self, resource: Resource, args: Sequence[str]) -> str:
        return resource.select(self.heap(resource), args)

    def amount(self, resource: Resource, args: Sequence[str]) -> str:
        return resource.select(self.mask(resource), args)

    def with_heap(self, resource: Resource, heap: str) -> State:
        return self._replace(heaps=self.heaps | {resource: heap})

    def with_mask(self, resource: Resource, mask: str) -> State:
        return self._replace(masks=self.masks | {resource: mask})

    def readable(self) -> State:
        """The state in which an expression may unfold predicates and call functions."""
        return State(self.base, self.heaps, self.masks if self.view is None else self.view)


def empty(out: Emitter) -> State:
    return State(AnyHeap(out), {}, {})


class Env(NamedTuple):
    out: Emitter
    rules: Rules  #: for the operators whose meaning involves assertions, such as calls
    values: dict[str, str]
    #: By label: the state, and that it was reached. `""` is the method's start, and `lhs` a wand's left side.
    labels: dict[str, tuple[State, str]]
    identities: list[State]  #: the states that wands have named
    types: dict[str, Type]  #: of the method's variables
    site: Site | None = None  #: where an ill-defined expression is reported; without it, none is checked
    blame: Site | None = None  #: where a trusted assertion's negative amount or clash is reported
    scale: str = ONE  #: the amount of the predicate whose body this is
    reading: bool = False  #: in a function, where only whether an amount is positive matters
    exhaling: bool = False
    in_trigger: bool = False
    is_operand: bool = False  #: below the top of a trigger
    unfolding: tuple[str, ...] = ()  #: the predicates whose bodies are being translated
    cycle: frozenset[str] = frozenset()  #: the functions whose calls are recursive
    descents: list[str] | None = None  #: in an axiom, gathers the instances unfolded around such calls

    def at(self, site: Site | None) -> Env:
        return self._replace(site=site)

    def binding(self, variables: Iterable[Variable], values: Iterable[str]) -> Env:
        return self.having(dict(zip((variable.name for variable in variables), values, strict=True)))

    def having(self, values: dict[str, str]) -> Env:
        return self._replace(values=self.values | values)

    def calling(self, parameters: Iterable[Variable], args: Iterable[str]) -> Env:
        """For another member's contract or body, whose well-formedness is checked there."""
        return self._replace(values={}, site=None, blame=None, scale=ONE).binding(parameters, args)

    def show(self, state: State) -> None:
        """Makes this the state that a counterexample shows, until the next is."""
        self.out.scene = Scene(self.values, self.types, state)

    def labelling(self, label: str, state: State) -> Env:
        return self._replace(labels=self.labels | {label: (state.readable(), self.out.guard)})
