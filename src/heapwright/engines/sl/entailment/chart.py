"""Matching, as bottom-up parsing: the left side is the sentence, and definitions and lemmas the grammar.

A fact says that some atoms of the left side together satisfy an atom. Facts are closed under the
rules, which folds every instance that can be folded, in any order and with no bound on depth. A side
condition that the left side neither implies nor excludes is recorded as assumed. A fact with
assumptions proves nothing, but tells the search where to split, or where to look for a counter-model.
"""

from __future__ import annotations

from collections import deque
from typing import Final

from heapwright.budget import Budget
from heapwright.engines.sl.entailment.clauses import Atom, Clause, Pair, pair
from heapwright.engines.sl.entailment.satisfiability import Normal

#: The assumption (OUTSIDE, t) is that t is not allocated in the part that was matched. Any other is a != b.
OUTSIDE: Final = -1
_UNBOUND: Final = -1

DEFINITION: Final = "definition"
LEMMA: Final = "lemma"
HYPOTHESIS: Final = "hypothesis"  #: an ancestor of the sequent, which applies only to something smaller


class Rule:
    __slots__ = ("clause", "kind", "name", "induction", "_orders")

    def __init__(self, clause: Clause, kind: str, name: str = "", induction: Atom | None = None) -> None:
        self.clause = clause
        self.kind = kind
        self.name = name
        self.induction = induction  #: the atom of a hypothesis from which the descendants came
        self._orders: dict[int, list[Atom]] = {}

    def after(self, place: int) -> list[Atom]:
        """The rest of the body in a good order for matching, once a place (-1: the head) is matched."""
        if place not in self._orders:
            rest = list(self.clause.body)
            bound = set((self.clause.head if place < 0 else rest.pop(place))[1])
            order: list[Atom] = []
            while rest:
                scores = [len(bound.intersection(atom[1]) - {0}) > 0 for atom in rest]
                order.append(rest.pop(scores.index(max(scores))))
                bound.update(order[-1][1])
            self._orders[place] = order
        return self._orders[place]


class Fact:
    __slots__ = ("atom", "mask", "assumed", "rule", "premises", "binding")

    def __init__(
        self,
        atom: Atom,
        mask: int,
        assumed: tuple[Pair, ...],
        rule: Rule | None,
        premises: tuple[Fact, ...],
        binding: list[int],
    ) -> None:
        self.atom = atom
        self.mask = mask  #: a bit for each atom of the left side that is used
        self.assumed = assumed
        self.rule = rule
        self.premises = premises
        self.binding = binding


class Chart:
    def __init__(self, left: Normal, rules: list[Rule], budget: Budget) -> None:
        clause = left.clause
        self.left = left
        self.budget = budget
        self.whole = (1 << len(clause.body)) - 1
        self.terms = sorted(
            {0, *clause.head[1], *clause.names, *[term for atom in clause.body for term in atom[1]]}
        )
        self.facts: dict[tuple[Atom, int], Fact] = {}
        self._by_symbol: dict[str, list[Fact]] = {}
        self._by_argument: dict[tuple[str, int, int], list[Fact]] = {}
        self._triggers: dict[str, list[tuple[Rule, int]]] = {}
        self._sure = deque([Fact(atom, 1 << i, (), None, (), []) for i, atom in enumerate(clause.body)])
        self._unsure: deque[Fact] = deque()
        for rule in rules:
            for place, atom in enumerate(rule.clause.body):
                self._triggers.setdefault(atom[0], []).append((rule, place))
            if not rule.clause.body:
                self._conclude(rule, _blank(rule), 0, ())
        self._drain(self._sure)

    def assume(self) -> None:
        """Adds the facts that need assumptions."""
        self._drain(self._unsure)

    def matches(self, goal: Atom, cases: list[Rule]) -> list[Fact]:
        """The facts for `goal`. `cases` define it, if it is not among the chart's rules."""
        found = [fact for fact in self._by_symbol.get(goal[0], []) if fact.atom == goal]
        for rule in cases:
            binding = _unify(rule.clause.head[1], goal[1], _blank(rule))
            if binding is not None:
                self._join(rule, rule.after(-1), binding, 0, ())
        for queue in (self._sure, self._unsure):
            while queue and queue[-1].rule in cases:
                found.append(queue.pop())
        return found

    def _drain(self, queue: deque[Fact]) -> None:
        while queue:
            fact = queue.popleft()
            if self.facts.setdefault((fact.atom, fact.mask), fact) is not fact:
                continue
            self.budget.spend()
            symbol, terms = fact.atom
            self._by_symbol.setdefault(symbol, []).append(fact)
            for position, term in enumerate(terms):
                self._by_argument.setdefault((symbol, position, term), []).append(fact)
            for rule, place in self._triggers.get(symbol, []):
                if fact.mask or rule.kind != LEMMA:
                    binding = _unify(rule.clause.body[place][1], terms, _blank(rule))
                    if binding is not None:
                        self._join(rule, rule.after(place), binding, fact.mask, (fact,))

    def _join(
        self, rule: Rule, order: list[Atom], binding: list[int], mask: int, premises: tuple[Fact, ...]
    ) -> None:
        if not order:
            self._conclude(rule, binding, mask, premises)
            return
        self.budget.spend()
        symbol, formals = order[0]
        candidates = self._by_symbol.get(symbol, [])
        for position, formal in enumerate(formals):
            if binding[formal] != _UNBOUND:
                indexed = self._by_argument.get((symbol, position, binding[formal]))
                if indexed is None:
                    return
                if len(indexed) < len(candidates):
                    candidates = indexed
        for fact in candidates:
            if not fact.mask & mask and (fact.mask or rule.kind != LEMMA):
                extended = _unify(formals, fact.atom[1], binding)
                if extended is not None:
                    self._join(rule, order[1:], extended, mask | fact.mask, (*premises, fact))

    def _conclude(self, rule: Rule, binding: list[int], mask: int, premises: tuple[Fact, ...]) -> None:
        symbol, formals = rule.clause.head
        terms = tuple([binding[formal] for formal in formals])
        if _UNBOUND in terms:
            self.budget.spend()
            for term in self.terms:
                extended = binding.copy()
                extended[formals[terms.index(_UNBOUND)]] = term
                self._conclude(rule, extended, mask, premises)
        elif ((symbol, terms), mask) not in self.facts:
            assumed = self._conditions(rule.clause, binding, mask)
            if assumed is None:
                return
            if rule.kind == HYPOTHESIS and (assumed or not self._descends(rule, binding, mask, premises)):
                return
            for premise in premises:
                assumed += premise.assumed
            fact = Fact((symbol, terms), mask, tuple(assumed), rule, premises, binding)
            (self._unsure if assumed else self._sure).append(fact)

    def _descends(self, rule: Rule, binding: list[int], mask: int, premises: tuple[Fact, ...]) -> bool:
        """Whether a cell is left out, or the atom of the induction is matched by its own descendant."""
        if self.left.nonempty & ~mask:
            return True
        if rule.induction is None:
            return False
        atom = rule.induction[0], tuple([binding[formal] for formal in rule.induction[1]])
        descendants = self.left.clause.descendants
        return any(p.rule is None and p.atom == atom and p.mask & descendants != 0 for p in premises)

    def _conditions(self, clause: Clause, binding: list[int], mask: int) -> list[Pair] | None:
        """The open side conditions, or None if one is false. An unbound variable takes a new location."""
        left = self.left
        assumed: list[Pair] = []
        for first, second in clause.distinct:
            a, b = binding[first], binding[second]
            if first == second or (a == b and a != _UNBOUND):
                return None
            if a != _UNBOUND and b != _UNBOUND and not left.apart(a, b):
                assumed.append(pair(a, b))
        for formal in clause.outside:
            term = binding[formal]
            if term in left.owner:
                if mask >> left.owner[term] & 1:
                    return None
            elif term != _UNBOUND and term not in left.outside:
                assumed.append((OUTSIDE, term))
        return assumed


def _blank(rule: Rule) -> list[int]:
    binding = [_UNBOUND] * rule.clause.size
    binding[0] = 0
    return binding


def _unify(formals: tuple[int, ...], terms: tuple[int, ...], binding: list[int]) -> list[int] | None:
    binding = binding.copy()
    for position, formal in enumerate(formals):
        if binding[formal] == _UNBOUND:
            binding[formal] = terms[position]
        elif binding[formal] != terms[position]:
            return None
    return binding
