# compiled: heap
"""The search over a library's clients, in order of their number of public calls."""

from __future__ import annotations

from typing import Final

from heapwright.budget import Budget
from heapwright.engines.bounded.search import Search
from heapwright.forms.commands import Load
from heapwright.forms.program import Function, Program
from heapwright.forms.types import Type
from heapwright.semantics.access import Fault
from heapwright.semantics.counterexample import Confirmer, Counterexample
from heapwright.semantics.interpreter import Infeasible, where
from heapwright.semantics.memory import Pointer, State
from heapwright.semantics.narration import Narrator
from heapwright.semantics.witness import Witness, events_of

_MOST_SAMPLES: Final = 50
_CALL: Final = "call"
_COST_OF_A_CALL: Final = 4


def is_public_call(state: State, function: Function, client: str) -> bool:
    """Whether the client, whose functions stand in the file `client`, is about to enter the library."""
    frames = state.frames
    return bool(frames) and frames[-1].flow.function.position.file == client != function.position.file


def _called(state: State) -> list[object]:
    return [event.values[0] for event in events_of(state.history) if event.kind == _CALL]


class PublicCall:
    def __init__(self, function: Function, arguments: list[object], step: int) -> None:
        self.function = function
        self.arguments = arguments
        self.step = step  #: its place in the trace
        self.after: State | None = None
        self.zeros: list[str] = []  #: the fields of its parameters that it found to be 0


class ClientNarrator(Narrator):
    def __init__(self, program: Program, budget: Budget, witness: Witness) -> None:
        super().__init__(program, budget, witness)
        self.calls: list[PublicCall] = []
        self.is_fickle = False  #: a callback gave two answers for the same arguments
        self._depth = -1
        self._question: tuple[object, ...] = ()
        self._answers: dict[tuple[object, ...], object] = {}

    def enter(self, state: State, function: Function, arguments: list[object]) -> None:
        if self._depth >= 0 and function.position.file == self.program.file:
            self._question = (
                function,
                *((a.block, a.offset) if isinstance(a, Pointer) else a for a in arguments),
            )
        if self._depth < 0 and function.is_called and is_public_call(state, function, self.program.file):
            self.calls.append(PublicCall(function, arguments, len(self.trace)))
            self._depth = len(state.frames)
        super().enter(state, function, arguments)

    def resume(self, state: State, result: object) -> None:
        super().resume(state, result)
        if self._question and isinstance(result, int):
            self.is_fickle |= self._answers.setdefault(self._question, result) != result
        self._question = ()
        if len(state.frames) == self._depth:
            self.calls[-1].after = state.copy()
            self._depth = -1

    def load(self, state: State, pointer: Pointer, offset: int, type: Type) -> object:
        value = super().load(state, pointer, offset, type)
        command = state.frames[-1].flow.code[state.frames[-1].index]
        if self._depth >= 0 and isinstance(value, int) and value == 0 and isinstance(command, Load):
            call = self.calls[-1]
            for index, parameter in enumerate(call.function.parameters):
                argument = call.arguments[index]
                if isinstance(argument, Pointer) and argument.block == pointer.block:
                    place = f"{parameter.name}->{command.field}" if command.field else f"*{parameter.name}"
                    call.zeros.append(place + (" != 0" if type.target is None else " != \\null"))
        return value


class ClientConfirmer(Confirmer):
    def __init__(self, program: Program, budget: Budget) -> None:
        super().__init__(program, budget)
        self.narrators: list[ClientNarrator] = []

    def narrator(self, witness: Witness) -> Narrator:
        self.narrators.append(ClientNarrator(self.program, self.budget, witness))
        return self.narrators[-1]


class ClientSearch(Search):
    """Goes on after a fault. Keeps one for each place and set of functions that were called."""

    def __init__(self, program: Program, budget: Budget) -> None:
        self._confirmer = ClientConfirmer(program, budget)
        super().__init__(program, budget, self._confirmer)
        self.faults: list[tuple[Counterexample, ClientNarrator]] = []
        self.samples: list[tuple[State, int, Type]] = []  #: finished containers: the header and its type
        self.once = ""  #: a function that a client calls at most once
        self.has_grown = False  #: one of them has had several nodes
        self._kinds: set[object] = set()

    def fork(self, state: State) -> State:
        if state.frames[-1].flow.function.position.file == self.program.file:
            state.depth -= 1  # Choosing a call costs nothing, and making it does.
        return super().fork(state)

    def enter(self, state: State, function: Function, arguments: list[object]) -> None:
        if is_public_call(state, function, self.program.file):
            if function.name == self.once and function in _called(state):
                raise Infeasible
            state.depth += _COST_OF_A_CALL
            self.note(state, _CALL, (function,))
        elif function.position.file == self.program.file:
            state.depth += 1
        super().enter(state, function, arguments)

    def leave(self, state: State, result: object) -> bool:
        function = state.frames[-1].flow.function
        header = function.result.target
        if function.position.file == self.program.file and header is not None and isinstance(result, Pointer):
            self.has_grown = self.has_grown or len(state.live_heap()) > 3 or state.depth > 4 * _COST_OF_A_CALL
            if len(self.samples) < _MOST_SAMPLES:
                self.samples.append((state.copy(), result.block, header))
        return super().leave(state, result)

    def examine(self, state: State, fault: Fault) -> None:
        called = _called(state)
        kind = (fault.id, where(state), frozenset(called[:-1]), tuple(called[-1:]))
        if kind not in self._kinds:
            self._kinds.add(kind)
            super().examine(state, fault)
            self.budget.spend(500)
            if self.found is not None:
                self.faults.append((self.found, self._confirmer.narrators[-1]))
                self.found = None
