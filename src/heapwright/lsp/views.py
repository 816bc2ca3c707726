"""One result as the protocol's diagnostics, lenses and hovers."""

from __future__ import annotations

import os
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from heapwright.report.sources import Lines, routine_checks, verdicts_in_place
from heapwright.report.text import level_of
from heapwright.report.unknowns import unaccepted
from heapwright.result import Finding, Position, Result

_LEVELS = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
_MOST_CASES = 40


class View:
    def __init__(self, result: Result, codec: PositionCodec) -> None:
        self.result = result
        self._codec = codec
        self._lines = Lines()
        parts = verdicts_in_place(result)
        self._parts = [part for part in parts if self._is_here(part.position)]

    def _is_here(self, position: Position) -> bool:
        return os.path.abspath(position.file) == self.result.file

    def _range(self, position: Position) -> types.Range:
        """Columns count in the units that the client asked for. With no width, the rest of the line."""
        text, line = self._lines.at(position), max(position.line - 1, 0)
        start = max(position.column - 1, 0)
        ends = (start, start + position.width if position.width else len(text))
        first, last = (types.Position(line, self._codec.client_num_units(text[:end])) for end in ends)
        return types.Range(first, last)

    def _related(self, position: Position, text: str) -> types.DiagnosticRelatedInformation:
        uri = Path(os.path.abspath(position.file or self.result.file)).as_uri()
        return types.DiagnosticRelatedInformation(types.Location(uri, self._range(position)), _valid(text))

    def diagnostics(self) -> list[types.Diagnostic]:
        result = self.result
        levels = [(finding, _LEVELS[level_of(finding, result)]) for finding in result.findings]
        notes = dict.fromkeys(note for each in unaccepted(result) for note in (each.finding, *each.checks))
        accepted = {each.finding for each in result.accepted}
        levels += [(note, types.DiagnosticSeverity.Information) for note in notes if note not in accepted]
        return [self._diagnostic(finding, level) for finding, level in levels]

    def _diagnostic(self, finding: Finding, severity: types.DiagnosticSeverity) -> types.Diagnostic:
        """A fault in a header or a linked file is shown at the last step of its trace in this one."""
        steps = [(step.position, step.text) for step in finding.trace]
        position, message = finding.position, "\n".join((finding.message, *finding.notes))
        if not self._is_here(position):
            steps.append((position, finding.message))
            message = f"{position}: {message}"
            position = next(
                (at for at, _ in reversed(steps) if self._is_here(at)), Position(self.result.file, 1)
            )
        return types.Diagnostic(
            self._range(position),
            _valid(message),
            severity,
            code=finding.id,
            source="heapwright",
            related_information=[self._related(*step) for step in steps] or None,
        )

    def lenses(self) -> list[types.CodeLens]:
        routine = routine_checks(self.result)
        places = [(p.position, f"{p.verdict}: {p.name}") for p in self._parts if p not in routine]
        places = places or [(Position(self.result.file, 1), self.result.verdict)]
        return [types.CodeLens(self._range(at), types.Command(_valid(title), "")) for at, title in places]

    def hover(self, line: int) -> types.Hover | None:
        """The invariant and the verdicts on a line, counted from 1. Plain text, as it quotes the source."""
        text = []
        for invariant in self.result.invariants:
            if invariant.position.line == line and self._is_here(invariant.position):
                cases = invariant.cases[:_MOST_CASES]
                text += ["invariant:", *(f"{'or' if n else '  '} {case}" for n, case in enumerate(cases))]
                text += [f"or one of {len(invariant.cases) - len(cases)} more"] * (cases != invariant.cases)
        here = [part for part in self._parts if part.position.line == line]
        text += [f"{part.verdict}: {part.name}{': ' * bool(part.reason)}{part.reason}" for part in here]
        if any(part.verdict == "proved" for part in here):
            text += [f"assumes: {assumption}" for assumption in self.result.assumptions]
        content = types.MarkupContent(types.MarkupKind.PlainText, _valid("\n".join(text)))
        return types.Hover(content) if text else None


def _valid(text: str) -> str:
    """Source that is not UTF-8 leaves lone surrogates, which clients refuse."""
    return text.encode(errors="replace").decode()
