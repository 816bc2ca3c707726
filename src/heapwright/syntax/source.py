"""Reads source files, and maps offsets in them to lines and columns."""

from __future__ import annotations

import os
from bisect import bisect_right

from heapwright.result import Position, Rejected

LARGEST_FILE = 16 << 20
_LONGEST_QUOTE = 60
_OPERATORS = "+-*/%&|^<>"


def read_text(path: str, largest: int = LARGEST_FILE) -> str:
    """The file as UTF-8 with plain line ends. Bytes of another encoding become one character each."""
    try:
        if os.path.getsize(path) > largest:
            raise Rejected(Position(path), f"the file is larger than the limit of {largest >> 20} MB")
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            text = file.read()
    except OSError as error:
        raise Rejected(Position(path), f"cannot be read: {error.strerror}") from None
    if "\0" in text:
        raise Rejected(Position(path, 1, 1), "this is a binary or UTF-16 file; source must be saved as UTF-8")
    return text


def read_unicode(path: str) -> str:
    """For a parser that takes only valid Unicode: bytes of another encoding are read as Latin-1."""
    return read_text(path).translate({0xDC00 + byte: byte for byte in range(128, 256)})


class Quoter:
    """The source text at a position, on one line and not too long. Each file is read once."""

    def __init__(self) -> None:
        self._lines: dict[str, list[str]] = {}

    def text(self, position: Position) -> str:
        try:
            if position.file not in self._lines:
                self._lines[position.file] = read_text(position.file).split("\n")
            line = self._lines[position.file][position.line - 1]
        except (Rejected, IndexError):
            return ""
        text = " ".join(line[position.column - 1 :][: position.width].split())
        return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."

    def quoted(self, position: Position) -> str:
        text = self.text(position)
        return f"`{text}`" if text else "this"


def assigned_place(quote: str) -> str:
    """The member, element or dereference that a quoted assignment writes. Empty if it shows none."""
    depth, place = 0, quote if quote.startswith("*") else quote.strip("+- ")  # `*p++`, but not `p->n++`
    for index, character in enumerate(quote):
        depth += (character in "([{") - (character in ")]}")
        if character == "=" and not depth:
            place = (
                quote[:index] if quote[:index].endswith(("++", "--")) else quote[:index].rstrip(_OPERATORS)
            )
            place = place.rstrip()
            break
    member = place.replace("->", ".").rpartition(".")
    is_place = (
        place.startswith(("*", "(*")) or place.endswith("]") or (member[0] and member[2].isidentifier())
    )
    return place if is_place and not depth and not place.endswith("...") else ""


class Source:
    """A file's text, or a piece of it that begins at `line` and `column`, such as an annotation."""

    def __init__(self, file: str, text: str, line: int = 1, column: int = 1) -> None:
        self.file = file
        self.text = text
        self._first_line = line
        self._line_starts = [1 - column]
        offset = text.find("\n")
        while offset >= 0:
            self._line_starts.append(offset + 1)
            offset = text.find("\n", offset + 1)

    def position(self, offset: int, width: int = 0) -> Position:
        index = bisect_right(self._line_starts, offset) - 1
        return Position(self.file, self._first_line + index, offset - self._line_starts[index] + 1, width)


def load(path: str) -> Source:
    return Source(path, read_text(path))


def load_program(path: str) -> Source:
    """For the file that is checked: one without text is a mistake, and nothing in it could fail."""
    source = load(path)
    if not source.text.strip():
        raise Rejected(Position(path, 1, 1), "the file is empty")
    return source
