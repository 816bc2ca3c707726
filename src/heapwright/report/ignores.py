"""Comments of the form `heapwright: ignore[ID] REASON`, and the lines to which they apply.

A comment applies to the code on its own line. If there is none, it applies to the next line of code, provided
that only comments lie between. An ACSL annotation is code, and may hold `//` comments.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from heapwright.report.sources import Lines
from heapwright.result import Finding

_COMMENTS = r"//(?!@)[^\n]*|/\*(?!@)[\s\S]*?(?:\*/|\Z)"
_OTHER_COMMENTS = {".mona": rf"#[^\n]*|{_COMMENTS}", ".smt2": r";[^\n]*"}
#: All that could be taken for the start of a comment.
_CODE = r'''"""[\s\S]*?"""|"(?:[^"\\\n]|\\[\s\S])*"|'(?:[^'\\\n]|\\.\w*)'|//@|@?\*/'''
_DIRECTIVE = re.compile(r"\bheapwright:\s*ignore\b(?:\s*\[([^\]\n]*)\])?")


class Ignore(NamedTuple):
    line: int  #: of the comment
    ids: tuple[str, ...]
    reason: str

    def objection(self, finding: Finding) -> str:
        """Why it does not accept the finding; empty if it does. The first half of a Viper id will do."""
        if finding.id not in self.ids and finding.id.partition(":")[0] not in self.ids:
            return f"the comment on line {self.line} does not accept this, as it lacks `ignore[{finding.id}]`"
        return "" if self.reason else f"the comment on line {self.line} does not accept this without a reason"


class Ignores:
    def __init__(self) -> None:
        self._lines = Lines()
        self._files: dict[str, dict[int, list[Ignore]]] = {}

    def at(self, finding: Finding) -> list[Ignore]:
        file, line = finding.position[:2]
        if file not in self._files:
            self._files[file] = _by_line(file, "\n".join(self._lines[file]))
        return self._files[file].get(line, [])

    def reason_for(self, finding: Finding) -> str:
        """Empty if no comment accepts it."""
        return next((each.reason for each in self.at(finding) if not each.objection(finding)), "")


def _by_line(file: str, text: str) -> dict[int, list[Ignore]]:
    if not _DIRECTIVE.search(text):
        return {}
    syntax = _OTHER_COMMENTS.get(os.path.splitext(file)[1].lower(), _COMMENTS)
    comments: list[tuple[int, int, str]] = []  #: the first and last line of each, and its text
    code: set[int] = set()
    line = 1
    for token in re.finditer(rf"(?P<comment>{syntax})|(?P<space>\s+)|{_CODE}|\w+|.", text):
        first, line = line, line + token[0].count("\n")
        if token.lastgroup == "comment":
            comments.append((first, line, token[0]))
        elif token.lastgroup is None:
            code.update(range(first, line + 1))
    remarks = {number for first, last, _ in comments for number in range(first, last + 1)} - code
    found: dict[int, list[Ignore]] = {}
    for first, last, comment in comments:
        target = first if first in code else last
        while target in remarks:
            target += 1
        found.setdefault(target, []).extend(_directives(comment, first))
    return found


def _directives(comment: str, line: int) -> Iterator[Ignore]:
    """A reason runs to the end of its comment, or to the next directive."""
    matches = list(_DIRECTIVE.finditer(comment))
    for match, end in zip(matches, [*(each.start() for each in matches[1:]), len(comment)], strict=False):
        text = re.sub(r"@?\*+/[\s\S]*|\n\s*\*+(?![*/])", " ", comment[match.end() : end])
        reason = " ".join(text.split()).lstrip(":- ")
        ids = tuple((match[1] or "").replace(",", " ").split())
        yield Ignore(line + comment.count("\n", 0, match.start()), ids, reason)
