"""`heapwright compare`."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from heapwright.cli.arguments import parse, parser_for
from heapwright.cli.exit_codes import exit_code
from heapwright.cli.outputs import misused_output
from heapwright.compare.engines import compare_all
from heapwright.options import ENGINES, Options
from heapwright.project.inputs import jobs_for, needs_planning
from heapwright.project.jobs import Job
from heapwright.project.running import Project
from heapwright.report import comparison as layout
from heapwright.report import tables, text
from heapwright.report.comparison import Study
from heapwright.report.files import write_whole
from heapwright.report.html import Table
from heapwright.result import Result

EXAMPLES = """examples:
  heapwright compare reverse.c
  heapwright compare account.vpr
  heapwright compare src/ --engines sl,forest --format csv > engines.csv
  heapwright compare sort.c --mutants --engine sl --html mutants.html

exit codes:
  as for check, by the most that the engines show together; 4 if two of them contradict each other
"""
_FOR_ONE_ENGINE = (
    "reproducer",
    "witness",
    "emit",
    "output",
    "show_invariants",
    "show_contracts",
    "show_proof",
)


def parser() -> ArgumentParser:
    made = parser_for(
        "compare", "Run each engine that applies, alone, and set the verdicts side by side.", EXAMPLES
    )
    add = made.add_argument_group("comparison").add_argument
    add("--engines", type=_engines, metavar="A,B", help="only these engines (default: all that apply)")
    add("--mutants", action="store_true", help="also check small faulty edits of the code")
    add("--max-mutants", type=int, default=40, metavar="N", help="for each input (default: 40)")
    add("--format", choices=("text", "markdown", "csv", "json"), default="text", help="default: text")
    add("--html", metavar="OUT.html", help="also write the tables as one page")
    add("--allow-unknown", action="store_true", help="unknown exits 0")
    return made


def _engines(names: str) -> list[str]:
    for name in names.split(","):
        if name not in ENGINES[1:]:
            raise ArgumentTypeError(f"{name!r} is not one of {', '.join(ENGINES[1:])}")
    return names.split(",")


def main(arguments: list[str]) -> int:
    usage = parser()
    given, options = parse(usage, arguments)
    jobs = jobs_for("check", given.paths, options, given.settings)
    if complaint := _misuse(given, jobs) or misused_output("compare", given, options, jobs):
        usage.error(complaint)
    if needs_planning(jobs):
        jobs = [plan.job for plan in Project(jobs).plan()]
    # The engine of a settings file is a choice for `check`, and does not narrow a comparison.
    wanted = given.engines or ([given.engine] if given.engine not in (None, "auto") else [])
    if given.format == "csv":
        print(tables.as_csv([layout.MUTANT_COLUMNS if given.mutants else layout.VERDICT_COLUMNS]), end="")
    comparisons = compare_all(jobs, wanted)
    studies = []
    for job, comparison in zip(jobs, list(comparisons) if given.mutants else comparisons, strict=True):
        if given.mutants:
            from heapwright.compare.mutants import study

            studies.append(study(job, comparison, given.max_mutants, _show_progress))
        else:
            studies.append(Study(comparison))
        _print(studies[-1], given, len(studies) == 1)
    if given.html:
        _write_page(given.html, studies, options)
    return exit_code(list(map(_summary, studies)), given.allow_unknown or given.settings.allow_unknown)


def _misuse(given: Namespace, jobs: list[Job]) -> str:
    if not jobs:
        return f"no input in {', '.join(given.paths)}"
    if given.max_mutants < 1:
        return "--max-mutants needs a positive number"
    if given.engines and given.engine:
        return "give --engine or --engines, not both"
    options = (name.replace("_", "-") for name in _FOR_ONE_ENGINE if getattr(given, name))
    return next((f"--{option} is for `heapwright check`" for option in options), "")


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        line = f"mutant {done} of {total}"
        print(line if done < total else " " * len(line), end="\r", file=sys.stderr, flush=True)


def _summary(study: Study) -> Result:
    """Mutants are meant to be faulty, so only an internal error on one counts."""
    original = study.original
    is_broken = original.internal_error or any(trial.comparison.internal_error for trial in study.trials)
    return Result(original.file, original.verdict, internal_error=is_broken)


def _sections(study: Study) -> list[tuple[Table, list[str]]]:
    notes = layout.verdict_notes(study.original) + [f"no mutants: {study.reason}"] * bool(study.reason)
    mutants = [(layout.mutant_table(study), layout.mutant_notes(study))] if study.trials else []
    return [(layout.verdict_table(study.original), notes), *mutants]


def _print(study: Study, given: Namespace, is_first: bool) -> None:
    original, gap = study.original, "" if is_first else "\n"
    if given.format == "json":
        print(
            json.dumps(layout.verdict_data(original) | (layout.mutant_data(study) if given.mutants else {}))
        )
    elif given.format == "csv":
        records = layout.mutant_records(study) if given.mutants else layout.verdict_records(original)
        print(tables.as_csv(records), end="")
        if (
            study.reason
            or original.conflicts
            or original.verdict == "rejected"
            or _summary(study).internal_error
        ):
            # The records have no place for what went wrong.
            print(*(tables.as_text(*section) for section in _sections(study)), sep="\n", file=sys.stderr)
    elif given.format == "markdown":
        print(gap + "\n".join(tables.as_markdown(*section) for section in _sections(study)), end="")
    elif original.verdict == "rejected":
        rejection = next(result for result in original.results.values() if result.verdict == "rejected")
        print(gap + text.render(rejection, text.wants_colour(sys.stdout)))
    else:
        colour = text.wants_colour(sys.stdout)
        print(gap + "\n".join(tables.as_text(*section, colour) for section in _sections(study)), end="")
    sys.stdout.flush()


def _write_page(path: str, studies: list[Study], options: Options) -> None:
    from heapwright.cli.page import page

    shown = []
    for table, notes in (section for study in studies for section in _sections(study)):
        shown += [table, Table("Notes", ["note"], [[note] for note in notes])] if notes else [table]
    write_whole(path, page([], options, shown))
