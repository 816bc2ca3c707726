# compiled: monadic
"""Shared multi-terminal binary decision diagrams: functions from letters, which are bit vectors, to numbers.

As in MONA (Klarlund, Møller, Schwartzbach, MONA Implementation Secrets, 2002), each automaton has a store
of its own. A diagram is an integer: `2n + 1` is the leaf `n`, and `2n` is the store's node `n`. A node comes
after its children, tests a lower level than they do, and is unique, so equal functions are equal integers.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from heapwright.budget import Budget
from heapwright.result import GaveUp

LEVELS: Final = 1 << 10
_SPAN: Final = 1 << 25  #: above every diagram, so that two of them and a level make one machine word


def leaf(value: int) -> int:
    return 2 * value + 1


class Diagrams:
    def __init__(self) -> None:
        self.levels: list[int] = []
        self.lows: list[int] = []
        self.highs: list[int] = []
        self._unique: dict[int, int] = {}

    def node(self, level: int, low: int, high: int) -> int:
        if low == high:
            return low
        key = (low * _SPAN + high) * LEVELS + level
        found = self._unique.get(key)
        if found is not None:
            return found
        diagram = 2 * len(self.levels)
        self._unique[key] = diagram
        self.levels.append(level)
        self.lows.append(low)
        self.highs.append(high)
        return diagram

    def tabulate(self, levels: int, value: Callable[[int], int], level: int = 0, letter: int = 0) -> int:
        """The diagram of a function on few levels. Bit `n` of a letter is its value at level `n`."""
        if level == levels:
            return leaf(value(letter))
        low = self.tabulate(levels, value, level + 1, letter)
        return self.node(level, low, self.tabulate(levels, value, level + 1, letter | 1 << level))

    def evaluate(self, diagram: int, letter: int) -> int:
        while not diagram & 1:
            index = diagram >> 1
            diagram = self.highs[index] if letter >> self.levels[index] & 1 else self.lows[index]
        return diagram >> 1

    def letters(self, diagram: int) -> dict[int, int]:
        """For each value, the letter that gives it and has its ones at the last levels possible."""
        found: dict[int, int] = {}
        seen: set[int] = set()
        stack = [(diagram, 0)]
        while stack:
            diagram, letter = stack.pop()
            index = diagram >> 1
            if diagram & 1:
                found.setdefault(index, letter)
            elif index not in seen:
                seen.add(index)
                stack.append((self.highs[index], letter | 1 << self.levels[index]))
                stack.append((self.lows[index], letter))
        return found


class Renaming:
    """Copies a whole store with its leaves renamed."""

    def __init__(self, source: Diagrams, values: list[int]) -> None:
        self.result = Diagrams()
        self._values = values
        self._nodes: list[int] = []
        for index in range(len(source.levels)):
            low, high = self.of(source.lows[index]), self.of(source.highs[index])
            self._nodes.append(self.result.node(source.levels[index], low, high))

    def of(self, diagram: int) -> int:
        return 2 * self._values[diagram >> 1] + 1 if diagram & 1 else self._nodes[diagram >> 1]


class Combination:
    """Applies `join` to the values of two diagrams. Each side's levels are renamed, in ascending order."""

    def __init__(
        self,
        left: Diagrams,
        left_levels: list[int],
        right: Diagrams,
        right_levels: list[int],
        result: Diagrams,
        budget: Budget,
    ) -> None:
        self.result = result
        self._left = left
        self._right = right
        self._left_levels = left_levels
        self._right_levels = right_levels
        self._budget = budget
        self._known: dict[int, int] = {}
        #: Leaves that decide the result whatever the other side is, or -1.
        self.left_absorbing = -1
        self.right_absorbing = -1
        self.is_idempotent = False

    def join(self, first: int, second: int) -> int:
        raise NotImplementedError

    def apply(self, first: int, second: int) -> int:
        if first == self.left_absorbing or second == self.right_absorbing:
            return 1
        if first == second and self.is_idempotent:
            return first
        key = first * _SPAN + second
        found = self._known.get(key)
        if found is not None:
            return found
        left, right, one, other = self._left, self._right, first >> 1, second >> 1
        mine = LEVELS if first & 1 else self._left_levels[left.levels[one]]
        theirs = LEVELS if second & 1 else self._right_levels[right.levels[other]]
        if mine < theirs:
            low = self.apply(left.lows[one], second)
            diagram = self.result.node(mine, low, self.apply(left.highs[one], second))
        elif theirs < mine:
            low = self.apply(first, right.lows[other])
            diagram = self.result.node(theirs, low, self.apply(first, right.highs[other]))
        elif mine < LEVELS:
            low = self.apply(left.lows[one], right.lows[other])
            diagram = self.result.node(mine, low, self.apply(left.highs[one], right.highs[other]))
        else:
            diagram = 2 * self.join(one, other) + 1
        self._known[key] = diagram
        if not len(self._known) & 1023:
            self._budget.spend(128)
            if len(self._known) >= _SPAN // 4:
                raise GaveUp("an automaton has grown past the limit of its decision diagrams")
        return diagram


class Pairing(Combination):
    """Numbers the pairs of values as they are met. Absorbing leaves give the value 0."""

    def __init__(
        self, left: Diagrams, left_levels: list[int], right: Diagrams, right_levels: list[int], budget: Budget
    ) -> None:
        super().__init__(left, left_levels, right, right_levels, Diagrams(), budget)
        self.firsts: list[int] = []
        self.seconds: list[int] = []

    def absorb(self, first: int, second: int) -> None:
        """Makes one pair of all that contain either value; -1 is no value. Call it before `apply`."""
        if first >= 0 or second >= 0:
            self.left_absorbing, self.right_absorbing = leaf(first), leaf(second)
            self.join(max(first, 0), max(second, 0))

    def join(self, first: int, second: int) -> int:
        # `apply` remembers its results, so no pair comes twice.
        self.firsts.append(first)
        self.seconds.append(second)
        return len(self.firsts) - 1


class Subsets(Combination):
    """Removes one level from a store, so that each diagram gives the set of the values that were possible.

    The sets are numbered. Set `n` is the value `firsts[n]` alone if `seconds[n]` is -1, and otherwise the
    union of those two earlier sets. The value `neutral`, if there is one, is left out of larger sets, and
    `dominant` stands for every set that has it.
    """

    def __init__(
        self, source: Diagrams, values: int, level: int, neutral: int, dominant: int, budget: Budget
    ) -> None:
        store, same = Diagrams(), list(range(max(source.levels, default=0) + 1))
        super().__init__(store, same, store, same, store, budget)
        self.is_idempotent = True
        self.firsts = list(range(values))
        self.seconds = [-1] * values
        self._masks = [0 if value == neutral else 1 << value for value in range(values)]
        self._numbers = {mask: number for number, mask in enumerate(self._masks)}
        self._dominant = dominant
        self._nodes: list[int] = []
        for index in range(len(source.levels)):
            tested = source.levels[index]
            low, high = self.of(source.lows[index]), self.of(source.highs[index])
            if tested == level:
                self._nodes.append(self.apply(low, high))
            else:
                self._nodes.append(store.node(tested - 1 if tested > level else tested, low, high))

    def of(self, diagram: int) -> int:
        return diagram if diagram & 1 else self._nodes[diagram >> 1]

    def join(self, first: int, second: int) -> int:
        if first == self._dominant or second == self._dominant:
            return self._dominant
        mask = self._masks[first] | self._masks[second]
        number = self._numbers.setdefault(mask, len(self._masks))
        if number == len(self._masks):
            self._masks.append(mask)
            self.firsts.append(first)
            self.seconds.append(second)
        return number


class Extraction:
    """Copies single diagrams out of a store, and numbers their values as they are met."""

    def __init__(self, source: Diagrams) -> None:
        self.result = Diagrams()
        self.values: list[int] = []
        self._source = source
        self._known: dict[int, int] = {}

    def of(self, diagram: int) -> int:
        found = self._known.get(diagram)
        if found is not None:
            return found
        index = diagram >> 1
        if diagram & 1:
            copy = leaf(len(self.values))
            self.values.append(index)
        else:
            low = self.of(self._source.lows[index])
            copy = self.result.node(self._source.levels[index], low, self.of(self._source.highs[index]))
        self._known[diagram] = copy
        return copy
