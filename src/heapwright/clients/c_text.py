"""A client with fixed arguments as C, for a reader and for a reproducer. Nothing here is parsed again."""

from __future__ import annotations

import struct

from heapwright.clients.callbacks import ANSWER
from heapwright.clients.library import Library
from heapwright.clients.listing import Listing, variable_name
from heapwright.clients.roles import Begun, Callback, End, Memory, Number, Record, Rest, Role, Stream, Text
from heapwright.clients.worlds import Step, Variable
from heapwright.forms.commands import Allocate, Call, Free, Load, Store
from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.program import Function, Program
from heapwright.forms.specification import struct_parameters
from heapwright.forms.types import FLOAT, INTEGER, POINTER, VOID, Type
from heapwright.options import Options
from heapwright.reproducers.world import literal
from heapwright.semantics.counterexample import Counterexample
from heapwright.semantics.world import quoted

_OPEN = 'fopen("input", "r+")'
_HELPERS = f"""long long {ANSWER}(void);
static void *client_block(const char *bytes, unsigned long size) {{
    return __builtin_memcpy(malloc(size), bytes, size);
}}
/* A block of no bytes that is not for `free` is the end of another, since a sanitizer would give it one. */
static void *client_bytes(const char *bytes, unsigned long size) {{
    return size ? client_block(bytes, size) : (char *)client_block("", 1) + 1;
}}
static void *client_list_of(int count, ...) {{
    static __builtin_va_list list;
    __builtin_va_start(list, count);
    return list;
}}
#define client_list() client_list_of(0)"""


def _spelt(type: Type) -> str:
    """As a type that any compiler takes for it in a call."""
    return (
        "void *"
        if type.kind == POINTER
        else type.name
        if type.kind != INTEGER
        else f"__typeof__({type.name})"
    )


def _number(value: int, type: Type) -> str:
    if type.kind == FLOAT:
        form = {4: "<f", 8: "<d"}.get(type.size)
        return repr(struct.unpack(form, value.to_bytes(type.size, "little"))[0]) if form else "0"
    if value < -(1 << 31):
        return f"({value + 1}LL - 1)"
    return f"{value}ULL" if value >= 1 << 63 else str(value)


class ClientText(Listing):
    def __init__(self, library: Library, steps: tuple[Step, ...]) -> None:
        super().__init__(steps)
        self._library = library
        self._lines: list[str] = []
        self._variables: list[str] = []
        self._callbacks: dict[str, None] = {}
        for number, step in enumerate(steps):
            self._add(number, step)

    def reproducer(self, program: Program, counterexample: Counterexample, options: Options) -> str:
        from heapwright.reproducers.c import reproducer

        return reproducer(program, counterexample, options, self.program(ANSWER in counterexample.sources))[0]

    def program(self, is_asked: bool) -> str:
        """If some callback `is_asked`, the rest of the reproducer defines what it answers."""
        callbacks = [self._callback(self._library.callbacks.functions[name]) for name in self._callbacks]
        variables = [f"static void *volatile {', *volatile '.join(self._variables)};"] * bool(self._variables)
        body = "".join(f"    {line}\n" for line in self._lines)
        callbacks += [f"long long {ANSWER}(void) {{ return 0; }}"] * (bool(callbacks) and not is_asked)
        return "\n".join([_HELPERS, *callbacks, *variables, f"int main(void) {{\n{body}    return 0;\n}}\n"])

    def _add(self, number: int, step: Step) -> None:
        operation, function, lines = step.operation, step.operation.function, self._lines
        names = [variable_name(Variable(number, index)) for index in range(len(step.outputs))]
        self._variables += [
            name for name, each in zip(names, step.outputs, strict=True) if each.register.type.kind == POINTER
        ]
        places: dict[Role, list[str]] = {}
        for name, output in zip(names, step.outputs, strict=True):
            if output.role is not None and output.field is None:
                places.setdefault(output.role, []).append(name)
        lines += [f"{variable_name(variable)} = 0;" for variable in step.stale]
        values = [self._argument(step, role, places) for role in operation.roles]
        shown = [self._shown(step, role, places) for role in operation.roles]
        if operation.pattern:
            typed = [
                f"(({role.type.name}){value})" if not index else value
                for index, (role, value) in enumerate(zip(operation.roles, values, strict=True))
            ]
            call, told = operation.pattern.format(*typed), operation.pattern.format(*shown)
        else:
            for index, parameter in enumerate(function.parameters):
                if parameter in struct_parameters(function) or (not index and function.result.is_aggregate):
                    values[index] = f"*({parameter.type.name}){values[index]}"
            first = int(function.result.is_aggregate)
            call, told = (
                "".join(f"{place} = " for place in each[:first])
                + f"{function.name}({', '.join(filter(None, each[first:]))})"
                for each in (values, shown)
            )
        if function.result.kind == POINTER:
            is_used = any(Variable(number, 0) in later.arguments.values() for later in self._steps)
            call, told = f"{names[0]} = (void *){call}", f"{names[0]} = " * is_used + told
        lines.append(f"{call};")
        content = step.arguments[operation.content] if operation.content else None
        told += f", reading {quoted(content)}" if isinstance(content, bytes) and content else ""
        self.calls.append(told + (f", in which {step.failed} fails" if step.failed else ""))
        for name, output in zip(names, step.outputs, strict=True):
            if output.field is not None and isinstance(output.role, Record) and output.role in places:
                lines.append(
                    f"{name} = (void *){self._place(output.role, places[output.role][-1], output.field)};"
                )
        lines += [f"(void)*(volatile char *){names[step.dangling]};"] if step.dangling >= 0 else []
        lines += [f"{variable_name(variable)} = 0;" for variable in step.dropped]

    def _place(self, role: Record, block: str, field: str) -> str:
        content = role.content
        if not content.is_aggregate:
            return f"*({_spelt(content)} *){block}"
        return f"(*(__typeof__({content.name}) *){block}){'' if field.startswith('[') else '.'}{field}"

    def _argument(self, step: Step, role: Role, places: dict[Role, list[str]]) -> str:
        argument, lines = step.arguments[role], self._lines
        if isinstance(argument, Variable):
            return variable_name(argument)
        if isinstance(role, Stream) and argument is not None:
            return _OPEN
        if isinstance(role, Rest):
            return "client_list()" if role.is_list else ""
        if argument is None or not isinstance(role, Memory | Callback | End):
            number = _number(argument if isinstance(argument, int) else 0, role.type)
            return number if isinstance(role, Number) else f"(void *){int(number):#x}"
        if isinstance(role, Callback):
            self._callbacks |= (
                {role.address.name: None} if role.address.name in self._library.callbacks.functions else {}
            )
            return f"(void *){role.address.name.rstrip(chr(39))}"
        if isinstance(role, End):
            start = step.operation.roles[role.start]
            content = step.arguments[start]
            return (
                f"(void *)((char *){places[start][-1]} + {len(content)})"
                if isinstance(content, bytes)
                else "0"
            )
        block = places[role][-1]
        if isinstance(argument, tuple):
            lines.append(f"{block} = malloc({len(argument) + 1} * sizeof(char *));")
            lines.append(f"((char **){block})[{len(argument)}] = 0;")
            for index, (name, text) in enumerate(zip(places[role], argument, strict=False)):
                lines.append(
                    f"((char **){block})[{index}] = {name} = client_bytes({literal(text)}, {len(text) + 1});"
                )
        elif isinstance(argument, bytes):
            maker = "client_block" if role.is_given_up else "client_bytes"
            lines.append(f"{block} = {maker}({literal(argument)}, {len(argument) + isinstance(role, Text)});")
        elif isinstance(role, Record | Begun):
            fields = (
                [(field, self._argument(step, inner, places)) for field, inner in role.fields]
                if isinstance(role, Record)
                else []
            )
            listed = {field.offset for field, _ in fields}
            fields += (
                [(field, "0") for field in role.outputs if field.offset not in listed]
                if isinstance(role, Record)
                else []
            )
            lines.append(f"{block} = malloc({role.content.size});")
            if isinstance(role, Record):
                lines += [f"{self._place(role, block, field.name)} = {value};" for field, value in fields]
        return block

    def _shown(self, step: Step, role: Role, places: dict[Role, list[str]]) -> str:
        argument = step.arguments[role]
        if argument is None:
            return "NULL"
        if isinstance(argument, Variable):
            return variable_name(argument)
        if isinstance(argument, bytes):
            return quoted(argument)
        if isinstance(role, Stream | Rest):
            return _OPEN if isinstance(role, Stream) else "no arguments" * role.is_list
        if isinstance(argument, tuple):
            return "{" + ", ".join(quoted(text) for text in argument) + "}"
        if isinstance(role, Callback):
            return role.hook
        if isinstance(role, Record):
            outputs = [
                Variable(len(self.calls), n)
                for n, o in enumerate(step.outputs)
                if o.role is role and o.content
            ]
            fields = [
                f"{f'.{field.name} = ' * bool(field.name)}{self._shown(step, inner, places)}"
                for field, inner in role.fields
            ]
            return (
                f"&{variable_name(outputs[0])}" if outputs and not fields else "&{" + ", ".join(fields) + "}"
            )
        if isinstance(role, Begun | End):
            return places[role][-1] if role in places else "the end"
        return _number(argument, role.type) if isinstance(role, Number) else f"{argument:#x}"

    def _callback(self, function: Function) -> str:
        """It does what the commands of the heap program do."""
        names = {parameter: f"a{index}" for index, parameter in enumerate(function.parameters)}
        head = ", ".join(f"{_spelt(parameter.type)} {name}" for parameter, name in names.items()) or "void"
        result, lines = function.result, []
        is_answered = result.kind != VOID and not result.is_aggregate
        for command in function.code:
            if isinstance(command, Load | Store):
                pointer = names[command.address]  # type: ignore[index]
                place = (
                    f"*(volatile {_spelt(command.type)} *){pointer}"
                    if command.type.kind != POINTER
                    else f"*(void **){pointer}"
                )
                value = f" = ({_spelt(command.type)}){ANSWER}()" if isinstance(command, Store) else ""
                lines.append(f"if ({pointer}) (void)({place}{value});")
            elif isinstance(command, Free):
                lines.append(f"free({names[command.pointer]});")  # type: ignore[index]
            elif isinstance(command, Call) and isinstance(command.callee, FunctionAddress):
                lines.append(
                    "return " * is_answered
                    + f"{command.callee.name.rstrip(chr(39))}({', '.join(names.values())});"
                )
                is_answered = False
            elif isinstance(command, Allocate):
                numbers = [name for parameter, name in names.items() if parameter.type.kind == INTEGER] or [
                    "0"
                ]
                lines.append(
                    f"return calloc({', '.join(numbers)});"
                    if command.zeroed
                    else f"return malloc({numbers[-1]});"
                )
                is_answered = False
        lines += [f"return ({_spelt(result)}){ANSWER}();"] * is_answered
        return f"static {_spelt(result)} {function.name}({head}) {{ {' '.join(lines)} }}"
