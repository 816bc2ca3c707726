"""Packages and applies magic wands (Schwerhoff and Summers, ECOOP 2015).

A wand's value is a function, `outcome`, from the snapshot of its left side to that of its right side.
A `package` is translated twice: aside, with its checks, for an arbitrary left side; and under a binder for
that side's snapshot, which gives the footprint and what holds once the wand is `applied`.
"""

from __future__ import annotations

from collections.abc import Callable

from heapwright.deductive.errors import Site
from heapwright.engines.vcgen.viper import accesses, assertions, expressions, footprints, snapshots
from heapwright.engines.vcgen.viper.permissions import (
    Portion,
    add,
    forget,
    forget_unheld,
    overwrite,
)
from heapwright.engines.vcgen.viper.signature import SNAPSHOT
from heapwright.engines.vcgen.viper.state import Env, Packaging, State, empty
from heapwright.forms.viper import Expr, Stmt
from heapwright.smt.terms import ONE, TRUE, call, conjunction, equal, implication, positive

Script = Callable[[Stmt, Env, State], tuple[Env, State]]
#: The statements by which a script gains permission that is neither the left side's nor the footprint's.
_GAINS = ("inhale", "call", "new", "quasihavoc")


def _snapshot(wand: Expr, side: int, env: Env, state: State) -> str:
    held = snapshots.permissions_in(wand.args[side : side + 1], env, state)
    owner = f"{env.out.signature.resource(wand)[0].symbol}.{side}"
    return snapshots.snapshot(owner, (), held, env, state)


def _outcome(env: Env, value: str, left: str) -> str:
    return call(env.out.signature.library.function("outcome", (SNAPSHOT, SNAPSHOT), SNAPSHOT), value, left)


def _before_left(statement: Stmt, env: Env, outer: State) -> State:
    """A field that only the footprint can supply keeps its heap, which is plainly not the left side's."""
    signature, heaps = env.out.signature, {}
    if all(inner.op not in _GAINS for inner in statement.walk()):
        supplied = signature.within(statement.args[0].args[:1])
        fields = map(signature.named, signature.program.fields)
        heaps = {field: outer.heap(field) for field in fields if field not in supplied}
    return empty(env.out)._replace(heaps=heaps, packaging=Packaging(outer, {}, {}))


def _check_package(statement: Stmt, env: Env, outer: State, script: Script) -> str:
    out, wand = env.out, statement.args[0]
    with out.gate() as gate, out.aside():
        with out.gate() as scripted:
            state = assertions.inhale(wand.args[:1], env, _before_left(statement, env, outer))
            inner = env.labelling("lhs", state)
            after, state = script(statement.body[0], inner, state)
        end = out.procedure.current
    with out.gate() as formed:
        with out.aside():
            out.assume(scripted)
            assertions.check_well_formed(wand, env.at(Site("wand.not.wellformed", wand.span)))
        with out.aside():
            out.start([end])
            out.assume(formed)  # An ill-formed wand is the cause of whatever would fail on the right side.
            assertions.give([(wand.args[1], env.site)], after._replace(values=env.values), state)
    return f"(and {gate} {formed})"


def package(statement: Stmt, env: Env, outer: State, script: Script) -> State:
    out, wand = env.out, statement.args[0]
    if env.site is not None:  # After an error the footprint is not known, so later errors would only echo it.
        out.assume(_check_package(statement, env, outer, script))
    env = env.at(None)
    resource, args = expressions.location(wand, env, outer)
    value = out.fresh("wand", SNAPSHOT)
    with out.binding([out.binder("left", SNAPSHOT)]) as frame:
        [left] = frame.names
        footprints.advance(out, frame)
        state = assertions.inhale(wand.args[:1], env, _before_left(statement, env, outer))
        out.assume(equal(left, _snapshot(wand, 0, env, state)))
        inner, state = script(statement.body[0], env.labelling("lhs", state), state)
        inner = inner._replace(values=env.values)
        state = assertions.give([(wand.args[1], None)], inner, state)[0]
        out.assume(equal(_outcome(env, value, left), _snapshot(wand, 1, inner, state.readable())))
        applied, finished, frame.premise = f"(applied {value} {left})", frame.premise, TRUE
        out.assume(implication(applied, finished))
    frame.calls = [term for term in frame.calls if term.startswith("(reached")]
    out.generalise(frame, [applied])
    assert state.packaging is not None
    outer = forget(out, *footprints.remove(out, outer, state.packaging, left))
    made = Portion(resource, args, out.guard, ONE)
    return add(out, overwrite(out, outer, made, value), made)


def apply(wand: Expr, env: Env, state: State) -> State:
    out, trusted, lost = env.out, env._replace(site=None, scale=ONE), list[Portion]()
    assertions.check_holes(wand, env, state)
    access = accesses.access_of(wand, trusted, state, None)
    state = assertions.remove(access, env, state, env.site, lost)
    value = state.value(access.resource, access.args)
    state, given = assertions.give([(wand.args[0], env.site)], env._replace(scale=ONE), state)
    left = out.name(_snapshot(wand, 0, trusted, state.readable()), SNAPSHOT)
    out.assume(f"(applied {value} {left})")
    before = state.readable()
    inner = trusted.labelling("lhs", state)._replace(exhaling=False)
    state = forget(out, state._replace(view=None), lost + given)
    # An `applying` must leave what the right side would give unconstrained in the heap that goes on.
    state = forget_unheld(out, state, out.signature.within(wand.args[1:]))
    state = assertions.inhale(wand.args[1:], inner, state)
    out.assume(equal(_outcome(env, value, left), _snapshot(wand, 1, inner, state)))
    _keep_values(wand, inner, before, state)
    return state


def _keep_values(wand: Expr, env: Env, before: State, after: State) -> None:
    """What the right side gives back has the value that the left side took."""
    signature = env.out.signature
    taken = [r for r in signature.within(wand.args[:1]) if signature.survives_wands(r.kind, r.name)]
    for access in snapshots.permissions_in(wand.args[1:], env, after) if taken else ():
        resource, args = access[:2]
        if resource in taken:
            held = conjunction(positive(state.amount(resource, args)) for state in (before, after))
            value = after.value(resource, args)
            env.out.assume(access.forall(implication(held, equal(before.value(resource, args), value))))


def applying(expr: Expr, env: Env, state: State) -> str:
    return expressions.translate(expr.args[1], env, apply(expr.args[0], env, state.readable()))
