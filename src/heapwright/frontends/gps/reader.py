"""Reads a `.gps` folder. A file's name is its path in the folder, with dots and without the extension."""

from __future__ import annotations

import os

from heapwright.forms.grammars import Arrow, Drawing, Grammar, action_policies
from heapwright.frontends.gps import gxl
from heapwright.frontends.gps.settings import answers, checked_rule
from heapwright.frontends.gps.settings import read as read_settings
from heapwright.result import Position, Rejected


def read(folder: str, start: str) -> Grammar:
    """`start` names the start graphs, or is the path of one; when it is empty the settings decide."""
    if not os.path.isdir(folder):
        raise Rejected(Position(folder), "a Groove grammar is a folder; unpack an archive first")
    files = _files(folder)
    settings = read_settings(files.get(".properties", {}).get("system"))

    def named(extension: str, names: str, what: str) -> list[str]:
        there = files.get(extension, {})
        for name in names.split():
            if name not in there:
                others = ", ".join(there) or "none"
                raise Rejected(Position(folder), f"there is no {what} `{name}`; there are: {others}", "usage")
        return [there[name] for name in names.split()]

    rules = _rules(files.get(".gpr", {}), settings, folder)
    names = start.removesuffix(".gst") or settings.get("startGraph") or "start"
    starts = (
        [start] if start.endswith(".gst") and os.path.isfile(start) else named(".gst", names, "start graph")
    )
    types = tuple(map(gxl.read, named(".gty", settings.get("typeGraph", ""), "type graph")))
    graph = _union([gxl.read(path) for path in starts])
    grammar = Grammar(folder, rules, graph, settings, {}, types=types, answers=answers(folder, settings))
    if programs := settings.get("controlProgram"):
        from heapwright.frontends.gps.programs import read as read_programs

        main, procedures = read_programs(named(".gcp", programs, "control program"), list(rules))
        grammar = grammar._replace(main=main or grammar.main, procedures=procedures)
    return grammar


def _files(folder: str) -> dict[str, dict[str, str]]:
    """The paths by extension and name."""
    found: dict[str, dict[str, str]] = {}
    for parent, children, names in os.walk(folder):
        children[:] = sorted(child for child in children if not child.startswith("."))
        for name in sorted(name for name in names if not name.startswith(".")):
            path = os.path.join(parent, name)
            stem, extension = os.path.splitext(os.path.relpath(path, folder))
            found.setdefault(extension, {})[stem.replace(os.sep, ".")] = path
    return found


def _rules(paths: dict[str, str], settings: dict[str, str], folder: str) -> dict[str, Drawing]:
    """Those that are enabled."""
    policies = action_policies(settings)
    for name in policies.keys() - paths.keys():
        raise Rejected(Position(folder), f"`actionPolicy` names `{name}`, which is no rule")
    disabled = settings.get("disabledRules", "").split() + [n for n in policies if policies[n] == "off"]
    drawings = {name: gxl.read(path) for name, path in paths.items() if name not in disabled}
    return {name: checked_rule(r) for name, r in drawings.items() if ("enabled", "false") not in r.properties}


def _union(drawings: list[Drawing]) -> Drawing:
    """Several start graphs side by side. Nodes with the same `id:` are one."""
    if len(drawings) == 1:
        return drawings[0]
    nodes: dict[str, None] = {}
    arrows = []
    for number, drawing in enumerate(drawings):
        names = {node: f"{number}.{node}" for node in drawing.nodes}
        names |= {arrow.source: arrow.label for arrow in drawing.arrows if arrow.label.startswith("id:")}
        nodes |= dict.fromkeys(names.values())
        arrows += [Arrow(names[arrow.source], arrow.label, names[arrow.target]) for arrow in drawing.arrows]
    return Drawing(os.path.dirname(drawings[0].file), tuple(nodes), tuple(dict.fromkeys(arrows)))
