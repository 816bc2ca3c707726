"""Every kind of cursor, type and built-in of libclang is classified, and is treated as its class says."""

import pytest
from clang.cindex import CursorKind, TypeKind

from heapwright import Options
from heapwright.forms.commands import Unmodelled
from heapwright.frontends.c import builtins, kinds, tree
from heapwright.frontends.c.reader import read
from heapwright.frontends.c.unit import Unit, compiler_flags

CURSORS = [
    kinds.MODELLED_CURSORS,
    kinds.HARMLESS_CURSORS,
    kinds.ATTRIBUTE_CURSORS,
    kinds.FOREIGN_CURSORS,
    *kinds.UNKNOWN_CURSORS.values(),
]
TYPES = [kinds.MODELLED_TYPES, kinds.HARMLESS_TYPES, kinds.FOREIGN_TYPES, kinds.UNKNOWN_TYPES]


@pytest.mark.parametrize(("enumeration", "classes"), [(CursorKind, CURSORS), (TypeKind, TYPES)])
def test_each_kind_is_in_one_class(enumeration, classes):
    assert [kind for kind in enumeration if sum(kind.value in each for each in classes) != 1] == []
    assert set().union(*classes) == {kind.value for kind in enumeration}


def test_the_kinds_that_the_lowering_names_are_classified_as_such():
    named = {value for name, value in vars(tree).items() if name.isupper() and name[0] != "_"}
    assert named <= kinds.MODELLED_CURSORS | kinds.HARMLESS_CURSORS
    assert {kind for kind in kinds.MODELLED_CURSORS if tree.UNEXPOSED <= kind <= tree.DECLARATIONS} <= named


def test_each_classified_built_in_is_one_of_clang():
    names = [
        name
        for name in (*builtins.MODELLED, *builtins.HARMLESS)
        if name.startswith("__") and "ia32" not in name
    ]
    text = "".join(f"#if !__has_builtin({name})\nint missing{name};\n#endif\n" for name in names)
    assert list(Unit("input.c", compiler_flags("", ("-std=gnu23",)), f"{text}int end;").variables) == ["end"]


@pytest.mark.parametrize(
    ("flags", "body", "cause"),
    [
        (("-fblocks",), "void (^b)(void) = ^{ *(int *)0 = 0; };", "a block literal"),
        ((), "__builtin_readcyclecounter();", "the built-in `__builtin_readcyclecounter`"),
        ((), "int a[] = {\n#embed __FILE__ limit(2)\n};", "this kind of expression"),
    ],
)
def test_what_is_not_classified_as_modelled_is_never_passed_over(tmp_path, flags, body, cause):
    (tmp_path / "input.c").write_text(f"int main(void) {{ {body} }}")
    program = read(str(tmp_path / "input.c"), Options(flags=flags, assume_externals=True))
    reasons = [
        command.reason for command in program.functions["main"].code if isinstance(command, Unmodelled)
    ]
    assert any(cause in reason for reason in reasons), reasons
