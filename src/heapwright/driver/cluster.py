"""Runs jobs on Dask distributed. Each travels with its files, so the workers need no shared disk."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import Any

from heapwright.driver.project import Planned
from heapwright.driver.remote import Parcel, deliver
from heapwright.driver.snapshot import is_installed
from heapwright.extras import require
from heapwright.result import Result
from heapwright.version import __version__

_SECONDS_TO_CONNECT = 10
_ATTEMPTS = 3


class Cluster:
    def __init__(self, address: str) -> None:
        require("cluster")
        self._address = address

    def run(self, plans: list[Planned]) -> Iterator[tuple[int, Result]]:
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
            contents: dict[str, bytes] = {}
            futures = {
                client.submit(deliver, _parcel(plan, contents), pure=False, retries=_ATTEMPTS - 1): index
                for index, plan in enumerate(plans)
            }
            for future in dask.as_completed(futures, loop=client.loop):
                index = futures.pop(future)
                try:
                    result = future.result()
                except Exception as error:  # Whatever went wrong there, it costs only this input.
                    reason = f"internal error: the cluster lost this job: {type(error).__name__}: {error}"
                    result = Result(plans[index].job.path, "unknown", reason=reason, internal_error=True)
                yield index, result


def _parcel(plan: Planned, contents: dict[str, bytes]) -> Parcel:
    """`contents` holds the files that were read for earlier parcels."""
    named = (plan.job.path, *plan.job.options.link)
    paths = [file for file in plan.files if file in named or not is_installed(file)]
    for path in paths:
        if path not in contents:
            with open(path, "rb") as file:
                contents[path] = file.read()
    return Parcel(plan.job, os.getcwd(), {path: contents[path] for path in paths}, __version__)
