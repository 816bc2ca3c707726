"""Tables as aligned text, Markdown and CSV. A cell is only ever text, whichever program reads it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence

from heapwright.report.html import Table
from heapwright.report.text import painted
from heapwright.result import SEVERITY

#: An underscore inside a word marks nothing.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")
_FORMULA_STARTS = ("=", "+", "-", "@")


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)


def as_text(table: Table, notes: Sequence[str] = (), colour: bool = False) -> str:
    rows = [[_printable(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [_printable(table.title)]
    for row in rows:
        cells = zip(row, widths, strict=True)
        lines.append(
            "".join(f"  {painted(c, colour and c in SEVERITY)}{' ' * (w - len(c))}" for c, w in cells)
        )
    lines += [""] * bool(notes) + [f"  {_printable(note)}" for note in notes]
    return "".join(f"{line.rstrip()}\n" for line in lines)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _printable(text))


def as_markdown(table: Table, notes: Sequence[str] = ()) -> str:
    header, *rows = (f"| {' | '.join(map(_escaped, row))} |" for row in (table.header, *table.rows))
    lines = [f"### {_escaped(table.title)}", "", header, "|---" * len(table.header) + "|", *rows]
    lines += [""] * bool(notes) + [f"- {_escaped(note)}" for note in notes]
    return "".join(f"{line}\n" for line in lines)


def as_csv(records: Iterable[Sequence[object]]) -> str:
    """Text is quoted too, since some spreadsheets split a bare cell at a semicolon."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(map(_inert, record) for record in records)
    return text.getvalue()


def _inert(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from reading the cell as a formula."""
    if not isinstance(cell, str):
        return cell
    text = _printable(cell)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
