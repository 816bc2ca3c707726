"""Measures the rows of `figures.toml`, and rewrites them in the table of `docs/figures.md`.

    python bench/figures.py [PATTERN]

A row's command takes the places of suites and peers from the environment. A row keeps its figure if its name
does not match, if a variable that it needs is not set, or if its output is not as expected.
"""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "figures.md"
HEADING = "| Measure | Figure |\n|---|---|\n"
TABLE = re.compile(re.escape(HEADING) + r"(?:\|.*\n)*")


def measured(row: dict[str, str], readings: dict[str, dict[str, str]]) -> str | None:
    if missing := [name for name in re.findall(r"\$([A-Z_]+)", row["run"]) if name not in os.environ]:
        print(f"{row['name']}: set {', '.join(missing)}", file=sys.stderr)
        return None
    output = subprocess.run(row["run"], shell=True, cwd=ROOT, stdout=subprocess.PIPE, text=True).stdout
    print(f"# {row['name']}\n{output}", flush=True)
    reading = readings[row["read"]]
    figures = [found.expand(reading["show"]) for found in re.finditer(reading["find"], output, re.DOTALL)]
    return "; ".join(figures) or None


def main(pattern: str = "") -> None:
    plan = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    for row in plan["row"]:
        if re.search(pattern, row["name"]) and (figure := measured(row, plan["read"])):
            page = PAGE.read_text()
            figures = dict(re.findall(r"(?m)^\| (.*?) \| (.*) \|$", page)) | {row["name"]: figure}
            names = [each["name"] for each in plan["row"] if each["name"] in figures]
            table = HEADING + "".join(f"| {name} | {figures[name]} |\n" for name in names)
            PAGE.write_text(table.join(TABLE.split(page)))


main(*sys.argv[1:])
