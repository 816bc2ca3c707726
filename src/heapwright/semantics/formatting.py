"""The primitives that read a format, which `frontends/c/libc/models/formats.h` describes.

Each is one step, however long the format, so the prover meets no loop. Like any command, a step makes its
case splits before it changes the state, and it never splits on a number that it has made itself.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from heapwright.forms import formats
from heapwright.forms.commands import Intrinsic
from heapwright.forms.expressions import Register
from heapwright.forms.formats import BadFormat, Conversion, quoted
from heapwright.forms.types import BYTE, FLOAT, INT, INTEGER, POINTER, STRUCT, Type
from heapwright.result import GaveUp
from heapwright.semantics.access import Fault
from heapwright.semantics.intrinsics import CHAR, Intrinsics
from heapwright.semantics.memory import Pointer, State, cell_key

T = TypeVar("T")

#: The layout of `struct slot` in `libc/arguments.h`, and its kinds from the second on.
_SLOT_SIZE, _SIZE, _VALUE = 32, 4, 16
_KINDS = (INTEGER, FLOAT, POINTER, STRUCT)
_NAMES = {INTEGER: "an integer of {} bytes", FLOAT: "a floating-point number of {} bytes"}
_LONG = Type(INTEGER, "long long", 8, True)
_UNMODELLED = Intrinsic(Register(0, "", _LONG), "between", [])


class Formatted:
    """One call of a function of either family: its format, and the slots of its variable arguments."""

    def __init__(self, machine: Intrinsics, state: State, format: object, slots: object) -> None:
        self.machine = machine
        self.state = state
        self.format = format
        self.slots = slots
        self.pointer_size = machine.size_type.size
        self.is_proof = machine.is_vague(state, None)
        self.is_known = True  #: whether each byte of the format is

    def holds(self, left: object, operator: str, right: object) -> bool:
        return self.machine.compare_numbers(self.state, operator, left, right)

    def between(self, low: object, high: object) -> object:
        """A number that is not modelled."""
        return self.machine.between(self.state, _UNMODELLED, low, high)

    def load(self, address: object, offset: int, type: Type) -> object:
        """In the signedness in which it was stored, since a conversion may need a case split."""
        pointer = self.machine.checked(self.state, address, offset, type.size, "reads")
        start = self.machine.position_of(self.state, pointer) + offset
        if cell_key(start, type.size, not type.signed) in self.state.blocks[pointer.block].cells:
            type = Type(INTEGER, type.name, type.size, not type.signed)
        return self.machine.load(self.state, pointer, offset, type)

    def misuse(self, what: str) -> Exception:
        if self.machine.program.checks.is_competition:
            return GaveUp(f"a call {what}, which is undefined")
        return Fault("invalid-deref", f"{{}} {what}")

    def parsed(self, grammar: Callable[[str], T], unit: Type = CHAR) -> T:
        try:
            return grammar(self._text(unit))
        except BadFormat as flaw:
            raise self.misuse(str(flaw)) from None

    def _text(self, unit: Type) -> str:
        """Where the format is an input, the search tries `%s`, which makes the plainest fault."""
        text = ""
        while True:
            value = self.load(self.format, len(text) * unit.size, unit)
            code = self.machine.known(self.state, value)
            if code is None:
                code = self._guess(value, text)
            if not code:
                self.machine.budget.spend(len(text) // 8)
                return text
            text += chr(code & 255 if unit.size == 1 else code if 0 < code < 128 else 128)

    def _guess(self, value: object, before: str) -> int:
        is_inside = before.endswith("%")
        for code in () if self.is_proof else b"s" if is_inside else b"\0%":
            if self.holds(value, "==", code):
                return code
        if self.is_proof or "%" in before:
            raise self.misuse("has a format that depends on the input")
        self.is_known = False
        return ord("?")

    def argument(self, conversion: Conversion, index: int, kind: str, size: int) -> object:
        """The value of an argument, which must have this kind and size."""
        for earlier in range(index + 1):
            code = self.machine.pin(self.state, self.load(self.slots, earlier * _SLOT_SIZE, INT))
            if not 0 < code <= len(_KINDS):
                raise self.misuse(f"has no argument for {quoted(conversion)}")
        given = (
            _KINDS[code - 1],
            self.machine.pin(self.state, self.load(self.slots, index * _SLOT_SIZE + _SIZE, INT)),
        )
        if given == (kind, size):
            return self.load(self.slots, index * _SLOT_SIZE + _VALUE, Type(kind, kind, size))
        if self.machine.program.checks.is_competition and formats.is_harmless(kind, given[0], conversion):
            return self.machine.unknown(self.state, (self, index), Type(kind, kind, size))
        raise self.misuse(
            f"passes {_named(*given)} for {quoted(conversion)}, which takes {_named(kind, size)}"
        )

    def target(self, conversion: Conversion, size: object) -> Pointer:
        """Where a conversion stores so many bytes."""
        address = self.argument(conversion, conversion.argument, POINTER, self.pointer_size)
        return self.machine.checked(self.state, address, 0, size, "writes")


def _named(kind: str, size: int) -> str:
    return _NAMES.get(kind, f"a {kind}").format(size)


def format_step(machine: Intrinsics, state: State, operation: str, values: list[object]) -> object:
    call = Formatted(machine, state, values[0], values[1])
    if operation in ("check", "check_wide", "measure", "write"):
        from heapwright.semantics.printing import Printer

        printer = Printer(call, INT if operation == "check_wide" else CHAR)
        if operation == "write":
            printer.write(values[2], values[3])
            return None
        return printer.measure() if operation == "measure" else printer.check()
    directives = call.parsed(formats.scanned)
    if operation == "assignments":
        return _assignments(call, directives)
    if operation == "forget":
        _forget(call, directives, machine.pin(state, values[2]), values[3])
        return None
    index = machine.pin(state, values[2])
    return _describe(call, directives[index], operation, values[-1]) if index < len(directives) else 0


def _assignments(call: Formatted, directives: tuple[Conversion, ...]) -> int:
    if not call.is_known:
        raise GaveUp("a format of `scanf` that depends on the input is not modelled")
    for directive in directives:
        if directive.is_wide or "m" in directive.flags:
            raise GaveUp(f"the conversion {quoted(directive)} is not modelled")
        if directive.argument != formats.ABSENT:
            call.argument(directive, directive.argument, POINTER, call.pointer_size)
    return sum(each.argument != formats.ABSENT and each.letter != "n" for each in directives)


def _describe(call: Formatted, directive: Conversion, fact: str, byte: object) -> object:
    if fact == "letter":
        return ord("f" if directive.letter in formats.REALS else directive.letter.lower())
    if fact == "width":
        return ord(directive.text) if directive.letter == "=" else max(directive.width, 0)
    if fact == "size":
        return 0 if directive.argument == formats.ABSENT else directive.scanned_size(call.pointer_size)
    if fact == "target":
        return call.argument(directive, directive.argument, POINTER, call.pointer_size)
    code = call.machine.narrow(call.state, byte, BYTE)
    return int(
        any(call.holds(code, ">=", low) and call.holds(code, "<=", high) for low, high in directive.members())
    )


def _forget(call: Formatted, directives: tuple[Conversion, ...], count: int, longest: object) -> None:
    """The first `count` assignments store values that are not modelled, and so may each `%n` on the way."""
    writes = []
    for directive in directives:
        if directive.argument == formats.ABSENT:
            continue
        count -= directive.letter != "n"
        if count < 0:
            break
        size: object = directive.scanned_size(call.pointer_size)
        if directive.letter in "s[":
            if not call.is_proof:
                raise GaveUp("a string that `scanf` takes from this input is not modelled")
            is_limited = directive.width != formats.ABSENT and call.holds(directive.width, "<=", longest)
            size = call.machine.plus(call.state, directive.width if is_limited else longest, 1)
        elif directive.letter == "c":
            size = max(directive.width, 1)
        writes.append((directive, call.target(directive, size), size))
    for directive, target, size in writes:
        call.machine.havoc(call.state, target, size)
        if directive.letter in "s[":
            call.machine.write_string(
                call.state, target, call.between(0, call.machine.minus(call.state, size, 1))
            )
