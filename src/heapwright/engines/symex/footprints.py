"""Computes the footprint of a magic wand while its proof script runs.

Permission that the script lacks moves in from the reserves, exactly as much as each case of the left
side needs. One footprint must serve all those cases (Dardinier, Parthasarathy, Weeks, Müller, Summers,
CAV 2022), so afterwards a reserve keeps only a lower bound that does not mention the left side.
"""

from __future__ import annotations

from heapwright.deductive.assertions import WILDCARD
from heapwright.engines.symex.context import Context, Frame
from heapwright.engines.symex.holding import Args, Chunk, Holding, add, locate, value_map
from heapwright.engines.symex.regions import add_region, assume_valid, everywhere, take, take_region
from heapwright.engines.symex.snapshots import Resource
from heapwright.engines.symex.state import Heap, Memory, held, updated
from heapwright.smt import sexpr, terms
from heapwright.smt.terms import ZERO, at_most, choice, equal, maximum, minimum, minus, positive

_HALF = "(/ 1.0 2.0)"


def supply(context: Context, memory: Memory, resource: Resource, args: Args, amount: str) -> Memory:
    """Moves in from the reserves, the innermost first, until `amount` is held or they have no more."""
    for level in reversed(range(len(memory.reserves))):
        have = _amount(context, held(memory.heap, resource), args)
        if context.proves(positive(have) if amount == WILDCARD else at_most(amount, have)):
            break
        source = held(memory.reserves[level], resource)
        available = _amount(context, source, args)
        if available == ZERO or context.is_infeasible():
            continue
        if amount == WILDCARD:
            moved = choice(positive(have), ZERO, terms.times(_HALF, available))
        else:
            need = (
                minus(amount, have)
                if context.proves(at_most(have, amount))
                else maximum(minus(amount, have), ZERO)
            )
            moved = need if context.proves(at_most(need, available)) else minimum(need, available)
        moved = context.name(moved, "Real")
        rest, value = take(context, source, args, moved, None, None)
        heap, view = [
            updated(heap, add(context, held(heap, resource), args, moved, value, True))
            for heap in (memory.heap, memory.readable)
        ]
        memory = _moved(memory, heap, view, level, rest)
    return memory


def _moved(memory: Memory, heap: Heap, view: Heap, level: int, rest: Holding) -> Memory:
    reserves = list(memory.reserves)
    reserves[level] = updated(reserves[level], rest)
    return Memory(heap, None if memory.view is None else view, tuple(reserves))


def _amount(context: Context, holding: Holding, args: Args) -> str:
    """What is held of an instance, in the simplest terms that the solver confirms."""
    total = holding.total(args)
    if terms.number(total) is not None:
        return total
    index = locate(context, holding, args)
    simple = ZERO if index is None else context.resolve(holding.chunks[index].amount)
    return simple if context.proves(equal(total, simple)) else total


def supply_region(context: Context, memory: Memory, resource: Resource, domain: str, wanted: str) -> Memory:
    """Like `supply`. Without `wanted`, some positive amount of each member of the domain will do."""
    places = resource.places
    for level in reversed(range(len(memory.reserves))):
        have, source = held(memory.heap, resource).total(places), held(memory.reserves[level], resource)
        available = source.total(places)
        enough = at_most(wanted, have) if wanted else terms.implication(domain, positive(have))
        if available == ZERO or everywhere(context, resource, enough) or context.is_infeasible():
            continue
        if wanted:
            need = wanted if have == ZERO else maximum(minus(wanted, have), ZERO)
            moved = (
                need if everywhere(context, resource, at_most(need, available)) else minimum(need, available)
            )
        else:
            moved = choice(terms.negation(enough), terms.times(_HALF, available), ZERO)
        values, heaps = value_map(context, source), []
        for heap in (memory.heap, memory.readable):
            heaps.append(updated(heap, add_region(context, held(heap, resource), moved, values)))
            assume_valid(context, heaps[-1][resource], None, True)
        memory = _moved(memory, heaps[0], heaps[1], level, take_region(context, source, moved))
    return memory


def relate_drawn(context: Context, before: Heap, after: Heap, script: Heap) -> None:
    """What an inner `package` drew from a reserve is in the outer footprint, so agrees with `script`."""
    for resource, holding in before.items():
        rest, there = held(after, resource), held(script, resource)
        for chunk in holding.chunks if rest is not holding and resource.kind != "wand" else ():
            is_drawn = terms.less(rest.total(chunk.args), holding.total(chunk.args))
            for other in there.chunks:
                both = (is_drawn, positive(chunk.amount), positive(other.amount_at(resource, chunk.args)))
                context.assume(terms.implication(terms.conjunction(both), equal(chunk.value, other.value)))


class Remainder:
    """What is left of a reserve in every case of the left side, whose snapshot `frame` binds.

    Build it before the frame is left; `heap` afterwards.
    """

    def __init__(self, context: Context, frame: Frame, before: Heap, after: Heap) -> None:
        self._context = context
        self._frame = frame
        self._before = before
        self._after = {r: self._bounded(h) for r, h in after.items() if h is not before.get(r)}

    def _bounded(self, holding: Holding) -> tuple[list[tuple[Args, str]], list[str]]:
        chunks = [(c.args, self._bound(c.amount, True)) for c in holding.chunks]
        regions = [self._bound(region, True) for region in holding.regions]
        return [(args, amount) for args, amount in chunks if amount], [r for r in regions if r]

    def _bound(self, term: str, lower: bool) -> str:
        """A lower or upper bound that does not mention the left side; empty if there is none."""
        self._context.budget.spend()
        if not self._frame.binds(term):
            return term
        if term in self._context.definitions:
            return self._bound(self._context.definitions[term], lower)
        [tree] = sexpr.parse(term)
        op, *operands = map(sexpr.show, tree)
        if op == "ite":
            return self._bound_of_choice(operands, lower)
        if op == "+" or (op == "-" and len(operands) == 2):
            bounds = [self._bound(o, lower == (op == "+" or index == 0)) for index, o in enumerate(operands)]
            return "" if "" in bounds else terms.total(bounds) if op == "+" else minus(*bounds)
        if op == "*" and (terms.number(operands[0]) or 0) > 0:
            bound = self._bound(operands[1], lower)
            return bound and terms.times(operands[0], bound)
        return ""

    def _bound_of_choice(self, operands: list[str], lower: bool) -> str:
        """The solver is not asked which case holds: it may know that only from what the other case drew."""
        condition, *cases = operands
        dependent = self._frame.binds(condition)
        bounds = [self._bound(case, lower) for case in cases]
        if "" in bounds:
            return ""
        return (minimum if lower else maximum)(*bounds) if dependent else choice(condition, *bounds)

    def heap(self) -> Heap:
        heap = dict(self._before)
        for resource, (chunks, regions) in self._after.items():
            heap[resource] = self._within(held(self._before, resource), chunks, regions)
        return heap

    def _within(self, before: Holding, chunks: list[tuple[Args, str]], regions: list[str]) -> Holding:
        """Keeps each bound between none and what was held, also where the left side cannot hold."""
        context, resource, kept = self._context, before.resource, []
        for chunk in before.chunks:
            index = next((i for i, (args, _) in enumerate(chunks) if args == chunk.args), None)
            amount = ZERO if index is None else chunks.pop(index)[1]
            if resource.kind == "wand" and sum(other.args == chunk.args for other in before.chunks) > 1:
                kept.append(
                    Chunk(
                        chunk.args,
                        minimum(maximum(amount, ZERO), chunk.amount),
                        context.fresh("wand", resource.sort),
                    )
                )
            elif amount != chunk.amount:
                kept.append(
                    Chunk(
                        chunk.args,
                        context.name(minimum(maximum(amount, ZERO), chunk.amount), "Real"),
                        chunk.value,
                    )
                )
            else:
                kept.append(chunk)
        if tuple(regions) != before.regions and regions:
            room = minus(before.total(resource.places), Holding(resource, tuple(kept)).total(resource.places))
            regions = [
                context.macro(minimum(maximum(terms.total(regions), ZERO), room), "Real", resource.binders)
            ]
        values = value_map(context, before) if regions else ""
        return Holding(
            resource, tuple(c for c in kept if c.amount != ZERO), tuple(regions), values, before.guard
        )
