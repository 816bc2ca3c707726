"""All that a program's annotations say: contracts, loop annotations, assertions and a theory."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.forms.commands import Call, Mark
from heapwright.forms.expressions import Register
from heapwright.forms.logic import (
    CURRENT,
    Apply,
    At,
    Clause,
    Definition,
    Lemma,
    Local,
    Term,
    definitions_in,
    mentions_shape,
)
from heapwright.forms.program import Function
from heapwright.result import Position


class Frame(NamedTuple):
    """The union of some `assigns` clauses. A location is a `Local`, or a `Read` of an address or a set."""

    locations: list[Term]
    position: Position


class Behavior:
    def __init__(self, name: str) -> None:
        self.name = name
        self.assumes: list[Clause] = []
        self.requires: list[Clause] = []
        self.ensures: list[Clause] = []
        self.exits: list[Clause] = []
        self.assigns: Frame | None = None
        #: The locations of these two are pointers, or sets of them.
        self.allocates: Frame | None = None
        self.frees: Frame | None = None


class Contract:
    """`default` holds the clauses outside any named behavior."""

    def __init__(self, position: Position) -> None:
        self.position = position
        self.default = Behavior("")
        self.behaviors = [self.default]
        self.coverage: list[Clause] = []  #: `complete` and `disjoint`, as formulas over the `assumes`
        self.terminates: Clause | None = None
        self.decreases: Clause | None = None
        self.temporal: list[Clause] = []
        self.is_ghost = False  #: the function must end, and change nothing real

    def terms(self) -> list[Term]:
        frames = [frame for b in self.behaviors for frame in (b.assigns, b.allocates, b.frees) if frame]
        return [clause.term for clause in self.clauses()] + [t for frame in frames for t in frame.locations]

    def clauses(self) -> list[Clause]:
        lists = [part for b in self.behaviors for part in (b.assumes, b.requires, b.ensures, b.exits)]
        single = [clause for clause in (self.terminates, self.decreases) if clause]
        return [clause for part in (*lists, self.coverage, single, self.temporal) for clause in part]


class Loop:
    def __init__(self) -> None:
        self.invariants: list[Clause] = []
        self.assigns: Frame | None = None
        self.variant: Clause | None = None
        self.progress: Clause | None = None  #: a variant with its own order, as a formula on each turn
        self.is_ghost = False  #: no proof of the code behind it holds unless it ends


class Specification:
    def __init__(self) -> None:
        self.contracts: dict[str, Contract] = {}  #: by the function's key in `Program.functions`
        self.of_clients: dict[str, list[Clause]] = {}  #: the contracts that have only `requires client`
        self.loops: dict[Mark, Loop] = {}
        self.assertions: dict[Mark, list[Clause]] = {}
        self.callees: dict[Mark, list[str]] = {}  #: the functions that each `calls` lists
        self.targets: dict[Call, list[str]] = {}  #: what those allow a call through a pointer to reach
        self.definitions: list[Definition] = []
        self.lemmas: list[Lemma] = []  #: lemmas and axioms, in the order of the source
        self.type_invariants: list[Definition] = []  #: predicates of one pointer to the struct
        self.unread: list[Clause] = []  #: invariants of the whole program that are not modelled

    def axioms_about(self, definition: Definition) -> list[Term]:
        axioms = [lemma.clause.term for lemma in self.lemmas if lemma.clause.keyword == "axiom"]
        return [axiom for axiom in axioms if definition in definitions_in([axiom])]

    def invariants_of(self, function: Function) -> list[Clause]:
        """The type invariants of a public function's parameters. They read the same at entry and at exit."""
        return [
            Clause("type invariant", rule.name, term, rule.position, f"{rule.name}({parameter.name})")
            for parameter in (function.parameters if function.is_public else [])
            for rule in self.type_invariants
            if parameter.type.target is rule.parameters[0].type.target
            for term in [Apply(rule, [CURRENT], [At(Local(parameter), "Pre")])]
        ] + (self.unread if function.name in self.contracts else [])

    def clauses_at(self, mark: Mark) -> list[Clause]:
        """Its assertions, and the invariants of its loop."""
        return self.assertions.get(mark, []) + (self.loops[mark].invariants if mark in self.loops else [])

    def uses_shapes(self, function: Function) -> bool:
        """Whether its contract, with the type invariants that apply, is for the shape engines."""
        contract = self.contracts.get(function.name)
        clauses = (contract.clauses() if contract else []) + self.invariants_of(function)
        return mentions_shape([clause.term for clause in clauses])


def parameter_names(function: Function) -> list[str]:
    """One that lives in memory arrives in an unnamed register, which follows its variable."""
    before = [function.registers[max(parameter.index - 1, 0)] for parameter in function.parameters]
    pairs = zip(function.parameters, before, strict=True)
    return [parameter.name or variable.name * variable.in_memory for parameter, variable in pairs]


def struct_parameters(function: Function) -> list[Register]:
    """The parameters that are the address of a struct passed by value. Each follows the callee's copy."""
    return [
        parameter
        for parameter in function.parameters
        for copy in function.registers[parameter.index - 1 : parameter.index]
        if not parameter.name and copy.in_memory and copy.type is parameter.type
    ]
