# compiled: monadic
"""Formulas of WS1S and WS2S, the weak monadic second-order logics of words and of binary trees.

A variable is a number. It stands for a truth value, a position or a finite set of positions, as the atoms use
it. As in MONA a formula has three values: it is undefined where a restriction on its variables does not hold.
Connectives are undefined if an operand is; a quantifier ranges over the values for which its body is defined,
and is undefined if there are none.
"""

from __future__ import annotations

from typing import Final

UNDEFINED: Final = 0
FALSE: Final = 1
TRUE: Final = 2

#: In an atom on words, it may stand for a first-order variable: the position 0.
ORIGIN: Final = -1

# Atoms, with their variables and their constant k.
TRUTH: Final = "truth"  #: (b)
POSITION: Final = "position"  #: (p): true of every position, and undefined of what encodes none
MEMBER: Final = "member"  #: (p, X): p + k is in X; on trees k is 0
EQUAL: Final = "equal"  #: (p, q): p + k = q; on trees k is 0
LESS: Final = "less"  #: (p, q): p + k < q; on trees k is 0, and p is a proper ancestor of q
CHILD: Final = "child"  #: (p, q): q is child k of p, on trees only
ROOT: Final = "root"  #: (p), on trees only
EVERYWHERE: Final = "everywhere"  #: (X, ...): at each position, bit n of k is set, where n has the sets' bits

NOT: Final = "not"
AND: Final = "and"
IFF: Final = "iff"
RESTRICT: Final = "restrict"
EXISTS: Final = "exists"
DEFINE: Final = "define"  #: like EXISTS, for the names of terms, which may be bound further out instead


class Formula:
    def __init__(self, kind: str, parts: list[Formula], variables: list[int], constant: int = 0) -> None:
        self.kind = kind
        self.parts = parts
        self.variables = variables
        self.constant = constant
        self.free: frozenset[int] = frozenset([variable for variable in variables if variable != ORIGIN])
        if parts:
            inner = parts[0].free
            for part in parts[1:]:
                inner = inner | part.free
            self.free = inner - self.free if variables else inner


def atom(kind: str, variables: list[int], constant: int = 0) -> Formula:
    return Formula(kind, [], variables, constant)


def constant(value: bool) -> Formula:
    always = atom(EVERYWHERE, [], 1)
    return always if value else negation(always)


def negation(formula: Formula) -> Formula:
    return formula.parts[0] if formula.kind == NOT else Formula(NOT, [formula], [])


def conjunction(parts: list[Formula]) -> Formula:
    if not parts:
        return constant(True)
    return parts[0] if len(parts) == 1 else Formula(AND, parts, [])


def disjunction(parts: list[Formula]) -> Formula:
    return negation(conjunction([negation(part) for part in parts]))


def implication(premise: Formula, conclusion: Formula) -> Formula:
    return negation(conjunction([premise, negation(conclusion)]))


def equivalence(left: Formula, right: Formula) -> Formula:
    return Formula(IFF, [left, right], [])


def restriction(formula: Formula) -> Formula:
    """True where the formula is, and undefined elsewhere."""
    return Formula(RESTRICT, [formula], [])


def exists(variables: list[int], body: Formula) -> Formula:
    return Formula(EXISTS, [body], variables)


def for_all(variables: list[int], body: Formula) -> Formula:
    return negation(exists(variables, negation(body)))
