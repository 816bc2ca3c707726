# compiled: heap
"""The concrete interpreter. No fault is reported unless it happens here, with plain numbers."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.forms.commands import HEAP, Allocate, Branch, Calculate, Call, Command, Input, Intrinsic
from heapwright.forms.expressions import ORDER, Choice, Register, compute
from heapwright.forms.program import Function, Program
from heapwright.forms.types import INT, Type
from heapwright.numeric.linear import Linear
from heapwright.result import GaveUp, Position
from heapwright.semantics.access import Fault
from heapwright.semantics.cycles import CycleWatch
from heapwright.semantics.interpreter import Infeasible, Interpreter, where
from heapwright.semantics.memory import MANGLED, OPAQUE, Pointer, State
from heapwright.semantics.recursion import RecursionWatch
from heapwright.semantics.symbolic import TOO_LARGE
from heapwright.semantics.witness import Witness, filled

#: The source of an input that is a liberty of a specification starts with this.
UNUSUAL = "unusual "
#: And the source of one that a model takes by a call.
INPUT_FUNCTION = "__heapwright_input_"
_REAL_MACRO = "__real_"  #: what the name of a model of a macro such as `signbit` starts with
_RARE = (ORDER, INPUT_FUNCTION + "file_error", INPUT_FUNCTION + "failure")
_LARGEST_UNBOUNDED = 1 << 62  # It still fits in the widest type to which it may be converted.
_LONGEST_TEXT = 1 << 24


def _next(numbers: tuple[int, ...], index: int, otherwise: int) -> int:
    return numbers[index] if index < len(numbers) else otherwise


class Replay(Interpreter):
    """Afterwards `used` is the witness cut down to what the run asked for."""

    def __init__(self, program: Program, budget: Budget, witness: Witness) -> None:
        super().__init__(program, budget)
        self.witness = witness
        self.state = State()
        self.inputs: list[int] = []
        self.sources: list[str] = []  #: the function that gave each input
        self.places: list[Position] = []  #: and where it was called
        self.failures: list[int] = []
        self.read_unwritten: list[int] = []
        self.reused: list[tuple[int, int]] = []
        self.chosen: list[int] = []  #: for given strings
        self.texts: dict[int, tuple[str, bytearray]] = {}  #: those, by their block, each with its source
        self.overflowed: list[int] = []
        self.overflow_places: list[Position] = []
        self.forgets_overflows = 1 << 60  #: from the overflow with this index on, the result is opaque
        self.placements: list[int] = []
        self.keeps_fragments = True
        self.obstacle = ""  #: if the run could not go on: the last value that was not modelled, and where
        self._opaque = ""
        self._watch = RecursionWatch(program)
        self.cycles = CycleWatch(self.globals, witness)
        self._seeks_cycles = witness.is_endless and program.checks.termination
        self.steps = 0
        self._is_eager = False
        self._passed_leaks = 0
        self._marks: set[tuple[int, Function, int]] = set()  # the depth and the place of each `setjmp`
        self.position = Position("")  #: of the last command

    def used(self) -> Witness:
        unwritten = tuple(self.read_unwritten) if self.witness.unwritten else ()
        return Witness(
            tuple(self.inputs),
            tuple(self.failures),
            unwritten,
            tuple(self.reused),
            self.witness.fill,
            tuple(self.chosen),
            tuple(self.overflowed),
            tuple(self.placements),
            self.witness.is_endless,
            self.witness.passes_null,
            self.witness.passed_leaks,
            self.cycles.cycle,
            self.witness.recurs_at,
        )

    def liberties(self) -> list[int]:
        """The indices of the inputs by which the run departs from what GCC and glibc usually do."""
        return [
            index
            for index, source in enumerate(self.sources)
            if (source in _RARE or source.startswith(UNUSUAL)) and self.inputs[index]
        ]

    def take(self, source: str, place: Position) -> int:
        self.sources.append(source)
        self.places.append(place)
        given, index, cycle = self.witness.inputs, len(self.inputs), self.witness.cycle
        if self._seeks_cycles and self.state.frames[-1].flow.function.is_model:
            self.cycles.forget()
        if 0 <= cycle < len(given) <= index:
            index = cycle + (index - cycle) % (len(given) - cycle)
        return _next(given, index, 0)

    def input(self, state: State, command: Input, target: Register) -> object:
        self.inputs.append(target.type.wrap(self.take(command.source, command.position)))
        return self.inputs[-1]

    def choose(self, state: State, command: Branch, choice: Choice) -> bool:
        self.inputs.append(int(self.take(choice.source, command.position) != 0))
        return self.inputs[-1] == 1

    def allocation_fails(self, state: State, command: Allocate) -> bool:
        self.failures.append(_next(self.witness.failures, len(self.failures), 0))
        if self.failures[-1]:
            self.cycles.forget()
        return self.failures[-1] == 1

    def unwritten(self, state: State, type: Type) -> object:
        given, count = self.witness.unwritten, len(self.read_unwritten)
        self.read_unwritten.append(
            type.wrap(given[count]) if count < len(given) else filled(self.witness.fill, type)
        )
        return self.read_unwritten[-1]

    def between(self, state: State, command: Intrinsic, low: object, high: object) -> object:
        if not command.source:
            return (
                low
                if isinstance(low, int) and low == high
                else self.unmodelled(state, command, self.size_type)
            )
        least, most = self.pin(state, low), self.pin(state, high)
        self.inputs.append(min(max(self.take(command.source, command.position), least), most))
        return self.inputs[-1]

    def given(self, state: State, low: int, high: int, is_byte: bool) -> object:
        number = _next(self.witness.given, len(self.chosen), 0)
        is_fit = low <= number <= high and (number != 0 or not is_byte)
        self.chosen.append(number if is_fit else ord("a") if is_byte else low)
        return self.chosen[-1]

    def new_text(self, state: State, origin: Intrinsic, source: str, longest: object = None) -> Pointer:
        text = super().new_text(state, origin, source, longest)
        if self.chosen[-1] > _LONGEST_TEXT:
            raise GaveUp("the run needs a string that is too long to show")
        self.texts[text.block] = (source, bytearray(b"a" * self.chosen[-1]))
        return text

    def new_byte(self, state: State, number: int, offset: int, signed: bool) -> object:
        byte = super().new_byte(state, number, offset, signed)
        self.texts[number][1][offset] = self.chosen[-1] & 255
        return byte

    def signed(self, state: State, operator: str, left: object, right: object, type: Type) -> object:
        if not isinstance(left, int) or not isinstance(right, int):
            return OPAQUE
        exact, count = compute(operator, left, right), len(self.overflowed)
        if type.lowest <= exact <= type.highest or (
            self.checks.has_unbounded_integers and abs(exact) < _LARGEST_UNBOUNDED
        ):
            return exact
        if self.checks.has_unbounded_integers:
            raise GaveUp(TOO_LARGE)
        self.overflowed.append(_next(self.witness.overflows, count, type.wrap(exact)))
        self.overflow_places.append(where(state))
        return self.overflowed[-1] if count < self.forgets_overflows else OPAQUE

    def misalignment(self, state: State, number: int, alignment: int, modulus: int) -> object:
        multiple = _next(self.witness.placements, len(self.placements), 0) % (modulus // alignment)
        self.placements.append(multiple)
        return self.place_block(state, number, alignment, modulus, multiple)

    def unknown(self, state: State, about: object, type: Type) -> object:
        what = "bytes that are not modelled" if about is None else "the number of an address"
        self._opaque = f"{what}, at {where(state)}"
        return OPAQUE

    def unmodelled(self, state: State, command: Command, type: Type) -> object:
        function = state.frames[-1].flow.function
        is_floating = isinstance(command, Calculate) or type.precision > 0
        what = "floating point on an input" if is_floating else "a value that is not modelled"
        is_result = isinstance(command, Calculate) and any(
            self.evaluate(state, argument) is OPAQUE for argument in command.arguments
        )
        if is_result and self._opaque:
            return OPAQUE  # The cause is the operand.
        if function.is_model:
            caller = next(
                (f for f in reversed(state.frames) if not f.flow.function.is_model), state.frames[0]
            )
            called = state.frames[min(state.frames.index(caller) + 1, len(state.frames) - 1)].flow.function
            what = (
                f"a result of `{called.name.rstrip(chr(39)).removeprefix(_REAL_MACRO)}` that is not modelled"
            )
        self._opaque = f"{what}, at {where(state)}"
        return OPAQUE

    def mangled(self, state: State, type: Type) -> object:
        return MANGLED

    def precedes(self, state: State, operator: str, left: object, right: object) -> bool:
        """Live blocks lie in the order of their numbers, far apart, in the lower half of the addresses."""
        if isinstance(left, Pointer) and isinstance(right, Pointer) and self.size_type.size == 8:
            ends = [state.blocks[end.block].alive for end in (left, right)]
            one, other = [self.size_type.wrap((end.block + 1 << 32) + end.offset) for end in (left, right)]
            if left.block != right.block:
                self.cycles.forget()
            if left.block == right.block or (all(ends) and not self.reused):
                return compute(operator, one, other) == 1
        return super().precedes(state, operator, left, right)

    def call(self, state: State, command: Call) -> bool:
        super().call(state, command)
        self._watch.entered(state, self.witness.is_endless, 0)
        return True

    def jump(self, state: State, values: list[object]) -> None:
        place = self.checked(state, values[0], 0, 2 * INT.size, "reads" if values[1:] else "writes")
        if not values[1:]:
            self.store(state, place, 0, INT, len(state.frames) - 1)
            self.store(state, place, INT.size, INT, state.frames[-2].index)
            self._marks.add((len(state.frames) - 1, state.frames[-2].flow.function, state.frames[-2].index))
            return
        depth, index = [self.pin(state, self.load(state, place, offset, INT)) for offset in (0, INT.size)]
        if (
            not 0 < depth < len(state.frames)
            or (depth, state.frames[depth - 1].flow.function, index) not in self._marks
        ):
            raise GaveUp("a `longjmp` into a function that has returned is not modelled")
        while len(state.frames) > depth:
            state.frames[-1] = state.frames[-1].copy()
            self.pop_frame(state)
        state.frames[-1] = state.frames[-1].copy()
        state.frames[-1].index = index
        self.resume(state, values[1])

    def is_reused(self, state: State, freed: int, later: Pointer, offset: int | Linear) -> bool:
        pair = (freed, later.block)
        if pair not in self.witness.reused:
            return False
        if any(other != pair and (freed in other or later.block in other) for other in self.witness.reused):
            raise GaveUp("the run needs one address to be reused several times")
        if pair not in self.reused:
            self.reused.append(pair)
        return offset == later.offset

    def is_address_equal(self, state: State, address: object, number: object) -> bool:
        """No block lies where a made-up number points."""
        return super().is_address_equal(state, address, number) if number is OPAQUE else False

    def describe_address(self, address: object) -> str:
        if isinstance(address, int) and any(0 <= address - found < 4096 for found in self.read_unwritten):
            return "an uninitialised pointer"
        if self.state.hides_pointer and isinstance(address, int) and address >= 4096:
            raise GaveUp("the run depends on an address that is not modelled")
        return super().describe_address(address)

    def check_leaks(self, state: State) -> None:
        if state.hides_pointer:
            return
        if self._is_eager and self._passed_leaks < self.witness.passed_leaks:
            lost = state.garbage(self.globals)
            self._passed_leaks += bool(lost)
            for number in lost:
                state.end(number)
        super().check_leaks(state)

    def null_range(self, state: State) -> None:
        if not self.witness.passes_null:
            super().null_range(state)

    def introduce(self) -> None:
        """A contract has made heap blocks."""

    def resume(self, state: State, result: object) -> None:
        """What is lost before the result is assigned is lost by the callee, and the rest by the call."""
        if self._is_eager and self.checks.leaks:
            held, state.held = state.held, (*state.held, result)
            self.check_leaks(state)
            state.held = held
            self.position = where(state)
        super().resume(state, result)

    def observe(self, state: State, command: Command, is_user: bool) -> None:
        """Called after each command that ran without a fault."""

    def run(self, most_steps: int, eager: bool = False) -> Fault | None:
        """The run's first fault, or None if it ends without one, or is not real, or takes too long.

        Unless `eager`, leaks are looked for only where the run ends, so their position is not known.
        """
        self._is_eager = eager
        state = self.state = self.start()
        try:
            try:
                while self.steps < most_steps and self._step(state, eager):
                    self.steps += 1
            except Fault:
                if self.checks.leaks and not eager:
                    self.check_leaks(state)
                raise
            except GaveUp:
                self.budget.spend(0)
                self.obstacle = self._opaque
            if self.checks.leaks and state.frames:
                self.check_leaks(state)
        except Fault as fault:
            return fault
        except Infeasible:
            pass
        finally:
            self.budget.spend(self.steps)
        return None

    def _step(self, state: State, eager: bool) -> bool:
        if self._seeks_cycles and (place := self.cycles.look(state, len(self.inputs))) is not None:
            self.position = place
            raise self.cycles.fault()
        if not eager:
            return self.step(state)
        frame = state.frames[-1]
        command, is_user = frame.flow.code[frame.index], not frame.flow.function.is_model
        self.position = where(state)
        suspects = self._heap_pointers_at_risk(state, command)
        running = self.step(state)
        self.observe(state, command, is_user)
        if running and self.checks.leaks and suspects:
            self.check_leaks(state)
        return running

    def _heap_pointers_at_risk(self, state: State, command: Command) -> bool:
        """Whether the command may drop a pointer. Most tests and most arithmetic do not."""
        if command.target is None and not isinstance(command, Branch):
            return True
        frame = state.frames[-1]
        dying = frame.flow.live[frame.index] & ~frame.flow.variables
        if command.target is not None:
            dying |= 1 << command.target.index
        for index, value in enumerate(frame.registers):
            if (
                isinstance(value, Pointer)
                and dying >> index & 1
                and state.blocks[value.block].storage == HEAP
            ):
                return True
        return False
