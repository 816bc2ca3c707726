"""What the left side of a sequent implies, and whether it has a model.

`normalise` is unit propagation over bases: it strikes out those that contradict what is known, and
what all the remaining bases of an atom agree on becomes known. Its result is equivalent to its input.
`witness` adds branching, and so decides satisfiability.
"""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.engines.sl.entailment.bases import Option, System
from heapwright.engines.sl.entailment.clauses import Clause, Pair, is_cell, pair


class Normal:
    """A sequent, with the facts that hold in every model of its left side."""

    __slots__ = ("clause", "owner", "outside", "distinct", "options", "nonempty")

    def __init__(self, clause: Clause) -> None:
        self.clause = clause
        self.owner: dict[int, int] = {}  #: the place in the body of the atom that allocates a term
        self.outside = clause.outside | {0}
        self.distinct = set(clause.distinct)
        self.options: dict[int, list[Option]] = {}  #: the bases that remain, by place
        self.nonempty = 0  #: a bit for each atom that has at least one cell

    def apart(self, a: int, b: int) -> bool:
        """Whether two different terms are known to have different values."""
        if a in self.owner:
            if b in self.outside or self.owner.get(b, self.owner[a]) != self.owner[a]:
                return True
        elif b in self.owner and a in self.outside:
            return True
        return pair(a, b) in self.distinct

    def admits(self, place: int, option: Option) -> bool:
        for term in option.allocated:
            if term in self.outside or self.owner.get(term, place) != place:
                return False
        return not any(self.apart(a, b) for a, b in option.equal)


def normalise(clause: Clause, system: System, budget: Budget) -> Normal | None:
    """None when the left side is found to be contradictory."""
    while True:
        budget.spend()
        normal = Normal(clause)
        equal = _propagate(normal, system, budget)
        if equal is None:
            return None
        if equal:
            clause = clause.merged(equal)
            continue
        void = {place: o[0] for place, o in normal.options.items() if len(o) == 1 and o[0].base.empty}
        if not void:
            return normal
        for place in reversed(void):
            clause = clause.without(place).separated(void[place].distinct)


def _propagate(normal: Normal, system: System, budget: Budget) -> frozenset[Pair] | None:
    """Fills in `normal`, but stops at the first equalities, and returns them."""
    if any(a == b for a, b in normal.distinct):
        return None
    for place, atom in enumerate(normal.clause.body):
        if not is_cell(atom):
            normal.options[place] = system.options(atom, budget)
        elif atom[1][0] in normal.outside or normal.owner.setdefault(atom[1][0], place) != place:
            return None
        else:
            normal.nonempty |= 1 << place
    first = changed = True
    while changed:
        changed = False
        for place, options in normal.options.items():
            kept = [option for option in options if normal.admits(place, option)]
            if not kept:
                return None
            if first or len(kept) < len(options):
                changed = True
                if equal := _agree(normal, place, kept):
                    return equal
        first = False
    return frozenset()


def _agree(normal: Normal, place: int, options: list[Option]) -> frozenset[Pair]:
    equal, distinct, allocated, base = options[0]
    empty = base.empty
    for option in options[1:]:
        equal &= option.equal
        distinct &= option.distinct
        allocated &= option.allocated
        empty |= option.base.empty
    normal.options[place] = options
    normal.distinct |= distinct
    normal.owner.update(dict.fromkeys(allocated, place))
    if not empty:
        normal.nonempty |= 1 << place
    return equal


def witness(clause: Clause, system: System, budget: Budget) -> Normal | None:
    """A consistent unfolding of the left side into cells, if there is one."""
    normal = normalise(clause, system, budget)
    if normal is None or not normal.options:
        return normal
    place = _most_constrained(normal)
    for option in normal.options[place]:
        if found := witness(normal.clause.unfolded(place, option.base.witness(budget)), system, budget):
            return found
    return None


def _most_constrained(normal: Normal) -> int:
    claims: dict[int, int] = {}
    wanted = {place: {t for o in options for t in o.allocated} for place, options in normal.options.items()}
    for terms in wanted.values():
        for term in terms:
            claims[term] = claims.get(term, 0) + 1
    return min(wanted, key=lambda p: (len(normal.options[p]), -sum(claims[term] for term in wanted[p])))


def emptiness_test(normal: Normal, place: int) -> Pair | None:
    """Two terms that are equal exactly when the atom is empty, if that is still open."""
    options = normal.options[place]
    if len({option.base.empty for option in options}) < 2:
        return None
    tests = [option.equal if option.base.empty else option.distinct for option in options]
    return min(frozenset.intersection(*tests), default=None)
