"""Checks an assertion, removes its permissions from the heap, and builds its snapshot.

`env.site` is where an ill-defined expression is reported, and `site` where a false assertion or a
missing permission is. Without `site` the assertion is known to hold, and only its effect is wanted.
"""

from __future__ import annotations

from collections.abc import Sequence

from heapwright.deductive.assertions import WILDCARD
from heapwright.deductive.errors import Site
from heapwright.engines.symex import amounts, footprints, wands
from heapwright.engines.symex import evaluate as values
from heapwright.engines.symex.regions import (
    check_held,
    check_injective,
    region,
    restrict,
    some_of,
    take,
    take_region,
)
from heapwright.engines.symex.snapshots import UNIT, combine
from heapwright.engines.symex.state import Env, Memory, Outcome, Owner, by_cases, held
from heapwright.forms.viper import Expr, Span, conjuncts
from heapwright.smt.terms import ONE, TRUE, conjunction, implication


def consume(assertion: Expr, env: Env, memory: Memory, site: Site | None) -> Memory:
    return clauses([(assertion, site)], env, memory)._replace(view=None)


def clauses(sites: Sequence[tuple[Expr, Site | None]], env: Env, memory: Memory) -> Memory:
    """Leaves `view` set: it is the heap before, with what a proof script brought in from its reserves."""
    env, memory = env._replace(exhaling=True), memory._replace(view=memory.heap)
    for clause, site in sites:
        memory = _assertions((clause,), env, memory, site, None)[0]
    return memory


def snapshot_of(
    assertions: Sequence[Expr], env: Env, memory: Memory, site: Site | None, owner: Owner
) -> Outcome:
    """Also leaves `view` set."""
    return _assertions(
        assertions, env._replace(exhaling=True), memory._replace(view=memory.heap), site, owner
    )


def check_without_assuming(condition: Expr, id: str, span: Span, env: Env, memory: Memory) -> None:
    """For a termination check, whose failure must not hide the member's other errors."""
    what, _, reason = id.partition(":")
    site = Site(what, span)
    env.run.context.check(values.evaluate(condition, env.at(site), memory), site, reason, condition, False)


def _assertions(
    assertions: Sequence[Expr], env: Env, memory: Memory, site: Site | None, owner: Owner | None
) -> Outcome:
    """The snapshot is only built for an `owner`."""
    run, snapshots = env.run, []
    run.context.budget.spend()
    for assertion in assertions:
        for part, pure in run.signature.parts(assertion, True):
            if not pure:
                memory, snapshot = _permission(part, env, memory, site, owner)
                snapshots.append(snapshot)
            elif site is not None:
                _prove(part, env, memory, site)
    return memory, combine(run.context, snapshots) if owner else UNIT


def _prove(expr: Expr, env: Env, memory: Memory, site: Site) -> str:
    """Goes inside conjunctions, implications and quantifiers, so that an error names the part at fault."""
    context, op = env.run.context, expr.op
    if op == "&&":
        return conjunction([_prove(part, env, memory, site) for part in conjuncts(expr)])
    if op == "let":
        return _prove(expr.args[1], values.bind_let(expr, env, memory), memory, site)
    if op == "==>":
        premise = values.evaluate(expr.args[0], env, memory)
        if context.decide(premise) is False:
            return implication(premise, values.evaluate_under(premise, expr.args[1], env.at(None), memory))
        outer, context.path = context.path, context.under(premise)
        term = implication(premise, _prove(expr.args[1], env, memory, site))
        context.path = outer
        return term
    if op == "forall":
        if env.site is None and context.decide(term := values.evaluate(expr, env, memory)):
            return term
        term = values.quantify(expr, env, memory, lambda body, inner, _: _prove(body, inner, memory, site))
    else:
        term = values.evaluate(expr, env, memory)
        context.check(term, site, "assertion.false", expr)
    context.learn(term)
    return term


def _permission(expr: Expr, env: Env, memory: Memory, site: Site | None, owner: Owner | None) -> Outcome:
    op = expr.op
    wands.check_holes(expr, env, memory)
    if op == "acc" or op == "wand":
        return _single(expr, env, memory, site, owner)
    if op == "forall":
        return _quantified(expr, env, memory, site, owner)
    return values.descend(expr, env, memory, lambda inner, at: _assertions(inner, at, memory, site, owner))


def _single(expr: Expr, env: Env, memory: Memory, site: Site | None, owner: Owner | None) -> Outcome:
    access = amounts.access(expr, env, memory, site, owner.scale if owner else ONE)

    def case(present: bool) -> Outcome:
        if not present:
            return memory, UNIT
        rest, value = remove(access, env, memory, site)
        if owner is None:
            return rest, UNIT
        env.run.context.assume(amounts.relate_to_owner(env, owner, access.resource, access.args, value))
        return rest, access.resource.box(env.run.context, value)

    present = access.present
    return (
        case(True)
        if present == TRUE or env.run.context.proves(present)
        else by_cases(env.run.context, present, case)
    )


def remove(access: amounts.Access, env: Env, memory: Memory, site: Site | None) -> Outcome:
    """Takes a positive amount of one instance, and returns its value. A function takes nothing."""
    context, (resource, args, amount, _, subject) = env.run.context, access
    if env.reading:
        return memory, values.read_held(held(memory.heap, resource), args, env, site, subject)
    if memory.reserves:
        memory = footprints.supply(context, memory, resource, args, amount)
    rest, value = take(context, held(memory.heap, resource), args, amount, site, subject)
    return memory.holding(rest), value


def _quantified(expr: Expr, env: Env, memory: Memory, site: Site | None, owner: Owner | None) -> Outcome:
    context = env.run.context
    family, subject = amounts.family(expr, env, memory, site, owner.scale if owner else ONE)
    resource = family.resource
    injective = check_injective(context, family, env.site, "qp.not.injective", subject)
    domain, wanted = region(context, family, injective)
    if memory.reserves and not env.reading:
        memory = footprints.supply_region(
            context, memory, resource, domain, "" if family.amount == WILDCARD else wanted
        )
    holding = held(memory.heap, resource)
    if wanted not in holding.regions or not injective:
        check_held(context, holding, family, site, subject)
    snapshot = UNIT
    if owner is not None:
        snapshot = restrict(context, holding, domain)
        amounts.mark_snapshot(env, owner, expr, resource, snapshot, domain)
    if env.reading:
        return memory, snapshot
    if family.amount == WILDCARD:
        wanted = some_of(context, resource, domain, holding.total(resource.places))
    return memory.holding(take_region(context, holding, wanted)), snapshot
