"""Finds one invariant for each kind of object, and proves each operation on it.

An invariant is the least set of folded states that the operations lead back into. An operation is run once on
each case, so the work is linear in the number of functions. One that would spoil an invariant for the others
is left out of it: it is not proved, and the others say that they rely on it.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, product
from time import monotonic
from typing import NamedTuple

from heapwright.analysis.open_checks import Doubt, Place
from heapwright.budget import Budget, OutOfSteps, OutOfTime
from heapwright.clients.calls import Driver
from heapwright.clients.cuts import Cutter
from heapwright.clients.library import Library
from heapwright.clients.methods import Method
from heapwright.clients.normal_form import NormalForm
from heapwright.clients.ownership import Bundle, Kind, Outcome, Passed, is_live, settle
from heapwright.clients.roles import Group, Held, Operation
from heapwright.contracts.clauses import may_write
from heapwright.engines.sl.garbage import closure
from heapwright.engines.sl.library import Exit, LibraryAnalysis, Run
from heapwright.engines.sl.rows import has_rows
from heapwright.engines.sl.spanning import Orientation
from heapwright.engines.sl.symbolic_heap import SymbolicHeap
from heapwright.forms.commands import Allocate, Bulk, Command, Free, Intrinsic, Store
from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.program import Program
from heapwright.forms.types import POINTER, Type
from heapwright.result import GaveUp, Position
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import FOREIGN, Pointer, State
from heapwright.verify.checks import is_inner

_MOST_CASES = 48
_MOST_COMBINATIONS = 400
_MOST_ROUNDS = 40
#: In the steps of one run: what all runs of an operation may cost, and all that follows from what it builds.
_RUNS, _GROWTH = 3, 12
_TOO_COSTLY = "its analysis did not end within its share of the work"
_NO_INVARIANT = "no invariant was found for the states that it builds"
#: So many new alarms in other functions speak against a state that looks ordinary.
_MANY_VICTIMS = 3
#: The steps that are spent on finding them.
_WITNESS_STEPS = 25_000
#: The case splits before paths are joined outside a loop. A run that was too costly gets fewer.
_PATIENCE = 9
DEBUG = os.environ.get("DBG")


class Case(NamedTuple):
    kind: Kind
    heap: SymbolicHeap


class Source(NamedTuple):
    """Where an argument comes from: the head of a case, or a part of what another argument comes from."""

    case: Case | None
    other: Held | None = None
    owner: int = -1


class Product(NamedTuple):
    case: Case
    is_suspect: bool  #: it has a dangling pointer, or an allocation has failed
    is_handle: bool  #: it is only a new way into an object


class Trial:
    """One operation, run on one combination of cases."""

    def __init__(self, run: Run) -> None:
        self.doubts, self.reached, self.alarms = run.open.doubts.copy(), run.reached, run.alarms.copy()
        self.obstacle, self.is_spent = run.obstacle, run.is_spent
        self.products: list[Product] = []
        self.outcomes: list[Outcome] = []
        self.is_of_stray = False
        self.given: set[Held] = set()  #: the arguments that were not NULL
        self.steps = 0


class Verdict:
    """Of one operation, on the whole invariant."""

    def __init__(self) -> None:
        self.doubts: dict[Place, Doubt] = {}
        self.reached: set[Command] = set()
        self.outcomes: list[Outcome] = []
        self.obstacle = ""
        self.is_partial = False  #: it was not run on all cases
        self.is_closed = True  #: all that it builds is in the invariant
        self.alarms: set[Position] = set()
        self.has_all_handles = True  #: and so are the nodes and iterators that it gives
        self.given: set[Held] = set()
        self.steps = 0

    @property
    def is_proof(self) -> bool:
        return self.is_closed and not self.doubts and not self.obstacle


class _Overgrown(Exception):
    pass


class Proof:
    def __init__(
        self, library: Library, program: Program, drivers: dict[Operation, Driver], method: Method,
        orientation: Orientation, budget: Budget,
    ) -> None:
        precision, cuts = method
        self._library, self._drivers, self.budget = library, drivers, budget
        self.spent: set[Operation] = set()  #: those that have used up their steps
        self._costly: list[Operation] = []  # in a single run
        #: Of what an operation without any alarm has built, some cases that the invariant could not take in.
        self._strays: dict[Operation, list[Case]] = {}
        self._has_strays = False  # among the cases that are run
        self._work = 0
        inner = set(filter(is_inner, library.program.functions.values()))
        self.analysis = LibraryAnalysis(program, budget.share(0), precision, orientation, inner)
        self.analysis.sizing = set(library.interface.habits.sizing_conversions())
        self.invariants: dict[Kind, list[SymbolicHeap]] = {}
        self._has_products = any(map(library.interface.habits.has_product, library.interface.objects))
        self._form = NormalForm(library.interface.habits, self.analysis)
        self.cutter = Cutter(library, self._form, lambda node: self.invariants.get(Kind(node), [])) if cuts else None
        self.analysis.cutter = self.cutter
        self.suspects: set[Operation] = set()  #: the search has seen these break an invariant
        self.left_out: dict[Operation, tuple[str, bool]] = {}  #: why some results are not taken, and if only suspect ones
        self._trials: dict[tuple[object, ...], Trial] = {}
        self._covered: set[Product] = set()
        self._growers: list[Operation] = []
        self._alarms: dict[Operation, set[object]] = {}  # on the invariant as it was when each last ran
        self._costs: dict[Operation, int] = {}
        self._wanted = {role.content for operation in drivers for role in operation.held()}
        self._base = State()
        self._steps = 0

    # Runs

    def begin(self) -> None:
        analysis = self.analysis
        analysis.budget.steps = 1_000_000
        run = analysis.run(analysis.boot(self._library.idle), analysis.program.initialiser)
        if len(run.exits) != 1 or run.open.doubts:
            raise GaveUp(run.obstacle or "the initial values of the globals were not found")
        self._base = run.exits[0].state
        for group in self._library.interface.groups:
            self._cover(self._folded(Kind(group), analysis.extract(self._base, [], [each.index for each in group])))

    def _folded(self, kind: Kind, state: State) -> Case:
        self._form.apply(state)
        heap = self.analysis.abstract(state)
        if any(map(has_rows, state.blocks.values())):
            self._form.merge_buckets(state)
            heap = self.analysis._canonical(state)
        self.analysis.check_size(heap, state)
        return Case(kind, heap)

    def _suits(self, kind: Kind, role: Held) -> bool:
        is_cut = self.cutter is not None and role.content.reaches_itself()
        return kind == Kind(role.content) if is_cut else kind.suits(role)

    def _sources(self, roles: list[Held], chosen: dict[Held, Source]) -> Iterator[dict[Held, Source]]:
        """A node or an iterator brings along the container that it belongs to."""
        role = next((each for each in roles if each not in chosen), None)
        if role is None:
            yield chosen
            return
        if role.is_optional:
            yield from self._sources(roles, chosen | {role: Source(None)})
        for twin in role.twins:
            if twin in chosen and chosen[twin].case is not None:
                yield from self._sources(roles, chosen | {role: Source(None, twin)})
        strays = [(kind, [heap]) for each in self._strays.values() for kind, heap in each if self._has_strays]
        for kind, heaps in [*self.invariants.items(), *strays]:
            bound = {o: kind.owners.index(o.content) for o in role.containers if o.content in kind.owners}
            if self._suits(kind, role) and not any(other in chosen for other in bound):
                for heap in heaps:
                    case = {role: Source(Case(kind, heap))}
                    for absent in product(*([False, True][: 1 + other.is_optional] for other in bound)):
                        owners = {o: Source(None, None if no else role, bound[o]) for o, no in zip(bound, absent)}
                        yield from self._sources(roles, chosen | case | owners)

    def _combinations(self, operation: Operation) -> Iterator[tuple[dict[Held, Source], tuple[Case, ...]]]:
        roles = sorted(operation.held(), key=lambda role: not self._may_belong(role))
        for sources in self._sources(roles, {}):
            cases = [source.case for source in sources.values() if source.case is not None]
            inside = [owner for case in cases for owner in case.kind.owners if isinstance(owner, tuple)]
            if len(inside) > len(set(inside)):
                raise GaveUp("two of its arguments may be in one global structure")
            groups = [group for group in self._groups(operation, cases) if group not in inside]
            for heaps in product(*(self._settings(operation, group) for group in groups)):
                yield sources, tuple(map(Case, map(Kind, groups), heaps))

    def _settings(self, operation: Operation, group: Group) -> list[SymbolicHeap]:
        """Cases that differ only in which of two like allocators they name are one, to code that just calls it."""
        library, heaps = self._library, self.invariants[Kind(group)]
        changes = library.interface.habits.summary(operation.function).changes
        if not changes.isdisjoint(group) or not library.callbacks.comparers.isdisjoint(library.functions_of(operation)):
            return heaps

        def plain(part: object) -> object:
            if isinstance(part, FunctionAddress):
                return library.callbacks.wrapped.get(part, part.name)
            return tuple(map(plain, part)) if isinstance(part, tuple) else part

        has_details = (bool(heap.slots.values or heap.grammars or heap.subtrees) for heap in heaps)
        return list({heap if has else plain(heap.skeleton): heap for heap, has in zip(heaps, has_details)}.values())

    def _may_belong(self, role: Held) -> bool:
        kinds = (kind for kind in self.invariants if kind.content is role.content)
        return any(other.content in kind.owners for kind in kinds for other in role.containers)

    def _groups(self, operation: Operation, cases: list[Case]) -> list[Group]:
        """Those that it mentions, and those that its objects point to."""
        groups, heaps = list(operation.groups), [case.heap for case in cases]
        heaps += [heap for group in groups for heap in self.invariants[Kind(group)]]
        for heap in heaps:
            for group in self._library.interface.groups:
                if group not in groups and any(variable.index in heap.sample.blocks for variable in group):
                    groups.append(group)
                    heaps += self.invariants[Kind(group)]
        return groups

    def _trials_of(self, operation: Operation) -> Iterator[Trial]:
        """An operation that has used up its steps is not run again until it is given more."""
        cost = 0
        for count, (sources, globals) in enumerate(self._combinations(operation)):
            if count == _MOST_COMBINATIONS:
                raise GaveUp("its arguments may be in too many states")
            key = (operation, self._drivers[operation], *sources.items(), globals, self._nodes())
            trial = self._trials.get(key)
            if trial is None or (trial.is_spent and trial.steps < self._steps):
                if operation in self.spent or any(self._library.does_most_of(operation, each) for each in self._costly):
                    self.spent.add(operation)
                    raise GaveUp(_TOO_COSTLY)
                trial = self._trials[key] = self._try(operation, sources, globals)
                self._work += trial.steps
            cases = (source.case for source in sources.values() if source.case)
            trial.is_of_stray = any(heap not in self.invariants.get(kind, ()) for kind, heap in cases)
            yield trial
            cost += trial.steps
            if trial.is_spent or cost > _RUNS * self._steps:
                self.spent.add(operation)
                self._costly += [operation] * (trial.is_spent and operation not in self._costly)
                raise GaveUp(_TOO_COSTLY)

    def _nodes(self) -> tuple[SymbolicHeap, ...]:
        """The cases that a token stands for."""
        kinds = [kind for kind in self.invariants if self.cutter and isinstance(kind.content, Type)]
        return tuple(heap for kind in kinds if kind.content.reaches_itself() for heap in self.invariants[kind])

    def _try(self, operation: Operation, sources: dict[Held, Source], globals: tuple[Case, ...]) -> Trial:
        analysis, driver = self.analysis, self._drivers[operation]
        analysis.budget.steps, analysis.budget.deadline = self._steps, self.budget.deadline
        analysis.patience = _PATIENCE if self._steps < 200_000 else _PATIENCE // 3
        state = self._start(operation, [*globals, *(each.case for each in sources.values() if each.case)])
        for case in globals:
            analysis.combine(state, case.heap)
        bundles: dict[Held, Bundle] = {}
        for role, (case, other, owner) in sources.items():
            if case is not None:
                held = iter(analysis.combine(state, case.heap))
                parts = (case.kind.content, *case.kind.owners)
                bundles[role] = Bundle(case.kind, tuple(None if isinstance(p, tuple) else _pointer(next(held)) for p in parts))
            elif other is not None:
                whole = bundles[other]
                bundles[role] = whole if owner < 0 else Bundle(Kind(role.content), (whole.values[owner + 1],))
        state.held = tuple(value for bundle in bundles.values() for value in bundle.values if value is not None)
        analysis.enter(state, driver.function, [bundles[r].values[0] if r in bundles else 0 for r in operation.held()])
        if self.cutter is not None:
            self.cutter.pieces, self.cutter.changes = [], set()
        run = analysis.run(state, operation.function)
        self._weigh_changes(run, operation)
        trial = Trial(run)
        trial.given = set(bundles)
        groups = [case.kind.content for case in globals if isinstance(case.kind.content, tuple)]
        analysis.budget.steps = max(analysis.budget.steps, 0) + self._steps // 4
        try:
            for exit in run.exits:
                self._harvest(trial, operation, exit, bundles, groups)
            for node, piece in self.cutter.pieces if self.cutter else []:
                with suppress(Infeasible):
                    trial.products.append(Product(self._folded(Kind(node), piece), False, False))
        except OutOfTime:
            raise
        except GaveUp as stop:
            trial.obstacle = trial.obstacle or stop.cause
            trial.is_spent |= isinstance(stop, OutOfSteps)
        trial.steps = self._steps if trial.is_spent else self._steps * 5 // 4 - analysis.budget.steps
        return trial

    def _weigh_changes(self, run: Run, operation: Operation) -> None:
        """A call that neither allocates nor changes a link loses nothing. With cuts, one that does is open."""
        changes = [command for command in run.reached if command.position.file and _may_lose(command)]
        if not (self.cutter.changes if self.cutter else changes) and not run.obstacle:
            doubt = run.open.doubts.get((operation.name, None))
            if doubt is not None and doubt.cause == "leak":
                del run.open.doubts[operation.name, None]
        for frames in self.cutter.changes if self.cutter else ():
            reason = "no predicate was found for the structure that it changes"
            for function, index in frames:
                if function.position.file and not function.is_model:
                    run.open.all_after(function, index, reason)
            if frames[0][0].position.file:  # It is in a summary, which does not know its callers.
                run.open.all_after(operation.function, 0, reason)

    def _start(self, operation: Operation, cases: list[Case]) -> State:
        """With only the globals that the call may reach."""
        state, base = self._base.copy(), self._base.blocks
        roots = [each.index for each in self._library.interface.mentioned.get(operation.name, ())]
        roots += [n for case in cases for n, block in case.heap.sample.blocks.items() if block.storage == FOREIGN]
        replaced = {n for case in cases for n, block in case.heap.sample.blocks.items() if block.storage != FOREIGN}
        roots = [n for n in roots if n in base and n not in replaced]
        state.blocks = {number: base[number] for number in closure(base, [self.analysis.ghost, *roots])}
        state.held = ()
        return state

    def _harvest(
        self, trial: Trial, operation: Operation, exit: Exit, bundles: dict[Held, Bundle], groups: list[Group]
    ) -> None:
        state, values, analysis = exit.state, iter(exit.values), self.analysis
        passed = [
            Passed(role, Bundle(kind, tuple(value and _pointer(next(values)) for value in old)))
            for role, (kind, old) in bundles.items()
        ]
        outputs = list(zip(self._drivers[operation].outputs, values, strict=True))
        result = analysis.known(state, outputs[0][1])
        begun = [state.blocks[v.block] for o, v in outputs if o.content and o.role and isinstance(v, Pointer)]
        is_set = any(block.cells or block.fill == 0 or not block.alive or block.storage != "static" for block in begun)
        is_built = result is None or not operation.has_failed(result, exit.has_failed or not is_set)
        for output, value in outputs:
            is_returned = output.role is None or (output.is_returned and is_built and not exit.has_failed)
            if is_returned and isinstance(value, Pointer) and not is_live(state.blocks[value.block]):
                message = "it was not ruled out that it returns a pointer to memory whose lifetime has ended"
                trial.doubts[operation.name, None] = Doubt(operation.function.position, "dangling", message, True)
                return
            if is_returned and output.content and not isinstance(value, Pointer) and analysis.known(state, value) != 0:
                trial.obstacle = trial.obstacle or "what it returns was not shown to be an object"
        new = [(o.content, value) for o, value in outputs if o.content and (is_built or o.role is None)]
        if self.cutter is not None:
            self.cutter.cut(analysis, state, True)
        outcome = settle(state, analysis.globals, groups, passed, new)
        trial.outcomes.append(outcome)
        if outcome.is_entangled:
            trial.obstacle = trial.obstacle or "it may leave two objects that share memory, which is not followed"
            return
        for kind, held in outcome.bundles:
            is_kept = operation.writes or Bundle(kind, held) in outcome.new or isinstance(kind.content, tuple)
            if is_kept and (kind.content in self._wanted or isinstance(kind.content, tuple)):
                parts = [part for part in (kind.content, *kind.owners) if isinstance(part, tuple)]
                try:
                    part = analysis.extract(state, [v for v in held if v], [g.index for each in parts for g in each])
                    part.derived = state.derived.copy() if self._has_products else {}
                    case = self._folded(kind, part)
                except Infeasible:
                    return
                is_suspect = self.cutter is None and (exit.has_failed or outcome.dangles or operation in self.suspects)
                trial.products.append(Product(case, is_suspect, bool(kind.owners) and Bundle(kind, held) in outcome.new))

    # The invariants

    def _includes(self, product: Product) -> bool:
        if product not in self._covered:
            kind, heap = product.case
            if not any(old.skeleton == heap.skeleton and old.includes(heap) for old in self.invariants.get(kind, ())):
                return False
            self._covered.add(product)
        return True

    def _cover(self, case: Case) -> None:
        self.analysis.budget.steps = 1 << 40
        heaps = self.invariants[case.kind] = self.invariants.get(case.kind, []).copy()
        for index, old in enumerate(heaps):
            if old.skeleton == case.heap.skeleton and (joined := self.analysis.widen(old, case.heap)):
                heaps[index] = joined
                return
        if len(heaps) == _MOST_CASES:
            raise _Overgrown
        heaps.append(self.analysis.widen(None, case.heap) or case.heap)

    def _visit(self, operation: Operation) -> list[Product]:
        """Notes its alarms on the present invariant, and gives what it adds to that."""
        alarms: set[object] = set()
        products, cost = [], 0
        try:
            for trial in self._trials_of(operation):
                alarms |= trial.alarms
                is_open = trial.obstacle or (trial.doubts and not trial.alarms and self.cutter is None)
                alarms.update([operation] * bool(is_open))
                products += [product for product in trial.products if not self._includes(product)]
                cost += trial.steps
        except OutOfTime:
            raise
        except GaveUp:
            alarms.add(operation)
        self._alarms[operation], self._costs[operation] = alarms, cost
        return products

    def _admit(self, operation: Operation, takes_suspects: bool) -> bool:
        """Whether the invariant has grown."""
        products = [each for each in self._visit(operation) if takes_suspects or not each.is_suspect]
        if not products or not self._may_grow(operation, takes_suspects):
            return False
        saved = (self.invariants.copy(), self._covered.copy(), self._growers.copy(), self._alarms.copy())
        t = monotonic()
        try:
            objection = self._grow(operation, products, takes_suspects, saved[3])
        except _Overgrown:
            objection = _NO_INVARIANT
            kinds = [kind for kind, heaps in self.invariants.items() if heaps is not saved[0].get(kind)]
            products += [Product(Case(kind, self.invariants[kind][-1]), False, False) for kind in kinds]
        except OutOfTime:
            self.invariants, self._covered, self._growers, self._alarms = saved
            raise
        if DEBUG:
            print(f"  admit {operation} s={takes_suspects} {monotonic() - t:.2f}s", {f"{k.content}{'<' * k.is_lent}{list(k.owners) or ''}"[-40:]: len(v) for k, v in self.invariants.items()}, objection)
        if objection:
            self.invariants, self._covered, self._growers, self._alarms = saved
            self.left_out[operation] = (objection, takes_suspects)
            is_real = not takes_suspects and not self._alarms[operation] and not self.cutter
            self._strays[operation] = [each.case for each in dict.fromkeys((products[0], products[-1]))] * is_real
        return not objection

    def _may_grow(self, operation: Operation, by_suspects: bool) -> bool:
        return operation not in self.left_out or (self.left_out[operation][1] and not by_suspects)

    def cost(self, operation: Operation) -> int:
        return self._costs.get(operation, 1000)

    def _grow(
        self, operation: Operation, products: list[Product], is_suspect: bool, known: dict[Operation, set[object]]
    ) -> str:
        """Takes the products in, with all that follows from them. Gives the reason if that does harm."""
        self._growers += [] if operation in self._growers else [operation]
        witnesses = sorted((each for each in known if not known[each] and each.held()), key=self._costs.__getitem__)
        if not is_suspect:
            costs = accumulate(map(self.cost, witnesses))
            witnesses = [each for each, cost in zip(witnesses, costs) if cost < _WITNESS_STEPS and not self.cutter]
        limit = self._work + _GROWTH * self._steps
        for _ in range(_MOST_ROUNDS):
            if self._work > limit:
                self.spent.add(operation)
                break
            for product in products:
                if not self._includes(product):
                    self._cover(product.case)
            victims: dict[object, Operation] = {}
            products = []
            for each in [*self._growers, *witnesses]:
                found = [product for product in self._visit(each) if not product.is_suspect or (is_suspect and each is operation)]
                if is_suspect or (each is not operation and not known.get(each, True) and self.cutter is None):
                    victims |= dict.fromkeys(self._alarms[each] - known.get(each, set()), each)
                if len(victims) >= (1 if is_suspect else _MANY_VICTIMS):
                    return f"it may leave an object in a state on which `{each.name}` was not proved"
                if found and each in self._growers and (each is operation or self._may_grow(each, False)):
                    products = found
                    break
            if not products:
                return ""
        raise _Overgrown

    def search(self, operations: list[Operation], readers: list[Operation], steps: int, hopeless: set[Operation]) -> None:
        """Each run gets so many steps. The `readers` add nothing, but show what a suspect state would spoil."""
        self._steps, self._has_strays, self._strays = steps, False, {}
        self.left_out = {each: why for each, why in self.left_out.items() if why[1]}
        self.spent, self._costly = set(hopeless), []
        simple = min(sum(not each.held() for each in operations) + 2, len(operations) - 1)
        for takes_suspects in (False, True):
            has_grown = True
            while has_grown:
                has_grown = False
                for number, each in enumerate(operations):
                    if self._admit(each, False) or (takes_suspects and self._admit(each, True)):
                        has_grown = True
                    if number == simple or (takes_suspects and not number):
                        for reader in readers if self.cutter is None else []:
                            self._visit(reader)

    def verdict(self, operation: Operation, steps: int) -> Verdict:
        """It is also run on the strays, though it need not lead back from those."""
        self._steps, self._has_strays, verdict = steps, True, Verdict()
        try:
            for trial in self._trials_of(operation):
                verdict.doubts |= {p: d for p, d in trial.doubts.items() if d.is_own or p not in verdict.doubts}
                verdict.reached |= trial.reached
                verdict.outcomes += trial.outcomes
                verdict.obstacle = verdict.obstacle or trial.obstacle
                verdict.alarms |= trial.alarms
                verdict.given |= trial.given
                products = [] if trial.is_of_stray else trial.products
                verdict.is_closed &= all(self._includes(each) for each in products if not each.is_handle)
                verdict.has_all_handles &= all(self._includes(each) for each in products if each.is_handle)
                verdict.steps += trial.steps
        except GaveUp as stop:
            verdict.obstacle, verdict.is_partial = stop.cause, True
        return verdict


def _may_lose(command: Command) -> bool:
    if isinstance(command, Store):
        return command.type.kind == POINTER or command.owner is None
    return isinstance(command, Free | Allocate) or (isinstance(command, Bulk | Intrinsic) and may_write(command))


def _pointer(value: object) -> Pointer:
    assert isinstance(value, Pointer)
    return value
