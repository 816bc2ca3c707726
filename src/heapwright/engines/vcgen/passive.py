"""The passive form of guarded commands, in which nothing is assigned (Flanagan and Saxe, 2001).

Each value of a variable is a constant of its own. Values are merged at a join only when something
after the join reads them (Braun and others, 2013), so dead variables and snapshots cost nothing.
"""

from __future__ import annotations

import re
from fractions import Fraction

from heapwright.budget import Budget
from heapwright.engines.vcgen.commands import REFERENCE, Assert, Assign, Assume, Block, Havoc, Probe, Snapshot
from heapwright.smt.terms import numeral

_STEP = re.compile(r"\(\+ ([^\s()]+) (?:(\d{1,30})|\(- (\d{1,30})\))\)")

Statement = Assume | Assert | Probe


class PassiveBlock:
    def __init__(self, index: int, predecessors: list[PassiveBlock]) -> None:
        self.index = index
        self.predecessors = predecessors
        self.merges: list[list[str]] = [[] for _ in predecessors]  #: the equations on each incoming edge
        self.bounds: list[str] = []  #: on the merged values; they follow from the equations
        self.statements: list[Statement] = []
        self.entering: dict[str, str] = {}
        self.written: dict[str, str] = {}
        self.snapshots: dict[str, dict[str, str]] = {}  #: what the block had written by then


class Passive:
    """`blocks` holds those that the entry reaches, each after its predecessors."""

    def __init__(self, blocks: list[Block], sorts: dict[str, str], budget: Budget) -> None:
        self.blocks: list[PassiveBlock] = []
        self.declarations: list[str] = []
        self._sorts = sorts
        self._count = 0
        self._undeclared: dict[str, str] = {}
        #: For some values: an earlier one, and the least and the most that has been added to it.
        self._distances: dict[str, tuple[str, int, int]] = {}
        reached: dict[Block, PassiveBlock] = {}
        for block in blocks:
            predecessors = [reached[earlier] for earlier in block.predecessors if earlier in reached]
            if predecessors or not self.blocks:
                budget.spend(len(block.commands))
                reached[block] = PassiveBlock(len(self.blocks), predecessors)
                self.blocks.append(reached[block])
                self._passify(block, reached[block])

    def resolve(self, term: str, block: PassiveBlock) -> str:
        """The term as read at the end of the block."""
        return REFERENCE.sub(lambda match: self._leaving(block, match[1]), term)

    def recall(self, terms: list[str], block: PassiveBlock) -> dict[str, str]:
        """Like `resolve`, but it adds nothing: a term is left out unless all its values are in use."""
        references = {reference for term in terms for reference in REFERENCE.findall(term)}
        values = {reference: self._recalled(block, reference) for reference in references}
        return {
            term: REFERENCE.sub(lambda match: values[match[1]], term)
            for term in terms
            if all(values[reference] for reference in REFERENCE.findall(term))
        }

    def _recalled(self, block: PassiveBlock, reference: str) -> str:
        values, pending, seen = set(), [block], {block}
        for latest in pending:
            if value := latest.written.get(reference) or latest.entering.get(reference):
                values.add(value)
            else:
                pending += [earlier for earlier in latest.predecessors if earlier not in seen]
                seen.update(latest.predecessors)
        return values.pop() if len(values) == 1 and values.isdisjoint(self._undeclared) else ""

    def _passify(self, source: Block, block: PassiveBlock) -> None:
        for command in source.commands:
            if isinstance(command, Assume):
                block.statements.append(Assume(self.resolve(command.condition, block)))
            elif isinstance(command, Assert):
                condition, lesson = (
                    self.resolve(command.condition, block),
                    self.resolve(command.lesson, block),
                )
                block.statements.append(Assert(condition, lesson, command.number))
            elif isinstance(command, Assign):
                block.written[command.variable] = self._value(command, block)
            elif isinstance(command, Havoc):
                block.written[command.variable] = self._fresh(command.variable)
            elif isinstance(command, Snapshot):
                block.snapshots[command.label] = dict(block.written)
            else:
                block.statements.append(command)

    def _value(self, command: Assign, block: PassiveBlock) -> str:
        value = self.resolve(command.value, block)
        if "(" not in value:
            return value
        name = self._fresh(command.variable)
        if step := _STEP.fullmatch(value):
            base, lowest, highest = self._distance(step[1])
            change = int(step[2] or f"-{step[3]}")
            self._distances[name] = (base, lowest + change, highest + change)
        if command.inline:
            self.declarations.append(f"(define-fun {name} () {self._undeclared.pop(name)} {value})")
        else:
            block.statements.append(Assume(f"(= {self._used(name)} {value})"))
        return name

    def _fresh(self, reference: str) -> str:
        variable = reference.partition("@")[0]
        self._count += 1
        name = f"{variable}!{self._count}"
        self._undeclared[name] = self._sorts[variable]
        return name

    def _used(self, name: str) -> str:
        if name in self._undeclared:
            self.declarations.append(f"(declare-const {name} {self._undeclared.pop(name)})")
        return name

    def _own(self, block: PassiveBlock, reference: str) -> str | None:
        """The value at the block's end, if that needs no look at its predecessors."""
        variable, _, label = reference.partition("@")
        if label in block.snapshots:
            value = block.snapshots[label].get(variable)
            return self._entering(block, variable) if value is None else value
        return block.written.get(reference) or block.entering.get(reference)

    def _leaving(self, block: PassiveBlock, reference: str) -> str:
        return self._used(self._own(block, reference) or self._entering(block, reference))

    def _entering(self, block: PassiveBlock, reference: str) -> str:
        # A loop rather than recursion, since a procedure may be thousands of blocks long.
        pending = [block]
        while pending:
            latest = pending[-1]
            if reference in latest.entering:
                pending.pop()
                continue
            values = [self._own(earlier, reference) for earlier in latest.predecessors]
            missing = [b for b, value in zip(latest.predecessors, values, strict=True) if value is None]
            if missing:
                pending += missing
            else:
                latest.entering[reference] = self._merge(latest, reference, [v for v in values if v])
        return block.entering[reference]

    def _merge(self, block: PassiveBlock, reference: str, values: list[str]) -> str:
        if len(set(values)) == 1:
            return values[0]
        name = self._fresh(reference)
        for equations, value in zip(block.merges, values, strict=True):
            equations.append(f"(= {self._used(name)} {self._used(value)})")
        if values and self._sorts[reference.partition("@")[0]] == "Int":
            self._bound(name, block, values)
        return name

    def _distance(self, value: str) -> tuple[str, int, int]:
        return ("0", int(value), int(value)) if value.isdigit() else self._distances.get(value, (value, 0, 0))

    def _bound(self, name: str, block: PassiveBlock, values: list[str]) -> None:
        """States how far a counter may have moved, which Z3 would otherwise find path by path."""
        bases, lows, highs = zip(*map(self._distance, values), strict=True)
        if len(set(bases)) == 1:
            base, lowest, highest = self._distances[name] = (bases[0], min(lows), max(highs))
            low, high = (numeral(Fraction(bound), False) for bound in (lowest, highest))
            block.bounds.append(f"(<= {low} (- {name} {base}) {high})")
