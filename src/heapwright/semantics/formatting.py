"""The format and the arguments of a call, for the primitives of `frontends/c/libc/models/formats.h`.

Each primitive is one step, however long the format, so the prover meets no loop. Like any command, a
step makes its case splits before it changes the state, and it never splits on a number of its own making.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from heapwright.forms import formats
from heapwright.forms.commands import Intrinsic
from heapwright.forms.expressions import Register
from heapwright.forms.formats import BadFormat, Conversion, quoted
from heapwright.forms.types import FLOAT, INT, INTEGER, POINTER, STRUCT, Type
from heapwright.numeric.linear import Linear
from heapwright.result import GaveUp
from heapwright.semantics.access import Fault
from heapwright.semantics.memory import PENDING_TEXT, WRITTEN, Pointer, State, cell_key, ghost_key
from heapwright.semantics.strings import CHAR, Strings

T = TypeVar("T")
EXACT = Type(INTEGER, "__int128", 16, True)

#: The layout of `struct slot` in `libc/arguments.h`, and its kinds from the second on.
_SLOT_SIZE, _SIZE, _VALUE = 32, 4, 16
_KINDS = (INTEGER, FLOAT, POINTER, STRUCT)
_USED_UP = 5
_NAMES = {INTEGER: "an integer of {} bytes", FLOAT: "a floating-point number of {} bytes"}
_LONG = Type(INTEGER, "long long", 8, True)
_UNMODELLED = Intrinsic(Register(0, "", _LONG), "between", [])


class Formatted:
    """One call of a function of either family: its format, and the slots of its variable arguments."""

    def __init__(self, machine: Strings, state: State, format: object, slots: object) -> None:
        self.machine = machine
        self.state = state
        self.format = format
        self.slots = slots
        self.pointer_size = machine.size_type.size
        self.is_proof = machine.is_vague(state, None)
        self.is_known = True  #: whether each byte of the format is

    def holds(self, left: object, operator: str, right: object) -> bool:
        return self.machine.compare_numbers(self.state, operator, left, right)

    def span(self, value: object) -> tuple[int, int]:
        if isinstance(value, Linear):
            return self.state.numbers.range(self.state.numbers.resolve(value))
        return (value, value) if isinstance(value, int) else (EXACT.lowest, EXACT.highest)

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

    def is_clients(self) -> bool:
        """In a proof: whether the format comes from a library's client, and all arguments are numbers."""
        if not self.is_proof or not isinstance(self.format, Pointer) or self.format.distance() != 0:
            return False
        block, index = self.state.blocks[self.format.block], 0
        is_given = block.fill == PENDING_TEXT and ghost_key(WRITTEN) not in block.cells
        if not is_given or not isinstance(block.origin, Intrinsic) or block.origin.source != "client":
            return False
        while (code := self.machine.pin(self.state, self.load(self.slots, index * _SLOT_SIZE, INT))) in (
            1,
            2,
        ):
            index += 1
        return not code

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
            if code == _USED_UP:
                raise self.misuse("is given a `va_list` that an earlier call has used up")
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
