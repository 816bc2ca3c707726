"""What the model of `scanf` asks about its format, and what a call stores when its input is not known."""

from __future__ import annotations

from heapwright.forms import formats
from heapwright.forms.formats import Conversion, quoted
from heapwright.forms.types import BYTE, INT, POINTER
from heapwright.result import GaveUp
from heapwright.semantics.formatting import Formatted
from heapwright.semantics.memory import Pointer


def step(call: Formatted, operation: str, values: list[object]) -> object:
    """`values` are the primitive's arguments behind the format and the slots."""
    directives = call.parsed(formats.scanned)
    if operation == "assignments":
        return _assignments(call, directives)
    if operation == "apart":
        _keep_apart(call, directives, values[0])
        return None
    if operation == "forget":
        _forget(call, directives, call.machine.pin(call.state, values[0]), values[1])
        return None
    index = call.machine.pin(call.state, values[0])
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


def _keep_apart(call: Formatted, directives: tuple[Conversion, ...], text: object) -> None:
    machine, state = call.machine, call.state
    for directive in [each for each in directives if each.argument != formats.ABSENT]:
        target = call.argument(directive, directive.argument, POINTER, call.pointer_size)
        if isinstance(target, Pointer) and isinstance(text, Pointer) and target.block == text.block:
            gap = machine.minus(state, target.distance(), text.distance())
            if call.holds(gap, ">=", 0) and _is_within(call, text, gap):
                raise call.misuse("writes over the string that it reads")


def _is_within(call: Formatted, text: Pointer, gap: object) -> bool:
    """In a proof: whether it may be. The length may be a new number there, on which no case is split."""
    length = call.machine.length(call.state, text, call.machine.size_type.highest)
    if call.is_proof:
        return call.span(call.machine.minus(call.state, length, gap))[1] >= 0
    return call.holds(gap, "<=", length)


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
    letters_first = sorted(directive.members(), key=lambda span: not span[0] <= ord("a") <= span[1])
    return int(
        any(call.holds(code, ">=", low) and call.holds(code, "<=", high) for low, high in letters_first)
    )


def _forget(call: Formatted, directives: tuple[Conversion, ...], count: int, longest: object) -> None:
    """The first `count` assignments store values that are not modelled, and so may each `%n` on the way."""
    writes = []
    for before, directive in zip((None, *directives), directives, strict=False):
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
        is_reached = before is not None and before.argument != formats.ABSENT and before.letter != "n"
        writes.append((directive, call.target(directive, size), size, is_reached))
    for directive, target, size, is_reached in writes:
        if directive.letter == "n" and is_reached and size == INT.size and call.is_proof:
            call.machine.store(call.state, target, 0, INT, call.between(0, longest))
            continue
        call.machine.havoc(call.state, target, size)
        if directive.letter in "s[":
            call.machine.write_string(
                call.state, target, call.between(0, call.machine.minus(call.state, size, 1))
            )
