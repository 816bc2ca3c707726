"""Canonical abstraction: nodes that agree on every abstraction predicate become one.

A node's canonical name is its values of those predicates. A blurred structure has its nodes in the
order of their names, so isomorphic structures are equal.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import lru_cache
from operator import itemgetter

from heapwright.engines.tvl.relations import members
from heapwright.engines.tvl.structure import Structure, Vocabulary


def canonical_names(size: int, values: tuple[int, ...]) -> list[int]:
    """`values` holds the two slots of each abstraction predicate. The first ones weigh the least."""
    names, nodes, bit = [0] * size, (1 << size) - 1, 1
    for true, false in zip(values[::2], values[1::2], strict=True):
        if false != nodes:
            for node in members(nodes ^ false):
                names[node] |= bit if true >> node & 1 else 2 * bit
        bit <<= 2
    return names


@lru_cache(1 << 14)
def _merging(size: int, values: tuple[int, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    names = canonical_names(size, values)
    universe = tuple(sorted(set(names)))
    return tuple(map(universe.index, names)), universe


class Abstraction:
    """Blurs structures, and says which are joined.

    - `rel` joins none but isomorphic ones, and `conc` does not even blur.
    - `part` joins those with the same canonical names: the partial isomorphism of Manevich, Sagiv,
      Ramalingam and Field (SAS 2004).
    - `ind` joins all that agree on nullary predicates; a node that one of them lacks may be absent.
    """

    def __init__(self, vocabulary: Vocabulary, join: str) -> None:
        self._vocabulary = vocabulary
        self._join = join
        slots: list[list[int]] = [[], [], []]
        for predicate in vocabulary.predicates:
            if predicate.abstracts:
                slot = vocabulary.slots[predicate.name]
                slots[len(predicate.parameters)] += [slot, slot + 1]
        self._nullary = slots[0]
        self._values = itemgetter(*slots[1]) if slots[1] else lambda facts: ()

    def blur(self, structure: Structure) -> tuple[Hashable, tuple[int, ...], Structure]:
        """The key under which the result is joined, its canonical names, and the result."""
        vocabulary = self._vocabulary
        structure = vocabulary.compact(structure)
        if self._join == "conc":
            return tuple(structure.facts), (), structure
        places, names = _merging(structure.size, self._values(structure.facts))
        blurred = vocabulary.renumber(structure, places, len(names))
        if self._join == "rel":
            return tuple(blurred.facts), names, blurred
        nullary = [blurred.facts[slot] for slot in self._nullary]
        return (names if self._join == "part" else (), *nullary), names, blurred


def embeds(
    vocabulary: Vocabulary,
    small: Structure,
    small_names: tuple[int, ...],
    large: Structure,
    large_names: tuple[int, ...],
) -> bool:
    """Whether each definite fact of `large` holds of the nodes of `small` that have the same names."""
    if small_names != large_names:
        if not set(small_names) <= set(large_names):
            return False
        small = vocabulary.renumber(small, tuple(map(large_names.index, small_names)), len(large_names))
    return small.size == large.size and not any(
        claimed & ~known for claimed, known in zip(large.facts, small.facts, strict=True)
    )


def join_named(
    vocabulary: Vocabulary,
    old: Structure,
    old_names: tuple[int, ...],
    new: Structure,
    new_names: tuple[int, ...],
) -> tuple[Structure, tuple[int, ...]] | None:
    """The join of two blurred structures on the union of their names, or None if the first covers both."""
    names = old_names
    if new_names != names:
        names = tuple(sorted({*old_names, *new_names}))
        vocabulary.check_size(len(names))
        old = vocabulary.renumber(old, tuple(map(names.index, old_names)), len(names))
        new = vocabulary.renumber(new, tuple(map(names.index, new_names)), len(names))
    joined = old.join(new)
    return None if joined is None else (joined, names)
