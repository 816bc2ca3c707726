"""Complex numbers and GCC's vectors: structs whose operations work part by part.

Any other struct that gets here stands for a type that is not modelled.
"""

from __future__ import annotations

from functools import partial

from heapwright.forms.expressions import COMPARISONS, Constant, Expression
from heapwright.forms.types import BOOL, FLOAT, INT, Type
from heapwright.frontends.builder import binary, cast
from heapwright.frontends.c import internals, tree
from heapwright.frontends.c.operands import OperandLowering
from heapwright.frontends.c.places import Place
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.types import integer_type

Parts = list[Expression]


def _is_refused(lowering: OperandLowering, node: Node, *types: Type) -> bool:
    for type in types:
        if type.is_aggregate and type not in lowering.types.complex and type not in lowering.types.vectors:
            lowering.unmodelled(f"the type `{type}`", node)
            return True
    return False


def _load(lowering: OperandLowering, value: Expression, type: Type, node: Node) -> Parts:
    """A scalar is its own only part."""
    if not type.is_aggregate:
        return [value]
    return [lowering.read(lowering.member(Place(type, value), field), node) for field in type.fields]


def parts_of(lowering: OperandLowering, node: Node) -> Parts:
    return _load(lowering, lowering.value(node), lowering.type_of(node), node)


def assemble(lowering: OperandLowering, parts: Parts, type: Type, node: Node) -> Expression:
    """Converts the parts. A real number becomes a complex one, or fills a vector."""
    if not type.is_aggregate:
        if type is BOOL and len(parts) == 2:
            return cast(
                binary("|", lowering.truth(parts[0], node), lowering.truth(parts[1], node), INT), type
            )
        return lowering.convert(parts[0], type, node)
    if len(parts) == 1:
        parts = [parts[0], Constant(0, INT)] if type in lowering.types.complex else parts * len(type.fields)
    space = lowering.scratch(type, node)
    for field, part in zip(type.fields, parts, strict=True):
        lowering.write(
            lowering.member(Place(type, space), field), lowering.convert(part, field.type, node), node
        )
    return space


def _reinterpret(
    lowering: OperandLowering, value: Expression, source: Type, type: Type, node: Node
) -> Expression:
    space = lowering.scratch(type if type.size >= source.size else source, node)
    lowering.write(Place(source, space), value, node)
    return lowering.read(Place(type, space), node)


def convert(lowering: OperandLowering, value: Expression, source: Type, type: Type, node: Node) -> Expression:
    if _is_refused(lowering, node, source, type):
        return value
    is_cast = node.kind == tree.CAST or node.form == internals.CONVERSION
    if source in lowering.types.vectors or (is_cast and internals.is_bit_cast(node.cursor)):
        return _reinterpret(lowering, value, source, type, node)
    return assemble(lowering, _load(lowering, value, source, node), type, node)


def convert_each(lowering: OperandLowering, node: Node) -> Expression:
    """`__builtin_convertvector`."""
    operand, type = node.children[-1], lowering.type_of(node)
    if _is_refused(lowering, node, type, lowering.type_of(operand)):
        return Constant(0, INT)
    return assemble(lowering, parts_of(lowering, operand), type, node)


def imaginary(lowering: OperandLowering, node: Node) -> Expression:
    type = lowering.type_of(node)
    if _is_refused(lowering, node, type):
        return Constant(0, INT)
    return assemble(lowering, [Constant(0, INT), lowering.value(node.children[0])], type, node)


def shuffle(lowering: OperandLowering, node: Node) -> Expression:
    """`__builtin_shufflevector`. The index -1 leaves a lane open."""
    first, second, *indices = node.children
    type = lowering.type_of(node)
    if (
        not indices
        or type not in lowering.types.vectors
        or _is_refused(lowering, node, lowering.type_of(first))
    ):
        return lowering.unmodelled("this shuffle", node)
    left, right = lowering.both(partial(parts_of, lowering, first), partial(parts_of, lowering, second), node)
    numbers = [lowering.integer(index) or 0 for index in indices]
    parts = [[*left, *right][n] if n >= 0 else lowering.opaque(left[0].type, node) for n in numbers]
    return assemble(lowering, parts, type, node)


def unary(lowering: OperandLowering, node: Node) -> Expression:
    type, operator = lowering.type_of(node), node.operator
    if _is_refused(lowering, node, type) or operator == "!":
        return lowering.unmodelled(f"`{operator}` on `{type}`", node)
    parts, element = parts_of(lowering, node.children[0]), type.fields[0].type
    if operator == "-":
        parts = [lowering.negated(part, element, node) for part in parts]
    elif operator == "~" and type in lowering.types.complex:
        parts[1] = lowering.negated(parts[1], element, node)
    elif operator == "~":
        parts = [binary("^", part, Constant(element.wrap(-1), element), element) for part in parts]
    return assemble(lowering, parts, type, node)


def binary_operation(lowering: OperandLowering, node: Node) -> Expression:
    (first, second), type = node.children, lowering.type_of(node)
    types = [lowering.type_of(first), lowering.type_of(second)]
    if _is_refused(lowering, node, type, *types) or node.operator in ("&&", "||"):
        return lowering.unmodelled(f"`{node.operator}` on `{type}`", node)
    left, right = lowering.both(partial(parts_of, lowering, first), partial(parts_of, lowering, second), node)
    wide = types[0] if types[0].is_aggregate else types[1]
    return assemble(lowering, _operate(lowering, node.operator, left, right, wide, node), type, node)


def update(
    lowering: OperandLowering, node: Node, operator: str, place: Place, amount: Expression, gives_old: bool
) -> Expression:
    """`++`, `--` and compound assignment."""
    type = wide = lowering.type_of(node.children[0])
    given = INT if node.kind == tree.UNARY else lowering.type_of(node.children[1])
    if node.kind != tree.UNARY:
        wide = lowering.types.convert(internals.computation_type(node.cursor))
    if _is_refused(lowering, node, type, given, wide):
        return amount
    old = _load(lowering, lowering.read(place, node), type, node)
    right = _load(lowering, amount, given, node)
    new = _operate(lowering, operator, old, right, wide if wide.is_aggregate else given, node)
    stored = lowering.write(place, assemble(lowering, new, type, node), node)
    return assemble(lowering, old, type, node) if gives_old else stored


def _operate(
    lowering: OperandLowering, operator: str, left: Parts, right: Parts, wide: Type, node: Node
) -> Parts:
    element = wide.fields[0].type
    left = [lowering.convert(part, element, node) for part in left]
    if operator not in ("<<", ">>"):
        right = [lowering.convert(part, element, node) for part in right]
    if wide in lowering.types.complex:
        return _complex(lowering, operator, left, right, element, node)
    count = len(wide.fields)
    pairs = zip(left * (count // len(left)), right * (count // len(right)), strict=True)
    if operator in COMPARISONS:
        tests = [lowering.arithmetic(operator, one, other, INT, node) for one, other in pairs]
        return [binary("-", Constant(0, INT), test, INT) for test in tests]
    return [_lane(lowering, operator, one, other, element, node) for one, other in pairs]


def _lane(
    lowering: OperandLowering, operator: str, left: Expression, right: Expression, type: Type, node: Node
) -> Expression:
    """Compilers do not take the overflow of a lane for undefined."""
    if type.kind == FLOAT or operator not in ("+", "-", "*", "<<"):
        return lowering.arithmetic(operator, left, right, type, node)
    unsigned = integer_type(type.size, False)
    return cast(
        lowering.arithmetic(operator, cast(left, unsigned), cast(right, unsigned), unsigned, node), type
    )


def _complex(
    lowering: OperandLowering, operator: str, left: Parts, right: Parts, type: Type, node: Node
) -> Parts:
    """A real operand has one part, and takes no imaginary zero into a product."""

    def operate(operator: str, one: Expression, other: Expression) -> Expression:
        return lowering.arithmetic(operator, one, other, INT if operator in COMPARISONS else type, node)

    (a, b), (c, d) = ([*parts, Constant(0, type)][:2] for parts in (left, right))
    if operator in ("==", "!="):
        return [
            binary("&" if operator == "==" else "|", operate(operator, a, c), operate(operator, b, d), INT)
        ]
    if len(right) == 1:
        return [operate(operator, a, c), operate(operator, b, c) if operator in ("*", "/") else b]
    if operator in ("+", "-") and len(left) == 1:
        return [operate(operator, a, c), d if operator == "+" else lowering.negated(d, type, node)]
    if operator in ("+", "-"):
        return [operate(operator, a, c), operate(operator, b, d)]
    if operator == "/":  # Each compiler has its own algorithm, and so its own rounding.
        if type.kind != FLOAT:
            lowering.unmodelled("a division by a complex integer", node)
        return [lowering.opaque(type, node), lowering.opaque(type, node)]
    if len(left) == 1:
        return [operate("*", a, c), operate("*", a, d)]
    real = operate("-", operate("*", a, c), operate("*", b, d))
    imag = operate("+", operate("*", a, d), operate("*", b, c))
    if type.kind != FLOAT:
        return [real, imag]
    parts = [lowering.temporary(type), lowering.temporary(type)]
    for part, value in zip(parts, (real, imag), strict=True):
        lowering.copy(part, value, node)

    def forget() -> None:
        for part in parts:
            lowering.copy(part, lowering.opaque(type, node), node)

    # Where the formula gives no number, the C library looks for an infinity.
    lowering.when(operate("!=", real, real), forget, node)
    return [*parts]
