"""Times heapwright beside a Viper verifier that runs on the JVM, both warm and cold, in one run.

    python bench/viper.py suite.tsv --warm 'silicon --warm' --cold silicon --cold-every 50

The input is a suite as for `ratio.py`, or a folder of `.vpr` files. The warm command reads paths from
standard input and prints `cpu<TAB>path<TAB>seconds` for each. The cold one takes a file as its argument.
Times are CPU seconds.
"""

import argparse
import csv
import json
import shlex
import statistics
import subprocess
from pathlib import Path

from ratio import row, run


def files_of(source: Path) -> list[str]:
    if source.is_dir():
        return sorted(str(path.resolve()) for path in source.rglob("*.vpr"))
    with source.open(newline="") as suite:
        tasks = csv.DictReader(suite, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [str((source.parent / task["file"]).resolve()) for task in tasks]


def warm_times(command: str, files: list[str]) -> dict[str, float]:
    done = subprocess.run(shlex.split(command), input="\n".join(files), capture_output=True, text=True)
    rows = [line.split("\t") for line in done.stdout.splitlines() if line.startswith("cpu\t")]
    if len(rows) != len(files):
        raise SystemExit(f"the peer timed {len(rows)} of {len(files)} files\n{done.stderr[-500:]}")
    return {path: float(seconds) for _, path, seconds in rows}


def compare_warm(tool: list[str], files: list[str], options: argparse.Namespace) -> None:
    done = run([*tool, *files], Path.cwd(), (options.timeout + 1) * len(files))
    results = [json.loads(line) for line in done.output.splitlines() if line.startswith("{")]
    elapsed = {result["file"]: result["stats"]["seconds"] for result in results}
    ours = {file: seconds * done.seconds / sum(elapsed.values()) for file, seconds in elapsed.items()}
    theirs = warm_times(options.warm, files)
    for file in files if options.verbose else ():
        row(Path(file).name[-43:], ours[file], max(theirs[file], 0.01))
    row(f"total of {len(files)} files, in a batch", done.seconds, sum(theirs.values()))
    row("median, in a batch", statistics.median(ours.values()), statistics.median(theirs.values()))
    undecided = sum(result["verdict"] == "unknown" for result in results)
    print(f"our batch left {undecided} unknown, and its largest process took {done.megabytes:.0f} MB")


def compare_cold(tool: list[str], files: list[str], options: argparse.Namespace) -> None:
    commands = (tool, shlex.split(options.cold))
    sides = [[run([*command, file], Path.cwd(), 120) for file in files] for command in commands]
    row(f"median of {len(files)} fresh processes", *(statistics.median(r.seconds for r in s) for s in sides))
    row("largest memory in MB", *(max(r.megabytes for r in side) for side in sides))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("input", type=Path)
    parser.add_argument("--warm", help="the peer's command for many files in one process")
    parser.add_argument("--cold", help="the peer's command for one file")
    parser.add_argument("--every", type=int, default=1, help="only every Nth file")
    parser.add_argument("--cold-every", type=int, default=50, help="of those, every Nth as a fresh process")
    parser.add_argument("--tool", default="heapwright")
    parser.add_argument("--timeout", type=float, default=10)
    parser.add_argument("--verbose", action="store_true", help="print each file's times")
    options = parser.parse_args()
    files = files_of(options.input)[:: options.every]
    tool = [*shlex.split(options.tool), "check", "--format", "json", "--jobs", "1"]
    tool += ["--timeout", f"{options.timeout:g}"]
    print(f"{'':44}{'ours':>10}{'peer':>10}{'ratio':>8}")
    if options.warm:
        compare_warm(tool, files, options)
    if options.cold:
        compare_cold(tool, files[:: options.cold_every], options)


if __name__ == "__main__":
    main()
