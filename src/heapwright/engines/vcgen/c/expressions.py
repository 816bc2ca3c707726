"""Translates the expressions of a heap program, and checks that memory is used at its declared type."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.engines.vcgen.c import arithmetic, memory, terms
from heapwright.engines.vcgen.c.addresses import Addresses
from heapwright.engines.vcgen.c.formulas import static_address
from heapwright.engines.vcgen.c.memory import NOW, Memory, Pointer, Region, State, Value, as_pointer, as_term
from heapwright.engines.vcgen.c.terms import Smt
from heapwright.forms.commands import Assign, Branch, Fail, Load
from heapwright.forms.expressions import (
    Binary,
    Bounded,
    Cast,
    Constant,
    Enclosing,
    Expression,
    FunctionAddress,
    Global,
    Overflows,
    Register,
    Signed,
)
from heapwright.forms.logic import FAR
from heapwright.forms.program import Function
from heapwright.forms.types import ARRAY, FLOAT, POINTER, Type
from heapwright.result import GaveUp

#: A subclass that is not listed means something else. The translation checks that no `Signed` overflows.
_NUMERIC = (Constant, Register, Cast, Binary, Signed, Overflows)


class Number(NamedTuple):
    """A term, and bounds that follow from types alone. They show where nothing can wrap."""

    term: Smt
    lowest: int
    highest: int


class Limits(NamedTuple):
    """The offsets at which an array member begins and ends."""

    low: Smt = -FAR
    high: Smt = FAR

    def hold(self, region: Region) -> Smt:
        if self == Limits():
            return terms.TRUE
        inside = [terms.at_most(self.low, region.first.offset), terms.at_most(region.end, self.high)]
        is_real = terms.at_most(0, region.first.offset), terms.at_most(region.end, FAR)  # No block is larger.
        return terms.implies(terms.conjoin([region.is_inhabited, *is_real]), terms.conjoin(inside))

    def within(self, other: Limits) -> Limits:
        if other == Limits():
            return self
        low = terms.choose(terms.less(self.low, other.low), other.low, self.low)
        return Limits(low, terms.choose(terms.less(other.high, self.high), other.high, self.high))


class Address(NamedTuple):
    """A pointer that lies `inside` bytes into an array of `whole`, if that type is known."""

    pointer: Pointer
    whole: Type | None
    inside: int = 0
    #: The pointer has not left an array that is part of a larger object.
    is_within: Smt = terms.TRUE
    limits: Limits = Limits()  #: of the array member that it came from
    is_new: bool = False  #: straight from `malloc`, so that it has no type yet

    def objects(self) -> list[Type]:
        return memory.objects_at(self.whole, self.inside) if self.whole else []

    def holds(self, type: Type | None) -> bool:
        """Whether an object of this type is declared to lie there."""
        is_untyped = type is None or not type.size or self.pointer is memory.NULL or self.is_new
        return is_untyped or any(type and memory.alike(type, there) for there in self.objects())


class Registers:
    """The variables of one activation of a function."""

    def __init__(self, function: Function, prefix: str, model: Memory, addresses: Addresses) -> None:
        self.have_limits = False  #: a pointer may come from an array member, so each has two more variables
        self.may_be_outside = False  #: a pointer may have been moved out of its block
        self.may_pun = False  #: the model covers the use of memory as another type
        self.addresses = addresses
        self._prefix = prefix
        self._memory = model
        self._checked = _checked_operations(function)

    def names(self, register: Register) -> list[str]:
        name = f"{self._prefix}.{register.index}"
        return [f"{name}.block", f"{name}.offset"] if register.type.kind == POINTER else [name]

    def limit_names(self, register: Register) -> list[str]:
        name = f"{self._prefix}.{register.index}"
        has_limits = self.have_limits and register.type.kind == POINTER and not register.in_memory
        return [f"{name}.low", f"{name}.high"] if has_limits else []

    def stray_name(self, register: Expression) -> str:
        """Of the variable that is 1 once the pointer has been moved far from every block, if it may be."""
        is_movable = isinstance(register, Register) and register in self.addresses.movable
        return (
            f"{self._prefix}.{register.index}.stray" if is_movable and isinstance(register, Register) else ""
        )

    def limits(self, register: Register, state: State = NOW) -> Limits:
        return Limits(*map(state, self.limit_names(register)))

    def value(self, register: Register, state: State = NOW) -> Value:
        return self._memory.assemble([state(name) for name in self.names(register)], register.type)

    def evaluator(self, state: State, definitions: dict[Register, Assign | Load]) -> Evaluator:
        return Evaluator(self, self._memory, self._checked, state, definitions)


def _checked_operations(function: Function) -> set[tuple[object, ...]]:
    """Those whose overflow is a fault, so that they are exact. A built-in may test one, and go on."""
    tests = [
        (_key(command.condition.operation), isinstance(function.code[command.next], Fail))
        for command in function.code
        if isinstance(command, Branch) and isinstance(command.condition, Overflows)
    ]
    return {key for key, _ in tests} - {key for key, is_fault in tests if not is_fault}


def _key(operation: Binary) -> tuple[object, ...]:
    return (operation.operator, operation.left, operation.right, operation.type)


class Evaluator:
    """Reads expressions in one state. A register in `definitions` stands for what that command gives it."""

    def __init__(
        self,
        registers: Registers,
        model: Memory,
        checked: set[tuple[object, ...]],
        state: State,
        definitions: dict[Register, Assign | Load],
    ) -> None:
        self._registers = registers
        self._memory = model
        self._checked = checked
        self._state = state
        self._definitions = definitions

    def view(self, address: Address, type: Type | None) -> Pointer:
        if type is not None and not address.holds(type):
            memory.check_pun(type)
            if not self._registers.may_pun:
                raise memory.Punned
        return address.pointer

    def value(self, expression: Expression, type: Type) -> Value:
        """The value that an object of `type` receives."""
        if type.kind == POINTER:
            return self.view(self.address(expression), type.target)
        term, lowest, highest = self.number(expression)
        return arithmetic.wrap(term, type, lowest, highest) if type.size else term

    def loaded(self, load: Load) -> Value:
        place = self.view(self.address(load.address, load.offset), load.type)
        self.view(Address(place, load.type.target), load.target.type.target if load.target else None)
        return self._memory.read(self._state, place, load.type)

    def _register(self, register: Register) -> Value:
        source = self._definitions.get(register)
        if isinstance(source, Load):
            return self._memory.read(
                self._state, self.address(source.address, source.offset).pointer, source.type
            )
        return (
            self.value(source.value, register.type)
            if source
            else self._registers.value(register, self._state)
        )

    def address(self, expression: Expression, offset: int = 0) -> Address:
        if offset:
            base = self.address(expression)
            return base._replace(pointer=base.pointer.moved(offset), inside=base.inside + offset)
        if isinstance(expression, Global):
            return Address(static_address(expression.index), memory.content_of(expression))
        if isinstance(expression, Register) and expression.type.kind == POINTER:
            limits = self._registers.limits(expression, self._state)
            pointer = as_pointer(self._register(expression))
            if expression in self._registers.addresses.new:
                return Address(Pointer(pointer.block, 0), expression.type.target, is_new=True)
            return Address(pointer, expression.type.target, limits=limits)
        if isinstance(expression, FunctionAddress):
            return Address(Pointer(self._memory.routines[expression.name], 0), expression.type.target)
        if isinstance(expression, Bounded):
            return self._member(expression)
        if isinstance(expression, Enclosing):
            base = self.address(expression.operand)
            self.view(base, expression.type.target)
            return base
        if isinstance(expression, Constant) and expression.value == 0:
            return Address(memory.NULL, None)
        if type(expression) is not Binary or expression.operator != "+" or expression.type.kind != POINTER:
            raise GaveUp("vcgen does not model pointers that are made from numbers")
        if isinstance(expression.right, Constant):
            return self.address(expression.left, expression.right.value)
        return self._element(
            self.address(expression.left), self.size(expression.right), expression.type.target
        )

    def _member(self, array: Bounded) -> Address:
        base, element = self.address(array.operand), array.type.target
        start = self.view(base, element)
        own = Limits(start.offset, FAR if array.runs_on else terms.add(start.offset, array.size))
        return Address(start, element, 0, base.is_within, own.within(base.limits))

    def _element(self, base: Address, distance: Smt, element: Type | None) -> Address:
        if element is None or not element.size or terms.divide_exactly(distance, element.size) is None:
            raise GaveUp("vcgen does not model this arithmetic on a pointer")
        pointer = self.view(base, element).moved(distance)
        if (
            base.whole is None
            or base.is_new
            or not base.holds(element)
            or memory.is_made_of(base.whole, element)
        ):
            return Address(pointer, element, 0, base.is_within, base.limits)
        arrays = [
            o for o in base.objects() if o.kind == ARRAY and o.target and memory.alike(o.target, element)
        ]
        size = arrays[0].size if arrays else element.size
        within = terms.between(0, distance, size - element.size) if size > 0 else terms.TRUE
        return Address(pointer, element, 0, terms.conjoin([base.is_within, within]), base.limits)

    def size(self, expression: Expression) -> Smt:
        """A number of bytes. It is exact, since one that wraps lies in no block."""
        is_wide = expression.type.size == self._memory.pointer_size
        if is_wide and isinstance(expression, Binary) and expression.operator == "*":
            return terms.multiply(self.size(expression.left), self.size(expression.right))
        if is_wide and type(expression) is Cast and expression.operand.type.size <= expression.type.size:
            return self.number(expression.operand).term
        return self.number(expression).term

    def condition(self, expression: Expression) -> Smt:
        if isinstance(expression, Overflows):
            return terms.negate(self.fits(expression.operation))
        if not isinstance(expression, Binary) or not expression.compares:
            return terms.negate(terms.equal(self.number(expression).term, 0))
        operator, sides = expression.operator, expression.operands()
        if any(side.type.kind == POINTER for side in sides):
            return self._compared(operator, *(self.address(side).pointer for side in sides))
        return arithmetic.compare(operator, self.number(sides[0]).term, self.number(sides[1]).term)

    def _compared(self, operator: str, left: Pointer, right: Pointer) -> Smt:
        """The end of one block may be the start of another."""
        is_plain = not self._registers.may_be_outside or left.block in (right.block, 0) or right.block == 0
        if is_plain or operator not in ("==", "!="):
            return memory.compare_pointers(operator, left, right)
        touch = [
            terms.negate(terms.equal(left.block, right.block)),
            *(terms.less(0, side.block) for side in (left, right)),
            terms.disjoin(memory.lies_outside(side, self._state) for side in (left, right)),
            terms.equal(("apart", terms.subtract(left.offset, right.offset)), 0),
        ]
        are_equal = terms.disjoin([memory.same_value(left, right), terms.conjoin(touch)])
        return are_equal if operator == "==" else terms.negate(are_equal)

    def fits(self, operation: Binary) -> Smt:
        return memory.in_range(self._exact(operation).term, operation.type)

    def number(self, expression: Expression) -> Number:
        type = expression.type
        if expression.__class__ not in _NUMERIC or type.kind == POINTER or type.size > 8:
            raise GaveUp("vcgen does not model wider numbers, or pointers used as numbers")
        if isinstance(expression, Constant):
            return Number(expression.value, expression.value, expression.value)
        if isinstance(expression, Register):
            return Number(as_term(self._register(expression)), type.lowest, type.highest)
        if isinstance(expression, Cast):
            return _wrapped(self.number(expression.operand), type)
        if not isinstance(expression, Binary) or expression.compares:
            return Number(terms.choose(self.condition(expression), 1, 0), 0, 1)
        if expression.left.type.kind == POINTER and expression.operator == "-":
            left, right = (self.address(side).pointer for side in expression.operands())
            distance = terms.subtract(left.offset, right.offset)
            if left.block != right.block:
                distance = terms.choose(terms.equal(left.block, right.block), distance, ("apart", distance))
            return _wrapped(Number(distance, -(1 << 128), 1 << 128), type)
        exact = self._exact(expression)
        if isinstance(expression, Signed) or _key(expression) in self._checked:
            return Number(exact.term, max(exact.lowest, type.lowest), min(exact.highest, type.highest))
        return _wrapped(exact, type)

    def _exact(self, operation: Binary) -> Number:
        left, right = self.number(operation.left), self.number(operation.right)
        if FLOAT in (operation.type.kind, operation.left.type.kind):
            raise GaveUp("vcgen does not model the bits of floating point")
        term = arithmetic.operate(operation.operator, left.term, right.term, left.lowest >= 0)
        return Number(term, *_bounds(operation.operator, left, right))


def _wrapped(number: Number, type: Type) -> Number:
    if type.lowest <= number.lowest and number.highest <= type.highest:
        return number
    return Number(
        arithmetic.wrap(number.term, type, number.lowest, number.highest), type.lowest, type.highest
    )


def _bounds(operator: str, left: Number, right: Number) -> tuple[int, int]:
    if operator in ("+", "-"):
        low, high = (right.lowest, right.highest) if operator == "+" else (-right.highest, -right.lowest)
        return left.lowest + low, left.highest + high
    if operator in ("*", "<<"):
        factors = right[1:] if operator == "*" else (1, 1 << min(max(right.highest, 0), 64))
        products = [a * b for a in left[1:] for b in factors]
        return min(products), max(products)
    if operator == ">>" or (operator == "/" and right.lowest >= 0):
        return min(left.lowest, 0), max(left.highest, 0)
    if operator == "%":
        limit = max(-right.lowest, right.highest)
        return -limit if left.lowest < 0 else 0, min(limit, max(left.highest, 0))
    if operator == "&" and (left.lowest >= 0 or right.lowest >= 0):
        return 0, min(side.highest for side in (left, right) if side.lowest >= 0)
    # Wider than the truth for `|` and `^`: wrapping is how the solver learns that they fit.
    widest = max(abs(bound) for side in (left, right) for bound in side[1:])
    return 0 if left.lowest >= 0 and right.lowest >= 0 else -2 * widest, 2 * widest
