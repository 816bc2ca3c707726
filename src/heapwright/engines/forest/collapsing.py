# compiled: forest
"""The abstraction of a tree automaton (Bouajjani, Habermehl, Rogalewicz, Vojnar, 2006).

All states with one signature become one, except the final state, which stays apart. What is left is
two sets of rules: those into the final state, and those below. So the union of two collapsed
automata, collapsed again, is the union of their sets.
"""

from __future__ import annotations

from heapwright.automata.bits import members
from heapwright.engines.forest.alphabet import Alphabet
from heapwright.engines.forest.boxes import Language, Rule, Signature, Transition


def measure(language: Language) -> None:
    """Fills in `top` and `inner`."""
    if language.top:
        return
    top = inner = 0
    waiting: list[Language] = []
    for transition in language.transitions:
        top |= 1 << transition.rule.number
        waiting += transition.children
    seen: set[Language] = set()
    while waiting:
        below = waiting.pop()
        if below.top:
            inner |= below.top | below.inner
        elif below not in seen:
            seen.add(below)
            for transition in below.transitions:
                inner |= 1 << transition.rule.number
                waiting += transition.children
    language.top, language.inner = top, inner


class Collapser:
    def __init__(self, alphabet: Alphabet) -> None:
        self._rules = alphabet.rules
        self._languages: dict[tuple[int, int], Language] = {}

    def collapse(self, language: Language) -> Language:
        measure(language)
        return self._language(language.top, language.inner)

    def widen(self, collapsed: Language, other: Language) -> Language:
        """Includes both, and is `collapsed` itself if that needs no further rule."""
        measure(other)
        return self._language(collapsed.top | other.top, collapsed.inner | other.inner)

    def _language(self, top: int, inner: int) -> Language:
        known = self._languages.get((top, inner))
        if known is not None:
            return known
        into: dict[Signature, list[Rule]] = {}
        for number in members(inner):
            into.setdefault(self._rules[number].target, []).append(self._rules[number])
        made: list[Language] = []
        states = {
            signature: self._state(*_rules_from(rules, into), made) for signature, rules in into.items()
        }
        final = self._state(top, inner, made)
        for language in made:
            for number in members(language.top):
                rule = self._rules[number]
                language.transitions.append(Transition(rule, tuple([states[part] for part in rule.children])))
        return final

    def _state(self, top: int, inner: int, made: list[Language]) -> Language:
        language = self._languages.get((top, inner))
        if language is None:
            language = self._languages[top, inner] = Language(self._rules[top.bit_length() - 1].target)
            language.top, language.inner = top, inner
            made.append(language)
        return language


def _rules_from(rules: list[Rule], into: dict[Signature, list[Rule]]) -> tuple[int, int]:
    """These rules, and all that are needed below them."""
    top = inner = 0
    waiting: list[Signature] = []
    for rule in rules:
        top |= 1 << rule.number
        waiting += rule.children
    seen: set[Signature] = set()
    while waiting:
        signature = waiting.pop()
        if signature not in seen:
            seen.add(signature)
            for rule in into[signature]:
                inner |= 1 << rule.number
                waiting += rule.children
    return top, inner
