# compiled: rewriting
"""Builds a grammar's state space, breadth first. A state is a graph and a place in the control program.

Properties are tried in every state and give loops. A state that violates an invariant, a forbidden
pattern or the type graph is an error, and has no other transitions. A deadlock may be an error too.
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.graph.control import Control, Key, Move, State
from heapwright.engines.graph.systems import System
from heapwright.result import Rejected

DEADLOCK: Final = "the ban on deadlocks"
#: The depth of the variables that follow nodes of the start graph.
FOLLOWED: Final = -1


class Transition:
    def __init__(self, move: Move, target: int) -> None:
        self.action = move.action
        self.arguments = move.arguments
        self.target = target


class StateSpace:
    """State 0 is the start. `outgoing` is filled only if the transitions are to be kept.

    The start graph's nodes named in `followed` keep their identity, as variables that nothing writes.
    """

    def __init__(self, system: System, keeps_transitions: bool, followed: tuple[str, ...] = ()) -> None:
        self.system = system
        self.states: list[State] = []
        self.outgoing: list[list[Transition]] = []
        self.transition_count = 0
        self.final: set[int] = set()
        self.errors: dict[int, str] = {}  #: each with what it violates
        self._keeps_transitions = keeps_transitions
        self._properties = system.properties()
        self._forbids_deadlock = system.grammar.settings.get("deadlockPolicy") == "error"
        self._multiplicities = system.grammar.settings.get("typePolicy", "error")
        if system.types is None or not system.types.has_constraints:
            self._multiplicities = "off"
        policies = [self._multiplicities, *[system.policy(each.rule.name) for each in self._properties]]
        self.control = Control(system, self._is_removed if "remove" in policies else None)
        self._numbers: dict[Key, int] = {}
        self._done = 0
        store = tuple([(FOLLOWED, name, system.start_nodes().index(name)) for name in sorted(followed)])
        start = State(self.control.places.start, system.start(), store)
        if self._is_removed(start):
            raise Rejected(system.grammar.start.position(), "the policy `remove` removes the start graph")
        self._number(start)

    def checks_anything(self) -> bool:
        roles = [each.rule.role for each in self._properties]
        return (
            self._forbids_deadlock or self._multiplicities == "error" or any(r != "condition" for r in roles)
        )

    def _is_removed(self, state: State) -> bool:
        return bool(self._check(state, [], "remove"))

    def explore(self) -> None:
        while self.expand():
            pass

    def expand(self) -> bool:
        """Finds the transitions of the next open state, if there is one."""
        number = self._done
        if number == len(self.states):
            return False
        self._done += 1
        state = self.states[number]
        moves: list[Move] = []
        violated = "" if state.place.transience else self._check(state, moves, "error")
        targets = [number] * len(moves)
        if violated:
            self.errors[number] = violated
        else:
            self._add_steps(number, moves, targets)
        distinct = _distinct(moves, targets)
        self.transition_count += len(distinct)
        if self._keeps_transitions:
            self.outgoing.append([Transition(moves[index], targets[index]) for index in distinct])
        return True

    def _add_steps(self, number: int, moves: list[Move], targets: list[int]) -> None:
        state = self.states[number]
        allowed = self.control.moves(state)
        for move in allowed.found:
            target = move.target
            is_loop = (
                target.graph is state.graph and target.place is state.place and target.store == state.store
            )
            moves.append(move)
            targets.append(number if is_loop else self._number(target))
        if allowed.ends:
            self.final.add(number)
        elif self._forbids_deadlock and not state.place.transience:
            tests = [each.rule.name for each in self._properties]
            if all(move.action in tests for move in allowed.found):
                self.errors[number] = DEADLOCK

    def _check(self, state: State, loops: list[Move], policy: str) -> str:
        """Adds a loop for each match of a property, and says what is violated under this policy."""
        violated = ""
        for rewriter in self._properties:
            rule, events = rewriter.rule, rewriter.events(state.graph)
            for event in events:
                rewriter.apply(state.graph, event)
                loops.append(
                    Move(rule.name, tuple([slot.value for slot in rewriter.parameters]), event, state)
                )
            if (
                rule.role == ("forbidden" if events else "invariant")
                and self.system.policy(rule.name) == policy
            ):
                violated = rule.name
        types = self.system.types
        if self._multiplicities == policy and types is not None:
            return types.violation(state.graph, self.system.symbols) or violated
        return violated

    def _number(self, state: State) -> int:
        state = self.control.normal(state)
        count = len(self.states)
        number = self._numbers.setdefault(state.key(), count)
        if number == count:
            self.states.append(state)
        return number


def _distinct(moves: list[Move], targets: list[int]) -> list[int]:
    """The indices of the moves that are not an earlier one again, as a control program can offer it twice."""
    if len(set(targets)) == len(targets):
        return list(range(len(moves)))
    first: dict[tuple[int, str, object], int] = {}
    for index, move in enumerate(moves):
        first.setdefault((targets[index], move.action, move.cause), index)
    return list(first.values())
