"""Changes to masks and heaps, for one instance of a resource or for a quantified family of them.

A family becomes a function of the resource's places by inverting its arguments (Müller, Schwerhoff,
Summers, CAV 2016).
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from heapwright.deductive.assertions import WILDCARD
from heapwright.deductive.triggers import is_pattern
from heapwright.engines.vcgen.viper import cells
from heapwright.engines.vcgen.viper.emitter import Emitter
from heapwright.engines.vcgen.viper.signature import Resource
from heapwright.engines.vcgen.viper.state import State
from heapwright.forms.viper import Expr
from heapwright.smt import terms
from heapwright.smt.terms import ONE, ZERO, Binders, at_most, choice, conjunction, implication, positive


class Access(NamedTuple):
    """An amount of the instance `args`, for all values of `binders` that meet the condition."""

    resource: Resource
    args: tuple[str, ...]
    condition: str  #: includes the guard, and that the amount is positive
    amount: str  #: or WILDCARD
    subject: Expr
    binders: Binders = ()
    patterns: tuple[str, ...] = ()

    def forall(self, body: str, *patterns: str) -> str:
        names = [name for name, _ in self.binders]
        usable = [pattern for pattern in patterns if is_pattern([pattern], names)]
        return terms.forall(self.binders, implication(self.condition, body), *self.patterns, *usable)

    def is_direct(self) -> bool:
        """Whether the arguments are just the bound variables."""
        return sorted(self.args) == sorted(name for name, _ in self.binders)


class Portion(NamedTuple):
    """One instance, or with `binders` all instances: `args` are then the places, which the terms mention."""

    resource: Resource
    args: tuple[str, ...]
    condition: str
    amount: str
    binders: Binders = ()

    def total(self) -> str:
        return choice(self.condition, self.amount, ZERO)

    def forall(self, body: str, *arrays: str) -> str:
        return terms.free_forall(self.binders, body, *(self.resource.select(a, self.args) for a in arrays))


def portion_of(out: Emitter, access: Access) -> Portion:
    """A family must be injective."""
    resource, names = access.resource, [name for name, _ in access.binders]
    if not names:
        return Portion(resource, access.args, access.condition, access.amount)
    if access.is_direct():
        inverses = [resource.places[access.args.index(name)] for name in names]
        inside = terms.replace(access.condition, names, inverses)
    else:
        inverses, inside = _invert(out, access, names)
    amount = terms.replace(access.amount, names, inverses)
    return Portion(resource, resource.places, inside, amount, resource.binders)


def _invert(out: Emitter, access: Access, names: list[str]) -> tuple[list[str], str]:
    places = access.resource.places
    parameters = [*out.bound_in(" ".join((access.condition, *access.args))), *access.resource.binders]
    inverses = [out.function("inverse", sort, parameters) for _, sort in access.binders]
    inside = out.function("image", "Bool", parameters)
    member = conjunction((access.condition, terms.all_equal(access.args, places)))
    law = implication(inside, terms.replace(member, names, inverses))
    out.define(access.resource.binders, law, inside, weight=1)
    hit, *found = [terms.replace(term, places, access.args) for term in (inside, *inverses)]
    out.assume(access.forall(conjunction((hit, terms.all_equal(found, names))), hit))
    return inverses, inside


def updated(out: Emitter, array: str, sort: str, portion: Portion, value: str) -> str:
    """The array with a new value at the portion's instances."""
    resource = portion.resource
    if not portion.binders:
        return dispensable(out, resource, out.name(resource.store(array, portion.args, value), sort))
    new = out.fresh("array", sort, value)
    after = resource.select(new, portion.args)
    out.define(portion.binders, f"(= {after} {value})", after, resource.select(array, portion.args))
    return new


def dispensable(out: Emitter, resource: Resource, array: str) -> str:
    """Lets the solver never hear of the array if each read of it finds a cell."""
    if resource.has_cells and array[0] == "{":
        out.dispensable.add(array[1:-1])
    return array


def _with_amount(out: Emitter, mask: str, portion: Portion, amount: str) -> str:
    resource, args, known = portion.resource, portion.args, cells.cells_of(mask)
    new = updated(out, mask, resource.mask_sort, portion, amount)
    if args not in known:
        return new
    return cells.with_cells(
        new, known | {args: amount if cells.is_short(amount) else resource.select(new, args)}
    )


def increased(out: Emitter, mask: str, portion: Portion) -> str:
    total = terms.plus(portion.resource.select(mask, portion.args), portion.total())
    return _with_amount(out, mask, portion, total)


def _with_cell(out: Emitter, before: str, after: str, portion: Portion) -> str:
    """The mask after an amount of a new location was gained for certain, within the bound of 1."""
    kept, [receiver] = cells.beside(before, portion.amount), portion.args
    out.assume(conjunction(terms.negation(terms.equal(receiver, other)) for [other] in kept))
    is_exact = portion.amount == ONE or before == portion.resource.nothing
    amount = portion.amount if is_exact else portion.resource.select(after, portion.args)
    return cells.with_cells(after, kept | {portion.args: amount})


def add(out: Emitter, state: State, portion: Portion, exclusive: bool = True) -> State:
    """With `exclusive`, assumes that no more than the whole of a field is held."""
    resource = portion.resource
    if portion.total() == ZERO:
        return state
    if portion.amount == WILDCARD:
        portion = _some(out, portion, None)
    if not portion.binders:  # This follows from the updates so far, but only by cases on their aliasing.
        out.assume(at_most(ZERO, state.amount(resource, portion.args)))
    mask = increased(out, state.mask(resource), portion)
    if resource.kind == "field":
        if exclusive:
            out.assume(portion.forall(at_most(resource.select(mask, portion.args), ONE), mask))
        if not portion.binders:
            out.assume(implication(portion.condition, f"(not (= {portion.args[0]} null))"))
    is_certain = (
        exclusive and out.is_unconditional() and portion.condition == terms.TRUE and not portion.binders
    )
    if resource.has_cells and is_certain and portion.args not in cells.cells_of(mask):
        mask = _with_cell(out, state.mask(resource), mask, portion)
    return state.with_mask(resource, mask)


def subtract(out: Emitter, state: State, portion: Portion) -> State:
    resource = portion.resource
    if portion.total() == ZERO:
        return state
    held = state.amount(resource, portion.args)
    if portion.amount == WILDCARD:
        portion = _some(out, portion, held)
    rest = terms.minus(held, portion.total())
    return state.with_mask(resource, _with_amount(out, state.mask(resource), portion, rest))


def _some(out: Emitter, portion: Portion, limit: str | None) -> Portion:
    """Gives a wildcard some positive amount, which is below the limit if that is positive."""
    bound = out.bound_in(limit or "")
    amount = out.function(WILDCARD, "Real", [*bound, *portion.binders])
    below = implication(positive(limit), terms.less(amount, limit)) if limit else terms.TRUE
    out.define(portion.binders, conjunction((positive(amount), below)), amount)
    return portion._replace(amount=amount)


def suffices(held: str, amount: str) -> str:
    return positive(held) if amount == WILDCARD else at_most(amount, held)


def overwrite(out: Emitter, state: State, portion: Portion, value: str | None = None) -> State:
    """Gives the portion's instances the value, or any values."""
    resource = portion.resource
    if value is None and portion.binders:
        value = resource.select(out.fresh("heap", resource.heap_sort), portion.args)
    value = value or out.fresh("value", resource.sort)
    value = choice(portion.condition, value, state.value(resource, portion.args))
    heap = updated(out, state.heap(resource), resource.heap_sort, portion, value)
    if resource.has_cells and not portion.binders:
        known = cells.after_write(state.heap(resource), state.mask(resource), portion.args, value)
        heap = cells.with_cells(heap, known)
    return state.with_heap(resource, heap)


def forget(out: Emitter, state: State, lost: Iterable[Portion]) -> State:
    """Forgets the values that may have gone with these portions, and all that was folded in them."""
    lost = [portion for portion in lost if portion.total() != ZERO]
    folded = out.signature.within(body for portion in lost for body in out.signature.body(portion.resource))
    everywhere = dict.fromkeys([*folded, *(portion.resource for portion in lost if portion.binders)])
    for portion in lost:
        if portion.resource.kind == "wand":  # Another instance that is still held has a value of its own.
            state = overwrite(out, state, portion)
        elif portion.resource not in everywhere:
            state = forget_instance(out, state, portion)
    return forget_unheld(out, state, everywhere)


def forget_instance(out: Emitter, state: State, portion: Portion) -> State:
    gone = at_most(state.amount(portion.resource, portion.args), ZERO)
    return overwrite(out, state, portion._replace(condition=conjunction((portion.condition, gone))))


def forget_unheld(out: Emitter, state: State, resources: Iterable[Resource]) -> State:
    """Keeps only the values of what is held directly. Snapshots remember what is folded."""
    for resource in resources:
        heap, places = out.fresh("heap", resource.heap_sort), resource.places
        before, after = state.value(resource, places), resource.select(heap, places)
        kept = implication(positive(state.amount(resource, places)), f"(= {after} {before})")
        out.define(resource.binders, kept, after, before)
        state = state.with_heap(resource, heap)
    return state
