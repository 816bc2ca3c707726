"""Quantified permissions, after Müller, Schwerhoff and Summers (CAV 2016).

`forall xs :: c ==> acc(R(e), p)` becomes a region: an amount as a function of R's arguments. Unless the
arguments are the bound variables themselves, that needs the image of `e` and an inverse on it.
"""

from __future__ import annotations

from typing import NamedTuple

from heapwright.deductive.assertions import WILDCARD
from heapwright.deductive.errors import Site, shortage
from heapwright.deductive.triggers import is_pattern
from heapwright.engines.symex.context import Context
from heapwright.engines.symex.holding import (
    Args,
    Chunk,
    Holding,
    agreement,
    consolidate,
    locate,
    mention,
    read,
    take_by_cases,
    take_from_chunk,
    take_gathered,
    value_map,
)
from heapwright.engines.symex.snapshots import SNAP, Resource
from heapwright.forms.viper import Expr
from heapwright.smt import terms
from heapwright.smt.terms import (
    ONE,
    TRUE,
    ZERO,
    Binders,
    all_equal,
    at_most,
    call,
    choice,
    conjunction,
    equal,
    forall,
    free_forall,
    implication,
    minus,
    negation,
    positive,
    replace,
)

_MOST_TAKES_BY_CASES = 3


class Family(NamedTuple):
    """An evaluated quantified permission. `condition` includes that the amount is positive."""

    resource: Resource
    binders: Binders
    condition: str
    args: Args
    amount: str
    patterns: list[str]
    facts: str  #: what was learnt about the bound variables while evaluating it

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.binders]

    def is_direct(self) -> bool:
        return all(name in self.args for name in self.names)

    def member(self, context: Context) -> Family:
        """One arbitrary member. Call it in a scope of its own, as it assumes the facts about that member."""
        names, constants = self.names, [context.constant("any", sort) for _, sort in self.binders]
        condition, amount, facts, *args = [
            replace(term, names, constants) for term in (self.condition, self.amount, self.facts, *self.args)
        ]
        context.assume(facts)
        binders = [(constant, sort) for constant, (_, sort) in zip(constants, self.binders, strict=True)]
        return Family(self.resource, binders, condition, tuple(args), amount, [], TRUE)


def check_injective(context: Context, family: Family, site: Site | None, reason: str, subject: Expr) -> bool:
    if site is None or family.is_direct():
        return True
    context.enter("scope")
    one, other = family.member(context), family.member(context)
    clash = conjunction((one.condition, other.condition, all_equal(one.args, other.args)))
    holds = context.check(implication(clash, all_equal(one.names, other.names)), site, reason, subject)
    context.leave()
    return holds


def invert(context: Context, family: Family, injective: bool) -> tuple[str, list[str]]:
    """In terms of the resource's places: whether that instance is a member, and for which bound values."""
    resource, names, places = family.resource, family.names, family.resource.places
    if family.is_direct():
        inverses = [places[family.args.index(name)] for name in names]
        rest = [
            equal(replace(arg, names, inverses), place)
            for arg, place in zip(family.args, places, strict=True)
        ]
        return conjunction((replace(family.condition, names, inverses), *rest)), inverses
    description = " ".join(
        (resource.symbol, family.condition, *family.args, *(sort for _, sort in family.binders))
    )
    key = ("image", terms.anonymous(description, names))
    if not context.cached(key):
        home = context.home(description)
        home.cache[key] = "\n".join(_define_image(context, family, description))
    image, *inverses = context.cached(key).split("\n")
    if injective:
        back = all_equal([replace(inverse, places, family.args) for inverse in inverses], names)
        patterns = _patterns(family, replace(image, places, family.args))
        context.assume(
            context.quantifier("forall", family.binders, implication(family.condition, back), patterns)
        )
    return image, inverses


def _define_image(context: Context, family: Family, description: str) -> list[str]:
    resource, home, places = family.resource, context.home(description), family.resource.places
    sorts = [sort for _, sort in resource.binders]
    image = call(*context.function("image", sorts, "Bool", home), *places)
    inverses = [call(*context.function("inverse", sorts, sort, home), *places) for _, sort in family.binders]
    reached = replace(image, places, family.args)
    context.define(
        home, forall(family.binders, implication(family.condition, reached), *_patterns(family, reached))
    )
    witness = replace(conjunction((family.condition, all_equal(family.args, places))), family.names, inverses)
    context.define(home, forall(resource.binders, implication(image, witness), image))
    return [image, *inverses]


def _patterns(family: Family, *terms_on_args: str) -> list[str]:
    return [term for term in terms_on_args if is_pattern([term], family.names)] + family.patterns


def region(context: Context, family: Family, injective: bool) -> tuple[str, str]:
    """Whether an instance is a member, and the amount of it; both in terms of the resource's places."""
    domain, inverses = invert(context, family, injective)
    amount = ONE if family.amount == WILDCARD else replace(family.amount, family.names, inverses)
    return domain, choice(domain, amount, ZERO)


def some_of(context: Context, resource: Resource, domain: str, below: str = "") -> str:
    """A region with an unknown positive amount of each member, less than `below` if that is given."""
    amount = call(
        *context.function("wildcard", [sort for _, sort in resource.binders], "Real"), *resource.places
    )
    bound = implication(positive(below), terms.less(amount, below)) if below else TRUE
    context.assume(forall(resource.binders, conjunction((positive(amount), bound)), amount))
    return choice(domain, amount, ZERO)


def add_region(context: Context, holding: Holding, amounts: str, values: str | None) -> Holding:
    """`values` maps the new region, if its values are known."""
    resource, places = holding.resource, holding.resource.places
    if not holding.chunks and not holding.regions:
        return Holding(resource, (), (amounts,), values or context.fresh("values", SNAP), context.guard())
    merged = context.fresh("values", SNAP)
    after, had, gains = resource.look(merged, places), positive(holding.total(places)), positive(amounts)
    if resource.kind == "wand":
        had, gains = conjunction((had, negation(gains))), conjunction((gains, negation(had)))
    result = Holding(resource, holding.chunks, (*holding.regions, amounts), merged, context.guard())
    context.assume(agreement(result, merged))
    for condition, source in ((had, holding.values), (gains, values)):
        if source:
            before = resource.look(source, places)
            context.assume(
                free_forall(resource.binders, implication(condition, equal(after, before)), after, before)
            )
    return result


def assume_valid(context: Context, holding: Holding, family: Family | None, bounded: bool) -> None:
    """After a region was added: no field of null is held, and with `bounded` no more than a whole one."""
    resource = holding.resource
    if resource.kind != "field":
        return
    if family is None:
        family = Family(resource, resource.binders, TRUE, resource.places, ONE, [], TRUE)
        facts = []
    else:
        facts = [negation(equal(family.args[0], "null")), resource.named(holding.values, family.args)]
    if bounded:
        facts.append(at_most(holding.total(family.args), ONE))
        context.assume(conjunction(at_most(holding.total(chunk.args), ONE) for chunk in holding.chunks))
    patterns = _patterns(family, resource.look(holding.values, family.args))
    context.assume(forall(family.binders, implication(family.condition, conjunction(facts)), *patterns))


def check_held(context: Context, holding: Holding, family: Family, site: Site | None, subject: Expr) -> None:
    if site is not None:
        context.enter("scope")
        member = family.member(context)
        held = holding.total(member.args)
        enough = positive(held) if member.amount == WILDCARD else at_most(member.amount, held)
        holds = context.check(
            implication(member.condition, enough), site, shortage(family.resource.kind), subject
        )
        context.leave()
        if not holds:
            context.learn(terms.FALSE)


def take(
    context: Context, holding: Holding, args: Args, amount: str, site: Site | None, subject: Expr | None
) -> tuple[Holding, str]:
    """Takes an amount of one instance. Returns the rest, and the instance's value."""
    mention(context, holding, args)
    index = locate(context, holding, args)
    rest = None if index is None else take_from_chunk(context, holding, index, amount)
    if rest is None:
        total, args_vary = holding.total(args), context.is_quantified(" ".join(args))
        if subject is not None:
            enough = positive(total) if amount == WILDCARD else at_most(amount, total)
            context.check(enough, site, shortage(holding.resource.kind), subject)
        if amount == WILDCARD:
            amount = context.fresh("wildcard", "Real")
            context.assume(conjunction((positive(amount), terms.less(amount, total))))
        can_move = holding.resource.kind != "wand" and not args_vary
        if can_move and subject is not None and not holding.regions and _is_repeated(context, holding, args):
            value = read(context, holding, args, index)
            return take_gathered(context, holding, Chunk(args, amount, value)), value
        tidy = consolidate(context, holding) if can_move else holding
        rest = take_by_cases(context, tidy, args, amount)
    return rest, read(context, holding, args, index)


def _is_repeated(context: Context, holding: Holding, args: Args) -> bool:
    """Whether this instance has often been taken by cases. Each time makes the amounts more deeply nested."""
    context.by_cases[holding.resource, args] += 1
    return context.by_cases[holding.resource, args] > _MOST_TAKES_BY_CASES and bool(holding.chunks)


def everywhere(context: Context, resource: Resource, fact: str) -> bool:
    """A quick attempt to prove a fact about all instances."""
    return context.proves(
        replace(fact, resource.places, [context.constant("any", s) for _, s in resource.binders])
    )


def take_region(context: Context, holding: Holding, amounts: str) -> Holding:
    """Takes a region that is held. It tries to keep the rest simple, since later queries unfold it."""
    resource, regions = holding.resource, list(holding.regions)
    exact = regions.index(amounts) if amounts in regions else None
    for index in reversed(range(len(regions))):
        if exact is None and everywhere(context, resource, equal(regions[index], amounts)):
            exact = index
    if exact is not None:
        return holding.reduced(list(holding.chunks), tuple(regions[:exact] + regions[exact + 1 :]))
    kept, taken = _spared(context, holding, amounts)
    rest = minus(
        terms.total([*regions, *(chunk.amount_at(resource, resource.places) for chunk in taken)]), amounts
    )
    if everywhere(context, resource, at_most(rest, ZERO)):
        return holding.reduced(kept, ())
    rest = context.macro(rest, "Real", resource.binders)
    return Holding(resource, tuple(kept), (rest,), value_map(context, holding), holding.guard)


def _spared(context: Context, holding: Holding, amounts: str) -> tuple[list[Chunk], list[Chunk]]:
    """The chunks that the region certainly leaves alone, and the others."""
    kept: list[Chunk] = []
    taken: list[Chunk] = []
    for chunk in holding.chunks:
        wanted = replace(amounts, holding.resource.places, chunk.args)
        (kept if context.proves(at_most(wanted, holding.in_regions(chunk.args))) else taken).append(chunk)
    return kept, taken


def restrict(context: Context, holding: Holding, domain: str) -> str:
    """The snapshot of a region: the values that are held, on `domain` only."""
    resource, values = holding.resource, value_map(context, holding)
    key = ("restriction", resource.symbol, values, domain)
    if not context.cached(key):
        home = context.home(f"{values} {domain}")
        snapshot = home.cache[key] = context.fresh("restriction", SNAP, home)
        inside, value = resource.has(snapshot, resource.places), resource.look(snapshot, resource.places)
        same = implication(domain, equal(value, resource.look(values, resource.places)))
        context.define(home, forall(resource.binders, equal(inside, domain), inside))
        context.define(home, free_forall(resource.binders, same, value))
    return context.cached(key)
