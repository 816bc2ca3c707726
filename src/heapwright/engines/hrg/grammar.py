# compiled: hrg
"""Hyperedge replacement grammars whose graphs are heaps.

A nonterminal derives at least one cell. It holds the cell of its first tentacle, the root, which
reaches all that it derives. So applying a rule never merges nodes, and a match is fixed by its root.
"""

from __future__ import annotations

from typing import Final

NULL: Final = -1  #: in place of a variable

# What a selector of a rule is for.
OTHER: Final = 0
CHILD: Final = 1  #: leads to the root of a hyperedge of the rule
SPINE: Final = 2  #: the same, on the way to the hole of a segment
EXIT: Final = 3  #: leads to the hole


class Nonterminal:
    """`owned` are the tentacles whose cells it holds; it only points to the others.

    `arguments` gives for each parameter of its predicate a tentacle, `NULL`, or a number from `rank` up
    for a value that it does not use. A segment is a derivation of which one nonterminal is left out.
    """

    def __init__(self, name: str, arguments: tuple[int, ...], rank: int, owned: tuple[int, ...]) -> None:
        self.name = name
        self.arguments = arguments
        self.rank = rank
        self.owned = owned
        self.is_segment = False
        self.rules: list[Rule] = []  #: they define its language, and concretise it at its root
        #: For an owned tentacle, concatenations that together derive all of it and have a root there.
        self.cuts: dict[int, list[Rule]] = {}
        self.returning: set[int] = set()  #: the owned tentacles from which the root is reached


class Part:
    """A cell of `size` bytes whose selectors `keys` lead to `targets`, or else a hyperedge.

    A hyperedge's `targets` are its tentacles. Fields that are not listed hold no address of a block.
    """

    def __init__(self, anchor: int, targets: list[int], nonterminal: Nonterminal | None = None) -> None:
        self.anchor = anchor
        self.targets = targets
        self.nonterminal = nonterminal
        self.size = 0
        self.family = -1  #: of a cell: an index of `Grammar.families`
        self.keys: list[int] = []
        self.roles: list[int] = []

    def owned(self) -> list[int]:
        if self.nonterminal is None:
            return [self.anchor]
        return [self.targets[tentacle] for tentacle in self.nonterminal.owned]


DEFINING: Final = "defining"
CONCATENATION: Final = "concatenation"  #: a segment, and what fills its hole
LEMMA: Final = "lemma"  #: proved to derive nothing new; for abstraction only


class Rule:
    """The first variables are the tentacles of `head`. Each part is anchored where an earlier one leads."""

    def __init__(self, head: Nonterminal, parts: list[Part], kind: str) -> None:
        self.head = head
        self.parts = parts
        self.kind = kind
        self.cells = [part for part in parts if part.nonterminal is None]
        self.variables = 1 + max([0, *[target for part in parts for target in part.targets]])
        self.owned = [variable for part in parts for variable in part.owned()]
        self.uses = [0] * self.variables  #: how often selectors, and tentacles other than roots, lead to each
        for part in parts:
            for target in part.targets if part.nonterminal is None else part.targets[1:]:
                if target != NULL:
                    self.uses[target] += 1

    def is_trivial(self) -> bool:
        first = self.parts[0]
        return (
            len(self.parts) == 1
            and first.nonterminal is self.head
            and first.targets == [*range(self.head.rank)]
        )


class Grammar:
    def __init__(self) -> None:
        self.nonterminals: list[Nonterminal] = []
        self.selectors: dict[tuple[int, int], str] = {}  #: their names, by the size of the cell and the key
        self.backward: list[Rule] = []  #: the rules of abstraction, in order of preference
        self.notes: list[str] = []
        self.families: list[str] = []  #: the predicates; each shares its cells with its segments

    def rule_text(self, rule: Rule) -> str:
        head = f"{rule.head.name}({', '.join([_variable(rule, n) for n in range(rule.head.rank)])})"
        texts = []
        for part in rule.parts:
            names = [_variable(rule, target) for target in part.targets]
            if part.nonterminal is not None:
                texts.append(f"{part.nonterminal.name}({', '.join(names)})")
            else:
                fields = [f"{self.selectors[part.size, key]}: {names[n]}" for n, key in enumerate(part.keys)]
                texts.append(f"{_variable(rule, part.anchor)}{{{', '.join(fields)}}}")
        return f"{head} -> {' '.join(texts)}"


def _variable(rule: Rule, variable: int) -> str:
    """Tentacles are numbered, as in Juggernaut's pictures."""
    if variable < rule.head.rank:
        return "NULL" if variable == NULL else f"#{variable + 1}"
    return f"v{variable - rule.head.rank + 1}"


def in_matching_order(parts: list[Part], root: int) -> list[Part] | None:
    """None if the root does not reach every part."""
    ordered: list[Part] = []
    reached = [root]
    for variable in reached:
        for part in parts:
            if part.anchor == variable:
                ordered.append(part)
                reached += [target for target in dict.fromkeys(part.targets) if target not in reached]
    return ordered if len(ordered) == len(parts) else None
