"""What becomes of each kind of cursor and type that libclang has.

The lowering names each kind that it models or passes over, and reaching any other makes the verdict
`unknown`. These tables record that decision for every kind, so that a test notices when libclang gains
one, and they give the constructs that are not modelled their names. `attributes.py` classifies attributes.
"""

from __future__ import annotations

from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.tree import Node


def _kinds(*spans: int | tuple[int, int]) -> frozenset[int]:
    ranges = [(span, span) if isinstance(span, int) else span for span in spans]
    return frozenset(kind for first, last in ranges for kind in range(first, last + 1))


#: Declarations of objects and types, expressions, statements, and the whole file.
MODELLED_CURSORS = _kinds(
    (6, 10), 20, 47, 48, (100, 103), (106, 122), 130, 131, 136, (200, 215), 230, 231, 350
)
#: They do nothing at run time: tags, local labels, names of types, the preprocessor, `_Static_assert`.
HARMLESS_CURSORS = _kinds((1, 3), 5, 43, (500, 503), 602)
ATTRIBUTE_CURSORS = _kinds((400, 441))
#: C++, Objective-C, and what libclang answers when it is asked amiss.
FOREIGN_CURSORS = _kinds(
    *(4, (11, 19), (21, 42), (44, 46), 49, 50, (70, 73), 104, (123, 129), (132, 135), (137, 146)),
    *((152, 156), (216, 225), 600, 601, 603, 604, 700),
)
UNKNOWN_CURSORS = {
    "a block literal": _kinds(105),
    "`__builtin_available`": _kinds(148),
    "`__builtin_bit_cast`": _kinds(280),
    "fixed-point arithmetic": _kinds(149),
    "structured exception handling": _kinds((226, 228), 247),
    "Microsoft's inline assembly": _kinds(229),
    "an OpenMP directive": _kinds(147, 150, 151, (232, 246), (248, 279), (281, 311)),
    "an OpenACC directive": _kinds((320, 333)),
}

#: Of the types that stay unexposed when their sugar is gone, only `_BitInt` is modelled.
MODELLED_TYPES = _kinds((1, 5), (8, 14), (16, 24), 30, 100, 101, 105, 106, (110, 115), 177)
#: Other names of a type, and the type of what has none.
HARMLESS_TYPES = _kinds(0, 107, 118, 119, 163, 178)
#: C++, Objective-C, OpenCL and HLSL.
FOREIGN_TYPES = _kinds(6, 7, 15, (25, 29), 103, 104, 108, 109, 116, 117, (120, 162), (164, 175), (179, 181))
#: Half precision, fixed point, IBM's double-double, blocks and OpenCL's vectors. A value may be copied.
UNKNOWN_TYPES = _kinds((31, 40), 102, 176)


def describe(node: Node) -> str:
    """A construct that is not modelled, as a message names it."""
    for name, kinds in UNKNOWN_CURSORS.items():
        if node.kind in kinds:
            return name
    if node.kind in (tree.UNEXPOSED, tree.ATTRIBUTED):
        return f"this kind of {'expression' if node.is_expression else 'statement'}"
    return f"the construct `{clang.text(clang.kind_spelling(node.kind))}`"
