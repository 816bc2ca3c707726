"""All that a client can do: call a public function, or work on a visible field or variable itself."""

from __future__ import annotations

from heapwright.clients.assignment import Assignment, Guessed
from heapwright.clients.callbacks import Callbacks
from heapwright.clients.interface import Interface, is_callback, mask_of_fields, parts_of, struct_at
from heapwright.clients.roles import (
    Begun,
    Group,
    Held,
    Operation,
    Role,
    Unusable,
    members,
)
from heapwright.clients.usage import (
    Does,
    Use,
    field_of,
    mask_of,
)
from heapwright.forms.commands import Bulk, Command, Load, Return, Store
from heapwright.forms.expressions import Constant
from heapwright.forms.program import Function
from heapwright.forms.types import INT, NOTHING, Field, Type
from heapwright.result import Position


class Operations:
    def __init__(self, interface: Interface, callbacks: Callbacks) -> None:
        self.interface = interface
        self.callbacks = callbacks
        self.all: list[Operation] = []
        self.unusable: dict[Function, str] = {}
        self.guessed: list[Function] = []  #: those that take a linked structure which no function builds
        for function in interface.functions:
            try:
                self.all.append(self._assigned(function))
            except Guessed:
                self.guessed.append(function)
            except Unusable as cause:
                self.unusable[function] = str(cause)
        self._pointers = self._taken()
        self._wanted = list(self._pointers)
        for content in self._wanted:
            self._add_own_steps(content)
        for group in interface.groups:
            self._add_global_accessors(group)
        self._set_aside_guessed()
        for operation in self.all:
            operation.restructures |= operation.writes and bool(operation.pattern)
            called = [operation.name, *([operation.guard.name] if operation.guard else [])]
            mentioned = {each for name in called for each in interface.mentioned.get(name, ())}
            operation.groups += [group for group in interface.groups if not mentioned.isdisjoint(group)]

    def _assigned(self, function: Function) -> Operation:
        return Assignment(self.interface, self.callbacks, function).operation

    def _set_aside_guessed(self) -> None:
        """Those that take a linked structure which no sequence of operations can come by."""
        built, count = set[Type](), -1
        while count < len(built):
            count = len(built)
            for operation in self.all:
                given = [role for role in operation.held() if role.content in built]
                if all(role.is_optional or role in given for role in operation.held()):
                    is_source = given or operation.pattern or not operation.held()
                    if is_source or self.interface.habits.summary(operation.function).allocates:
                        built.update(operation.made())
        for operation in self.all.copy():
            parts = parts_of({role.content for role in operation.held()} - built)
            if any(part.reaches_itself() for part in parts):
                self.all.remove(operation)
                self.guessed += [] if operation.pattern else [operation.function]

    def _taken(self) -> dict[Type, Type]:
        """The objects that a client has a use for, each with the type of a pointer to it."""
        pointers: dict[Type, Type] = {}
        for role in (role for each in self.all for role in each.held()):
            pointers.setdefault(role.content, role.type)
        return pointers

    def _add_own_steps(self, content: Type) -> None:
        interface, pointer = self.interface, self._pointers[content]
        if content in interface.zeroed or content in interface.heads:
            step = self._step("memset({0}, 0, sizeof *{0})", NOTHING, [self._begun(pointer, content)])
            size = Constant(content.size, INT)
            finish_step(step, Bulk("fill", [step.function.parameters[0], Constant(0, INT), size]), None)
        takers = (role for each in self.all for role in each.held() if role.is_freed and not role.is_member)
        if content in interface.heads and any(role.content is content.target for role in takers):
            self._add_taking(content)
        for field in members(content) if content.size <= 1024 and content not in interface.fronted else []:
            place = f"{{0}}->{field.name}" if field.name else "*{0}"
            if (node := struct_at(field.type)) in self._wanted and node and self._is_plain(content, field):
                step = self._step(place, field.type, [Held(pointer, content)])
                step.result, value = node, step.function.register("", field.type)
                finish_step(step, Load(value, step.function.parameters[0], field.offset, field.type), value)
            elif is_callback(field.type) and self._is_left_to_clients(content, field):
                origin = field_of(content, field.offset)
                role = self.callbacks.role(field.type, origin, interface.habits.field(origin), Use())
                step = self._step(f"{place} = {{1}}", NOTHING, [Held(pointer, content), role])
                step.writes, (holder, value) = True, step.function.parameters
                finish_step(step, Store(holder, field.offset, field.type, value), None)

    def _add_taking(self, head: Type) -> None:
        """The client takes a whole list out of its variable, in order to give that up."""
        step = self._step(
            "({{ void *first = *{0}; *{0} = 0; first; }})", head, [Held(self._pointers[head], head)]
        )
        [variable], first = step.function.parameters, step.function.register("", head)
        step.result, step.writes = head.target, True
        step.function.code = [
            Load(first, variable, 0, head),
            Store(variable, 0, head, Constant(0, head)),
            Return(first),
        ]
        step.function.code[0].next, step.function.code[1].next = 1, 2

    def _add_global_accessors(self, group: Group) -> None:
        """A client may hold any node of a list that a global heads, since it was once handed each."""
        for variable in group:
            for field in members(variable.content) if variable.content.size <= 256 else []:
                if (node := struct_at(field.type)) in self._wanted and node and node.reaches(node):
                    step = self._step(f"{variable.name}{'.' * bool(field.name)}{field.name}", field.type, [])
                    step.result, value, step.groups = node, step.function.register("", field.type), [group]
                    finish_step(step, Load(value, variable, field.offset, field.type), value)

    def _begun(self, pointer: Type, content: Type) -> Begun:
        return Begun(pointer, content, is_given_up=self.interface.is_ever_freed(content))

    def _is_plain(self, content: Type, field: Field) -> bool:
        """It leads from a container or a node to a node, and shares no bytes with another field."""
        node, mask = field.type.target or field.type, mask_of(field.offset, field.type.size)
        others = [each for each in members(content) if each.name != field.name]
        is_cursor = content in self.interface.beginners.values() and self._is_iterator(content)
        return node.reaches(node) and not mask & mask_of_fields(others) and not is_cursor

    def _is_iterator(self, content: Type) -> bool:
        beginners = (
            each
            for each in self.all
            if any(isinstance(r, Begun) and r.content is content for r in each.roles)
        )
        return all(each.held() for each in beginners)

    def _is_left_to_clients(self, content: Type, field: Field) -> bool:
        """The library calls it, but stores nothing there."""
        slot = field_of(content, field.offset)
        return Does.CALLS in self.interface.habits.field(slot).does and not self.interface.habits.is_set(slot)

    def _step(self, pattern: str, result: Type, roles: list[Role]) -> Operation:
        function = Function(f"<step {len(self.all)}>", Position(""), result)
        function.parameters = [function.register("", role.type) for role in roles]
        self.callbacks.functions[function.name] = function
        self.all.append(Operation(function, roles))
        self.all[-1].pattern = pattern
        return self.all[-1]


def finish_step(step: Operation, command: Command, result: object) -> None:
    command.next = 1
    step.function.code = [command, Return(command.target if result else None)]
    if isinstance(command, Load | Store):
        content = step.held()[0].content if step.held() else NOTHING
        command.owner = content if content.is_aggregate else None
