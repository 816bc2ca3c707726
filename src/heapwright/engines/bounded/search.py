# compiled: heap
"""The search: all runs in order of their number of choices, and between them a few very long ones.

States that repeat are merged, so the queue runs empty when the program has finitely many. The long
runs are the probes of `probes.py`.
"""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush
from typing import Final

from heapwright.budget import UNLIMITED, Budget, OutOfSteps, OutOfTime
from heapwright.engines.bounded.probes import Probe
from heapwright.engines.bounded.tables import runs_of
from heapwright.forms.commands import ALLOCA, LARGEST_LOCAL, STACK, Allocate, Branch, Call, Command, Stop
from heapwright.forms.expressions import Choice
from heapwright.forms.program import Program
from heapwright.forms.types import Type
from heapwright.numeric.linear import Linear
from heapwright.result import GaveUp, Position
from heapwright.semantics import symbolic
from heapwright.semantics.access import Fault
from heapwright.semantics.counterexample import Confirmer, Counterexample
from heapwright.semantics.fingerprint import Fingerprint
from heapwright.semantics.interpreter import DEEPEST_STACK, Infeasible, is_in_endless_loop, where
from heapwright.semantics.memory import Block, Event, Frame, Pointer, State
from heapwright.semantics.recursion import RecursionWatch, has_doubtful_depth
from heapwright.semantics.symbolic import Symbolic
from heapwright.semantics.witness import ENDLESS, events_of

#: A run that makes no choice is compared with earlier states after so many joins, or more if it is large.
_UNCOMPARED_JOINS: Final = 200
_MOST_STATES: Final = 150_000
_MOST_ENDINGS: Final = 6
_MOST_CYCLES: Final = 20
_STEPS_FOR_A_CYCLE: Final = 20_000
_PAGE: Final = 4096


class Search(Symbolic):
    def __init__(self, program: Program, budget: Budget, confirmer: Confirmer) -> None:
        super().__init__(program, budget.share(UNLIMITED))
        self.confirmer = confirmer
        self.monitor = confirmer.monitor
        self.found: Counterexample | None = None
        self.doubt = ""  #: why an empty queue is no proof
        self.states = 0
        self.depth = 0  #: every run with fewer choices has been followed
        self._queue: list[tuple[int, int, State]] = []
        self._seen: dict[object, object] = {}  # each with the history that led to it
        self._met: set[Branch] = set()
        self._is_exact = False
        self._probe = Probe(program)
        self._sample: Callable[[int], Counterexample | None] | None = None
        self._watch = RecursionWatch(program)
        self.follows_overflow = self.keeps_fragments = True
        self.endings: list[Event | None] = []  #: the histories of the first runs that came to a proper end
        self.has_all_endings = True  #: none was left out of those, nor hidden by a merge
        self._seems_endless = False  #: a state has come again in a loop that has no end of its own
        self._merged: dict[object, list[Event | None]] = {}  # by a state's history, those of its repeats
        self.stack_doubt = ""  #: why the stack may overflow, which no prover looks for
        self.has_dead_end = False  #: a run was cut off although all its allocations succeeded
        self._has_begun = False
        self._cycles_tried = 0

    def initial_states(self) -> list[State]:
        return [self.start()]

    @property
    def is_exhausted(self) -> bool:
        return self._has_begun and not self._queue

    @property
    def is_single_run(self) -> bool:
        """Whether the program has made no choice so far."""
        return len(self._queue) == 1 and self._queue[0][2].choices == 0

    @property
    def goes_on(self) -> bool:
        """Whether some run never ends. Two ways to one state make no cycle, which a whole search can tell."""
        is_decided = self.is_exhausted and not self.endings
        return self._seems_endless and (not is_decided or _has_cycle(self._merged))

    @property
    def is_proof(self) -> bool:
        is_safe = self.is_exhausted and not self.doubt
        return is_safe and not (self.checks.termination and _has_cycle(self._merged))

    def spent(self) -> int:
        return UNLIMITED - self.budget.steps

    def widen(self, steps: int) -> None:
        """Goes on with the exhaustive search for about so many steps."""
        if not self._has_begun:
            self._restart()
        limit = self.spent() + steps
        while self._queue and self.found is None and self.spent() < limit and len(self._seen) < _MOST_STATES:
            self.depth, _, state = heappop(self._queue)
            was_exact = self._is_exact
            if self._follow(state, limit):
                self.pending.append(state)
            for other in self.pending:
                self._enqueue(other)
            self.pending.clear()
            if self._is_exact and not was_exact:
                self._restart()

    def _restart(self) -> None:
        self._has_begun = True
        self._queue, self.doubt = [], ""
        self._seen, self._met = {}, set()
        for state in self.initial_states():
            self._enqueue(state)

    def _enqueue(self, state: State) -> None:
        self.states += 1
        heappush(self._queue, (state.depth, self.states, state))

    def _follow(self, state: State, limit: int) -> bool:
        """Runs on until the state has made a choice. Gives False if it needs no further attention."""
        depth, joins = state.depth, 0
        try:
            while self.advance(state):
                frame = state.frames[-1]
                joins += 1
                is_head = frame.flow.is_head[frame.index]
                state.patience -= 1
                is_due = (is_head and state.patience < 0) or state.forks > (0 if is_head else 3)
                if is_due and not self._is_new(state):
                    return False
                if state.depth > depth or joins >= _UNCOMPARED_JOINS or self.spent() > limit:
                    state.depth += state.depth == depth
                    return True
        except Fault as fault:
            self.examine(state, fault)
        except Infeasible:
            pass
        except (OutOfTime, OutOfSteps):
            raise
        except GaveUp as stop:
            is_placed = stop.is_placed or not state.frames
            self.doubt = self.doubt or (str(stop) if is_placed else f"{where(state)}: {stop}")
        return False

    def _is_new(self, state: State) -> bool:
        state.forks, state.patience = 0, _UNCOMPARED_JOINS
        if self._is_exact and any(event.kind == symbolic.DEFINITION for event in events_of(state.history)):
            if self.checks.leaks:
                self.check_leaks(state)
            return True  # The key would leave out what Z3 knows of it.
        fingerprint = Fingerprint(state, self.globals, self.checks.leaks)
        self.budget.spend(fingerprint.size // 8)
        seeks_repeats = self.monitor is not None and self.monitor.ends_runs(state)
        seeks_repeats = seeks_repeats or self.checks.termination
        state.patience = (
            fingerprint.size // 64 if seeks_repeats else max(_UNCOMPARED_JOINS, 2 * fingerprint.size)
        )
        if fingerprint.lost >= 0 and self.checks.leaks:
            raise Fault("leak", "a block is lost")
        state.has_lost = state.has_lost or (fingerprint.lost >= 0 and self.checks.cleanup)
        count = len(self._seen)
        history = self._seen.setdefault((fingerprint.key, state.has_lost), state.history)
        if len(self._seen) == count:
            self._note_merge(state, history)
        if self.checks.termination and len(self._seen) == count:
            self._try_cycle(state, history)
        elif seeks_repeats and len(self._seen) == count and _chose_nothing(state.history, history):
            raise Fault("nontermination", "a state repeats with no choice in between")
        return len(self._seen) > count

    def _try_cycle(self, state: State, earlier: object) -> None:
        """A symbolic state has come again. If it did so on one run, a concrete one may do so too."""
        history = state.history
        while history is not None and history is not earlier:
            history = history.before
        if history is earlier and self._cycles_tried < _MOST_CYCLES + self.spent() // _STEPS_FOR_A_CYCLE:
            self._cycles_tried += 1
            endless = Event(state.history, ENDLESS, ())
            self.found = self.confirmer.confirm(endless, min(self.spent(), _STEPS_FOR_A_CYCLE) + 1000, False)
            if self.found is not None and not self.confirmer.refutes(self.found.finding.id):
                self.found = None

    def _note_merge(self, state: State, earlier: object) -> None:
        self.has_all_endings = False
        if not self.endings or self.checks.termination:
            self._merged.setdefault(earlier, []).append(state.history)
        if not self._seems_endless:
            self._seems_endless = is_in_endless_loop(state) or _chose_nothing(state.history, earlier)

    def is_possible(self, state: State) -> bool:
        if not self._is_exact:
            return True
        events = events_of(state.history)
        self.budget.spend(1000 + 20 * len(events))
        return self.confirmer.solver().check(events) != "unsat"

    def examine(self, state: State, fault: Fault) -> None:
        place = where(state) if state.frames else Position(self.program.file)
        if not self.confirmer.refutes(fault.id):
            self.doubt = self.doubt or f"{place}: the behaviour may be undefined from here on ({fault.id})"
            return
        self.found = self.confirmer.confirm(state.history, self.spent() + 1000, self._probe.rounds > 0)
        if self.found is not None and not self.confirmer.refutes(self.found.finding.id):
            self.found = None
        if self.found is None:
            self.budget.spend(1000)
            self.doubt = self.doubt or f"{place}: a possible {fault.id} depends on {self.confirmer.obstacle}"
            if not self._is_exact and not self._probe.rounds:
                # Merging may have hidden a real run behind this spurious one.
                self._is_exact = self.confirmer.solver().check(events_of(state.history)) == "unsat"

    def stop(self, state: State) -> None:
        super().stop(state)
        self._note_dead_end(state)

    def test(self, state: State, command: Branch) -> bool:
        try:
            return super().test(state, command)
        except Infeasible:
            code = state.frames[-1].flow.code
            is_assumption = isinstance(code[command.next], Stop) or isinstance(code[command.otherwise], Stop)
            if is_assumption and not state.frames[-1].flow.function.is_model:
                self._note_dead_end(state)
            raise

    def _note_dead_end(self, state: State) -> None:
        if not self.has_dead_end and not self.endings:
            events = events_of(state.history)
            self.has_dead_end = not any(e.kind == symbolic.ALLOCATION and e.values == (1,) for e in events)

    def complete(self, state: State) -> None:
        if len(self.endings) < _MOST_ENDINGS:
            self.endings.append(state.history)
        else:
            self.has_all_endings = False

    def call(self, state: State, command: Call) -> bool:
        if len(state.frames) >= DEEPEST_STACK and has_doubtful_depth(state):
            self._doubt_stack(state, f"calls nest deeper than {DEEPEST_STACK} whatever the input")
        super().call(state, command)
        try:
            self._watch.entered(state, True, state.choices)
        except Fault:
            if self._watch.repeats:
                self.note(state, ENDLESS, ())
            raise
        return True

    def allocate(self, state: State, frame: Frame, command: Allocate) -> object:
        pointer = super().allocate(state, frame, command)
        if isinstance(pointer, Pointer) and _stack_size(state.blocks[pointer.block]) >= _PAGE:
            total = sum([_stack_size(block) for block in state.blocks.values()])
            if total > LARGEST_LOCAL and not self.checks.is_competition:
                self._doubt_stack(
                    state, f"the locals of a run take more than {LARGEST_LOCAL >> 20} MB together"
                )
        return pointer

    def _doubt_stack(self, state: State, cause: str) -> None:
        reason = f"{cause}, so the stack may overflow"
        self.stack_doubt = self.stack_doubt or f"{where(state)}: {reason}"
        raise GaveUp(reason)

    def misalignment(self, state: State, number: int, alignment: int, modulus: int) -> object:
        about = (symbolic.PLACEMENT, number, modulus)
        multiple = self.recalled(state, about)
        if multiple is None:
            multiple = self.remember(state, about, self.symbol(state, 0, modulus // alignment - 1, False))
            self.note(state, symbolic.PLACEMENT, (multiple,))
        return self.place_block(state, number, alignment, modulus, self.pin(state, multiple))

    def load(self, state: State, pointer: Pointer, offset: int, type: Type) -> object:
        """At a symbolic index into a table of numbers, there is a case for each run of like entries."""
        if pointer.index is not None:
            position = self.number(state, pointer.distance()).shifted(offset)
            runs = runs_of(state, pointer.block, position, type)
            if runs:
                chosen = runs.pop(
                    self._probe.case((_command(state),), len(runs)) % len(runs) if self._probe.rounds else 0
                )
                for run in () if self._probe.rounds else runs:
                    other = self.fork(state)
                    state.depth -= 1
                    if self.assume(other, position, run.low, run.high):
                        self.pending.append(other)
                state.depth += bool(runs)
                state.choices += bool(runs)
                if not self.assume(state, position, chosen.low, chosen.high):
                    raise Infeasible
                return self.narrow(state, chosen.value, type)
        return super().load(state, pointer, offset, type)

    # Probes

    def probe(self, steps: int) -> None:
        if self._sample is None:
            from heapwright.engines.bounded.samples import Sampler

            self._sample = Sampler(self.confirmer, self.budget).run
        self.found = self.found or self._sample(steps)
        limit, probe = self.spent() + steps, self._probe
        is_exact, doubt = self._is_exact, self.doubt
        self._is_exact = False
        while self.found is None and self.spent() < limit:
            probe.begin()
            starts = self.initial_states()
            self._dive(
                starts[probe.random(len(starts))], min(self.spent() + 1000 * probe.rounds, limit + steps)
            )
        probe.rounds = 0
        self._is_exact, self.doubt = is_exact, doubt

    def _dive(self, start: State, limit: int) -> None:
        """Follows one run to its end, and then a few that left it late."""
        probe, endings = self._probe, 0
        stack: list[tuple[State, tuple[Command, ...], int]] = [(start, (), 0)]
        while stack and endings < 4 + probe.rounds // 2 and self.found is None and self.spent() < limit:
            state, split, case = stack.pop()
            probe.correct(split, case)
            is_running = self._advance_probe(state)
            endings += not is_running
            split = tuple([_command(other) for other in self.pending])
            cases = [(other, split, index) for index, other in enumerate(self.pending)]
            self.pending.clear()
            if is_running:
                cases.append((state, split, len(cases)))
            if split:
                chosen = probe.case(split, len(split) + 1) % len(cases)
                cases.append(cases.pop(chosen))
            stack += cases
            del stack[:-40]

    def _advance_probe(self, state: State) -> bool:
        try:
            is_running = self.advance(state)
            if is_running and self.checks.leaks and self._probe.random(16 * self._probe.rounds) == 0:
                self.check_leaks(state)
            return is_running
        except Fault as fault:
            self.examine(state, fault)
        except (OutOfTime, OutOfSteps):
            raise
        except (Infeasible, GaveUp):
            pass
        return False

    def pin(self, state: State, number: object) -> int:
        """A probe takes one value, and leaves no other for later."""
        if self._probe.rounds and isinstance(number, Linear):
            for symbol, _ in state.numbers.resolve(number).terms:
                value = state.numbers.resolve(Linear(((symbol, 1),), 0))
                low, high = state.numbers.range(value)
                wanted = self._probe.number(low, high)
                state.choices += 1
                if state.numbers.may_be_zero(value.shifted(-wanted)):
                    self.require(state, "==", value, wanted)
        return super().pin(state, number)

    def operand(self, state: State, value: object) -> int | None:
        if self._probe.rounds and isinstance(value, Linear):
            return self.pin(state, value)
        return super().operand(state, value)

    def allocation_fails(self, state: State, command: Allocate) -> bool:
        if not self._probe.rounds:
            return super().allocation_fails(state, command)
        fails = self._probe.fails()
        state.choices += fails
        self.note(state, symbolic.ALLOCATION, (int(fails),))
        return fails

    def choose(self, state: State, command: Branch, choice: Choice) -> bool:
        flow, index, depth = state.frames[-1].flow, state.frames[-1].index, state.depth
        if not self._probe.rounds:
            taken = super().choose(state, command, choice)
            if command not in self._met:
                self._met.add(command)
                if flow.stays_in_loop(index):
                    # The first run to skip a loop does so for free, so that later code is not starved.
                    state.depth = depth
            return taken
        stays = flow.stays_in_loop(index)
        if stays is not None:
            taken = stays == self._probe.stays(command)
        elif flow.function.is_model:
            taken = self._probe.random(2 * self._probe.rounds) == 0  # The ordinary outcome is 0.
        else:
            taken = self._probe.random(2) == 1
        state.choices += 1
        self.note(state, symbolic.INPUT, (int(taken),))
        return taken


def _stack_size(block: Block) -> int:
    is_on_stack = block.alive and block.storage in (STACK, ALLOCA)
    return block.size if is_on_stack and isinstance(block.size, int) else 0


def _command(state: State) -> Command:
    return state.frames[-1].flow.code[state.frames[-1].index]


def _has_cycle(merged: dict[object, list[Event | None]]) -> bool:
    """Goes backwards: from a history to the one before it, and to those that were merged into it."""
    from graphlib import CycleError, TopologicalSorter

    sources: dict[object, list[object]] = {}
    waiting = list(merged)
    for history in waiting:
        if history not in sources:
            sources[history] = [history.before] if isinstance(history, Event) else []
            sources[history].extend(merged.get(history, []))
            waiting += sources[history]
    try:
        TopologicalSorter(sources).prepare()
    except CycleError:
        return True
    return False


def _chose_nothing(history: Event | None, earlier: object) -> bool:
    """Whether the one history is the other, followed only by allocations that succeeded."""
    while history is not earlier:
        if history is None or history.kind != symbolic.ALLOCATION or history.values != (0,):
            return False
        history = history.before
    return True
