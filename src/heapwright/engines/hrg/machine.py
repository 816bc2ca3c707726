# compiled: hrg
"""The shared interpreter on hypergraphs: concretise whenever needed, abstract whenever possible.

`State.held[0]` is a mask of the shapes of `requires` that have lost a cell, and `State.depth` says
whether the run has taken a step since it was last abstracted.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, TypeVar

from heapwright.analysis.stops import Unbounded
from heapwright.analysis.task import Alarm
from heapwright.budget import Budget
from heapwright.engines.hrg.abstraction import Abstractor
from heapwright.engines.hrg.concretisation import Concretiser
from heapwright.engines.hrg.configurations import Configuration
from heapwright.engines.hrg.derivation import Diverges
from heapwright.engines.hrg.grammar import Rule
from heapwright.engines.hrg.labelling import FAMILY, ORIGIN, REUSED, WRITTEN, Labeller
from heapwright.engines.hrg.palette import UNORDERED
from heapwright.engines.hrg.reachability import Reach, named_by, nodes_in, roots_of
from heapwright.engines.hrg.rewriting import FOLDED, HYPEREDGE, hyperedge_at
from heapwright.forms.commands import HEAP, Allocate, Branch, Call, Store
from heapwright.forms.expressions import Choice
from heapwright.forms.program import Program
from heapwright.forms.types import Type
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import Infeasible, where
from heapwright.semantics.memory import Frame, Pointer, State, key_offset, key_size
from heapwright.semantics.symbolic import Symbolic, refuse_bounds

T = TypeVar("T")

#: After so many case splits a run is abstracted at the next join, and not only at the next loop head.
_MOST_FORKS: Final = 6
_MOST_FURTHER_FORKS: Final = 3  #: from such a join on, since more splits are likely to follow
_MOST_FOLDED: Final = 8
_DEEPEST_RECURSION: Final = 12


class Precision:
    def __init__(self, is_exact: bool, most_unnamed: int, most_nodes: int) -> None:
        self.is_exact = is_exact  #: nothing is folded, and small numbers are kept apart
        self.most_unnamed = most_unnamed  #: concrete cells to which no variable points, in one state
        self.most_nodes = most_nodes  #: in all states together


class Outcome:
    """Where the runs from one state stop: at an abstraction, at the return, or at an `abort` or `exit`."""

    def __init__(self) -> None:
        self.arrived: list[State] = []
        self.returned: list[State] = []  #: with the result last in `held`
        self.stopped: list[State] = []


class Machine(Symbolic):
    def __init__(
        self, program: Program, labeller: Labeller, rules: list[Rule], precision: Precision, budget: Budget
    ) -> None:
        super().__init__(program, budget)
        self.labeller = labeller
        self.watched = 0  #: registers of the first frame that count even when they are dead
        self.observer: Callable[[State], None] | None = None  #: called before each command of that frame
        self.finds_leaks = True
        self.families: dict[Type, int] = {}
        self.abstractor = Abstractor(rules, labeller)
        self.concretiser = Concretiser(labeller)
        self.precision = precision
        self._outcome = Outcome()
        self._most_forks = _MOST_FORKS

    # Runs

    def run(self, start: State) -> Outcome:
        self._outcome = Outcome()
        frame = start.frames[-1]
        self._most_forks = (
            _MOST_FURTHER_FORKS if frame.index and not frame.flow.is_head[frame.index] else _MOST_FORKS
        )
        self.pending = [start]
        while self.pending:
            state = self.pending.pop()
            try:
                self._follow(state)
            except Infeasible:
                self.budget.spend()
            except Fault as fault:
                raise Alarm(fault.id, where(state)) from None
        return self._outcome

    def _follow(self, state: State) -> None:
        steps = 0
        while True:
            frame = state.frames[-1]
            if state.depth and frame.flow.is_join[frame.index]:
                self.budget.spend(steps)
                steps = 0
                if frame.flow.is_head[frame.index] or state.forks > self._most_forks:
                    self._outcome.arrived.append(state)
                    return
            if self.observer is not None and len(state.frames) == 1:
                self.observer(state)
            steps += 1
            if not self.step(state):
                self.budget.spend(steps)
                return
            state.depth = 1

    def cases(self, start: State, question: Callable[[State], T]) -> list[tuple[State, T]]:
        """Splits a copy of the state until the question has one answer in each case."""
        answers: list[tuple[State, T]] = []
        waiting, self.pending = self.pending, [start.copy()]
        while self.pending:
            state = self.pending.pop()
            self.budget.spend()
            try:
                answers.append((state, question(state)))
            except Infeasible:
                continue
        self.pending = waiting
        return answers

    def fork(self, state: State) -> State:
        state.forks += 1
        return state.copy()

    def note(self, state: State, kind: str, values: tuple[object, ...]) -> None:
        """No run of this engine is replayed, so none needs a history."""

    def choose(self, state: State, command: Branch, choice: Choice) -> bool:
        state.depth = 1
        return super().choose(state, command, choice)

    def allocation_fails(self, state: State, command: Allocate) -> bool:
        state.depth = 1
        return super().allocation_fails(state, command)

    def call(self, state: State, command: Call) -> bool:
        if len(state.frames) > _DEEPEST_RECURSION:
            flow = state.frames[-1].flow
            if sum([frame.flow is flow for frame in state.frames]) > _DEEPEST_RECURSION:
                raise Unbounded("recursion of unbounded depth is beyond the `hrg` engine", where(state))
        return super().call(state, command)

    def finish(self, state: State, result: object) -> None:
        state.held = (*state.held, result)
        self._outcome.returned.append(state)

    def stop(self, state: State) -> None:
        self.check_end(state)
        self._outcome.stopped.append(state)

    def check_end(self, state: State) -> None:
        if self.finds_leaks:
            super().stop(state)

    def lost_block(self, state: State) -> int:
        reach = Reach(state, roots_of(state, self.globals, state.root_masks(True)))
        return [*reach.lost(), -1][0] if reach.is_exact else reach.nodes[-1]

    # Concretisation

    def concretise(self, state: State, address: object) -> None:
        """If it is a folded node, the run ends here and its cases take the same step again."""
        if isinstance(address, Pointer) and state.blocks[address.block].fill == FOLDED:
            cases = self.concretiser.concretise(state, address.block)
            self.budget.spend(2 * len(cases))
            for case in cases:
                case.forks += len(cases) > 1
            self.pending += cases
            raise Infeasible

    def checked(self, state: State, address: object, offset: int, size: object, verb: str) -> Pointer:
        self.concretise(state, address)
        pointer = super().checked(state, address, offset, size, verb)
        if verb == "writes" and (self.labeller.orders or self.labeller.old_numbers):
            if pointer.index is None and isinstance(size, int):
                self._touch(state, pointer.block, pointer.offset + offset, size)
            else:
                self._touch(state, pointer.block, 0, 1 << 60)
        return pointer

    def store(self, state: State, pointer: Pointer, offset: int, type: Type, value: object) -> None:
        """The first struct as which a cell is written gives it its family, since `malloc` may be wrapped."""
        refuse_bounds(value)
        super().store(state, pointer, offset, type, value)
        frame, block = state.frames[-1], state.writable(pointer.block)
        command = frame.flow.code[frame.index]
        owner = command.owner if isinstance(command, Store) else None
        if owner is not None and owner in self.families and block.storage == HEAP and not pointer.offset:
            block.cells.setdefault(FAMILY, self.families[owner])

    def heap_block(self, state: State, address: object) -> int:
        self.concretise(state, address)
        return super().heap_block(state, address)

    def _touch(self, state: State, node: int, start: int, size: int) -> None:
        """Forgets the labels that a write may falsify."""
        written = state.blocks[node].cells.get(WRITTEN, 0)
        assert isinstance(written, int)
        for index, key in enumerate(self.labeller.old_numbers):
            if start - key_size(key) < key_offset(key) < start + size:
                written |= 1 << index
                state.writable(node).cells[WRITTEN] = written
        if any(start - key_size(key) < key_offset(key) < start + size for _, key in self.labeller.orders):
            for root in list(state.blocks):
                edge = hyperedge_at(state.blocks[root])
                if edge is not None and node in nodes_in(edge.tentacles):
                    patterns = self.labeller.palette.changed(edge.patterns, UNORDERED)
                    state.writable(root).cells[HYPEREDGE] = edge.with_patterns(patterns)

    # Lifetimes

    def free(self, state: State, number: int) -> None:
        self._touch(state, number, 0, 1 << 60)
        self.record_loss(state, number)
        super().free(state, number)

    def record_loss(self, state: State, node: int) -> None:
        lost = state.held[0]
        assert isinstance(lost, int)
        for origin in self.origins(state, node):
            lost |= 1 << origin if origin >= 0 else 0
        state.held = (lost, *state.held[1:])

    def origins(self, state: State, node: int) -> set[int]:
        """Of the node's cell, or of all cells of the hyperedge whose root it is. -1 is for a new cell."""
        block, palette = state.blocks[node], self.labeller.palette
        edge = hyperedge_at(block)
        if edge is not None:
            tables = [dict(palette.colours[colour].data) for colour in palette.colours_in(edge.patterns)]
        else:
            tables = [] if block.fill == FOLDED else [block.cells]
        found = [table.get(ORIGIN) for table in tables]
        return {origin if isinstance(origin, int) else -1 for origin in found}

    def allocate(self, state: State, frame: Frame, command: Allocate) -> object:
        address = super().allocate(state, frame, command)
        for node in list(state.blocks):
            if not state.blocks[node].alive and REUSED not in state.blocks[node].cells:
                state.writable(node).cells[REUSED] = 1
        return address

    def may_follow(self, state: State, ended: int, later: int) -> bool:
        """Concretisation numbers nodes anew, so their numbers say nothing of their age."""
        return REUSED in state.blocks[ended].cells

    # Abstraction

    def abstracted(self, state: State) -> Configuration:
        state.frames = [frame.copy() for frame in state.frames]
        live = state.root_masks(False)
        live[0] |= self.watched
        roots = roots_of(state, self.globals, live)
        named = named_by(state, roots)
        reach = Reach(state, roots)
        self._drop_dead_variables(state, live, reach)
        self._drop_garbage(state, reach)
        roots = roots_of(state, self.globals, [-1] * len(live))
        if not self.precision.is_exact:
            self.abstractor.abstract(state, reach.nodes, roots, named, self.budget)
        reach = Reach(state, roots)
        if len(reach.nodes) < len(state.blocks):
            state.blocks = {node: state.blocks[node] for node in reach.nodes}
        if len(reach.nodes) > self.precision.most_unnamed:
            self._check_size(state, named)
        self.budget.spend(2 + len(reach.nodes))
        return Configuration(state, reach, self.labeller.regions)

    def _check_size(self, state: State, named: set[int]) -> None:
        unnamed = [node for node in state.live_heap() if node not in named]
        cells = [node for node in unnamed if state.blocks[node].fill != FOLDED]
        limit = self.precision.most_unnamed
        if len(cells) > limit or len(state.blocks) - len(cells) > _MOST_FOLDED + limit + 2 * len(named):
            raise Diverges(state)

    def _drop_dead_variables(self, state: State, live: list[int], reach: Reach) -> None:
        """One stays if it keeps a block from being a leak. Dropping the others can only add leaks."""
        counts = self.finds_leaks and self.checks.leaks
        for depth, frame in enumerate(state.frames):
            for index, value in enumerate(frame.registers):
                if value is None or live[depth] >> index & 1:
                    continue
                is_root = counts and frame.flow.variables >> index & 1 and isinstance(value, Pointer)
                nodes = [node for node in nodes_in([value]) if is_root and state.blocks[node].alive]
                if nodes and (self.precision.is_exact or nodes[0] not in reach.numbers):
                    reach.extend(nodes)
                else:
                    frame.registers[index] = None

    def _drop_garbage(self, state: State, reach: Reach) -> None:
        lost = reach.lost()
        if lost or not reach.is_exact:
            if self.finds_leaks and self.checks.leaks:
                raise Alarm("leak", where(state))
            state.has_lost = state.has_lost or (bool(lost) and self.checks.cleanup)
            for node in lost:
                self.record_loss(state, node)
        if len(reach.nodes) < len(state.blocks):
            state.blocks = {node: state.blocks[node] for node in reach.nodes}
