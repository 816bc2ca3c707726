"""Folds and unfolds predicates."""

from __future__ import annotations

from heapwright.deductive.assertions import DEEPEST_REENTRY, WILDCARD
from heapwright.deductive.errors import Site
from heapwright.deductive.nesting import NODE, Parent
from heapwright.engines.symex import amounts, consume, produce
from heapwright.engines.symex import evaluate as values
from heapwright.engines.symex.holding import add
from heapwright.engines.symex.snapshots import leaves
from heapwright.engines.symex.state import Env, Memory, Owner, held
from heapwright.forms.viper import Expr
from heapwright.forms.viper_lets import needs_amounts
from heapwright.smt.terms import TRUE, equal, less, positive


def _instance(expr: Expr, env: Env, memory: Memory, site: Site | None) -> amounts.Access:
    resource, args = values.instance_of(expr.args[0], env, memory)
    amount = amounts.evaluate_amount(expr.args[1], env, memory)
    if amount != WILDCARD:
        env.run.context.check(positive(amount), site, "permission.not.positive", expr.args[1])
    return amounts.Access(resource, args, amounts.scaled(amount, env.scale, env), TRUE, expr.args[0])


def _body(instance: amounts.Access, env: Env, height: str, node: str) -> tuple[tuple[Expr, ...], Env, Owner]:
    predicate = env.run.program.predicates[instance.resource.name]
    parent = Parent(predicate.name, node, env.run.allocates) if node else None
    sorts = tuple(sort for _, sort in instance.resource.binders)
    owner = Owner(instance.args, sorts, instance.amount, height, parent)
    inner = env.calling(predicate.parameters, instance.args)._replace(scale=instance.amount)
    return predicate.expressions(), inner, owner


def _height(instance: amounts.Access, snapshot: str, env: Env) -> str:
    signature = env.run.signature
    return signature.height(signature.instance(instance.resource, snapshot, instance.args))


def fold(expr: Expr, env: Env, memory: Memory) -> Memory:
    context, measured = env.run.context, env.run.signature.has_heights
    instance = _instance(expr, env, memory, env.site)
    name, nesting = instance.resource.name, env.run.signature.nesting
    node = context.fresh("node", NODE) if nesting.matters(name, env.run.allocates) else ""
    body, inner, owner = _body(instance, env, context.fresh("height", "Int") if measured else "", node)
    memory, snapshot = consume.snapshot_of(body, inner, memory, env.site, owner)
    if node:
        context.assume(equal(node, nesting.node(name, snapshot, instance.args)))
    if measured:
        context.assume(less(owner.height, _height(instance, snapshot, env)))
    context.assume(instance.resource.opened(snapshot, instance.args))
    amount = produce.some_amount(env) if instance.amount == WILDCARD else instance.amount
    holding = add(context, held(memory.heap, instance.resource), instance.args, amount, snapshot, True)
    return memory.holding(holding)._replace(view=None)


def unfold(expr: Expr, env: Env, memory: Memory) -> tuple[Memory, str, str]:
    """Also returns the predicate's snapshot, and the term that marks it as opened."""
    run = env.run
    instance = _instance(expr, env, memory, env.site)
    memory, snapshot = consume.remove(instance, env, memory, env.site)
    opened = instance.resource.opened(snapshot, instance.args)
    if run.definition is None:
        run.context.assume(opened)
    height = _height(instance, snapshot, env) if run.signature.has_heights else ""
    node = run.signature.nesting.node(instance.resource.name, snapshot, instance.args)
    body, inner, owner = _body(instance, env, height, node)
    run.unfolding.append(instance.resource.name)
    memory = produce.produce(
        body, inner._replace(exhaling=False, blame=None if env.reading else env.site), memory, snapshot, owner
    )
    run.unfolding.pop()
    return memory, snapshot, opened


def unfolding(expr: Expr, env: Env, memory: Memory) -> str:
    run, context = env.run, env.run.context
    if run.unfolding.count(expr.args[0].args[0].name) > DEEPEST_REENTRY:
        return _opaque(expr, env)
    if env.site is None and context.frames[-1].kind == "quantifier" and not needs_amounts(expr):
        env = env._replace(reading=True)  # Exact amounts under a quantifier cost much and tell little.
    inside, snapshot, opened = unfold(expr.args[0], env, Memory(memory.readable))
    definition = run.definition
    calls = len(definition.recursive_calls) if definition else 0
    value = values.evaluate(expr.args[1], env, inside)
    if definition and any(snapshot not in leaves(context, s) for s in definition.recursive_calls[calls:]):
        definition.descents.append(opened)
    return value


def _opaque(expr: Expr, env: Env) -> str:
    """Cuts off a predicate that unfolds itself without end. Only trusted bodies get here."""
    return env.run.context.fresh("unfolding", env.run.theory.sort(expr.type))
