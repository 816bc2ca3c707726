"""The few functions of libclang that we call. Its own Python bindings walk a tree five times slower."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from ctypes import (
    CFUNCTYPE,
    POINTER,
    PyDLL,
    Structure,
    byref,
    c_char_p,
    c_int,
    c_longlong,
    c_uint,
    c_ulong,
    c_void_p,
)
from importlib.machinery import PathFinder
from typing import Any


class Cursor(Structure):
    _fields_ = (
        ("kind", c_int),
        ("extra", c_int),
        ("declaration", c_void_p),
        ("statement", c_void_p),
        ("unit", c_void_p),
    )


class ClangType(Structure):
    _fields_ = (("kind", c_int), ("identity", c_void_p), ("unit", c_void_p))


class String(Structure):
    _fields_ = (("data", c_void_p), ("flags", c_uint))


class Location(Structure):
    _fields_ = (("a", c_void_p), ("b", c_void_p), ("code", c_uint))


class Range(Structure):
    _fields_ = (("a", c_void_p), ("b", c_void_p), ("start", c_uint), ("end", c_uint))


class RangeList(Structure):
    _fields_ = (("count", c_uint), ("ranges", POINTER(Range)))


class Unsaved(Structure):
    _fields_ = (("name", c_char_p), ("text", c_char_p), ("length", c_ulong))


class Token(Structure):
    _fields_ = (("numbers", c_uint * 4), ("data", c_void_p))


def _home() -> str:
    spec = PathFinder.find_spec("clang")
    assert spec is not None and spec.origin is not None, "libclang-ng is not installed"
    return os.path.join(os.path.dirname(spec.origin), "native")


HOME = _home()
# Parse on the calling thread: a thread for each file costs more than a small file does.
os.environ["LIBCLANG_NOTHREADS"] = os.environ["LIBCLANG_DISABLE_CRASH_RECOVERY"] = "1"
# Its search path includes the working folder, so a checkout could supply these unless they are loaded.
for _needed in ("libdl.so.2", "librt.so.1", "libpthread.so.0") if sys.platform == "linux" else ():
    PyDLL(_needed)
library = PyDLL(os.path.join(HOME, "libclang.dylib" if sys.platform == "darwin" else "libclang.so"))


def _function(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    """Structures pass by value without a declaration, which is faster; pointers need one."""
    function = library[f"clang_{name}"]
    function.restype = result
    if parameters:
        function.argtypes = parameters
    return function


Visitor = CFUNCTYPE(c_int, Cursor, Cursor, c_void_p)
FieldVisitor = CFUNCTYPE(c_int, Cursor, c_void_p)
InclusionVisitor = CFUNCTYPE(None, c_void_p, c_void_p, c_uint, c_void_p)
CONTINUE, RECURSE = 1, 2

create_index = _function("createIndex", c_void_p)
parse = _function(
    "parseTranslationUnit", c_void_p, c_void_p, c_char_p, c_void_p, c_int, c_void_p, c_uint, c_uint
)
dispose_unit = _function("disposeTranslationUnit", None, c_void_p)
unit_cursor = _function("getTranslationUnitCursor", Cursor, c_void_p)
inclusions = _function("getInclusions", None, c_void_p, InclusionVisitor, c_void_p)
skipped_ranges = _function("getSkippedRanges", POINTER(RangeList), c_void_p, c_void_p)
diagnostic_count = _function("getNumDiagnostics", c_uint, c_void_p)
diagnostic = _function("getDiagnostic", c_void_p, c_void_p, c_uint)
diagnostic_severity = _function("getDiagnosticSeverity", c_int, c_void_p)
diagnostic_location = _function("getDiagnosticLocation", Location, c_void_p)
diagnostic_spelling = _function("getDiagnosticSpelling", String, c_void_p)
diagnostic_option = _function("getDiagnosticOption", String, c_void_p, c_void_p)
file_name = _function("getFileName", String, c_void_p)
location_at = _function("getLocationForOffset", Location, c_void_p, c_void_p, c_uint)
in_system_header = _function("Location_isInSystemHeader", c_int)
visit_children = _function("visitChildren", c_uint)
visit_fields = _function("Type_visitFields", c_uint)
spelling = _function("getCursorSpelling", String)
extent = _function("getCursorExtent", Range)
location = _function("getCursorLocation", Location)
range_start = _function("getRangeStart", Location)
range_end = _function("getRangeEnd", Location)
referenced = _function("getCursorReferenced", Cursor)
is_definition = _function("isCursorDefinition", c_uint)
linkage = _function("getCursorLinkage", c_int)
has_attributes = _function("Cursor_hasAttrs", c_uint)
has_global_storage = _function("Cursor_hasVarDeclGlobalStorage", c_int)
has_external_storage = _function("Cursor_hasVarDeclExternalStorage", c_int)
initialiser = _function("Cursor_getVarDeclInitializer", Cursor)
binary_operator = _function("getCursorBinaryOperatorKind", c_int)
unary_operator = _function("getCursorUnaryOperatorKind", c_int)
enumerator_value = _function("getEnumConstantDeclValue", c_longlong)
enum_type = _function("getEnumDeclIntegerType", ClangType)
field_offset = _function("Cursor_getOffsetOfField", c_longlong)
field_width = _function("getFieldDeclBitWidth", c_int)
cursor_type = _function("getCursorType", ClangType)
result_type = _function("getResultType", ClangType)
canonical_type = _function("getCanonicalType", ClangType)
unqualified_type = _function("getUnqualifiedType", ClangType)
pointee_type = _function("getPointeeType", ClangType)
element_type = _function("getElementType", ClangType)
atomic_value_type = _function("Type_getValueType", ClangType)
type_declaration = _function("getTypeDeclaration", Cursor)
type_spelling = _function("getTypeSpelling", String)
size_of = _function("Type_getSizeOf", c_longlong)
is_variadic = _function("isFunctionTypeVariadic", c_uint)
parameter_count = _function("getNumArgTypes", c_int)
is_const = _function("isConstQualifiedType", c_uint)
align_of = _function("Type_getAlignOf", c_longlong)
element_count = _function("getNumElements", c_longlong)
parameter_type = _function("getArgType", ClangType)
definition = _function("getCursorDefinition", Cursor)
kind_spelling = _function("getCursorKindSpelling", String)
is_volatile = _function("isVolatileQualifiedType", c_uint)
_target_info = _function("getTranslationUnitTargetInfo", c_void_p, c_void_p)
_target_triple = _function("TargetInfo_getTriple", String, c_void_p)
_target_pointer_width = _function("TargetInfo_getPointerWidth", c_int, c_void_p)
_dispose_target = _function("TargetInfo_dispose", None, c_void_p)
_pretty_printed = _function("getCursorPrettyPrinted", String)
_parameter_count = _function("Cursor_getNumArguments", c_int)
_parameter = _function("Cursor_getArgument", Cursor)
_c_string = _function("getCString", c_char_p)
_dispose_string = _function("disposeString", None)
_file_location = _function("getFileLocation", None)
_evaluate = _function("Cursor_Evaluate", c_void_p)
_result_kind = _function("EvalResult_getKind", c_int, c_void_p)
_result_integer = _function("EvalResult_getAsLongLong", c_longlong, c_void_p)
_dispose_result = _function("EvalResult_dispose", None, c_void_p)

_file, _line, _column, _offset = c_void_p(), c_uint(), c_uint(), c_uint()
_place = (byref(_file), byref(_line), byref(_column), byref(_offset))


def text(string: String) -> str:
    value: str = (_c_string(string) or b"").decode(errors="surrogateescape")
    _dispose_string(string)
    return value


def pretty(cursor: Cursor) -> str:
    return text(_pretty_printed(cursor, None))


def place(where: Location) -> tuple[int, int, int, int]:
    """File handle, line, and column and offset in bytes. Inside a macro: where the user wrote it."""
    _file_location(where, *_place)
    return _file.value or 0, _line.value, _column.value, _offset.value


def integer(cursor: Cursor) -> int | None:
    """The value of a constant expression, as a signed number of 64 bits. Side effects are ignored."""
    result = _evaluate(cursor)
    if not result:
        return None
    value: int | None = _result_integer(result) if _result_kind(result) == 1 else None
    _dispose_result(result)
    return value


def macro_text(cursor: Cursor) -> str:
    """What follows the name in a macro's definition. Tokens, since built-in macros are in no file."""
    unit, tokens, count = c_void_p(cursor.unit), POINTER(Token)(), c_uint()
    _function("tokenize", None)(unit, extent(cursor), byref(tokens), byref(count))
    spell = _function("getTokenSpelling", String)
    words = [text(spell(unit, token)) for token in tokens[1 : count.value]]
    _function("disposeTokens", None)(unit, tokens, count)
    gap = "" if _function("Cursor_isMacroFunctionLike", c_uint)(cursor) else " "
    return gap + " ".join(word for word in words if not word.startswith(("/*", "//")))


def _target(unit: int) -> tuple[str, int]:
    """The triple, and the bits of a pointer."""
    target = _target_info(unit)
    facts = text(_target_triple(target)), _target_pointer_width(target)
    _dispose_target(target)
    return facts


def pointer_size(unit: int) -> int:
    return _target(unit)[1] // 8


def is_x86(unit: int) -> bool:
    return _target(unit)[0].startswith(("x86", "amd64", "i386", "i486", "i586", "i686"))


def assembly(cursor: Cursor) -> tuple[str, list[str], list[str]]:
    """The template of an `asm`, and the constraints of its outputs and of its inputs."""
    constraint, operand = String(), Cursor()
    groups: list[list[str]] = []
    for side in ("Output", "Input"):
        groups.append([])
        for index in range(_function(f"Cursor_getGCCAssemblyNum{side}s", c_uint)(cursor)):
            _function(f"Cursor_getGCCAssembly{side}", c_uint)(
                cursor, index, byref(constraint), byref(operand)
            )
            groups[-1].append(text(constraint))
    return text(_function("Cursor_getGCCAssemblyTemplate", String)(cursor)), groups[0], groups[1]


def parameters(function: Cursor) -> list[Cursor]:
    return [_parameter(function, index) for index in range(_parameter_count(function))]


bind = _function  #: for a module that alone calls a function
