"""Results as one SARIF 2.1.0 log. The same results give the same bytes."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote

from heapwright.report.sources import Lines, gaps
from heapwright.report.text import level_of
from heapwright.result import Finding, Position, Result
from heapwright.version import __version__

Json = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "SRCROOT"
_RULES = {
    "invalid-deref": "A null, freed, uninitialised or out-of-bounds pointer is dereferenced",
    "invalid-free": "A pointer that is not the start of a live heap block is freed",
    "leak": "A heap block becomes unreachable before it is freed",
    "stack-overflow": "A local or an `alloca` is too large, or a recursion never ends",
    "assertion": "An assertion does not hold",
    "arithmetic": "A division by zero, a bad shift or a signed overflow",
    "precondition": "A call does not meet the callee's precondition",
    "postcondition": "A function does not meet its postcondition",
    "invariant": "An invariant does not hold",
    "variant": "A variant does not decrease, or is not bounded",
    "assigns": "A function writes outside its assigns clause",
    "needs-precondition": "A client can cause a fault that a precondition would rule out",
    "temporal": "A temporal clause does not hold",
    "nontermination": "A run never ends",
    "vacuous": "No state meets the precondition, or every run is cut off",
    "syntax": "The input does not parse",
    "input": "The input cannot be checked",
    "usage": "The options do not fit the input",
    "unknown": "Neither a proof nor a counterexample was found",
}


def render(results: list[Result]) -> str:
    lines = Lines()
    occurrences: Counter[str] = Counter()
    found = {
        (finding.position, finding.id, finding.message): (finding, level)
        for result in results
        for finding, level in _findings(result)
    }
    ids = sorted({id for _, id, _ in found})
    entries = []
    for _, (finding, level) in sorted(found.items()):
        identity = _identity(finding, lines)
        occurrences[identity] += 1
        fingerprints = {"heapwright/v1": f"{identity}:{occurrences[identity]}"}
        head = {"ruleId": finding.id, "ruleIndex": ids.index(finding.id), "level": level}
        entries.append(head | _body(finding, lines) | {"partialFingerprints": fingerprints})
    rules = [{"id": id, "shortDescription": {"text": _RULES.get(id, id)}} for id in ids]
    run = {
        "tool": {"driver": {"name": "heapwright", "semanticVersion": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not any(result.internal_error for result in results)}],
        "originalUriBaseIds": {_ROOT: {"uri": Path.cwd().as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "artifacts": [_artifact(result) for result in results],
        "results": entries,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1)


def _findings(result: Result) -> Iterator[tuple[Finding, str]]:
    """With their levels. What is unknown gets a note, so that silence means a proof."""
    for finding in result.findings:
        yield finding, level_of(finding, result)
    for gap in gaps(result):
        yield gap, "note"


def _identity(finding: Finding, lines: Lines) -> str:
    """Free of line numbers, white space and the engine's wording, so that it survives edits elsewhere."""
    code = "".join(lines.at(finding.position).split())
    facts = (finding.id, _file(finding.position.file)["uri"], finding.clause, finding.location, code)
    return sha256(ascii(facts).encode()).hexdigest()[:32]


def _body(finding: Finding, lines: Lines) -> Json:
    body: Json = {
        "message": _message("\n".join((finding.message, *finding.notes))),
        "locations": [_location(finding.position, lines)],
    }
    if finding.trace:
        steps = [*((step.position, step.text) for step in finding.trace), (finding.position, finding.message)]
        flow = [
            {"location": _location(at if at.file else finding.position, lines) | {"message": _message(text)}}
            for at, text in steps
        ]
        body["codeFlows"] = [{"threadFlows": [{"locations": flow}]}]
    return body


def _message(text: str) -> Json:
    """Braces would be placeholders, and `[a](b)` a link."""
    text = text.encode(errors="replace").decode()
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _location(position: Position, lines: Lines) -> Json:
    region = {"startLine": position.line or 1}
    if position.line and position.column:
        end = min(position.column + max(position.width, 1), len(lines.at(position)) + 1)
        region |= {"startColumn": position.column, "endColumn": max(end, position.column)}
    return {"physicalLocation": {"artifactLocation": _file(position.file), "region": region}}


def _file(path: str) -> Json:
    relative = os.path.relpath(path or ".")
    if relative.split(os.sep)[0] == os.pardir:
        return {"uri": Path(os.path.abspath(path)).as_uri()}
    return {"uri": quote(os.fsencode(relative)), "uriBaseId": _ROOT}


def _artifact(result: Result) -> Json:
    facts = {"verdict": result.verdict, "assumptions": list(result.assumptions)}
    return {"location": _file(result.file), "roles": ["analysisTarget"], "properties": facts}
