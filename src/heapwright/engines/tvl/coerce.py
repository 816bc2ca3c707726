"""Coerce: sharpens a structure by its consistency rules, or finds that it stands for nothing.

It is incremental, as in Bogudlov, Lev-Ami, Reps and Sagiv, "Revamping TVLA" (CAV 2007). A rule that
held can break only when a slot of its body gains tuples or the slot of its head loses some, so a
caller passes the set of rules that its change has woken. Blur and join wake none.
"""

from __future__ import annotations

from collections.abc import Iterable

from heapwright.engines.tvl.compiler import Compiler, Evaluator
from heapwright.engines.tvl.structure import DISTINCT, SINGLE, Structure
from heapwright.forms.kleene import (
    CLOSURE,
    CONSTANT,
    EQUAL,
    EXISTS,
    FALSE,
    NOT,
    TRUE,
    Formula,
    Variables,
    atom,
    both,
    exists,
    fresh,
    mentioned,
    positive,
)
from heapwright.forms.three_valued import Rule

_NO_HEAD = -1


class Coercer:
    """A set of rules is an integer. The cheapest rule has the highest bit, and runs first."""

    def __init__(self, compiler: Compiler, rules: Iterable[Rule]) -> None:
        self._compiler = compiler
        self._vocabulary = vocabulary = compiler.vocabulary
        lowered = {self._lower(rule): rule for rule in sorted(rules, key=lambda rule: not rule.is_echo)}
        self._bodies = sorted(
            (key for key, rule in lowered.items() if key[0] is not FALSE and rule.head is not TRUE),
            key=lambda key: -_cost(key[0]),
        )
        self._rules = [lowered[key] for key in self._bodies]
        self._compiled: list[tuple[Evaluator, int, int] | None] = [None] * len(self._rules)
        self.everything = (1 << len(self._rules)) - 1
        self.on_gain = [0] * len(vocabulary.arities)
        self.on_loss = [0] * len(vocabulary.arities)
        for index, (body, _, head) in enumerate(self._bodies):
            for slot in mentioned(body):
                self.on_gain[int(slot)] |= 1 << index
            if head != _NO_HEAD:
                self.on_loss[head] |= 1 << index
        self.breached: Rule | None = None  #: the rule that last ruled a structure out

    def _lower(self, rule: Rule) -> tuple[Formula, Variables, int]:
        head, body = positive(rule.head), rule.body
        axes = head.variables
        if len(axes) == 2 and axes[0] == axes[1]:
            # The value on a summary node's loop also speaks of pairs of different individuals.
            axes = (axes[0], fresh(axes[0], [*body.free, *axes]))
            body = both(body, atom(EQUAL, *axes))
        body = self._compiler.surely(exists(sorted(body.free.difference(axes)), body))
        if head.kind == CONSTANT:
            return body, (), _NO_HEAD
        return body, axes, self._vocabulary.slots[head.name] + (rule.head.kind == NOT)

    def _compile(self, index: int) -> tuple[Evaluator, int, int]:
        """The body, the head's slot, and for an echo the field of `Masks` that is the head's whole range."""
        body, axes, head = self._bodies[index]
        is_idle_echo = self._rules[index].is_echo and axes and not self._vocabulary.has_optional_nodes
        whole = 2 * len(axes) - 2 if is_idle_echo else -1
        compiled = self._compiled[index] = (self._compiler.function(body, axes), head, whole)
        return compiled

    def coerce(self, structure: Structure, woken: int) -> bool:
        """Changes the structure in place. False if it is inconsistent."""
        facts, compiled, on_gain = structure.facts, self._compiled, self.on_gain
        masks = self._vocabulary.relations.masks[structure.size]
        while woken:
            index = woken.bit_length() - 1
            woken ^= 1 << index
            evaluate, head, whole = compiled[index] or self._compile(index)
            known = facts[head]
            if whole >= 0 and known | facts[head ^ 1] == masks[whole]:
                continue
            derived = evaluate(facts, masks)
            if not derived or (derived | known == known and head != _NO_HEAD):
                continue
            opposite = masks.diagonal if head == DISTINCT else facts[head ^ 1]
            facts[head] = known | derived
            woken |= on_gain[head]
            if head == _NO_HEAD or derived & opposite & ~known:
                absent = self._absent(structure, head, derived & opposite & ~known)
                if absent is None:
                    self.breached = self._rules[index]
                    return False
                if absent:
                    self._vocabulary.erase(structure, absent)
                    woken = self.everything
        return True

    def _absent(self, structure: Structure, head: int, clash: int) -> int | None:
        """The nodes that must be empty for a contradiction on some tuples to be vacuous, if any can be."""
        vocabulary, relations = self._vocabulary, self._vocabulary.relations
        if not vocabulary.has_optional_nodes or head == _NO_HEAD or not vocabulary.arities[head]:
            return None
        present, masks = structure.facts[vocabulary.present], relations.masks[structure.size]
        if vocabulary.arities[head] == 2:
            clash |= relations.transpose(clash)
            structure.facts[SINGLE] |= clash  # two nodes that are never both there
            clash = relations.targets(clash & (masks.diagonal | relations.spread(present) * masks.nodes))
        return None if clash & present else clash

    def woken_by(self, before: list[int], after: list[int], slots: Iterable[int]) -> int:
        woken = 0
        for slot in slots:
            old, new = before[slot], after[slot]
            if old != new:
                if new & ~old:
                    woken |= self.on_gain[slot]
                if old & ~new:
                    woken |= self.on_loss[slot]
        return woken


def _cost(formula: Formula) -> int:
    own = {CLOSURE: 30, EXISTS: 1 + 5 * len(formula.free) ** 2}.get(formula.kind, 1)
    return own + sum(map(_cost, formula.parts))
