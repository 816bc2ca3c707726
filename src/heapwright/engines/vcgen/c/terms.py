"""SMT terms as nested tuples, with constructors that fold constants.

A bound variable begins with `?`, and its next letter gives its sort. A quantifier is
`("forall", variables, body)`; `exists` is its negation.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

Smt: TypeAlias = "int | str | tuple[Smt, ...]"

TRUE = "true"
FALSE = "false"
SORTS = {"i": "Int", "B": "Bool", "H": "Heap", "E": "Extents"}

#: Heads that Z3 interprets. No trigger may contain one.
INTERPRETED = frozenset("and or not => = ite forall + * div mod < <= store select".split())  # noqa: SIM905


def conjoin(parts: Iterable[Smt]) -> Smt:
    return _connect("and", TRUE, FALSE, parts)


def disjoin(parts: Iterable[Smt]) -> Smt:
    return _connect("or", FALSE, TRUE, parts)


def _connect(head: str, neutral: str, absorbing: str, parts: Iterable[Smt]) -> Smt:
    kept: list[Smt] = []
    for part in parts:
        if part == absorbing:
            return absorbing
        if part != neutral:
            kept += operands(part, head)
    return neutral if not kept else kept[0] if len(kept) == 1 else (head, *kept)


def head_of(term: Smt) -> str:
    """The name of the term's function; a constant is its own."""
    return str(term[0] if isinstance(term, tuple) else term)


def operands(term: Smt, head: str) -> tuple[Smt, ...]:
    """The term's operands if it has this head, or else the term alone."""
    return term[1:] if isinstance(term, tuple) and term[0] == head else (term,)


def negate(term: Smt) -> Smt:
    if isinstance(term, tuple):
        return term[1] if term[0] == "not" else ("not", term)
    return FALSE if term == TRUE else TRUE if term == FALSE else ("not", term)


def implies(premise: Smt, conclusion: Smt) -> Smt:
    if premise == TRUE:
        return conclusion
    return TRUE if premise == FALSE or conclusion == TRUE else ("=>", premise, conclusion)


def equivalent(left: Smt, right: Smt) -> Smt:
    """Two implications, so that each quantifier inside has one polarity."""
    return conjoin([implies(left, right), implies(right, left)])


def choose(condition: Smt, then: Smt, otherwise: Smt) -> Smt:
    if condition == TRUE or then == otherwise:
        return then
    return otherwise if condition == FALSE else ("ite", condition, then, otherwise)


def forall(variables: Iterable[Smt], body: Smt) -> Smt:
    inside = set(atoms(body))
    used = tuple(variable for variable in variables if variable in inside)
    return ("forall", used, body) if used else body


def exists(variables: Iterable[Smt], body: Smt) -> Smt:
    return negate(forall(variables, negate(body)))


def quantified(term: Smt) -> tuple[tuple[Smt, ...], Smt]:
    """The variables and the body of a `forall`; any other term has no variables."""
    if isinstance(term, tuple) and term[0] == "forall" and isinstance(term[1], tuple):
        return term[1], term[2]
    return (), term


def equal(left: Smt, right: Smt) -> Smt:
    if left == right:
        return TRUE
    return FALSE if isinstance(left, int) and isinstance(right, int) else ("=", left, right)


def less(left: Smt, right: Smt) -> Smt:
    if isinstance(left, int) and isinstance(right, int):
        return TRUE if left < right else FALSE
    return ("<", left, right)


def at_most(left: Smt, right: Smt) -> Smt:
    if isinstance(left, int) and isinstance(right, int):
        return TRUE if left <= right else FALSE
    return ("<=", left, right)


def descends(before: Smt, after: Smt) -> Smt:
    """A step down a well-founded order: there is no endless chain of these."""
    return conjoin([at_most(0, before), less(after, before)])


def between(lowest: Smt, term: Smt, highest: Smt) -> Smt:
    return conjoin([at_most(lowest, term), at_most(term, highest)])


def linear(term: Smt) -> dict[Smt, int]:
    """The coefficient of each summand. The constant is the coefficient of 1."""
    if isinstance(term, int):
        return {1: term}
    found: dict[Smt, int] = {}
    for part in operands(term, "+"):
        if isinstance(part, int):
            found[1] = part
        elif isinstance(part, tuple) and part[0] == "*" and isinstance(part[1], int):
            found[part[2]] = part[1]
        else:
            found[part] = 1
    return found


def _sum(coefficients: dict[Smt, int]) -> Smt:
    parts: list[Smt] = [
        factor if part == 1 else part if factor == 1 else ("*", factor, part)
        for part, factor in coefficients.items()
        if factor
    ]
    return 0 if not parts else parts[0] if len(parts) == 1 else ("+", *parts)


def add(left: Smt, right: Smt, factor: int = 1) -> Smt:
    """`left + factor * right`. Every sum is built here, so none holds a sum or a summand twice."""
    total = linear(left)
    for part, coefficient in linear(right).items():
        total[part] = total.get(part, 0) + factor * coefficient
    return _sum(total)


def subtract(left: Smt, right: Smt) -> Smt:
    return add(left, right, -1)


def multiply(left: Smt, right: Smt) -> Smt:
    """A product of unknowns is a function with an axiom, so that equal factors give equal products."""
    if isinstance(left, int):
        return add(0, right, left)
    return add(0, left, right) if isinstance(right, int) else ("product", left, right)


def divide_exactly(term: Smt, divisor: int) -> Smt | None:
    coefficients = linear(term)
    if any(factor % divisor for factor in coefficients.values()):
        return None
    return _sum({part: factor // divisor for part, factor in coefficients.items()})


def floor_divide(term: Smt, divisor: int) -> Smt:
    exact = term // divisor if isinstance(term, int) else divide_exactly(term, divisor)
    return ("div", term, divisor) if exact is None else exact


def modulo(term: Smt, divisor: int) -> Smt:
    if isinstance(term, int):
        return term % divisor
    return ("mod", term, divisor) if divide_exactly(term, divisor) is None else 0


def atoms(term: Smt) -> Iterator[Smt]:
    """Every name in the term, heads included."""
    pending = [term]
    while pending:
        term = pending.pop()
        if isinstance(term, tuple):
            pending += term
        else:
            yield term


def free_variables(term: Smt) -> dict[Smt, None]:
    if not isinstance(term, tuple):
        return {term: None} if isinstance(term, str) and term[0] == "?" else {}
    bound, body = quantified(term)
    parts = (body,) if bound else term
    return {name: None for part in parts for name in free_variables(part) if name not in bound}


def substitute(term: Smt, values: Mapping[Smt, Smt]) -> Smt:
    if not isinstance(term, tuple):
        return values.get(term, term)
    if term[0] in ("+", "*") and (term[0] == "+" or isinstance(term[1], int)):
        total: Smt = 0
        for part, factor in linear(term).items():
            total = add(total, substitute(part, values), factor)
        return total
    return tuple([substitute(part, values) for part in term])
