# compiled: heap
"""Evaluates expressions. Concrete numbers are handled here; the hooks let a subclass add symbols."""

from __future__ import annotations

from heapwright.concrete.memory import FOREIGN, LITERAL, OPAQUE, Pointer, State
from heapwright.concrete.numbers import Linear
from heapwright.forms.commands import HEAP, STATIC
from heapwright.forms.expressions import (
    Binary,
    Cast,
    Constant,
    Expression,
    FunctionAddress,
    Global,
    Overflows,
    Register,
    compute,
)
from heapwright.forms.program import Program
from heapwright.forms.types import BOOL, INTEGER, POINTER, Type
from heapwright.result import GaveUp

_LOWEST_ADDRESS = 4096
_ALIGNMENT = 8


class Evaluator:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.size_type = Type(INTEGER, "size_t", program.pointer_size)
        self.offset_type = Type(INTEGER, "ptrdiff_t", program.pointer_size, True)

    # What a subclass decides

    def unwritten(self, state: State, type: Type) -> object:
        """The number that is found where nothing was written."""
        raise NotImplementedError

    def is_reused(self, state: State, freed: int, later: Pointer, offset: int | Linear) -> bool:
        """Whether `later` is at the address that lies `offset` bytes into a block that ended before."""
        raise NotImplementedError

    def unknown(self, state: State, about: object, type: Type) -> object:
        """A number that is not modelled. Equal `about`s give the same one, and None a new one."""
        return OPAQUE

    def calculate(self, state: State, operator: str, left: object, right: object, type: Type) -> object:
        """Arithmetic on numbers, of which a subclass may know more kinds."""
        if isinstance(left, int) and isinstance(right, int):
            return type.wrap(compute(operator, left, right))
        return OPAQUE

    def narrow(self, state: State, number: object, type: Type) -> object:
        return type.wrap(number) if isinstance(number, int) else OPAQUE

    def compare_numbers(self, state: State, operator: str, left: object, right: object) -> bool:
        if isinstance(left, int) and isinstance(right, int):
            return compute(operator, left, right) == 1
        raise GaveUp("the run depends on a value that is not modelled")

    def overflows(self, state: State, operator: str, left: object, right: object, type: Type) -> bool:
        exact = compute(operator, self.pin(state, left), self.pin(state, right))
        return type.wrap(exact) != exact

    def pin(self, state: State, number: object) -> int:
        """The number as one concrete value."""
        if isinstance(number, int):
            return number
        raise GaveUp("the run depends on a value that is not modelled")

    # Evaluation

    def evaluate(self, state: State, expression: Expression) -> object:
        if isinstance(expression, Register):
            registers = state.frames[-1].registers
            value = registers[expression.index]
            if value is None:
                value = registers[expression.index] = self.unwritten(state, expression.type)
            return value
        if isinstance(expression, Constant):
            return expression.value
        if isinstance(expression, Binary):
            if expression.compares:
                return int(self.holds(state, expression))
            left, right = self.evaluate(state, expression.left), self.evaluate(state, expression.right)
            return self.operate(state, expression.operator, left, right, expression.type)
        if isinstance(expression, Cast):
            return self.convert(state, self.evaluate(state, expression.operand), expression.type)
        if isinstance(expression, Global):
            return Pointer(expression.index, 0)
        if isinstance(expression, Overflows):
            return int(self.holds(state, expression))
        assert isinstance(expression, FunctionAddress)
        return expression

    def holds(self, state: State, condition: Expression) -> bool:
        operation = condition.operation if isinstance(condition, Overflows) else condition
        assert isinstance(operation, Binary)
        left, right = self.evaluate(state, operation.left), self.evaluate(state, operation.right)
        if operation is condition:
            return self.compare(state, operation.operator, left, right)
        left, right = (
            self.as_number(state, left, operation.type),
            self.as_number(state, right, operation.type),
        )
        return self.overflows(state, operation.operator, left, right, operation.type)

    def convert(self, state: State, value: object, type: Type) -> object:
        if isinstance(value, (Pointer, FunctionAddress)):
            return value if type.size >= self.size_type.size else self.as_number(state, value, type)
        return self.narrow(state, value, type)

    def as_number(self, state: State, value: object, type: Type) -> object:
        """An address has no number that we know. Once it has become one, a leak may not be one."""
        if isinstance(value, Pointer):
            state.hides_pointer = True
        elif not isinstance(value, FunctionAddress):
            return value
        return self.unknown(state, (identity(value), type.size, type.signed), type)

    def operate(self, state: State, operator: str, left: object, right: object, type: Type) -> object:
        if isinstance(right, Pointer) and not isinstance(left, Pointer) and operator in ("+", "&", "|"):
            left, right = right, left
        if isinstance(left, Pointer):
            result = self._on_address(state, operator, left, right, type)
            if result is not None:
                return result
        return self.calculate(
            state, operator, self.as_number(state, left, type), self.as_number(state, right, type), type
        )

    def _on_address(self, state: State, operator: str, left: Pointer, right: object, type: Type) -> object:
        if isinstance(right, Pointer):
            if operator != "-" or left.block != right.block:
                return None
            return self.calculate(state, "-", left.distance(), right.distance(), type)
        if operator in ("+", "-") and isinstance(right, (int, Linear)):
            if left.index is None and isinstance(right, int):
                offset = left.offset + (right if operator == "+" else -right)
                return Pointer(left.block, self.offset_type.wrap(offset))
            step = self.narrow(state, right, self.offset_type)
            total = self.calculate(state, operator, left.distance(), step, self.offset_type)
            return (
                Pointer(left.block, 0, total)
                if isinstance(total, Linear)
                else Pointer(left.block, self.pin(state, total))
            )
        # Tags in the low bits of an address from malloc, which is aligned.
        if isinstance(right, int) and left.index is None and state.blocks[left.block].storage == HEAP:
            mask = self.offset_type.wrap(right)
            if operator == "&" and 0 <= mask < _ALIGNMENT:
                return left.offset & mask
            if (operator == "&" and -_ALIGNMENT <= mask < 0) or (
                operator in ("|", "^") and 0 <= mask < _ALIGNMENT
            ):
                return Pointer(left.block, compute(operator, left.offset, mask))
        return None

    def compare(self, state: State, operator: str, left: object, right: object) -> bool:
        left_is_address = isinstance(left, (Pointer, FunctionAddress))
        if not left_is_address and not isinstance(right, (Pointer, FunctionAddress)):
            return self.compare_numbers(state, operator, left, right)
        if isinstance(left, Pointer) and isinstance(right, Pointer) and left.block == right.block:
            return self.compare_numbers(state, operator, left.distance(), right.distance())
        if operator in ("==", "!="):
            same = self._is_same(state, left, right) if left_is_address else self._is_same(state, right, left)
            return same == (operator == "==")
        return self._either(state, (operator, identity(left), identity(right)))

    def _is_same(self, state: State, address: object, other: object) -> bool:
        """For an address and anything but a pointer into the same block."""
        if (
            isinstance(other, int)
            and not _LOWEST_ADDRESS <= other <= self.size_type.highest - _LOWEST_ADDRESS
        ):
            return False
        if isinstance(address, Pointer) and isinstance(other, Pointer):
            one, two = state.blocks[address.block], state.blocks[other.block]
            if one.alive and two.alive:
                about = ("==", identity(address), identity(other))
                return self._may_coincide(state, address, other) and self._either(state, about)
            if (one.storage in (HEAP, FOREIGN)) != (two.storage in (HEAP, FOREIGN)) or STATIC in (
                one.storage,
                two.storage,
            ):
                return False
            if self.may_follow(state, address.block, other.block):
                return self.is_reused(state, address.block, other, address.distance())
            return self.may_follow(state, other.block, address.block) and self.is_reused(
                state, other.block, address, other.distance()
            )
        if isinstance(address, FunctionAddress) and isinstance(other, FunctionAddress):
            return address.name.rstrip("'") == other.name.rstrip("'") and self._same_function(address, other)
        if isinstance(other, (Pointer, FunctionAddress)):
            return False
        return self.is_address_equal(state, address, other)

    def _may_coincide(self, state: State, one: Pointer, other: Pointer) -> bool:
        """Variables may lie side by side, and one literal may be the end of another."""
        blocks = [state.blocks[one.block], state.blocks[other.block]]
        if blocks[0].storage in (HEAP, FOREIGN) or blocks[1].storage in (HEAP, FOREIGN):
            return False
        if blocks[0].storage == blocks[1].storage == LITERAL:
            texts = [self.program.globals[end.block].text or b"" for end in (one, other)]
            if one.index or other.index:
                return texts[0].endswith(texts[1]) or texts[1].endswith(texts[0])
            if texts[0][one.offset :] == texts[1][other.offset :]:
                return True
        return self._is_past_end(state, one) or self._is_past_end(state, other)

    def _is_past_end(self, state: State, pointer: Pointer) -> bool:
        return self.compare_numbers(state, "==", pointer.distance(), state.blocks[pointer.block].size)

    def may_follow(self, state: State, ended: int, later: int) -> bool:
        """Whether one block was allocated after the other had ended."""
        block = state.blocks[ended]
        return not block.alive and later > block.died

    def _same_function(self, one: FunctionAddress, other: FunctionAddress) -> bool:
        """One source function may be lowered twice, with and without checks for overflow."""
        return self.program.functions[one.name].position == self.program.functions[other.name].position

    def is_address_equal(self, state: State, address: object, number: object) -> bool:
        """Whether an arbitrary number happens to be this address."""
        return self._either(state, ("==", identity(address), identity(number)))

    def _either(self, state: State, about: object) -> bool:
        return self.compare_numbers(state, "!=", self.unknown(state, about, BOOL), 0)


def identity(value: object) -> object:
    """Equal for equal values, and hashable."""
    if isinstance(value, Pointer):
        return (POINTER, value.block, identity(value.distance()))
    if isinstance(value, Linear):
        return (value.terms, value.constant)
    return value.name if isinstance(value, FunctionAddress) else value
