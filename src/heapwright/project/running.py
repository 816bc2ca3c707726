"""Runs many jobs as one project: each is linked with only what it needs, and runs only if that changed.

An entry of the cache holds a result and the `Reading` of the run that gave it. It is a hit if the job is the
same, and each question of that reading still has its answer.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from heapwright.processes import Death, cores, map_isolated
from heapwright.project import variants
from heapwright.project.cache import Cache
from heapwright.project.inputs import is_c
from heapwright.project.jobs import Job, Outcome, outcomes, run_job
from heapwright.project.readings import (
    CONTENT,
    Reading,
    World,
    depends_on_processor,
    digest,
    own_version,
    processor,
    stamp_of,
)
from heapwright.project.survey import Survey, links, survey
from heapwright.result import Result

Runner = Callable[[list[Job]], Iterator[tuple[int, Outcome]]]

_LEAST_SECONDS_TO_PARSE = 30.0
#: Combinations of commands that are checked for one command of one input.
_MOST = 16


class Planned(NamedTuple):
    job: Job
    number: int = 0  #: among the jobs of its command
    is_whole: bool = True  #: false if other combinations of commands are left out
    parsed: tuple[Reading, ...] = ()  #: what the surveys of its C files read
    unread: tuple[str, ...] = ()  #: C files that have no survey, and so are linked with nothing


class Project:
    def __init__(self, jobs: list[Job], cache_folder: str = "", records: bool = False) -> None:
        self._jobs = jobs
        self._cache = Cache(cache_folder, own_version()) if cache_folder else None
        self._records = records or bool(cache_folder)
        self._world = World()
        self.cached: set[str] = set()  #: the inputs whose results came from the cache
        self.readings: list[Reading] = []  #: all that the results rest on, with `records` or a cache

    def run(self, runner: Runner | None = None, only: str = "") -> Iterator[Result]:
        """Yields a result for each input, or `only` for one: first from the cache, then as they finish."""
        plans = [plan for plan in self.plan() if only in ("", plan.job.path)]
        counts = Counter(plan.job.path for plan in plans)
        finished: dict[str, dict[int, Result]] = {path: {} for path in counts}
        for index, result in self._results(plans, runner or self._run_here):
            path = plans[index].job.path
            finished[path][index] = _qualified(result, plans[index])
            if len(finished[path]) == counts[path]:
                own = finished.pop(path)
                yield variants.merged([(plans[number].job, own[number]) for number in sorted(own)])

    def _results(self, plans: list[Planned], runner: Runner) -> Iterator[tuple[int, Result]]:
        entries = [self._recall(_slot(plan), _key(plan)) for plan in plans]
        missed = [index for index, entry in enumerate(entries) if entry is None]
        self.cached |= {plan.job.path for plan in plans} - {plans[index].job.path for index in missed}
        yield from ((index, entry[0]) for index, entry in enumerate(entries) if entry is not None)
        for number, (result, reading) in runner([plans[i].job for i in missed]) if missed else ():
            plan = plans[missed[number]]
            # A worker that died, as at its time limit, has proved nothing and has left no reading.
            reading = reading or (plan.parsed[0] if plan.parsed else self._glance(plan.job))
            is_final = not result.internal_error and not result.is_cut_short
            is_repeatable = is_final and all(each.is_repeatable for each in plan.parsed)
            self._keep(_slot(plan) if is_repeatable else "", _key(plan), result, reading)
            yield missed[number], result

    def _glance(self, job: Job) -> Reading:
        """Of the input alone: enough to see it edited, and not enough for the cache."""
        questions = (CONTENT + os.path.abspath(job.path),) if self._records else ()
        return Reading(questions, stamp_of(self._world[question] for question in questions), False)

    def _run_here(self, jobs: list[Job]) -> Iterator[tuple[int, Outcome]]:
        if not self._records:
            return outcomes(jobs, lambda job: Outcome(run_job(job)))
        from heapwright.project.recording import run_recorded

        return outcomes(jobs, run_recorded)

    def _recall(self, slot: str, key: str) -> tuple[Any, Reading] | None:
        entry = self._cache.get(slot) if self._cache else None
        if not isinstance(entry, tuple) or entry[0] != key or not self._world.agrees_with(entry[2]):
            return None
        self.readings.append(entry[2])
        return entry[1], entry[2]

    def _keep(self, slot: str, key: str, value: object, reading: Reading) -> None:
        if reading.questions:
            self.readings.append(reading)
        if self._cache and slot and reading.is_repeatable:
            self._cache.put(slot, (key, value, reading))

    def plan(self) -> list[Planned]:
        sources = {(job.path, job.options.flags): job for job in self._jobs if is_c(job)}
        if len(sources) < 2:
            return [Planned(job) for job in self._jobs]
        surveyed = dict(zip(sources, self._surveys(list(sources.values())), strict=True))
        linked = links({source: found for source, (found, _) in surveyed.items() if found is not None})
        lost = (path for (path, _), (found, _) in surveyed.items() if found is None)
        unread = tuple(dict.fromkeys(filter(os.path.isfile, lost)))
        plans = []
        for job in self._jobs:
            if not is_c(job):
                plans.append(Planned(job))
                continue
            files = linked.get((job.path, job.options.flags), {job.path: [job.options.flags]})
            jobs = list(islice(variants.combinations(job, files), _MOST + 1))
            for number, each in enumerate(jobs[:_MOST]):
                parsed = (surveyed[source][1] for source in each.options.link_flags)
                plans.append(Planned(each, number, len(jobs) <= _MOST, tuple(parsed), unread))
        return plans

    def _surveys(self, jobs: list[Job]) -> list[tuple[Survey | None, Reading]]:
        """A file that ends its worker has no survey, and is parsed again the next time."""
        entries = [self._recall(_survey_slot(job), "") for job in jobs]
        missed = [index for index, entry in enumerate(entries) if entry is None]
        limits = self._jobs[0].options
        seconds = max(limits.timeout, _LEAST_SECONDS_TO_PARSE)
        for number, answer in map_isolated(
            lambda number: self._survey(jobs[missed[number]]),
            len(missed),
            limits.jobs or cores(),
            seconds,
            limits.memory,
        ):
            if not isinstance(answer, Death):
                entries[missed[number]] = answer
                self._keep(_survey_slot(jobs[missed[number]]), "", *answer)
        return [entry or (None, self._glance(job)) for job, entry in zip(jobs, entries, strict=True)]

    def _survey(self, job: Job) -> tuple[Survey | None, Reading]:
        if not self._records:
            return survey(job.path, job.options), self._glance(job)
        from heapwright.project.recording import recorded

        return recorded(lambda: survey(job.path, job.options), True)


def _qualified(result: Result, plan: Planned) -> Result:
    """A proof says what the plan has left out."""
    if result.verdict != "proved":
        return result
    if plan.is_whole:
        left_out = (f"{path}, which could not be parsed, is not part of this program" for path in plan.unread)
        return result._replace(assumptions=(*result.assumptions, *left_out))
    reason = (
        f"the commands of the linked files combine in more than {_MOST} ways, and only those were checked; "
        "a database of one configuration would help"
    )
    return Result(result.file, "unknown", stats=result.stats, reason=reason)


def _slot(plan: Planned) -> str:
    job = plan.job
    options = job.options._replace(jobs=0, link=(), link_flags=())
    return digest(os.getcwd(), job.verb, job.path, options, plan.number)


def _key(plan: Planned) -> str:
    options = plan.job.options
    return digest(
        options.link, options.link_flags, [each.stamp for each in plan.parsed], _processor(plan.job)
    )


def _survey_slot(job: Job) -> str:
    return digest(os.getcwd(), "survey", job.path, job.options.flags, job.options.data_model, _processor(job))


def _processor(job: Job) -> str:
    return processor() if depends_on_processor(job.options) else ""
