"""A state as a drawing: variables, cells with their numbers, and pointers."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from heapwright.forms.expressions import FunctionAddress, Global
from heapwright.forms.program import Function, Program
from heapwright.forms.types import ARRAY, BOOL, FLOAT, NOTHING, POINTER, Field, Type
from heapwright.result import Edge, Node, Picture
from heapwright.semantics.memory import LITERAL, Block, Pointer, State, key_of, key_offset

_MOST_BLOCKS = 40
_MOST_LINES = 8
_LARGEST_NAMED = 4096


def _scalars(type: Type | None) -> list[Field]:
    return type.scalars() if type is not None and type.size <= _LARGEST_NAMED else []


def field_at(type: Type | None, offset: int) -> Field | None:
    return next((field for field in _scalars(type) if field.offset == offset), None)


def source_name(function: Function) -> str:
    """Without what tells apart its overloads, and the copies that a front end makes of it."""
    return function.name.partition("[catching")[0].partition("(")[0].rstrip("'$")


def spelt(value: int, type: Type, language: str) -> str:
    """A number as the language writes a value of this type."""
    if type.kind == POINTER:
        return hex(value) if value else "NULL" if language == "c" else "null"
    if type.kind == FLOAT and type.precision:
        from heapwright.forms.floats import decode

        return f"{float(decode(value, type)):.{7 if type.size == 4 else 16}g}" if type.size <= 8 else "?"
    return str(bool(value)).lower() if type is BOOL and language == "java" else str(value)


class Drawing:
    """A subclass names the blocks. If there are too many, those nearest to the variables are drawn."""

    def __init__(self, state: State) -> None:
        self.state = state

    def name(self, number: int) -> str:
        raise NotImplementedError

    def type_of(self, number: int) -> Type | None:
        return self.state.blocks[number].type

    def number(self, value: object) -> str:
        return (
            value.name
            if isinstance(value, FunctionAddress)
            else str(value)
            if isinstance(value, int)
            else "?"
        )

    def scalar(self, value: object, type: Type) -> str:
        return "NULL" if value == 0 and type.kind == POINTER else self.number(value)

    def summary(self, number: int) -> tuple[Node, list[tuple[str, int]]] | None:
        """If the block is not one cell: its node, and the label and target of each of its edges."""
        return None

    def fields(self, number: int) -> list[tuple[str, object]]:
        """Each cell's name, and a pointer or the text of its number."""
        block = self.state.blocks[number]
        found: list[tuple[str, object]] = []
        type = self.type_of(number)
        zeros: dict[int, object] = {key_of(f.offset, f.type): 0 for f in _scalars(type) if block.fill == 0}
        cells = {
            key: value for key, value in zeros.items() if not block.overlapping(key_offset(key), 1)
        } | block.cells
        for key in sorted(key for key in cells if key >= 0):
            value = cells[key]
            field = field_at(type, key_offset(key))
            if not isinstance(value, Pointer):
                value = self.scalar(value, field.type if field else type or NOTHING)
            found.append((self._field_name(number, key_offset(key)), value))
        return found

    def variables(self) -> list[tuple[str, object, Type]]:
        """Those of all frames that hold a value, and are not `<generated>`. One in memory is `&name`."""
        found = []
        frames = [frame for frame in self.state.frames if not frame.flow.function.is_model]
        for frame in frames:
            function = frame.flow.function
            is_unqualified = frame is frames[-1] or not function.position.file
            prefix = "" if is_unqualified else f"{source_name(function)}::"
            for register, value in zip(function.registers, frame.registers, strict=True):
                if register.name[:1] not in ("", "<") and value is not None:
                    found.append((f"{'&' * register.in_memory}{prefix}{register.name}", value, register.type))
        return found

    def picture(self, first: Sequence[int], last: Sequence[int]) -> Picture:
        """Of the `first` blocks, the variables, and then the `last` blocks, with all that they reach."""
        nodes, edges, roots = [], [], [*first]
        for place, (name, value, type) in enumerate(self.variables()):
            if not isinstance(value, Pointer):
                nodes.append(Node(f"{place} {name}", f"{name} = {self.scalar(value, type)}", "variable"))
                continue
            roots.append(value.block)
            if not name.startswith("&"):
                nodes.append(Node(f"{place} {name}", name, "variable"))
                edges.append(Edge(nodes[-1].id, f"#{value.block}", self._distance(value)))
        drawn: dict[int, tuple[Node, list[tuple[str, int]]]] = {}
        for waiting in (roots, [*last]):
            for number in waiting:
                if number not in drawn and len(drawn) < _MOST_BLOCKS:
                    drawn[number] = self.summary(number) or self._cell(number, self.state.blocks[number])
                    waiting += [target for _, target in drawn[number][1]]
        for _, (node, links) in sorted(drawn.items()):  # So the layout changes little from step to step.
            nodes.append(node)
            edges += [Edge(node.id, f"#{target}", label) for label, target in links]
        undrawn = {edge.target for edge in edges} - {node.id for node in nodes}
        return Picture((*nodes, *(Node(id, "...") for id in sorted(undrawn))), tuple(edges))

    def _distance(self, pointer: Pointer) -> str:
        if pointer.index is not None:
            return f"+{self.number(pointer.distance())}"
        return f"{pointer.offset:+}" if pointer.offset else ""

    def _field_name(self, number: int, offset: int) -> str:
        field = field_at(self.type_of(number), offset)
        return field.name if field else f"+{offset}" if offset else "*"

    def _cell(self, number: int, block: Block) -> tuple[Node, list[tuple[str, int]]]:
        fields = self.fields(number) if block.storage != LITERAL else []
        lines = [f"{name}: {value}" for name, value in fields if not isinstance(value, Pointer)]
        links = [
            (f"{name} {self._distance(value)}".rstrip(), value.block)
            for name, value in fields
            if isinstance(value, Pointer)
        ]
        kind = "freed" if not block.alive else "cell"
        shown = (*lines[:_MOST_LINES], *["..."] * (len(lines) > _MOST_LINES))
        return Node(f"#{number}", self.name(number), kind, shown), links


def _has_tail(type: Type) -> bool:
    """Whether it ends in an array, which may run on to the end of its block."""
    return bool(type.fields) and type.fields[-1].type.kind == ARRAY


class RunDrawing(Drawing):
    """A state of a concrete run."""

    def __init__(self, state: State, program: Program, names: dict[int, str], types: dict[int, Type]) -> None:
        super().__init__(state)
        self._program = program
        self._names = names
        self._types = types

    def name(self, number: int) -> str:
        return self._names.get(number) or "block"

    def type_of(self, number: int) -> Type | None:
        return self._types.get(number)

    def scalar(self, value: object, type: Type) -> str:
        return spelt(value, type, self._program.language) if isinstance(value, int) else self.number(value)

    def _field_name(self, number: int, offset: int) -> str:
        """A block with room for several of its type is an array. A byte of bit-fields has no one name."""
        type, size = self.type_of(number), self.state.blocks[number].size
        if type is None or not isinstance(size, int) or not type.size:
            return super()._field_name(number, offset)
        index, inner = divmod(offset, type.size)
        field = field_at(type, inner)
        if field.is_bit_field if field else inner:
            return f"+{offset}"
        if size >= 2 * type.size and not size % type.size and not _has_tail(type):
            return f"[{index}]" + (f".{field.name}" if field else "")
        return super()._field_name(number, offset)

    def after_step(self, changed: tuple[str, int, int], faulty: int, leaked: Collection[int]) -> Picture:
        """`changed` is the variable that the step set, or else the block and the offset, or -1 for all of it.

        The `faulty` block is always drawn. One that is `leaked` in the end is marked once it is lost.
        """
        state, (variable, block, offset) = self.state, changed
        garbage = set(state.garbage(len(self._program.globals)))
        lost = sorted(garbage.intersection(leaked))
        shown = [each.index for each in self._program.globals if self._is_shown(each)]
        held = [number for number in state.live_heap() if number not in garbage]
        nodes, edges = self.picture([faulty] if faulty in state.blocks else [], [*lost, *shown, *held])
        source = next((n.id for n in reversed(nodes) if n.id.partition(" ")[2] == variable), "")
        source, field = source if variable else f"#{block}", ""
        if block in state.blocks and offset >= 0:
            field = self._field_name(block, offset)
        edges = tuple(
            e._replace(kind="changed") if e.source == source and field in ("", e.label.split(" ")[0]) else e
            for e in edges
        )
        kinds = {} if variable or any(e.kind == "changed" for e in edges) else {source: "changed"}
        kinds |= {f"#{number}": "lost" for number in lost}
        return Picture(
            tuple(n._replace(kind=kinds.get(n.id, n.kind)) if n.kind == "cell" else n for n in nodes), edges
        )

    def _is_shown(self, variable: Global) -> bool:
        """Any other is drawn only where a pointer leads to it."""
        is_field = self._program.language == "java" and variable.name.replace(".", "").isidentifier()
        return variable.is_users or is_field
