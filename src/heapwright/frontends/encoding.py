"""Viper text that remembers the source it stands for, for the front ends that translate to Viper.

A translator builds plain strings. `Marks.mark` wraps a piece in control characters, which no Viper text
contains, and `Marks.finish` takes them out again, leaving properly nested stretches.

Generated names follow one scheme, which `plain_names` undoes: `x$` or `x$2` is the variable `x`, `C$m` is
the member `m` of the class `C`, `v$done` says whether the lazy `v` is evaluated, and
a name that begins with `$` belongs to the encoding alone.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from typing import NamedTuple

from heapwright.forms.viper import Span
from heapwright.syntax.source import Source

_MARK = re.compile("\x01([0-9]+)\x02|\x03")


class Origin(NamedTuple):
    """With an `id`, it takes the blame for every error inside it, and `message` replaces Viper's headline.

    An id with a colon is complete, and so is its message. Any other is followed by Viper's reason.
    """

    span: Span
    id: str = ""
    message: str = ""


class Stretch(NamedTuple):
    start: int
    end: int
    origin: Origin
    is_outermost: bool


class Encoding(NamedTuple):
    source: Source
    text: str
    stretches: list[Stretch]  #: each before those that contain it
    assumptions: tuple[str, ...] = ()

    def origin(self, start: int, end: int) -> Origin | None:
        """What an error in this part of the text is about."""
        around = []
        for index in range(bisect_left(self.stretches, end, key=lambda s: s.end), len(self.stretches)):
            stretch = self.stretches[index]
            around += [stretch.origin] * (stretch.start <= start)
            if stretch.is_outermost:
                break
        blamed = [origin for origin in around if origin.id]
        return blamed[-1] if blamed else around[0] if around else None


class Marks:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._origins: list[Origin] = []
        self._names: dict[str, int] = {}

    def fresh(self, name: str) -> str:
        """A new Viper name for a variable of the source, or for one of the encoding (`$name`)."""
        count = self._names[name] = self._names.get(name, 0) + 1
        return f"{name}{count}" if name[0] == "$" else f"{name}${count if count > 1 else ''}"

    def forget_names(self) -> None:
        self._names.clear()

    def mark(self, text: str, span: Span, id: str = "", message: str = "") -> str:
        self._origins.append(Origin(span, id, message))
        return f"\x01{len(self._origins) - 1}\x02{text}\x03"

    def finish(self, lines: list[str], assumptions: tuple[str, ...] = ()) -> Encoding:
        marked = "\n".join(lines) + "\n"
        stretches, opened, removed = [], [], 0
        for match in _MARK.finditer(marked):
            offset = match.start() - removed
            removed += len(match[0])
            if match[1]:
                opened.append((offset, self._origins[int(match[1])]))
            else:
                start, origin = opened.pop()
                stretches.append(Stretch(start, offset, origin, not opened))
        return Encoding(self._source, _MARK.sub("", marked), stretches, assumptions)


def indented(lines: list[str]) -> list[str]:
    return ["  " + line for line in lines]


def braced(head: str, body: list[str]) -> list[str]:
    return [f"{head} {{".lstrip(), *indented(body), "}"]


def excerpt(span: Span) -> str:
    return " ".join(span.source.text[span.start : span.end].split())


def plain_names(text: str) -> str:
    text = re.sub(r"([\w$.]+)\$done\b", r"evaluated(\1)", text)
    text = re.sub(r"\.\w+\$(?=[A-Za-z_])", ".", text)
    text = re.sub(r"(?<=\w)\$(?=[A-Za-z_])", ".", text)
    return re.sub(r"(?<=\w)\$[0-9]*", "", text)
