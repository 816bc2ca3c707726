"""The numbers of array proofs, against the enumeration of all integer points in a small box."""

from itertools import product
from random import Random

import pytest

from heapwright.engines.sl.hulls import HullJoin
from heapwright.engines.sl.relations import Slots
from heapwright.numeric.lattice import image, spanning
from heapwright.numeric.linear import Linear
from heapwright.numeric.polyhedra import Polyhedron
from heapwright.numeric.simplex import Effort

SYMBOLS = 3
RADIUS = 3
BOX = list(product(range(-RADIUS, RADIUS + 1), repeat=SYMBOLS))
PLACES = ["a", "b", "c"]
LIMITS = (-(1 << 31), (1 << 31) - 1)


def random_sum(random, largest=3):
    factors = [random.choice([0, random.randint(-largest, largest)]) for _ in range(SYMBOLS)]
    return Linear(tuple((name, k) for name, k in enumerate(factors, 1) if k), random.randint(-3, 3), True)


def at(number, point):
    return number.constant + sum(factor * point[name - 1] for name, factor in number.terms)


def whole_box():
    store = Polyhedron(Effort())
    for _ in range(SYMBOLS):
        store.fresh(-RADIUS, RADIUS)
    return store, BOX


def narrowed(random, store, points):
    """A copy with one more constraint, and its points. The store is None if it found itself empty."""
    store, number = store.copy(), random_sum(random)
    if random.random() < 0.2:
        points = [point for point in points if at(number, point)]
        is_possible = store.assume_nonzero(number)
    else:
        low = random.randint(-6, 2)
        high = low + random.choice([0, 1, 3, 6, 100])
        points = [point for point in points if low <= at(number, point) <= high]
        is_possible = store.assume(number, low, high)
    assert is_possible or not points
    return (store if is_possible else None), points


def check_answers(random, store, points):
    number = random_sum(random)
    values, asked = {at(number, point) for point in points}, store.resolve(number)
    assert values == {at(asked, point) for point in points}
    least = random.randint(-5, 5)
    for low, high in (store.range(asked), store.range_against(asked, least, least + random.randint(0, 4))):
        assert all(low <= value <= high for value in values)
    assert store.may_be_zero(asked) or 0 not in values


def random_slots(random):
    """With the values that its places can have together, of which there are some."""
    store, points = whole_box()
    for _ in range(random.randint(0, 4)):
        smaller, fewer = narrowed(random, store, points)
        store, points = (smaller, fewer) if fewer else (store, points)
    slots = Slots(store)
    for place in PLACES:
        slots.add(place, store.resolve(random_sum(random, 2)), LIMITS)
    return slots, {tuple(at(slots.value(place), point) for place in PLACES) for point in points}


def constants(values):
    return [Linear((), value) for value in values]


def symbols_on(grid, values):
    """None if the point is not on the grid."""
    symbols = grid.symbols_at(constants(values))
    if symbols is None:
        return None
    is_met = [image(each.terms, symbols).constant + each.constant for each in grid.values] == list(values)
    return [symbol.constant for symbol in symbols] if is_met else None


def holds(hull, values):
    """Reads the constraints as they are written, with no help from the tableau."""
    point, store = symbols_on(hull.grid, [values[PLACES.index(place)] for place in hull.places]), hull.numbers
    if point is None:
        return False
    spans = {((name, 1),): span for name, span in store.bounds.items()} | store.facts
    return all(low <= at(Linear(terms, 0), point) <= high for terms, (low, high) in spans.items()) and all(
        at(Linear(terms, 0), point) != hole for terms, hole in store.holes
    )


@pytest.mark.parametrize("seed", range(8))
def test_a_store_and_its_copies_keep_every_solution(seed):
    random = Random(seed)
    for _ in range(40):
        family = [whole_box()]
        for _ in range(10):
            store, points = narrowed(random, *random.choice(family[-3:]))
            family += [] if store is None else [(store, points)]
            check_answers(random, *random.choice(family))
        for store, points in family:
            check_answers(random, store, points)


def test_a_long_chain_of_orders_is_followed():
    store = Polyhedron(Effort())
    chain = [store.fresh(0, 1 << 32) for _ in range(12)]
    for index in range(1, len(chain)):
        assert store.assume(chain[index].plus(chain[index - 1], -1), 1, 1 << 32)
    assert store.range(chain[-1].plus(chain[0], -1))[0] == len(chain) - 1


@pytest.mark.parametrize("scale", [1, 1 << 24, (1 << 32) + 1])
def test_a_grid_holds_both_sides(scale):
    random = Random(scale)
    for _ in range(150):
        sides = [[random_sum(random).times(random.choice([1, scale])) for _ in range(4)] for _ in range(2)]
        grid = spanning(*sides)
        for side in sides:
            assert grid.symbols_at(side) is not None
            for point in random.sample(BOX, 6):
                assert symbols_on(grid, [at(number, point) for number in side]) is not None


def test_a_grid_keeps_strides_and_equalities():
    grid = spanning(constants([0, 0]), constants([3, 4]))
    assert symbols_on(grid, [-6, -8]) is not None
    assert symbols_on(grid, [1, 1]) is None
    assert symbols_on(grid, [3, 8]) is None


@pytest.mark.parametrize("widens", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_a_join_holds_all_that_went_into_it(seed, widens):
    random = Random(seed)
    for _ in range(8):
        slots, seen = random_slots(random)
        hull = HullJoin(slots, slots, [4], widens, False).slots
        for _ in range(6):
            assert all(holds(hull, values) for values in seen)
            slots, points = random_slots(random)
            hull, seen = HullJoin(hull, slots, [4], widens, False).slots, seen | points
            assert hull.includes(slots)
        assert all(holds(hull, values) for values in seen)


@pytest.mark.parametrize("seed", range(8))
def test_a_hull_includes_only_what_it_holds(seed):
    random, answers = Random(seed), set()
    for _ in range(12):
        hull = HullJoin(random_slots(random)[0], random_slots(random)[0], [4], True, False).slots
        for _ in range(12):
            slots, points = random_slots(random)
            is_included = hull.includes(slots)
            answers.add(is_included)
            assert not is_included or all(holds(hull, values) for values in points)
    assert answers == {False, True}
