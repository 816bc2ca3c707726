"""Asks the preprocessor which annotations it passes, and which macros are defined at each.

The unit is parsed once more with a probe in front of each annotation: a `#define` that marks it, and an
`#ifdef` for each macro that it may use. libclang records the definition that each `#ifdef` finds, so
`#undef` and the order of headers count as they do for the compiler.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property

from heapwright.forms.commands import Annotation
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.annotated_macros import EXPANSION
from heapwright.frontends.c.clang import Cursor
from heapwright.frontends.c.unit import Unit
from heapwright.frontends.comments import directive_spans
from heapwright.result import GaveUp, Position

_BEGIN, _FOUND, _END = "__heapwright_annotation_", "__heapwright_found_", "__heapwright_end_of_probe"
_DEFINE = re.compile(r"\s*#\s*define\s+(\w+)")


class Macros:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self.definitions: dict[str, list[Cursor]] = {}
        for cursor in unit.declarations:
            if cursor.kind == tree.MACRO_DEFINITION:
                self.definitions.setdefault(_name(cursor), []).append(cursor)
        self._texts: dict[str, str] = {}

    def readings(
        self, texts: dict[str, str], offsets: dict[Annotation, int]
    ) -> dict[Annotation, list[dict[str, str]]]:
        """For each annotation, its macros each time that the preprocessor passes it."""
        names = {comment: self._reached(re.findall(r"\w+", comment.text)) for comment in offsets}
        is_plain = all(c.position.file == self._unit.path and not names[c] for c in offsets)
        if is_plain and not re.search(r"#\W*(?:if|define)", texts[self._unit.path]):
            return {comment: [{}] for comment in offsets}
        probed, in_macros = dict(texts), {}
        directives = {file: directive_spans(texts[file]) for file in {c.position.file for c in offsets}}
        comments = list(offsets)
        for number, comment in reversed(list(enumerate(comments))):
            file, offset, line = comment.position.file, offsets[comment], comment.position.line
            for start, end in (span for span in directives[file] if span[0] < offsets[comment] < span[1]):
                offset, line = end, line + texts[file].count("\n", offset, end)
                if define := _DEFINE.match(texts[file], start):
                    in_macros[comment] = define[1]
            probed[file] = (
                probed[file][:offset] + _probe(number, names[comment], line) + probed[file][offset:]
            )
        found = _answers(self._unit.rewritten(probed), comments)
        places = {c: (c.position.file, offsets[c]) for c in in_macros if found.pop(c, None)}
        if places and self._is_expanded(texts, places.values()):
            met = (comment for comment, place in places.items() if self._is_expanded(texts, [place]))
            comment = next(met, next(iter(places)))
            reason = f"an annotation inside the macro `{in_macros[comment]}` is not modelled"
            raise GaveUp(reason, comment.position)
        return found

    def _is_expanded(self, texts: dict[str, str], places: Iterable[tuple[str, int]]) -> bool:
        """Whether the compiler meets what stands at one of these places in macros. It would stop at a `@`."""
        marked = dict(texts)
        for file, offset in sorted(places, reverse=True):
            marked[file] = f"{marked[file][:offset]} @ {marked[file][offset:]}"
        return self._unit.rewritten(marked).first_errors() is not None

    def uses_around(self, place: Position) -> list[Position]:
        """The start of each use of a macro in whose arguments the place lies."""
        return [start for start, end in self._uses if start < place < end]

    @cached_property
    def _own_expansions(self) -> list[Cursor]:
        expansions = (cursor for cursor in self._unit.declarations if cursor.kind == EXPANSION)
        return [cursor for cursor in expansions if not clang.in_system_header(clang.location(cursor))]

    @cached_property
    def _uses(self) -> list[tuple[Position, Position]]:
        return [(self._unit.position(use), self._unit.end_position(use)) for use in self._own_expansions]

    def _reached(self, words: Iterable[str]) -> list[str]:
        """The macros that these words may lead to. `##` may put together the name of any of the user's."""
        found = [word for word in dict.fromkeys(words) if word in self.definitions]
        seen = set(found)
        for name in found:
            if name not in self._texts:
                self._texts[name] = " ".join(map(clang.macro_text, self.definitions[name]))
            text = self._texts[name]
            more = re.findall(r"\w+", text) + (self._own_names if "##" in text else [])
            found += [word for word in dict.fromkeys(more) if word in self.definitions and word not in seen]
            seen.update(more)
        return found

    @cached_property
    def _own_names(self) -> list[str]:
        return [
            name
            for name, cursors in self.definitions.items()
            if any(
                self._unit.files.get(clang.place(clang.location(c))[0]) in self._unit.texts for c in cursors
            )
        ]


def _name(cursor: Cursor) -> str:
    return clang.text(clang.spelling(cursor))


def _probe(number: int, names: list[str], line: int) -> str:
    questions = "".join(f"#ifdef {name}\n#define {_FOUND}{name}\n#endif\n" for name in names)
    return f"\n#define {_BEGIN}{number}\n{questions}#define {_END}\n#line {line}\n"


def _answers(probed: Unit, comments: list[Annotation]) -> dict[Annotation, list[dict[str, str]]]:
    found: dict[Annotation, list[dict[str, str]]] = {}
    comment = None
    for cursor in probed.declarations:
        if cursor.kind == EXPANSION and comment:
            found[comment][-1][_name(cursor)] = clang.macro_text(clang.referenced(cursor))
        elif cursor.kind == tree.MACRO_DEFINITION:
            name = _name(cursor)
            if name.startswith(_BEGIN):
                comment = comments[int(name.removeprefix(_BEGIN))]
                found.setdefault(comment, []).append({})
            elif name == _END:
                comment = None
            elif comment and (macro := name.removeprefix(_FOUND)) not in found[comment][-1]:
                reason = (
                    f"the macro `{macro}`, which a `#pragma` has restored, is not modelled in annotations"
                )
                raise GaveUp(reason, comment.position)
    return found
