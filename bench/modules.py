"""The module of a C library that a measurement is given, and the verdicts on its public functions."""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import heapwright


class Judged(NamedTuple):
    verdict: str
    requires: str
    relies_on: tuple[str, ...]


class Verdicts(NamedTuple):
    functions: dict[str, Judged]
    seconds: float


class Module(NamedTuple):
    file: Path
    linked: tuple[Path, ...]
    folders: tuple[Path, ...]
    timeout: float

    def flags(self) -> tuple[str, ...]:
        return tuple(f"-I{folder}" for folder in self.folders)

    def options(self) -> heapwright.Options:
        link = tuple(map(str, self.linked))
        return heapwright.Options(timeout=self.timeout, jobs=1, flags=self.flags(), link=link)

    def checked(self) -> Verdicts:
        result = heapwright.check(self.file, self.options())
        functions = {
            part.name: Judged(part.verdict, part.requires, part.relies_on) for part in result.functions
        }
        return Verdicts(functions, result.stats.seconds)

    def verdicts(self, results: Path | None) -> Verdicts:
        """Those of an earlier run, if the folder has them. Files of one name are told apart by functions."""
        text = self.file.read_text(errors="replace")
        lines = (line for path in sorted(results.glob("*.json")) for line in path.open()) if results else ()
        for result in map(json.loads, lines):
            functions = {
                part["name"]: Judged(
                    part["verdict"], part.get("requires", ""), tuple(part.get("relies_on", ()))
                )
                for part in result.get("functions", ())
            }
            if (
                Path(result["file"]).name == self.file.name
                and functions
                and all(f in text for f in functions)
            ):
                return Verdicts(functions, result["stats"]["seconds"])
        return self.checked()


def parser_of(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("-I", dest="folders", type=Path, action="append", default=[])
    parser.add_argument("--link", type=Path, action="append", default=[], help="a file that is not measured")
    parser.add_argument("--results", type=Path, help="a folder with the output of `check --format json`")
    parser.add_argument("--timeout", type=float, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the sources that were made")
    return parser


def modules_of(given: argparse.Namespace) -> list[Module]:
    """Each is linked with all the other files."""
    files = list(dict.fromkeys(file.resolve() for file in (*given.files, *given.link)))
    folders = tuple(folder.resolve() for folder in given.folders)
    return [
        Module(file, tuple(other for other in files if other != file), folders, given.timeout)
        for file in map(Path.resolve, given.files)
    ]


def summary(tally: Counter) -> str:
    return ", ".join(f"{number} {what}" for what, number in tally.items())
