"""Base pairs (Brotherston, Fuhs, Gorogiannis and Navarro Perez, 2014).

All that the rest of a formula can tell about an unfolding of a predicate is which parameters it
allocates, equates and separates. There are finitely many such bases, so a fixpoint finds them all,
and a formula is satisfiable exactly when some choice of bases for its atoms is consistent.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from heapwright.budget import Budget
from heapwright.engines.sl.entailment.clauses import (
    CELL,
    Atom,
    Clause,
    Pair,
    is_cell,
    pair,
    representatives,
)
from heapwright.result import GaveUp

LARGEST_WITNESS = 1000


class Base(NamedTuple):
    shape: Clause  #: the parameters' relations, with a blank cell for each that is allocated
    empty: bool
    case: Clause  #: with `parts`, the first unfolding that was found to have this base
    parts: tuple[Base, ...]

    def witness(self, budget: Budget) -> Clause:
        """An unfolding with cells only."""
        clause = self.case
        for index, part in zip(reversed(clause.predicates()), reversed(self.parts), strict=True):
            budget.spend()
            clause = clause.unfolded(index, part.witness(budget))
        if len(clause.body) > LARGEST_WITNESS:
            raise GaveUp(
                f"a model of `{clause.head[0][1:]}` has more cells than the limit of {LARGEST_WITNESS}"
            )
        return clause


class Option(NamedTuple):
    """A base at the arguments of one atom. Each set is closed under the equalities."""

    equal: frozenset[Pair]
    distinct: frozenset[Pair]
    allocated: frozenset[int]
    base: Base


class System:
    """Inductive definitions, with the bases of each predicate."""

    def __init__(self) -> None:
        self.cases: dict[str, list[Clause]] = {}
        self._bases: dict[str, list[Base]] = {}
        self._options: dict[Atom, list[Option]] = {}

    def reachable(self, symbols: list[str]) -> list[str]:
        found = list(dict.fromkeys(symbols))
        for symbol in found:
            used = dict.fromkeys(case.body[i][0] for case in self.cases[symbol] for i in case.predicates())
            found += [other for other in used if other not in found]
        return found

    def options(self, atom: Atom, budget: Budget) -> list[Option]:
        options = self._options.get(atom)
        if options is None:
            if atom[0] not in self._bases:
                self._solve([s for s in self.reachable([atom[0]]) if s not in self._bases], budget)
            placed = (_place(base, atom) for base in self._bases[atom[0]])
            options = self._options[atom] = [option for option in placed if option]
        return options

    def _solve(self, symbols: list[str], budget: Budget) -> None:
        # Nothing is published before the fixpoint: a spent budget must not leave too few bases behind.
        bases: dict[str, list[Base]] = self._bases | {symbol: [] for symbol in symbols}
        cases = [case for symbol in reversed(symbols) for case in self.cases[symbol]]
        seen: set[tuple[Clause, bool]] = set()
        known = -1
        while known < len(seen):
            known = len(seen)
            for case in cases:
                for flat, parts in list(_choices(case, case.predicates(), bases, budget)):
                    empty = len(parts) == len(case.body) and all(part.empty for part in parts)
                    shape = _project(flat)
                    if (shape, empty) not in seen:
                        seen.add((shape, empty))
                        bases[case.head[0]].append(Base(shape, empty, case, parts))
        self._bases = bases


def _choices(
    clause: Clause, places: list[int], bases: dict[str, list[Base]], budget: Budget
) -> Iterator[tuple[Clause, tuple[Base, ...]]]:
    """Each consistent way to put a base in each place, from the last place to the first."""
    budget.spend()
    addresses = [atom[1][0] for atom in clause.body if is_cell(atom)]
    if len({0, *addresses}) <= len(addresses) or any(a == b for a, b in clause.distinct):
        return
    if not places:
        yield clause, ()
        return
    for base in bases[clause.body[places[-1]][0]]:
        for flat, parts in _choices(clause.unfolded(places[-1], base.shape), places[:-1], bases, budget):
            yield flat, (*parts, base)


def _project(flat: Clause) -> Clause:
    """Forgets the existentials: there are always enough locations to keep them apart from the rest."""
    symbol, terms = flat.head
    to = {term: number for number, term in enumerate(dict.fromkeys((0, *terms)))}
    allocated = sorted(to[atom[1][0]] for atom in flat.body if atom[1][0] in to)
    distinct = {pair(to[a], to[b]) for a, b in flat.distinct if a in to and b in to}
    distinct.update(combinations([0, *allocated], 2))
    body = tuple((CELL, (term,)) for term in allocated)
    return Clause((symbol, tuple(to[term] for term in terms)), body, frozenset(distinct), len(to))


def _place(base: Base, atom: Atom) -> Option | None:
    shape = base.shape
    terms = sorted({0, *atom[1]})
    links = [
        (formal, shape.size + terms.index(actual))
        for formal, actual in zip((0, *shape.head[1]), (0, *atom[1]), strict=True)
    ]
    to = representatives(shape.size + len(terms), links)
    if any(to[a] == to[b] for a, b in shape.distinct):
        return None
    members: dict[int, list[int]] = {}
    for number, term in enumerate(terms):
        members.setdefault(to[shape.size + number], []).append(term)
    return Option(
        frozenset(equal for group in members.values() for equal in combinations(group, 2)),
        frozenset(pair(x, y) for a, b in shape.distinct for x in members[to[a]] for y in members[to[b]]),
        frozenset(term for _, (address,) in shape.body for term in members[to[address]]),
        base,
    )
