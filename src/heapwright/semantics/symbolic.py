# compiled: heap
"""The interpreter with symbolic integers. At a case split it goes one way and leaves the other in `pending`.

Linear arithmetic is exact, with a split where it may wrap. Any other result is a new symbol with a
range, whose definition is only noted in the history. So the runs include all real ones.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from heapwright.budget import Budget
from heapwright.forms.commands import Allocate, Branch, Command, Input, Intrinsic, Stop
from heapwright.forms.expressions import OUTCOMES, Binary, Choice, Register, compute
from heapwright.forms.program import Program
from heapwright.forms.types import Type
from heapwright.numeric.linear import INFINITY, Linear, Terms
from heapwright.result import GaveUp
from heapwright.semantics.arithmetic import identity
from heapwright.semantics.interpreter import Infeasible, Interpreter, where
from heapwright.semantics.memory import Event, Pointer, State

# The kinds of event, and their values.
SYMBOL: Final = "symbol"  #: a new symbol, and its bounds
INPUT: Final = "input"  #: the number
ALLOCATION: Final = "allocation"  #: 1 if it fails
UNWRITTEN_READ: Final = "unwritten"  #: the number, and its type
REUSE: Final = "reuse"  #: the block that ended, and the one at its address
WITHIN: Final = "within"  #: a number, and its bounds
NONZERO: Final = "nonzero"  #: the number
DEFINITION: Final = "definition"  #: a symbol, an operator, two operands, and the type to wrap into or None
OVERFLOW: Final = "overflow"  #: what signed arithmetic yields, its exact result, and its type
PENDING: Final = "pending"  #: the length of a given string, or a byte of one; and the value to prefer
PLACEMENT: Final = "placement"  #: more low bits of a block's address

#: The operator of a `DEFINITION` whose symbol is the left operand if that fits the type, and else any number.
UNLESS_OVERFLOW: Final = "unless overflow"

TOO_LARGE: Final = "a number grows beyond what is followed"
#: Unbounded integers have the bounds of `beyond`. No step may come near those, lest a run be lost.
LARGEST_NUMBER: Final = 1 << 40
_LARGEST_FACTOR: Final = 1 << 10

_NEGATED: Final = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


class Operation(NamedTuple):
    """Names a result that is not linear, in `State.derived`."""

    left: Terms
    right: Terms
    rest: tuple[str, int, int, tuple[int, int] | None]


def linear(number: object) -> Linear:
    if isinstance(number, int):
        return Linear((), number)
    assert isinstance(number, Linear)
    return number


class Symbolic(Interpreter):
    def __init__(self, program: Program, budget: Budget) -> None:
        super().__init__(program, budget)
        self.pending: list[State] = []
        self.follows_overflow = False  #: otherwise `Signed` wraps, and the caller has guarded it
        self.notes_guards = False

    def note(self, state: State, kind: str, values: tuple[object, ...]) -> None:
        state.history = Event(state.history, kind, values)

    def fork(self, state: State) -> State:
        state.forks += 1
        state.depth += 1
        state.choices += 1
        return state.copy()

    def is_possible(self, state: State) -> bool:
        """Asked after each assumption that the store of constraints accepts."""
        return True

    def number(self, state: State, value: object) -> Linear:
        return state.numbers.resolve(linear(value))

    def fresh(self, state: State, type: Type) -> Linear:
        return self.symbol(state, type.lowest, type.highest, False)

    def symbol(self, state: State, low: int, high: int, computed: bool) -> Linear:
        value = state.numbers.fresh(low, high, computed)
        self.note(state, SYMBOL, (value, low, high))
        return value

    # Inputs

    def input(self, state: State, command: Input, target: Register) -> object:
        value = self.fresh(state, target.type)
        self.note(state, INPUT, (value,))
        return value

    def choose(self, state: State, command: Branch, choice: Choice) -> bool:
        other = self.fork(state)
        other.frames[-1].index = command.next
        other.has_arrived = True
        self.note(other, INPUT, (1,))
        self.pending.append(other)
        self.note(state, INPUT, (0,))
        return False

    def allocation_fails(self, state: State, command: Allocate) -> bool:
        other = self.fork(state)
        state.depth -= 1  # Success is the ordinary case, and makes no input larger.
        state.choices -= 1
        self.resume(other, 0)
        other.has_arrived = True
        self.note(other, ALLOCATION, (1,))
        self.pending.append(other)
        self.note(state, ALLOCATION, (0,))
        return False

    def unwritten(self, state: State, type: Type) -> object:
        value = self.fresh(state, type)
        self.note(state, UNWRITTEN_READ, (value, type))
        return value

    def unknown(self, state: State, about: object, type: Type) -> object:
        if about is None:
            return self.fresh(state, type)
        if about not in state.derived:
            state.derived[about] = self.fresh(state, type)
        return state.derived[about]

    def between(self, state: State, command: Intrinsic, low: object, high: object) -> object:
        assert command.target is not None
        least, most = [
            self.number(state, self.as_number(state, end, command.target.type)) for end in (low, high)
        ]
        ends = (state.numbers.range(least)[0], state.numbers.range(most)[1])
        if ends[0] > ends[1]:
            raise Infeasible
        value = self.symbol(state, ends[0], ends[1], bool(least.terms or most.terms))
        if command.source:
            self.note(state, INPUT, (value,))
        if least.terms:
            self.require(state, ">=", value, least)
        if most.terms:
            self.require(state, "<=", value, most)
        return value

    def given(self, state: State, low: int, high: int, is_byte: bool) -> object:
        value = self.symbol(state, low, high, False)
        self.note(state, PENDING, (value, ord("a") if is_byte else 0))
        if is_byte:
            self.assume_nonzero(state, value)
        return value

    def is_reused(self, state: State, freed: int, later: Pointer, offset: int | Linear) -> bool:
        about = (REUSE, freed, identity(offset), identity(later))
        if about not in state.derived:
            other = self.fork(state)
            other.derived[about], state.derived[about] = True, False
            self.note(other, REUSE, (freed, later.block))
            self.pending.append(other)
        return state.derived[about] is True

    def is_address_equal(self, state: State, address: object, number: object) -> bool:
        return self.compare_numbers(state, "!=", number, 0) and super().is_address_equal(
            state, address, number
        )

    # Tests

    def require(self, state: State, operator: str, left: object, right: object) -> None:
        """Assumes a comparison, with no case for its failure."""
        difference = state.numbers.resolve(linear(left).plus(linear(right), -1))
        if operator == "!=":
            is_possible = self.assume_nonzero(state, difference)
        else:
            outcomes = OUTCOMES[operator]
            low = -INFINITY if "<" in outcomes else 0 if "=" in outcomes else 1
            high = INFINITY if ">" in outcomes else 0 if "=" in outcomes else -1
            is_possible = self.assume(state, difference, low, high)
        if not is_possible:
            raise Infeasible

    def test(self, state: State, command: Branch) -> bool:
        """A branch to the end of an `assume` costs no case split."""
        code, condition = state.frames[-1].flow.code, command.condition
        holds = _is_dropped(code[command.otherwise])
        if not (holds or _is_dropped(code[command.next])) or not isinstance(condition, Binary):
            return self.holds(state, condition)
        left, right = self.evaluate(state, condition.left), self.evaluate(state, condition.right)
        if not isinstance(left, (int, Linear)) or not isinstance(right, (int, Linear)):
            return self.compare(state, condition.operator, left, right)
        if not state.frames[-1].flow.function.is_model:
            self.cut = self.cut or where(state)
        self.require(state, condition.operator if holds else _NEGATED[condition.operator], left, right)
        return holds

    def assume(self, state: State, value: Linear, low: int, high: int) -> bool:
        self.note(state, WITHIN, (value, low, high))
        return state.numbers.assume(value, low, high) and self.is_possible(state)

    def assume_nonzero(self, state: State, value: Linear) -> bool:
        self.note(state, NONZERO, (value,))
        return state.numbers.assume_nonzero(value) and self.is_possible(state)

    def compare_numbers(self, state: State, operator: str, left: object, right: object) -> bool:
        if isinstance(left, int) and isinstance(right, int):
            return compute(operator, left, right) == 1
        difference = state.numbers.resolve(linear(left).plus(linear(right), -1))
        if operator in ("==", "!="):
            is_zero = self._is_zero(state, difference)
            if self.notes_guards and not is_zero and difference.terms:
                is_below = state.numbers.range_against(difference, -INFINITY, 0)[1] < 0
                state.numbers.note_guard((difference if is_below else difference.times(-1)).shifted(1))
            return is_zero == (operator == "==")
        limit = -1 if operator in ("<", ">=") else 0
        is_below = self._is_at_most(state, difference, limit)
        if self.notes_guards and difference.terms:
            excess = difference.shifted(-limit)
            state.numbers.note_guard(excess if is_below else excess.times(-1).shifted(1))
        return is_below == (operator in ("<", "<="))

    def _is_zero(self, state: State, value: Linear) -> bool:
        if not value.terms or not state.numbers.may_be_zero(value):
            return not value.terms and value.constant == 0
        if state.numbers.range(value) == (0, 0):
            return True
        other = self.fork(state)
        if self.assume_nonzero(other, value):
            self.pending.append(other)
        if not self.assume(state, value, 0, 0):
            raise Infeasible
        return True

    def _is_at_most(self, state: State, value: Linear, limit: int) -> bool:
        low, high = state.numbers.range_against(value, -INFINITY, limit)
        if high <= limit or low > limit:
            return high <= limit
        other = self.fork(state)
        if self.assume(other, value, limit + 1, INFINITY):
            self.pending.append(other)
        if not self.assume(state, value, -INFINITY, limit):
            raise Infeasible
        return True

    def pin(self, state: State, number: object) -> int:
        """Takes the least value now, and leaves the others for later."""
        value = self.number(state, number)
        low = state.numbers.range(value)[0]
        self._is_at_most(state, value, low)
        return low

    # Arithmetic

    def calculate(self, state: State, operator: str, left: object, right: object, type: Type) -> object:
        if isinstance(left, int) and isinstance(right, int):
            return type.wrap(compute(operator, left, right))
        one, other = self.number(state, left), self.number(state, right)
        return self.narrow(state, self._exact(state, operator, one, other), type)

    def signed(self, state: State, operator: str, left: object, right: object, type: Type) -> object:
        if not self.follows_overflow:
            return self.calculate(state, operator, left, right, type)
        if isinstance(left, int) and isinstance(right, int):
            number = compute(operator, left, right)
            if type.lowest <= number <= type.highest:
                return self.computed(number)
        exact = state.numbers.resolve(
            self._exact(state, operator, self.number(state, left), self.number(state, right))
        )
        is_unbounded = self.checks.has_unbounded_integers
        if is_unbounded and operator in ("/", ">>") and _is_vast(state, left) and not _is_vast(state, exact):
            raise GaveUp(TOO_LARGE, where(state))
        low, high = state.numbers.range_against(exact, type.lowest, type.highest)
        if type.lowest <= low and high <= type.highest:
            return exact if exact.terms else self.constant(exact.constant, True)
        if is_unbounded:
            low, high = state.numbers.range(exact)
            if low > LARGEST_NUMBER or high < -LARGEST_NUMBER or _is_steep(exact):
                raise GaveUp(TOO_LARGE, where(state))
            return exact if exact.terms else self.constant(exact.constant, True)
        is_split = not exact.terms or self.should_split(exact)
        if is_split and self._fits(state, exact, type):
            return exact
        about = (OVERFLOW, operator, identity(left), identity(right))
        result = self.recalled(state, about)
        if result is None:
            low, high = beyond(type.size)
            result = self.remember(state, about, self.symbol(state, low, high, True))
            self.note(state, OVERFLOW, (result, exact, type))
            if not is_split:
                self.note(state, DEFINITION, (result, UNLESS_OVERFLOW, exact, Linear((), 0), type))
        return result

    def recalled(self, state: State, about: object) -> Linear | None:
        """A number that this command made before a case split had it start again."""
        return None if state.scratch is None else state.scratch.get(about)

    def remember(self, state: State, about: object, number: Linear) -> Linear:
        state.scratch = {**(state.scratch or {}), about: number}
        return number

    def _fits(self, state: State, value: Linear, type: Type) -> bool:
        return self._is_at_most(state, value, type.highest) and self._is_at_most(
            state, state.numbers.resolve(value).times(-1), -type.lowest
        )

    def _exact(self, state: State, operator: str, left: Linear, right: Linear) -> Linear:
        if not left.terms and not right.terms:
            return Linear((), compute(operator, left.constant, right.constant), True)
        if operator in ("+", "-"):
            result = left.plus(right, 1 if operator == "+" else -1)
        elif operator == "*" and not (left.terms and right.terms):
            result = right.times(left.constant) if right.terms else left.times(right.constant)
        elif operator == "<<" and not right.terms:
            result = left.times(1 << right.constant)
        elif operator == "/" and not right.terms and _divides(right.constant, left):
            terms = tuple([(symbol, factor // right.constant) for symbol, factor in left.terms])
            result = Linear(terms, left.constant // right.constant)
        else:
            bits = None if right.terms else _bits(state, operator, left, right.constant)
            result = bits or self._defined(state, operator, left, right, None)
        return Linear(result.terms, result.constant, True)

    def _defined(self, state: State, operator: str, left: Linear, right: Linear, type: Type | None) -> Linear:
        target = None if type is None else (type.lowest, type.highest)
        about = Operation(left.terms, right.terms, (operator, left.constant, right.constant, target))
        known = state.derived.get(about)
        if isinstance(known, Linear):
            return state.numbers.resolve(known)
        span, other = state.numbers.range(left), state.numbers.range(right)
        low, high = _estimate(operator, span, other) if type is None else (type.lowest, type.highest)
        result = state.derived[about] = self.symbol(state, low, high, True)
        self.note(state, DEFINITION, (result, operator, left, right, type))
        if type is None and span[0] >= 0 and other[0] >= 0 and operator in ("%", "/", ">>", "&"):
            state.numbers.assume(result.plus(left, -1), -INFINITY, 0)
            if operator in ("%", "&"):
                state.numbers.assume(result.plus(right, -1), -INFINITY, -1 if operator == "%" else 0)
        return state.numbers.resolve(result)

    def narrow(self, state: State, number: object, type: Type) -> object:
        if isinstance(number, int):
            return type.wrap(number)
        value = self.number(state, number)
        if not value.terms:
            return self.constant(type.wrap(value.constant), value.computed)
        low, high = state.numbers.range_against(value, type.lowest, type.highest)
        if type.lowest <= low and high <= type.highest:
            return value
        period = type.highest - type.lowest + 1
        wraps = (high - type.lowest) // period - (low - type.lowest) // period
        if wraps > 1 or (wraps == 1 and not self.should_split(value)):
            return self._defined(state, "+", value, Linear((), 0), type)
        shift = (low - type.lowest) // period * period
        if not self._is_at_most(state, value, type.highest + shift):
            shift += period
        return value.shifted(-shift)

    def constant(self, number: int, computed: bool) -> object:
        return number

    def should_split(self, value: Linear) -> bool:
        """Whether the cases with and without a wrap are worth following apart."""
        return len(value.terms) == 1

    def overflows(self, state: State, operator: str, left: object, right: object, type: Type) -> bool:
        exact = self._exact(state, operator, self.number(state, left), self.number(state, right))
        return not self._fits(state, exact, type)


def refuse_bounds(stored: object) -> None:
    """For an engine whose abstraction of cells has no place for the bounds of a pointer."""
    if isinstance(stored, Pointer) and stored.bounds is not None:
        raise GaveUp("a pointer into a member array is kept in memory, which only sl follows")


def beyond(size: int) -> tuple[int, int]:
    """What an overflow of so many bytes may yield. A wider type than this shows no more of it."""
    bits = min(16 * size, 8 * size + 64, 190)
    return -(1 << bits - 1), (1 << bits - 1) - 1


def _is_vast(state: State, number: object) -> bool:
    low, high = state.numbers.range(state.numbers.resolve(linear(number)))
    return isinstance(number, Linear) and max(-low, high) > LARGEST_NUMBER


def _is_steep(value: Linear) -> bool:
    return any(abs(factor) > _LARGEST_FACTOR for _, factor in value.terms)


def _is_dropped(command: Command) -> bool:
    return isinstance(command, Stop) and command.how == "assume"


def _bits(state: State, operator: str, value: Linear, constant: int) -> Linear | None:
    """`value >> k` or `value & 2^k - 1`, if the terms that reach below bit k stay within one period."""
    period = 1 << constant if operator == ">>" else constant + 1
    if operator not in (">>", "&") or period < 1 or period & period - 1:
        return None
    rest = Linear(tuple([term for term in value.terms if term[1] % period]), value.constant)
    low, high = state.numbers.range(rest)
    if low // period != high // period:
        return None
    if operator == "&":
        return rest.shifted(-(low // period) * period)
    whole = tuple([(symbol, factor // period) for symbol, factor in value.terms if factor % period == 0])
    return Linear(whole, low // period)


def _divides(divisor: int, value: Linear) -> bool:
    return (
        divisor != 0
        and value.constant % divisor == 0
        and all(factor % divisor == 0 for _, factor in value.terms)
    )


def _estimate(operator: str, left: tuple[int, int], right: tuple[int, int]) -> tuple[int, int]:
    """Bounds on the exact result, given those of the operands."""
    largest = max(-left[0], left[1])
    if operator in ("<<", ">>"):
        right = (max(right[0], 0), min(max(right[1], 0), 256))
    if operator in ("*", "<<", ">>") or (operator == "/" and (right[0] > 0 or right[1] < 0)):
        corners = [compute(operator, a, b) for a in left for b in right]
        return min(corners), max(corners)
    if operator == "/":
        return (0 if left[0] >= 0 and right[0] >= 0 else -largest), largest
    if operator == "%":
        limit = max(min(max(-right[0], right[1]) - 1, largest), 0)
        return (0 if left[0] >= 0 else -limit), (0 if left[1] <= 0 else limit)
    if operator == "&" and (left[0] >= 0 or right[0] >= 0):
        return 0, min(span[1] for span in (left, right) if span[0] >= 0)
    power = 1 << max(largest, -right[0], right[1]).bit_length()
    return (0 if left[0] >= 0 and right[0] >= 0 else -power), power - 1
