"""Puts a state's shapes to the entailment prover, which knows the user's lemmas once it has proved them."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations

from heapwright.budget import OutOfSteps
from heapwright.engines.sl.contracts.matching import NIL, VAGUE, Goal, name_of
from heapwright.engines.sl.entailment.prover import Answer, Prover
from heapwright.engines.sl.formulas import Formula, Glossary
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.rules import Grammar, Rule
from heapwright.forms import separation
from heapwright.forms.obligation import Annotations
from heapwright.forms.separation import Cell, Definition, Instance, SymbolicHeap
from heapwright.forms.types import POINTER, Type
from heapwright.semantics.memory import Block, Pointer, State, key_of

_STEPS = 200_000
_UNKNOWN = Answer("unknown", list)


class Entailment:
    def __init__(self, glossary: Glossary, annotations: Annotations) -> None:
        self._glossary = glossary
        self._analysis = glossary.analysis
        self._annotations = annotations
        self._definitions: dict[str, Definition] = {}
        self._answers: dict[tuple[SymbolicHeap, SymbolicHeap], Answer] = {}

    def answer(self, state: State, goals: list[Goal]) -> Answer:
        """Whether a part of the state has the shapes. No predicate in it may be optional."""
        if any(VAGUE in names for _, names in goals):
            return _UNKNOWN
        name = Formula(state, self._glossary).name
        calls = [
            Instance(p, tuple(separation.NIL if n == NIL else name(n) for n in names)) for p, names in goals
        ]
        cells, instances = [], []
        live = [n for n in state.blocks if n != self._analysis.ghost and name_of(state, Pointer(n, 0)) == n]
        for number, block in state.blocks.items():
            if isinstance(block, PredicateInstance) and block.root == number:
                instances.append(
                    Instance(self._define(block.grammar), tuple(map(name, (number, *block.arguments))))
                )
            elif number in live and not isinstance(block, PredicateInstance):
                values = {key: self._term(state, value, name) for key, value in block.cells.items()}
                cells.append(self._cell(name(number), block, values))
        distinct = tuple(combinations([separation.NIL, *map(name, live)], 2))
        sequent = (
            SymbolicHeap(tuple(cells), tuple(instances), (), distinct),
            SymbolicHeap(instances=tuple(calls)),
        )
        if sequent not in self._answers:
            self._answers[sequent] = self._proved(*sequent)
        return self._answers[sequent]

    def _proved(self, left: SymbolicHeap, right: SymbolicHeap) -> Answer:
        prover = Prover([*self._annotations.definitions.values(), *self._definitions.values()])
        budget = self._analysis.budget.share(_STEPS)
        try:
            for lemma in self._annotations.lemmas:
                prover.admit(lemma, budget)
            return prover.infer_frame(left, right, budget)
        except OutOfSteps:
            return prover.progress._replace(status="unknown")

    def _term(self, state: State, value: object, name: Callable[[int], str]) -> str:
        number = name_of(state, value)
        return "" if number == VAGUE else separation.NIL if number == NIL else name(number)

    def _cell(self, address: str, block: Block, values: dict[int, str]) -> Cell:
        """A field with no term may hold anything."""
        types = self._annotations.types.values()
        type: Type | None = block.type or next((type for type in types if type.size == block.size), None)
        fields = [
            (field.name, values.get(key_of(field.offset, field.type), ""))
            for field in (type.scalars() if type and type.name in self._annotations.types else ())
            if field.type.kind == POINTER
        ]
        return Cell(address, type.name if type else "block", tuple(pair for pair in fields if pair[1]))

    def _define(self, grammar: Grammar) -> str:
        name = self._glossary.name(grammar)
        if name not in self._definitions:
            parameters = tuple(f"v{number}" for number in range(len(grammar.signature) + 1))
            self._definitions[name] = Definition(name, parameters, ())
            cases = [self._case(grammar, self._analysis.book.rules[id]) for id in sorted(grammar.first)]
            self._definitions[name] = Definition(name, parameters, tuple(dict.fromkeys(cases)))
        return name

    def _case(self, grammar: Grammar, rule: Rule) -> SymbolicHeap:
        content = rule.content
        if not content.is_alive:
            return SymbolicHeap()
        block = Block(content.size if isinstance(content.size, int) else 0, "")
        block.type = content.type
        values = {key: separation.NIL for key, datum in content.data if datum == 0}
        values |= {key: f"v{variable}" for key, variable, offset in rule.links if not offset}
        instances = [
            Instance(
                self._define(self._analysis.book.child(grammar, rule.id, index)),
                tuple(f"v{n}" for n in (root, *arguments)),
            )
            for index, (root, arguments, _) in enumerate(rule.children)
        ]
        heap = SymbolicHeap((self._cell("v0", block, values),), tuple(instances))
        own = [name for name in heap.free_variables() if int(name[1:]) > len(rule.signature)]
        return heap._replace(existentials=tuple(own))
