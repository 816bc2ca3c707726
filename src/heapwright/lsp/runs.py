"""Checks one saved file in its project's context, in a process that can be cancelled."""

from __future__ import annotations

import asyncio
import os
import pickle
from contextlib import suppress
from pathlib import Path

from heapwright.driver import settings
from heapwright.driver.detached import COMMAND
from heapwright.driver.inputs import databases, jobs_for
from heapwright.driver.jobs import Job
from heapwright.result import Result


def job_for(path: str) -> Job:
    """With the flags and linked files that `check` on its project would use; outside one, its folder's."""
    found = settings.nearest([path])
    folders = [found.root] if found.file else [str(folder) for folder in Path(path).parents]
    roots = [folder for folder in folders if found.file or databases([folder], found)]
    beside = roots[:1] or sorted(map(str, Path(path).parent.glob("*.c")))
    options = found.options._replace(show_invariants=True, pictures=True)
    jobs = jobs_for("check", [path, *beside] if path.endswith(".c") else [path], options, found)
    return next((job for job in jobs if job.path == path), Job("check", path, options))


async def run(job: Job) -> Result:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*COMMAND, stdin=pipe, stdout=pipe)
    try:
        answer, _ = await process.communicate(pickle.dumps(job))
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            process.terminate()
        raise
    if process.returncode:
        reason = f"internal error: the check ended with status {process.returncode}"
        return Result(job.path, "unknown", reason=reason, internal_error=True)
    result: Result = pickle.loads(answer)
    return result._replace(sources=tuple(map(os.path.abspath, result.sources)))
