"""Results as one page that needs no network."""

from __future__ import annotations

import os
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from heapwright import extras
from heapwright.options import Options
from heapwright.report.markup import Markup, badge, sign, tag
from heapwright.report.section import Section
from heapwright.report.text import count, tally
from heapwright.result import SEVERITY, Result
from heapwright.syntax.source import read_text
from heapwright.version import __version__

_UNSHOWN = ("jobs", "flags", "link", "link_flags", "pictures", "output", "reproducer", "witness")
_MARKS = {
    "proved": "proved for every run, under the assumptions",
    "refuted": "refuted by a run, or failed",
    "unknown": "neither proved nor refuted",
    "invariant": "a loop with an invariant",
}
_SHAPES = {
    "cell": "one block of memory",
    "summary": "any number of blocks",
    "freed": "a freed block",
    "changed": "a block that the step changed",
    "lost": "a leaked block",
    "arrow": "a pointer",
    "arrow.possible": "a pointer that may be there",
    "arrow.changed": "the pointer that the step set",
}
_NOTATION = {
    "x |-> {…}": "x points to a block with these members",
    "A * B": "A and B hold of separate blocks",
    "emp": "there is no block",
    "_ or ?": "any value",
    "node#2": "the second block that the run allocated",
    "f::x": "the variable x of the caller f",
}


class Table(NamedTuple):
    """Every cell is plain text. One that is the name of a verdict is shown in that verdict's colour."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def render(results: list[Result], options: Options, tables: Sequence[Table] = ()) -> str:
    lack = extras.lack("pictures")
    ranked = sorted(results, key=lambda result: SEVERITY.index(result.verdict))
    totals = f"{count(len(results), 'input')}: {tally([r.verdict for r in results])}" if results else ""
    theme = tag("button", "Light / dark", id="theme", type="button")
    sections = [Section(result, f"r{n}", not lack) for n, result in enumerate(ranked)]
    files = tag("nav", tag("ul", (section.entry() for section in sections)), aria_label="Files")
    body = tag(
        "body",
        tag("header", tag("h1", "heapwright"), tag("p", totals), [_legend()] * bool(results), theme),
        tag(
            "main",
            [tag("p.notice", lack)] * bool(lack),
            map(_table, tables),
            [files] * (len(sections) > 1),
            (section.render(len(ranked) <= 3 or n < 1) for n, section in enumerate(sections)),
        ),
        tag("footer", f"heapwright {__version__} {_spelt(options)}"),
    )
    hashes = (b64encode(sha256(_asset(name).encode()).digest()).decode() for name in ("page.js", "page.css"))
    policy = "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'".format(*hashes)
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{tag('title', f'heapwright {totals}')}{tag('style', _asset('page.css'))}"
        f"{tag('script', _asset('page.js'))}</head>\n{body}</html>\n"
    )


def _legend() -> Markup:
    groups = {
        "Source": [(tag(f"b.badge.{kind}", sign(kind)), text) for kind, text in _MARKS.items()],
        "Drawings": [(tag(f"span.shape.{kind}"), text) for kind, text in _SHAPES.items()],
        "Notation": [(tag("code", sample), text) for sample, text in _NOTATION.items()],
    }
    lists = (
        (
            tag("h3", title),
            tag("dl", (cell for key, text in rows for cell in (tag("dt", key), tag("dd", text)))),
        )
        for title, rows in groups.items()
    )
    return tag("details.legend", tag("summary", "Legend"), tag("div", (tag("div", each) for each in lists)))


def _spelt(options: Options) -> str:
    """Those that were changed and bear on a verdict, as the command line has them."""
    words = []
    for name, value in options._asdict().items():
        if name not in _UNSHOWN and value != Options._field_defaults[name]:
            words += [f"--{name.replace('_', '-')}", *[str(value)] * (value is not True)]
    return " ".join([*words, *["--"] * bool(options.flags), *options.flags])


def _asset(name: str) -> Markup:
    return Markup(read_text(os.path.join(os.path.dirname(__file__), name)))


def _table(table: Table) -> Markup:
    rows = (tag("tr", (tag("td", badge(c) if c in SEVERITY else c) for c in row)) for row in table.rows)
    head = tag("tr", (tag("th", name, scope="col") for name in table.header))
    return tag("section.table", tag("h2", table.title), tag("table", tag("thead", head), tag("tbody", rows)))
