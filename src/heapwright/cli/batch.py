"""What `check` and `explore` share: run the inputs, print each result, choose the exit code."""

from __future__ import annotations

import sys
from argparse import ArgumentParser
from collections.abc import Callable

from heapwright.cli.arguments import parse
from heapwright.driver.inputs import jobs_for
from heapwright.driver.jobs import run_jobs
from heapwright.options import Options
from heapwright.report.files import write_whole
from heapwright.result import Result, worst

EXIT_CODES = {"proved": 0, "explored": 0, "refuted": 1, "failed": 1, "rejected": 2, "unknown": 3}


def run_verb(
    verb: str,
    parser: ArgumentParser,
    arguments: list[str],
    finish: Callable[[Result, Options], Result] | None = None,
) -> int:
    """`finish` may change each result before it is written and printed."""
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    parser.add_argument("--allow-unknown", action="store_true", help="unknown exits 0")
    given, options = parse(parser, arguments)
    jobs = jobs_for(verb, given.paths, options)
    if not jobs:
        parser.error(f"no input in {', '.join(given.paths)}")
    render = _renderer(given.format)
    stream = run_jobs(jobs)
    if sys.stderr.isatty():
        from heapwright.cli.progress import with_progress

        stream = with_progress(stream, len(jobs))
    results = []
    for result in stream:
        result = finish(result, options) if finish else result
        for path, text in result.artefacts:
            write_whole(path, text)
        print(render(result), flush=True)
        results.append(result)
    return exit_code(results, given.allow_unknown)


def exit_code(results: list[Result], allow_unknown: bool = False) -> int:
    if any(result.internal_error for result in results):
        return 4
    verdict = worst([result.verdict for result in results])
    return 0 if allow_unknown and verdict == "unknown" else EXIT_CODES[verdict]


def _renderer(format: str) -> Callable[[Result], str]:
    if format == "json":
        from heapwright.report import json_lines

        return json_lines.render
    from heapwright.report import text

    return text.render
