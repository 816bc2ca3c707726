"""Annotation comments, which are the same in C and in Java."""

from __future__ import annotations

import re

from heapwright.forms.commands import Annotation
from heapwright.syntax.source import Source

_COMMENT = r"/\*[\s\S]*?\*/|//(?:.*\\\n)*.*"
_LITERAL = r""""(?:[^"\\\n]|\\[\s\S])*"|'(?:[^'\\\n]|\\.)*'|\b\d\w*(?:'\w+)+"""
_COMMENT_OR_LITERAL = re.compile(rf"//@(?:.*(?:\\\n|\n[ \t]*//@))*.*|{_COMMENT}|{_LITERAL}")
_DIRECTIVE = re.compile(rf"(?m)(^[ \t]*#(?:{_COMMENT}|{_LITERAL}|\\\n|.)*+)|{_COMMENT}|{_LITERAL}")
_CLAUSES = (
    "requires|ensures|assigns|terminates|exits|decreases|behavior|complete|disjoint|allocates|frees|temporal"
)
_OTHERS = "assert|check|admit|loop|predicate|logic|lemma|axiomatic|inductive|shape|type|global"
_OTHERS += "|axiom|assumes|behaviour|invariant"
_LEAD = r"(?:[\s@]|//.*)*+"
_CONTRACT = re.compile(rf"{_LEAD}(?:(?:check|admit)\s+)?(?:{_CLAUSES})\b")
_KNOWN = re.compile(rf"{_LEAD}(?:for\s+\w[\w\s,]*:\s*)?(?:{_CLAUSES}|{_OTHERS})\b")
_LOOP = re.compile(rf"{_LEAD}(?:for\b[^:]*:\s*)?(?:(?:check|admit)\s+)?loop\b")
_NEXT_WORD = re.compile(rf"(?:\s|{_COMMENT})*+(\w+|.)")
_GHOST = re.compile(r"(//@[ \t]*ghost\b)|(/\*@[\s@]*ghost\b)")


def annotations_in(source: Source) -> list[Annotation]:
    return list(annotation_offsets(source))


def annotation_offsets(source: Source) -> dict[Annotation, int]:
    """Neighbouring `//@` lines are one annotation. Marks such as Doxygen's `//@{` are none."""
    found = {}
    for comment in _COMMENT_OR_LITERAL.finditer(source.text) if "@" in source.text else ():
        if comment[0].startswith("/*@"):
            text = comment[0][3:-2]
        elif comment[0].startswith("//@"):
            text = re.sub(r"(?m)^([ \t]*)//@", r"\1   ", comment[0])[3:]
        else:
            continue
        if ";" in text or _KNOWN.match(text):
            found[Annotation(text, source.position(comment.start() + 3), {})] = comment.start()
    return found


def comment_spans(text: str) -> list[tuple[int, int]]:
    return [found.span() for found in _COMMENT_OR_LITERAL.finditer(text) if found[0].startswith("/")]


def directive_spans(text: str) -> list[tuple[int, int]]:
    """The lines of C's preprocessor, each with its comments and continuations."""
    return [found.span() for found in _DIRECTIVE.finditer(text) if found[1]]


def word_after(text: str, offset: int) -> str:
    """The first word or sign from there on that is in no comment."""
    found = _NEXT_WORD.match(text, offset)
    return found[1] if found else ""


def is_contract(annotation: Annotation) -> bool:
    return _CONTRACT.match(annotation.text) is not None


def is_about_loop(annotation: Annotation) -> bool:
    return _LOOP.match(annotation.text) is not None


def without_ghost_marks(text: str) -> str:
    """Turns ghost code into code, with every character at its old line and column."""

    def blank(match: re.Match[str]) -> str:
        return re.sub(r"\S", " ", match[0])

    def uncover(comment: re.Match[str]) -> str:
        if comment[0].startswith("//@"):
            return _GHOST.sub(blank, comment[0])
        if _GHOST.match(comment[0]):
            return (
                re.sub(r"(?m)^[ \t]*@", blank, _GHOST.sub(blank, comment[0][:-2], 1)).replace("@", " ") + "  "
            )
        return comment[0]

    return _COMMENT_OR_LITERAL.sub(uncover, text) if "ghost" in text else text
