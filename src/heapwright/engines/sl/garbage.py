# compiled: sl
"""Reachability in a state with predicates. A block is a leak unless real pointers surely lead to it."""

from __future__ import annotations

from heapwright.engines.sl.predicates import PredicateInstance, Predicates
from heapwright.engines.sl.rules import is_real
from heapwright.forms.commands import HEAP
from heapwright.semantics.memory import LITERAL, PART, Block, Pointer, State, ghost_kind


def targets(block: Block) -> list[int]:
    """Every block that it names, by ghost pointers too."""
    if isinstance(block, PredicateInstance):
        return [block.root, *block.arguments]
    return [value.block for value in block.cells.values() if isinstance(value, Pointer)]


def closure(blocks: dict[int, Block], roots: list[int]) -> set[int]:
    reached: set[int] = set()
    waiting = roots.copy()
    while waiting:
        number = waiting.pop()
        if number not in reached:
            reached.add(number)
            waiting += targets(blocks[number])
    return reached


def root_blocks(state: State) -> list[int]:
    """What the registers that are still set, and the other roots but the globals, point to."""
    found = [value.block for value in state.held if isinstance(value, Pointer)]
    for frame in state.frames:
        found += [value.block for value in frame.registers if isinstance(value, Pointer)]
        found += frame.allocas
    return found


def global_roots(state: State, globals: int) -> list[int]:
    """The globals that the state holds. It holds a literal only while something points to that."""
    return [number for number, block in state.blocks.items() if number < globals and block.storage != LITERAL]


class Collector:
    def __init__(self, book: Predicates, globals: int) -> None:
        self._book = book
        self._globals = globals
        self.lost: list[Block] = []  #: the live blocks that the last collection may have lost

    def reach(self, blocks: dict[int, Block], roots: list[int], reached: set[int]) -> None:
        waiting = roots.copy()
        while waiting:
            number = waiting.pop()
            if number in reached:
                continue
            reached.add(number)
            block = blocks[number]
            if not isinstance(block, PredicateInstance):
                for key, value in block.cells.items():
                    if isinstance(value, Pointer) and (key >= 0 or ghost_kind(key) == PART):
                        waiting.append(value.block)
            elif number == block.root:
                for index, code in enumerate(block.grammar.signature):
                    if is_real(code) or code & 1:
                        waiting.append(block.arguments[index])
            elif self._book.climbs(block.grammar, block.arguments.index(number) + 1):
                waiting.append(block.root)

    def kept_by_callers(self, state: State) -> set[int]:
        """What stays reachable without the last frame."""
        values = list(state.held)
        for depth, mask in enumerate(state.root_masks(True)[:-1]):
            values += [
                value for index, value in enumerate(state.frames[depth].registers) if mask >> index & 1
            ]
        reached: set[int] = set()
        roots = [value.block for value in values if isinstance(value, Pointer)]
        self.reach(state.blocks, roots + global_roots(state, self._globals), reached)
        return reached

    def is_live(self, block: Block) -> bool:
        if isinstance(block, PredicateInstance):
            return bool(self._book.live_sizes(block.grammar))
        return block.alive and block.storage == HEAP

    def collect(self, state: State, needs_roots: bool, keeps_dead: bool) -> bool:
        """Clears dead registers, drops garbage, and tells whether a live block may be lost.

        A dead variable is still a root. With `needs_roots` it stays if nothing else reaches its block.
        """
        dead: list[tuple[int, int, Pointer]] = []
        for depth, live in enumerate(state.root_masks(False)):
            frame = state.frames[depth]
            for index in range(len(frame.registers)):
                value = frame.registers[index]
                if value is not None and not live >> index & 1:
                    state.set_register(depth, index, None)
                    if needs_roots and isinstance(value, Pointer) and frame.flow.variables >> index & 1:
                        dead.append((depth, index, value))
        blocks = state.blocks
        reached: set[int] = set()
        self.reach(blocks, global_roots(state, self._globals) + root_blocks(state), reached)
        for depth, index, pointer in dead:
            if blocks[pointer.block].alive and (keeps_dead or pointer.block not in reached):
                state.set_register(depth, index, pointer)
                self.reach(blocks, [pointer.block], reached)
        if len(reached) == len(blocks):
            return False
        named = closure(blocks, list(reached))
        state.blocks = {number: block for number, block in blocks.items() if number in named}
        self.lost = [b for number, b in blocks.items() if number not in reached and self.is_live(b)]
        return bool(self.lost)
