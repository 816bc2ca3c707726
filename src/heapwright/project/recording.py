"""Runs some work, and keeps what it asked of the world as a `Reading`."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TypeVar

from heapwright.project.interception import Observer
from heapwright.project.jobs import Job, Outcome, run_job
from heapwright.project.languages import reads_c
from heapwright.project.readings import CONTENT, Answer, Reading, ask, stamp_of

T = TypeVar("T")


class Recorder(Observer):
    """Takes each answer before the work does, and again at the end: the work saw it only if both agree."""

    def __init__(self) -> None:
        super().__init__(os.getcwd())
        self._answers: dict[str, Answer] = {}
        self._process = os.getpid()

    def see(self, question: str) -> None:
        if question not in self._answers:
            answer = self._answers[question] = ask(question)
            if os.getpid() != self._process or (answer.kind == "device" and question[0] == CONTENT):
                self.miss()

    def reading(self) -> Reading:
        is_settled = all(ask(question) == answer for question, answer in self._answers.items())
        stamp = stamp_of(self._answers.values()) if is_settled else ""
        return Reading(tuple(self._answers), stamp, is_settled and not self.has_missed)


def recorded(work: Callable[[], T], with_libclang: bool) -> tuple[T, Reading]:
    recorder = Recorder()
    with recorder.observing(with_libclang):
        answer = work()
    return answer, recorder.reading()


def run_recorded(job: Job) -> Outcome:
    return Outcome(*recorded(lambda: run_job(job), reads_c(job.path, job.options.language)))
