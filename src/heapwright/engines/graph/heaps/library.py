"""The rules and procedures of a generated grammar, and the shorthand in which they are written.

A rule is written as for `forms.grammars.drawn`, with these additions. A node `+n` is created, `~n`
erased and `!n` forbidden, and `n@1` is under the rule's first universal quantifier; so is an edge
whose label ends in `@1`. `k := formula` computes an integer and `? formula` is a test. A number stands
for itself.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from heapwright.engines.graph import attributes
from heapwright.engines.graph.systems import Families
from heapwright.forms.grammars import Drawing, Procedure, Term, call, choice, drawn
from heapwright.forms.types import POINTER, Field, Type
from heapwright.graphs.graph import Graph, Symbols

#: The labels whose edges lead to integers.
_ATTRIBUTES = frozenset(
    ("low", "high", "size", "offset", "site", "given", "first", "last", "at", "fault", "unproved")
)
_ROLES = {"+": "new:", "~": "del:", "!": "not:"}
_TESTS = frozenset(("eq", "neq", "lt", "le", "gt", "ge", "and", "or", "not"))

#: The loops that say what a block is. Any other loop is a pointer to itself.
MARKS = ("heap", "root", "stack", "literal", "constant", "zeroed", "loose")
ORDERS = ("le", "ge")


class Precision(NamedTuple):
    folds: bool = True
    #: A summary knows which colours and orders occur in it, and not just those at its ends.
    keeps_sets: bool = False
    tells_sites_apart: bool = False
    keeps_dead_variables: bool = False
    largest_count: int = 2  #: beyond this, while it folds, a computed integer is only known to be larger


def field_label(offset: int, type: Type) -> str:
    if type.kind == POINTER:
        return f"p{offset}"
    return f"{'i' if type.signed else 'u'}{8 * type.size}_{offset}"


def but(*labels: str, name: str = "") -> str:
    """The wildcard for any other label."""
    return f"?{name}[^{','.join(labels)}]"


def among(*labels: str, name: str = "") -> str:
    return f"?{name}[{','.join(labels)}]"


class Library:
    """Besides the program's pointers there are ghosts: `old8` is where `p8` pointed at entry, and `le`
    and `ge` order the `key` of two cells. No ghost keeps a block alive.
    """

    def __init__(self, precision: Precision, old_links: tuple[int, ...], key: Field | None) -> None:
        self.precision = precision
        self.key = field_label(key.offset, key.type) if key else ""
        self.olds = tuple(f"old{offset}" for offset in old_links)
        self.ghosts = (*ORDERS, "was_up", *self.olds)
        self.real = but(*self.ghosts)
        self.rules: dict[str, Drawing] = {}
        self.procedures: dict[str, Procedure] = {}
        self.families = Families()
        self._names: dict[str, str] = {}

    def rule(self, name: str, text: str, *arguments: str | int, role: str = "transformer") -> Term:
        """A call of the rule with this text. `name` is made unique."""
        if text not in self._names:
            stem = unique = re.sub(r"\W+", "_", name, flags=re.ASCII)
            while unique in self.rules or unique in self.procedures:
                unique = f"{stem}_{len(self.rules)}" if unique == stem else unique + "_"
            self._names[text] = unique
            self.rules[unique] = drawn(_Longhand(text).text(), actionRole=role)
        return call(self._names[text], *arguments)

    def family(
        self, name: str, *arguments: str, grow: Callable[[Graph, list[int], Symbols], None] | None = None
    ) -> Term:
        self.families.members.setdefault(name, [])
        if grow:
            self.families.growers.setdefault(name, grow)
        return call(name, *arguments)._replace(kind="family")

    def enrol(self, family: str, text: str) -> None:
        members = self.families.members.setdefault(family, [])
        name = self.rule(f"{family}_{len(members)}", text).name
        if name not in members:
            members.append(name)

    def function(self, name: str, body: Term, *parameters: str) -> Term:
        self.procedures[name] = Procedure(body, parameters=call(name, *parameters).arguments or ())
        return call(name, *parameters)

    def never(self) -> Term:
        return self.rule("never", "g Run not:Run")

    def spelt_out(self, term: Term) -> Term:
        """The term with each family as a choice among the members that it has now."""
        if term.kind != "family":
            return term._replace(parts=tuple(map(self.spelt_out, term.parts)))
        calls = [term._replace(kind="call", name=name) for name in self.families.members[term.name]]
        return choice(*calls) if calls else self.never()


class _Longhand:
    def __init__(self, text: str) -> None:
        self._items: list[str] = []
        self._declared: set[str] = set()
        for item in text.split(";"):
            words = item.split()
            if not words:
                continue
            if words[0] == "?":
                self._compute(attributes.parse(" ".join(words[1:])), self._declare("true", "bool:true"))
            elif words[1:2] == [":="]:
                self._compute(attributes.parse(" ".join(words[2:])), self._integer(words[0]))
            elif len(words) == 3 and words[1].endswith("->"):
                self._edge(words[0], words[1][1:-2], words[2])
            else:
                self._items.append(" ".join([self._node(words[0]), *map(self._label, words[1:])]))

    def text(self) -> str:
        return ";".join(self._items)

    def _declare(self, node: str, *labels: str) -> str:
        if (item := " ".join((node, *labels))) not in self._declared:
            self._declared.add(item)
            self._items.append(item)
        return node

    def _quantifier(self, number: str) -> str:
        return self._declare(f"@{number}", f"{'forallx' if number == 'x' else 'forall'}=q{number}:")

    def _node(self, name: str) -> str:
        if name[0] in _ROLES:
            self._declare(name, _ROLES[name[0]])
        if "@" in name:
            self._declare(name, "-@->", self._quantifier(name[-1]))
        return name

    def _label(self, label: str) -> str:
        if label[-2:-1] != "@":
            return label
        self._quantifier(label[-1])
        role, colon, rest = label[:-2].rpartition(":")
        return f"{role if colon else 'use'}=q{label[-1]}:{rest}"

    def _integer(self, name: str) -> str:
        return (
            self._declare(name, f"int:{name}")
            if name[-1].isdigit() and "@" not in name
            else (self._declare(self._node(name), "int:"))
        )

    def _edge(self, source: str, label: str, target: str) -> None:
        target = self._integer(target) if label.rpartition(":")[2] in _ATTRIBUTES else self._node(target)
        self._items.append(f"{self._node(source)} -{self._label(label)}-> {target}")

    def _compute(self, formula: attributes.Formula, result: str = "") -> str:
        if formula.kind == "constant" or (formula.name == "neg" and formula.operands[0].kind == "constant"):
            text = str(formula.constant) if formula.kind == "constant" else f"-{formula.operands[0].constant}"
            return self._integer(text)
        if formula.kind == "field":
            return self._integer(formula.name)
        arguments = [self._compute(operand) for operand in formula.operands]
        product = self._declare(f"*{len(self._items)}", "prod:")
        result = result or self._declare(f"={product}", "bool:" if formula.name in _TESTS else "int:")
        self._items += [f"{product} -arg:{index}-> {node}" for index, node in enumerate(arguments)]
        sort = "bool" if formula.name in ("and", "or", "not") else "int"
        self._items.append(f"{product} -{sort}:{formula.name}-> {result}")
        return result
