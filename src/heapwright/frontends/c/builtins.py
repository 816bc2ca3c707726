"""GCC's built-ins that are no function of the C library.

Each is in `MODELLED` or in `HARMLESS`. A call of any other that the library does not model is `unknown`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from heapwright.forms.commands import Stop
from heapwright.forms.expressions import Binary, Constant, Expression, Overflows
from heapwright.forms.types import BOOL, INT, INTEGER, NOTHING, Type
from heapwright.frontends.builder import Label, binary, cast
from heapwright.frontends.c import atomics, bits, clang, lanes, variadics
from heapwright.frontends.c.invocation import Invocation
from heapwright.frontends.c.places import NO_VALUE, Place
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.types import integer_type

Handler = Callable[[Invocation, Node, list[Node]], Expression]

_SYNC_SIZES = ("1", "2", "4", "8", "16")


def lower(lowering: Invocation, name: str, node: Node, arguments: list[Node]) -> Expression | None:
    """The value of a call of the function `name`, or None if it is none of these."""
    stem, _, size = name.rpartition("_")
    if name.startswith("__sync_") and size in _SYNC_SIZES:  # clang has added the size of the operand.
        name = stem
    if name in HARMLESS:
        values = lowering.arguments(arguments)
        return lowering.convert(values[0], lowering.type_of(node), node) if values else NO_VALUE
    return MODELLED[name](lowering, node, arguments) if name in MODELLED else None


# Control


def _trap(lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    lowering.end(Stop("abort"), lowering.at(node))
    return NO_VALUE


def _unreachable(lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    lowering.undefined("assertion", "{} is reached", lowering.at(node))
    return NO_VALUE


def _assume(lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    """The compiler may rely on it, so it must hold. One with a side effect is ignored, and not evaluated."""
    if not arguments[0].has_effect:
        holds, fails = Label(), Label()
        lowering.condition(arguments[0].core(), holds, fails)
        lowering.place(fails)
        lowering.undefined("assertion", "{} is false", lowering.at(node))
        lowering.place(holds)
    return NO_VALUE


def _assume_aligned(lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    lowering.linker.assume("what is passed to `__builtin_assume_aligned` is aligned")
    return lowering.arguments(arguments)[0]


# What the compiler knows. The operand is not evaluated.


def _folded(lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    number, type = clang.integer(node.cursor), lowering.type_of(node)
    return lowering.opaque(type, node) if number is None else Constant(type.wrap(number), type)


def _is_constant(lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    """An optimiser may find a constant where the front end does not."""
    is_constant = clang.integer(node.cursor) == 1
    is_early = not lowering.unit.optimises or not lowering.function.is_called  # An initialiser cannot wait.
    if is_constant or is_early or arguments[0].has_effect:
        return Constant(int(is_constant), INT)
    return cast(lowering.opaque(BOOL, node), INT)


def _object_size(lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    """The size, or the answer that it is not known. Which of the two depends on the compiler."""
    if not arguments[0].has_effect:
        return _folded(lowering, node, arguments)
    is_lower_bound = (lowering.integer(arguments[1]) or 0) & 2
    return lowering.size(0 if is_lower_bound else lowering.types.size.highest)


def _frame(lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    if lowering.integer(arguments[0]) != 0:
        return lowering.unmodelled("the frame of a caller", node)
    return lowering.opaque(lowering.type_of(node), node)


# Numbers


def _overflow(operator: str, lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    left, right, pointer = lowering.arguments(arguments)
    type = lowering.type_of(arguments[2]).target or NOTHING
    types = [lowering.type_of(argument) for argument in arguments[:2]]
    if any(part.kind != INTEGER for part in (type, *types)):
        return lowering.unmodelled("arithmetic in this type", node)
    if type not in lowering.types.widths and all(_fits(part, type) for part in (left, right)):
        operation = Binary(operator, cast(left, type), cast(right, type), type)
        result: Expression = operation
        overflows: Expression = Overflows(operation)
    else:
        wide = integer_type(4 * max(part.size for part in (type, *types)), True)
        exact = binary(operator, cast(left, wide), cast(right, wide), wide)
        result = lowering.within_width(cast(exact, type), type)
        overflows = binary("!=", exact, cast(result, wide), INT)
    answer = lowering.temporary(BOOL)
    lowering.copy(answer, Constant(0, BOOL), node)
    lowering.when(overflows, lambda: lowering.copy(answer, Constant(1, BOOL), node), node)
    lowering.write(Place(type, pointer), result, node)
    return answer


def _fits(value: Expression, type: Type) -> bool:
    if isinstance(value, Constant):
        return type.wrap(value.value) == value.value
    return type.lowest <= value.type.lowest and value.type.highest <= type.highest


def _complex(lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    return lanes.assemble(lowering, lowering.arguments(arguments), lowering.type_of(node), node)


def _of_complex(operation: str, lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    if len(arguments) != 1 or lowering.type_of(arguments[0]) not in lowering.types.complex:
        return lowering.unmodelled(f"`{operation}` without its prototype", node)
    real, imag = lanes.parts_of(lowering, arguments[0])
    if operation != "conj":
        return real if operation == "creal" else imag
    return lanes.assemble(
        lowering, [real, lowering.negated(imag, imag.type, node)], lowering.type_of(node), node
    )


# Memory


def _alloca_aligned(lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    return lowering.alloca(lowering.value(arguments[0]), node, (lowering.integer(arguments[1]) or 0) // 8)


def _start_arguments(lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    if lowering.slots is None:
        return lowering.unmodelled("`va_start` outside a variadic function", node)
    lowering.write(variadics.next_slot(lowering, arguments[0]), lowering.slots, node)
    return NO_VALUE


def _end_arguments(lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    place = variadics.next_slot(lowering, arguments[0])
    lowering.write(place, Constant(0, place.type), node)
    return NO_VALUE


def _copy_arguments(lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    source, target = lowering.both(
        partial(variadics.next_slot, lowering, arguments[1]),
        partial(variadics.next_slot, lowering, arguments[0]),
        node,
    )
    lowering.write(target, lowering.read(source, arguments[1]), node)
    return NO_VALUE


def _sync(operation: str, lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    return atomics.sync(lowering, operation, node, arguments)


#: They evaluate their arguments, and give the first.
HARMLESS = frozenset(
    (
        *("__builtin_expect", "__builtin_expect_with_probability", "__builtin_unpredictable"),
        *("__builtin_prefetch", "__builtin___clear_cache", "__builtin_annotation", "__builtin_unwind_init"),
        *("__builtin_extract_return_addr", "__builtin_frob_return_addr"),
        *("__sync_synchronize", "__atomic_thread_fence", "__atomic_signal_fence", "__builtin_ia32_pause"),
        *("__c11_atomic_thread_fence", "__c11_atomic_signal_fence"),
    )
)

_SYNC = (
    *(f"fetch_and_{name}" for name in ("add", "sub", "and", "or", "xor", "nand")),
    *(f"{name}_and_fetch" for name in ("add", "sub", "and", "or", "xor", "nand")),
    *("bool_compare_and_swap", "val_compare_and_swap", "lock_test_and_set", "lock_release", "swap"),
)

MODELLED: dict[str, Handler] = {
    "__builtin_trap": _trap,
    "__builtin_verbose_trap": _trap,
    "__builtin_unreachable": _unreachable,
    "__builtin_assume": _assume,
    "__builtin_assume_aligned": _assume_aligned,
    "__builtin_constant_p": _is_constant,
    "__builtin_classify_type": _folded,
    "__builtin_object_size": _object_size,
    "__builtin_dynamic_object_size": _object_size,
    "__atomic_always_lock_free": _folded,
    "__c11_atomic_is_lock_free": _folded,
    "__builtin_return_address": _frame,
    "__builtin_frame_address": _frame,
    "__builtin_complex": _complex,
    "__builtin_alloca_with_align": _alloca_aligned,
    "__builtin_va_start": _start_arguments,
    "__builtin_c23_va_start": _start_arguments,
    "__builtin_va_end": _end_arguments,
    "__builtin_va_copy": _copy_arguments,
    **{f"__sync_{name}": partial(_sync, name) for name in _SYNC},
    **{f"__builtin_{name}": partial(bits.lower, operation) for name, operation in bits.NAMES.items()},
    **{
        f"__builtin_{sign}{name}{size}_overflow": partial(_overflow, operator)
        for name, operator in (("add", "+"), ("sub", "-"), ("mul", "*"))
        for sign, size in [("", ""), *((sign, size) for sign in "su" for size in ("", "l", "ll"))]
    },
    **{
        f"{prefix}{name}{size}": partial(_of_complex, name)
        for name in ("creal", "cimag", "conj")
        for prefix in ("", "__builtin_")
        for size in ("", "f", "l")
    },
}
