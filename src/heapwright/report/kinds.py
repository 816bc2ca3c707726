"""Tells heapwright's own outputs by their content, so that none replaces a file of the user's.

`heapwright check --html a.c b.c` lacks the name of its report, and must leave `a.c` alone. No record of
earlier runs is kept, so the outputs of an older version, or of another machine, are recognised too.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

HTML, SARIF, REPRODUCER, WITNESS = "HTML report", "SARIF log", "reproducer", "witness"
SPACE, TRANSLATION, GRAMMAR, GENERATOR = "state space", "translation to Viper", "grammar", "generator"
GENERATOR_MARK = "Written by `heapwright enumerate`. */"

#: How each kind begins.
_OPENINGS = (
    (HTML, r"<!DOCTYPE html>\n<html [^\n]*<title>heapwright [^\n]*</title><style>"),
    (SARIF, r'\{[^{]*"runs":\s*\[\s*\{\s*"tool":\s*\{\s*"driver":\s*\{\s*"name":\s*"heapwright"'),
    (REPRODUCER, r"/\* .*\n(   .*\n)*?   Build with `cc .*-fsanitize="),
    (REPRODUCER, r"(// .*\n)+?// Run with `java -ea` and this file's name"),
    (WITNESS, r'<\?xml .*\n<graphml .*\n( .*\n)*? *<data key="producer">heapwright '),
    (WITNESS, r"- entry_type: violation_sequence\n( .*\n)*?    producer:\n      name: heapwright\n"),
    (SPACE, r'digraph \{\n  rankdir=..;\n  node \[fontname="Helvetica", fontsize=11, margin="0.1,0.05", '),
    (SPACE, r'\{\n "states": \[(\],\n "transitions"|\n  \{\n   "id": .*\n   "(label|kind)": )'),
    (GRAMMAR, r"(?=function )(.*\n)*?function start_\d+\(\) \{\n  push\("),
    (GENERATOR, r"(?=[\s\S]*^#define FAMILY )[\s\S]*^#define HEAPWRIGHT_FAMILIES_H$"),
    (GENERATOR, rf"[\s\S]*{re.escape(GENERATOR_MARK)}$"),
)
#: The other files of a grammar have no mark, and count as ours beside a control program that has.
_GRAMMAR_PART = r'grammarVersion=|<\?xml .*\n<gxl .*\n  <graph id=.*\n    <attr name="\$version"><string>'
_ENOUGH = 16 << 20


def kind_of(text: str) -> str:
    """Empty for what is no output."""
    found = (kind for kind, opening in _OPENINGS if re.match(opening, text, re.MULTILINE))
    return next(found, TRANSLATION if _is_translation(text) else "")


def _is_translation(text: str) -> bool:
    """Each name that it declares has a `$`, as in `Class$member`, and it has no comment."""
    outermost = re.findall(r"^[^\s{}].*", text, re.MULTILINE)
    declaration = r"(field|method|function|predicate|domain) \w*\$"
    return bool(outermost) and "/*" not in text and all(re.match(declaration, line) for line in outermost)


def _content(path: str) -> str:
    """What would be lost. A path such as `new/../a.c` names no file yet, but writing to it reaches one."""
    path = os.path.realpath(path)
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(_ENOUGH)
    except OSError:
        return "\0"  # What cannot be read is not known to be ours.


def refusal(path: str, kind: str) -> str:
    """Why an output of this kind may not go to the path; empty if it may."""
    old = _content(path)
    return "" if not old or (kind and kind_of(old) == kind) else _complaint(path, kind)


def obstacle(texts: Mapping[str, str]) -> str:
    """Why these texts may not go to their paths; empty if they may."""
    kinds = {path: kind_of(text) for path, text in texts.items()}
    renews_grammar = any(kind == GRAMMAR == kind_of(_content(path)) for path, kind in kinds.items())
    for path, kind in kinds.items():
        old = _content(path)
        loses_nothing = len(old) < _ENOUGH and texts[path].startswith(old)
        is_ours = kind_of(old) == kind if kind else renews_grammar and re.match(_GRAMMAR_PART, old)
        if not loses_nothing and not is_ours:
            return _complaint(path, kind or (GRAMMAR if GRAMMAR in kinds.values() else ""))
    return ""


def _complaint(path: str, kind: str) -> str:
    return f"{path} is not an earlier {kind or 'output'} of heapwright's; remove it, or name another file"
