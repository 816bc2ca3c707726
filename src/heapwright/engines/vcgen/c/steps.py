"""Translates the commands of a heap program that neither branch nor call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from heapwright.engines.vcgen.c import arithmetic, memory, terms
from heapwright.engines.vcgen.c.addresses import derivation, is_move, kept_addresses
from heapwright.engines.vcgen.c.emitter import Emitter
from heapwright.engines.vcgen.c.expressions import Address, Limits, Registers
from heapwright.engines.vcgen.c.formulas import Scope
from heapwright.engines.vcgen.c.initialisation import Initialisation
from heapwright.engines.vcgen.c.memory import EXTENTS, NOW, Pointer, Region, State
from heapwright.engines.vcgen.c.obligations import UNMODELLED, Obligation
from heapwright.engines.vcgen.c.structure import Structure
from heapwright.engines.vcgen.c.terms import Smt, conjoin, implies
from heapwright.engines.vcgen.c.triggers import show
from heapwright.engines.vcgen.commands import Block
from heapwright.forms import commands
from heapwright.forms.expressions import Expression, Register, Signed
from heapwright.forms.flow import expressions_of
from heapwright.forms.logic import FAR
from heapwright.forms.program import Function
from heapwright.forms.types import BYTE, INTEGER, POINTER, Type
from heapwright.result import GaveUp, Position

#: A copy of more scalars than this is one quantified formula.
_MOST_SCALARS_COPIED = 16

_OVERFLOW = "this may overflow, which vcgen models only under a contract or with --check-overflow"
WRAPPING = (
    "this pointer is not shown to stay at a live block, and far from one an address may wrap around;"
    " require that the range is valid, or compare lengths before adding"
)


def _is_made_of(address: Address, size: Smt, type: Type) -> bool:
    """Whether so many bytes there are whole objects of the type."""
    if not type.size or terms.divide_exactly(size, type.size) is None or not address.holds(type):
        return False
    is_array = address.whole is not None and memory.heaps_of(address.whole) == memory.heaps_of(type)
    return memory.is_plain_throughout(type) and (
        size == type.size or (is_array and address.inside % type.size == 0)
    )


class Activation:
    """One function's code in the procedure: the function under proof, or a callee that is inlined."""

    def __init__(self, function: Function, registers: Registers, entry: str) -> None:
        self.function = function
        self.registers = registers
        self.now = registers.evaluator(NOW, {})
        self.labels: dict[str, State] = {"Pre": memory.state_at(entry), "Here": NOW}
        self.entry = entry  #: the label of the snapshot at its start
        self.arrivals: dict[int, list[Block]] = {}  #: the blocks that lead to each command
        self.returns: list[Block] = []
        self.result = Register(-1, "", function.result)

    def is_prologue(self, command: commands.Command) -> bool:
        """Whether it copies an argument into memory. For the body's annotations, `Pre` comes after that."""
        is_copy = isinstance(command, commands.Store | commands.Bulk)
        source = command.reads()[1] if is_copy else None
        return isinstance(source, Register) and not source.name and source in self.function.parameters

    def scope(self, labels: Mapping[str, State] | None = None) -> Scope:
        return Scope(NOW, {**self.labels, **(labels or {})}, {}, self.registers.value)


class StepTranslator(Emitter):
    activation: Activation
    structure: Structure
    initialisation: Initialisation
    given_blocks: Sequence[Smt] = ()  #: those that the parameters point into, which no new variable has
    _strays = 0
    may_load_member = False  #: a pointer into an array member may have been stored, without its limits
    is_approximate = False  #: some value, such as a floating-point one, is taken to be any number

    def put(self, register: Register, value: memory.Value) -> None:
        self.assign(self.activation.registers.names(register), value, register.type)

    def set_limits(self, register: Register, limits: Limits | None) -> None:
        """None stands for limits that are not known, within which no access can be proved."""
        for index, name in enumerate(self.activation.registers.limit_names(register)):
            if limits is None:
                self.is_approximate = True
                self.procedure.havoc(name)
            else:
                self.procedure.assign(name, show(limits[index]), inline=isinstance(limits[index], int))

    def limits_of(self, value: Expression) -> Limits:
        has_limits = self.activation.registers.have_limits and value.type.kind == POINTER
        return self.activation.now.address(value).limits if has_limits else Limits()

    def set_to(self, register: Register, expression: Expression) -> None:
        value = self.activation.now.value(expression, register.type)
        self.set_limits(register, self.limits_of(expression))
        self.put(register, value)

    def written_by(self, body: list[commands.Command]) -> set[str]:
        return self.structure.written_by(self.activation.function, body)

    def check_values(self, command: commands.Command, exempt: Sequence[Expression] = ()) -> None:
        """Terms are exact, so no signed operation may overflow, and no address that is kept may wrap."""
        now = self.activation.now
        for expression in expressions_of(command):
            if isinstance(expression, Signed):
                self.require(now.fits(expression), command.position, _OVERFLOW, "arithmetic")
        if self.structure.program.language != "c":
            return
        held = command.value if isinstance(command, commands.Assign) else None
        name = self.activation.registers.stray_name(command.target) if command.target else ""
        for address in kept_addresses(command):
            if not (name and address is held) and address not in exempt:
                self.check_near(address, command.position)
        if name:
            self.procedure.assign(name, show(terms.choose(self._is_near(held), 0, 1) if held else 0))
        if self.structure.puns:
            self._check_alignment(command)

    def _is_near(self, address: Expression) -> Smt:
        """A variable may hold a pointer that is far from every block, while only accesses go through it."""
        chain, now = derivation(address), self.activation.now
        name = self.activation.registers.stray_name(chain[-1])
        if not name and not any(map(is_move, chain)):
            return terms.TRUE
        new, old = (now.address(each).pointer for each in (address, chain[-1]))
        stays = conjoin([terms.equal(new.offset, old.offset), terms.equal(NOW(name) if name else 0, 0)])
        return terms.disjoin([stays, memory.lies_near(new, NOW)])

    def passed(self, argument: Expression, value: memory.Value) -> memory.Value:
        """Where the pointer may have wrapped around: NULL, or any address in the range of its block."""
        if not isinstance(value, Pointer) or (is_near := self._is_near(argument)) == terms.TRUE:
            return value
        self.is_approximate, unit = True, self.memory.unit(argument.type.target)
        self._strays += 1
        block, index = (self.procedure.declare(f"stray.{self._strays}.{part}", "Int") for part in "bi")
        self.assume(implies(is_near, memory.same_value(Pointer(block, terms.multiply(index, unit)), value)))
        self.assume(
            terms.disjoin(
                [terms.equal(block, value.block), conjoin([terms.equal(block, 0), terms.equal(index, 0)])]
            )
        )
        return Pointer(block, terms.multiply(index, unit))

    def check_near(self, address: Expression, position: Position) -> None:
        if (is_near := self._is_near(address)) != terms.TRUE:
            self.require(is_near, position, WRAPPING, "pointer arithmetic")

    def _check_alignment(self, command: commands.Command) -> None:
        now, function = self.activation.now, self.activation.function
        uses = [
            (now.address(e).pointer, t.target) for e, t in self.structure.pointers_passed(command, function)
        ]
        if isinstance(command, commands.Access):
            uses.append((now.address(command.address, command.offset).pointer, command.type))
        if isinstance(command, commands.Load) and command.target and command.target.type.kind == POINTER:
            uses.append((memory.as_pointer(now.loaded(command)), command.target.type.target))
        is_aligned = conjoin(self.memory.is_aligned(*use) for use in uses)
        if is_aligned != terms.TRUE:
            self.require(
                is_aligned, command.position, "this pointer is not shown to be aligned", "memory accesses"
            )

    def require(self, condition: Smt, position: Position, doubt: str, part: str) -> None:
        """Where the condition may not hold, the model ends."""
        self.check(condition, Obligation(UNMODELLED, position, doubt, part), is_kept=False)

    def havoc(self, register: Register, keeps_block: bool = False) -> None:
        for name in self.activation.registers.names(register)[keeps_block:]:
            self.procedure.havoc(name)
        self.assume(memory.in_range(self.activation.registers.value(register), register.type))

    def step(self, command: commands.Command, index: int) -> None:
        now, target = self.activation.now, command.target
        if isinstance(command, commands.Assign) and target:
            self.set_to(target, command.value)
        elif isinstance(command, commands.Access):
            self._access(command)
        elif isinstance(command, commands.Input) and target:
            self.is_approximate |= not command.source
            self.havoc(target)
            self.set_limits(target, Limits())
        elif isinstance(command, commands.Release):
            self.release(command.registers)
        elif isinstance(command, commands.Allocate) and command.storage == commands.STACK and target:
            self._check_stack(now.size(command.size), command.position)
            if self.structure.addresses(self.activation.function).may_hold_block(target, index):
                self.release([target])
            self.allocate(target, now.size(command.size))
            if command.zeroed:
                raise GaveUp("vcgen does not model a variable that is allocated as zeros")
        elif isinstance(command, commands.Bulk) and command.operation in ("copy", "move", "fill"):
            self._bulk(command)
        else:
            raise GaveUp("vcgen does not model `realloc`, `alloca` or the blocks of the C library")

    def note_pointer_stored(self, place: Pointer, position: Position, is_whole: bool = True) -> None:
        """`is_whole` says that one pointer is stored at just that place."""
        raise NotImplementedError

    def _check_stack(self, size: Smt, position: Position) -> None:
        fits = terms.between(0, size, commands.LARGEST_LOCAL)
        if fits != terms.TRUE and not self.structure.program.checks.is_competition:
            self.check(
                fits, Obligation("stack-overflow", position, "{} fits on the stack", "memory accesses")
            )

    def release(self, registers: list[Register]) -> None:
        """Ends the blocks of those that are variables in memory."""
        addresses = self.structure.addresses(self.activation.function)
        for register in (register for register in registers if register.in_memory):
            place, content = (
                memory.as_pointer(self.activation.registers.value(register)),
                register.type.target,
            )
            may_be_stored = memory.BLOCKS in self.changed and not addresses.is_private(register)
            if (register in addresses.lasting or may_be_stored) and content:
                # A clause may still read through a pointer to it.
                self.overwrite(
                    [Region(place, FAR, content.size or 1, content)],
                    self.structure.spoilt if self.structure.puns else (),
                )
            self.set_extent(place.block, 0)
            self.put(register, memory.NULL)

    def allocate(self, register: Register, size: Smt) -> None:
        name, offset = self.activation.registers.names(register)
        self.procedure.havoc(name)
        self.procedure.assign(offset, "0")
        block = NOW(name)
        is_free = terms.equal(("select", NOW(EXTENTS), block), 0)
        is_new = (terms.negate(terms.equal(block, given)) for given in self.given_blocks)
        self.assume(conjoin([terms.less(0, block), is_free, ("writable", block), *is_new]))
        self.set_extent(block, size)

    def _check_valid(self, region: Region, address: Address, writes: bool, position: Position) -> None:
        claim = f"{{}} {'writes' if writes else 'reads'} valid memory"
        # The initialiser alone may write to what is constant.
        is_valid = region.is_valid(NOW, writes and self.activation.function.is_called)
        goal = conjoin([is_valid, address.is_within, address.limits.hold(region)])
        self.check(goal, Obligation("invalid-deref", position, claim, "memory accesses"))

    def _access(self, command: commands.Access) -> None:
        address = self.activation.now.address(command.address, command.offset)
        if address.whole is None:
            self.check(
                terms.FALSE,
                Obligation("invalid-deref", command.position, "{} is not NULL", "memory accesses"),
            )
            return
        place, type = self.activation.now.view(address, command.type), command.type
        self._check_valid(memory.single(place, type), address, command.target is None, command.position)
        if isinstance(command, commands.Store):
            self.store(
                place, type, self.activation.now.value(command.value, type), self._spoilt(command.address)
            )
            self.initialisation.write(memory.single(place, type))
            if type.kind == POINTER:
                self.note_pointer_stored(place, command.position)
        elif isinstance(command, commands.Load) and command.target:
            self.put(command.target, self.activation.now.loaded(command))
            self.set_limits(command.target, None if self.may_load_member else Limits())

    def _spoilt(self, address: Expression) -> frozenset[str]:
        return self.structure.spoilt_by(self.activation.function, address)

    def _bulk(self, command: commands.Bulk) -> None:
        now = self.activation.now
        target, size = now.address(command.arguments[0]), now.size(command.arguments[2])
        sides = [target] if command.operation == "fill" else [target, now.address(command.arguments[1])]
        fitting = (t for t in target.objects() if all(_is_made_of(side, size, t) for side in sides))
        type = next(fitting, None)
        if type is None and not self.structure.puns:
            raise memory.Punned
        region = self._range(target, size, type or BYTE, True, command.position)
        if memory.BLOCKS in memory.heaps_of(region.type) or type is None:
            self.note_pointer_stored(region.first, command.position, False)
        self._check_not_null(command)
        if command.operation == "fill":
            self.overwrite([region], self._spoilt(command.arguments[0]))
            self._fill(region, command.arguments[1])
            self.initialisation.write(region)
            return
        source = self._range(now.address(command.arguments[1]), size, region.type, False, command.position)
        if command.operation == "copy":
            apart = terms.disjoin([region.avoids(source), memory.same_value(region.first, source.first)])
            claim = "the ranges of {} do not overlap"
            self.check(apart, Obligation("invalid-deref", command.position, claim, "memory accesses"))
        before = self.overwrite([region], self._spoilt(command.arguments[0]))
        distance = terms.subtract(source.first.offset, region.first.offset)
        self.define(region, before, Pointer(source.first.block, distance))
        self.initialisation.copy(region, source)

    def _check_not_null(self, command: commands.Bulk) -> None:
        """The C library allows no NULL even for an empty range, which any pointer is valid for."""
        for address in (
            command.arguments[: 1 if command.operation == "fill" else 2] if command.is_call else ()
        ):
            is_null = memory.same_value(self.activation.now.address(address).pointer, memory.NULL)
            claim = "{} is given no null pointer"
            self.check(
                terms.negate(is_null), Obligation("invalid-deref", command.position, claim, "memory accesses")
            )

    def _range(self, address: Address, size: Smt, type: Type, writes: bool, position: Position) -> Region:
        first = address.pointer
        region = Region(first, terms.add(first.offset, terms.subtract(size, type.size)), type.size, type)
        # The size is exact, so a negative one stands for a huge one.
        is_within = conjoin([address.is_within, terms.at_most(0, size)])
        self._check_valid(region, address._replace(is_within=is_within), writes, position)
        return region

    def _fill(self, region: Region, byte: Expression) -> None:
        value = self.activation.now.number(byte).term
        if value == 0:
            self.define(region, NOW, None)
        elif (heaps := memory.heaps_of(region.type)) in ({"s8"}, {"u8"}):
            place = Pointer(region.first.block, self.theory.fresh())
            content = arithmetic.wrap(value, Type(INTEGER, "", 1, heaps == {"s8"}))
            cell = memory.cell(NOW, min(heaps), place.block, place.offset)
            self.assume(
                terms.forall([place.offset], implies(region.holds(place), terms.equal(cell, content)))
            )
        else:
            self.is_approximate = True

    def define(self, region: Region, before: State, shift: Pointer | None) -> None:
        """Each cell of the region holds zero, or else what the cell so far away in that block held before."""

        def content(heap: str, place: Pointer) -> Smt:
            size = self.memory.cell_size(heap)
            cell = memory.cell(NOW, heap, place.block, terms.floor_divide(place.offset, size))
            if shift is None:
                return terms.equal(cell, 0)
            index = terms.floor_divide(terms.add(place.offset, shift.offset), size)
            return terms.equal(cell, memory.cell(before, heap, shift.block, index))

        if region.first.offset == region.last and region.type.size <= 8 * _MOST_SCALARS_COPIED:
            scalars = [(field.offset, field.type) for field in region.type.scalars()] or [(0, region.type)]
            for offset, type in scalars:
                self.assume(
                    conjoin(content(h, region.first.moved(offset)) for h in sorted(memory.heaps_of(type)))
                )
            return
        for heap in sorted(memory.heaps_of(region.type)):
            index = self.theory.fresh()
            place = Pointer(region.first.block, terms.multiply(index, self.memory.cell_size(heap)))
            self.assume(terms.forall([index], implies(region.holds(place), content(heap, place))))
