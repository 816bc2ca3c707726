"""Extends a proof for separate `\\valid` cells to every state that `requires` allows.

Where two pointers may be equal, the function is checked again with that as a further `requires`. Where
that proves nothing, or where one object may lie inside another, the contract needs a `\\separated`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from heapwright.forms.logic import Term
from heapwright.result import Finding, Part, Position, Result, worst

if TYPE_CHECKING:
    from heapwright.contracts.overlaps import Overlap

_MOST_CASES = 6


def with_aliases(
    apart: Result, overlaps: list[Overlap], position: Position, check: Callable[[Term], Result]
) -> Result:
    """`apart` is the result for separate cells, and `check` gives the one for a case."""
    needed = [overlap for overlap in overlaps if overlap.case is None or len(overlaps) > _MOST_CASES]
    result = apart
    for overlap in (overlap for overlap in overlaps if overlap not in needed and overlap.case):
        assert overlap.case is not None
        other = check(overlap.case)
        if other.verdict == "refuted" and apart.verdict != "refuted":
            return _joined(other, result)
        if other.verdict == "failed":
            continue  # No state has them equal.
        if _proved(other) >= _proved(apart):
            result = result._replace(assumptions=(*result.assumptions, *other.assumptions))
        else:
            needed.append(overlap)
            result = _joined(result, other._replace(functions=(_opened(other.functions[0], overlap, False),)))
    for overlap in (overlap for overlap in needed if overlap.case is None or len(overlaps) > _MOST_CASES):
        result = _joined(result, result._replace(functions=(_opened(result.functions[0], overlap, True),)))
    if not needed or apart.verdict != "proved":
        return result
    notes = tuple(dict.fromkeys(overlap.remedy for overlap in needed))
    message = f"this is proved only for objects that are apart, but {needed[0].text}"
    lost = next(part for part in result.functions[0].clauses if part.verdict != "proved")
    fault = "invalid-deref" if lost.name == "safety" else "postcondition"
    finding = Finding("needs-precondition", position, message, (), notes, fault=fault)
    return result._replace(findings=(finding,), reason=f"{needed[0].text}; {notes[0]}")


def _proved(result: Result) -> set[str]:
    return {part.name for part in result.functions[0].clauses if part.verdict == "proved"}


def _opened(function: Part, overlap: Overlap, is_all: bool) -> Part:
    """With each clause that is not proved, or else with all, unknown because of the overlap."""
    clauses = [
        part._replace(verdict="unknown", reason=overlap.text) if is_all or part.verdict != "proved" else part
        for part in function.clauses
    ]
    return function._replace(clauses=tuple(clauses))


def _joined(main: Result, other: Result) -> Result:
    """`main`, in which each clause has the worse of its two verdicts."""
    theirs = {part.name: part for part in other.functions[0].clauses}
    clauses = [
        part if worst([part.verdict, twin.verdict]) == part.verdict else twin
        for part in main.functions[0].clauses
        for twin in [theirs.get(part.name, part)]
    ]
    verdict = worst([part.verdict for part in clauses])
    function = main.functions[0]._replace(verdict=verdict, clauses=tuple(clauses))
    return main._replace(verdict=verdict, functions=(function,))
