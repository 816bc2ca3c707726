"""The robustness study of Lanvin's comparison (2015, section 3.3): faulty code under an unchanged contract.

An engine notices a mutant if it ends in time, and finds a fault or loses a proof that it had. Mutants are
written to a temporary folder; nothing is ever written among the user's files.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Callable
from contextlib import ExitStack, suppress
from tempfile import TemporaryDirectory

from heapwright.compare.edits import DIALECTS, Edit, edits_of
from heapwright.compare.engines import compare_all
from heapwright.options import Options
from heapwright.project.jobs import Job
from heapwright.project.languages import language_of
from heapwright.report.comparison import Comparison, Fate, Outcome, Study, Trial
from heapwright.result import Rejected
from heapwright.syntax.source import Source, load

#: A mutant may take this many times as long as the original, and at least so many seconds.
_SLOWDOWN, _LEAST_SECONDS = 10, 10.0
_CONDITIONAL = re.compile(r"^[ \t]*#[ \t]*(?:if|el|endif)(?:\\\n|/\*[\s\S]*?\*/|.)*\n", re.MULTILINE)


def study(job: Job, original: Comparison, most: int, progress: Callable[[int, int], None]) -> Study:
    """Tries at most so many edits, spread evenly. `progress` is told how many are done, out of how many."""
    if original.verdict in ("rejected", "refuted", "failed"):
        return Study(original, reason="the input has a fault as it is; mend it, or choose a --function")
    language = language_of(job.path, job.options.language).name
    if language not in DIALECTS:
        return Study(original, reason=f"they are made of {', '.join(DIALECTS)}, not of {language}")
    engines = [engine for engine in original.results if _takes_part(engine, original, job.options)]
    if not engines:
        return Study(original, reason="no engine proves anything of the input as it is")
    source = load(job.path)
    edits = [e for e in edits_of(source, language) if job.options.function.split(".")[-1] in ("", e.function)]
    edits = _compiled(edits, source, job.options) if language == "c" else edits
    count = min(most, len(edits))
    chosen = [edits[(2 * n + 1) * len(edits) // (2 * count)] for n in range(count)]
    slowest = max(original.results[engine].stats.seconds for engine in engines)
    seconds = min(job.options.timeout, max(_LEAST_SECONDS, round(_SLOWDOWN * slowest)))
    job = job._replace(options=job.options._replace(timeout=seconds))
    trials = []
    with ExitStack() as stack:
        try:
            root = stack.enter_context(TemporaryDirectory(prefix="heapwright-"))
            jobs = _staged(job, [edit.applied(source.text) for edit in chosen], root)
        except OSError as error:
            return Study(original, reason=f"they cannot be written: {error.strerror}")
        for number, mutant in enumerate(compare_all(jobs, engines)):
            progress(number + 1, count)
            if mutant.verdict != "rejected":
                edit = chosen[number]
                outcomes = {engine: _outcome(engine, original, mutant, seconds) for engine in engines}
                place, fate = source.position(edit.start), _fate(mutant, edit.function, outcomes)
                trials.append(Trial(place, edit.function, edit.before, edit.after, fate, outcomes, mutant))
    reason = "" if trials else "there is no code to edit"
    return Study(original, tuple(trials), len(edits), count - len(trials), reason)


def _takes_part(engine: str, original: Comparison, options: Options) -> bool:
    """An engine with no proof to lose would only repeat the search of `bounded`."""
    searches = engine == "bounded" and original.results[engine].stats.seconds < options.timeout
    return searches or any(verdicts.get(engine) == "proved" for verdicts in original.properties.values())


def _outcome(engine: str, original: Comparison, mutant: Comparison, seconds: float) -> Outcome:
    now = {property: verdicts.get(engine) for property, verdicts in mutant.properties.items()}
    held = [
        property for property, verdicts in original.properties.items() if verdicts.get(engine) == "proved"
    ]
    if "refuted" in now.values():
        return "refuted"
    if any(now.get(property) == "failed" for property in held):
        return "failed"
    if not held:
        return "missed"
    # A check of a statement that was deleted is gone, not lost.
    if all(now.get(property, "proved" if len(now) > 1 else "unknown") == "proved" for property in held):
        return "survived"
    return "timeout" if mutant.results[engine].stats.seconds >= seconds else "unknown"


def _fate(mutant: Comparison, function: str, outcomes: dict[str, Outcome]) -> Fate:
    """Only a proof of the edited code shows that the contract allows it."""
    if mutant.verdict == "proved":
        return "survived"
    if "refuted" in outcomes.values() or ("failed" in outcomes.values() and mutant.verdict == "failed"):
        return "caught"
    verdicts = mutant.properties.get((function,), {})
    is_allowed = any(outcomes[e] == "survived" and verdict == "proved" for e, verdict in verdicts.items())
    return "survived" if is_allowed and not mutant.conflicts else "undecided"


def _compiled(edits: list[Edit], source: Source, options: Options) -> list[Edit]:
    """Leaves out what `#if` leaves out. A stretch of the file is compiled if an `#error` in it is heard."""
    from heapwright.frontends.c.unit import Unit, compiler_flags

    starts = [0, *(directive.end() for directive in _CONDITIONAL.finditer(source.text))]
    stretches = [starts[bisect_right(starts, edit.start) - 1] for edit in edits]
    heard = {0}
    for start in set(stretches) - heard:
        probe = f"{source.text[:start]}#error\n{source.text[start:]}"
        try:
            Unit(source.file, compiler_flags(options.data_model, options.flags), probe)
        except Rejected:
            heard.add(start)
    return [edit for edit, start in zip(edits, stretches, strict=True) if start in heard]


def _staged(job: Job, texts: list[str], root: str) -> list[Job]:
    """Gives each text the input's name and, by links, its surroundings, so that relative imports resolve."""
    folder, name = os.path.realpath(os.path.dirname(job.path)), os.path.basename(job.path)
    above, below = os.path.dirname(folder), ""
    parent = os.path.join(root, above.lstrip(os.sep))
    os.makedirs(parent, exist_ok=True)
    jobs = []
    for number, text in enumerate(texts):
        copy = os.path.join(parent, f"{os.path.basename(root)}-{number}")
        os.mkdir(copy)
        path = os.path.join(copy, name)
        with open(path, "x", encoding="utf-8", errors="surrogateescape") as file:
            file.write(text)
        _link_entries(folder, copy)
        link = tuple(path if other == job.path else other for other in job.options.link)
        jobs.append(Job(job.verb, path, job.options._replace(link=link)))
    while above != below:
        _link_entries(above, os.path.join(root, above.lstrip(os.sep)))
        above, below = os.path.dirname(above), above
    return jobs


def _link_entries(folder: str, copy: str) -> None:
    """Links to each entry of the folder that the copy lacks. A folder far above may not be readable."""
    with suppress(PermissionError):
        for name in set(os.listdir(folder)) - set(os.listdir(copy)):
            os.symlink(os.path.join(folder, name), os.path.join(copy, name))
