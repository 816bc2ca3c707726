"""Adds an assertion's permissions to the heap, and assumes the rest of it."""

from __future__ import annotations

from collections.abc import Sequence

from heapwright.deductive.assertions import WILDCARD, is_plain, is_two_sided
from heapwright.deductive.errors import Site
from heapwright.engines.symex import amounts, wands
from heapwright.engines.symex import evaluate as values
from heapwright.engines.symex.holding import add
from heapwright.engines.symex.regions import add_region, assume_valid, check_injective, region, some_of
from heapwright.engines.symex.snapshots import SNAP, UNIT, split
from heapwright.engines.symex.state import Env, Memory, Outcome, Owner, held
from heapwright.forms.viper import Expr
from heapwright.smt.terms import ONE, ZERO, equal, forall, implication, negation, positive


def produce(
    assertions: Sequence[Expr],
    env: Env,
    memory: Memory,
    snapshot: str | None = None,
    owner: Owner | None = None,
) -> Memory:
    """Values come from `snapshot`, or are unknown. An `owner` says that it is that predicate's snapshot."""
    run = env.run
    run.context.budget.spend()
    parts = [part for assertion in assertions for part in run.signature.parts(assertion, env.exhaling)]
    count = sum(not pure for _, pure in parts)
    snapshots = iter(
        split(run.context, snapshot, count, _is_exact(env, owner)) if snapshot else [None] * count
    )
    for part, pure in parts:
        if not pure:
            memory = _permission(part, env, memory, next(snapshots), owner)
        elif run.definition is None or (owner and is_plain(part)):
            run.context.assume(values.evaluate(part, env, memory))
    return memory


def check_self_framing(clauses: tuple[Expr, ...], env: Env, memory: Memory | None = None) -> bool:
    """Checks a contract or invariant, from an empty heap unless one is given, and forgets it again.

    Returns whether it is ill-formed.
    """
    context, before = env.run.context, len(env.run.context.failures)
    context.enter("scope")
    produce_contract(clauses, env, memory or Memory({}))
    context.leave()
    return len(context.failures) > before


def produce_contract(clauses: tuple[Expr, ...], env: Env, memory: Memory) -> Memory:
    """Produces clauses and checks that they are well-formed, in their exhaled form too if it differs."""
    if not env.exhaling and is_two_sided(*clauses):
        check_self_framing(clauses, env._replace(exhaling=True), memory)
    for clause in clauses:
        env.run.current = (env.store, memory.heap)
        memory = produce((clause,), env.at(Site("not.wellformed", clause.span)), memory)
    return memory


def _is_exact(env: Env, owner: Owner | None) -> bool:
    """Whether to assume the snapshot's shape, so that folding the predicate again gives the same one."""
    return owner is not None and env.run.definition is None


def _permission(expr: Expr, env: Env, memory: Memory, snapshot: str | None, owner: Owner | None) -> Memory:
    op = expr.op
    if op == "acc" or op == "wand":
        return _single(expr, env, memory, snapshot, owner)
    if op == "forall":
        return _quantified(expr, env, memory, snapshot, owner)

    def walk(inner: tuple[Expr, ...], at: Env) -> Outcome:
        return produce(inner, at, memory, snapshot, owner), UNIT

    return values.descend(expr, env, memory, walk)[0]


def some_amount(env: Env) -> str:
    """A wildcard's amount. In a function, where amounts do not matter, any positive one will do."""
    if env.reading:
        return ONE
    amount = env.run.context.fresh("wildcard", "Real")
    env.run.context.assume(positive(amount))
    return amount


def _single(expr: Expr, env: Env, memory: Memory, snapshot: str | None, owner: Owner | None) -> Memory:
    context = env.run.context
    if expr.op == "wand" and env.site is not None:
        wands.check_well_formed(expr, env)
    resource, args, amount, present, _ = amounts.access(
        expr, env, memory, env.site or env.blame, owner.scale if owner else ONE
    )
    if amount == WILDCARD:
        amount = context.choose(present, some_amount(env), ZERO, "Real")
    value = resource.unbox(context, snapshot) if snapshot else None
    if snapshot and value and owner and _is_exact(env, owner):
        context.assume(implication(present, equal(context.resolve(snapshot), resource.box(context, value))))
        context.assume(implication(negation(present), equal(snapshot, UNIT)))
        context.assume(implication(present, amounts.relate_to_owner(env, owner, resource, args, value)))
    return memory.holding(add(context, held(memory.heap, resource), args, amount, value, not env.reading))


def _quantified(expr: Expr, env: Env, memory: Memory, snapshot: str | None, owner: Owner | None) -> Memory:
    context = env.run.context
    family, subject = amounts.family(expr, env, memory, env.site or env.blame, owner.scale if owner else ONE)
    resource = family.resource
    if subject.op == "wand" and env.site is not None:
        wands.check_family_well_formed(expr, env, memory)
    check_injective(context, family, env.site or env.blame, "qp.not.injective", subject)
    domain, gained = region(context, family, True)
    if family.amount == WILDCARD and not env.reading:
        gained = some_of(context, resource, domain)
    snapshot = snapshot and context.name(context.resolve(snapshot), SNAP)
    if snapshot and owner and _is_exact(env, owner):
        inside = resource.has(snapshot, resource.places)
        context.assume(forall(resource.binders, equal(inside, domain), inside))
        amounts.mark_snapshot(env, owner, expr, resource, snapshot, domain)
    holding = add_region(context, held(memory.heap, resource), gained, snapshot)
    if env.run.definition is None:
        assume_valid(context, holding, family, not env.reading)
    return memory.holding(holding)
