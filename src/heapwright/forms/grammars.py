"""A graph grammar as its author draws it: labelled nodes and edges, a control program, and settings.

Labels keep Groove's prefixes (`del:next`, `forall:`). Files and generated grammars both take this
form, so what is written out is exactly what was explored.
"""

from __future__ import annotations

from typing import NamedTuple

from heapwright.result import Position

#: A number without its sign, wherever a grammar or a formula has one. `2.` and `.5` are reals.
NUMBER = r"[0-9]{0,400}\.[0-9]+(?:[eE][-+]?[0-9]+)?|[0-9]{1,400}\.?"


def number(text: str) -> int | float:
    return float(text) if "." in text else int(text)


class Arrow(NamedTuple):
    """An edge; a loop is a label on its node."""

    source: str
    label: str
    target: str
    line: int = 0


class Drawing(NamedTuple):
    """A rule, a host graph or a type graph."""

    file: str
    nodes: tuple[str, ...]
    arrows: tuple[Arrow, ...]
    properties: tuple[tuple[str, str], ...] = ()

    def distinct_arrows(self) -> list[Arrow]:
        """One that is drawn twice counts once."""
        return list({arrow[:3]: arrow for arrow in self.arrows}.values())

    def position(self, arrow: Arrow | None = None) -> Position:
        return Position(self.file, arrow.line if arrow else 0)


class Argument(NamedTuple):
    kind: str  #: in, out, literal, `_`, or result: a target of `:=`, for the next output parameter
    variable: str = ""
    literal: int | float | str = 0
    sort: str = ""  #: node, int, real, bool or string, where a program declares it


class Term(NamedTuple):
    """A statement of a control program. A part succeeds if it can take a step, or can end without one.

    - `call` of the rule or procedure `name`; `arguments` is None where there is no list.
    - `family`: a call of any rule of the family `name`, which may gain members during exploration.
    - `sequence`, and `choice`, of any number of parts. The empty choice is a dead end.
    - `if` (condition, then, else), `while` (condition, body), `until` (condition, body).
    - `star` repeats its part at will, and `atomic` runs it to its end or not at all.
    """

    kind: str
    parts: tuple[Term, ...] = ()
    name: str = ""
    arguments: tuple[Argument, ...] | None = None


SKIP = Term("sequence")


def call(name: str, *arguments: str | int) -> Term:
    """An argument is a number, a variable, or `out` and a variable."""
    return Term("call", (), name, tuple(map(_argument, arguments)) if arguments else None)


def _argument(given: str | int) -> Argument:
    if isinstance(given, int):
        return Argument("literal", literal=given)
    return Argument("out", given[4:]) if given.startswith("out ") else Argument("in", given)


def sequence(*parts: Term) -> Term:
    return parts[0] if len(parts) == 1 else Term("sequence", parts)


def choice(*parts: Term) -> Term:
    return parts[0] if len(parts) == 1 else Term("choice", parts)


def attempt(first: Term, otherwise: Term = SKIP) -> Term:
    return Term("if", (first, SKIP, otherwise))


def when(condition: Term, then: Term, otherwise: Term = SKIP) -> Term:
    return Term("if", (condition, then, otherwise))


def as_long_as_possible(body: Term) -> Term:
    return Term("while", (body, SKIP))


def calls_in(term: Term) -> list[Term]:
    return [term] if term.kind == "call" else [found for part in term.parts for found in calls_in(part)]


class Procedure(NamedTuple):
    """A function, whose steps are transitions, or a recipe, which is one transition as a whole."""

    body: Term
    is_recipe: bool = False
    parameters: tuple[Argument, ...] = ()
    priority: int = 0


class Grammar(NamedTuple):
    """`main` may call `any` and `other`, alone or after a package's name, or after that and `*.`."""

    file: str
    rules: dict[str, Drawing]
    start: Drawing
    settings: dict[str, str]  #: as in `system.properties`
    procedures: dict[str, Procedure]
    main: Term = as_long_as_possible(call("*.any"))
    types: tuple[Drawing, ...] = ()
    answers: tuple[tuple[Position, str], ...] = ()  #: the lines of the file that `valueOracle` reads


def action_policies(settings: dict[str, str]) -> dict[str, str]:
    """By rule: `off`; or what its violation does: `error`, `remove` the state, or stay `silent`."""
    entries = (entry.rpartition(":") for entry in settings.get("actionPolicy", "").split())
    return {name: policy for name, _, policy in entries}


def drawn(text: str, file: str = "", **properties: str) -> Drawing:
    """A drawing from items separated by `;`: `node label label`, or `source -label-> target`."""
    nodes: dict[str, None] = {}
    arrows = []
    for item in text.split(";"):
        if words := item.split():
            nodes[words[0]] = None
            if len(words) == 3 and words[1].endswith("->"):
                nodes[words[2]] = None
                arrows.append(Arrow(words[0], words[1][1:-2], words[2]))
            else:
                arrows += [Arrow(words[0], label, words[0]) for label in words[1:]]
    return Drawing(file, tuple(nodes), tuple(arrows), tuple(properties.items()))
