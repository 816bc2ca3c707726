"""Collects the faulty clients, and finds in each the call to blame: the one that broke what others keep."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from heapwright.clients.library import Library
from heapwright.clients.misuse import is_certain
from heapwright.clients.regularities import Fact, Reading, regularities
from heapwright.clients.roles import Operation, Rest
from heapwright.clients.shortening import Shortening
from heapwright.clients.stage import Stage
from heapwright.clients.worlds import Mishap, Step, Variable, World
from heapwright.forms.types import Type
from heapwright.result import Position
from heapwright.semantics.access import Fault

_MOST_FAULTS = 3  #: of one kind and place, in one function
_SHORTENING = 500_000  #: the steps for the first client with a fault; later ones get fewer
_MOST_CALLS = 60
_MOST_OBSERVED = 6000
#: A fact is taken for an invariant if so many calls in ten that change an object have kept it.
_USUAL = 8
_LEAST_EVIDENCE = 3


def gravity(fault: Fault) -> int:
    """Of the faults that one cause leads to, the gravest is told."""
    return {"leak": 0, "invalid-free": 2}.get(fault.id, 1)


def _is_plain(later: Sequence[Step]) -> bool:
    """Which nodes a broken container still holds is no guide to what a client would pass with it."""
    return bool(later) and all(len(step.operation.held()) <= 1 for step in later)


class ClientFault(NamedTuple):
    world: World  #: it ends with the call that has the fault
    fault: Fault
    place: Position
    culprit: int  #: the number of the step that is to blame
    broken: str  #: what that step has made untrue, if it is not the last
    is_certain: bool  #: it is no misuse
    cause: object

    @property
    def operation(self) -> Operation:
        return self.world.steps[self.culprit].operation

    @property
    def key(self) -> object:
        return (self.fault.id, self.place, self.cause)

    @property
    def is_plain_consequence(self) -> bool:
        return _is_plain(self.world.steps[self.culprit + 1 :])

    @property
    def is_indirect(self) -> bool:
        return self.culprit + 1 < len(self.world.steps)


class _Record:
    """How one fact has fared."""

    def __init__(self) -> None:
        self.kept = self.changes = 0
        self.growers: Counter[Operation] = Counter()  #: they have added a node to others
        self.breakers: set[Operation] = set()

    def is_invariant(self, is_of_array: bool) -> bool:
        """What the commonest way of adding a node may break is none."""
        if self.kept < _LEAST_EVIDENCE or 10 * self.kept < _USUAL * self.changes:
            return False
        commonest = self.growers.most_common(1)
        return is_of_array or any(
            count >= _LEAST_EVIDENCE and each not in self.breakers for each, count in commonest
        )


class Blame:
    def __init__(self, library: Library, stage: Stage) -> None:
        self._library, self._stage = library, stage
        self.faults: list[ClientFault] = []
        self.careless: set[Operation] = set()  #: they break an object when an allocation fails
        self.breakers: set[Operation] = set()  #: they do so otherwise
        #: The calls that had a fault of their own, and those that broke an object, with the world before.
        self.bad_calls: dict[Operation, list[tuple[World, Step]]] = {}
        self._attempts: list[tuple[World, Mishap, bool]] = []  # each shortened, and whether it is no misuse
        self._repeats: list[tuple[World, Step]] = []  # further calls that have met a known fault
        self._seen: Counter[object] = Counter()
        self._records: dict[Fact, _Record] = {}
        self._broken: set[Fact] = set()
        self._spoilt: dict[World | None, bool] = {}  # by what is in `_broken` now
        self._readings: dict[World, dict[tuple[Variable, Fact], Reading]] = {}

    def _read(self, world: World) -> dict[tuple[Variable, Fact], Reading]:
        if world not in self._readings:
            readings = self._readings[world] = {}
            for kind, (variable, *_) in world.holdings[-3:]:
                if (
                    variable
                    and isinstance(kind.content, Type)
                    and not kind.owners
                    and not world.values[variable].offset
                ):
                    block, habits = world.values[variable].block, self._library.interface.habits
                    found = regularities(world.state, block, kind.content, habits)
                    readings |= {(variable, fact): reading for fact, reading in found.items()}
        return self._readings[world]

    def observe(self, world: World) -> set[Variable]:
        """Gives the objects of which the last call has made something false that usually holds."""
        operation, suspects = world.steps[-1].operation, set()
        if (
            world.before
            and operation.writes
            and len(self._readings) < _MOST_OBSERVED
            and not self.is_tainted(world)
        ):
            earlier = self._read(world.before)
            for place, now in self._read(world).items():
                if place in earlier and earlier[place].holds:
                    record = self._records.setdefault(place[1], _Record())
                    record.changes, record.kept = record.changes + 1, record.kept + now.holds
                    record.growers[operation] += now.nodes > max(earlier[place].nodes, 1)
                    if not now.holds and record.is_invariant(now.array is not None):
                        self._seen[operation, place[1]] += 1
                        suspects |= {place[0]} if self._seen[operation, place[1]] <= _MOST_FAULTS else set()
                    record.breakers.update([] if now.holds else [operation])
        return suspects

    def is_tainted(self, world: World) -> bool:
        """Whether its objects may have been broken."""
        return world.dangles or bool(world.failures) or self.is_spoilt(world)

    def is_spoilt(self, world: World) -> bool:
        """Whether a call has broken them in a way that is known."""
        if not self.careless.isdisjoint(world.failures):
            return True
        if self.breakers.isdisjoint(world.operations):
            return False
        if world not in self._spoilt:
            for each in [each for each in world.history() if each not in self._spoilt]:
                readings = (
                    self._read(each).items()
                    if each.steps and each.steps[-1].operation in self.breakers
                    else ()
                )
                is_broken = any(not reading.holds and fact in self._broken for (_, fact), reading in readings)
                self._spoilt[each] = is_broken or self._spoilt.get(each.before, False)
        return world.dangles or self._spoilt[world]

    def examine(self, world: World, mishap: Mishap) -> None:
        fault, place, _ = mishap
        assert world.before is not None
        if "invalid pointer" in fault.message or (
            self.is_spoilt(world.before) and not self._is_graver(world, fault)
        ):
            return  # The library has taken a payload for an address; or the cause is known.
        if " takes an argument " in fault.message and any(
            isinstance(role, Rest) for role in world.steps[-1].arguments
        ):
            return  # A client passes what its format asks for.
        if fault.message in world.before.lapses:
            return  # A replay would stop at the earlier one.
        step = world.steps[-1]
        failed = world.failures
        known = [
            each
            for each in self.faults
            if (each.world.steps[-1].operation, each.place) == (step.operation, place)
        ]
        if not failed and any(not each.is_indirect and each.world.steps[-1].failing < 0 for each in known):
            calls = self.bad_calls[step.operation]
            self._repeats += [(world.before, step)] * (len(calls) < _MOST_CALLS)
            calls += [(world.before, step)] * (len(calls) < _MOST_CALLS)
        key = (mishap.key, step.operation, failed, world.before.dangles)
        self._seen[key] += 1
        self._seen[mishap.key] += self._seen[key] == 1
        is_known = any(each.is_certain for each in known) or self._seen[mishap.key] > _MOST_FAULTS
        if self._seen[key] <= (1 if is_known else _MOST_FAULTS):
            short = Shortening(self._stage, world, mishap, _SHORTENING // self._seen[mishap.key] ** 2)
            self._attempts.append(
                (short.world, short.mishap, is_certain(self._library, self._stage, short.world, short.mishap))
            )
            self._add(*self._attempts[-1])

    def _is_graver(self, world: World, fault: Fault) -> bool:
        """Than all that the calls which have broken this world were known to lead to."""
        known = [each for each in self.faults if each.is_indirect and each.operation in world.operations]
        is_graver = all(gravity(fault) > gravity(each.fault) for each in known if each.is_plain_consequence)
        if not is_graver or world.failures:
            return False
        return _is_plain(world.steps[self._culprit(world, fault)[0] + 1 :])

    def review(self) -> None:
        """Lays the blame again, now that more is known of what usually holds."""
        self.faults, self.breakers, self.bad_calls, self._broken = [], set(), {}, set()
        self._spoilt = {}
        for attempt in self._attempts:
            self._add(*attempt)
        for world, step in self._repeats:
            if step.operation in self.bad_calls and not self.is_spoilt(world):
                self.bad_calls[step.operation].append((world, step))

    def _add(self, world: World, mishap: Mishap, certain: bool) -> None:
        fault, place, cause = mishap
        found = ClientFault(world, fault, place, *self._culprit(world, fault), certain, cause)
        step = world.steps[found.culprit]
        if found.is_indirect:
            self._spoilt = {}
            (self.careless if step.failing >= 0 else self.breakers).add(step.operation)
        self.bad_calls.setdefault(step.operation, []).append((world.history()[found.culprit], step))
        alike = (each for each in self.faults if (each.operation, each.place) == (step.operation, place))
        if not any(
            (each.fault.id, each.is_certain, each.cause) == (fault.id, certain, cause) for each in alike
        ):
            self.faults.append(found)

    def _culprit(self, world: World, fault: Fault) -> tuple[int, str]:
        """The call whose allocation has failed; or that after which something is false, and stays so."""
        worlds = world.history()[1:-1]
        breaks = self._breaks(world, worlds, fault)
        failed = next((number for number, step in enumerate(world.steps) if step.failing >= 0), None)
        if failed is not None:
            return failed, next((fact.text for number, fact in breaks if number == failed), "")
        block = worlds[-1].state.blocks.get(fault.block) if worlds else None
        if block is not None and not block.alive and worlds[-1].dangles:
            whole = [number + 1 for number, each in enumerate(worlds) if not each.dangles]
            if all(number >= max(whole, default=0) for number, _ in breaks):
                return max(whole, default=0), "no pointer in it dangles"
        if not breaks:
            return len(worlds), ""
        number, fact = min(breaks, key=lambda each: (each[0], each[1].text))
        self._broken.add(fact)
        return number, fact.text

    def _breaks(self, world: World, worlds: list[World], fault: Fault) -> list[tuple[int, Fact]]:
        """Only of facts that have to do with the block of the fault."""
        block, breaks = world.state.blocks.get(fault.block), []
        is_clients = block is not None and self._library.is_clients(block.origin)
        for place, reading in self._read(worlds[-1]).items() if worlds and not is_clients else ():
            record, is_of_array = self._records.get(place[1]), reading.array is not None
            if not reading.holds and record and record.is_invariant(is_of_array):
                held = [
                    n for n, each in enumerate(worlds) if self._read(each).get(place, Reading(True)).holds
                ]
                is_outside = "outside" in fault.message or (reading.array == -1 and "null" in fault.message)
                if is_outside == is_of_array and reading.array in (None, fault.block):
                    breaks.append((held[-1] + 1 if held else 0, place[1]))
        return breaks + self._earlier_breaks([] if is_clients or "outside" in fault.message else worlds)

    def _earlier_breaks(self, worlds: list[World]) -> list[tuple[int, Fact]]:
        """Of facts about nodes that a later call has hidden, as by emptying the list."""
        return [
            (number, place[1])
            for number, (before, after) in enumerate(pairwise(map(self._read, worlds)), 1)
            for place, reading in after.items()
            if not reading.holds and reading.array is None and before.get(place, reading).holds
            if place[1] in self._records and self._records[place[1]].is_invariant(False)
        ]
