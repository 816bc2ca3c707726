"""The SMT symbols for a program's resources."""

from __future__ import annotations

from heapwright.deductive.assertions import wand_shape
from heapwright.deductive.signature import ProgramSignature
from heapwright.deductive.symbols import symbol
from heapwright.deductive.triggers import Triggers, permission_triggers
from heapwright.engines.symex.snapshots import SNAP, Resource, declare_snapshots
from heapwright.forms.viper import PREDICATE_INSTANCE, REF, Expr, Program, Type
from heapwright.forms.viper_text import show
from heapwright.smt.terms import call, conjunction, disjunction, equal, implication, negation


class Signature(ProgramSignature):
    def __init__(self, program: Program) -> None:
        super().__init__(program, SNAP)
        declare_snapshots(self.library)
        for name, function in program.functions.items():
            self.declare(function, [SNAP] * self.functions[name].reads_heap)
        self.theory.add_axioms()
        self._resources: dict[str, Resource] = {}
        self._wands: dict[Expr, tuple[Resource, tuple[Expr, ...]]] = {}
        self._triggers: dict[Expr, Triggers] = {}
        self._marks: dict[Expr, str] = {}

    def hint(self, name: str) -> str:
        return "v" + symbol(name)

    def resource(self, expr: Expr) -> tuple[Resource, tuple[Expr, ...]]:
        """The resource of a field, predicate or wand, and the expressions that give its arguments."""
        if expr.op != "wand":
            return self.named(expr.name), expr.args
        if expr not in self._wands:
            shape, holes = wand_shape(expr, self.functions.reading_heap)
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
