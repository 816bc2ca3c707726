"""Annotation comments, which are the same in C and in Java."""

from __future__ import annotations

import re

from heapwright.forms.commands import Annotation
from heapwright.syntax.source import Source

_COMMENT = r"/\*[\s\S]*?\*/|//(?:.*\\\n)*.*"
_LITERAL = r""""(?:[^"\\\n]|\\[\s\S])*"|'(?:[^'\\\n]|\\.)*'|\b\d\w*(?:'\w+)+"""
_NESTED = r"/@[\s\S]*?@/"  # an annotation in ghost code
_COMMENT_OR_LITERAL = re.compile(rf"//@(?:.*(?:\\\n|\n[ \t]*//@))*.*|{_COMMENT}|{_NESTED}|{_LITERAL}")
_DIRECTIVE = re.compile(rf"(?m)(^[ \t]*#(?:{_COMMENT}|{_NESTED}|{_LITERAL}|\\\n|.)*+)|{_COMMENT}|{_LITERAL}")
_CLAUSES = (
    "requires|ensures|assigns|terminates|exits|decreases|behavior|complete|disjoint|allocates|frees|temporal"
)
_OTHERS = "assert|check|admit|loop|predicate|logic|lemma|axiomatic|inductive|shape|type|global"
_OTHERS += "|axiom|assumes|behaviour|invariant"
_LEAD = r"(?:/@)?(?:[\s@]|//.*)*+"
_CONTRACT = re.compile(rf"{_LEAD}(?:(?:check|admit)\s+)?(?:{_CLAUSES})\b")
_KNOWN = re.compile(rf"{_LEAD}(?:for\s+\w[\w\s,]*:\s*)?(?:{_CLAUSES}|{_OTHERS})\b")
_LOOP = re.compile(rf"{_LEAD}(?:for\b[^:]*:\s*)?(?:(?:check|admit)\s+)?loop\b")
_NEXT_WORD = re.compile(rf"(?:\s|{_COMMENT})*+(\w+|.)")
_GHOST = re.compile(r"(//@[ \t]*ghost\b)|(/\*@[\s@]*ghost\b)")
_GHOST_MARGIN = re.compile(rf"({_NESTED}|{_LITERAL})|@|\\ghost\b")
_GHOST_LIST = re.compile(r"\s*\([^;]*\)\s*")
_SIMPLE_START = r"(?:return|break|continue|goto)\b|\w+\s*[-+]?="
#: A statement that no macro can make into two, up to its `;`, and then a line break that must stay.
_SIMPLE_REST = re.compile(
    rf"((?:\s|{_COMMENT})*+(?:{_SIMPLE_START})(?:{_COMMENT}|{_LITERAL}|[^;{{}}#])*+;)(?:[ \t]|(\r?\n))"
)
_LIST_END = re.compile(r"(\(\s*(?:void\s*)?)?\)\s*\Z")


def annotations_in(source: Source) -> list[Annotation]:
    return list(annotation_offsets(source))


def annotation_offsets(source: Source) -> dict[Annotation, int]:
    """Neighbouring `//@` lines are one annotation. Marks such as Doxygen's `//@{` are none.

    One that is nested in ghost code keeps its `/@` and `@/`.
    """
    found = {}
    for comment in _COMMENT_OR_LITERAL.finditer(source.text) if "@" in source.text else ():
        start = comment.start() + 3
        if comment[0].startswith("/*@"):
            text = comment[0][3:-2]
        elif comment[0].startswith("/@"):
            text, start = comment[0], comment.start()
        elif comment[0].startswith("//@"):
            text = re.sub(r"(?m)^([ \t]*)//@", r"\1   ", comment[0])[3:]
        else:
            continue
        if ";" in text or _KNOWN.match(text):
            found[Annotation(text, source.position(start), {})] = comment.start()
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


def is_nested(annotation: Annotation) -> bool:
    return annotation.text.startswith("/@")


def has_annotation(text: str) -> bool:
    return "@" in text and bool(annotation_offsets(Source("", text)))


def is_about_loop(annotation: Annotation) -> bool:
    return _LOOP.match(annotation.text) is not None


def on_one_line(text: str, is_in_ghost: bool) -> str:
    """A piece of a macro, with no plain comment. In ghost code its annotations are nested."""

    def kept(match: re.Match[str]) -> str:
        piece = match[0]
        if not piece.startswith(("/*@", "//@", "/@")):
            return " " if piece.startswith("/") else piece
        inner = re.sub(r"\A/[*/]?@|[*@]/\Z|//.*", " ", piece)
        return f"/@{inner}@/" if is_in_ghost and not _GHOST.match(piece) else f"/*@{inner}*/"

    return _COMMENT_OR_LITERAL.sub(kept, text.replace("\\\n", " ")).replace("\n", " ")


def _blank(text: str) -> str:
    return re.sub(r"\S", " ", text)


def _uncovered(comment: str) -> str:
    marked = _GHOST.sub(lambda mark: _blank(mark[0]), comment, 0 if comment.startswith("//@") else 1)
    if comment.startswith("//@") or marked == comment:
        return marked
    return _GHOST_MARGIN.sub(lambda match: match[1] or _blank(match[0]), marked[:-2]) + "  "


def _ends_head(text: str) -> bool:
    """Whether it ends in `else`, or in the test of an `if` or a loop."""
    text = _COMMENT_OR_LITERAL.sub(" ", text).rstrip()
    while text.endswith(")") and (shorter := re.sub(r"\([^()]*\)(?=[^()]*\))", "", text)) != text:
        text = shorter
    return re.search(r"(?:\belse|\b(?:if|while|for)\s*\([^()]*\))\Z", text) is not None


def without_ghost_marks(text: str) -> str:
    """Turns ghost code into code, with every character at its old line and column.

    Ghost parameters and arguments join the real ones: `f(a) /*@ ghost (b) */` becomes `f(a, b)`. Ghost code
    at the start of a branch without braces makes a block with the jump or the assignment behind it.
    """
    pieces, done = [], 0
    for comment in _COMMENT_OR_LITERAL.finditer(text) if "ghost" in text else ():
        if comment.start() >= done and (
            _GHOST.match(comment[0]) or (comment[0].startswith("//@") and "ghost" in comment[0])
        ):
            before, code = text[done : comment.start()], _uncovered(comment[0])
            if _GHOST_LIST.fullmatch(code) and (end := _LIST_END.search(before)):
                before = before[: end.start()] + ("(" if end[1] else " ") + _blank(end[0][1:])
                code = code.replace("(", " " if end[1] else ",", 1)
            done = comment.end()
            if before[-1:] in (" ", "\t") and _ends_head(before) and (rest := _SIMPLE_REST.match(text, done)):
                before, code, done = (
                    before[:-1] + "{",
                    f"{code}{without_ghost_marks(rest[1])}}}{rest[2] or ''}",
                    rest.end(),
                )
            pieces += [before, code]
    return "".join([*pieces, text[done:]])


def with_ghosts_hidden(text: str) -> str:
    """The real program, in which ghost code is a comment like any other."""
    return _COMMENT_OR_LITERAL.sub(
        lambda found: found[0].replace("ghost", "     ") if found[0].startswith("/") else found[0], text
    )


def for_compiler(text: str) -> str:
    """Also makes a comment of each annotation in ghost code."""

    def commented(match: re.Match[str]) -> str:
        return f"/*{match[0][2:-2].replace('*/', '* ')}*/" if match[0].startswith("/@") else match[0]

    text = without_ghost_marks(text)
    return _COMMENT_OR_LITERAL.sub(commented, text) if "/@" in text else text
