"""One job in a new interpreter, for callers with threads, which must not fork workers themselves."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from heapwright.driver.jobs import Job, after_death, run_jobs
from heapwright.processes import Death, end_with
from heapwright.result import Result


@contextmanager
def command() -> Iterator[tuple[tuple[str, ...], int]]:
    """A command that reads a pickled job and writes its result, and the descriptor that it must inherit.

    It ends when the block or the caller does. `-P` keeps the user's folder off its module path.
    """
    lifeline, held = os.pipe()
    try:
        yield (sys.executable, "-P", "-m", "heapwright.driver.detached", str(lifeline)), lifeline
    finally:
        os.close(lifeline)
        os.close(held)


def result_of(job: Job, status: int, output: bytes) -> Result:
    result: Result = after_death(job, Death(status)) if status else pickle.loads(output)
    return result


def run_detached(job: Job, folder: str) -> Result:
    with command() as (words, lifeline):
        done = subprocess.run(
            words, input=pickle.dumps(job), stdout=subprocess.PIPE, cwd=folder, pass_fds=[lifeline]
        )
    return result_of(job, done.returncode, done.stdout)


def _serve(lifeline: int) -> None:
    end_with(lifeline)
    [result] = run_jobs([pickle.load(sys.stdin.buffer)])
    pickle.dump(result, sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
