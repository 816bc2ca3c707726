"""Makes a formula true by filling in what it reads, as Korat does (Boyapati, Khurshid and Marinov, 2002).

A pointer that is open when it is first read becomes NULL, a cell that is there, or a new cell. Each choice
is an input of the machine, so the search meets each heap once, smaller ones first, and a replay rebuilds it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import cast

from heapwright.contracts.clauses import is_spatial
from heapwright.engines.bounded.contracts.footprints import NO_CELLS, Cells, Footprints
from heapwright.engines.bounded.contracts.terms import Beyond, Moment, Names, Undefined, has_type
from heapwright.forms import logic
from heapwright.forms.commands import HEAP, Allocate, Input
from heapwright.forms.expressions import COMPARISONS, Constant, Register
from heapwright.forms.logic import Operation, Term
from heapwright.forms.types import INTEGER, POINTER, Field, Type
from heapwright.semantics.arithmetic import identity
from heapwright.semantics.interpreter import Infeasible, Interpreter
from heapwright.semantics.memory import UNWRITTEN, Block, Pointer, State, key_of

POOL = "pool"  #: in `State.derived`, the blocks that an open pointer may point to
OFFERED = "offered"  #: the other addresses that each pointer so far could have become
RESULT = "result"
_STEPS_AN_ATTEMPT = 2
_CHOICES_A_CELL = 4  # how much later than smaller heaps the search takes up one with another cell


def _may_equal(one: Type, other: Type) -> bool:
    targets = [type.target for type in (one, other) if type.target and type.target.size]
    return len(targets) < 2 or (targets[0].kind, targets[0].size) == (targets[1].kind, targets[1].size)


def statics_in(terms: list[Term]) -> list[tuple[object, Type]]:
    """The addresses of the globals that the terms name."""
    statics = [part for term in terms for part in logic.subterms(term) if isinstance(part, logic.Static)]
    return [(Pointer(static.variable.index, 0), static.type) for static in statics]


def is_open(block: Block, offset: int, type: Type) -> bool:
    key = key_of(offset, type)
    if key in block.cells:
        return block.cells[key] is None
    return block.fill == UNWRITTEN and not block.overlapping(offset, type.size)


@lru_cache(4096)
def _turn(part: Term) -> int:
    """Plain tests have finitely many cases. `\\nodes` and quantifiers see only what the shapes have built."""
    if is_spatial(part):
        return 1
    return 2 * (
        logic.mentions_shape([part]) or any(isinstance(t, logic.Quantifier) for t in logic.subterms(part))
    )


class _Open(Exception):
    """The term reads a pointer that is yet to be chosen."""


class Producer(Footprints):
    """`landmarks` are addresses, such as a call's arguments, that a pointer which is compared may equal."""

    def __init__(
        self,
        machine: Interpreter,
        state: State,
        now: Moment,
        before: Moment,
        doubt: Callable[[str], None],
        landmarks: Sequence[tuple[object, Type]] = (),
    ) -> None:
        """`doubt` is told if the choices may leave out a way to make the formula true."""
        super().__init__(machine, state, now, before)
        self.doubt = doubt
        self._landmarks = landmarks
        self._offered: Sequence[tuple[object, Type]] = ()
        self._is_peeking = False

    def produce(self, terms: list[Term]) -> tuple[Cells, set[int]]:
        """The cells that the shapes take, and the other blocks that the terms rely on."""
        self.machine.budget.spend(_STEPS_AN_ATTEMPT)  # A run that is dropped here has taken no other step.
        self._relied_on: set[int] = set()
        parts = [part for term in terms for part in logic.conjuncts(term)]
        parts.sort(key=_turn)
        taken = next(self.together(parts, self.names, NO_CELLS), None)
        if taken is None:
            raise Infeasible
        return taken, self._relied_on - {block for block, _ in taken}

    @property
    def pool(self) -> tuple[int, ...]:
        pool = self.state.derived.get(POOL, ())
        assert isinstance(pool, tuple)
        return pool

    def number(self, type: Type) -> object:
        register = Register(0, "", type)
        return self.machine.input(self.state, Input(register, ""), register)

    def _chosen(self, slot: Hashable, type: Type, avoided: Cells = NO_CELLS) -> object:
        state, target = self.state, type.target
        if type.kind == POINTER and self._is_peeking:
            raise _Open
        offered = [
            value for value, own in self._offered if isinstance(value, Pointer) and _may_equal(own, type)
        ]
        if type.kind != POINTER or target is None or not (target.size or offered):
            return self.number(type)
        cells = [
            Pointer(n, 0) for n in self.pool if (n, 0) not in avoided and has_type(state.blocks[n], target)
        ]
        cells = list({identity(cell): cell for cell in (*cells, *offered)}.values())
        if slot not in state.derived:
            choices = Type(INTEGER, "choice", 2)
            choices.highest = len(cells) + 1
            state.derived[slot] = self.number(choices)
        choice = self.machine.pin(state, state.derived[slot])
        del state.derived[slot]
        tried = {identity(value) for value in offered}
        state.derived[OFFERED] = tried & cast("set[object]", state.derived.get(OFFERED, tried))
        if choice <= len(cells):
            return cells[choice - 1] if choice else 0
        if not target.size:
            return self.number(type)
        origin = Allocate(Register(0, "", type), Constant(target.size, type), HEAP, target)
        state.derived[POOL] = (*self.pool, state.add(Block(target.size, HEAP, origin)))
        state.depth += _CHOICES_A_CELL
        return Pointer(self.pool[-1], 0)

    def operation(self, term: Operation, names: Names) -> object:
        if term.operator not in COMPARISONS or term.operands[0].type.kind != POINTER or self._is_peeking:
            return super().operation(term, names)
        outer = self._offered
        self._offered = [*self._landmarks, *((self._peek(side, names), side.type) for side in term.operands)]
        try:
            left, right = (self.value(side, names) for side in term.operands)
        finally:
            self._offered = outer
        tried = cast("set[object]", self.state.derived.get(OFFERED, set()))
        for value, side in (
            zip((left, right), term.operands, strict=True) if OFFERED in self.state.derived else ()
        ):
            is_tried = (
                not isinstance(value, Pointer) or identity(value) in tried or self._is_cell(value, side.type)
            )
            if not is_tried or term.operator not in ("==", "!="):
                self.doubt("a contract compares a pointer with an address that the search does not try")
        return self.compare(term.operator, left, right)

    def _peek(self, term: Term, names: Names) -> object:
        """Its value, if that needs no choice."""
        self._is_peeking = True
        try:
            return self.value(term, names)
        except (_Open, Undefined):
            return None
        finally:
            self._is_peeking = False

    def _is_cell(self, pointer: Pointer, type: Type) -> bool:
        is_start = pointer.block in self.pool and not pointer.offset and pointer.index is None
        return is_start and has_type(self.state.blocks[pointer.block], type.target or type)

    def local(self, term: logic.Local, moment: Moment) -> object:
        value = moment.registers[term.register.index]
        return self._variable(term.register, term.type) if value is None else value

    def returned(self, term: logic.Returned) -> object:
        return self._variable(RESULT, term.type)

    def _variable(self, name: Hashable, type: Type) -> object:
        """It is kept in `State.derived`, since copies of a state share their frames."""
        if name not in self.state.derived:
            value = self._chosen(("choice", name), type)
            self.state.derived[name] = value
        return self.state.derived[name]

    def _open_key(self, names: Names, pointer: object, offset: int, type: Type) -> tuple[int, int] | None:
        if self.moment(names).blocks is not None or not isinstance(pointer, Pointer) or type.is_aggregate:
            return None
        block = self._needed(names, pointer, offset + type.size)
        offset += self.machine.position_of(self.state, pointer)
        return (pointer.block, key_of(offset, type)) if block and is_open(block, offset, type) else None

    def _needed(self, names: Names, pointer: Pointer, size: int) -> Block | None:
        block = self.live_block(names, pointer, size)
        if block is None and pointer.block in self.pool and self.state.blocks[pointer.block].alive:
            raise Beyond("it speaks of an array, and only cells are built")
        self._relied_on.add(pointer.block)
        return block

    def read(
        self, names: Names, offset: int, type: Type, pointer: object, avoided: Cells = NO_CELLS
    ) -> object:
        if slot := self._open_key(names, pointer, offset, type):
            self.machine.write(self.state, *slot, self._chosen(slot, type, avoided))
        return super().read(names, offset, type, pointer)

    def link(self, names: Names, holder: object, field: Field, avoided: Cells) -> object:
        return self.read(names, field.offset, field.type, holder, avoided)

    def links_back(self, names: Names, holder: object, field: Field, expected: object) -> bool:
        if slot := self._open_key(names, holder, field.offset, field.type):
            self.machine.write(self.state, *slot, expected)
        return super().links_back(names, holder, field, expected)

    def is_valid(self, names: Names, pointer: object, term: Operation) -> bool:
        if isinstance(pointer, Pointer):
            self._needed(names, pointer, 1)
        elif self.compare("!=", pointer, 0):
            raise Beyond("it speaks of memory of no known type")
        return super().is_valid(names, pointer, term)
