"""Snapshots, which stand for the values of the locations that an assertion holds, and resources.

A snapshot is a tree of pairs whose leaves are `unit`, boxed field values, snapshots of predicates and
wands, or maps from a resource's arguments to its values. Heap-dependent functions take one as argument.
"""

from __future__ import annotations

from heapwright.engines.symex.context import Context
from heapwright.smt.library import Library
from heapwright.smt.terms import all_equal, call, conjunction, equal

SNAP, UNIT = "Snap", "unit"
_S, _T = ("s", SNAP), ("t", SNAP)


def declare_snapshots(library: Library) -> None:
    library.sort(SNAP)
    library.function(UNIT, (), SNAP)
    library.function("pair", (SNAP, SNAP), SNAP)
    library.function("first", (SNAP,), SNAP)
    library.function("second", (SNAP,), SNAP)
    library.law((_S, _T), "(and (= (first (pair s t)) s) (= (second (pair s t)) t))", "(pair s t)", free=True)
    # What a wand's right side holds, given its left side; and that the wand was applied to that left side.
    library.function("outcome", (SNAP, SNAP), SNAP)
    library.function("applied", (SNAP, SNAP), "Bool")


class Resource:
    """A field, a predicate, or the wands of one shape. `kind` is field, predicate or wand."""

    def __init__(
        self, library: Library, kind: str, name: str, symbol: str, sorts: list[str], sort: str
    ) -> None:
        self.kind = kind
        self.name = name
        self.symbol = symbol
        self.sort = sort  #: of its values
        self.binders = [(f"%{index}%", argument) for index, argument in enumerate(sorts)]
        #: The arguments in a term that describes all instances at once.
        self.places = tuple(name for name, _ in self.binders)
        self.extensional = {sort for sort in sorts if f"{sort}.equal" in library.declarations}
        self._library = library
        library.function(f"look.{symbol}", [SNAP, *sorts], sort)
        library.function(f"put.{symbol}", [SNAP, *sorts, sort], SNAP)
        library.function(f"has.{symbol}", [SNAP, *sorts], "Bool")
        library.function(f"opened.{symbol}", [SNAP, *sorts], "Bool")
        library.function(f"named.{symbol}", [SNAP, *sorts], "Bool")
        self._declare_updates(sorts)
        if kind == "field":
            library.function(f"box.{symbol}", [sort], SNAP)
            library.function(f"unbox.{symbol}", [SNAP], sort)
            library.law(
                [("v", sort)], f"(= (unbox.{symbol} (box.{symbol} v)) v)", f"(box.{symbol} v)", free=True
            )

    def _declare_updates(self, sorts: list[str]) -> None:
        others = [(f"a{index}", sort) for index, sort in enumerate(sorts)]
        names = tuple(name for name, _ in others)
        updated, variables = self.put("s", self.places, "v"), [_S, *self.binders, ("v", self.sort)]
        self._library.law(variables, equal(self.look(updated, self.places), "v"), updated, free=True)
        if sorts:
            same = conjunction(map(equal, names, self.places))
            after = self.look(updated, names)
            self._library.law(
                variables + others, f"(or {same} (= {after} {self.look('s', names)}))", after, free=True
            )

    def same(self, first: tuple[str, ...], second: tuple[str, ...]) -> str:
        """That two instances are one. Collections among the arguments are compared by their contents."""
        if not self.extensional:
            return all_equal(first, second)
        triples = zip(first, second, self.binders, strict=True)
        return conjunction(
            f"({sort}.equal {a} {b})" if a != b and sort in self.extensional else equal(a, b)
            for a, b, (_, sort) in triples
        )

    def look(self, values: str, args: tuple[str, ...]) -> str:
        return call(f"look.{self.symbol}", values, *args)

    def put(self, values: str, args: tuple[str, ...], value: str) -> str:
        return call(f"put.{self.symbol}", values, *args, value)

    def has(self, snapshot: str, args: tuple[str, ...]) -> str:
        return call(f"has.{self.symbol}", snapshot, *args)

    def named(self, values: str, args: tuple[str, ...]) -> str:
        """Marks a member of a quantified permission. It sets off only the triggers that the user wrote."""
        return call(f"named.{self.symbol}", values, *args)

    def opened(self, snapshot: str, args: tuple[str, ...]) -> str:
        """Marks a predicate that was folded or unfolded; recursive functions may be unrolled there."""
        return call(f"opened.{self.symbol}", snapshot, *args)

    def box(self, context: Context, value: str) -> str:
        if self.kind != "field":
            return value
        snapshot = f"(box.{self.symbol} {value})"
        context.structure[snapshot] = (self.symbol, value)
        return snapshot

    def unbox(self, context: Context, snapshot: str) -> str:
        parts = context.structure.get(context.resolve(snapshot), ("",))
        if self.kind != "field":
            return context.resolve(snapshot)
        return parts[1] if parts[0] == self.symbol else f"(unbox.{self.symbol} {snapshot})"


def combine(context: Context, parts: list[str]) -> str:
    """A balanced tree, so that a projection stays short."""
    if len(parts) < 2:
        return parts[0] if parts else UNIT
    half = len(parts) // 2
    left, right = combine(context, parts[:half]), combine(context, parts[half:])
    context.structure[f"(pair {left} {right})"] = ("pair", left, right)
    return context.shorten(f"(pair {left} {right})", SNAP)


def leaves(context: Context, snapshot: str) -> list[str]:
    kind, *parts = context.structure.get(snapshot, ("",))
    return (
        [leaf for part in parts[-2:] for leaf in leaves(context, part)]
        if kind in ("pair", "ite")
        else [snapshot]
    )


def split(context: Context, snapshot: str, count: int, exact: bool) -> list[str]:
    """The inverse of `combine`. With `exact`, assumes that the snapshot holds nothing besides."""
    if count < 2:
        if exact and not count:
            context.assume(equal(context.resolve(snapshot), UNIT))
        return [snapshot] * count
    kind, *halves = context.structure.get(context.resolve(snapshot), ("",))
    if kind != "pair":
        halves = [context.shorten(f"({side} {snapshot})", SNAP) for side in ("first", "second")]
        if exact:
            context.assume(equal(snapshot, call("pair", *halves)))
    return split(context, halves[0], count // 2, exact) + split(context, halves[1], count - count // 2, exact)
