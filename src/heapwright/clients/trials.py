"""Runs one operation on one combination of folded objects, and folds the objects that it leaves."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from heapwright.analysis.open_checks import Doubt
from heapwright.budget import Budget, OutOfSteps, OutOfTime
from heapwright.clients.calls import Driver, Output
from heapwright.clients.cuts import Cutter
from heapwright.clients.interface import mask_of_fields
from heapwright.clients.library import Library
from heapwright.clients.methods import Method
from heapwright.clients.normal_form import NormalForm
from heapwright.clients.ownership import Bundle, Kind, Outcome, Passed, is_live, kind_of_result, settle
from heapwright.clients.roles import Group, Held, Operation, Stream
from heapwright.clients.streams import lasting_change
from heapwright.contracts.clauses import may_write
from heapwright.engines.sl.garbage import closure
from heapwright.engines.sl.library import Exit, LibraryAnalysis, Run
from heapwright.engines.sl.spanning import Orientation
from heapwright.engines.sl.symbolic_heap import SymbolicHeap
from heapwright.forms.commands import STATIC, Allocate, Bulk, Command, Free, Intrinsic, Store
from heapwright.forms.expressions import Binary, FunctionAddress, Global
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Program
from heapwright.forms.types import NOTHING, POINTER, Type
from heapwright.result import GaveUp
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import FOREIGN, Pointer, State
from heapwright.verify.checks import is_inner

_UNTOLD_END = "it may free all that an object owns, and its result does not tell the client so"
#: The case splits before paths are joined outside a loop. A run that needs many steps gets a third of them.
_PATIENCE = 9
_MANY_STEPS = 200_000
_INITIALISER_STEPS = 1_000_000


class Case(NamedTuple):
    kind: Kind
    heap: SymbolicHeap


class Source(NamedTuple):
    """Where an argument comes from: a case, the `other` argument, or an `owner` of that. Else NULL."""

    case: Case | None
    other: Held | None = None
    owner: int = -1


class Product(NamedTuple):
    case: Case
    is_suspect: bool = False  #: it has a dangling pointer, or an allocation has failed
    is_handle: bool = False  #: it is only a new way into an object


class Trial:
    def __init__(self, run: Run, given: set[Held]) -> None:
        self.doubts, self.reached, self.alarms = run.open.doubts.copy(), run.reached, run.alarms.copy()
        self.obstacle, self.is_spent = run.obstacle, run.is_spent
        self.given = given  #: the arguments that are not NULL
        self.products: list[Product] = []
        self.outcomes: list[Outcome] = []
        self.steps = 0


class Bench:
    def __init__(
        self,
        library: Library,
        program: Program,
        method: Method,
        orientation: Orientation,
        budget: Budget,
        invariants: dict[Kind, list[SymbolicHeap]],
    ) -> None:
        self._library, habits = library, library.interface.habits
        inner = set(filter(is_inner, library.program.functions.values()))
        self.analysis = LibraryAnalysis(program, budget.share(0), method.precision, orientation, inner)
        self.analysis.sizing = set(habits.sizing_conversions())
        self._form = NormalForm(library.interface, self.analysis)
        self.cutter = (
            Cutter(habits, self._form, lambda node: invariants.get(Kind(node), [])) if method.cuts else None
        )
        self.analysis.cutter = self.cutter
        self._wanted = {role.content for operation in library.operations for role in operation.held()}
        roles = (role for operation in library.operations for role in operation.held())
        self._opaque = {role.content for role in roles if role.type.target is NOTHING}
        self._base = State()
        self._ends: dict[tuple[Held, int | None], set[bool]] = {}  # by the result of the call

    def first_cases(self) -> list[Case]:
        """Runs the initialiser, and gives each group of globals as that leaves it."""
        analysis = self.analysis
        analysis.budget.steps = _INITIALISER_STEPS
        run = analysis.run(analysis.boot(self._library.idle), analysis.program.initialiser)
        if len(run.exits) != 1 or run.open.doubts:
            raise GaveUp(run.obstacle or "the initial values of the globals were not found")
        self._base = run.exits[0].state
        return [self._folded(Kind(group), self._base, []) for group in self._library.interface.groups]

    def _folded(self, kind: Kind, state: State, held: list[Pointer]) -> Case:
        groups = [part for part in (kind.content, *kind.owners) if isinstance(part, tuple)]
        part = self.analysis.extract(state, held, [variable.index for group in groups for variable in group])
        return Case(kind, self._form.fold(part))

    def run(
        self, driver: Driver, sources: dict[Held, Source], settings: tuple[Case, ...], budget: Budget
    ) -> Trial:
        """`settings` are the cases of the globals. Folding may exceed the budget by a quarter."""
        analysis, operation, steps = self.analysis, driver.operation, budget.steps
        analysis.budget.steps, analysis.budget.deadline = steps, budget.deadline
        if analysis.heights is None:
            analysis.patience = _PATIENCE if steps < _MANY_STEPS else _PATIENCE // 3
        state = self._start(driver, [*settings, *(each.case for each in sources.values() if each.case)])
        for case in settings:
            analysis.combine(state, case.heap)
        bundles = self._bundles(state, sources)
        state.held = tuple(
            value for bundle in bundles.values() for value in bundle.values if value is not None
        )
        analysis.enter(
            state, driver.function, [bundles[r].values[0] if r in bundles else 0 for r in operation.held()]
        )
        if self.cutter is not None:
            self.cutter.pieces, self.cutter.changes = [], set()
        run = analysis.run(state, operation.function)
        self._weigh_changes(run, operation)
        trial = Trial(run, set(bundles))
        analysis.budget.steps = max(analysis.budget.steps, 0) + steps // 4
        groups = [case.kind.content for case in settings if isinstance(case.kind.content, tuple)]
        try:
            for exit in run.exits:
                with suppress(Infeasible):
                    self._harvest(trial, driver, exit, bundles, groups)
            for node, piece in self.cutter.pieces if self.cutter else []:
                with suppress(Infeasible):
                    trial.products.append(Product(Case(Kind(node), self._form.fold(piece))))
        except OutOfTime:
            raise
        except GaveUp as stop:
            trial.obstacle = trial.obstacle or stop.cause
            trial.is_spent |= isinstance(stop, OutOfSteps)
        trial.steps = steps if trial.is_spent else steps * 5 // 4 - analysis.budget.steps
        return trial

    def _start(self, driver: Driver, cases: list[Case]) -> State:
        """With only the globals that the call may reach, and that no case brings along."""
        state, base = self._base.copy(), self._base.blocks
        blocks = [each for case in cases for each in case.heap.sample.blocks.items()]
        parts = [part for command in driver.function.code for part in expressions_of(command)]
        called = [part.name for part in parts if isinstance(part, FunctionAddress)]
        mentioned = [each for name in called for each in self._library.interface.mentioned.get(name, ())]
        roots = [each.index for each in (*parts, *mentioned) if isinstance(each, Global)]
        roots += [number for number, block in blocks if block.storage == FOREIGN]
        replaced = {number for number, block in blocks if block.storage != FOREIGN}
        roots = [number for number in roots if number in base and number not in replaced]
        state.blocks = {number: base[number] for number in closure(base, [self.analysis.ghost, *roots])}
        return state

    def _bundles(self, state: State, sources: dict[Held, Source]) -> dict[Held, Bundle]:
        bundles: dict[Held, Bundle] = {}
        for role, (case, other, owner) in sources.items():
            if case is not None:
                held, parts = (
                    iter(self.analysis.combine(state, case.heap)),
                    (case.kind.content, *case.kind.owners),
                )
                values = tuple(None if isinstance(part, tuple) else _pointer(next(held)) for part in parts)
                bundles[role] = Bundle(case.kind, values)
            elif other is not None:
                whole = bundles[other]
                bundles[role] = whole if owner < 0 else Bundle(Kind(role.content), (whole.values[owner + 1],))
        return bundles

    def _weigh_changes(self, run: Run, operation: Operation) -> None:
        """A call that neither allocates nor changes a link loses nothing. With cuts, any other is open."""
        changes = self.cutter.changes if self.cutter else [each for each in run.reached if _may_lose(each)]
        doubt = run.open.doubts.get((operation.name, None))
        if not changes and not run.obstacle and doubt is not None and doubt.cause == "leak":
            del run.open.doubts[operation.name, None]
        reason = "no predicate was found for the structure that it changes"
        for frames in self.cutter.changes if self.cutter else ():
            for function, index in frames:
                if function.position.file and not function.is_model:
                    run.open.all_after(function, index, reason)
            if frames[0][0].position.file:  # It is in a summary, which does not know its callers.
                run.open.all_after(operation.function, 0, reason)

    def _harvest(
        self, trial: Trial, driver: Driver, exit: Exit, bundles: dict[Held, Bundle], groups: list[Group]
    ) -> None:
        operation, state, values = driver.operation, exit.state, iter(exit.values)
        passed = [
            Passed(role, Bundle(kind, tuple(value and _pointer(next(values)) for value in old)))
            for role, (kind, old) in bundles.items()
        ]
        outputs = list(zip(driver.outputs, values, strict=True))
        result = self.analysis.known(state, outputs[0][1])
        begun = [state.blocks[v.block] for o, v in outputs if o.content and o.role and isinstance(v, Pointer)]
        is_set = any(block.cells or block.fill == 0 or block.storage != STATIC for block in begun)
        is_built = result is None or not operation.has_failed(result, exit.has_failed or not is_set)
        for output, value in outputs:
            if output.role is None or (output.is_returned and is_built and not exit.has_failed):
                if isinstance(value, Pointer) and not is_live(state.blocks[value.block]):
                    message = (
                        "it was not ruled out that it returns a pointer to memory whose lifetime has ended"
                    )
                    trial.doubts[operation.name, None] = Doubt(
                        operation.function.position, "dangling", message, True
                    )
                    return
                if (
                    output.content
                    and not isinstance(value, Pointer)
                    and self.analysis.known(state, value) != 0
                ):
                    trial.obstacle = trial.obstacle or "what it returns was not shown to be an object"
        new = [
            (content, value)
            for each, value in outputs
            if (is_built or each.role is None) and (content := self._content(operation, state, each, value))
        ]
        streams = [value for output, value in outputs if isinstance(output.role, Stream)]
        trial.obstacle = trial.obstacle or lasting_change(self._library.program, state, streams)
        variables = {variable.index for group in groups for variable in group}
        for content, value in new:
            is_static = isinstance(value, Pointer) and value.block < self.analysis.globals
            if is_static and _pointer(value).block not in variables and content in self._wanted:
                trial.obstacle = trial.obstacle or "it may return a constant object, which is not followed"
        if self.cutter is not None:
            self.cutter.cut(self.analysis, state, True)
        outcome = settle(state, self.analysis.globals, groups, passed, new)
        trial.outcomes.append(outcome)
        for role, is_ended in outcome.ends.items():
            self._ends.setdefault((role, result), set()).add(is_ended)
            if len(self._ends[role, result]) > 1:
                trial.obstacle = trial.obstacle or _UNTOLD_END
        if outcome.is_entangled:
            trial.obstacle = (
                trial.obstacle or "it may leave two objects that share memory, which is not followed"
            )
            return
        is_suspect = self.cutter is None and (exit.has_failed or outcome.dangles)
        for bundle in outcome.bundles:
            kind, is_new = bundle.kind, bundle in outcome.new
            is_changed = is_new or operation.writes or any(map(_may_change, trial.reached))
            if isinstance(kind.content, tuple) or (is_changed and kind.content in self._wanted):
                case = self._folded(kind, state, [value for value in bundle.values if value])
                trial.products.append(Product(case, is_suspect, is_new and bool(kind.owners)))

    def _content(self, operation: Operation, state: State, output: Output, value: object) -> Type | None:
        """An object may also come as a `void *`, if clients pass such objects in that way."""
        if operation.results and output.role is None:
            return kind_of_result(operation, state, value)
        if output.content or not isinstance(value, Pointer) or (output.role and output.field is None):
            return output.content
        content = state.blocks[value.block].type
        return content if content in self._opaque and not value.offset else None


def _may_change(command: Command) -> bool:
    """Whether it may write to an object. The summaries of usage may miss that, which a proof must not."""
    if not command.position.file:
        return False
    if isinstance(command, Store):
        return command.owner is not None or command.type.size == 1 or isinstance(command.address, Binary)
    return isinstance(command, Free) or (isinstance(command, Bulk | Intrinsic) and may_write(command))


def _may_lose(command: Command) -> bool:
    if isinstance(command, Store):
        may_hit = command.type.kind == POINTER or command.owner is None or _may_hide_pointer(command)
        return bool(command.position.file) and may_hit
    return _may_change(command) or (isinstance(command, Allocate) and bool(command.position.file))


def _may_hide_pointer(store: Store) -> bool:
    """The field may hold an address as a number, or share its bytes with a pointer."""
    fields = store.owner.scalars() if store.owner else []
    pointers = mask_of_fields([field for field in fields if field.type.kind == POINTER])
    numbers = mask_of_fields([field for field in fields if field.type.kind != POINTER])
    return bool(pointers & numbers) or store.type.size >= store.address.type.size


def _pointer(value: object) -> Pointer:
    assert isinstance(value, Pointer)
    return value
