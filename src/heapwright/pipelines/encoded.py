"""Verifies the Viper encoding of a program, and restates the result in the terms of its source."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate

from heapwright.budget import Budget
from heapwright.frontends.encoding import Encoding, Origin, Stretch, excerpt, plain_names
from heapwright.frontends.viper import parse
from heapwright.options import Options
from heapwright.pipelines.viper import verify
from heapwright.result import Finding, Position, Rejected, Result, Step
from heapwright.syntax.source import Source, load

_GHOST = re.compile(r"(?<!\w)\$")


def check_encoded(
    path: str, encode: Callable[[Source], Encoding], options: Options, budget: Budget
) -> Result:
    if options.emit not in ("", "viper"):
        raise Rejected(Position(path), f"this input translates to `viper`, not to `{options.emit}`", "usage")
    try:
        encoding = encode(load(path))
    except RecursionError:
        raise Rejected(Position(path, 1, 1), "the nesting is past the limit", "parser.error") from None
    back = _Restatement(encoding)
    try:
        program = parse(encoding.text, path)
    except Rejected as rejection:
        rejection.findings = tuple(map(back.finding, rejection.findings))
        raise
    if options.emit and options.output:
        return Result(path, "explored", artefacts=((options.output, encoding.text),))
    if options.emit:
        return Result(path, "explored", notes=(encoding.text,))
    if options.function:
        names = [member.name for member in program.members()]
        named = [name for name in names if f".{plain_names(name)}".endswith(f".{options.function}")]
        if len(named) > 1:
            choices = ", ".join(map(plain_names, named))
            raise Rejected(Position(path), f"`{options.function}` is ambiguous: {choices}", "usage")
        options = options._replace(function=named[0] if named else options.function)
    return back.result(verify(program, options, budget))


class _Restatement:
    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        self._file = encoding.source.file
        self._line_starts = [0, *accumulate(len(line) + 1 for line in encoding.text.split("\n"))]

    def result(self, result: Result) -> Result:
        findings = {finding[:2]: finding for finding in map(self.finding, reversed(result.findings))}
        # The encoding's own domains are part of the verifier, not something that the user supplied.
        trusted = filter(None, map(_without_ghosts, result.assumptions))
        parts = [
            part._replace(
                name=plain_names(part.name),
                position=self._position(part.position),
                reason=self._reason(part.reason),
            )
            for part in result.functions
            if not _GHOST.match(part.name)
        ]
        return result._replace(
            findings=tuple(sorted(findings.values(), key=lambda finding: finding.position)),
            assumptions=(*trusted, *self._encoding.assumptions),
            reason=self._reason(result.reason),
            functions=tuple(sorted(parts, key=lambda part: part.position)),
        )

    def finding(self, finding: Finding) -> Finding:
        origin = self._origin(finding.position)
        id, message = finding.id, self._quoted(finding.message, finding.position)
        if "precondition" in (origin.id if origin and origin.id else id):
            message = message.replace("`this != null` might be false", "the receiver might be null")
        if origin and ":" in origin.id:
            id, message = origin.id, origin.message
        elif origin and origin.id:
            id = origin.id + "".join(id.partition(":")[1:])
            message = origin.message + "".join(message.partition(": ")[1:])
        steps = [
            Step(self._position(step.position), self._quoted(step.text, step.position))
            for step in finding.trace
        ]
        trace = tuple(step for step in steps if not _GHOST.search(step.text))
        notes = tuple(filter(None, map(_without_ghosts, finding.notes)))
        return Finding(id, self._position(finding.position), message, trace, notes)

    def _offset(self, position: Position) -> int:
        return self._line_starts[position.line - 1] + position.column - 1

    def _origin(self, position: Position) -> Origin | None:
        if not position.line:
            return None
        start = self._offset(position)
        return self._encoding.origin(start, start + position.width) or self._encoding.origin(start, start + 1)

    def _position(self, position: Position) -> Position:
        origin = self._origin(position)
        return origin.span.position if origin else Position(self._file)

    def _reason(self, reason: str) -> str:
        def moved(match: re.Match[str]) -> str:
            return str(self._position(Position(self._file, int(match[1]), int(match[2]), 1)))

        reason = re.sub(r"`[^`]*`", lambda quoted: plain_names(quoted[0]), reason)
        return re.sub(re.escape(self._file) + r":(\d+):(\d+)", moved, reason)

    def _quoted(self, message: str, position: Position) -> str:
        """Each quotation of the encoding becomes one of the source."""
        near = self._offset(position)
        return re.sub(r"`([^`]*)`", lambda match: f"`{self._source_of(match[1], near)}`", message)

    def _source_of(self, quotation: str, near: int) -> str:
        """Different sources may have one encoding, as `f` and `this.f` do, so the nearest one counts."""
        wanted = _skeleton(quotation.removesuffix("..."))
        found = self._quotable.get(wanted, [])
        if quotation.endswith("..."):
            found = [s for text, alike in self._quotable.items() if text.startswith(wanted) for s in alike]
        nearest = min(found, key=lambda stretch: (abs(stretch.start - near), stretch.end), default=None)
        return excerpt(nearest.origin.span) if nearest else plain_names(quotation)

    @cached_property
    def _quotable(self) -> dict[str, list[Stretch]]:
        by_skeleton: dict[str, list[Stretch]] = {}
        for stretch in self._encoding.stretches:
            if not stretch.origin.id:
                text = _skeleton(self._encoding.text[stretch.start : stretch.end])
                by_skeleton.setdefault(text, []).append(stretch)
        return by_skeleton


def _skeleton(text: str) -> str:
    """What is left of an expression whichever way it is printed."""
    return re.sub(r"[() /\\]", "", text)


def _without_ghosts(note: str) -> str:
    """A counterexample's line, such as `where: x = 1, y = 2`, without the encoding's own variables."""
    head, colon, rest = note.partition(": ")
    entries = [entry for entry in re.split(r", (?![^(\[]*[)\]])", rest) if not _GHOST.search(entry)]
    return plain_names(head + colon + ", ".join(entries)) if entries else ""
