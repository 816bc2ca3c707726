"""One input on the page: its verdict and assumptions, and below them its source beside what was found."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from heapwright.report import definitions, svg
from heapwright.report.listing import Listing
from heapwright.report.markup import Markup, badge, bullets, button, tag
from heapwright.report.sources import root_causes, routine_checks, verdicts_in_place
from heapwright.report.text import count, level_of, tally
from heapwright.result import Finding, Invariant, OpenCheck, Part, Picture, Position, Result, Step, Verdict

_MOST_CASES = 12  # drawn for one invariant
_MOST_OPEN = 200
_STEPS = (
    ("⇤", "Home", "First step"),
    ("←", "ArrowLeft", "Previous step"),
    ("→", "ArrowRight", "Next step"),
    ("⇥", "End", "Last step"),
)
_ZOOMS = (
    ("\N{MINUS SIGN}", "out", "Zoom out"),
    ("+", "in", "Zoom in"),
    ("Fit", "fit", "Show all of the drawing"),
)


class Section:
    def __init__(self, result: Result, id: str, draws: bool) -> None:
        self.result, self.id, self._draws = result, id, draws
        self._listing = Listing(result, id)
        self._parts = verdicts_in_place(result)
        self._definitions, self._notes = definitions.split(result.notes)
        self._drawn: dict[Picture, Markup] = {}
        # Beside a fault, most open checks only follow from it.
        self._open = [] if result.verdict == "refuted" else root_causes(result)

    def entry(self) -> Markup:
        """Its line in the list of files."""
        result = self.result
        gist = result.findings[0].message if result.findings else result.reason
        link = tag("a", result.file, href=f"#{self.id}")
        return tag("li", badge(result.verdict), link, tag("span.quiet", gist.replace("`", "")))

    def render(self, is_open: bool) -> Markup:
        result, listing = self.result, self._listing
        grounds = self._grounds()
        details = [
            *map(self._finding, result.findings),
            *self._open_checks(),
            *self._verdicts(),
            *self._space(),
            *map(self._invariant, result.invariants),
            *self._predicates(),
            *([tag("pre.notes", listing.prose("\n".join(self._notes)))] if self._notes else []),
        ]
        first = listing.anchor(self._first_place())
        faults = (Part(each.message, self._verdict_of(each), each.position) for each in result.findings)
        files = listing.render([*self._parts, *faults])
        sides = [tag("div.sources", files, tabindex=0)] * bool(files) + [tag("div.details", details)]
        return tag(
            "details.input",
            self._summary(),
            grounds,
            tag("div.sides", sides),
            id=self.id,
            data_line=first,
            open="" if is_open else None,
        )

    def _first_place(self) -> Position:
        """Where the source opens: at the fault, or else at what is not proved."""
        findings = sorted(self.result.findings, key=lambda finding: not finding.trace)
        unproved = [part for part in self._parts if part.verdict != "proved"]
        places: list[Finding | OpenCheck | Part] = [*findings, *self._open, *unproved]
        return places[0].position if places else Position("")

    def _summary(self) -> Markup:
        result, stats = self.result, self.result.stats
        facts = [
            count(len(result.assumptions), "assumption") * bool(result.assumptions),
            tally([part.verdict for part in result.functions]),
            stats.engine,
            count(stats.states, "state") * bool(stats.states),
            f"{stats.seconds:.2f} s",
        ]
        effort = tag("span.quiet", " · ".join(filter(None, facts)))
        return tag("summary", badge(result.verdict), " ", tag("h2", result.file), effort)

    def _grounds(self) -> list[Markup]:
        result, prose = self.result, self._listing.prose
        grounds = [tag("p.reason", prose(result.reason))] if result.reason else []
        if result.assumptions:
            lead = "This assumes:" if result.verdict in ("proved", "explored") else "What is proved assumes:"
            grounds.append(tag("div.assumptions", tag("h3", lead), bullets(map(prose, result.assumptions))))
        return [tag(f"div.grounds.{result.verdict}", grounds)] if grounds else []

    def _figure(self, picture: Picture | None) -> Markup:
        if picture is None or not picture.nodes or not self._draws:
            return Markup()
        if picture not in self._drawn:
            part = svg.cut(picture)
            try:
                view = tag("div.view", Markup(svg.render(part)))
            except OSError as error:  # Graphviz works through temporary files.
                return tag("p.quiet", f"Not drawn: {error.strerror}")
            zooms = tag("div.zoom", (button(text, name, data_zoom=how) for text, how, name in _ZOOMS))
            caption = (
                f"Only the first {len(part.nodes)} nodes are drawn, with {len(part.edges)} of their edges."
            )
            self._drawn[picture] = tag(
                "figure", zooms, view, [tag("figcaption", caption)] * (part != picture)
            )
        return self._drawn[picture]

    def _finding(self, finding: Finding) -> Markup:
        listing, file = self._listing, finding.position.file
        return tag(
            f"article.finding.{self._verdict_of(finding)}",
            tag("h3", listing.prose(finding.message, file)),
            tag("p", tag("code", finding.id), " ", finding.location, " ", listing.link(finding.position)),
            bullets(listing.prose(note, file) for note in finding.notes),
            self._stepper(finding) if finding.trace else self._figure(finding.picture),
        )

    def _verdict_of(self, finding: Finding) -> Verdict:
        return "unknown" if level_of(finding, self.result) == "warning" else self.result.verdict

    def _stepper(self, finding: Finding) -> Markup:
        fault = Step(finding.position, finding.message, finding.picture or finding.trace[-1].picture)
        steps = [*finding.trace, fault]
        frames = [self._figure(step.picture) for step in steps]
        buttons = (button(text, f"{name} ({key})", data_key=key) for text, key, name in _STEPS)
        return tag(
            "div.stepper",
            tag("div.controls", buttons, tag("output", aria_live="polite")),
            [tag("div.frames", (tag("div", frame) for frame in frames))] * any(frames),
            tag("ol", map(self._step, steps)),
            tabindex=0,
            role="group",
            aria_label="Counterexample; the arrow keys step through it",
        )

    def _step(self, step: Step) -> Markup:
        """A line of another file comes with that file's name."""
        file, anchor = step.position.file, self._listing.anchor(step.position)
        name = f"{os.path.basename(file)}:" * (file != self.result.file)
        place = tag("span.quiet", f"{name}{step.position.line}" if anchor else "")
        return tag("li", place, tag("span", step.text), data_line=anchor)

    def _open_checks(self) -> list[Markup]:
        prose, rest = self._listing.prose, len(self._open) - _MOST_OPEN
        items = [
            [self._listing.link(check.position), ": ", *prose(check.message, check.position.file)]
            + [tag("div.quiet", prose(f"Hint: {check.hint}"))] * bool(check.hint)
            for check in self._open[:_MOST_OPEN]
        ]
        items += [[f"and {rest} more, which --format json lists"]] * (rest > 0)
        return [tag("article.open", tag("h3", "Open checks"), bullets(items))] if items else []

    def _verdicts(self) -> list[Markup]:
        routine = routine_checks(self.result)
        parts = [part for part in self._parts if part not in routine] or self.result.functions
        rows = (
            tag(
                "tr",
                tag("td", badge(part.verdict)),
                tag("td", part.name, tag("div.quiet", self._listing.prose(part.reason, part.position.file))),
                tag("td", self._listing.link(part.position)),
            )
            for part in parts
        )
        return [tag("article.checks", tag("h3", "Checks"), tag("table", rows))] if parts else []

    def _space(self) -> list[Markup]:
        space, stats = self.result.space, self.result.stats
        if space is None:
            return []
        size = f"{count(stats.states, 'state')}, {count(stats.transitions, 'transition')}"
        return [tag("article.space", tag("h3", f"State space: {size}"), self._figure(space))]

    def _invariant(self, invariant: Invariant) -> Markup:
        pictures = invariant.pictures[:_MOST_CASES]
        cases = [
            tag("li", tag("code", self._formula(case)), map(self._figure, pictures[number : number + 1]))
            for number, case in enumerate(invariant.cases)
        ]
        lead = f"One of these {len(cases)} cases holds."
        lead += f" The first {len(pictures)} are drawn." * (self._draws and 0 < len(pictures) < len(cases))
        return tag(
            "article",
            tag("h3", "Invariant ", self._listing.link(invariant.position)),
            [tag("p.quiet", lead)] * (len(cases) > 1),
            tag("ol.cases", cases),
        )

    def _formula(self, text: str) -> Iterator[str]:
        """Each predicate is a link to its definition."""
        for word in re.split(r"([\w.]+)", text):
            yield tag("a", word, href=f"#{self.id}-{word}") if word in self._definitions else word

    def _predicates(self) -> list[Markup]:
        defined = [
            tag("pre", head + "\n", self._formula("\n".join(cases)), id=f"{self.id}-{name}")
            for name, (head, *cases) in self._definitions.items()
        ]
        return [tag("article.predicates", tag("h3", "Predicates"), defined)] if defined else []
