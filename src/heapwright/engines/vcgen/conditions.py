"""Formulas whose size is linear in the passive program (Leino, "Efficient weakest preconditions", 2005).

Each is satisfiable exactly if some run goes wrong: anywhere, or at one assertion.
"""

from __future__ import annotations

from heapwright.engines.vcgen.commands import Assert, Assume
from heapwright.engines.vcgen.passive import Passive, PassiveBlock


def _all(parts: list[str]) -> str:
    return "true" if not parts else parts[0] if len(parts) == 1 else f"(and {' '.join(parts)})"


def _any(parts: list[str]) -> str:
    return "false" if not parts else parts[0] if len(parts) == 1 else f"(or {' '.join(parts)})"


class Conditions:
    """`definitions` names each fact once, so that every query is a few names."""

    def __init__(self, passive: Passive) -> None:
        self.definitions: list[str] = []
        self.assertions: list[int] = []  #: their numbers, in the order of the program
        self._blocks = passive.blocks
        self._facts: list[list[str]] = []
        self._goals: dict[int, str] = {}
        self._places: dict[int, tuple[PassiveBlock, int]] = {}
        self._dominators: list[int] = []
        self._entries: list[str] = []
        self._passages: list[str] = []
        for block in passive.blocks:
            self._name_statements(block)
            self._name_entry(block)

    def _define(self, formula: str) -> str:
        if "(" not in formula:
            return formula
        name = f"c!!{len(self.definitions)}"
        self.definitions.append(f"(define-fun {name} () Bool {formula})")
        return name

    def _name_statements(self, block: PassiveBlock) -> None:
        facts = []
        for place, statement in enumerate(block.statements):
            if isinstance(statement, Assume):
                facts.append(self._define(statement.condition))
                continue
            self._places[statement.number] = (block, place)
            if isinstance(statement, Assert) and statement.condition != "true":
                goal = self._goals[statement.number] = self._define(statement.condition)
                facts.append(
                    goal if statement.lesson == statement.condition else self._define(statement.lesson)
                )
                self.assertions.append(statement.number)
            else:
                facts.append("true")
        self._facts.append(facts)

    def _name_entry(self, block: PassiveBlock) -> None:
        """How control gets here from the immediate dominator. What holds before that is not repeated."""
        common = {earlier.index for earlier in block.predecessors}
        while len(common) > 1:
            latest = max(common)
            common = common - {latest} | {self._dominators[latest]}
        dominator = min(common, default=-1)
        ways = [
            _all(self._passages_between(dominator, earlier.index) + equations)
            for earlier, equations in zip(block.predecessors, block.merges, strict=True)
        ]
        self._dominators.append(dominator)
        self._entries.append(self._define(_all([_any(ways), *block.bounds])) if ways else "true")
        self._passages.append(self._define(_all([self._entries[-1], *self._facts[block.index]])))

    def _passages_between(self, dominator: int, index: int) -> list[str]:
        passages = []
        while index != dominator:
            passages.append(self._passages[index])
            index = self._dominators[index]
        return passages[::-1]

    def block_of(self, number: int) -> PassiveBlock:
        return self._places[number][0]

    def reaches(self, number: int) -> str:
        """Some run gets to this assertion or probe."""
        if number not in self._places:
            return "false"
        block, place = self._places[number]
        before = self._passages_between(-1, self._dominators[block.index])
        return _all([*before, self._entries[block.index], *self._facts[block.index][:place]])

    def breaks(self, number: int) -> str:
        return f"(and {self.reaches(number)} (not {self._goals[number]}))"

    def breaks_any(self, numbers: set[int]) -> str:
        """Some run breaks one of these assertions: the negation of the weakest precondition."""
        onwards: list[list[str]] = [[] for _ in self._blocks]
        bindings = []
        for block in reversed(self._blocks):
            opened = self._within(block, numbers, bool(onwards[block.index]))
            if opened or onwards[block.index]:
                name = f"b!!{block.index}"
                bindings.append(f"(let (({name} {' '.join(opened)} {_any(onwards[block.index])}")
                bindings.append(")" * (len(opened) + 2))
                for earlier, equations in zip(block.predecessors, block.merges, strict=True):
                    onwards[earlier.index].append(_all([*equations, *block.bounds, name]))
        return f"{' '.join(bindings)} b!!0{')' * (len(bindings) // 2)}" if bindings else "false"

    def _within(self, block: PassiveBlock, numbers: set[int], goes_on: bool) -> list[str]:
        """The block's part of the formula, as terms that each lack their last operand."""
        opened: list[str] = []
        needed = 0
        for statement, fact in zip(block.statements, self._facts[block.index], strict=True):
            if isinstance(statement, Assert) and statement.number in numbers:
                opened.append(f"(or (not {self._goals[statement.number]})")
                needed = len(opened)
            if fact != "true":
                opened.append(f"(and {fact}")
        return opened if goes_on else opened[:needed]
