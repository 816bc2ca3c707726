"""Runs jobs, each under its limits, and turns every way of ending into a result."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Iterator
from time import monotonic
from typing import TYPE_CHECKING

from heapwright.budget import Budget, OutOfTime
from heapwright.options import RARE_COLLECTIONS, Options
from heapwright.processes import Death, cores, map_isolated
from heapwright.project.languages import language_of
from heapwright.records import NamedTuple
from heapwright.result import Finding, GaveUp, Position, Rejected, Result, Stats
from heapwright.syntax.source import load_program

if TYPE_CHECKING:
    from heapwright.project.readings import Reading

#: How long after its deadline a worker may take to report what it has, before it is ended.
GRACE_SECONDS = 0.5
#: Of the time limit. Engines give up a little early, so that they can still report.
_NEARLY_ALL = 0.9
_LONGEST_MESSAGE = 1000
_MEMORY_LIMIT = "the memory limit"
_TOO_DEEP = "the nesting, or a chain such as `a + b + ...` or `else if`, is thousands of levels deep"


class Job(NamedTuple):
    verb: str
    path: str
    options: Options


class Outcome(NamedTuple):
    result: Result
    reading: Reading | None = None  #: what the job read, if that was recorded


def run_jobs(jobs: list[Job]) -> Iterator[Result]:
    """Yields one result a job, as they finish."""
    return (result for _, result in run_numbered(jobs))


def run_numbered(jobs: list[Job]) -> Iterator[tuple[int, Result]]:
    """Like `run_jobs`, with each job's index."""
    return ((index, each.result) for index, each in outcomes(jobs, lambda job: Outcome(run_job(job))))


def outcomes(jobs: list[Job], run: Callable[[Job], Outcome]) -> Iterator[tuple[int, Outcome]]:
    """Calls `run` on each job, in a worker. The first job's limits hold for all."""
    if not jobs:
        return
    limits = jobs[0].options
    processes = limits.jobs or cores()
    workers = min(processes, len(jobs))

    def work(index: int) -> Outcome:
        _tidy_up()
        verb, path, options = jobs[index]
        return run(Job(verb, path, options._replace(jobs=processes // workers)))

    seconds = limits.timeout + GRACE_SECONDS
    for index, answer in map_isolated(work, len(jobs), workers, seconds, limits.memory, _spoils_worker):
        yield index, Outcome(after_death(jobs[index], answer)) if isinstance(answer, Death) else answer


def _spoils_worker(outcome: Outcome) -> bool:
    """Native code that was stopped midway may have kept its memory, or be in no state to go on."""
    return outcome.result.internal_error or outcome.result.reason.startswith(_MEMORY_LIMIT)


def _tidy_up() -> None:
    """A worker never scans what it inherited, and frees what earlier jobs left before it starts another."""
    gc.set_threshold(*RARE_COLLECTIONS)
    if not gc.get_freeze_count():
        gc.freeze()
    elif any(gc.get_count()[1:]):
        gc.collect()


def run_job(job: Job) -> Result:
    """In this process, and so with no limit but the budget."""
    started, timeouts = monotonic(), OutOfTime.occurrences
    sys.setrecursionlimit(20_000)
    try:
        result = _dispatch(job)
    except Rejected as rejection:
        result = Result(job.path, "rejected", tuple(map(_abridged, rejection.findings)))
    except GaveUp as stop:
        result = Result(job.path, "unknown", reason=str(stop))
    except RecursionError as error:
        result = _too_deep(job.path) if _was_reading(error) else _too_deep_to_analyse(job.path)
    except MemoryError as error:
        error.__traceback__ = None  # Its frames hold what filled the memory.
        reason = f"{_MEMORY_LIMIT} of {job.options.memory} MB was reached; a larger --memory may help"
        result = Result(job.path, "unknown", reason=reason)
    except Exception as error:
        result = _internal_error(job, cause_of(error))
    stats = result.stats._replace(seconds=round(monotonic() - started, 4))
    # A member that runs in a process of its own reaches the deadline there.
    is_late = OutOfTime.occurrences > timeouts or stats.seconds > _NEARLY_ALL * job.options.timeout
    is_cut_short = is_late and result.verdict in ("refuted", "failed", "unknown")
    return result._replace(file=job.path, stats=stats, is_cut_short=is_cut_short)


def _was_reading(error: Exception) -> bool:
    from traceback import walk_tb

    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__))
    return any(module.startswith(("heapwright.frontends.", "heapwright.syntax.")) for module in modules)


def _too_deep(path: str) -> Result:
    return Result(path, "rejected", Rejected(Position(path, 1, 1), _TOO_DEEP).findings)


def _too_deep_to_analyse(path: str) -> Result:
    return Result(path, "unknown", reason="the input is nested, or chained, too deeply to analyse")


def _abridged(finding: Finding) -> Finding:
    """A rejection quotes its token, which may be of any length."""
    message, half = finding.message, _LONGEST_MESSAGE // 2
    is_long = len(message) > _LONGEST_MESSAGE
    return finding._replace(message=f"{message[:half]} ... {message[-half:]}") if is_long else finding


def _dispatch(job: Job) -> Result:
    verb, path, options = job
    budget = Budget(options.timeout)
    if not os.path.exists(path):
        raise Rejected(Position(path), "no such file or folder")
    language = language_of(path, options.language)
    if options.engine not in ("auto", *language.engines):
        choices = ", ".join(language.engines)
        message = f"the engine {options.engine} does not apply to {language.name}; choose from: {choices}"
        raise Rejected(Position(path), message, "usage")
    if os.path.isfile(path) and language.name != "gps":
        load_program(path)
    pipeline = __import__(f"heapwright.pipelines.{language.name}", fromlist=[verb])
    if not hasattr(pipeline, verb):
        raise Rejected(Position(path), f"`{verb}` does not apply to {language.name}", "usage")
    result: Result = getattr(pipeline, verb)(path, options, budget)
    return result


def after_death(job: Job, death: Death) -> Result:
    if death.too_deep:
        return _too_deep(death.too_deep)._replace(file=job.path)
    if death.timed_out:
        seconds = job.options.timeout
        return Result(
            job.path,
            "unknown",
            reason=str(OutOfTime(seconds)),
            stats=Stats(seconds=seconds),
            is_cut_short=True,
        )
    return _internal_error(job, f"the worker died ({death}); if memory ran out, a larger --memory may help")


def cause_of(error: BaseException) -> str:
    """An unexpected exception in one line."""
    if os.environ.get("HEAPWRIGHT_DEBUG"):
        sys.excepthook(type(error), error, error.__traceback__)
    return f"{type(error).__name__}: {error}"


def _internal_error(job: Job, cause: str) -> Result:
    return Result(job.path, "unknown", reason=f"internal error: {cause}", internal_error=True)
