# compiled: hrg
"""What a hyperedge remembers of its cells: the set of their patterns, as a bit mask.

A colour is a cell's size and data. A pattern adds its selectors, each with its pointer labels and the
colour of its target. So the patterns restrict a grammar as a tree automaton would, with colours for states.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final, NamedTuple

from heapwright.numeric.orders import ANY_ORDER

# In place of the colour of a link's target.
ANY: Final = -1
HOLE: Final = -2  #: where a segment ends; the cell there may still change

#: A key with its value: an `int`, a `FunctionAddress`, a mask of regions in a tuple, or None for any number.
Data = tuple[tuple[int, object], ...]


class Colour(NamedTuple):
    size: int
    fill: int
    data: Data


class Link(NamedTuple):
    """A selector that holds an address. Bit `n` of a mask of old links stands for `Labels.old_links[n]`."""

    key: int
    target: int = ANY
    is_spine: bool = False
    orders: tuple[int, ...] = ()  #: of the holder's key and the target's, for each of `Labels.orders`
    was_held: int = 0  #: the holder's old links that led to the target
    was_holder: int = 0  #: the target's old links that led to the holder


class Pattern(NamedTuple):
    colour: int
    links: tuple[Link, ...]
    ends: Data  #: the selectors that hold no address
    was_null: int = 0


# How the patterns of a hyperedge change when it becomes part of another, or is cut out of one.
EXTENDED: Final = 0  #: its hole is filled by a segment
CLOSED: Final = 1  #: its hole is filled for good
BLURRED: Final = 2  #: it is derived in some other way
OPENED: Final = 3  #: a closed hyperedge gets a hole
SHORTENED: Final = 4  #: a segment ends sooner
UNORDERED: Final = 5  #: a key that it points to is written


class Palette:
    def __init__(self) -> None:
        self.colours: list[Colour] = []
        self.patterns: list[Pattern] = []
        self._colour_numbers: dict[Hashable, int] = {}
        self._bits: dict[Hashable, int] = {}
        self._members: dict[int, list[Pattern]] = {}
        self._changed: dict[tuple[int, int, int], int] = {}

    def colour(self, colour: Colour) -> int:
        if colour not in self._colour_numbers:
            self._colour_numbers[colour] = len(self.colours)
            self.colours.append(colour)
        return self._colour_numbers[colour]

    def bit(self, pattern: Pattern) -> int:
        if pattern not in self._bits:
            self._bits[pattern] = 1 << len(self.patterns)
            self.patterns.append(pattern)
        return self._bits[pattern]

    def members(self, patterns: int) -> list[Pattern]:
        found = self._members.get(patterns)
        if found is None:
            found = [pattern for index, pattern in enumerate(self.patterns) if patterns >> index & 1]
            self._members[patterns] = found
        return found

    def colours_in(self, patterns: int) -> list[int]:
        return sorted({pattern.colour for pattern in self.members(patterns)})

    def changed(self, patterns: int, how: int, colour: int = ANY) -> int:
        """`colour` is that of the cell at which two hyperedges meet."""
        result = self._changed.get((patterns, how, colour))
        if result is None:
            result = 0
            for pattern in self.members(patterns):
                for links in _variants(pattern.links, how, colour):
                    result |= self.bit(Pattern(pattern.colour, links, pattern.ends, pattern.was_null))
            self._changed[patterns, how, colour] = result
        return result


def _variants(links: tuple[Link, ...], how: int, colour: int) -> list[tuple[Link, ...]]:
    if how not in (OPENED, SHORTENED):
        return [tuple([_changed(link, how, colour) for link in links])]
    variants = [] if any(link.target == HOLE for link in links) else [links]
    for index, link in enumerate(links):
        if how == OPENED or link.is_spine:
            targets = [link.target] if how == OPENED else []
            for target in targets + ([HOLE] if link.target in (colour, ANY) else []):
                variants.append((*links[:index], _aimed(link, target, True), *links[index + 1 :]))
    return variants


def _changed(link: Link, how: int, colour: int) -> Link:
    if how == BLURRED:
        return _aimed(link, ANY, False)
    if how != UNORDERED:
        return _aimed(link, colour if link.target == HOLE else link.target, link.is_spine and how == EXTENDED)
    if link.target >= 0:
        return link
    orders = tuple([ANY_ORDER for _ in link.orders])
    return Link(link.key, link.target, link.is_spine, orders, link.was_held, link.was_holder)


def _aimed(link: Link, target: int, is_spine: bool) -> Link:
    return Link(link.key, target, is_spine, link.orders, link.was_held, link.was_holder)
