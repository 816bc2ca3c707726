# compiled: heap
"""The concrete interpreter. No fault is reported unless it happens here, with plain numbers."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.concrete.access import Fault
from heapwright.concrete.interpreter import Infeasible, Interpreter, where
from heapwright.concrete.memory import OPAQUE, Pointer, State
from heapwright.concrete.numbers import Linear
from heapwright.concrete.witness import Witness, filled
from heapwright.forms.commands import HEAP, Allocate, Branch, Command, Input
from heapwright.forms.expressions import Choice, Register
from heapwright.forms.program import Program
from heapwright.forms.types import Type
from heapwright.result import GaveUp, Position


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
        self.steps = 0
        self._is_eager = False
        self.position = Position("")  #: of the last command

    def used(self) -> Witness:
        unwritten = tuple(self.read_unwritten) if self.witness.unwritten else ()
        return Witness(
            tuple(self.inputs), tuple(self.failures), unwritten, tuple(self.reused), self.witness.fill
        )

    def _take(self, source: str, place: Position) -> int:
        given = self.witness.inputs
        self.sources.append(source)
        self.places.append(place)
        return given[len(self.inputs)] if len(self.inputs) < len(given) else 0

    def input(self, state: State, command: Input, target: Register) -> object:
        self.inputs.append(target.type.wrap(self._take(command.source, command.position)))
        return self.inputs[-1]

    def choose(self, state: State, command: Branch, choice: Choice) -> bool:
        self.inputs.append(int(self._take(choice.source, command.position) != 0))
        return self.inputs[-1] == 1

    def allocation_fails(self, state: State, command: Allocate) -> bool:
        given = self.witness.failures
        self.failures.append(given[len(self.failures)] if len(self.failures) < len(given) else 0)
        return self.failures[-1] == 1

    def unwritten(self, state: State, type: Type) -> object:
        given, count = self.witness.unwritten, len(self.read_unwritten)
        self.read_unwritten.append(
            type.wrap(given[count]) if count < len(given) else filled(self.witness.fill, type)
        )
        return self.read_unwritten[-1]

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
        if not state.hides_pointer:
            super().check_leaks(state)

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
