# compiled: rewriting
"""A rule, ready to be matched: a tree of quantifier levels, each with a pattern and an effect.

Rensink and Kuperus, "Repotting the geraniums: on nested graph transformation rules", 2009. Below an
existential level all children must match. Below each match of a universal level, one of them must. An
optional level is left out where its own pattern has no match.
"""

from __future__ import annotations

from heapwright.graphs.patterns import Absent, Constraint, Link, Wildcard, mentioned_in


class Level:
    def __init__(self, quantifier: str) -> None:
        self.quantifier = quantifier  #: exists, existsx (optional), forall, or forallx (at least one)
        self.pattern: list[Constraint] = []
        self.children: list[Level] = []
        self.erased: list[Link | Wildcard] = []
        self.deleted: list[str] = []
        self.fresh: list[str] = []
        self.created: list[Link | Wildcard] = []
        self.merged: list[tuple[str, str]] = []

    def is_universal(self) -> bool:
        return self.quantifier.startswith("forall")

    def narrow(self) -> None:
        """Makes it part of a level's pattern that each `forallx` just below it has a match."""
        for child in self.children:
            child.narrow()
            if child.quantifier == "forallx" and self.quantifier != "exists":
                self.pattern.append(Absent(Absent(*child.pattern)))

    def has_effect(self) -> bool:
        return bool(self.erased or self.deleted or self.fresh or self.created or self.merged)

    def modifies(self) -> bool:
        return self.has_effect() or any(child.modifies() for child in self.children)

    def anchor(self) -> list[str]:
        """The variables on which the effect depends. An edge that goes with its node adds none."""
        edges = [e for e in self.erased if e.source not in self.deleted and e.target not in self.deleted]
        ends = [variable for each in edges + self.created for variable in each.variables]
        return list(dict.fromkeys(self.deleted + ends + [node for pair in self.merged for node in pair]))

    def anchors_below(self) -> list[str]:
        return [variable for child in self.children for variable in child.anchor() + child.anchors_below()]

    def mentions(self) -> list[str]:
        below = [variable for child in self.children for variable in child.mentions()]
        return mentioned_in(self.pattern) + self.anchor() + below


class Parameter:
    def __init__(self, variable: str, direction: str, sort: str) -> None:
        self.variable = variable
        self.sort = sort  #: `node`, or that of a value
        self.direction = direction  #: `parin`, `parout`, or `par` for either


class Rule:
    def __init__(self, name: str, top: Level) -> None:
        self.name = name
        self.top = top
        self.parameters: list[Parameter] = []
        self.distinguished: list[str] = []  #: nodes whose images tell transitions apart, unseen
        self.asked: list[Parameter] = []  #: those that an oracle gives a new value at each application
        self.priority = 0
        self.role = "transformer"  #: or the property `condition`, `invariant` or `forbidden`
        self.label = ""  #: shown instead of the name, with `%s` for each parameter
        self.checks_dangling = False
        #: Whether it merges nodes or creates a wildcard, so that the types in its result depend on its match.
        self.retypes = False

    def needs_input(self) -> bool:
        return any(parameter.direction == "parin" for parameter in self.parameters)
