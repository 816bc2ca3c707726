# compiled: rewriting
"""Runs a control program: the moves that it allows in a state.

A recipe is explored to its ends and gives one move for each first step and last state. An atomic
block's steps are moves of their own, but only those from which the block can be finished.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from heapwright.engines.graph.places import (
    ATOMIC,
    COMMIT,
    END,
    FAMILY,
    FUNCTION,
    IF,
    RECIPE,
    RETURN,
    RULE,
    UNTIL,
    WHILE,
    Place,
    Places,
    Statement,
)
from heapwright.engines.graph.rewriting import GONE, Event, Rewriter
from heapwright.engines.graph.systems import System
from heapwright.graphs.canonical import canonical, canonical_with
from heapwright.graphs.graph import FIRST_VALUE, Graph
from heapwright.result import GaveUp, Position, Rejected

#: The values of control variables, sorted: the depth of the call, the name, and the node or value.
Store = tuple[tuple[int, str, int], ...]
Key = tuple[Place, Graph, Store]

_DEEPEST_CALL: Final = 500
#: In the loops of a recipe, this many states are met before it pays to merge the isomorphic ones.
_FEW_STATES: Final = 200


class State:
    def __init__(self, place: Place, graph: Graph, store: Store) -> None:
        self.place = place
        self.graph = graph
        self.store = store

    def key(self) -> Key:
        return (self.place, self.graph, self.store)


class Move:
    """`cause` tells apart the moves of one action that lead to the same state."""

    def __init__(self, action: str, arguments: tuple[int, ...], cause: object, target: State) -> None:
        self.action = action
        self.arguments = arguments
        self.cause = cause
        self.target = target


class Moves:
    """With a `level`, the search stops where control leaves the atomic block at that level of nesting."""

    def __init__(self, level: int) -> None:
        self.level = level
        self.found: list[Move] = []
        self.ends: list[Store] = []  #: not empty if the program may end here
        self.commits = False  #: whether it got there
        self.rounds = 0  #: how often control came back to a place without a step


class Control:
    """`is_removed` says which graphs are no states, if any: a call that leads to one does not apply."""

    def __init__(self, system: System, is_removed: Callable[[State], bool] | None = None) -> None:
        self.system = system
        self._is_removed = is_removed
        self.budget = system.budget
        self.places = Places(system)
        self._recipes = 0

    def normal(self, state: State) -> State:
        """The one state that stands for all that are isomorphic to this."""
        if not self.system.merges_isomorphic:
            return state
        if not state.store:
            return State(state.place, canonical(state.graph, self.budget), ())
        nodes = [value for _, _, value in state.store if value < FIRST_VALUE]
        graph, numbers = canonical_with(state.graph, nodes, self.budget)
        names = dict(zip(nodes, numbers, strict=True))
        return State(state.place, graph, _renamed(state.store, names))

    def moves(self, state: State) -> Moves:
        moves = self._all_moves(state)
        if state.place.transience:
            moves.found = [move for move in moves.found if self._can_commit(move.target, 1)]
        return moves

    def _all_moves(self, state: State, level: int = 0) -> Moves:
        self.budget.spend()
        moves = Moves(level)
        self._advance(state.place, state.graph, state.store, moves)
        return moves

    def _advance(self, place: Place, graph: Graph, store: Store, moves: Moves) -> None:
        """Adds the moves that can come next. A loop that comes round without a step adds none."""
        place.visits += 1
        kind = place.kind
        if kind == RULE:
            self._call_rule(place, graph, store, moves)
        elif kind == RECIPE:
            self._call_recipe(place, graph, store, moves)
        elif kind == FAMILY:
            self._call_family(place, graph, store, moves)
        elif kind == END:
            moves.ends.append(store)
        elif kind == COMMIT and place.transience == moves.level:
            moves.commits = True
        elif place.active is moves:
            moves.rounds += 1
        else:
            outer, place.active = place.active, moves
            self._enter(place, graph, store, moves)
            place.active = outer

    def _enter(self, place: Place, graph: Graph, store: Store, moves: Moves) -> None:
        kind, count = place.kind, len(moves.found)
        if kind in (RETURN, COMMIT):
            self._advance(place.rest, graph, self._returned(place, store) if kind == RETURN else store, moves)
            return
        branches = self.places.branches(place)
        if kind in (IF, WHILE, UNTIL):
            visits, rounds = branches[1].visits, moves.rounds
            self._advance(branches[0], graph, store, moves)
            if len(moves.found) == count and branches[1].visits == visits and moves.rounds == rounds:
                self._advance(branches[2], graph, store, moves)
            return
        if kind == FUNCTION:
            if place.depth >= _DEEPEST_CALL:
                raise GaveUp(f"control functions call each other more than {_DEEPEST_CALL} deep")
            store = store + self._frame(place, store, place.depth + 1)
        for branch in branches:
            self._advance(branch, graph, store, moves)
        if kind == ATOMIC:
            level = place.transience + 1
            moves.found[count:] = [
                move for move in moves.found[count:] if self._can_commit(move.target, level)
            ]

    def _call_rule(self, place: Place, graph: Graph, store: Store, moves: Moves) -> None:
        rewriter, call = self.places.rewriter(place), place.statement
        if call.arguments:
            for index, value in self._inputs(place, store).items():
                if value == GONE:
                    return
                rewriter.parameters[index].value = value
        for event in rewriter.events(graph):
            after = self._applied(rewriter, graph, event)
            arguments = tuple([slot.value for slot in rewriter.parameters])
            values = store
            if store or call.arguments:
                values = _renamed(_assigned(store, place.depth, call, arguments), rewriter.fates)
            self._offer(Move(call.name, arguments, event, self._arrived(place, after, values)), moves)

    def _offer(self, move: Move, moves: Moves) -> None:
        is_removed, target = self._is_removed, move.target
        if is_removed is None or self._recipes or target.place.transience or not is_removed(target):
            moves.found.append(move)

    def _call_family(self, place: Place, graph: Graph, store: Store, moves: Moves) -> None:
        count, members = len(moves.found), self.places.members(place)
        for member in members:
            self._call_rule(member, graph, store, moves)
        grow = self.system.families.growers.get(place.statement.name)
        if grow is not None and len(moves.found) == count:
            tried = len(members)
            grow(graph, list(self._inputs(place, store).values()), self.system.symbols)
            for member in self.places.members(place)[tried:]:
                self._call_rule(member, graph, store, moves)

    def _applied(self, rewriter: Rewriter, graph: Graph, event: Event) -> Graph:
        after, types = rewriter.apply(graph, event), self.system.types
        if types is None or not rewriter.rule.retypes:
            return after
        return types.settled(after, self.system.symbols, self.system.grammar.rules[rewriter.rule.name])

    def _call_recipe(self, place: Place, graph: Graph, store: Store, moves: Moves) -> None:
        """The caller's variables ride along at negative depths, so that they follow their nodes."""
        call = place.statement
        if self._recipes >= _DEEPEST_CALL:
            raise GaveUp(f"recipes call each other more than {_DEEPEST_CALL} deep")
        self._recipes += 1
        shift = place.depth + 1
        inner = tuple([(depth - shift, name, value) for depth, name, value in store])
        inner += self._frame(place, store, 0)
        inputs = self._inputs(place, store)
        parameters = self.places.procedure(call.name).parameters
        firsts = self._all_moves(State(self.places.entry(call.name), graph, inner))
        if firsts.ends:
            raise Rejected(
                Position(self.system.grammar.file), f"the recipe `{call.name}` can end without a step"
            )
        finished: list[Move] = []
        for first in firsts.found:
            for end in self._ends(first.target):
                found = [inputs.get(n, _lookup(end.store, 0, p.variable)) for n, p in enumerate(parameters)]
                outer = tuple([(depth + shift, name, value) for depth, name, value in end.store if depth < 0])
                target = self._arrived(place, end.graph, _assigned(outer, place.depth, call, tuple(found)))
                finished.append(Move(call.name, tuple(found), (first.action, first.cause), target))
        self._recipes -= 1
        for move in finished:
            self._offer(move, moves)

    def _ends(self, start: State) -> list[State]:
        """The states in which a recipe can end."""
        ends: list[State] = []
        seen: set[Key] = set()
        todo = [start]
        rounds = 0
        while todo:
            state = todo.pop()
            moves = self._all_moves(state)
            ends.extend([State(state.place, state.graph, store) for store in moves.ends])
            for move in moves.found:
                target = move.target
                if target.place.is_in_loop:
                    rounds += 1
                    target = self.normal(target) if rounds > _FEW_STATES else target
                size = len(seen)
                seen.add(target.key())
                if len(seen) > size:
                    todo.append(target)
        return ends

    def _can_commit(self, start: State, level: int) -> bool:
        """Whether control can get out of the atomic block at this level of nesting."""
        seen: set[Key] = set()
        todo = [start]
        for state in todo:
            if state.place.transience < level:
                return True
            moves = self._all_moves(state, level)
            if moves.commits:
                return True
            for move in moves.found:
                target = self.normal(move.target)
                if target.key() not in seen:
                    seen.add(target.key())
                    todo.append(target)
        return False

    def _arrived(self, call: Place, graph: Graph, store: Store) -> State:
        """The state after a call. It keeps the variables that will be read, and those just written."""
        place, written = call.rest, call.statement.writes
        while place.kind == RETURN or place.kind == COMMIT:
            if place.kind == RETURN:
                store, written = self._returned(place, store), place.statement.parts[0].writes
            place = place.rest
        if store:
            kept = place.live | written
            store = tuple([entry for entry in store if entry[0] != place.depth or entry[1] in kept])
        return State(place, graph, store)

    def _inputs(self, place: Place, store: Store) -> dict[int, int]:
        inputs: dict[int, int] = {}
        for index, argument in enumerate(place.statement.arguments):
            if argument.kind == "in":
                inputs[index] = _lookup(store, place.depth, argument.variable)
            elif argument.kind == "literal":
                inputs[index] = self.system.literal(argument.literal)
        return inputs

    def _frame(self, place: Place, store: Store, depth: int) -> Store:
        parameters = self.places.procedure(place.statement.name).parameters
        inputs = self._inputs(place, store).items()
        return tuple(sorted([(depth, parameters[n].variable, value) for n, value in inputs if value != GONE]))

    def _returned(self, place: Place, store: Store) -> Store:
        call = place.statement.parts[0]
        parameters = self.places.procedure(call.name).parameters
        results = tuple([_lookup(store, place.depth, each.variable) for each in parameters])
        return _assigned(
            tuple([each for each in store if each[0] < place.depth]), place.depth - 1, call, results
        )


def _lookup(store: Store, depth: int, name: str) -> int:
    return next((entry[2] for entry in store if entry[0] == depth and entry[1] == name), GONE)


def _assigned(store: Store, depth: int, call: Statement, results: tuple[int, ...]) -> Store:
    if not call.writes:
        return store
    kept = [entry for entry in store if entry[0] != depth or entry[1] not in call.writes]
    new = {each.variable: results[n] for n, each in enumerate(call.arguments) if each.kind == "out"}
    return tuple(sorted(kept + [(depth, name, value) for name, value in new.items() if value != GONE]))


def _renamed(store: Store, names: dict[int, int]) -> Store:
    """A variable whose node is gone has no value."""
    entries = [(depth, name, names.get(value, value)) for depth, name, value in store]
    return tuple([entry for entry in entries if entry[2] != GONE])
