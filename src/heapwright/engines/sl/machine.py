# compiled: sl
"""The commands on states with predicates. A register that is read points to a cell, or to a live root."""

from __future__ import annotations

from typing import Final

from heapwright.analysis.stops import Unbounded
from heapwright.budget import Budget
from heapwright.engines.sl.data import labelled_link
from heapwright.engines.sl.folding import Folder, has_computed_size
from heapwright.engines.sl.forgetting import forget_idle, forget_literals, forget_numbers
from heapwright.engines.sl.garbage import Collector
from heapwright.engines.sl.heights import Heights
from heapwright.engines.sl.parts import Parts
from heapwright.engines.sl.precision import Precision
from heapwright.engines.sl.predicates import PredicateInstance, Predicates
from heapwright.engines.sl.rewritten_links import RewrittenLinks
from heapwright.engines.sl.sharing import Sharing
from heapwright.engines.sl.spanning import Orientation
from heapwright.engines.sl.survey import holds_pointer
from heapwright.engines.sl.symbolic_heap import Canonical, Part, SymbolicHeap
from heapwright.engines.sl.unfolding import REUSABLE, Unfolder, most_cells
from heapwright.forms.commands import STATIC, Access, Allocate, Load
from heapwright.forms.expressions import Expression, FunctionAddress, Global, Register, compute
from heapwright.forms.program import Function, Program
from heapwright.forms.types import BOOL, BYTE, STRUCT, VOID, Type
from heapwright.numeric.lattice import is_multiple
from heapwright.numeric.linear import Linear
from heapwright.numeric.polyhedra import Polyhedron
from heapwright.numeric.simplex import Effort
from heapwright.result import GaveUp
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import Infeasible, where
from heapwright.semantics.memory import (
    GIVEN,
    LITERAL,
    NO_END,
    UNWRITTEN,
    Block,
    Frame,
    Pointer,
    State,
    key_of,
    key_offset,
    key_size,
    keys_overlap,
)
from heapwright.semantics.symbolic import Symbolic, linear

#: An index or a size with more values than this is not followed value by value.
_MOST_CASES: Final = 300
_MOST_BLOCKS: Final = 150
_FEW_CASES: Final = 4
_SMALL_ARRAY: Final = 32


class Machine(Symbolic):
    def __init__(
        self, program: Program, budget: Budget, precision: Precision, orientation: Orientation
    ) -> None:
        super().__init__(program, budget)
        self.precision = precision
        self.follows_overflow = True
        self.notes_guards = precision.has_segments
        self.effort = Effort()
        self.most_blocks = _MOST_BLOCKS  #: in a folded state, beside the globals
        self.book = Predicates()
        ghost = self.ghost = self.globals  # One more global holds the extremes.
        self.globals += 1
        self.collector = Collector(self.book, self.globals)
        self.folder = Folder(self.book, precision, orientation, program.pointer_size, ghost)
        self.unfolder = Unfolder(self.book, precision, program, ghost)
        self.heights: Heights | None = None
        if precision.measure is not None:
            most_nodes = most_cells(program, precision.measure.node.size)
            structs = [precision.measure.node, *precision.survey.structs.values()]
            self.heights = self.folder.heights = self.unfolder.heights = Heights(
                self.book, precision.measure, orientation, structs, most_nodes
            )
        self._rewritten = RewrittenLinks(orientation)
        self.sharing: Sharing | None = None
        if precision.counters:
            most = most_cells(program, program.pointer_size)
            self.sharing = Sharing(
                self.book, self.folder, self.unfolder, self.collector, precision.counters, ghost, most
            )
            self.unfolder.share_cases = self.sharing.cases
        self.parts = Parts(precision.survey.groups if precision.keeps_apart else [], self.globals)

    def use(self, precision: Precision) -> None:
        """It must agree with the first in what a state consists of."""
        self.precision = self.folder.precision = precision

    def boot(self, function: Function | None = None) -> State:
        state = super().boot(function)
        state.add(Block(0, STATIC))
        if self.precision.has_segments:
            state.numbers = Polyhedron(self.effort)
        self.unfolder.literals.update(
            {n: block for n, block in state.blocks.items() if block.storage == LITERAL}
        )
        return state

    def evaluate(self, state: State, expression: Expression) -> object:
        if isinstance(expression, Global) and expression.index not in state.blocks:
            if expression.text is None:
                self._split(self.parts.cases(state, expression.index))
            state.blocks[expression.index] = self.unfolder.literals[expression.index]
        return super().evaluate(state, expression)

    def abstract(self, state: State) -> SymbolicHeap:
        if self.heights is not None:
            forget_literals(state)
            self.collect(state)
            self.heights.prepare(state)
        if self.precision.forgets_back_links:
            self._rewritten.forget(state)
        self.collect(state)
        if not self.precision.keeps_constants:
            forget_numbers(state, self.precision.survey)
        if self.precision.has_segments:
            forget_idle(state)
        if self.heights is not None:
            self.heights.write(state, self.folder.pinned(state))
        self.fold(state)
        facts, work = len(state.numbers.facts), self.book.take_work() + self.effort.take()
        self.budget.spend(4 + 2 * len(state.blocks) + facts * (4 + facts // 16) + work)
        if self.precision.keeps_apart:
            self._keep_apart(state)
        return self.canonical(state)

    def fold(self, state: State) -> None:
        if self.sharing is None:
            self.folder.fold(state)
        else:
            self.sharing.fold(state)

    def read(self, state: State) -> bool:
        """Makes a folded state ready to run. Gives False if it stands for no heap."""
        return (self.heights is None or self.heights.read(state)) and (
            self.sharing is None or self.sharing.read(state)
        )

    def _keep_apart(self, state: State) -> None:
        parts: dict[int, object] = {}
        for group, own in self.parts.split_off(state).items():
            heap = self.canonical(own)
            self.check_size(heap, state)
            parts[group] = Part([heap.join(heap, self.book, self.precision, 0)])
        state.parts = state.parts | parts if parts else state.parts
        self.budget.spend(len(state.parts) // 32 + 4 * len(parts))

    def check_size(self, heap: SymbolicHeap, state: State) -> None:
        if heap.size() > self.most_blocks:
            position = where(state) if state.frames else None
            raise Unbounded("the heap here grows in a shape for which no predicate was found", position)

    def canonical(self, state: State) -> SymbolicHeap:
        return Canonical(
            state, self.globals, self.precision, self.unfolder.most_cells, self.program.pointer_size
        ).heap

    def _settle(self, state: State) -> None:
        if self.sharing is not None:
            self.sharing.hold_shared(state)
        if self.precision.counted and not self.unfolder.settle(state):
            raise Infeasible

    def stop(self, state: State) -> None:
        self._settle(state)
        super().stop(state)

    def collect(self, state: State) -> None:
        self._settle(state)
        if self.collector.collect(state, self.checks.leaks, self.precision.is_finest):
            sharing, lost = self.sharing, self.collector.lost
            if self.checks.leaks or (sharing and any(sharing.is_involved(state, block) for block in lost)):
                raise Fault("leak", "a block may be lost")
            # Garbage is no fault here. A contract minds only the loss of cells of its input.
            minds = self.monitor is not None and any(map(self._has_input, self.collector.lost))
            state.has_lost = state.has_lost or self.checks.cleanup or minds

    def _has_input(self, block: Block) -> bool:
        from heapwright.engines.sl.contracts.ghosts import ORIGIN

        if not isinstance(block, PredicateInstance):
            return ORIGIN in block.cells
        return any(ORIGIN in dict(self.book.rules[id].content.data) for id in block.grammar.rule_ids())

    def note(self, state: State, kind: str, values: tuple[object, ...]) -> None:
        """No run is replayed from here, so no history is kept."""

    def lost_block(self, state: State) -> int:
        return 0 if self.collector.collect(state, True, False) else -1

    # Materialisation

    def step(self, state: State) -> bool:
        if self.precision.joins_variables:
            frame = state.frames[-1]
            used = frame.flow.used[frame.index]
            while used:
                index = used.bit_length() - 1
                used ^= 1 << index
                self.loaded(state, frame.registers[index])
        return (self.heights is not None and self._reads_height(state, self.heights)) or super().step(state)

    def _reads_height(self, state: State, heights: Heights) -> bool:
        frame = state.frames[-1]
        load = frame.flow.code[frame.index]
        if self.monitor is not None or not isinstance(load, Load) or not isinstance(load.address, Register):
            return False
        address = frame.registers[load.address.index]
        if not isinstance(address, Pointer) or address.index is not None or address.bounds is not None:
            return False
        block = state.blocks[address.block]
        if not isinstance(block, PredicateInstance) or block.root != address.block or block.is_optional:
            return False
        height = heights.stored_height(state, block, key_of(address.offset + load.offset, load.type))
        if height is not None:
            self.resume(state, height)
        return height is not None

    def loaded(self, state: State, value: object) -> object:
        if isinstance(value, Pointer):
            self.expose(state, value.block, self.heights is not None)
        return value

    def materialise_variables(self, state: State) -> None:
        """The nodes of a balanced tree are unfolded late, but before a fold, which needs them as cells."""
        for depth, live in enumerate(state.root_masks(False) if self.heights is not None else []):
            for index, value in enumerate(state.frames[depth].registers):
                if isinstance(value, Pointer) and live >> index & 1:
                    self.materialise(state, value.block)

    def expose(self, state: State, number: int, is_lazy: bool = False) -> None:
        """Makes the block one that a register may point to."""
        block = state.blocks[number]
        if isinstance(block, PredicateInstance):
            if (self.precision.keeps_data and not is_lazy) or (
                number == block.root and self.book.may_start_dead(block.grammar)
            ):
                self.materialise(state, number)
            elif number != block.root or block.is_optional:
                self._split(self.unfolder.openings(state, block, number))

    def materialise(self, state: State, number: int) -> None:
        if isinstance(state.blocks[number], PredicateInstance):
            self._split(self.unfolder.cases(state, number))

    def _split(self, cases: list[State]) -> None:
        """The cases take the place of the state, and run its command again."""
        for case in cases:
            case.forks += len(cases) > 1
        self.budget.spend(2 * len(cases))
        self.pending += cases
        raise Infeasible

    def checked(self, state: State, address: object, offset: int, size: object, verb: str) -> Pointer:
        if isinstance(address, Pointer):
            self.materialise(state, address.block)
        return super().checked(state, address, offset, size, verb)

    def cell(self, state: State, number: int) -> Block:
        self.materialise(state, number)
        return state.blocks[number]

    def heap_block(self, state: State, address: object) -> int:
        if isinstance(address, Pointer):
            self.materialise(state, address.block)
        return super().heap_block(state, address)

    def free(self, state: State, number: int) -> None:
        if self.sharing is not None:
            self.sharing.check_free(state, number)
        super().free(state, number)

    # Addresses

    def allocate(self, state: State, frame: Frame, command: Allocate) -> object:
        address = super().allocate(state, frame, command)
        if isinstance(address, Pointer):
            self.open_to_reuse(state)
            self._learn_type(state, address, command.content)
        return address

    def open_to_reuse(self, state: State) -> None:
        for number, block in list(state.blocks.items()):
            if not block.alive and block.died != REUSABLE:
                state.writable(number).died = REUSABLE

    def may_follow(self, state: State, ended: int, later: int) -> bool:
        block = state.blocks[ended]
        return not block.alive and block.died == REUSABLE

    # Numbers

    def calculate(self, state: State, operator: str, left: object, right: object, type: Type) -> object:
        if isinstance(left, int) and isinstance(right, int):
            return Linear((), type.wrap(compute(operator, left, right)), True)
        return super().calculate(state, operator, left, right, type)

    def operate(self, state: State, operator: str, left: object, right: object, type: Type) -> object:
        result = super().operate(state, operator, left, right, type)
        if (
            isinstance(result, Pointer)
            and type.target is not None
            and self.is_table(state, result, type.target)
        ):
            return result.at(self.position_of(state, result))
        return result

    def computed(self, number: int) -> object:
        return Linear((), number, True)

    def misalignment(self, state: State, number: int, alignment: int, modulus: int) -> object:
        about = ("misalignment", number, modulus)
        if about not in state.derived:
            state.derived[about] = self.symbol(state, 0, modulus // alignment - 1, True).times(alignment)
        return state.derived[about]

    def constant(self, number: int, computed: bool) -> object:
        return Linear((), number, True) if computed else number

    def should_split(self, value: Linear) -> bool:
        return self.precision.keeps_data and (len(value.terms) == 1 or value.computed)

    def _cases(self, state: State, number: object) -> int:
        value = self.number(state, number)
        low, high = state.numbers.range(value)
        return (high - low) // min([abs(factor) for _, factor in value.terms], default=1) + 1

    def pin(self, state: State, number: object) -> int:
        if self._cases(state, number) > _MOST_CASES:
            raise GaveUp("an array of pointers with an unbounded index or size is not modelled", where(state))
        return super().pin(state, number)

    # Arrays of numbers: with an index that has many values, only the bounds are checked.

    def _is_vague(self, state: State, pointer: Pointer, size: object) -> bool:
        """Whether a range is known so roughly that it is better not to follow each case."""
        block = state.blocks[pointer.block]
        cases = self._cases(state, pointer.distance()) * self._cases(state, size)
        return cases > (1 if has_computed_size(block) else _FEW_CASES) and not self.reaches_addresses(
            state, pointer, size
        )

    def _is_walked(self, pointer: Pointer) -> bool:
        """Whether a write here is likely to be one of many, whose cells would tell ever new states apart."""
        return self.precision.has_segments and pointer.index is not None

    def _reach(self, state: State, pointer: Pointer, size: object) -> tuple[int, int]:
        """The bytes that an access may touch."""
        start = self.number(state, pointer.distance())
        low = max(state.numbers.range(start)[0], 0)
        high = state.numbers.range(start.plus(self.number(state, size)))[1]
        bounds = pointer.bounds
        return (low, high) if bounds is None else (max(low, bounds.low), min(high, bounds.high))

    def reaches_addresses(self, state: State, pointer: Pointer, size: object) -> bool:
        low, high = self._reach(state, pointer, size)
        return any(
            isinstance(value, (Pointer, FunctionAddress))
            and key >= 0
            and low - key_size(key) < key_offset(key) < high
            for key, value in state.blocks[pointer.block].cells.items()
        )

    def blur(self, state: State, pointer: Pointer, size: object) -> None:
        """Forgets the content of a range. An array of numbers is forgotten as a whole."""
        self._drop_labels(state, pointer.block, -1)
        block = state.writable(pointer.block)
        low, high = self._reach(state, pointer, size)
        is_bare = pointer.bounds is None and block.type is None and not _holds_addresses(block)
        if is_bare and not self.precision.has_segments:
            low, high = 0, NO_END
        if low > 0 or high < state.numbers.range(self.number(state, block.size))[1]:
            if block.fill == 0 and isinstance(block.size, int):
                self._spell_zeros(block, low, high)
            block.cells = {
                key: value
                for key, value in block.cells.items()
                if key < 0 or not low - key_size(key) < key_offset(key) < high
            }
        else:
            block.cells = {key: value for key, value in block.cells.items() if key < 0}
        block.fill = UNWRITTEN

    def _spell_zeros(self, block: Block, low: int, high: int) -> None:
        """Gives cells to the zeros outside the range, before the block's fill is given up."""
        origin = block.origin.content if isinstance(block.origin, Allocate) else None
        type = block.type or origin
        for key in (
            self.precision.survey.member_keys(type) if type is not None and type.size == block.size else []
        ):
            is_outside = not low - key_size(key) < key_offset(key) < high
            if is_outside and not block.overlapping(key_offset(key), key_size(key)):
                block.put(key, 0)

    def load(self, state: State, pointer: Pointer, offset: int, type: Type) -> object:
        block = state.blocks[pointer.block]
        if self._is_walked(pointer) and not self.reaches_addresses(state, pointer.moved(offset), type.size):
            return self._any_element(state, pointer.moved(offset), type)
        is_empty = pointer.index is not None and all(key < 0 for key in block.cells)
        is_blank = is_empty and self._is_bulk_data(state, pointer.moved(offset), type)
        if is_blank or (
            pointer.index is not None and self._is_vague(state, pointer.moved(offset), type.size)
        ):
            if block.fill == 0 and is_empty:
                return 0
            return self.fresh(state, type)
        return super().load(state, pointer, offset, type)

    def _any_element(self, state: State, pointer: Pointer, type: Type) -> object:
        """Of an array of numbers, with no case split. In a table of constants it has their range."""
        block, (low, high) = state.blocks[pointer.block], self._reach(state, pointer, type.size)
        keys = block.overlapping(low, high - low)
        if high - low == type.size and (keys or block.fill != UNWRITTEN):
            return super().load(state, Pointer(pointer.block, low), 0, type)
        values = [self.known(state, block.cells[key]) for key in keys]
        numbers = [type.wrap(value) for value in values if value is not None]
        is_full = len(keys) * type.size == high - low
        is_aligned = is_multiple(self.number(state, pointer.distance()), type.size) and all(
            key_size(key) == type.size and key_offset(key) % type.size == 0 for key in keys
        )
        if (
            len(numbers) < len(keys)
            or (keys and not is_aligned)
            or not (is_full or block.fill == 0)
            or type is BOOL
        ):
            return self.fresh(state, type)
        numbers += [] if is_full and keys else [0]
        return (
            numbers[0]
            if min(numbers) == max(numbers)
            else self.symbol(state, min(numbers), max(numbers), False)
        )

    def store(self, state: State, pointer: Pointer, offset: int, type: Type, value: object) -> None:
        command = state.frames[-1].flow.code[state.frames[-1].index]
        self._learn_type(state, pointer, command.owner if isinstance(command, Access) else None)
        if isinstance(value, (int, Linear)) and self._is_bulk_data(state, pointer.moved(offset), type):
            self.blur(state, pointer.moved(offset), type.size)
        else:
            super().store(state, pointer, offset, type, value)

    def _is_bulk_data(self, state: State, pointer: Pointer, type: Type) -> bool:
        """Whether this is an element of an array of numbers that is not kept cell by cell."""
        block = state.blocks[pointer.block]
        if pointer.index is None or self.is_table(state, pointer, type):
            return False
        is_large = has_computed_size(block) or (isinstance(block.size, int) and block.size > _SMALL_ARRAY)
        is_large = is_large and not self.precision.exact_up_to and not state.frames[-1].flow.function.is_model
        if is_large or self.precision.has_segments:
            return not self.reaches_addresses(state, pointer, type.size)
        return self._is_vague(state, pointer, type.size)

    def is_table(self, state: State, pointer: Pointer, element: Type) -> bool:
        """Whether this is an element of a small array of pointers, each of which is a case of its own."""
        is_payload = element.target is not None and element.target.kind == VOID
        if pointer.index is None or is_payload or not holds_pointer(element):
            return False
        return (
            isinstance(state.blocks[pointer.block].size, int)
            and self._cases(state, pointer.index) <= _MOST_CASES
        )

    def _learn_type(self, state: State, address: object, type: Type | None) -> None:
        """Cells of different types never share a rule, even if they look alike."""
        if isinstance(address, Pointer) and type is not None and type.kind == STRUCT:
            block = state.blocks[address.block]
            if block.type is None and isinstance(block.size, int) and type.size == block.size > 0:
                state.writable(address.block).type = type

    def resume(self, state: State, result: object) -> None:
        target = state.frames[-1].flow.code[state.frames[-1].index].target
        self._learn_type(state, result, None if target is None else target.type.target)
        super().resume(state, result)

    def fill(self, state: State, target: Pointer, byte: object, size: object) -> None:
        block = state.blocks[target.block]
        if isinstance(byte, int) and self._covers(state, block, size):
            self.blur(state, target.within(None), size)
            state.writable(target.block).fill = byte & 255
        elif (
            (self._is_walked(target) and not self.reaches_addresses(state, target, size))
            or self._is_vague(state, target, size)
            or self._cases(state, self.as_number(state, byte, BYTE)) > _FEW_CASES
        ):
            self.blur(state, target, size)
        else:
            super().fill(state, target, byte, size)
            self._drop_labels(state, target.block, -1)

    def _covers(self, state: State, block: Block, size: object) -> bool:
        return state.numbers.range(self.number(state, linear(size).plus(linear(block.size), -1))) == (0, 0)

    def copies_vaguely(self, state: State, target: Pointer, source: Pointer, size: object) -> bool:
        if state.blocks[source.block].storage == GIVEN:
            return True
        is_vague = (
            self._is_walked(target)
            or self._is_vague(state, target, size)
            or self._is_vague(state, source, size)
        )
        header = self._header(state, target, source, size) if is_vague else 0
        rest = self.minus(state, size, header) if header else size
        return is_vague and not any(
            self.reaches_addresses(state, end.moved(header), rest) for end in (target, source)
        )

    def _header(self, state: State, target: Pointer, source: Pointer, size: object) -> int:
        """Of a copy of unknown size: so many bytes are surely in it, and hold more than characters."""
        if not self.precision.has_segments or target.index or source.index or target.block == source.block:
            return 0
        least = state.numbers.range(self.number(state, size))[0]
        keys = state.blocks[source.block].overlapping(source.offset, least)
        ends = [key_offset(key) + key_size(key) - source.offset for key in keys if key_size(key) > 1]
        return max([end for end in ends if end <= least], default=0)

    def copy(self, state: State, target: Pointer, source: Pointer, size: object) -> None:
        if self.copies_vaguely(state, target, source, size):
            header = self._header(state, target, source, size)
            self.blur(state, target, size)
            if not header:
                return
            size = header
        for value in state.blocks[source.block].cells.values():
            if isinstance(value, Pointer):
                below = state.blocks[value.block]
                if isinstance(below, PredicateInstance) and below.is_optional:
                    self.materialise(state, value.block)
        for value in list(state.blocks[source.block].cells.values()) if self.sharing is not None else ():
            if isinstance(value, Pointer) and self.sharing is not None:
                self.expose(state, value.block)
                self.sharing.check_link(state, target.block, value.block)
        super().copy(state, target, source, size)
        self._drop_labels(state, target.block, -1)

    # Labels

    def write(self, state: State, number: int, key: int, value: object) -> None:
        if self.precision.ordered:
            self._drop_labels(state, number, key)
        if self.sharing is not None and isinstance(value, Pointer):
            self.sharing.check_link(state, number, value.block)
        super().write(state, number, key, value)

    def _drop_labels(self, state: State, number: int, written: int) -> None:
        """Forgets what a write to this key, or for -1 to any key, makes untrue."""
        if not self.precision.ordered:
            return
        is_key = written < 0 or any(keys_overlap(written, key) for key in self.precision.ordered)
        for key in list(state.blocks[number].cells):
            link = labelled_link(key)
            if link >= 0 and (is_key or keys_overlap(written, link)):
                del state.writable(number).cells[key]
        if is_key:
            self.drop_labels_into(state, number)

    def drop_labels_into(self, state: State, number: int) -> None:
        for holder, block in list(state.blocks.items()):
            if isinstance(block, PredicateInstance):
                if holder == block.root and number in block.arguments:
                    plain = PredicateInstance(
                        self.book.without_outer_labels(block.grammar), holder, block.arguments, block.counts
                    )
                    plain.is_optional = block.is_optional
                    plain.enter(state.blocks)
                continue
            for key in list(block.cells):
                target = block.cells.get(labelled_link(key)) if labelled_link(key) >= 0 else None
                if isinstance(target, Pointer) and target.block == number:
                    del state.writable(holder).cells[key]


def _holds_addresses(block: Block) -> bool:
    return any(isinstance(value, (Pointer, FunctionAddress)) for value in block.cells.values())
