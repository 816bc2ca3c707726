"""The verdict on each clause of a contract, and the report of start configurations that never terminate."""

from __future__ import annotations

from typing import TYPE_CHECKING

from heapwright.analysis.task import Task
from heapwright.budget import OutOfSteps, OutOfTime
from heapwright.engines.hrg.analysis import Analysis
from heapwright.engines.hrg.derivation import Roles
from heapwright.forms.obligation import Claim, Entry, Obligation, Temporal
from heapwright.result import GaveUp, Result

if TYPE_CHECKING:
    from heapwright.engines.hrg.markings import Observer

_MOST_REPORTED = 5


class Clauses:
    """Temporal clauses get spaces of their own, which keep only what they mention: one for each marking."""

    def __init__(self, task: Task, obligation: Obligation) -> None:
        self._task = task
        self._obligation = obligation
        goals = tuple(goal._replace(claim=goal.claim._replace(temporal=())) for goal in obligation.goals)
        self.without_time = task._replace(obligation=obligation._replace(goals=goals))
        self._doubts: dict[Temporal, str] = {}
        self._spaces: dict[Entry | None, tuple[Analysis, Observer]] = {}

    def added_to(self, result: Result, safety: Analysis, roles: Roles) -> Result:
        assert safety.contract is not None
        goals = self._obligation.goals
        for claim in [temporal for goal in goals for temporal in goal.claim.temporal]:
            if claim not in self._doubts:
                self._check(claim.nodes, safety, roles)
        parts = []
        for goal in goals:
            doubts = [safety.contract.doubts.get(goal.name, ""), *map(self._doubts.get, goal.claim.temporal)]
            parts.append(goal.part(not any(doubts), next(filter(None, doubts), "")))
        states = result.stats.states + sum(len(space.states) for space, _ in self._spaces.values())
        notes = result.notes + _endless(safety)
        return result._replace(
            functions=tuple(parts), notes=notes, stats=result.stats._replace(states=states)
        )

    def _check(self, nodes: Entry | None, safety: Analysis, roles: Roles) -> None:
        """All claims about these nodes."""
        from heapwright.engines.hrg.markings import Observer, marked

        goals = [
            goal._replace(claim=Claim(temporal=tuple(t for t in goal.claim.temporal if t.nodes == nodes)))
            for goal in self._obligation.goals
        ]
        claims = [temporal for goal in goals for temporal in goal.claim.temporal]
        try:
            if nodes not in self._spaces:
                task = self._task._replace(obligation=self._obligation._replace(goals=tuple(goals), roots=()))
                analysis = Analysis(task, safety.machine.precision, roles, safety.budget)
                assert analysis.contract is not None
                observer = Observer(analysis.contract, [claim.formula for claim in claims])
                if nodes is not None:
                    analysis.domain.first_states = marked(analysis.contract, analysis.starts, nodes)
                analysis.machine.observer = observer.observe
                self._spaces[nodes] = analysis, observer
            analysis, observer = self._spaces[nodes]
            analysis.settle()
            space = observer.space(analysis)
            truths = [observer.holds(space, claim.formula) for claim in claims]
        except (OutOfSteps, OutOfTime):
            raise
        except GaveUp as stop:
            self._doubts.update(dict.fromkeys(claims, str(stop)))
        else:
            for claim, holds in zip(claims, truths, strict=True):
                self._doubts[claim] = "" if holds else "a run of the abstract state space violates it"


def _endless(analysis: Analysis) -> tuple[str, ...]:
    assert analysis.contract is not None
    starts = list(analysis.contract.endless(analysis.starts))
    if not starts:
        return ()
    from heapwright.engines.hrg.display import Display

    display = Display(analysis)
    texts = dict.fromkeys(f"no run ends from the start configuration `{display.text(s)}`" for s in starts)
    return tuple(texts)[:_MOST_REPORTED]
