"""Classifies attributes and pragmas. One in no list here makes the verdict `unknown` where it matters.

Clang drops what it does not know with only a warning, though GCC may obey it. So those warnings are read too.
"""

from __future__ import annotations

import re
from ctypes import c_void_p

from heapwright.frontends.c import clang, internals, printed, tree
from heapwright.frontends.c.clang import Cursor
from heapwright.frontends.c.printed import Attribute, attributes_on
from heapwright.frontends.c.unit import Unit
from heapwright.records import NamedTuple
from heapwright.result import Position, Rejected

#: They only steer warnings, optimisation or tools.
HARMLESS = frozenset(
    """
    access alloc_size allocator always_inline analyzer_noreturn annotate artificial availability
    btf_decl_tag btf_type_tag callback code_align cold convergent counted_by deprecated designated_init
    diagnose_if disable_tail_calls dllexport dllimport enum_extensibility error expected_throw
    externally_visible fallthrough fd_arg fd_arg_read fd_arg_write flag_enum flatten format format_arg
    format_matches function_return hot indirect_branch leaf likely may_alias maybe_unused min_vector_width
    minsize ms_hook_prologue musttail no_address_safety_analysis no_icf no_instrument_function
    no_profile_instrument_function no_reorder no_sanitize no_sanitize_address no_sanitize_coverage
    no_sanitize_memory no_sanitize_thread no_sanitize_undefined no_split_stack no_stack_limit
    no_stack_protector noclone nodebug nodiscard noduplicate noinline noipa nomerge nonstring noplt
    not_tail_called nothrow null_terminated_string_arg optnone ownership_holds ownership_returns
    ownership_takes patchable_function_entry retain returns_twice safebuffers sentinel simd stack_protect
    strict_flex_array tainted_args target target_clones thread tls_model unavailable uninitialized
    unlikely unused used visibility warn_if_not_aligned warn_unused warn_unused_result warning
    zero_call_used_regs force_align_arg_pointer ivdep unroll
    """.split()  # noqa: SIM905
)
#: Clang applies these to types, whose layout and signatures we take from it.
LAYOUT = frozenset(
    """
    align aligned cdecl ext_vector_type fastcall gcc_struct mode ms_struct packed regparm stdcall sysv_abi
    transparent_union vector_size
    """.split()  # noqa: SIM905
)
#: The linker, and the lowering of scopes, obey these.
MODELLED = frozenset(
    """
    alias asm cleanup common constructor destructor gnu_inline nocommon selectany weak weak_import weakref
    """.split()  # noqa: SIM905
)
#: A compiler relies on these, so `promises.py` checks them.
PROMISES = frozenset(
    """
    const malloc noalias nonnull noreturn _Noreturn pure reproducible restrict returns_nonnull unsequenced
    """.split()  # noqa: SIM905
)
#: Whatever carries one of these may run although nothing refers to it.
_STARTERS = ("constructor", "destructor", "copy", "ifunc", "clang section")
_START_SECTIONS = (".init", ".fini", ".ctors", ".dtors", ".preinit_array", ".CRT", "__DATA,__mod_")

_HARMLESS_PRAGMAS = frozenset(
    """CIL cil cilnoremove comment endregion ident intrinsic ivdep mark merger novector once pop_options
    push_options region reset_options target unroll warning""".split()  # noqa: SIM905
)
_HARMLESS_OPTIMISATIONS = frozenset(
    """0 1 2 3 O O0 O1 O2 O3 Og Os Oz align-functions align-loops inline inline-functions omit-frame-pointer
    optimize-sibling-calls stack-protector strict-aliasing tree-loop-distribute-patterns tree-vectorize
    unroll-all-loops unroll-loops""".split()  # noqa: SIM905
)

#: For each of libclang's cursor kinds of an attribute in C, its name. All other kinds are of other languages.
NAMED_KINDS = {
    406: "annotate", 407: "asm", 408: "packed", 409: "pure", 410: "const", 411: "noduplicate",
    417: "visibility", 418: "dllexport", 419: "dllimport", 437: "flag_enum", 438: "convergent",
    439: "warn_unused", 440: "warn_unused_result", 441: "aligned",
}  # fmt: skip
UNNAMED_KIND = 400
FOREIGN_KINDS = frozenset((*range(401, 406), *range(412, 417), *range(420, 437)))

_WARNINGS = ("attribute", "pragma")
_option = clang.bind("getDiagnosticOption", clang.String, c_void_p, c_void_p)


class Gap(NamedTuple):
    """Something that is not modelled."""

    what: str
    position: Position
    runs_by_itself: bool = False

    @property
    def reason(self) -> str:
        return f"{self.what} is not modelled"


def is_known(attribute: Attribute, declaration: Cursor) -> bool:
    name = attribute.name
    if name == "section":
        usual = ".text" if declaration.kind == tree.FUNCTION_DECLARATION else (".data", ".bss")
        is_constant = attribute.text.startswith(".rodata") and clang.is_const(clang.cursor_type(declaration))
        return not attribute.text.startswith((".", "__")) or attribute.text.startswith(usual) or is_constant
    return name in HARMLESS or name in LAYOUT or name in MODELLED or name in PROMISES


def gaps_on(unit: Unit, declaration: Cursor, attributes: list[Attribute]) -> list[Gap]:
    attributes = attributes + on_type(declaration)
    return [
        _gap(each, unit.name_position(declaration)) for each in attributes if not is_known(each, declaration)
    ]


def on_type(cursor: Cursor) -> list[Attribute]:
    """Those that Clang makes a part of the cursor's type: calling conventions and address spaces."""
    return printed.attributes_in(
        clang.text(clang.type_spelling(clang.canonical_type(clang.cursor_type(cursor))))
    )


def _gap(attribute: Attribute, position: Position, kind: str = "attribute") -> Gap:
    name = attribute.name
    starts = name in _STARTERS or (name == "section" and attribute.text.startswith(_START_SECTIONS))
    shown = f'{name}("{attribute.text}")' if name in ("section", "optimize") and attribute.text else name
    return Gap(f"the {kind} `{shown}`", position, starts or kind == "pragma")


def dropped(unit: Unit) -> list[Gap]:
    """The attributes and pragmas that Clang has ignored, and that another compiler may obey."""
    if any(
        "diagnostic" in text for text in unit.texts.values()
    ):  # A pragma may have turned the warnings off.
        texts = {name: re.sub(r"\bignored\b", "warning", text) for name, text in unit.texts.items()}
        return _dropped(unit if texts == unit.texts else unit.rewritten(texts))
    return _dropped(unit)


def _dropped(unit: Unit) -> list[Gap]:
    found = []
    for number in range(clang.diagnostic_count(unit.handle)):
        diagnostic = clang.diagnostic(unit.handle, number)
        option = clang.text(_option(diagnostic, None))
        kind = next((kind for kind in _WARNINGS if kind in option), "")
        if kind:
            location = clang.diagnostic_location(diagnostic)
            attribute = printed.spelt_at(unit.handle, location)
            quoted = clang.text(clang.diagnostic_spelling(diagnostic)).split("'")[1::2]
            if kind == "attribute" and quoted and printed.plain(quoted[0]) in PROMISES - {attribute.name}:
                attribute = Attribute(printed.plain(quoted[0]), [])  # The warning points at the function.
            if not _may_be_dropped(attribute, kind):
                found.append(_gap(attribute, unit.at(location), kind))
    return found


def _may_be_dropped(attribute: Attribute, kind: str) -> bool:
    name = attribute.name
    if name == "optimize":
        options = [option for argument in attribute.arguments for option in argument.strip('"').split(",")]
        plain = {option.strip().removeprefix("-f").lstrip("-").removeprefix("no-") for option in options}
        return bool(plain) and plain <= _HARMLESS_OPTIMISATIONS
    if kind == "pragma":
        return name in _HARMLESS_PRAGMAS
    # GCC ignores a misplaced layout too, and takes `malloc` with arguments as a hint for its warnings.
    return name in HARMLESS or name in LAYOUT or (name == "malloc" and bool(attribute.arguments))


def gaps_inside(unit: Unit, nodes: list[tree.Node]) -> list[Gap]:
    """Of the declarations and statements below the root of a tree."""
    found = []
    for node in nodes[1:]:
        if node.kind <= tree.TYPEDEF or node.kind == tree.CAST:
            found += gaps_on(unit, node.cursor, attributes_on(node.cursor) if node.kind != tree.CAST else [])
        elif node.kind == tree.ASM and "section" in clang.assembly(node.cursor)[0]:
            found.append(Gap("assembly that fills another section", unit.position(node.cursor), True))
        elif node.kind == tree.BLOCK and internals.changes_floating_point(node.cursor):
            found.append(Gap("a pragma that changes floating point", unit.position(node.cursor)))
        elif node.kind == tree.ATTRIBUTED:
            found += [
                Gap(f"the attribute `{name}`", unit.position(node.cursor)) for name in _assumptions(node)
            ]
    return found


def _assumptions(statement: tree.Node) -> list[str]:
    """Of the attributes that Clang accepts on a statement, only `assume` means anything."""
    return ["assume"] if printed.ASSUME in printed.kinds_on_statement(statement.cursor) else []


def cleanup_of(declaration: Cursor) -> str:
    """The name of the function that is called when the variable goes out of scope, if any."""
    return next((each.text for each in attributes_on(declaration) if each.name == "cleanup"), "")


def alignment(unit: Unit, variable: Cursor, attributes: list[Attribute]) -> int:
    """What the variable's address is known to be a multiple of. An attribute may also lower that."""
    written = [each for each in attributes if each.name in ("aligned", "align") and each.arguments]
    usual = 0 if written else clang.align_of(clang.cursor_type(variable))
    return max(0, usual, *(number(each.text, unit) or 0 for each in written))


def number(argument: str, unit: Unit) -> int | None:
    """The value of an attribute's argument, unless it uses names."""
    if argument.isdecimal():
        return int(argument)
    try:
        probe = Unit(unit.path, unit.flags, f"const long long heapwright_value = ({argument});")
    except Rejected:
        return None
    return clang.integer(probe.variables["heapwright_value"])
