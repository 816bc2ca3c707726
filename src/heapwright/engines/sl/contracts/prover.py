"""The analysis under annotations. When it has shown safety, finer ones get a few steps for the goals left."""

from __future__ import annotations

from heapwright.analysis.refinement import Refinement
from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.contracts.leaks import safety_task
from heapwright.engines.sl.attempt import Attempt
from heapwright.engines.sl.contracts.ghosts import Ghosts
from heapwright.engines.sl.contracts.monitor import Monitor
from heapwright.engines.sl.precision import Precision, ladder, with_marks
from heapwright.engines.sl.strategy import Strategy, ordered_keys
from heapwright.engines.sl.survey import Survey
from heapwright.forms.obligation import NUMBER, Annotations, Claim
from heapwright.result import GaveUp, Result
from heapwright.semantics.memory import key_of

_STEPS_FOR_GOALS = 60_000


class ContractStrategy(Strategy):
    def __init__(self, task: Task, annotations: Annotations) -> None:
        obligation = task.obligation
        self._annotations = annotations
        self._goals = [
            *(obligation.goals if obligation else ()),
            *(g for goals in annotations.goals.values() for g in goals),
        ]
        self._goals += [goal for goal, _ in annotations.frames]
        assigned = [location.holder for _, locations in annotations.frames for location in locations]
        self._ghosts = Ghosts(
            obligation, [goal.claim for goal in self._goals], assigned if annotations.frames else None
        )
        given = [stand_in.ensures for stand_in in annotations.stand_ins.values()]
        claims = [*self._ghosts.claims, *given, *([obligation.requires] if obligation else [])]
        survey = Survey(task.program)
        super().__init__(task, survey)
        self._loop = Refinement(self, self._precisions(survey, claims))
        for shape in (shape for claim in claims for shape in claim.shapes):
            if shape.kind in ("dlist", "dlseg", "ptree"):
                back = shape.links[shape.kind != "ptree"]
                self.orientation.lead_back(shape.owner.size, key_of(back.offset, back.type))
        self._objections: dict[str, str] | None = None
        self.steps_for_goals = 1  # Each proof adds to them.
        plain = safety_task(task)
        self._safety = ContractStrategy(plain, plain.annotations) if plain and plain.annotations else None

    def _precisions(self, survey: Survey, claims: list[Claim]) -> list[Precision]:
        task, ghosts = self.task, self._ghosts
        constants = {path.number for claim in claims for path in claim.paths() if path.base == NUMBER}
        survey.thresholds = sorted(
            {*survey.thresholds, *(c + step for c in constants for step in (-1, 0, 1))}
        )
        survey.compares = survey.compares or any(claim.universals for claim in claims)
        survey.computes = survey.computes or ghosts.counts
        survey.structs.update({type.size: type for type in self._annotations.types.values() if ghosts.counts})
        ordered = ordered_keys(task)
        steps = ladder(survey, ordered, bool(ordered) and task.obligation is not None)
        for precision in steps:
            precision.bounds_data = False  # The pieces of a shape are built apart, and share no extremes.
        return [precision for precision in steps if precision.keeps_data or not ghosts.counts]

    def attempt(self, precision: Precision, budget: Budget) -> Attempt:
        attempt = super().attempt(precision, budget)
        analysis = attempt.analysis
        monitor = analysis.monitor = Monitor(self.task, self._annotations, self._ghosts, analysis)
        analysis.make_starts = monitor.initial_states
        return attempt

    def after_proof(
        self, precision: Precision, attempt: Attempt, waiting: list[Precision]
    ) -> list[Precision]:
        """What any precision has proved stays proved."""
        objections = _monitor_of(attempt).objections
        earlier = objections if self._objections is None else self._objections
        self._objections = {name: reason for name, reason in objections.items() if name in earlier}
        self.steps_for_goals += _STEPS_FOR_GOALS + 20 * attempt.analysis.transitions
        hopeless = {goal.name for goal in self._goals if goal.claim.temporal}
        return [] if hopeless.issuperset(self._objections) else waiting

    def prove(self, budget: Budget) -> Result:
        if self._safety is not None:
            self._safety.prove(budget)
            self._safety = None
        attempt = self._loop.run(budget)
        result, objections = self.proof(attempt.analysis), self._objections or {}
        if self.task.options.show_proof:
            from heapwright.engines.sl.contracts.proofs import proof

            result = result._replace(invariants=(), notes=proof(_monitor_of(attempt), self._goals))
        parts = [
            goal.part(goal.name not in objections, objections.get(goal.name, "")) for goal in self._goals
        ]
        return result._replace(functions=tuple(parts))


class MeasureStrategy(ContractStrategy):
    """Shows that every run from the `requires` ends. Its task has no goals and no call by contract."""

    measures: tuple[str, ...] = ()

    def _precisions(self, survey: Survey, claims: list[Claim]) -> list[Precision]:
        survey.computes = True
        survey.structs.update({type.size: type for type in self._annotations.types.values()})
        first, *others = [each for each in super()._precisions(survey, claims) if each.keeps_data]
        return [first, *with_marks(survey), *others]

    def after_proof(
        self, precision: Precision, attempt: Attempt, waiting: list[Precision]
    ) -> list[Precision]:
        from heapwright.engines.sl.termination import prove_termination

        self.measures = prove_termination(attempt.analysis, self.task.options.show_invariants)
        return []


def measures_of(task: Task, budget: Budget) -> tuple[str, ...]:
    """Raises `GaveUp` unless the function is proved to end."""
    obligation, annotations = task.obligation, task.annotations
    assert annotations is not None
    if annotations.stand_ins:
        raise GaveUp("it calls a function by its contract, which does not say that the call ends")
    annotations = annotations._replace(goals=dict.fromkeys(annotations.goals, ()), frames=[])
    task = task._replace(obligation=obligation and obligation._replace(goals=()), annotations=annotations)
    strategy = MeasureStrategy(task, annotations)
    strategy.prove(budget)
    return strategy.measures


def _monitor_of(attempt: Attempt) -> Monitor:
    monitor = attempt.analysis.monitor
    assert isinstance(monitor, Monitor)
    return monitor
