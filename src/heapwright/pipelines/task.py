"""SV-COMP's task definitions, which name a C file, its data model and properties."""

from __future__ import annotations

import os

import yaml

from heapwright.budget import Budget
from heapwright.frontends.rules import rules_for
from heapwright.options import Options
from heapwright.pipelines import c
from heapwright.result import Part, Position, Rejected, Result, worst
from heapwright.syntax.source import read_text, read_unicode

_DEEPEST_NESTING = 50


def check(path: str, options: Options, budget: Budget) -> Result:
    """Checks `--property`, or else each property of the task that we support."""
    files, properties, data_model = _read(path)
    options = options._replace(link=tuple(files), data_model=options.data_model or data_model)
    results = {
        name: c.check(files[0], options._replace(property=name), budget)
        for name in ([options.property] if options.property else properties)
        if options.property or _is_supported(name)
    }
    if not results:
        raise Rejected(
            Position(path, 1, 1), "the task has no property of memory, reachability, overflow or termination"
        )
    verdict = worst([result.verdict for result in results.values()])
    parts = (Part(os.path.basename(name), r.verdict, Position(name), r.reason) for name, r in results.items())
    return next(result for result in results.values() if result.verdict == verdict)._replace(
        findings=tuple(finding for result in results.values() for finding in result.findings),
        functions=tuple(parts),
        sources=(*files, *results, *(source for result in results.values() for source in result.sources)),
    )


def _is_supported(name: str) -> bool:
    read_text(name)
    try:
        rules_for(Options(property=name))
    except Rejected:
        return False
    return True


def _check_nesting(path: str, text: str) -> None:
    """PyYAML takes minutes over thousands of levels."""
    depth = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _DEEPEST_NESTING and event.start_mark:
            position = Position(path, event.start_mark.line + 1, event.start_mark.column + 1)
            raise Rejected(position, f"nesting is deeper than the limit of {_DEEPEST_NESTING}")


def _read(path: str) -> tuple[list[str], list[str], str]:
    folder = os.path.dirname(path)
    try:
        text = read_unicode(path)
        _check_nesting(path, text)
        task = yaml.safe_load(text)
        names = task["input_files"]
        files = [os.path.join(folder, name) for name in ([names] if isinstance(names, str) else names)]
        properties = [os.path.join(folder, entry["property_file"]) for entry in task.get("properties", [])]
        data_model = task.get("options", {}).get("data_model", "ILP32")
    except yaml.MarkedYAMLError as error:
        line, column = (
            (error.problem_mark.line + 1, error.problem_mark.column + 1) if error.problem_mark else (1, 1)
        )
        raise Rejected(Position(path, line, column), f"this is not YAML: {error.problem}") from None
    except (yaml.YAMLError, KeyError, TypeError, AttributeError, RecursionError):
        files = []
    if not files or data_model not in ("ILP32", "LP64"):
        raise Rejected(Position(path, 1, 1), "a task needs `input_files`, `properties`, and ILP32 or LP64")
    return files, properties, data_model
