# compiled: hrg
"""The rules of a grammar, restricted to a set of patterns: which can be applied, and what they then need."""

from __future__ import annotations

from heapwright.engines.hrg.grammar import CHILD, EXIT, NULL, SPINE, Nonterminal, Part, Rule
from heapwright.engines.hrg.palette import ANY, HOLE, Palette, Pattern


class Case:
    """One way to apply a rule: a pattern for each of its cells, and a colour for the root of each part."""

    def __init__(self, rule: Rule, patterns: list[Pattern], mask: int, colours: dict[int, int]) -> None:
        self.rule = rule
        self.patterns = patterns
        self.mask = mask  #: of those patterns
        self.colours = colours

    def below(self) -> list[tuple[Nonterminal, int]]:
        parts = self.rule.parts
        return [
            (part.nonterminal, self.colours[part.anchor]) for part in parts if part.nonterminal is not None
        ]


class Languages:
    def __init__(self, palette: Palette) -> None:
        self._palette = palette
        self._fitting: dict[Part, tuple[int, int]] = {}  # how many patterns were tried, and which fit
        self._cases: dict[tuple[Nonterminal, int, int], list[Case]] = {}
        self._trimmed: dict[tuple[Nonterminal, int, int], int] = {}

    def cases(self, label: Nonterminal, colour: int, patterns: int) -> list[Case]:
        found = self._cases.get((label, colour, patterns))
        if found is None:
            found = [case for rule in label.rules for case in self._cases_of(rule, colour, patterns)]
            self._cases[label, colour, patterns] = found
        return found

    def _cases_of(self, rule: Rule, colour: int, patterns: int) -> list[Case]:
        cases = [Case(rule, [], 0, {0: colour})]
        for part in rule.parts:
            longer: list[Case] = []
            for case in cases:
                wanted = case.colours.get(part.anchor, ANY)
                if part.nonterminal is None:
                    for pattern in self._palette.members(patterns & self._fitting_patterns(rule, part)):
                        if wanted in (ANY, pattern.colour):
                            longer.append(self._with_cell(case, part, pattern))
                elif wanted != ANY:
                    longer.append(case)
                else:
                    for each in self._palette.colours_in(patterns):
                        longer.append(
                            Case(rule, case.patterns, case.mask, {**case.colours, part.anchor: each})
                        )
            cases = longer
        return cases

    def _with_cell(self, case: Case, part: Part, pattern: Pattern) -> Case:
        colours = case.colours.copy()
        for link in pattern.links:
            index = part.keys.index(link.key)
            if part.roles[index] in (CHILD, SPINE):
                colours[part.targets[index]] = link.target
        return Case(case.rule, [*case.patterns, pattern], case.mask | self._palette.bit(pattern), colours)

    def _fitting_patterns(self, rule: Rule, part: Part) -> int:
        tried, mask = self._fitting.get(part, (0, 0))
        patterns = self._palette.patterns
        if tried < len(patterns):
            for index in range(tried, len(patterns)):
                is_of_size = self._palette.colours[patterns[index].colour].size == part.size
                if is_of_size and _fits(patterns[index], rule, part):
                    mask |= 1 << index
            self._fitting[part] = (len(patterns), mask)
        return mask

    def trimmed(self, label: Nonterminal, colour: int, patterns: int) -> int:
        """The patterns that occur in some complete derivation."""
        result = self._trimmed.get((label, colour, patterns))
        if result is None:
            productive = self._productive(label, colour, patterns)
            result, reached = 0, [(label, colour)]
            for each in reached:
                for case in self.cases(each[0], each[1], patterns):
                    below = case.below()
                    if productive.issuperset(below):
                        result |= case.mask
                        reached += [other for other in dict.fromkeys(below) if other not in reached]
            self._trimmed[label, colour, patterns] = result
        return result

    def _productive(self, label: Nonterminal, colour: int, patterns: int) -> set[tuple[Nonterminal, int]]:
        steps: list[tuple[tuple[Nonterminal, int], list[tuple[Nonterminal, int]]]] = []
        reached = [(label, colour)]
        for each in reached:
            for case in self.cases(each[0], each[1], patterns):
                steps.append((each, case.below()))
                reached += [other for other in dict.fromkeys(steps[-1][1]) if other not in reached]
        productive: set[tuple[Nonterminal, int]] = set()
        count = -1
        while count < len(productive):
            count = len(productive)
            for head, below in reversed(steps):
                if productive.issuperset(below):
                    productive.add(head)
        return productive


def _fits(pattern: Pattern, rule: Rule, part: Part) -> bool:
    """A selector that leads to a tentacle which is not owned may hold an address or not."""
    links = {link.key: link for link in pattern.links}
    for index, target in enumerate(part.targets):
        link, role = links.pop(part.keys[index], None), part.roles[index]
        if link is None:
            if target in rule.owned or role == EXIT:
                return False
        elif (
            target == NULL
            or link.is_spine != (role in (SPINE, EXIT))
            or (link.target == HOLE) != (role == EXIT)
        ):
            return False
    return not links
