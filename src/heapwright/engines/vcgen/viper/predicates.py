"""Folds and unfolds predicates.

The value of a held instance is the snapshot of its body. Folding and unfolding move permission and state
that equation; the fields keep their values.
"""

from __future__ import annotations

from heapwright.deductive.assertions import DEEPEST_REENTRY, WILDCARD, is_plain
from heapwright.deductive.nesting import Parent
from heapwright.engines.vcgen.viper import accesses, assertions, expressions, snapshots
from heapwright.engines.vcgen.viper.permissions import Access, add, forget_instance, portion_of
from heapwright.engines.vcgen.viper.state import Env, State
from heapwright.forms.viper import Expr
from heapwright.forms.viper_calls import functions_called
from heapwright.forms.viper_lets import needs_amounts
from heapwright.smt.terms import equal, implication, less, positive


def _instance(expr: Expr, env: Env, state: State) -> Access:
    resource, args = expressions.location(expr.args[0], env, state)
    amount = accesses.amount_of(expr.args[1], env, state)
    if amount != WILDCARD:
        env.out.check(positive(amount), env.site, "permission.not.positive", expr.args[1])
    return Access(resource, args, env.out.guard, accesses.scaled(amount, env), expr.args[0])


def _inside(instance: Access, env: Env) -> Env:
    name = instance.resource.name
    inner = env.calling(env.out.signature.program.predicates[name].parameters, instance.args)
    return inner._replace(scale=instance.amount, exhaling=False, unfolding=(*env.unfolding, name))


def _opened(instance: Access, env: Env, state: State) -> str:
    """A trigger that lets recursive functions over this instance unroll."""
    resource, args = instance.resource, instance.args
    return env.out.signature.about(resource, "opened", "Bool", state.value(resource, args), args)


def _relate(instance: Access, env: Env, state: State) -> None:
    """States what a held instance's value is, and that the instances in its body are lower."""
    out, signature, (resource, args) = env.out, env.out.signature, instance[:2]
    inner, value = _inside(instance, env), state.value(resource, args)
    held = snapshots.permissions_in(signature.body(resource), inner, state)
    owner = [(arg, sort) for arg, (_, sort) in zip(args, resource.binders, strict=True)]
    out.assume(equal(value, snapshots.snapshot(resource.symbol, owner, held, inner, state)))
    if out.definitions is None:
        out.assume(_opened(instance, env, state))
        _nest(instance, held, env, state)
    for part in held if signature.has_heights else ():
        if part.resource.kind == "predicate":
            height = signature.height(part.resource, state.value(part.resource, part.args), part.args)
            out.assume(part.forall(less(height, signature.height(resource, value, args))))


def _nest(instance: Access, held: list[Access], env: Env, state: State) -> None:
    out, nesting, (resource, args) = env.out, env.out.signature.nesting, instance[:2]
    parent = Parent(
        resource.name, nesting.node(resource.name, state.value(resource, args), args), out.allocates
    )
    for part in held if parent.node else ():
        value = state.value(part.resource, part.args)
        out.assume(
            part.forall(nesting.holds(parent, part.resource.kind, part.resource.name, part.args, value))
        )


def fold(expr: Expr, env: Env, state: State) -> State:
    out, instance = env.out, _instance(expr, env, state)
    body = [(clause, env.site) for clause in out.signature.body(instance.resource)]
    state = assertions.give(body, _inside(instance, env), state)[0]
    _relate(instance, env, state.readable())
    return add(out, state._replace(view=None), portion_of(out, instance))


def unfold(expr: Expr, env: Env, state: State) -> State:
    instance = _instance(expr, env, state)
    return forget_instance(env.out, _open(instance, env, state), portion_of(env.out, instance))


def _open(instance: Access, env: Env, state: State) -> State:
    state = assertions.remove(instance, env, state, env.site, [])
    inner = _inside(instance, env)._replace(blame=None if env.reading else env.site)
    state = assertions.inhale(env.out.signature.body(instance.resource), inner, state)
    _relate(instance, env, state)
    return state


def unfolding(expr: Expr, env: Env, state: State) -> str:
    out, body = env.out, expr.args[1]
    if env.in_trigger or env.unfolding.count(expr.args[0].args[0].name) > DEEPEST_REENTRY:
        return expressions.translate(body, env, state)
    state = state.readable()
    instance = _instance(expr.args[0], env, state)
    if not out.frames or needs_amounts(body):
        state = _open(instance, env, state)
    else:  # Under a binder, exact amounts cost much and tell little.
        pure = assertions.assume if out.definitions is None else _assume_plain
        accesses.walk(
            out.signature.body(instance.resource), _inside(instance, env), state, pure, _assume_receiver
        )
        _relate(instance, env, state)
    if env.descents is not None and env.cycle & set(functions_called(out.signature.program, [body], False)):
        env.descents.append(_opened(instance, env, state))
    return expressions.translate(body, env, state)


def _assume_plain(expr: Expr, env: Env, state: State) -> State:
    return assertions.assume(expr, env, state) if is_plain(expr) else state


def _assume_receiver(expr: Expr, env: Env, state: State) -> State:
    if expr.op == "acc" and expr.args[0].op == "field":
        access = accesses.access_of(expr, env, state, None)
        env.out.assume(implication(access.condition, f"(not (= {access.args[0]} null))"))
    return state
