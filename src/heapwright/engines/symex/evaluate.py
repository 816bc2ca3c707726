"""Evaluates expressions to terms. Where the environment has a site, it checks that they are defined."""

from __future__ import annotations

from collections.abc import Callable

from heapwright.deductive.errors import Site, shortage
from heapwright.deductive.triggers import is_pattern
from heapwright.engines.symex import consume, functions, predicates, wands
from heapwright.engines.symex.context import Frame
from heapwright.engines.symex.holding import Args, Holding, locate, mention, read, value_map
from heapwright.engines.symex.snapshots import Resource
from heapwright.engines.symex.state import Env, Heap, Memory, Outcome, by_cases, held
from heapwright.forms.viper import Expr, Variable
from heapwright.smt import terms
from heapwright.smt.terms import FALSE, TRUE, conjunction, implication, negation, positive


def evaluate(expr: Expr, env: Env, memory: Memory) -> str:
    op = expr.op
    if op == "var":
        return env.store[expr.name]
    rule = _RULES.get(op)
    if rule is not None:
        return rule(expr, env, memory)
    operands = evaluate_all(expr.args, env, memory)
    if env.site is not None:
        for goal, reason in env.run.theory.definedness(expr, operands):
            env.run.context.check(goal, env.site, reason, expr.args[1])
    if op == "*" and not env.run.context.is_quantified(" ".join(operands)):
        env.run.context.assume(env.run.signature.factors(expr, operands))
    return env.run.theory.operation(expr, operands, env.in_trigger)


def evaluate_all(exprs: tuple[Expr, ...], env: Env, memory: Memory) -> list[str]:
    if env.in_trigger:
        return [_in_pattern(expr, env, memory) for expr in exprs]
    return [evaluate(expr, env, memory) for expr in exprs]


def _in_pattern(expr: Expr, env: Env, memory: Memory) -> str:
    """A pattern may hold no logic, and matches arithmetic badly; a name for either is matched by equality."""
    context, term = env.run.context, evaluate(expr, env, memory)
    if context.is_quantified(term):
        return term
    term = evaluate(expr, env._replace(in_trigger=False), memory)
    name = context.name(term, env.run.theory.sort(expr.type))
    return term if is_pattern([term], []) else name


def evaluate_short(expr: Expr, env: Env, memory: Memory) -> str:
    """For a value that will be used many times."""
    return env.run.context.shorten(evaluate(expr, env, memory), env.run.theory.sort(expr.type))


def evaluate_under(condition: str, expr: Expr, env: Env, memory: Memory) -> str:
    context = env.run.context
    outer, context.path = context.path, context.under(condition)
    value = evaluate(expr, env, memory)
    context.path = outer
    return value


def _short_circuit(expr: Expr, env: Env, memory: Memory) -> str:
    context = env.run.context
    left = evaluate(expr.args[0], env, memory)
    needed = negation(left) if expr.op == "||" else left
    if needed == FALSE:
        return FALSE if expr.op == "&&" else TRUE
    if len(needed) > 400 and not terms.has_quantifier(needed):
        needed = context.macro(needed, "Bool")
        left = negation(needed) if expr.op == "||" else needed
    return env.run.theory.operation(expr, [left, evaluate_under(needed, expr.args[1], env, memory)])


def _conditional(expr: Expr, env: Env, memory: Memory) -> str:
    context = env.run.context
    condition = evaluate_short(expr.args[0], env, memory)
    decided = context.decide(condition)
    if decided is not None:
        return evaluate(expr.args[1 if decided else 2], env, memory)
    then = evaluate_under(condition, expr.args[1], env, memory)
    return terms.choice(condition, then, evaluate_under(negation(condition), expr.args[2], env, memory))


def bind_let(expr: Expr, env: Env, memory: Memory) -> Env:
    value = evaluate_short(expr.args[0], env, memory)
    if env.site is not None:
        env.run.context.expose(value, env.run.theory.sort(expr.args[0].type))
    return env.binding(expr.bound, [value])


def descend(
    expr: Expr, env: Env, memory: Memory, walk: Callable[[tuple[Expr, ...], Env], Outcome]
) -> Outcome:
    """Walks the assertion under a `let`, or each case of a `==>` or `?:` where it applies."""
    args = expr.args
    if expr.op == "let":
        return walk(args[1:], bind_let(expr, env, memory))
    condition = evaluate_short(args[0], env, memory)
    return by_cases(env.run.context, condition, lambda holds: walk(args[1:2] if holds else args[2:], env))


def instance_of(expr: Expr, env: Env, memory: Memory) -> tuple[Resource, Args]:
    """Which instance of which resource a field, predicate or wand is."""
    resource, exprs = env.run.signature.resource(expr)
    values = (
        [_out_of_context(e, env, memory) for e in exprs]
        if expr.op == "wand"
        else evaluate_all(exprs, env, memory)
    )
    pairs = zip(values, resource.binders, strict=True)
    return resource, tuple([env.run.context.shorten(value, sort) for value, (_, sort) in pairs])


def _out_of_context(expr: Expr, env: Env, memory: Memory) -> str:
    """For a part, such as a wand's hole, that may be well-defined only under conditions not yet assumed."""
    context, muted = env.run.context, env.run.context.muted
    context.muted = muted or not env.run.signature.functions.is_total(expr)
    [value] = evaluate_all((expr,), env.at(None), memory)
    context.muted = muted
    return value


def read_held(holding: Holding, args: Args, env: Env, site: Site | None, subject: Expr) -> str:
    context = env.run.context
    index = locate(context, holding, args)
    if index is None and site is not None:
        context.check(positive(holding.total(args)), site, shortage(holding.resource.kind), subject)
    return read(context, holding, args, index)


def _resource(expr: Expr, env: Env, memory: Memory) -> str:
    resource, args = instance_of(expr, env, memory)
    return read_held(held(memory.readable, resource), args, env, env.site, expr)


def _instance(expr: Expr, env: Env, memory: Memory) -> str:
    resource, args = instance_of(expr.args[0], env, memory)
    snapshot = read_held(held(memory.readable, resource), args, env, env.site, expr)
    return env.run.signature.instance(resource, snapshot, args)


def _perm(expr: Expr, env: Env, memory: Memory) -> str:
    resource, args = instance_of(expr.args[0], env, memory)
    mention(env.run.context, held(memory.heap, resource), args)
    return held(memory.heap, resource).total(args)


def _labelled(expr: Expr, env: Env) -> Heap:
    if expr.name in ("", "lhs"):
        return env.lhs if expr.name else env.old
    heap, reached = env.run.labels.get(expr.name, ({}, FALSE))
    env.run.context.check(reached, env.site, "labelled.state.not.reached", expr)
    return heap


def _state(expr: Expr, env: Env, memory: Memory) -> str:
    return env.run.identify(_labelled(expr, env.at(None)))


def trigger_patterns(
    triggers: tuple[tuple[Expr, ...], ...], frame: Frame, env: Env, memory: Memory
) -> list[str]:
    context, names = env.run.context, [name for name, _ in frame.variables]
    muted, context.muted = context.muted, True
    env = env._replace(site=None, in_trigger=True)
    groups = [[evaluate(term, env, memory) for term in trigger] for trigger in triggers]
    context.muted = muted
    groups = [[term for term in group if frame.binds(term)] for group in groups]
    return [" ".join(group) for group in groups if is_pattern(group, names)]


def enter_quantifier(bound: tuple[Variable, ...], env: Env) -> tuple[Frame, Env]:
    binders = env.run.binders(bound)
    frame = env.run.context.enter("quantifier", binders)
    frame.declared = bound
    return frame, env.binding(bound, [name for name, _ in binders])


def leave_quantifier(frame: Frame, patterns: list[str], env: Env) -> str:
    """Keeps what was learnt under the quantifier, for all values of its variables, and returns it."""
    context, names = env.run.context, [name for name, _ in frame.variables]
    context.leave()
    general = []
    for fact in dict.fromkeys(frame.facts):
        if frame.binds(fact):
            general.append(fact)
        else:
            context.assume(fact)
    context.frames[-1].calls += [call for call in frame.calls if not frame.binds(call)]
    if general:
        calls = [call for call in frame.calls if is_pattern([call], names)]
        context.assume(context.quantifier("forall", frame.variables, conjunction(general), patterns + calls))
    return conjunction(general)


def quantify(
    expr: Expr, env: Env, memory: Memory, body: Callable[[Expr, Env, Memory], str] = evaluate
) -> str:
    is_explicit, expr = bool(expr.triggers), env.run.signature.triggered(expr)
    frame, inner = enter_quantifier(expr.bound, env)
    term = body(expr.args[0], inner, memory)
    patterns = trigger_patterns(expr.triggers, frame, inner, memory)
    if is_explicit and all(len(trigger) == 1 for trigger in expr.triggers):
        patterns += [p.replace("(look.", "(named.", 1) for p in patterns if p.startswith("(look.")]
    leave_quantifier(frame, patterns, env)
    return env.run.context.quantifier(expr.op, frame.variables, term, patterns)


def _forperm(expr: Expr, env: Env, memory: Memory) -> str:
    context = env.run.context
    resource, exprs = env.run.signature.resource(expr.args[0])
    holding, names = held(memory.heap, resource), [variable.name for variable in expr.bound]
    places = {arg.name: index for index, arg in enumerate(exprs) if arg.op == "var"}
    cases = []
    if all(name in places for name in names):
        for chunk in holding.chunks:
            inner = env.binding(expr.bound, [chunk.args[places[name]] for name in names])
            applies = positive(chunk.amount_at(resource, instance_of(expr.args[0], inner, memory)[1]))
            cases.append(implication(applies, evaluate_under(applies, expr.args[1], inner, memory)))
        if not holding.regions:
            return conjunction(cases)
    frame, inner = enter_quantifier(expr.bound, env)
    args = instance_of(expr.args[0], inner, memory)[1]
    applies = positive(holding.total(args))
    body = implication(applies, evaluate_under(applies, expr.args[1], inner, memory))
    patterns = [resource.look(value_map(context, holding), args)]
    patterns = patterns if is_pattern(patterns, [name for name, _ in frame.variables]) else []
    leave_quantifier(frame, patterns, env)
    return conjunction((*cases, context.quantifier("forall", frame.variables, body, patterns)))


def _asserting(expr: Expr, env: Env, memory: Memory) -> str:
    if env.site is not None and expr.name:
        consume.check_without_assuming(expr.args[0], expr.name, expr.span, env, memory)
    elif env.site is not None:
        consume.consume(expr.args[0], env, Memory(memory.readable), env.site)
    return evaluate(expr.args[1], env, memory)


_RULES: dict[str, Callable[[Expr, Env, Memory], str]] = {
    "&&": _short_circuit,
    "||": _short_circuit,
    "==>": _short_circuit,
    "?:": _conditional,
    "let": lambda expr, env, memory: evaluate(expr.args[1], bind_let(expr, env, memory), memory),
    "field": _resource,
    "predicate": _resource,
    "wand": _resource,
    "acc": lambda expr, env, memory: _resource(expr.args[0], env, memory),  # within a trigger
    "instance": _instance,
    "perm": _perm,
    "old": lambda expr, env, memory: evaluate(expr.args[0], env, Memory(_labelled(expr, env))),
    "unchecked": lambda expr, env, memory: _out_of_context(expr.args[0], env, memory),
    "state": _state,
    "forall": quantify,
    "exists": quantify,
    "forperm": _forperm,
    "asserting": _asserting,
    "inhale_exhale": lambda expr, env, memory: evaluate(expr.args[env.exhaling], env, memory),
    "call": lambda expr, env, memory: functions.apply(expr, env, memory, False),
    "reveal": lambda expr, env, memory: functions.apply(expr.args[0], env, memory, True),
    "unfolding": lambda expr, env, memory: predicates.unfolding(expr, env, memory),
    "applying": lambda expr, env, memory: wands.applying(expr, env, memory),
}
