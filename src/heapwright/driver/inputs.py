"""From the paths that a user gives to the jobs that they stand for."""

from __future__ import annotations

import os

from heapwright.driver.jobs import Job
from heapwright.driver.languages import by_extension
from heapwright.options import Options


def jobs_for(verb: str, paths: list[str], options: Options) -> list[Job]:
    files = [file for path in paths for file in _expand(path)]
    link = tuple(file for file in files if file.endswith((".c", ".i")))
    return [Job(verb, file, options._replace(link=link)) for file in files]


def _expand(path: str) -> list[str]:
    """The inputs in a folder, or else the path itself. A Groove grammar is a folder and an input."""
    if not os.path.isdir(path) or by_extension(path):
        return [path]
    found = []
    for name in sorted(os.listdir(path)):
        child = os.path.join(path, name)
        language = by_extension(name)
        searchable = os.path.isdir(child) and not os.path.islink(child)
        if not name.startswith(".") and (searchable or (language and language.name != "task")):
            found += _expand(child)
    return found
