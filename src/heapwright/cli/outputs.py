"""Refuses, before any work is done, an output that would destroy a file."""

from __future__ import annotations

import os
from argparse import Namespace

from heapwright.options import Options
from heapwright.project.jobs import Job
from heapwright.report.files import is_stream


def misused_output(verb: str, given: Namespace, options: Options, jobs: list[Job]) -> str:
    """The complaint, or nothing. Each file is checked again when it is written, as are those of a grammar."""
    paths = {
        "--html": given.html,
        "--sarif": getattr(given, "sarif", ""),
        "--reproducer": options.reproducer,
        "--witness": options.witness,
        "--output": options.output if verb == "explore" or options.emit else "",
    }
    paths = {option: path for option, path in paths.items() if path and not is_stream(path)}
    if not paths:
        return ""
    from heapwright.report import kinds

    written = {
        "--html": kinds.HTML,
        "--sarif": kinds.SARIF,
        "--reproducer": kinds.REPRODUCER,
        "--witness": kinds.WITNESS,
        "--output": {"": kinds.SPACE, "viper": kinds.TRANSLATION}.get(options.emit, kinds.GRAMMAR),
    }
    taken = dict.fromkeys((os.path.realpath(job.path) for job in jobs), "an input")
    for option, path in paths.items():
        if owner := taken.get(os.path.realpath(path)):
            return f"{option}: {path} is {owner}, and would be overwritten"
        if complaint := kinds.refusal(path, written[option]):
            return f"{option}: {complaint}"
        taken[os.path.realpath(path)] = f"the file of {option}"
    return ""
