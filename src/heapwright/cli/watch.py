"""`--watch`: polls what the last run read, and runs again when that has changed. The cache skips the rest."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from typing import NoReturn

from heapwright.project.readings import Reading, World
from heapwright.project.recording import recorded
from heapwright.result import Rejected

_PAUSE = 0.25
#: A large project is polled less often, so that waiting takes at most this share of a core.
_LOAD = 0.1


def watch(plan: Callable[[], object], run: Callable[[], list[Reading]]) -> NoReturn:
    """`plan` gives the jobs and the settings as they now are, and `run` gives what it has read."""
    while True:
        inputs, search = recorded(lambda: _inputs(plan), False)
        readings: list[Reading] = []
        try:
            readings = run()
        except Rejected as rejection:
            print(
                f"{rejection.findings[0].position}: error: {rejection.findings[0].message}", file=sys.stderr
            )
        print("heapwright: watching for changes; Ctrl-C stops", file=sys.stderr, flush=True)
        # A new file in a folder, such as a report or an editor's backup, counts only if it changes the jobs.
        while _wait(search, readings):
            now, search = recorded(lambda: _inputs(plan), False)
            if now != inputs:
                break


def _inputs(plan: Callable[[], object]) -> object:
    try:
        return plan()
    except Rejected as rejection:
        return rejection.findings
    except FileNotFoundError:
        return None  # An editor is replacing a folder just now.


def _wait(search: Reading, readings: list[Reading]) -> bool:
    """Until something changes. True if that is only what the search for inputs read."""
    pause = _PAUSE
    while True:
        time.sleep(pause)
        started, world = time.monotonic(), World()
        if not all(map(world.agrees_with, readings)):
            return False
        if not world.agrees_with(search):
            return True
        pause = max(_PAUSE, (time.monotonic() - started) / _LOAD)
