"""Runs many jobs as one project: each is linked with only what it needs, and runs only if that changed.

A job's key covers its options and the stamps of all files that it may read, which are found before it
runs. A result that turns out to have read any other file is not kept.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from heapwright.driver.cache import Cache
from heapwright.driver.companions import Companions
from heapwright.driver.includes import search_folders
from heapwright.driver.inputs import is_c
from heapwright.driver.jobs import Job, run_numbered
from heapwright.driver.languages import by_extension
from heapwright.driver.snapshot import PACKAGE, Snapshot, digest, is_installed
from heapwright.driver.survey import Survey, links, survey
from heapwright.processes import cores, map_isolated
from heapwright.result import Result

_LEAST_SECONDS_TO_PARSE = 30.0


class Planned(NamedTuple):
    job: Job
    files: tuple[str, ...]  #: all that it may read
    stamp: str  #: of those files; empty if they are not known for sure


Runner = Callable[[list[Planned]], Iterator[tuple[int, Result]]]


def run_here(plans: list[Planned]) -> Iterator[tuple[int, Result]]:
    return run_numbered([plan.job for plan in plans])


class Project:
    def __init__(self, jobs: list[Job], cache_folder: str = "") -> None:
        self._jobs = jobs
        self._snapshot = Snapshot()
        self._cache = Cache(cache_folder, self._snapshot.version()) if cache_folder else None
        self._companions = Companions()
        self._stamps: dict[str, str] = {}
        self.plans: list[Planned] = []
        self.cached: set[str] = set()  #: the inputs whose results came from the cache

    def run(self, runner: Runner = run_here) -> Iterator[Result]:
        """Yields what the cache has, then the other results as they finish."""
        missed = []
        for plan in self.plan():
            entry = self._cache.get(_slot(plan.job)) if self._cache and plan.stamp else None
            if isinstance(entry, tuple) and entry[0] == plan.stamp:
                self.cached.add(plan.job.path)
                yield entry[1]
            else:
                missed.append(plan)
        for index, result in runner(missed) if missed else ():
            if self._cache and self._is_repeatable(missed[index], result):
                self._cache.put(_slot(missed[index].job), (missed[index].stamp, result))
            yield result

    def plan(self) -> list[Planned]:
        jobs = {job.path: job for job in self._jobs if is_c(job)}
        surveys = self._surveys(list(jobs.values()))
        linked = links(surveys)
        self.plans = []
        for job in self._jobs:
            others = linked.get(job.path, [])
            flags = tuple((other, jobs[other].options.flags) for other in others)
            if is_c(job):
                job = job._replace(options=job.options._replace(link=(job.path, *others), link_flags=flags))
            if job.path in surveys:
                sources = (source for path in job.options.link for source in surveys[path].sources)
                files = tuple(dict.fromkeys((*sources, *_option_files(job))))
                stamps = [self._stamps[path] for path in job.options.link]
                stamp = digest(flags, stamps, list(map(self._snapshot.content, _option_files(job))))
                self.plans.append(Planned(job, files, stamp))
            else:
                self.plans.append(self._plan_by_text(job))
        return self.plans

    def _surveys(self, jobs: list[Job]) -> dict[str, Survey]:
        found: dict[str, Survey] = {}
        missed = []
        for job in jobs:
            entry = self._cache.get(_survey_slot(job)) if self._cache else None
            if isinstance(entry, tuple) and entry[0] == self._stamp(job, entry[1]):
                found[job.path] = entry[1]
            else:
                missed.append(job)
        limits = self._jobs[0].options
        for index, answer in map_isolated(
            lambda index: survey(missed[index].path, missed[index].options),
            len(missed),
            limits.jobs or cores(),
            max(limits.timeout, _LEAST_SECONDS_TO_PARSE),
            limits.memory,
        ):
            if isinstance(answer, Survey):
                job = missed[index]
                found[job.path], stamp = answer, self._stamp(job, answer)
                if self._cache and self._snapshot.is_settled(answer.sources):
                    self._cache.put(_survey_slot(job), (stamp, answer))
        return found

    def _stamp(self, job: Job, found: Survey) -> str:
        folders = [".", *search_folders(job.options.flags)]
        self._stamps[job.path] = self._snapshot.stamp(found.sources, folders) if self._cache else ""
        return self._stamps[job.path]

    def _plan_by_text(self, job: Job) -> Planned:
        """For other languages, and for C that does not parse."""
        language = job.options.language or getattr(by_extension(job.path), "name", "")
        folders = search_folders(job.options.flags)
        companions = self._companions.of(job.path, language, job.options.link)
        link = tuple(file for file in job.options.link if file in companions)
        job = job._replace(options=job.options._replace(link=link, link_flags=()))
        named = [job.path, *_option_files(job), *companions]
        files = self._snapshot.includes.closure(list(filter(os.path.isfile, named)), folders)
        # The headers of a task's program, and a search path in TVLA's properties, are not followed.
        is_certain = files and self._cache and language not in ("c", "task", "")
        is_certain = is_certain and not any(
            file.endswith(".properties") for file in files if language == "tvp"
        )
        return Planned(
            job, tuple(files), digest(link, self._snapshot.stamp(files, folders)) if is_certain else ""
        )

    def _is_repeatable(self, plan: Planned, result: Result) -> bool:
        if not plan.stamp or result.internal_error:
            return False
        known = set(map(os.path.normpath, plan.files))
        unforeseen = (file for file in result.sources if os.path.normpath(file) not in known)
        return all(map(is_installed, unforeseen)) and self._snapshot.is_settled(plan.files)


def _slot(job: Job) -> str:
    options = job.options._replace(jobs=0, link=(), link_flags=())
    return digest(job.verb, job.path, options, os.uname().machine)


def _survey_slot(job: Job) -> str:
    return digest("survey", job.path, job.options.flags, job.options.data_model, PACKAGE)


def _option_files(job: Job) -> list[str]:
    options = job.options
    return list(filter(os.path.isfile, (options.property, options.structures, options.props, options.start)))
