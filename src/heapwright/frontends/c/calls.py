"""Lowers calls. A function of the C library is a command, a model in `libc/models.c`, or not modelled."""

from __future__ import annotations

import re
from collections.abc import Callable

from heapwright.forms.commands import ALLOCA, HEAP, Allocate, Bulk, Call, Fail, Free, Input, Stop, Unmodelled
from heapwright.forms.expressions import (
    Binary,
    Choice,
    Constant,
    Expression,
    FunctionAddress,
    Overflows,
    Register,
)
from heapwright.forms.types import ARRAY, FLOAT, INT, NOTHING, UNION, VOID, Type
from heapwright.frontends.builder import Label, binary, cast
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.expressions import STREAMS
from heapwright.frontends.c.initialisers import InitialiserLowering
from heapwright.frontends.c.linker import Definition
from heapwright.frontends.c.places import NO_VALUE, Place
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.types import find_field

_STOPS = {"abort": "abort", "trap": "abort", "exit": "exit", "_exit": "exit", "_Exit": "exit"}
_ASSERTS = ("__assert_fail", "__assert", "__assert_rtn", "__assert_func")
_BULK = {"memcpy": "copy", "memmove": "move", "memset": "fill"}
_FORMAT_INDEX = {"printf": 0, "fprintf": 1}
_APPENDING = ("strcpy", "strcat", "strncat")
_SCANNED = "scanf"
_INPUTS = ("__VERIFIER_nondet_", "__heapwright_input")
_ARITY = {
    "malloc": 1,
    "calloc": 2,
    "alloca": 1,
    "free": 1,
    "expect": 2,
    "__heapwright_extent": 1,
    **dict.fromkeys(_BULK, 3),
}


class CallLowering(InitialiserLowering):
    results: list[Register]  #: the structs that calls in the present statement have returned

    def stack_temporary(self, type: Type, node: Node) -> Register:
        raise NotImplementedError

    def function_address(self, node: Node) -> Expression:
        """The user's definition, else our model, else a function without a body."""
        name, type = node.name.removeprefix("__builtin_"), self.type_of(node)
        declared = Definition(self.unit, clang.referenced(node.cursor))
        found = self.linker.definitions(self.unit, name, False)
        notes = self.linker.annotations(self.unit)
        if notes is not None and name in notes.contracts and name not in self.unit.functions:
            found = [declared]  # The contract is the interface, wherever the body is.
        if name in self.linker.rules.error_functions:
            found, name = [], "reach_error"
        if not found and (model := self.linker.model(name)) is not None:
            found = [model]
        found = found or self.linker.definitions(self.unit, name, True)
        if len(found) > 1:
            files = " and ".join(definition.unit.path for definition in found)
            self.end(Unmodelled(f"`{name}` is defined twice, in {files}"), self.at(node))
        key = self.linker.function(name, found[0] if found else declared, self.checks_overflow)
        return FunctionAddress(key, type)

    def call(self, node: Node, prepare: Callable[[], None] | None = None) -> Expression:
        callee, *arguments = node.children
        named = callee.core()
        if named.kind == tree.NAME and clang.referenced(named.cursor).kind == tree.FUNCTION_DECLARATION:
            name = named.name
            if name in self.linker.rules.error_functions:
                self.end(Fail("assertion", f"`{name}` is called"), self.at(node))
                return NO_VALUE
            if not self.linker.definitions(self.unit, name, False):
                if prepare is not None and name.startswith(_INPUTS):
                    prepare()
                    prepare = None
                result = self._built_in(name.removeprefix("__builtin_"), node, arguments)
                if result is not None:
                    return result
            target = self.function_address(named)
        else:
            target = self.value(callee)
        values = self._arguments(arguments)
        if prepare is not None:
            prepare()
        result = self.invoke(target, values, self.type_of(node), node)
        if (
            isinstance(target, FunctionAddress)
            and self.linker.program.functions[target.name].is_model
            and named.name in (*_APPENDING, "strncpy")
        ):
            self._check_room(named.name, node, values)
        return result

    def invoke(self, callee: Expression, values: list[Expression], type: Type, node: Node) -> Expression:
        if type.is_aggregate:
            space = self.stack_temporary(type, node)
            self.results.append(space)
            self.emit(Call(None, callee, [space, *values]), self.at(node))
            return space
        result = None if type.kind == VOID else self.temporary(type)
        self.emit(Call(result, callee, values), self.at(node))
        return result or NO_VALUE

    def _arguments(self, arguments: list[Node]) -> list[Expression]:
        self.note_open_order(arguments)
        return [self.value(argument) for argument in reversed(arguments)][::-1]

    def _room(self, argument: Node) -> int:
        """The size of the array that the argument names, if its block goes on behind that. Else 0."""
        array = argument.core()
        is_member = array.kind == tree.MEMBER and self.types.of(array.cursor).kind == ARRAY
        if not is_member or not self.linker.rules.inner_bounds:
            return 0
        record = self.type_of(array.children[0])
        record = record.target or record
        is_last = record.kind == UNION or find_field(record, array.name)[:1] == record.fields[-1:]
        return 0 if is_last else self.types.of(array.cursor).size

    def _check_room(self, name: str, node: Node, values: list[Expression]) -> None:
        """After a call of the library: it has stayed within the members that it was given."""
        for index, argument in enumerate(node.children[1 : 2 + (name in ("memcpy", "memmove"))]):
            if room := self._room(argument):
                if name in _APPENDING:
                    used = self._model_call("strlen", [values[index]], self.types.size, node)
                    self.check_extent(binary(">=", used, self.size(room), INT), node)
                else:
                    self.check_extent(
                        binary(">", cast(values[2], self.types.size), self.size(room), INT), node
                    )

    def _built_in(self, name: str, node: Node, arguments: list[Node]) -> Expression | None:
        if name.startswith(_INPUTS):
            result = self.temporary(self.type_of(node))
            self.emit(Input(result, "" if result.type.kind == FLOAT else name), self.at(node))
            return result
        if _ARITY.get(name) == len(arguments):
            return self._memory(name, node, self._arguments(arguments))
        if name in _FORMAT_INDEX and len(arguments) > _FORMAT_INDEX[name]:
            return self._print(node, arguments, _FORMAT_INDEX[name])
        if name == "scanf" and arguments:
            return self._scan(node, arguments)
        if name in ("__VERIFIER_assume", "__VERIFIER_assert", "assert") and len(arguments) == 1:
            holds, fails = Label(), Label()
            self.condition(arguments[0], holds, fails)
            self.place(fails)
            self.end(Stop("assume") if name.endswith("assume") else self._failed("{}"), self.at(node))
            self.place(holds)
        elif name in _ASSERTS:
            text = self.string(arguments[0].core()) if arguments and name == _ASSERTS[0] else None
            claim = f"`{text[:-1].decode(errors='replace')}`" if text else "{}"
            self.end(self._failed(claim), self.at(node))
        elif name in _STOPS or name in ("reach_error", "__VERIFIER_error"):
            self._arguments(arguments)
            self.end(Stop(_STOPS.get(name, "abort")), self.at(node))
        elif name == "__heapwright_error":
            self.end(Fail("assertion", "the error function is called"), self.at(node))
        elif name == "constant_p":
            return Constant(int(clang.integer(arguments[0].cursor) is not None), INT)
        else:
            return None
        return NO_VALUE

    def _failed(self, claim: str) -> Fail | Stop:
        return (
            Fail("assertion", f"the assertion {claim} fails") if self.linker.rules.asserts else Stop("abort")
        )

    def _memory(self, name: str, node: Node, values: list[Expression]) -> Expression:
        size_type = self.types.size
        if name == "expect":
            return values[0]
        if name == "free":
            self.emit(Free(values[0]), self.at(node))
            return NO_VALUE
        if name in _BULK:
            self.emit(Bulk(_BULK[name], [values[0], values[1], cast(values[2], size_type)]), self.at(node))
            self._check_room(name, node, values)
            return values[0]
        if name == "__heapwright_extent":
            return (
                self.emit(Bulk("extent", values, self.temporary(size_type)), self.at(node)).target or NO_VALUE
            )
        result = self.temporary(self.types.pointer_to(NOTHING))
        size = cast(values[0], size_type)
        if name == "calloc":
            count, size = size, cast(values[1], size_type)
            if (
                not (isinstance(count, Constant) and isinstance(size, Constant))
                or count.value * size.value > size_type.highest
            ):
                return self._checked_calloc(result, Binary("*", count, size, size_type), node)
            size = binary("*", count, size, size_type)
        self._allocate(name, result, size, node)
        return result

    def _checked_calloc(self, result: Register, size: Binary, node: Node) -> Expression:
        too_large, fits, done = Label(), Label(), Label()
        self.branch(Overflows(size), too_large, fits, self.at(node))
        self.place(too_large)
        if not self.linker.rules.malloc_fails:
            self.end(Stop("assume"), self.at(node))
        self.assign(result, Constant(0, result.type), self.at(node))
        self.jump(done)
        self.place(fits)
        self._allocate("calloc", result, size, node)
        self.place(done)
        return result

    def _allocate(self, name: str, result: Register, size: Expression, node: Node) -> None:
        command = self.emit(Allocate(result, size, ALLOCA if name == "alloca" else HEAP, None), self.at(node))
        command.zeroed = name == "calloc"
        if name != "alloca":
            command.may_fail = self.linker.rules.malloc_fails
            if not command.may_fail:
                self.linker.assume("malloc never fails")

    def _print(self, node: Node, arguments: list[Node], index: int) -> Expression:
        """Reads each string that the format prints."""
        literal = arguments[index].core()
        text = self.string(literal) if literal.kind == tree.STRING_LITERAL else None
        if text is None:
            return self.unmodelled("a format that is no string literal", node)
        values = self._arguments([*arguments[:index], *arguments[index + 1 :]])
        if index and not (isinstance(values[0], Constant) and 0 < values[0].value <= len(STREAMS)):
            self._model_call("fputc", [NO_VALUE, values[0]], NOTHING, node)
        values = values[index:]
        pattern = r"%[-+ #0']*(\*|\d*)(?:\.(\*|\d*))?([hlqjztL]*)(.)"
        for width, precision, length, letter in re.findall(pattern, text[:-1].decode("latin-1")):
            needed = (letter not in "%m") + (width == "*") + (precision == "*")
            if letter in "n$S" or (letter == "s" and length) or needed > len(values):
                return self.unmodelled(f"the conversion `%{length}{letter}` with these arguments", node)
            taken, values = values[:needed], values[needed:]
            if letter == "s":
                limit = taken[-2] if precision == "*" else Constant(int(precision or -1), INT)
                self._model_call("strnlen", [taken[-1], cast(limit, self.types.size)], NOTHING, node)
        return self.opaque(self.type_of(node), node)

    def _scan(self, node: Node, arguments: list[Node]) -> Expression:
        """Reads whole numbers. Each conversion may fail, and the first may meet the end of the input."""
        literal = arguments[0].core()
        text = self.string(literal) if literal.kind == tree.STRING_LITERAL else None
        lengths = re.findall(rb"%(l?)[du]", text or b"")
        places = [self.type_of(argument).target or NOTHING for argument in arguments[1:]]
        sizes = [self.types.size.size if length else INT.size for length in lengths]
        if text is None or text.count(b"%") != len(lengths) or [type.size for type in places] != sizes:
            return self.unmodelled("`scanf` of anything but `%d`, `%u`, `%ld` and `%lu`", node)
        pointers, position = self._arguments(arguments[1:]), self.at(node)
        count, done = self.temporary(INT), Label()
        for number in range(-1, len(places)):
            self.assign(count, Constant(number, INT), position)
            more = Label()
            self.branch(Choice(_SCANNED), more, done, position)
            self.place(more)
            if number >= 0:
                value = self.temporary(places[number])
                self.emit(Input(value, _SCANNED), position)
                self.write(Place(places[number], pointers[number]), value, arguments[number + 1])
        self.assign(count, Constant(len(places), INT), position)
        self.place(done)
        return count

    def _model_call(self, name: str, values: list[Expression], type: Type, node: Node) -> Expression:
        model = self.linker.model(name)
        assert model is not None
        callee = FunctionAddress(self.linker.function(name, model, False), self.types.pointer_to(NOTHING))
        return self.invoke(callee, values, type, node)
