"""The patterns and pairs with which the summaries of a contract's input begin."""

from __future__ import annotations

from itertools import product

from heapwright.contracts.patterns import CONSTANT, Feature, allowed_outcomes, required_tests
from heapwright.engines.graph.heaps.library import field_label
from heapwright.engines.graph.heaps.summaries import OUT, UP, Colour, Content, Pair, Pattern, Summaries
from heapwright.forms.obligation import Obligation, Shape, flattened
from heapwright.forms.types import POINTER
from heapwright.temporal.formulas import Formula


def seed(summaries: Summaries, obligation: Obligation, index: int) -> Pair:
    """Teaches the patterns and pairs of a shape, and returns the pair of its first two cells."""
    shape, olds = obligation.requires.shapes[index], summaries.library.olds
    behind = shape.back()
    back = shape.links.index(behind) if behind else None
    data, orders = _required(shape, required_tests(obligation, index), summaries.library.key)
    first = Colour(shape.owner.size, 0, "", data, (("given", index),))
    inner = first if back is None else first._replace(up=UP, back=(f"p{shape.links[back].offset}",))
    for colour in dict.fromkeys((first, inner)):
        for present in product((False, True), repeat=len(shape.links) - (back is not None)):
            count = sum(present)
            names = iter([OUT] if count == 1 else [f"child{n}" for n in range(count)])
            contents: list[Content] = [next(names) if is_present else 0 for is_present in present]
            if back is not None:
                contents.insert(back, UP if colour.up else 0)
            pairs = sorted(zip((link.offset for link in shape.links), contents, strict=True))
            labels = [(label, content) for at, content in pairs for label in (f"old{at}", f"p{at}")]
            links = tuple(each for each in labels if each[0][0] == "p" or each[0] in olds)
            pattern = Pattern(colour, links, (inner,) * count if count > 1 else ())
            summaries.learn_pattern(pattern)
            if count == 1:
                summaries.learn_pair(Pair(pattern.as_last(), orders, inner))
    return Pair(first, orders, inner)


def _required(
    shape: Shape, tests: list[Formula], key: str
) -> tuple[tuple[tuple[str, Content], ...], tuple[str, ...]]:
    """The constants that `requires` gives every cell of the shape, and the orders along a list."""
    fields = {field.offset: field for field in shape.owner.scalars() if field.type.kind != POINTER}
    features = [part.atom for test in tests for part in flattened(test, "&")]
    constants = {f.offset: f.other for f in features if isinstance(f, Feature) and f[::3] == (CONSTANT, "=")}
    labels = {at: field_label(at, fields[at].type) for at in sorted(fields)}
    outcomes = "<=>"
    for at, label in labels.items():
        if label == key and shape.kind in ("list", "dlist"):
            outcomes = allowed_outcomes(tests, shape.links[0].offset, at)
    orders = ("le",) if ">" not in outcomes else ("ge",) if "<" not in outcomes else ()
    return tuple((label, constants[at]) for at, label in labels.items() if at in constants), orders
