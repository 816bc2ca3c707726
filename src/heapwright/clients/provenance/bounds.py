"""Finds the extent of each pointer: from the sizes of ranges, and from what its indices are compared with."""

from __future__ import annotations

from heapwright.clients.provenance.recorder import Recorder
from heapwright.clients.provenance.values import (
    NO_LIMIT,
    PRODUCT,
    Counter,
    counters,
    numbers,
    pointers,
)
from heapwright.clients.usage import (
    ACCESSES,
    ELEMENT,
    RETURNED,
    WIDEST,
    Does,
    Extent,
    Origin,
    Slot,
    Value,
    mask_of,
)
from heapwright.forms.expressions import Binary, Constant
from heapwright.forms.types import POINTER


def _is_outside(origin: Origin) -> bool:
    return isinstance(origin.root, int | Slot)


class Bounds:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._comparisons: set[tuple[Value, Value]] = set()
        self._ceilings: dict[Origin, int] = {}  # the constant that each counter stays below
        self.open_ended: set[Origin] = set()  #: pointers that a callee indexes, or that may end at a zero

    def conclude(self) -> None:
        """Once all comparisons of the function are known."""
        for one, other in self._comparisons if self._recorder.doubled else ():
            self._size_like(one, other)
            self._size_like(other, one)
        for origin, indices in self._recorder.indices.items():
            self._bound_by_tests(origin, frozenset(indices))
            self._bound_by_constants(origin, frozenset(indices))

    def _size_like(self, limit: Value, value: Value) -> None:
        """A number up to which another is doubled sizes whatever that one does."""
        for use in [
            self._recorder.doubled[origin] for origin, _ in value if origin in self._recorder.doubled
        ]:
            for origin, _ in numbers(limit):
                self._recorder.use(origin).does |= use.does & Does.SIZES
                self._recorder.use(origin).flows |= use.flows

    def compare(self, test: Binary, left: Value, right: Value) -> None:
        if test.operator not in ("==", "!="):
            is_limit = not any(isinstance(part, Constant) for part in test.operands())
            self._recorder.note(numbers(left | right), Does.ORDERS | Does.LIMITS if is_limit else Does.ORDERS)
        self._comparisons.add((left, right))
        if isinstance(test.right, Constant):
            self._compare_constant(left, test.operator, test.right.value)
        for one, other in ((left, right), (right, left)) if test.left.type.kind == POINTER else ():
            for origin, _ in pointers(one):
                self._recorder.use(origin).compared |= {each for each, _ in pointers(other) if each != origin}

    def _compare_constant(self, value: Value, operator: str, constant: int) -> None:
        for origin, factor in numbers(value):
            if isinstance(origin.root, Counter) and factor == 1 and operator != "==":
                ceiling = constant + (operator in ("<=", ">"))
                self._ceilings[origin] = max(self._ceilings.get(origin, 0), ceiling)
            elif constant == 0 and origin.path:
                self.open_ended.add(Origin(origin.root, origin.path[:-1]))

    def limit(self, address: Value, size: Value, extent: Extent | None = None) -> None:
        """The range at the address has this size; or as a callee has it, that `extent` of these numbers."""
        if (NO_LIMIT, 1) in size and len(size) == 1:
            self._recorder.note(pointers(address), Does.MEASURES)
        self._recorder.note(numbers(address | size), Does.INDEXES)
        for origin, shift in pointers(address):
            if shift is None:
                self._recorder.indices.setdefault(origin, set()).update(numbers(address))
            else:
                self._add_extent(origin, size, extent or Extent(frozenset(), 1, False, True))

    def _add_extent(self, pointer: Origin, size: Value, outer: Extent) -> None:
        """A parameter's extent is given in parameters, and a field's in fields."""
        parts = [
            each for each in numbers(size) if _is_outside(each[0]) and each[0].is_given == pointer.is_given
        ]
        parts = [each for each in parts if ELEMENT not in each[0].path and RETURNED not in each[0].path]
        if 0 < len(parts) <= 3 and _is_outside(pointer):
            scale = max(1 if factor is None else outer.scale * factor for _, factor in parts)
            is_product = outer.is_product or (PRODUCT, 1) in size
            if 0 < scale <= 1 << 16:
                extent = Extent(frozenset(origin for origin, _ in parts), scale, is_product, outer.is_stated)
                self._recorder.use(pointer).extents.add(extent)

    def _bound_by_tests(self, pointer: Origin, indices: Value) -> None:
        """An index is compared with a limit, or counts down from it, or a count runs beside it."""
        own = {origin for origin, _ in indices if origin not in (PRODUCT, NO_LIMIT)}
        stepping = [each for each in indices if isinstance(each[0].root, Counter)]
        stride = min((factor or 1 for _, factor in stepping), default=1)
        extent, limits, countdowns, totals = Extent(frozenset(), stride, False, False), [], [], []
        for one, other in self._comparisons:
            for side, limit in ((one, other), (other, one)):
                outer = frozenset(each for each in numbers(limit) if each[0] not in own)
                if any(origin == pointer for origin, _ in limit):
                    self._add_extent(pointer, outer, extent._replace(scale=1))
                elif any(origin in own for origin, _ in side):
                    limits.append(outer)
                if len(limit) == 1 and not outer and not own.isdisjoint(counters(side)):
                    totals.append(limit)  # The index moves by parts of it.
                if not limit and counters(side):
                    countdowns.append(numbers(side))
        known = len(self._recorder.use(pointer).extents)
        for limit in limits:
            self._add_extent(pointer, limit, extent)
        for limit in (
            (totals or countdowns)
            if stepping and len(self._recorder.use(pointer).extents) == known == 0
            else []
        ):
            self._add_extent(pointer, limit, extent)

    def _bound_by_constants(self, pointer: Origin, indices: Value) -> None:
        """A parameter that only counters with constant limits index is accessed at fixed offsets."""
        use = self._recorder.use(pointer)
        sizes = [self._ceilings.get(origin, 0) * (factor or 0) for origin, factor in indices]
        is_open = use.extents or Does.MEASURES in use.does or pointer in self.open_ended
        is_fixed = bool(sizes) and all(1 < size <= WIDEST for size in sizes)
        if pointer.is_given and not pointer.path and is_fixed and not is_open:
            use.does &= ~Does.INDEXES
            for does in use.does & ACCESSES:
                self._recorder.touch_bytes(pointer, mask_of(0, max(sizes)), does)
