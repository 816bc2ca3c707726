"""The SMT symbols for a program's resources and functions.

Each field, predicate and shape of wand has two arrays over its arguments: a heap and a mask.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache

from heapwright.deductive.assertions import wand_shape
from heapwright.deductive.signature import ProgramSignature
from heapwright.deductive.symbols import symbol
from heapwright.engines.vcgen.viper.cells import cells_of
from heapwright.forms.viper import PREDICATE_INSTANCE, REF, Expr, Program, Type
from heapwright.forms.viper_text import show
from heapwright.smt.terms import ZERO, call

#: The value of a predicate instance or of a wand.
SNAPSHOT = "Snapshot"


class Resource:
    """`places` are variables for its arguments. One without arguments has the single index 0."""

    def __init__(self, kind: str, name: str, types: Sequence[Type], sorts: Sequence[str], sort: str) -> None:
        self.kind = kind
        self.name = name
        self.text = name  #: as a counterexample shows it
        self.types = types
        self.sort = sort
        self.has_cells = False  #: whether reads of it may be translated to what was written
        self.symbol = f"{kind}.{symbol(name)}"
        self.binders = [(f"place{index}%", sort) for index, sort in enumerate(sorts)]
        self.places = tuple(name for name, _ in self.binders)
        index = " ".join(sorts) or "Int"
        self.heap_sort, self.mask_sort = f"(Array {index} {sort})", f"(Array {index} Real)"
        self.nothing = f"((as const {self.mask_sort}) {ZERO})"

    def select(self, array: str, args: Sequence[str]) -> str:
        if array == self.nothing:
            return ZERO
        return cells_of(array).get(tuple(args)) or call("select", array, *(args or "0"))

    def store(self, array: str, args: Sequence[str], value: str) -> str:
        return call("store", array, *(args or "0"), value)


class Signature(ProgramSignature):
    def __init__(self, program: Program) -> None:
        super().__init__(program, SNAPSHOT)
        self.library.sort(SNAPSHOT)
        self.library.function("applied", (SNAPSHOT, SNAPSHOT), "Bool")
        self.resource = cache(self._resource)
        self._resources: dict[str, Resource] = {}
        self._quantified = _quantified_fields(program)
        #: A function takes the heaps of these resources, then its arguments.
        self.reads = {name: self.within(function.requires) for name, function in program.functions.items()}
        for name, function in program.functions.items():
            self.declare(function, [resource.heap_sort for resource in self.reads[name]])
        self.theory.add_axioms()

    def named(self, name: str) -> Resource:
        if name not in self._resources:
            if name in self.program.fields:
                kind, types, sort = "field", [REF], self.theory.sort(self.program.fields[name].type)
            else:
                parameters = self.program.predicates[name].parameters
                kind, types, sort = "predicate", [parameter.type for parameter in parameters], SNAPSHOT
            self._resources[name] = Resource(kind, name, types, list(map(self.theory.sort, types)), sort)
            self._resources[name].has_cells = kind == "field" and name not in self._quantified
        return self._resources[name]

    def _resource(self, expr: Expr) -> tuple[Resource, tuple[Expr, ...]]:
        """The resource of a field, predicate or wand, and the expressions that give its arguments."""
        if expr.op != "wand":
            return self.named(expr.name), expr.args
        shape, holes = wand_shape(expr, self.functions.reading_heap)
        if shape not in self._resources:
            sorts = [self.theory.sort(hole.type) for hole in holes]
            self._resources[shape] = Resource("wand", str(len(self._resources)), (), sorts, SNAPSHOT)
            self._resources[shape].text = show(expr)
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


def _quantified_fields(program: Program) -> set[str]:
    """Those whose reads may be triggers, which the solver must therefore see."""
    nodes = [node for member in program.members() for expr in member.expressions() for node in expr.walk()]
    quantifiers = [node for node in nodes if node.bound and node.op != "let"]
    return {node.name for quantifier in quantifiers for node in quantifier.walk() if node.op == "field"}


def subject_of(permission: Expr) -> Expr:
    return permission.args[0] if permission.op == "acc" else permission
