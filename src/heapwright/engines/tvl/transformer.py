"""An action, compiled: focus, precondition, messages, new nodes, update, retain and coerce."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from heapwright.budget import Budget
from heapwright.engines.tvl.coerce import Coercer
from heapwright.engines.tvl.compiler import Compiler, Evaluator, Evaluators
from heapwright.engines.tvl.focus import Focus
from heapwright.engines.tvl.relations import members
from heapwright.engines.tvl.structure import Structure
from heapwright.forms.kleene import (
    EQUAL,
    HALF,
    INSTANCE,
    IS_NEW,
    PRESENT,
    TRUE,
    Formula,
    Variables,
    exists,
    negate,
)
from heapwright.forms.three_valued import Action, Message, Update


class NeedsOptionalNodes(Exception):
    """An action left it open whether a node exists. The analysis starts again, ready for that."""


class Updater:
    """Applies update formulas, all at once."""

    def __init__(
        self, compiler: Compiler, coercer: Coercer, updates: dict[str, Update], bound: Variables
    ) -> None:
        self._masks = compiler.vocabulary.relations.masks
        self._coercer = coercer
        self._slots = [compiler.vocabulary.slots[name] + side for name in updates for side in (0, 1)]
        sides = [
            (f, parameters) for parameters, formula, _ in updates.values() for f in (formula, negate(formula))
        ]
        self._evaluate = compiler.functions([(compiler.surely(f), axes) for f, axes in sides], bound)

    def apply(self, structure: Structure, *nodes: int) -> tuple[Structure, int]:
        """The new structure, and the rules that the change wakes."""
        result = structure.copy()
        values = self._evaluate(structure.facts, self._masks[structure.size], *nodes)
        for slot, value in zip(self._slots, values, strict=True):
            result.facts[slot] = value
        return result, self._coercer.woken_by(structure.facts, result.facts, self._slots)


class Transformer:
    def __init__(self, compiler: Compiler, coercer: Coercer, action: Action) -> None:
        self._compiler = compiler
        self._vocabulary = compiler.vocabulary
        self._masks = compiler.vocabulary.relations.masks
        self._coercer = coercer
        self._action = action
        self._focus = Focus(compiler, coercer, action.focus)
        bound, condition = action.bound, action.precondition
        self._enabled = None if condition is TRUE else self._possible(condition, (), ())
        self._choices = [self._possible(condition, (name,), bound[:i]) for i, name in enumerate(bound)]
        self._messages = [(m, self._possible(m.condition, (), bound)) for m in action.messages]
        self._later = [(m, self._possible(m.condition, (), bound)) for m in action.later_messages]
        self._copied = None if action.new is None or action.new is TRUE else self._selection(action.new)
        self._retained = None if action.retain is None else self._selection(action.retain)

    @cached_property
    def _updater(self) -> Updater:
        return Updater(self._compiler, self._coercer, self._action.updates, self._action.bound)

    def _possible(self, formula: Formula, axes: Variables, bound: Variables) -> Evaluator:
        closed = exists(sorted(formula.free.difference(axes, bound)), formula)
        return self._compiler.function(self._compiler.possibly(closed), axes, bound)

    def _selection(self, formula: Formula) -> Evaluators:
        """The nodes that surely, and that possibly, satisfy a formula of one variable."""
        axes = tuple(formula.free.difference(self._action.bound)) or ("v",)
        lowered = self._compiler.surely(formula), self._compiler.possibly(formula)
        return self._compiler.functions([(side, axes) for side in lowered], self._action.bound)

    def instances(self, structure: Structure, budget: Budget) -> Iterator[tuple[Structure, tuple[int, ...]]]:
        """Each focused case, with each assignment that may satisfy the precondition."""
        for case in self._focus.apply(structure, budget):
            masks = self._masks[case.size]
            if self._enabled is None or self._enabled(case.facts, masks):
                assignments: list[tuple[int, ...]] = [()]
                for choices in self._choices:
                    budget.spend(len(assignments))
                    assignments = [
                        (*a, n) for a in assignments for n in members(choices(case.facts, masks, *a))
                    ]
                for nodes in assignments:
                    yield case, nodes

    def messages(self, structure: Structure, nodes: tuple[int, ...], later: bool = False) -> list[Message]:
        masks = self._masks[structure.size]
        tests = self._later if later else self._messages
        return [message for message, holds in tests if holds(structure.facts, masks, *nodes)]

    def update(self, structure: Structure, nodes: tuple[int, ...]) -> tuple[Structure, int]:
        """The structure after the action, and the rules to check on it. Nodes keep their numbers."""
        action, woken = self._action, 0
        if action.new is not None:
            structure = self._create(structure, nodes)
        if action.updates or self._retained:
            before = structure
            structure, woken = self._updater.apply(before, *nodes)
            if self._retained:
                self._retain(structure, *self._retained(before.facts, self._masks[before.size], *nodes))
        if action.new is not None:
            self._forget_novelty(structure)
        return structure, woken if action.new is None and action.retain is None else self._coercer.everything

    def _create(self, structure: Structure, nodes: tuple[int, ...]) -> Structure:
        vocabulary = self._vocabulary
        if self._copied is None:
            structure = vocabulary.extend(structure)
            vocabulary.assign(structure, IS_NEW, (structure.size - 1,), TRUE)
            return structure
        surely, possibly = self._copied(structure.facts, self._masks[structure.size], *nodes)
        surely &= structure.facts[vocabulary.present]
        self._allow_doubt(possibly & ~surely)
        structure = structure.copy()
        for node in members(possibly):
            structure, copy = vocabulary.extend(structure), structure.size
            is_single = vocabulary.value(structure, EQUAL, node, node)
            vocabulary.assign(structure, IS_NEW, (copy,), TRUE)
            vocabulary.assign(structure, EQUAL, (copy, copy), is_single)
            vocabulary.assign(structure, INSTANCE, (copy, node), is_single)
            vocabulary.assign(structure, PRESENT, (copy,), TRUE if surely >> node & 1 else HALF)
        return structure

    def _retain(self, structure: Structure, surely: int, possibly: int) -> None:
        present = self._vocabulary.present
        self._allow_doubt(possibly & ~surely)
        structure.facts[present] &= surely
        structure.facts[present + 1] |= self._masks[structure.size].nodes ^ possibly

    def _allow_doubt(self, nodes: int) -> None:
        if nodes and not self._vocabulary.has_optional_nodes:
            raise NeedsOptionalNodes

    def _forget_novelty(self, structure: Structure) -> None:
        masks, slots = self._masks[structure.size], self._vocabulary.slots
        for name, everything in ((IS_NEW, masks.nodes), (INSTANCE, masks.pairs)):
            if name in slots:
                structure.facts[slots[name] : slots[name] + 2] = 0, everything
