"""The objects of a Java library, the role of each parameter, and what a client does with visible fields."""

from __future__ import annotations

from collections.abc import Iterator

from heapwright.clients.assignment import Assignment, Guessed
from heapwright.clients.callbacks import Callbacks
from heapwright.clients.habits import Habits
from heapwright.clients.interface import Interface, parts_of
from heapwright.clients.java.plan import Parameter, Plan
from heapwright.clients.java.supplies import KEYS, Supply
from heapwright.clients.java.surface import is_handed_out
from heapwright.clients.operations import Operations, finish_step
from heapwright.clients.roles import Begun, Group, Held, Made, Number, Operation, Role, Unusable
from heapwright.clients.usage import Does, Origin
from heapwright.forms.commands import Allocate, Command, Load, Store
from heapwright.forms.expressions import FunctionAddress, Global
from heapwright.forms.flow import changeable_globals
from heapwright.forms.program import Function
from heapwright.forms.types import INT, NOTHING, POINTER, Type
from heapwright.frontends.java.declarations import CONSTRUCTOR, Class, JavaType, Method, Variable

#: Of an array, a string or a list that a run is given.
_LONGEST_SEQUENCE = 64


def struct_of(cls: Class) -> Type:
    assert cls.machine.target is not None
    return cls.machine.target


class ClassInterface(Interface):
    """An object is the struct of a class that a client can hold."""

    def __init__(self, plan: Plan) -> None:
        self.plan, linker = plan, plan.linker
        self.methods = {linker.functions[method]: method for method in plan.surface.entries}
        super().__init__(linker.program, Habits(linker.program, linker.null_tests))

    def _find_objects(self) -> None:
        self.functions = list(self.methods)
        self.fronted, self.heads, self.zeroed, self.beginners = set(), set(), set(), {}
        self.objects = set(map(struct_of, self.plan.surface.held))
        self.results = {
            function: next(iter(self.structs_of(self.plan.linker.types.result(method))), None)
            for function, method in self.methods.items()
        }
        self.allocated = {
            each.content for each in self._commands() if isinstance(each, Allocate) and each.content
        }
        stores = [each for each in self._commands() if isinstance(each, Store) and each.position.width]
        self._assigned = {(each.owner or each.address, each.offset) for each in stores}

    def _commands(self) -> Iterator[Command]:
        for function in (self.program.initialiser, *self.program.functions.values()):
            yield from () if function.is_model else function.code

    def structs_of(self, type: JavaType) -> list[Type]:
        """The objects that the library may hand out as this type."""
        surface = self.plan.surface
        return list(dict.fromkeys(struct_of(cls) for cls in surface.classes_of(type) if cls in surface.held))

    def handed_out(self, field: Variable) -> list[Type]:
        """The objects that a client may find in it, and call."""
        return self.structs_of(self.plan.linker.types.of_field(field)) if is_handed_out(field) else []

    def open_fields(self, struct: Type) -> list[Variable]:
        """Those that are not private."""
        classes = (
            cls for cls in self.plan.linker.classes if cls.machine.target is struct and cls.unit.is_users
        )
        fields = (field for cls in classes for field in cls.fields.values())
        return [
            f
            for f in fields
            if f in self.plan.linker.slots and "private" not in f.modifiers and f.type is None
        ]

    def is_left_to_clients(self, field: Variable) -> bool:
        """They can assign it, and the library never does."""
        linker = self.plan.linker
        if not field.modifiers.isdisjoint(("private", "final")) or field.value is not None:
            return False
        place = (
            (linker.globals[field], 0)
            if field.is_static
            else (struct_of(field.owner), linker.slots[field].offset)
        )
        return place not in self._assigned

    def _groups(self) -> list[Group]:
        """All static state is one group, since two fields may lead to one object."""
        linker = self.plan.linker
        changeable = changeable_globals(list(self.program.functions.values()))
        used = set[Global]().union(*self.mentioned.values(), map(linker.variable, self.plan.surface.statics))
        group = tuple(
            each
            for each in self.program.globals
            if each in used and each not in linker.tokens.values()
            if each in changeable or each.content.kind == POINTER
        )
        return [group] if group else []


class MethodAssignment(Assignment):
    """`made` is told the supply behind each role that has one."""

    def __init__(
        self, interface: ClassInterface, callbacks: Callbacks, function: Function, made: dict[Role, Supply]
    ) -> None:
        self._plan, self._method, self._made = interface.plan, interface.methods[function], made
        super().__init__(interface, callbacks, function)
        if (guard := self._plan.surface.guard(self._method)) is not None:
            self.operation.guard = self._plan.linker.functions[guard]
            self.operation.writes |= bool(interface.habits.summary(self.operation.guard).changes)
        self.operation.results = interface.structs_of(self._plan.linker.types.result(self._method))

    def _role(self, type: Type, origin: Origin, slot: Origin | None = None) -> Role:
        assert isinstance(origin.root, int)
        method, linker = self._method, self._plan.linker
        index = origin.root - (not method.is_static)
        if index < 0 and method.name == CONSTRUCTOR:
            tag = linker.tag(method.owner).value if linker.has_tag(method.owner) else 0
            return Begun(type, struct_of(method.owner), tag, is_given_up=True)
        if index < 0 and method.owner.is_enum:
            return _constant_of(method.owner, type, origin)
        if index < 0:
            return self._held(type, origin, self._plan.surface.entries[method].receivers)
        parameter = self._plan.parameters[method][index]
        if parameter.classes:
            return self._object(type, origin, parameter)
        if parameter.supply is not None:
            return self._supplied(type, origin, parameter.supply)
        if parameter.type.cls is not None:
            return _constant_of(parameter.type.cls, type, origin)
        return super()._role(type, origin)

    def _held(self, type: Type, origin: Origin, classes: list[Class]) -> Held:
        linker = self._plan.linker
        is_shared = any(cls.is_concrete and cls not in classes for cls in linker.families[classes[0]])
        role = Held(type, struct_of(classes[0]))
        role.tags = tuple(linker.tag(cls).value for cls in classes) if is_shared else ()
        self._origins[role] = origin
        return role

    def _object(self, type: Type, origin: Origin, parameter: Parameter) -> Held:
        role = self._held(type, origin, parameter.classes)
        if parameter.supply is not None:
            role.substitute = self._supplied(type, origin, parameter.supply)
        is_link = self._method.name == CONSTRUCTOR and role.content is struct_of(self._method.owner)
        role.is_optional = role.substitute is not None or self._may_be_null(origin, True)
        role.is_optional |= is_link and Does.TRUSTS not in self._use(origin).does
        return role

    def _supplied(self, type: Type, origin: Origin, supply: Supply) -> Made:
        inputs = [
            Number(INT, Origin((origin.root, name), (), True), *limits)
            for name, limits in _inputs(supply).items()
        ]
        role = Made(type, FunctionAddress(self._plan.maker(supply).name, NOTHING), inputs)
        role.is_optional = self._may_be_null(origin, supply.kind == "callback")
        role.length = type.target.fields[0] if supply.kind == "array" and type.target else None
        if supply.is_container:
            role.twins = [
                other
                for other, place in self._origins.items()
                if isinstance(other, Made) and self._made[other].type == supply.type
                if place in self._use(origin).compared or origin in self._use(place).compared
            ]
            self._origins[role] = origin
        self._made[role] = supply
        return role

    def _may_be_null(self, origin: Origin, by_field: bool) -> bool:
        """A test of the field that keeps an element looks for an empty place, so that does not count."""
        use = self._use(origin)
        if Does.TESTS in use.does or Does.TRUSTS in use.does:
            return Does.TESTS in use.does
        is_kept = by_field and any(Does.TESTS in self._habits.field(each).does for each in use.flows)
        return Does.DELEGATES in use.does or is_kept

    def _relate(self, role: Held, operation: Operation) -> None:
        """Nothing is freed, so a method owns each argument that it keeps."""
        super()._relate(role, operation)
        is_receiver = not self._method.is_static and role is operation.roles[0]
        is_kept = Does.KEEPS in self._use(self._origins[role]).does
        role.is_linked = (role.is_linked if is_receiver else is_kept) and not role.is_member
        role.is_ended = False
        role.is_replaced &= self._method.is_static


def _constant_of(enum: Class, type: Type, origin: Origin) -> Number:
    return Number(type, origin._replace(is_number=True), 1, len(enum.constants))


def _inputs(supply: Supply) -> dict[str, tuple[int, int]]:
    """The parameters of its maker, each with its limits."""
    if not supply.is_sequence:
        return {"key": (INT.lowest, INT.highest)}
    is_text = any(part.type == "char" for part in supply.parts())
    limits = (-ord("a"), 255 - ord("a")) if is_text else (INT.lowest, INT.highest - 2)
    return {"length": (0, _LONGEST_SEQUENCE)} | dict.fromkeys(KEYS, limits)


class ClassOperations(Operations):
    def __init__(self, interface: ClassInterface) -> None:
        self._interface, self._linker = interface, interface.plan.linker
        self.supplies: dict[Role, Supply] = {}
        self.fields: dict[Operation, Variable] = {}  #: the one that each step reads or writes
        super().__init__(interface, Callbacks(interface, False))
        self.all = [each for each in self.all if each.writes or each.made() or self.is_own(each.function)]

    def is_own(self, function: Function) -> bool:
        """Whether it is code of the file, and so gets a verdict."""
        method = self._interface.methods.get(function)
        if method is None or method.owner.unit is not self._linker.primary:
            return False
        return method.body is not None or (method.name == CONSTRUCTOR and bool(method.owner.initialisers))

    def _assigned(self, function: Function) -> Operation:
        interface = self._interface
        method: Method = interface.methods[function]
        if method in interface.plan.unusable:
            raise Unusable(interface.plan.unusable[method])
        operation = MethodAssignment(interface, self.callbacks, function, self.supplies).operation
        statics = (
            f for f, place in self._linker.globals.items() if place in interface.mentioned[function.name]
        )
        if any(map(interface.is_left_to_clients, statics)) or any(map(self._is_guessed, operation.held())):
            raise Guessed
        return operation

    def _is_guessed(self, role: Held) -> bool:
        """Whether clients link such objects themselves, since the library does not."""
        interface, slots = self._interface, self._linker.slots
        if any(
            slots[field].type.kind == POINTER and interface.is_left_to_clients(field)
            for field in interface.open_fields(role.content)
        ):
            return True
        return any(
            "final" not in field.modifiers and slots[field].type.reaches(part)
            for part in parts_of({role.content})
            if part not in interface.allocated
            for field in interface.open_fields(part)
        )

    def _taken(self) -> dict[Type, Type]:
        interface, pointers = self._interface, super()._taken()
        for cls in interface.plan.surface.held:
            if any(map(interface.handed_out, interface.open_fields(struct_of(cls)))):
                pointers.setdefault(struct_of(cls), cls.machine)
        return pointers

    def _add_own_steps(self, content: Type) -> None:
        """A client reads the visible fields that lead to an object for a call, and sets what none sets."""
        interface, pointer = self._interface, self._pointers[content]
        calls = (each for each in self.all if not each.pattern)
        arguments = (
            role for each in calls for role in each.roles[not interface.methods[each.function].is_static :]
        )
        taken = {role.content for role in arguments if isinstance(role, Held)}
        for field in interface.open_fields(content):
            slot, holder = self._linker.slots[field], Held(pointer, content)
            if self._linker.has_tag(field.owner):
                holder.tags = tuple(
                    self._linker.tag(cls).value for cls in self._linker.instances(field.owner)
                )
            structs = interface.handed_out(field)
            is_link = slot.type.target in taken and slot.type.target and slot.type.target.reaches_itself()
            if is_link or not set(structs).isdisjoint(self._wanted):
                step = self._step(f"{{0}}.{field.name}", slot.type, [holder])
                step.result, step.results = (slot.type.target, []) if is_link else (structs[0], structs)
                value = step.function.register("", slot.type)
                finish_step(step, Load(value, step.function.parameters[0], slot.offset, slot.type), value)
            elif slot.type.kind != POINTER and interface.is_left_to_clients(field):
                enum = self._linker.types.of_field(field).cls
                limits = (0, len(enum.constants)) if enum else (slot.type.lowest, slot.type.highest)
                number = Number(slot.type, Origin(1, (), True), *limits)
                step = self._step(f"{{0}}.{field.name} = {{1}}", NOTHING, [holder, number])
                step.writes, (target, value) = True, step.function.parameters
                finish_step(step, Store(target, slot.offset, slot.type, value), None)
            else:
                continue
            self.fields[step] = field

    def _add_global_accessors(self, group: Group) -> None:
        for field in self._interface.plan.surface.statics:
            variable = self._linker.variable(field)
            structs = self._interface.structs_of(self._linker.types.of_field(field))
            if not set(structs).isdisjoint(self._wanted):
                step = self._step(f"{field.owner.path}.{field.name}", variable.content, [])
                step.result, step.results, step.groups = structs[0], structs, [group]
                value, self.fields[step] = step.function.register("", variable.content), field
                finish_step(step, Load(value, variable, 0, variable.content), value)
