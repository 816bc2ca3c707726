"""Writes out each use of a macro that holds an annotation, since the preprocessor drops comments.

The text of the macro replaces the use on its line, and the file is parsed again. That is kept only if Clang
then prints the same code as before. So it cannot change the program, only the place of its comments.
"""

from __future__ import annotations

import re
from typing import NamedTuple, Protocol

from heapwright.frontends.c import clang, tree
from heapwright.frontends.comments import (
    comment_spans,
    directive_spans,
    for_compiler,
    has_annotation,
    on_one_line,
)

EXPANSION = 502  #: the kind of cursor
_DEEPEST_USE = 8
_DEFINE = re.compile(r"\s*#\s*define\s+(\w+)(?:\(([^)]*)\))?(.*)", re.DOTALL)
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|/\*?@|[*@]/|\\?\w+|.""", re.DOTALL)


class Parsed(Protocol):
    """A `Unit`, while it is being read."""

    texts: dict[str, str]
    files: dict[int, str]
    declarations: list[clang.Cursor]

    def rewritten(self, texts: dict[str, str]) -> Parsed: ...


class _Macro(NamedTuple):
    start: int
    end: int
    name: str
    parameters: tuple[str, ...]
    body: str


def written_out(unit: Parsed) -> dict[str, str] | None:
    """The unit's texts without such uses. None if there is none, or if they cannot be written out."""
    if not any(has_annotation(macro.body) for text in unit.texts.values() for macro in _macros(text)):
        return None
    twin, texts = unit, unit.texts
    for _ in range(_DEEPEST_USE):
        newer = _once(twin, texts)
        if newer == texts:
            break
        texts = newer
        twin = unit.rewritten({name: for_compiler(text) for name, text in texts.items()})
    return texts if twin is not unit and _code(twin) == _code(unit) else None


def _code(unit: Parsed) -> list[str]:
    declarations = (cursor for cursor in unit.declarations if cursor.kind < tree.UNEXPOSED)
    return [clang.pretty(c) for c in declarations if not clang.in_system_header(clang.location(c))]


def _macros(text: str) -> list[_Macro]:
    found = []
    for start, end in directive_spans(text) if "define" in text else ():
        if define := _DEFINE.match(text, start, end):
            names = tuple(re.findall(r"\w+|\.\.\.", define[2] or ""))
            found.append(_Macro(start, end, define[1], names, define[3]))
    return found


def _annotated(macros: list[_Macro]) -> set[str]:
    """The names of those that hold an annotation, themselves or through others."""
    names = {macro.name for macro in macros if has_annotation(macro.body)}
    while more := {m.name for m in macros if not names.isdisjoint(re.findall(r"\w+", m.body))} - names:
        names |= more
    return names


def _once(unit: Parsed, texts: dict[str, str]) -> dict[str, str]:
    """Replaces the outermost uses."""
    macros = {name: _macros(text) for name, text in texts.items()}
    annotated = _annotated([macro for group in macros.values() for macro in group])

    def place(location: clang.Location) -> tuple[str, int]:
        """By line and column, as the compiler's text may be longer: it has braces around ghost code."""
        file, line, column, _ = clang.place(location)
        name = unit.files.get(file, "")
        lines = texts.get(name, "").encode(errors="surrogateescape").splitlines(keepends=True)
        before = b"".join(lines[: line - 1]) + b"".join(lines[line - 1 : line])[: column - 1]
        return name, len(before.decode(errors="surrogateescape"))

    uses: dict[tuple[str, int, int], set[_Macro]] = {}
    for cursor in unit.declarations:
        if cursor.kind == EXPANSION and clang.text(clang.spelling(cursor)) in annotated:
            span = clang.extent(cursor)
            (file, start), (_, end) = place(clang.range_start(span)), place(clang.range_end(span))
            home, at = place(clang.location(clang.referenced(cursor)))
            if file in texts and not any(a <= start < b for a, b in directive_spans(texts[file])):
                meant = (macro for macro in macros.get(home, ()) if macro.start <= at < macro.end)
                uses.setdefault((file, start, end), set()).update(meant)
    newer, comments = dict(texts), {file: comment_spans(texts[file]) for file in {use[0] for use in uses}}
    for (file, start, end), meanings in sorted(uses.items(), key=lambda use: use[0], reverse=True):
        is_inner = any(f == file and a < start < b for f, a, b in uses)
        if len(meanings) == 1 and not is_inner:
            use = texts[file][start:end]
            is_in_ghost = any(a <= start < b for a, b in comments[file])
            text = _substituted(meanings.pop(), use, is_in_ghost)
            if text is not None:
                newer[file] = (
                    f"{newer[file][:start]} {text} {chr(10) * use.count(chr(10))}{newer[file][end:]}"
                )
    return newer


def _substituted(macro: _Macro, use: str, is_in_ghost: bool) -> str | None:
    names, body, use = macro.parameters, on_one_line(macro.body, is_in_ghost), on_one_line(use, is_in_ghost)
    arguments = _arguments(use, len(names) if "..." in names else -1) if names else []
    if len(arguments) != len(names):
        return None
    given = dict(zip(["__VA_ARGS__" if name == "..." else name for name in names], arguments, strict=True))

    def quoted(match: re.Match[str]) -> str:
        text = given.get(match[1])
        return match[0] if text is None else '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'

    body = re.sub(r"(?<!#)#\s*(\w+)", quoted, body)
    return re.sub(r"\s*##\s*", "", _TOKEN.sub(lambda token: given.get(token[0], token[0]), body))


def _arguments(use: str, most: int) -> list[str]:
    """After `most` of them, a comma belongs to the last."""
    found, depth = [""], 0
    for token in _TOKEN.findall(use[use.find("(") + 1 : use.rfind(")")]):
        depth += (token in ("(", "/@", "/*@")) - (token in (")", "@/", "*/"))
        if token == "," and not depth and len(found) != most:
            found.append("")
        else:
            found[-1] += token
    return [argument.strip() for argument in found]
