"""The SMT symbols of a program's functions, and the order in which they are proved.

A function's proof may rely only on the functions below its own cycle of calls, so no proof is circular.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache

from heapwright.deductive.results import Member, MemberResult
from heapwright.deductive.symbols import Symbols
from heapwright.forms.viper import Expr, Function, Method, Program
from heapwright.forms.viper_calls import components, function_graph, member_graph, reachable
from heapwright.smt.library import Axiom

#: A function's links, which relate its symbols and frame it; and its laws: its postcondition and its body.
Axioms = tuple[list[Axiom], list[Axiom]]
#: Gives the axioms about an SMT symbol.
Supply = Callable[[str], Iterable[Axiom]]
#: So many calls away, a function is still near.
_NEAR = 20


class Functions(dict[str, Symbols]):
    """The symbols of each function, by its name."""

    def __init__(self, program: Program) -> None:
        graph = function_graph(program)
        # A function comes after its callees and, if it can, after those in the predicates that it unfolds.
        cycles, through_predicates = components(graph), components(function_graph(program, unfold=True))
        self._rank = {name: (through_predicates[name], cycles[name]) for name in graph}
        self._cycles: dict[tuple[int, int], set[str]] = {}
        for name in sorted(graph, key=cycles.__getitem__):
            function, rank = program.functions[name], self._rank[name]
            self._cycles.setdefault(rank, set()).add(name)
            recursive = any(self._rank[callee] == rank for callee in graph[name])
            claims = recursive or function.requires or function.ensures
            is_abbreviation = not claims and not any(self[callee].defined for callee in graph[name])
            self[name] = Symbols(function, recursive, is_abbreviation)
        self._total = _total_functions(program, graph)
        self.reading_heap = frozenset(name for name, symbols in self.items() if symbols.reads_heap)

    def cycle(self, name: str) -> frozenset[str]:
        return frozenset(self._cycles[self._rank[name]])

    def is_total(self, expr: Expr) -> bool:
        """Whether evaluating it assumes nothing, even out of its context, but that functions terminate."""
        return all(
            node.name in self._total if node.op == "call" else node.op not in ("field", "predicate", "wand")
            for node in expr.walk()
        )

    def may_use(self, member: Member, name: str) -> bool:
        return not isinstance(member, Function) or self._rank[name] < self._rank[member.name]


def _total_functions(program: Program, graph: dict[str, list[str]]) -> set[str]:
    """Those that reach no precondition, and no postcondition that is taken on trust."""
    callers: dict[str, list[str]] = {name: [] for name in graph}
    for name, callees in graph.items():
        for callee in callees:
            callers[callee].append(name)
    partial = [name for name, f in program.functions.items() if f.requires or (f.ensures and not f.body)]
    return set(graph) - reachable(partial, callers)


class Supplier:
    """Builds each function's axioms once, and gives a member's proof those that it may use."""

    def __init__(self, program: Program, functions: Functions, build: Callable[[Function], Axioms]) -> None:
        self._functions = functions
        self._by_symbol = {word: name for name, s in functions.items() for word in (s.full, s.limited)}
        self._axioms = cache(lambda name: build(program.functions[name]))
        self._graph = member_graph(program) if len(functions) > _NEAR else {}

    def verify(self, member: Member, attempt: Callable[[Member, Supply], MemberResult]) -> MemberResult:
        """Tries first without the laws of distant functions, so that a long chain takes linear time."""
        near, withheld = self._near(member), []

        def supply(word: str) -> Iterable[Axiom]:
            name = self._by_symbol.get(word)
            if name is None:
                return ()
            links, laws = self._axioms(name)
            if not self._functions.may_use(member, name):
                return links
            if near is None or name in near:
                return links + laws
            withheld.append(name)
            return links

        result = attempt(member, supply)
        if withheld and result.failures:
            near = None
            return attempt(member, supply)
        return result

    def _near(self, member: Member) -> set[str] | None:
        """None if nothing is distant; or if there is a `refute`, which a missing law would help."""
        statements = member.body.walk() if isinstance(member, Method) and member.body else []
        if not self._graph or any(statement.op == "refute" for statement in statements):
            return None
        near, newest = {member.name}, {member.name}
        for _ in range(_NEAR):
            newest = {used for name in newest for used in self._graph[name]} - near
            near |= newest
        return near if newest else None
