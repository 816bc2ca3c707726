"""Each reading of clang's own nodes, which a new release of libclang may lay out in another way."""

import pytest

from heapwright.frontends.c import atomics, clang, internals, tree
from heapwright.frontends.c.unit import Unit, compiler_flags

PRELUDE = """typedef int v __attribute__((vector_size(8)));
struct s { int a[4][4]; } make(void);
void f(int n, int *p, _Atomic int *a, v x, __builtin_va_list list) {"""
UNITS = []


def nodes(body):
    UNITS.append(Unit("input.c", compiler_flags("", ()), f"{PRELUDE}{body};}}"))
    return tree.read_tree(tree.children_of(UNITS[-1].functions["f"])[-1])[0]


def first(body):
    return nodes(body)[1]


@pytest.mark.parametrize(
    ("body", "forms"),
    [
        ("__builtin_va_arg(list, int)", [internals.VA_ARG, internals.CONVERSION]),
        ("__builtin_types_compatible_p(int, int)", [internals.TYPE_TRAIT]),
        ("__builtin_LINE()", [internals.SOURCE_LOCATION]),
        ("__builtin_shufflevector(x, x, 0, 1)", [internals.SHUFFLE]),
        ("__builtin_convertvector(x, v)", [internals.CONVERT_VECTOR]),
        ("&__func__", [internals.PREDEFINED]),
        ("__builtin_offsetof(struct s, a)", [internals.OFFSETOF]),
        ("__builtin_choose_expr(1, 2, 3)", [internals.CHOOSE]),
        ("1 ?: 2", [internals.ELVIS]),
        ("int b[] = {[0] = 1}", [internals.DESIGNATED]),
        ("make().a[0][0]", [internals.FULL_EXPRESSION, internals.TEMPORARY]),
        ("switch (0) { case 0: __attribute__((fallthrough)); case 1:; }", [internals.ATTRIBUTED]),
    ],
)
def test_unexposed_classes(body, forms):
    assert {node.form for node in nodes(body)} - {0, internals.CONVERSION} == set(forms) - {
        internals.CONVERSION
    }


def test_literals():
    assert internals.literal_bits(first("0x123456789abcdef0123uwb").cursor) == 0x123456789ABCDEF0123
    assert internals.literal_bits(first("1.5f").cursor) == 0x3FC00000
    assert internals.string_bytes(first('"a\\0" "b"').core().cursor) == (b"a\0b", 1)
    assert internals.string_bytes(first('u"ab"').core().cursor) == (b"a\0b\0", 2)


def test_choices():
    assert internals.generic_choice(first("_Generic(n, long: 1, int: 2, default: 3)").cursor) == -2
    assert [internals.chooses_first(first(f"__builtin_choose_expr({n}, 2, 3)").cursor) for n in (0, 5)] == [
        False,
        True,
    ]


def test_types():
    assert clang.size_of(internals.computation_type(first("n += 1.5").cursor)) == 8
    assert clang.size_of(internals.measured_type(first("sizeof(short)").cursor)) == 2
    assert internals.measured_type(first("sizeof n").cursor) is None
    assert [internals.is_sizeof(first(f"{word}(int)").cursor) for word in ("sizeof", "_Alignof")] == [
        True,
        False,
    ]
    assert [internals.is_bit_cast(first(f"(long long){name}").cursor) for name in "xn"] == [True, False]
    variable = first("int b[n]").children[0]
    array = clang.canonical_type(clang.cursor_type(variable.cursor))
    assert internals.length_expression(array) == internals.unconverted(variable.children[0].identity)


def test_designators():
    [item] = [
        node for node in nodes("struct s s = {.a[1][2 ... 3] = 1}") if node.form == internals.DESIGNATED
    ]
    assert internals.designators(item.cursor) == [internals.FIELD, internals.INDEX, internals.RANGE]


def test_clauses_of_for():
    loop = first("for (; n;)")
    assert internals.for_clauses(loop.cursor) == [0, loop.children[0].identity, 0]


@pytest.mark.parametrize(
    "call",
    [
        "__atomic_add_fetch(p, 1, 5)",
        "__atomic_exchange_n(p, 1, 5)",
        "__atomic_fetch_xor(p, 1, 5)",
        "__atomic_store_n(p, 1, 5)",
        "__atomic_xor_fetch(p, 1, 5)",
        "__c11_atomic_compare_exchange_weak(a, p, 1, 5, 5)",
        "__c11_atomic_store(a, 1, 5)",
    ],
)
def test_atomic_operations(call):
    node = first(call)
    assert node.form == internals.ATOMIC
    assert call.startswith(atomics.EXPRESSIONS[internals.atomic_operation(node.cursor)] + "(")
