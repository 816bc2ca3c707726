"""Tells the solver of each function that a text uses, and what is known of it.

No definition can make the theory inconsistent. A recursive one is only asserted where a measure
decreases, or if it has a fixed point for another reason; an inductive one must be positive.
"""

from __future__ import annotations

import re

from heapwright.budget import Budget
from heapwright.engines.vcgen.c import arithmetic, memory, terms, triggers
from heapwright.engines.vcgen.c.memory import BLOCKS, EXTENTS
from heapwright.engines.vcgen.c.recursion import Call, Measure, arguments_of, calls_in, is_chain, measures_for
from heapwright.engines.vcgen.c.terms import SORTS, Smt, conjoin, implies
from heapwright.engines.vcgen.c.theory import OPEN, Equation, Statement, Symbol, Theory, scope_of, sides
from heapwright.engines.vcgen.c.triggers import HEAVY, LIGHT, USUAL, covers, show, show_triggered
from heapwright.forms import logic
from heapwright.forms.logic import TRUTH
from heapwright.result import GaveUp
from heapwright.smt.solver import Solver

_FUNCTION = re.compile(r"(?:user|read|open)\.[\w.]+|(?<=\()(?:product|power|both|apart|candidate)(?= )")
_MEASURE_WORK = 200_000


class Background:
    """The outermost scope of a solver."""

    def __init__(self, theory: Theory, budget: Budget, may_allocate: bool = False) -> None:
        self.theory = theory
        self.solver = Solver()
        self.measures: dict[Smt, Measure] = {}  #: of each recursive function, by name
        self.undefined: list[logic.Definition] = []  #: recursive ones of which nothing is asserted
        self.may_allocate = may_allocate
        self._budget = budget
        self._declared: set[str] = set()
        self._recursions: dict[logic.Definition, tuple[Measure | None, bool]] = {}
        self._tried: set[str] = set()
        self._is_trying_values = False
        self.solver.send(memory.DECLARATIONS)

    def provide(self, text: str) -> None:
        """Must be called before the text is sent, and outside every scope."""
        symbols = self._declare(text)
        self._is_trying_values |= f"(({triggers.CANDIDATE} ?" in text
        if self._is_trying_values:
            self._try_values()
        for symbol in symbols:
            for axiom in self._axioms(symbol):
                self.provide(axiom)
                self.solver.send(f"(assert {axiom})")

    def _try_values(self) -> None:
        """A variable that has no trigger, such as one over values, is tried at each value that is read."""
        for read in sorted(name for name in self._declared - self._tried if name.startswith("read.")):
            self._tried.add(read)
            cell = (read, "?H", "?ib", "?ii")
            axiom = show_triggered(cell[1:], (triggers.CANDIDATE, cell), [(cell,)], LIGHT)
            self.solver.send(f"(assert {axiom})")

    @property
    def reads_memory(self) -> bool:
        return any(name.startswith("read.") for name in self._declared)

    def _declare(self, text: str) -> list[Symbol]:
        """Declares what is new, with all that its definition uses, and gives the users' functions."""
        found = []
        for name in dict.fromkeys(_FUNCTION.findall(text)):
            if name in self._declared:
                continue
            symbol = self.theory.symbols.get(name.removesuffix(".rank").removesuffix(".last"))
            if name.startswith(OPEN):
                self._declared.add(name)
                self.solver.send(f"(declare-const {name} Int)")
                continue
            if symbol is None:
                self._declared.add(name)
                known = {**arithmetic.FUNCTIONS, triggers.CANDIDATE: triggers.DECLARATIONS}
                self.solver.send(known.get(name) or memory.declaration_of(name.removeprefix("read.")))
                continue
            equation = self.theory.equation(symbol)
            sorts = " ".join(SORTS[str(variable)[1]] for variable in equation.variables)
            result = "Bool" if symbol.definition.type is TRUTH else "Int"
            for each, sort in (
                *((each, result) for each in symbol.names),
                (f"{symbol.names[0]}.rank", "Int"),
            ):
                self._declared.add(each)
                self.solver.send(f"(declare-fun {each} ({sorts}) {sort})")
            for each in symbol.names:
                self._declared.add(f"{each}.last")
                self.solver.send(f"(declare-fun {each}.last (Int) Bool)")
            heads = (f"({atom} " for body in equation.bodies for atom in terms.atoms(body))
            found += [*self._declare("".join(heads)), symbol]
        return found

    def _axioms(self, symbol: Symbol) -> list[str]:
        definition = symbol.definition
        variables, uses, bodies = equation = self.theory.equation(symbol)
        patterns: list[triggers.Pattern] = [(use,) for use in uses]
        if definition.kind == "inductive":
            return self._inductive(symbol, equation)
        if definition.body is None or definition.is_axiomatised:
            in_range = memory.in_range(uses[0], definition.type)
            return [show_triggered(variables, in_range, patterns, LIGHT), *self._frame(symbol)]
        is_recursive = definition in logic.definitions_in([definition.body])
        domain = self._domain(symbol) if is_recursive else terms.TRUE
        same = terms.equivalent if definition.type is TRUTH else terms.equal
        body = implies(domain, conjoin(map(same, uses, bodies)))
        axioms = [show_triggered(variables, body, patterns, HEAVY if is_recursive else LIGHT)]
        if is_recursive and isinstance(uses[0], tuple) and str(variables[-1])[1] == "i":
            axioms.append(show_triggered(variables, triggers.mark_of(uses[0]), patterns, LIGHT))
        return axioms

    def _frame(self, symbol: Symbol) -> list[str]:
        """A function with a `reads` clause has the same value in two states that agree on those cells."""
        theory, definition = self.theory, symbol.definition
        if not definition.reads or len(definition.labels) > 1:
            return []
        heaps, states = theory.bound_states(2)
        names, bound, _ = theory.bind(definition.parameters)
        values = list(bound.values())
        regions = theory.regions_of(definition.reads, scope_of(definition, states[:1], values))
        agree = []
        for heap in symbol.heaps:
            place, variables, cells = theory.any_cell(heap, states)
            inside = terms.disjoin(region.holds(place) for region in regions)
            agree.append(terms.forall(variables, implies(inside, terms.equal(*cells))))
        before, after = (theory.uses(symbol, [state], values) for state in states)
        body = implies(conjoin(agree), conjoin(map(terms.equal, before, after)))
        return [show_triggered((*heaps, *names), body, [(before[0], after[0])], USUAL)]

    def _domain(self, symbol: Symbol) -> Smt:
        """The arguments for which a recursive definition surely has a solution."""
        definition = symbol.definition
        reached = logic.definitions_in(logic.defining_terms(definition))
        cycle = [d for d in reached if definition in logic.definitions_in(logic.defining_terms(d))]
        group = sorted(filter(None, map(self.theory.symbol, cycle)), key=lambda member: member.names)
        if group[0].definition not in self._recursions:
            self._recursions[group[0].definition] = self._recursion(group)
        measure, is_solvable = self._recursions[group[0].definition]
        if measure is not None:
            self.measures[symbol.names[0]] = measure
            return (
                terms.TRUE
                if is_solvable
                else terms.at_most(0, measure.of(self.theory.equation(symbol).uses[0]))
            )
        if not is_solvable:
            self.undefined.append(definition)
        return terms.TRUE if is_solvable else terms.FALSE

    def _recursion(self, group: list[Symbol]) -> tuple[Measure | None, bool]:
        """A measure that falls in each call unless negative, and whether it is defined everywhere."""
        if not all(member.definition.body for member in group):
            return None, False
        names = {name for member in group for name in member.names}
        equations = [self.theory.equation(member) for member in group]
        calls = [(e, call) for e in equations for body in e.bodies for call in calls_in(body, names, [], 1)]
        has_fixed_point = all(call.polarity == 1 for _, call in calls)
        has_fixed_point = has_fixed_point or (len(names) == 1 and is_chain(equations[0], names))
        for is_total in (True, False):
            for measure in measures_for(equations):
                if all(self._decreases(measure, e.uses[0], call, is_total) for e, call in calls):
                    return measure, is_total or has_fixed_point
        return None, has_fixed_point

    def _decreases(self, measure: Measure, use: Smt, call: Call, is_total: bool) -> bool:
        before, after = measure.of(use), measure.of(call.term)
        change = terms.subtract(after, before)
        if isinstance(change, int) and change >= 0:
            return False
        bounded = terms.at_most(0, before)
        falls = terms.descends(before, after)
        claim = implies(conjoin([*call.guards, terms.TRUE if is_total else bounded]), falls)
        return self._is_valid(claim)

    def _is_valid(self, claim: Smt) -> bool:
        self._budget.spend()
        text = show(terms.forall(terms.free_variables(claim), claim), False)
        self._declare(text)
        self.solver.send(f"(push)(assert (not {text}))")
        answer = self.solver.check(_MEASURE_WORK)
        self.solver.send("(pop)")
        return answer == "unsat"

    def _inductive(self, symbol: Symbol, equation: Equation) -> list[str]:
        """The cases, and their inversion. `rank` is the height of a derivation, for proofs by induction."""
        [name], [use] = symbol.names, equation.uses
        axioms, ways = [], []
        for case in symbol.definition.cases:
            statement = self.theory.statement(case)
            premises, conclusion = sides(statement.body)
            others = [d for d in logic.definitions_in([case.clause.term]) if d is not symbol.definition]
            if (
                (conclusion[0] if isinstance(conclusion, tuple) else conclusion) != name
                or any(call.polarity != 1 for call in calls_in(conjoin(premises), {name}, [], 1))
                or any(next(calls_in(part, {name}, [], 0), None) for part in arguments_of(conclusion))
                or symbol.definition
                in logic.definitions_in([t for d in others for t in logic.defining_terms(d)])
            ):
                problem = "a case must conclude its predicate, and use it only as a premise"
                raise GaveUp(problem, case.clause.position)
            axioms.append(show_statement(statement))
            direct = [premise for premise in premises if isinstance(premise, tuple) and premise[0] == name]
            lower = [terms.less(rank(premise), rank(use)) for premise in direct]
            same = map(terms.equal, equation.variables, arguments_of(conclusion))
            ways.append(terms.exists(statement.variables, conjoin([*same, *premises, *lower])))
        inversion = implies(use, conjoin([terms.at_most(0, rank(use)), terms.disjoin(ways)]))
        axioms.append(show_triggered(equation.variables, inversion, [(use,)], HEAVY))
        return axioms + (self._growth(symbol, equation) if self.may_allocate else [])

    def _growth(self, symbol: Symbol, equation: Equation) -> list[str]:
        """A predicate that reads only what it calls valid stays true while the live blocks stay as they are.

        That is shown by induction on its derivation, case by case.
        """
        count, [name], [use] = len(symbol.heaps), symbol.names, equation.uses
        if EXTENTS not in symbol.heaps or len(symbol.definition.labels) > 1:
            return []
        later = [self.theory.fresh(str(variable)[1]) for variable in equation.variables[:count]]

        def moved(term: Smt, earlier: tuple[Smt, ...]) -> Smt:
            return terms.substitute(term, dict(zip(earlier, later, strict=False)))

        def extends(earlier: tuple[Smt, ...]) -> Smt:
            states = [dict(zip(symbol.heaps, each, strict=False)).__getitem__ for each in (earlier, later)]
            claims = []
            for heap in symbol.heaps:
                place, variables, cells = self.theory.any_cell(
                    BLOCKS if heap == EXTENTS else heap, states if heap != EXTENTS else []
                )
                sizes = [memory.extent(state, place.block) for state in states]
                claims.append(
                    terms.forall(variables, implies(terms.less(0, sizes[0]), terms.equal(*(cells or sizes))))
                )
            return conjoin(claims)

        for case in symbol.definition.cases:
            variables, body = self.theory.statement(case)
            premises, conclusion = sides(body)
            earlier, arguments = arguments_of(conclusion)[:count], arguments_of(conclusion)[count:]
            known: list[Smt] = [
                (name, *later, *arguments_of(p)[count:]) for p in premises if terms.head_of(p) == name
            ]
            known += [(triggers.CANDIDATE, each) for each in variables if str(each)[1] == "i"]
            goals = [moved(p, earlier) for p in premises] + [
                terms.equal(a, moved(a, earlier)) for a in arguments
            ]
            uses = [call.term for call in calls_in(conjoin(premises), {name}, [], 1)]
            if any(arguments_of(each)[:count] != earlier for each in uses) or not self._is_valid(
                implies(conjoin([*premises, *known, extends(earlier)]), conjoin(goals))
            ):
                return []
        after = moved(use, equation.variables[:count])
        body = implies(conjoin([use, extends(equation.variables[:count])]), after)
        return [show_triggered((*equation.variables, *later), body, [(use, after)], USUAL)]


def rank(use: Smt) -> Smt:
    return (f"{use[0]}.rank", *use[1:]) if isinstance(use, tuple) else f"{use}.rank"


def show_statement(statement: Statement) -> str:
    """A lemma or an axiom, with triggers.

    It is used eagerly when all its functions are there already, since then it makes no new terms. It is
    also used, though not to a great depth, forwards from its premises and backwards from its conclusion.
    """
    variables, body = statement
    found = triggers.applications(variables, body)
    named = [term for term in found if isinstance(term, tuple) and str(term[0]).startswith("user.")]
    spare = named + [term for term in found if term not in named]
    whole = covers(variables, [tuple(named)], spare) if named else []
    if not whole:
        return show(terms.forall(variables, body))
    partial = [p for p in covers(variables, [(term,) for term in named], spare) if set(p) < set(whole[0])]
    versions = [show_triggered(variables, body, whole, USUAL if len(named) == 1 else LIGHT)]
    versions += [show_triggered(variables, body, partial, HEAVY)] if partial else []
    return f"(and {' '.join(versions)})"
