"""The base of the translation: emits guarded commands that check, assume, and change memory."""

from __future__ import annotations

from collections.abc import Iterable

from heapwright.engines.vcgen.c import memory, terms
from heapwright.engines.vcgen.c.memory import EXTENTS, HEAPS, NOW, Pointer, Region, State, Value, state_at
from heapwright.engines.vcgen.c.obligations import POSTCONDITIONS, UNMODELLED, Cut, Obligation, quoted, title
from heapwright.engines.vcgen.c.terms import Smt, conjoin, implies
from heapwright.engines.vcgen.c.theory import Theory
from heapwright.engines.vcgen.c.triggers import FREE, LIGHT, show, show_triggered
from heapwright.engines.vcgen.commands import Block, Procedure
from heapwright.forms.logic import Clause
from heapwright.forms.types import Type
from heapwright.result import Position

#: Later frames do not count towards the limit on chains of instances, or long code would exceed it.
_COUNTED_FRAMES = 8


class Emitter:
    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self.memory = theory.memory
        self.procedure: Procedure[Obligation] = Procedure()
        self.changed: set[str] = set()  #: the heaps that have been written so far
        self.forgets_clauses = False  #: when testing, one broken clause must not hide another
        self.forgets_postconditions = False
        self.admitted: dict[Clause, None] = {}
        self.is_typed = True  #: a write leaves the heaps of other types as they are
        self.links_bytes = False  #: signed and unsigned bytes are two views of the same memory
        self.unread = ""  #: why some clause that was assumed says nothing
        self._cuts: dict[Block, tuple[Cut, ...]] = {}
        self._snapshots = self._frames_assumed = 0
        for heap in HEAPS:
            self.procedure.declare(heap, "Heap")
        self.procedure.declare(EXTENTS, "Extents")

    def start(self, predecessors: list[Block]) -> Block:
        block = self.procedure.start(predecessors)
        self._cuts[block] = tuple({cut: None for p in predecessors for cut in self._cuts.get(p, ())})
        return block

    def note_cut(self, cut: Cut) -> None:
        block = self.procedure.current
        self._cuts[block] = (*self._cuts.get(block, ()), cut)

    def snapshot(self) -> State:
        self._snapshots += 1
        self.procedure.snapshot(f"s{self._snapshots}")
        return state_at(f"s{self._snapshots}")

    def assume(self, condition: Smt) -> None:
        self.unread = self.unread or self.theory.why_unread(condition)
        self.procedure.assume(show(condition))

    def check(self, goal: Smt, obligation: Obligation, is_kept: bool = True) -> None:
        """Each conjunct is an assertion of its own."""
        obligation = obligation._replace(cuts=self._cuts.get(self.procedure.current, ()))
        if reason := self.theory.why_unread(goal):
            self.unread = self.unread or (reason if is_kept else "")
            obligation, is_kept = obligation._replace(id=UNMODELLED, claim=reason, is_unread=True), False
        for part in _conjuncts(goal):
            self.procedure.check(show(part, False), obligation, show(part) if is_kept else terms.TRUE)

    def check_clause(
        self, id: str, clause: Clause, claim: Smt, when: str, at: Position | None = None
    ) -> None:
        if clause.is_checked:
            part = "preconditions of calls" if at else title(clause)
            obligation = Obligation(id, at or clause.position, f"{quoted(clause)} {when}", part, clause)
            is_alone = self.forgets_postconditions and at is None and clause.keyword in POSTCONDITIONS
            self.check(claim, obligation, clause.is_kept and not is_alone and not self.forgets_clauses)
        else:
            self.admitted[clause] = None
            self.assume(claim)

    def assign(self, names: list[str], value: Value, type: Type) -> None:
        """The second number of a pointer is computed from the old value of the first."""
        parts = list(zip(names, self.memory.flatten(value, type), strict=True))
        if len(parts) > 1 and NOW(names[0]) in terms.atoms(parts[1][1]):
            self.procedure.declare("kept", "Int")
            parts = [("kept", parts[1][1]), parts[0], (names[1], NOW("kept"))]
        for name, term in parts:
            is_sum = not any(isinstance(summand, tuple) for summand in terms.linear(term))
            self.procedure.assign(name, show(term), inline=is_sum)

    def unchanged(
        self, heap: str, before: State, regions: list[Region], allocated: State | None = None
    ) -> Smt:
        """The heap is as `before` outside the regions; given `allocated`, only in its blocks."""
        place, variables, cells = self.theory.any_cell(heap, [NOW, before])
        if self.is_typed:
            outside = [terms.negate(r.holds(place)) for r in regions if heap in memory.heaps_of(r.type)]
        else:
            outside = [terms.negate(self.memory.meets(r, place, heap)) for r in regions]
        if allocated is not None:
            outside.append(terms.less(0, ("select", allocated(EXTENTS), place.block)))
        return ("forall", tuple(variables), implies(conjoin(outside), terms.equal(*cells)))

    def assume_unchanged(self, frame: Smt, guard: Smt = terms.TRUE) -> None:
        """Assumes what `unchanged` gave. Reading either heap carries the cell over, and that ends there."""
        variables, body = terms.quantified(frame)
        cells = terms.operands(terms.operands(body, "=>")[-1], "=")
        self._frames_assumed += 1
        weight = LIGHT if self._frames_assumed <= _COUNTED_FRAMES else FREE
        text = show_triggered(variables, body, [(cell,) for cell in cells], weight)
        self.procedure.assume(text if guard == terms.TRUE else f"(=> {show(guard, False)} {text})")

    def havoc_heaps(self, heaps: Iterable[str]) -> None:
        heaps = sorted(heaps)
        for heap in heaps:
            self.changed.add(heap)
            self.procedure.havoc(heap)
        if "s8" in heaps and "u8" in heaps:
            self.link_bytes()

    def link_bytes(self) -> None:
        if self.links_bytes:
            place, variables, [signed] = self.theory.any_cell("s8", [NOW])
            unsigned = memory.cell(NOW, "u8", place.block, place.offset)
            same = terms.equal(unsigned, terms.choose(terms.less(signed, 0), terms.add(signed, 256), signed))
            self.procedure.assume(show_triggered(tuple(variables), same, [(signed,), (unsigned,)], FREE))

    def overwrite(self, regions: list[Region], spoilt: Iterable[str] = ()) -> State:
        """Gives the regions any content, in the `spoilt` heaps too, and returns the state before."""
        before = self.snapshot()
        heaps = sorted({heap for region in regions for heap in memory.heaps_of(region.type)}.union(spoilt))
        self.havoc_heaps(heaps)
        for heap in heaps:
            self.assume_unchanged(self.unchanged(heap, before, regions))
        return before

    def store(self, place: Pointer, type: Type, value: Value, spoilt: Iterable[str]) -> None:
        """The value must not read memory."""
        self.overwrite([memory.single(place, type)], spoilt)
        self.assume(memory.same_value(self.memory.read(NOW, place, type), value))

    def set_extent(self, block: Smt, size: Smt) -> None:
        self.procedure.assign(EXTENTS, show(("store", NOW(EXTENTS), block, size)))


def _conjuncts(goal: Smt) -> list[Smt]:
    if isinstance(goal, tuple) and goal[0] == "=>":
        return [implies(goal[1], part) for part in _conjuncts(goal[2])]
    parts = terms.operands(goal, "and")
    if len(parts) == 1 or not any(str(atom).startswith(("forall", "user.")) for atom in terms.atoms(goal)):
        return [goal]
    return [inner for part in parts for inner in _conjuncts(part)]
