"""SMT-LIB terms as text. Each constructor folds what it can decide by looking, and nothing else."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache

TRUE, FALSE = "true", "false"
ZERO, ONE = "0.0", "1.0"
#: Bound variables, as (name, sort).
Binders = Sequence[tuple[str, str]]

_NUMERAL = re.compile(r"(\(- )?(?:(\d{1,999})(?:\.0)?|\(/ (\d{1,999})\.0 (\d{1,999})\.0\))(?(1)\))")


def call(function: str, *args: str) -> str:
    return f"({function} {' '.join(args)})" if args else function


def negation(term: str) -> str:
    if term.startswith("(not "):
        return term[5:-1]
    return FALSE if term == TRUE else TRUE if term == FALSE else f"(not {term})"


def conjunction(terms: Iterable[str]) -> str:
    return _junction("and", terms, TRUE, FALSE)


def disjunction(terms: Iterable[str]) -> str:
    return _junction("or", terms, FALSE, TRUE)


def _junction(op: str, terms: Iterable[str], neutral: str, decisive: str) -> str:
    kept = dict.fromkeys(terms)
    kept.pop(neutral, None)
    if decisive in kept:
        return decisive
    return call(op, *kept) if len(kept) > 1 else next(iter(kept), neutral)


def implication(premise: str, conclusion: str) -> str:
    if premise == FALSE or conclusion in (TRUE, premise):
        return TRUE
    if premise == TRUE:
        return conclusion
    return negation(premise) if conclusion == FALSE else f"(=> {premise} {conclusion})"


def choice(condition: str, then: str, otherwise: str) -> str:
    if condition == TRUE or then == otherwise:
        return then
    return otherwise if condition == FALSE else f"(ite {condition} {then} {otherwise})"


def equal(left: str, right: str) -> str:
    if left == right:
        return TRUE
    if left in (TRUE, FALSE):
        left, right = right, left
    if right in (TRUE, FALSE):
        return left if right == TRUE else negation(left)
    if number(left) is not None and number(right) is not None:
        return FALSE
    return f"(= {left} {right})" if left < right else f"(= {right} {left})"


def all_equal(left: Sequence[str], right: Sequence[str]) -> str:
    return equal(left[0], right[0]) if len(left) == 1 else conjunction(map(equal, left, right))


def number(term: str) -> Fraction | None:
    """The value of an Int or Real numeral."""
    return _number(term) if term[0].isdigit() or term.startswith(("(- ", "(/ ")) else None


@lru_cache(maxsize=4096)
def _number(term: str) -> Fraction | None:
    match = _NUMERAL.fullmatch(term)
    if match is None or match[4] == "0":
        return None
    value = Fraction(int(match[2] or match[3]), int(match[4] or 1))
    return -value if match[1] else value


def numeral(value: Fraction, real: bool) -> str:
    if value < 0:
        return f"(- {numeral(-value, real)})"
    if not real:
        return str(value)
    return f"{value}.0" if value.denominator == 1 else f"(/ {value.numerator}.0 {value.denominator}.0)"


def plus(left: str, right: str) -> str:
    a, b = number(left), number(right)
    if a is not None and b is not None:
        return numeral(a + b, "." in left)
    return right if a == 0 else left if b == 0 else f"(+ {left} {right})"


def minus(left: str, right: str) -> str:
    a, b = number(left), number(right)
    if a is not None and b is not None:
        return numeral(a - b, "." in left)
    return left if b == 0 else f"(- {left} {right})"


def times(left: str, right: str) -> str:
    a, b = number(left), number(right)
    if a is not None and b is not None and len(left) + len(right) < 900:
        return numeral(a * b, "." in left)
    return right if a == 1 else left if b == 1 else f"(* {left} {right})"


def quotient(left: str, right: str) -> str:
    """Of two Reals."""
    a, b = number(left), number(right)
    return numeral(a / b, True) if a is not None and b else f"(/ {left} {right})"


def to_real(term: str) -> str:
    value = number(term)
    return f"(to_real {term})" if value is None else numeral(value, True)


def total(terms: Iterable[str]) -> str:
    """The sum of Reals."""
    kept = [term for term in terms if term != ZERO]
    return call("+", *kept) if len(kept) > 2 else plus(*[*kept, ZERO, ZERO][:2])


def less(left: str, right: str) -> str:
    a, b = number(left), number(right)
    if a is not None and b is not None:
        return TRUE if a < b else FALSE
    return FALSE if left == right else f"(< {left} {right})"


def at_most(left: str, right: str) -> str:
    return negation(less(right, left))


def positive(real: str) -> str:
    return less(ZERO, real)


def minimum(left: str, right: str) -> str:
    return choice(less(left, right), left, right)


def maximum(left: str, right: str) -> str:
    return choice(less(left, right), right, left)


def quantifier(kind: str, binders: Binders, body: str, patterns: Iterable[str] = ()) -> str:
    """`kind` is forall or exists. A pattern is one or more terms, separated by spaces."""
    if not binders or body in (TRUE, FALSE):
        return body
    hints = "".join(f" :pattern ({pattern})" for pattern in dict.fromkeys(patterns))
    return f"({kind} ({parameters(binders)}) {f'(! {body}{hints})' if hints else body})"


def has_quantifier(term: str) -> bool:
    return "(forall " in term or "(exists " in term


def forall(binders: Binders, body: str, *patterns: str) -> str:
    return quantifier("forall", binders, body, patterns)


def free_forall(binders: Binders, body: str, *patterns: str) -> str:
    """For a law whose instances cannot loop: they do not count towards Z3's limit on depth."""
    law = forall(binders, body, *patterns)
    return law if law == body else f"{law[:-2]} :weight 0))"


def parameters(binders: Binders) -> str:
    return " ".join(f"({name} {sort})" for name, sort in binders)


def replace(term: str, names: Iterable[str], values: Iterable[str]) -> str:
    """Substitutes by text, so no name may be part of another symbol or occur in a value."""
    for name, value in zip(names, values, strict=True):
        term = term.replace(name, value)
    return term


def anonymous(text: str, names: Sequence[str]) -> str:
    """A key that is the same for texts that differ only in these names."""
    return replace(text, names, [f"#{index}#" for index in range(len(names))])


class Quantifiers(dict[str, str]):
    """Gives the same text for quantifiers that differ only in the names of their variables."""

    def __call__(self, kind: str, binders: Binders, body: str, patterns: list[str]) -> str:
        text = quantifier(kind, binders, body, patterns)
        return self.setdefault(anonymous(text, [name for name, _ in binders]), text)
