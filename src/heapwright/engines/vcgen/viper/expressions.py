"""Translates expressions to terms. Where the environment has a site, it asserts that they are defined."""

from __future__ import annotations

from contextlib import nullcontext

from heapwright.deductive.errors import shortage
from heapwright.deductive.triggers import Triggers, is_pattern
from heapwright.engines.vcgen.viper.emitter import Frame
from heapwright.engines.vcgen.viper.signature import Resource
from heapwright.engines.vcgen.viper.state import Env, Rules, State
from heapwright.forms.viper import COLLECTIONS, Expr
from heapwright.smt.terms import FALSE, choice, implication, negation, positive

_RESOURCES = ("field", "predicate", "wand")


def translate(expr: Expr, env: Env, state: State) -> str:
    if expr.op == "var":
        return env.values[expr.name]
    rule = _RULES.get(expr.op) or env.rules.get(expr.op)
    if rule is not None:
        return rule(expr, env, state)
    theory, operands = env.out.signature.theory, translate_all(expr.args, env, state)
    for goal, reason in theory.definedness(expr, operands) if env.site else ():
        env.out.check(goal, env.site, reason, expr.args[1])
    if expr.op == "*" and not env.out.frames:
        env.out.assume(env.out.signature.factors(expr, operands))
    return theory.operation(expr, operands, env.in_trigger)


def translate_all(exprs: tuple[Expr, ...], env: Env, state: State) -> list[str]:
    return [(_in_pattern if env.in_trigger else translate)(expr, env, state) for expr in exprs]


def translate_short(expr: Expr, env: Env, state: State) -> str:
    term = (_in_pattern if env.in_trigger else translate)(expr, env, state)
    return env.out.shorten(term, env.out.signature.theory.sort(expr.type))


def translate_under(condition: str, expr: Expr, env: Env, state: State) -> str:
    with env.out.under(condition):
        return translate(expr, env, state)


def _in_pattern(expr: Expr, env: Env, state: State) -> str:
    """A pattern may hold no logic, and matches arithmetic badly; a name for either is matched by equality.

    Naming a part without bound variables also shows it to the solver, which may not have seen it yet.
    """
    out, term = env.out, translate(expr, env._replace(is_operand=True), state)
    if out.frames[-1].binds(term):
        return term
    term = translate(expr, env._replace(in_trigger=False), state)
    name = out.name(term, out.signature.theory.sort(expr.type))
    return term if is_pattern([term], []) else name


def _short_circuit(expr: Expr, env: Env, state: State) -> str:
    left = translate(expr.args[0], env, state)
    right = translate_under(negation(left) if expr.op == "||" else left, expr.args[1], env, state)
    return env.out.signature.theory.operation(expr, [left, right])


def _conditional(expr: Expr, env: Env, state: State) -> str:
    condition = translate(expr.args[0], env, state)
    then = translate_under(condition, expr.args[1], env, state)
    return choice(condition, then, translate_under(negation(condition), expr.args[2], env, state))


def bind_let(expr: Expr, env: Env, state: State) -> Env:
    value = translate_short(expr.args[0], env, state)
    if env.site is not None:
        env.out.name(value, env.out.signature.theory.sort(expr.args[0].type))
    return env.binding(expr.bound, [value])


def location(expr: Expr, env: Env, state: State) -> tuple[Resource, tuple[str, ...]]:
    """Which instance of which resource a field, predicate or wand is."""
    resource, exprs = env.out.signature.resource(expr)
    args = tuple(
        [(_out_of_context if expr.op == "wand" else translate_short)(arg, env, state) for arg in exprs]
    )
    for index, (arg, source) in enumerate(zip(args, exprs, strict=True)):
        if source.type.name in COLLECTIONS and not env.out.frames:
            env.out.assume(env.out.signature.compared(f"{resource.symbol}%{index}", source.type, arg))
    if not env.out.frames:
        env.out.instances.setdefault(resource, {})[args] = None
    return resource, args


def _out_of_context(expr: Expr, env: Env, state: State) -> str:
    """For a part, such as a wand's hole, that may be well-defined only under conditions not yet assumed."""
    with nullcontext() if env.out.signature.functions.is_total(expr) else env.out.silenced():
        return translate_short(expr, env.at(None), state)


def _held(expr: Expr, env: Env, state: State) -> tuple[Resource, tuple[str, ...]]:
    resource, args = location(expr, env, state)
    if env.site is not None:
        env.out.check(
            positive(state.readable().amount(resource, args)), env.site, shortage(resource.kind), expr
        )
    return resource, args


def _instance(expr: Expr, env: Env, state: State) -> str:
    resource, args = _held(expr.args[0], env, state)
    return env.out.signature.instance(resource, state.value(resource, args), args)


def _labelled(expr: Expr, env: Env, state: State) -> State:
    labelled, reached = env.labels.get(expr.name, (state, FALSE))
    if expr.name not in ("", "lhs"):
        env.out.check(reached, env.site, "labelled.state.not.reached", expr)
    return labelled


def _identity(expr: Expr, env: Env, state: State) -> str:
    labelled = _labelled(expr, env.at(None), state)
    if not any(known is labelled for known in env.identities):
        env.identities.append(labelled)
    return str(next(index for index, known in enumerate(env.identities) if known is labelled))


def patterns(triggers: Triggers, frame: Frame, env: Env, state: State) -> list[str]:
    """A resource in a trigger matches a use of its value or of its amount."""
    env = env._replace(site=None, in_trigger=True)
    triggers += tuple(
        tuple(map(_amount_of, trigger)) for trigger in triggers if any(t.op in _RESOURCES for t in trigger)
    )
    with env.out.silenced():
        groups = [[translate(term, env, state) for term in trigger] for trigger in triggers]
    groups = [[term for term in group if frame.binds(term)] for group in groups]
    return [" ".join(group) for group in groups if is_pattern(group, frame.names)]


def _amount_of(term: Expr) -> Expr:
    return Expr("perm", (term,), term.span) if term.op in _RESOURCES else term


def _quantifier(expr: Expr, env: Env, state: State) -> str:
    out, expr = env.out, env.out.signature.triggered(expr)
    if env.site is not None:
        with out.aside():
            _body(expr, env.having(out.witnesses(expr.bound)), state)
    with out.binding(out.binders(expr.bound)) as frame:
        inner = env.at(None).binding(expr.bound, frame.names)
        body = _body(expr, inner, state)
        if expr.op == "forperm":
            held = [state.amount(*location(expr.args[0], inner, state))]
            found = held if is_pattern(held, frame.names) else []
        else:
            found = patterns(expr.triggers, frame, inner, state)
    out.generalise(frame, found)
    return out.quantifier("exists" if expr.op == "exists" else "forall", frame.binders, body, found)


def _body(expr: Expr, env: Env, state: State) -> str:
    if expr.op != "forperm":
        return translate(expr.args[0], env, state)
    held = positive(state.amount(*location(expr.args[0], env, state)))
    return implication(held, translate_under(held, expr.args[1], env, state))


_RULES: Rules = {
    **dict.fromkeys(("&&", "||", "==>"), _short_circuit),
    **dict.fromkeys(("forall", "exists", "forperm"), _quantifier),
    **dict.fromkeys(_RESOURCES, lambda e, env, state: state.value(*_held(e, env, state))),
    "acc": lambda expr, env, state: translate(expr.args[0], env, state),  # in a trigger
    "?:": _conditional,
    "let": lambda expr, env, state: translate(expr.args[1], bind_let(expr, env, state), state),
    "instance": _instance,
    "perm": lambda expr, env, state: state.amount(*location(expr.args[0], env, state)),
    "old": lambda expr, env, state: translate(expr.args[0], env, _labelled(expr, env, state)),
    "unchecked": lambda expr, env, state: _out_of_context(expr.args[0], env, state),
    "state": _identity,
    "inhale_exhale": lambda expr, env, state: translate(expr.args[env.exhaling], env, state),
}
