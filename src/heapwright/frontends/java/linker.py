"""The program under construction: the layout of objects, and the function or global of each member.

Classes that are related by inheritance are a family, and share one struct with the fields of them all. So
every engine sees cells of one type and size. A family of several classes keeps the class in a tag.
"""

from __future__ import annotations

from collections import Counter, deque
from itertools import islice
from typing import NamedTuple

from heapwright.forms.expressions import Constant, Global
from heapwright.forms.flow import recursive_functions
from heapwright.forms.program import Checks, Function, Program
from heapwright.forms.types import BOOL, INT, NOTHING, Field, Type
from heapwright.frontends.java.constants import Constants
from heapwright.frontends.java.declarations import (
    CONSTRUCTOR,
    POINTER_SIZE,
    Class,
    Method,
    Variable,
    pointer_to,
)
from heapwright.frontends.java.members import Members
from heapwright.options import Options
from heapwright.result import Position

TAG = Field("class", 0, INT)


class Demands:
    """What lowering has found that objects must hold. When it grows, the program is lowered again."""

    def __init__(self) -> None:
        self.tags = False  #: a tag in every object
        self.outers: set[Class] = set()  #: the inner classes that use the object around them
        self.makes_values = False  #: whether a string or a box may be passed for an `Object`
        self.compares_objects = False
        self.texts = False  #: whether the characters of a string are read
        self.lengths = False  #: whether the length of a `StringBuilder` is
        self.pollutes = False  #: whether a cast is unchecked
        self.lends_arrays = False  #: whether an array of some class is passed for one of a type variable
        self.narrows = False  #: whether a type argument is relied on
        self.fakes_arrays = False  #: whether an array of `Object` may pose as one of a type variable
        self.constructs_boxes = False  #: with `new`, which shares none
        self.nests_collections = False  #: whether one may hold another or a record, so printing may not end
        self.hides_arrays = False  #: whether an array may be passed for an `Object`
        self.widened: set[Class] = set()  #: those whose objects are passed for a type of the library
        self.exits = False  #: whether a call may end the run without a fault
        self.skips_code = False  #: whether code is left out because a fault is certain to follow it
        self.initialisers_fail = False  #: whether a run goes on after a class's initialisation has thrown
        self.awaits_overflow = False  #: whether a `catch` names `StackOverflowError`
        self.overflows = False  #: whether it does, and some method is recursive

    def summary(self, types: Members) -> tuple[object, ...]:
        self.tags |= self.makes_values and self.compares_objects
        self.tags |= self.narrows and (self.pollutes or types.has_raw_types)
        return (
            *(self.tags, self.tags and (self.pollutes or types.has_raw_types), self.texts),
            *(self.makes_values and self.compares_objects, self.constructs_boxes, self.nests_collections),
            *(self.lends_arrays, self.fakes_arrays, self.exits and self.skips_code, self.initialisers_fail),
            *(self.lengths, self.overflows, self.hides_arrays, len(self.outers), len(types.loader.classes)),
        )


class Clients(NamedTuple):
    """How a library is lowered for its clients."""

    element: Class | None = None  #: the class of the objects that they supply; see `elements`
    excluded: tuple[Class, ...] = ()  #: those that have a token of their own
    refusers: frozenset[Class] = frozenset()  #: in which a `throw` refuses the call, and is no fault
    narrowed: frozenset[Class] = frozenset()  #: the interfaces for which one class stands for all others


class Linker:
    def __init__(
        self,
        constants: Constants,
        demands: Demands,
        options: Options,
        main: Method | None,
        clients: Clients | None = None,
    ) -> None:
        self.clients = clients
        self.constants = constants
        self.types = types = constants.types
        self.demands = demands
        self.options = options
        self.main = main
        self.classes = list(types.loader.classes)
        self.primary = types.loader.primary
        start = Function("initialisation", Position(self.primary.path, 1, 1), NOTHING)
        self.program = Program(self.primary.path, "java", POINTER_SIZE, start)
        self.program.checks = Checks(leaks=False, termination=options.check_termination)
        has_annotations = any(unit.annotations for unit in types.loader.units.values())
        #: Whether a run may begin with objects that the program did not make.
        self.is_open = main is None or has_annotations or bool(options.function)
        self.annotated: set[str] = set()  #: the words in annotations
        self.functions: dict[Method, Function] = {}
        self.guarded: dict[tuple[Method, frozenset[Class]], Function] = {}  #: by what is caught around them
        self.pending: deque[tuple[Method, frozenset[Class]]] = deque()
        self.globals: dict[Variable, Global] = {}
        self.runs_code: dict[Class, bool] = {}  #: when it is initialised
        self.eager: list[Class] = []  #: those that are initialised before the run
        self.lazy: dict[tuple[Class, frozenset[Class]], Function] = {}  #: by what is caught around them
        self._flags: dict[tuple[Class, str], Global] = {}
        #: By function, or by class for an eager initialiser: the globals written and the functions called.
        self.effects: dict[Function | Class, set[Global | Function]] = {}
        self.slots: dict[Variable | Class, Field] = {}  #: an inner class's is for the object around it
        self.families: dict[Class, list[Class]] = {}
        self._uses = Counter(m.name for cls in self.classes if cls.unit is self.primary for m in cls.methods)
        self._overriding: dict[tuple[str, ...], list[Class]] = {}
        self._namesakes = Counter(cls.name for cls in self.classes)
        self._statics = Counter(f.name for cls in self.classes for f in cls.fields.values() if f.is_static)
        self._instances: dict[Class, list[Class]] = {}
        self._called_main: Method | None = None
        self.refusals: set[Position] = set()  #: the `throw` statements that are no faults
        self.null_tests: set[Position] = set()  #: the comparisons with `null`, other than in an `assert`
        self._group()
        for cls in self.classes:
            if self.families[cls][0] is cls and not cls.is_enum:
                self._lay_out(self.families[cls])
        self.tokens: dict[Class | None, Global] = {}  #: by the class that each excludes
        if clients and clients.element and (struct := clients.element.machine.target):
            for excluded in (None, *clients.excluded):
                name = f"no {excluded.name}" if excluded else "any element"
                self.tokens[excluded] = self._global(name, struct)

    def assume(self, assumption: str) -> None:
        if assumption not in self.program.assumptions:
            self.program.assumptions.append(assumption)

    # Objects

    def _group(self) -> None:
        self.families = {cls: [cls] for cls in self.classes}
        for cls in self.classes:
            for base in self.types.ancestors(cls) if not cls.is_enum else ():
                if base.unit.is_model and "final" in base.modifiers and not cls.unit.is_model:
                    cls.obstacle = f"`{cls.name}`, a subclass of the library's `{base.name}`,"
                if self.types.heads_family(base) and self.families[base] is not self.families[cls]:
                    joining = self.families[cls]
                    self.families[base] += joining
                    self.families.update(dict.fromkeys(joining, self.families[base]))
                if cls.is_concrete:
                    self._instances.setdefault(base, []).append(cls)

    def _lay_out(self, family: list[Class]) -> None:
        struct = family[0].machine.target
        assert struct is not None
        struct.fields = [TAG] * self.has_tag(family[0])
        end = TAG.type.size * len(struct.fields)
        taken = {field.name for field in struct.fields}
        for cls in family:
            cls.machine.target = struct
            slots: list[tuple[Variable | Class, str, Type]] = [
                (f, f.name, self.types.of_field(f).machine) for f in cls.fields.values() if not f.is_static
            ]
            is_builder = cls.unit.is_model and cls.name == "StringBuilder"
            if (cls is self.types.string and not self.demands.texts) or (
                is_builder and not self.demands.lengths
            ):
                slots = []
            if cls in self.demands.outers and cls.outer is not None:
                slots.append((cls, f"{cls.outer.name}.this", cls.outer.machine))
            for key, name, type in slots:
                end += -end % max(type.size, 1)
                self.slots[key] = Field(f"{cls.name}.{name}" if name in taken else name, end, type)
                taken.add(name)
                struct.fields.append(self.slots[key])
                end += type.size
        struct.size = max(end + -end % POINTER_SIZE, POINTER_SIZE)

    def has_tag(self, cls: Class) -> bool:
        concrete = (other for other in self.families.get(cls, ()) if other.is_concrete)
        return self.demands.tags or len(list(islice(concrete, 2))) > 1

    def tag(self, cls: Class) -> Constant:
        return Constant(self.types.loader.numbers[cls], INT)

    def instances(self, cls: Class) -> list[Class]:
        """The classes that an object of this type may have."""
        return self._instances.get(cls, [])

    def overriding(self, *names: str) -> list[Class]:
        """The user's classes that have their own version of one of these methods."""
        if names not in self._overriding:
            own = (cls for cls in self.classes if cls.unit.is_users)
            self._overriding[names] = [cls for cls in own if any(m.name in names for m in cls.methods)]
        return self._overriding[names]

    # Members

    def function(self, method: Method) -> Function:
        if method not in self.functions:
            owner = method.owner
            function = Function(self.name(method), _position(method), self.types.result(method).machine)
            function.is_model = not owner.unit.is_users
            is_hidden = "private" in method.modifiers or any(
                cls.is_anonymous or "private" in cls.modifiers for cls in owner.enclosing()
            )
            function.is_public = owner.unit is self.primary and method.node is not None and not is_hidden
            self.functions[method] = self.program.functions[function.name] = function
            self.pending.append((method, frozenset()))
        return self.functions[method]

    def main_when_called(self, main: Method) -> Method:
        """The entry makes its own arguments, so a call of it runs a copy that takes them."""
        if self._called_main is None:
            self._called_main = Method(main.owner, main.name, main.node)
            self.function(self._called_main).is_public = False
        return self._called_main

    def function_under(self, method: Method, caught: frozenset[Class]) -> Function:
        """The method as it runs where these classes are caught."""
        if not caught:
            return self.function(method)
        if (method, caught) not in self.guarded:
            if self.is_open:
                self.function(method)  # Its annotations are checked there.
            function = self._hidden(
                self.name(method), _position(method), self.types.result(method).machine, caught
            )
            function.is_model = not method.owner.unit.is_users
            self.guarded[method, caught] = function
            self.pending.append((method, caught))
        return self.guarded[method, caught]

    def mark_caught_overflows(self) -> None:
        """The code throws a `StackOverflowError` that is caught by name. Of any other, the search is told."""
        recursive = recursive_functions(self.program) if self.guarded else set()
        self.demands.overflows = self.demands.awaits_overflow and bool(recursive)
        for (_, caught), function in self.guarded.items():
            names = {cls.name for cls in caught if cls.unit.is_model}
            is_caught = not names.isdisjoint(("Throwable", "Error")) and "StackOverflowError" not in names
            function.catches_overflow = is_caught and function.name in recursive

    def _hidden(self, name: str, position: Position, result: Type, caught: frozenset[Class]) -> Function:
        """A new function that the user does not call."""
        if caught:
            name += f"[catching {'|'.join(sorted(cls.path for cls in caught))}]"
        while name in self.program.functions:
            name += "$"
        function = self.program.functions[name] = Function(name, position, result)
        function.is_public = False
        return function

    def name(self, method: Method) -> str:
        """As short as tells it apart: `push`, `Stack.push` or `Stack.push(int)`; `Stack.new` constructs."""
        owner = method.owner
        is_plain = method.name not in (CONSTRUCTOR, "main") and self._uses[method.name] == 1
        if method is self.main or (is_plain and owner.unit is self.primary):
            return method.name
        is_unique = not owner.is_anonymous and self._namesakes[owner.name] == 1
        name = f"{owner.name if is_unique else owner.path}.{method.name}"
        if len(owner.named(method.name)) > 1:
            name += f"({','.join(map(repr, self.types.parameters(method)))})"
        while name in self.program.functions and self.program.functions[name] is not self.functions.get(
            method
        ):
            name += "$"
        return name

    def variable(self, field: Variable) -> Global:
        if field not in self.globals:
            name = field.name if self._statics[field.name] == 1 else f"{field.owner.name}_{field.name}"
            self.globals[field] = self._global(name, self.types.of_field(field).machine)
        return self.globals[field]

    def foreign_write(self, cls: Class) -> Variable | None:
        """A static field of another class that the eager initialisation of this one may write."""
        reached = list(self.effects.get(cls, ()))
        for each in reached:
            if isinstance(each, Function):
                reached += self.effects.get(each, set()).difference(reached)
        return next((f for f, place in self.globals.items() if place in reached and f.owner is not cls), None)

    def _global(self, name: str, type: Type) -> Global:
        self.program.globals.append(Global(len(self.program.globals), name, pointer_to(type, name), type))
        return self.program.globals[-1]

    def flag(self, cls: Class, meaning: str) -> Global:
        if (cls, meaning) not in self._flags:
            self._flags[cls, meaning] = self._global(f"{cls.path} {meaning}", BOOL)
        return self._flags[cls, meaning]

    def initialiser(self, cls: Class, caught: frozenset[Class]) -> Function:
        if (cls, caught) not in self.lazy:
            assert cls.node is not None
            self.lazy[cls, caught] = self._hidden(
                f"{cls.path}.static", cls.unit.at(cls.node), NOTHING, caught
            )
        return self.lazy[cls, caught]


def _position(method: Method) -> Position:
    node = method.node or method.owner.node
    assert node is not None
    return method.owner.unit.at(node.child_by_field_name("name") or node)
