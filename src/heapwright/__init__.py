"""A verifier for pointer programs.

Each input runs in a forked process under its limits. Bad input, a timeout and a crash are results,
not exceptions. Nothing is printed, and no file is written unless a cache is asked for.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from os import PathLike, fspath

from heapwright.options import Options
from heapwright.result import (
    Edge,
    Finding,
    Invariant,
    Node,
    OpenCheck,
    Part,
    Picture,
    Position,
    Rejected,
    Result,
    Stats,
    Step,
    Verdict,
)
from heapwright.version import __version__

__all__ = [
    "Edge",
    "Finding",
    "Invariant",
    "Node",
    "OpenCheck",
    "Options",
    "Part",
    "Picture",
    "Position",
    "Result",
    "Stats",
    "Step",
    "Verdict",
    "__version__",
    "check",
    "check_all",
    "explore",
    "to_html",
    "to_sarif",
    "to_text",
]

_DEFAULTS = Options()


def check(path: str | PathLike[str], options: Options | None = None) -> Result:
    """Proves or refutes one input, as `heapwright check PATH` does."""
    return _run("check", path, options or _DEFAULTS)


def explore(path: str | PathLike[str], options: Options | None = None) -> Result:
    """Builds the state space of one input, which is the result's `space`."""
    options = options or _DEFAULTS
    return _run("explore", path, options._replace(output=options.output or "-"))


def check_all(
    paths: Iterable[str | PathLike[str]], options: Options | None = None, cache: str | PathLike[str] = ""
) -> Iterator[Result]:
    """Checks files, folders and compilation databases as one project, and yields results as they finish.

    `cache` is a folder in which results are kept for the next call.
    """
    from heapwright.project.inputs import jobs_for
    from heapwright.project.running import Project

    try:
        jobs = jobs_for("check", [fspath(path) for path in paths], options or _DEFAULTS)
    except Rejected as rejection:
        return iter([Result(rejection.findings[0].position.file, "rejected", rejection.findings)])
    return Project(jobs, fspath(cache)).run() if jobs else iter(())


def to_text(result: Result) -> str:
    """As the command line prints it."""
    from heapwright.report import text

    return text.render(result)


def to_sarif(results: Iterable[Result]) -> str:
    """One SARIF 2.1.0 log, with paths relative to the working folder."""
    from heapwright.report import sarif

    return sarif.render(list(results))


def to_html(results: Iterable[Result], options: Options | None = None) -> str:
    """One page, which names the options. Only results from `Options(pictures=True)` have drawings."""
    from heapwright.report import html

    return html.render(list(results), options or _DEFAULTS)


def _run(verb: str, path: str | PathLike[str], options: Options) -> Result:
    from heapwright.project.builds import Builds
    from heapwright.project.jobs import Job, run_numbered
    from heapwright.project.settings import Settings
    from heapwright.project.variants import merged

    file = fspath(path)
    try:
        commands = [] if options.link else Builds([], Settings()).commands_of(file)
    except Rejected as rejection:
        return Result(file, "rejected", rejection.findings)
    jobs = [Job(verb, file, options._replace(flags=(*own, *options.flags))) for own in commands or [()]]
    return merged([(jobs[index], result) for index, result in sorted(run_numbered(jobs))])
