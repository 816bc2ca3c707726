"""Chooses triggers for quantifiers that have none, after Leino and Pit-Claudel (CAV 2016).

A trigger is a set of applications that together mention every bound variable and hold no logic or
arithmetic over them. Terms that the body also has in a larger form would start a matching loop, and
are used only when nothing else serves.
"""

from __future__ import annotations

import re
from itertools import combinations

from heapwright.forms.viper import INT, Expr, Variable, free_variables, substitute, use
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


def with_triggers(quantifier: Expr) -> Expr:
    """An equivalent quantifier with the user's triggers or inferred ones, or with none if no term serves.

    Directly nested quantifiers become one. Where every term holds arithmetic, as in `f(i, i + 1)`, the
    trigger gets a further variable in place of it.
    """
    while not quantifier.triggers and quantifier.args[0].op == quantifier.op:
        bound, quantifier = quantifier.bound, quantifier.args[0].with_args(quantifier.args[0].args)
        quantifier.bound = bound + quantifier.bound
    result = quantifier.with_args(quantifier.args)
    if quantifier.triggers:
        unfolded = [tuple(_unfolded(term, quantifier) or term for term in terms) for terms in result.triggers]
        result.triggers += tuple(terms for terms in unfolded if terms not in quantifier.triggers)
        return result
    result.triggers = _inferred(quantifier)
    if not result.triggers:
        search = _Search(quantifier)
        spare: list[Variable] = []
        loose = _covers([search.loosened(term, spare) for term in search.inexact.values()], search.names)
        used = {name for term in loose[0] for name in free_variables(term)} if loose else set()
        result.triggers, result.bound = loose[:1], result.bound + tuple(v for v in spare if v.name in used)
    return result


def _unfolded(term: Expr, whole: Expr) -> Expr | None:
    """A call in a trigger, under the `unfolding`s that give it its permissions in the body, if any do."""
    if term.op != "call":
        return None
    known = free_variables(whole) | free_variables(term)
    for node in whole.args[-1].walk():
        if node.op != "unfolding" or not free_variables(node.args[0]) <= known:
            continue
        if any(inner.name == term.name and show(inner) == show(term) for inner in node.args[1].walk()):
            wrapped = node.with_args((node.args[0], _unfolded(term, node) or term))
            wrapped.type = term.type
            return wrapped
    return None


def permission_triggers(permission: Expr, args: tuple[Expr, ...]) -> Triggers:
    """For a simple quantified permission: the user's, or those of its condition and its resource's `args`."""
    terms = Expr("&&", (permission.args[0].args[0], *args), permission.span)
    triggers = permission.triggers or _inferred(permission.with_args((terms,)))
    if is_strided(permission.bound, args):
        triggers += ((Expr("factor", (use(permission.bound[0]),), permission.span),),)
    return triggers


def is_strided(bound: tuple[Variable, ...], args: tuple[Expr, ...]) -> bool:
    """As in `a[i * stride]`, which no trigger can match. The factors of other products are tried for `i`."""
    factors = [factor for arg in args for node in arg.walk() if is_product(node) for factor in node.args]
    return len(bound) == 1 and any(each.op == "var" and each.name == bound[0].name for each in factors)


def is_product(expr: Expr) -> bool:
    """Of two integers, neither of them a literal."""
    return expr.op == "*" and all(factor.type == INT and factor.op != "int" for factor in expr.args)


def _inferred(quantifier: Expr) -> Triggers:
    search = _Search(quantifier)
    names, candidates = search.names, list(search.candidates.values())
    # `i in [a..b)` is rarely written again where the fact is needed, so it never suffices by itself.
    firm = [term for term in candidates if not (term.op == "in" and term.args[1].op == "range")]
    calm = [term for term in firm if not any(_grows(term, other, names) for other in search.seen)]
    ranges = [term for term in candidates if term not in firm and len(names) == 1]
    return _covers(calm + ranges if _covers(calm, names) else candidates, names)


class _Search:
    def __init__(self, quantifier: Expr) -> None:
        self.names = frozenset(variable.name for variable in quantifier.bound)
        self.inexact: dict[str, Expr] = {}  #: the candidates, and the terms that hold arithmetic
        self.candidates: dict[str, Expr] = {}
        self.seen: list[Expr] = []
        self.visit(quantifier.args[-1], frozenset(), None)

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
                term = old.with_args((expr,)) if old else expr
                if not free & inner:
                    self.inexact.setdefault(show(term), term)
                    if self._is_matchable(expr):
                        self.candidates.setdefault(show(term), term)

    def loosened(self, term: Expr, spare: list[Variable]) -> Expr:
        """The term with a new variable, added to `spare`, for each part that cannot be matched."""
        if term.op in _APPLICATIONS or term.op == "old":
            return term.with_args(tuple(self.loosened(operand, spare) for operand in term.args))
        if self._is_matchable(term):
            return term
        spare.append(Variable(f"any@{min(self.names)}{len(spare)}", term.type, term.span))
        return use(spare[-1])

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
