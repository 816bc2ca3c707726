"""A job as it travels to another machine: with the answer to each question that it will ask.

There every path leads to a stand-in in a temporary folder, so the job sees the sender's files under the
sender's names, and none of the worker's. A job that asks anything else has strayed, and has no result.
"""

from __future__ import annotations

import os
import tempfile
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from typing import Any

from heapwright.processes import Death
from heapwright.project import detached
from heapwright.project.interception import Observer
from heapwright.project.jobs import Job, Outcome, after_death, outcomes, run_job
from heapwright.project.languages import reads_c
from heapwright.project.readings import (
    CONTENT,
    LISTING,
    VARIABLE,
    Answer,
    Reading,
    World,
    depends_on_processor,
    own_version,
)
from heapwright.result import Result

_STRAYED = Reading((), "", False)
_version = cache(own_version)


class Parcel:
    """Not a tuple, in which Dask would look for tasks."""

    def __init__(self, job: Job, answers: dict[str, Answer], contents: dict[str, bytes]) -> None:
        self.job = job
        self.answers = answers
        self.contents = contents  #: by their digests
        self.folder = os.getcwd()
        self.version = _version()


class Packer:
    """Reads each file once, so an instance lasts for one run."""

    def __init__(self) -> None:
        self._world = World()
        self._contents: dict[str, bytes] = {}

    def pack(self, job: Job, reading: Reading | None) -> Parcel | None:
        """None if the reading cannot be repeated, or if a file has changed since."""
        if reading is None or not reading.is_repeatable or not self._world.agrees_with(reading):
            return None
        if depends_on_processor(job.options):
            return None
        answers = {question: self._world[question] for question in reading.questions}
        files = {str(a.detail): q[1:] for q, a in answers.items() if q[0] == CONTENT and a.kind == "file"}
        for wanted in files.keys() - self._contents.keys():
            with suppress(OSError), open(files[wanted], "rb") as file:
                content = file.read()
                self._contents[sha256(content).hexdigest()] = content
        if not files.keys() <= self._contents.keys():
            return None
        return Parcel(job, answers, {wanted: self._contents[wanted] for wanted in files})


def deliver(parcel: Parcel) -> Result | None:
    """Runs on a worker of the cluster. None if the job strayed."""
    if parcel.version != _version():
        raise RuntimeError("the worker has another version of heapwright, or another kind of processor")
    with tempfile.TemporaryDirectory(prefix="heapwright-") as root:
        variables = {q[1:]: answer.detail for q, answer in parcel.answers.items() if q[0] == VARIABLE}
        work = partial(_replay, parcel.job, parcel.folder, _stand_ins(parcel, root), variables, root)
        answer = detached.call(work, root)
    return after_death(parcel.job, answer) if isinstance(answer, Death) else answer


def _stand_ins(parcel: Parcel, root: str) -> dict[str, str]:
    """A path under `root` for each question. Names of one file share theirs, as `#pragma once` needs."""
    places: dict[object, str] = {}
    found = {}
    # A file's content comes first, so that one that was also merely looked at has it.
    for question in sorted(parcel.answers, key=lambda question: question[0] != CONTENT):
        answer = parcel.answers[question]
        place = found[question] = places.setdefault(answer.identity, os.path.join(root, str(len(places))))
        if not os.path.lexists(place):
            _create(place, answer, parcel.contents)
        if question[0] == LISTING and answer.kind == "folder" and not os.listdir(place):
            _fill(place, answer.detail)
    return found


def _create(place: str, answer: Answer, contents: dict[str, bytes]) -> None:
    if answer.kind == "folder":
        os.mkdir(place)
    elif answer.kind == "link":
        os.symlink(str(answer.detail), place)
    elif answer.kind == "device":
        os.mkfifo(place)
    elif answer.kind == "file":
        with open(place, "xb") as file:
            if isinstance(answer.detail, int):
                file.truncate(answer.detail)
            else:
                file.write(contents[str(answer.detail)])


def _fill(folder: str, entries: Any) -> None:
    """With entries of the same names and kinds, which hold nothing."""
    for name, is_file, is_folder, is_link in entries:
        path = os.path.join(folder, name)
        if is_link:
            os.symlink(os.curdir if is_folder else __file__ if is_file else name + ".absent", path)
        else:
            _create(path, Answer("folder" if is_folder else "file" if is_file else "device", 0), {})


class _Replayer(Observer):
    def __init__(self, folder: str, stand_ins: dict[str, str], root: str) -> None:
        super().__init__(folder)
        self._stand_ins = stand_ins
        self._nowhere = os.path.join(root, "nowhere")

    def see(self, question: str) -> str | None:
        if question not in self._stand_ins:
            self.miss()
        return None if question[0] == VARIABLE else self._stand_ins.get(question, self._nowhere)


def _replay(
    job: Job, folder: str, stand_ins: dict[str, str], variables: dict[str, object], root: str
) -> Result | None:
    for name, value in variables.items():
        os.environ.pop(name, None)
        os.environ.update({} if value is None else {name: str(value)})

    def run(job: Job) -> Outcome:
        replayer = _Replayer(folder, stand_ins, root)
        with replayer.observing(reads_c(job.path, job.options.language)):
            result = run_job(job)
        return Outcome(result, _STRAYED if replayer.has_missed else None)

    [(_, outcome)] = outcomes([job._replace(options=job.options._replace(jobs=1))], run)
    return None if outcome.reading else outcome.result
