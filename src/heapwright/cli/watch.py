"""`--watch`: polls the files, and runs again when one has changed. The cache skips the other inputs."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from typing import NoReturn

from heapwright.cli.batch import Batch
from heapwright.driver.includes import search_folders
from heapwright.driver.inputs import databases, files_under
from heapwright.driver.languages import by_extension
from heapwright.driver.snapshot import is_installed
from heapwright.result import Rejected

_PAUSE = 0.25
_Times = dict[str, int]


def watch(batch: Batch, renew: Callable[[], Batch]) -> NoReturn:
    """`renew` reads the settings again."""
    while True:
        started, before = time.time_ns(), _times(batch)
        try:
            fresh = renew()
            fresh.run()
            batch = fresh
        except Rejected as rejection:
            print(
                f"{rejection.findings[0].position}: error: {rejection.findings[0].message}", file=sys.stderr
            )
        print("heapwright: watching for changes; Ctrl-C stops", file=sys.stderr, flush=True)
        # A file that the run has just brought to light counts as changed only if it is newer than the run.
        now = _times(batch)
        seen = {path: changed for path, changed in now.items() if changed < started} | before
        while now == {path: seen.get(path) for path in now} and not any(map(_is_gone, seen.keys() - now)):
            time.sleep(_PAUSE)
            now = _times(batch)


def _is_gone(path: str) -> bool:
    return not os.path.exists(path)


def _times(batch: Batch) -> _Times:
    """When each file that bears on the run last changed. A new header may be one that was missing."""
    given, options = batch.given, batch.options
    files = {*given.paths, *databases(given.paths, given.settings), given.settings.file}
    files |= {file for file in batch.files if not is_installed(file)}
    folders = {os.path.dirname(file) or "." for file in files if file} | set(search_folders(options.flags))
    times = {}
    try:
        for folder in filter(os.path.isdir, given.paths):
            files |= {file for file in files_under(folder) if by_extension(file) or file.endswith(".h")}
        for folder in filter(os.path.isdir, folders):
            files |= {os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".h")}
        outputs = {os.path.abspath(path) for path in (options.reproducer, options.witness, options.output)}
        for file in set(map(os.path.abspath, files)) - outputs:
            if os.path.isfile(file):
                times[file] = os.stat(file).st_ctime_ns
    except FileNotFoundError:
        return _times(batch)  # An editor is replacing a file just now.
    return times
