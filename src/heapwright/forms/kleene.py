"""First-order formulas with transitive closure, read in Kleene's three-valued logic.

Formulas are interned and in negation normal form: equal formulas are one object, and `NOT` stands
only on an atom, an `EXISTS` or a `CLOSURE`. Build them with the functions here.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Final

CONSTANT: Final = "constant"
ATOM: Final = "atom"
NOT: Final = "not"
AND: Final = "and"
OR: Final = "or"
EXISTS: Final = "exists"
CLOSURE: Final = "closure"

# Built-in predicates. No user can spell the first two.
EQUAL: Final = "="  #: 1/2 between a summary node and itself
PRESENT: Final = "present?"  #: 1/2 on a node that may stand for no individual
IS_NEW: Final = "isNew"
INSTANCE: Final = "instance"

Variables = tuple[str, ...]


class Formula:
    """`variables` are an atom's arguments or those that `EXISTS` binds.

    A `CLOSURE` has four: the ends of a path of one or more steps, then the two that its part,
    the step, binds.
    """

    __slots__ = ("kind", "name", "variables", "parts", "free")

    def __init__(self, kind: str, name: str, variables: Variables, parts: tuple[Formula, ...]) -> None:
        self.kind = kind
        self.name = name
        self.variables = variables
        self.parts = parts
        free: frozenset[str] = frozenset().union(*[part.free for part in parts])
        if kind == EXISTS:
            free = free.difference(variables)
        elif kind == CLOSURE:
            free = free.difference(variables[2:]).union(variables[:2])
        elif kind == ATOM:
            free = frozenset(variables)
        self.free: frozenset[str] = free

    def __repr__(self) -> str:
        names = ", ".join(self.variables)
        if self.kind == ATOM:
            return " == ".join(self.variables) if self.name == EQUAL else f"{self.name}({names})"
        if self.kind in (AND, OR):
            return "(" + (" & " if self.kind == AND else " | ").join(map(repr, self.parts)) + ")"
        prefix = {NOT: "!", EXISTS: f"E({names}) ", CLOSURE: f"TC({names}) "}
        return f"{prefix[self.kind]}({self.parts[0]!r})" if self.parts else self.name


_make = cache(Formula)

FALSE: Final = _make(CONSTANT, "0", (), ())
TRUE: Final = _make(CONSTANT, "1", (), ())
HALF: Final = _make(CONSTANT, "1/2", (), ())


def atom(name: str, *variables: str) -> Formula:
    return _make(ATOM, name, variables, ())


def equal(left: str, right: str) -> Formula:
    return TRUE if left == right else atom(EQUAL, left, right)


@cache
def negate(formula: Formula) -> Formula:
    kind = formula.kind
    if kind == CONSTANT:
        return {TRUE: FALSE, FALSE: TRUE}.get(formula, HALF)
    if kind == NOT:
        return formula.parts[0]
    if kind in (AND, OR):
        return connect(OR if kind == AND else AND, map(negate, formula.parts))
    return _make(NOT, "", (), (formula,))


def connect(kind: str, formulas: Iterable[Formula]) -> Formula:
    """The `AND` or the `OR` of the formulas."""
    neutral, dominant = (TRUE, FALSE) if kind == AND else (FALSE, TRUE)
    parts: dict[Formula, None] = {}
    for formula in formulas:
        if formula is dominant:
            return dominant
        if formula.kind == kind:
            parts.update(dict.fromkeys(formula.parts))
        elif formula is not neutral:
            parts[formula] = None
    return _make(kind, "", (), tuple(parts)) if len(parts) > 1 else next(iter(parts), neutral)


def both(*formulas: Formula) -> Formula:
    return connect(AND, formulas)


def either(*formulas: Formula) -> Formula:
    return connect(OR, formulas)


def implies(premise: Formula, conclusion: Formula) -> Formula:
    return either(negate(premise), conclusion)


def same(left: Formula, right: Formula) -> Formula:
    return either(both(left, right), both(negate(left), negate(right)))


def choose(condition: Formula, then: Formula, otherwise: Formula) -> Formula:
    """If-then-else. Where the condition is 1/2 and the branches agree, it has their value."""
    if then is TRUE or otherwise is TRUE:
        return either(condition, otherwise) if then is TRUE else implies(condition, then)
    return either(both(condition, then), both(negate(condition), otherwise), both(then, otherwise))


def exists(variables: Iterable[str], body: Formula) -> Formula:
    bound = tuple(variables)
    return _make(EXISTS, "", bound, (body,)) if bound and body is not FALSE else body


def forall(variables: Iterable[str], body: Formula) -> Formula:
    return negate(exists(variables, negate(body)))


def closure(ends: Variables, bound: Variables, step: Formula) -> Formula:
    return FALSE if step is FALSE else _make(CLOSURE, "", (*ends, *bound), (step,))


def path(name: str, start: str, end: str) -> Formula:
    """One or more steps along a binary predicate."""
    return closure((start, end), ("from'", "to'"), atom(name, "from'", "to'"))


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if formula.kind == AND else (formula,)


def positive(formula: Formula) -> Formula:
    """The formula without its `NOT`."""
    return formula.parts[0] if formula.kind == NOT else formula


def rebuild(formula: Formula, parts: Iterable[Formula]) -> Formula:
    """A compound formula with other parts."""
    if formula.kind in (AND, OR):
        return connect(formula.kind, parts)
    (part,) = parts
    if formula.kind == NOT:
        return negate(part)
    if formula.kind == EXISTS:
        return exists(formula.variables, part)
    return closure(formula.variables[:2], formula.variables[2:], part)


def fresh(name: str, taken: Iterable[str]) -> str:
    avoided = set(taken)
    while name in avoided:
        name += "'"
    return name


@cache
def rename(formula: Formula, old: Variables, new: Variables) -> Formula:
    """Replaces free variables, all at once and without capture."""
    names = {a: b for a, b in zip(old, new, strict=True) if a != b and a in formula.free}
    if not names:
        return formula
    kind, variables = formula.kind, formula.variables
    if kind == ATOM:
        return atom(formula.name, *[names.get(name, name) for name in variables])
    if kind not in (EXISTS, CLOSURE):
        return rebuild(formula, [rename(part, old, new) for part in formula.parts])
    body = formula.parts[0]
    ends = tuple(names.get(name, name) for name in variables[:2])
    bound = variables if kind == EXISTS else variables[2:]
    targets = set(names.values())
    for name in bound:
        names[name] = fresh(name, [*names.values(), *body.free, *bound]) if name in targets else name
    body = rename(body, tuple(names), tuple(names.values()))
    bound = tuple(names[name] for name in bound)
    return exists(bound, body) if kind == EXISTS else closure(ends, bound, body)


@cache
def mentioned(formula: Formula) -> frozenset[str]:
    """The names of the predicates in a formula."""
    if formula.kind == ATOM:
        return frozenset((formula.name,))
    return frozenset().union(*map(mentioned, formula.parts))
