"""Results as one SARIF 2.1.0 log. The same results give the same bytes."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from heapwright.report.fingerprints import ROOT, VERSION, artifact_location, function_of, identity
from heapwright.report.rules import rule
from heapwright.report.sources import Lines
from heapwright.report.text import level_of
from heapwright.report.unknowns import unknowns
from heapwright.result import Accepted, Finding, Position, Result
from heapwright.version import __version__

if TYPE_CHECKING:
    from heapwright.report.baseline import Baseline

Json = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"unknown": "note", "needs-precondition": "warning"}
#: Models of libraries are here, and mean nothing to a reader of the log.
_PACKAGE = str(Path(__file__).resolve().parent.parent) + os.sep


class _Entry(NamedTuple):
    finding: Finding
    level: str
    result: Result
    accepted: Accepted | None
    is_open_check: bool = False


def render(results: list[Result], baseline: Baseline | None = None) -> str:
    """Accepted findings are in it too, so that it can be the next baseline."""
    lines = Lines()
    occurrences: Counter[str] = Counter()
    found = {(e.finding.position, e.finding.id, e.finding.message): e for r in results for e in _entries(r)}
    ids = sorted({id for _, id, _ in found})
    has_comments = any(entry.accepted and entry.accepted.by == "comment" for entry in found.values())
    entries = []
    for entry in (found[key] for key in sorted(found)):
        finding, name = entry.finding, identity(entry.finding, lines)
        occurrences[name] += 1
        data = {"ruleId": finding.id, "ruleIndex": ids.index(finding.id), "level": entry.level}
        data |= _body(finding, entry.result, lines)
        data["partialFingerprints"] = {VERSION: f"{name}:{occurrences[name]}"}
        if has_comments:  # SARIF wants this of all results or of none.
            data["suppressions"] = _suppressions(entry.accepted)
        if baseline:
            data["baselineState"] = "unchanged" if _is_old(entry, baseline) else "new"
        entries.append(data)
    driver = {"name": "heapwright", "semanticVersion": __version__, "rules": [_rule(id) for id in ids]}
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": not any(result.internal_error for result in results)}],
        "originalUriBaseIds": {ROOT: {"uri": Path.cwd().as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "artifacts": [_artifact(result) for result in results],
        "results": entries,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1)


def _entries(result: Result) -> Iterator[_Entry]:
    """What is unknown gets a note, so that silence means a proof."""
    accepted = {each.finding: each for each in result.accepted}
    for finding in result.all_findings:
        yield _Entry(finding, level_of(finding, result), result, accepted.get(finding))
    for unknown in unknowns(result):
        yield _Entry(unknown.finding, "note", result, accepted.get(unknown.finding))
        yield from (_Entry(check, "note", result, accepted.get(check), True) for check in unknown.checks)


def _suppressions(accepted: Accepted | None) -> list[Json]:
    if accepted is None or accepted.by != "comment":
        return []
    return [{"kind": "inSource", "justification": accepted.reason.encode(errors="replace").decode()}]


def _is_old(entry: _Entry, baseline: Baseline) -> bool:
    if entry.accepted and entry.accepted.by == "baseline":
        return True
    was_not_matched = entry.accepted or entry.is_open_check or entry.result.verdict == "rejected"
    return bool(was_not_matched) and baseline.mentions(entry.finding)


def _rule(id: str) -> Json:
    summary, advice = rule(id)
    text = f"{summary}. {advice}"
    return {
        "id": id,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": text},
        "help": {"text": text, "markdown": f"**{summary}.**\n\n{advice}"},
        "defaultConfiguration": {"level": _LEVELS.get(id, "error")},
    }


def _body(finding: Finding, result: Result, lines: Lines) -> Json:
    """What happens in code that the user has no file of is shown at the nearest place in theirs."""
    places = [finding.position, *(step.position for step in reversed(finding.trace))]
    home = next((at for at in places if _is_users(at, result, lines)), Position(result.file))
    location = _location(home, lines)
    if function := function_of(finding, result):
        location["logicalLocations"] = [{"name": function, "kind": "function"}]
    body: Json = {"message": _message("\n".join((finding.message, *finding.notes))), "locations": [location]}
    if finding.trace:
        flow = []
        for at, text in reversed([*(step[:2] for step in finding.trace), (home, finding.message)]):
            home = at if _is_users(at, result, lines) else home
            flow.append({"location": _location(home, lines) | {"message": _message(text)}})
        body["codeFlows"] = [{"threadFlows": [{"locations": flow[::-1]}]}]
    return body


def _is_users(at: Position, result: Result, lines: Lines) -> bool:
    """Whether a reader can open the place: it is not in a generated client, or in one of our models."""
    is_there = at.file == result.file or (
        os.path.exists(at.file) and not os.path.realpath(at.file).startswith(_PACKAGE)
    )
    return is_there and at.line <= (len(lines[at.file]) or at.line)


def _message(text: str) -> Json:
    """Braces would be placeholders, and `[a](b)` a link."""
    text = text.encode(errors="replace").decode()
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _location(position: Position, lines: Lines) -> Json:
    region = {"startLine": position.line or 1}
    if position.line and position.column:
        end = min(position.column + max(position.width, 1), len(lines.at(position)) + 1)
        region |= {"startColumn": position.column, "endColumn": max(end, position.column)}
    return {"physicalLocation": {"artifactLocation": artifact_location(position.file), "region": region}}


def _artifact(result: Result) -> Json:
    facts = {"verdict": result.verdict, "assumptions": list(result.assumptions)}
    return {"location": artifact_location(result.file), "roles": ["analysisTarget"], "properties": facts}
