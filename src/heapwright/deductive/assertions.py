"""Normal forms of Viper assertions: simple quantified permissions, and the shapes of wands."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from heapwright.deductive.triggers import Triggers
from heapwright.forms.viper import (
    INT,
    Expr,
    Variable,
    conjuncts,
    free_variables,
    is_pure,
    joined,
    quantified,
    substitute,
    use,
)
from heapwright.forms.viper_lets import below_lets, evaluated, inlined, reads_state
from heapwright.result import GaveUp

_NEEDS_HEAP = ("field", "predicate", "acc", "wand", "perm", "forperm", "unfolding", "applying", "wildcard")
#: Operators that are defined for all operands.
_TOTAL = ("var", "int", "neg", "+", "-", "*", "apply", "size")
#: Operators that evaluate all their operands, in the same state.
_STRICT = (*_TOTAL, "field", "predicate", "call", "index", "div", "%")
#: An amount that is positive, and less than what is held.
WILDCARD = "wildcard"
#: How often a predicate's body may be entered again through an `unfolding` in that body.
DEEPEST_REENTRY = 1


def is_two_sided(*assertions: Expr) -> bool:
    return any(node.op == "inhale_exhale" for assertion in assertions for node in assertion.walk())


def directions(*assertions: Expr) -> tuple[bool, ...]:
    """The values of `exhaling` for which the assertions differ."""
    return (False, True) if is_two_sided(*assertions) else (False,)


def is_plain(fact: Expr) -> bool:
    """Whether a predicate's conjunct is safe in the axiom of a function, where more could start a loop."""
    return not any(
        node.bound or node.op in ("call", "apply", "unfolding", "applying") for node in fact.walk()
    )


def definite(amount: Expr) -> Expr:
    """Only a function may choose a wildcard by a condition, and there any positive amount will do."""
    if amount.op == "wildcard":
        return Expr("write", (), amount.span, "", amount.type)
    return amount.map(definite) if amount.op == "?:" else amount


def simple_conjuncts(assertion: Expr, exhaling: bool) -> Iterator[Expr]:
    """The conjuncts, with one side of each `[A, B]` among them chosen.

    Each impure `forall` among them has the form `forall xs :: condition ==> resource`, where the resource
    is an `acc` or a wand.
    """
    for part in conjuncts(assertion):
        if part.op == "inhale_exhale":
            yield from simple_conjuncts(part.args[exhaling], exhaling)
        elif part.op == "forall" and not is_pure(part):
            yield from _split(part, (), (), [], exhaling)
        else:
            yield part


def _split(
    body: Expr, bound: tuple[Variable, ...], triggers: Triggers, conditions: list[Expr], exhaling: bool
) -> Iterator[Expr]:
    op, args = body.op, body.args
    if op == "acc" or op == "wand" or is_pure(body):
        guarded = Expr("==>", (joined("&&", conditions, body.span), body), body.span)
        whole = quantified("forall", bound, triggers, guarded)
        yield whole if is_pure(body) else _shifted(whole)
    elif op == "forall":
        yield from _split(args[0], bound + body.bound, body.triggers or triggers, conditions, exhaling)
    elif op == "let":
        yield from _split(evaluated(args[0]), bound, triggers, conditions, exhaling)
        yield from _split_let(body, bound, triggers, conditions, exhaling)
    elif op == "==>" or op == "?:":
        parts: list[Expr] = []
        for case, condition in zip(args[1:], (args[0], Expr("!", args[:1], body.span)), strict=False):
            parts += _split(case, bound, triggers, [*conditions, condition], exhaling)
        _check_amounts(args[0], parts, "condition")
        yield from parts
    else:
        for part in (args[exhaling],) if op == "inhale_exhale" else args:
            yield from _split(part, bound, triggers, conditions, exhaling)


def _split_let(
    binding: Expr, bound: tuple[Variable, ...], triggers: Triggers, conditions: list[Expr], exhaling: bool
) -> list[Expr]:
    variable, (value, body) = binding.bound[0], binding.args
    if below_lets(body).op == "wand" and reads_state(value):  # A wand holds the value, not the expression.
        named = Expr("==", (use(variable), value), value.span)
        return list(_split(body, (*bound, variable), triggers, [*conditions, named], exhaling))
    parts = list(_split(inlined(variable, value, body), bound, triggers, conditions, exhaling))
    _check_amounts(value, parts, "`let`")
    return parts


def _check_amounts(value: Expr, parts: list[Expr], what: str) -> None:
    """Each part evaluates the value anew, so the earlier ones must not change an amount that it reads."""
    changed = {_kind(part.args[0].args[1]) for part in parts[:-1] if not is_pure(part)}
    for node in value.walk() if changed else ():
        if node.op == "applying" or (node.op in ("perm", "forperm") and _kind(node.args[0]) in changed):
            cause = f"a {what} under `forall` reads an amount, and its body goes on after changing it"
            raise GaveUp(cause, value.span.position)


def _kind(resource: Expr) -> str:
    """The name of its field or predicate. All wands have the same."""
    return resource.args[0].name if resource.op == "acc" else resource.name


def _shifted(permission: Expr) -> Expr:
    """Rebinds `i` so that a receiver such as `slot(a, i + k)` has a plain variable to match."""
    resource = permission.args[0].args[1]
    if resource.op != "acc" or permission.triggers:
        return permission
    names = {variable.name: variable for variable in permission.bound}
    for node in resource.args[0].walk():
        for side in (0, 1) if node.op == "+" else (0,) if node.op == "-" else ():
            index, offset = node.args[side], node.args[1 - side]
            if (
                index.op == "var"
                and index.name in names
                and free_variables(offset) <= free_variables(permission)
                and (_is_total(offset) or _always_evaluates(resource.args[0], node))
            ):
                return _rebound(permission, names[index.name], node, offset)
    return permission


def _is_total(expr: Expr) -> bool:
    return all(node.op in _TOTAL for node in expr.walk())


def _always_evaluates(whole: Expr, part: Expr) -> bool:
    return whole is part or (whole.op in _STRICT and any(_always_evaluates(a, part) for a in whole.args))


def _rebound(permission: Expr, variable: Variable, sum: Expr, offset: Expr) -> Expr:
    """The offset moves into the condition, but need be well-defined only where that holds."""
    shifted = variable._replace(name=variable.name + "@shifted")

    def change(expr: Expr) -> Expr:
        return use(shifted, sum.span) if expr is sum else expr.map(change)

    body = change(permission.args[0])
    if not _is_total(offset):
        condition = Expr("&&", (body.args[0], evaluated(offset)), body.span)
        body = body.with_args((condition, body.args[1]))
        offset = Expr("unchecked", (offset,), offset.span, "", offset.type)
    original = Expr("-" if sum.op == "+" else "+", (use(shifted), offset), sum.span, "", sum.type)
    body = substitute(inlined(variable, original, body), {shifted.name: use(variable)})
    return permission.with_args((body,))


def has_partial_holes(permission: Expr, reads_heap: frozenset[str]) -> bool:
    """Whether it is a wand, quantified or not, that may be ill-defined though an equal one is held."""
    wand = permission.args[0].args[1] if permission.op == "forall" else permission
    return wand.op == "wand" and any(
        node.op in ("call", "field", "predicate", "index", "update")
        or (node.op in ("/", "div", "%") and (node.args[1].op != "int" or node.args[1].name == "0"))
        for hole in wand_shape(wand, reads_heap)[1]
        for node in hole.walk()
    )


def wand_shape(wand: Expr, reads_heap: frozenset[str]) -> tuple[str, list[Expr]]:
    """A key for the wand's structure, and its holes: the largest parts that have a value where it stands.

    Two wands are the same resource if their keys and the values of their holes are equal. `reads_heap`
    names the heap-dependent functions. An `old` that is no hole, because it uses a variable that the wand
    binds, gives a hole `state`: an Int that must tell apart the states that its label may stand for.
    """
    holes: list[Expr] = []

    def is_hole(expr: Expr, inner: dict[str, int], in_old: bool) -> bool:
        if (expr.op == "old" and expr.name == "lhs") or expr.op in ("forall", "exists", "inhale_exhale"):
            return False
        if not in_old and (expr.op in _NEEDS_HEAP or (expr.op == "call" and expr.name in reads_heap)):
            return False
        if expr.op == "var":
            return expr.name not in inner
        return all(is_hole(arg, inner, in_old or expr.op == "old") for arg in expr.args)

    def shape(expr: Expr, inner: dict[str, int]) -> str:
        if is_hole(expr, inner, False):
            holes.append(expr)
            return str(expr.type)
        if expr.op == "var":
            return f"#{inner[expr.name]}"
        if expr.op == "old" and expr.name != "lhs":
            holes.append(Expr("state", (), expr.span, expr.name, INT))
        inner = inner | {variable.name: len(inner) + i for i, variable in enumerate(expr.bound)}
        parts = list(expr.args)
        if expr.op == "&&":  # However it is bracketed, a run of conjuncts that are holes is one hole.
            runs = [
                (flag, list(run))
                for flag, run in groupby(conjuncts(expr), lambda c: is_hole(c, inner, False))
            ]
            parts = [part for flag, run in runs for part in ([joined("&&", run, expr.span)] if flag else run)]
        operands = [shape(part, inner) for part in parts]
        types = [str(variable.type) for variable in expr.bound] + [str(type) for type in expr.type_args]
        return f"({expr.op} {expr.name} {' '.join(types + operands)})"

    return shape(wand, {}), holes
