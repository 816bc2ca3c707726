"""Where a domain's axiom applies the program's functions.

A function's laws hold only where it is applied. The axiom `forall k :: k > 0 ==> d(k) == f(k)` applies `f`
to the positive numbers, so it comes with the fact `forall k :: k > 0 ==> applied f(k)`.
"""

from __future__ import annotations

from collections.abc import Callable

from heapwright.deductive.triggers import with_triggers
from heapwright.forms.viper import Expr, free_variables, joined, quantified, substitute


def applications(expr: Expr, is_guarded: Callable[[str], bool]) -> list[Expr]:
    """Facts, with the operator `applied`, about each call of a guarded function that `expr` evaluates."""
    op, args, span = expr.op, expr.args, expr.span
    if op == "let":
        inlined = substitute(args[1], {expr.bound[0].name: args[0]})
        return applications(args[0], is_guarded) + applications(inlined, is_guarded)
    if expr.bound:
        return _under_quantifier(expr, is_guarded)
    inner = [applications(arg, is_guarded) for arg in args]
    if op in ("&&", "==>", "||", "?:"):
        negated = Expr("!", args[:1], span)
        conditions = (negated,) if op == "||" else (args[0], negated)
        cases = [(condition, facts) for condition, facts in zip(conditions, inner[1:], strict=False) if facts]
        return inner[0] + [Expr("==>", (c, joined("&&", facts, span)), span) for c, facts in cases]
    own = [Expr("applied", args, span, expr.name)] if op == "call" and is_guarded(expr.name) else []
    return [fact for facts in inner for fact in facts] + own


def _under_quantifier(quantifier: Expr, is_guarded: Callable[[str], bool]) -> list[Expr]:
    """The calls are triggers too, since the solver may replace the quantifier by a witness."""
    if not any(node.op == "call" and is_guarded(node.name) for node in quantifier.args[0].walk()):
        return []
    quantifier = with_triggers(quantifier)
    body = quantifier.args[0]
    visible = free_variables(quantifier) | {variable.name for variable in quantifier.bound}
    calls = tuple((node,) for node in body.walk() if node.op == "call" and free_variables(node) <= visible)
    facts = joined("&&", applications(body, is_guarded), body.span)
    return [quantified("forall", quantifier.bound, quantifier.triggers + calls, facts)]
