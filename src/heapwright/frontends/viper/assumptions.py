"""Turns `assume A` into `inhale` of a pure expression that says that the permissions of A are held.

Each amount must be held on top of what the earlier conjuncts claim of the same resource. Where such
a claim cannot be expressed it is left out, which assumes less and so stays sound.
"""

from __future__ import annotations

from typing import NamedTuple

from heapwright.forms.viper import (
    PERM,
    Expr,
    Stmt,
    Variable,
    free_variables,
    joined,
    quantified,
    substitute,
    use,
)
from heapwright.forms.viper_lets import below_lets, inlined


class _Claim(NamedTuple):
    bound: tuple[Variable, ...]
    conditions: tuple[Expr, ...]
    resource: Expr
    amount: Expr


def purify_assumptions(body: Stmt) -> None:
    for statement in body.walk():
        if statement.op == "assume":
            statement.op, statement.args = "inhale", (_held(statement.args[0], (), (), []),)


def _held(
    expr: Expr, bound: tuple[Variable, ...], conditions: tuple[Expr, ...], claims: list[_Claim]
) -> Expr:
    op, args = expr.op, expr.args
    if not any(node.op in ("acc", "wand", "inhale_exhale") for node in expr.walk()):
        return expr
    if op == "acc" or op == "wand":
        amount = args[1] if op == "acc" else Expr("write", (), expr.span, "", PERM)
        return _enough(_Claim(bound, conditions, args[0] if op == "acc" else expr, amount), claims)
    if op == "inhale_exhale":
        return expr.with_args((_held(args[0], bound, conditions, claims), args[1]))
    if op == "&&":
        return expr.with_args(tuple([_held(arg, bound, conditions, claims) for arg in args]))
    if op == "==>" or op == "?:":
        cases = zip(args[1:], (args[0], Expr("!", args[:1], expr.span)), strict=False)
        return expr.with_args((args[0], *[_held(arg, bound, (*conditions, c), claims) for arg, c in cases]))
    if op == "let":
        is_closed = below_lets(args[1]).op in ("wand", "unfolding")  # No later claim is added to these.
        body = args[1] if is_closed else inlined(expr.bound[0], *args)
        return expr.with_args((args[0], _held(body, bound, conditions, claims)))
    if op == "unfolding":
        return expr.with_args((args[0], _held(args[1], bound, conditions, list(claims))))
    if op == "forall":
        return expr.with_args((_held(args[0], bound + expr.bound, conditions, claims),))
    return expr


def _enough(claim: _Claim, earlier: list[_Claim]) -> Expr:
    resource, span = claim.resource, claim.resource.span
    some = claim.amount.op == "wildcard"
    total = Expr("none", (), span, "", PERM) if some else claim.amount
    for other in earlier:
        if other.resource.op == resource.op != "wand" and other.resource.name == resource.name:
            total = Expr("+", (total, _claimed(other, resource)), span, "", PERM)
    if not some:
        earlier.append(claim)
    return Expr(">" if some else ">=", (Expr("perm", (resource,), span, "", PERM), total), span)


def _claimed(claim: _Claim, resource: Expr) -> Expr:
    """How much of `resource` the claim takes."""
    span = resource.span
    nothing = Expr("none", (), span, "", PERM)
    own = {variable.name: variable._replace(name=variable.name + "@claimed") for variable in claim.bound}
    pairs = list(zip(claim.resource.args, resource.args, strict=True))
    values = {mine.name: theirs for mine, theirs in pairs if mine.op == "var" and mine.name in own}
    rest = tuple(variable for name, variable in own.items() if name not in values)

    def instance(expr: Expr) -> Expr:
        expr = substitute(expr, {name: use(variable) for name, variable in own.items()})
        for name, value in values.items():
            expr = inlined(own[name], value, expr)
        return expr

    amount = instance(claim.amount)
    if free_variables(amount) & {variable.name for variable in rest}:
        return nothing
    facts = [instance(condition) for condition in claim.conditions]
    facts += [Expr("==", (instance(mine), theirs), span) for mine, theirs in pairs]
    same = joined("&&", facts, span)
    return Expr(
        "?:", (quantified("exists", rest, (), same) if rest else same, amount, nothing), span, "", PERM
    )
