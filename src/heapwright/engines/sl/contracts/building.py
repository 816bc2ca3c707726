"""The states that have given shapes. For each definition they are a least fixpoint of the abstraction.

A piece is a state whose held values are a predicate's arguments, for one way in which those are equal or
NULL. An argument that the piece does not own points to a hole. A case puts pieces and cells together.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import TypeAlias

from heapwright.engines.sl.contracts.ghosts import ORIGIN, ROLE, parent_key
from heapwright.engines.sl.contracts.reading import Reader
from heapwright.engines.sl.data import old_key
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.renaming import Renaming
from heapwright.engines.sl.symbolic_heap import SymbolicHeap
from heapwright.engines.sl.unfolding import REUSABLE
from heapwright.forms import separation
from heapwright.forms.commands import HEAP, STATIC
from heapwright.forms.obligation import CELL, Path, Universal
from heapwright.forms.separation import NIL, Definition
from heapwright.forms.types import Type
from heapwright.result import GaveUp
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import Block, Pointer, State, key_of

HOLE = "hole"  #: the storage of a block that stands for any address outside
_LARGEST_PIECE = 40

#: For each variable, 0 for NULL or the number of its class of equal variables.
Partition: TypeAlias = dict[str, int]
Pieces: TypeAlias = dict[tuple[str, tuple[int, ...]], list[SymbolicHeap]]


class Builder:
    """Builds the cells of one shape. They pass its universals, and remember `origin` unless that is None."""

    def __init__(
        self,
        reader: Reader,
        definitions: dict[str, Definition],
        types: dict[str, Type],
        universals: list[Universal],
        origin: int | None,
    ) -> None:
        self._reader = reader
        self._machine = reader.machine
        self._definitions = definitions
        self._types = types
        self._universals = universals
        self._origin = origin
        self._pieces: Pieces = {}
        self._rounds = 0
        self._roles: list[tuple[str, separation.Cell]] = []

    def pieces(self, predicate: str, has_roles: bool) -> Pieces:
        names = [predicate]
        for name in names:
            called = {call.predicate for case in self._definitions[name].cases for call in case.instances}
            names += sorted(called.difference(names))
        cases = [(name, case) for name in names for case in self._definitions[name].cases]
        self._roles = [(name, cell) for name, case in cases for cell in case.cells] if has_roles else []
        done: set[object] = set()
        size = -1
        while size != (size := len(done)):
            self._rounds += 1
            for definition in (self._definitions[name] for name in reversed(names)):
                for case in definition.cases:
                    for partition, parts in choices(
                        case, definition.parameters, [self._pieces] * len(case.instances), {}
                    ):
                        if (key := (definition.name, case, *partition.values(), *parts)) not in done:
                            done.add(key)
                            self._add(definition, case, partition, parts)
        return self._pieces

    def _add(
        self,
        definition: Definition,
        case: separation.SymbolicHeap,
        partition: Partition,
        parts: list[SymbolicHeap],
    ) -> None:
        state = State()
        for _ in range(self._machine.globals):
            state.add(Block(0, STATIC))
        values = assemble(self._reader, state, case, partition, parts, {})
        if values is None or not all(is_hole(state, values[cell.address]) for cell in case.cells):
            return
        for cell in case.cells:
            block = self._put(state, cell, values)
            if sum(other.kind == cell.kind for _, other in self._roles) > 1:
                block.put(ROLE, self._roles.index((definition.name, cell)))
        state.held = tuple(values[name] for name in definition.parameters)
        close_holes(state, state.held)
        heaps = self._pieces.setdefault((definition.name, _pattern(partition, definition.parameters)), [])
        for complete in self._completed(state, case, values):
            try:
                self._cover(heaps, self._machine.abstract(complete))
            except Infeasible:
                continue

    def _put(self, state: State, cell: separation.Cell, values: dict[str, object]) -> Block:
        type, address = self._types[cell.kind], values[cell.address]
        assert isinstance(address, Pointer)
        block = state.blocks[address.block] = Block(type.size, HEAP)
        block.type = type
        keys = {field.name: key_of(field.offset, field.type) for field in type.scalars()}
        for name, term in cell.fields:
            block.put(keys[name], values[term])
            if self._origin is not None and keys[name] in self._reader.ghosts.links:
                block.put(old_key(keys[name]), values[term])
        if self._origin is not None:
            block.put(ORIGIN, self._origin)
            for link in self._reader.ghosts.parents:
                block.put(parent_key(link), 0)
        return block

    def _completed(
        self, state: State, case: separation.SymbolicHeap, values: dict[str, object]
    ) -> list[State]:
        states = [state]
        for cell in case.cells:
            address = values[cell.address]
            assert isinstance(address, Pointer)
            for link in self._reader.ghosts.parents if self._origin is not None else ():
                child = state.blocks[address.block].cells.get(link)
                if isinstance(child, Pointer):
                    states = [more for each in states for more in self._reader.cells(each, child)]
                    for each in states:
                        each.writable(child.block).put(parent_key(link), address)
            for universal in (u for u in self._universals if u.owner is self._types[cell.kind]):
                scope: dict[object, object] = {Path(CELL): address}
                states = [
                    more for each in states for more in self._reader.assumed(each, universal.body, scope)
                ]
        return states

    def _cover(self, heaps: list[SymbolicHeap], heap: SymbolicHeap) -> None:
        machine = self._machine
        alike = [index for index, known in enumerate(heaps) if known.skeleton == heap.skeleton]
        if any(heaps[index].includes(heap) for index in alike):
            return
        if heap.size() > _LARGEST_PIECE:
            raise GaveUp("no predicate was found for the heaps of a shape's definition")
        index = next((index for index in alike if heaps[index].fits(heap)), len(heaps))
        if index == len(heaps):
            heaps.append(heap.join(heap, machine.book, machine.precision, 0))
        while not heaps[index].includes(heap):
            machine.budget.spend(10)
            heaps[index] = heaps[index].join(heap, machine.book, machine.precision, self._rounds)


def _pattern(partition: Partition, terms: tuple[str, ...]) -> tuple[int, ...]:
    classes = list(dict.fromkeys([0, *(partition[term] for term in terms)]))
    return tuple(classes.index(partition[term]) for term in terms)


def choices(
    case: separation.SymbolicHeap, parameters: tuple[str, ...], pieces: list[Pieces], given: Partition
) -> Iterator[tuple[Partition, list[SymbolicHeap]]]:
    """Each way to make variables equal, with a piece for each instance, from its own entry of `pieces`."""
    variables = dict.fromkeys((*parameters, *case.free_variables(), *case.existentials))
    addresses = [NIL, *(cell.address for cell in case.cells)]
    distinct = [*case.distinct, *((a, b) for index, a in enumerate(addresses) for b in addresses[:index])]
    tests = [(pair, True) for pair in case.equal] + [(pair, False) for pair in distinct]

    def fitting(partition: Partition) -> list[list[SymbolicHeap]]:
        return [
            known.get((call.predicate, _pattern(partition, call.arguments)), [])
            for call, known in zip(case.instances, pieces, strict=True)
            if all(term in partition for term in call.arguments)
        ]

    partitions = [{NIL: 0, **given}]
    for name in ["", *(name for name in variables if name not in given)]:
        if name:
            partitions = [{**p, name: n} for p in partitions for n in range(max(p.values()) + 2)]
        partitions = [
            p
            for p in partitions
            if all((p[a] == p[b]) == is_equal for (a, b), is_equal in tests if a in p and b in p)
            and all(fitting(p))
        ]
        if len(partitions) > 5000:
            raise GaveUp("a shape has too many pointers that may be equal")
    for partition in partitions:
        yield from ((partition, list(parts)) for parts in product(*fitting(partition)))


def assemble(
    reader: Reader,
    state: State,
    case: separation.SymbolicHeap,
    partition: Partition,
    parts: list[SymbolicHeap],
    given: dict[str, object],
) -> dict[str, object] | None:
    """Adds the pieces to the state, and gives each variable's value. None if two would own one cell."""
    machine = reader.machine
    machine.budget.spend(5)
    classes: dict[int, object] = {0: 0} | {partition[name]: value for name, value in given.items()}
    for number in partition.values():
        if number not in classes:
            classes[number] = Pointer(state.add(Block(0, HOLE)), 0)
    values = {name: classes[number] for name, number in partition.items()}
    for call, part in zip(case.instances, parts, strict=True):
        piece = part.state(len(machine.precision.counted))
        pairs = [(values[term], held) for term, held in zip(call.arguments, piece.held, strict=True)]
        shared = [
            (ours, theirs)
            for ours, theirs in pairs
            if isinstance(ours, Pointer) and isinstance(theirs, Pointer)
        ]
        if not all(is_hole(state, ours) or is_hole(piece, theirs) for ours, theirs in shared):
            return None
        numbers = [
            *(number for number in range(machine.globals) if number in state.blocks),
            *(ours.block for ours, theirs in shared if is_hole(piece, theirs)),
        ]
        kept = {number: state.blocks[number] for number in numbers}
        piece.held = tuple(theirs for _, theirs in shared)
        Renaming(state, piece, machine.globals, [ours.block for ours, _ in shared])
        state.blocks.update(kept)
    return values


def is_hole(state: State, value: object) -> bool:
    block = state.blocks[value.block] if isinstance(value, Pointer) else None
    return block is not None and not isinstance(block, PredicateInstance) and block.storage == HOLE


def close_holes(state: State, kept: tuple[object, ...] = ()) -> None:
    """A hole that nothing fills may be at any address, as an ended block's may be in use again."""
    spared = {value.block for value in kept if isinstance(value, Pointer)}
    for number, block in list(state.blocks.items()):
        if block.storage == HOLE and number not in spared:
            ended = state.blocks[number] = Block(0, HEAP)
            ended.alive, ended.died = False, REUSABLE
