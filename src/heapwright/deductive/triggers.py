"""Chooses triggers for quantifiers that have none, after Leino and Pit-Claudel (CAV 2016).

A trigger is a set of applications that together mention every bound variable and hold no logic or
arithmetic over them. Terms that the body also has in a larger form would start a matching loop, and
are used only when nothing else serves.
"""

from __future__ import annotations

import re
from itertools import combinations

from heapwright.forms.viper import Expr, free_variables, substitute
from heapwright.forms.viper_text import show

Triggers = tuple[tuple[Expr, ...], ...]

_APPLICATIONS = frozenset((
    "call", "apply", "field", "predicate", "size", "index", "take", "drop", "update", "++", "in", "union",
    "intersection", "setminus", "subset", "keys", "values", "literal", "range",
))  # fmt: skip
_MOST_CANDIDATES = 12
_MOST_TRIGGERS = 8
#: What Z3 refuses in a pattern. A definition that holds any of it has a name that starts with `ite.`.
_LOGIC = re.compile(r"\((?:ite|and|or|not|=>|=|<=?|distinct|forall|exists|let) |[( ]ite\.")
_ARITHMETIC = ("(+ ", "(- ", "(* ", "(/ ", "(div ", "(mod ", "(to_real ")


def has_logic(term: str) -> bool:
    return _LOGIC.search(term) is not None


def is_pattern(terms: list[str], variables: list[str]) -> bool:
    """Whether Z3 takes these SMT-LIB terms as one pattern for the variables."""
    text = " ".join(terms)
    heads = all(term.startswith("(") and not term.startswith(_ARITHMETIC) for term in terms)
    return heads and not has_logic(text) and all(name in text for name in variables)


def merged(quantifier: Expr) -> Expr:
    """`forall x :: forall y :: e` as one quantifier, unless the outer one has triggers."""
    while not quantifier.triggers and quantifier.args[0].op == quantifier.op:
        inner = quantifier.args[0]
        bound = quantifier.bound + inner.bound
        quantifier = inner.with_args(inner.args)
        quantifier.bound = bound
    return quantifier


def triggers_of(quantifier: Expr) -> Triggers:
    """The user's triggers, or else inferred ones; none if no term serves."""
    if quantifier.triggers:
        return quantifier.triggers
    names = frozenset(variable.name for variable in quantifier.bound)
    search = _Search(names)
    search.visit(quantifier.args[-1], frozenset(), None)
    candidates = list(search.candidates.values())
    calm = [term for term in candidates if not any(_grows(term, other, names) for other in search.seen)]
    return _covers(calm, names) or _covers(candidates, names)


class _Search:
    def __init__(self, names: frozenset[str]) -> None:
        self.names = names
        self.candidates: dict[str, Expr] = {}
        self.seen: list[Expr] = []

    def visit(self, expr: Expr, inner: frozenset[str], old: Expr | None) -> None:
        """`inner` holds the variables bound on the way down, and `old` the nearest enclosing `old`."""
        if expr.op == "let":
            self.visit(substitute(expr.args[1], {expr.bound[0].name: expr.args[0]}), inner, old)
            return
        operands = expr.args[1:] if expr.op == "asserting" else expr.args
        if expr.op == "unfolding":
            operands = expr.args[0].args[0].args + expr.args[1:]
        for operand in operands:
            self.visit(operand, inner | {v.name for v in expr.bound}, expr if expr.op == "old" else old)
        if expr.op in _APPLICATIONS:
            free = free_variables(expr)
            if free & self.names:
                self.seen.append(expr)
                if not free & inner and self._is_matchable(expr):
                    term = old.with_args((expr,)) if old else expr
                    self.candidates.setdefault(show(term), term)

    def _is_matchable(self, expr: Expr) -> bool:
        if expr.op in _APPLICATIONS or expr.op == "old":
            return all(self._is_matchable(operand) for operand in expr.args)
        return expr.op == "var" or not free_variables(expr) & self.names


def _covers(candidates: list[Expr], names: frozenset[str]) -> Triggers:
    """The smallest sets of terms that mention all the names, without terms that hold a serving one."""
    mentions = {term: free_variables(term) & names for term in candidates}

    def is_minimal(term: Expr) -> bool:
        inside = (term.args[0] if term.op == "old" else term).walk()[1:]
        texts = {show(node) for node in inside if node.op in _APPLICATIONS}
        return not any(
            mentions[other] == mentions[term] and show(_bare(other)) in texts for other in candidates
        )

    terms = [term for term in candidates if is_minimal(term)][:_MOST_CANDIDATES]
    found: list[tuple[Expr, ...]] = []
    for size in range(1, min(len(names), 4) + 1):
        for group in combinations(terms, size):
            covered = set().union(*[mentions[term] for term in group]) == names
            if covered and not any(set(smaller) <= set(group) for smaller in found):
                found.append(group)
    return tuple(found[:_MOST_TRIGGERS])


def _bare(term: Expr) -> Expr:
    return term.args[0] if term.op == "old" else term


def _grows(term: Expr, other: Expr, names: frozenset[str]) -> bool:
    """Whether `other` is an instance of `term` in which some variable has become a larger term."""
    bindings: list[Expr] = []

    def matches(pattern: Expr, subject: Expr) -> bool:
        if pattern.op == "var" and pattern.name in names:
            bindings.append(subject)
            return True
        same = (pattern.op, pattern.name, len(pattern.args)) == (subject.op, subject.name, len(subject.args))
        return same and all(map(matches, pattern.args, subject.args))

    return matches(_bare(term), other) and any(b.op != "var" and free_variables(b) & names for b in bindings)
