"""Checks a library: a short search, the proof under the preconditions that it suggests, a longer search."""

from __future__ import annotations

from contextlib import suppress

from heapwright.budget import UNLIMITED, Budget, OutOfSteps, OutOfTime
from heapwright.clients.attempts import Attempts, Requirements
from heapwright.clients.evidence import Evidence
from heapwright.clients.library import Library
from heapwright.clients.preconditions import guesses
from heapwright.clients.roles import Begun, Operation
from heapwright.clients.search import Search
from heapwright.clients.verdicts import Verdicts
from heapwright.engines.bounded.frontier import MET, NEW, NEW_HERE
from heapwright.forms.program import Function
from heapwright.forms.specification import Specification
from heapwright.options import Options
from heapwright.result import Result

#: The steps of a search for each operation, its rounds, the calls without news that end a round, the least
#: urgent goal that it pursues, and the steps that those goals may take for each command of the operations.
_SHORT_SEARCH = (30_000, 5, 3, NEW, 100)
_LONG_SEARCH = (70_000, 8, 6, MET + 4, 3500)
_SEARCH_UNDER_GUESS = (40_000, 3, 10, NEW_HERE, 50)
_STEPS_OF_A_TURN = 800  # for each command
_IDLE_TURNS = 2
_LEAST_CODE = 1000
_REFINEMENTS = 3
#: The part of the time that is kept for the findings.
_FOR_REPORTS = 0.05
#: In commands. A parser or a printer is tried after all the small functions.
_LARGE = 700


def check_library(
    library: Library,
    specification: Specification,
    functions: list[Function],
    options: Options,
    budget: Budget,
) -> Result | None:
    """The verdicts on these functions, but for those whose arguments' shapes can only be guessed."""
    functions = [function for function in functions if function not in library.guessed]
    if not functions:
        return None
    share = budget.share(UNLIMITED)
    share.deadline -= budget.seconds_left() * _FOR_REPORTS
    check = _Check(library, specification, functions, options, share)
    with suppress(OutOfTime):
        check.settle()
    check.evidence.reconcile()
    return Verdicts(library, check.evidence, options, functions).result()


class _Check:
    def __init__(
        self,
        library: Library,
        specification: Specification,
        functions: list[Function],
        options: Options,
        budget: Budget,
    ) -> None:
        self._library, self._options, self._budget = library, options, budget
        stated = {
            operation: [clause.term for clause in specification.of_clients.get(operation.name, ())]
            for operation in library.operations
        }
        self._requirements = Requirements(library, stated)
        self._searched = sorted(library.operations, key=self._rank)
        self._operations = [operation for operation in self._searched if not operation.obstacle]
        library.unusable |= {each.function: each.obstacle for each in self._searched if each.obstacle}
        self._own = [operation for operation in self._operations if operation.function in functions]
        self._search = Search(library, budget.share(UNLIMITED))
        self.evidence = Evidence(self._search, options.strict_api)

    def _rank(self, operation: Operation) -> tuple[object, ...]:
        """What builds comes before what is tried on its results, and simple before complex."""
        library, held = self._library, operation.held()
        summary = library.interface.habits.summary(operation.function)
        makes = operation.result is not None or any(isinstance(role, Begun) for role in operation.roles)
        is_plain = all(role.content in library.interface.allocated | library.interface.heads for role in held)
        grows = summary.allocates or any(role.is_linked for role in held)
        return (
            library.size(operation) > _LARGE,
            bool(held),
            not operation.writes,
            not grows,
            len(held) > 1,
            not is_plain,
            makes,
            library.size(operation),
        )

    def _share(self, part: float) -> Budget:
        """Of the time that is left."""
        share = self._budget.share(UNLIMITED)
        share.deadline -= self._budget.seconds_left() * (1 - part)
        return share

    def settle(self) -> None:
        evidence, blame = self.evidence, self._search.blame
        self._look(self._searched, _SHORT_SEARCH, 0.15)
        self._guess(0.1)
        attempts = None if self._options.engine == "bounded" else self._attempts()
        if attempts is not None:
            attempts.begin(self._share(0.3))
        doubtful = [each for each in self._searched if evidence.is_doubtful(each)]
        self._look(doubtful, _LONG_SEARCH, 0.5 if attempts else 0.9)
        self._go_on(doubtful, 0.4 if attempts else 0.9)
        self._guess(0.2)
        if attempts is not None:
            (attempts if blame.breakers <= attempts.suspects else self._attempts()).finish(self._budget)

    def _attempts(self) -> Attempts:
        return Attempts(self._library, self._operations, self._own, self._requirements, self.evidence)

    def _look(self, operations: list[Operation], effort: tuple[int, int, int, int, int], part: float) -> None:
        (steps, rounds, tries, urgency, directed), search = effort, self._search
        directed *= self._size(operations)
        budget = search.stage.budget
        budget.steps, budget.deadline = steps * (len(operations) + 4) + directed, self._share(part).deadline
        with suppress(OutOfSteps, OutOfTime):
            for _ in range(rounds if operations else 0):
                search.round(operations, tries)
                search.explore(operations, urgency, directed // rounds)
        search.blame.review()

    def _go_on(self, operations: list[Operation], part: float) -> None:
        """The search gets further turns for as long as they reach new code."""
        search, idle = self._search, 0
        budget, steps = search.stage.budget, _STEPS_OF_A_TURN * self._size(operations)
        budget.deadline = self._share(part).deadline
        with suppress(OutOfSteps, OutOfTime):
            while idle < _IDLE_TURNS and operations:
                budget.steps, coverage = 2 * steps, search.coverage()
                search.explore(operations, _LONG_SEARCH[3], steps)
                idle = idle + 1 if search.coverage() == coverage else 0
        search.blame.review()

    def _size(self, operations: list[Operation]) -> int:
        functions = {function for each in operations for function in self._library.functions_of(each)}
        return sum(len(function.code) for function in functions) + _LEAST_CODE

    def _guess(self, part: float) -> None:
        """Each guess is searched under, and a fault that remains makes for a better one."""
        search, share = self._search, self._share(part)
        for _ in range(_REFINEMENTS):
            changed = []
            for operation in [each for each in self._own if self.evidence.needs_precondition(each)]:
                bad = search.blame.bad_calls[operation]
                known = self._requirements.guesses.get(operation)
                if known and not any(all(atom.holds(call) for atom in known[0].atoms) for call in bad):
                    continue
                found = guesses(self._library, operation, search.returned[operation], bad)
                if found or known:
                    self._requirements.guesses[operation] = found
                    self._requirements.require(operation, found[0] if found else None)
                    changed += [operation] * bool(found)
            if changed and share.seconds_left():
                self._look(changed, _SEARCH_UNDER_GUESS, part / _REFINEMENTS)
