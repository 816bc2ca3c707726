# compiled: sl
"""The arithmetic of sizes that is not linear: quotients, roundings, and products of a count and a width.

A quotient by a constant is exact: `(n + 2) / 3` is the `q` with `3 * q <= n + 2 < 3 * q + 3`. A product is a
new symbol, which is compared with each known product that shares a factor. So `i < n` gives
`i * s + s <= n * s`. A product outlasts folding, in ghost cells, while it is the size of a block or the value
of a variable.
"""

from __future__ import annotations

from itertools import permutations
from math import gcd
from typing import Final

from heapwright.engines.sl.folding import has_computed_size
from heapwright.engines.sl.machine import Machine
from heapwright.forms.expressions import Binary, Constant, Expression, Signed
from heapwright.numeric.linear import INFINITY, Linear, scale_of
from heapwright.numeric.projection import unit
from heapwright.semantics.memory import FACTOR, GIVEN, Pointer, State, ghost_key, ghost_kind, ghost_place
from heapwright.semantics.symbolic import linear

_PRODUCTS: Final = "products"
_MOST_PRODUCTS: Final = 8
_MOST_PASSING: Final = 2
_MOST_SHARING: Final = 4
_NEAR: Final = 1 << 16
#: A remainder by more than this is only known to be less, and so adds no row to the tableau.
_LARGEST_MODULUS: Final = 64
_REGISTER_BITS: Final = 16


class Product:
    """`value` is `left * right`, and neither of these is negative."""

    def __init__(self, left: Linear, right: Linear, value: Linear) -> None:
        self.left = left
        self.right = right
        self.value = value

    def orders(self) -> list[tuple[Linear, Linear]]:
        return [(self.left, self.right), (self.right, self.left)]


class SizeMachine(Machine):
    def evaluate(self, state: State, expression: Expression) -> object:
        """A product must be noted even while one factor is still the constant that it began as."""
        if (
            not self.precision.has_segments
            or not isinstance(expression, Binary)
            or expression.operator != "*"
        ):
            return super().evaluate(state, expression)
        factors = [
            self.as_number(state, self.evaluate(state, f), expression.type) for f in expression.operands()
        ]
        if not any(isinstance(factor, Constant) for factor in expression.operands()):
            factors = [self.computed(factor) if isinstance(factor, int) else factor for factor in factors]
        if isinstance(expression, Signed):
            return self.signed(state, "*", factors[0], factors[1], expression.type)
        return self.operate(state, "*", factors[0], factors[1], expression.type)

    def _exact(self, state: State, operator: str, left: Linear, right: Linear) -> Linear:
        numbers = state.numbers
        is_scaled = operator == "*" and not (_varies(left) and _varies(right))
        if not self.precision.has_segments or is_scaled or operator not in ("*", "/", "%", ">>", "&"):
            return super()._exact(state, operator, left, right)
        if not (_is_natural(state, left) and _is_natural(state, right)):
            return super()._exact(state, operator, left, right)
        if left.terms and not right.terms and operator != "*":
            found = self._by_constant(state, operator, left, right.constant)
            if found is not None:
                return Linear(found.terms, found.constant, True)
        result = super()._exact(state, operator, left, right)
        if operator != "*":  # What is known of the result may have solved a symbol.
            left, right = numbers.resolve(left), numbers.resolve(right)
        if operator == "*":
            self._learn(state, Product(left, right, result))
        elif operator in ("%", "&"):
            numbers.note_guard(result.plus(right, -1).shifted(int(operator == "%")))
        elif operator == "/" and right.terms and numbers.range(right)[0] > 0:
            whole = self._exact(state, "*", result, right)
            numbers.assume(left.plus(whole, -1), 0, INFINITY)
            numbers.assume(whole.plus(right).plus(left, -1), 1, INFINITY)
        return Linear(numbers.resolve(result).terms, numbers.resolve(result).constant, True)

    def _by_constant(self, state: State, operator: str, value: Linear, constant: int) -> Linear | None:
        if operator in ("/", ">>"):
            divisor = constant if operator == "/" else 1 << min(constant, 64)
            return self._quotient(state, value, divisor) if 0 < divisor < _NEAR else None
        lowest = constant & -constant
        top = constant + lowest
        if (
            operator == "&"
            and 1 < lowest < _NEAR
            and not top & top - 1
            and state.numbers.range(value)[1] < top
        ):
            return self._quotient(state, value, lowest).times(lowest)
        modulus = constant if operator == "%" else constant + 1
        if 0 < modulus <= _LARGEST_MODULUS and (operator == "%" or not modulus & constant):
            rest = state.numbers.resolve(value.plus(self._quotient(state, value, modulus), -modulus))
            state.numbers.note_guard(rest.shifted(1 - modulus))
            return rest
        return None

    def _quotient(self, state: State, value: Linear, divisor: int) -> Linear:
        whole = Linear(tuple([(name, k // divisor) for name, k in value.terms if k % divisor == 0]), 0)
        rest = value.plus(whole, -divisor)
        low, high = state.numbers.range(rest)
        if low // divisor == high // divisor:
            return whole.shifted(low // divisor)
        about = ("quotient", rest.terms, rest.constant, divisor)
        if about not in state.derived:
            part = state.derived[about] = self.symbol(state, low // divisor, high // divisor, True)
            state.numbers.assume(rest.plus(part, -divisor), 0, divisor - 1)
        return state.numbers.resolve(whole.plus(linear(state.derived[about])))

    def _may_wrap(self, state: State, pointer: Pointer) -> bool:
        """No bound comes to rest at this test."""
        self.notes_guards = False
        try:
            return super()._may_wrap(state, pointer)
        finally:
            self.notes_guards = self.precision.has_segments

    def should_split(self, value: Linear) -> bool:
        return self.precision.has_segments or super().should_split(value)

    # Products

    def _products(self, state: State) -> list[Product]:
        known = state.derived.get(_PRODUCTS)
        found: list[Product] = []
        for block in state.blocks.values():
            for key in block.cells:
                if key < 0 and ghost_kind(key) == FACTOR and ghost_place(key) % 3 == 0:
                    parts = [linear(block.cells[ghost_key(FACTOR, ghost_place(key) + n)]) for n in range(3)]
                    found.append(Product(parts[0], parts[1], parts[2]))
        found += known if isinstance(known, list) else []
        resolve = state.numbers.resolve
        return [Product(resolve(each.left), resolve(each.right), resolve(each.value)) for each in found]

    def _learn(self, state: State, new: Product) -> None:
        known, numbers = self._products(state), state.numbers
        for one, other in new.orders():
            _compare(state, new.value, Linear((), 0), one, other)
            for old in known:
                _relate(state, Product(one, other, new.value), old)
                _relate(state, Product(one, other, new.value), Product(old.right, old.left, old.value))
            sharing = [(a, old.value) for old in known for a, b in old.orders() if _is_same(b, other)]
            for (first, part), (second, whole) in permutations(sharing[-_MOST_SHARING:], 2):
                _compare(state, new.value.plus(part), whole, one.plus(first).plus(second, -1), other)
        recent = state.derived.get(_PRODUCTS)
        value = Product(new.left, new.right, numbers.resolve(new.value))
        state.derived[_PRODUCTS] = [value, *(recent[:_MOST_PRODUCTS] if isinstance(recent, list) else [])]

    def fold(self, state: State) -> None:
        if self.precision.has_segments and self.precision.survey.multiplies:
            self._keep_products(state)
        super().fold(state)

    def _keep_products(self, state: State) -> None:
        products, recent = self._products(state), state.derived.get(_PRODUCTS)
        passing = recent[:_MOST_PASSING] if isinstance(recent, list) and self.precision.survey.divides else []
        state.derived[_PRODUCTS] = products
        pinned = self.folder.pinned(state) if products else []
        for number, block in list(state.blocks.items()):
            keys = [key for key in block.cells if key < 0 and ghost_kind(key) == FACTOR]
            if number == self.ghost or number not in pinned:
                for key in keys:
                    del state.writable(number).cells[key]
            elif not keys and has_computed_size(block) and block.storage != GIVEN:
                _keep(state, products, linear(block.size), number, 0)
        if state.frames and not state.frames[-1].flow.is_head[state.frames[-1].index]:
            for place, product in enumerate(passing):  # A test may be waiting for it.
                _store(state, product, self.ghost, place)
        for depth, frame in enumerate(state.frames, 1):
            for index, value in enumerate(frame.registers):
                if isinstance(value, Linear):
                    _keep(
                        state,
                        [each for each in products if each.left.terms and each.right.terms],
                        value,
                        self.ghost,
                        (depth << _REGISTER_BITS) + index,
                    )


def _keep(state: State, products: list[Product], value: Linear, holder: int, place: int) -> None:
    """Stores a product that is the value, or else one of which it is a multiple, but for a constant."""
    value = state.numbers.resolve(value)
    fitting = [p for p in products if p.value.terms == value.terms and (value.terms or place == 0)]
    fitting = [p for p in fitting if value.terms or _is_factor(p.value.constant, value.constant)]
    for product in products if value.terms else []:
        if product.value.terms and unit(product.value.terms) == unit(value.terms):
            fitting.append(product)
    if fitting:
        _store(state, fitting[0], holder, place)


def _store(state: State, product: Product, holder: int, place: int) -> None:
    for index, part in enumerate((product.left, product.right, product.value)):
        state.writable(holder).cells[ghost_key(FACTOR, 3 * place + index)] = Linear(
            part.terms, part.constant, True
        )


def _is_factor(part: int, whole: int) -> bool:
    return part > 0 and whole % part == 0


def _is_same(one: Linear, other: Linear) -> bool:
    return one.terms == other.terms and one.constant == other.constant


def _varies(number: Linear) -> bool:
    return number.computed or bool(number.terms)


def _is_natural(state: State, number: Linear) -> bool:
    return state.numbers.range_against(number, 0, INFINITY)[0] >= 0


def _content(number: Linear) -> int:
    """The greatest common divisor of its coefficients and its constant."""
    return gcd(scale_of(number.terms) if number.terms else 0, number.constant)


def _relate(state: State, new: Product, old: Product) -> None:
    """If the right factors are in proportion, the products compare as the left ones do."""
    one, other = _content(new.right), _content(old.right)
    gap = new.right.times(other).plus(old.right, -one)
    if one and other and not gap.terms and not gap.constant:
        for scale in {(1, 1), (max(_content(old.left), 1), 1), (1, max(_content(new.left), 1))}:
            # Each side is now its left factor, scaled, times `common`.
            common = new.right.times(other)
            difference = new.left.times(scale[0]).plus(old.left, -scale[1])
            _compare(
                state, new.value.times(other * scale[0]), old.value.times(one * scale[1]), difference, common
            )
    else:
        numbers = state.numbers
        spans = [
            numbers.range(numbers.resolve(a.plus(b, -1)))
            for a, b in ((new.left, old.left), (new.right, old.right))
        ]
        if max(spans[0][1], spans[1][1]) <= 0:
            numbers.assume(old.value.plus(new.value, -1), 0, INFINITY)


def _compare(state: State, one: Linear, other: Linear, difference: Linear, factor: Linear) -> None:
    """Given that `one - other` is `difference * factor`."""
    numbers = state.numbers
    low, high = numbers.range(numbers.resolve(difference))
    if abs(low) < _NEAR:
        numbers.assume(one.plus(other, -1).plus(factor, -low), 0, INFINITY)
    if abs(high) < _NEAR:
        numbers.assume(one.plus(other, -1).plus(factor, -high), -INFINITY, 0)
