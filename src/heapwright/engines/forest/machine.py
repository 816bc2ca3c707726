# compiled: forest
"""The image of a forest: runs commands up to the next loop head, and folds the states that arrive.

Before a command touches a cell, the transition at the top of its tree is isolated and its box
unfolded, in one case for each transition. The shared interpreter then works on that cell. A register
never points below the top of a tree.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from heapwright.analysis.task import Alarm, Task
from heapwright.budget import UNLIMITED, Budget
from heapwright.engines.forest.alphabet import Alphabet
from heapwright.engines.forest.boxes import Component, Transition, synthetic_origin
from heapwright.engines.forest.constants import Constants
from heapwright.engines.forest.forests import UNREUSED, Forest, Normaliser
from heapwright.engines.forest.ghosts import ENTRY, unchanged_offset
from heapwright.engines.forest.orders import Orders, Relations
from heapwright.engines.forest.pieces import new_names, place_cell, place_tree, tree_at
from heapwright.engines.forest.stack import Stack
from heapwright.engines.forest.surgery import Outcome, Surgeon
from heapwright.engines.forest.tables import Tables, is_slot, move_back
from heapwright.forms.commands import HEAP, Access, Allocate, Branch, Call, Command
from heapwright.forms.expressions import Choice, FunctionAddress
from heapwright.forms.flow import Flow, recursive_functions
from heapwright.forms.program import Function
from heapwright.forms.types import Field, Type
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import Infeasible, where
from heapwright.semantics.memory import Block, Frame, Pointer, State
from heapwright.semantics.symbolic import Symbolic, refuse_bounds

#: A run that has made no choice passes so many loop heads before it is folded.
_UNFOLDED_HEADS: Final = 300
#: A run that has made more choices is folded at any join, so that paths do not multiply.
_MOST_FORKS: Final = 14
_WIDEST_INDEX: Final = 1 << 10


class Machine(Symbolic):
    def __init__(self, task: Task, alphabet: Alphabet, budget: Budget) -> None:
        super().__init__(task.program, budget)
        self.task = task
        self.alphabet = alphabet
        self.constants = Constants(task.program, alphabet.precision)
        self.surgeon = Surgeon(alphabet, self.constants.dangling, budget)
        self.normaliser = Normaliser(task.program, alphabet, self.constants, self.surgeon)
        self.orders: Orders | None = None
        self.inputs: Callable[[], list[State]] | None = None  #: under a contract
        self.returned: list[State] = []  #: under a contract; each holds its result last
        self._recursive = recursive_functions(task.program)
        self._stack = Stack(self.size_type, alphabet.precision.dead_variables)
        self._tables = Tables(self.normaliser.reader)
        self.passed: list[Forest] | None = None  #: if wanted, the states at loop heads that were not folded
        self._statics: dict[int, Block] = self.boot(task.function).blocks
        self._origins: dict[Type, Allocate] = {}

    def follow(self, orders: list[tuple[Type, int, int]]) -> None:
        """Labels these links, each given as its struct, its offset and its key's. A struct has one key."""
        keys: dict[Type, Field] = {}
        links: dict[Type, list[Field]] = {}
        for owner, link, key in orders:
            fields = {field.offset: field for field in owner.scalars()}
            if link in fields and key in fields and keys.setdefault(owner, fields[key]).offset == key:
                links.setdefault(owner, []).append(fields[link])
        self.orders = Orders(self.normaliser.reader, keys, links) if keys else None

    def origin(self, type: Type) -> Allocate:
        """Stands for the allocation of a block whose type is known only from its use."""
        if type not in self._origins:
            self._origins[type] = synthetic_origin(type, HEAP)
        return self._origins[type]

    def initial_states(self) -> list[State]:
        return [self.boot(self.task.function)] if self.inputs is None else self.inputs()

    def states_of(self, forest: Forest) -> list[State]:
        """One state, unless its relations cannot hold."""
        state = forest.state(self._statics)
        return [state] if self.orders is None or self.orders.assume(state, forest.relations) else []

    def post(self, forest: Forest | None) -> list[Forest]:
        """Where the runs from a forest, or from the start, are next folded. Raises `Alarm` at a fault."""
        self.pending = (
            self.initial_states() if forest is None else self.states_of(forest) if forest.control else []
        )
        self.returned = []
        arrived: list[Forest] = []
        while self.pending:
            state = self.pending.pop()
            try:
                if self._run(state) or self.returned:
                    self.returned = []
                    self._fold(state, arrived)
            except Infeasible:
                pass
            except Fault as fault:
                raise self.alarm(state, fault) from None
        return arrived

    def alarm(self, state: State, fault: Fault) -> Alarm:
        return Alarm(fault.id, where(state) if state.frames else self.task.function.position)

    def _run(self, state: State) -> bool:
        heads = 0
        while self.advance(state):
            frame = state.frames[-1]
            if frame.flow.is_head[frame.index]:
                heads += 1
                if state.forks or heads > _UNFOLDED_HEADS:
                    return True
                if self.passed is not None:
                    self._fold(state.copy(), self.passed)
            elif state.forks > _MOST_FORKS:
                return True
        return False

    def _fold(self, state: State, arrived: list[Forest]) -> None:
        count = len(self.pending)
        self.pending.append(state)
        while len(self.pending) > count:
            state = self.pending.pop()
            self.budget.spend(10 + 2 * len(state.blocks))
            try:
                self._pin_indices(state)
            except Infeasible:
                continue
            if self.inputs is None:
                self._tables.scatter(state)
            relations: Relations = {}
            if self.orders is not None:
                relations = self.orders.relations(state)
                self.orders.label(state)
            for forest in self.normaliser.forests(state):
                forest.relations = relations
                arrived.append(forest)

    def _pin_indices(self, state: State) -> None:
        """A box has constant offsets, so there is one case for each element that a pointer may select."""
        if not state.numbers.symbols:
            return
        for depth, live in enumerate(state.root_masks(False)):
            for index, value in enumerate(state.frames[depth].registers):
                if isinstance(value, Pointer) and value.index is not None and live >> index & 1:
                    pinned = self._pinned(state, value)
                    state.frames[depth] = state.frames[depth].copy()
                    state.frames[depth].registers[index] = pinned
        for name, block in list(state.blocks.items()):
            for key, value in list(block.cells.items()):
                if isinstance(value, Pointer) and value.index is not None:
                    pinned = self._pinned(state, value)
                    state.writable(name).put(key, pinned)

    def _pinned(self, state: State, pointer: Pointer) -> Pointer:
        low, high = state.numbers.range(self.number(state, pointer.distance()))
        return pointer if high - low > _WIDEST_INDEX else pointer.at(self.position_of(state, pointer))

    # Unfolding

    def isolate(self, state: State, name: int) -> None:
        """Makes the cell the top of a tree."""
        tree = tree_at(state, name)
        if tree is not None and tree.names[0] != name:
            outcomes = self.surgeon.cut(tree.language, tree.names.index(name))
            for outcome in outcomes[1:]:
                self.pending.append(self.fork(state))
                self.place_cut(self.pending[-1], tree, outcome)
            self.place_cut(state, tree, outcomes[0])

    def place_cut(self, state: State, tree: Component, outcome: Outcome) -> int:
        """Gives the top of the lower part."""
        lower = outcome.lower
        assert lower is not None
        names = new_names(state, tree.names, max(max(lower.names) + 1 - len(tree.names), 0))
        place_tree(state, outcome.tree.renamed(names))
        place_tree(state, lower.renamed(names))
        return names[lower.names[0]]

    def unfold(self, state: State, name: int) -> None:
        """Makes the cell a block."""
        if tree_at(state, name) is None:
            return
        self.isolate(state, name)
        tree = tree_at(state, name)
        assert tree is not None
        transitions = tree.language.transitions
        self.budget.spend(2 * len(transitions))
        for transition in transitions[1:]:
            other = self.fork(state)
            if self._place_top(other, tree, transition):
                self.pending.append(other)
        if not self._place_top(state, tree, transitions[0]):
            raise Infeasible

    def _place_top(self, state: State, tree: Component, transition: Transition) -> bool:
        box = transition.rule.box
        names = new_names(state, tree.names, box.size - box.ports)
        for index, child in enumerate(transition.children):
            place_tree(state, Component(child, tuple([names[name] for name in box.wirings[index]])))
        place_cell(state, names[0], box.cell, [names[name] for name in box.targets])
        return self.orders is None or self.orders.unfolded(state, names[0])

    # What the interpreter leaves open

    def checked(self, state: State, address: object, offset: int, size: object, verb: str) -> Pointer:
        if isinstance(address, Pointer):
            self.unfold(state, address.block)
        pointer = super().checked(state, address, offset, size, verb)
        if self._tables.are_in_use:
            self._gather(state, pointer, offset, size)
        if verb == "writes" and (self.orders is not None or self.inputs is not None):
            self._before_write(state, pointer, offset, size)
        return pointer

    def _gather(self, state: State, pointer: Pointer, offset: int, size: object) -> None:
        """Moves back the elements of a table that an access touches."""
        block = state.blocks[pointer.block]
        if any(is_slot(state, value) for value in block.cells.values()):
            for key in block.overlapping(self.position_of(state, pointer) + offset, self.pin(state, size)):
                slot = block.cells[key]
                if isinstance(slot, Pointer) and is_slot(state, slot):
                    self.unfold(state, slot.block)
                    move_back(state, pointer.block, key, slot.block)

    def _before_write(self, state: State, pointer: Pointer, offset: int, size: object) -> None:
        is_known = isinstance(size, int) and pointer.index is None
        start, length = (pointer.offset + offset, self.pin(state, size)) if is_known else (0, UNLIMITED)
        if self.orders is not None:
            self.orders.before_write(state, pointer.block, start, length)
        for key, width in list(state.blocks[pointer.block].cells.items()):
            field = unchanged_offset(key)
            if field >= 0 and isinstance(width, int) and start - width < field < start + length:
                del state.writable(pointer.block).cells[key]

    def store(self, state: State, pointer: Pointer, offset: int, type: Type, value: object) -> None:
        """A block from a wrapper of `malloc` takes the type as which it is first written."""
        refuse_bounds(value)
        super().store(state, pointer, offset, type, value)
        block = state.blocks[pointer.block]
        if isinstance(block.origin, Allocate) and block.origin.content is None and pointer.offset == 0:
            access = state.frames[-1].flow.code[state.frames[-1].index]
            if isinstance(access, Access) and access.owner is not None and access.owner.size == block.size:
                block.origin = self.origin(access.owner)

    def finish(self, state: State, result: object) -> None:
        if self.inputs is None:
            self.stop(state)
        else:
            state.held = (*state.held, result)
            self.returned.append(state)

    def heap_block(self, state: State, address: object) -> int:
        if isinstance(address, Pointer):
            self.unfold(state, address.block)
        return super().heap_block(state, address)

    def loaded(self, state: State, value: object) -> object:
        if isinstance(value, Pointer):
            self.isolate(state, value.block)
        return value

    def free(self, state: State, number: int) -> None:
        self.unfold(state, number)
        state.has_lost = state.has_lost or ENTRY in state.blocks[number].cells
        state.end(number)
        state.blocks[number].died = UNREUSED

    def allocate(self, state: State, frame: Frame, command: Allocate) -> object:
        pointer = super().allocate(state, frame, command)
        if isinstance(pointer, Pointer):
            for name in [name for name, block in state.blocks.items() if block.died == UNREUSED]:
                state.writable(name).died = pointer.block - 1
        return pointer

    def lost_block(self, state: State) -> int:
        return self.normaliser.lost_block(state)

    def stop(self, state: State) -> None:
        if self.checks.cleanup:
            # A placeholder tells only the storage of its tree's top.
            state.has_lost = state.has_lost or any(p.has_heap() for p in self.normaliser.reader.pieces(state))
        super().stop(state)

    def flow(self, function: Function) -> Flow:
        """Recursion is a loop through the entry of a function, and another through the returns into it."""
        flow = super().flow(function)
        if function.name in self._recursive and not flow.is_head[0]:
            calls = [
                command for command in function.code if isinstance(command, Call) and self._recurs(command)
            ]
            for index in [0, *[call.next for call in calls if call.next >= 0]]:
                flow.is_head[index] = flow.is_join[index] = True
        return flow

    def _recurs(self, call: Call) -> bool:
        return not isinstance(call.callee, FunctionAddress) or call.callee.name in self._recursive

    def call(self, state: State, command: Call) -> bool:
        super().call(state, command)
        if all(frame.flow.function.name in self._recursive for frame in state.frames[-2:]):
            self._stack.spill(state)
        return True

    def leave(self, state: State, result: object) -> bool:
        caller = self._stack.caller(state)
        if caller >= 0:
            self.unfold(state, caller)
            for value in list(state.blocks[caller].cells.values()):
                self.loaded(state, value)
            self._stack.restore(state, caller)
        return super().leave(state, result)

    def choose(self, state: State, command: Branch, choice: Choice) -> bool:
        return self._either_way(state, command)

    def allocation_fails(self, state: State, command: Allocate) -> bool:
        return self._either_way(state, command)

    def _either_way(self, state: State, command: Command) -> bool:
        """The other case runs the command again, as after any split, so that it misses no loop head."""
        if state.derived.pop(command, None):
            return True
        self.pending.append(self.fork(state))
        self.pending[-1].derived[command] = True
        return False

    def note(self, state: State, kind: str, values: tuple[object, ...]) -> None:
        """No run is replayed, so none needs a history."""
