"""What the proofs, the tests and the diagnoses of one program share."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.engines.vcgen.c.axioms import Background
from heapwright.engines.vcgen.c.loops import Plan
from heapwright.engines.vcgen.c.memory import Memory
from heapwright.engines.vcgen.c.strategy import Strategy
from heapwright.engines.vcgen.c.structure import Structure
from heapwright.engines.vcgen.c.theory import Theory
from heapwright.engines.vcgen.c.translation import Translation
from heapwright.forms.logic import Lemma
from heapwright.forms.program import Function, Program
from heapwright.forms.specification import Specification


class Context:
    def __init__(self, program: Program, specification: Specification, budget: Budget) -> None:
        self.structure = Structure(program, specification)
        self.theory = Theory(specification, Memory(program))
        may_allocate = any(map(self.structure.allocates_itself, program.functions.values()))
        self.strategy = Strategy(Background(self.theory, budget, may_allocate), budget)
        self.budget = budget
        self.unproved: list[Lemma] = []

    @property
    def unread_axiom(self) -> str:
        given = (lemma for lemma in self.theory.specification.lemmas if not lemma.clause.is_checked)
        return next(filter(None, (self.theory.why_unread(self.theory.statement(m).body) for m in given)), "")

    def is_specified(self, function: Function) -> bool:
        return (
            function.name in self.theory.specification.contracts
            or function.name == self.structure.program.entry
        )

    def translate(self, function: Function, plan: Plan) -> Translation:
        return Translation(self.theory, self.structure, function, plan, self.budget)
