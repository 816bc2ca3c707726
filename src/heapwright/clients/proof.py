"""Finds one invariant for each kind of object, and proves each operation on it.

An invariant is the least set of folded states that the operations lead back into. An operation is run once on
each case, so the work is linear in the number of functions. One that would spoil an invariant for the others
is left out of it: it is not proved, and the others say that they rely on it.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from heapwright.analysis.open_checks import Doubt, Place
from heapwright.budget import UNLIMITED, Budget, OutOfTime
from heapwright.clients.calls import Driver
from heapwright.clients.combinations import Combinations
from heapwright.clients.library import Library
from heapwright.clients.methods import Method
from heapwright.clients.ownership import Kind, Outcome
from heapwright.clients.roles import Held, Operation
from heapwright.clients.trials import Bench, Case, Product, Trial
from heapwright.engines.sl.spanning import Orientation
from heapwright.engines.sl.symbolic_heap import SymbolicHeap
from heapwright.forms.commands import Command
from heapwright.forms.program import Program
from heapwright.forms.types import Type
from heapwright.result import GaveUp, Position

_MOST_CASES = 48
_MOST_COMBINATIONS = 400
_MOST_ROUNDS = 40
#: In the steps of one run: what all runs of an operation may cost, and all that follows from what it builds.
_RUNS, _GROWTH = 3, 12
#: So many new alarms in other functions speak against a state that looks ordinary.
_MANY_VICTIMS = 3
#: The steps that are spent on finding them.
_WITNESS_STEPS = 25_000
_TOO_COSTLY = "its analysis did not end within its share of the work"

Alarms = dict[Operation, set[object]]


class Omission(NamedTuple):
    """Why some results of an operation are not in the invariant."""

    reason: str
    is_suspect: bool  #: only those with a dangling pointer or a failed allocation are left out
    strays: tuple[Case, ...] = ()  #: a few of them, if the operation has no alarm and so they are likely real


class Verdict:
    """Of one operation, on the whole invariant."""

    def __init__(self) -> None:
        self.doubts: dict[Place, Doubt] = {}
        self.alarms: set[Position] = set()
        self.reached: set[Command] = set()
        self.given: set[Held] = set()
        self.outcomes: list[Outcome] = []
        self.obstacle = ""
        self.is_partial = False  #: it was not run on all cases
        self.is_closed = True  #: all that it builds is in the invariant
        self.has_all_handles = True  #: and so are the nodes and iterators that it gives

    @property
    def is_proof(self) -> bool:
        return self.is_closed and not self.doubts and not self.obstacle

    def enters(self, operation: Operation) -> bool:
        """Whether any call meets the precondition."""
        return not self.reached.isdisjoint(operation.function.code)


class _Paused(OutOfTime):
    """The turn has used its steps."""

    def __init__(self) -> None:
        GaveUp.__init__(self, _TOO_COSTLY)


class _Overgrown(Exception):
    pass


class Proof:
    """`suspects` are the operations that the search has seen break an object."""

    def __init__(
        self,
        library: Library,
        program: Program,
        drivers: dict[Operation, Driver],
        method: Method,
        orientation: Orientation,
        budget: Budget,
        suspects: set[Operation],
    ) -> None:
        self._library, self._drivers, self.budget = library, drivers, budget
        self.cuts, self._suspects = method.cuts, set() if method.cuts else suspects
        self.invariants: dict[Kind, list[SymbolicHeap]] = {}
        self.left_out: dict[Operation, Omission] = {}
        self.spent: set[Operation] = set()  #: those that have used up their steps
        self._bench = Bench(library, program, method, orientation, budget, self.invariants)
        self.analysis = self._bench.analysis
        self._trials: dict[tuple[object, ...], Trial] = {}
        self._covered: set[Product] = set()
        self._growers: list[Operation] = []
        self._costly: list[Operation] = []  # in a single run
        self._alarms: Alarms = {}  # on the invariant as it was when each last ran
        self._costs: dict[Operation, int] = {}
        self._steps = self.work = 0
        self.most_work = UNLIMITED  #: from there on, it makes no further run
        self._has_searched = False
        self.has_spent_on_growth = False  #: an invariant was still growing when its steps were used up
        for case in self._bench.first_cases():
            self._cover(case)

    def cost(self, operation: Operation) -> int:
        return self._costs.get(operation, 10 * self._library.size(operation))

    # Runs

    def _trials_of(
        self, operation: Operation, cases: dict[Kind, list[SymbolicHeap]]
    ) -> Iterator[tuple[Trial, bool]]:
        """Each with whether all its cases are in the invariant."""
        driver, cost = self._drivers[operation], 0
        nodes = [
            kind
            for kind in self.invariants
            if isinstance(kind.content, Type) and kind.content.reaches_itself()
        ]
        tokens = tuple(heap for kind in nodes if self.cuts for heap in self.invariants[kind])
        for count, (sources, settings) in enumerate(
            Combinations(self._library, cases, self.cuts).of(operation)
        ):
            if count == _MOST_COMBINATIONS:
                raise GaveUp("its arguments may be in too many states")
            key = (driver, *sources.items(), settings, tokens)
            trial = self._trials.get(key)
            if trial is None or (trial.is_spent and trial.steps < self._steps):
                is_costly = any(self._library.does_most_of(operation, each) for each in self._costly)
                if self.work > self.most_work:
                    raise _Paused
                if operation in self.spent or is_costly:
                    self.spent.add(operation)
                    raise GaveUp(_TOO_COSTLY)
                trial = self._trials[key] = self._bench.run(
                    driver, sources, settings, self.budget.share(self._steps)
                )
                self.work += trial.steps
            used = [*settings, *(source.case for source in sources.values() if source.case)]
            yield trial, all(heap in self.invariants.get(kind, ()) for kind, heap in used)
            cost += trial.steps
            if trial.is_spent or cost > _RUNS * self._steps:
                self.spent.add(operation)
                self._costly += [operation] * (trial.is_spent and operation not in self._costly)
                raise GaveUp(_TOO_COSTLY)

    def _visit(self, operation: Operation, takes_suspects: bool = False) -> list[Product]:
        """Notes its alarms on the present invariant, and gives what it adds to that."""
        alarms: set[object] = set()
        products, cost = list[Product](), 0
        try:
            for trial, _ in self._trials_of(operation, self.invariants):
                is_open = trial.obstacle or (trial.doubts and not trial.alarms and not self.cuts)
                alarms.update(trial.alarms, [operation] * bool(is_open))
                products += [product for product in trial.products if not self._includes(product)]
                cost += trial.steps
        except OutOfTime:
            raise
        except GaveUp:
            alarms.add(operation)
        self._alarms[operation], self._costs[operation] = alarms, cost
        return [
            each
            for each in products
            if takes_suspects or not (each.is_suspect or operation in self._suspects)
        ]

    # The invariants

    def _includes(self, product: Product) -> bool:
        if product not in self._covered:
            kind, heap = product.case
            if not any(
                old.skeleton == heap.skeleton and old.includes(heap) for old in self.invariants.get(kind, ())
            ):
                return False
            self._covered.add(product)
        return True

    def _cover(self, case: Case) -> None:
        self.analysis.budget.steps, self.analysis.budget.deadline = UNLIMITED, self.budget.deadline
        heaps = self.invariants[case.kind] = self.invariants.get(case.kind, []).copy()
        for index, old in enumerate(heaps):
            if old.skeleton == case.heap.skeleton and (joined := self.analysis.widen(old, case.heap)):
                heaps[index] = joined
                return
        if len(heaps) == _MOST_CASES:
            raise _Overgrown
        heaps.append(self.analysis.widen(None, case.heap) or case.heap)

    def _may_grow(self, operation: Operation, by_suspects: bool) -> bool:
        return operation not in self.left_out or (self.left_out[operation].is_suspect and not by_suspects)

    def _admit(self, operation: Operation, takes_suspects: bool) -> bool:
        """Whether the invariant has grown. If that does harm, it goes back to what it was."""
        products = self._visit(operation, takes_suspects)
        if not products or not self._may_grow(operation, takes_suspects):
            return False
        invariants, saved = (
            self.invariants.copy(),
            (self._covered.copy(), self._growers.copy(), self._alarms.copy()),
        )
        objection, strays = "no invariant was found for the states that it builds", [products[0].case]
        try:
            objection = self._grow(operation, products, takes_suspects, saved[2])
        except _Overgrown:
            grown = (
                (kind, heaps) for kind, heaps in self.invariants.items() if heaps is not invariants.get(kind)
            )
            strays += [Case(kind, heaps[-1]) for kind, heaps in grown][:2]
        finally:
            if objection:
                self.invariants.clear()
                self.invariants.update(invariants)
                self._covered, self._growers, self._alarms = saved
        if objection:
            is_real = not takes_suspects and not self._alarms[operation] and not self.cuts
            self.left_out[operation] = Omission(objection, takes_suspects, tuple(strays) * is_real)
        return not objection

    def _witnesses(self, known: Alarms, is_suspect: bool) -> list[Operation]:
        """Those without an alarm, of which a state that looks ordinary is shown only the cheapest."""
        clean = sorted(
            (each for each in known if not known[each] and each.held() and not self.cuts), key=self.cost
        )
        costs = accumulate(map(self.cost, clean))
        return [each for each, cost in zip(clean, costs, strict=True) if is_suspect or cost < _WITNESS_STEPS]

    def _grow(self, operation: Operation, products: list[Product], is_suspect: bool, known: Alarms) -> str:
        """Takes the products in, with all that follows from them. Gives the reason if that does harm."""
        self._growers += [] if operation in self._growers else [operation]
        witnesses, limit = self._witnesses(known, is_suspect), self.work + _GROWTH * self._steps
        limit = min(limit, (self.work + 2 * self.most_work) // 3) if self._has_searched else limit
        for _ in range(_MOST_ROUNDS):
            if self.work > limit:
                self.spent.add(operation)
                self.has_spent_on_growth = True
                break
            for product in products:
                if not self._includes(product):
                    self._cover(product.case)
            victims, products = set[object](), []
            for each in dict.fromkeys([*self._growers, *witnesses]):
                found = self._visit(each, is_suspect and each is operation)
                if is_suspect or (each is not operation and not known.get(each, True) and not self.cuts):
                    victims |= self._alarms[each] - known.get(each, set())
                if len(victims) >= (1 if is_suspect else _MANY_VICTIMS):
                    return f"it may leave an object in a state on which `{each.name}` was not proved"
                if found and each in self._growers and (each is operation or self._may_grow(each, False)):
                    products = found
                    break
            if not products:
                return ""
        raise _Overgrown

    def search(
        self, builders: list[Operation], readers: list[Operation], steps: int, spent: set[Operation]
    ) -> None:
        """Each run gets so many steps. The `readers` add nothing, but show what a state would spoil.

        Suspect states come last, when all that they could spoil is known.
        """
        self._steps, self.spent, self._costly, self.has_spent_on_growth = steps, set(spent), [], False
        self.left_out = {each: omission for each, omission in self.left_out.items() if omission.is_suspect}
        simple = min(sum(not each.held() for each in builders) + 2, len(builders) - 1)
        for each in sorted([*builders, *readers], key=self.cost) if self._has_searched else []:
            self._visit(each)  # Most add nothing, and must not wait for one that adds without end.
        try:
            self._close(builders, readers, simple)
        finally:
            self._has_searched = True

    def _close(self, builders: list[Operation], readers: list[Operation], simple: int) -> None:
        for takes_suspects in (False, True):
            has_grown = True
            while has_grown:
                has_grown = False
                for number, each in enumerate(builders):
                    for reader in (
                        readers if not self.cuts and number == (0 if takes_suspects else simple) else []
                    ):
                        self._visit(reader)
                    has_grown |= self._admit(each, False) or (takes_suspects and self._admit(each, True))

    def verdict(self, operation: Operation, steps: int) -> Verdict:
        """It is also run on the strays, though it need not lead back from those."""
        self._steps, verdict, cases = steps, Verdict(), self.invariants.copy()
        for kind, heap in (stray for omission in self.left_out.values() for stray in omission.strays):
            cases[kind] = [*cases.get(kind, []), heap]
        try:
            for trial, is_inside in self._trials_of(operation, cases):
                verdict.doubts |= {
                    at: each for at, each in trial.doubts.items() if each.is_own or at not in verdict.doubts
                }
                verdict.alarms |= trial.alarms
                verdict.reached |= trial.reached
                verdict.given |= trial.given
                verdict.outcomes += trial.outcomes
                verdict.obstacle = verdict.obstacle or trial.obstacle
                outside = [each for each in trial.products if is_inside and not self._includes(each)]
                verdict.is_closed &= all(each.is_handle for each in outside)
                verdict.has_all_handles &= not any(each.is_handle for each in outside)
        except GaveUp as stop:
            verdict.obstacle, verdict.is_partial = stop.cause, True
            self.spent.update([operation] * isinstance(stop, OutOfTime))
        return verdict
