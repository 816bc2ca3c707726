"""A verifier for pointer programs."""

from __future__ import annotations

from heapwright.options import Options
from heapwright.result import Finding, Result

__version__ = "0.1.0"
__all__ = ["Finding", "Options", "Result", "check"]


def check(path: object, options: Options | None = None) -> Result:
    """Proves or refutes one input, as `heapwright check PATH` does. `path` is a string or a `Path`."""
    from heapwright.driver.jobs import Job, run_jobs

    [result] = run_jobs([Job("check", str(path), options or Options())])
    return result
