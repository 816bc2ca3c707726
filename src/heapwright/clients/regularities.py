"""Simple facts about a concrete object, by which the call that broke it is told from its victims."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.clients.habits import Habits
from heapwright.clients.interface import struct_at
from heapwright.forms.types import INTEGER, Field, Type
from heapwright.semantics.memory import Pointer, State, key_of

_LARGEST_HEADER = 256


class Fact(NamedTuple):
    header: Type
    text: str


class Reading(NamedTuple):
    holds: bool
    array: int | None = None  #: the block that it is about, if it is about an array; -1 for NULL
    nodes: int = 0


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


def regularities(state: State, number: int, header: Type, habits: Habits) -> dict[Fact, Reading]:
    """Of the header in this block, and of those that it is built on. None is about absent nodes."""
    if header.size > _LARGEST_HEADER:
        return {}
    fields = header.scalars() if header.is_aggregate else [Field("the head", 0, header)]
    found = _of_arrays(state, number, header, habits) | _of_nodes(state, number, fields)
    facts = {Fact(header, text): reading for text, reading in found.items()}
    for field in fields:
        inner, value = struct_at(field.type), _value(state, number, field)
        if inner is not None and not inner.reaches_itself() and isinstance(value, tuple):
            facts |= regularities(state, value[0], inner, habits)
    return facts


def _of_arrays(state: State, number: int, header: Type, habits: Habits) -> dict[str, Reading]:
    facts = {}
    for field, count in habits.measures(header):
        array, value = _value(state, number, field), _value(state, number, count)
        block = array[0] if isinstance(array, tuple) else -1
        size = 0 if block < 0 else state.blocks[block].size
        if field.type.target and isinstance(value, int) and isinstance(size, int):
            has_room = 0 <= value * (field.type.target.size or 1) <= size
            facts[f"{field.name} has room for {count.name} elements"] = Reading(has_room, block)
    return facts


def _of_nodes(state: State, number: int, fields: list[Field]) -> dict[str, Reading]:
    readings: dict[str, Reading] = {}
    for node in dict.fromkeys(filter(None, (struct_at(field.type) for field in fields))):
        links = [link for link in node.scalars() if link.type.target is node][:4]
        entries = {f.name: _value(state, number, f) for f in fields if links and f.type.target is node}
        cells, facts = _cells(state, list(entries.values()), links), {}
        if len(entries) > 1:
            is_agreed = len({entry == 0 for entry in entries.values()}) == 1
            facts[f"{' and '.join(entries)} are NULL only together"] = is_agreed
        for field in fields if entries else []:
            if field.type.kind == INTEGER:
                facts[f"{field.name} is the number of nodes"] = _value(state, number, field) == len(cells)
        for link in links if entries else []:
            for name, entry in entries.items():
                if isinstance(entry, tuple):
                    facts[f"{name}->{link.name} is NULL"] = _value(state, entry[0], link) == 0
                    reached = _cells(state, [entry], [link])
                    facts[f"{name} reaches every node along {link.name}"] = len(reached) == len(cells)
            pairs = [(cell, _value(state, cell, link)) for cell in cells]
            for back in links:
                answers = [
                    _value(state, to[0], back) == (cell,) for cell, to in pairs if isinstance(to, tuple)
                ]
                if answers and back is not link:
                    facts[f"{link.name}->{back.name} leads back"] = all(answers)
        readings |= {text: Reading(holds, None, len(cells)) for text, holds in facts.items()}
    return readings
