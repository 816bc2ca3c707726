"""Proves lemmas: directly, from earlier lemmas, or by well-founded induction on a guessed measure.

The hypothesis is the lemma itself for all values whose measure is smaller, as long as the present
measure is not negative. Any integer term is a sound measure (Leino, "Automating induction", 2012).
"""

from __future__ import annotations

from collections.abc import Iterator

from heapwright.engines.vcgen.c import terms
from heapwright.engines.vcgen.c.axioms import Background, rank
from heapwright.engines.vcgen.c.strategy import BRIEF, DEEP, MIDDLE, SHALLOW, Strategy
from heapwright.engines.vcgen.c.terms import Smt, conjoin, implies
from heapwright.engines.vcgen.c.theory import Statement, prenex, sides
from heapwright.engines.vcgen.c.triggers import applications
from heapwright.engines.vcgen.prover import Attempt
from heapwright.forms.logic import Lemma

_MOST_MEASURES = 6
_STEP_WORK = 150_000


def prove(lemma: Lemma, strategy: Strategy) -> str:
    """How the lemma was proved, or the empty string if it was not."""
    if strategy.is_plain(lemma):
        return "from the definitions"
    for is_expanded in (False, True):
        each = strategy.expanded if is_expanded else strategy
        statement, lemmas = each.background.theory.statement(lemma), each.essential()
        attempts = [Attempt(_STEP_WORK, depth) for depth in (MIDDLE, BRIEF, DEEP)]
        attempts += [Attempt(_STEP_WORK, SHALLOW, lemmas)] if lemmas else []
        if _holds(statement.body, terms.TRUE, each, attempts):
            return "directly"
        if all(_by_induction(part, each, attempts) for part in _parts(statement, each.background)):
            return "by induction"
    body = strategy.background.theory.statement(lemma).body
    attempts = strategy.other_attempts() + strategy.costly_attempts()[:1]
    return "directly" if _holds(body, terms.TRUE, strategy, attempts) else ""


def _holds(goal: Smt, hypothesis: Smt, strategy: Strategy, attempts: list[Attempt]) -> bool:
    with strategy.goal(goal, hypothesis) as prover:
        return not any(prover.failure(number, attempts) for number in prover.assertions)


def _parts(statement: Statement, background: Background) -> Iterator[Statement]:
    """Unfolds a predicate in the conclusion, so that induction can run over a variable inside it."""
    premises, conclusion = sides(statement.body)
    unfolded = background.theory.unfolded(conclusion)
    if unfolded is None:
        yield statement
        return
    for part in terms.operands(unfolded, "and"):
        yield from _parts(prenex(statement.variables, implies(conjoin(premises), part)), background)


def _by_induction(statement: Statement, strategy: Strategy, attempts: list[Attempt]) -> bool:
    if _holds(statement.body, terms.TRUE, strategy, attempts[:1]):
        return True
    measures = list(dict.fromkeys(_measures(statement, strategy.background)))[:_MOST_MEASURES]
    hypotheses = [_hypotheses(statement, measure, strategy.background) for measure in measures]
    ordered = [hypothesis for level in zip(*hypotheses, strict=True) for hypothesis in level]
    return any(_holds(statement.body, h, strategy, [attempt]) for attempt in attempts for h in ordered)


def _measures(statement: Statement, background: Background) -> Iterator[Smt]:
    """What the recursive functions in it count down, and then the gaps in its premises."""
    variables, body = statement
    for use in applications(variables, body):
        name = use[0] if isinstance(use, tuple) else use
        symbol = background.theory.symbols.get(str(name))
        if name in background.measures:
            yield background.measures[name].of(use)
        elif symbol and symbol.definition.kind == "inductive":
            yield rank(use)
    for premise in sides(body)[0]:
        if isinstance(premise, tuple) and premise[0] in ("<", "<="):
            yield terms.subtract(premise[2], premise[1])


def _hypotheses(statement: Statement, measure: Smt, background: Background) -> list[Smt]:
    """From weak and cheap to strong: for a measure that is one less, and for every smaller measure."""
    variables, body = statement
    steps = [
        terms.substitute(body, {variable: terms.add(variable, -1 if factor > 0 else 1)})
        for variable, factor in terms.linear(measure).items()
        if variable in variables and list(terms.atoms(measure)).count(variable) == 1
    ]
    others = {variable: background.theory.fresh() for variable in variables if str(variable)[1] == "i"}
    smaller = terms.less(terms.substitute(measure, others), measure)
    general = terms.forall(others.values(), implies(smaller, terms.substitute(body, others)))
    own = {name: background.theory.fresh() for name in others if name in terms.linear(measure)}
    nearer = implies(terms.less(terms.substitute(measure, own), measure), terms.substitute(body, own))
    levels = [conjoin(steps), terms.forall(own.values(), nearer), conjoin([*steps, general])]
    return [implies(terms.at_most(0, measure), level) for level in levels]
