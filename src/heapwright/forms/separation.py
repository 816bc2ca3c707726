"""Symbolic heaps and inductive definitions (Berdine, Calcagno and O'Hearn, 2005).

A symbolic heap describes a whole heap: its cells and its instances occupy disjoint parts, and nothing
is left over. A term is the name of a variable, or `NIL`, which is never allocated. A predicate means
the least solution of its definition. Read as a grammar, a predicate is a nonterminal whose external
nodes are its parameters, and each case is a rule.
"""

from __future__ import annotations

from typing import NamedTuple

NIL = "nil"


class Cell(NamedTuple):
    """One record of type `kind` at `address`. A field that is not listed may hold anything."""

    address: str
    kind: str
    fields: tuple[tuple[str, str], ...]  #: (field, term)

    def __str__(self) -> str:
        fields = ", ".join(f"{field}: {term}" for field, term in self.fields)
        return f"{self.address} -> {{{fields}}}"


class Instance(NamedTuple):
    predicate: str
    arguments: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.predicate}({', '.join(self.arguments)})"


class SymbolicHeap(NamedTuple):
    cells: tuple[Cell, ...] = ()
    instances: tuple[Instance, ...] = ()
    equal: tuple[tuple[str, str], ...] = ()
    distinct: tuple[tuple[str, str], ...] = ()
    existentials: tuple[str, ...] = ()

    def free_variables(self) -> list[str]:
        """In order of first occurrence."""
        terms: list[str] = []
        for cell in self.cells:
            terms += [cell.address, *(term for _, term in cell.fields)]
        for group in (*(instance.arguments for instance in self.instances), *self.equal, *self.distinct):
            terms += group
        return [term for term in dict.fromkeys(terms) if term != NIL and term not in self.existentials]

    def star(self, other: SymbolicHeap) -> SymbolicHeap:
        """The separating conjunction. The existentials of each side must not occur in the other."""
        return SymbolicHeap(
            self.cells + other.cells,
            self.instances + other.instances,
            self.equal + other.equal,
            self.distinct + other.distinct,
            self.existentials + other.existentials,
        )

    def __str__(self) -> str:
        pure = [f"{a} == {b}" for a, b in self.equal] + [f"{a} != {b}" for a, b in self.distinct]
        spatial = " * ".join(map(str, (*self.cells, *self.instances))) or "emp"
        binder = f"exists {', '.join(self.existentials)}. " if self.existentials else ""
        return binder + " && ".join([*pure, spatial])


class Definition(NamedTuple):
    """The predicate holds when one of its cases does. Only parameters are free in a case."""

    name: str
    parameters: tuple[str, ...]
    cases: tuple[SymbolicHeap, ...]


class Lemma(NamedTuple):
    """A claim that `left` entails `right`, whatever the values of their free variables."""

    name: str
    left: SymbolicHeap
    right: SymbolicHeap


class Problem(NamedTuple):
    """Does each heap of `left` entail the disjunction `right`? An empty disjunction is false."""

    definitions: tuple[Definition, ...]
    left: tuple[SymbolicHeap, ...]
    right: tuple[SymbolicHeap, ...]
