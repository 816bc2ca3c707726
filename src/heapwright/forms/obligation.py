"""A shape contract in a normal form, for engines that know no ACSL.

A run starts in any state whose heap is exactly the disjoint `requires.shapes`, and that meets the rest
of `requires`. Whatever those leave open (parameters, fields, globals) holds any number, which is no
valid pointer. The initialiser is not run. Leaving out a fact or a universal of `requires` is sound.
At the return, a cell leaks unless a global, the result or one of `Obligation.roots` reaches it.

A test is a `temporal.formulas.Formula` in `true false atom ! & |`, whose atoms are `Compare` and `Within`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from itertools import takewhile
from typing import Final, NamedTuple

from heapwright.forms.logic import Clause
from heapwright.forms.program import Function
from heapwright.forms.separation import Definition, Lemma
from heapwright.forms.types import Field, Type
from heapwright.result import Part
from heapwright.temporal.formulas import Formula, atoms

NUMBER: Final = "number"  #: the constant `number`; NULL is 0
PARAMETER: Final = "parameter"  #: what register `number` held at entry
REGISTER: Final = "register"  #: what register `number` holds now; only in temporal clauses and assertions
RESULT: Final = "result"
GLOBAL: Final = "global"  #: the address of global `number`
CELL: Final = "cell"  #: the quantified cell

TERMINATED: Final = "terminated"  #: an atom of temporal formulas: the function has returned


class Hop(NamedTuple):
    """Reads the scalar at `offset`, in the state at entry if `is_old`. Nothing in `requires` is old."""

    offset: int
    type: Type
    is_old: bool = False


class Path(NamedTuple):
    """A value: `\\old(a->next)->key` starts from `CELL` and has two hops, of which the first is old."""

    base: str
    number: int = 0
    hops: tuple[Hop, ...] = ()

    def holder(self) -> Path:
        """The pointer through which its last field is read."""
        return self._replace(hops=self.hops[:-1])

    def old_prefix(self) -> Path:
        """The part of it that is read at entry."""
        return self._replace(hops=tuple(takewhile(lambda hop: hop.is_old, self.hops)))

    def dated(self, is_old: bool) -> Path:
        """With every field read at entry, or else with every field read now."""
        return self._replace(hops=tuple(hop._replace(is_old=is_old) for hop in self.hops))


NULL: Final = Path(NUMBER)


class Length(NamedTuple):
    """`constant`, plus the number of cells in each list, given as (root, link offset, is_old)."""

    lists: tuple[tuple[Path, int, bool], ...]
    constant: int = 0


class Entry(NamedTuple):
    """The cells that were at entry in these `requires.shapes`, given by their indices."""

    shapes: tuple[int, ...]


class Reach(NamedTuple):
    """The live cells that these roots reach now, along any pointers."""

    roots: tuple[Path, ...]


class Compare(NamedTuple):
    """`operator` is a key of `forms.expressions.OUTCOMES`. If just one side is a number, it is `right`."""

    operator: str
    left: Path | Length
    right: Path | Length


class Within(NamedTuple):
    element: Path
    nodes: Entry | Reach


class Shape(NamedTuple):
    """The instance `predicate(*roots)`, which for a built-in `kind` means:

    - `list` (x; next) and `tree` (x; children...): perhaps empty. `cycle` (x; next): never empty.
    - `lseg` (x, y; next): empty exactly if x == y, and y is none of its cells.
    - `dlist` (x; next, prev), `dlseg` (first, last; next, prev) and `ptree` (x; parent, children...):
      perhaps empty; the links that lead out, such as the first `prev`, are NULL.
    - `graph` (x; links...): x and each link is NULL or a cell of it, and x reaches every cell. It has
      no inductive definition, so `predicate` is empty.
    - `cell` (x): one heap cell. `valid` (x): one cell that stays the caller's, so it is among the
      obligation's `roots`. A shape whose root is a field of either comes after it.

    The kind `user` is given by its definition alone.
    """

    kind: str
    roots: tuple[Path, ...]
    owner: Type
    links: tuple[Field, ...]
    predicate: str

    def onward(self) -> tuple[Field, ...]:
        """The links that lead away from the root."""
        return self.links[1:] if self.kind == "ptree" else self.links[:1] if self.back() else self.links

    def back(self) -> Field | None:
        """The link that leads to the cell before, if it has one."""
        return (
            self.links[0]
            if self.kind == "ptree"
            else self.links[1]
            if self.kind in ("dlist", "dlseg")
            else None
        )


class Universal(NamedTuple):
    """Each cell of type `owner` in `nodes` passes `body`, in which no path from `CELL` has three hops.

    A body that reads a freed cell, or through NULL, does not hold unless its other parts decide it.
    """

    nodes: Entry | Reach
    owner: Type
    body: Formula


class Temporal(NamedTuple):
    """LTL over the states before each command of the function, and the last state, which repeats.

    With `nodes`, it is claimed of each of those cells as `CELL`. It never has the operator `X`.
    A variable that has no value equals no cell, and leaves any other test open.
    """

    formula: Formula
    nodes: Entry | None = None


class Claim(NamedTuple):
    """A conjunction. Its shapes are disjoint; in `ensures` they need not cover the heap."""

    shapes: tuple[Shape, ...] = ()
    facts: tuple[Formula, ...] = ()
    universals: tuple[Universal, ...] = ()
    same_nodes: tuple[tuple[Reach, Entry], ...] = ()
    temporal: tuple[Temporal, ...] = ()

    def tests(self) -> list[Formula]:
        return [*self.facts, *(u.body for u in self.universals), *(t.formula for t in self.temporal)]

    def paths(self) -> Iterator[Path]:
        for shape in self.shapes:
            yield from shape.roots
        for nodes in [*(u.nodes for u in self.universals), *(pair[0] for pair in self.same_nodes)]:
            yield from paths_in(nodes)
        for test in self.tests():
            for atom in atoms(test):
                yield from paths_in(atom)


class Goal(NamedTuple):
    """One clause to prove. `name` is unique in its obligation."""

    name: str
    clause: Clause
    claim: Claim

    def part(self, is_proved: bool, reason: str = "") -> Part:
        """What an engine puts in `Result.functions`. A goal that has no part there is not proved."""
        return Part(self.name, "proved" if is_proved else "unknown", self.clause.position, reason)


class Obligation(NamedTuple):
    """A defined cell's `kind` is a key of `types`, and its fields are named as in `Type.scalars`."""

    requires: Claim
    goals: tuple[Goal, ...]  #: the `ensures` and `temporal` clauses that have a normal form
    roots: tuple[Path, ...]  #: of the shapes in every `ensures`, and of the `valid` cells
    definitions: dict[str, Definition]
    types: dict[str, Type]
    lemmas: tuple[Lemma, ...]  #: the user's, which are not yet proved

    def paths(self) -> list[Path]:
        """All that are read at the return, or by a temporal clause."""
        return [*self.roots, *(path for goal in self.goals for path in goal.claim.paths())]

    def kept(self) -> list[int]:
        """The parameters whose entry values the goals need. Those values are roots for the whole run."""
        return sorted({path.number for path in self.paths() if path.base == PARAMETER})

    def universals_on(self, index: int) -> list[Universal]:
        """Those of `requires` that speak of every cell of one of its shapes."""
        shape = self.requires.shapes[index]
        return [
            universal
            for universal in self.requires.universals
            if universal.owner is shape.owner
            if isinstance(universal.nodes, Entry) and index in universal.nodes.shapes
        ]


class StandIn(NamedTuple):
    """A callee with no body. Unless pure, it may change all that it reaches, and free all but `kept`."""

    ensures: Claim  #: without what has no normal form
    kept: tuple[Path, ...]
    is_pure: bool


class Location(NamedTuple):
    """Bytes that `assigns` lists, in the block that a path led to at entry or in each cell of a set."""

    holder: Path | Entry
    offset: int
    size: int


class Annotations(NamedTuple):
    """What lies inside the run. An engine may ignore all of it: the goals then stay unproved."""

    #: By a `Mark`, or by a `Call` and its callee, whose parameters are then the registers.
    goals: dict[Hashable, tuple[Goal, ...]]
    observed: dict[Function, int]  #: a mask of the registers that the goals at its marks read
    stand_ins: dict[Function, StandIn]
    frames: list[tuple[Goal, list[Location]]]  #: each `assigns`, as a goal whose claim is empty
    definitions: dict[str, Definition]
    types: dict[str, Type]
    lemmas: tuple[Lemma, ...]  #: the user's, which are not yet proved


def paths_in(value: Hashable) -> list[Path]:
    if isinstance(value, Path):
        return [value]
    if isinstance(value, Compare):
        return paths_in(value.left) + paths_in(value.right)
    if isinstance(value, Within):
        return [value.element, *paths_in(value.nodes)]
    if isinstance(value, Length):
        return [root for root, _, _ in value.lists]
    return list(value.roots) if isinstance(value, Reach) else []


def flattened(test: Formula, operator: str) -> list[Formula]:
    """Its conjuncts for `&`, and its disjuncts for `|`."""
    if test.operator != operator:
        return [test]
    return [part for operand in test.operands for part in flattened(operand, operator)]


def evaluate(test: Formula, decide: Callable[[Hashable], bool | None]) -> bool | None:
    """Kleene's logic. `decide` gives None for an atom that is open, or that reads through NULL."""
    operator = test.operator
    if operator == "atom":
        return decide(test.atom)
    if operator == "!":
        truth = evaluate(test.operands[0], decide)
        return None if truth is None else not truth
    decisive = operator in ("|", "false")
    outcome: bool | None = not decisive
    for operand in test.operands:
        truth = evaluate(operand, decide)
        if truth is decisive:
            return decisive
        if truth is None:
            outcome = None
    return outcome
