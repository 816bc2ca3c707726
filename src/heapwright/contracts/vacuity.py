"""Contradictions in a `requires` that no search of ever larger inputs would come to the end of."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial

from heapwright.forms.expressions import compute
from heapwright.forms.obligation import (
    CELL,
    NULL,
    NUMBER,
    Compare,
    Entry,
    Length,
    Obligation,
    Path,
    Shape,
    evaluate,
)
from heapwright.temporal.formulas import Formula, atoms

_NEVER_EMPTY = ("cell", "valid", "cycle")


def is_vacuous(obligation: Obligation) -> bool:
    finite = _finite_predicates(obligation)
    return any(
        (shape.predicate and shape.predicate not in finite) or not _has_some_size(obligation, index, shape)
        for index, shape in enumerate(obligation.requires.shapes)
    )


def _finite_predicates(obligation: Obligation) -> set[str]:
    """Those whose unfolding can come to an end."""
    finite: set[str] = set()
    for _ in obligation.definitions:
        for name, definition in obligation.definitions.items():
            if any(all(call.predicate in finite for call in case.instances) for case in definition.cases):
                finite.add(name)
    return finite


def _has_some_size(obligation: Obligation, index: int, shape: Shape) -> bool:
    """False if the facts rule out each number of cells, given that the universals may rule out any cell."""
    if shape.kind in ("lseg", "user"):
        return True
    facts = obligation.requires.facts
    bodies = [
        universal.body
        for universal in obligation.requires.universals
        if isinstance(universal.nodes, Entry)
        and index in universal.nodes.shapes
        and universal.owner is shape.owner
    ]
    fields = {
        t.left for body in bodies for t in atoms(body) if isinstance(t, Compare) and isinstance(t.left, Path)
    }
    has_cells = all(_admits(bodies, field) for field in fields if field.base == CELL)
    sizes = [n for n in {0, 1, *_near_constants(list(facts))} if (n > 0 and has_cells) or n == 0]
    length = Length(((shape.roots[0], shape.links[0].offset, False),)) if shape.kind == "list" else None
    return any(
        all(evaluate(fact, partial(_of_size, shape.roots[0], length, size)) is not False for fact in facts)
        for size in sizes
        if size or shape.kind not in _NEVER_EMPTY
    )


def _near_constants(tests: list[Formula]) -> set[int]:
    """One number from each stretch on which no comparison with a constant changes."""
    rights = [atom.right for test in tests for atom in atoms(test) if isinstance(atom, Compare)]
    constants = {right.number for right in rights if isinstance(right, Path) and right.base == NUMBER}
    return {0, *(constant + step for constant in constants for step in (-1, 0, 1))}


def _admits(tests: list[Formula], subject: Path) -> bool:
    values = _near_constants(tests)
    return any(all(evaluate(t, partial(_given, subject, v)) is not False for t in tests) for v in values)


def _given(subject: Hashable, value: int, atom: Hashable) -> bool | None:
    if isinstance(atom, Compare) and atom.left == subject and isinstance(atom.right, Path):
        return bool(compute(atom.operator, value, atom.right.number)) if atom.right.base == NUMBER else None
    return None


def _of_size(root: Path, length: Length | None, size: int, atom: Hashable) -> bool | None:
    if isinstance(atom, Compare) and atom[1:] == (root, NULL) and atom.operator in ("==", "!="):
        return _given(root, size, atom)
    return _given(length, size, atom)
