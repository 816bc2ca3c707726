"""Settles one function clause by clause. Small inputs are searched first, whichever engine is to prove it.

Safety (no fault and no leak) is the clause `None`. Different engines may prove different clauses.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from heapwright.budget import UNLIMITED, Budget, OutOfSteps, OutOfTime
from heapwright.concrete.counterexample import Confirmer
from heapwright.driver.portfolio import PARTIAL_CORRECTNESS, prover_for, provers_of
from heapwright.engines.bounded.contracts.monitor import Monitor
from heapwright.engines.bounded.search import Search
from heapwright.forms.commands import Bulk
from heapwright.forms.logic import Clause
from heapwright.forms.program import Function, Program
from heapwright.forms.specification import Specification
from heapwright.options import Options
from heapwright.result import Finding, GaveUp, Part, Result, Stats, Verdict, worst
from heapwright.shape.clauses import Duties
from heapwright.shape.task import Prover, Task
from heapwright.shape.translation import Translation

if TYPE_CHECKING:
    from heapwright.engines.bounded.contracts.explanation import Story

_SMALL_INPUT = 5  # cells; the first search ends when it meets a larger input, or has used its steps
_FIRST_SEARCH = 6_000
_FIRST_PROOF = 200_000
_LONGEST_SEARCH = {"bounded": 3_000_000, "auto": 120_000}


class ContractPortfolio:
    def __init__(
        self,
        program: Program,
        specification: Specification,
        function: Function,
        options: Options,
        budget: Budget,
    ) -> None:
        self.duties = Duties(program, specification, function)
        self.translation = Translation(self.duties)
        self.task = Task(
            program, function, options, self.translation.obligation, self.translation.annotations
        )
        self.budget = budget
        self.monitor = Monitor(self.duties)
        self.search = self._new_search()
        self.verdicts: dict[Clause | None, Verdict] = {}
        self.reasons: dict[Clause | None, str] = (
            {None: self.translation.reason} if self.translation.reason else {}
        )
        self.result = Result("", "unknown", stats=Stats(options.engine))
        self.is_stopped = False  #: by a fault after which runs mean nothing
        speaks_of_time = any(clause.keyword == "temporal" for clause in self.duties.checked())
        self._waiting = [] if self.translation.reason else provers_of(options, speaks_of_time)
        self._provers: dict[str, Prover] = {}

    def _new_search(self) -> Search:
        confirmer = Confirmer(self.task.program, self.budget, self.monitor)
        confirmer.draws = self.task.options.pictures
        return Search(self.task.program, self.budget, confirmer)

    def _open(self) -> list[Clause | None]:
        if self.is_stopped:
            return []
        return [clause for clause in (None, *self.duties.checked()) if clause not in self.verdicts]

    def settle(self) -> Result:
        try:
            self.search_small_inputs()
            round = 0
            while self._open() and self._may_go_on(round):
                self._prove(round)
                if self._open():
                    self._search(2 * _FIRST_SEARCH << 2 * round)
                round += 1
        except OutOfTime as stop:
            self.reasons.update(dict.fromkeys(self._open(), str(stop)))
        return self._report()

    def _may_go_on(self, round: int) -> bool:
        if self.result.findings:
            return round < 1
        longest = _LONGEST_SEARCH.get(self.task.options.engine, 50_000)
        is_spent = self.search.is_exhausted or self.search.spent() > longest or round > 8
        return bool(self._waiting) or not is_spent

    # The search

    def search_small_inputs(self) -> None:
        function = self.task.function
        copied = {
            id(c.arguments[1]) for c in function.code if isinstance(c, Bulk) and c.operation != "extent"
        }
        if function.result.is_aggregate or any(not p.name and id(p) in copied for p in function.parameters):
            raise GaveUp(
                "a struct that is passed or returned by value is not modelled here", function.position
            )
        while self._open() and self.monitor.largest <= _SMALL_INPUT and not self.search.is_exhausted:
            self._search(200)
            if self.search.spent() > _FIRST_SEARCH:
                break
        if self.monitor.largest < 0 and self._open():
            self._check_vacuity()

    def _search(self, steps: int) -> None:
        search = self.search
        search.widen(steps)
        if search.found is None and steps > 4 * _FIRST_SEARCH and not search.is_exhausted:
            search.probe(steps // 4)
        if search.found is not None:
            self._refute()
        elif search.is_exhausted and self.monitor.largest >= 0:
            if search.doubt or self.monitor.doubt or self.translation.doubt:
                return
            options = self.task.options
            if options.engine == "bounded" or (options.engine == "auto" and not self._must_show()):
                settled = [clause for clause in self._open() if clause not in self.monitor.undecided]
                self.verdicts.update(dict.fromkeys(settled, "proved"))
                self._absorb(Result("", "proved", (), self._search_assumptions(), self._search_stats()))

    def _must_show(self) -> bool:
        """A search that is exhausted has no invariant and no proof to show."""
        options = self.task.options
        return bool(self._waiting) and (options.show_invariants or options.show_proof or options.pictures)

    def _search_stats(self) -> Stats:
        engine = self.task.options.engine
        return Stats("bounded" if engine == "auto" else engine, self.search.states, self.search.spent())

    def _search_assumptions(self) -> tuple[str, ...]:
        matters = self.duties.has_contract or self.duties.assumptions()
        return tuple(
            f"`{variable.name}` keeps its initial value" for variable in self.duties.fixed if matters
        )

    def _reproducer(self, story: Story) -> tuple[str, tuple[str, ...]]:
        program, options = self.task.program, self.task.options
        if program.language == "java":
            from heapwright.driver.java.reproducer import java_test

            return java_test(self.task.function, story.counterexample, program.file, options, story)
        from heapwright.report.harness import contract_reproducer

        return contract_reproducer(program, self.duties, story, options)

    def _refute(self) -> None:
        from heapwright.engines.bounded.contracts.explanation import explain

        assert self.search.found is not None
        story = explain(self.monitor, self.search.confirmer, self.search.found)
        finding = story.counterexample.finding
        self.verdicts[story.clause] = "refuted"
        if not self.result.findings:
            self.result = self.result._replace(stats=self._search_stats())
            if self.task.options.reproducer:
                text, notes = self._reproducer(story)
                self._absorb(
                    Result("", "refuted", notes=notes, artefacts=((self.task.options.reproducer, text),))
                )
        self.result = self.result._replace(findings=(*self.result.findings, finding))
        if finding.id == "precondition" or story.clause is None:
            self.is_stopped = True
        else:
            self.monitor.ignored.add(story.clause)
            self.search = self._new_search()

    def _check_vacuity(self) -> None:
        from heapwright.shape.vacuity import is_vacuous

        search, obligation = self.search, self.translation.obligation
        if (search.is_exhausted and not search.doubt) or (obligation and is_vacuous(obligation)):
            position = next((c.position for c in self.duties.own.requires), self.task.function.position)
            finding = Finding("vacuous", position, "no state meets the `requires`, so anything would follow")
            self.verdicts[None], self.is_stopped = "failed", True
            self.result = self.result._replace(findings=(finding,), stats=self._search_stats())

    # The provers

    def _prove(self, round: int) -> None:
        goals = {goal.name: goal.clause for goal in self.translation.goals}
        for name, first_round in list(self._waiting):
            if not any(clause is None or clause in goals.values() for clause in self._open()):
                self._waiting = []
            elif round >= first_round or name == self._waiting[0][0]:
                is_alone = self.task.options.engine == name and not self.result.findings
                steps = UNLIMITED if is_alone else _FIRST_PROOF << 2 * max(round - first_round, 0)
                try:
                    self._accept(name, self._prover(name).run(self.budget.share(steps)), goals)
                except OutOfSteps:
                    continue
                except OutOfTime:
                    raise
                except GaveUp as stop:
                    self.reasons.setdefault(None, f"{name}: {stop}")
                self._waiting.remove((name, first_round))
                if self.result.findings:
                    return

    def _prover(self, name: str) -> Prover:
        if name not in self._provers:
            self._provers[name] = prover_for(name, self.task)
        return self._provers[name]

    def _accept(self, engine: str, result: Result, goals: dict[str, Clause]) -> None:
        if result.verdict != "proved":
            self._absorb(Result("", "unknown", artefacts=result.artefacts))
            raise GaveUp(result.reason)
        self.verdicts.setdefault(None, "proved")
        for part in result.functions:
            if part.verdict == "proved":
                self.verdicts.setdefault(goals[part.name], "proved")
            elif part.reason:
                self.reasons.setdefault(goals[part.name], f"{engine}: {part.reason}")
        self._absorb(result)

    def _absorb(self, more: Result) -> None:
        so_far = self.result
        self.result = so_far._replace(
            assumptions=so_far.assumptions + more.assumptions,
            invariants=so_far.invariants or more.invariants,
            notes=so_far.notes + more.notes,
            artefacts=so_far.artefacts + more.artefacts,
            stats=more.stats if more.stats.engine and not so_far.findings else so_far.stats,
        )

    # The report

    def _reason(self, clause: Clause | None) -> str:
        if self.is_stopped:
            return "not checked past that fault"
        if clause in self.duties.unchecked:
            return "no engine checks this kind of clause under a shape contract"
        if clause is not None and clause in self.monitor.undecided:
            return self.monitor.undecided[clause]
        if clause is not None and clause in self.translation.beyond:
            cause = f"only the search can check it, as {self.translation.beyond[clause]}"
        else:
            cause = self.search.doubt or self.reasons.get(clause) or self.reasons.get(None, "")
        if self.search.doubt or self.monitor.largest <= 0:
            return cause or "no engine proves it"
        searched = f"the search found no counterexample; its largest input had {self.monitor.largest} cells"
        return f"{cause}; {searched}" if cause else searched

    def _report(self) -> Result:
        function = self.task.function
        if self.monitor.largest < 0 and self.verdicts.get(None) == "proved":
            self.verdicts.clear()
            self.reasons[None] = "no input was found that meets `requires`, which may be vacuous"
        parts = []
        ending = [(self.monitor.termination, "termination")] * (self.monitor.termination in self.verdicts)
        for clause, name in ((None, "safety"), *ending, *self.duties.names.items()):
            verdict = self.verdicts.get(clause, "unknown")
            reason = self._reason(clause) if verdict == "unknown" else ""
            parts.append(Part(name, verdict, (clause or function).position, reason))
        verdict = worst([part.verdict for part in parts])
        reason = next((f"{p.name}: {p.reason}" for p in parts if p.verdict == verdict == "unknown"), "")
        assumptions = [*self.translation.assumptions, *self.result.assumptions, *self.duties.assumptions()]
        return self.result._replace(
            verdict=verdict,
            reason=reason,
            assumptions=(*assumptions, PARTIAL_CORRECTNESS),
            functions=(Part(function.name, verdict, function.position, "", tuple(parts)),),
        )
