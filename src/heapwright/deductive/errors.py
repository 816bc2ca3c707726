"""Viper's errors. An id is `what failed:why`, and its position is that of what failed."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.forms.viper import Expr, Span, Stmt
from heapwright.forms.viper_text import quote
from heapwright.result import Finding

_WHAT = {
    "application.precondition": "the function's precondition might not hold",
    "call.precondition": "the method's precondition might not hold",
    "postcondition.violated": "the postcondition might not hold",
    "invariant.not.established": "the invariant might not hold on entry",
    "invariant.not.preserved": "the invariant might not be preserved",
    "not.wellformed": "the contract might not be well-formed",
    "function.not.wellformed": "the function might not be well-formed",
    "predicate.not.wellformed": "the predicate might not be well-formed",
    "wand.not.wellformed": "the wand might not be well-formed",
    "termination.failed": "this might not terminate",
    "refute.failed": "the refutation failed",
}
_WHY = {
    "assertion.false": "{} might be false",
    "insufficient.permission": "there might be too little permission for {}",
    "wand.not.found": "the wand {} might not be held",
    "negative.permission": "the amount {} might be negative",
    "permission.not.positive": "the amount {} might not be positive",
    "division.by.zero": "the divisor {} might be zero",
    "seq.index.negative": "the index {} might be negative",
    "seq.index.length": "the index {} might be past the end",
    "map.key.contains": "the map might not have the key {}",
    "qp.not.injective": "{} might be the same resource for two values of the bound variables",
    "quasihavocall.not.injective": "{} might be the same resource for two values of the bound variables",
    "labelled.state.not.reached": "the label in {} might not have been reached",
    "refutation.true": "{} holds whenever this statement is reached",
    "termination.condition.false": "it is not known to end here",
    "tuple.condition.false": "the condition of the `decreases` clause might not hold next time",
    "tuple.false": "the measure might not decrease, or might not be bounded",
}


class Site(NamedTuple):
    """What is being checked: the first half of an error's id, and its place."""

    id: str
    span: Span

    def finding(self, reason: str, subject: Expr) -> Finding:
        what = _WHAT.get(self.id) or f"the {self.id.partition('.')[0]} might fail"
        message = f"{what}: {_WHY[reason].format(quote(subject))}"
        return Finding(f"{self.id}:{reason}", self.span.position, message)


_SITES = {"assign": "assignment.failed", "refute": "assert.failed"}


def site_of(statement: Stmt) -> Site:
    word = "quasihavocall" if statement.op == "quasihavoc" and statement.bound else statement.op
    span = statement.args[0].span if word in ("assert", "exhale", "inhale") else statement.span
    return Site(_SITES.get(word, f"{word}.failed"), span)


def shortage(kind: str) -> str:
    """The reason to report when too little is held of a field, a predicate or a wand."""
    return "wand.not.found" if kind == "wand" else "insufficient.permission"
