"""Checks a library: a short search, the proof under the preconditions that it suggests, a longer search."""

from __future__ import annotations

from contextlib import suppress

from heapwright.budget import UNLIMITED, Budget, OutOfSteps, OutOfTime
from heapwright.clients.calls import Driver
from heapwright.clients.evidence import Evidence
from heapwright.clients.library import Library
from heapwright.clients.methods import Method, methods
from heapwright.clients.preconditions import Precondition, guesses
from heapwright.clients.proof import Proof
from heapwright.clients.roles import Begun, Operation, Unusable
from heapwright.clients.search import Search
from heapwright.clients.verdicts import Verdicts
from heapwright.engines.bounded.frontier import MET, NEW, NEW_HERE
from heapwright.engines.sl.spanning import Orientation, Reoriented
from heapwright.engines.sl.survey import Survey
from heapwright.forms.program import Function, Program
from heapwright.forms.specification import Specification
from heapwright.options import Options
from heapwright.result import GaveUp, Result

#: The steps of a search for each operation, its rounds, the calls without news that end a round, the least
#: urgent goal that it pursues, and the steps that those goals may take for each command of the operations.
_SHORT_SEARCH = (30_000, 5, 3, NEW, 100)
_LONG_SEARCH = (100_000, 8, 6, MET + 4, 3000)
_SEARCH_UNDER_GUESS = (40_000, 3, 10, NEW_HERE, 50)
#: The steps of one run of the proof, at first and then for those that need more.
_PROOF_STEPS = (20_000, 100_000, 500_000)
_LEAST_CODE = 1000
_REFINEMENTS = 3
#: The part of the time that is kept for the findings.
_FOR_REPORTS = 0.05
#: In commands. A parser or a printer is tried after all the small functions.
_LARGE = 700


def check_library(
    program: Program,
    specification: Specification,
    functions: list[Function],
    options: Options,
    budget: Budget,
) -> Result | None:
    """The verdicts on these functions, but for those whose arguments' shapes can only be guessed."""
    library = Library(program, not options.malloc_never_fails)
    functions = [function for function in functions if function not in library.guessed]
    if not functions:
        return None
    share = budget.share(UNLIMITED)
    share.deadline -= budget.seconds_left() * _FOR_REPORTS
    check = _Check(library, specification, functions, options, share)
    with suppress(OutOfTime):
        check.settle()
    check.evidence.reconcile()
    return Verdicts(library, check.evidence, options).result(functions)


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
        self._drivers: dict[Operation, Driver] = {}
        for operation in library.operations.copy():
            operation.requires = [clause.term for clause in specification.of_clients.get(operation.name, ())]
            try:
                self._drivers[operation] = self._driver(operation)
            except Unusable as cause:
                library.operations.remove(operation)
                library.unusable[operation.function] = str(cause)
        self._searched = sorted(library.operations, key=self._rank)
        self._operations = [operation for operation in self._searched if not operation.obstacle]
        library.unusable |= {each.function: each.obstacle for each in self._searched if each.obstacle}
        self._own = [operation for operation in self._operations if operation.function in functions]
        self._search = Search(library, budget.share(UNLIMITED))
        self._stated = {operation: operation.requires for operation in self._operations}
        self._guesses: dict[Operation, list[Precondition]] = {}
        self._program, self._orientation = library.program, Orientation({})
        self._methods: list[Method] | None = None
        self._proofs: dict[Method, Proof] = {}
        self._suspects: set[Operation] = set()
        self.evidence = Evidence(self._search, options.strict_api)

    def _driver(self, operation: Operation) -> Driver:
        return Driver(operation, self._library.size_type, self._library.interface.objects, operation.requires)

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
        self._look(self._searched, _SHORT_SEARCH, 0.15)
        self._guess(0.1)
        if self._options.engine != "bounded":
            self._prove(0.7)
        known = (set(self._search.blame.breakers), dict(self._guesses))
        self._look([each for each in self._searched if self.evidence.is_doubtful(each)], _LONG_SEARCH, 0.7)
        self._guess(0.3)
        if self._options.engine != "bounded" and known != (self._search.blame.breakers, self._guesses):
            self._prove(0.8)

    # The search

    def _look(self, operations: list[Operation], effort: tuple[int, int, int, int, int], part: float) -> None:
        (steps, rounds, tries, urgency, directed), search = effort, self._search
        functions = {function for each in operations for function in self._library.functions_of(each)}
        directed *= sum(len(function.code) for function in functions) + _LEAST_CODE
        budget = search.stage.budget
        budget.steps, budget.deadline = steps * (len(operations) + 4) + directed, self._share(part).deadline
        with suppress(OutOfSteps, OutOfTime):
            for _ in range(rounds if operations else 0):
                search.round(operations, tries)
                search.explore(operations, urgency, directed // rounds)
        search.blame.review()

    def _guess(self, part: float) -> None:
        """Each guess is searched under, and a fault that remains makes for a better one."""
        search, share = self._search, self._share(part)
        for _ in range(_REFINEMENTS):
            changed = []
            for operation in [each for each in self._own if self.evidence.needs_precondition(each)]:
                bad = search.blame.bad_calls[operation]
                known = self._guesses.get(operation)
                if known and not any(all(atom.holds(call) for atom in known[0].atoms) for call in bad):
                    continue
                found = guesses(self._library, operation, search.returned[operation], bad)
                if found or known:
                    self._guesses[operation] = found
                    self._require(operation, found[0] if found else None)
                    changed += [operation] * bool(found)
            if changed and share.seconds_left():
                self._look(changed, _SEARCH_UNDER_GUESS, part / _REFINEMENTS)

    def _require(self, operation: Operation, guess: Precondition | None) -> None:
        operation.requires = self._stated[operation] + (guess.terms if guess else [])
        self._drivers[operation] = self._driver(operation)

    # The proof

    def _prove(self, part: float) -> None:
        """Each method in turn, and then again with more steps for the operations that have used theirs up."""
        share, breakers = self._share(part), set(self._search.blame.breakers)
        if self._methods is None or not breakers <= self._suspects:
            self._program = self._library.program_with(
                [driver.function for driver in self._drivers.values()], ""
            )
            survey = Survey(self._program)
            self._methods, self._orientation = methods(self._library, survey), Orientation(survey.loads)
            self._proofs, self._suspects = {}, breakers
        turns = [(method, steps) for steps in _PROOF_STEPS for method in self._methods]
        for number, (method, steps) in enumerate(turns):
            wanted = [each for each in self._own if not self.evidence.is_settled(each)]
            earlier = self._proofs.get(method)
            if method.cuts:
                wanted = [each for each in wanted if not each.writes or not self.evidence.is_judged(each)]
            if earlier is not None and number >= len(self._methods) and not earlier.spent:
                continue
            if earlier is None and number >= 2 and not any(map(self.evidence.is_judged, wanted)):
                continue
            if wanted and share.seconds_left():
                own = share.share(UNLIMITED)
                own.deadline -= share.seconds_left() * (0 if len(self._methods) == 1 else 0.45)
                self._take_turn(method, wanted, steps, own)

    def _take_turn(self, method: Method, wanted: list[Operation], steps: int, share: Budget) -> None:
        try:
            if method not in self._proofs:
                self._proofs[method] = Proof(
                    self._library,
                    self._program,
                    self._drivers,
                    method,
                    self._orientation,
                    share,
                    self._suspects,
                )
            self._prove_at(self._proofs[method], wanted, steps, share)
        except Reoriented:
            self._proofs.clear()
            self._take_turn(method, wanted, steps, share)
        except GaveUp as stop:
            self.evidence.obstacle = stop.cause

    def _prove_at(self, proof: Proof, wanted: list[Operation], steps: int, share: Budget) -> None:
        """A third of the time is kept for the verdicts."""
        needs_objects = any(each.held() or each.groups or each.result or each.writes for each in wanted)
        builders = [
            each
            for each in self._operations
            if (each.writes or each.result or not each.held()) and needs_objects
        ]
        first = next(iter(self._proofs.values()))
        hopeless = set() if proof is first or proof.cuts else first.spent
        proof.budget = share.share(UNLIMITED)
        proof.budget.deadline -= share.seconds_left() / 3
        with suppress(OutOfTime):
            proof.search(builders, [each for each in self._own if each not in builders], steps, hopeless)
        proof.budget = share
        verdicts = {each: proof.verdict(each, steps) for each in sorted({*builders, *wanted}, key=proof.cost)}
        for operation in wanted:
            for guess in self._guesses.get(operation, [])[1:] if not verdicts[operation].is_proof else []:
                self._require(operation, guess)
                if (verdict := proof.verdict(operation, steps)).is_proof:
                    verdicts[operation], self._guesses[operation] = verdict, [guess]
                    break
            else:
                if not verdicts[operation].is_proof and len(self._guesses.get(operation, [])) > 1:
                    self._require(operation, self._guesses[operation][0])
        required = {each: found[0] for each, found in self._guesses.items() if found}
        refuted = [each for each in self._own if each in verdicts and self.evidence.is_refuted(each)]
        self.evidence.add(self._library, proof, verdicts, wanted + refuted, required)
