"""A counterexample as an SV-COMP violation witness: GraphML (format 1.0) or YAML (format 2.0).

The witness fixes the value of each `__VERIFIER_nondet_*` call of the replayed run, in order, which
leaves a validator one path to follow. See Beyer et al., "Witness validation and stepwise
testification across software verifiers" (FSE 2015).
"""

from __future__ import annotations

import hashlib
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from heapwright.forms.program import Program
from heapwright.options import Options
from heapwright.result import Finding, Position
from heapwright.syntax.source import read_text
from heapwright.version import __version__

_FORMULAS = {
    "invalid-deref": "G valid-deref",
    "invalid-free": "G valid-free",
    "leak": "G valid-memtrack",
    "assertion": "G ! call(reach_error())",
    "arithmetic": "G ! overflow",
    "nontermination": "F end",
}
_TYPES = {"startline": "int"} | dict.fromkeys(("entry", "violation", "cyclehead", "enterLoopHead"), "boolean")

Facts = dict[str, str]


class Call(NamedTuple):
    function: str
    value: int
    position: Position
    repeats: bool


def violation_witness(
    program: Program,
    finding: Finding,
    inputs: Sequence[tuple[str, int, Position]],
    cycle: int,
    options: Options,
) -> str:
    """`inputs` has the function, value and position of each input. `options.witness` names the format.

    In a run that never ends, the inputs from the index `cycle` on come again and again; -1 is for none.
    """
    calls = [
        Call(*input, repeats=0 <= cycle <= index)
        for index, input in enumerate(inputs)
        if input[0].startswith("__VERIFIER_nondet")
    ]
    specification = (
        read_text(options.property).strip()
        if options.property
        else f"CHECK( init({program.entry}()), LTL({_FORMULAS.get(finding.id, _FORMULAS['assertion'])}) )"
    )
    write = _yaml if options.witness.lower().endswith((".yml", ".yaml")) else _graphml
    return write(program, finding, calls, specification)


def _sha256(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _graphml(program: Program, finding: Finding, calls: list[Call], specification: str) -> str:
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    root.set("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance")
    graph = Element("graph", edgedefault="directed")
    declared: set[str] = set()

    def describe(holder: Element, facts: Facts) -> None:
        for key, value in facts.items():
            SubElement(holder, "data", key=key).text = value
            if key not in declared:
                declared.add(key)
                type = _TYPES.get(key, "string")
                attributes = {"id": key, "attr.name": key, "attr.type": type, "for": holder.tag}
                declaration = SubElement(root, "key", attributes)
                if type == "boolean":
                    SubElement(declaration, "default").text = "false"

    about = {
        "witness-type": "violation_witness",
        "sourcecodelang": "C",
        "producer": f"heapwright {__version__}",
        "specification": specification,
        "programfile": program.file,
        "programhash": _sha256(program.file),
        "architecture": f"{program.pointer_size * 8}bit",
        "creationtime": _now(),
    }
    describe(graph, about)
    edges, last, facts = _automaton(program, finding, calls)
    for number in range(max(last, len(edges) - 1) + 1):
        node = SubElement(graph, "node", id=f"n{number}")
        describe(node, facts if number == last else {} if number else {"entry": "true"})
    for number, guard in enumerate(edges, 1):
        target = number if number < len(edges) else last
        describe(SubElement(graph, "edge", source=f"n{number - 1}", target=f"n{target}"), guard)
    root.append(graph)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _automaton(program: Program, finding: Finding, calls: list[Call]) -> tuple[list[Facts], int, Facts]:
    """The edges of a path from node 0, the node to which the last one leads, and the facts of that node.

    A run that never ends is a lasso. The inputs alone keep it in its loop, so no recurrent set is stated.
    """
    edges = [
        {
            "startline": str(call.position.line),
            "assumption": f"\\result == {_literal(call.value)};",
            "assumption.resultfunction": call.function,
        }
        for call in calls
    ]
    if finding.id != "nontermination":
        return [*edges, {"startline": str(finding.position.line)}], len(edges) + 1, {"violation": "true"}
    recursive = [f.name for f in program.functions.values() if f.position == finding.position]
    head = {"enterFunction": recursive[0]} if recursive else {"enterLoopHead": "true"}
    stem = sum(not call.repeats for call in calls)
    loop = edges[stem:] or [{}]  # An edge with no guard fits any step; SV-COMP's linter refuses a self-loop.
    return [*edges[:stem], head, *loop, head], stem + 1, {"cyclehead": "true", "invariant": "1"}


def _literal(value: int) -> str:
    return f"{value}U" if value >= 1 << 63 else str(value)


def _yaml(program: Program, finding: Finding, calls: list[Call], specification: str) -> str:
    import yaml

    def segment(type: str, position: Position, **more: object) -> dict[str, object]:
        # Without a column, a waypoint stands for the first place on its line that fits its type.
        column = {"column": position.column} if position.column else {}
        location = {"file_name": position.file, "line": position.line, **column}
        return {"segment": [{"waypoint": {"type": type, "action": "follow", "location": location, **more}}]}

    lines = {file: read_text(file).split("\n") for file in {call.position.file for call in calls}}
    content = [
        segment(
            "function_return",
            _closing_parenthesis(call, lines[call.position.file]),
            constraint={"value": f"\\result == {_literal(call.value)}", "format": "acsl_expression"},
        )
        for call in calls
    ]
    content.append(segment("target", finding.position._replace(column=0)))
    task = {
        "input_files": [program.file],
        "input_file_hashes": {program.file: _sha256(program.file)},
        "specification": specification,
        "data_model": "ILP32" if program.pointer_size == 4 else "LP64",
        "language": "C",
    }
    metadata = {
        "format_version": "2.0",
        "uuid": str(uuid.uuid4()),
        "creation_time": _now(),
        "producer": {"name": "heapwright", "version": __version__},
        "task": task,
    }
    entry = {"entry_type": "violation_sequence", "metadata": metadata, "content": content}
    return yaml.safe_dump([entry], sort_keys=False)


def _closing_parenthesis(call: Call, lines: list[str]) -> Position:
    """Where the format puts the return from a call. A call that a macro hides gets no column."""
    line = lines[call.position.line - 1]
    start = line.find(call.function, max(call.position.column - 1, 0))
    return call.position._replace(column=line.find(")", start) + 1 if start >= 0 else 0)
