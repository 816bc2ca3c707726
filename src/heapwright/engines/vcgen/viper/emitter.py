"""Writes one member's guarded commands.

A condition inside an assertion or expression is a guard on what is emitted, not a branch. Under a binder
no command can stand: a new symbol is then a Skolem function of the bound variables, and facts are
collected to be quantified over them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from heapwright.budget import Budget
from heapwright.deductive.counterexamples import Binding
from heapwright.deductive.errors import Site
from heapwright.deductive.symbols import symbol
from heapwright.deductive.triggers import is_pattern
from heapwright.engines.vcgen.commands import Block, Procedure
from heapwright.engines.vcgen.viper.signature import Resource, Signature
from heapwright.forms.viper import Expr, Stmt, Type, Variable
from heapwright.smt import terms
from heapwright.smt.terms import TRUE, Binders, call, conjunction, implication

_SHORT = 200


class Held(Protocol):
    """What a counterexample reads of a state."""

    @property
    def masks(self) -> dict[Resource, str]: ...

    def amount(self, resource: Resource, args: Sequence[str]) -> str: ...

    def value(self, resource: Resource, args: Sequence[str]) -> str: ...


class Scene(NamedTuple):
    """The member's own variables and state, as they were when a statement or clause began."""

    values: dict[str, str]
    types: dict[str, Type]
    state: Held
    witnesses: tuple[Binding, ...] = ()  #: for the quantifiers around an obligation


class Obligation(NamedTuple):
    site: Site
    reason: str
    subject: Expr
    gates: tuple[str, ...]  #: Boolean constants that are false once this has failed
    refute: Stmt | None  #: the statement that wants this to fail
    scene: Scene | None
    block: Block


class Frame:
    """The scope of some bound variables."""

    def __init__(self, binders: Binders) -> None:
        self.binders = binders
        self.names = [name for name, _ in binders]
        self.premise = TRUE  #: under which the facts from now on hold
        self.witness = ""  #: a Skolem value for the variable, once one is needed
        self.facts: dict[str, None] = {}
        self.calls: list[str] = []  #: the function applications that the facts speak of

    def binds(self, text: str) -> bool:
        return any(name in text for name in self.names)

    def covering_calls(self) -> list[str]:
        """One pattern that has a call for each variable, if there is one."""
        calls = [call for call in self.calls if is_pattern([call], [])]
        group = dict.fromkeys(next((call for call in calls if name in call), "") for name in self.names)
        return [" ".join(group)] if is_pattern(list(group), self.names) else []


class Emitter:
    """For a function's axioms there is no procedure; the meanings of new symbols go to `definitions`."""

    def __init__(self, signature: Signature, budget: Budget, prefix: str, for_axioms: bool = False) -> None:
        self.signature = signature
        self.budget = budget
        self.procedure: Procedure[Obligation] = Procedure()
        self.definitions: list[str] | None = [] if for_axioms else None
        self.frames: list[Frame] = []
        self.guard = TRUE
        self.muted = False  #: while a trigger or a wand's hole is translated, which need not be well-defined
        self.inspects_amounts = False  #: whether the member uses `perm` or `forperm`
        self.allocates = False  #: whether it uses `new`
        self.refute: Stmt | None = None
        self.scene: Scene | None = None
        #: By the block that begins it, each arm of a branch: the test, its term, and the value that it needs.
        self.arms: dict[Block, tuple[Expr, str, str]] = {}
        self.instances: dict[Resource, dict[tuple[str, ...], None]] = {}  #: those that the member names
        self.dispensable: set[str] = set()  #: variables whose values hold no trigger
        self._gates: tuple[str, ...] = ()
        self._prefix = symbol(prefix)
        self._count = 0
        self._known: set[str] = set()  #: facts on every path to here
        self._names: dict[str, str] = {}
        self.quantifier = terms.Quantifiers()

    def _symbol(self, hint: str) -> str:
        self._count += 1
        return f"{hint}.{self._count}"

    def binder(self, hint: str, sort: str) -> tuple[str, str]:
        """Its name is no part of any other symbol."""
        return self._symbol(hint) + "%", sort

    def binders(self, variables: Sequence[Variable]) -> Binders:
        return [self.binder("x", self.signature.theory.sort(variable.type)) for variable in variables]

    def bound_in(self, text: str | None) -> Binders:
        return [b for frame in self.frames for b in frame.binders if text is None or b[0] in text]

    def function(self, hint: str, sort: str, parameters: Binders) -> str:
        """A new function, applied to the parameters."""
        name = self._symbol(f"{hint}%{self._prefix}")
        self.signature.library.function(name, [sort for _, sort in parameters], sort)
        return call(name, *(name for name, _ in parameters))

    def variable(self, hint: str, sort: str) -> str:
        name = self._symbol(hint)
        self.procedure.declare(name, sort)
        return name

    def fresh(self, hint: str, sort: str, depends_on: str | None = None) -> str:
        """Any value. It may depend on all bound variables, or on those in the text `depends_on`."""
        bound = self.bound_in(depends_on)
        if bound or self.definitions is not None:
            return self.function(hint, sort, bound)
        name = self.variable(hint, sort)
        self.procedure.havoc(name)
        return f"{{{name}}}"

    def arbitrary(self, variables: Sequence[Variable]) -> dict[str, str]:
        sort = self.signature.theory.sort
        return {v.name: self.fresh("v", sort(v.type)) for v in variables}

    def witnesses(self, variables: Sequence[Variable]) -> dict[str, str]:
        """Any values for a quantifier's variables, which a counterexample shows. Use it `aside`."""
        values = self.arbitrary(variables)
        if self.scene is not None:
            shown = [(variable.name, values[variable.name], variable.type) for variable in variables]
            self.scene = self.scene._replace(witnesses=(*self.scene.witnesses, *shown))
        return values

    def define(self, binders: Binders, law: str, *patterns: str, weight: int = 0) -> None:
        """States a law that only gives meaning to new symbols, and so needs no guard.

        The weight is what an instance counts towards the limit on chains of instances.
        """
        if law == TRUE:
            return
        binders = [*self.bound_in(law), *binders]
        names = [name for name, _ in binders]
        usable = [pattern for pattern in patterns if is_pattern([pattern], names)]
        law = terms.forall(binders, law, *usable)
        law = f"{law[:-2]} :weight {weight}))" if binders and usable else law
        if self.definitions is None:
            self.procedure.assume(law)
        else:
            self.definitions.append(law)

    def name(self, term: str, sort: str) -> str:
        """A name for the term. It also shows the term to the solver, where it may be a trigger."""
        if term[0] != "(" or terms.number(term) is not None:
            return term
        if term not in self._names:
            if self.definitions is None and not self.bound_in(term):
                variable = self.variable("t", sort)
                self.procedure.assign(variable, term)
                self._names[term] = f"{{{variable}}}"
            else:
                name = self._names[term] = self.fresh("t", sort, term)
                self.define((), f"(= {name} {term})", name)
        return self._names[term]

    def shorten(self, term: str, sort: str) -> str:
        """For a value that will be used many times. Under a binder, a name would hide it from triggers."""
        return self.name(term, sort) if len(term) > _SHORT * (10 if self.bound_in(term) else 1) else term

    def is_unconditional(self) -> bool:
        """Whether what is assumed now holds on the whole path."""
        return self.guard == TRUE and not self.frames and not self.muted

    def knows(self, fact: str) -> bool:
        return implication(self.guard, fact) in self._known

    def assume(self, fact: str) -> None:
        self.assume_regardless(implication(self.guard, fact))

    def assume_regardless(self, fact: str) -> None:
        """Ignores the guard."""
        if fact == TRUE or self.muted:
            return
        if self.frames:
            self.frames[-1].facts[implication(self.frames[-1].premise, fact)] = None
        elif fact not in self._known:
            self._known.add(fact)
            self.procedure.assume(fact)

    def check(self, goal: str, site: Site | None, reason: str, subject: Expr, keep: bool = True) -> None:
        """An obligation, unless there is no `site`. With `keep`, what follows assumes it."""
        goal = implication(self.guard, goal)
        if site is not None and goal != TRUE and goal not in self._known:
            assert not self.frames
            gates = () if self.refute else self._gates
            obligation = Obligation(
                site, reason, subject, gates, self.refute, self.scene, self.procedure.current
            )
            self.procedure.check(goal, obligation, goal if keep else TRUE)
            self._known.add(goal if keep else TRUE)

    def start(self, predecessors: list[Block]) -> None:
        self.procedure.start(predecessors)
        self._known, self._names = set(), {}

    @contextmanager
    def under(self, condition: str) -> Iterator[None]:
        outer = self.guard
        self.guard = self.shorten(conjunction((outer, condition)), "Bool")
        yield
        self.guard = outer

    @contextmanager
    def silenced(self) -> Iterator[None]:
        before, self.muted, self.guard = (self.muted, self.guard), True, TRUE
        yield
        self.muted, self.guard = before

    @contextmanager
    def aside(self) -> Iterator[None]:
        """A branch that ends after its checks, so that nothing later knows what it assumed."""
        fork, known, names = self.procedure.current, set(self._known), dict(self._names)
        scene = self.scene
        self.procedure.start([fork])
        yield
        self.procedure.start([fork])
        self._known, self._names, self.scene = known, names, scene

    @contextmanager
    def gate(self) -> Iterator[str]:
        """A constant that is false if a check in here fails. Assuming it hides the echoes of that error."""
        self._gates += (self.function("gate", "Bool", ()),)
        yield self._gates[-1]
        self._gates = self._gates[:-1]

    @contextmanager
    def binding(self, binders: Binders) -> Iterator[Frame]:
        self.frames.append(Frame(binders))
        yield self.frames[-1]
        self.frames.pop()

    def generalise(self, frame: Frame, patterns: list[str]) -> None:
        """Assumes what a finished frame collected, for all values of its variables."""
        for fact in frame.facts:
            if not frame.binds(fact):
                self.assume_regardless(fact)
        if self.frames:
            self.frames[-1].calls += [call for call in frame.calls if not frame.binds(call)]
        calls = [call for call in frame.calls if is_pattern([call], frame.names)]
        if not calls and self.definitions is not None:  # The solver picks the witnesses of a function's body.
            calls = frame.covering_calls()
        general = conjunction(filter(frame.binds, frame.facts))
        self.assume_regardless(self.quantifier("forall", frame.binders, general, patterns + calls))
