"""Evaluates what an `acc`, a wand or a quantified permission asks for, the same way in both directions."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.deductive.assertions import WILDCARD, definite
from heapwright.deductive.errors import Site
from heapwright.engines.symex import evaluate as values
from heapwright.engines.symex.holding import Args
from heapwright.engines.symex.regions import Family
from heapwright.engines.symex.snapshots import Resource
from heapwright.engines.symex.state import Env, Memory, Owner
from heapwright.forms.viper import Expr
from heapwright.smt import terms
from heapwright.smt.terms import ONE, TRUE, ZERO, at_most, call, conjunction, positive


class Access(NamedTuple):
    resource: Resource
    args: Args
    amount: str  #: or WILDCARD
    present: str  #: that the amount is positive
    subject: Expr


def evaluate_amount(expr: Expr, env: Env, memory: Memory) -> str:
    if expr.op == "wildcard":
        return WILDCARD
    return env.run.context.resolve(values.evaluate_short(definite(expr), env, memory))


def scaled(amount: str, scale: str, env: Env) -> str:
    return WILDCARD if env.reading or WILDCARD in (amount, scale) else terms.times(scale, amount)


def access(expr: Expr, env: Env, memory: Memory, site: Site | None, scale: str) -> Access:
    """`site` is where a negative amount is reported. In a function every positive amount is a wildcard."""
    context, subject = env.run.context, expr.args[0] if expr.op == "acc" else expr
    resource, args = values.instance_of(subject, env, memory)
    amount = evaluate_amount(expr.args[1], env, memory) if expr.op == "acc" else ONE
    if amount == WILDCARD:
        return Access(resource, args, WILDCARD, TRUE, subject)
    if site is None:
        context.assume(at_most(ZERO, amount))
    elif expr.op == "acc":
        context.check(at_most(ZERO, amount), site, "negative.permission", expr.args[1])
    present = positive(amount)
    return Access(
        resource, args, scaled(amount, scale, env), TRUE if context.decide(present) else present, subject
    )


def family(expr: Expr, env: Env, memory: Memory, site: Site | None, scale: str) -> tuple[Family, Expr]:
    """Evaluates a simple quantified permission. Also returns its resource, for messages."""
    context = env.run.context
    guard, permission = expr.args[0].args
    frame, inner = values.enter_quantifier(expr.bound, env)
    condition = values.evaluate(guard, inner, memory)
    outer, context.path = context.path, context.under(condition)
    member = access(permission, inner, memory, site, scale)
    context.path = outer
    triggers = env.run.signature.permission_triggers(expr)
    patterns = values.trigger_patterns(triggers, frame, inner, memory)
    facts = values.leave_quantifier(frame, patterns, env)
    condition = conjunction((condition, member.present))
    return Family(
        member.resource, frame.variables, condition, member.args, member.amount, patterns, facts
    ), member.subject


def relate_to_owner(env: Env, owner: Owner, resource: Resource, args: Args, value: str) -> str:
    """That a resource is inside the predicate instance whose body holds it, and so lower."""
    signature, facts = env.run.signature, []
    if owner.parent:
        facts.append(signature.nesting.holds(owner.parent, resource.kind, resource.name, args, value))
    if owner.height and resource.kind == "predicate":
        facts.append(terms.less(signature.height(signature.instance(resource, value, args)), owner.height))
    return conjunction(facts)


def mark_snapshot(env: Env, owner: Owner, expr: Expr, resource: Resource, snapshot: str, domain: str) -> None:
    """Lets the snapshot of a quantified permission be found equal to others of the same owner."""
    context, places = env.run.context, resource.places
    context.assume(call(env.run.signature.mark(expr, resource, list(owner.sorts)), snapshot, *owner.args))
    value = resource.look(snapshot, places)
    below = terms.implication(domain, relate_to_owner(env, owner, resource, places, value))
    context.assume(terms.forall(resource.binders, below, value))
