"""The footprint of a magic wand: what its script and right side need and its left side does not supply.

One footprint must serve every left side (Dardinier, Parthasarathy, Weeks, Müller, Summers, CAV 2022). So
the script is translated as a function of the left side's snapshot, and each location gives up what its
own worst left side draws. That left side is a Skolem function of the location, about which a proof knows
nothing more: whatever is proved of the remainder holds for the worst one.
"""

from __future__ import annotations

from collections.abc import Sequence

from heapwright.deductive.assertions import WILDCARD
from heapwright.engines.vcgen.viper.emitter import Emitter, Frame
from heapwright.engines.vcgen.viper.permissions import Portion, add, increased, subtract
from heapwright.engines.vcgen.viper.signature import SNAPSHOT, Resource
from heapwright.engines.vcgen.viper.state import Packaging, State
from heapwright.smt import sexpr, terms
from heapwright.smt.terms import TRUE, ZERO, choice, conjunction, implication, less, minimum, minus, positive

_HALF = "(/ 1.0 2.0)"
#: The script for one location's worst left side mentions further locations, so such chains are kept short.
_WEIGHT = 4


def _spare(state: State, resource: Resource, args: Sequence[str]) -> str:
    """What a proof script may still draw from the states around it."""
    if state.packaging is None:
        return ZERO
    outer, taken = state.packaging.outer, state.packaging.taken.get(resource, resource.nothing)
    there = terms.plus(outer.amount(resource, args), _spare(outer, resource, args))
    return minus(there, resource.select(taken, args))


def _value(state: State, resource: Resource, args: Sequence[str]) -> str:
    here = state.value(resource, args)
    if state.packaging is None:
        return here
    return choice(positive(state.amount(resource, args)), here, _value(state.packaging.outer, resource, args))


def _varies(out: Emitter, portion: Portion) -> bool:
    """Whether the amount depends on the left side other than by cases."""

    def varies(term: sexpr.Sexpr) -> bool:
        if isinstance(term, list) and term[0] in ("ite", "+", "-", "*", "/"):
            return any(map(varies, term[2 if term[0] == "ite" else 1 :]))
        return bool(out.bound_in(sexpr.show(term)))

    return bool(out.bound_in(portion.amount)) and varies(sexpr.parse(portion.amount)[0])


def noting(out: Emitter, state: State, portion: Portion) -> State:
    """Records an amount that may vary continuously with the left side, so that none may be the worst."""
    packaging = state.packaging
    if packaging is None or not (portion.amount == WILDCARD or _varies(out, portion)):
        return state
    return state._replace(packaging=packaging._replace(vague=packaging.vague | {portion.resource}))


def supply(out: Emitter, state: State, wanted: Portion) -> State:
    """Draws on the states around a proof script until the portion is held or they have no more."""
    packaging, resource, args = state.packaging, wanted.resource, wanted.args
    if packaging and resource in state.masks and _spare(packaging.outer, resource, args) != ZERO:
        # The enclosing left side comes first: if it contradicts this one, nothing further out is needed.
        taken = resource.select(packaging.taken.get(resource, resource.nothing), args)
        state = _draw(out, state, wanted, minus(packaging.outer.amount(resource, args), taken))
    return _draw(out, state, wanted, _spare(state, resource, args))


def _draw(out: Emitter, state: State, wanted: Portion, spare: str) -> State:
    packaging, resource, args = state.packaging, wanted.resource, wanted.args
    held = state.amount(resource, args)
    if packaging is None or spare == ZERO:
        return state
    if wanted.amount == WILDCARD:
        short, amount = terms.at_most(held, ZERO), terms.times(_HALF, spare)
        most = amount
    else:
        short, amount = less(held, wanted.amount), minimum(minus(wanted.amount, held), spare)
        most = minimum(wanted.amount, spare) if resource in packaging.vague else amount
    moved = wanted._replace(condition=conjunction((wanted.condition, short, positive(spare))), amount=amount)
    packaging = _count(out, packaging, moved, spare if _varies(out, wanted) else most)
    same = terms.equal(state.value(resource, args), _value(packaging.outer, resource, args))
    out.assume(moved.forall(implication(moved.condition, same), state.heap(resource)))
    state = add(out, state._replace(packaging=packaging), moved)
    if state.view is None:
        return state
    readable = increased(out, state.view.get(resource, resource.nothing), moved)
    if resource.kind == "field":
        out.assume(moved.forall(terms.at_most(resource.select(readable, args), terms.ONE), readable))
    return state._replace(view=state.view | {resource: readable})


def _count(out: Emitter, packaging: Packaging, moved: Portion, most: str) -> Packaging:
    """A draw counts for each left side that gets this far, even if what it draws then contradicts it."""
    resource = moved.resource
    taken = increased(out, packaging.taken.get(resource, resource.nothing), moved)
    packaging = packaging._replace(taken=packaging.taken | {resource: taken})
    if not out.frames:  # The script is only being checked.
        return packaging
    frame = out.frames[-1]
    reached = frame.premise
    if not frame.binds(moved.condition + most):  # One left side, if any gets here, is the worst everywhere.
        reached = TRUE if out.inspects_amounts else reached.replace(frame.names[0], _furthest(out, frame))
    counted = moved._replace(condition=conjunction((reached, moved.condition)), amount=most)
    footprint = increased(out, packaging.footprint.get(resource, resource.nothing), counted)
    earlier = frame.premise
    advance(out, frame)
    out.assume_regardless(earlier)
    return packaging._replace(footprint=packaging.footprint | {resource: footprint})


def _furthest(out: Emitter, frame: Frame) -> str:
    """A left side that reaches as many stages as any."""
    frame.witness = frame.witness or out.function("furthest", SNAPSHOT, out.bound_in(None)[:-1])
    return frame.witness


def advance(out: Emitter, frame: Frame) -> None:
    """Begins a stage of the script. Its facts hold for the left sides that reach it."""
    frame.premise = out.function("reached", "Bool", out.bound_in(None))
    frame.calls.append(frame.premise)


def remove(out: Emitter, state: State, packaging: Packaging, left: str) -> tuple[State, list[Portion]]:
    """Takes the footprint from the state. `left` is the variable for the left side's snapshot."""
    lost = []
    for resource, mask in packaging.footprint.items():
        places = resource.places
        if left in mask:
            worst = out.function("worst", SNAPSHOT, [*out.bound_in(None), *resource.binders])
            amount = resource.select(mask.replace(left, worst), places)
            mask = out.fresh("footprint", resource.mask_sort)
            named = resource.select(mask, places)
            out.define(resource.binders, f"(= {named} {amount})", named, weight=_WEIGHT)
        there = terms.plus(state.amount(resource, places), _spare(state, resource, places))
        amount = minimum(resource.select(mask, places), there)
        lost.append(Portion(resource, places, positive(amount), amount, resource.binders))
        state = subtract(out, noting(out, supply(out, state, lost[-1]), lost[-1]), lost[-1])
    return state, lost
