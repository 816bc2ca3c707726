"""Packages and applies magic wands (Schwerhoff and Summers, ECOOP 2015).

A wand's value is a function, `outcome`, from the snapshot of its left side to that of its right side.
Packaging runs the script for an arbitrary left side. What it learns holds only for a left side to
which the wand is really applied, and is kept under that condition.
"""

from __future__ import annotations

from collections.abc import Callable

from heapwright.deductive.assertions import has_partial_holes
from heapwright.deductive.errors import Site
from heapwright.engines.symex import amounts, consume, produce
from heapwright.engines.symex import evaluate as values
from heapwright.engines.symex.context import Context
from heapwright.engines.symex.footprints import Remainder, relate_drawn
from heapwright.engines.symex.holding import Args, Holding, add, value_map
from heapwright.engines.symex.snapshots import SNAP
from heapwright.engines.symex.state import Env, Memory, Owner, held
from heapwright.forms.viper import Expr
from heapwright.smt.terms import FALSE, ONE, conjunction, equal, forall, implication, positive

#: Quantified permissions in wands have no owner with arguments.
_NO_OWNER = Owner()


def check_well_formed(wand: Expr, env: Env) -> None:
    """Both sides must be self-framing."""
    context, inner = env.run.context, env._replace(exhaling=False, reading=False)
    failures = len(context.failures)
    context.enter("scope")
    left = produce.produce(wand.args[:1], inner, Memory({}))
    produce.produce(wand.args[1:], inner._replace(lhs=left.heap), Memory({}))
    context.leave()
    if len(context.failures) > failures:
        context.learn(FALSE)


def check_family_well_formed(permission: Expr, env: Env, memory: Memory) -> None:
    context, (condition, wand) = env.run.context, permission.args[0].args
    context.enter("scope")
    inner = env.binding(permission.bound, [env.run.fresh(variable) for variable in permission.bound])
    context.assume(values.evaluate(condition, inner.at(None), memory))
    check_well_formed(wand, inner)
    context.leave()


def check_holes(permission: Expr, env: Env, memory: Memory) -> None:
    """Before a wand is given up: the held one was well-formed, but only its holes' values are the same."""
    if env.site is not None and has_partial_holes(permission, env.run.signature.functions.reading_heap):
        if permission.op == "wand":
            check_well_formed(permission, env)
        else:
            check_family_well_formed(permission, env, memory)


def package(wand: Expr, env: Env, memory: Memory, script: Callable[[Env, Memory], Memory]) -> Memory:
    run, context = env.run, env.run.context
    assert env.site is not None
    failures, labels, path = len(context.failures), dict(run.labels), context.path
    resource, args = values.instance_of(wand, env.at(None), memory)
    value, left = context.fresh("wand", SNAP), context.constant("left", SNAP)
    frame = context.enter("package", [(left, SNAP)])
    applied = frame.hypothesis = f"(applied {value} {left})"
    context.learn(applied)
    outer = (*memory.reserves, memory.heap)
    inner = produce.produce(wand.args[:1], env, Memory({}, None, outer), left)
    env = env._replace(lhs=inner.heap)
    inner = script(env, inner)
    in_script = len(context.failures)
    inner, right = consume.snapshot_of(wand.args[1:], env, inner, env.site, _NO_OWNER)
    context.path, run.labels = path, labels
    remainders = [Remainder(context, frame, *pair) for pair in zip(outer, inner.reserves, strict=True)]
    context.leave()
    if in_script == failures:
        found = len(context.failures)
        check_well_formed(wand, env.at(Site("wand.not.wellformed", wand.span)))
        if len(context.failures) > found:  # That is the cause of whatever failed on the right side.
            del context.failures[failures:found]
    learnt = conjunction([*frame.facts, equal(f"(outcome {value} {left})", right)])
    context.assume(forall(frame.variables, implication(applied, learnt), applied))
    if len(context.failures) > failures:
        context.learn(FALSE)  # The footprint is not known, so later errors would only echo this one.
    *reserves, heap = [remainder.heap() for remainder in remainders]
    for before, after in zip(memory.reserves, reserves, strict=True):
        relate_drawn(context, before, after, memory.heap)
    return Memory(heap, None, tuple(reserves)).holding(
        add(context, held(heap, resource), args, ONE, value, False)
    )


def apply(wand: Expr, env: Env, memory: Memory) -> Memory:
    context, trusted = env.run.context, env.at(None)
    check_holes(wand, env, memory)
    access = amounts.access(wand, trusted, memory, None, ONE)
    memory, value = consume.remove(access, env, memory, env.site)
    memory, left = consume.snapshot_of(wand.args[:1], env, memory, env.site, _NO_OWNER)
    context.assume(f"(applied {value} {left})")
    inner = trusted._replace(lhs=memory.readable, exhaling=False)
    right = context.shorten(f"(outcome {value} {left})", SNAP)
    after = produce.produce(wand.args[1:], inner, memory._replace(view=None), right)
    for resource, before in memory.readable.items():
        rest, now = held(memory.heap, resource), held(after.heap, resource)
        is_returned = before is not rest and now is not rest
        if is_returned and env.run.signature.survives_wands(resource.kind, resource.name):
            _keep_values(context, before, rest, now)
    return after


def _keep_values(context: Context, before: Holding, rest: Holding, now: Holding) -> None:
    """What the right side gives back has the value that the left side took."""
    resource, old = before.resource, value_map(context, before)

    def kept(args: Args, amount: str, value: str) -> str:
        is_held = conjunction((positive(before.total(args)), positive(amount)))
        return implication(is_held, equal(value, resource.look(old, args)))

    for chunk in now.chunks:
        if chunk not in rest.chunks:
            context.assume(kept(chunk.args, chunk.amount, chunk.value))
    if now.regions != rest.regions:
        value = resource.look(now.values, resource.places)
        context.assume(
            forall(resource.binders, kept(resource.places, now.total(resource.places), value), value)
        )


def applying(expr: Expr, env: Env, memory: Memory) -> str:
    return values.evaluate(expr.args[1], env, apply(expr.args[0], env, Memory(memory.readable)))
