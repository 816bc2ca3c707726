"""A result as a compiler would print it."""

from __future__ import annotations

from heapwright.result import Finding, Part, Position, Rejected, Result
from heapwright.syntax.source import read_text

_LONGEST_TRACE = 24


def render(result: Result) -> str:
    lines: list[str] = []
    for finding in result.findings:
        lines += _finding(finding, "warning" if result.verdict == "unknown" else "error")
    for invariant in result.invariants:
        lines.append(f"{invariant.position}: invariant:")
        lines += [f"  {'or' if n else '  '} {case}" for n, case in enumerate(invariant.cases)]
    lines += result.notes
    for part in result.functions:
        lines += _part(part, "  ")
    lines += [f"  assumes: {assumption}" for assumption in result.assumptions]
    lines.append(_summary(result))
    return "\n".join(lines)


def _finding(finding: Finding, level: str) -> list[str]:
    lines = [f"{finding.position}: {level}: {finding.message} [{finding.id}]", *_excerpt(finding.position)]
    lines += [f"  {note}" for note in finding.notes]
    steps = [f"    {step.position.line or '':>4}  {step.text}" for step in finding.trace]
    if len(steps) > _LONGEST_TRACE + 4:
        half = _LONGEST_TRACE // 2
        steps[half:-half] = [f"     ...  {len(steps) - 2 * half} more steps, which --format json lists"]
    return lines + (["  trace:", *steps] if steps else [])


def _excerpt(position: Position) -> list[str]:
    if not position.line:
        return []
    try:
        line = read_text(position.file).split("\n")[position.line - 1]
    except (Rejected, IndexError):
        return []
    start = max(position.column - 1, 0)
    if start > 200:
        return []
    line = "".join(c if c.isprintable() or c == "\t" else "?" for c in line[: start + 200])
    indent = len(line[:start].expandtabs())
    width = min(position.width, len(line) - start)
    return [f"{position.line:>5} | {line.expandtabs()}", f"      | {' ' * indent}^{'~' * (width - 1)}"]


def _part(part: Part, indent: str) -> list[str]:
    lines = [f"{indent}{part.verdict:8} {part.name}" + (f": {part.reason}" if part.reason else "")]
    return lines + [line for clause in part.clauses for line in _part(clause, indent + "  ")]


def _summary(result: Result) -> str:
    stats = result.stats
    detail = result.reason
    if result.verdict == "explored":
        detail = f"{_count(stats.states, 'state')}, {_count(stats.transitions, 'transition')}"
    elif not detail and result.findings:
        detail = _count(len(result.findings), "fault" if result.verdict == "refuted" else "error")
    effort = f"{stats.engine}, " if stats.engine else ""
    return f"{result.verdict}: {result.file}{': ' if detail else ''}{detail} ({effort}{stats.seconds:.2f} s)"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
