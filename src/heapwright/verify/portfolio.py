"""Settles one task: a short search first, then provers and search in turn, under growing budgets."""

from __future__ import annotations

import os

from heapwright.analysis.slicing import sliced, with_code
from heapwright.analysis.task import Alarm, Prover, Refining, Task, all_cut_off
from heapwright.budget import Budget, OutOfSteps, OutOfTime
from heapwright.engines.bounded.search import Search
from heapwright.forms.commands import Command, Fail
from heapwright.forms.flow import endless_functions, recursive_functions
from heapwright.forms.program import Function, Program
from heapwright.options import Options
from heapwright.result import GaveUp, Result, Stats
from heapwright.semantics.counterexample import Confirmer, Counterexample

PARTIAL_CORRECTNESS = "termination is not checked"

#: The provers of `auto`, each with the round in which it joins, unless all before it have given up.
_PROVERS = (("sl", 0), ("forest", 3), ("tvl", 6), ("hrg", 8), ("words", 8))
_FIRST_SEARCH = 1_000
_LAST_SEARCH = 8_000
#: A program that makes no choice is most often settled by running it, so it gets more turns.
_SINGLE_RUN_SHARE = 30
_FIRST_PROOF = 60_000
_LONGEST_SEARCH = 30_000_000


def provers_of(options: Options, speaks_of_time: bool = False) -> list[tuple[str, int]]:
    engine = options.engine
    if engine == "auto" and speaks_of_time:  # Only hrg proves temporal clauses.
        return [("hrg", 0), *(prover for prover in _PROVERS if prover[0] != "hrg")]
    return list(_PROVERS) if engine == "auto" else [] if engine == "bounded" else [(engine, 0)]


def prover_for(name: str, task: Task) -> Prover:
    task = _without_endless_recursion(sliced(task))
    if name != "sl":
        from heapwright.analysis.classical import classical

        task = classical(task, name)
    prover: Prover = __import__(f"heapwright.engines.{name}.prover", fromlist=["Prover"]).Prover(task)
    return prover


def _without_endless_recursion(task: Task) -> Task:
    """A function that always calls itself fails at once: a prover would only see that it never returns."""
    recursive = _recursive(task.program)
    endless = endless_functions(task.program) if recursive else set()

    def code_of(function: Function, _: object) -> list[Command]:
        if function not in endless or function.name not in recursive:
            return function.code
        fault = Fail("stack-overflow", "{} recurses without end")
        fault.position = function.position
        return [fault]

    return with_code(task, code_of) if endless else task


def _recursive(program: Program) -> set[str]:
    return set() if program.checks.is_competition else recursive_functions(program)


def recursion_assumptions(task: Task) -> tuple[str, ...]:
    """What a prover's proof takes for granted, as it puts no bound on the depth of a recursion."""
    program = sliced(task).program
    names = {name.rstrip("'") for name in _recursive(program) if not program.functions[name].is_model}
    return tuple(
        f"the recursion of `{name}`, whose depth grows with the input, fits on the stack"
        for name in sorted(names)
    )


class Portfolio:
    def __init__(self, task: Task, budget: Budget, search: Search | None = None) -> None:
        self.task = task
        self.budget = budget
        self.search = search or Search(task.program, budget, Confirmer(task.program, budget))
        self.search.confirmer.draws = task.options.pictures
        self.reasons: list[str] = []
        self._waiting = provers_of(task.options)
        self._provers: dict[str, Prover] = {}
        self._has_erred = False

    @property
    def counterexample(self) -> Counterexample | None:
        return self.search.found

    def settle(self) -> Result:
        try:
            result = self._together() if self.task.options.engine in ("auto", "bounded") else self._alone()
            if result is not None and result.verdict in ("proved", "failed"):
                result = self.examined(result)
        except OutOfTime as stop:
            self.reasons.append(str(stop))
            result = None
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
            if not self._waiting and (self.search.is_exhausted or self.search.spent() > _LONGEST_SEARCH):
                return None
            round += 1

    def _alone(self) -> Result | None:
        """The search proves nothing here. It only looks for the run behind the engine's alarm."""
        engine = self.task.options.engine
        prover = self._prover(engine)
        steps = _FIRST_PROOF * (1 if engine == "sl" else 1000)
        while True:
            try:
                return prover.run(self.budget.share(steps))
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
        return Result("", "proved", stats=stats) if search.is_exhausted and not search.doubt else None

    def _prove(self, round: int) -> Result | None:
        for name, first_round in list(self._waiting):
            if round >= first_round or name == self._waiting[0][0]:
                try:
                    return self._prover(name).run(
                        self.budget.share(_FIRST_PROOF << max(round - first_round, 0))
                    )
                except OutOfSteps:
                    continue
                except OutOfTime:
                    raise
                except GaveUp as stop:
                    self.reasons.append(f"{name}: {stop}")
                    self._waiting.remove((name, first_round))
                    return None
                except Exception as error:
                    if os.environ.get("HEAPWRIGHT_DEBUG"):
                        raise
                    self.reasons.append(f"{name}: internal error: {error!r}")
                    self._has_erred = True
                    self._waiting.remove((name, first_round))
                    return None
        return None

    def _prover(self, name: str) -> Prover:
        if name not in self._provers:
            self._provers[name] = prover_for(name, self.task)
        return self._provers[name]

    def _unknown(self) -> Result:
        search = self.search
        reasons = [search.doubt] if search.doubt else self.reasons[:1] + self.reasons[1:][-1:]
        if search.depth and not search.doubt:
            reasons.append(f"no run with fewer than {search.depth} choices has a fault")
        reasons += [reason for reason in self.reasons if "internal error" in reason and reason not in reasons]
        stats = Stats(self.task.options.engine, search.states, search.spent())
        return Result("", "unknown", reason="; ".join(reasons), stats=stats, internal_error=self._has_erred)
