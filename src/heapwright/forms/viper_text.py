"""Viper expressions as text, for messages."""

from __future__ import annotations

from heapwright.forms.viper import Expr

#: How tightly each infix operator binds.
POWERS = {
    "?": 1, "<==>": 2, "==>": 3, "--*": 4, "||": 5, "&&": 6, "==": 7, "!=": 7,
    "<": 8, "<=": 8, ">": 8, ">=": 8, "in": 8,
    "+": 9, "-": 9, "++": 9, "union": 9, "intersection": 9, "setminus": 9, "subset": 9,
    "*": 10, "/": 10, "\\": 10, "%": 10,
}  # fmt: skip
TIGHTEST = 11
_SPELLING = {"div": "/", "wand": "--*"}
_SUFFIXES = {"index": "[{1}]", "take": "[..{1}]", "drop": "[{1}..]", "update": "[{1} := {2}]"}
_BRACKETED = {
    "size": "|{0}|", "range": "[{0}..{1})", "inhale_exhale": "[{0}, {1}]", "keys": "domain({0})",
    "values": "range({0})", "perm": "perm({0})", "reveal": "{0}", "instance": "{0}", "unchecked": "{0}",
}  # fmt: skip
_LONGEST = 160


def plain(name: str) -> str:
    """A name as the user wrote it, without the suffix that keeps a macro's variables apart."""
    return name.partition("@")[0]


def quote(expr: Expr) -> str:
    text = show(expr)
    return f"`{text if len(text) <= _LONGEST else text[:_LONGEST] + '...'}`"


def show(expr: Expr, above: int = 0) -> str:
    op, args = _SPELLING.get(expr.op, expr.op), expr.args
    power = POWERS.get(op, 0)
    if power:
        rightwards = op in ("==>", "--*")
        text = f"{show(args[0], power - 1 + rightwards)} {op} {show(args[1], power - rightwards)}"
        return text if power > above else f"({text})"
    text = _open_ended(expr)
    if text:
        return f"({text})" if above else text
    return _closed(expr)


def _open_ended(expr: Expr) -> str:
    op, args = expr.op, expr.args
    if op == "?:":
        return f"{show(args[0], 1)} ? {show(args[1], 1)} : {show(args[2])}"
    if op == "let":
        return f"let {plain(expr.bound[0].name)} == ({show(args[0])}) in {show(args[1])}"
    if op in ("unfolding", "applying", "asserting"):
        return f"{op} {show(args[0], TIGHTEST)} in {show(args[1])}"
    if expr.bound:
        variables = ", ".join(f"{plain(variable.name)}: {variable.type}" for variable in expr.bound)
        resource = f" [{show(args[0])}]" if op == "forperm" else ""
        return f"{op} {variables}{resource} :: {show(args[-1])}"
    return ""


def _closed(expr: Expr) -> str:
    op, args = expr.op, expr.args
    if op in ("int", "bool", "var"):
        return plain(expr.name)
    if op in ("neg", "!"):
        return ("-" if op == "neg" else "!") + show(args[0], TIGHTEST)
    if op == "field" or (op == "apply" and "." in expr.name):
        return f"{show(args[0], TIGHTEST)}.{expr.name.rpartition('.')[2]}"
    operands = [show(arg) for arg in args]
    if op in _SUFFIXES:
        return show(args[0], TIGHTEST) + _SUFFIXES[op].format(*operands)
    if op in _BRACKETED:
        return _BRACKETED[op].format(*operands)
    if op == "old":
        return f"old[{plain(expr.name)}]({operands[0]})" if expr.name else f"old({operands[0]})"
    if op == "acc" and args[1].op == "write":
        return operands[0] if args[0].op == "predicate" else f"acc({operands[0]})"
    if op == "literal":
        if expr.type.name == "Map":
            operands = [f"{operands[i]} := {operands[i + 1]}" for i in range(0, len(args), 2)]
        return f"{expr.type.name if args else expr.type}({', '.join(operands)})"
    return f"{expr.name or op}({', '.join(operands)})" if args or expr.name else op
