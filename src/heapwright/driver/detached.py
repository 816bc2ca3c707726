"""One job in a new interpreter, for callers with threads, which must not fork workers themselves."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys

from heapwright.driver.jobs import Job, run_jobs
from heapwright.result import Result

#: Reads a pickled job and writes its pickled result. `-P` keeps the user's folder off the module path.
COMMAND = (sys.executable, "-P", "-m", "heapwright.driver.detached")


def run_detached(job: Job, folder: str) -> Result:
    answer = subprocess.run(COMMAND, input=pickle.dumps(job), stdout=subprocess.PIPE, cwd=folder, check=True)
    result: Result = pickle.loads(answer.stdout)
    return result


def _serve() -> None:
    # Leaving by an exception ends the worker too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    [result] = run_jobs([pickle.load(sys.stdin.buffer)])
    pickle.dump(result, sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    _serve()
