"""What an engine remembers for `\\old` must not keep a cell from being a leak.

The caller holds the arguments. Nobody holds what a field pointed to at entry, unless a shape of `ensures`
starts there. An engine that keeps such a pointer as a root first proves safety without it.
"""

from __future__ import annotations

from heapwright.analysis.task import Task
from heapwright.forms.obligation import CELL, Path, paths_in
from heapwright.forms.types import POINTER


def safety_task(task: Task) -> Task | None:
    """The task without its goals, if any of them remembers a field's pointer."""
    obligation, annotations = task.obligation, task.annotations
    if obligation is None or annotations is None:
        return None
    goals = [*obligation.goals, *(goal for group in annotations.goals.values() for goal in group)]
    paths = [path for goal in goals for path in goal.claim.paths()]
    paths += [path for _, places in annotations.frames for place in places for path in paths_in(place.holder)]
    if not any(_is_old_pointer(path) and path not in obligation.roots for path in paths):
        return None
    return task._replace(
        obligation=obligation._replace(goals=()),
        annotations=annotations._replace(goals=dict.fromkeys(annotations.goals, ()), frames=[]),
    )


def _is_old_pointer(path: Path) -> bool:
    """The old links of a quantified cell are labels, which are no roots."""
    return path.base != CELL and any(hop.is_old and hop.type.kind == POINTER for hop in path.hops)
