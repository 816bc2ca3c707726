"""The `graph` engine on heap programs: it generates a grammar and explores it (paper, section 2.3).

Abstraction rules are added as the exploration meets cells that need them. A state that was expanded before
a concretisation rule existed may lack successors, so the states are stepped again until the separate pass
finds them closed under the grammar as it then is.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from heapwright.analysis.inductive import NotInductive
from heapwright.analysis.refinement import Attempt, Refinement, Strategy
from heapwright.analysis.relevance import without_irrelevant_numbers
from heapwright.analysis.stops import Unbounded
from heapwright.analysis.task import Alarm, Task
from heapwright.budget import UNLIMITED, Budget
from heapwright.contracts.goals import Verdicts
from heapwright.contracts.labels import labels_of
from heapwright.engines.graph.control import State
from heapwright.engines.graph.heaps.domain import Graphs
from heapwright.engines.graph.heaps.library import Library, Precision
from heapwright.engines.graph.heaps.machine import Machine
from heapwright.engines.graph.heaps.statements import Statements
from heapwright.engines.graph.systems import System
from heapwright.forms.grammars import Term, sequence
from heapwright.result import GaveUp, Position, Rejected, Result, Stats

if TYPE_CHECKING:
    from heapwright.engines.graph.heaps.contracts import Contract


class _Plan(NamedTuple):
    precision: Precision
    most_states: int


_PLANS = (
    _Plan(Precision(), 20_000),
    _Plan(Precision(folds=False), 1_000),
    _Plan(Precision(keeps_sets=True), 50_000),
    _Plan(Precision(keeps_sets=True, tells_sites_apart=True, largest_count=4), 100_000),
    _Plan(Precision(folds=False), 50_000),
)


class _Attempt(Attempt[State]):
    is_interruptible = False

    def __init__(self, task: Task, plan: _Plan, budget: Budget) -> None:
        self.task = task
        labels, precision = labels_of(task), plan.precision
        keys = labels.key_fields() if precision.folds else []
        library = Library(precision, labels.old_links, keys[0] if keys else None)
        self.machine = Machine(task.program, library, task.obligation is not None)
        self.contract: Contract | None = None
        self.machine.point("start", "start", self._start)
        self.system = System(self.machine.grammar(), budget, library.families)
        self.domain = Graphs(self.machine, self.system)
        self._most_states = plan.most_states
        self._rules_at_first = self.machine.summaries.count()
        super().__init__(self.domain, budget)

    def _start(self) -> Term:
        program, function, obligation = self.task.program, self.task.function, self.task.obligation
        if obligation is not None:
            from heapwright.engines.graph.heaps.contracts import Contract

            self.contract = Contract(Statements(self.machine, [function]), function, obligation)
            return self.contract.start()
        statements = Statements(self.machine, [program.initialiser, function])
        end = statements.site(function, None, lambda: statements.stop(function.position))
        seal = self.machine.memory.seal()
        begin = statements.site(
            program.initialiser, None, lambda: sequence(seal, statements.enter(function, end, 0))
        )
        return statements.enter(program.initialiser, begin, 0)

    def after_step(self) -> None:
        if len(self.invariant.disjuncts) > self._most_states:
            raise Unbounded(f"there are more than {self._most_states} abstract heaps")

    def before_check(self) -> None:
        self.domain.final_rules = self.machine.summaries.count()

    def recover(self, stop: GaveUp) -> bool:
        rules = self.machine.summaries.count()
        if not isinstance(stop, NotInductive) or rules == self._rules_at_first:
            return False
        self._rules_at_first, self.domain.final_rules = rules, None
        self.fixpoint.revisit(self.invariant.disjuncts)
        return True

    def doubts(self) -> dict[str, str]:
        """The goals that are not proved, each with the reason."""
        if self.contract is None:
            return {}
        marked = [n for state in self.invariant.states() for n in self.domain.marks(state.graph, "unproved")]
        reasons = dict.fromkeys(marked, "some abstract heap may violate it") | self.contract.refusals
        return {self.contract.obligation.goals[number].name: reason for number, reason in reasons.items()}

    def result(self) -> Result:
        options, states = self.task.options, self.invariant.states()
        result = Result("", "proved", stats=Stats("graph", len(states), self.fixpoint.transitions - 1))
        if not (options.output or options.show_invariants or options.pictures):
            return result
        from heapwright.engines.graph.exploring import StateSpace
        from heapwright.engines.graph.heaps.drawing import invariants, space_picture

        # What is shown is just the space of the final grammar, which is a part of the invariant.
        self.budget.steps = UNLIMITED
        draws = bool(options.output) and not options.emit
        space = StateSpace(self.system, draws)
        space.explore()
        return result._replace(
            stats=Stats("graph", len(space.states), space.transition_count),
            invariants=invariants(space, self.machine) if options.show_invariants or options.pictures else (),
            space=space_picture(space, self.machine) if draws else None,
            artefacts=self.files() if options.emit == "gps" else (),
        )

    def files(self) -> tuple[tuple[str, str], ...]:
        from heapwright.engines.graph.export import files

        grammar, spelt_out = self.system.grammar, self.machine.library.spelt_out
        procedures = {
            name: each._replace(body=spelt_out(each.body)) for name, each in grammar.procedures.items()
        }
        return files(grammar._replace(procedures=procedures), self.task.options.output)


class Prover(Strategy[_Plan, _Attempt]):
    def __init__(self, task: Task) -> None:
        self._task = task = without_irrelevant_numbers(task)
        if task.options.emit == "gps" and not task.options.output:
            raise Rejected(Position(task.program.file), "--emit gps needs --output NAME.gps", "usage")
        self._keeps_dead_variables = False
        self._verdicts = Verdicts.of(task)
        self._to_export: dict[GaveUp, _Attempt] = {}
        plans = [plan for plan in _PLANS if plan.precision.folds or task.obligation is None]
        if labels_of(task).orders:
            plans = [plan for plan in plans if plan.precision != Precision()]
        self.refinement = Refinement(self, plans)

    def run(self, budget: Budget) -> Result:
        try:
            proof = self.refinement.run(budget)
        except GaveUp as stop:
            if stop not in self._to_export:
                raise
            return Result("", "unknown", reason=str(stop), artefacts=self._to_export[stop].files())
        return proof.result()._replace(functions=self._verdicts.parts())

    def attempt(self, plan: _Plan, budget: Budget) -> _Attempt:
        precision = plan.precision._replace(keeps_dead_variables=self._keeps_dead_variables)
        return _Attempt(self._task, plan._replace(precision=precision), budget)

    def after_stop(self, plan: _Plan, attempt: _Attempt, stop: GaveUp, waiting: list[_Plan]) -> list[_Plan]:
        if self._task.options.emit == "gps":
            self._to_export[stop] = attempt
        if isinstance(stop, Alarm) and stop.id == "leak" and not self._keeps_dead_variables:
            self._keeps_dead_variables = True  # A dead variable may be all that holds the block.
            return [plan, *waiting]
        if plan.precision.folds and not isinstance(stop, Alarm):  # Finer colours would not help.
            return [each for each in waiting if not each.precision.folds]
        return waiting

    def after_proof(self, plan: _Plan, attempt: _Attempt, waiting: list[_Plan]) -> list[_Plan]:
        self._verdicts.record(attempt.doubts())
        refused = attempt.contract.refusals if attempt.contract else {}
        return waiting if len(self._verdicts.open()) > len(refused) else []
