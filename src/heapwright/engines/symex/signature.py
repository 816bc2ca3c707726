"""The SMT symbols for a program's resources and functions, and facts about the program, found once."""

from __future__ import annotations

from heapwright.deductive.assertions import simple_conjuncts, wand_shape
from heapwright.deductive.order import function_ranks, has_heights, reads_heap
from heapwright.deductive.theory import Theory, function_symbol, symbol
from heapwright.deductive.triggers import Triggers, permission_triggers, with_triggers
from heapwright.engines.symex.snapshots import SNAP, Resource, declare_snapshots
from heapwright.forms.viper import PREDICATE_INSTANCE, REF, Expr, Function, Program, Type, is_pure
from heapwright.forms.viper_calls import function_graph
from heapwright.forms.viper_text import show
from heapwright.smt.terms import call, conjunction, disjunction, equal, implication, negation


class Symbols:
    """`limited` equals `full` but does not unroll the definition. `defined` says that the precondition
    holds, and is assumed at each call. `mentioned` is a trigger that ignores the heap."""

    def __init__(self, function: Function, recursive: bool) -> None:
        self.reads_heap = reads_heap(function)
        self.full = function_symbol(function.name)
        self.limited = self.full + "%limited" if recursive else self.full
        self.defined = self.full + "%defined" if function.requires else ""
        self.mentioned = self.full + "%mentioned"
        self.revealed = self.full + "%revealed"


class Signature:
    def __init__(self, program: Program) -> None:
        self.program = program
        graph = function_graph(program)
        self.component = function_ranks(program)
        self.functions = {
            name: Symbols(function, any(self.component[c] == self.component[name] for c in graph[name]))
            for name, function in program.functions.items()
        }
        self.function_of = {s: name for name, f in self.functions.items() for s in (f.full, f.limited)}
        self.theory = Theory(program, lambda name: self.functions[name].limited)
        self.library = self.theory.library
        declare_snapshots(self.library)
        for function in program.functions.values():
            self._declare(function)
        self.theory.add_axioms()
        self.has_heights = has_heights(program)
        self._reads_heap = frozenset(name for name, symbols in self.functions.items() if symbols.reads_heap)
        self._resources: dict[str, Resource] = {}
        self._wands: dict[Expr, tuple[Resource, tuple[Expr, ...]]] = {}
        self._parts: dict[tuple[Expr, bool], list[tuple[Expr, bool]]] = {}
        self._triggers: dict[Expr, Triggers] = {}
        self._triggered: dict[Expr, Expr] = {}
        self._marks: dict[Expr, str] = {}

    def _declare(self, function: Function) -> None:
        symbols, sort = self.functions[function.name], self.theory.sort(function.type)
        sorts = [self.theory.sort(parameter.type) for parameter in function.parameters]
        arguments = [SNAP] * symbols.reads_heap + sorts
        self.library.function(symbols.full, arguments, sort)
        self.library.function(symbols.limited, arguments, sort)
        self.library.function(symbols.mentioned, sorts, "Bool")
        self.library.function(symbols.revealed, arguments, "Bool")
        if symbols.defined:
            self.library.function(symbols.defined, arguments, "Bool")

    def hint(self, name: str) -> str:
        return "v" + symbol(name)

    def resource(self, expr: Expr) -> tuple[Resource, tuple[Expr, ...]]:
        """The resource of a field, predicate or wand, and the expressions that give its arguments."""
        if expr.op != "wand":
            return self.named(expr.name), expr.args
        if expr not in self._wands:
            shape, holes = wand_shape(expr, self._reads_heap)
            if shape not in self._resources:
                sorts = [self.theory.sort(hole.type) for hole in holes]
                name = f"wand{len(self._resources)}"
                self._resources[shape] = Resource(self.library, "wand", show(expr), name, sorts, SNAP)
            self._wands[expr] = (self._resources[shape], tuple(holes))
        return self._wands[expr]

    def named(self, name: str) -> Resource:
        if name not in self._resources:
            if name in self.program.fields:
                kind, sorts, sort = "field", ["Ref"], self.theory.sort(self.program.fields[name].type)
            else:
                parameters = self.program.predicates[name].parameters
                kind, sorts, sort = "predicate", [self.theory.sort(p.type) for p in parameters], SNAP
            self._resources[name] = Resource(self.library, kind, name, "r" + symbol(name), sorts, sort)
        return self._resources[name]

    def parts(self, assertion: Expr, exhaling: bool) -> list[tuple[Expr, bool]]:
        """The simple conjuncts, each with whether it is pure."""
        if (assertion, exhaling) not in self._parts:
            parts = [(part, is_pure(part)) for part in simple_conjuncts(assertion, exhaling)]
            self._parts[assertion, exhaling] = parts
            if all(node.op != "inhale_exhale" for node in assertion.walk()):
                self._parts[assertion, not exhaling] = parts  # `mark` needs the same nodes both ways.
        return self._parts[assertion, exhaling]

    def triggered(self, quantifier: Expr) -> Expr:
        if quantifier not in self._triggered:
            self._triggered[quantifier] = with_triggers(quantifier)
        return self._triggered[quantifier]

    def permission_triggers(self, permission: Expr) -> Triggers:
        if permission not in self._triggers:
            resource = permission.args[0].args[1]
            args = self.resource(resource.args[0] if resource.op == "acc" else resource)[1]
            self._triggers[permission] = permission_triggers(permission, args)
        return self._triggers[permission]

    def types(self, resource: Resource) -> list[Type]:
        """Of a predicate's arguments, or of a field's receiver and value."""
        if resource.kind == "field":
            return [REF, self.program.fields[resource.name].type]
        return (
            [p.type for p in self.program.predicates[resource.name].parameters]
            if resource.kind == "predicate"
            else []
        )

    def cycle(self, component: int) -> frozenset[str]:
        return frozenset(name for name, number in self.component.items() if number == component)

    def needs_amounts(self, expr: Expr) -> bool:
        return any(node.op in ("perm", "forperm", "applying") for node in expr.walk())

    def instance(self, resource: Resource, snapshot: str, args: tuple[str, ...]) -> str:
        """A predicate instance as a value, for termination measures."""
        sorts = [SNAP, *(sort for _, sort in resource.binders)]
        name = self.library.function(
            f"instance.{resource.symbol}", sorts, self.theory.sort(PREDICATE_INSTANCE)
        )
        return call(name, snapshot, *args)

    def height(self, instance: str) -> str:
        return call(self.theory.domain_function("$height", (PREDICATE_INSTANCE,)), instance)

    def mark(self, permission: Expr, resource: Resource, sorts: list[str]) -> str:
        """A predicate on snapshots of one quantified permission, and on the arguments of its owner.

        Marked snapshots with the same domain and values are equal. Only those whose owners have equal
        arguments are compared, as no other equality could frame a function.
        """
        if permission not in self._marks:
            mark = self._marks[permission] = self.library.function(
                f"mark{len(self._marks)}", [SNAP, *sorts], "Bool"
            )
            owner = [(f"a{index}", sort) for index, sort in enumerate(sorts)]
            marked = [call(mark, snapshot, *(name for name, _ in owner)) for snapshot in "st"]
            at = tuple(
                call(self.library.function(f"{mark}.differ{index}", (SNAP, SNAP), sort), "s", "t")
                for index, (_, sort) in enumerate(resource.binders)
            )
            values = implication(resource.has("s", at), equal(resource.look("s", at), resource.look("t", at)))
            alike = conjunction((equal(resource.has("s", at), resource.has("t", at)), values))
            law = implication(conjunction(marked), disjunction(("(= s t)", negation(alike))))
            self.library.law([("s", SNAP), ("t", SNAP), *owner], law, " ".join(marked))
        return self._marks[permission]
