# compiled: heap
"""A key that is equal for states with the same futures, whatever their blocks and symbols are called."""

from __future__ import annotations

from heapwright.forms.commands import HEAP
from heapwright.forms.expressions import FunctionAddress
from heapwright.numeric.linear import Linear, Terms
from heapwright.semantics.memory import LITERAL, Fragment, Pointer, State
from heapwright.semantics.symbolic import Operation


class Fingerprint:
    """Also drops from the state what the key leaves out: garbage, dead registers and dead symbols."""

    def __init__(self, state: State, globals: int, keeps_dead_pointers: bool) -> None:
        self._state = state
        self._parts: list[object] = []
        self._order = list(range(globals))
        self._blocks = {number: number for number in self._order}
        self._symbols: dict[int, int] = {}
        self._mentioned: set[int] = set()
        self._add_frames(keeps_dead_pointers)
        self._add_blocks()
        self._drop_garbage()
        self._add_constraints()
        self.key = tuple(self._parts)
        self.size = len(self._parts)

    def _add_frames(self, keeps_dead_pointers: bool) -> None:
        state = self._state
        for value in state.held:
            self._add(value)
        for depth, live in enumerate(state.root_masks(False)):
            frame = state.frames[depth]
            self._parts.append(frame.flow.code[frame.index])
            kept = frame.flow.variables if keeps_dead_pointers else 0
            for index, value in enumerate(frame.registers):
                if value is None:
                    continue
                if live >> index & 1 or (
                    kept >> index & 1 and isinstance(value, Pointer) and state.blocks[value.block].alive
                ):
                    self._parts.append(-index)
                    self._add(value)
                else:
                    state.set_register(depth, index, None)
            for number in frame.allocas:
                self._add(Pointer(number, 0))

    def _add(self, value: object) -> None:
        if isinstance(value, Pointer):
            if value.block not in self._blocks:
                self._blocks[value.block] = len(self._order)
                self._order.append(value.block)
            self._parts.append((self._blocks[value.block], value.offset))
            if value.bounds is not None:
                self._parts.append(value.bounds)
            if value.index is not None:
                self._parts.append("+")
                self._add(value.index)
        elif isinstance(value, Fragment):
            self._parts.append(("fragment", value.start, value.size))
            self._add(value.address)
        elif isinstance(value, Linear):
            for symbol, _ in value.terms:
                self._mentioned.add(symbol)
            known = self._state.numbers.resolve(value)
            self._parts.append(
                (self._renamed(known.terms), known.constant) if known.terms else known.constant
            )
        else:
            self._parts.append(value.name if isinstance(value, FunctionAddress) else value)

    def _renamed(self, terms: Terms) -> Terms:
        return tuple(
            [(self._symbols.setdefault(symbol, len(self._symbols)), factor) for symbol, factor in terms]
        )

    def _add_blocks(self) -> None:
        blocks = self._state.blocks
        done = 0
        while done < len(self._order):
            block = blocks[self._order[done]]
            done += 1
            if block.storage == LITERAL:
                continue
            self._parts.append(block.storage)
            self._parts.append(block.fill if block.alive else None)
            self._add(block.size)
            for key in sorted(block.cells):
                self._parts.append(key)
                self._add(block.cells[key])
        for number in self._order:
            if not blocks[number].alive:
                died = blocks[number].died
                self._parts.append(frozenset([self._blocks[later] for later in self._order if later > died]))

    def _drop_garbage(self) -> None:
        state = self._state
        self.lost = -1  #: a live heap block that was dropped
        if len(self._order) < len(state.blocks):
            for number, block in state.blocks.items():
                if number not in self._blocks and block.alive and block.storage == HEAP:
                    self.lost = number
            state.blocks = {number: block for number, block in state.blocks.items() if number in self._blocks}

    def _keep_definitions(self) -> None:
        """What was computed from live symbols alone must come out the same when it is computed again."""
        state = self._state
        known, state.derived = state.derived, {}
        for about, result in known.items():
            if (
                isinstance(about, Operation)
                and about.left + about.right
                and all(symbol in self._symbols for symbol, _ in about.left + about.right)
            ):
                state.derived[about] = result
                self._parts.append((about.rest, self._renamed(about.left), self._renamed(about.right)))
                self._add(result)

    def _add_constraints(self) -> None:
        state = self._state
        self._keep_definitions()
        numbers = state.numbers = state.numbers.restricted(self._mentioned)
        for symbol in self._symbols:
            self._parts.append(numbers.bounds[symbol])
        if numbers.facts or numbers.holes:
            self._parts.append(
                frozenset([(self._renamed(terms), span) for terms, span in numbers.facts.items()])
            )
            self._parts.append(frozenset([(self._renamed(terms), value) for terms, value in numbers.holes]))
