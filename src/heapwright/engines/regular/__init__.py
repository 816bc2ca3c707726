"""Decides regular models by abstract regular model checking (see `analysis.regular`).

No one abstraction suits every protocol, and a search from the bad configurations often ends where one
from the initial ones does not. So several searches take turns, with growing shares of steps. Whatever
one of them finds is checked again before it is reported.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, Generic

from heapwright.analysis.refinement import Attempt, Refinement, Strategy
from heapwright.analysis.regular import Reachable, RegularSet, RegularSets, Spurious
from heapwright.automata.model_checking import A, Abstraction, C, Family, Guard, Move
from heapwright.budget import Budget, OutOfSteps
from heapwright.forms.regular import Model, Transition
from heapwright.result import Finding, GaveUp, Invariant, Result, Stats, Step

_FIRST_SHARE = 3000


class _Search(Generic[A, C]):
    """The model as a system with one location, run forwards or backwards."""

    def __init__(self, model: Model[A, C], backwards: bool) -> None:
        self.backwards = backwards
        self.start, self.goal = (model.bad, model.initial) if backwards else (model.initial, model.bad)
        self.transducers = [t.transducer.inverse() if backwards else t.transducer for t in model.transitions]
        self._moves: list[Move[A]] = [Move(Guard(self.goal), None)]
        self._moves += [Move(relation, 0, number) for number, relation in enumerate(self.transducers)]

    def initial(self) -> Iterable[tuple[Hashable, A]]:
        return [(0, self.start)]

    def moves(self, location: Hashable, configurations: A) -> Iterable[Move[A]]:
        return self._moves


class _Checker(Strategy[Abstraction[A, C], Attempt[RegularSet[A]]]):
    """One search, whose abstraction is refined for as long as its faults are spurious."""

    def __init__(self, search: _Search[A, C], first: Abstraction[A, C]) -> None:
        self.search = search
        self.family = first.family
        self.transitions = 0
        self._refinement = Refinement(self, [first])

    def run(self, budget: Budget) -> A | Reachable[A, C]:
        """Gives the invariant, or the run to a bad configuration."""
        try:
            proof = self._refinement.run(budget)
        except Reachable as run:
            return run
        self.transitions += proof.fixpoint.transitions
        return proof.invariant.states()[0].held

    def attempt(self, precision: Abstraction[A, C], budget: Budget) -> Attempt[RegularSet[A]]:
        return Attempt(RegularSets(self.search, precision, budget), budget)

    def after_stop(
        self,
        precision: Abstraction[A, C],
        attempt: Attempt[RegularSet[A]],
        stop: GaveUp,
        waiting: list[Abstraction[A, C]],
    ) -> list[Abstraction[A, C]]:
        self.transitions += attempt.fixpoint.transitions
        if not isinstance(stop, Spurious):
            raise stop
        return [precision.refined(stop.culprits)]


def _equipment(model: Model[Any, Any]) -> tuple[Family[Any, Any], Family[Any, Any], list[Any]]:
    """The usual family of automata, another one, and predicates that suit any search."""
    if model.on_trees:
        from heapwright.automata.tree_family import REDUCED_TREES, TREES
        from heapwright.automata.tree_reduction import occurrences

        sets = [model.initial, *[t.transducer.inverse().domain() for t in model.transitions]]
        alphabet = dict.fromkeys(ranked for automaton in sets for ranked in automaton.alphabet())
        return TREES, REDUCED_TREES, [occurrences(list(alphabet))]
    from heapwright.automata.word_family import WORDS, WORDS_BY_PREFIX

    return WORDS, WORDS_BY_PREFIX, []


def _attempts(model: Model[A, C], abstraction: str) -> Iterable[tuple[_Search[A, C], Abstraction[A, C]]]:
    """Lazily, since the first usually settles the model."""
    usual, other, census = _equipment(model)
    searches = []
    for backwards in (False, True):
        search = _Search(model, backwards)
        searches.append(search)
        if abstraction != "height":
            # The states of a transducer stand for the guards of its steps, so they make good predicates.
            guards = [transducer.domain() for transducer in search.transducers]
            yield search, Abstraction(usual, predicates=(search.goal, *guards, *census))
    for search in searches:
        if abstraction != "predicate":
            yield search, Abstraction(usual, height=1)
        if abstraction != "height":
            yield search, Abstraction(other, predicates=(search.goal, *census))


def _first_outcome(
    model: Model[A, C], abstraction: str, budget: Budget
) -> tuple[_Checker[A, C], A | Reachable[A, C]]:
    waiting: Iterable[_Checker[A, C]] = (_Checker(*each) for each in _attempts(model, abstraction))
    share = _FIRST_SHARE
    while True:
        stopped: list[_Checker[A, C]] = []
        for checker in waiting:
            try:
                # The first attempts win most often, so they get the most.
                return checker, checker.run(budget.share(share * 3 // (1 + min(len(stopped), 2))))
            except OutOfSteps:
                stopped.append(checker)
        waiting = stopped
        share *= 2


def check(model: Model[A, C], abstraction: str, show_invariant: bool, budget: Budget) -> Result:
    """`abstraction` is `height`, `predicate`, or empty for both."""
    checker, held = _first_outcome(model, abstraction, budget)
    search = checker.search
    stats = Stats("forest" if model.on_trees else "words", transitions=checker.transitions)
    if isinstance(held, Reachable):
        finding = _replay(model, held, search.backwards, checker.family, budget)
        return Result("", "refuted", (finding,), stats=stats)
    invariants = []
    if show_invariant:
        claim = (
            "every configuration outside this set" if search.backwards else "the configurations of this set"
        )
        text = "\n       ".join([f"{claim}:", *model.spell_set(held)])
        invariants.append(Invariant(model.initial_position, (text,)))
    empty = [name for name, given in (("Initial", model.initial), ("Bad", model.bad)) if given.is_empty()]
    notes = tuple(f"note: `{name}` has no configuration, so the model is trivially safe" for name in empty)
    return Result(
        "", "proved", stats=stats._replace(states=held.size), invariants=tuple(invariants), notes=notes
    )


def _replay(
    model: Model[A, C], run: Reachable[A, C], backwards: bool, family: Family[A, C], budget: Budget
) -> Finding:
    direction = -1 if backwards else 1
    configurations = run.configurations[::direction]
    taken: list[Transition[A, C]] = []
    for move in run.moves[:-1][::direction]:
        assert isinstance(move.label, int)
        taken.append(model.transitions[move.label])
    ends = ((configurations[0], model.initial), (configurations[-1], model.bad))
    real = all(family.included(family.singleton(end), given, budget) for end, given in ends)
    steps = [Step(model.initial_position, f"initially: {model.spell(configurations[0])}")]
    for transition, before, after in zip(taken, configurations, configurations[1:], strict=False):
        real = real and transition.transducer.relates(before, after)
        steps.append(Step(transition.position, f"{transition.name}: {model.spell(after)}"))
    if not real:
        raise AssertionError("the counterexample did not replay")
    count = f"{len(taken)} step{'' if len(taken) == 1 else 's'}"
    message = f"the bad configuration `{model.spell(configurations[-1])}` is reachable in {count}"
    return Finding("bad-configuration", model.bad_position, message, tuple(steps))
