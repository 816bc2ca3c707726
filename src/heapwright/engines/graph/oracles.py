"""The values of `ask:` parameters, where `valueOracle` gives a new one each time: from a file, or at random.

The oracle is asked once for each event in each graph, in the order in which the space is built.
"""

from __future__ import annotations

from collections.abc import Hashable

from heapwright.engines.graph import attributes
from heapwright.engines.graph.algebras import Algebra
from heapwright.engines.graph.labels import BadLabel
from heapwright.forms.grammars import Grammar
from heapwright.result import GaveUp, Rejected

_MULTIPLIER, _INCREMENT, _BITS = 0x5DEECE66D, 11, 48


class Oracle:
    def __init__(self, grammar: Grammar, algebra: Algebra) -> None:
        self._kind, _, seed = grammar.settings.get("valueOracle", "none").partition(":")
        self._lines = grammar.answers
        self._algebra = algebra
        self._random = _Random(int(seed or 0) if self._kind == "random" else 0)
        self._given: dict[Hashable, Hashable] = {}

    def answer(self, question: Hashable, sort: str) -> Hashable:
        """The same question has the same answer."""
        if question not in self._given:
            self._given[question] = self._read(sort) if self._kind == "reader" else self._drawn(sort)
        return self._given[question]

    def assumptions(self) -> tuple[str, ...]:
        if not self._given:
            return ()
        return (f"`ask:` gets only the {len(self._given)} values that the `{self._kind}` oracle gave",)

    def _read(self, sort: str) -> Hashable:
        if len(self._given) == len(self._lines):
            raise GaveUp(f"the oracle's file has only {len(self._lines)} values")
        position, text = self._lines[len(self._given)]
        try:
            return attributes.evaluate(attributes.of_node(sort, text), self._algebra)
        except BadLabel:
            raise Rejected(position, f"a rule asks for a value of the sort `{sort}` here") from None

    def _drawn(self, sort: str) -> Hashable:
        if sort == "int":
            return self._algebra.value(self._random.integer())
        if sort == "real":
            return self._algebra.value(self._random.real())
        if sort == "bool":
            return self._algebra.value(self._random.bits(1) == 1)
        raise GaveUp("random strings are not supported")


class _Random:
    """The generator that Java specifies for `java.util.Random`, so that a seed gives Groove's integers."""

    def __init__(self, seed: int) -> None:
        self._state = seed ^ _MULTIPLIER

    def bits(self, count: int) -> int:
        self._state = (self._state * _MULTIPLIER + _INCREMENT) % (1 << _BITS)
        return self._state >> (_BITS - count)

    def integer(self) -> int:
        bits = self.bits(32)
        return bits - (bits >> 31 << 32)

    def real(self) -> float:
        return ((self.bits(26) << 27) + self.bits(27)) / (1 << 53)
