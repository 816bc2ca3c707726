"""Times heapwright beside a peer on one suite, in one run, and prints the ratios.

    python bench/ratio.py suite.tsv --peer 'predator -p {--property} -- {file}' --proved TRUE --refuted FALSE

A suite is a table with the columns `file`, `args` and `expected`. In the peer's command `{file}` is
the task's file, `{args}` its arguments after the verb, and `{--name}` the value of that argument.
Times are CPU seconds of the whole process tree. A task that a tool does not solve costs it the limit.
"""

import argparse
import csv
import json
import os
import re
import shlex
import signal
import statistics
import subprocess
import tempfile
import threading
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

Task = dict[str, str]


class Run(NamedTuple):
    output: str
    status: int
    seconds: float
    megabytes: float


class Outcome(NamedTuple):
    solved: bool
    seconds: float
    megabytes: float


def run(command: list[str], folder: Path, limit: float) -> Run:
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        timer = threading.Timer(limit, os.killpg, (process.pid, signal.SIGKILL))
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        timer.cancel()
        process.returncode = status
        output.seek(0)
        return Run(output.read(), status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def ours(tasks: list[Task], options: argparse.Namespace) -> tuple[dict[str, dict], Run]:
    """All tasks have the same arguments. Gives the result for each file."""
    verb, *arguments = shlex.split(tasks[0]["args"])
    command = [*shlex.split(options.tool), verb, *(task["file"] for task in tasks), "--format", "json"]
    command += ["--timeout", f"{options.timeout:g}", "--jobs", "1", *shlex.split(options.extra), *arguments]
    done = run(command, options.root, (options.timeout + 1) * len(tasks) + 2)
    results = [json.loads(line) for line in done.output.splitlines() if line.startswith("{")]
    return {result["file"]: result for result in results}, done


def time_ours(task: Task, options: argparse.Namespace) -> Outcome:
    results, done = ours([task], options)
    return Outcome(results.get(task["file"], {}).get("verdict") in task["expected"].split("|"), *done[2:])


def time_peer(task: Task, options: argparse.Namespace) -> Outcome:
    arguments = shlex.split(task["args"])[1:]
    values = {"file": task["file"], **dict(pairwise(arguments))}
    command = []
    for word in shlex.split(options.peer):
        filled = re.sub(r"\{(file|--[\w-]+)\}", lambda name: values.get(name[1], ""), word)
        command += arguments if word == "{args}" else [filled]
    done = run(command, options.root, options.timeout)
    pattern = options.proved if task["expected"] in ("proved", "explored") else options.refuted
    return Outcome(not os.WIFSIGNALED(done.status) and re.search(pattern, done.output) is not None, *done[2:])


def time_batches(tasks: list[Task], options: argparse.Namespace) -> list[float]:
    """One process for all tasks with the same arguments. Its CPU time is shared out by their own times."""
    groups = defaultdict(list)
    for task in tasks:
        groups[task["args"]].append(task)
    times = []
    for group in groups.values():
        results, done = ours(group, options)
        own = [result["stats"]["seconds"] for result in results.values()]
        times += [seconds * done.seconds / sum(own) for seconds in own]
    return times


def row(title: str, mine: float, theirs: float) -> None:
    print(f"{title:44}{mine:10.3f}{theirs:10.3f}{mine / theirs:8.3f}")


def report(tasks: list[Task], pairs: list[tuple[Outcome, Outcome]], options: argparse.Namespace) -> None:
    print(f"{'':44}{'ours':>10}{'peer':>10}{'ratio':>8}")
    sides = list(zip(*pairs, strict=True))
    print(f"{f'solved, of {len(tasks)}':44}" + "".join(f"{sum(o.solved for o in side):10}" for side in sides))
    row(
        "total, with the limit for each unsolved task",
        *(sum(o.seconds if o.solved else options.timeout for o in side) for side in sides),
    )
    both = [index for index, (mine, theirs) in enumerate(pairs) if mine.solved and theirs.solved]
    if not both:
        return
    mine, theirs = ([side[index].seconds for index in both] for side in sides)
    batch = time_batches([tasks[index] for index in both], options)
    print(f"on the {len(both)} tasks that both solve:")
    for title, times in (("fresh processes", mine), ("in a batch", batch)):
        row(f"  total, {title}", sum(times), sum(theirs))
        row(f"  median, {title}", statistics.median(times), statistics.median(theirs))
    row(
        "  worst ratio, fresh processes",
        *max(zip(mine, theirs, strict=True), key=lambda pair: pair[0] / pair[1]),
    )
    for title, measure in (("median", statistics.median), ("largest", max)):
        row(f"  {title} memory in MB", *(measure(side[index].megabytes for index in both) for side in sides))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--peer", required=True, help="the peer's command")
    parser.add_argument("--proved", default="", help="a regular expression for its output on a safe task")
    parser.add_argument("--refuted", default="", help="the same for a faulty one")
    parser.add_argument("--tool", default="heapwright")
    parser.add_argument("--with", dest="extra", default="", help="more arguments for heapwright")
    parser.add_argument("--root", type=Path, help="where the files lie (default: beside the suite)")
    parser.add_argument("--match", default="", help="only files that match this regular expression")
    parser.add_argument("--timeout", type=float, default=10)
    parser.add_argument("--verbose", action="store_true", help="print each task's times")
    options = parser.parse_args()
    options.root = options.root or options.suite.parent
    with options.suite.open(newline="") as suite:
        rows = csv.DictReader(suite, delimiter="\t", quoting=csv.QUOTE_NONE)
        tasks = [task for task in rows if re.search(options.match, task["file"])]
    pairs = []
    for task in tasks:
        pairs.append((time_ours(task, options), time_peer(task, options)))
        if options.verbose:
            print(task["file"], *(f"{o.seconds:.3f}{'' if o.solved else '?'}" for o in pairs[-1]), flush=True)
    report(tasks, pairs, options)


if __name__ == "__main__":
    main()
