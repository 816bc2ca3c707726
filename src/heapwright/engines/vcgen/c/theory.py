"""Definitions as SMT functions with axioms, and lemmas as formulas.

A definition is expanded in place unless it is recursive, holds a quantifier, or is a predicate that
some lemma can be triggered by. Any other becomes a function of the heaps that it reads at each label.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from heapwright.engines.vcgen.c import memory, terms
from heapwright.engines.vcgen.c.formulas import Scope, Translator, puns
from heapwright.engines.vcgen.c.memory import EXTENTS, Memory, State, Value
from heapwright.engines.vcgen.c.terms import Smt
from heapwright.forms import logic
from heapwright.forms.logic import TRUTH, Apply, Clause, Definition, Lemma, Term
from heapwright.forms.program import Function
from heapwright.forms.specification import Behavior, Specification
from heapwright.forms.types import POINTER, VOID
from heapwright.result import GaveUp

#: Begins the name of a constant of which nothing is known. It stands for a clause that is not modelled.
OPEN = "open."
_ON_EXTENTS = ("valid", "valid_read", "block_length", "freeable", "allocable")


class Symbol(NamedTuple):
    """A function that gives a pointer has two `names`. It takes `heaps` for each label, then arguments."""

    definition: Definition
    names: list[str]
    heaps: list[str]


class Statement(NamedTuple):
    """A closed formula, with its outer quantifiers taken off."""

    variables: tuple[Smt, ...]
    body: Smt


class Equation(NamedTuple):
    """The uses of a symbol's names on bound variables, and their values if it has a body."""

    variables: tuple[Smt, ...]
    uses: list[Smt]
    bodies: list[Smt]


class Theory(Translator):
    def __init__(self, specification: Specification, model: Memory, expands_all: bool = False) -> None:
        super().__init__(model)
        self.specification = specification
        self._expands_all = expands_all
        self.symbols: dict[str, Symbol] = {}  #: by each name
        #: Those without a body or a `reads` clause, for which `_footprint` has to guess.
        self.guessed: dict[Definition, None] = {}
        self.applied: set[Definition] = set()  #: those that have been used, since a client last reset this
        self.unread: dict[Smt, str] = {}  #: why each `OPEN` constant is there
        self._undefined: dict[Definition, GaveUp | None] = {}  #: what stopped the translation of each body
        self._by_definition: dict[Definition | str, Symbol | None] = {}
        self._statements: dict[Lemma, Statement] = {}
        self._equations: dict[Definition, Equation] = {}

    def apply(self, term: Apply, scope: Scope) -> Value:
        definition = term.definition
        self.applied.add(definition)
        states = [scope.at(label).state for label in term.labels]
        values = [self.value(argument, scope) for argument in term.arguments]
        symbol = self.symbol(definition)
        if symbol is not None:
            self._check_body(symbol)
            return self.memory.assemble(self.uses(symbol, states, values), definition.type)
        assert definition.body is not None
        return self.value(definition.body, scope_of(definition, states, values))

    def _check_body(self, symbol: Symbol) -> None:
        """So that a body which is not modelled costs just the clauses that use it."""
        definition = symbol.definition
        if definition not in self._undefined:
            self._undefined[definition] = None
            try:
                self.equation(symbol)
                for case in definition.cases:
                    if reason := self.why_unread(self.statement(case).body):
                        raise GaveUp(reason)
            except GaveUp as stop:
                self._undefined[definition] = stop
        if stop_ := self._undefined[definition]:
            raise GaveUp(stop_.cause)

    def why_unread(self, term: Smt) -> str:
        return (
            next((self.unread[a] for a in terms.atoms(term) if a in self.unread), "") if self.unread else ""
        )

    def uses(self, symbol: Symbol, states: list[State], values: list[Value]) -> list[Smt]:
        self.memory.used.update(set(symbol.heaps) - {EXTENTS, *memory.FLAGS})
        arguments = [state(heap) for state in states for heap in symbol.heaps]
        for parameter, value in zip(symbol.definition.parameters, values, strict=True):
            arguments += self.memory.flatten(value, parameter.type)
        return [(name, *arguments) if arguments else name for name in symbol.names]

    def symbol(self, definition: Definition) -> Symbol | None:
        # Folds with the same structure have the same name, and are one function.
        key = definition.name if definition.name.startswith("\\") else definition
        if key not in self._by_definition:
            self._by_definition[key] = None if self._is_expanded(definition) else self._declare(definition)
        return self._by_definition[key]

    @cached_property
    def _used_by_lemmas(self) -> set[Definition]:
        return set(logic.definitions_in([lemma.clause.term for lemma in self.specification.lemmas]))

    def _is_expanded(self, definition: Definition) -> bool:
        body = definition.body
        if body is None or definition in logic.definitions_in([body]):
            return False
        if self._expands_all or definition.type is not TRUTH or isinstance(body, Apply):
            return True
        is_quantified = any(isinstance(term, logic.Quantifier) for term in logic.subterms(body))
        return not is_quantified and definition not in self._used_by_lemmas

    def _declare(self, definition: Definition) -> Symbol:
        if any(parameter.type.kind == logic.SET for parameter in definition.parameters):
            raise GaveUp("a set as an argument is not modelled", definition.position)
        stem = "".join(c for c in definition.name.split()[0] if c.isascii() and c.isalnum())
        name = f"user.{stem}.{len(self.symbols)}"
        names = [f"{name}.block", f"{name}.offset"] if definition.type.kind == POINTER else [name]
        symbol = Symbol(definition, names, self._footprint(definition))
        self.symbols.update(dict.fromkeys(names, symbol))
        return symbol

    def _footprint(self, definition: Definition) -> list[str]:
        """One with no body reads its `reads` clause, or else what its axioms and its pointers can.

        If that gives no hint either, it reads all memory.
        """
        heaps: set[str] = set()
        seen = [definition]
        for current in seen:
            roots = logic.defining_terms(current) or current.reads
            if roots is None:
                roots = self.specification.axioms_about(current)
                if may_read_memory(current) and not any(map(_reads_memory, logic.parts_of(roots))):
                    heaps.update((*memory.HEAPS, EXTENTS))
                else:
                    self.guessed[current] = None
                targets = [parameter.type.target for parameter in current.parameters]
                heaps.update(heap for target in targets if target for heap in memory.heaps_of(target))
            for term in (term for root in roots for term in logic.subterms(root)):
                if isinstance(term, logic.Read):
                    is_set = term.type.kind == logic.SET
                    heaps |= memory.heaps_of(term.type.target if is_set and term.type.target else term.type)
                elif isinstance(term, logic.Operation) and term.operator in _ON_EXTENTS:
                    heaps.add(EXTENTS)
                elif isinstance(term, logic.Operation) and term.operator == "initialized":
                    heaps |= flags_read([term])
                elif isinstance(term, Apply) and term.definition not in seen:
                    seen.append(term.definition)
        return sorted(heaps)

    def bound_states(self, count: int) -> tuple[list[Smt], list[State]]:
        """States whose heaps are bound variables. The list of those grows as the states are read."""
        names: list[Smt] = []

        def state() -> State:
            heaps: dict[str, Smt] = {}

            def heap(name: str) -> Smt:
                if name not in heaps:
                    heaps[name] = self.fresh("E" if name == EXTENTS else "H")
                    names.append(heaps[name])
                return heaps[name]

            return heap

        return names, [state() for _ in range(count)]

    def formula(self, clause: Clause, scope: Scope) -> Smt:
        """One that is not modelled may have any value, so it is never proved, and nothing follows from it."""
        try:
            return self.term(clause.term, scope)
        except GaveUp as stop:
            return self._open(clause, stop.cause)

    def _open(self, clause: Clause, reason: str) -> Smt:
        name = f"{OPEN}{len(self.unread)}"
        self.unread[name] = f"{clause.position}: {reason}"
        return ("=", name, 1) if clause.term.type is TRUTH else name

    def guard(self, behavior: Behavior, scope: Scope) -> Smt:
        return terms.conjoin(self.formula(clause, scope.at("Pre")) for clause in behavior.assumes)

    def guarded(self, function: Function, kind: str, scope: Scope) -> list[tuple[Clause, Smt]]:
        """Each of its `requires`, `ensures` or `exits`, under the `assumes` of its behavior."""
        contract = self.specification.contracts.get(function.name)
        invariants = self.specification.invariants_of(function) if kind != "exits" else []
        found = [(clause, self.formula(clause, scope)) for clause in invariants]
        for behavior in contract.behaviors if contract else []:
            clauses: list[Clause] = getattr(behavior, kind)
            guard = self.guard(behavior, scope) if clauses else terms.TRUE
            found += [(clause, terms.implies(guard, self.formula(clause, scope))) for clause in clauses]
        return found

    def in_code(self, function: Function, clause: Clause, scope: Scope) -> Smt:
        """An assertion or a loop invariant, which may be only for some behaviors."""
        contract = self.specification.contracts.get(function.name)
        chosen = [b for b in (contract.behaviors if contract else []) if b.name in clause.behaviors]
        guard = terms.disjoin(self.guard(behavior, scope) for behavior in chosen) if chosen else terms.TRUE
        return terms.implies(guard, self.formula(clause, scope))

    def equation(self, symbol: Symbol) -> Equation:
        if symbol.definition not in self._equations:
            self._equations[symbol.definition] = self._translated(symbol)
        return self._equations[symbol.definition]

    def _translated(self, symbol: Symbol) -> Equation:
        definition = symbol.definition
        _, states = self.bound_states(len(definition.labels))
        heaps = [state(heap) for state in states for heap in symbol.heaps]
        names, bound, _ = self.bind(definition.parameters)
        values, bodies = list(bound.values()), []
        if definition.body is not None:
            try:
                value = self.value(definition.body, scope_of(definition, states, values))
            except GaveUp as stop:
                raise GaveUp(stop.cause, definition.position) from None
            bodies = self.memory.flatten(value, definition.type)
        return Equation((*heaps, *names), self.uses(symbol, states, values), bodies)

    def unfolded(self, use: Smt) -> Smt | None:
        """The body of a predicate that is not recursive, for these arguments."""
        if not isinstance(use, tuple) or (symbol := self.symbols.get(str(use[0]))) is None:
            return None
        body = symbol.definition.body
        if body is None or symbol.definition in logic.definitions_in([body]):
            return None
        # Translated anew, so that its quantifiers bind variables that nothing else does.
        variables, _, [formula] = self._translated(symbol)
        return terms.substitute(formula, dict(zip(variables, use[1:], strict=True)))

    def statement(self, lemma: Lemma) -> Statement:
        if lemma not in self._statements:
            names, states = self.bound_states(len(lemma.labels))
            formula = self.formula(
                lemma.clause, Scope(states[0], dict(zip(lemma.labels, states, strict=True)), {})
            )
            casts = [part for part in puns([lemma.clause.term]) if not _is_from_void(part)]
            if casts:  # Its heaps are unrelated, as those of no real state are.
                formula = self._open(
                    lemma.clause, "a lemma or an axiom that reads memory as two types is not modelled"
                )
            self._statements[lemma] = prenex(tuple(names), formula)
        return self._statements[lemma]


def may_read_memory(definition: Definition) -> bool:
    """Whether its head says so, by a label or a pointer."""
    return definition.labels != ["Here"] or any(each.type.kind == POINTER for each in definition.parameters)


def _reads_memory(term: Term) -> bool:
    if isinstance(term, Apply):
        return bool(term.definition.reads)
    return isinstance(term, logic.Read) or (
        isinstance(term, logic.Operation) and term.operator in (*_ON_EXTENTS, "initialized")
    )


def _is_from_void(cast: Term) -> bool:
    target = cast.parts()[0].type.target
    return isinstance(cast, logic.Operation) and target is not None and target.kind == VOID


def flags_read(roots: list[Term]) -> set[str]:
    """The heaps that their uses of `\\initialized` read."""
    tests = (
        t for t in logic.parts_of(roots) if isinstance(t, logic.Operation) and t.operator == "initialized"
    )
    types = (test.operands[0].type for test in tests)
    targets = ((type.target if type.kind == logic.SET and type.target else type).target for type in types)
    return {heap for target in targets if target for heap in memory.flags_of(target)}


def scope_of(definition: Definition, states: list[State], values: list[Value]) -> Scope:
    labels = dict(zip(definition.labels, states, strict=True))
    return Scope(states[0], labels, dict(zip(definition.parameters, values, strict=True)))


def prenex(variables: tuple[Smt, ...], formula: Smt) -> Statement:
    """Gives a body of the form `premises => conclusion`, with the quantifiers around and between them."""
    premises: list[Smt] = []
    while isinstance(formula, tuple) and formula[0] in ("forall", "=>"):
        if formula[0] == "=>":
            premises.append(formula[1])
        variables += terms.quantified(formula)[0]
        formula = formula[2]
    body = terms.implies(terms.conjoin(premises), formula)
    used = set(terms.atoms(body))
    return Statement(tuple(variable for variable in variables if variable in used), body)


def sides(body: Smt) -> tuple[tuple[Smt, ...], Smt]:
    """The premises and the conclusion of a statement's body."""
    if isinstance(body, tuple) and body[0] == "=>":
        return terms.operands(body[1], "and"), body[2]
    return (), body
