"""Results as one page that needs no network. Text reaches the page only through `_tag`, which escapes it."""

from __future__ import annotations

import os
from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from html import escape
from typing import NamedTuple

from heapwright import extras
from heapwright.options import Options
from heapwright.report import svg
from heapwright.report.sources import Lines, routine_checks, verdicts_in_place
from heapwright.report.text import count, level_of, tally
from heapwright.result import (
    SEVERITY,
    Finding,
    Invariant,
    Part,
    Picture,
    Position,
    Result,
    Step,
    Verdict,
    worst,
)
from heapwright.syntax.source import read_text
from heapwright.version import __version__

_MOST_CASES = 12  # drawn for one invariant
_MOST_LINES = 5000  # of one listing; a longer file shows only the lines around its marks
_CONTEXT = 5
_UNSHOWN = ("jobs", "flags", "link", "link_flags", "pictures", "output", "reproducer", "witness")
_SIGNS = {"proved": "✓", "explored": "✓", "unknown": "?", "invariant": "↻"}


class Table(NamedTuple):
    """Every cell is plain text. One that is the name of a verdict is shown in that verdict's colour."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class _Markup(str):
    """Text that is already HTML."""


def _tag(name: str, *children: str | Iterable[str], **attributes: object) -> _Markup:
    """`name` may carry classes, as in `span.badge`."""
    name, *classes = name.split(".")
    attributes = {"class": " ".join(classes)} | attributes if classes else attributes
    opening = "".join(f' {key.replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items())
    pieces = (piece for child in children for piece in ([child] if isinstance(child, str) else child))
    content = "".join(piece if isinstance(piece, _Markup) else escape(piece, False) for piece in pieces)
    return _Markup(f"<{name}{opening}>{content}</{name}>")


def _badge(verdict: str) -> _Markup:
    return _tag(f"span.badge.{verdict}", f"{_SIGNS.get(verdict, '✗')} {verdict}")


def render(results: list[Result], options: Options, tables: Sequence[Table] = ()) -> str:
    lack = extras.lack("pictures")
    ranked = sorted(results, key=lambda result: SEVERITY.index(result.verdict))
    totals = f"{count(len(results), 'input')}: {tally([r.verdict for r in results])}" if results else ""
    theme = _tag("button", "Light / dark", id="theme", type="button")
    sections = [_Section(result, f"r{n}", not lack) for n, result in enumerate(ranked)]
    body = _tag(
        "body",
        _tag("header", _tag("h1", "heapwright"), _tag("p", totals), theme),
        _tag(
            "main",
            [_tag("p.notice", lack)] * bool(lack),
            map(_table, tables),
            (section.render(len(ranked) <= 3 or n < 1) for n, section in enumerate(sections)),
        ),
        _tag("footer", f"heapwright {__version__} {_spelt(options)}"),
        _tag("script", _asset("page.js")),
    )
    hashes = (b64encode(sha256(_asset(name).encode()).digest()).decode() for name in ("page.js", "page.css"))
    policy = "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'".format(*hashes)
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{_tag('title', f'heapwright {totals}')}{_tag('style', _asset('page.css'))}</head>\n{body}</html>\n"
    )


def _spelt(options: Options) -> str:
    """Those that were changed and bear on a verdict, as the command line has them."""
    words = []
    for name, value in options._asdict().items():
        if name not in _UNSHOWN and value != Options._field_defaults[name]:
            words += [f"--{name.replace('_', '-')}", *[str(value)] * (value is not True)]
    return " ".join([*words, *["--"] * bool(options.flags), *options.flags])


def _asset(name: str) -> _Markup:
    return _Markup(read_text(os.path.join(os.path.dirname(__file__), name)))


def _table(table: Table) -> _Markup:
    rows = (_tag("tr", (_tag("td", _badge(c) if c in SEVERITY else c) for c in row)) for row in table.rows)
    head = _tag("tr", (_tag("th", name, scope="col") for name in table.header))
    return _tag(
        "section.table", _tag("h2", table.title), _tag("table", _tag("thead", head), _tag("tbody", rows))
    )


class _Section:
    """One input: its source on one side, and on the other what was found."""

    def __init__(self, result: Result, id: str, draws: bool) -> None:
        self.result, self.id, self.draws = result, id, draws
        self.lines = Lines()
        self.parts = verdicts_in_place(result)
        self.routine = routine_checks(result)
        self.mentioned: dict[str, set[int]] = {result.file: set()}
        self.drawn: dict[Picture, _Markup] = {}

    def render(self, is_open: bool) -> _Markup:
        result, stats = self.result, self.result.stats
        details = [
            *([_tag("p.reason", result.reason)] if result.reason else []),
            *map(self._finding, result.findings),
            *self._verdicts(),
            *map(self._invariant, result.invariants),
            *self._space(),
            *([_tag("pre.notes", "\n".join(result.notes))] if result.notes else []),
        ]
        if result.assumptions:
            details.append(_tag("article", _tag("h3", "Assumes"), _list(result.assumptions)))
        listings = [self._listing(file) for file in list(self.mentioned) if self.lines[file]]
        facts = [stats.engine, count(stats.states, "state") * bool(stats.states), f"{stats.seconds:.2f} s"]
        functions = [tally([part.verdict for part in result.functions])]
        effort = _tag("span.quiet", " · ".join(filter(None, functions + facts)))
        summary = _tag("summary", _badge(result.verdict), _tag("h2", result.file), effort)
        sides = [_tag("div.sources", listings, tabindex=0)] * bool(listings) + [_tag("div.details", details)]
        return _tag(
            "details.input", summary, _tag("div.sides", sides), id=self.id, **{"open": ""} if is_open else {}
        )

    def _anchor(self, position: Position) -> str:
        self.mentioned.setdefault(position.file, set()).add(position.line)
        return f"{self.id}-{list(self.mentioned).index(position.file)}-{position.line}"

    def _link(self, position: Position) -> _Markup:
        if not position.line:
            return _Markup()
        name = "line " if position.file == self.result.file else f"{position.file}:"
        return _tag("a.place", f"{name}{position.line}", href=f"#{self._anchor(position)}")

    def _figure(self, picture: Picture | None) -> _Markup:
        if picture is None or not picture.nodes or not self.draws:
            return _Markup()
        if picture not in self.drawn:
            part = svg.cut(picture)
            shown = (
                f"{len(part.nodes)} of {len(picture.nodes)} nodes, {len(part.edges)} of {len(picture.edges)}"
            )
            caption = [_tag("figcaption", f"Only the first part is drawn: {shown} edges.")] * (
                part != picture
            )
            try:
                self.drawn[picture] = _tag("figure", _Markup(svg.render(part)), caption)
            except OSError as error:  # Graphviz works through temporary files.
                self.drawn[picture] = _tag("p.quiet", f"Not drawn: {error.strerror}")
        return self.drawn[picture]

    def _finding(self, finding: Finding) -> _Markup:
        return _tag(
            f"article.finding.{self._verdict_of(finding)}",
            _tag("h3", finding.message),
            _tag("p", _tag("code", finding.id), " ", finding.location, " ", self._link(finding.position)),
            _list(finding.notes),
            self._figure(finding.picture),
            self._stepper(finding),
        )

    def _verdict_of(self, finding: Finding) -> Verdict:
        return "unknown" if level_of(finding, self.result) == "warning" else self.result.verdict

    def _stepper(self, finding: Finding) -> _Markup:
        if not finding.trace:
            return _Markup()
        last = finding.trace[-1].picture
        if last is not None:  # The fault itself changes no pointer.
            edges = (
                edge._replace(kind="definite") if edge.kind == "changed" else edge for edge in last.edges
            )
            last = last._replace(edges=tuple(edges))
        steps = [*finding.trace, Step(finding.position, finding.message, last)]
        buttons = (
            _tag("button", sign, type="button", data_key=key, aria_label=name, title=f"{name} ({key})")
            for sign, key, name in (
                ("⇤", "Home", "First step"),
                ("←", "ArrowLeft", "Previous step"),
                ("→", "ArrowRight", "Next step"),
                ("⇥", "End", "Last step"),
            )
        )
        items = (
            _tag(
                "li",
                _tag("span.quiet", str(s.position.line or "")),
                s.text,
                data_line=self._anchor(s.position),
            )
            for s in steps
        )
        frames = [self._figure(step.picture) for step in steps]
        return _tag(
            "div.stepper",
            _tag("div.controls", buttons, _tag("output", aria_live="polite")),
            [_tag("div.frames", (_tag("div", frame) for frame in frames))] * any(frames),
            _tag("ol", items),
            tabindex=0,
            role="group",
            aria_label="Counterexample; the arrow keys step through it",
        )

    def _verdicts(self) -> list[_Markup]:
        parts = [part for part in self.parts if part not in self.routine] or self.result.functions
        rows = (
            _tag(
                "tr",
                (_tag("td", cell) for cell in (_badge(p.verdict), p.name, self._link(p.position), p.reason)),
            )
            for p in parts
        )
        return [_tag("article", _tag("h3", "Checks"), _tag("table", rows))] if parts else []

    def _invariant(self, invariant: Invariant) -> _Markup:
        distinct = tuple(dict.fromkeys(invariant.pictures))
        pictures, is_paired = distinct[:_MOST_CASES], len(distinct) == len(invariant.cases)
        cases = [
            _tag("li", _tag("code", case), map(self._figure, pictures[n : n + 1] if is_paired else ()))
            for n, case in enumerate(invariant.cases)
        ]
        heading = _tag("h3", "Invariant ", self._link(invariant.position))
        lead = [_tag("p.quiet", f"One of these {len(cases)} cases holds.")] * (len(cases) > 1)
        return _tag(
            "article",
            heading,
            lead,
            _tag("ol.cases", cases),
            map(self._figure, () if is_paired else pictures),
        )

    def _space(self) -> list[_Markup]:
        space = self.result.space
        if space is None:
            return []
        size = f"{count(len(space.nodes), 'state')}, {count(len(space.edges), 'transition')}"
        return [_tag("article.space", _tag("h3", f"State space: {size}"), self._figure(space))]

    def _listing(self, file: str) -> _Markup:
        marks: dict[int, list[Part]] = {}
        faults = (Part(f.message, self._verdict_of(f), f.position) for f in self.result.findings)
        for part in (*self.parts, *faults):
            if part.position.file == file:
                marks.setdefault(part.position.line, []).append(part)
        loops = {i.position.line for i in self.result.invariants if i.position.file == file}
        lines = self.lines[file]
        shown: Iterable[int] = range(1, len(lines) + (lines[-1] != ""))
        if len(lines) > _MOST_LINES or file != self.result.file:
            near = {n + d for n in self.mentioned[file] for d in range(-_CONTEXT, _CONTEXT + 1)}
            shown = [number for number in shown if number in near]
        rows = []
        for number in shown:
            here = marks.get(number, [])
            is_loop = number in loops and all(part.verdict == "proved" for part in here)
            kind: str = "invariant" if is_loop else worst([part.verdict for part in here]) if here else ""
            title = "\n".join(f"{part.verdict}: {part.name}" for part in here) or kind
            sign = _tag("b", _SIGNS.get(kind, "✗"), title=title) if kind else _tag("b")
            id = self._anchor(Position(file, number))
            if here and all(part in self.routine for part in here):
                kind += ".routine"
            rows.append(_tag(f"div.line.{kind}", _tag("i", str(number)), sign, lines[number - 1], id=id))
        return _tag("div.listing", [_tag("h3", file)] * (file != self.result.file), rows)


def _list(items: Sequence[str]) -> _Markup:
    return _tag("ul", (_tag("li", item) for item in items)) if items else _Markup()
