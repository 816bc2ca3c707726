"""Walks an assertion, and translates what each `acc`, wand and quantified permission in it asks for."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from heapwright.deductive.assertions import WILDCARD, definite
from heapwright.deductive.errors import Site
from heapwright.deductive.triggers import is_pattern, permission_triggers
from heapwright.engines.vcgen.viper import expressions
from heapwright.engines.vcgen.viper.permissions import Access
from heapwright.engines.vcgen.viper.signature import subject_of
from heapwright.engines.vcgen.viper.state import Env, State
from heapwright.forms.viper import Expr
from heapwright.smt import terms
from heapwright.smt.terms import ONE, ZERO, all_equal, at_most, conjunction, implication, negation, positive

Visit = Callable[[Expr, Env, State], State]


def walk(assertions: Iterable[Expr], env: Env, state: State, pure: Visit | None, permission: Visit) -> State:
    """Visits the parts from left to right, each under its guard, even if that is false."""
    out = env.out
    for assertion in assertions:
        out.budget.spend()
        for part, is_pure in out.signature.parts(assertion, env.exhaling):
            if is_pure:
                state = pure(part, env, state) if pure else state
            elif part.op == "let":
                state = walk(part.args[1:], expressions.bind_let(part, env, state), state, pure, permission)
            elif part.op == "==>" or part.op == "?:":
                condition = expressions.translate_short(part.args[0], env, state)
                for case, guard in zip(part.args[1:], (condition, negation(condition)), strict=False):
                    with out.under(guard):
                        state = walk((case,), env, state, pure, permission)
            else:
                state = permission(part, env, state)
    return state


def amount_of(expr: Expr, env: Env, state: State) -> str:
    if expr.op == "wildcard":
        return WILDCARD
    return expressions.translate_short(definite(expr), env, state)


def scaled(amount: str, env: Env) -> str:
    return WILDCARD if env.reading or WILDCARD in (amount, env.scale) else terms.times(env.scale, amount)


def access_of(expr: Expr, env: Env, state: State, site: Site | None) -> Access:
    """`site` is where a negative amount is reported."""
    if expr.op == "forall":
        return _family(expr, env, state, site)
    out, subject = env.out, subject_of(expr)
    resource, args = expressions.location(subject, env, state)
    amount = amount_of(expr.args[1], env, state) if expr.op == "acc" else ONE
    if amount == WILDCARD:
        return Access(resource, args, out.guard, amount, subject)
    out.check(at_most(ZERO, amount), site, "negative.permission", expr.args[1])
    out.assume(at_most(ZERO, amount))
    return Access(resource, args, conjunction((out.guard, positive(amount))), scaled(amount, env), subject)


def member(family: Expr, env: Env, state: State, site: Site | None) -> Access:
    """Of a simple quantified permission whose variables have values."""
    condition, permission = family.args[0].args
    with env.out.under(expressions.translate(condition, env, state)):
        return access_of(permission, env, state, site)


def _family(expr: Expr, env: Env, state: State, site: Site | None) -> Access:
    out = env.out
    if site or env.site:
        with out.aside():
            member(expr, env.having(out.witnesses(expr.bound)), state, site)
    with out.binding(out.binders(expr.bound)) as frame:
        inner = env.at(None).binding(expr.bound, frame.names)
        access = member(expr, inner, state, None)
        triggers = permission_triggers(expr, out.signature.resource(access.subject)[1])
        patterns = expressions.patterns(triggers, frame, inner, state)
    held = state.value(access.resource, access.args)
    patterns += [held] if is_pattern([held], frame.names) else []
    out.generalise(frame, patterns)
    return access._replace(binders=frame.binders, patterns=tuple(patterns))


def check_injective(access: Access, env: Env, site: Site | None, reason: str = "qp.not.injective") -> None:
    if site is None or not access.binders or access.is_direct():
        return
    with env.out.aside():
        (first, one), (second, other) = instance_of(access, env), instance_of(access, env)
        clash = conjunction((one.condition, other.condition, all_equal(one.args, other.args)))
        env.out.check(implication(clash, all_equal(first, second)), site, reason, access.subject)


def instance_of(family: Access, env: Env) -> tuple[list[str], Access]:
    """Any values of the bound variables, and the access for them. Its triggers are shown to the solver."""
    names = [name for name, _ in family.binders]
    values = [env.out.fresh("v", sort) for _, sort in family.binders]
    condition, amount, *args = [
        terms.replace(term, names, values) for term in (family.condition, family.amount, *family.args)
    ]
    return values, Access(family.resource, tuple(args), condition, amount, family.subject)
