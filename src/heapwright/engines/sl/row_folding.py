# compiled: sl
"""Abstraction of rows: elements go back into predicates, and neighbouring segments merge.

An element is folded once it alone holds what it points to. Two segments merge if their elements have the same
shapes. If not, the bound between them stays while a variable marks it, as `i` does in a loop that fills or
frees an array, or while it parts what is owned from what is not known. Each step only forgets, so a poor
choice here costs a proof, but not soundness.
"""

from __future__ import annotations

from typing import Final

from heapwright.analysis.stops import Unbounded
from heapwright.engines.sl.extremes import greater_of
from heapwright.engines.sl.folding import Folder, has_computed_size
from heapwright.engines.sl.garbage import closure, root_blocks, targets
from heapwright.engines.sl.predicates import PredicateInstance, Predicates
from heapwright.engines.sl.rows import (
    MEASURED_KEYS,
    Row,
    Segment,
    has_rows,
    is_element,
    rows_of,
)
from heapwright.engines.sl.rules import BLANK, LENT, ZEROED, Grammar, Shape
from heapwright.engines.sl.strings import at_most, facts_of, span
from heapwright.engines.sl.survey import Survey
from heapwright.forms.commands import HEAP
from heapwright.numeric.lattice import is_multiple
from heapwright.numeric.linear import Linear
from heapwright.semantics.interpreter import where
from heapwright.semantics.memory import (
    ELEMENT,
    EXTENT,
    LITERAL,
    NO_END,
    STRIDE,
    UNMARKED,
    UNWRITTEN,
    Block,
    Pointer,
    State,
    ghost_key,
    ghost_kind,
    key_offset,
    key_range,
    key_size,
)
from heapwright.semantics.symbolic import linear

#: With an element's number, the key in `State.derived` of when it was last written.
WRITTEN_AT: Final = "written at"
#: Likewise with any block's: the bound that its segment had on its size.
LEAST_SIZE: Final = "least size"
_MOST_KEPT: Final = 7
_MOST_REGISTERS: Final = 1 << 16
_MOST_OPEN: Final = 6
_NOTHING_KNOWN: Final[frozenset[Shape]] = frozenset([BLANK])


class RowFolder:
    def __init__(self, book: Predicates, folder: Folder, dimensions: int) -> None:
        self._book = book
        self._folder = folder
        self._no_counts = [Linear((), 0, True)] * dimensions

    def predicate(self, state: State, grammar: Grammar) -> int:
        """A new block for a segment. Its cells are not counted."""
        return state.add(PredicateInstance(grammar, state.allocated, (), self._no_counts))

    def uniform(self, state: State, row: Row, start: Linear, fill: int) -> Segment:
        """A segment of which each byte is this one, or is not known."""
        segment = Segment(start, row.new_element(state, fill))
        self._measure_numbers(state, row, segment)
        self._close(state, segment)
        return segment

    # Before the heap is folded

    def measure(self, state: State, rows: list[Row], holders: dict[int, int]) -> None:
        """Notes in each open element's segment what folding would lose."""
        held = _held_directly(state)
        for row in rows:
            for segment in row.segments:
                if is_element(state, segment) and segment.part not in held:
                    self._measure_pointers(state, row, segment, holders)
                    self._measure_numbers(state, row, segment)
            row.save(state)

    def _measure_numbers(self, state: State, row: Row, segment: Segment) -> None:
        block = state.blocks[segment.part]
        precision = self._folder.precision
        for key in precision.survey.number_keys(row.element) if precision.bounds_elements else []:
            value = block.cells.get(key)
            if block.fill >= 0 and not block.overlapping(key_offset(key), key_size(key)):
                value = int.from_bytes(bytes([block.fill]) * key_size(key), "little", signed=bool(key & 1))
            if isinstance(value, (int, Linear)) and key < MEASURED_KEYS:
                number = state.numbers.resolve(linear(value))
                low, high = state.numbers.range(number)
                if key_range(key)[0] <= low and high <= key_range(key)[1]:
                    segment.least[key] = segment.most[key] = number
                    if not row.element.is_aggregate:
                        block = state.writable(segment.part)
                        block.cells, block.fill = {}, UNWRITTEN
                    elif key in block.cells and (number.terms or number.computed):
                        state.writable(segment.part).cells[key] = None

    def _measure_pointers(self, state: State, row: Row, segment: Segment, holders: dict[int, int]) -> None:
        for key, value in list(state.blocks[segment.part].cells.items()):
            if not isinstance(value, Pointer):
                continue
            target = state.blocks[value.block]
            if not target.alive:
                _forget(state, segment.part, key)
            elif not 0 <= key < MEASURED_KEYS:
                continue
            elif value.bounds is None and _is_borrowed(state, row, value):
                _forget(state, segment.part, key)
                state.blocks[segment.part].cells[key] = LENT
                for other in rows_of(state, value.block):
                    if is_multiple(
                        state.numbers.resolve(linear(value.distance())).shifted(-other.base), other.stride
                    ):
                        state.blocks[segment.part].cells[ghost_key(STRIDE, key)] = other.stride
                        state.blocks[segment.part].cells[ghost_key(STRIDE, key + 1)] = other.base
                segment.borrowed[key] = value.block
                segment.least[key] = segment.most[key] = linear(value.distance())
            elif has_computed_size(target) and holders[value.block] == 1:
                size, old = linear(target.size), state.derived.get((LEAST_SIZE, value.block))
                if isinstance(old, Linear) and at_most(state, old, size):
                    segment.least[key] = old
                elif _is_sized_from_outside(state, target):
                    segment.least[key] = size

    # After it

    def drop_stale(self, state: State, rows: list[Row]) -> bool:
        """Forgets the pointers of elements whose targets have moved on, and tells whether there were any."""
        elements = [s.part for row in rows for s in row.segments if is_element(state, s)]
        elements.sort(key=lambda number: _written_at(state, number))
        has_dropped = False
        for number in elements:
            for key, value in list(state.blocks[number].cells.items()):
                if isinstance(value, Pointer) and _has_other_holder(state, number, value.block):
                    _forget(state, number, key)
                    has_dropped = True
        return has_dropped

    def fold(self, state: State, rows: list[Row]) -> None:
        holders = holders_of(state)
        for row in rows:
            for segment in row.segments:
                if is_element(state, segment) and _is_closed(state, segment.part, holders):
                    self._close(state, segment)
            self._merge(state, row)
            for index, segment in enumerate(row.segments[1:]):
                state.numbers.note_guard(row.segments[index].start.plus(segment.start, -1))
            _guard_pool(state, row)
            if len(row.segments) > 1:
                row.segments[-1].mark = _mark(
                    state, row, row.segments[-1].start, self._folder.precision.survey
                )
            row.save(state)

    def loose_rows(self, state: State, rows: list[Row]) -> list[Row]:
        """Those of arrays that have one holder, and that no variable points or counts towards."""
        pinned, holders = self._folder.pinned(state, False), holders_of(state)
        arrays = [row.number for row in rows]
        loose = [
            r for r in rows if r.number not in pinned and holders[r.number] == arrays.count(r.number) == 1
        ]
        current: list[int] = []
        for row in rows if loose else []:
            starts = [
                state.numbers.resolve(p) for _, p in _positions(state, row, self._folder.precision.survey)
            ]
            elements = [segment for segment in row.segments if is_element(state, segment)]
            current += [
                s.part for s in elements if any(span(state, s.start.plus(p, -1)) == (0, 0) for p in starts)
            ]
        near = closure(state.blocks, current)
        trie = self._folder.precision.trie
        return [
            r for r in loose if r.number not in near or (trie and state.blocks[r.number].type is trie.node)
        ]

    def _close(self, state: State, segment: Segment) -> None:
        block = state.writable(segment.part)
        if (
            sum([key_size(key) for key in block.cells if key >= 0]) == block.size
        ):  # The fill is then no matter.
            is_zero = all(
                isinstance(value, int) and not value for key, value in block.cells.items() if key >= 0
            )
            block.fill = 0 if is_zero else UNWRITTEN
        grammar = self._folder.closed(state, segment.part)
        segment.part = self.predicate(state, grammar)

    def _merge(self, state: State, row: Row) -> None:
        for segment in row.segments:
            if not is_element(state, segment) and not segment.least and _is_blank(_shapes(state, segment)):
                state.blocks.pop(segment.part, None)
                segment.part = -1
        marks: dict[Segment, bool] = {}
        while (index := self._next_merge(state, row, marks)) >= 0:
            index = self._spare(state, row, index)
            row.segments[index] = self._merged(state, row, row.segments[index], row.segments.pop(index + 1))
            marks = {s: is_marked for s, is_marked in marks.items() if s in row.segments}

    def _spare(self, state: State, row: Row, index: int) -> int:
        """Of two that are to merge, cuts off what the counter of a loop has yet to reach. Gives the first."""
        segments, survey = row.segments, self._folder.precision.survey
        if self._kind(state, row, segments[index]) == self._kind(state, row, segments[index + 1]):
            return index
        whole = _shapes(state, segments[index]) | _shapes(state, segments[index + 1])
        for place in (index + 1, index) if len(segments) <= _MOST_KEPT else ():
            segment = segments[place]
            if segment.part >= 0 and _shapes(state, segment) != whole:
                start, end = segment.start, segments[place + 1].start
                for position in _counted_positions(state, row, survey):
                    is_inside = at_most(state, start, position) and at_most(state, position, end)
                    if (
                        is_inside
                        and not at_most(state, end, position)
                        and not at_most(state, position, start)
                    ):
                        twin = segment.like(position, self.predicate(state, _grammar(state, segment)))
                        segments.insert(place + 1, twin)
                        return index + (place == index)
        return index

    def _next_merge(self, state: State, row: Row, marks: dict[Segment, bool]) -> int:
        """The first of two segments that should merge, or -1."""
        segments = row.segments
        pairs = [
            index
            for index in range(len(segments) - 1)
            if not is_element(state, segments[index]) and not is_element(state, segments[index + 1])
        ]
        kinds = [None if is_element(state, s) else self._kind(state, row, s) for s in segments]
        for index in pairs:
            if kinds[index] == kinds[index + 1] and (segments[index].part < 0) == (
                segments[index + 1].part < 0
            ):
                return index
        pairs = [index for index in pairs if index < len(segments) - 2]  # The last one stays blank.
        for index in pairs:
            one, other = segments[index], segments[index + 1]
            is_repeated = kinds[:-1].count(kinds[index]) + kinds[:-1].count(kinds[index + 1]) > 2
            if not _is_telling(state, one, other, is_repeated):
                if other not in marks:
                    marks[other] = _is_marked(state, row, other.start, self._folder.precision.survey)
                if not marks[other]:
                    return index
        return pairs[0] if pairs and len(segments) > _MOST_KEPT else -1

    def _kind(self, state: State, row: Row, segment: Segment) -> object:
        """Elements that are all -1 stay apart until the program begins to mark them."""
        is_blank = False
        for key, most in segment.most.items() if self._folder.precision.counts_marks else ():
            is_begun = state.blocks[row.number].cells.get(ghost_key(UNMARKED, key)) == -1
            is_blank = not is_begun and span(state, most) == span(state, segment.least[key]) == (-1, -1)
        return (
            _shapes(state, segment),
            frozenset(segment.most),
            frozenset(segment.borrowed.items()),
            is_blank,
        )

    def _merged(self, state: State, row: Row, one: Segment, other: Segment) -> Segment:
        shapes = _shapes(state, one) | _shapes(state, other)
        if min(one.part, other.part) < 0 and _is_blank(shapes):
            state.blocks.pop(max(one.part, other.part), None)
            return Segment(one.start, -1)
        one, other = [
            s if s.part >= 0 else self.uniform(state, row, s.start, UNWRITTEN) for s in (one, other)
        ]
        grammars = [_grammar(state, one), _grammar(state, other)]
        merged = Segment(one.start, self.predicate(state, self._book.union(grammars[0], grammars[1])))
        for key in one.least.keys() | other.least.keys():
            self._merge_measure(
                state, merged, key, [s for s in (one, other) if _is_measured(state, s, key, shapes)]
            )
        del state.blocks[one.part], state.blocks[other.part]
        return merged

    def _merge_measure(self, state: State, merged: Segment, key: int, sides: list[Segment]) -> None:
        if not sides or len({(key in s.least, key in s.most, s.borrowed.get(key)) for s in sides}) > 1:
            return
        first, last, numbers = sides[0], sides[-1], state.numbers
        if key in first.least:
            merged.least[key] = greater_of(
                numbers, first.least[key].times(-1), last.least[key].times(-1)
            ).times(-1)
        if key in first.most:
            merged.most[key] = greater_of(numbers, first.most[key], last.most[key])
        if key in first.borrowed:
            merged.borrowed[key] = first.borrowed[key]


def _guard_pool(state: State, row: Row) -> None:
    """Where elements point to each other, all pointers into the row are likely to stay within it."""
    own = [(s, key) for s in row.segments for key, number in s.borrowed.items() if number == row.number]
    values = (
        [
            *_values(state),
            *[v for b in state.blocks.values() if b.storage == ELEMENT for v in b.cells.values()],
        ]
        if own
        else []
    )
    positions = [linear(v.distance()) for v in values if isinstance(v, Pointer) and v.block == row.number]
    end = linear(state.blocks[row.number].size if row.end == NO_END else row.end)
    for position in positions + [segment.most[key] for segment, key in own if key in segment.most]:
        state.numbers.note_guard(state.numbers.resolve(position.plus(end, -1)).shifted(row.stride))


def check_open_elements(state: State, rows: list[Row]) -> None:
    for row in rows:
        if len([segment for segment in row.segments if is_element(state, segment)]) > _MOST_OPEN:
            reason = "the elements of an array share what they point to, in a way that no predicate fits"
            raise Unbounded(reason, where(state) if state.frames else None)


def all_rows(state: State) -> list[Row]:
    arrays = [number for number, block in state.blocks.items() if has_rows(block)]
    return [row for number in arrays for row in rows_of(state, number)]


def prune(state: State, rows: list[Row]) -> None:
    """Takes out the segments that surely have no element. What they own is not there, and so is no leak."""
    for row in rows:
        kept: list[Segment] = []
        for segment in row.segments:
            if kept and not is_element(state, kept[-1]) and at_most(state, segment.start, kept[-1].start):
                segment.start = kept[-1].start
                state.blocks.pop(kept.pop().part, None)
            kept.append(segment)
        row.segments = kept
        row.save(state)


def _grammar(state: State, segment: Segment) -> Grammar:
    instance = state.blocks[segment.part]
    assert isinstance(instance, PredicateInstance)
    return instance.grammar


def _shapes(state: State, segment: Segment) -> frozenset[Shape]:
    return _NOTHING_KNOWN if segment.part < 0 else _grammar(state, segment).shapes


def _has_pointers(shapes: frozenset[Shape]) -> bool:
    return any(min(shape) >= 0 for shape in shapes)


def _is_blank(shapes: frozenset[Shape]) -> bool:
    """Whether nothing would be lost if such elements were taken for unwritten ones."""
    return BLANK in shapes and not _has_pointers(shapes)


def _is_measured(state: State, segment: Segment, key: int, shapes: frozenset[Shape]) -> bool:
    """A measure of pointers says nothing of elements that have none at the key."""
    is_pointer = any(key in shape for shape in shapes)
    if not is_pointer:
        return True
    if any(key in shape for shape in _shapes(state, segment)):
        return True
    return key in segment.least


def _is_telling(state: State, one: Segment, other: Segment, is_repeated: bool) -> bool:
    """Whether the bound is worth keeping without a mark, like the end of the pointers before a NULL."""
    for full, rest in ((one, other), (other, one)):
        shapes, beside = _shapes(state, full), _shapes(state, rest)
        if rest.part < 0 and BLANK not in shapes and (_has_pointers(shapes) or not is_repeated):
            return True
        if rest.part < 0 and full.most:
            return not is_repeated
        if _has_pointers(shapes) and ZEROED not in shapes and beside == {ZEROED}:
            return not is_repeated
    return False


def _positions(state: State, row: Row, survey: Survey) -> list[tuple[int, Linear]]:
    """Where each number or pointer would stand in the row, and a name for it that does not vary."""
    named: list[tuple[int, object]] = []
    for block in state.blocks.values():
        for key, value in block.cells.items() if block.storage not in (LITERAL, ELEMENT) else ():
            if key in survey.counter_keys or (key >= 0 and isinstance(value, Pointer)):
                named.append((2 * key, value))
    named.sort(key=_name)
    for depth, frame in enumerate(state.frames):
        indices = survey.subscripts.get(frame.flow.function, 0)
        if frame is state.frames[-1] and frame.flow.function in survey.readers and _holds_lists(row):
            continue
        for register in frame.flow.function.registers:
            value = frame.registers[register.index]
            if value is not None and (isinstance(value, Pointer) or indices >> register.index & 1):
                number = linear(value) if isinstance(value, int) else value
                named.append((2 * (_MOST_REGISTERS * depth + register.index) + 1, number))
    found = []
    for name, value in named:
        if isinstance(value, Pointer) and value.block == row.number and value.index is not None:
            found.append((name, linear(value.distance())))
        elif isinstance(value, Linear):
            found.append((name, value.times(row.stride).shifted(row.base)))
    return found


def _counted_positions(state: State, row: Row, survey: Survey) -> list[Linear]:
    """Those of the variables that count, or walk along the array."""
    found = []
    for frame in state.frames:
        counters = survey.counters.get(frame.flow.function, 0) & survey.subscripts.get(frame.flow.function, 0)
        for index, value in enumerate(frame.registers):
            if isinstance(value, Pointer) and value.block == row.number and value.index is not None:
                found.append(linear(value.distance()))
            elif isinstance(value, Linear) and counters >> index & 1:
                found.append(value.times(row.stride).shifted(row.base))
    positions = [state.numbers.resolve(position) for position in found]
    return [position for position in positions if is_multiple(position.shifted(-row.base), row.stride)]


def _holds_lists(row: Row) -> bool:
    target = row.element.target
    return target is not None and any(field.type.target is target for field in target.fields)


def _name(named: tuple[int, object]) -> int:
    return named[0]


def _is_marked(state: State, row: Row, bound: Linear, survey: Survey) -> bool:
    """Whether an index, or a pointer into the array, stands at the bound or one element off."""
    least = -row.stride if survey.looks_behind else 0
    for _, position in _positions(state, row, survey):
        gap = state.numbers.resolve(bound.plus(position, -1))
        low, high = state.numbers.range_against(gap, least, row.stride)
        if low >= least and high <= row.stride:
            return True
    return False


def _mark(state: State, row: Row, bound: Linear, survey: Survey) -> int:
    """A row that ends at `kept` and one that ends at `count` must not be joined: neither would be known."""
    for name, position in _positions(state, row, survey):
        gap = state.numbers.resolve(bound.plus(position, -1))
        if not gap.terms and not gap.constant:
            return name
    return -1


def _forget(state: State, element: int, key: int) -> None:
    cells = state.writable(element).cells
    for ghost in [ghost for ghost in cells if ghost_kind(ghost) == EXTENT]:
        del cells[ghost]
    cells[key] = None


def _is_borrowed(state: State, row: Row, pointer: Pointer) -> bool:
    """Whether many elements are likely to point into this one block."""
    target = state.blocks[pointer.block]
    if target.storage == LITERAL:
        return pointer.index is not None
    if isinstance(target, PredicateInstance) or target.storage == ELEMENT:
        return False
    is_lent = any(pointer.block in segment.borrowed.values() for segment in row.segments)
    is_holder = row.number == pointer.block or row.number in targets(target)
    return target.storage != HEAP or pointer.index is not None or is_lent or is_holder


def _is_sized_from_outside(state: State, block: Block) -> bool:
    """A string of its own length is not. A row of a matrix is."""
    numbers = state.numbers
    size = numbers.resolve(linear(block.size))
    if any(f.first is not None and numbers.resolve(f.first).terms == size.terms for f in facts_of(block)):
        return False
    others = [numbers.resolve(value).terms for value in _values(state) if isinstance(value, Linear)]
    own = {symbol for symbol, _ in size.terms}
    return not own or any(symbol in own for terms in [*others, *numbers.facts] for symbol, _ in terms)


def _values(state: State) -> list[object]:
    values = [value for frame in state.frames for value in frame.registers]
    for block in state.blocks.values():
        values += [
            value
            for key, value in block.cells.items()
            if key >= 0 and block.storage not in (LITERAL, ELEMENT)
        ]
    return values


def _written_at(state: State, number: int) -> int:
    time = state.derived.get((WRITTEN_AT, number))
    return time if isinstance(time, int) else -1


def _has_other_holder(state: State, element: int, target: int) -> bool:
    """Whether another element points there, or a block on the heap that is not below the target."""
    if state.blocks[target].storage != HEAP:
        return False
    below = closure(state.blocks, [target])
    return any(
        number != element
        and number not in below
        and block.storage in (HEAP, ELEMENT)
        and (_is_node(block, target) or _is_linked_to(state, block, target))
        for number, block in state.blocks.items()
    )


def _is_node(block: Block, target: int) -> bool:
    """A cell that a variable points to may well be an iterator, which owns nothing."""
    return (isinstance(block, PredicateInstance) or block.storage == ELEMENT) and target in targets(block)


def _is_linked_to(state: State, block: Block, target: int) -> bool:
    """Whether it is the node before the target in a list."""
    other = state.blocks[target]
    size = other.grammar.size if isinstance(other, PredicateInstance) else other.size
    is_alike = block.type is not None and block.type.reaches_itself() and block.size == size
    return is_alike and target in targets(block)


def _held_directly(state: State) -> set[int]:
    """The blocks that the program has pointers to."""
    held = set(root_blocks(state))
    for block in state.blocks.values():
        if isinstance(block, PredicateInstance):
            held.update(block.arguments)
        else:
            held.update([v.block for key, v in block.cells.items() if key >= 0 and isinstance(v, Pointer)])
    return held


def holders_of(state: State) -> dict[int, int]:
    """How many pointers there are to each block."""
    counts: dict[int, int] = {}
    named = root_blocks(state)
    for number, block in state.blocks.items():
        if not isinstance(block, PredicateInstance):
            named += targets(block)
        elif number == block.root:
            named += block.arguments
    for number in named:
        counts[number] = counts.get(number, 0) + 1
    return counts


def _is_closed(state: State, element: int, holders: dict[int, int]) -> bool:
    """Whether only its row points to the element, and only the element to what it points to."""
    for value in state.blocks[element].cells.values():
        if isinstance(value, Pointer):
            target = state.blocks[value.block]
            is_own = (
                isinstance(target, PredicateInstance) and not target.arguments and holders[value.block] == 1
            )
            if (
                not (is_own or target.storage == LITERAL)
                or state.numbers.resolve(linear(value.distance())).terms
            ):
                return False
    return holders[element] == 1
