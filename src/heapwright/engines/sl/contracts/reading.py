"""Paths and tests on a state with predicates. Each unfolds what it reads, so it gives a list of cases.

A method may change the state that it is given. None is a value of which nothing is known.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from heapwright.engines.sl.contracts.ghosts import ORIGIN, Ghosts, old_prefix, parent_key, written_key
from heapwright.engines.sl.contracts.matching import NIL, Matcher, Stuck, name_of
from heapwright.engines.sl.data import old_key
from heapwright.engines.sl.machine import Machine
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.rules import is_real
from heapwright.forms.expressions import OUTCOMES
from heapwright.forms.obligation import GLOBAL, NUMBER, Compare, Entry, Hop, Length, Path, Within
from heapwright.forms.types import POINTER
from heapwright.numeric.linear import INFINITY, Linear
from heapwright.semantics.memory import UNWRITTEN, Pointer, State, key_of
from heapwright.semantics.symbolic import linear
from heapwright.temporal.formulas import Formula, normal_form

#: What the bases of paths stand for, and the lengths and prefixes of paths that were read earlier.
Scope = dict[Hashable, object]


class Reader:
    def __init__(self, machine: Machine, ghosts: Ghosts, matcher: Matcher) -> None:
        self.machine = machine
        self.ghosts = ghosts
        self.matcher = matcher

    def cells(self, state: State, value: object) -> list[State]:
        """The cases in which the value points into no predicate."""
        if isinstance(value, Pointer) and isinstance(state.blocks[value.block], PredicateInstance):
            self.machine.budget.spend(2)
            return self.machine.unfolder.cases(state, value.block)
        return [state]

    def without_options(self, state: State) -> list[State]:
        for number, block in state.blocks.items():
            if isinstance(block, PredicateInstance) and block.is_optional:
                cases = self.machine.unfolder.openings(state, block, number)
                return [certain for case in cases for certain in self.without_options(case)]
        return [state]

    def values(self, state: State, path: Path, scope: Scope) -> list[tuple[State, object]]:
        prefix = old_prefix(path)
        if prefix in scope or prefix.hops:
            return self._followed(state, scope.get(prefix), path.hops[len(prefix.hops) :])
        base = (
            path.number if path.base == NUMBER else Pointer(path.number, 0) if path.base == GLOBAL else None
        )
        return self._followed(state, base, path.hops)

    def all_values(
        self, state: State, paths: Sequence[Path], scope: Scope
    ) -> list[tuple[State, list[object]]]:
        cases: list[tuple[State, list[object]]] = [(state, [])]
        for path in paths:
            cases = [
                (more, [*known, v]) for case, known in cases for more, v in self.values(case, path, scope)
            ]
        return cases

    def _followed(self, state: State, value: object, hops: tuple[Hop, ...]) -> list[tuple[State, object]]:
        if not hops:
            return [(state, value)]
        if not isinstance(value, Pointer) or value.index is not None:
            return [(state, None)]
        found = []
        for case in self.cells(state, value):
            held = self._field(case, value, hops[0])
            target = case.blocks[held.block] if isinstance(held, Pointer) else None
            if isinstance(target, PredicateInstance) and target.is_optional:
                for opening in self.machine.unfolder.openings(case, target, target.root):
                    found += self._followed(opening, value, hops)
            else:
                found += self._followed(case, held, hops[1:])
        return found

    def _field(self, state: State, pointer: Pointer, hop: Hop) -> object:
        block, offset = state.blocks[pointer.block], pointer.offset + hop.offset
        if hop.offset < 0:
            return block.cells.get(parent_key(key_of(-1 - hop.offset, hop.type)))
        if (
            not block.alive
            or not isinstance(block.size, int)
            or not 0 <= offset <= block.size - hop.type.size
        ):
            return None
        key = key_of(offset, hop.type)
        if hop.is_old and hop.type.kind == POINTER:
            return block.cells.get(old_key(key))
        if hop.is_old and (
            key not in self.ghosts.numbers or ORIGIN not in block.cells or written_key(key) in block.cells
        ):
            return None
        value = block.cells.get(key)
        if value is None and block.overlapping(offset, hop.type.size) in ([], [key]):
            if key not in block.cells and block.fill != UNWRITTEN:
                return None if block.fill else 0
            value = self.machine.fresh(state, hop.type)
            state.writable(pointer.block).put(key, value)
        return value

    def measured(self, state: State, side: Path | Length, scope: Scope) -> list[tuple[State, object]]:
        if isinstance(side, Path):
            return self.values(state, side, scope)
        if not side.lists:
            return [(state, side.constant)]
        (root, link, is_old), rest = side.lists[0], Length(side.lists[1:], side.constant)
        firsts = [(state, scope.get(Length(side.lists[:1])))]
        if not is_old:
            opened = [pair for case in self.without_options(state) for pair in self.values(case, root, scope)]
            firsts = [(case, self._length(case, start, link)) for case, start in opened]
        return [
            (more, None if first is None or other is None else linear(first).plus(linear(other)))
            for case, first in firsts
            for more, other in self.measured(case, rest, scope)
        ]

    def _length(self, state: State, start: object, link: int) -> object:
        try:
            blocks = self.matcher.list_blocks(state, name_of(state, start), link)
        except Stuck:
            return None
        total = Linear((), 0, True)
        for block in (state.blocks[number] for number in blocks):
            if not isinstance(block, PredicateInstance):
                total = total.shifted(1)
                continue
            sizes, counted = self.machine.book.live_sizes(block.grammar), self.machine.precision.counted
            if not sizes <= set(counted):
                return None
            for index, count in enumerate(block.counts):
                total = total if index in self.machine.precision.marks else total.plus(count)
        return total

    # Tests

    def holds(self, state: State, test: Formula, scope: Scope) -> bool:
        return not self._passing(state.copy(), normal_form(test, True), scope)

    def assumed(self, state: State, test: Formula, scope: Scope) -> list[State]:
        return self._passing(state, normal_form(test), scope)

    def _passing(self, state: State, test: Formula, scope: Scope) -> list[State]:
        """Cases that include every state in which the test is not plainly false."""
        operator, operands = test.operator, test.operands
        if operator in ("|", "false"):
            return [case for operand in operands for case in self._passing(state.copy(), operand, scope)]
        if operator in ("&", "true"):
            cases = [state]
            for operand in operands:
                cases = [more for case in cases for more in self._passing(case, operand, scope)]
            return cases
        is_positive = operator == "atom"
        atom = test.atom if is_positive else operands[0].atom
        if isinstance(atom, Within):
            return [case for case, truth in self._within(state, atom, scope) if truth in (is_positive, None)]
        assert isinstance(atom, Compare)
        outcomes = {outcome for outcome in "<=>" if (outcome in OUTCOMES[atom.operator]) == is_positive}
        return [
            more
            for case, left in self.measured(state, atom.left, scope)
            for more, right in self.measured(case, atom.right, scope)
            if self._may_compare(more, left, right, outcomes)
        ]

    def _may_compare(self, state: State, left: object, right: object, outcomes: set[str]) -> bool:
        if isinstance(left, int | Linear) and isinstance(right, int | Linear):
            gap, numbers = linear(left).plus(linear(right), -1), state.numbers
            low = -INFINITY if "<" in outcomes else 0 if "=" in outcomes else 1
            high = INFINITY if ">" in outcomes else 0 if "=" in outcomes else -1
            return numbers.assume(gap, low, high) and ("=" in outcomes or numbers.assume_nonzero(gap))
        if isinstance(left, Pointer) and isinstance(right, Pointer) and left.block == right.block:
            is_known = left.index is None and right.index is None
            return (
                not is_known
                or "<=>"[1 + (left.offset > right.offset) - (left.offset < right.offset)] in outcomes
            )
        pair = (left, right)
        is_null_test = any(isinstance(v, Pointer) for v in pair) and any(
            name_of(state, v) == NIL for v in pair
        )
        return outcomes != {"="} or not (is_null_test or all(name_of(state, value) >= 0 for value in pair))

    def _within(self, state: State, atom: Within, scope: Scope) -> list[tuple[State, bool | None]]:
        found: list[tuple[State, bool | None]] = []
        roots = () if isinstance(atom.nodes, Entry) else atom.nodes.roots
        for case, (element, *starts) in self.all_values(state, (atom.element, *roots), scope):
            for cell in self.cells(case, element):
                name = name_of(cell, element)
                if name < 0 or any(start is None for start in starts):
                    found.append((cell, False if name == NIL else None))
                elif isinstance(atom.nodes, Entry):
                    origin = cell.blocks[name].cells.get(ORIGIN)
                    found.append((cell, None if origin is None else origin in atom.nodes.shapes))
                else:
                    found.append((cell, name in self.surely_reached(cell, starts) or None))
        return found

    # Reachability

    def surely_reached(self, state: State, roots: Sequence[object]) -> set[int]:
        reached: set[int] = set()
        self.machine.collector.reach(
            state.blocks, [r.block for r in roots if isinstance(r, Pointer)], reached
        )
        return reached

    def possibly_reached(self, state: State, roots: Sequence[object]) -> set[int]:
        reached: set[int] = set()
        waiting = [root.block for root in roots if isinstance(root, Pointer)]
        for number in waiting:
            block = state.blocks[number]
            if number in reached:
                continue
            reached.add(number)
            if isinstance(block, PredicateInstance):
                codes = zip(block.arguments, block.grammar.signature, strict=True)
                waiting += [block.root, *(name for name, code in codes if is_real(code) or code & 1)]
            else:
                waiting += [v.block for key, v in block.cells.items() if key >= 0 and isinstance(v, Pointer)]
        return reached
