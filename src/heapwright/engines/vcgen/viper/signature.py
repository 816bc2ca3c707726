"""The SMT symbols for a program's resources and functions.

Each field, predicate and shape of wand has two arrays over its arguments: a heap and a mask.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache

from heapwright.deductive.assertions import simple_conjuncts, wand_shape
from heapwright.deductive.order import function_ranks, has_heights, reads_heap
from heapwright.deductive.theory import Theory, function_symbol, symbol
from heapwright.deductive.triggers import with_triggers
from heapwright.forms.viper import PREDICATE_INSTANCE, REF, Expr, Function, Program, Type, is_pure
from heapwright.forms.viper_calls import function_graph
from heapwright.smt.terms import ZERO, call

#: The value of a predicate instance or of a wand.
SNAPSHOT = "Snapshot"


class Resource:
    """`places` are variables for its arguments. One without arguments has the single index 0."""

    def __init__(self, kind: str, name: str, types: Sequence[Type], sorts: Sequence[str], sort: str) -> None:
        self.kind = kind
        self.name = name
        self.types = types
        self.sort = sort
        self.symbol = f"{kind}.{symbol(name)}"
        self.binders = [(f"place{index}%", sort) for index, sort in enumerate(sorts)]
        self.places = tuple(name for name, _ in self.binders)
        index = " ".join(sorts) or "Int"
        self.heap_sort, self.mask_sort = f"(Array {index} {sort})", f"(Array {index} Real)"
        self.nothing = f"((as const {self.mask_sort}) {ZERO})"

    def select(self, array: str, args: Sequence[str]) -> str:
        return ZERO if array == self.nothing else call("select", array, *(args or "0"))

    def store(self, array: str, args: Sequence[str], value: str) -> str:
        return call("store", array, *(args or "0"), value)


class Symbols:
    """A function takes the heaps of its `resources`, then its arguments.

    `limited` equals `full` but does not unroll the definition. `defined` says that the precondition holds,
    and is assumed at each call. `mentioned` is a trigger that ignores the heaps.
    """

    def __init__(self, function: Function, recursive: bool, resources: Sequence[Resource]) -> None:
        self.resources = resources
        self.full = function_symbol(function.name)
        self.limited = self.full + "%limited" if recursive else self.full
        self.defined = self.full + "%defined" if function.requires else ""
        self.mentioned = self.full + "%mentioned" if resources else self.limited
        self.revealed = self.full + "%revealed"


class Signature:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.rank = function_ranks(program)
        self.has_heights = has_heights(program)
        self.theory = Theory(program, lambda name: self.functions[name].limited)
        self.library = self.theory.library
        self.library.sort(SNAPSHOT)
        self.library.function("applied", (SNAPSHOT, SNAPSHOT), "Bool")
        self.triggered, self.parts, self.resource = cache(with_triggers), cache(_parts), cache(self._resource)
        self._reads_heap = frozenset(name for name, f in program.functions.items() if reads_heap(f))
        self._resources: dict[str, Resource] = {}
        self.functions: dict[str, Symbols] = {}
        for name, callees in function_graph(program).items():
            recursive = any(self.rank[callee] == self.rank[name] for callee in callees)
            self._declare(program.functions[name], recursive)
        self.function_of = {s: name for name, f in self.functions.items() for s in (f.full, f.limited)}
        self.theory.add_axioms()

    def _declare(self, function: Function, recursive: bool) -> None:
        symbols = self.functions[function.name] = Symbols(function, recursive, self.within(function.requires))
        sorts = [self.theory.sort(parameter.type) for parameter in function.parameters]
        arguments = [resource.heap_sort for resource in symbols.resources] + sorts
        self.library.function(symbols.mentioned, sorts, "Bool")
        for name in (symbols.full, symbols.limited):
            self.library.function(name, arguments, self.theory.sort(function.type))
        for name in filter(None, (symbols.revealed, symbols.defined)):
            self.library.function(name, arguments, "Bool")

    def named(self, name: str) -> Resource:
        if name not in self._resources:
            if name in self.program.fields:
                kind, types, sort = "field", [REF], self.theory.sort(self.program.fields[name].type)
            else:
                parameters = self.program.predicates[name].parameters
                kind, types, sort = "predicate", [parameter.type for parameter in parameters], SNAPSHOT
            self._resources[name] = Resource(kind, name, types, list(map(self.theory.sort, types)), sort)
        return self._resources[name]

    def _resource(self, expr: Expr) -> tuple[Resource, tuple[Expr, ...]]:
        """The resource of a field, predicate or wand, and the expressions that give its arguments."""
        if expr.op != "wand":
            return self.named(expr.name), expr.args
        shape, holes = wand_shape(expr, self._reads_heap)
        if shape not in self._resources:
            sorts = [self.theory.sort(hole.type) for hole in holes]
            self._resources[shape] = Resource("wand", str(len(self._resources)), (), sorts, SNAPSHOT)
        return self._resources[shape], tuple(holes)

    def within(self, assertions: Iterable[Expr]) -> list[Resource]:
        """The resources that the assertions may hold, directly or folded in predicates."""
        found: dict[Resource, None] = {}
        waiting = list(assertions)
        for assertion in waiting:
            both_ways = self.parts(assertion, False) + self.parts(assertion, True)
            for part in dict.fromkeys(part for part, pure in both_ways if not pure):
                if part.op == "acc" or part.op == "wand":
                    resource = self.resource(subject_of(part))[0]
                    if resource not in found:
                        found[resource] = None
                        waiting += self.body(resource)
                else:
                    waiting += part.args[0].args[1:] if part.op == "forall" else part.args[1:]
        return list(found)

    def body(self, resource: Resource) -> tuple[Expr, ...]:
        return self.program.predicates[resource.name].expressions() if resource.kind == "predicate" else ()

    def cycle(self, name: str) -> frozenset[str]:
        return frozenset(other for other, rank in self.rank.items() if rank == self.rank[name])

    def compared(self, group: str, type: Type, collection: str) -> str:
        """A mark that makes the solver ask which collections of the group have equal contents."""
        mark, sort = f"{group}%compared", self.theory.sort(type)
        if mark not in self.library.declarations:
            self.library.function(mark, [sort], "Bool")
            law = f"(= {self.theory.equal(type, 's', 't')} (= s t))"
            self.library.law([("s", sort), ("t", sort)], law, f"({mark} s) ({mark} t)")
        return call(mark, collection)

    def about(self, resource: Resource, what: str, sort: str, snapshot: str, args: Sequence[str]) -> str:
        """A function of a predicate instance."""
        sorts = [SNAPSHOT, *(sort for _, sort in resource.binders)]
        return call(self.library.function(f"{resource.symbol}%{what}", sorts, sort), snapshot, *args)

    def instance(self, resource: Resource, snapshot: str, args: Sequence[str]) -> str:
        """A predicate instance as a value, for termination measures."""
        return self.about(resource, "instance", self.theory.sort(PREDICATE_INSTANCE), snapshot, args)

    def height(self, resource: Resource, snapshot: str, args: Sequence[str]) -> str:
        height = self.theory.domain_function("$height", (PREDICATE_INSTANCE,))
        return call(height, self.instance(resource, snapshot, args))


def _parts(assertion: Expr, exhaling: bool) -> list[tuple[Expr, bool]]:
    """The simple conjuncts, each with whether it is pure."""
    return [(part, is_pure(part)) for part in simple_conjuncts(assertion, exhaling)]


def subject_of(permission: Expr) -> Expr:
    return permission.args[0] if permission.op == "acc" else permission
