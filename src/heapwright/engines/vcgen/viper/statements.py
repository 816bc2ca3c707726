"""Translates statements without jumps. Each gives the environment and the state after it."""

from __future__ import annotations

from collections.abc import Callable

from heapwright.deductive.errors import Site, site_of
from heapwright.engines.vcgen.viper import accesses, assertions, predicates, wands
from heapwright.engines.vcgen.viper.expressions import location, translate, translate_short
from heapwright.engines.vcgen.viper.permissions import Portion, add, forget, overwrite, portion_of
from heapwright.engines.vcgen.viper.state import Env, State
from heapwright.forms.viper import PERM, Expr, Stmt, assigned, quantified
from heapwright.result import GaveUp
from heapwright.smt.terms import (
    ONE,
    at_most,
    choice,
    equal,
    forall,
    implication,
    negation,
    positive,
)

Outcome = tuple[Env, State]


def execute(statement: Stmt, env: Env, state: State) -> Outcome:
    """Nothing is checked under a binder: that is the second translation of a proof script."""
    op, out = statement.op, env.out
    out.budget.spend()
    env = env.at(None if out.frames else site_of(statement))
    env.show(state)
    if op in _RULES:
        return _RULES[op](statement, env, state)
    if op in _ON_STATES:
        return env, _ON_STATES[op](statement, env, state)
    raise GaveUp(f"a `{op}` in a proof script is not supported", statement.span.position)


def condition_of(branch: Stmt, env: Env, state: State) -> str:
    site = None if env.out.frames else Site(f"{branch.op}.failed", branch.args[0].span)
    env.show(state)
    condition = translate(branch.args[0], env.at(site), state)
    if branch.op == "if" and not any(case.body for case in branch.body):  # It is written for its triggers.
        return env.out.name(condition, "Bool")
    return condition


def _block(statement: Stmt, env: Env, state: State) -> Outcome:
    for inner in statement.body:
        env, state = execute(inner, env, state)
    return env, state


def _conditional(statement: Stmt, env: Env, state: State) -> Outcome:
    """In a proof script, where the cases are guards rather than branches."""
    out, condition = env.out, condition_of(statement, env, state)
    with out.under(condition):
        then, state = execute(statement.body[0], env, state)
    with out.under(negation(condition)):
        otherwise, state = execute(statement.body[1], env._replace(labels=then.labels), state)
    changed = [name for name in assigned(statement) if name in env.values]
    values = {name: choice(condition, then.values[name], otherwise.values[name]) for name in changed}
    return env.having(values)._replace(labels=otherwise.labels), state


def _declare(statement: Stmt, env: Env, state: State) -> Outcome:
    return env.having(env.out.arbitrary(statement.bound)), state


def _assign(statement: Stmt, env: Env, state: State) -> Outcome:
    out, target = env.out, statement.targets[0]
    place = None if target.op == "var" else location(target, env, state)
    value = out.name(translate(statement.args[0], env, state), out.signature.theory.sort(target.type))
    if place is None:
        return env.having({target.name: value}), state
    out.check(at_most(ONE, state.amount(*place)), env.site, "insufficient.permission", target)
    return env, overwrite(out, state, Portion(*place, out.guard, ONE), value)


def _call(statement: Stmt, env: Env, state: State) -> Outcome:
    out, method = env.out, env.out.signature.program.methods[statement.name]
    inner = env.calling(method.parameters, [translate_short(arg, env, state) for arg in statement.args])
    site = env.site and Site("call.precondition", statement.span)
    state, lost = assertions.give([(clause, site) for clause in method.requires], inner, state)
    results = out.arbitrary(method.results)
    inner = inner.having(results).labelling("", state)._replace(blame=env.site)
    state = assertions.inhale(method.ensures, inner, forget(out, state._replace(view=None), lost))
    targets = [target.name for target in statement.targets]
    return env.having(dict(zip(targets, results.values(), strict=True))), state


def _new(statement: Stmt, env: Env, state: State) -> Outcome:
    out, signature = env.out, env.out.signature
    new, excludes = out.fresh("new", "Ref"), signature.theory.excludes
    out.assume(negation(equal(new, "null")))
    for name, value in env.values.items():
        out.assume(excludes(env.types[name], value, new))
    for resource in state.masks:
        places = resource.places
        amount, value = state.amount(resource, places), state.value(resource, places)
        unseen = signature.nesting.unseen(resource.kind, resource.name, places, value, new)
        out.assume(forall(resource.binders, implication(positive(amount), unseen), amount, value))
    for field in statement.bound:
        state = add(out, state, Portion(signature.named(field.name), (new,), out.guard, ONE))
    return env.having({statement.targets[0].name: new}), state


def _assert(statement: Stmt, env: Env, state: State) -> State:
    if statement.name:
        if env.site is not None:
            assertions.check_without_assuming(statement.args[0], statement.name, statement.span, env, state)
        return state
    after = assertions.give([(statement.args[0], env.site)], env, state)[0]
    return after.readable()._replace(packaging=after.packaging)


def _refute(statement: Stmt, env: Env, state: State) -> State:
    out = env.out
    if env.site is not None:
        with out.aside():
            out.refute = statement
            _assert(statement, env, state)
            out.refute = None
    return state


def _quasihavoc(statement: Stmt, env: Env, state: State) -> State:
    out, (condition, subject), span = env.out, statement.args, statement.span
    whole = (
        subject if subject.op == "wand" else Expr("acc", (subject, Expr("write", (), span, "", PERM)), span)
    )
    guarded = Expr("==>", (condition, whole), span)
    if statement.bound:
        access = accesses.access_of(quantified("forall", statement.bound, (), guarded), env, state, None)
    else:
        access = accesses.member(Expr("forall", (guarded,), span), env, state, None)
    accesses.check_injective(access, env, env.site, "quasihavocall.not.injective")
    portion = portion_of(out, access)
    state = overwrite(out, state, portion)
    return forget(out, state, [portion]) if portion.resource.kind == "predicate" else state


_RULES: dict[str, Callable[[Stmt, Env, State], Outcome]] = {
    "block": _block,
    "if": _conditional,
    "var": _declare,
    "assign": _assign,
    "call": _call,
    "new": _new,
    "label": lambda statement, env, state: (env.labelling(statement.name, state), state),
}
_ON_STATES: dict[str, Callable[[Stmt, Env, State], State]] = {
    "assert": _assert,
    "refute": _refute,
    "quasihavoc": _quasihavoc,
    "inhale": lambda statement, env, state: assertions.inhale(statement.args, env, state),
    "exhale": lambda statement, env, state: assertions.exhale([(statement.args[0], env.site)], env, state),
    "fold": lambda statement, env, state: predicates.fold(statement.args[0], env, state),
    "unfold": lambda statement, env, state: predicates.unfold(statement.args[0], env, state),
    "apply": lambda statement, env, state: wands.apply(statement.args[0], env, state),
    "package": lambda statement, env, state: wands.package(statement, env, state, execute),
}
