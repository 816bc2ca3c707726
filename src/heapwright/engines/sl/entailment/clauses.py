"""The prover's own form. One class, `Clause`, is a case of a definition, a lemma, and a sequent.

Terms are small integers, and 0 is nil. A clause has no equalities: they are substituted away, so that
terms which are known to be equal are the same number.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

Atom: TypeAlias = tuple[str, tuple[int, ...]]  #: a cell's first argument is its address
Pair: TypeAlias = tuple[int, int]

#: The symbol of a cell is this, followed by its kind. No predicate's symbol begins so.
CELL = ">"
NOTHING: Atom = ("", ())


def is_cell(atom: Atom) -> bool:
    return atom[0][0] == CELL


def pair(a: int, b: int) -> Pair:
    return (a, b) if a < b else (b, a)


class Clause(NamedTuple):
    """Every heap that splits into `body` and meets the side conditions satisfies `head`."""

    head: Atom
    body: tuple[Atom, ...]
    distinct: frozenset[Pair]
    size: int  #: every term is below this
    outside: frozenset[int] = frozenset()  #: terms that the heap does not allocate
    names: tuple[int, ...] = ()  #: the terms that the variables of the original question have become
    descendants: int = 0  #: a bit for each atom that came from unfolding the atom of the induction

    def renamed(self, to: list[int]) -> Clause:
        return Clause(
            (self.head[0], tuple([to[term] for term in self.head[1]])),
            tuple([(symbol, tuple([to[term] for term in terms])) for symbol, terms in self.body]),
            frozenset([pair(to[a], to[b]) for a, b in self.distinct]),
            max(to) + 1,
            frozenset([to[term] for term in self.outside]),
            tuple([to[term] for term in self.names]),
            self.descendants,
        )

    def merged(self, equal: Iterable[Pair]) -> Clause:
        return self.renamed(representatives(self.size, equal))

    def separated(self, pairs: Iterable[Pair]) -> Clause:
        return self._replace(distinct=self.distinct.union(pairs))

    def unfolded(self, index: int, case: Clause) -> Clause:
        """Replaces an atom of the body by one case of it, with fresh variables."""
        to = [0] + [-1] * (case.size - 1)
        equal = []
        for formal, actual in zip(case.head[1], self.body[index][1], strict=True):
            if to[formal] < 0:
                to[formal] = actual
            elif to[formal] != actual:
                equal.append((to[formal], actual))
        size = self.size
        for variable, term in enumerate(to):
            if term < 0:
                to[variable] = size
                size += 1
        inner = case.renamed(to)
        body = self.body[:index] + inner.body + self.body[index + 1 :]
        marks = _spliced(self.descendants, index, len(inner.body))
        result = Clause(
            self.head, body, self.distinct | inner.distinct, size, self.outside, self.names, marks
        )
        return result.merged(equal) if equal else result

    def without(self, index: int) -> Clause:
        body = self.body[:index] + self.body[index + 1 :]
        return self._replace(body=body, descendants=_spliced(self.descendants, index, 0))

    def predicates(self) -> list[int]:
        """The places in the body of the atoms that can be unfolded."""
        return [index for index, atom in enumerate(self.body) if not is_cell(atom)]


def _spliced(bits: int, index: int, copies: int) -> int:
    """Replaces one bit by so many copies of it."""
    repeated = (bits >> index & 1) * ((1 << copies) - 1)
    return bits & ((1 << index) - 1) | repeated << index | bits >> (index + 1) << (index + copies)


def representatives(size: int, equal: Iterable[Pair]) -> list[int]:
    """Maps each term to the least one that is equal to it."""
    to = list(range(size))
    for a, b in equal:
        low, high = pair(to[a], to[b])
        if low != high:
            to = [low if term == high else term for term in to]
    return to
