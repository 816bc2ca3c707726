"""The snapshot of an assertion: the values, in one heap, of all that it holds.

Equal snapshots frame functions, carry a predicate's contents while they are folded, and relate the two
sides of a wand.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext

from heapwright.deductive.assertions import directions
from heapwright.engines.vcgen.viper import accesses
from heapwright.engines.vcgen.viper.permissions import Access
from heapwright.engines.vcgen.viper.signature import SNAPSHOT
from heapwright.engines.vcgen.viper.state import Env, State
from heapwright.forms.viper import Expr
from heapwright.smt import terms
from heapwright.smt.library import Library
from heapwright.smt.terms import Binders, call, choice, conjunction, equal, implication


def permissions_in(assertions: Sequence[Expr], env: Env, state: State) -> list[Access]:
    """As many in every state, and with both sides of each `[A, B]`."""
    found: list[Access] = []

    def note(expr: Expr, env: Env, state: State) -> State:
        found.append(accesses.access_of(expr, env, state, None))
        return state

    sides = directions(*assertions)
    with env.out.silenced() if len(sides) > 1 else nullcontext():  # Only one side is known to hold.
        for exhaling in sides:
            accesses.walk(assertions, env._replace(site=None, exhaling=exhaling), state, None, note)
    return found


def snapshot(owner: str, args: Binders, held: list[Access], env: Env, state: State) -> str:
    """`owner` names the assertion, and `args` are the terms, with sorts, that it was instantiated with."""
    library = env.out.signature.library
    values, sorts = [], []
    for index, access in enumerate(held):
        if access.binders:
            values.append(_family(f"{owner}%{index}", args, access, env, state))
            sorts.append(SNAPSHOT)
        else:
            absent = library.function(f"{access.resource.symbol}%absent", (), access.resource.sort)
            values.append(choice(access.condition, state.value(access.resource, access.args), absent))
            sorts.append(access.resource.sort)
    return call(_constructor(library, f"{owner}%snapshot", sorts), *values)


def _constructor(library: Library, name: str, sorts: list[str]) -> str:
    if name not in library.declarations:
        binders = [(f"x{index}", sort) for index, sort in enumerate(sorts)]
        whole = call(library.function(name, sorts, SNAPSHOT), *(x for x, _ in binders))
        parts = [equal(call(library.function(f"{name}.{x}", (SNAPSHOT,), s), whole), x) for x, s in binders]
        if parts:
            library.law(binders, conjunction(parts), whole, free=True)
    return name


def _family(name: str, args: Binders, access: Access, env: Env, state: State) -> str:
    """A finite map from the bound variables to values."""
    out, names, value = env.out, [x for x, _ in access.binders], state.value(access.resource, access.args)
    has, at = _declare_family(out.signature.library, name, [sort for _, sort in args], access)
    text = " ".join((access.condition, value, *(term for term, _ in args)))
    whole = out.fresh("family", SNAPSHOT, text)
    inside, there = has(whole, names), at(whole, names)
    law = conjunction((equal(inside, access.condition), implication(inside, equal(there, value))))
    out.assume(terms.forall(access.binders, law, inside, there, *access.patterns))
    out.assume(call(f"{name}.owner", whole, *(term for term, _ in args)))
    return whole


_Lookup = Callable[[str, Sequence[str]], str]


def _declare_family(library: Library, name: str, sorts: list[str], access: Access) -> tuple[_Lookup, _Lookup]:
    """Maps with the same keys and values are equal. Only those with equal owners are ever compared."""

    def has(whole: str, keys: Sequence[str]) -> str:
        return call(f"{name}.has", whole, *keys)

    def at(whole: str, keys: Sequence[str]) -> str:
        return call(f"{name}.at", whole, *keys)

    if f"{name}.owner" not in library.declarations:
        keys = [sort for _, sort in access.binders]
        library.function(f"{name}.has", [SNAPSHOT, *keys], "Bool")
        library.function(f"{name}.at", [SNAPSHOT, *keys], access.resource.sort)
        owner = library.function(f"{name}.owner", [SNAPSHOT, *sorts], "Bool")
        binders = [(f"a{index}", sort) for index, sort in enumerate(sorts)]
        owned = [call(owner, whole, *(a for a, _ in binders)) for whole in "st"]
        differ = [library.function(f"{name}.differ{i}", (SNAPSHOT,) * 2, key) for i, key in enumerate(keys)]
        key = [call(function, "s", "t") for function in differ]
        same = implication(has("s", key), equal(at("s", key), at("t", key)))
        law = implication(conjunction((*owned, equal(has("s", key), has("t", key)), same)), "(= s t)")
        library.law([("s", SNAPSHOT), ("t", SNAPSHOT), *binders], law, " ".join(owned))
    return has, at
