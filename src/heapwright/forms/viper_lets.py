"""Moves the value of a `let` to the places that use it, without changing its meaning.

`let n == (x.f) in old(n)` is not `old(x.f)`: a value that reads the state must not move into a part that is
evaluated in another state. Nor does inlining keep the check that the value is well-defined; `evaluated` does.
"""

from __future__ import annotations

from heapwright.forms.viper import Expr, Variable, free_variables, substitute, truth, use

_READS_STATE = ("field", "call", "perm", "forperm")


def reads_state(expr: Expr) -> bool:
    return any(node.op in _READS_STATE for node in expr.walk())


def needs_amounts(expr: Expr) -> bool:
    """Whether its value may depend on how much is held."""
    return any(node.op in ("perm", "forperm", "applying") for node in expr.walk())


def let(variable: Variable, value: Expr, body: Expr) -> Expr:
    node = Expr("let", (value, body), body.span, "", body.type)
    node.bound = (variable,)
    return node


def evaluated(value: Expr) -> Expr:
    """A condition that is true, and well-defined where the value is."""
    return let(Variable("value@unused", value.type, value.span), value, truth(True, value.span))


def below_lets(expr: Expr) -> Expr:
    while expr.op == "let":
        expr = expr.args[1]
    return expr


def inlined(variable: Variable, value: Expr, body: Expr) -> Expr:
    """The body with the value for the variable. Each part in another state gets a `let` of its own."""
    boundaries = ["old", "wand", "applying"] if reads_state(value) else []
    if needs_amounts(value):
        boundaries.append("unfolding")
    outside = variable._replace(name=variable.name + "@outside")

    def fenced(expr: Expr) -> Expr:
        if expr.op in boundaries and variable.name in free_variables(expr):
            return let(outside, use(variable), substitute(expr, {variable.name: use(outside)}))
        return expr.map(fenced)

    return substitute(fenced(body), {variable.name: value})
