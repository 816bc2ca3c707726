"""What runs around `main`: its arguments, constructors, and at the end `atexit` handlers and destructors."""

from __future__ import annotations

from heapwright.forms.commands import ALLOCA, Allocate, Assign, Call, Input, Release, Return, Unmodelled
from heapwright.forms.expressions import Constant, FunctionAddress
from heapwright.forms.program import Function
from heapwright.forms.types import BOOL, INT, INTEGER, NOTHING, POINTER, Type
from heapwright.frontends.builder import is_true
from heapwright.frontends.c import attributes, clang, tree
from heapwright.frontends.c.functions import FunctionLowering
from heapwright.frontends.c.linker import Linker
from heapwright.frontends.c.places import Place
from heapwright.frontends.c.rewriting import doubt_before, insert_before
from heapwright.frontends.c.statements import StatementLowering
from heapwright.frontends.c.symbols import Definition
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.unit import Unit
from heapwright.records import NamedTuple

_NO_PRIORITY = 65535
_ARGUMENTS = ("__heapwright_argc", "__heapwright_argv", "__heapwright_envp")
_EXIT_HANDLERS = "__run_exit_handlers"


def take_arguments(lowering: FunctionLowering, nodes: list[Node]) -> None:
    """An entry with the signature of `main` gets a command line. Other parameters are not modelled."""
    parameters, position = lowering.function.parameters, lowering.function.position
    mentioned = {clang.referenced(node.cursor).declaration for node in nodes if node.kind == tree.NAME}
    used = [cursor.declaration in mentioned for cursor in clang.parameters(nodes[0].cursor)]
    is_like_main = len(used) == len(parameters) and _is_like_main([each.type for each in parameters])
    for index, register in enumerate(parameters):
        is_needed = is_like_main and (used[index] or (index == 0 and any(used[1:2])))
        if is_needed and (model := lowering.linker.model(_ARGUMENTS[index])):
            callee = lowering.linker.address(_ARGUMENTS[index], model)
            lowering.emit(Call(register, callee, [parameters[0]] if index == 1 else []), position)
        else:
            lowering.emit(Input(register, ""), position)


def _is_like_main(types: list[Type]) -> bool:
    def is_vector(type: Type) -> bool:
        text = type.target or NOTHING
        return type.kind == text.kind == POINTER and (text.target or NOTHING).size == 1

    is_counted = 0 < len(types) <= len(_ARGUMENTS) and types[0].kind == INTEGER and types[0].size == INT.size
    return is_counted and all(map(is_vector, types[1:]))


class _Hook(NamedTuple):
    priority: int
    definition: Definition
    address: FunctionAddress


class Lifetime:
    def __init__(self, linker: Linker, start: StatementLowering, has_entry: bool) -> None:
        self._linker = linker
        self._start = start
        self._has_entry = has_entry
        self._hooks: dict[str, dict[Unit, list[_Hook]]] = {"constructor": {}, "destructor": {}}
        self._handlers: FunctionAddress | None = None

    def link(self) -> None:
        """Links whatever now turns out to run without a call. That may make more functions pending."""
        linker = self._linker
        may_end = self._has_entry or bool(linker.exits)
        for unit in linker.resolver.units:
            if unit in linker.used or linker.is_whole:
                for kind in ("constructor", "destructor") if may_end else ("constructor",):
                    if unit not in self._hooks[kind]:
                        self._hooks[kind][unit] = self._hooks_in(unit, kind)
        if may_end and "atexit.c" in linker.models.units and (model := linker.model(_EXIT_HANDLERS)):
            self._handlers = linker.address(_EXIT_HANDLERS, model)

    def _hooks_in(self, unit: Unit, kind: str) -> list[_Hook]:
        symbols, hooks = self._linker.resolver.symbols(unit), []
        if gap := symbols.gap_at_start:
            self._start.end(Unmodelled(gap.reason), gap.position)
        for cursor, attribute in symbols.marked(kind):
            found, position = self._linker.resolver.resolve(unit, cursor), unit.name_position(cursor)
            priority = attributes.number(attribute.text, unit) if attribute.arguments else _NO_PRIORITY
            if found.problem or found.definition is None or priority is None:
                self._start.end(
                    Unmodelled(found.problem or f"this {kind}'s priority is not modelled"), position
                )
            else:
                address = self._linker.address(found.definition.name, found.definition)
                hooks.append(_Hook(priority, found.definition, address))
        return hooks

    def _in_order(self, kind: str) -> list[_Hook]:
        by_unit = self._hooks[kind]
        hooks = [hook for unit in self._linker.resolver.units for hook in by_unit.get(unit, ())]
        tied = [hook for hook in hooks if sum(other.priority == hook.priority for other in hooks) > 1]
        if tied:
            files = list(dict.fromkeys(hook.definition.unit.path for hook in tied))
            order = "the order" if kind == "constructor" else "the reverse order"
            linking = f", with the files linked as {' '.join(files)}" if len(files) > 1 else ""
            self._linker.assume(f"{kind}s of one priority run in {order} of their definitions{linking}")
        return sorted(hooks, key=lambda hook: hook.priority)

    def finish(self) -> None:
        """Called when nothing is pending."""
        _call_all(self._start, self._in_order("constructor"))
        destructors = self._in_order("destructor")[::-1]
        if destructors or self._handlers:
            ending = self._ending(destructors)
            for function, stop in self._linker.exits:
                if stop in function.code:
                    insert_before(function, function.code.index(stop), Call(None, ending, []))
            for pending in self._linker.linked:
                if pending.is_entry:
                    _end_after(pending.function, ending)

    def _ending(self, destructors: list[_Hook]) -> FunctionAddress:
        """The one function that runs when the program ends."""
        linker = self._linker
        position = linker.program.functions[(self._handlers or destructors[0].address).name].position
        function = linker.program.functions["the end of the program"] = Function(
            "the end of the program", position, NOTHING
        )
        function.is_public, function.is_model = False, True
        lowering = StatementLowering(function, linker, linker.primary, False)
        if self._handlers is not None:
            lowering.emit(Call(None, self._handlers, []), position)
        if destructors and linker.exits:
            node, has_begun = Node(destructors[0].definition.cursor), Place(BOOL, linker.anonymous(BOOL))
            again = Unmodelled("a call of `exit` from a destructor is not modelled")
            lowering.guard(is_true(lowering.read(has_begun, node)), again, position)  # type: ignore[arg-type]
            lowering.write(has_begun, Constant(1, BOOL), node)
        _call_all(lowering, destructors)
        return FunctionAddress(function.name, linker.types.pointer_to(NOTHING))


def _call_all(lowering: StatementLowering, hooks: list[_Hook]) -> None:
    for hook in hooks:
        unit, cursor = hook.definition
        lowering.emit(Call(None, hook.address, []), unit.name_position(cursor))
    lowering.end(Return(None), lowering.function.position)
    lowering.finish()


def _end_after(entry: Function, ending: FunctionAddress) -> None:
    """The entry's variables are dead by then."""
    variables = [register for register in entry.registers if register.name or register.in_memory]
    has_alloca = any(isinstance(c, Allocate) and c.storage == ALLOCA for c in entry.code)
    for index, command in enumerate(entry.code.copy()):
        if isinstance(command, Return):
            if command.value is not None and not isinstance(command.value, Constant):
                result = entry.register("", command.value.type)
                index, command.value = insert_before(entry, index, Assign(result, command.value)), result
            if variables:
                index = insert_before(entry, index, Release(variables))
            if has_alloca:
                index = doubt_before(
                    entry, index, "`alloca` in a `main` that other code follows is not modelled"
                )
            insert_before(entry, index, Call(None, ending, []))
