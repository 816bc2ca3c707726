"""The concrete choices that make a run, and how they follow from a symbolic history."""

from __future__ import annotations

from heapwright.forms.types import Type
from heapwright.numeric.linear import Linear, Numbers
from heapwright.records import NamedTuple
from heapwright.result import Position
from heapwright.semantics import symbolic
from heapwright.semantics.memory import Event

#: The bytes with which a sanitizer or a compiler can be told to fill new memory.
FILLS = (0xFE, 0x00)
#: The event that ends a run whose recursion or loop repeats itself.
ENDLESS = "endless"


class Witness(NamedTuple):
    """Each sequence is followed by zeros, and `unwritten` by what `fill` makes."""

    inputs: tuple[int, ...] = ()
    failures: tuple[int, ...] = ()  #: for each allocation that may fail, 1 if it does
    unwritten: tuple[int, ...] = ()  #: the numbers that are read where nothing was written
    reused: tuple[tuple[int, int], ...] = ()  #: a block that ended, and the later one at its address
    fill: int = FILLS[0]
    given: tuple[int, ...] = ()  #: the lengths of given strings and their bytes, as they are first needed
    overflows: tuple[int, ...] = ()  #: what each signed overflow yields; after these, it wraps
    placements: tuple[int, ...] = ()  #: low bits of addresses, as they are needed
    is_endless: bool = False  #: a recursion or a loop of this run repeats itself
    #: The faults after which the run goes on, as a native one does: NULL with a size of 0, and so many leaks.
    passes_null: bool = False
    passed_leaks: int = 0
    cycle: int = -1  #: in a run that never ends, the inputs from this index on come again and again
    recurs_at: Position | None = None  #: a loop or function that it is proved to reach forever


def filled(byte: int, type: Type) -> int:
    return type.wrap(int.from_bytes(bytes([byte]) * type.size))


def events_of(history: Event | None) -> list[Event]:
    events = []
    while history is not None:
        events.append(history)
        history = history.before
    return events[::-1]


def witness_for(events: list[Event], values: dict[int, int]) -> Witness:
    def number(value: object) -> int:
        chosen = symbolic.linear(value)
        return chosen.constant + sum(factor * values[symbol] for symbol, factor in chosen.terms)

    def numbers(kind: str) -> tuple[int, ...]:
        return tuple(number(event.values[0]) for event in events if event.kind == kind)

    pairs = (event.values for event in events if event.kind == symbolic.REUSE)
    reused = tuple((old, new) for old, new in pairs if isinstance(old, int) and isinstance(new, int))
    operations = (event.values for event in events if event.kind == symbolic.OVERFLOW)
    return Witness(
        numbers(symbolic.INPUT),
        numbers(symbolic.ALLOCATION),
        numbers(symbolic.UNWRITTEN_READ),
        reused,
        given=numbers(symbolic.PENDING),
        overflows=tuple(
            number(result)
            for result, exact, type in operations
            if isinstance(type, Type) and type.wrap(number(exact)) != number(exact)
        ),
        placements=numbers(symbolic.PLACEMENT),
        is_endless=any(event.kind == ENDLESS for event in events),
    )


def preferences(events: list[Event]) -> dict[int, tuple[int, int, int]]:
    """For each symbol of the history, the value that we would like it to have, and its bounds."""
    wanted = {}
    for event in events:
        if event.kind == symbolic.SYMBOL:
            value, low, high = event.values
            assert isinstance(value, Linear) and isinstance(low, int) and isinstance(high, int)
            wanted[value.terms[0][0]] = (0, low, high)
        elif event.kind == symbolic.UNWRITTEN_READ:
            value, type = event.values
            assert isinstance(value, Linear) and isinstance(type, Type)
            wanted[value.terms[0][0]] = (filled(FILLS[0], type), type.lowest, type.highest)
        elif event.kind == symbolic.PENDING:
            value, preferred = event.values
            assert isinstance(value, Linear) and isinstance(preferred, int)
            wanted[value.terms[0][0]] = (
                preferred,
                wanted[value.terms[0][0]][1],
                wanted[value.terms[0][0]][2],
            )
    return wanted


def _simplest_cases(
    result: object, operator: object, left: object, right: object, type: object
) -> list[list[Linear]]:
    """Ways to make a definition hold, each as numbers that must be 0: the result is one of the operands."""
    value, one, other = map(symbolic.linear, (result, left, right))
    if operator in ("%", "&") or type is not None:
        return [[value.plus(one, -1)]]
    return [[one, value.plus(other, -1)], [other, value.plus(one, -1)]] if operator in ("^", "|") else []


def guess_values(events: list[Event]) -> dict[int, int] | None:
    """Gives each symbol in turn the value nearest to its preference. Needs no solver, and may fail."""
    wanted = preferences(events)
    numbers = Numbers()
    definitions = []
    numbers.bounds = {symbol: (low, high) for symbol, (_, low, high) in wanted.items()}
    for event in events:
        if event.kind in (symbolic.WITHIN, symbolic.NONZERO):
            value, *bounds = event.values
            assert isinstance(value, Linear)
            limits = [bound for bound in bounds if isinstance(bound, int)]
            if not (numbers.assume(value, *limits) if limits else numbers.assume_nonzero(value)):
                return None
        elif event.kind == symbolic.DEFINITION:
            definitions.append(event.values)
    for definition in reversed(definitions):
        for equations in _simplest_cases(*definition):
            trial = numbers.copy()
            if all(trial.assume(trial.resolve(equation), 0, 0) for equation in equations):
                numbers = trial
                break
    values = {}
    for symbol, (preferred, _, _) in wanted.items():
        value = numbers.resolve(Linear(((symbol, 1),), 0))
        low, high = numbers.range(value)
        nearest = min(max(preferred, low), high)
        candidates = (nearest + step * sign for step in range(len(numbers.holes) + 1) for sign in (1, -1))
        choice = next((c for c in candidates if numbers.may_be_zero(value.shifted(-c))), None)
        if choice is None or not numbers.assume(value, choice, choice):
            return None
        values[symbol] = choice
    return values
