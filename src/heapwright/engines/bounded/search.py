# compiled: heap
"""The search: all runs in order of their number of choices, and between them a few very long ones.

States that repeat are merged, so the queue runs empty when the program has finitely many. The long
runs, or probes, stay in each loop for a growing number of rounds, and otherwise choose at random.
"""

from __future__ import annotations

from heapq import heappop, heappush
from typing import Final

from heapwright.budget import UNLIMITED, Budget, OutOfSteps, OutOfTime
from heapwright.concrete import symbolic
from heapwright.concrete.access import Fault
from heapwright.concrete.counterexample import Confirmer, Counterexample
from heapwright.concrete.interpreter import Infeasible, where
from heapwright.concrete.memory import Event, State
from heapwright.concrete.symbolic import Symbolic
from heapwright.concrete.witness import events_of
from heapwright.engines.bounded.fingerprint import Fingerprint
from heapwright.forms.commands import Allocate, Branch
from heapwright.forms.expressions import Choice
from heapwright.forms.program import Program
from heapwright.result import GaveUp, Position

#: A run that makes no choice is compared with earlier states after so many joins, or more if it is large.
_UNCOMPARED_JOINS: Final = 200
_MOST_STATES: Final = 150_000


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
        self._probes = 0
        self._rounds = 0  # how long the present probe stays in loops; 0 outside probes
        self._visits: dict[Branch, int] = {}
        self._seed = 1
        self._has_begun = False

    def initial_states(self) -> list[State]:
        return [self.start()]

    @property
    def is_exhausted(self) -> bool:
        return self._has_begun and not self._queue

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
            self.doubt = self.doubt or str(stop)
        return False

    def _is_new(self, state: State) -> bool:
        state.forks, state.patience = 0, _UNCOMPARED_JOINS
        if self._is_exact and any(event.kind == symbolic.DEFINITION for event in events_of(state.history)):
            if self.checks.leaks:
                self.check_leaks(state)
            return True  # The key would leave out what Z3 knows of it.
        fingerprint = Fingerprint(state, self.globals, self.checks.leaks)
        self.budget.spend(fingerprint.size // 8)
        seeks_repeats = self.monitor is not None and self.monitor.ends_runs()
        state.patience = (
            fingerprint.size // 64 if seeks_repeats else max(_UNCOMPARED_JOINS, 2 * fingerprint.size)
        )
        if fingerprint.lost >= 0 and self.checks.leaks:
            raise Fault("leak", "a block is lost")
        state.has_lost = state.has_lost or (fingerprint.lost >= 0 and self.checks.cleanup)
        count = len(self._seen)
        history = self._seen.setdefault((fingerprint.key, state.has_lost), state.history)
        if seeks_repeats and len(self._seen) == count and _chose_nothing(state.history, history):
            raise Fault("nontermination", "a state repeats with no choice in between")
        return len(self._seen) > count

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
        self.found = self.confirmer.confirm(state.history, self.spent() + 1000, self._rounds > 0)
        if self.found is not None and not self.confirmer.refutes(self.found.finding.id):
            self.found = None
        if self.found is None:
            self.budget.spend(1000)
            self.doubt = (
                self.doubt or f"{place}: a possible {fault.id} depends on a value that is not modelled"
            )
            if not self._is_exact and not self._rounds:
                # Merging may have hidden a real run behind this spurious one.
                self._is_exact = self.confirmer.solver().check(events_of(state.history)) == "unsat"

    # Probes

    def probe(self, steps: int) -> None:
        limit = self.spent() + steps
        is_exact, doubt = self._is_exact, self.doubt
        self._is_exact = False
        while self.found is None and self.spent() < limit:
            self._probes += 1
            # 2, 4, 2, 8, 2, 4, 2, 16 and so on: short probes are many, and long ones come in time.
            self._rounds = 2 * (self._probes & -self._probes)
            self._visits = {}
            starts = self.initial_states()
            self._dive(
                starts[self._random(len(starts))], min(self.spent() + 1000 * self._rounds, limit + steps)
            )
        self._rounds = 0
        self._is_exact, self.doubt = is_exact, doubt

    def _random(self, count: int) -> int:
        self._seed = (self._seed * 1103515245 + 12345) & 0x7FFFFFFF
        return (self._seed >> 12) % count

    def _dive(self, state: State, limit: int) -> None:
        """Follows one run to its end, and then a few that left it late."""
        stack, endings = [state], 0
        while stack and endings < 4 + self._rounds // 2 and self.found is None and self.spent() < limit:
            state = stack.pop()
            try:
                is_running = self.advance(state)
                if is_running and self.checks.leaks and self._random(16 * self._rounds) == 0:
                    self.check_leaks(state)
            except Fault as fault:
                self.examine(state, fault)
                is_running = False
            except (OutOfTime, OutOfSteps):
                raise
            except (Infeasible, GaveUp):
                is_running = False
            endings += not is_running
            cases = self.pending + [state] * is_running
            self.pending.clear()
            if len(cases) > 1:
                cases.append(cases.pop(self._random(len(cases))))
            stack += cases
            del stack[:-40]

    def allocation_fails(self, state: State, command: Allocate) -> bool:
        if not self._rounds:
            return super().allocation_fails(state, command)
        fails = self._probes % 3 == 0 and self._random(4 * self._rounds) == 0
        self.note(state, symbolic.ALLOCATION, (int(fails),))
        return fails

    def choose(self, state: State, command: Branch, choice: Choice) -> bool:
        flow, index, depth = state.frames[-1].flow, state.frames[-1].index, state.depth
        if not self._rounds:
            taken = super().choose(state, command, choice)
            if command not in self._met:
                self._met.add(command)
                if flow.stays_in_loop(index):
                    # The first run to skip a loop does so for free, so that later code is not starved.
                    state.depth = depth
            return taken
        stays = flow.stays_in_loop(index)
        if stays is None:
            taken = self._random(2) == 1
        else:
            # Each loop gets its rounds once or twice; after that it is cut short, as inner loops must be.
            visits = self._visits[command] = self._visits.get(command, 0) + 1
            taken = stays == (self._random(self._rounds + 1 if visits < 3 * self._rounds else 3) != 0)
        self.note(state, symbolic.INPUT, (int(taken),))
        return taken


def _chose_nothing(history: Event | None, earlier: object) -> bool:
    """Whether the one history is the other, followed only by allocations that succeeded."""
    while history is not earlier:
        if history is None or history.kind != symbolic.ALLOCATION or history.values != (0,):
            return False
        history = history.before
    return True
