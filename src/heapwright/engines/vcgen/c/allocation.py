"""`malloc` and `free`, `allocates` and `frees`.

A block is live while its extent is not 0; one of no bytes has the extent -1. Each place that may make a
block has a variable for the latest one. At the return that block must be freed, or be held by the result or
by older memory. Where that is not shown the function is `unknown`, and the shape engines look for the leak.
"""

from __future__ import annotations

from heapwright.engines.vcgen.c import memory, terms
from heapwright.engines.vcgen.c.expressions import Limits
from heapwright.engines.vcgen.c.formulas import Scope
from heapwright.engines.vcgen.c.memory import BLOCKS, EXTENTS, NOW, Pointer, Region, State, Value, extent
from heapwright.engines.vcgen.c.obligations import LEAKS, Obligation
from heapwright.engines.vcgen.c.steps import StepTranslator
from heapwright.engines.vcgen.c.terms import Smt, conjoin, disjoin, equal, implies, negate
from heapwright.engines.vcgen.c.triggers import LIGHT, show
from heapwright.engines.vcgen.commands import Assign
from heapwright.forms import logic
from heapwright.forms.commands import Allocate, Free
from heapwright.forms.expressions import Register
from heapwright.forms.logic import FAR, SET
from heapwright.forms.program import Function
from heapwright.forms.specification import Contract, Frame
from heapwright.result import GaveUp, Position

_LEAK = "a block that is allocated here is not shown to be freed or handed back"
_DEEP = "this may lose a block that a callee has allocated; list those in its `allocates`"
_HOLDERS = 2  # how many new blocks may lie between a held one and the result


def _is_live(block: Smt, state: State) -> Smt:
    return conjoin([terms.less(0, block), negate(equal(extent(state, block), 0))])


class HeapTranslator(StepTranslator):
    uses_heap = False  #: the function under proof may allocate or free

    def begin_heap(self) -> None:
        self._made: list[tuple[Smt, Position]] = []
        self._holders: list[tuple[Smt, Smt]] = []  #: the block and the cell of each store of a pointer
        #: For each call that may return any structure: its result, and the states before and after.
        self._structures: list[tuple[Smt, State, State]] = []
        self._marks = 0

    def _remember(self, value: Smt) -> Smt:
        """A variable that holds 0 on the runs that do not come here."""
        self._marks += 1
        name = f"mark.{self._marks}"
        self.procedure.declare(name, "Int")
        self.procedure.blocks[0].commands.append(Assign(name, "0", False))
        self.procedure.assign(name, show(value))
        return NOW(name)

    def allocate_on_heap(self, command: Allocate, target: Register) -> None:
        self.is_approximate, before = True, self.snapshot()
        size = self._remember(self.activation.now.number(command.size).term)
        self.havoc(target)
        block = memory.as_pointer(self.activation.registers.value(target)).block
        is_new = [
            terms.less(0, block),
            equal(extent(before, block), 0),
            ("writable", block),
            ("dynamic", block),
        ]
        is_new.append(terms.between(0, size, (1 << 8 * self.memory.pointer_size - 1) - 1))
        self.assume(disjoin([conjoin(is_new), equal(block, 0) if command.may_fail else terms.FALSE]))
        self.put(target, Pointer(block, 0))
        self.set_limits(target, Limits())
        length = terms.choose(equal(size, 0), -1, size)
        self.set_extent(block, terms.choose(equal(block, 0), extent(before, block), length))
        self._made.append((self._remember(block), command.position))
        content = self.structure.addresses(self.activation.function).content_of(target)
        if command.zeroed and content is not None and content.size:
            region = Region(Pointer(block, 0), FAR, content.size, content)
            self.overwrite([region], self.structure.spoilt)
            self.define(region, NOW, None)
            self.initialisation.write(region._replace(last=terms.subtract(size, content.size)))

    def free(self, command: Free) -> None:
        self.is_approximate = True
        pointer = self.activation.now.address(command.pointer).pointer
        is_null = memory.same_value(pointer, memory.NULL)
        is_live = disjoin([is_null, _is_live(pointer.block, NOW)])
        self.check(
            is_live, Obligation("invalid-free", command.position, "{} frees a live block", "memory accesses")
        )
        may = disjoin([is_null, memory.is_freeable(pointer, NOW)])
        doubt = "this pointer is not shown to start a live block on the heap; require `\\freeable`"
        self.require(may, command.position, doubt, "memory accesses")
        self._spare_structures(pointer.block, command.position)
        self.set_extent(pointer.block, terms.choose(equal(pointer.block, 0), extent(NOW, 0), 0))
        for made, _ in self._made:
            self.procedure.assign(
                str(made).strip("{}"), show(terms.choose(equal(made, pointer.block), 0, made))
            )

    def note_pointer_stored(self, place: Pointer, position: Position, is_whole: bool = True) -> None:
        if self.uses_heap:
            self._spare_structures(place.block, position)
            index = terms.floor_divide(place.offset, self.memory.cell_size(BLOCKS))
            self._holders += [(self._remember(place.block), self._remember(index))] if is_whole else []

    def _spare_structures(self, block: Smt | None, position: Position) -> None:
        """Nothing is known of the blocks behind such a result, so none may be cut off. None is any block."""
        for result, before, after in self._structures:
            is_older = terms.FALSE if block is None else equal(extent(before, block), extent(after, block))
            self.require(disjoin([equal(result, 0), is_older]), position, _DEEP, LEAKS)

    def _blocks(self, frame: Frame | None, scope: Scope) -> list[Smt]:
        if frame and any(each.type.kind == SET for each in frame.locations):
            raise GaveUp("vcgen does not model a set in `allocates` or `frees`", frame.position)
        locations = frame.locations if frame else []
        return [memory.as_pointer(self.theory.value(each, scope)).block for each in locations]

    def change_blocks(self, callee: Function, after: Scope, position: Position) -> None:
        """What a call by contract does to the live blocks. Its `assigns` has been applied."""
        structure, before = self.structure, after.at("Pre")
        writes_pointers = BLOCKS in structure.written_by_call(callee)
        allocates, frees = (structure.listed(callee, kind) for kind in ("allocates", "frees"))
        freed, made = self._blocks(frees, before), self._blocks(allocates, after)
        if self.uses_heap and (writes_pointers or freed):
            self._spare_structures(None, position)
        is_unlisted = allocates is None and structure.may_allocate(callee)
        if not (freed or made or is_unlisted):
            return
        self.is_approximate = True
        if is_unlisted and isinstance(after.result, Pointer):
            made = [after.result.block]
        self.procedure.havoc(EXTENTS)
        block = self.theory.fresh()
        old, new = extent(before.state, block), extent(NOW, block)
        may_start = terms.TRUE if is_unlisted else disjoin(equal(block, each) for each in made)
        may_end = disjoin(equal(block, each) for each in freed)
        ways = [equal(old, new), conjoin([equal(old, 0), may_start]), conjoin([may_end, equal(new, 0)])]
        ways[1:] = [conjoin([terms.less(0, block), ("dynamic", block), way]) for way in ways[1:]]
        patterns = " ".join(f":pattern ({show(each)})" for each in (old, new))
        self.procedure.assume(
            f"(forall (({block} Int)) (! {show(disjoin(ways))} :weight {LIGHT} {patterns}))"
        )
        if made:
            self._renew_contents(callee, before.state)
        for each in made:
            self._made.append(
                (self._remember(terms.choose(equal(extent(before.state, each), 0), each, 0)), position)
            )
        if is_unlisted and (writes_pointers or callee.result.is_aggregate):
            self.require(terms.FALSE, position, _DEEP, LEAKS)
        elif is_unlisted and made and self._may_link_blocks(callee):
            self._structures.append((self._made[-1][0], before.state, self.snapshot()))

    def _may_link_blocks(self, callee: Function) -> bool:
        """Whether the block of its result may hold pointers. The result may point to just one member."""
        target = callee.result.target
        is_opaque = target is None or not target.size or BLOCKS in memory.heaps_of(target)
        return is_opaque or any(each.stores_pointer for each in self.structure.uses_addresses(callee))

    def _renew_contents(self, callee: Function, before: State) -> None:
        """No `assigns` lists a new block, yet it need not hold what was known of that memory before."""
        contract = self.structure.specification.contracts[callee.name]
        ensured = [clause.term for behavior in contract.behaviors for clause in behavior.ensures]
        types = (part.type for part in logic.parts_of(ensured) if isinstance(part, logic.Read))
        heaps = {h for t in types for h in memory.heaps_of(t.target if t.kind == SET and t.target else t)}
        heaps |= self.structure.spoilt if heaps else set()
        written = self.snapshot()
        self.havoc_heaps(heaps)
        for heap in sorted(heaps):
            place, variables, cells = self.theory.any_cell(heap, [NOW, written])
            is_older = equal(extent(before, place.block), extent(NOW, place.block))
            self.assume_unchanged(("forall", tuple(variables), implies(is_older, equal(*cells))))

    def check_balance(self, turn: State, position: Position) -> None:
        block = self.theory.fresh()
        same = terms.forall([block], equal(extent(turn, block), extent(NOW, block)))
        doubt = "vcgen does not model a loop whose turns allocate or free blocks that outlive them"
        self.require(same, position, doubt, LEAKS)

    def check_blocks(self, contract: Contract, scope: Scope) -> None:
        """At the return."""
        entry, block = scope.at("Pre"), self.theory.fresh()
        for behavior in contract.behaviors:
            for kind, frame in (("allocates", behavior.allocates), ("frees", behavior.frees)):
                if frame is not None:
                    listed = self._blocks(frame, scope if kind == "allocates" else entry)
                    states = (NOW, entry.state) if kind == "allocates" else (entry.state, NOW)
                    differs = conjoin([_is_live(block, states[0]), negate(_is_live(block, states[1]))])
                    if kind == "allocates" and self.activation.function.result.is_aggregate:
                        listed.append(memory.as_pointer(scope.result).block)
                    goal = terms.forall([block], implies(differs, disjoin(equal(block, b) for b in listed)))
                    doubt = f"cannot prove that `{kind}` lists each block that the function {kind}"
                    self.require(
                        implies(self.theory.guard(behavior, scope), goal), frame.position, doubt, kind
                    )
        listed = self._blocks(contract.default.allocates, scope)
        for made, position in self._made if self.structure.program.checks.leaks else ():
            is_held = disjoin([self._is_held(made, scope, _HOLDERS), *(equal(made, each) for each in listed)])
            self.require(implies(_is_live(made, NOW), is_held), position, _LEAK, LEAKS)

    def _is_held(self, block: Smt, scope: Scope, depth: int) -> Smt:
        result: Value = scope.result
        ways = [equal(block, result.block)] if isinstance(result, Pointer) else []
        if depth < _HOLDERS:
            ways.append(_is_live(block, scope.at("Pre").state))
        for holder, index in self._holders if depth else ():
            holds = equal(memory.cell(NOW, BLOCKS, holder, index), block)
            ways.append(conjoin([holds, _is_live(holder, NOW), self._is_held(holder, scope, depth - 1)]))
        return disjoin(ways)
