"""A result as a compiler would print it."""

from __future__ import annotations

import os
from itertools import pairwise
from typing import TextIO

from heapwright.report.sources import Lines, root_causes
from heapwright.result import SEVERITY, Finding, Part, Position, Result, Step, Verdict

_SHORT_TRACE, _LONGEST_TRACE = 16, 24
MOST_LISTED = 20
_RED, _GREEN, _YELLOW = "1;31", "1;32", "1;33"
_COLOURS = {"proved": _GREEN, "explored": _GREEN, "unknown": _YELLOW, "warning": _YELLOW}
_CONTROLS = dict.fromkeys({*range(32), *range(127, 160)} - {9, 10}, "?")


def wants_colour(stream: TextIO) -> bool:
    """By the conventions NO_COLOR and FORCE_COLOR, and otherwise on a terminal."""
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (stream.isatty() and os.environ.get("TERM") != "dumb")


def painted(word: str, colour: bool) -> str:
    """A verdict or a level, in its colour."""
    return f"\x1b[{_COLOURS.get(word.strip(), _RED)}m{word}\x1b[0m" if colour else word


def level_of(finding: Finding, result: Result) -> str:
    """A warning is a finding that refutes nothing."""
    return "warning" if result.verdict == "unknown" or finding.id == "needs-precondition" else "error"


def plain(text: object) -> str:
    """Users' text must not steer the terminal."""
    return str(text).translate(_CONTROLS)


def render(result: Result, colour: bool = False, cached: bool = False) -> str:
    if result.verdict == "explored" and result.notes and not result.stats.states:
        return "\n".join(result.notes)  # A translation, which another tool may read.
    lines: list[str] = []
    source = Lines()
    for finding in result.findings:
        lines += _finding(finding, level_of(finding, result), source, colour)
    for invariant in result.invariants:
        lines.append(f"{plain(invariant.position)}: invariant:")
        lines += [f"  {'or' if n else '  '} {case}" for n, case in enumerate(invariant.cases)]
    lines += result.notes
    for part in result.members:
        lines += _part(part, "  ", colour)
    if result.verdict != "proved":
        lines += _open_checks(result, source, colour)
    if accepted := acceptances([result]):
        lines.append(f"  {accepted}")
    lines += [f"  assumes: {assumption}" for assumption in result.assumptions]
    lines.append(f"{painted(result.verdict, colour)}: {plain(_outcome(result, cached))}")
    return "\n".join(lines)


def render_findings(result: Result, colour: bool = False, cached: bool = False) -> str:
    """For one input of a project. It is empty unless something needs attention."""
    if not result.findings and not result.internal_error:
        return ""
    return render(result._replace(functions=(), assumptions=(), invariants=()), colour, cached)


def acceptances(results: list[Result]) -> str:
    """How many findings are accepted, each counted once however many inputs reach it. Empty for none."""
    ways = list(
        {each.finding[:3]: each.by for result in results for each in result.accepted_findings}.values()
    )
    counts = (("baseline", "in the baseline"), ("comment", "ignored by comment"))
    told = ", ".join(f"{count(ways.count(way), 'finding')} {how}" for way, how in counts if way in ways)
    return told and f"accepted: {told}"


def tally(verdicts: list[Verdict], colour: bool = False) -> str:
    return ", ".join(f"{verdicts.count(v)} {painted(v, colour)}" for v in reversed(SEVERITY) if v in verdicts)


def _finding(finding: Finding, level: str, source: Lines, colour: bool) -> list[str]:
    message = plain(f"{finding.message} [{finding.id}]")
    lines = [
        f"{plain(finding.position)}: {painted(level, colour)}: {message}",
        *_excerpt(finding.position, source),
    ]
    lines += [f"  {plain(note)}" for note in finding.notes]
    return lines + (["  trace:", *_trace(finding.trace)] if finding.trace else [])


def _trace(steps: tuple[Step, ...]) -> list[str]:
    """A long one has only the steps that matter. If those are many too, it has the first and the last."""
    shown = [index for index, step in enumerate(steps) if not step.is_folded or len(steps) <= _SHORT_TRACE]
    if len(shown) > _LONGEST_TRACE + 4:
        del shown[_LONGEST_TRACE // 2 : -_LONGEST_TRACE // 2]
    lines, hint = [], ", which --format json lists"
    for before, index in pairwise([-1, *shown, len(steps)]):
        if index - before > 2:
            lines.append(f"     ...  {index - before - 1} more steps{hint}")
            before, hint = index - 1, ""
        lines += [
            f"    {step.position.line or '':>4}  {plain(step.text)}" for step in steps[before + 1 : index + 1]
        ]
    return lines


def _open_checks(result: Result, source: Lines, colour: bool) -> list[str]:
    """Of a program. Beside a fault only the totals are shown, as most open checks then follow from it."""
    parts = [part for part in result.functions if part.is_in_program]
    shown = [] if result.verdict == "refuted" else root_causes(result)
    lines = []
    for check in shown[:MOST_LISTED]:
        message = plain(f"{check.message} [{check.cause}]")
        lines += [f"{plain(check.position)}: {painted('warning', colour)}: {message}"]
        lines += _excerpt(check.position, source) + ([f"  hint: {check.hint}"] if check.hint else [])
    if any(part.verdict == "proved" for part in parts):
        unproved = [part for part in parts if part.verdict != "proved"]
        for part in unproved[:MOST_LISTED]:
            reason = f"{len(part.open)} of {count(part.checks or 0, 'check')} open"
            lines += _part(part._replace(reason=reason), "  ", colour)
        lines.append(f"  {count(len(parts), 'function')}: {tally([part.verdict for part in parts], colour)}")
    rest = len({check for part in parts for check in part.open}) - len(shown[:MOST_LISTED])
    return lines + (
        [f"  {count(rest, 'more open check')}, which --format json lists"] if shown and rest else []
    )


def _excerpt(position: Position, source: Lines) -> list[str]:
    if not 0 < position.line <= len(source[position.file]):
        return []
    line = source.at(position)
    start = max(position.column - 1, 0)
    if start > 200:
        return []
    line = "".join(c if c.isprintable() or c == "\t" else "?" for c in line[: start + 200])
    indent = _cells(line[:start].expandtabs())
    width = _cells(line[start : start + position.width])
    return [f"{position.line:>5} | {line.expandtabs()}", f"      | {' ' * indent}^{'~' * (width - 1)}"]


def _cells(text: str) -> int:
    """How wide a terminal shows it."""
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)


def _part(part: Part, indent: str, colour: bool) -> list[str]:
    lines = [
        indent
        + painted(f"{part.verdict:8}", colour)
        + plain(f" {part.name}{': ' * bool(part.reason)}{part.reason}")
    ]
    return lines + [line for clause in part.clauses for line in _part(clause, indent + "  ", colour)]


def _outcome(result: Result, cached: bool) -> str:
    stats = result.stats
    detail = result.reason
    if result.verdict == "explored":
        detail = f"{count(stats.states, 'state')}, {count(stats.transitions, 'transition')}"
    elif not detail and result.findings:
        errors = sum(level_of(finding, result) == "error" for finding in result.findings)
        detail = count(errors, "fault" if result.verdict == "refuted" else "error")
    effort = (f"{stats.engine}, " if stats.engine else "") + (
        "cached" if cached else f"{stats.seconds:.2f} s"
    )
    return f"{result.file}{': ' if detail else ''}{detail} ({effort})"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
