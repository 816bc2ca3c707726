"""An earlier SARIF log, as the findings that it accepts.

Each entry of the log accepts one finding that has its fingerprint, so a copy of a faulty line is new. Where
the log names the function, the finding must be in that function, unless the file no longer has the name.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from heapwright.report.fingerprints import ROOT, VERSION, artifact_location, function_of, identity
from heapwright.report.sources import Lines
from heapwright.report.unknowns import WHOLE_INPUT
from heapwright.result import Finding, Position, Rejected, Result


class _Entry(NamedTuple):
    function: str
    message: str


class Baseline:
    def __init__(self, file: str, inputs: list[str], project_root: str = ".") -> None:
        self._lines = Lines()
        self._unused: dict[str, list[_Entry]] = {}  #: by identity
        self._unknown_inputs: set[str] = set()
        self._decided: dict[tuple[object, ...], bool] = {}  #: as several inputs may reach one fault
        runs = _runs(file)
        try:
            for entry in (entry for run in runs for entry in run["results"]):
                self._add(entry)
            self._root = _root(runs, inputs, [".", project_root, *map(str, Path(file).absolute().parents)])
        except (LookupError, TypeError, AttributeError, ValueError):
            raise _refusal(file, f"the baseline is damaged, or has a result without `{VERSION}`") from None

    def _add(self, entry: dict[str, Any]) -> None:
        if entry.get("baselineState") == "absent":
            return
        entries = self._unused.setdefault(entry["partialFingerprints"][VERSION].partition(":")[0], [])
        if any(each["kind"] == "inSource" for each in entry.get("suppressions") or ()):
            return  # It is accepted for as long as its comment stays.
        location, message = entry["locations"][0], entry["message"]["text"].partition("\n")[0]
        entries.append(_Entry(str(location.get("logicalLocations", [{"name": ""}])[0]["name"]), message))
        if entry["ruleId"] == "unknown" and message.startswith(WHOLE_INPUT):
            self._unknown_inputs.add(location["physicalLocation"]["artifactLocation"]["uri"])

    def mentions(self, finding: Finding) -> bool:
        return identity(finding, self._lines, self._root) in self._unused

    def was_unknown(self, path: str) -> bool:
        """Whether the input was unknown as a whole."""
        return artifact_location(path, self._root)["uri"] in self._unknown_inputs

    def accepted(self, findings: list[Finding], result: Result) -> list[Finding]:
        """Uses up their entries. Findings that are exactly as they were have the first pick."""
        for is_exact in (True, False):
            for finding in findings:
                if finding[:3] not in self._decided:
                    is_known = self._take(finding, function_of(finding, result), is_exact)
                    if is_known or not is_exact:
                        self._decided[finding[:3]] = is_known
        return [finding for finding in findings if self._decided[finding[:3]]]

    def _take(self, finding: Finding, function: str, is_exact: bool) -> bool:
        entries = self._unused.get(identity(finding, self._lines, self._root), [])
        for entry in entries:
            is_here = not entry.function or not function or entry.function == function
            if is_exact:
                fits = is_here and entry.message == finding.message
            else:
                fits = is_here or self._is_renamed(entry.function, finding.position.file)
            if fits:
                entries.remove(entry)
                return True
        return False

    def _is_renamed(self, function: str, file: str) -> bool:
        """Of a name such as `List.add(int)` or `List.new`, the source has just one word."""
        name = function.partition("(")[0].removesuffix(".new").rpartition(".")[2]
        return name not in re.findall(r"[\w$]+", "\n".join(self._lines[file]))


def _runs(file: str) -> list[Any]:
    try:
        with open(file, "rb") as stream:
            log = json.load(stream)
    except OSError as error:
        advice = (
            f"; `--no-baseline --sarif {file}` writes one" if isinstance(error, FileNotFoundError) else ""
        )
        raise _refusal(file, f"the baseline cannot be read: {error.strerror}{advice}") from None
    except json.JSONDecodeError as error:
        raise _refusal(file, f"the baseline is not JSON: {error.msg}", error.lineno, error.colno) from None
    except (ValueError, RecursionError):
        raise _refusal(file, "the baseline is not JSON in UTF-8") from None
    try:
        runs = [run for run in log["runs"] if run["tool"]["driver"]["name"] == "heapwright"]
    except (LookupError, TypeError):
        runs = []
    if not runs:
        raise _refusal(file, "the baseline is not a SARIF log of heapwright's; `--sarif` writes one")
    return runs


def _root(runs: list[Any], inputs: list[str], folders: Iterable[str]) -> str:
    """Where the log's paths begin: the first folder from which it names as many inputs as from any other."""
    named = {artifact["location"]["uri"] for run in runs for artifact in run.get("artifacts", ())}
    stated = [run["originalUriBaseIds"][ROOT]["uri"] for run in runs if "originalUriBaseIds" in run]
    folders = [*folders, *(unquote(urlsplit(uri).path) for uri in stated)]
    return max(
        dict.fromkeys(map(os.path.abspath, folders)),
        key=lambda folder: sum(artifact_location(path, folder)["uri"] in named for path in inputs),
    )


def _refusal(file: str, message: str, line: int = 0, column: int = 0) -> Rejected:
    return Rejected(Position(file, line, column), message, "usage")
