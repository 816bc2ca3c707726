"""What `check` and `explore` share: run the inputs, print each result, choose the exit code."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Iterable, Iterator
from time import monotonic
from typing import TYPE_CHECKING, NoReturn

from heapwright.cli.arguments import parse
from heapwright.cli.exit_codes import exit_code
from heapwright.cli.outputs import misused_output
from heapwright.options import Options
from heapwright.project.inputs import is_project, jobs_for, needs_planning
from heapwright.project.jobs import Job, run_jobs
from heapwright.report.files import write_together
from heapwright.result import Rejected, Result

if TYPE_CHECKING:
    from heapwright.project.gate import Gate
    from heapwright.project.readings import Reading
    from heapwright.report.baseline import Baseline

Finish = Callable[[Result, Options], Result]


def with_batch_options(parser: ArgumentParser) -> ArgumentParser:
    add = parser.add_argument_group("reports and projects").add_argument
    add("--format", choices=("text", "json", "sarif"), default="text", help="default: text")
    add("--html", metavar="OUT.html", help="also write one page with the source and pictures")
    add("--sarif", metavar="OUT.sarif", help="also write a SARIF log")
    add("--allow-unknown", action="store_true", help="unknown exits 0")
    add(
        "--baseline", metavar="OLD.sarif", help="only findings that are not in this log are shown, and exit 1"
    )
    add(
        "--no-baseline", dest="baseline", action="store_const", const="", help="not even that of the settings"
    )
    add("--details", action=BooleanOptionalAction, help="list each function; default: on for named files")
    add("--watch", action="store_true", help="run again whenever a file changes")
    add("--cache", action=BooleanOptionalAction, help="default: on for folders and compile_commands.json")
    add("--cache-dir", metavar="DIR", help="default: under ~/.cache/heapwright")
    add("--cluster", metavar="ADDRESS", help="run the inputs on the workers of this Dask scheduler")
    return parser


def run_verb(verb: str, parser: ArgumentParser, arguments: list[str], finish: Finish | None = None) -> int:
    """`finish` may change each result before it is written and printed."""
    batch = Batch(verb, parser, arguments, finish)
    if batch.given.watch:
        _watch(lambda: Batch(verb, parser, arguments, finish))
    return batch.run()


def _watch(renew: Callable[[], Batch]) -> NoReturn:
    """`renew` reads the settings again."""
    from pathlib import Path

    from heapwright.cli.watch import watch

    def plan() -> object:
        batch = renew()
        baseline = batch.baseline_file()
        return batch.jobs(), batch.given.settings, os.path.isfile(baseline) and Path(baseline).read_bytes()

    def run() -> list[Reading]:
        batch = renew()
        batch.run()
        return batch.readings

    watch(plan, run)


class Batch:
    """One run over the inputs."""

    def __init__(
        self, verb: str, parser: ArgumentParser, arguments: list[str], finish: Finish | None
    ) -> None:
        self.given, self.options = parse(parser, arguments)
        self.readings: list[Reading] = []  #: what the run read, if it is being watched
        self._verb, self._parser, self._finish = verb, parser, finish
        self._cached: set[str] = set()
        self._lost_files = False
        self._baseline: Baseline | None = None
        self._gate: Gate | None = None
        self._is_project = any(map(is_project, self.given.paths))
        self._is_brief = not self._wants_details()
        if self.given.html:
            # An engine gives its state space only if there is somewhere to put it.
            output = self.options.output or (
                os.devnull if verb == "explore" and not self.options.emit else ""
            )
            self.options = self.options._replace(pictures=True, output=output)

    def _wants_details(self) -> bool:
        if self.given.details is not None:
            return bool(self.given.details)
        options = self.options
        asks = options.show_invariants or options.show_contracts or options.show_proof or options.emit
        return bool(asks) or self._verb != "check" or not self._is_project

    def jobs(self) -> list[Job]:
        return jobs_for(self._verb, self.given.paths, self.options, self.given.settings)

    def run(self) -> int:
        started, given = monotonic(), self.given
        try:
            jobs = self.jobs()
            self._check_usage(jobs)
            stream = self._results(jobs)
        except Rejected as rejection:
            jobs = []
            stream = iter([Result(rejection.findings[0].position.file, "rejected", rejection.findings)])
        self._read_baseline(jobs)
        inputs = len({job.path for job in jobs})
        stream = map(self._gated, stream)
        if sys.stderr.isatty() and inputs > 1:
            from heapwright.cli.progress import with_progress

            stream = with_progress(stream, inputs)
        results = [self._report(result) for result in stream]
        is_text = given.format == "text"
        if (is_text and self._is_brief and jobs) or (len(results) > 1 and (is_text or self._is_project)):
            self._summarise(results, monotonic() - started)
        self._write_reports(sorted(results, key=lambda result: result.file))
        code = exit_code(
            results, given.allow_unknown or given.settings.allow_unknown, self._baseline is not None
        )
        return 2 if self._lost_files and code != 4 else code

    def _check_usage(self, jobs: list[Job]) -> None:
        given, options = self.given, self.options
        if not jobs:
            self._parser.error(f"no input in {', '.join(given.paths)}")
        if complaint := misused_output(self._verb, given, options, jobs):
            self._parser.error(complaint)

    def baseline_file(self) -> str:
        return str(self.given.settings.baseline if self.given.baseline is None else self.given.baseline)

    def _read_baseline(self, jobs: list[Job]) -> None:
        """One that cannot be read stops the run, before any report is written."""
        if jobs and self.baseline_file():
            from heapwright.report.baseline import Baseline

            self._baseline = Baseline(
                self.baseline_file(), [job.path for job in jobs], self.given.settings.root
            )

    def _gated(self, result: Result) -> Result:
        if result.verdict in ("proved", "explored"):
            return result
        from heapwright.project.gate import Gate

        self._gate = self._gate or Gate(self._baseline)
        return self._gate.applied(result)

    def _summarise(self, results: list[Result], seconds: float) -> None:
        from heapwright.report import summary, text

        out = sys.stdout if self.given.format == "text" else sys.stderr
        colour, is_brief = text.wants_colour(out), self._is_brief and out is sys.stdout
        lines = summary.render(results, len(self._cached), seconds, colour, bool(self._baseline), is_brief)
        print(lines, file=out, flush=True)

    def _results(self, jobs: list[Job]) -> Iterator[Result]:
        folder = _cache_folder(self.given)
        if not (folder or self.given.cluster or self.given.watch or needs_planning(jobs)):
            yield from run_jobs(jobs)
            return
        from heapwright.project.running import Project

        project = Project(jobs, folder, records=bool(self.given.watch))
        self._cached, self.readings = project.cached, project.readings
        if self.given.cluster:
            from heapwright.project.cluster import Cluster

            yield from project.run(Cluster(self.given.cluster).run)
        else:
            yield from project.run()

    def _report(self, result: Result) -> Result:
        result = self._finish(result, self.options) if self._finish else result
        shown, cached = result, result.file in self._cached
        if self.options.pictures and not self.options.show_invariants:
            from heapwright.report.definitions import without_invariants

            shown = without_invariants(result)
        self._write(result.artefacts)
        if self.given.format == "json":
            from heapwright.report import json_lines

            print(json_lines.render(shown, cached), flush=True)
        elif self.given.format == "text":
            from heapwright.report import text

            render = text.render_findings if self._is_brief else text.render
            if lines := render(shown, text.wants_colour(sys.stdout), cached):
                print(lines, flush=True)
        return result

    def _write(self, files: Iterable[tuple[str, str]]) -> None:
        """A file that cannot be written stops neither the other inputs nor the other reports."""
        try:
            write_together(files)
        except OSError as error:
            self._lost_files = True
            print(f"heapwright: {error}", file=sys.stderr)

    def _write_reports(self, results: list[Result]) -> None:
        given = self.given
        if given.format == "sarif" or given.sarif:
            from heapwright.report import sarif

            log = sarif.render(results, self._baseline)
            if given.format == "sarif":
                print(log, flush=True)
            if given.sarif:
                self._write([(given.sarif, log + "\n")])
        if given.html:
            from heapwright.cli.page import page

            self._write([(given.html, page(results, self.options))])


def _cache_folder(given: Namespace) -> str:
    """Empty for no cache. A plain list of files gets one only on request."""
    by_default = given.watch or any(map(is_project, given.paths))
    wishes = (given.cache, True if given.cache_dir else None, given.settings.cache, by_default)
    if not next(wish for wish in wishes if wish is not None):
        return ""
    from heapwright.project.cache import default_folder

    return str(given.cache_dir or default_folder())
