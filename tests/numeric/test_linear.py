from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from heapwright.numeric.linear import Linear, Numbers

SUMS = st.tuples(*[st.integers(-2, 2)] * 3)
CONSTRAINTS = st.lists(st.tuples(SUMS, st.integers(-6, 6), st.integers(-1, 5)), max_size=6)


def linear(factors):
    return Linear(tuple((symbol, factor) for symbol, factor in enumerate(factors, 1) if factor), 0)


def value(factors, point):
    return sum(factor * number for factor, number in zip(factors, point, strict=True))


@settings(derandomize=True, deadline=None, max_examples=400)
@given(CONSTRAINTS, SUMS)
def test_the_store_keeps_every_solution(constraints, query):
    """A width of -1 excludes a value; any other asks for a range."""
    numbers = Numbers()
    for _ in range(3):
        numbers.fresh(-3, 3)
    points = list(product(range(-3, 4), repeat=3))
    for factors, low, width in constraints:
        if width < 0:
            points = [point for point in points if value(factors, point) != low]
            possible = numbers.assume_nonzero(linear(factors).shifted(-low))
        else:
            points = [point for point in points if low <= value(factors, point) <= low + width]
            possible = numbers.assume(linear(factors), low, low + width)
        assert possible or not points
        if not possible:
            return
    asked = numbers.resolve(linear(query))
    low, high = numbers.range(asked)
    for point in points:
        assert low <= value(query, point) <= high
        assert numbers.may_be_zero(asked.shifted(-value(query, point)))
