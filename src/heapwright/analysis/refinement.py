"""The refinement loop: one attempt at a proof after another, each with a domain at some precision.

An `Attempt` finds an invariant of its domain, and then runs the separate pass. If it stops short, the
engine's `Strategy` reads the reason (see `stops.py`) and says which precisions are still worth trying. The
simplest strategy only builds domains, and its precisions are tried in the order given:

    class Signs(Strategy[bool, Attempt[State]]):
        def attempt(self, keeps_zero: bool, budget: Budget) -> Attempt[State]:
            return Attempt(SignDomain(program, keeps_zero, budget), budget)

    invariant = Refinement(Signs(), [False, True]).run(budget).invariant

No strategy can skip the separate pass, so a bad choice here costs time or a proof, but not soundness.
"""

from __future__ import annotations

from typing import Any, Generic, TypeVar

from heapwright.analysis.domain import Domain
from heapwright.analysis.fixpoint import Fixpoint, Invariant
from heapwright.analysis.inductive import Check, NotInductive
from heapwright.analysis.stops import Restart, most_telling
from heapwright.analysis.task import Alarm, Refining
from heapwright.budget import UNLIMITED, Budget, OutOfSteps, OutOfTime
from heapwright.result import GaveUp

State = TypeVar("State")
Precision = TypeVar("Precision")
AnAttempt = TypeVar("AnAttempt", bound="Attempt[Any]")


class Attempt(Generic[State]):
    """One domain on its way to a checked invariant. `budget` is the one that the domain spends from."""

    #: False for a domain whose steps cannot be repeated once they are cut short. It pauses between them.
    is_interruptible = True

    def __init__(self, domain: Domain[State], budget: Budget) -> None:
        self.budget = budget
        self.fixpoint = Fixpoint(domain)
        self.check: Check[State] | None = None

    @property
    def invariant(self) -> Invariant[State]:
        return self.fixpoint.invariant

    def advance(self) -> bool:
        """One step of the search for the invariant. Gives False once the worklist is empty."""
        return self.fixpoint.step()

    def after_step(self) -> None:
        """May raise `Unbounded`."""

    def before_check(self) -> None:
        """The worklist is empty. If this has disjuncts revisited, the separate pass waits for them."""

    def recover(self, stop: GaveUp) -> bool:
        """May mend the domain, and then says that the search for the invariant can go on where it was."""
        return False

    def run(self, steps: int = UNLIMITED) -> None:
        """Returns once the invariant is checked. After `OutOfSteps` it can be called again, and goes on."""
        pause_at = self.budget.steps - steps
        while True:
            try:
                if not self._step():
                    return
            except (OutOfSteps, OutOfTime):
                raise
            except GaveUp as stop:
                if not self.recover(stop):
                    raise
                self.check = None
            if self.budget.steps < pause_at:
                raise OutOfSteps("the step budget is spent")

    def _step(self) -> bool:
        if self.check is None:
            if self.advance():
                self.after_step()
                return True
            self.before_check()
            if not self.fixpoint.is_complete():
                return True
            self.check = Check(self.fixpoint.domain, self.invariant)
        self.check.run()
        return False


class Strategy(Generic[Precision, AnAttempt]):
    """An engine's part of the loop. `waiting` holds the other precisions that have not been given up."""

    #: What all attempts after the first proof may spend together, in order to prove more goals.
    steps_for_goals = UNLIMITED

    def attempt(self, precision: Precision, budget: Budget) -> AnAttempt:
        """If this gives up, the next precision is tried."""
        raise NotImplementedError

    def after_stop(
        self, precision: Precision, attempt: AnAttempt, stop: GaveUp, waiting: list[Precision]
    ) -> list[Precision]:
        """The precisions that are left to try. Raising `GaveUp` ends the loop with that reason."""
        return [precision, *waiting] if isinstance(stop, Restart) else waiting

    def after_proof(
        self, precision: Precision, attempt: AnAttempt, waiting: list[Precision]
    ) -> list[Precision]:
        """Judges the goals, and gives the precisions that may prove more. A `GaveUp` refuses the proof."""
        return []

    def side_by_side(self, pauses: int) -> int:
        """How many of the first precisions share the steps, once the loop has paused so many times."""
        return 1


class Refinement(Generic[Precision, AnAttempt]):
    def __init__(self, strategy: Strategy[Precision, AnAttempt], precisions: list[Precision]) -> None:
        self.strategy = strategy
        self.precisions = precisions  #: those with which it began
        self.proof: AnAttempt | None = None  #: the latest attempt that succeeded
        self.stops: list[GaveUp] = []
        self._waiting: list[tuple[Precision, AnAttempt | None]] = [(each, None) for each in precisions]
        self._pauses = self._spent_on_goals = 0

    def run(self, budget: Budget) -> AnAttempt:
        """Gives the last attempt that succeeded. After `OutOfSteps` it can be called again, and goes on."""
        width = self.strategy.side_by_side(self._pauses)
        share, place = budget.steps // width, 0
        while self._waiting and self._spent_on_goals < self.strategy.steps_for_goals:
            if place >= min(width, len(self._waiting)) or budget.steps <= 0:
                self._pauses += 1
                has_alarmed = any(isinstance(stop, Alarm) for stop in self.stops)
                raise (Refining if has_alarmed else OutOfSteps)("the step budget is spent")
            try:
                self._take_turn(place, budget, min(share, budget.steps))
            except OutOfSteps:
                place += 1
            except (OutOfTime, NotInductive):
                raise
            except GaveUp:
                if self.proof is None:
                    raise
                break
        if self.proof is None:
            raise most_telling(self.stops)
        return self.proof

    def _take_turn(self, place: int, budget: Budget, steps: int) -> None:
        """Lends the steps to one attempt. Its own budget lasts as long as it does, and is refilled here."""
        is_for_goals = self.proof is not None
        if is_for_goals:
            steps = min(steps, self.strategy.steps_for_goals - self._spent_on_goals)
        attempt = self._waiting[place][1]
        own = budget.share(steps) if attempt is None else attempt.budget
        own.seconds, own.deadline, own.steps = budget.seconds, budget.deadline, steps
        overdraft = 0
        try:
            attempt = attempt or self._begin(place, own)
            if attempt is not None:
                overdraft = 0 if attempt.is_interruptible else UNLIMITED
                own.steps += overdraft
                self._go_on(place, attempt, steps)
        finally:
            spent = steps + overdraft - own.steps
            budget.steps -= spent
            self._spent_on_goals += spent if is_for_goals else 0

    def _begin(self, place: int, budget: Budget) -> AnAttempt | None:
        precision = self._waiting[place][0]
        try:
            attempt = self.strategy.attempt(precision, budget)
        except (OutOfSteps, OutOfTime):
            raise
        except GaveUp as stop:
            self.stops.append(stop)
            del self._waiting[place]
            return None
        self._waiting[place] = precision, attempt
        return attempt

    def _go_on(self, place: int, attempt: AnAttempt, steps: int) -> None:
        precision = self._waiting[place][0]
        others = self._waiting[:place] + self._waiting[place + 1 :]
        waiting = [each for each, _ in others]
        try:
            attempt.run(steps)
            waiting = self.strategy.after_proof(precision, attempt, waiting)
            self.proof = attempt
        except (OutOfSteps, OutOfTime, NotInductive):
            raise
        except GaveUp as stop:
            waiting = self.strategy.after_stop(precision, attempt, stop, waiting)
            self.stops.append(stop.with_traceback(None))
            if isinstance(stop, Restart):
                others = []
        under_way = {id(each): begun for each, begun in others}
        self._waiting = [(each, under_way.pop(id(each), None)) for each in waiting]
