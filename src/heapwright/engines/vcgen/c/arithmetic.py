"""C's and ACSL's operators on unbounded integers."""

from __future__ import annotations

from heapwright.engines.vcgen.c.terms import (
    Smt,
    add,
    at_most,
    choose,
    equal,
    floor_divide,
    less,
    modulo,
    multiply,
    negate,
    subtract,
)
from heapwright.forms.expressions import compute
from heapwright.forms.types import Type

_WIDEST_SHIFT = 128
_POWERS = "".join(f"(=> (= n {count}) (= (power n) {1 << count}))" for count in range(65))

#: Each of these functions, declared with what is known of it.
FUNCTIONS = {
    "product": """(declare-fun product (Int Int) Int)
        (assert (forall ((x Int) (y Int)) (! (= (product x y) (* x y)) :pattern ((product x y)))))""",
    "power": f"""(declare-fun power (Int) Int)
        (assert (forall ((n Int)) (! (and {_POWERS} (=> (<= 0 n) (< 0 (power n)))) :pattern ((power n)))))""",
    "apart": "(declare-fun apart (Int) Int)",  # The distance of pointers into different blocks.
    "both": """(declare-fun both (Int Int) Int)
        (assert (forall ((x Int) (y Int)) (! (and (= (both x y) (both y x))
            (=> (<= 0 x) (<= 0 (both x y) x)) (=> (= x y) (= (both x y) x)) (=> (= x (- 1)) (= (both x y) y))
            (=> (and (< x 0) (< y 0)) (<= (+ x y 1) (both x y) x))) :pattern ((both x y)))))""",
}


def compare(operator: str, left: Smt, right: Smt) -> Smt:
    if operator in ("==", "!="):
        return equal(left, right) if operator == "==" else negate(equal(left, right))
    if operator[0] == ">":
        left, right = right, left
    return at_most(left, right) if operator.endswith("=") else less(left, right)


def operate(operator: str, left: Smt, right: Smt, is_natural: bool = False) -> Smt:
    """The exact result. `is_natural` promises that `left` is not negative."""
    if operator in ("+", "-"):
        return add(left, right, 1 if operator == "+" else -1)
    if operator == "*":
        return multiply(left, right)
    if operator in ("/", "%"):
        return _divide(operator, left, right, is_natural)
    if operator in ("<<", ">>"):
        if isinstance(right, int) and 0 <= right <= _WIDEST_SHIFT:
            return multiply(left, 1 << right) if operator == "<<" else floor_divide(left, 1 << right)
        return multiply(left, ("power", right)) if operator == "<<" else ("div", left, ("power", right))
    common = _both(left, right)
    return common if operator == "&" else add(add(left, right), common, -1 if operator == "|" else -2)


def _divide(operator: str, left: Smt, right: Smt, is_natural: bool) -> Smt:
    """C truncates, and SMT-LIB agrees with it when the dividend is not negative."""
    if isinstance(left, int) and isinstance(right, int) and right:
        return compute(operator, left, right)

    def euclidean(dividend: Smt) -> Smt:
        if isinstance(right, int) and right > 0:
            return floor_divide(dividend, right) if operator == "/" else modulo(dividend, right)
        return ("div" if operator == "/" else "mod", dividend, right)

    if is_natural:
        return euclidean(left)
    return choose(at_most(0, left), euclidean(left), subtract(0, euclidean(subtract(0, left))))


def _both(left: Smt, right: Smt) -> Smt:
    """Bitwise and. It is exact when one side is a constant, whose runs of ones are remainders."""
    if isinstance(left, int) and not isinstance(right, int):
        left, right = right, left
    if not isinstance(right, int):
        return ("both", left, right)
    if right < 0:
        return subtract(left, _both(left, ~right))
    total: Smt = 0
    while right:
        lowest = right & -right
        beyond = (right + lowest) & ~right
        total = add(total, subtract(modulo(left, beyond), modulo(left, lowest)))
        right &= -beyond
    return total


def wrap(term: Smt, type: Type, lowest: int | None = None, highest: int | None = None) -> Smt:
    """Wraps a number, which lies within the given bounds, into a machine type."""
    span = type.highest - type.lowest + 1
    if isinstance(term, int):
        return type.wrap(term)
    if lowest is None or highest is None or lowest < type.lowest - span or highest > type.highest + span:
        return add(modulo(subtract(term, type.lowest), span), type.lowest)
    wrapped = choose(less(term, type.lowest), add(term, span), term) if lowest < type.lowest else term
    return (
        choose(less(type.highest, term), subtract(term, span), wrapped) if highest > type.highest else wrapped
    )
