"""Runs jobs on Dask distributed. Each travels with all that it reads, so the workers need no shared disk.

The client first rehearses a job: it runs it with no time to spare, which reads the input and stops. The
worker gets the answers to that reading, and sees nothing else. A job that cannot travel so runs here.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from heapwright.extras import require
from heapwright.project.jobs import Job, Outcome, outcomes
from heapwright.project.readings import Reading
from heapwright.project.recording import run_recorded
from heapwright.project.remote import Packer, deliver
from heapwright.result import Result

_SECONDS_TO_CONNECT = 10
_ATTEMPTS = 3


class Cluster:
    def __init__(self, address: str) -> None:
        require("cluster")
        self._address = address

    def run(self, jobs: list[Job]) -> Iterator[tuple[int, Outcome]]:
        """Workers are forked only before Dask has started its threads, and after it has ended them."""
        readings = {index: outcome.reading for index, outcome in outcomes(jobs, _rehearse)}
        left = dict(enumerate(jobs))
        for index, result in self._run_there(jobs, readings):
            del left[index]
            yield index, Outcome(result, readings[index])
        indices = list(left)
        yield from ((indices[n], outcome) for n, outcome in outcomes(list(left.values()), run_recorded))

    def _run_there(
        self, jobs: list[Job], readings: dict[int, Reading | None]
    ) -> Iterator[tuple[int, Result]]:
        """Dask gives the job of a worker that dies to another, a few times at most."""
        import distributed

        dask: Any = distributed
        try:
            client = dask.Client(self._address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise OSError(f"no Dask scheduler answers at {self._address}: {error}") from None
        with client:
            if not client.nthreads():
                print("heapwright: waiting for the cluster to get a worker", file=sys.stderr, flush=True)
            packer = Packer()
            futures = {
                client.submit(deliver, parcel, pure=False, retries=_ATTEMPTS - 1): index
                for index, job in enumerate(jobs)
                if (parcel := packer.pack(job, readings[index]))
            }
            for future in dask.as_completed(futures, loop=client.loop):
                index = futures.pop(future)
                try:
                    result = future.result()
                except Exception as error:  # Whatever went wrong there, it costs only this input.
                    reason = f"internal error: the cluster lost this job: {type(error).__name__}: {error}"
                    result = Result(jobs[index].path, "unknown", reason=reason, internal_error=True)
                if result is not None:
                    yield index, result


def _rehearse(job: Job) -> Outcome:
    return run_recorded(job._replace(options=job.options._replace(timeout=0, jobs=1)))
