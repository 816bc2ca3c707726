"""Settles one task: a short search first, then provers and search in turn, under growing budgets."""

from __future__ import annotations

from typing import TYPE_CHECKING

from heapwright.analysis.task import Alarm, Refining, Task, all_cut_off
from heapwright.budget import UNLIMITED, Budget, OutOfSteps, OutOfTime
from heapwright.engines.bounded.search import Search
from heapwright.forms.commands import Unmodelled
from heapwright.result import GaveUp, Result, Stats
from heapwright.semantics.counterexample import Confirmer, Counterexample
from heapwright.verify.checks import spared_by
from heapwright.verify.provers import InternalError, Provers, recursion_assumptions, without_endless_recursion

if TYPE_CHECKING:
    from heapwright.engines.sl.audit import Audit

_FIRST_SEARCH = 1_000
_LAST_SEARCH = 8_000
#: A program that makes no choice is most often settled by running it, so it gets more turns.
_SINGLE_RUN_SHARE = 30
_FIRST_PROOF = 60_000
_LONGEST_SEARCH = 30_000_000
_SEARCH_IN_VAIN = 100_000
#: The rounds after which the checks are judged one by one, and the steps of each pass of that.
_AUDITS = {1: 30_000, 5: 300_000}
#: A refuted program has its answer, so less is spent on the verdicts of its other checks.
_AUDIT_AFTER_FAULT = 4_000
_STEPS_FOR_EACH_COMMAND = 40


class Portfolio:
    def __init__(self, task: Task, budget: Budget, search: Search | None = None) -> None:
        self.task = task
        self.budget = budget
        self.search = search or Search(task.program, budget, Confirmer(task.program, budget))
        self.search.confirmer.draws = task.options.pictures
        self.reasons: list[str] = []
        self.audit: Audit | None = None  #: it has the verdict on each check, if `judges_checks` asks for that
        self.judges_checks = False
        self._errors: list[str] = []
        own = [function for function in task.program.functions.values() if not function.is_model]
        #: What a program needs for its size alone.
        self._allowance = _STEPS_FOR_EACH_COMMAND * sum(len(function.code) for function in own)
        self._provers = Provers(task, budget)

    @property
    def counterexample(self) -> Counterexample | None:
        return self.search.found

    def settle(self) -> Result:
        result = None
        try:
            result = self._together() if self.task.options.engine in ("auto", "bounded") else self._alone()
            if result is not None and result.verdict in ("proved", "failed"):
                result = self.examined(result)
            if self.audit is None and result is None:
                self._judge_checks(_AUDITS[1], 16)
            elif self.audit is None and result is not None and result.verdict == "refuted":
                spared = spared_by(self.task.program, result) if self.judges_checks else None
                if spared:
                    self._judge_checks(_AUDIT_AFTER_FAULT, 4, spared)
        except OutOfTime as stop:
            self.reasons.append(str(stop))
            result = result if result is not None and result.verdict == "refuted" else None
        return result or self._unknown()

    def examined(self, proof: Result) -> Result | None:
        """A proof is none if a recursion never ends, or if every run is cut off."""
        search = self.search
        if self.task.program.checks.is_competition:
            return proof
        assumptions = () if proof.stats.engine == "bounded" else recursion_assumptions(self.task)
        if assumptions or not search.endings:
            found = self._search(_LAST_SEARCH if assumptions else _FIRST_SEARCH, False)
            if found is None and assumptions and search.is_single_run:  # No input has set the depth so far.
                found = self._search(8 * _LAST_SEARCH, False)
            if found is not None and found.verdict == "refuted":
                return found
        if search.stack_doubt:
            self.reasons = [search.stack_doubt]
            return None
        if search.is_exhausted and not search.doubt:
            assumptions = ()
        elif assumptions and any(
            function.catches_overflow for function in self.task.program.functions.values()
        ):
            self.reasons = [
                "a recursion of unbounded depth, whose `StackOverflowError` is caught, is not modelled"
            ]
            return None
        proved = proof._replace(verdict="proved", findings=(), assumptions=(*proof.assumptions, *assumptions))
        if search.goes_on or (search.cut is None and proof.verdict == "proved" and search.endings):
            return proved
        if proof.verdict == "failed":
            return proof._replace(assumptions=())
        if not search.endings and not search.is_exhausted:
            self._search(_LAST_SEARCH, True)
        if search.cut is None or search.goes_on or any(map(search.confirmer.is_real, search.endings)):
            return proved
        if search.is_exhausted and (not search.endings or search.has_all_endings):
            return proof._replace(verdict="failed", findings=(all_cut_off(search.cut),))
        if proof.stats.engine == "sl" and not search.endings and not search.has_dead_end:
            return proved  # Its own states come to an end, and the search has not got that far.
        self.reasons = [f"{search.cut}: no run was found that is not cut off, so a proof might be empty"]
        return None

    def _together(self) -> Result | None:
        # A search that exhausts the program has no invariant to show.
        prefers_prover = self.task.options.show_invariants or self.task.options.pictures
        round = 0
        while True:
            result = self._search(_FIRST_SEARCH << (round + 3 * bool(round)), round > 0)
            if result is not None and not (prefers_prover and result.verdict == "proved"):
                return result
            try:
                result = self._prove(round) or result
            except OutOfTime:
                if result is None:
                    raise
            if result is not None:
                return result
            if not round and (result := self._diverge()):
                return result
            if round in _AUDITS and not (self.audit is not None and self.audit.is_final):
                self._judge_checks(_AUDITS[round], 16)
                if self.audit is not None and self.audit.doubts == {}:
                    return Result("", "proved", (), tuple(self.audit.assumptions), Stats("auto"))
            if round >= min(_AUDITS) and self._has_met_unmodelled_code():
                return self._search(_SEARCH_IN_VAIN, True)
            if not self._provers.waiting and (
                self.search.is_exhausted or self.search.spent() > self._longest_search()
            ):
                return None
            round += 1

    def _has_met_unmodelled_code(self) -> bool:
        """Whether a run of a Java program reaches it, so that there can be no proof."""
        program, doubt = self.task.program, self.search.doubt
        functions = (program.initialiser, *program.functions.values()) if doubt else ()
        reasons = (
            each.reason for function in functions for each in function.code if isinstance(each, Unmodelled)
        )
        return program.language == "java" and doubt.endswith(tuple(reasons))

    def _diverge(self) -> Result | None:
        if not self.task.program.checks.termination:
            return None
        from heapwright.verify.divergence import endless_run

        found = endless_run(self.task, self.search.confirmer, self.budget.share(UNLIMITED))
        if found is None or not self.search.confirmer.refutes(found.finding.id):
            return None
        self.search.found = found
        return Result("", "refuted", (found.finding,), stats=Stats("auto"))

    def _longest_search(self) -> int:
        """Where a proof lacks only a model of some code, or a measure, there is little to look for."""
        is_in_vain = self.audit is not None and self.audit.is_final
        is_in_vain = is_in_vain or self.task.program.checks.termination
        return _LONGEST_SEARCH // 64 if is_in_vain else _LONGEST_SEARCH

    def _alone(self) -> Result | None:
        """The search proves nothing here. It only looks for the run behind the engine's alarm."""
        engine = self.task.options.engine
        steps = _FIRST_PROOF * (1 if engine == "sl" else 1000)
        while True:
            try:
                return self._provers.run(engine, steps)
            except OutOfSteps as pause:
                steps *= 2
                if isinstance(pause, Refining) and (result := self._confirm(steps // 16)):
                    return result
            except Alarm as alarm:
                self.reasons.append(f"{engine}: {alarm}")
                return self._confirm(64 * _FIRST_SEARCH)
            except GaveUp as stop:
                self.reasons.append(str(stop))
                return None

    def _confirm(self, steps: int) -> Result | None:
        result = self._search(steps, True)
        if result is None or result.verdict == "proved":
            return None
        return result._replace(stats=result.stats._replace(engine=self.task.options.engine))

    def _search(self, steps: int, with_probes: bool) -> Result | None:
        search = self.search
        search.widen(steps)
        for _ in range(_SINGLE_RUN_SHARE):
            if search.is_single_run and search.found is None:
                search.widen(steps)
        if with_probes and not search.is_exhausted and not search.is_single_run:
            search.probe(steps)
        stats = Stats("bounded", search.states, search.spent())
        if search.found is not None:
            return Result("", "refuted", (search.found.finding,), stats=stats)
        return Result("", "proved", stats=stats) if search.is_proof else None

    def _prove(self, round: int) -> Result | None:
        first = max(_FIRST_PROOF, 2 * self._allowance)
        for name, answer in self._provers.turns(round, lambda rounds: first << rounds):
            if isinstance(answer, Result):
                return answer
            self.reasons.append(f"{name}: {answer}")
            if isinstance(answer, InternalError):
                self._errors.append(self.reasons[-1])
            break
        return None

    def _judge_checks(self, steps: int, passes: int, wanted: set[str] | None = None) -> None:
        program = self.task.program
        if not self.judges_checks or program.checks.is_competition or program.checks.termination:
            return
        from heapwright.engines.sl.audit import Audit

        steps += _STEPS_FOR_EACH_COMMAND * sum(len(function.code) for function in program.functions.values())
        try:
            self.audit = self.audit or Audit(without_endless_recursion(self.task))
            self.audit.wanted = wanted
            self.audit.run(self.budget.share(steps * passes), steps)
        except OutOfTime:
            raise
        except GaveUp:
            pass
        except Exception as error:
            self._errors.append(f"sl: {self._provers.internal_error(error)}")

    def _unknown(self) -> Result:
        search = self.search
        reasons = [search.doubt] if search.doubt else self.reasons[:1] + self.reasons[1:][-1:]
        if search.depth and not search.doubt:
            reasons.append(f"no run with fewer than {search.depth} choices has a fault")
        reasons += [reason for reason in self._errors if reason not in reasons]
        stats = Stats(self.task.options.engine, search.states, search.spent())
        return Result(
            "",
            "unknown",
            reason="; ".join(dict.fromkeys(reasons)),
            stats=stats,
            internal_error=self._provers.has_erred,
        )
