"""Settles one function clause by clause. Small inputs are searched first, whichever engine is to prove it.

Safety (no fault and no leak) is the clause `None`. Different engines may prove different clauses.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from heapwright.analysis.slicing import sliced
from heapwright.analysis.task import Task
from heapwright.budget import UNLIMITED, Budget, OutOfTime
from heapwright.contracts.clauses import ProofObligations, sharing_clauses
from heapwright.contracts.translation import Translation
from heapwright.engines.bounded.contracts.monitor import Monitor
from heapwright.engines.bounded.search import Search
from heapwright.forms.commands import Bulk
from heapwright.forms.logic import Clause, Term, why_deductive
from heapwright.forms.program import Function, Program
from heapwright.forms.specification import Specification
from heapwright.options import Options
from heapwright.result import Finding, GaveUp, Part, Position, Result, Stats, Verdict, worst
from heapwright.semantics.counterexample import Confirmer
from heapwright.verify.portfolio import Portfolio
from heapwright.verify.provers import PARTIAL_CORRECTNESS, InternalError, Provers, recursion_assumptions

if TYPE_CHECKING:
    from heapwright.engines.bounded.contracts.explanation import Story

_FRESH_LIBRARY = "the C library, with its streams, is in the state in which a program starts"
_SMALL_INPUT = 5  # cells; the first search ends when it meets a larger input, or has used its steps
_FIRST_SEARCH = 6_000
_STEPS_FOR_MODULAR_PROOF = 3_000_000
_STEPS_FOR_MEASURES = 4_000_000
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
        cases: tuple[Term, ...] = (),
    ) -> None:
        """`cases` narrow the `requires` to states in which some pointers are equal."""
        self._specification, self._cases = specification, cases
        self.obligations = ProofObligations(program, specification, function)
        if self.obligations.obstacle:
            raise GaveUp(self.obligations.obstacle, function.position)
        self.obligations.own.requires[:0] = [
            Clause("requires", "", case, function.position, "") for case in cases
        ]
        self.translation = Translation(self.obligations)
        self.task = Task(
            program, function, options, self.translation.obligation, self.translation.annotations
        )
        self.budget = budget
        self.monitor = Monitor(self.obligations)
        self.search = self._new_search()
        self.verdicts: dict[Clause | None, Verdict] = {}
        self.reasons: dict[Clause | None, str] = (
            {None: self.translation.reason} if self.translation.reason else {}
        )
        self.result = Result("", "unknown", stats=Stats(options.engine))
        self._ends = False
        self._unended: dict[Clause | None, str] = {}
        self.is_stopped = False  #: by a fault after which runs mean nothing
        speaks_of_time = any(clause.keyword == "temporal" for clause in self.obligations.checked())
        self._provers = Provers(self.task, budget, speaks_of_time)
        if self.translation.reason:
            self._provers.waiting.clear()
        self._has_tried_modularly = False
        self._cut: tuple[Finding, ...] = ()  #: a prover's finding that every run of `main` is cut off

    def _new_search(self) -> Search:
        confirmer = Confirmer(self.task.program, self.budget, self.monitor)
        confirmer.draws = self.task.options.pictures
        return Search(self.task.program, self.budget, confirmer)

    def _open(self) -> list[Clause | None]:
        if self.is_stopped:
            return []
        return [clause for clause in (None, *self.obligations.checked()) if clause not in self.verdicts]

    def settle(self) -> Result:
        try:
            self.search_small_inputs()
            self._prove_modularly()
            round = 0
            while self._open() and self._may_go_on(round):
                self._prove(round)
                if self._open():
                    self._search(2 * _FIRST_SEARCH << 2 * round)
                round += 1
        except OutOfTime as stop:
            self.reasons.update(dict.fromkeys(self._open(), str(stop)))
        if self.verdicts.get(None) == "proved":
            self._examine()
        self._prove_termination()
        result = self._report()
        if "proved" not in self.verdicts.values() or not (overlaps := self.translation.overlaps()):
            return result
        from heapwright.verify.aliases import with_aliases

        return with_aliases(result, overlaps, self._requires_position(), self._settle_case)

    def _prove_termination(self) -> None:
        """If an option or a `terminates` asks for it. A measure holds for every input, so it proves both."""
        own, asked = self.obligations.own, [self.monitor.termination] * self.task.options.check_termination
        asked += [own.terminates] if own.terminates and not own.may_never_end else []
        asked = [clause for clause in asked if clause not in self.verdicts]
        if not asked:
            return
        from heapwright.engines.sl.contracts.prover import measures_of

        try:
            if self.verdicts.get(None) != "proved" or self.translation.reason:
                raise GaveUp("it is not proved safe")
            notes = measures_of(sliced(self.task), self.budget.share(_STEPS_FOR_MEASURES))
        except GaveUp as stop:
            self.verdicts |= dict.fromkeys(asked, "unknown")
            self._unended = dict.fromkeys(asked, f"it was not shown to end: {stop}")
        else:
            self.verdicts |= dict.fromkeys(asked, "proved")
            self.result = self.result._replace(notes=(*self.result.notes, *notes))
            self._ends = True

    def _settle_case(self, case: Term) -> Result:
        program, function, options = self.task[:3]
        cases = (*self._cases, case)
        return ContractPortfolio(program, self._specification, function, options, self.budget, cases).settle()

    def _examine(self) -> None:
        """A proof is none if a call by contract has no outcome, or if a plain `main` would have none."""
        for call in (call for call, has_outcome in self.monitor.returned.items() if not has_outcome):
            if self.search.is_exhausted and not self._doubt():
                message = "no outcome of this call meets the callee's `ensures`, so anything would follow"
                self._fail(Finding("vacuous", call.position, message))
            else:
                self._withdraw(
                    f"{call.position}: no outcome of this call was found, so a proof might be empty"
                )
            return
        proof = Result("", "proved", stats=self.result.stats)
        if self.obligations.has_contract:
            if proof.stats.engine != "bounded":
                self._absorb(proof._replace(assumptions=recursion_assumptions(self.task)))
            return
        plain = Portfolio(self.task, self.budget, self.search)
        try:
            examined = plain.examined(
                proof._replace(verdict="failed", findings=self._cut) if self._cut else proof
            )
        except OutOfTime as stop:
            plain.reasons, examined = [str(stop)], None
        if examined is None:
            self._withdraw("; ".join(plain.reasons))
        elif examined.verdict == "refuted":
            self.verdicts.clear()
            self._refute()
        elif examined.verdict == "failed":
            self._fail(examined.findings[0])
        else:
            self._absorb(examined)

    def _withdraw(self, reason: str) -> None:
        self.verdicts = {clause: verdict for clause, verdict in self.verdicts.items() if verdict != "proved"}
        self.reasons = {None: reason}

    def _fail(self, finding: Finding) -> None:
        self._withdraw("")
        self.verdicts[None], self.is_stopped = "failed", True
        self.result = self.result._replace(
            findings=(*self.result.findings, finding), stats=self._search_stats()
        )

    def _doubt(self) -> str:
        """Why a search that runs out of states has not seen all runs."""
        return self.search.doubt or self.monitor.doubt

    def _requires_position(self) -> Position:
        requires = self.obligations.own.requires[len(self._cases) :]
        return (requires[0] if requires else self.task.function).position

    def _may_go_on(self, round: int) -> bool:
        if self.result.findings:
            return round < 1
        longest = _FIRST_SEARCH if self._cases else _LONGEST_SEARCH.get(self.task.options.engine, 50_000)
        is_spent = self.search.is_exhausted or self.search.spent() > longest or round > 8
        return bool(self._provers.waiting) or not is_spent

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
            if self._doubt():
                return
            options = self.task.options
            if options.engine == "bounded" or (options.engine == "auto" and not self._must_show()):
                settled = [clause for clause in self._open() if clause not in self.monitor.undecided]
                self.verdicts.update(dict.fromkeys(settled, "proved"))
                self._absorb(Result("", "proved", (), self._search_assumptions(), self._search_stats()))

    def _must_show(self) -> bool:
        """A search that is exhausted has no invariant and no proof to show."""
        options = self.task.options
        return bool(self._provers.waiting) and (
            options.show_invariants or options.show_proof or options.pictures
        )

    def _search_stats(self) -> Stats:
        engine = self.task.options.engine
        return Stats("bounded" if engine == "auto" else engine, self.search.states, self.search.spent())

    def _search_assumptions(self) -> tuple[str, ...]:
        variables = [
            each for each in self.obligations.fixed if self.obligations.has_contract and not each.is_constant
        ]
        claims = (
            _FRESH_LIBRARY if each.is_library_state else f"`{each.name}` keeps its initial value"
            for each in variables
        )
        return tuple(dict.fromkeys(claims))

    def _reproducer(self, story: Story) -> tuple[str, tuple[str, ...]]:
        program, options = self.task.program, self.task.options
        if program.language == "java":
            from heapwright.reproducers.java import java_test

            return java_test(self.task.function, story.counterexample, program.file, options, story)
        from heapwright.reproducers.contracts import contract_reproducer

        return contract_reproducer(program, self.obligations, story, options)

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
        from heapwright.contracts.vacuity import is_vacuous

        search, obligation = self.search, self.translation.obligation
        if sharing_clauses(self.obligations.own.requires):
            return  # Inputs are built with all shapes apart.
        if (search.is_exhausted and not self._doubt()) or (obligation and is_vacuous(obligation)):
            message = "no state meets the `requires`, so anything would follow"
            self._fail(Finding("vacuous", self._requires_position(), message))

    # The provers

    def _prove_modularly(self) -> None:
        """No other prover knows a shape that speaks of numbers."""
        is_wanted = self.translation.reason or self.translation.beyond
        if not is_wanted or self.result.findings or self.task.options.engine not in ("auto", "sl"):
            return
        from heapwright.engines.sl.modular.prover import has_numbers, prove

        if self.obligations.has_contract and has_numbers(self.obligations):
            try:
                proved = prove(self.obligations, self.budget.share(_STEPS_FOR_MODULAR_PROOF))
            except OutOfTime:
                raise
            except GaveUp as stop:
                self.reasons[None], self._has_tried_modularly = f"sl: {stop}", True
                return
            self.verdicts.update(dict.fromkeys([None, *proved], "proved"))
            self._absorb(Result("", "proved", stats=Stats("sl")))

    def _prove(self, round: int) -> None:
        goals = {goal.name: goal.clause for goal in self.translation.goals}

        def steps(rounds: int) -> int:
            is_alone = self.task.options.engine != "auto" and not self.result.findings
            return UNLIMITED if is_alone else _FIRST_PROOF << 2 * rounds

        turns = self._provers.turns(round, steps)
        while any(clause is None or clause in goals.values() for clause in self._open()):
            if (turn := next(turns, None)) is None:
                return
            self._accept(*turn, goals)
            if self.result.findings:
                return
        self._provers.waiting.clear()

    def _accept(self, engine: str, result: Result | GaveUp, goals: dict[str, Clause]) -> None:
        if isinstance(result, GaveUp):
            if None not in self.reasons or isinstance(result, InternalError):
                self.reasons[None] = f"{engine}: {result}"
            return
        if result.verdict == "failed" and not self.obligations.has_contract:
            self._cut = result.findings
            self.verdicts.update(dict.fromkeys(self._open(), "proved"))
            return
        if result.verdict != "proved":
            self._absorb(Result("", "unknown", artefacts=result.artefacts))
            self.reasons.setdefault(None, f"{engine}: {result.reason}")
            return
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
        if clause in self._unended:
            return self._unended[clause]
        if clause in self.obligations.unchecked:
            terms = [clause.term] if clause else []
            return why_deductive(terms) or "no engine checks this kind of clause under a shape contract"
        if clause is not None and clause in self.monitor.undecided:
            return self.monitor.undecided[clause]
        if clause is not None and clause in self.translation.beyond and not self._has_tried_modularly:
            cause = f"only the search can check it, as {self.translation.beyond[clause]}"
        else:
            cause = (
                self.search.doubt or self.reasons.get(clause) or self.reasons.get(None) or self.monitor.doubt
            )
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
        for clause, name in ((None, "safety"), *ending, *self.obligations.names.items()):
            verdict = self.verdicts.get(clause, "unknown")
            reason = self._reason(clause) if verdict == "unknown" else ""
            parts.append(Part(name, verdict, (clause or function).position, reason))
        verdict = worst([part.verdict for part in parts])
        reason = next((f"{p.name}: {p.reason}" for p in parts if p.verdict == verdict == "unknown"), "")
        assumptions = [
            *self.translation.assumptions,
            *self.result.assumptions,
            *self.obligations.assumptions(),
        ]
        return self.result._replace(
            verdict=verdict,
            reason=reason,
            internal_error=self._provers.has_erred and verdict == "unknown",
            assumptions=(*assumptions, *[PARTIAL_CORRECTNESS] * (not self._ends)),
            functions=(Part(function.name, verdict, function.position, "", tuple(parts), ends=self._ends),),
        )
