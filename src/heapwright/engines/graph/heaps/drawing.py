"""Abstract heaps as users see them: variables, cells and summaries, without the machinery around them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from heapwright.engines.graph.exploring import StateSpace
from heapwright.engines.graph.heaps.learning import View
from heapwright.engines.graph.heaps.library import MARKS, field_label
from heapwright.engines.graph.heaps.machine import Machine
from heapwright.forms.commands import Access
from heapwright.forms.program import Program
from heapwright.result import Edge, Invariant, Node, Picture

_HIDDEN = ("Number", "Summary", "Run", "one_way", "has_", "linked", "old", "was_up", "caller", "top", "code_")


def invariants(space: StateSpace, machine: Machine) -> tuple[Invariant, ...]:
    heaps: dict[int, dict[Picture, None]] = {point: {} for point in machine.heads}
    for view in _views(space, machine):
        if (point := view.numbers[_run(view)].get("at")) in heaps:
            heaps[point][_picture(view, machine.program)] = None
    return tuple(
        Invariant(machine.heads[point], tuple(map(_text, found)), tuple(found))
        for point, found in heaps.items()
        if found
    )


def space_picture(space: StateSpace, machine: Machine) -> Picture:
    states, edges = [], []
    for number, view in enumerate(_views(space, machine)):
        point = view.numbers[_run(view)].get("at")
        label = f"s{number}: {'end' if point is None else machine.name(point)}"
        states.append(Node(f"s{number}", label, "state", tuple(_parts(_picture(view, machine.program)))))
        edges += [Edge(f"s{number}", f"s{each.target}") for each in space.outgoing[number]]
    return Picture(tuple(states), tuple(edges))


def _views(space: StateSpace, machine: Machine) -> Iterator[View]:
    for state in space.states:
        space.system.budget.spend()
        yield View(state.graph, space.system.symbols, machine.summaries)


def _run(view: View) -> int:
    return next(node for node, edges in view.edges.items() if "Run" in edges)


def _picture(view: View, program: Program) -> Picture:
    run = _run(view)
    names: dict[int, str] = {}
    found: list[int] = []
    nodes: list[Node] = []
    edges: list[Edge] = []

    def connect(source: str, label: str, target: int) -> list[str]:
        """Adds an edge, or gives the line that stands for it if the target is a number."""
        bounds, unit = view.numbers[target], view.unit(target)
        if "low" in bounds:
            low, high = bounds["low"], bounds["high"]
            if high - low >= 1 << 31:
                return []
            return [f"{label} = {low}" if low == high else f"{low} <= {label} <= {high}"]
        if unit not in names:
            names[unit] = f"{'s' if 'first' in view.numbers[unit] else 'c'}{len(names) + 1}"
            found.append(unit)
        where = f"+{bounds['offset']}" if "offset" in bounds else " (last)" if unit != target else ""
        edges.append(Edge(source, names[unit], ("" if source == label else label) + where))
        return []

    for label, target in _shown(view, view.edges[run]["top"]) + _shown(view, run):
        name = re.sub(r"_r\d+$", "", label)
        name = f"&{program.globals[int(name[6:])].name}" if re.fullmatch(r"global\d+", label) else name
        if (lines := connect(name, name, target)) or "low" not in view.numbers[target]:
            nodes.append(Node(name, lines[0] if lines else name, "variable"))
    for node in found:
        lines = [
            line
            for label, target in _shown(view, node)
            for line in connect(
                names[node], _field(label, view.numbers[node].get("size", 0), program), target
            )
        ]
        nodes.append(
            Node(names[node], names[node], "summary" if names[node][0] == "s" else "cell", tuple(lines))
        )
    return Picture(tuple(nodes), tuple(edges))


@cache
def _field(label: str, size: int, program: Program) -> str:
    """The user's name for a field, if the structs of this size that the program uses agree on it."""
    commands = (command for function in program.functions.values() for command in function.code)
    owners = {each.owner for each in commands if isinstance(each, Access) and each.owner}
    fields = (field for owner in owners if owner.size == size for field in owner.scalars())
    names = {field.name for field in fields if field_label(field.offset, field.type) == label}
    return names.pop() if len(names) == 1 else label


def _shown(view: View, node: int) -> list[tuple[str, int]]:
    edges = view.edges[node].items()
    is_frame = "caller" in view.edges[node]
    return sorted(
        e for e in edges if e[0] not in MARKS and ("_r" in e[0] if is_frame else not e[0].startswith(_HIDDEN))
    )


def _text(picture: Picture) -> str:
    return ", ".join(_parts(picture)) or "true"


def _parts(picture: Picture) -> list[str]:
    parts = []
    for node in picture.nodes:
        links = [f"{e.label} -> {e.target}".strip() for e in picture.edges if e.source == node.id]
        if node.kind == "variable":
            parts.append(" ".join([node.label, *links]))
        else:
            parts.append(
                f"{node.id}{' summary' if node.kind == 'summary' else ''}({', '.join([*node.lines, *links])})"
            )
    return parts
