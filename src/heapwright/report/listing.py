"""The source of one input on the page: its lines with their marks, and the links that lead to them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from heapwright.report.markup import Markup, sign, tag
from heapwright.report.sources import Lines, routine_checks
from heapwright.result import Part, Position, Result, worst

_MOST_LINES = 5000  # of one file; a longer one shows only the lines around its marks
_CONTEXT = 5


class Listing:
    """A file is shown only if the run has read it and a link leads there, so `render` comes last."""

    def __init__(self, result: Result, id: str) -> None:
        self._result, self._id = result, id
        self._lines = Lines()
        self._mentioned: dict[str, set[int]] = {result.file: set()}
        self._functions = {part.name: part.position for part in result.functions}
        files = {result.file, *result.sources}
        for finding in result.findings:
            files |= {finding.position.file, *(step.position.file for step in finding.trace)}
        named = "|".join(map(re.escape, sorted(files - {""}, key=len, reverse=True)))
        self._pattern = re.compile(
            rf"`(?P<code>[^`]+)`|(?<![\w/.-])(?P<file>{named}):(?P<at>\d+)(?::\d+)?|\bline (?P<line>\d+)\b"
        )

    def anchor(self, position: Position) -> str | None:
        """The id of its line, if there is one to show."""
        if not position.file or not 0 < position.line <= len(self._lines[position.file]):
            return None
        self._mentioned.setdefault(position.file, set()).add(position.line)
        return f"{self._id}-{list(self._mentioned).index(position.file)}-{position.line}"

    def link(self, position: Position, text: str = "") -> str:
        if not text and position.line:
            text = f"{'line ' if position.file == self._result.file else position.file + ':'}{position.line}"
        anchor = self.anchor(position)
        return tag("a.place", text, href=f"#{anchor}") if anchor else text

    def prose(self, text: str, file: str = "") -> Iterator[str]:
        """A message about `file`, with a link for each place and each function that it names."""
        done = 0
        for match in self._pattern.finditer(text):
            yield text[done : match.start()]
            done = match.end()
            if code := match["code"]:
                yield self.link(self._functions.get(code, Position("")), tag("code", code))
            else:
                place = Position(
                    match["file"] or file or self._result.file, int(match["at"] or match["line"])
                )
                yield self.link(place, match[0])
        yield text[done:]

    def render(self, marks: list[Part]) -> list[Markup]:
        for part in marks:
            self.anchor(part.position)
        return [self._file(file, marks) for file in list(self._mentioned) if self._lines[file]]

    def _file(self, file: str, marks: list[Part]) -> Markup:
        result, lines, routine = self._result, self._lines[file], routine_checks(self._result)
        on_line: dict[int, list[Part]] = {}
        for part in marks:
            if part.position.file == file:
                on_line.setdefault(part.position.line, []).append(part)
        loops = {each.position.line for each in result.invariants if each.position.file == file}
        shown: Iterable[int] = range(1, len(lines) + (lines[-1] != ""))
        if len(lines) > _MOST_LINES or file != result.file:
            near = {n + d for n in self._mentioned[file] for d in range(-_CONTEXT, _CONTEXT + 1)}
            shown = [number for number in shown if number in near]
        rows = []
        for number in shown:
            here = on_line.get(number, [])
            is_loop = number in loops and all(part.verdict == "proved" for part in here)
            kind: str = "invariant" if is_loop else worst([part.verdict for part in here]) if here else ""
            title = "\n".join(f"{part.verdict}: {part.name}" for part in here) or kind
            mark = tag("b", sign(kind), title=title) if kind else tag("b")
            if here and all(part in routine for part in here):
                kind += ".routine"
            id = self.anchor(Position(file, number))
            rows.append(tag(f"div.line.{kind}", tag("i", str(number)), mark, lines[number - 1], id=id))
        return tag("div.listing", [tag("h3", file)] * (file != result.file), rows)
