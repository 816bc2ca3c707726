"""Finds, in a heap on which no abstraction rule applies, the cells and pairs that deserve one.

Nothing here bears on soundness: a rule tests all its conditions itself. These choices only decide
whether the state space is finite, and how precise it is.
"""

from __future__ import annotations

from collections import defaultdict

from heapwright.engines.graph.heaps.library import MARKS, ORDERS
from heapwright.engines.graph.heaps.summaries import (
    OUT,
    SELF,
    UNKNOWN,
    UP,
    Colour,
    Content,
    Pair,
    Pattern,
    Summaries,
)
from heapwright.graphs.graph import (
    FIRST_VALUE,
    NODE,
    Graph,
    Symbols,
    label_of,
    labelled,
    source_of,
    target_of,
    targets,
)


def learn_pairs(summaries: Summaries, graph: Graph, _: list[int], symbols: Symbols) -> None:
    def holders(label: str, node: int) -> list[int]:
        return [source_of(each) for each in labelled(graph, symbols.label(label)) if target_of(each) == node]

    def colour(end: str, summary: int) -> Colour:
        return summaries.colours[int(str(symbols.datum(targets(graph, symbols.label(end), summary)[0])))]

    for after in map(source_of, labelled(graph, symbols.label("Summary"))):
        for before in holders(OUT, after):
            orders = tuple(order for order in ORDERS if before in holders(order, after))
            pair = Pair(colour("last", before), orders, colour("first", after))
            if pair not in summaries.pairs and View(graph, symbols, summaries).may_join(before, after):
                summaries.learn_pair(pair)


def learn_patterns(summaries: Summaries, graph: Graph, _: list[int], symbols: Symbols) -> None:
    if cells := [source_of(each) for each in labelled(graph, symbols.label("loose"))]:
        view = View(graph, symbols, summaries)
        for pattern in filter(None, map(view.pattern, cells)):
            summaries.learn_pattern(pattern)


class View:
    def __init__(self, graph: Graph, symbols: Symbols, summaries: Summaries) -> None:
        self.colours = summaries.colours
        self.ghosts = summaries.library.ghosts
        self.numbers: defaultdict[int, dict[str, int]] = defaultdict(dict)
        self.edges: defaultdict[int, dict[str, int]] = defaultdict(dict)
        self.holders: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)
        for each in graph:
            source, label, target = source_of(each), symbols.labels[label_of(each)], target_of(each)
            if target >= FIRST_VALUE:
                self.numbers[source][label] = int(str(symbols.datum(target)))
            elif label_of(each) != NODE and label not in ORDERS:
                self.edges[source][label] = target
                if source != target:
                    self.holders[target].append((source, label))

    def unit(self, node: int) -> int:
        return self.edges[node].get("base", node)

    def _real_holders(self, node: int) -> list[tuple[int, str]]:
        return [(holder, label) for holder, label in self.holders[node] if label not in self.ghosts]

    def may_join(self, before: int, after: int) -> bool:
        return [each for each in self._real_holders(after) if each[1] != "base"] == [(before, OUT)]

    def _hangs(self, node: int, cell: int, entry: int) -> bool:
        if "first" not in self.numbers[node] or OUT in self.edges[node]:
            return False
        up = self.colours[self.numbers[node]["first"]].up
        return all(holder == cell for holder, _ in self.holders[node]) and (
            not up or self.edges[node].get(up) == entry
        )

    def pattern(self, cell: int) -> Pattern | None:
        addresses = [holder for holder, label in self.holders[cell] if label == "base"]
        if addresses and len(self.holders[cell]) > 1:
            return None
        entry = addresses[0] if addresses else cell
        fields = dict(
            sorted((item for item in self.edges[cell].items() if item[0] not in MARKS), key=_by_offset)
        )
        roles = self._roles(cell, entry, fields)
        if roles is None:
            return None
        data: list[tuple[str, Content]] = []
        links: list[tuple[str, Content]] = []
        for label, target in fields.items():
            bounds = self.numbers[target]
            if target in roles:
                links.append((label, roles[target]))
            elif "low" not in bounds:
                return None
            else:
                content = bounds["low"] if bounds["low"] == bounds["high"] else UNKNOWN
                (data if label[0] in "iu" else links).append((label, content))
        ups = [label for label, content in links if content == UP]
        back = tuple(label for label in ups if label not in self.ghosts)
        up = UP if back else "was_up" if ups else ""
        numbers = self.numbers[cell]
        tags = tuple((name, numbers[name]) for name in ("site", "given") if name in numbers)
        shift = self.numbers[entry].get("offset", 0)
        colour = Colour(numbers["size"], shift, up, tuple(data), tags, "zeroed" in self.edges[cell], back)
        children = [
            self.colours[self.numbers[n]["first"]] for n, role in roles.items() if role.startswith("child")
        ]
        return Pattern(colour, tuple(links), tuple(children))

    def _roles(self, cell: int, entry: int, fields: dict[str, int]) -> dict[int, str] | None:
        """The part that each of the cell's targets plays, if it has one holder and one way on."""
        real = [target for label, target in fields.items() if label not in self.ghosts]
        pointed = [t for t in dict.fromkeys(real) if t != entry and "low" not in self.numbers[t]]
        held = [each for each in self._real_holders(entry) if each[0] != cell]
        children = [target for target in pointed if self._hangs(target, cell, entry)]
        holders = list(dict.fromkeys(holder for holder, _ in held if holder not in children))
        if len(holders) == 2:  # a doubly linked cell: its first pointer leads on
            onward = next((self.unit(target) for target in pointed if self.unit(target) in holders), None)
            holders = [holder for holder in holders if holder != onward]
        if len(holders) != 1 or cell in pointed:
            return None
        ups = [target for target in dict.fromkeys(fields.values()) if self.unit(target) == holders[0]]
        is_ring = any(fields.get(label) in ups for holder, label in held if holder == holders[0])
        onwards = [target for target in pointed if target not in ups and target not in children]
        if is_ring or len(ups) > 1 or len(onwards) > 1 or sum(target in ups for target in real) > 1:
            return None
        if not onwards and len(children) == 1:
            onwards, children = children, []
        roles = {entry: SELF} | dict.fromkeys(ups, UP) | dict.fromkeys(onwards, OUT)
        return roles | {child: f"child{index}" for index, child in enumerate(children)}


def _by_offset(field: tuple[str, int]) -> tuple[int, str]:
    label = field[0]
    return int(label.rpartition("_")[2].lstrip("pold")), label
