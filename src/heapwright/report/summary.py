"""The lines that close a run of several inputs: what needs attention, why some is unknown, and the totals."""

from __future__ import annotations

from heapwright.report.text import MOST_LISTED, acceptances, count, painted, plain, tally
from heapwright.report.unknowns import commonest_causes, unaccepted
from heapwright.result import SEVERITY, Result

_MOST_CAUSES = 5
_LONGEST_MESSAGE = 160


def render(
    results: list[Result], cached: int, seconds: float, colour: bool, has_baseline: bool, is_brief: bool
) -> str:
    lines = [*_faulty(results, colour), *(_newly_unknown(results) if has_baseline else ()), *_causes(results)]
    if accepted := acceptances(results):
        lines.append(accepted)
    stopped = [r for r in results if r.verdict == "refuted" and not r.findings and not r.members]
    if stopped:
        lines.append(f"an accepted fault may hide others in {count(len(stopped), 'program')}")
    if is_brief:
        lines.append("--details lists each input and function, and what the proofs assume")
    if functions := [part.verdict for result in results for part in result.members]:
        lines.append(f"{count(len(functions), 'function')}: {tally(functions, colour)}")
    effort = (f"{cached} from the cache, " if cached else "") + f"{seconds:.2f} s"
    lines.append(f"{count(len(results), 'input')}: {tally([r.verdict for r in results], colour)} ({effort})")
    return "\n".join(["", *lines])


def _listed(lines: list[str], most: int = MOST_LISTED) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"  and {len(lines) - most} more"]


def _faulty(results: list[Result], colour: bool) -> list[str]:
    ranked = sorted(results, key=lambda result: (SEVERITY.index(result.verdict), result.file))
    faulty = [r for r in ranked if r.verdict in ("rejected", "refuted", "failed") and r.findings]
    return _listed([f"  {painted(f'{r.verdict:8}', colour)} {plain(r.file)}" for r in faulty])


def _newly_unknown(results: list[Result]) -> list[str]:
    new = sorted({unknown.finding[1:3] for result in results for unknown in unaccepted(result)})
    lines = _listed([f"  {plain(position)}: {_shortened(message)}" for position, message in new])
    return ["unknown, and not in the baseline:", *lines] if lines else []


def _causes(results: list[Result]) -> list[str]:
    entries = []
    for name, times, example in commonest_causes(results):
        message = _shortened(example.message)
        place = "" if message.startswith(f"{example.position.file}:") else f"{plain(example.position)}: "
        hint = f"\n       hint: {example.hint}" if example.hint else ""
        entries.append(f"{times:>5}  {_shortened(name)}\n       as in {place}{message}{hint}")
    return ["commonest causes of unknown:", *_listed(entries, _MOST_CAUSES)] if entries else []


def _shortened(text: str) -> str:
    return plain(text if len(text) <= _LONGEST_MESSAGE else text[: _LONGEST_MESSAGE - 3] + "...")
