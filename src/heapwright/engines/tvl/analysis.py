"""TVLA's own programs as a domain: at each label, the three-valued structures that may arise there.

A step applies the action of each transition that leaves a label, and blurs what it gives. An action's message
is no alarm that ends the analysis: it is collected, with the smallest structure that raises it.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from heapwright.analysis.fixpoint import Fixpoint
from heapwright.analysis.inductive import Check
from heapwright.budget import Budget
from heapwright.engines.tvl.abstraction import Abstraction, embeds, join_named
from heapwright.engines.tvl.coerce import Coercer
from heapwright.engines.tvl.compiler import Compiler
from heapwright.engines.tvl.differencing import complete
from heapwright.engines.tvl.display import describe, draw, outline
from heapwright.engines.tvl.relations import TooManyNodes
from heapwright.engines.tvl.rules import rules_of
from heapwright.engines.tvl.structure import Structure, Vocabulary
from heapwright.engines.tvl.transformer import NeedsOptionalNodes, Transformer
from heapwright.forms.kleene import INSTANCE, IS_NEW, PRESENT, TRUE
from heapwright.forms.three_valued import (
    Action,
    Literal,
    Message,
    Predicate,
    Settings,
    Specification,
    Transition,
)
from heapwright.result import (
    Edge,
    Finding,
    GaveUp,
    Invariant,
    Node,
    Picture,
    Position,
    Rejected,
    Result,
    Stats,
)

MOST_NODES = 128


def analyse(
    specification: Specification,
    initial: list[Literal],
    settings: Settings,
    budget: Budget,
    show: bool = False,
    explores: bool = False,
) -> Result:
    """`show` asks for the structures at the printed labels, as invariants; `explores` for the state space."""
    stride = 32
    actions = [transition.action for transition in specification.transitions]
    optional = (
        settings.join == "ind"
        or any(PRESENT in literal.values for literal in initial)
        or any(action.retain and action.later_messages for action in actions)
    )
    while True:
        try:
            analysis = _Analysis(specification, settings, budget, stride, optional)
            result = analysis.run(initial, show)
            return analysis.with_space(result) if explores and not result.reason else result
        except NeedsOptionalNodes:
            optional = True
        except TooManyNodes:
            stride *= 2
            if stride > MOST_NODES:
                raise


class _Label:
    def __init__(self, position: Position) -> None:
        self.position = position
        self.transitions: list[Transition] = []
        self.rank = 0  #: in reverse postorder


class _Located(NamedTuple):
    """A blurred structure at a label, as `Abstraction.blur` gives it."""

    label: _Label
    key: Hashable
    names: tuple[int, ...]
    structure: Structure


class _Analysis:
    def __init__(
        self, specification: Specification, settings: Settings, budget: Budget, stride: int, optional: bool
    ) -> None:
        self._specification = specification
        self._settings = settings
        self._budget = budget
        predicates = [*specification.predicates.values(), *_temporary_predicates(specification)]
        self._vocabulary = Vocabulary(predicates, stride, optional)
        self._compiler = Compiler(self._vocabulary)
        derived = [rule for p in predicates for rule in rules_of(p)] if settings.automatic_rules else []
        self._coercer = Coercer(self._compiler, derived + specification.rules if settings.coerce else [])
        self._abstraction = Abstraction(self._vocabulary, settings.join)
        self._transformers: dict[int, Transformer] = {}
        self._labels: dict[str, _Label] = {}
        for transition in specification.transitions:
            self._labels.setdefault(transition.source, _Label(transition.position)).transitions.append(
                transition
            )
        for transition in specification.transitions:
            self._labels.setdefault(transition.target, _Label(transition.position))
        self._offenders: dict[tuple[str, Position, str], Structure] = {}
        self._void: dict[Position, str] = {}
        self._doubt = ""  #: why the absence of messages would prove nothing
        self._stored = self._steps = 0
        self._initial: list[Structure] = []
        self._now = (0, -1)  # the sweep, and the rank of the label that is being stepped
        self._fixpoint: Fixpoint[_Located] = Fixpoint(self)

    def run(self, initial: list[Literal], show: bool) -> Result:
        entry = self._specification.transitions[0].source
        for rank, label in enumerate(self._reverse_postorder(entry)):
            label.rank = rank
        self._initial = self._initial_structures(initial)
        try:
            invariant = self._fixpoint.solve()
            if not (self._offenders or self._doubt):
                Check(self, invariant).run()  # A message that it meets is reported like any other.
        except TooManyNodes:
            raise
        except GaveUp as stop:
            self._doubt = str(stop)
        return self._result(self._doubt, show)

    # The domain

    def starts(self) -> list[_Located]:
        entry = self._labels[self._specification.transitions[0].source]
        return [_Located(entry, *self._abstraction.blur(structure)) for structure in self._initial]

    def post(self, state: _Located) -> Iterator[_Located]:
        sweep, rank = self._now
        self._now = sweep + (state.label.rank < rank), state.label.rank
        for transition in state.label.transitions:
            target = self._labels[transition.target]
            for result in self._post(transition, state.structure):
                yield _Located(target, *self._abstraction.blur(result))

    def key(self, state: _Located) -> Hashable:
        return state.label, state.key

    def rank(self, state: _Located) -> tuple[int, ...]:
        """The labels are swept in order, again and again. What flows backwards waits for the next sweep."""
        sweep, rank = self._now
        return sweep + (state.label.rank < rank), state.label.rank

    def includes(self, big: _Located, small: _Located) -> bool:
        return embeds(self._vocabulary, small.structure, small.names, big.structure, big.names)

    def widen(self, old: _Located | None, new: _Located) -> _Located:
        if old is None:
            self._stored += 1
            if 0 < self._settings.most_structures < self._stored:
                raise GaveUp("stopped at the limit of tvla.engine.maxStructures")
            return new
        joined = join_named(self._vocabulary, old.structure, old.names, new.structure, new.names)
        return old if joined is None else _Located(old.label, old.key, joined[1], joined[0])

    # Steps

    def _initial_structures(self, initial: list[Literal]) -> list[Structure]:
        starts = []
        for literal in initial:
            structure = self._vocabulary.empty()
            for _ in range(literal.size):
                structure = self._vocabulary.extend(structure)
            for name, values in literal.values.items():
                for nodes, value in values.items():
                    self._vocabulary.assign(structure, name, nodes, value)
            if self._coercer.coerce(structure, self._coercer.everything):
                starts.append(structure)
            else:
                self._void[literal.position] = (
                    f"this structure stands for no heap: it breaks {self._breach()}"
                )
        if not starts:
            raise Rejected(*self._void.popitem())
        return starts

    def _breach(self) -> str:
        rule = self._coercer.breached
        return f"the rule `{rule.body!r} ==> {rule.head!r}`" if rule else ""

    def _reverse_postorder(self, entry: str) -> list[_Label]:
        order, seen, stack = [], {entry}, [(entry, iter(self._labels[entry].transitions))]
        while stack:
            target = next((t.target for t in stack[-1][1] if t.target not in seen), None)
            if target is None:
                order.append(self._labels[stack.pop()[0]])
            else:
                seen.add(target)
                stack.append((target, iter(self._labels[target].transitions)))
        return order[::-1]

    def _transformer(self, action: Action) -> Transformer:
        if id(action) not in self._transformers:
            settings, predicates, updates = self._settings, self._specification.predicates, action.updates
            if settings.differencing:
                replace = settings.replace_updates and action.new is None and action.retain is None
                updates = {
                    name: update
                    for name, update in updates.items()
                    if predicates[name].definition is None or not (replace or update.is_automatic)
                }
                updates = complete(predicates, updates) if updates else updates
            prepared = action._replace(updates=updates, focus=action.focus if settings.focus else ())
            self._transformers[id(action)] = Transformer(self._compiler, self._coercer, prepared)
        return self._transformers[id(action)]

    def _post(self, transition: Transition, structure: Structure) -> Iterator[Structure]:
        action, vocabulary = transition.action, self._vocabulary
        transformer = self._transformer(action)
        for case, nodes in transformer.instances(structure, self._budget):
            self._budget.spend()
            self._steps += 1
            if action.messages and self._report(transition, transformer.messages(case, nodes), case):
                continue
            result, woken = transformer.update(case, nodes)
            if action.later_messages and self._report(
                transition, transformer.messages(result, nodes, True), result
            ):
                continue
            result = vocabulary.compact(result)
            if self._coercer.coerce(result, woken):
                yield result
            elif self._settings.heeds_breaches and not self._doubt:
                advice = "mend the update, or set tvla.engine.breakIfCoerceAfterUpdateFailed = false"
                breach = f"after `{action.title}` a structure breaks {self._breach()}"
                self._doubt = f"{transition.position}: {breach}; {advice}"

    def _report(self, transition: Transition, messages: list[Message], structure: Structure) -> bool:
        """Keeps the smallest structure for each message. True if this structure goes no further."""
        for message in messages:
            key = transition.source, transition.position, message.text
            if key not in self._offenders or structure.size < self._offenders[key].size:
                self._offenders[key] = structure.copy()
            if 0 < self._settings.most_messages <= len(self._offenders):
                raise GaveUp("stopped at the limit of tvla.engine.maxMessages")
        return bool(messages) and self._settings.freeze

    def _result(self, reason: str, show: bool) -> Result:
        findings = []
        for (label, position, text), offender in sorted(
            self._offenders.items(), key=lambda item: item[0][1:]
        ):
            structure = self._vocabulary.compact(offender)
            notes, picture = tuple(describe(self._vocabulary, structure)), draw(self._vocabulary, structure)
            message = f"at {label}: {' '.join(text.split())}"
            findings.append(
                Finding("message", position, message, notes=notes, location=label, picture=picture)
            )
        shown = (self._specification.printed or self._labels) if show else ()
        return Result(
            "",
            "failed" if findings else "unknown" if reason else "proved",
            tuple(findings),
            stats=Stats("tvl", self._stored, self._steps),
            reason=reason,
            notes=tuple(f"{position}: warning: {text}" for position, text in self._void.items()),
            invariants=tuple(self._invariant(self._labels[name]) for name in shown if name in self._labels),
        )

    def with_space(self, result: Result) -> Result:
        """A state is a structure at a label. A transition leads to the first that includes a successor."""
        invariant, names = self._fixpoint.invariant, {label: name for name, label in self._labels.items()}
        nodes, edges = [], dict[Edge, None]()
        ids = {id(state): f"s{number}" for number, state in enumerate(invariant.states())}
        for state in invariant.states():
            lines = outline(draw(self._vocabulary, state.structure))
            nodes.append(Node(ids[id(state)], f"{ids[id(state)]}: {names[state.label]}", "state", lines))
            for after in self.post(state):
                alike = (each.state for each in invariant.by_key[self.key(after)])
                target = next(each for each in alike if self.includes(each, after))
                edges[Edge(ids[id(state)], ids[id(target)])] = None
        stats = result.stats._replace(states=len(nodes), transitions=len(edges))
        return result._replace(space=Picture(tuple(nodes), tuple(edges)), stats=stats)

    def _invariant(self, label: _Label) -> Invariant:
        structures = [each.structure for each in self._fixpoint.invariant.states() if each.label is label]
        texts = (" ".join(map(str.strip, describe(self._vocabulary, s))) for s in structures)
        return Invariant(label.position, tuple(texts), tuple(draw(self._vocabulary, s) for s in structures))


def _temporary_predicates(specification: Specification) -> list[Predicate]:
    """Those that mark new nodes during an action. A second binary predicate costs time in every step."""
    copies = any(t.action.new not in (None, TRUE) for t in specification.transitions)
    instance = [Predicate(INSTANCE, ("a", "b"))] if copies else []
    return [Predicate(IS_NEW, ("a",), abstracts=False), *instance]
