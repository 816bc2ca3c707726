# compiled: forest
"""The abstraction of a tree automaton (Bouajjani, Habermehl, Rogalewicz, Vojnar, 2006).

All states with one signature and one context become one, except the final state, which stays apart.
What is left is two sets: the rules into the final state, and the rules below, each in its context.
So the union of two collapsed automata, collapsed again, is the union of their sets.

A context is the last field on the way down that leads from one kind of cell to another, and whether
it was the very last step. It keeps apart, for instance, the two lists of one header.
"""

from __future__ import annotations

from typing import Final, TypeAlias

from heapwright.automata.bits import members
from heapwright.engines.forest.alphabet import Alphabet
from heapwright.engines.forest.boxes import Language, Rule, Signature, Transition

_Class: TypeAlias = tuple[Signature, int]
_OUTERMOST: Final = 0


class _Placed:
    """A rule in a context. A set of them is an integer, with `bit` for this one."""

    def __init__(self, bit: int, rule: Rule, context: int, children: list[_Class]) -> None:
        self.bit = bit
        self.rule = rule
        self.context = context
        self.children = children


class Collapser:
    def __init__(self, alphabet: Alphabet) -> None:
        self._has_contexts = alphabet.precision.contexts
        self._placed: list[_Placed] = []
        self._by_rule: dict[tuple[Rule, int], _Placed] = {}
        self._sets: dict[tuple[Language, int], tuple[int, int]] = {}
        self._languages: dict[tuple[int, int], Language] = {}

    def collapse(self, language: Language) -> Language:
        top, inner = self._measure(language)
        return self._language(top, inner)

    def widen(self, collapsed: Language, other: Language) -> Language:
        """Includes both, and is `collapsed` itself if that needs no further rule."""
        if other is collapsed:
            return collapsed
        old, new = self._measure(collapsed), self._measure(other)
        return self._language(old[0] | new[0], old[1] | new[1])

    def _place(self, rule: Rule, context: int) -> _Placed:
        placed = self._by_rule.get((rule, context))
        if placed is None:
            box, children = rule.box, []
            for index, child in enumerate(rule.children):
                below = context & ~1
                if self._has_contexts and child.kind != rule.target.kind:
                    below = 2 * box.cell.selectors[box.targets.index(box.wirings[index][0])].bit_length() + 1
                children.append((child, below))
            placed = self._by_rule[rule, context] = _Placed(1 << len(self._placed), rule, context, children)
            self._placed.append(placed)
        return placed

    def _measure(self, language: Language) -> tuple[int, int]:
        """The two sets of a final state."""
        known = self._sets.get((language, _OUTERMOST))
        if known is not None:
            return known
        waiting: list[tuple[Language, int]] = []
        top, inner = self._own_rules(language, _OUTERMOST, waiting), 0
        seen: set[tuple[Language, int]] = set()
        while waiting:
            below = waiting.pop()
            known = self._sets.get(below)
            if known is not None:
                inner |= known[0] | known[1]
            elif below not in seen:
                seen.add(below)
                inner |= self._own_rules(below[0], below[1], waiting)
        self._sets[language, _OUTERMOST] = (top, inner)
        return top, inner

    def _own_rules(self, language: Language, context: int, below: list[tuple[Language, int]]) -> int:
        rules = 0
        for transition in language.transitions:
            placed = self._place(transition.rule, context)
            rules |= placed.bit
            for index, child in enumerate(transition.children):
                below.append((child, placed.children[index][1]))
        return rules

    def _language(self, top: int, inner: int) -> Language:
        known = self._languages.get((top, inner))
        if known is not None:
            return known
        into: dict[_Class, list[_Placed]] = {}
        for number in members(inner):
            placed = self._placed[number]
            into.setdefault((placed.rule.target, placed.context), []).append(placed)
        made: list[tuple[Language, int]] = []
        states = {name: self._state(sets[0], sets[1], made) for name, sets in _sets_of(into).items()}
        final = self._state(top, inner, made)
        for language, rules in made:
            for number in members(rules):
                placed = self._placed[number]
                children = tuple([states[child] for child in placed.children])
                language.transitions.append(Transition(placed.rule, children))
        return final

    def _state(self, top: int, inner: int, made: list[tuple[Language, int]]) -> Language:
        language = self._languages.get((top, inner))
        if language is None:
            placed = self._placed[top.bit_length() - 1]
            language = self._languages[top, inner] = Language(placed.rule.target)
            self._sets[language, placed.context] = (top, inner)
            made.append((language, top))
        return language


def _sets_of(into: dict[_Class, list[_Placed]]) -> dict[_Class, tuple[int, int]]:
    """For each class, the rules into it and all that are needed below them."""
    numbers = {name: number for number, name in enumerate(into)}
    tops = [sum([placed.bit for placed in rules]) for rules in into.values()]
    children = [{numbers[child] for placed in rules for child in placed.children} for rules in into.values()]
    inner = [0] * len(tops)
    changed = True
    while changed:
        changed = False
        for number, below in enumerate(children):
            union = 0
            for child in below:
                union |= tops[child] | inner[child]
            changed = changed or union != inner[number]
            inner[number] = union
    return {name: (tops[number], inner[number]) for name, number in numbers.items()}
