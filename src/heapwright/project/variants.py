"""A file that a build compiles in several ways: each way is checked, and the file gets one result.

A database does not say which objects are linked together. Files that have the same set of commands are taken
to be built in step, as for a static and a shared library. All other combinations are tried.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import product

from heapwright.options import Flags
from heapwright.project.jobs import Job
from heapwright.result import SEVERITY, Finding, Part, Result, Stats


def combinations(job: Job, linked: Mapping[str, list[Flags]]) -> Iterator[Job]:
    """The job with each choice of commands for the `linked` files, among which is its own."""
    choices: dict[frozenset[Flags], list[Flags]] = {frozenset(each): each for each in linked.values()}
    choices[frozenset(linked[job.path])] = [job.options.flags]
    for choice in product(*choices.values()):
        chosen = dict(zip(choices, choice, strict=True))
        flags = tuple((path, chosen[frozenset(commands)]) for path, commands in linked.items())
        yield job._replace(options=job.options._replace(link=tuple(linked), link_flags=flags))


def merged(checked: list[tuple[Job, Result]]) -> Result:
    """The worst result, with the findings and assumptions of all, and the worst verdict of each function."""
    if len(checked) == 1:
        return checked[0][1]
    job, worst = min(checked, key=lambda pair: SEVERITY.index(pair[1].verdict))
    results = [worst, *(result for _, result in checked if result is not worst)]
    findings: dict[object, Finding] = {}
    parts: dict[object, Part] = {}
    for result in results:
        findings |= {f[:2]: f for f in result.findings if f[:2] not in findings}
        for part in (*result.functions, *result.checks):
            known = parts.setdefault((part.name, part.position), part)
            parts[part.name, part.position] = min(known, part, key=lambda p: SEVERITY.index(p.verdict))
    functions = dict.fromkeys((part.name, part.position) for result in results for part in result.functions)
    return worst._replace(
        findings=tuple(findings.values()),
        assumptions=tuple(dict.fromkeys(each for result in results for each in result.assumptions)),
        stats=Stats(*worst.stats[:3], round(sum(result.stats.seconds for result in results), 4)),
        functions=tuple(parts[key] for key in functions),
        checks=tuple(part for key, part in parts.items() if key not in functions),
        notes=(*worst.notes, _note(job, worst, [other for other, _ in checked])),
        sources=tuple(dict.fromkeys(source for result in results for source in result.sources)),
        internal_error=any(result.internal_error for result in results),
        is_cut_short=any(result.is_cut_short for result in results),
    )


def _note(job: Job, result: Result, jobs: list[Job]) -> str:
    if result.verdict in ("proved", "explored"):
        return f"note: each of the {len(jobs)} ways in which the build compiles this was checked"
    files: dict[str, list[str]] = {}
    for path, flags in {job.path: job.options.flags, **dict(job.options.link_flags)}.items():
        if command := _distinction(flags, {other.options.flags_of(path) for other in jobs}):
            files.setdefault(command, []).append(path)
    named = (
        f"{paths[0]}{f' and {len(paths) - 1} more' if paths[1:] else ''} {command}"
        for command, paths in files.items()
    )
    return f"note: the build compiles this in {len(jobs)} ways; this result is for {', and '.join(named)}"


def _distinction(flags: Flags, commands: set[Flags]) -> str:
    """What tells one of a file's commands from the others; nothing if there are none."""
    others = commands - {flags}
    own = [flag for flag in flags if any(flag not in other for other in others)]
    lacking = sorted({flag for other in others for flag in other} - {*flags})
    if not own and lacking:
        return f"without `{' '.join(lacking)}`"
    return f"with `{' '.join(own or flags)}`" if others else ""
