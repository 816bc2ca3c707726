"""All that the annotations ask of one function's runs, as plain clauses: no behaviors, no type invariants.

`Clauses` holds the contract of one function. `ProofObligations` adds what its runs meet on their way: the
assertions and loop invariants of each function that it calls, and the preconditions of those calls.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import combinations

from heapwright.forms.commands import Allocate, Bulk, Call, Command, Free, Intrinsic, Mark, Return
from heapwright.forms.expressions import FunctionAddress, Global
from heapwright.forms.flow import call_graph, changeable_globals, expressions_of, reachable_functions
from heapwright.forms.logic import (
    TRUTH,
    Apply,
    At,
    Clause,
    Literal,
    Operation,
    Shape,
    Static,
    Term,
    defining_terms,
    definitions_in,
    subterms,
    why_deductive,
)
from heapwright.forms.program import Function, Program
from heapwright.forms.specification import Behavior, Specification

#: The operations that are known to change no memory that was there.
_READING: tuple[str, ...] = (
    "extent",
    "length",
    "abstract",
    "vague",
    "vague_bytes",
    "pin",
    "terminated",
    "between",
    "text",
)
_READING += ("texts", "readable", "writable", "overlap", "room", "is_object")


def is_shape(term: Term) -> bool:
    if isinstance(term, Apply):
        return term.definition.kind == "shape"
    if isinstance(term, Operation):
        return term.operator == "cell"
    return isinstance(term, Shape) and term.name != "length"


@lru_cache(4096)
def is_spatial(term: Term) -> bool:
    """Whether the term occupies cells, itself or through a predicate."""
    bodies = [body for d in definitions_in([term]) for body in defining_terms(d)]
    return any(is_shape(part) for root in (term, *bodies) for part in subterms(root))


def sharing_clauses(clauses: list[Clause]) -> list[tuple[Clause, Clause]]:
    """The pairs whose shapes have cells of one type, which nothing keeps apart."""
    owners: dict[Clause, set[object]] = {}
    for clause in (clause for clause in clauses if is_spatial(clause.term)):
        roots = [clause.term, *(body for d in definitions_in([clause.term]) for body in defining_terms(d))]
        shapes = [part for root in roots for part in subterms(root) if is_shape(part) and part.parts()]
        owners[clause] = {shape.parts()[0].type.target for shape in shapes}
    return [(one, other) for one, other in combinations(owners, 2) if owners[one] & owners[other]]


def is_false(clause: Clause) -> bool:
    return isinstance(clause.term, Literal) and not clause.term.value


def may_write(command: Bulk | Intrinsic) -> bool:
    return command.operation not in _READING


def keeps_contract(callee: Function) -> str:
    return f"`{callee.name}` has no body, and keeps its contract"


def is_admitted(clause: Clause) -> str:
    return f"{clause.position}: `{clause.text}` is admitted"


def _restated(clause: Clause, term: Term, keyword: str = "") -> Clause:
    twin = Clause(keyword or clause.keyword, clause.name, term, clause.position, clause.text)
    twin.is_checked, twin.is_kept = clause.is_checked, clause.is_kept
    return twin


def _all_of(terms: list[Term]) -> Term:
    return Operation("&&", terms, TRUTH) if len(terms) > 1 else terms[0] if terms else Literal(1, TRUTH)


class Clauses:
    """One function's contract."""

    def __init__(self, specification: Specification, function: Function) -> None:
        self.requires: list[Clause] = []
        self.ensures: list[Clause] = []
        self.temporal: list[Clause] = []
        self.frames: list[tuple[Clause, list[Term]]] = []  #: each `assigns`; its term says when it applies
        self.locations: list[Term] | None = None  #: of the `assigns` that always applies
        self.unchecked: list[Clause] = []  #: those on termination and on `exit`
        self.terminates: Clause | None = None
        self.obstacle = ""  #: why only `vcgen` may use the contract
        for invariant in specification.invariants_of(function):
            self._add_invariant(invariant, function)
        if contract := specification.contracts.get(function.name):
            for behavior in contract.behaviors:
                self._add_behavior(behavior)
            self.ensures += [_restated(clause, At(clause.term, "Pre")) for clause in contract.coverage]
            self.temporal = contract.temporal
            self.terminates = contract.terminates
            self.unchecked += filter(
                None, (contract.decreases, None if self.may_never_end else self.terminates)
            )
            self.locations = contract.default.assigns.locations if contract.default.assigns else None
            self.unchecked += [
                clause for clause in self.ensures if function.code and why_deductive([clause.term])
            ]
            self.ensures = [clause for clause in self.ensures if clause not in self.unchecked]
            terms = self.terms() + ([self.terminates.term] if self.terminates else [])
            self.obstacle = "only vcgen checks ghost functions" if contract.is_ghost else why_deductive(terms)
            if not function.code and self._hides_blocks(contract.behaviors):
                self.obstacle = (
                    f"only vcgen knows what `{function.name}`, which has no body, allocates and frees"
                )

    def _hides_blocks(self, behaviors: list[Behavior]) -> bool:
        """To a shape engine, a missing body frees only without `assigns`, and allocates only its shapes."""
        frees = any(each.frees and each.frees.locations for each in behaviors)
        allocates = any(each.allocates and each.allocates.locations for each in behaviors)
        has_shapes = any(is_spatial(clause.term) for clause in self.ensures)
        return (frees and bool(self.frames)) or (allocates and not has_shapes)

    @property
    def may_never_end(self) -> bool:
        """Whether it says `terminates \\false`, which leaves nothing to check."""
        return self.terminates is not None and is_false(self.terminates)

    def _add_invariant(self, invariant: Clause, function: Function) -> None:
        [subject] = invariant.term.parts()
        is_live = Operation("valid", [subject], TRUTH)
        self.requires.append(_restated(invariant, _all_of([is_live, invariant.term])))
        frees = [
            command
            for command in function.code
            if isinstance(command, Free) and command.pointer is getattr(subject.parts()[0], "register", None)
        ]
        if not frees:
            self.ensures.append(invariant)
        elif _may_return_without(function, frees):
            self.ensures.append(_restated(invariant, Operation("==>", [is_live, invariant.term], TRUTH)))

    def _add_behavior(self, behavior: Behavior) -> None:
        guard = _all_of([clause.term for clause in behavior.assumes])

        def guarded(clause: Clause, condition: Term) -> Clause:
            if not behavior.assumes:
                return clause
            return _restated(clause, Operation("==>", [condition, clause.term], TRUTH))

        self.requires += [guarded(clause, guard) for clause in behavior.requires]
        self.ensures += [guarded(clause, At(guard, "Pre")) for clause in behavior.ensures]
        self.unchecked += behavior.exits
        for keyword, blocks in (("allocates", behavior.allocates), ("frees", behavior.frees)):
            if blocks:
                self.unchecked.append(Clause(keyword, behavior.name, guard, blocks.position, ""))
        if frame := behavior.assigns:
            self.frames.append((Clause("assigns", behavior.name, guard, frame.position, ""), frame.locations))

    def terms(self) -> list[Term]:
        clauses = self.requires + self.ensures + self.temporal
        return [clause.term for clause in clauses] + [term for _, terms in self.frames for term in terms]


def _may_return_without(function: Function, avoided: list[Free]) -> bool:
    reached = [0]
    for index in reached:
        if function.code[index] not in avoided:
            reached += [after for after in function.code[index].successors() if after not in reached]
    return any(isinstance(function.code[index], Return) for index in reached)


@lru_cache(1)
def _survey(program: Program) -> tuple[dict[str, set[str]], set[Global]]:
    return call_graph(program), changeable_globals(list(program.functions.values()))


class ProofObligations:
    """The clauses that apply to runs of `function`, in it and in all that it calls."""

    def __init__(self, program: Program, specification: Specification, function: Function) -> None:
        self.program = program
        self.function = function
        self.own = Clauses(specification, function)
        self.has_contract = function.name in specification.contracts or bool(self.own.requires)
        self.own.requires = [clause for clause in self.own.requires if clause.is_kept]
        #: ACSL leaves a term that has no meaning open. Only a shape contract counts it as false.
        self.is_strict = specification.uses_shapes(function) or not self.has_contract
        self.lemmas = [lemma.clause for lemma in specification.lemmas if is_spatial(lemma.clause.term)]
        self.callees: dict[Function, Clauses] = {}  #: those with a contract
        self.holders: dict[Mark, Function] = {}
        self.assertions: dict[Mark, list[Clause]] = {}  #: loop invariants too
        self.preconditions: dict[tuple[Call, Function], Clause] = {}
        self.unchecked = list(self.own.unchecked)
        #: The functions whose dead variables a clause may read.
        self.observed = [function] if self.own.temporal else []
        reached = reachable_functions(_survey(program)[0], function.name)
        self.is_recursive = function.name in reached
        is_entry = function.name == program.entry
        if is_entry:
            reached |= reachable_functions(_survey(program)[0], program.initialiser.name)
        functions = [each for name, each in program.functions.items() if name in reached or each is function]
        if is_entry:
            functions.append(program.initialiser)
        self.functions = functions  #: it, and all that it calls
        for each in functions:
            if each.name in reached and each.annotations:
                self.callees[each] = Clauses(specification, each)
        #: Why no engine but `vcgen` may run it.
        self.obstacle = next(filter(None, (c.obstacle for c in (self.own, *self.callees.values()))), "")
        self.obstacle = self.obstacle or why_deductive([clause.term for clause in self.own.requires])
        for each in functions:
            for command in each.code:
                self._add(program.functions, specification, each, command)
        #: Of the globals in use, those that an annotation mentions or that code does more with than read.
        self.changing: list[Global] = []
        self.fixed: list[Global] = []
        self._sort_globals(program, functions)
        #: Those that hold any value at entry. `main` starts with their initial values.
        self.inputs = self.changing if self.has_contract and not is_entry else []
        self.names: dict[Clause, str] = {}  #: of every clause that is reported
        for clause in self.checked() + self.unchecked:
            name = f"{clause.keyword} {clause.name or clause.text}".strip()
            name = name if len(name) <= 60 else name[:57] + "..."
            while name in self.names.values():
                name += "'"
            self.names[clause] = name

    def _add(
        self,
        functions: dict[str, Function],
        specification: Specification,
        function: Function,
        command: Command,
    ) -> None:
        if isinstance(command, Mark) and command.annotations:
            clauses = list(specification.assertions.get(command, ()))
            if loop := specification.loops.get(command):
                clauses += loop.invariants
                self.unchecked += filter(None, [loop.variant, loop.progress])
                self.obstacle = self.obstacle or ("only vcgen checks ghost loops" if loop.is_ghost else "")
                if loop.assigns:
                    self.unchecked.append(Clause("loop assigns", "", _all_of([]), loop.assigns.position, ""))
            if names := specification.callees.get(command):
                self.unchecked.append(Clause("calls", "", _all_of([]), command.position, ", ".join(names)))
            beyond = [clause for clause in clauses if clause.behaviors or why_deductive([clause.term])]
            if any(not clause.is_checked for clause in beyond):
                self.obstacle = self.obstacle or "only vcgen can use what is admitted here"
            self.unchecked += beyond
            self.assertions[command] = [clause for clause in clauses if clause not in beyond]
            self.observed.append(function)
            self.holders[command] = function
        elif isinstance(command, Call):
            target = command.callee
            for callee in [functions[target.name]] if isinstance(target, FunctionAddress) else self.callees:
                if contract := self.callees.get(callee):
                    term = _all_of([clause.term for clause in contract.requires if clause.is_checked])
                    name = f"of {callee.name} at line {command.position.line}"
                    self.preconditions[command, callee] = Clause("requires", name, term, command.position, "")

    def _sort_globals(self, program: Program, functions: list[Function]) -> None:
        terms = [term for clauses in (self.own, *self.callees.values()) for term in clauses.terms()]
        terms += [clause.term for clauses in self.assertions.values() for clause in clauses]
        terms += [body for definition in definitions_in(terms) for body in defining_terms(definition)]
        changed: set[object] = {t.variable for term in terms for t in subterms(term) if isinstance(t, Static)}
        used = changed.union(*(expressions_of(command) for each in functions for command in each.code))
        is_open = self.has_contract or any(
            not f.code and c.locations is None for f, c in self.callees.items()
        )
        for variable in (each for each in program.globals if each in used and each.text is None):
            may_change = variable in changed or variable in _survey(program)[1]
            may_change |= is_open and variable.is_external
            may_change &= not variable.is_constant and not variable.is_library_state
            (self.changing if may_change else self.fixed).append(variable)

    def inner(self) -> list[Clause]:
        """Those that are checked before the function returns."""
        assertions = [clause for clauses in self.assertions.values() for clause in clauses]
        return assertions + [
            c for c in self.preconditions.values() if not isinstance(c.term, Literal) or not c.term.value
        ]

    def assumptions(self) -> list[str]:
        missing = [callee for callee in self.callees if not callee.code]
        admitted = [clause for clause in self.own.ensures + self.inner() if not clause.is_checked]
        return [*map(keeps_contract, missing), *map(is_admitted, admitted), *self._freed_cells()]

    def _freed_cells(self) -> list[str]:
        """`\\valid` does not say that a block may be freed."""
        parts = [part for clause in self.own.requires for part in subterms(clause.term)]
        valid = {
            p.operands[0].type.target for p in parts if isinstance(p, Operation) and p.operator == "valid"
        }
        commands = [command for function in self.functions for command in function.code]
        made = {c.target for c in commands if isinstance(c, Allocate)}.difference(
            *(function.parameters for function in self.functions),
            (command.target for command in commands if not isinstance(command, Allocate)),
        )
        freed = {c.pointer.type.target for c in commands if isinstance(c, Free) and c.pointer not in made}
        is_freed = valid and any(type in valid or not (type and type.size) for type in freed)
        return ["each `\\valid` pointer that is freed starts a block on the heap"] if is_freed else []

    def checked(self) -> list[Clause]:
        own = self.own
        clauses = own.ensures + own.temporal + [clause for clause, _ in own.frames] + self.inner()
        return [clause for clause in clauses if clause.is_checked]
