"""The shape of a recursive definition: its calls, and what may fall or move in each."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from heapwright.engines.vcgen.c import terms
from heapwright.engines.vcgen.c.terms import Smt, negate
from heapwright.engines.vcgen.c.theory import Equation


class Measure(NamedTuple):
    """The difference of two arguments of a function, by their places in its use; place 0 stands for zero."""

    greater: int
    lesser: int

    def of(self, use: Smt) -> Smt:
        parts = (0, *use[1:]) if isinstance(use, tuple) else (0,)
        return terms.subtract(parts[self.greater], parts[self.lesser])


def arguments_of(use: Smt) -> tuple[Smt, ...]:
    return use[1:] if isinstance(use, tuple) else ()


def measures_for(equations: list[Equation]) -> list[Measure]:
    count = min(len(equation.variables) for equation in equations)
    places = [n + 1 for n in range(count) if all(str(e.variables[n])[1] == "i" for e in equations)]
    pairs = [(place, 0) for place in places] + [(a, b) for a in [*places, 0] for b in places if a != b]
    return [Measure(*pair) for pair in pairs]


class Call(NamedTuple):
    term: Smt
    guards: list[Smt]  #: unless these hold, its value does not matter
    #: 1 if the body grows with the call or is the call, -1 if it falls, else 0.
    polarity: int


def calls_in(term: Smt, names: set[str], guards: list[Smt], polarity: int) -> Iterator[Call]:
    if (term[0] if isinstance(term, tuple) else term) in names:
        yield Call(term, guards, polarity)
    if not isinstance(term, tuple):
        return
    head, *parts = term
    if head == "forall":
        yield from calls_in(parts[1], names, guards, polarity)
    elif head in ("and", "or", "=>", "not"):
        for place, part in enumerate(parts):
            is_flipped = head == "not" or (head == "=>" and place == 0)
            yield from calls_in(part, names, guards, -polarity if is_flipped else polarity)
            guards = [*guards, negate(part) if head == "or" else part]
    elif head == "ite":
        yield from calls_in(parts[0], names, guards, 0)
        yield from calls_in(parts[1], names, [*guards, parts[0]], polarity)
        yield from calls_in(parts[2], names, [*guards, negate(parts[0])], polarity)
    else:
        for part in parts:
            yield from calls_in(part, names, guards, 0)


def is_chain(equation: Equation, names: set[str]) -> bool:
    """Whether each case adds to at most one call, which moves an argument one way, as `strlen` does.

    No chain of calls then comes back. On an endless one any value fixes all others, as a sum can be undone.
    """
    cases, kinds = list(equation.bodies), set()
    for case in cases:
        if isinstance(case, tuple) and case[0] == "ite" and names.isdisjoint(terms.atoms(case[1])):
            cases += case[2:]
        elif calls := [call.term for call in calls_in(case, names, [], 0)]:
            parts = terms.linear(case)
            wrapped = [p for p, factor in parts.items() if terms.head_of(p) == "mod" and factor == 1]
            modulus: Smt = 0
            if (
                wrapped
                and parts.keys() <= {1, wrapped[0]}
                and isinstance(wrap := wrapped[0], tuple)
                and isinstance(wrap[2], int)
            ):
                modulus, parts = (wrap[2], parts.get(1, 0)), terms.linear(wrap[1])
            if len(calls) > 1 or parts.get(calls[0]) not in (1, -1):
                return False
            steps = map(terms.subtract, arguments_of(calls[0]), equation.variables)
            kinds.add(
                (
                    modulus,
                    frozenset(
                        (n, step > 0) for n, step in enumerate(steps) if isinstance(step, int) and step
                    ),
                )
            )
    moves = [moved for _, moved in kinds]
    return len({modulus for modulus, _ in kinds}) == 1 and bool(frozenset.intersection(*moves))
