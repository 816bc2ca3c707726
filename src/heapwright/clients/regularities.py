"""Simple facts about a concrete container, by which the call that broke it is told from its victims."""

from __future__ import annotations

from heapwright.clients.habits import Habits
from heapwright.forms.types import FUNCTION, INTEGER, POINTER, Field, Type
from heapwright.semantics.memory import Pointer, State, key_of

_LARGEST_HEADER = 256


def _value(state: State, number: int, field: Field) -> object:
    """A pointer is given as its block, in a tuple."""
    block = state.blocks[number]
    value = block.cells.get(key_of(field.offset, field.type), 0 if block.fill == 0 else None)
    return (value.block,) if isinstance(value, Pointer) else value


def _cells(state: State, starts: list[object], links: list[Field]) -> list[int]:
    found: list[int] = []
    for value in starts:
        if isinstance(value, tuple) and value[0] not in found:
            found.append(value[0])
            starts += [_value(state, value[0], link) for link in links]
    return found


def regularities(state: State, pointer: Pointer, header: Type, habits: Habits) -> dict[str, bool]:
    """Which hold of the header at this address. A fact about nodes that are not there is left out."""
    if pointer.offset or header.size > _LARGEST_HEADER:
        return {}
    number, fields = pointer.block, header.scalars() if header.is_aggregate else [Field("the head", 0, header)]
    return _of_arrays(state, number, header, habits) | _of_nodes(state, number, fields)


def _of_arrays(state: State, number: int, header: Type, habits: Habits) -> dict[str, bool]:
    facts, fields = {}, header.scalars()
    counts = [(field, _value(state, number, field)) for field in fields if field.type.kind == INTEGER]
    for field in fields:
        element, array = field.type.target, _value(state, number, field)
        if element is not None and element.kind != FUNCTION and not element.reaches_itself():
            size = state.blocks[array[0]].size if isinstance(array, tuple) else 0
            for count, value in counts:
                if isinstance(value, int) and isinstance(size, int) and habits.may_measure(header, count, field):
                    facts[f"{field.name} has room for {count.name} elements"] = 0 <= value * (element.size or 1) <= size
    return facts


def _of_nodes(state: State, number: int, fields: list[Field]) -> dict[str, bool]:
    facts: dict[str, bool] = {}
    for node in dict.fromkeys(field.type.target for field in fields if field.type.kind == POINTER):
        links = [link for link in node.scalars() if link.type.target is node] if node else []
        entries = {f.name: _value(state, number, f) for f in fields if links and f.type.target is node}
        cells = _cells(state, list(entries.values()), links)
        if not entries:
            continue
        facts[f"{' and '.join(entries)} are NULL only together"] = (
            len({entry == 0 for entry in entries.values()}) == 1
        )
        for field in fields:
            if field.type.kind == INTEGER:
                facts[f"{field.name} is the number of nodes"] = _value(state, number, field) == len(cells)
        for link in links:
            for name, entry in entries.items():
                if isinstance(entry, tuple):
                    facts[f"{name}->{link.name} is NULL"] = _value(state, entry[0], link) == 0
                    facts[f"{name} reaches every node along {link.name}"] = len(
                        _cells(state, [entry], [link])
                    ) == len(cells)
            for back in links:
                pairs = [(cell, _value(state, cell, link)) for cell in cells]
                answers = [
                    _value(state, to[0], back) == (cell,) for cell, to in pairs if isinstance(to, tuple)
                ]
                if answers and back is not link:
                    facts[f"{link.name}->{back.name} leads back"] = all(answers)
    return facts
