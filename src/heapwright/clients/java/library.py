"""A Java file as a library."""

from __future__ import annotations

from heapwright.clients import worlds
from heapwright.clients.java.listing import JavaListing
from heapwright.clients.java.operations import ClassInterface, ClassOperations
from heapwright.clients.java.plan import Plan
from heapwright.clients.java.surface import is_handed_out, is_visible
from heapwright.clients.library import ANY_ARGUMENTS, Library
from heapwright.clients.listing import Listing
from heapwright.clients.ownership import Outcome
from heapwright.clients.roles import Held, Made, Number, Operation, Role
from heapwright.clients.worlds import Step
from heapwright.forms.commands import Branch, Call, Command
from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.flow import call_graph, reachable_functions
from heapwright.forms.program import Function
from heapwright.forms.specification import parameter_names
from heapwright.forms.types import Field
from heapwright.frontends.java.declarations import JavaType, Method, Variable

_OF_ANY_OBJECT = ("compareTo", "equals", "hashCode", "toString")
_NATURES = {
    "box": "a boxed number",
    "element": "any object of the client's",
    "callback": "a callback",
    "string": "any string",
    "array": "an array of any length",
    "list": "a list of any length",
}


class JavaLibrary(Library):
    arrow = "."

    def __init__(self, plan: Plan) -> None:
        self._plan, self._interface = plan, ClassInterface(plan)
        self._found = ClassOperations(self._interface)
        super().__init__(self._found)
        slots = plan.linker.slots.items()
        self._nameable = [
            slot for key, slot in slots if isinstance(key, Variable) and key.owner.unit.is_users
        ]
        self._of_any_object = {
            function.name
            for method, function in plan.linker.functions.items()
            if method.owner.unit.is_model and method.name in _OF_ANY_OBJECT
        }
        entries = self._interface.functions
        for function in self.program.functions.values():
            function.is_static = function not in entries
        self.own = sorted(filter(self._found.is_own, entries), key=lambda function: function.position)
        # The proofs do not cover the objects that such a method builds, so they must name it.
        self.unusable |= dict.fromkeys(self.guessed, "clients link its objects themselves")

    def without_client(self, mains: list[Method]) -> list[Method]:
        """The methods of the classes that a client can name, whose objects it does not come by."""
        graph, linker = call_graph(self.program), self._plan.linker
        entries = [function.name for function in self._interface.functions if function not in self.guessed]
        reached = set(entries).union(*(reachable_functions(graph, name) for name in entries))
        covered = {method for method, function in linker.functions.items() if function.name in reached}
        classes = (cls for cls in self._plan.surface.named if cls.unit is linker.primary)
        visible = (m for cls in classes for m in cls.methods if m.body and "private" not in m.modifiers)
        guessed = [self._interface.methods[function] for function in self.guessed if function in self.own]
        return guessed + [method for method in visible if method not in covered and method not in mains]

    def uncalled(self, mains: list[Method]) -> list[str]:
        """Those of them that are no entries, so that no proof names them."""
        methods = (m for m in self.without_client(mains) if m not in self._plan.surface.entries)
        return sorted({self._plan.linker.name(method) for method in methods})

    def can_name(self, field: Field) -> bool:
        return field.name == "length" or any(field is slot for slot in self._nameable)

    def must_be_reached(self, command: Command) -> bool:
        """A run compares elements by other tests than a proof does, and no element is a string or a box."""
        if isinstance(command, Call) and isinstance(command.callee, FunctionAddress):
            return command.callee.name not in self._of_any_object
        return not isinstance(command, Branch)

    def listing(self, steps: tuple[Step, ...]) -> Listing:
        return JavaListing(self._interface, self._found, steps)

    def variable_name(self, variable: worlds.Variable) -> str:
        return super().variable_name(worlds.Variable(variable.step, 0))

    def contract(self, operation: Operation, requires: str, outcomes: list[Outcome]) -> list[str]:
        pairs = zip(parameter_names(operation.function), operation.roles, strict=True)
        facts = [f"`{name}` is {nature}" for name, role in pairs if (nature := self._nature(role))]
        return (facts or [ANY_ARGUMENTS]) + [f"/*@ requires client: {requires}; */"] * bool(requires)

    def _nature(self, role: Role) -> str:
        if isinstance(role, Held):
            other = f", or {self._nature(role.substitute)}" if role.substitute else _nullness(role)
            return f"a `{role.content}` in any state that calls can build{other}"
        return _NATURES[self._found.supplies[role].kind] + _nullness(role) if isinstance(role, Made) else ""

    def assumptions(self, proved: list[Operation]) -> dict[str, bool]:
        roles = [role for each in self.operations for role in each.all_roles()]
        supplies = self._found.supplies
        parts = [part for role in roles if isinstance(role, Made) for part in supplies[role].parts()]
        kinds = {part.kind for part in parts}
        methods = [self._interface.methods[each.function] for each in self.operations if not each.pattern]
        types, held = self._plan.linker.types, [role for role in roles if isinstance(role, Held)]
        return {
            "each client is legitimate: it passes null only where the code tests for it, assigns no field "
            "that the class assigns, and overrides no method": True,
            "no client uses an object that points into another, such as an iterator, after a call has "
            "changed that other": len(self._interface.objects) > 1
            or any(each.result for each in self.operations),
            "a `throw` in the class refuses the call, and the client then stops using the object": any(
                map(self._refuses, self.program.functions.values())
            ),
            "the methods of a client's elements and callbacks give any answer but null, and leave the "
            "class's objects alone, then and later": not kinds.isdisjoint(("element", "callback")),
            "an array or a collection of the client's holds no null, and a collection is a list; the client "
            "changes neither it nor what it holds later": not kinds.isdisjoint(("array", "list")),
            "an array or a collection of the client's holds no array or collection twice": any(
                part.item is not None and part.item.is_container for part in parts
            ),
            "a client passes no null for an enum": any(
                type.cls is not None and type.cls.is_enum
                for method in methods
                for type in types.parameters(method)
            ),
            "a client calls an iterator's `next` only when `hasNext` has just returned true": any(
                each.guard for each in self.operations
            ),
            "a client stops using an object that another has kept": any(role.is_linked for role in held),
            "two arguments are two objects, unless the code compares them": any(
                sum(not isinstance(role, Number | Made) for role in each.roles) > 1
                or sum(role in supplies and supplies[role].is_container for role in each.roles) > 1
                for each in proved
            ),
            "a client only reads a returned array, collection or object of another file, and what "
            "it holds": any(self._is_foreign(types.result(method)) for method in methods),
            "a client only reads an array, a collection or an object that it finds in a visible field, "
            "unless the field is static or `public final` and the object of this file": self._shows_parts(),
            "no array has more than 2^29 bytes, and no structure more nodes": any(
                self.interface.habits.summary(each.function).allocates for each in self.operations
            )
            or not kinds.isdisjoint(("array", "list", "string")),
        } | dict.fromkeys(self.program.assumptions, True)

    def _shows_parts(self) -> bool:
        """Whether a visible field holds something that a client could change, and that no step changes."""
        types, surface = self._plan.linker.types, self._plan.surface
        classes = {base for cls in (*surface.named, *surface.held) for base in types.ancestors(cls)}
        fields = (f for cls in classes if cls.unit.is_users and is_visible(cls) for f in cls.fields.values())
        return any(
            self._is_foreign(types.of_field(field))
            or not (field.is_static or is_handed_out(field) or not surface.classes_of(types.of_field(field)))
            for field in fields
            if "private" not in field.modifiers
        )

    def _refuses(self, function: Function) -> bool:
        refusals = self._plan.linker.refusals
        return any(each.position in refusals for each in function.code)

    def _is_foreign(self, type: JavaType) -> bool:
        types = self._plan.linker.types
        is_value = type.variable or type.cls is types.string or types.unboxed(type) is not type
        is_own = type.cls is not None and (type.cls.is_enum or type.cls in self._plan.surface.held)
        return type.is_reference and not (is_value or is_own)


def _nullness(role: Role) -> str:
    return ", or null" if role.is_optional else ", never null"
