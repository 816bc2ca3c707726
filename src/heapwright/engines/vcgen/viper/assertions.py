"""Inhales and exhales assertions.

`env.site` is where an ill-defined expression is reported, and an exhale's own site where a false assertion
or a missing permission is. Without that site the assertion is known to hold.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from heapwright.deductive.assertions import has_partial_holes, is_two_sided
from heapwright.deductive.errors import Site, shortage
from heapwright.engines.vcgen.viper import accesses, expressions, footprints
from heapwright.engines.vcgen.viper.permissions import (
    Access,
    Portion,
    add,
    forget,
    overwrite,
    portion_of,
    subtract,
    suffices,
)
from heapwright.engines.vcgen.viper.state import Env, State, empty
from heapwright.forms.viper import Expr, Span, conjuncts
from heapwright.smt.terms import ONE, TRUE, at_most, implication

Clauses = Sequence[tuple[Expr, Site | None]]


def inhale(assertions: Iterable[Expr], env: Env, state: State) -> State:
    return accesses.walk(assertions, env, state, assume, gain)


def assume(expr: Expr, env: Env, state: State) -> State:
    env.out.assume(expressions.translate(expr, env, state))
    return state


def gain(expr: Expr, env: Env, state: State) -> State:
    out, site = env.out, env.site or env.blame
    if env.site is not None:
        check_if_wand(expr, env, state)
    access = accesses.access_of(expr, env, state, site)
    accesses.check_injective(access, env, site)
    portion = portion_of(out, access)
    if access.resource.kind == "wand" and not env.reading:  # It need not be like another that is held.
        state = overwrite(out, state, portion)
    state = add(out, footprints.noting(out, state, portion), portion, not env.reading)
    if access.binders and access.resource.kind == "field":  # So that the triggers alone show disjointness.
        held = state.amount(access.resource, access.args)
        bounded = TRUE if env.reading else at_most(held, ONE)
        out.assume(access.forall(f"(and (not (= {access.args[0]} null)) {bounded})", held))
    return state


def check_if_wand(permission: Expr, env: Env, state: State) -> None:
    """Both sides of a wand, quantified or not, must be self-framing."""
    out = env.out
    if permission.op == "wand":
        out.assume(check_well_formed(permission, env))
    elif permission.op == "forall" and permission.args[0].args[1].op == "wand":
        condition, wand = permission.args[0].args
        with out.aside():
            env = env.having(out.arbitrary(permission.bound))
            out.assume(expressions.translate(condition, env.at(None), state))
            check_well_formed(wand, env)


def check_holes(permission: Expr, env: Env, state: State) -> None:
    """Before a wand is given up: the held one was well-formed, but only its holes' values are the same."""
    if env.site is not None and has_partial_holes(permission, env.out.signature.functions.reading_heap):
        check_if_wand(permission, env, state)


def check_well_formed(wand: Expr, env: Env) -> str:
    out, env = env.out, env._replace(exhaling=False, reading=False)
    with out.gate() as gate, out.aside():
        left = inhale(wand.args[:1], env, empty(out))
        inhale(wand.args[1:], env.labelling("lhs", left), empty(out))
    return gate


def inhale_contract(clauses: tuple[Expr, ...], env: Env, state: State) -> State:
    """Also checks that the clauses are well-formed, in their exhaled form too if it differs."""
    if not env.exhaling and is_two_sided(*clauses):
        with env.out.aside():
            inhale_contract(clauses, env._replace(exhaling=True), state)
    for clause in clauses:
        env.show(state)
        state = inhale((clause,), env.at(Site("not.wellformed", clause.span)), state)
    return state


def exhale(clauses: Clauses, env: Env, state: State) -> State:
    state, lost = give(clauses, env, state)
    return forget(env.out, state._replace(view=None), lost)


def give(clauses: Clauses, env: Env, state: State) -> tuple[State, list[Portion]]:
    """Checks the clauses and lowers the masks. It leaves the heaps alone, and `view` set."""
    env, state = env._replace(exhaling=True), state._replace(view=state.masks)
    lost: list[Portion] = []
    for clause, site in clauses:
        state = _give(clause, site, env, state, lost)
    return state, lost


def _give(clause: Expr, site: Site | None, env: Env, state: State, lost: list[Portion]) -> State:
    def pure(expr: Expr, env: Env, state: State) -> State:
        assert site is not None
        _prove(expr, env, state, site)
        return state

    def permission(expr: Expr, env: Env, state: State) -> State:
        check_holes(expr, env, state)
        access = accesses.access_of(expr, env, state, site)
        accesses.check_injective(access, env, env.site)
        return remove(access, env, state, site, lost)

    return accesses.walk((clause,), env, state, pure if site else None, permission)


def remove(access: Access, env: Env, state: State, site: Site | None, lost: list[Portion]) -> State:
    """A function takes nothing."""
    out = env.out
    if env.reading:
        _check_held(access, env, state, site)
        return state
    lost.append(portion_of(out, access))
    state = footprints.supply(out, state, lost[-1])
    _check_held(access, env, state, site)
    return subtract(out, footprints.noting(out, state, lost[-1]), lost[-1])


def _check_held(access: Access, env: Env, state: State, site: Site | None) -> None:
    if site is None:
        return
    resource = access.resource
    one = accesses.instance_of(access, env)[1]
    enough = implication(one.condition, suffices(state.amount(resource, one.args), one.amount))
    if not access.binders:
        env.out.check(enough, site, shortage(resource.kind), access.subject)
        return
    with env.out.aside():
        env.out.name(state.value(resource, one.args), resource.sort)
        env.out.check(enough, site, shortage(resource.kind), access.subject)
    held = state.amount(resource, access.args)
    env.out.assume(access.forall(suffices(held, access.amount), held))


def _prove(expr: Expr, env: Env, state: State, site: Site) -> None:
    """Goes inside conjunctions, implications and quantifiers, so that an error names the part at fault."""
    out = env.out
    if expr.op == "&&":
        for part in conjuncts(expr):
            _prove(part, env, state, site)
    elif expr.op == "let":
        _prove(expr.args[1], expressions.bind_let(expr, env, state), state, site)
    elif expr.op == "==>":
        with out.under(expressions.translate(expr.args[0], env, state)):
            _prove(expr.args[1], env, state, site)
    elif expr.op == "forall":
        whole = expressions.translate(expr, env.at(None), state) if env.site is None else ""
        if not out.knows(whole):
            with out.aside():
                _prove(expr.args[0], env.having(out.witnesses(expr.bound)), state, site)
            out.assume(whole or expressions.translate(expr, env.at(None), state))
    else:
        out.check(expressions.translate(expr, env, state), site, "assertion.false", expr)


def check_without_assuming(condition: Expr, id: str, span: Span, env: Env, state: State) -> None:
    """For a termination check, whose failure must not hide the member's other errors."""
    what, _, reason = id.partition(":")
    site = Site(what, span)
    env.out.check(expressions.translate(condition, env.at(site), state), site, reason, condition, keep=False)


def asserting(expr: Expr, env: Env, state: State) -> str:
    if env.site is not None and expr.name:
        check_without_assuming(expr.args[0], expr.name, expr.span, env, state)
    elif env.site is not None:
        give([(expr.args[0], env.site)], env, state.readable())
    return expressions.translate(expr.args[1], env, state)
