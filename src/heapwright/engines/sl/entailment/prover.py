"""The prover's interface: satisfiability, entailment, frame inference and users' lemmas.

`valid` comes with a proof. `invalid` comes with a model that the model checker has confirmed against
the formulas as they were given. A budget that runs out raises `GaveUp`, and leaves the prover usable.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from heapwright.budget import Budget
from heapwright.engines.sl.entailment.bases import System
from heapwright.engines.sl.entailment.chart import LEMMA, Rule
from heapwright.engines.sl.entailment.clauses import Clause
from heapwright.engines.sl.entailment.components import components
from heapwright.engines.sl.entailment.frames import frames
from heapwright.engines.sl.entailment.goals import Goal
from heapwright.engines.sl.entailment.models import Model, satisfies
from heapwright.engines.sl.entailment.proofs import Printer
from heapwright.engines.sl.entailment.satisfiability import witness
from heapwright.engines.sl.entailment.search import Effort, Falsified, Proof, Search, Theory
from heapwright.engines.sl.entailment.translation import GOAL, PREDICATE, Layouts
from heapwright.forms.separation import NIL, Definition, Lemma, SymbolicHeap
from heapwright.result import GaveUp

#: The rounds of the search: how many samples to try as counter-models, and then how hard to try a proof.
_ROUNDS = (
    (0, Effort(0, 1, 2)),
    (8, Effort(1, 2, 2)),
    (100, Effort(2, 3, 2)),
    (400, Effort(3, 3, 3)),
    (1000, Effort(4, 4, 4)),
)
#: A right side with more free variables than this has too many instances to be folded.
_WIDEST_FOLDED_GOAL = 5


class Answer(NamedTuple):
    status: Literal["valid", "invalid", "unknown"]
    explain: Callable[[], list[str]]  #: the proof, the counter-model, or the sequent on which it stuck
    model: Model | None = None
    frames: tuple[SymbolicHeap, ...] = ()


class _Question(NamedTuple):
    left: SymbolicHeap
    right: tuple[SymbolicHeap, ...]
    variables: list[str]
    sequent: Clause
    goal: Goal


class Prover:
    """Keeps the lemmas that it proves, so that later questions about the same definitions are quick."""

    def __init__(self, definitions: Sequence[Definition]) -> None:
        self._definitions = tuple(definitions)
        self._layouts = Layouts()
        self._layouts.learn(case for definition in definitions for case in definition.cases)
        self._admitted: list[Lemma] = []
        #: Where the last search had got to, for a caller whose budget has run out.
        self.progress = Answer("unknown", list)
        self._restart()

    def model(self, heap: SymbolicHeap, budget: Budget) -> Model | None:
        """Decides satisfiability: None means that there is no model."""
        answer = self.entails(heap, (), budget)
        if answer.status == "unknown":
            raise GaveUp("the model checker did not confirm the model that was found")
        return answer.model

    def entails(self, left: SymbolicHeap, right: Sequence[SymbolicHeap], budget: Budget) -> Answer:
        """Whether `left` entails the disjunction `right`."""
        question = self._pose(left, right, budget)
        cells = witness(question.sequent, self._theory.system, budget)
        if cells is None:
            return self._valid(question, Proof(question.sequent, "contradiction"))
        if not right:
            return self._confirm(question, cells.clause, budget)
        parts = components(left, right[0]) if len(right) == 1 else []
        if len(parts) > 1 and (answer := self._by_parts(parts, budget)):
            return answer
        return self._decide(self._pose(left, right, budget), budget)[0]

    def infer_frame(self, left: SymbolicHeap, right: SymbolicHeap, budget: Budget) -> Answer:
        """Finds frames such that each model of `left` is one of `right * frame`, for one of them.

        The existentials of `right` are free in the frames, which say what they were found to be.
        """
        if set(right.existentials) & set(left.free_variables()):
            raise ValueError("an existential of the right side is free on the left")
        question = self._pose(left, (right,), budget, framed=True)
        answer, proof = self._decide(question, budget)
        if proof is None:
            return answer
        return answer._replace(frames=tuple(frames(proof, question.variables, right, self._layouts)))

    def admit(self, lemma: Lemma, budget: Budget) -> Answer:
        """Tries to prove the lemma. Only if that succeeds is it used from now on."""
        question = self._pose(lemma.left, (lemma.right,), budget)
        answer, proof = self._decide(question, budget)
        if proof is not None:
            rule = Rule(question.sequent, LEMMA, lemma.name)
            self._theory.lemmas[rule] = proof
            self._theory.admitted.append(rule)
            self._admitted.append(lemma)
        return answer

    def _restart(self) -> None:
        system = System()
        for name, parameters, cases in self._definitions:
            symbol = PREDICATE + name
            system.cases[symbol] = [self._layouts.clause(case, symbol, parameters) for case in cases]
        self._theory = Theory(system)
        self._goals: dict[tuple[tuple[SymbolicHeap, ...], bool], str] = {}

    def _pose(
        self, left: SymbolicHeap, right: Sequence[SymbolicHeap], budget: Budget, framed: bool = False
    ) -> _Question:
        right = tuple(right)
        if self._layouts.learn((left, *right)):
            self._restart()
            lemmas, self._admitted = self._admitted, []
            for lemma in lemmas:
                self.admit(lemma, budget)
        system = self._theory.system
        parameters = list(dict.fromkeys(name for heap in right for name in heap.free_variables()))
        variables = list(dict.fromkeys(left.free_variables() + parameters))
        if _is_one_instance(right) and not framed:
            name, arguments = right[0].instances[0]
            sequent = self._layouts.clause(left, PREDICATE + name, arguments, variables)
            return _Question(
                left, right, variables, sequent, Goal(tuple(system.reachable([PREDICATE + name])), [])
            )
        symbol = self._goals.setdefault((right, framed), f"{GOAL}{len(self._goals)}")
        system.cases[symbol] = [self._layouts.clause(h, symbol, parameters) for h in right]
        symbols = tuple(system.reachable([symbol]))
        # Folding a formula lets it be an induction hypothesis, which helps only if matching has a choice.
        choice = len(right) > 1 or any(heap.existentials for heap in right)
        if framed or not choice or len(parameters) > _WIDEST_FOLDED_GOAL:
            goal = Goal(symbols[1:], self._theory.definitions(symbols[:1]), framed)
        else:
            goal = Goal(symbols, [])
        return _Question(
            left, right, variables, self._layouts.clause(left, symbol, parameters, variables), goal
        )

    def _decide(self, question: _Question, budget: Budget) -> tuple[Answer, Proof | None]:
        self.progress = self._stuck(question, question.sequent)
        search = Search(self._theory, question.goal, budget, refute=True)
        for tries, effort in _ROUNDS:
            search.stuck = None
            try:
                search.look_for_countermodel(question.sequent, tries)
                proof = search.prove(question.sequent, effort)
            except Falsified as found:
                cells = search.smaller_countermodel(question.sequent, found.cells)
                return self._confirm(question, cells, budget), None
            if proof is not None:
                return self._valid(question, proof), proof
            self.progress = self._stuck(question, search.stuck or question.sequent)
        return self.progress, None

    def _by_parts(self, parts: list[tuple[SymbolicHeap, SymbolicHeap]], budget: Budget) -> Answer | None:
        """Proves independent parts one by one, so that their case splits add up and do not multiply."""
        answers = []
        for left, right in parts:
            answers.append(self._decide(self._pose(left, (right,), budget), budget)[0])
            if answers[-1].status != "valid":
                return None
        return Answer("valid", lambda: [line for answer in answers for line in answer.explain()])

    def _valid(self, question: _Question, proof: Proof) -> Answer:
        printer = Printer(self._theory, self._layouts)
        return Answer("valid", lambda: printer.proof(proof, question.variables))

    def _stuck(self, question: _Question, sequent: Clause) -> Answer:
        printer = Printer(self._theory, self._layouts)
        return Answer("unknown", lambda: ["stuck at: " + printer.sequent(sequent, question.variables)])

    def _confirm(self, question: _Question, cells: Clause, budget: Budget) -> Answer:
        used = dict.fromkeys((0, *cells.names, *(term for _, terms in cells.body for term in terms)))
        location = {term: f"@{number}" if term else NIL for number, term in enumerate(used)}
        name = [location.get(term, "") for term in range(cells.size)]
        stack = {variable: name[term] for variable, term in zip(question.variables, cells.names, strict=True)}
        model = Model(stack, self._layouts.heap(cells, name).cells)
        if satisfies(model, question.left, self._definitions, budget) and not any(
            satisfies(model, heap, self._definitions, budget, question.goal.framed) for heap in question.right
        ):
            return Answer("invalid", model.lines, model)
        return self._stuck(question, cells)


def _is_one_instance(right: tuple[SymbolicHeap, ...]) -> bool:
    return (
        len(right) == 1 and len(right[0].instances) == 1 and right[0] == SymbolicHeap((), right[0].instances)
    )
