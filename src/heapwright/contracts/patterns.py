"""Universals restated over one cell's pattern: its small constants and the labels on its pointers.

A summary that keeps the set of its cells' patterns proves a universal if each pattern passes the test.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from typing import Final, NamedTuple

from heapwright.forms.expressions import OUTCOMES
from heapwright.forms.obligation import (
    CELL,
    NULL,
    NUMBER,
    Compare,
    Entry,
    Hop,
    Obligation,
    Path,
    Universal,
    evaluate,
    paths_in,
)
from heapwright.forms.types import POINTER, Type
from heapwright.temporal.formulas import Formula, apply, atom, atoms

CONSTANT: Final = "constant"  #: the field at `offset` is in one of the `outcomes` to the number `other`
OLD_CONSTANT: Final = "old constant"  #: the same, of what it held at entry
ORDER: Final = "order"  #: the key at `other` is in one of the `outcomes` to that of the target of `offset`
KEPT: Final = "kept"  #: the field at `offset` holds what the field at `other` held at entry, perhaps NULL
#: If at entry the field at `other` of some cell pointed to this one, then the field at `offset` points
#: to that cell. This stands for a claim about that cell, so it also needs that no entry cell was freed.
REVERSED: Final = "reversed"


class Feature(NamedTuple):
    kind: str
    offset: int
    other: int
    outcomes: str = "="  #: a part of `<=>`


def pattern_test(universal: Universal, obligation: Obligation) -> Formula | None:
    """The body as a test whose atoms are `Feature`s, or None if it needs more than one cell's pattern."""
    paths = [path for test in atoms(universal.body) for path in paths_in(test) if path.base == CELL]
    if not all(_is_field(hop, universal.owner) for path in paths for hop in path.hops):
        return None
    if universal.nodes == Entry(tuple(range(len(obligation.requires.shapes)))):
        reversal = _reversal(universal.body)
        if reversal and all(shape.kind in ("list", "tree", "cycle") for shape in obligation.requires.shapes):
            is_link = all(reversal.other in [f.offset for f in s.links] for s in obligation.requires.shapes)
            return atom(reversal) if is_link else None
    return restated_test(universal.body)


def _is_field(hop: Hop, owner: Type) -> bool:
    """A feature names a field by its offset, which says too little of a union's member or of a cast."""
    end = hop.offset + hop.type.size
    fields = [field for field in owner.scalars() if hop.offset - field.type.size < field.offset < end]
    return bool(fields) and all(
        field.offset == hop.offset and is_alike(field.type, hop.type) for field in fields
    )


def is_alike(one: Type, other: Type) -> bool:
    """Whether the same bytes are the same value in both."""
    return (one.kind, one.lowest, one.highest) == (other.kind, other.lowest, other.highest)


def required_tests(obligation: Obligation, index: int) -> list[Formula]:
    """What `requires` says of the pattern of each cell of one of its shapes."""
    tests = [pattern_test(universal, obligation) for universal in obligation.universals_on(index)]
    return [test for test in tests if test is not None]


def allowed_outcomes(tests: list[Formula], link: int, key: int) -> str:
    """How, of `<=>`, the key of a cell that passes the tests may compare with that of its link's target."""

    def supposing(outcome: str, feature: Hashable) -> bool | None:
        assert isinstance(feature, Feature)
        if feature[:3] == (ORDER, link, key):
            return outcome in feature.outcomes
        if feature[:3] == (CONSTANT, link, 0) and feature.outcomes in ("=", "<>"):
            return feature.outcomes != "="
        return None

    return "".join(
        outcome
        for outcome in "<=>"
        if all(evaluate(test, partial(supposing, outcome)) is not False for test in tests)
    )


def restated_test(test: Formula) -> Formula | None:
    """The same test over `Feature`s, if each of its atoms is one."""
    if test.operator == "atom":
        compare = test.atom
        if not isinstance(compare, Compare):
            return None
        outcomes = OUTCOMES[compare.operator]
        mirrored = outcomes.translate(str.maketrans("<>", "><"))
        return _feature(compare.left, compare.right, outcomes) or _feature(
            compare.right, compare.left, mirrored
        )
    operands = [restated_test(operand) for operand in test.operands]
    return None if None in operands else apply(test.operator, *filter(None, operands))


def _feature(left: Hashable, right: Hashable, outcomes: str) -> Formula | None:
    if not isinstance(left, Path) or not isinstance(right, Path) or left.base != CELL or len(left.hops) != 1:
        return None
    [hop] = left.hops
    if right.base == NUMBER and not right.hops:
        return atom(Feature(OLD_CONSTANT if hop.is_old else CONSTANT, hop.offset, right.number, outcomes))
    if right.base != CELL or hop.is_old or not right.hops or right.hops[-1].type.size != hop.type.size:
        return None
    first = right.hops[0]
    if len(right.hops) == 2 and not first.is_old and right.hops[1] == hop and hop.type.kind != POINTER:
        return atom(Feature(ORDER, first.offset, hop.offset, outcomes))
    if len(right.hops) == 1 and first.is_old and outcomes in ("=", "<>", "><"):
        kept = atom(Feature(KEPT, hop.offset, first.offset))
        return kept if outcomes == "=" else apply("!", kept)
    return None


def _reversal(body: Formula) -> Feature | None:
    """Recognises `\\old(a->f) == \\null || \\old(a->f)->g == a`."""
    if body.operator != "|" or not all(isinstance(operand.atom, Compare) for operand in body.operands):
        return None
    equalities = [
        set(test[1:]) for test in atoms(body) if isinstance(test, Compare) and test.operator == "=="
    ]
    for path in (path for test in atoms(body) for path in paths_in(test)):
        if path.base == CELL and [hop.is_old for hop in path.hops] == [True, False]:
            guard = {path._replace(hops=path.hops[:1]), NULL}
            if guard in equalities and {path, Path(CELL)} in equalities:
                return Feature(REVERSED, path.hops[1].offset, path.hops[0].offset)
    return None
