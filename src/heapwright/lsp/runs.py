"""Checks one saved file in its project's context, in a process that can be cancelled."""

from __future__ import annotations

import asyncio
import os
import pickle
from pathlib import Path

from heapwright.driver import detached, settings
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
    with detached.command() as (words, lifeline):
        process = await asyncio.create_subprocess_exec(*words, stdin=pipe, stdout=pipe, pass_fds=[lifeline])
        answer, _ = await process.communicate(pickle.dumps(job))
    result = detached.result_of(job, process.returncode or 0, answer)
    return result._replace(sources=tuple(map(os.path.abspath, result.sources)))
