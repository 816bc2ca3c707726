"""Sets aside the findings that a comment or the baseline accepts. No verdict changes.

This follows the cache, so a new baseline needs no new check.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from heapwright.report.ignores import Ignores
from heapwright.report.unknowns import Unknown, unknowns
from heapwright.result import Accepted, Finding, Result

if TYPE_CHECKING:
    from heapwright.report.baseline import Baseline


class Gate:
    """For the results of one run."""

    def __init__(self, baseline: Baseline | None = None) -> None:
        self._baseline = baseline
        self._ignores = Ignores()

    def applied(self, result: Result) -> Result:
        """Nothing accepts bad input or an internal error, as the input was then not checked."""
        if result.verdict not in ("refuted", "failed", "unknown") or result.internal_error:
            return result
        accepted = {each.finding: each for each in self._by_comments(list(result.findings))}
        rest = [finding for finding in result.findings if finding not in accepted]
        accepted |= {each.finding: each for each in self._by_baseline(rest, result)}
        others = [
            each for unknown in unknowns(result) for each in self._of_unknown(unknown, result, accepted)
        ]
        return result._replace(
            findings=tuple(self._explained(finding) for finding in rest if finding not in accepted),
            accepted=(*accepted.values(), *others),
        )

    def _by_comments(self, findings: list[Finding]) -> list[Accepted]:
        reasons = ((finding, self._ignores.reason_for(finding)) for finding in findings)
        return [Accepted(finding, "comment", reason) for finding, reason in reasons if reason]

    def _by_baseline(self, findings: list[Finding], result: Result) -> list[Accepted]:
        known = self._baseline.accepted(findings, result) if self._baseline else []
        return [Accepted(finding, "baseline") for finding in known]

    def _of_unknown(
        self, unknown: Unknown, result: Result, findings: dict[Finding, Accepted]
    ) -> list[Accepted]:
        """It is accepted by itself, with all the findings that it is due to, or with all its open checks."""
        head, checks = unknown.finding, self._by_comments(unknown.checks)
        own = self._by_comments([head])
        if unknown.part is not None:
            own = own or self._by_baseline([head], result)
        elif self._baseline and self._baseline.was_unknown(result.file):
            own.append(Accepted(head, "baseline"))
        causes = [findings.get(finding) for finding in result.findings if unknown.is_due_to(finding)]
        if all(causes):
            own += filter(None, causes or (checks if len(checks) == len(unknown.open) else []))
        return [*checks, *(each._replace(finding=head) for each in own[:1])]

    def _explained(self, finding: Finding) -> Finding:
        objections = [ignore.objection(finding) for ignore in self._ignores.at(finding)]
        return finding._replace(notes=(*finding.notes, *objections[:1]))
