"""The SMT symbols of a program's functions, and the order in which they are proved.

A function's proof may rely only on the functions below its own cycle of calls, so no proof is circular.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache

from heapwright.deductive.theory import function_symbol
from heapwright.forms.viper import Function, Method, Predicate, Program
from heapwright.forms.viper_calls import components, function_graph
from heapwright.smt.library import Axiom

#: A function's links, which relate its symbols and frame it; and its laws: its postcondition and its body.
Axioms = tuple[list[Axiom], list[Axiom]]


class Symbols:
    """`limited` equals `full` but does not unroll the definition. `defined` says that the precondition
    holds, and is assumed at each call. `mentioned` is a trigger that ignores the heap."""

    def __init__(self, function: Function, recursive: bool) -> None:
        self.reads_heap = any(node.op == "acc" for clause in function.requires for node in clause.walk())
        self.full = function_symbol(function.name)
        self.limited = self.full + "%limited" if recursive else self.full
        self.defined = self.full + "%defined" if function.requires else ""
        self.mentioned = self.full + "%mentioned"
        self.revealed = self.full + "%revealed"


class Functions(dict[str, Symbols]):
    """The symbols of each function, by its name."""

    def __init__(self, program: Program) -> None:
        self._program = program
        graph = function_graph(program)
        # A function comes after its callees and, if it can, after those in the predicates that it unfolds.
        cycles, through_predicates = components(graph), components(function_graph(program, unfold=True))
        self._rank = {name: (through_predicates[name], cycles[name]) for name in graph}
        self._cycles: dict[tuple[int, int], set[str]] = {}
        for name, rank in self._rank.items():
            self._cycles.setdefault(rank, set()).add(name)
            self[name] = Symbols(program.functions[name], any(self._rank[c] == rank for c in graph[name]))
        self._by_symbol = {symbol: name for name, s in self.items() for symbol in (s.full, s.limited)}
        self.reading_heap = frozenset(name for name, symbols in self.items() if symbols.reads_heap)

    def cycle(self, name: str) -> frozenset[str]:
        return frozenset(self._cycles[self._rank[name]])

    def supplier(
        self, build: Callable[[Function], Axioms]
    ) -> Callable[[Function | Predicate | Method, str], Iterable[Axiom]]:
        """Gives the axioms about an SMT symbol that a member's proof may use. Each is built once."""
        axioms_of = cache(lambda name: build(self._program.functions[name]))

        def supply(member: Function | Predicate | Method, symbol: str) -> Iterable[Axiom]:
            name = self._by_symbol.get(symbol)
            if name is None:
                return ()
            links, laws = axioms_of(name)
            is_below = not isinstance(member, Function) or self._rank[name] < self._rank[member.name]
            return links + laws if is_below else links

        return supply
