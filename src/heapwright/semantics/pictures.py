"""A state as a drawing: variables, cells with their numbers, and pointers."""

from __future__ import annotations

from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.types import NOTHING, POINTER, Field, Type
from heapwright.result import Edge, Node, Picture
from heapwright.semantics.memory import LITERAL, Block, Pointer, State, key_of, key_offset

_MOST_BLOCKS = 40
_MOST_LINES = 8
_LARGEST_NAMED = 4096


def _scalars(type: Type | None) -> list[Field]:
    return type.scalars() if type is not None and type.size <= _LARGEST_NAMED else []


def field_at(type: Type | None, offset: int) -> Field | None:
    return next((field for field in _scalars(type) if field.offset == offset), None)


class Drawing:
    """A subclass names the blocks. Only what the variables reach is drawn, nearest first."""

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
            is_null = value == 0 and (field.type if field else type or NOTHING).kind == POINTER
            name = self._field_name(number, key_offset(key))
            found.append(
                (name, value if isinstance(value, Pointer) else "NULL" if is_null else self.number(value))
            )
        return found

    def variables(self) -> list[tuple[str, object, Type]]:
        """Those of every frame that hold a value. A variable in memory is `&name`."""
        found = []
        for frame in self.state.frames:
            function = frame.flow.function
            prefix = "" if frame is self.state.frames[-1] else f"{function.name}::"
            for register, value in zip(function.registers, frame.registers, strict=True):
                if register.name and value is not None and not function.is_model:
                    found.append((f"{'&' * register.in_memory}{prefix}{register.name}", value, register.type))
        return found

    def picture(self, globals: int, changed: tuple[str, str] = ("", "")) -> Picture:
        """`changed` is the source of the edge to mark and, for a cell, the offset in it."""
        nodes, edges = [], []
        waiting = sorted(
            n for n, block in self.state.blocks.items() if n < globals and block.storage != LITERAL
        )
        for name, value, type in self.variables():
            if not isinstance(value, Pointer):
                text = "NULL" if value == 0 and type.kind == POINTER else self.number(value)
                nodes.append(Node(name, f"{name} = {text}", "variable"))
                continue
            waiting.append(value.block)
            if not name.startswith("&"):
                nodes.append(Node(name, name, "variable"))
                edges.append(Edge(name, f"#{value.block}", f"{value.offset:+}" if value.offset else ""))
        drawn: dict[int, None] = {}
        for number in waiting:
            if number not in drawn and len(drawn) < _MOST_BLOCKS:
                drawn[number] = None
                node, links = self.summary(number) or self._cell(number, self.state.blocks[number])
                nodes.append(node)
                edges += [Edge(node.id, f"#{target}", label) for label, target in links]
                waiting += [target for _, target in links]
        nodes += [Node(f"#{number}", "...") for number in dict.fromkeys(waiting) if number not in drawn]
        source, label = changed
        if label:
            label = self._field_name(int(source[1:]), int(label))
        marked = (
            e._replace(kind="changed") if e.source == source and label in ("", e.label) else e for e in edges
        )
        return Picture(tuple(nodes), tuple(marked))

    def _field_name(self, number: int, offset: int) -> str:
        field = field_at(self.type_of(number), offset)
        return field.name if field else f"+{offset}" if offset else "*"

    def _cell(self, number: int, block: Block) -> tuple[Node, list[tuple[str, int]]]:
        fields = self.fields(number) if block.storage != LITERAL else []
        lines = [f"{name}: {value}" for name, value in fields if not isinstance(value, Pointer)]
        links = [(name, value.block) for name, value in fields if isinstance(value, Pointer)]
        kind = "freed" if not block.alive else "cell"
        shown = (*lines[:_MOST_LINES], *["..."] * (len(lines) > _MOST_LINES))
        return Node(f"#{number}", self.name(number), kind, shown), links


class RunDrawing(Drawing):
    """A state of a concrete run."""

    def __init__(self, state: State, names: dict[int, str], types: dict[int, Type]) -> None:
        super().__init__(state)
        self._names = names
        self._types = types

    def name(self, number: int) -> str:
        return self._names.get(number, "block")

    def type_of(self, number: int) -> Type | None:
        return self._types.get(number)
