"""All the permission that a heap holds to one resource, and the operations on single instances.

The amount held of an instance is the sum over the chunks that alias it and over the regions. No amount
is negative. Chunks of a field or predicate that alias, and have positive amounts, agree on the value.
Matching is by text first, then by asking which chunk is meant, and only then by cases.
"""

from __future__ import annotations

from heapwright.deductive.assertions import WILDCARD
from heapwright.engines.symex.context import Context
from heapwright.engines.symex.snapshots import SNAP, Resource
from heapwright.smt import terms
from heapwright.smt.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    all_equal,
    at_most,
    choice,
    conjunction,
    equal,
    implication,
    minus,
    negation,
    positive,
)

Args = tuple[str, ...]


class Chunk:
    __slots__ = ("args", "amount", "value")

    def __init__(self, args: Args, amount: str, value: str) -> None:
        self.args = args
        self.amount = amount
        self.value = value

    def amount_at(self, resource: Resource, args: Args) -> str:
        return choice(resource.same(self.args, args), self.amount, ZERO)


class Holding:
    """A region is an amount in terms of `resource.places`. With regions, `values` maps all that is held.

    `guard` is the path condition under which the chunks are known to agree.
    """

    __slots__ = ("resource", "chunks", "regions", "values", "guard")

    def __init__(
        self,
        resource: Resource,
        chunks: tuple[Chunk, ...] = (),
        regions: tuple[str, ...] = (),
        values: str = "",
        guard: str = TRUE,
    ) -> None:
        self.resource = resource
        self.chunks = chunks
        self.regions = regions
        self.values = values if regions else ""
        self.guard = guard

    def reduced(self, chunks: list[Chunk], regions: tuple[str, ...]) -> Holding:
        kept = tuple(chunk for chunk in chunks if chunk.amount != ZERO)
        return Holding(self.resource, kept, regions, self.values, self.guard)

    def in_regions(self, args: Args) -> str:
        return terms.replace(terms.total(self.regions), self.resource.places, args)

    def total(self, args: Args) -> str:
        return terms.total(
            [*(chunk.amount_at(self.resource, args) for chunk in self.chunks), self.in_regions(args)]
        )


def value_map(context: Context, holding: Holding) -> str:
    """A term from which `look` reads each value that is held."""
    key = holding if holding.chunks else holding.resource
    known = holding.values or context.cached(key)
    if known:
        return known
    home = context.home(
        " ".join([holding.guard, *(f"{c.args} {c.amount} {c.value}" for c in holding.chunks)])
    )
    values = home.cache[key] = context.fresh("values", SNAP, home)
    context.define(home, implication(holding.guard, agreement(holding, values)))
    return values


def agreement(holding: Holding, values: str) -> str:
    """That `values` has each chunk's value. Two instances of one wand may differ, so they say nothing."""
    facts = []
    for chunk in holding.chunks:
        alone = at_most(holding.total(chunk.args), chunk.amount) if holding.resource.kind == "wand" else TRUE
        same = equal(holding.resource.look(values, chunk.args), chunk.value)
        facts.append(implication(conjunction((positive(chunk.amount), alone)), same))
    return conjunction(facts)


def locate(context: Context, holding: Holding, args: Args) -> int | None:
    """The index of a chunk that certainly is this instance, with a positive amount."""
    chunks = holding.chunks
    for index in reversed(range(len(chunks))):
        if chunks[index].args == args and context.proves(positive(context.resolve(chunks[index].amount))):
            return index
    if context.is_quantified(" ".join(args)):
        return None
    same = holding.resource.same
    goals = [conjunction((same(c.args, args), positive(context.resolve(c.amount)))) for c in chunks]
    known = next((index for index, goal in enumerate(goals) if context.decide(goal)), None)
    if known is not None or holding.regions:
        return known
    return context.which([FALSE if c.args == args else goal for c, goal in zip(chunks, goals, strict=True)])


def read(context: Context, holding: Holding, args: Args, index: int | None) -> str:
    """The value of an instance that is held. `index` is from `locate`."""
    if index is None:
        if len(holding.chunks) == 1 and not holding.regions and not context.is_quantified(" ".join(args)):
            return holding.chunks[0].value
        return holding.resource.look(value_map(context, holding), args)
    value = context.resolve(holding.chunks[index].value)
    if holding.regions and holding.resource.kind != "wand":
        context.learn(equal(holding.resource.look(holding.values, args), value))  # for triggers on the heap
    return value


def mention(context: Context, holding: Holding, args: Args) -> None:
    """Naming an instance is a use of it, for quantifiers that have it as their trigger."""
    if holding.regions and not context.is_quantified(" ".join(args)):
        context.name(holding.resource.look(holding.values, args), holding.resource.sort)


def add(
    context: Context, holding: Holding, args: Args, amount: str, value: str | None, bounded: bool
) -> Holding:
    """Without a `value`, it is unknown. With `bounded`, no more than a whole field can be held."""
    if amount == ZERO:
        return holding
    resource, chunks = holding.resource, list(holding.chunks)
    twin = next((i for i, c in enumerate(chunks) if c.args == args and resource.kind != "wand"), None)
    if value is None and twin is not None and context.decide(positive(context.resolve(chunks[twin].amount))):
        value = chunks[twin].value
    value = value or context.fresh(resource.symbol, resource.sort)
    new = Chunk(args, amount, value)
    context.assume(_compatible(holding, new, bounded))
    if twin is None:
        chunks.append(new)
    else:
        old = chunks.pop(twin)
        had = context.resolve(old.amount)
        value = context.choose(positive(had), old.value, value, resource.sort)
        chunks.append(Chunk(args, context.shorten(terms.plus(had, amount), "Real"), value))
    values = holding.values
    if holding.regions:
        before, stored = resource.look(values, args), new.value
        if resource.kind == "wand":
            stored = choice(positive(holding.total(args)), context.fresh("wand", SNAP), stored)
        values = context.name(resource.put(values, args, choice(positive(amount), stored, before)), SNAP)
    return Holding(resource, tuple(chunks), holding.regions, values, context.guard())


def _compatible(holding: Holding, new: Chunk, bounded: bool) -> str:
    """What follows from holding the new chunk beside the others."""
    resource, args = holding.resource, new.args
    if resource.kind == "wand":
        return TRUE
    bounded = bounded and resource.kind == "field"
    facts = [negation(equal(args[0], "null"))] if resource.kind == "field" else []
    sharing = [new.amount, holding.in_regions(args)]
    for chunk in holding.chunks:
        aliased = all_equal(chunk.args, args)
        if bounded and at_most(terms.plus(chunk.amount, new.amount), ONE) == FALSE:
            facts.append(negation(aliased))
        elif bounded and new.amount == ONE:
            facts.append(negation(conjunction((aliased, positive(chunk.amount)))))
        else:
            sharing.append(chunk.amount_at(resource, args))
            facts.append(
                implication(conjunction((aliased, positive(chunk.amount))), equal(chunk.value, new.value))
            )
    if holding.regions and not (bounded and new.amount == ONE):
        facts.append(implication(positive(sharing[1]), equal(resource.look(holding.values, args), new.value)))
    if bounded:
        facts.append(at_most(terms.total(sharing), ONE))
    return implication(positive(new.amount), conjunction(facts))


def take_from_chunk(context: Context, holding: Holding, index: int, amount: str) -> Holding | None:
    """The rest, if the chunk at `index` is known to be enough."""
    chunks = list(holding.chunks)
    chunk = chunks[index]
    held = context.resolve(chunk.amount)
    if amount == WILDCARD:
        rest = context.fresh("rest", "Real")
        context.assume(terms.less(rest, held))
        context.assume(positive(rest))
    elif context.proves(equal(held, amount)):
        rest = ZERO
    elif context.proves(at_most(amount, held)):
        rest = context.shorten(minus(held, amount), "Real")
    else:
        return None
    chunks[index] = Chunk(chunk.args, rest, chunk.value)
    return holding.reduced(chunks, holding.regions)


def consolidate(context: Context, holding: Holding) -> Holding:
    """Gathers each instance that is wholly held, but spread over chunks by earlier cases, into one chunk."""
    resource, chunks = holding.resource, list(holding.chunks)
    for index, chunk in enumerate(holding.chunks):
        spread = Holding(resource, tuple(chunks))
        if terms.number(chunks[index].amount) is not None or not context.proves(
            equal(spread.total(chunk.args), ONE)
        ):
            continue
        value = chunk.value
        for at, other in enumerate(chunks):
            shares = conjunction((resource.same(other.args, chunk.args), positive(other.amount)))
            if at != index and not context.proves(negation(shares)):
                value = context.choose(shares, other.value, value, resource.sort)
                rest = context.choose(shares, ZERO, other.amount, "Real")
                chunks[at] = Chunk(
                    other.args, ZERO if context.proves(equal(rest, ZERO)) else rest, other.value
                )
        chunks[index] = Chunk(chunk.args, ONE, value)
    return Holding(
        resource,
        tuple(c for c in chunks if c.amount != ZERO),
        holding.regions,
        holding.values,
        context.guard(),
    )


def take_gathered(context: Context, holding: Holding, taken: Chunk) -> Holding:
    """Takes what the chunks hold between them, and leaves all the rest of that instance in one chunk."""
    resource, chunks = holding.resource, []
    for chunk in holding.chunks:
        rest = context.choose(resource.same(chunk.args, taken.args), ZERO, chunk.amount, "Real")
        chunks.append(Chunk(chunk.args, rest, chunk.value))
    rest = context.name(minus(holding.total(taken.args), taken.amount), "Real")
    chunks.append(Chunk(taken.args, rest, taken.value))
    return Holding(resource, tuple(c for c in chunks if c.amount != ZERO), guard=context.guard())


def take_by_cases(context: Context, holding: Holding, args: Args, amount: str) -> Holding:
    """Takes an amount that is held, from whichever chunks and regions hold it in each case."""
    resource, chunks, regions = holding.resource, list(holding.chunks), holding.regions
    if not (regions and (not chunks or context.proves(at_most(amount, holding.in_regions(args))))):
        for index in reversed(range(len(chunks))):
            chunk = chunks[index]
            aliased = conjunction((resource.same(chunk.args, args), positive(chunk.amount)))
            if amount != ZERO and not context.proves(negation(aliased)):
                taken = context.name(terms.minimum(amount, chunk.amount_at(resource, args)), "Real")
                amount, rest = context.name(minus(amount, taken), "Real"), minus(chunk.amount, taken)
                rest = ZERO if context.proves(equal(rest, ZERO)) else context.name(rest, "Real")
                chunks[index] = Chunk(chunk.args, rest, chunk.value)
    if regions and amount != ZERO:
        hole = choice(all_equal(resource.places, args), amount, ZERO)
        regions = (context.macro(minus(terms.total(regions), hole), "Real", resource.binders),)
    return holding.reduced(chunks, regions)


def overwrite(context: Context, holding: Holding, args: Args, value: str, index: int | None) -> Holding:
    """Gives an instance a new value. `index` is a chunk that holds all of it, if one is known."""
    resource, chunks = holding.resource, list(holding.chunks)
    for at, chunk in enumerate(chunks):
        if index is None or at == index:
            aliased = all_equal(chunk.args, args) if index is None else TRUE
            chunks[at] = Chunk(
                chunk.args, chunk.amount, context.choose(aliased, value, chunk.value, resource.sort)
            )
    values = holding.regions and context.name(resource.put(holding.values, args, value), SNAP)
    return Holding(resource, tuple(chunks), holding.regions, values or "", context.guard())


def join(context: Context, condition: str, first: Holding, second: Holding) -> Holding:
    """The holding that is `first` if the condition holds, and `second` otherwise."""
    resource, chunks = first.resource, []
    others = [chunk for chunk in second.chunks if chunk not in first.chunks]
    for chunk in first.chunks:
        if chunk in second.chunks:
            chunks.append(chunk)
            continue
        partner = _partner(context, condition, chunk, others) or Chunk(chunk.args, ZERO, chunk.value)
        others = [other for other in others if other is not partner]
        chunks.append(_either(context, condition, resource, chunk, partner))
    chunks += [_either(context, condition, resource, Chunk(c.args, ZERO, c.value), c) for c in others]
    regions, values = first.regions, ""
    if first.regions or second.regions:
        values = context.choose(condition, value_map(context, first), value_map(context, second), SNAP)
    if first.regions != second.regions:
        shared = [r for r in first.regions if first.regions.count(r) == 1 == second.regions.count(r)]
        own = [terms.total(r for r in side.regions if r not in shared) for side in (first, second)]
        regions = (*shared, context.macro(choice(condition, *own), "Real", resource.binders))
    return Holding(resource, tuple(chunks), regions, values, context.guard())


def _partner(context: Context, condition: str, chunk: Chunk, others: list[Chunk]) -> Chunk | None:
    """The same instance on the other side, or one that a joined variable or field stands for there."""

    def corresponds(other: Chunk) -> bool:
        pairs = zip(chunk.args, other.args, strict=True)
        return all(a == b or context.cached(choice(condition, a, b)) for a, b in pairs)

    same = next((other for other in others if other.args == chunk.args), None)
    return same or next(filter(corresponds, others), None)


def _either(context: Context, condition: str, resource: Resource, first: Chunk, second: Chunk) -> Chunk:
    triples = zip(first.args, second.args, resource.binders, strict=True)
    args = tuple(context.choose(condition, a, b, sort) for a, b, (_, sort) in triples)
    amount = context.choose(condition, first.amount, second.amount, "Real")
    return Chunk(args, amount, context.choose(condition, first.value, second.value, resource.sort))
