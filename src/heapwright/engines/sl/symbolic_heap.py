# compiled: sl
"""A folded state in canonical form: a skeleton, and details that can be joined.

The skeleton holds the cells, the variables, the constants, and where predicates stand. States with
one skeleton differ only in their grammars, in their numbers, and in which fields hold a closed
predicate rather than NULL.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final, TypeAlias

from heapwright.engines.sl.data import has_overflowed
from heapwright.engines.sl.folding import has_computed_size, is_array, is_fill
from heapwright.engines.sl.garbage import global_roots, root_blocks, targets
from heapwright.engines.sl.hulls import HullJoin
from heapwright.engines.sl.precision import Precision
from heapwright.engines.sl.predicates import PredicateInstance, Predicates
from heapwright.engines.sl.relations import Join, Slots
from heapwright.engines.sl.rules import Grammar, includes
from heapwright.engines.sl.sentinels import child_arguments, in_place_of, is_same, null_of
from heapwright.engines.sl.unfolding import REUSABLE
from heapwright.forms.commands import HEAP
from heapwright.numeric.linear import Linear
from heapwright.result import GaveUp
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import LITERAL, Block, Frame, Pointer, State, ghost_kind, key_range
from heapwright.semantics.symbolic import beyond

#: A node's number and the key of one of its cells; or -1 less a frame's depth, and a register.
Field: TypeAlias = tuple[int, int]

_LARGEST_INDEX: Final = 64
_LARGEST_OFFSET: Final = 1024
_LARGEST_HEADER: Final = 128
_ANY_NUMBER: Final = (-(1 << 128), 1 << 128)
_SLOT: Final = "slot"
_COUNTER: Final = "counter"


class Subtree:
    """A closed predicate in a field that is NULL in the skeleton."""

    def __init__(self, grammar: Grammar, offset: int, is_optional: bool) -> None:
        self.grammar = grammar
        self.offset = offset
        self.is_optional = is_optional


class SymbolicHeap:
    """`sample` is a state with this skeleton, and `order` lists its blocks as the skeleton numbers them."""

    def __init__(self, sample: State, order: list[int], globals: int, slots: Slots) -> None:
        self.sample = sample
        self.order = order
        self.globals = globals
        self.parts: dict[int, object] = sample.parts  #: a `Part` for each group of globals that is kept apart
        self.slots = slots
        self.skeleton: Hashable = None
        self.rounds = 0  #: the joins so far that changed its numbers
        self.is_superseded = False  #: it was a disjunct of an invariant, and has been widened
        self.grammars: dict[int, Grammar] = {}
        self.subtrees: dict[Field, Subtree] = {}
        self.cells: dict[int, dict[int, object]] = {}  #: each cell's values, as the skeleton has them
        self.registers: list[list[object]] = []  #: likewise for each frame, and last for `State.held`

    def size(self) -> int:
        """The blocks beside the globals."""
        return len([number for number in self.order if number >= self.globals])

    def fits(self, other: SymbolicHeap) -> bool:
        """Whether the two, which have one skeleton, can be joined."""
        for field, subtree in other.subtrees.items():
            own = self.subtrees.get(field)
            if own is not None and (
                own.offset != subtree.offset or own.grammar.signature != subtree.grammar.signature
            ):
                return False
        return self.parts is other.parts or self.parts.keys() == other.parts.keys()

    def includes(self, other: SymbolicHeap) -> bool:
        for node, grammar in self.grammars.items():
            if not includes(grammar, other.grammars[node]):
                return False
        for field, subtree in other.subtrees.items():
            own = self.subtrees.get(field)
            if (
                own is None
                or own.offset != subtree.offset
                or subtree.is_optional > own.is_optional
                or not includes(own.grammar, subtree.grammar)
            ):
                return False
        for field, subtree in self.subtrees.items():
            if not subtree.is_optional and field not in other.subtrees:
                return False
        return self.slots.includes(other.slots) and self._includes_parts(other)

    def _includes_parts(self, other: SymbolicHeap) -> bool:
        if self.parts is other.parts:
            return True
        for group, part in self.parts.items():
            theirs = other.parts.get(group)
            if part is not theirs and (theirs is None or not as_part(part).includes(as_part(theirs))):
                return False
        return len(self.parts) == len(other.parts)

    def join(self, other: SymbolicHeap, book: Predicates, precision: Precision, rounds: int) -> SymbolicHeap:
        slots, frames = self.slots, self.sample.frames
        is_between_heads = (
            bool(frames) and frames[-1].index > 0 and not frames[-1].flow.is_head[frames[-1].index]
        )
        if other is self or not slots.includes(other.slots):
            strides, is_object = sorted(precision.survey.strides)[:4], precision.joins_objects and not frames
            slots = (
                HullJoin(slots, other.slots, strides, not is_between_heads, is_object).slots
                if precision.has_segments
                else Join(slots, other.slots, rounds, precision).slots
            )
        joined = SymbolicHeap(self.sample, self.order, self.globals, slots)
        joined.parts = self.parts.copy() if self.parts is not other.parts else self.parts
        for group, part in other.parts.items() if self.parts is not other.parts else ():
            if part is not self.parts[group]:
                joined.parts[group] = as_part(self.parts[group]).join(as_part(part), book, precision)
        joined.skeleton, joined.cells, joined.registers = self.skeleton, self.cells, self.registers
        joined.rounds = rounds + (other is not self and slots is not self.slots)
        joined.grammars = {
            node: book.union(grammar, other.grammars[node]) for node, grammar in self.grammars.items()
        }
        for field, subtree in (self.subtrees | other.subtrees).items():
            one, two = self.subtrees.get(field), other.subtrees.get(field)
            is_optional = one is None or two is None or one.is_optional or two.is_optional
            grammar = subtree.grammar if one is None else book.union(one.grammar, subtree.grammar)
            joined.subtrees[field] = Subtree(grammar, subtree.offset, is_optional)
        return joined

    def state(self, dimensions: int) -> State:
        """A new state with this meaning."""
        sample, state = self.sample, State()
        state.numbers = self.slots.numbers.copy()
        state.has_lost, state.hides_pointer = sample.has_lost, sample.hides_pointer
        state.parts, state.allocated = self.parts, self.globals
        names = []  # of the nodes. A global keeps its own.
        for old in self.order:
            names.append(old if old < self.globals else state.allocated)
            state.allocated += old >= self.globals
        numbers = dict(zip(self.order, names, strict=True))
        rows = [
            [self._value(value, (-1 - depth, index), names) for index, value in enumerate(row)]
            for depth, row in enumerate(self.registers)
        ]
        state.held = tuple(rows[-1])
        for depth, frame in enumerate(sample.frames):
            state.frames.append(
                Frame(frame.flow, frame.index, rows[depth], tuple([numbers[n] for n in frame.allocas]))
            )
        for node, old in enumerate(self.order):
            block = sample.blocks[old]
            if block.storage == LITERAL:
                state.blocks[names[node]] = block
            elif not isinstance(block, PredicateInstance):
                state.blocks[names[node]] = self._block(state, node, block, names)
            elif block.root == old:
                arguments = tuple([numbers[n] for n in block.arguments])
                counts = self._counts(node, dimensions)
                PredicateInstance(self.grammars[node], names[node], arguments, counts).enter(state.blocks)
        for field, subtree in self.subtrees.items():
            holder = names[field[0]] if field[0] >= 0 else -1
            sentinel = null_of(state.blocks[holder]) if holder >= 0 else None
            arguments = child_arguments(subtree.grammar.signature, holder, sentinel.block if sentinel else -1)
            instance = PredicateInstance(
                subtree.grammar, state.allocated, arguments, self._counts(field, dimensions)
            )
            instance.is_optional = subtree.is_optional
            pointer = Pointer(state.add(instance), subtree.offset)
            if field[0] < 0:
                rows[-1 - field[0]][field[1]] = pointer
            else:
                state.blocks[names[field[0]]].put(field[1], pointer)
        return state

    def _counts(self, where: object, dimensions: int) -> list[Linear]:
        return [self.slots.value(("count", where, index)) for index in range(dimensions)]

    def _block(self, state: State, node: int, sample: Block, names: list[int]) -> Block:
        size = self.slots.values.get(("size", node))
        block = Block(sample.size if size is None else size, sample.storage, sample.origin)
        block.alive, block.fill, block.died, block.owner = sample.alive, sample.fill, sample.died, state.token
        block.type = sample.type
        for key, value in self.cells[node].items():
            block.put(key, self._value(value, (node, key), names))
        return block

    def _value(self, value: object, place: Field, names: list[int]) -> object:
        if isinstance(value, tuple):
            return (
                Pointer(names[value[0]], 0, self.slots.values[place], value[2])
                if value[1] is None
                else Pointer(names[value[0]], value[1], None, value[2])
            )
        return self.slots.values[place] if value is _SLOT or value is _COUNTER else value


class Part:
    """The cases in which some globals may be, whatever the rest of the state is. See `parts.py`."""

    def __init__(self, cases: list[SymbolicHeap]) -> None:
        self.cases = cases

    def includes(self, other: Part) -> bool:
        return all(self._covers(case) for case in other.cases)

    def _covers(self, case: SymbolicHeap) -> bool:
        return any(
            own is case or (own.skeleton == case.skeleton and own.includes(case)) for own in self.cases
        )

    def join(self, other: Part, book: Predicates, precision: Precision) -> Part:
        cases = self.cases.copy()
        for new in [case for case in other.cases if not self._covers(case)]:
            alike = [
                index for index, old in enumerate(cases) if old.skeleton == new.skeleton and old.fits(new)
            ]
            if alike:
                cases[alike[0]] = cases[alike[0]].join(new, book, precision, cases[alike[0]].rounds)
            else:
                cases.append(new)
        return self if cases == self.cases else Part(cases)


def as_part(value: object) -> Part:
    assert isinstance(value, Part)
    return value


class Canonical:
    """Reads a folded state into a `SymbolicHeap`. The state must not be changed afterwards."""

    def __init__(
        self, state: State, globals: int, precision: Precision, most_cells: list[int], pointer_size: int
    ) -> None:
        self._state = state
        self._precision = precision
        self._most_cells = most_cells
        self._sizes = (0, (1 << 8 * pointer_size - 1) - 1)
        self._pointer_code = 2 * pointer_size
        self._order = sorted(global_roots(state, globals))
        self._numbers = {number: node for node, number in enumerate(self._order)}
        self._references: dict[int, int] = {}
        self._totals = [Linear((), 0, True) for _ in most_cells]
        self.heap = SymbolicHeap(state, self._order, globals, Slots(state.numbers))
        for number, block in state.blocks.items():
            if not isinstance(block, PredicateInstance) or block.root == number:
                for target in targets(block):
                    self._references[target] = self._references.get(target, 0) + 1
        for number in root_blocks(state):
            self._references[number] = self._references.get(number, 0) + 2
        parts = self._read_roots()
        done = 0
        while done < len(self._order):
            parts.append(self._read_node(done))
            done += 1
        parts.append(tuple([(node, number) for node, number in enumerate(self._order) if number < globals]))
        self.heap.skeleton = tuple(parts)
        for index, total in enumerate(self._totals):
            self.heap.slots.add(("total", index), total, (0, most_cells[index]))
        self._settle_slots()

    def _read_roots(self) -> list[object]:
        state = self._state
        parts: list[object] = [state.has_lost]
        for depth, frame in enumerate(state.frames):
            function = frame.flow.function
            indices = self._precision.survey.indices.get(function, 0)
            counters = self._precision.survey.counters.get(function, 0) if self._precision.has_segments else 0
            row: list[object] = [None] * len(frame.registers)
            for index, value in enumerate(frame.registers):
                if isinstance(value, Pointer) and self._is_whole_variable((-1 - depth, index), value):
                    row[index] = 0
                elif value is not None:
                    type = function.registers[index].type
                    is_index = indices >> index & 1 and not self._precision.has_segments
                    exact = _LARGEST_INDEX if is_index else self._precision.exact_up_to
                    if isinstance(value, int) and counters >> index & 1:
                        value = Linear((), value, True)
                    row[index] = self._value(value, (-1 - depth, index), (type.lowest, type.highest), exact)
            self.heap.registers.append(row)
            parts.append(
                (frame.flow.code[frame.index], tuple(row), tuple([self._number(n) for n in frame.allocas]))
            )
        depth = len(state.frames)
        held = [
            self._value(value, (-1 - depth, index), _ANY_NUMBER, 0) for index, value in enumerate(state.held)
        ]
        self.heap.registers.append(held)
        parts.append(tuple(held))
        return parts

    def _number(self, block: int) -> int:
        number = self._numbers.get(block)
        if number is None:
            number = self._numbers[block] = len(self._order)
            self._order.append(block)
        return number

    def _value(self, value: object, place: Field, limits: tuple[int, int], exact_up_to: int) -> object:
        if isinstance(value, Pointer):
            offset = value.offset
            size = self._state.blocks[value.block].size
            index = Linear((), 0) if value.index is None else self._state.numbers.resolve(value.index)
            offset += index.constant
            farthest = _LARGEST_OFFSET if isinstance(size, int) else 0 if value.index else 16
            if self._precision.has_segments:
                farthest = -1 if value.index else max(farthest, _LARGEST_HEADER)
            if not index.terms and abs(offset) <= farthest:
                return (self._number(value.block), offset, value.bounds)
            self.heap.slots.add(
                place, Linear(index.terms, offset, True), (-self._sizes[1] - 1, self._sizes[1])
            )
            return (self._number(value.block), None, value.bounds)
        if not isinstance(value, Linear):
            return value
        value = self._state.numbers.resolve(value)
        if not value.terms and (not value.computed or abs(value.constant) < exact_up_to):
            return value.constant
        if value.computed and limits[0] < 0 and limits is not _ANY_NUMBER:
            low, high = self._state.numbers.range_against(value, limits[0], limits[1])
            if low < limits[0] or high > limits[1]:  # It may be what an overflow yields.
                limits = beyond((limits[1].bit_length() + 1) // 8)
        self.heap.slots.add(place, value, limits)
        return _COUNTER if value.computed or self._precision.has_segments else _SLOT

    def _read_node(self, node: int) -> object:
        number = self._order[node]
        block = self._state.blocks[number]
        if isinstance(block, PredicateInstance):
            if number != block.root:
                return self._number(block.root)
            if block.is_optional:
                raise GaveUp("a pointer that may be NULL is kept where the analysis cannot follow it")
            self.heap.grammars[node] = block.grammar
            self._count(node, block)
            arguments = tuple([self._number(argument) for argument in block.arguments])
            return (block.grammar.signature, arguments, block.grammar.shapes)
        if block.storage == LITERAL:
            return block.size
        cells = self.heap.cells[node] = {}
        if not block.alive:
            return (block.storage, block.died == REUSABLE, self._size(node, block))
        keeps_data = self._precision.keeps_data or block.storage != HEAP
        for key in sorted(block.cells):
            value = block.cells[key]
            if isinstance(value, Pointer) and self._is_subtree((node, key), value, number):
                value = 0
            elif (
                isinstance(value, Linear)
                and not keeps_data
                and ghost_kind(key) < 0
                and not has_overflowed(self._state.numbers, value, key)
                and (value.computed or self._state.numbers.resolve(value).terms)
            ):
                value = None
            elif isinstance(value, int) and self._varies(number, block, key):
                value = Linear((), value, True)
            value = self._value(
                value, (node, key), key_range(key) if key >= 0 else _ANY_NUMBER, self._precision.exact_up_to
            )
            if key < 0 or not is_fill(block, value):
                cells[key] = value
        for index, size in enumerate(self._precision.counted):
            self._totals[index] = self._totals[index].shifted(
                int(block.size == size and block.storage == HEAP and index not in self._precision.marks)
            )
        return (block.storage, self._size(node, block), block.fill, block.type, tuple(cells.items()))

    def _varies(self, number: int, block: Block, key: int) -> bool:
        if not self._precision.has_segments:
            return False
        varying = self._precision.survey.varying
        return (number, key) in varying or (block.type is not None and (block.type, key) in varying)

    def _size(self, node: int, block: Block) -> object:
        size = block.size
        if isinstance(size, int):
            is_varying = has_computed_size(block) if self._precision.has_segments else is_array(block)
            if not (is_varying and self._precision.keeps_data):
                return size
            size = Linear((), size)
        self.heap.slots.add(
            ("size", node),
            Linear(size.terms, size.constant, True),
            (0, min(self._sizes[1], self._precision.largest_block)),
        )
        return _SLOT

    def _is_subtree(self, field: Field, pointer: Pointer, holder: int) -> bool:
        instance = self._state.blocks[pointer.block]
        if (
            not isinstance(instance, PredicateInstance)
            or instance.root != pointer.block
            or (self._precision.is_finest and not instance.is_optional)
        ):
            return False
        # A predicate names its own root, so the holder's is the second reference.
        if self._references[pointer.block] != 2 or field[1] & 63 != self._pointer_code or field[1] < 0:
            return False
        block, measure = self._state.blocks[holder], self._precision.measure
        sentinel = null_of(block) if measure is not None and field[1] in measure.keys(block.type) else None
        is_closed = len(instance.arguments) <= 1 + (sentinel is not None) and is_same(
            in_place_of(instance), sentinel
        )
        return (
            is_closed
            and instance.arguments
            == child_arguments(instance.grammar.signature, holder, sentinel.block if sentinel else -1)
            and self._take_subtree(field, pointer, instance)
        )

    def _is_whole_variable(self, field: Field, pointer: Pointer) -> bool:
        instance = self._state.blocks[pointer.block]
        if (
            not self._precision.joins_variables
            or not isinstance(instance, PredicateInstance)
            or instance.arguments
        ):
            return False
        # A variable counts as two references.
        return self._references[pointer.block] == 3 and self._take_subtree(field, pointer, instance)

    def _take_subtree(self, field: Field, pointer: Pointer, instance: PredicateInstance) -> bool:
        if pointer.index is not None or pointer.bounds is not None:
            return False
        self.heap.subtrees[field] = Subtree(instance.grammar, pointer.offset, instance.is_optional)
        self._count(field, instance)
        return True

    def _count(self, where: object, instance: PredicateInstance) -> None:
        for index, count in enumerate(instance.counts):
            self.heap.slots.add(
                ("count", where, index),
                Linear(count.terms, count.constant, True),
                (0, self._most_cells[index]),
            )
            self._totals[index] = self._totals[index].plus(count)

    def _settle_slots(self) -> None:
        """Tells the constraints what types guarantee, so that inclusion can rely on it."""
        slots = self.heap.slots
        numbers = slots.numbers
        for place, value in slots.values.items():
            low, high = slots.limits[place]
            least, most = numbers.range_against(numbers.resolve(value), low, high)
            if (least < low or most > high or least == most) and not numbers.assume(value, low, high):
                raise Infeasible
        if numbers.solved:
            slots.values = {place: numbers.resolve(value) for place, value in slots.values.items()}
