"""The stored states of a proof, as text and pictures in the program's own names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from heapwright.engines.tvl.heap.schema import label
from heapwright.engines.tvl.heap.shapes import Shapes
from heapwright.engines.tvl.heap.state import GHOST, GLOBALS, Cell, State
from heapwright.engines.tvl.heap.values import Link, Number, Pointer, Value
from heapwright.engines.tvl.relations import members
from heapwright.forms.program import Program
from heapwright.result import Edge, Invariant, Node, Picture, Position


def invariants(program: Program, shapes: Shapes, states: Iterable[State]) -> tuple[Invariant, ...]:
    found: dict[Position, dict[str, Picture]] = {}
    for state in states:
        picture = _Sketch(program, shapes, state).picture()
        found.setdefault(state.flow.code[state.index].position, {})[_text(picture)] = picture
    return tuple(
        Invariant(where, tuple(cases), tuple(cases.values())) for where, cases in sorted(found.items())
    )


def _text(picture: Picture) -> str:
    """As `x = u0; u0 {next: u1*?}; u1* {next: u1*?}`: a star marks a summary, and `?` a possible pointer."""
    labels = {node.id: node.label for node in picture.nodes}
    parts = []
    for node in picture.nodes:
        targets: dict[str, list[str]] = {}
        for edge in picture.edges:
            if edge.source == node.id:
                targets.setdefault(edge.label, []).append(
                    labels[edge.target] + ("?" if edge.kind == "possible" else "")
                )
        links = [(f"{name}: " if name else "") + "|".join(ends) for name, ends in targets.items()]
        facts = [*node.lines, *links]
        if node.kind == "variable":
            parts.append(" = ".join([node.label, *facts]))
        else:
            parts.append(f"{node.label} {{{'freed' if node.kind == 'freed' else ', '.join(facts)}}}")
    return "; ".join(parts) or "true"


def _number(value: Value) -> str:
    if not isinstance(value, Number):
        return str(value)
    return f"{value.low}..{value.high}" + (f" except {value.hole}" if value.hole is not None else "")


def _field_name(cell: Cell, offset: int) -> str:
    fields = cell.type.scalars() if cell.type else []
    return next((field.name for field in fields if field.offset == offset), f"+{offset}")


class _Sketch:
    def __init__(self, program: Program, shapes: Shapes, state: State) -> None:
        self._program = program
        self._shapes = shapes
        self._state = state
        self._edges: list[Edge] = []

    def picture(self) -> Picture:
        cells = [
            self._cell(node, cell) for node, cell in enumerate(self._state.cells) if cell.storage != GHOST
        ]
        return Picture((*self._variables(), *cells), tuple(self._edges))

    def _variables(self) -> Iterator[Node]:
        flows = [*[flow for flow, _ in self._state.callers], self._state.flow]
        for (depth, index), value in sorted(self._state.variables.items()):
            if depth < GLOBALS:
                continue
            name = repr(
                flows[depth].function.registers[index] if depth >= 0 else self._program.globals[index]
            )
            if isinstance(value, Pointer):
                self._edges.append(Edge(f"{depth}.{index}", f"u{value.node}"))
            yield Node(
                f"{depth}.{index}",
                name if isinstance(value, Pointer) else f"{name} = {_number(value)}",
                "variable",
            )

    def _cell(self, node: int, cell: Cell) -> Node:
        shapes, state, lines = self._shapes, self._state, []
        for offset, size, content in cell.entries:
            name, points = _field_name(cell, offset), label("points", offset)
            if isinstance(content, Link):
                sure, possible = shapes.surely(state, points, node), shapes.possibly(state, points, node)
                kinds = [
                    (target, "definite" if sure >> target & 1 else "possible") for target in members(possible)
                ]
                self._edges += [Edge(f"u{node}", f"u{target}", name, kind) for target, kind in kinds]
                lines += [] if possible else [f"{name}: NULL"]
            elif isinstance(content, Pointer):
                self._edges.append(Edge(f"u{node}", f"u{content.node}", name))
            elif (
                not isinstance(content, Number)
                or content.hole is not None
                or content.high - content.low < 256**size - 1
            ):
                lines.append(f"{name}: {_number(content)}")
        is_summary = not shapes.vocabulary.singles(state.structure) >> node & 1
        kind = "freed" if cell.is_dead else "summary" if is_summary else "cell"
        return Node(f"u{node}", f"u{node}*" if is_summary else f"u{node}", kind, tuple(lines))
