# compiled: sl
"""Gives up one region of the heap, so that the rest can still be proved.

A region is blurred when code that we cannot follow gets hold of it. Its blocks leave the state, and each
pointer to one becomes an arbitrary number. Two things then stay true for the rest of the run:

- Blurred memory points only to blurred memory, so a pointer that is stored there has its target blurred too.
- A number is never the address of a block that is still followed.

So a write or a `free` through a number cannot harm what is followed, though its own check stays open.
"""

from __future__ import annotations

from collections.abc import Iterable

from heapwright.analysis.reach import Reach
from heapwright.engines.sl.garbage import targets
from heapwright.engines.sl.machine import Machine
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.renaming import BLURRED
from heapwright.engines.sl.symbolic_heap import as_part
from heapwright.forms.commands import STATIC
from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.program import Mentions
from heapwright.result import GaveUp
from heapwright.semantics.memory import FOREIGN, GIVEN, OPAQUE, Block, Pointer, State


class Region:
    """All that some values and names lead to: the blocks that can change, and the functions."""

    def __init__(self, machine: Machine, reach: Reach, state: State) -> None:
        self._machine, self._reach, self._state = machine, reach, state
        self.blocks: set[int] = set()
        self.functions: set[str] = set()
        self.has_heap = False
        self._seen: set[int] = set()
        self._waiting: list[int] = []

    def add(self, values: Iterable[object], mentions: Mentions | None = None) -> Region:
        self._follow(values)
        self._waiting += [] if mentions is None else mentions.globals
        while self._waiting:
            while self._waiting:
                self._visit(self._waiting.pop())
            self._waiting = [n for n, block in self._state.blocks.items() if self._must_join(n, block)]
        return self

    def _follow(self, values: Iterable[object]) -> None:
        for value in values:
            if isinstance(value, Pointer):
                self._waiting.append(value.block)
            elif isinstance(value, FunctionAddress) and value.name not in self.functions:
                mentions = self._reach.of([value.name])
                self.functions |= mentions.functions
                self._waiting += mentions.globals

    def _visit(self, number: int) -> None:
        machine, block = self._machine, self._state.blocks.get(number)
        if number in self._seen or number in machine.unfolder.literals:
            return
        self._seen.add(number)
        group = machine.parts.group_of.get(number, -1)
        if group in self._state.parts:
            self._visit_part(group)
        elif block is None or block.storage == FOREIGN:
            raise GaveUp("memory of its callers is given to code that is not followed")
        elif block.alive:
            if machine.is_writable(self._state, number):
                self.blocks.add(number)
            self._waiting += targets(block)
            self._inspect(block)

    def _visit_part(self, group: int) -> None:
        self.blocks.update(self._machine.parts.members[group])
        for case in as_part(self._state.parts[group]).cases:
            for block in case.state(0).blocks.values():
                self._inspect(block)

    def _inspect(self, block: Block) -> None:
        values = list(block.cells.values())
        if isinstance(block, PredicateInstance):
            rules = [self._machine.book.rules[id] for id in block.grammar.rule_ids()]
            values = [datum for rule in rules for _, datum in rule.content.data]
        self._follow([value for value in values if isinstance(value, FunctionAddress)])
        self.has_heap = self.has_heap or self._machine.collector.is_live(block)

    def _must_join(self, number: int, block: Block) -> bool:
        """An argument of a predicate cannot be a number, and two given strings may be the same one."""
        if number in self._seen:
            return False
        if isinstance(block, PredicateInstance):
            return not self.blocks.isdisjoint(block.arguments)
        return block.storage == GIVEN and GIVEN in self._storages()

    def is_new(self) -> bool:
        return not self._storages() <= {BLURRED}

    def _storages(self) -> set[str]:
        blocks = self._state.blocks
        return {blocks[number].storage if number in blocks else STATIC for number in self.blocks}


def blur(machine: Machine, state: State, region: set[int]) -> None:
    """A global or a cutpoint leaves an empty block behind, from which a caller learns what became of it."""
    for depth, frame in enumerate(state.frames):
        for index, value in enumerate(frame.registers):
            if isinstance(value, Pointer) and value.block in region:
                block = state.blocks[value.block]
                lowest = 0 if isinstance(block, PredicateInstance) and block.is_optional else 1
                state.set_register(depth, index, state.numbers.fresh(lowest, machine.size_type.highest))
        if not region.isdisjoint(frame.allocas):
            state.frames[depth] = state.frames[depth].copy()
            state.frames[depth].allocas = tuple([n for n in frame.allocas if n not in region])
    held = [value.block for value in state.held if isinstance(value, Pointer)]
    for number, block in list(state.blocks.items()):
        if number not in region:
            for key, value in list(block.cells.items()):
                if isinstance(value, Pointer) and value.block in region:
                    state.writable(number).cells[key] = OPAQUE
        else:
            del state.blocks[number]
    state.blocks.update({n: Block(0, BLURRED) for n in region if n < machine.globals or n in held})
    state.parts = machine.parts.divide(state.parts, region)[1]
