"""What names a finding from one run to the next. Logs store it, so `heapwright/v1` must never change."""

from __future__ import annotations

import os
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from heapwright.report.sources import Lines
from heapwright.result import Finding, Result

VERSION = "heapwright/v1"
ROOT = "SRCROOT"


def identity(finding: Finding, lines: Lines, root: str = ".") -> str:
    """Free of line numbers, white space and the engine's wording, so that it survives edits elsewhere."""
    code = "".join(lines.at(finding.position).split())
    uri = artifact_location(finding.position.file, root)["uri"]
    facts = (finding.id, uri, finding.clause, finding.location, code)
    return sha256(ascii(facts).encode()).hexdigest()[:32]


def artifact_location(path: str, root: str = ".") -> dict[str, str]:
    relative = os.path.relpath(path or ".", root)
    if relative.split(os.sep)[0] == os.pardir:
        return {"uri": Path(os.path.abspath(path)).as_uri()}
    return {"uri": quote(os.fsencode(relative)), "uriBaseId": ROOT}


def function_of(finding: Finding, result: Result) -> str:
    """Tells apart the findings of equal lines. Empty if it is not known."""
    at = finding.position
    if finding.function or finding.id == "unknown":
        return finding.function
    if any(part.checks is not None for part in result.functions):  # In C and Java, a contract comes first.
        holders = [p for p in result.members if any(each.position[:2] == at[:2] for each in p.clauses)]
    else:
        holders = [p for p in result.members if p.position.file == at.file and 0 < p.position.line <= at.line]
    return max(holders, key=lambda part: part.position).name if holders else ""
