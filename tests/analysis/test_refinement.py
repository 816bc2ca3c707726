"""The refinement loop, on a counter that steps by 2 and must never be odd. A precision is a modulus."""

import pytest

from heapwright.analysis.inductive import NotInductive
from heapwright.analysis.refinement import Attempt, Refinement, Strategy
from heapwright.analysis.stops import NotModelled, Restart, Unbounded, most_telling
from heapwright.analysis.task import Alarm, Refining
from heapwright.budget import Budget, OutOfSteps
from heapwright.result import Position

HERE = Position("counter.c", 1, 1)


class Residues:
    def __init__(self, modulus, budget):
        self.modulus, self.budget = modulus, budget

    def starts(self):
        return [0]

    def post(self, state):
        self.budget.spend()
        if state % 2:
            raise Alarm("assertion", HERE)
        return [(state + 2) % self.modulus]

    def key(self, state):
        return state

    def includes(self, big, small):
        return big == small

    def widen(self, old, new):
        self.budget.spend()
        return new if old is None else old

    def rank(self, state):
        return ()


class Moduli(Strategy):
    def __init__(self):
        self.begun = []

    def attempt(self, modulus, budget):
        self.begun.append(modulus)
        if not modulus:
            raise NotModelled("no residues")
        return Attempt(Residues(modulus, budget), budget)


def in_slices(refinement, steps):
    """The attempt that succeeds, and the pauses on the way."""
    pauses = []
    while len(pauses) < 1000:
        try:
            return refinement.run(Budget(60, steps)), pauses
        except OutOfSteps as pause:
            pauses.append(pause)
    raise AssertionError("the loop makes no progress")


def test_precisions_are_tried_until_one_leaves_no_alarm():
    strategy = Moduli()
    assert Refinement(strategy, [3, 0, 5, 6, 8]).run(Budget(60)).invariant.states() == [0, 2, 4]
    assert strategy.begun == [3, 0, 5, 6]


def test_an_alarm_is_shown_before_other_reasons():
    with pytest.raises(Alarm):
        Refinement(Moduli(), [0, 3, 0]).run(Budget(60))
    plain = NotModelled("a union")
    assert most_telling([Restart(), Unbounded("it grows"), plain, NotModelled("a float")]) is plain


@pytest.mark.parametrize("is_interruptible", [True, False])
@pytest.mark.parametrize("steps", [1, 2, 3, 7])
def test_it_goes_on_after_a_spent_budget(steps, is_interruptible):
    class Pausing(Moduli):
        def attempt(self, modulus, budget):
            attempt = super().attempt(modulus, budget)
            attempt.is_interruptible = is_interruptible
            return attempt

    strategy = Pausing()
    attempt, pauses = in_slices(Refinement(strategy, [21, 40]), steps)
    assert attempt.invariant.states() == list(range(0, 40, 2))
    assert strategy.begun == [21, 40]
    assert not isinstance(pauses[0], Refining) and isinstance(pauses[-1], Refining)


def test_a_slow_precision_comes_to_share_its_steps_with_the_next():
    class Sharing(Moduli):
        def side_by_side(self, pauses):
            return 1 if pauses < 2 else 2

    strategy = Sharing()
    attempt, pauses = in_slices(Refinement(strategy, [1 << 30, 3, 20]), 10)
    assert attempt.fixpoint.domain.modulus == 20 and len(pauses) > 2
    assert strategy.begun == [1 << 30, 3, 20]


def test_a_restart_drops_every_attempt_that_is_under_way():
    class Learning(Moduli):
        def side_by_side(self, pauses):
            return 2

        def after_proof(self, modulus, attempt, waiting):
            if len(self.begun) == 2:
                raise Restart
            return []

    strategy = Learning()
    in_slices(Refinement(strategy, [1 << 30, 20]), 20)
    assert strategy.begun == [1 << 30, 20, 1 << 30, 20]


@pytest.mark.parametrize("finer", [3, 0, 1 << 30])
def test_a_proof_outlasts_the_attempts_at_further_goals(finer):
    class Ambitious(Moduli):
        steps_for_goals = 50

        def after_proof(self, modulus, attempt, waiting):
            return waiting

    attempt, _ = in_slices(Refinement(Ambitious(), [4, finer]), 20)
    assert attempt.invariant.states() == [0, 2]


def test_the_separate_pass_refuses_what_a_strategy_has_spoilt():
    class Forgetful(Attempt):
        def before_check(self):
            self.fixpoint.restore(self.invariant.states()[:-1])

    class Spoiling(Strategy):
        def attempt(self, modulus, budget):
            return Forgetful(Residues(modulus, budget), budget)

    with pytest.raises(NotInductive):
        Refinement(Spoiling(), [8, 2]).run(Budget(60))
