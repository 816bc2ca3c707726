"""What cells must remember of the entry so that the goals can be judged at the exit."""

from __future__ import annotations

from heapwright.contracts.patterns import REVERSED, Feature, pattern_test
from heapwright.forms.obligation import (
    CELL,
    GLOBAL,
    NULL,
    PARAMETER,
    Claim,
    Compare,
    Entry,
    Hop,
    Length,
    Obligation,
    Path,
    Universal,
    Within,
)
from heapwright.forms.types import POINTER
from heapwright.semantics.memory import key_of
from heapwright.temporal.formulas import apply, atom, atoms

#: In a cell of the input: the index of its shape.
ORIGIN = -8
#: In a cell of a user's shape: which `\cell` of the definitions it was. Rules then keep those apart.
ROLE = -16


def parent_key(link: int) -> int:
    """In a cell: the cell whose `link` pointed to it at entry, or NULL."""
    return -6 - 8 * link


def written_key(key: int) -> int:
    """In a cell: there if the number at `key` may have changed."""
    return -7 - 8 * key


def freed_key(shape: int) -> int:
    """In the ghost global: there if a cell of that shape has been freed."""
    return ORIGIN - 8 * shape


class Ghosts:
    """A hop at offset `-1 - n` reads the parent along the link at offset `n`."""

    def __init__(
        self, obligation: Obligation | None, claims: list[Claim], assigned: list[Path | Entry] | None
    ) -> None:
        """`assigned` are the holders that `assigns` clauses list, if there are any such clauses."""
        self.claims = {claim: _turned(claim, obligation) for claim in claims}
        paths = [path for claim in self.claims.values() for path in claim.paths()]
        hops = [hop for path in paths for hop in path.hops[len(old_prefix(path).hops) :] if hop.is_old]
        self.parents = {key_of(-1 - hop.offset, hop.type) for hop in hops if hop.offset < 0}
        self.links = {key_of(h.offset, h.type) for h in hops if h.offset >= 0 and h.type.kind == POINTER}
        self.numbers = {key_of(hop.offset, hop.type) for hop in hops if hop.type.kind != POINTER}
        paths += obligation.roots if obligation else ()
        paths += [holder for holder in assigned or () if isinstance(holder, Path)]
        sides = [
            side
            for claim in claims
            for test in claim.tests()
            for t in atoms(test)
            if isinstance(t, Compare)
            for side in t[1:]
        ]
        lists = [entry for side in sides if isinstance(side, Length) for entry in side.lists]
        self.counts = bool(lists)
        sets = [u.nodes for claim in claims for u in claim.universals] + [
            n for c in claims for _, n in c.same_nodes
        ]
        sets += [t.nodes for c in claims for test in c.tests() for t in atoms(test) if isinstance(t, Within)]
        #: Whether cells say which shape of the input they came from. Only those that do have other ghosts.
        self.follows_entry = (
            bool(hops) or assigned is not None or any(isinstance(nodes, Entry) for nodes in sets)
        )
        # The root of a list that is only measured at entry need not be kept.
        for root, _, is_old in lists:
            if is_old:
                paths.remove(root)
        prefixes = [old_prefix(path) for path in paths]
        #: The values of the entry that `State.held` keeps.
        self.held: list[Path | Length] = [p for p in dict.fromkeys(prefixes) if p.base == PARAMETER or p.hops]
        self.held += dict.fromkeys(Length((entry,)) for entry in lists if entry[2])


def old_prefix(path: Path) -> Path:
    """As much of the path as is known at entry."""
    count = next((n for n, hop in enumerate(path.hops) if not hop.is_old), len(path.hops))
    return path._replace(hops=path.hops[: count if path.base in (PARAMETER, GLOBAL) else 0])


def _turned(claim: Claim, obligation: Obligation | None) -> Claim:
    if obligation is None:
        return claim
    return claim._replace(
        universals=tuple(_from_below(universal, obligation) for universal in claim.universals)
    )


def _from_below(universal: Universal, obligation: Obligation) -> Universal:
    """A claim on each cell's old successor, restated as one on each cell's old predecessor."""
    test = pattern_test(universal, obligation)
    feature = test.atom if test else None
    if not isinstance(feature, Feature) or feature.kind != REVERSED:
        return universal
    if any(shape.kind == "cycle" for shape in obligation.requires.shapes):
        return universal
    type = next(field.type for field in universal.owner.scalars() if field.offset == feature.other)
    parent = Path(CELL, 0, (Hop(-1 - feature.other, type, True),))
    link = Path(CELL, 0, (Hop(feature.offset, type),))
    return universal._replace(
        body=apply("|", atom(Compare("==", parent, NULL)), atom(Compare("==", link, parent)))
    )
