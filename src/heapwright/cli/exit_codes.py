"""The exit code of a run."""

from __future__ import annotations

from heapwright.result import Result

EXIT_CODES = {"proved": 0, "explored": 0, "refuted": 1, "failed": 1, "rejected": 2, "unknown": 3}
_PRECEDENCE = (4, 2, 1, 3, 0)


def exit_code(results: list[Result], allow_unknown: bool = False, has_baseline: bool = False) -> int:
    code = min((_code_of(result, has_baseline) for result in results), key=_PRECEDENCE.index)
    return 0 if allow_unknown and code == EXIT_CODES["unknown"] else code


def _code_of(result: Result, has_baseline: bool) -> int:
    """What is accepted does not count. Beside a baseline, a new warning fails the run too."""
    if result.internal_error:
        return 4
    if has_baseline and result.findings and result.verdict != "rejected":
        return EXIT_CODES["failed"]
    if not result.accepted:
        return EXIT_CODES[result.verdict]
    from heapwright.report.text import level_of
    from heapwright.report.unknowns import unaccepted

    if any(level_of(finding, result) == "error" for finding in result.findings):
        return EXIT_CODES["failed"]
    return EXIT_CODES["unknown"] if result.findings or unaccepted(result) else 0
