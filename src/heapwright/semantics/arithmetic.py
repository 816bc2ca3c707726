# compiled: heap
"""Evaluates expressions. Concrete numbers are handled here; the hooks let a subclass add symbols."""

from __future__ import annotations

from typing import Final

from heapwright.forms.commands import HEAP, LIBRARY, STACK, STATIC, Allocate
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
    compute,
)
from heapwright.forms.program import Program
from heapwright.forms.types import ARRAY, BOOL, INTEGER, POINTER, STRUCT, Type
from heapwright.numeric.linear import Linear
from heapwright.result import GaveUp
from heapwright.semantics.memory import (
    ALIGNMENT,
    FOREIGN,
    GIVEN,
    LITERAL,
    MANGLED,
    MISALIGNMENT,
    NO_END,
    OPAQUE,
    Bounds,
    Fragment,
    Pointer,
    State,
    ghost_key,
)

_LOWEST_ADDRESS: Final = 4096
_LOWEST_BLOCK: Final = 1 << 22
_HIGHEST_ADDRESS: Final = 1 << 56
_WIDEST_ALIGNMENT: Final = 1 << 16
_APART: Final = (HEAP, FOREIGN, GIVEN, LIBRARY)  #: such a block touches no other


class Evaluator:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.size_type = Type(INTEGER, "size_t", program.pointer_size)
        self.offset_type = Type(INTEGER, "ptrdiff_t", program.pointer_size, True)
        self.keeps_fragments = False  #: otherwise the bytes of an address are numbers that are not modelled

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

    def mangled(self, state: State, type: Type) -> object:
        """An address that has been changed so that, for some place of its block, it leads nowhere."""
        return self.unknown(state, None, type)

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

    def signed(self, state: State, operator: str, left: object, right: object, type: Type) -> object:
        """Arithmetic whose overflow yields any number."""
        return self.calculate(state, operator, left, right, type)

    def misalignment(self, state: State, number: int, alignment: int, modulus: int) -> object:
        """The block's address modulo a power of two, of which only a smaller one is known. None if opaque."""
        return None

    def precedes(self, state: State, operator: str, left: object, right: object) -> bool:
        """An order between addresses that depends on where their blocks lie."""
        return self._either(state, (operator, identity(left), identity(right)))

    def pin(self, state: State, number: object) -> int:
        """The number as one concrete value."""
        if isinstance(number, int):
            return number
        raise GaveUp("the run depends on a value that is not modelled")

    # Evaluation

    def _is_unbounded(self, type: Type) -> bool:
        return self.program.checks.has_unbounded_integers and type.kind == INTEGER and type.signed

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
            left, right = self.evaluate(state, expression.left), self.evaluate(state, expression.right)
            if expression.compares:
                is_opaque = left is OPAQUE or right is OPAQUE
                return OPAQUE if is_opaque else int(self.compare(state, expression.operator, left, right))
            if (
                (isinstance(expression, Signed) or self._is_unbounded(expression.type))
                and not isinstance(left, Pointer)
                and not isinstance(right, Pointer)
            ):
                type = expression.type
                left, right = self.as_number(state, left, type), self.as_number(state, right, type)
                return self.signed(state, expression.operator, left, right, type)
            return self.operate(state, expression.operator, left, right, expression.type)
        if isinstance(expression, Cast):
            value = self.convert(state, self.evaluate(state, expression.operand), expression.type)
            if isinstance(value, Pointer):
                if isinstance(expression, Bounded):
                    return self._bound_to_array(state, value, expression)
                if isinstance(expression, Enclosing) and value.bounds is not None:
                    return self._enclosing(state, value, expression.type)
            return value
        if isinstance(expression, Global):
            return Pointer(expression.index, 0)
        if isinstance(expression, Overflows):
            return int(self.holds(state, expression))
        assert isinstance(expression, FunctionAddress)
        return expression

    def _bound_to_array(self, state: State, pointer: Pointer, array: Bounded) -> Pointer:
        low, outer = self.position_of(state, pointer), pointer.bounds
        runs_on = array.runs_on and not self._is_confined(state, pointer.block, low, array.size)
        high = NO_END if runs_on else low + array.size
        size = state.blocks[pointer.block].size
        if outer is not None:
            bounds = Bounds(max(low, outer.low), min(high, outer.high), outer)
            return pointer.at(low).within(
                outer if (bounds.low, bounds.high) == (outer.low, outer.high) else bounds
            )
        is_whole = low == 0 and (runs_on or (isinstance(size, int) and high == size))
        return pointer.at(low).within(None if is_whole else Bounds(low, high, None))

    def _is_confined(self, state: State, number: int, offset: int, size: int) -> bool:
        """Whether the last array of a struct lies in a variable, or has other members behind it."""
        block = state.blocks[number]
        content = block.origin.content if isinstance(block.origin, Allocate) else None
        if number < len(self.program.globals):
            content = self.program.globals[number].content
        return content is not None and _confines(content, offset, size, block.storage not in (STACK, STATIC))

    def _enclosing(self, state: State, pointer: Pointer, type: Type) -> Pointer:
        bounds, record = pointer.bounds, type.target
        while bounds is not None and record is not None:
            if self.compare_numbers(state, ">", pointer.distance(), bounds.low):
                break
            start = bounds.low - self.position_of(state, pointer)
            if not _has_array(record, start, 0 if bounds.high == NO_END else bounds.high - bounds.low):
                break
            bounds = bounds.outer
        return pointer.within(bounds)

    def position_of(self, state: State, pointer: Pointer) -> int:
        return pointer.offset if pointer.index is None else self.pin(state, pointer.distance())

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
            if type.size >= self.size_type.size:
                return value
            if not self.keeps_fragments:
                return self.as_number(state, value, type)
            state.hides_pointer = state.hides_pointer or isinstance(value, Pointer)
            return Fragment(value, 0, type.size)
        if isinstance(value, Fragment):
            number = value if type.size == value.size else self.as_number(state, value, type)
            is_cut = value.start == 0 and value.size == 4 and type.size == self.size_type.size == 8
            return self.mangled(state, type) if is_cut and number is OPAQUE else number
        return (
            value
            if value is MANGLED and type.size == self.size_type.size
            else self.narrow(state, value, type)
        )

    def as_number(self, state: State, value: object, type: Type) -> object:
        """An address has no number that we know. Once it has become one, a leak may not be one."""
        if isinstance(value, Pointer):
            state.hides_pointer = True
        elif not isinstance(value, (FunctionAddress, Fragment)):
            return value
        return self.unknown(state, (identity(value), type.size, type.signed), type)

    def operate(self, state: State, operator: str, left: object, right: object, type: Type) -> object:
        if isinstance(right, Pointer) and not isinstance(left, Pointer) and operator in ("+", "&", "|"):
            return self.operate(state, operator, right, left, type)
        if (
            isinstance(left, Fragment)
            and left.start == 0
            and isinstance(left.address, Pointer)
            and operator == "&"
            and isinstance(right, int)
            and 0 <= right < 1 << 8 * left.size - 1
        ):
            left = left.address
        if isinstance(left, Pointer):
            result = self._on_address(state, operator, left, right, type)
            if result is not None:
                return result
        number = self.calculate(
            state, operator, self.as_number(state, left, type), self.as_number(state, right, type), type
        )
        is_cut = operator == "&" and isinstance(right, int) and type.size == 8 and right >> 16 == 0xFFFF
        return (
            self.mangled(state, type) if is_cut and number is OPAQUE and isinstance(left, Pointer) else number
        )

    def _on_address(self, state: State, operator: str, left: Pointer, right: object, type: Type) -> object:
        if isinstance(right, Pointer):
            if operator != "-" or left.block != right.block:
                return None
            return self.calculate(state, "-", left.distance(), right.distance(), type)
        if operator in ("+", "-") and isinstance(right, (int, Linear)):
            if left.index is None and isinstance(right, int):
                offset = left.offset + (right if operator == "+" else -right)
                return Pointer(left.block, self.offset_type.wrap(offset), None, left.bounds)
            step = self.narrow(state, right, self.offset_type)
            total = self.calculate(state, operator, left.distance(), step, self.offset_type)
            return left.at(total if isinstance(total, Linear) else self.pin(state, total))
        mask = self.known(state, right)
        if mask is None:
            return None
        mask = self.offset_type.wrap(mask)
        if operator == "%" and mask > 0 and mask & mask - 1 == 0:
            operator, mask = "&", mask - 1
        return self._on_low_bits(state, operator, left, mask, type) if operator in ("&", "|", "^") else None

    def known(self, state: State, value: object) -> int | None:
        """The number, if it has only one value."""
        if isinstance(value, Linear):
            value = state.numbers.resolve(value)
            return None if value.terms else value.constant
        return value if isinstance(value, int) else None

    def _on_low_bits(self, state: State, operator: str, pointer: Pointer, mask: int, type: Type) -> object:
        """Tests, aligns or tags an address. None if that needs its high bits."""
        modulus = 1 << (mask if mask >= 0 else ~mask).bit_length()
        if modulus > _WIDEST_ALIGNMENT or (mask < 0 and operator != "&"):
            return None
        start = self._start_modulo(state, pointer.block, modulus)
        if start is None:
            return None
        signed = self.offset_type
        low = self.calculate(
            state, "&", self.calculate(state, "+", start, pointer.distance(), signed), modulus - 1, signed
        )
        changed = self.calculate(state, operator, low, mask & modulus - 1, signed)
        if operator == "&" and mask >= 0:
            return changed
        step = self.calculate(state, "-", changed, low, signed)
        known = self.known(state, step)
        return self._on_address(state, "+", pointer, step if known is None else known, type)

    def _start_modulo(self, state: State, number: int, modulus: int) -> object:
        block = state.blocks[number]
        alignment, rest = block.cells.get(ghost_key(ALIGNMENT)), block.cells.get(ghost_key(MISALIGNMENT), 0)
        if not isinstance(alignment, int):
            if block.storage == HEAP:
                alignment = 2 * self.size_type.size
            elif number < len(self.program.globals):
                alignment = self.program.globals[number].alignment
            else:
                alignment = block.origin.alignment if isinstance(block.origin, Allocate) else 0
        assert isinstance(alignment, int) and isinstance(rest, int)
        if modulus <= alignment:
            return rest % modulus
        return self.misalignment(state, number, alignment, modulus) if alignment else None

    def place_block(self, state: State, number: int, alignment: int, modulus: int, multiple: int) -> int:
        """Settles more low bits of a block's address, and gives them all."""
        block = state.writable(number)
        rest = block.cells.get(ghost_key(MISALIGNMENT), 0)
        assert isinstance(rest, int)
        rest += multiple * alignment
        block.cells[ghost_key(ALIGNMENT)], block.cells[ghost_key(MISALIGNMENT)] = modulus, rest
        return rest

    def compare(self, state: State, operator: str, left: object, right: object) -> bool:
        if isinstance(left, int) and isinstance(right, int):
            return compute(operator, left, right) == 1
        if isinstance(left, Fragment) or isinstance(right, Fragment):
            left, right = self._fragment_as_number(state, left), self._fragment_as_number(state, right)
        left_is_address = isinstance(left, (Pointer, FunctionAddress))
        if not left_is_address and not isinstance(right, (Pointer, FunctionAddress)):
            if left is MANGLED and operator in ("==", "!=") and isinstance(right, int) and right == 0:
                return operator == "!="
            return self.compare_numbers(state, operator, left, right)
        is_equality = operator in ("==", "!=")
        if (
            isinstance(left, Pointer)
            and isinstance(right, Pointer)
            and left.block == right.block
            and (is_equality or not (self._may_wrap(state, left) or self._may_wrap(state, right)))
        ):
            return self.compare_numbers(state, operator, left.distance(), right.distance())
        if is_equality:
            same = self._is_same(state, left, right) if left_is_address else self._is_same(state, right, left)
            return same == (operator == "==")
        if isinstance(left, Pointer) and self.known(state, right) == 0 and self._is_positive(state, left):
            return operator in (">", ">=")
        return self.precedes(state, operator, left, right)

    def _is_positive(self, state: State, pointer: Pointer) -> bool:
        """Whether the address is above zero, also as a signed number."""
        return self.size_type.size > 4 and self._lies_within(state, pointer, _LOWEST_ADDRESS - 1)

    def _lies_within(self, state: State, pointer: Pointer, margin: int) -> bool:
        """Whether it is at most so many bytes away from its block."""
        return self.compare_numbers(state, ">=", pointer.distance(), -margin) and self.compare_numbers(
            state,
            "<=",
            Pointer(pointer.block, pointer.offset - margin, pointer.index).distance(),
            state.blocks[pointer.block].size,
        )

    def _fragment_as_number(self, state: State, value: object) -> object:
        """Its type is not known here, so this covers the signed reading and the unsigned one."""
        return self.as_number(state, value, self.offset_type) if isinstance(value, Fragment) else value

    def _may_wrap(self, state: State, pointer: Pointer) -> bool:
        """Whether it lies so far from its block that it may have passed an end of the address space."""
        distance = pointer.distance()
        if self.compare_numbers(state, "<", distance, -_LOWEST_ADDRESS):
            # Its own case, in which every layout wraps, gives a replay a number that does.
            self.compare_numbers(state, "<", distance, -_HIGHEST_ADDRESS)
            return True
        if self.size_type.size > 4 or self.program.checks.is_competition:
            return False
        size = state.blocks[pointer.block].size
        return self.compare_numbers(state, ">", distance, 1 << 20) and self.compare_numbers(
            state, ">", distance, size
        )

    def _is_same(self, state: State, address: object, other: object) -> bool:
        """For an address and anything but a pointer into the same block."""
        if (
            isinstance(other, int)
            and not _LOWEST_ADDRESS <= other <= self.size_type.highest - _LOWEST_ADDRESS
        ):
            return self._may_reach_zero(state, address) and self._either(
                state, ("==", identity(address), other)
            )
        if isinstance(address, Pointer) and isinstance(other, Pointer):
            one, two = state.blocks[address.block], state.blocks[other.block]
            if one.alive and two.alive:
                about = ("==", identity(address), identity(other))
                return self.may_coincide(state, address, other) and self._either(state, about)
            if (one.storage in _APART) != (two.storage in _APART) or STATIC in (one.storage, two.storage):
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

    def _may_reach_zero(self, state: State, address: object) -> bool:
        """Whether it lies as far below its block as the block may lie above zero."""
        if not isinstance(address, Pointer) or self.program.checks.is_competition:
            return False
        return self.compare_numbers(state, "<=", address.distance(), -_LOWEST_BLOCK)

    def _may_stray(self, state: State, one: Pointer, other: Pointer) -> bool:
        """Whether either lies so far outside its block that it may be in the other's."""
        storages = (state.blocks[one.block].storage, state.blocks[other.block].storage)
        if self.program.checks.is_competition or FOREIGN in storages or GIVEN in storages:
            return False
        margin = (
            _LOWEST_ADDRESS if storages[0] != storages[1] else self.size_type.size if HEAP in storages else 0
        )
        return not (self._lies_within(state, one, margin) and self._lies_within(state, other, margin))

    def may_coincide(self, state: State, one: Pointer, other: Pointer) -> bool:
        """Variables may lie side by side, and one literal may be the end of another."""
        blocks = [state.blocks[one.block], state.blocks[other.block]]
        if self._may_stray(state, one, other):
            return True
        if blocks[0].storage in _APART or blocks[1].storage in _APART:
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


def _has_array(record: Type, offset: int, size: int) -> bool:
    """Whether an array member of this size, or of any for 0, starts so many bytes into the type."""
    element = record.target
    if record.kind == ARRAY and element is not None:
        if offset == 0 and size in (0, record.size):
            return True
        return element.size > 0 and _has_array(element, offset % element.size, size)
    return any(
        _has_array(field.type, offset - field.offset, size)
        for field in record.fields
        if 0 <= offset - field.offset < field.type.size
    )


def _confines(whole: Type, offset: int, size: int, is_open: bool) -> bool:
    """Whether an array member starts at the offset, and may not run on. The end of an open whole may.

    A union makes room for the array, and an array of one element is the old way to write a flexible one.
    """
    element = whole.target
    if whole.kind == ARRAY and element is not None:
        if offset == 0 and size == whole.size and size > element.size:
            return not is_open
        is_last = offset >= whole.size - element.size
        return (
            element.is_aggregate
            and element.size > 0
            and _confines(element, offset % element.size, size, is_open and is_last)
        )
    return whole.kind == STRUCT and any(
        _confines(field.type, offset - field.offset, size, is_open and field is whole.fields[-1])
        for field in whole.fields
        if 0 <= offset - field.offset < field.type.size
    )


def identity(value: object) -> object:
    """Equal for equal values, and hashable."""
    if isinstance(value, Fragment):
        return (identity(value.address), value.start, value.size)
    if isinstance(value, Pointer):
        return (POINTER, value.block, identity(value.distance()))
    if isinstance(value, Linear):
        return (value.terms, value.constant)
    return value.name if isinstance(value, FunctionAddress) else value
