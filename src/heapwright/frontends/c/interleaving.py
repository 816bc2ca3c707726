"""Replaces an expression whose operands interfere by code for each order that makes a difference.

The operands are threads, and the new code is their product, reduced by sleep sets. The first thread in
GCC's order runs until it stands at a command with a rival still to come. There a `Choice` lets it go on
(outcome 0), or sleep until a rival has run. So `a[n + grow()]` becomes

    if order() { t = grow(); u = n } else { u = n; t = grow() }

At a command that may never return, a thread may also stop for good. The others then run only to show
their faults, and the run is dropped: if the command does return, it makes no difference to them.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from heapwright.forms.cloning import clone
from heapwright.forms.commands import Access, Assign, Branch, Command, Mark, Stop, Unmodelled
from heapwright.forms.expressions import ORDER, Choice, Constant, Register
from heapwright.forms.program import Function, Program
from heapwright.frontends.c.effects import Effects
from heapwright.frontends.c.interference import Interference, Path, outermost
from heapwright.frontends.c.order import Group, modified_unsequenced, same_address
from heapwright.frontends.c.rewriting import doubt_before, drop_unreachable

_MOST_COMMANDS = 3000
_TOO_MANY = "this expression has too many orders of evaluation that may differ; split it into statements"
_NEVER_ENDS = "an operand that never completes beside other operands is not modelled"


def cover_all_orders(program: Program, groups: dict[Function, list[Group]], is_open: bool) -> None:
    """`is_open` tells that functions may be called from outside, in states that the program never builds."""
    effects = Effects(program, is_open)
    suspects = [
        Interference(function, nest, effects) for function in groups for nest in outermost(groups[function])
    ]
    suspects = [suspect for suspect in suspects if suspect.matters() or _is_cut_short(suspect)]
    if not is_open and any(suspect.races or suspect.rivals for suspect in suspects):
        effects.refine()
        suspects = [Interference(suspect.function, suspect.groups, effects) for suspect in suspects]
    found: dict[Function, list[Interference]] = {}
    for suspect in suspects:
        if suspect.matters() or _is_cut_short(suspect):
            found.setdefault(suspect.function, []).append(suspect)
    for function, expressions in found.items():
        places = list(range(len(function.code)))
        for interference in expressions:
            entry = interference.groups[0].operands[0].entry
            reason = _NEVER_ENDS if _is_cut_short(interference) else _Product(interference).replace()
            if reason:
                doubt_before(function, entry, reason)
            places += [entry] * (len(function.code) - len(places))
        drop_unreachable(function, places)


def _is_cut_short(interference: Interference) -> bool:
    """Whether an operand has no code, because one before it always exits or jumps away."""
    operands = [operand for group in interference.groups for operand in group.operands]
    if all(operand.entry in operand.members or 0 <= operand.entry == operand.after for operand in operands):
        return False
    ends = [interference.function.code[index] for index in interference.paths]
    return not any(isinstance(command, Unmodelled) for command in ends)


class _State(NamedTuple):
    threads: tuple[int, ...]  #: the command at which each stands, in GCC's order
    asleep: frozenset[int] = frozenset()
    stopped: frozenset[int] = frozenset()


class _Product:
    def __init__(self, interference: Interference) -> None:
        self._found = interference
        self._function = interference.function
        self._old = interference.function.code.copy()
        self._new: list[Command] = []
        self._indices: dict[_State, int] = {}
        self._waiting: list[tuple[Command, bool, _State]] = []  #: edges whose targets have no code yet
        self._addresses: dict[int, Register] = {}  #: where each access that may race has been
        self._ahead = cache(self._reachable)

    def replace(self) -> str:
        """Gives the reason if it could not."""
        entry = self._found.groups[0].operands[0].entry
        self._add(Mark(), entry)
        for index in self._found.races:
            access = self._old[index]
            assert isinstance(access, Access)
            register = self._addresses[index] = self._function.register("", access.address.type)
            self._new[-1].next = self._next_index()
            self._add(Assign(register, Constant(0, register.type)), entry)
        self._waiting.append((self._new[-1], True, self._state(self._enter(entry, 0))))
        while self._waiting:
            if len(self._new) > _MOST_COMMANDS:
                return _TOO_MANY
            source, is_next, state = self._waiting.pop()
            _connect(source, is_next, self._code_for(state))
        self._function.code += self._new
        self._function.code[entry] = clone(self._function.code[self._new[0].next])
        return ""

    # Threads

    def _state(self, threads: list[int], before: _State | None = None) -> _State:
        ordered = tuple(sorted(threads, key=self._found.rank))
        if before is None:
            return _State(ordered)
        return _State(ordered, before.asleep.intersection(threads), before.stopped.intersection(threads))

    def _enter(self, index: int, depth: int) -> list[int]:
        """The threads that begin at a command, which is reached from inside `depth` groups."""
        path = self._found.paths[index]
        if len(path) == depth:
            return [index]
        operands = self._found.groups[path[depth][0]].operands
        return [
            t for each in operands if each.entry in each.members for t in self._enter(each.entry, depth + 1)
        ]

    def _move(self, others: list[int], path: Path, target: int) -> list[int] | int:
        """The threads after one has gone to `target`, or the command at which the expression is left."""
        while path:
            number, place = path[-1]
            operands, depth = self._found.groups[number].operands, len(path) - 1
            if target in operands[place].members:
                return others + self._enter(target, len(path))
            siblings = [
                t
                for t in others
                if any(step[0] == number for step in self._found.paths[t][depth : depth + 1])
            ]
            if target == operands[place].after:
                if siblings:
                    return others
                target = operands[-1].after
            others, path = [t for t in others if t not in siblings], path[:-1]
        return target

    def _reachable(self, start: int) -> set[int]:
        reached, waiting = {start}, [start]
        for index in waiting:
            new = [i for i in self._old[index].successors() if i in self._found.paths and i not in reached]
            reached.update(new)
            waiting += new
        return reached

    def _alternatives(self, state: _State, thread: int) -> list[_State]:
        """Where a run goes on if the thread does not."""
        found, alternatives = self._found, []
        others = [t for t in state.threads if t != thread and t not in state.stopped]
        if thread in found.rivals:
            waking = set().union(*(found.rivals[t] for t in (thread, *state.asleep)))
            if any(not waking.isdisjoint(self._ahead(t)) for t in others if t not in state.asleep):
                alternatives.append(state._replace(asleep=state.asleep | {thread}))
        if any(not found.hides.get(thread, set()).isdisjoint(self._ahead(t)) for t in others):
            alternatives.append(_State(state.threads, frozenset(), state.stopped | {thread}))
        return alternatives

    # Code

    def _next_index(self) -> int:
        return len(self._old) + len(self._new)

    def _add(self, command: Command, original: int) -> Command:
        command.position = self._old[original].position
        self._new.append(command)
        return command

    def _add_before_next(self, command: Command, original: int) -> None:
        self._add(command, original)
        command.next = self._next_index()

    def _code_for(self, state: _State) -> int:
        running = [t for t in state.threads if t not in state.stopped]
        if running and state.asleep.issuperset(running):
            state = state._replace(asleep=frozenset())
        if state not in self._indices:
            self._indices[state] = self._next_index()
            if running:
                thread = next(t for t in running if t not in state.asleep)
                for alternative in self._alternatives(state, thread):
                    choice = Branch(Choice(ORDER))
                    self._add(choice, thread)
                    choice.otherwise = self._next_index()
                    self._waiting.append((choice, True, alternative))
                self._step(state, thread)
            else:
                self._add(Stop("assume"), state.threads[0])
        return self._indices[state]

    def _step(self, state: _State, thread: int) -> None:
        command = self._old[thread]
        if isinstance(command, Access) and thread in self._addresses:
            self._add_before_next(Assign(self._addresses[thread], command.address), thread)
        last = self._add(clone(command), thread)
        exits = [(last, is_next) for is_next in (True, False)]
        if isinstance(command, Access) and thread in self._addresses:
            exits = [self._check_races(last, thread, command)]
        awake = {t for t in state.asleep if thread in self._found.rivals[t]}
        state, others = state._replace(asleep=state.asleep - awake), [t for t in state.threads if t != thread]
        for (source, is_next), target in zip(exits, command.successors(), strict=False):
            moved = self._move(others, self._found.paths[thread], target)
            if isinstance(moved, int):
                _connect(source, is_next, moved)
            else:
                self._waiting.append((source, is_next, self._state(moved, state)))

    def _check_races(self, last: Command, index: int, access: Access) -> tuple[Command, bool]:
        """Gives the edge on which the run goes on."""
        found, edge, hits = self._found, (last, True), []
        for other in found.races[index]:
            rival = self._old[other]
            if isinstance(rival, Access) and (found.rivals or found.rank(other) < found.rank(index)):
                _connect(*edge, self._next_index())
                test = same_address(
                    self._addresses[index], access.offset, self._addresses[other], rival.offset
                )
                edge = self._add(Branch(test), index), False
                hits.append(edge[0])
        if not hits:
            return edge
        choice = Branch(Choice(ORDER))
        for hit in hits:
            hit.next = self._next_index()
        self._add_before_next(choice, index)
        self._add(Unmodelled(modified_unsequenced("an object")), index)
        choice.otherwise = self._next_index()
        _connect(*edge, self._next_index())
        return self._add(Mark(), index), True


def _connect(source: Command, is_next: bool, target: int) -> None:
    if is_next:
        source.next = target
    else:
        assert isinstance(source, Branch)
        source.otherwise = target
