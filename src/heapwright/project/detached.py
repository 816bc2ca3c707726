"""One call in a new interpreter, for callers with threads, which must not fork workers themselves."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from heapwright.processes import Death, end_with

T = TypeVar("T")


@contextmanager
def command() -> Iterator[tuple[tuple[str, ...], int]]:
    """A command that calls a pickled function and writes its answer, and the descriptor that it must inherit.

    It ends when the block or the caller does. `-P` keeps the user's folder off its module path.
    """
    lifeline, held = os.pipe()
    try:
        yield (sys.executable, "-P", "-m", "heapwright.project.detached", str(lifeline)), lifeline
    finally:
        os.close(lifeline)
        os.close(held)


def answer_of(status: int, output: bytes) -> Any:
    return Death(status) if status else pickle.loads(output)


def call(work: Callable[[], T], folder: str) -> T | Death:
    with command() as (words, lifeline):
        done = subprocess.run(
            words, input=pickle.dumps(work), stdout=subprocess.PIPE, cwd=folder, pass_fds=[lifeline]
        )
    answer: T | Death = answer_of(done.returncode, done.stdout)
    return answer


def _serve(lifeline: int) -> None:
    end_with(lifeline)
    pickle.dump(pickle.load(sys.stdin.buffer)(), sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
