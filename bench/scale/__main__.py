"""Times generated inputs at a usual size and at ten times that, through each interface.

    python bench/scale [PATTERN] [--interfaces cli,api,lsp] [--keep FOLDER]

The command line is timed in CPU seconds of its process tree; the API and the language server, which are
already running, on the clock. Growth is the command line's large time over its usual time.
"""

import argparse
import asyncio
import contextlib
import os
import re
import runpy
import shlex
import sys
import tempfile
import time
from pathlib import Path

from family import Family
from lsprotocol import types
from pygls.lsp.client import LanguageClient

import heapwright
from heapwright.cli.arguments import parse, parser_for
from heapwright.project.cache import default_folder

HERE = Path(__file__).parent
COMMAND = [sys.executable, "-m", "heapwright"]
LIMIT = 40
STATUSES = {0: "ok", 1: "fault", 2: "rejected", 3: "unknown"}
run = runpy.run_path(str(HERE.parent / "ratio.py"))["run"]


def families() -> list[Family]:
    modules = [path.stem for path in sorted(HERE.glob("[a-z]*.py"))]
    return [family for name in modules for family in getattr(__import__(name), "FAMILIES", [])]


def time_api(arguments: list[str], folder: Path) -> float | None:
    verb, *rest = arguments
    parser = parser_for(verb, "", "")
    with contextlib.chdir(folder):
        if verb not in ("check", "explore") or parser.parse_known_args(rest)[1]:
            return None
        given, options = parse(parser, rest)
        cache = default_folder() if os.path.isdir(default_folder()) else ""  # If the command line left one.
        start = time.perf_counter()
        if verb == "explore":
            heapwright.explore(given.paths[0], options)
        else:
            list(heapwright.check_all(given.paths, options, cache))
        return time.perf_counter() - start


def time_server(arguments: list[str], folder: Path) -> float | None:
    """From opening a file to its diagnostics. The server takes no options."""
    if arguments[0] != "check" or len(arguments) != 2 or not (folder / arguments[1]).is_file():
        return None
    return asyncio.run(_opened(folder / arguments[1]))


async def _opened(path: Path) -> float:
    client, published = LanguageClient("bench", "1"), asyncio.Event()
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: published.set())
    await client.start_io(*COMMAND, "lsp")
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    start = time.perf_counter()
    item = types.TextDocumentItem(path.as_uri(), "", 1, path.read_text())
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    await asyncio.wait_for(published.wait(), LIMIT)
    seconds = time.perf_counter() - start
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return seconds


def row(family: Family, interfaces: list[str], root: Path) -> list[str]:
    runs, others = [], []
    for size in (family.size, 10 * family.size):
        folder = root / re.sub(r"\W+", "-", f"{family.name} {size}")
        for name, text in family.files(size).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        folder.mkdir(exist_ok=True)
        arguments = shlex.split(family.arguments.replace("{n}", str(size)))
        if family.is_repeated:
            run(COMMAND + arguments, folder, LIMIT)
        runs.append(run(COMMAND + arguments, folder, LIMIT))
        timers = {"api": time_api, "lsp": time_server}
        others.append(
            [timer(arguments, folder) if key in interfaces else None for key, timer in timers.items()]
        )
    usual, large = runs
    return [
        family.name,
        f"{family.size}, {10 * family.size}",
        ", ".join(
            dict.fromkeys(
                STATUSES.get(done.status >> 8, "crash") if not done.status & 127 else "killed"
                for done in runs
            )
        ),
        f"{usual.seconds:.2f}, {large.seconds:.2f}",
        f"{large.seconds / usual.seconds:.1f}",
        f"{usual.megabytes:.0f}, {large.megabytes:.0f}",
        *("" if a is None else f"{a:.2f}, {b:.2f}" for a, b in zip(*others, strict=True)),
    ]


def summary(rows: list[list[str]]) -> str:
    growths = sorted((float(growth), name, times) for name, _, _, times, growth, *_ in rows)
    worst = "; ".join(f"{name} {growth:g} ({times} s)" for growth, name, times in growths[:-4:-1])
    undecided = [name for name, _, result, *_ in rows if result not in ("ok", "fault")]
    return (
        f"{len(rows)} families. Time grows {growths[len(rows) // 2][0]:g} times at the median, and more than"
        f" 10 times in {sum(growth > 10 for growth, *_ in growths)}. Most: {worst}."
        f" Undecided: {', '.join(undecided) or 'none'}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pattern", nargs="?", default="", help="only families whose name matches")
    parser.add_argument("--interfaces", default="cli,api,lsp")
    parser.add_argument("--keep", type=Path, help="write the inputs into this folder")
    options = parser.parse_args()
    print("| Input | Sizes | Result | Command line | Growth | MB | API | Server |")
    print("|---|--:|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        root = (options.keep or Path(scratch)).resolve()
        os.environ["XDG_CACHE_HOME"] = str(Path(scratch, "cache"))
        rows = []
        for family in families():
            if re.search(options.pattern, family.name):
                rows.append(row(family, options.interfaces.split(","), root))
                print(f"| {' | '.join(rows[-1])} |", flush=True)
    print(f"\n{summary(rows)}")


main()
