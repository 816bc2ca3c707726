"""The analysis under annotations. When it has shown safety, finer ones get a few steps for the goals left."""

from __future__ import annotations

from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.contracts.leaks import safety_task
from heapwright.engines.sl.analysis import Analysis
from heapwright.engines.sl.contracts.ghosts import Ghosts
from heapwright.engines.sl.contracts.monitor import Monitor
from heapwright.engines.sl.precision import Precision, Survey, ladder
from heapwright.engines.sl.prover import Ascent, ordered_keys
from heapwright.forms.obligation import NUMBER, Annotations, Claim
from heapwright.result import GaveUp, Result
from heapwright.semantics.memory import key_of

_STEPS_FOR_GOALS = 60_000


class ContractAscent(Ascent):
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
        super().__init__(task, self._precisions(task, claims))
        for shape in (shape for claim in claims for shape in claim.shapes):
            if shape.kind in ("dlist", "dlseg", "ptree"):
                back = shape.links[shape.kind != "ptree"]
                self.orientation.lead_back(shape.owner.size, key_of(back.offset, back.type))
        self._objections: dict[str, str] | None = None
        plain = safety_task(task)
        self._safety = ContractAscent(plain, plain.annotations) if plain and plain.annotations else None

    def _precisions(self, task: Task, claims: list[Claim]) -> list[Precision]:
        survey, ghosts = Survey(task.program), self._ghosts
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

    def analysis(self, precision: Precision, budget: Budget) -> Analysis:
        analysis = super().analysis(precision, budget)
        monitor = analysis.monitor = Monitor(self.task, self._annotations, self._ghosts, analysis)
        analysis.make_starts = monitor.initial_states
        return analysis

    def run(self, budget: Budget) -> Result:
        if self._safety is not None:
            self._safety.run(budget)
            self._safety = None
        best = super().run(budget)
        hopeless = {goal.name for goal in self._goals if goal.claim.temporal}
        while self.ladder[1:] and not hopeless.issuperset(self._objections or ()):
            del self.ladder[0]
            self.runs = 0
            try:
                best = super().run(budget.share(_STEPS_FOR_GOALS + 20 * best.stats.transitions))
            except GaveUp:
                break
        objections = self._objections or {}
        return best._replace(
            functions=tuple(g.part(g.name not in objections, objections.get(g.name, "")) for g in self._goals)
        )

    def result(self, analysis: Analysis) -> Result:
        """What any precision has proved stays proved."""
        monitor = analysis.monitor
        assert isinstance(monitor, Monitor)
        earlier = monitor.objections if self._objections is None else self._objections
        self._objections = {name: reason for name, reason in monitor.objections.items() if name in earlier}
        result = super().result(analysis)
        if self.task.options.show_proof:
            from heapwright.engines.sl.contracts.proofs import proof

            result = result._replace(invariants=(), notes=proof(monitor, self._goals))
        return result
