"""Evaluates formulas on concrete states, with no solver.

`None` is a value that is not known: an invalid read, an undefined function, a range too wide to run
through. Connectives are Kleene's, so True and False hold whatever those values are.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from heapwright.budget import Budget
from heapwright.engines.vcgen.c import terms
from heapwright.engines.vcgen.c.terms import Smt
from heapwright.engines.vcgen.c.theory import Theory

_WIDEST_RANGE = 300
_DEEPEST_RECURSION = 200

_STRICT: dict[Smt, Callable[..., Any]] = {
    "not": operator.not_,
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    "+": lambda *parts: sum(parts),
    "*": operator.mul,
    "product": operator.mul,
    "both": operator.and_,
    "power": lambda count: 1 << count if 0 <= count <= 1024 else None,
    "div": lambda a, b: (a - a % abs(b)) // b if b else None,
    "mod": lambda a, b: a % abs(b) if b else None,
    "select": lambda heap, block: heap.extent(block),
}


class Heap(Protocol):
    """The memory of one state, which stands for all its typed heaps and its extents."""

    def read(self, heap: str, block: int, offset: int) -> int | None: ...

    def extent(self, block: int) -> int | None: ...


Values = dict[Smt, Any]


class Evaluation:
    """`samples` are the numbers at which a quantifier over too wide a range is tried."""

    def __init__(self, theory: Theory, budget: Budget) -> None:
        self.samples: set[int] = {-1, 0, 1, 2, 3}
        self.read_only: set[int] = set()
        self._theory = theory
        self._budget = budget
        self._results: dict[tuple[object, ...], Any] = {}
        self._depth = 0

    def value(self, term: Smt, values: Values) -> Any:
        if isinstance(term, int):
            return term
        if isinstance(term, str):
            return term == terms.TRUE if term in (terms.TRUE, terms.FALSE) else self._name(term, values)
        head = term[0]
        if head in ("and", "or"):
            return _first((self.value(part, values) for part in term[1:]), head == "or")
        if head == "=>":
            return self.value(("or", ("not", term[1]), term[2]), values)
        if head == "ite":
            condition = self.value(term[1], values)
            return None if condition is None else self.value(term[2 if condition else 3], values)
        if head == "forall":
            return self._forall(*terms.quantified(term), values)
        arguments = [self.value(part, values) for part in term[1:]]
        if any(argument is None for argument in arguments):
            return None
        if head in _STRICT:
            return _STRICT[head](*arguments)
        if str(head).startswith("read."):
            return arguments[0].read(str(head)[5:], *arguments[1:])
        return arguments[0] not in self.read_only if head == "writable" else self._apply(str(head), arguments)

    def _name(self, name: str, values: Values) -> Any:
        return values[name] if name in values else self._apply(name, [])

    def _apply(self, name: str, arguments: list[Any]) -> Any:
        key = (name, *arguments)
        symbol = self._theory.symbols.get(name)
        if (
            key not in self._results
            and symbol
            and symbol.definition.body
            and self._depth < _DEEPEST_RECURSION
        ):
            self._budget.spend()
            variables, _, bodies = self._theory.equation(symbol)
            self._results[key] = None  # A call that needs its own value has none.
            self._depth += 1
            body = bodies[symbol.names.index(name)]
            self._results[key] = self.value(body, dict(zip(variables, arguments, strict=True)))
            self._depth -= 1
        return self._results.get(key)

    def _forall(self, variables: tuple[Smt, ...], body: Smt, values: Values) -> bool | None:
        self._budget.spend()
        if not variables:
            result: bool | None = self.value(body, values)
            return result
        variable = variables[0]
        lowest, highest = self._bounds(variables, _guards(body), values).get(variable, (None, None))
        choices: list[Any] = [False, True] if str(variable)[1] == "B" else []
        is_whole = bool(choices)
        if lowest is not None and highest is not None and highest - lowest < _WIDEST_RANGE:
            choices, is_whole = list(range(lowest, highest + 1)), True
        elif not choices:
            choices = sorted(self.samples | {bound for bound in (lowest, highest) if bound is not None})
        verdict = _first((self._forall(variables[1:], body, {**values, variable: c}) for c in choices), False)
        return verdict if is_whole or verdict is False else None

    def _bounds(
        self, variables: tuple[Smt, ...], guards: list[Smt], values: Values
    ) -> dict[Smt, tuple[int | None, int | None]]:
        """Propagates intervals through the guards that are linear in the variables."""
        rows = [row for guard in guards for row in self._rows(variables, guard, values)]
        bounds: dict[Smt, list[int | None]] = {variable: [None, None] for variable in variables}
        for factors, limit in rows * len(variables):
            for variable, factor in factors.items():
                least = [(f, bounds[other][f < 0]) for other, f in factors.items() if other != variable]
                if all(bound is not None for _, bound in least):
                    room = limit - sum(f * (bound or 0) for f, bound in least)
                    side = factor > 0
                    new, old = room // factor if side else -(room // -factor), bounds[variable][side]
                    bounds[variable][side] = new if old is None else (min if side else max)(old, new)
        return {variable: (low, high) for variable, (low, high) in bounds.items()}

    def _rows(
        self, variables: tuple[Smt, ...], guard: Smt, values: Values
    ) -> list[tuple[dict[Smt, int], int]]:
        """The guard as inequalities `sum of factor * variable <= limit`, if it is such."""
        if not isinstance(guard, tuple) or guard[0] not in ("<", "<=", "="):
            return []
        summands = terms.linear(terms.subtract(guard[1], guard[2]))
        factors = {part: factor for part, factor in summands.items() if part in variables}
        limit = -(guard[0] == "<")
        for part in summands.keys() - factors.keys():
            number = None if set(terms.atoms(part)) & set(variables) else self.value(part, values)
            if not isinstance(number, int):
                return []
            limit -= summands[part] * number
        opposite = {variable: -factor for variable, factor in factors.items()}
        return [(factors, limit), (opposite, -limit)] if guard[0] == "=" else [(factors, limit)]


def _first(results: Iterable[bool | None], decisive: bool) -> bool | None:
    """Kleene's `or` if `decisive` is True, and his `and` if it is False."""
    answer: bool | None = not decisive
    for result in results:
        if result is None:
            answer = None
        elif result == decisive:
            return decisive
    return answer


def _guards(body: Smt) -> list[Smt]:
    """Formulas without which the body is true."""
    if isinstance(body, tuple) and body[0] == "=>":
        return [*terms.operands(body[1], "and"), *_guards(body[2])]
    return list(terms.operands(body[1], "and")) if isinstance(body, tuple) and body[0] == "not" else []
