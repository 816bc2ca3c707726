# compiled: sl
"""Materialisation: the cases in which one block of a predicate is a concrete cell."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from heapwright.engines.sl.data import assume_order, instantiate, label_key
from heapwright.engines.sl.extremes import BETWEEN, between
from heapwright.engines.sl.heights import Heights
from heapwright.engines.sl.precision import Precision
from heapwright.engines.sl.predicates import PredicateInstance, Predicates
from heapwright.engines.sl.rules import DEAD_ELEMENT, DEAD_STACK, IN_ARRAY, Grammar, Rule, provided_by
from heapwright.engines.sl.sentinels import in_place_of
from heapwright.forms.commands import HEAP, LONGEST_INPUT, STACK
from heapwright.forms.program import Program
from heapwright.forms.types import Type
from heapwright.numeric.linear import INFINITY, Linear
from heapwright.semantics.memory import (
    ELEMENT,
    LINK_BOUNDS,
    TERMINATED,
    UNWRITTEN,
    Block,
    Bounds,
    Pointer,
    State,
    ghost_key,
    ghost_kind,
    ghost_place,
    key_range,
)
from heapwright.semantics.symbolic import linear

#: In `Block.died`: there may have been an allocation since, so the address may be in use again.
REUSABLE: Final = -1


def most_cells(program: Program, size: int) -> int:
    """Live blocks fit in the address space, and unless a property is checked they are fewer still."""
    most = 1 << 64 if program.checks.is_competition else LONGEST_INPUT
    return min((1 << 8 * program.pointer_size) // size, most)


class Unfolder:
    def __init__(self, book: Predicates, precision: Precision, program: Program, ghost: int) -> None:
        self._book = book
        self._ghost = ghost
        self.literals: dict[int, Block] = {}
        self._precision = precision
        self.most_cells = [most_cells(program, size) for size in precision.counted]
        self._any_size = (0, 1 << 8 * program.pointer_size - 1, (), True)
        self.heights: Heights | None = None
        self.share_cases: Callable[[State, int, Type], list[State]] | None = None

    def cases(self, state: State, number: int) -> list[State]:
        """The state itself is left as it was. An optional predicate that is absent has no block."""
        instance = state.blocks[number]
        if not isinstance(instance, PredicateInstance):
            return [state.copy()]
        if number != instance.root:
            return [
                case for split in self._splits(state, instance, number) for case in self.cases(split, number)
            ]
        found = []
        for id in sorted(instance.grammar.first):
            shared = self._book.rules[id].shared_type()
            if shared is not None and self.share_cases is not None:
                found += self.share_cases(state, number, shared)
                continue
            case = state.copy()
            if self._apply(case, instance, self._book.rules[id]):
                found.append(case)
        if instance.is_optional:
            case = state.copy()
            if self._remove(case, instance):
                found.append(case)
        return found

    def openings(self, state: State, instance: PredicateInstance, number: int) -> list[State]:
        """The cases in which the block is absent, or is the root of a predicate that is there."""
        if number != instance.root:
            return self._splits(state, instance, number)
        absent, present = state.copy(), state.copy()
        PredicateInstance(instance.grammar, number, instance.arguments, instance.counts).enter(present.blocks)
        return [present, absent] if self._remove(absent, instance) else [present]

    def settle(self, state: State) -> bool:
        """Removes the optional predicates that are too small to be there. Gives False if none may be."""
        for instance in list(state.blocks.values()):
            if isinstance(instance, PredicateInstance) and not (
                instance.is_optional or instance.grammar.shapes
            ):
                for index, count in enumerate(instance.counts):  # Widening may have lost the least.
                    if not state.numbers.assume(count, self.bounds(instance.grammar, index)[0], INFINITY):
                        return False
            elif isinstance(instance, PredicateInstance) and instance.is_optional:
                for index, count in enumerate(instance.counts):
                    if (
                        state.numbers.range(state.numbers.resolve(count))[1]
                        < self.bounds(instance.grammar, index)[0]
                    ):
                        if not self._remove(state, instance):
                            return False
                        break
        return True

    def _remove(self, state: State, instance: PredicateInstance) -> bool:
        del state.blocks[instance.root]
        if self.heights is not None and not self.heights.vanish(state, instance.root):
            return False
        for number, block in list(state.blocks.items()):
            for key, value in list(block.cells.items()):
                if isinstance(value, Pointer) and value.block == instance.root:
                    state.writable(number).cells[key] = in_place_of(instance) or 0
        for depth, frame in enumerate(state.frames if self._precision.joins_variables else []):
            for index, value in enumerate(frame.registers):
                if isinstance(value, Pointer) and value.block == instance.root:
                    state.set_register(depth, index, 0)
        return self._share(state, instance.counts, [])

    def _splits(self, state: State, instance: PredicateInstance, number: int) -> list[State]:
        found = []
        for split in self._book.splits(instance.grammar, instance.arguments.index(number) + 1):
            case = state.copy()
            names = dict(enumerate([instance.root, *instance.arguments]))
            rest = PredicateInstance(
                split.rest, instance.root, self._named(case, names, split.rest_arguments), []
            )
            part = PredicateInstance(split.part, number, self._named(case, names, split.part_arguments), [])
            if self._share(case, instance.counts, [part, rest]):
                rest.enter(case.blocks)
                part.enter(case.blocks)
                found.append(case)
        return found

    def _named(self, state: State, names: dict[int, int], variables: tuple[int, ...]) -> tuple[int, ...]:
        for variable in variables:
            if variable not in names:
                names[variable] = state.allocated
                state.allocated += 1
        return tuple([names[variable] for variable in variables])

    def _apply(self, state: State, instance: PredicateInstance, rule: Rule) -> bool:
        names = dict(enumerate([instance.root, *instance.arguments]))
        children = []
        for index, child in enumerate(rule.children):
            self._named(state, names, tuple(provided_by(child)))
            grammar = self._book.child(instance.grammar, rule.id, index)
            children.append(
                PredicateInstance(grammar, names[child[0]], self._named(state, names, child[1]), [])
            )
        content = rule.content
        own = [self._precision.counts(content, index) for index in range(len(self._precision.counted))]
        if not self._share(
            state, [count.shifted(-own[i]) for i, count in enumerate(instance.counts)], children
        ):
            return False
        nulls = [part.root for part in children if not self._enter(state, part)]
        size = instantiate(state.numbers, self._any_size if content.size is None else content.size)
        assert isinstance(size, (int, Linear))
        cell = Block(size, STACK if size == DEAD_STACK else ELEMENT if size == DEAD_ELEMENT else HEAP)
        if content.is_element and isinstance(size, int):
            cell = Block(IN_ARRAY - size, ELEMENT)
        state.blocks[instance.root] = cell
        cell.owner, cell.alive, cell.fill, cell.died = state.token, content.is_alive, content.fill, REUSABLE
        cell.type = content.type
        for key, datum in content.data:
            value = (
                between(state, self._ghost, key) if datum is BETWEEN else instantiate(state.numbers, datum)
            )
            if value is None and datum is not None:
                return False
            if isinstance(value, Pointer):
                state.blocks[value.block] = self.literals[value.block]
            if ghost_kind(key) == TERMINATED and isinstance(size, Linear):  # The zero lies in the block.
                state.numbers.assume(size, ghost_place(key) + 1, INFINITY)
            cell.put(key, value)
        for key, variable, offset in rule.links:
            bounds = cell.cells.pop(ghost_key(LINK_BOUNDS, key), None) if key >= 0 else None
            pointer = Pointer(names[variable], offset, None, bounds if isinstance(bounds, Bounds) else None)
            cell.put(key, 0 if pointer.block in nulls else pointer)
        for one, other, order in content.orders:
            if not assume_order(
                state.numbers,
                self._number(state, instance.root, one),
                self._number(state, instance.root, other),
                order,
            ):
                return False
        heights = self.heights
        if heights is not None and not (
            heights.bound(state, instance) and heights.read_cell(state, instance.root)
        ):
            return False
        return not self._precision.ordered or self._use_labels(state, instance.root)

    def _enter(self, state: State, child: PredicateInstance) -> bool:
        """Gives False if it is surely NULL."""
        present = child.grammar if self.heights is None else self._book.present(child.grammar)
        if present is not None:
            child.is_optional, child.grammar = present is not child.grammar, present
            child.enter(state.blocks)
        return present is not None

    def bounds(self, grammar: Grammar, index: int) -> tuple[int, int]:
        size = self._precision.counted[index]
        if index in self._precision.marks:
            contents = [self._book.rules[id].content for id in grammar.rule_ids()]
            return 0, self.most_cells[index] * any(self._precision.counts(each, index) for each in contents)
        return self._book.fewest(grammar, size), self._book.most(grammar, size, self.most_cells[index])

    def count_afresh(self, state: State, instance: PredicateInstance) -> None:
        """For the predicate of a segment, whose cells are not counted."""
        spans = [self.bounds(instance.grammar, index) for index in range(len(instance.counts))]
        counts = [
            state.numbers.fresh(low, high, True) if high else Linear((), 0, True) for low, high in spans
        ]
        PredicateInstance(instance.grammar, instance.root, (), counts).enter(state.blocks)

    def _share(self, state: State, totals: list[Linear], parts: list[PredicateInstance]) -> bool:
        """Divides the numbers of cells among the parts."""
        for index, total in enumerate(totals):
            ranges = [self.bounds(part.grammar, index) for part in parts]
            last = max([place for place, (_, high) in enumerate(ranges) if high], default=-1)
            for place, (low, high) in enumerate(ranges):
                count = (
                    total
                    if place == last
                    else state.numbers.fresh(low, high, True)
                    if high
                    else Linear((), 0, True)
                )
                parts[place].counts.append(count)
                total = total if place == last else total.plus(count, -1)
            low, high = ranges[last] if last >= 0 else (0, 0)
            if not state.numbers.assume(total, low, high):
                return False
        return True

    def _number(self, state: State, number: int, key: int) -> Linear:
        block = state.blocks[number]
        value = block.cells.get(key)
        if value is None and (key in block.cells or block.fill == UNWRITTEN):
            low, high = key_range(key)
            value = state.numbers.fresh(low, high)
            state.writable(number).put(key, value)
        return linear(0 if value is None else value)

    def _use_labels(self, state: State, new: int) -> bool:
        """Turns the labels between the new cell and other cells into constraints."""
        for number, block in list(state.blocks.items()):
            for link, value in list(block.cells.items()):
                if link < 0 or not isinstance(value, Pointer) or new not in (number, value.block):
                    continue
                target = state.blocks[value.block]
                for index, key in enumerate(
                    self._precision.ordered if not isinstance(target, PredicateInstance) else []
                ):
                    order = block.cells.get(label_key(link, index))
                    if isinstance(order, int):
                        del state.writable(number).cells[label_key(link, index)]
                        if target.alive and not assume_order(
                            state.numbers,
                            self._number(state, number, key),
                            self._number(state, value.block, key),
                            order,
                        ):
                            return False
        return True
