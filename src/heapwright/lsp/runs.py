"""Checks one saved file in its project's context, in a process that can be cancelled."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from heapwright.project import settings
from heapwright.project.builds import databases_in
from heapwright.project.cache import default_folder
from heapwright.project.gate import Gate
from heapwright.project.inputs import jobs_for
from heapwright.project.jobs import Job
from heapwright.project.readings import Reading, World
from heapwright.project.recording import recorded
from heapwright.project.running import Project
from heapwright.report.baseline import Baseline
from heapwright.result import Position, Rejected, Result
from heapwright.syntax.source import read_text


class Checked(NamedTuple):
    result: Result
    text: str | None = None  #: of the file, if it could be read
    readings: tuple[Reading, ...] = ()  #: of the settings, the database and the sources

    def is_current(self) -> bool:
        return all(map(World().agrees_with, self.readings))


class _Context(NamedTuple):
    jobs: list[Job]
    text: str | None
    uses_cache: bool = False
    rejection: Result | None = None
    baseline: Baseline | None = None


def saved_text(path: str) -> str | None:
    try:
        return read_text(path) if os.path.isfile(path) else None
    except Rejected:
        return None


def is_same_text(buffer: str | None, saved: str | None) -> bool:
    """Editors differ over line ends, and each decodes in its own way a file that is not UTF-8."""
    if buffer is None or saved is None:
        return False
    buffer = re.sub("\r\n?", "\n", buffer.removeprefix("\ufeff"))
    if re.search("[\udc80-\udcff]", saved):
        buffer, saved = (re.sub("[^\0-\x7f]+", "?", text) for text in (buffer, saved))
    return buffer.rstrip("\n") == saved.rstrip("\n")


def check(path: str) -> Checked:
    """Forks workers, and so needs a process of its own."""
    context, reading = recorded(lambda: _context(path), False)
    if context.rejection:
        return Checked(context.rejection, context.text, (reading,))
    project = Project(context.jobs, default_folder() if context.uses_cache else "", records=True)
    [result] = project.run(only=path)
    return Checked(Gate(context.baseline).applied(result), context.text, (reading, *project.readings))


def _context(path: str) -> _Context:
    text = saved_text(path)
    try:
        found = settings.nearest([path])
        jobs = _jobs(path, found)
        baseline = (
            Baseline(found.baseline, [job.path for job in jobs], found.root) if found.baseline else None
        )
        return _Context(jobs, text, found.cache is not False, baseline=baseline)
    except Rejected as rejection:
        return _Context([], text, rejection=Result(path, "rejected", rejection.findings))
    except OSError as error:
        findings = Rejected(Position(path), str(error)).findings
        return _Context([], text, rejection=Result(path, "rejected", findings))


def _jobs(path: str, found: settings.Settings) -> list[Job]:
    """With the flags and linked files that `check` on its project would use; outside one, its folder's."""
    options = found.options._replace(show_invariants=True, pictures=True)
    if not path.endswith(".c"):
        return jobs_for("check", [path], options, found)
    roots = [found.root] if found.file else [str(up) for up in Path(path).parents if databases_in(str(up))]
    folder = os.path.dirname(path)
    beside = [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith(".c")]
    return jobs_for("check", [path, *(roots[:1] or beside)], options, found)
