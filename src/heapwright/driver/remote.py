"""A cluster worker's side of a job: rebuild its files under a temporary root, and run it there."""

from __future__ import annotations

import os
import tempfile
from typing import Any, TypeVar

from heapwright.driver.compile_commands import PATH_FLAGS
from heapwright.driver.detached import run_detached
from heapwright.driver.jobs import Job
from heapwright.driver.snapshot import is_installed
from heapwright.result import Result
from heapwright.version import __version__

T = TypeVar("T")


class Parcel:
    """Not a tuple, in which Dask would look for tasks."""

    def __init__(self, job: Job, folder: str, files: dict[str, bytes], version: str) -> None:
        self.job = job
        self.folder = folder  #: the sender's working folder
        self.files = files
        self.version = version


def deliver(parcel: Parcel) -> Result:
    if parcel.version != __version__:
        raise RuntimeError(f"the worker has heapwright {__version__}, and not {parcel.version}")
    with tempfile.TemporaryDirectory(prefix="heapwright-") as temporary:
        root = os.path.realpath(temporary)
        os.makedirs(root + parcel.folder, exist_ok=True)
        for path, content in parcel.files.items():
            _place(root, os.path.join(parcel.folder, path), content)
        return _without(root, run_detached(_moved(parcel, root), root + parcel.folder))


def _place(root: str, path: str, content: bytes) -> None:
    """Also makes the folders that the path only passes through, as in `a/../b.h`."""
    current = os.sep
    for part in path.split(os.sep)[:-1]:
        current = os.path.abspath(os.path.join(current, part))
        os.makedirs(root + current, exist_ok=True)
    with open(root + os.path.abspath(path), "wb") as file:
        file.write(content)


def _moved(parcel: Parcel, root: str) -> Job:
    """Absolute paths now start at the root, except those of the system's headers."""

    def moved(path: str) -> str:
        return (
            root + path if os.path.isabs(path) and (path in parcel.files or not is_installed(path)) else path
        )

    def moved_flags(flags: tuple[str, ...]) -> tuple[str, ...]:
        names = (next((name for name in PATH_FLAGS if flag.startswith(name + os.sep)), "") for flag in flags)
        return tuple(name + moved(flag[len(name) :]) for name, flag in zip(names, flags, strict=True))

    verb, path, options = parcel.job
    files: dict[str, Any] = {
        n: moved(getattr(options, n)) for n in ("property", "structures", "props", "start")
    }
    options = options._replace(
        flags=moved_flags(options.flags),
        link=tuple(map(moved, options.link)),
        link_flags=tuple((moved(file), moved_flags(flags)) for file, flags in options.link_flags),
        jobs=1,
        **files,
    )
    return Job(verb, moved(path), options)


def _without(root: str, value: T) -> T:
    """The value with the sender's paths again, wherever they occur in it."""
    plain: Any = value
    if isinstance(plain, str):
        plain = plain.replace(root, "")
    elif isinstance(plain, tuple):
        plain = getattr(plain, "_make", tuple)(_without(root, item) for item in plain)
    result: T = plain
    return result
