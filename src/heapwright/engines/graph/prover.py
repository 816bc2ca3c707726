"""The `graph` engine on heap programs: it generates a grammar and explores it (paper, section 2.3).

Abstraction rules are added as the exploration meets cells that need them. A state that was expanded
before a concretisation rule existed may lack successors, so the exploration is repeated until a separate
pass finds its states closed under the grammar as it then is. They are an inductive invariant.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from heapwright.analysis.inductive import NotInductive
from heapwright.analysis.relevance import without_irrelevant_numbers
from heapwright.analysis.task import Alarm, Task
from heapwright.budget import Budget, OutOfSteps, OutOfTime
from heapwright.contracts.labels import labels_of
from heapwright.engines.graph.control import State
from heapwright.engines.graph.exploring import StateSpace
from heapwright.engines.graph.heaps.library import Library, Precision
from heapwright.engines.graph.heaps.machine import Machine
from heapwright.engines.graph.heaps.statements import Statements
from heapwright.engines.graph.systems import System
from heapwright.forms.grammars import Term, sequence
from heapwright.graphs.graph import Graph, labelled, nodes, target_of
from heapwright.result import GaveUp, Invariant, Part, Picture, Position, Rejected, Result, Stats

if TYPE_CHECKING:
    from heapwright.engines.graph.heaps.contracts import Contract

_LARGEST_GRAPH = 200
_MOST_UNFOLDED = 18  #: cells and summaries at the head of a loop
#: Each precision is tried in turn, on at most so many states.
_ATTEMPTS = (
    (Precision(), 20_000),
    (Precision(folds=False), 1_000),
    (Precision(keeps_sets=True), 50_000),
    (Precision(keeps_sets=True, tells_sites_apart=True, largest_count=4), 100_000),
    (Precision(folds=False), 50_000),
)


class Prover:
    def __init__(self, task: Task) -> None:
        self.task = without_irrelevant_numbers(task)
        if task.options.emit == "gps" and not task.options.output:
            raise Rejected(Position(task.program.file), "--emit gps needs --output NAME.gps", "usage")

    def run(self, budget: Budget) -> Result:
        failures: list[tuple[GaveUp, _Attempt]] = []
        partial: list[Result] = []
        has_orders = bool(labels_of(self.task).orders)
        attempts = [each for each in _ATTEMPTS if each[0].folds or self.task.obligation is None]
        attempts = [each for each in attempts if not has_orders or each[0] != Precision()]
        keeps_dead = False
        while attempts:
            precision, most_states = attempts[0]
            attempt = _Attempt(self.task, precision._replace(keeps_dead_variables=keeps_dead), budget)
            try:
                partial.append(attempt.prove(most_states))
                if not attempt.unproved:
                    return partial[-1]
            except (OutOfSteps, OutOfTime, NotInductive):
                raise
            except GaveUp as stop:
                failures.append((stop, attempt))
                if isinstance(stop, Alarm) and stop.id == "leak" and not keeps_dead:
                    keeps_dead = True  # a dead variable may be all that holds the block
                    continue
                if precision.folds and not isinstance(stop, Alarm):  # finer colours would not help
                    attempts[1:] = [each for each in attempts[1:] if not each[0].folds]
            attempts.pop(0)
        if partial:
            return max(partial, key=lambda result: sum(part.verdict == "proved" for part in result.functions))
        cause, attempt = next((each for each in failures if isinstance(each[0], Alarm)), failures[0])
        if self.task.options.emit == "gps":
            return Result("", "unknown", reason=str(cause), artefacts=attempt.files())
        raise cause


class _Attempt:
    def __init__(self, task: Task, precision: Precision, budget: Budget) -> None:
        self.task = task
        labels = labels_of(task)
        keys = [
            field for order in labels.orders for field in order.owner.scalars() if field.offset == order.key
        ]
        library = Library(precision, labels.old_links, keys[0] if keys and precision.folds else None)
        self.machine = Machine(task.program, library, task.obligation is not None)
        self.contract: Contract | None = None
        self.unproved: set[int] = set()
        self._draws = bool(task.options.output) and not task.options.emit
        self.machine.point("start", "start", self._start)
        self.system = System(self.machine.grammar(), budget, library.families)

    def _start(self) -> Term:
        program, function, obligation = self.task.program, self.task.function, self.task.obligation
        if obligation is not None:
            from heapwright.engines.graph.heaps.contracts import Contract

            self.contract = Contract(Statements(self.machine, [function]), function, obligation)
            return self.contract.start()
        statements = Statements(self.machine, [program.initialiser, function])
        end = statements.site(function, None, lambda: statements.stop(function.position))
        seal = self.machine.memory.seal()
        begin = statements.site(
            program.initialiser, None, lambda: sequence(seal, statements.enter(function, end, 0))
        )
        return statements.enter(program.initialiser, begin, 0)

    def prove(self, most_states: int) -> Result:
        space = self._invariant(most_states)
        self.unproved = {goal for state in space.states for goal in self._marks(state.graph, "unproved")}
        options = self.task.options
        return Result(
            "",
            "proved",
            stats=Stats("graph", len(space.states), space.transition_count),
            functions=self._parts(),
            invariants=self._invariants(space) if options.show_invariants or options.pictures else (),
            space=self._picture(space) if self._draws else None,
            artefacts=self.files() if options.emit == "gps" else (),
        )

    def _invariant(self, most_states: int) -> StateSpace:
        """A space that is drawn or exported must be just the one that the final grammar gives."""
        is_shown, count = bool(self.task.options.output), self.machine.summaries.count
        while True:
            before, space, after = count(), self._explore(most_states), count()
            if (before == after or not is_shown) and self._is_inductive(space) and after == count():
                return space
            if before == count():
                raise NotInductive

    def _is_inductive(self, space: StateSpace) -> bool:
        control, keys = space.control, {state.key() for state in space.states}

        def is_known(state: State) -> bool:
            return control.normal(state).key() in keys

        return is_known(State(control.places.start, self.system.start(), ())) and all(
            not self._marks(state.graph, "fault")
            and all(is_known(move.target) for move in control.moves(state).found)
            for state in space.states
        )

    def _explore(self, most_states: int) -> StateSpace:
        space = StateSpace(self.system, self._draws)
        checked = 0
        while space.expand():
            for state in space.states[checked:]:
                self._check(state.graph)
            checked = len(space.states)
            if checked > most_states:
                raise GaveUp(f"there are more than {most_states} abstract heaps")
        return space

    def _check(self, graph: Graph) -> None:
        for fault in self._marks(graph, "fault"):
            raise self.machine.faults[fault]
        size = len(nodes(graph))
        if size > _MOST_UNFOLDED and self.machine.library.precision.folds:
            is_folded = any(point in self.machine.heads for point in self._marks(graph, "at"))
            cells = len(self._ends(graph, "heap")) + len(self._ends(graph, "Summary"))
            if is_folded and cells > _MOST_UNFOLDED:
                raise GaveUp("the heap grows, in a shape that is made of neither lists nor trees")
        if size > _LARGEST_GRAPH:
            raise GaveUp(f"the heap and the stack grow beyond the limit of {_LARGEST_GRAPH} nodes")

    def _ends(self, graph: Graph, label: str) -> list[int]:
        return [target_of(each) for each in labelled(graph, self.system.symbols.label(label))]

    def _marks(self, graph: Graph, attribute: str) -> list[int]:
        return [int(str(self.system.symbols.datum(value))) for value in self._ends(graph, attribute)]

    def _parts(self) -> tuple[Part, ...]:
        if self.contract is None:
            return ()
        reasons = dict.fromkeys(self.unproved, "some abstract heap may violate it") | self.contract.refusals
        goals = self.contract.obligation.goals
        return tuple(goal.part(n not in reasons, reasons.get(n, "")) for n, goal in enumerate(goals))

    def _invariants(self, space: StateSpace) -> tuple[Invariant, ...]:
        from heapwright.engines.graph.heaps.drawing import invariants

        return invariants(space, self.machine)

    def _picture(self, space: StateSpace) -> Picture:
        from heapwright.engines.graph.heaps.drawing import space_picture

        return space_picture(space, self.machine)

    def files(self) -> tuple[tuple[str, str], ...]:
        from heapwright.engines.graph.export import files

        grammar, spelt_out = self.system.grammar, self.machine.library.spelt_out
        procedures = {
            name: each._replace(body=spelt_out(each.body)) for name, each in grammar.procedures.items()
        }
        return files(grammar._replace(procedures=procedures), self.task.options.output)
