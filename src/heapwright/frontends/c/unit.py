"""One parsed C file: its errors, its top-level names, and positions in it."""

from __future__ import annotations

import os
from ctypes import c_char_p
from functools import cache, cached_property

from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.clang import Cursor
from heapwright.processes import stack_blamed_on
from heapwright.result import Finding, Position, Rejected
from heapwright.syntax.source import Source, read_text

LIBC = os.path.join(os.path.dirname(__file__), "libc")
_KEEP_MACROS, _KEEP_GOING, _SHOW_IMPLICIT_ATTRIBUTES = 0x1, 0x200, 0x2000
_ERROR = 3
_MOST_ERRORS = 10
_OLD_X86 = ("-march=x86-64", "-march=x86-64-v2", "-march=i386", "-march=i686")
#: No chain in a text of this many characters holds libclang up.
_SHORT_TEXT = 10_000

# GCC accepts all of these, and so does old code.
_LENIENT = (
    "-Wno-everything",
    *("-Wattributes", "-Wunknown-pragmas", "-Wignored-pragmas"),  # These tell what Clang drops.
    "-fdeclspec",
    "-Wno-implicit-function-declaration",
    "-Wno-implicit-int",
    "-Wno-int-conversion",
    "-Wno-incompatible-pointer-types",
    "-Wno-return-mismatch",
    "-U_FORTIFY_SOURCE",
    "-D__NO_CTYPE",  # glibc's ctype.h then calls functions, where its tables would split a character 20 ways.
    "-fbracket-depth=256",  # Deeper brackets would overflow libclang's stack.
)


def compiler_flags(data_model: str, flags: tuple[str, ...]) -> list[str]:
    """The system's headers come first; ours stand in for those that it lacks.

    Raises `GaveUp` at a flag or a target that is not modelled.
    """
    kept, target = [], ""
    if flags:
        from heapwright.frontends.c.flags import for_parser, target_of

        kept = for_parser(flags)
        target = target_of(kept)
    if data_model == "ILP32":
        kept = ["-m32" if target or os.uname().machine == "x86_64" else "--target=i386-linux-gnu", *kept]
        target = target or "i386-linux-gnu"
    resources = ["-resource-dir", os.path.join(clang.HOME, "resource"), f"--gcc-toolchain={LIBC}"]
    return ["-x", "c", *resources, *kept, *_system_headers(target, kept), "-idirafter", LIBC, *_LENIENT]


def _system_headers(target: str, flags: list[str]) -> list[str]:
    """The host's headers describe the host. Another target has its own, or only ours."""
    if any(flag.startswith(("--sysroot=", "-isysroot", "-nostdinc", "-nostdlibinc")) for flag in flags):
        return []
    host = os.uname().machine
    processor = target.partition("-")[0]
    is_x86 = host == "x86_64" and processor in ("", "amd64", "x86_64", "i386", "i486", "i586", "i686")
    if target and not ("linux" in target and (is_x86 or processor == host)):
        return ["-nostdlibinc", "-idirafter", f"/usr/{target}/include"]  # Where cross compilers put them.
    # These headers serve both widths, but only a 32-bit toolchain puts them on the path.
    return ["-idirafter", "/usr/include/x86_64-linux-gnu"] if is_x86 and (target or "-m32" in flags) else []


@cache
def _index() -> int:
    handle: int = clang.create_index(0, 0)
    return handle


def _has_annotations(text: str) -> bool:
    return "/*@" in text or "//@" in text


def _is_annotated_library(header: str) -> bool:
    """`-isystem` makes a system header of any library's, and its contracts still count."""
    return not header.startswith((f"{LIBC}/", clang.HOME, "/usr/include/")) and _has_annotations(
        read_text(header)
    )


def _is_warning(diagnostic: int) -> bool:
    """A pragma may have made an error of it, for a compiler whose warnings are not Clang's."""
    return clang.text(clang.diagnostic_option(diagnostic, None)).startswith("-W")


def _is_on(flags: list[str], on: tuple[str, ...], off: tuple[str, ...]) -> bool:
    """Of flags that contradict each other, the last wins."""
    return next((flag in on for flag in reversed(flags) if flag in on or flag in off), False)


class Unit:
    def __init__(self, path: str, flags: list[str], text: str | None = None, is_strict: bool = True) -> None:
        """Unless it `is_strict`, a file with errors is read as far as it can be, and has a `rejection`."""
        self.path = path
        #: whether signed overflow wraps
        self.wraps = _is_on(
            flags, ("-fwrapv", "-fno-strict-overflow"), ("-fno-wrapv", "-fstrict-overflow", "-ftrapv")
        )
        #: whether a definition with no initialiser is a common symbol, which several files may have
        self.has_common = _is_on(flags, ("-fcommon",), ("-fno-common",))
        self.optimises = next((flag != "-O0" for flag in reversed(flags) if flag.startswith("-O")), False)
        self.handle = 0
        self.flags = flags
        self.texts = {
            path: read_text(path) if text is None else text
        }  #: of each file that is no system header
        self.files: dict[int, str] = {}  #: by libclang's handle
        self.declarations: list[Cursor] = []
        self.is_annotated = _has_annotations(self.texts[path])
        if len(self.texts[path]) > _SHORT_TEXT:
            self._reject_long_chain()
        self._parse(flags, {path: self.texts[path]})
        if self.is_annotated:
            self._parse_annotated()
        self._wide_lines = {
            name: text.encode(errors="surrogateescape").split(b"\n")
            for name, text in self.texts.items()
            if not text.isascii()
        }
        self.rejection = self.first_errors()
        if self.rejection and is_strict:
            raise self.rejection
        self.declarations = tree.children_of(clang.unit_cursor(self.handle))
        self.functions: dict[str, Cursor] = {}  #: definitions
        self.variables: dict[str, Cursor] = {}
        self._index_definitions()

    def __del__(self) -> None:
        clang.dispose_unit(self.handle)

    @cached_property
    def says_volatile(self) -> bool:
        return any("volatile" in text for text in self.texts.values())

    @cached_property
    def fuses(self) -> bool:
        """Whether a compiler may compute `a * b + c` with one rounding. The first x86-64 cannot."""
        is_newer = any(
            f.startswith(("-march=", "-mfma", "-mavx512")) and f not in _OLD_X86 for f in self.flags
        )
        return is_newer or not clang.is_x86(self.handle)

    def rewritten(self, texts: dict[str, str]) -> Unit:
        """What the same command reads if some files had these texts. Its errors are not looked at."""
        twin = Unit.__new__(Unit)
        twin.__dict__.update(self.__dict__, handle=0, texts=dict(self.texts))
        twin._parse(self.flags, self.texts | texts)
        twin.declarations = tree.children_of(clang.unit_cursor(twin.handle))
        return twin

    def _parse_annotated(self) -> None:
        """Ghost code becomes code, and the macros that hold annotations are written out."""
        from heapwright.frontends.c.annotated_macros import written_out
        from heapwright.frontends.comments import for_compiler

        compiled = {name: for_compiler(text) for name, text in self.texts.items()}
        if not self._kept_macros or compiled != self.texts:
            self._parse(self.flags, compiled)
        self.declarations = tree.children_of(clang.unit_cursor(self.handle))
        if texts := written_out(self):
            self.texts = texts
            self._parse(self.flags, {name: for_compiler(text) for name, text in texts.items()})

    def _parse(self, flags: list[str], texts: dict[str, str]) -> None:
        clang.dispose_unit(self.handle)
        contents = [
            (os.fsencode(name), text.encode(errors="surrogateescape")) for name, text in texts.items()
        ]
        unsaved = (clang.Unsaved * len(contents))(
            *(clang.Unsaved(name, text, len(text)) for name, text in contents)
        )
        arguments = (c_char_p * len(flags))(*map(os.fsencode, flags))
        self._kept_macros = self.is_annotated
        options = _KEEP_GOING | _SHOW_IMPLICIT_ATTRIBUTES | (_KEEP_MACROS if self.is_annotated else 0)
        path = os.fsencode(self.path)
        with stack_blamed_on(self.path):
            self.handle = clang.parse(_index(), path, arguments, len(flags), unsaved, len(contents), options)
        if not self.handle:
            raise Rejected(Position(self.path), "the compiler flags were not accepted", "usage")
        self.files = {}
        handles: list[tuple[int, int]] = []
        visit = clang.InclusionVisitor(lambda file, stack, depth, _: handles.append((file, depth)))
        clang.inclusions(self.handle, visit, None)
        for file, depth in handles:
            name = self.files[file] = clang.text(clang.file_name(file)) if depth else self.path
            is_own = not clang.in_system_header(clang.location_at(self.handle, file, 0))
            if name not in self.texts and (is_own or _is_annotated_library(name)):
                self.texts[name] = read_text(name)
                self.is_annotated |= _has_annotations(self.texts[name])

    def _reject_long_chain(self) -> None:
        from heapwright.frontends.c.chains import LONGEST_CHAIN, with_chain_cut

        if found := with_chain_cut(self.texts[self.path]):
            text, offset = found
            self._parse(self.flags, {self.path: text})
            wanted = len(text[:offset].encode(errors="surrogateescape"))
            errors = (clang.diagnostic(self.handle, n) for n in range(clang.diagnostic_count(self.handle)))
            if any(clang.place(clang.diagnostic_location(error))[3] == wanted for error in errors):
                position = Source(self.path, text).position(offset)
                raise Rejected(position, f"nesting is deeper than the limit of {LONGEST_CHAIN}")

    def first_errors(self) -> Rejected | None:
        errors = []
        for number in range(clang.diagnostic_count(self.handle)):
            diagnostic = clang.diagnostic(self.handle, number)
            if clang.diagnostic_severity(diagnostic) >= _ERROR and not _is_warning(diagnostic):
                message = clang.text(clang.diagnostic_spelling(diagnostic))
                if message.endswith("file not found"):
                    is_foreign = "-nostdlibinc" in self.flags
                    hint = ", or the target's with --sysroot" if is_foreign else ""
                    message += f"; give its folder with -I{hint}"
                errors.append(Finding("syntax", self.at(clang.diagnostic_location(diagnostic)), message))
        if not errors:
            return None
        rejection = Rejected(errors[0].position, errors[0].message)
        rejection.findings = tuple(errors[:_MOST_ERRORS])
        return rejection

    def _index_definitions(self) -> None:
        for cursor in self.declarations:
            if cursor.kind == tree.FUNCTION_DECLARATION:
                if clang.is_definition(cursor):
                    self.functions[clang.text(clang.spelling(cursor))] = cursor
            elif cursor.kind == tree.VARIABLE:
                name = clang.text(clang.spelling(cursor))
                is_tentative = not clang.has_external_storage(cursor)
                if clang.is_definition(cursor) or (
                    is_tentative
                    and not (name in self.variables and clang.is_definition(self.variables[name]))
                ):
                    self.variables[name] = cursor

    def at(self, location: clang.Location) -> Position:
        file, line, column, _ = clang.place(location)
        name = self.files.get(file, self.path)
        return Position(name, line, self._column(name, line, column))

    def _column(self, file: str, line: int, byte_column: int) -> int:
        lines = self._wide_lines.get(file)
        if lines is None or not 0 < line <= len(lines):
            return byte_column
        return len(lines[line - 1][: byte_column - 1].decode(errors="surrogateescape")) + 1

    def position(self, cursor: Cursor) -> Position:
        """Spans the cursor's text, or the rest of its first line."""
        span = clang.extent(cursor)
        file, line, column, _ = clang.place(clang.range_start(span))
        _, last_line, end, _ = clang.place(clang.range_end(span))
        name = self.files.get(file, self.path)
        if self._wide_lines:
            column, end = self._column(name, line, column), self._column(name, last_line, end)
        return Position(name, line, column, max(end - column, 1) if line == last_line else 200)

    def name_position(self, cursor: Cursor) -> Position:
        return self.at(clang.location(cursor))._replace(width=len(clang.text(clang.spelling(cursor))))

    def end_position(self, cursor: Cursor) -> Position:
        """The cursor's last character."""
        end = self.at(clang.range_end(clang.extent(cursor)))
        return Position(end.file, end.line, max(end.column - 1, 1), 1)
