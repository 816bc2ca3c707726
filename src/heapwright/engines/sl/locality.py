# compiled: sl
"""The frame rule: a call that is summarised sees only the heap that it can reach, and leaves the rest alone.

Cutpoints, the blocks of that part to which the rest points, keep their names for the whole call.
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.sl.garbage import closure, global_roots, root_blocks, targets
from heapwright.engines.sl.lending import Loan, repay
from heapwright.engines.sl.machine import Machine
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.renaming import Renaming
from heapwright.engines.sl.rules import is_real, key_of_role
from heapwright.engines.sl.texts import RECENT_READS
from heapwright.forms.commands import HEAP, Load
from heapwright.forms.expressions import Global
from heapwright.forms.flow import call_graph, components, expressions_of
from heapwright.forms.program import Program
from heapwright.forms.types import ARRAY, Type
from heapwright.numeric.linear import Linear
from heapwright.semantics.memory import FOREIGN, LITERAL, Block, Pointer, State, key_of

#: Stands for a caller's block to which the callee's part points. Any access to it is an alarm.
_FOREIGN: Final = Block(0, FOREIGN)


class Footprint:
    """The globals that a run of a function may mention, and the keys of the pointers that it may read."""

    def __init__(self) -> None:
        self.globals: set[int] = set()
        self.links: dict[int, set[Type | None]] = {}  #: each with the structs in which it is read

    def add(self, key: int, owners: set[Type | None]) -> None:
        self.links.setdefault(key, set()).update(owners)

    def may_read(self, type: Type | None, key: int) -> bool:
        """The link of a node is not that of a header which lies at the same offset."""
        if key < 0 or key not in self.links or type is None or type.reaches_itself():
            return key < 0 or key in self.links
        return any(
            owner is None or not owner.reaches_itself() or _embeds(type, owner) for owner in self.links[key]
        )


def _embeds(whole: Type, part: Type) -> bool:
    inner = [field.type for field in whole.fields] + (
        [whole.target] if whole.kind == ARRAY and whole.target else []
    )
    return whole is part or any(_embeds(each, part) for each in inner)


def footprints(program: Program) -> dict[str, Footprint]:
    calls = call_graph(program)
    found: dict[str, Footprint] = {}
    for names in components(calls):
        footprint = Footprint()
        for name in names:
            for callee in [found[callee] for callee in calls[name] if callee in found]:
                footprint.globals |= callee.globals
                for key, owners in callee.links.items():
                    footprint.add(key, owners)
            function = program.functions.get(name, program.initialiser)
            if not function.is_model and function.mentions is not None:
                footprint.globals |= function.mentions.globals
            for command in function.code:
                parts = expressions_of(command)
                footprint.globals.update([part.index for part in parts if isinstance(part, Global)])
                if isinstance(command, Load):
                    footprint.add(key_of(command.offset, command.type), {command.owner})
        found.update(dict.fromkeys(names, footprint))
    return found


def _edges(block: Block) -> list[tuple[int, int]]:
    """The key and the target of each pointer that leaves it. A key below 0 must always be followed."""
    if not isinstance(block, PredicateInstance):
        return [(key, value.block) for key, value in block.cells.items() if isinstance(value, Pointer)]
    signature = block.grammar.signature
    keys = [key_of_role(code) if is_real(code) and not code & 1 else -1 for code in signature]
    return [(-1, block.root), *zip(keys, block.arguments, strict=True)]


class Caller:
    """A state at a call, and the part of it that the callee can reach."""

    def __init__(self, machine: Machine, state: State, footprint: Footprint) -> None:
        """`state` has the callee's frame on top."""
        self._machine = machine
        machine.collect(state)
        held = [number for number in global_roots(state, machine.ghost) if number in footprint.globals]
        if machine.sharing is not None:
            arguments = [value.block for value in state.frames[-1].registers if isinstance(value, Pointer)]
            machine.sharing.hold_for_call(state, held + arguments)
        self.rest, self.callee = state, state.copy()
        self.callee.frames, self.callee.held = [state.frames.pop()], ()
        self._globals = footprint.globals
        roots = [*held, machine.ghost, *root_blocks(self.callee)]
        self._local, self._foreign = self._without_back_links(roots, footprint)
        if machine.sharing is not None or not self._are_held_outside():
            self._local, self._foreign = closure(state.blocks, roots), []
        named = root_blocks(state)
        for number, block in state.blocks.items():
            named += [] if number in self._local else targets(block)
        # In the order in which the callee finds them, so that the callers' own order does not matter.
        self.cutpoints = [
            n
            for n in dict.fromkeys(root_blocks(self.callee) + named)
            if n in named and n in self._local and n >= machine.globals
        ]
        self.loans: list[Loan] = []
        self.arguments: list[Linear] = []  #: the numbers at entry, as the callee's context lists them

    def reaches(self, number: int) -> bool:
        return number in self._local

    def _without_back_links(self, roots: list[int], footprint: Footprint) -> tuple[set[int], list[int]]:
        """What the callee reaches through fields that it reads, and the blocks just beyond that."""
        blocks, heights = self.rest.blocks, self._machine.heights
        local: set[int] = set()
        beyond: list[int] = []
        while roots := [number for number in roots if number not in local]:
            local.update(roots)
            edges = [(blocks[number], *edge) for number in roots for edge in _edges(blocks[number])]
            roots = [
                target
                for block, key, target in edges
                if footprint.may_read(block.type, key)
                or (heights is not None and heights.is_child_link(block, key))
            ]
            beyond += [target for _, _, target in edges]
        return local, [number for number in dict.fromkeys(beyond) if number not in local]

    def _are_held_outside(self) -> bool:
        """Whether the foreign blocks are live, and stay reachable whatever the callee does."""
        blocks, reached = self.rest.blocks, self._local.copy()
        self._machine.collector.reach(blocks, root_blocks(self.rest), reached)
        for number in self._foreign:
            block = blocks[number]
            may_be_dead = isinstance(block, PredicateInstance) and self._machine.book.may_start_dead(
                block.grammar
            )
            if (
                number not in reached
                or not block.alive
                or block.storage not in (HEAP, FOREIGN)
                or may_be_dead
            ):
                return False
        return True

    def split(self) -> None:
        machine, rest, callee = self._machine, self.rest, self.callee
        # A contract may name any global. Its code names only those of the footprint.
        callee.blocks = dict.fromkeys(
            global_roots(rest, machine.globals) if machine.monitor else [], _FOREIGN
        )
        callee.parts, rest.parts = machine.parts.divide(rest.parts, self._globals)
        for number in self._local:
            is_shared = rest.blocks[number].storage == LITERAL
            callee.blocks[number] = rest.blocks[number] if is_shared else rest.blocks.pop(number)
        callee.blocks.update(dict.fromkeys(self._foreign, _FOREIGN))
        callee.held = tuple([Pointer(number, 0) for number in self.cutpoints + self._foreign])
        callee.has_lost = False
        if machine.heights is not None:
            machine.heights.lend(rest, callee)
        rest.derived.pop(RECENT_READS, None)
        for number in self.cutpoints + list(range(machine.globals)) if machine.precision.ordered else []:
            machine.drop_labels_into(rest, number)
        machine.open_to_reuse(rest)

    def resume(self, exit: State) -> State | None:
        """Puts a final state of the callee back. It holds cutpoints, context, numbers at entry, result."""
        state = self.rest.copy()
        # A loop of a model is folded only after several case splits, so there they must add up.
        state.forks = 1 + (state.forks if state.frames[-1].flow.function.is_model else 0)
        state.has_arrived = True
        state.has_lost = state.has_lost or exit.has_lost
        state.parts = state.parts | exit.parts if exit.parts else state.parts
        renaming = Renaming(state, exit, self._machine.globals, self.cutpoints + self._foreign)
        count = len(self.cutpoints) + len(self._foreign)
        for index, argument in enumerate(self.arguments):
            at_entry = renaming.value(exit.held[count + 1 + index])
            gap = (
                argument.shifted(-at_entry)
                if isinstance(at_entry, int)
                else argument.plus(renaming.linear(at_entry), -1)
            )
            if not state.numbers.assume(gap, 0, 0):
                return None
        heights = self._machine.heights
        if not self._machine.read(state):
            return None
        if heights is not None:
            heights.take_back(state, self.rest)
        state.held = state.held[: len(state.held) - 2 * len(self.loans)]
        for loan in self.loans:
            repay(state, loan, self._machine.size_type.size)
        self._machine.resume(state, renaming.value(exit.held[-1]))
        return state
