"""The abstraction and concretisation rules, each learnt together with its inverse.

A summary stands for a spine of one or more cells, each of which may have closed summaries hanging
from it. It is entered at its first cell, which may point back `up`. An open summary's last cell points
`out`, and may be pointed at from there, through a node whose `base` is the summary. Every cell has a
known pattern, and every two neighbours on a spine are a known pair of colours; the concretisation
rules offer each known pattern and pair, so they give back at least the heaps that were folded.
"""

from __future__ import annotations

from itertools import combinations, product
from typing import NamedTuple

from heapwright.engines.graph.heaps.library import ORDERS, Library, among, but
from heapwright.engines.graph.heaps.values import new_number
from heapwright.forms.grammars import SKIP, Term, as_long_as_possible, attempt, choice, sequence, when

#: What a field holds: a constant, `UNKNOWN`, `SELF`, `UP`, `OUT`, or `child0`, `child1` and so on.
Content = int | str
UNKNOWN, SELF, UP, OUT = "unknown", "self", "up", "out"
_WIDEST = 1 << 128
_ORDER = among(*ORDERS, name="o")


class Colour(NamedTuple):
    """What a summary remembers of its first and its last cell."""

    size: int
    entry: int  #: the offset at which pointers enter the cell
    up: str  #: `up` if it points back to its holder, `was_up` if only a ghost does, or empty
    data: tuple[tuple[str, Content], ...] = ()
    tags: tuple[tuple[str, int], ...] = ()  #: its `site`, and the shape in which it was `given`
    zeroed: bool = False
    back: tuple[str, ...] = ()  #: the fields that point up
    onward: tuple[str, ...] = ()  #: only of a last cell: the fields that lead out

    def attributes(self) -> tuple[tuple[str, int], ...]:
        return (("size", self.size), *self.tags)


class Pattern(NamedTuple):
    colour: Colour
    links: tuple[tuple[str, Content], ...]
    children: tuple[Colour, ...] = ()

    def has(self, content: Content) -> bool:
        return any(each == content for _, each in self.links)

    def fields(self) -> dict[str, Content]:
        return dict(self.colour.data + self.links)

    def as_last(self) -> Colour:
        fields = [label for label, content in self.links if content == OUT and not label.startswith("old")]
        return self.colour._replace(onward=tuple(fields))


class Pair(NamedTuple):
    """A summary's last cell and the first one of the summary that it points to."""

    before: Colour
    orders: tuple[str, ...]
    after: Colour


class Summaries:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.rule = library.rule
        self.colours: list[Colour] = []
        self.patterns: list[Pattern] = []
        self.pairs: list[Pair] = []
        self._sets = library.precision.keeps_sets

    def count(self) -> int:
        return len(self.patterns) + len(self.pairs)

    def number(self, colour: Colour) -> int:
        if colour not in self.colours:
            self.colours.append(colour)
        return self.colours.index(colour)

    def learn_pattern(self, pattern: Pattern) -> None:
        if pattern not in self.patterns:
            self.patterns.append(pattern)
            self.library.enrol("fold", self._fold(pattern))
            self.library.enrol("unfold", self._unfold(pattern))
            self._allow_last_splits(self.pairs, [pattern])

    def learn_pair(self, pair: Pair) -> None:
        if pair not in self.pairs:
            self.pairs.append(pair)
            for is_open in (True, False):
                self.library.enrol("join", self._join(pair, is_open))
                self.library.enrol("split_first", self._split_first(pair, is_open))
            self._allow_last_splits([pair], self.patterns)

    def _allow_last_splits(self, pairs: list[Pair], patterns: list[Pattern]) -> None:
        for pair, pattern in product(pairs, patterns):
            if pattern.colour == pair.after and pattern.has(OUT):
                self.library.enrol("split_last", self._split_last(pair, pattern.as_last()))

    def new_summary(self, node: str, colour: Colour, pair: Pair | None = None) -> str:
        """A closed summary, whose spine goes on as in `pair` if that is given, and else in any known way."""
        sets = f"{self._has(colour)} {self._has(pair.after)} {_linked(pair)}" if pair else "has_all"
        return f"{node} Summary {sets if self._sets else ''}; {node} -first-> {self.number(colour)}"

    def concretise(self) -> Term:
        """Makes `v` a cell if it is an end of a summary: the only cell in it, or one that is split off."""
        rule, family = self.rule, self.library.family
        merge = "l -del:base-> s; s Summary; l -new:=-> s"
        inherit = rule("inherit", "s parin:0 ?h@1; s -out-> t; t new:?h@1", "v")
        whole = attempt(rule("first_is_last", f"s parin:0; {merge}", "v"))
        first = choice(whole, sequence(family("split_first", "v"), inherit))
        last = choice(rule("last_is_first", f"l parin:0; {merge}", "v"), family("split_last", "v"))
        is_first = rule("is_summary", "s parin:0 Summary", "v")
        is_last = rule("is_last", "l parin:0; l -base-> s; s Summary", "v")
        unfold = family("unfold", "v")
        return when(is_first, sequence(first, unfold), when(is_last, sequence(last, unfold)))

    def abstract(self, fold: Term, join: Term) -> Term:
        """Folds the cells that no variable points to, and joins summaries, as long as possible."""
        held = f"!w@1 root; !w@1 -{{{self.library.real}.(=|base)}}-> c@1"
        back = f"s -out-> v; v -{{=|base}}-> h@x; h@x -!=-> s; h@x -del:{but(*ORDERS, name='b')}-> s"
        mark_last = self.rule("mark_last", f"s parin:0; {back}; h@x -?b-> +l; +l -base-> s", "s")
        return sequence(
            self.rule("loosen", f"c@1 heap new:loose; {held}"),
            self._forget(),
            as_long_as_possible(attempt(join, sequence(fold, attempt(mark_last)))),
            self.rule("fasten", "c@1 del:loose"),
            self._forget_orders(),
        )

    def _forget(self) -> Term:
        """Drops what no pattern can say: uncertain numbers, and ghosts that point far away."""
        real, olds = self.library.real, self.library.olds
        text = "c@1 loose not:zeroed; c@1 -del:?-> n@1; n@1 Number; n@1 -low-> !x@1; n@1 -high-> !x@1"
        if olds:
            text += (
                f"; c@2 loose; c@2 -del:{among(*olds)}-> n@2; n@2 not:Number; c@2 -not:{real}-> n@2;"
                f"n@2 -!{{(=|base).{real}.(=|base)}}-> c@2"
            )
        return self.rule("forget", text)

    def _forget_orders(self) -> Term:
        """A summary keeps the orders along its pointers: those into it are its first cell's."""
        if not self.library.key:
            return SKIP
        real = self.library.real
        strays = [f"a@{n} -del:{among(*ORDERS)}-> b@{n}; a@{n} -not:{real}-> b@{n}" for n in (1, 2)]
        return self.rule("forget_orders", f"a@1 Summary; b@2 Summary; {'; '.join(strays)}")

    def _fold(self, pattern: Pattern) -> str:
        """The node at which the cell is entered becomes the summary, so pointers to it stay as they are."""
        colour, is_open = pattern.colour, pattern.has(OUT)
        cell, entry = ("~c", "s") if colour.entry else ("s", "s")
        children = {f"~child{index}": child for index, child in enumerate(pattern.children)}
        neighbours = [each for each in (UP, OUT) if pattern.has(each)]
        inside = list(dict.fromkeys([cell, entry, *children]))
        parts = _exactly(pattern, cell)
        parts += [self._hanging(name, child, cell) for name, child in children.items()]
        parts += [f"{one} -!=-> {other}" for one, other in combinations(inside + neighbours, 2)]
        parts += [f"{each} not:Number" for each in neighbours]
        for holder in ("owner", "!rival"):
            parts += [f"{holder} -{self.library.real}-> s", *(f"{holder} -!=-> {each}" for each in inside)]
            if is_open:
                parts.append(f"out -!{{=|base}}-> {holder}")
        parts += ["!rival -!=-> owner", f"s parout:0 new:Summary; s -new:first-> {self.number(colour)}"]
        if pattern.has(UP):
            parts.append(f"up -{{=|base}}-> owner; s -new:{colour.up}-> up")
        if is_open:
            parts.append(f"s -new:out-> out; s -new:last-> {self.number(pattern.as_last())}")
            if colour.up != UP:
                parts.append("s new:one_way")
        if self._sets:
            parts.append(f"s new:{self._has(colour)}")
        return "; ".join(parts)

    def _hanging(self, child: str, colour: Colour, cell: str) -> str:
        holder = f"!holder_{child[1:]}"
        back = f"; {child} -{colour.up}-> s" if colour.up else ""
        return (
            f"{child} -first-> {self.number(colour)}; {child} -!{{out.-out}}-> {child}{back};"
            f"{holder} -{but(*ORDERS)}-> {child}; {holder} -!=-> {cell}; {holder} -!=-> {child}"
        )

    def _unfold(self, pattern: Pattern) -> str:
        colour = pattern.colour
        cell = "+c" if colour.entry else "s"
        up = "up" if colour.up == UP else "up@2"  # a ghost's target may be gone
        last = f"s -out-> out; s -del:last-> {self.number(pattern.as_last())}"
        parts = [
            f"s parin:0; s -del:first-> {self.number(colour)}; s -del:{but(*ORDERS)}-> w@1",
            last if pattern.has(OUT) else "s -out-> !out",
            f"{cell} new:heap {'new:zeroed' if colour.zeroed else ''}",
            *(f"{cell} -new:{name}-> {value}" for name, value in colour.attributes()),
        ]
        if colour.entry:
            parts.append(f"s -new:base-> +c; s -new:offset-> {colour.entry}")
        if pattern.has(UP):
            parts.append(f"s -{colour.up}-> {up}")
        for label, content in pattern.fields().items():
            target = {SELF: "s", UP: up, OUT: OUT}.get(str(content), f"+{content}")
            if isinstance(content, int) or content == UNKNOWN:
                low, high = (-_WIDEST, _WIDEST) if content == UNKNOWN else (content, content)
                target = f"+n_{label}"
                parts.append(new_number(target, low, high))
            parts.append(f"{cell} -new:{label}-> {target}")
        for index, child in enumerate(pattern.children):
            parts.append(self.new_summary(f"+child{index}", child))
            if child.up:
                parts.append(f"+child{index} -{child.up}-> s")
        return "; ".join(parts)

    def _has(self, colour: Colour) -> str:
        return f"has_{self.number(colour._replace(onward=()))}"

    def _allows(self, pair: Pair, colour: Colour) -> str:
        needed = (self._has(colour), _linked(pair)) if self._sets else ()
        return "; ".join(f"s -{{{label}|has_all}}-> s" for label in needed)

    def _join(self, pair: Pair, is_open: bool) -> str:
        """`s` takes in `t`. Nothing else may point to the two cells that come to lie inside."""
        real, up = but("base", *self.library.ghosts), pair.after.up
        inherited = but("Summary", name="h") if is_open else but("Summary", "one_way", name="h")
        parts = [
            f"s -out-> ~t; s -del:last-> {self.number(pair.before)}; ~t -first-> {self.number(pair.after)}",
            *(f"s -{'' if order in pair.orders else '!'}{order}-> ~t" for order in ORDERS),
            f"s -!=-> ~t; s -!up-> ~t; ~t -!{{out|up}}-> ~t; !w -{real}-> ~t; !w -!=-> s; !w -!=-> ~t",
            f"s -del:{among(*ORDERS)}-> w@2; s -out-> u@3; u@3 {inherited}; s new:?h@3",
        ]
        if up:
            parts.append(f"~t -{up}-> ~l; ~l -base-> s; ~t -!out-> ~l; !v -{real}-> ~l; !v -!=-> ~t")
        else:
            parts.append(f"!l -base-> s; !v -{real}-> !l; ~l@1 -base-> s")
        if is_open:
            parts.append("~t -out-> out; s -new:out-> out; ~t -last-> k; s -new:last-> k")
            parts.append(f"~t -{_ORDER}-> w@4; s -new:?o-> w@4; l@5 -base-> ~t; l@5 -new:base-> s")
        else:
            parts.append("~t -!{out.-out}-> ~t; s del:one_way@4")
        if self._sets:
            parts.append(f"s new:{_linked(pair)}")
        return "; ".join(parts)

    def _split_first(self, pair: Pair, is_open: bool) -> str:
        """`s` becomes a summary of just its first cell."""
        parts = [
            f"s parin:0; s -first-> {self.number(pair.before._replace(onward=()))}",
            f"s -new:last-> {self.number(pair.before)}; {self._allows(pair, pair.after)}",
            f"+t -first-> {self.number(pair.after)}",
            *(f"s -{label}-> +t" for label in (OUT, *pair.orders)),
        ]
        if pair.after.up:
            parts.append(f"+t -{pair.after.up}-> s")
        if not is_open:
            return "; ".join([*parts, "s -out-> !out"])
        parts.append("s -del:out-> out; +t -out-> out; s -del:last-> k; +t -last-> k")
        parts.append(f"l@2 -del:base-> s; l@2 -base-> +t; s -del:{_ORDER}-> w@3; +t -?o-> w@3")
        return "; ".join(parts)

    def _split_last(self, pair: Pair, last: Colour) -> str:
        """The node through which the last cell was pointed at becomes a summary of just that cell."""
        parts = [
            f"t parin:0 new:Summary; t -del:base-> s; s -del:last-> {self.number(last)}",
            f"s -new:last-> {self.number(pair.before)}; {self._allows(pair, pair.before)}",
            f"t -new:first-> {self.number(pair.after)}; t -new:last-> {self.number(last)}",
            f"s -del:out-> out; t -new:out-> out; s -del:{_ORDER}-> w@1; t -new:?o-> w@1",
            *(f"s -new:{label}-> t" for label in (OUT, *pair.orders)),
        ]
        if pair.after.up:
            parts.append(f"t -{pair.after.up}-> +l; +l -base-> s")
        return "; ".join(parts)


def _linked(pair: Pair) -> str:
    return "_".join(("linked", *pair.orders))


def _exactly(pattern: Pattern, cell: str) -> list[str]:
    """Matches and erases a cell that has this pattern and nothing more, and is entered only at `s`."""
    colour, fields = pattern.colour, pattern.fields()
    marks = ["loose", "heap", "zeroed"] if colour.zeroed else ["loose", "heap"]
    parts = [f"{cell} {' '.join('del:' + mark for mark in marks)}"]
    for label, content in fields.items():
        target = {SELF: "s", UP: UP, OUT: OUT}.get(str(content), f"~{content}")
        if isinstance(content, int) or content == UNKNOWN:
            target, bound = f"n_{label}", f"!x_{label}_" if content == UNKNOWN else content
            parts.append(f"{target} Number; {target} -low-> {bound}; {target} -high-> {bound}")
        parts.append(f"{cell} -del:{label}-> {target}")
    parts += [f"{cell} -del:{name}-> {value}" for name, value in colour.attributes()]
    parts += [f"{cell} -{name}-> !{name}" for name in ("site", "given") if name not in dict(colour.tags)]
    parts.append(f"{cell} -{but(*marks, *ORDERS, *fields)}-> !other")
    if not colour.entry:
        return [*parts, "!address -base-> s"]
    parts.append(f"s -del:base-> ~c; s -del:offset-> {colour.entry}")
    return [*parts, f"!holder -{but(*ORDERS)}-> ~c; !holder -!=-> s; !holder -!=-> ~c"]
