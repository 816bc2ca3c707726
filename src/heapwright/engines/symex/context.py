"""What is known at a point of symbolic execution.

Branches are never forked off: each fact is stored under the path condition that held when it was learnt,
so the facts of both sides of a branch survive the join. Under a binder, a new symbol is a function of
the bound variables, and the facts are collected so that they can be closed over those variables.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from heapwright.budget import Budget
from heapwright.deductive.errors import Site
from heapwright.deductive.triggers import has_logic
from heapwright.engines.symex.prover import Prover
from heapwright.forms.viper import Expr, Variable
from heapwright.result import Finding
from heapwright.smt import terms
from heapwright.smt.library import Axiom, Library
from heapwright.smt.terms import FALSE, TRUE, Binders, call, conjunction, implication, negation

_SHORT = 90


class Path:
    """A conjunction of branch conditions. Equal paths are one object."""

    __slots__ = ("parent", "literal", "term", "depth", "children")

    def __init__(self, parent: Path | None, literal: str, term: str) -> None:
        self.parent = parent or self
        self.literal = literal
        self.term = term
        self.depth: int = parent.depth + 1 if parent else 0
        self.children: dict[str, Path] = {}

    def extends(self, other: Path) -> bool:
        path = self
        while path.depth > other.depth:
            path = path.parent
        return path is other

    def common(self, other: Path) -> Path:
        path = self
        while path is not other:
            path, other = (path.parent, other) if path.depth > other.depth else (other.parent, path)
        return path

    def below(self, ancestor: Path) -> list[str]:
        literals, path = [], self
        while path is not ancestor:
            literals.append(path.literal)
            path = path.parent
        return literals[::-1]


class Frame:
    """A solver scope. `kind` is `scope`, which nothing outlives, or that of a binder: `quantifier`,
    `function` (its parameters) or `package` (the snapshot of a wand's left side)."""

    __slots__ = ("kind", "variables", "facts", "calls", "cache", "known", "carried", "declared", "hypothesis")

    def __init__(self, kind: str, variables: Binders) -> None:
        self.kind = kind
        self.variables = variables
        self.hypothesis = TRUE  #: of a package: that the wand is applied to this left side
        self.facts: list[str] = []
        self.calls: list[str] = []  #: the function applications that `facts` speak of
        self.cache: dict[Hashable, str] = {}
        self.known: dict[str, list[Path]] = {}
        self.declared: tuple[Variable, ...] = ()  #: a quantifier's variables as the program has them
        self.carried: list[tuple[Frame, str]] = []  #: definitions made here for an outer frame

    def binds(self, text: str) -> bool:
        return any(name in text for name, _ in self.variables)


class Context:
    """Without a prover it only builds terms, as for a function's axiom. `prefix` keeps its symbols apart."""

    def __init__(self, library: Library, prover: Prover | None, budget: Budget, prefix: str = "") -> None:
        self.library = library
        self.prover = prover
        self.budget = budget
        self.path = Path(None, TRUE, TRUE)
        self.frames = [Frame("scope", ())]
        self.structure: dict[str, tuple[str, ...]] = {}  #: the operator and operands of some terms
        self.definitions: dict[str, str] = {}  #: the term for which each name stands
        self.by_cases: Counter[Hashable] = Counter()  #: how often each instance was taken by cases
        self.muted = False  #: while a trigger is evaluated, which need not be well-defined
        self.failures: list[tuple[Finding, bool]] = []  #: each with whether the solver gave up
        self.describe: Callable[[Finding], Finding] = lambda finding: finding  #: adds the solver's model
        self._prefix = prefix
        self._count = 0
        self._literals: dict[str, list[Path]] = {}
        self.quantifier = terms.Quantifiers()

    def symbol(self, hint: str) -> str:
        """A new name, which is no part of any other."""
        self._count += 1
        return f"{hint}.{self._prefix}{self._count}!"

    def constant(self, hint: str, sort: str) -> str:
        return self.library.function(self.symbol(hint), (), sort)

    def enter(self, kind: str, variables: Binders = ()) -> Frame:
        self.frames.append(Frame(kind, variables))
        if self.prover:
            self.prover.push()
        return self.frames[-1]

    def leave(self) -> None:
        frame = self.frames.pop()
        if self.prover:
            self.prover.pop()
        for home, fact in frame.carried:
            self._assert_for(home, fact)

    def guard(self) -> str:
        """The path condition, with the hypothesis of each wand that is being packaged."""
        return conjunction([self.path.term, *(frame.hypothesis for frame in self.frames)])

    def home(self, text: str) -> Frame:
        """The outermost frame in which a symbol that is defined by `text` can live."""
        return next(frame for frame in reversed(self.frames) if frame.kind == "scope" or frame.binds(text))

    def is_quantified(self, text: str) -> bool:
        return any(frame.kind == "quantifier" and frame.binds(text) for frame in self.frames)

    def function(
        self, hint: str, arguments: Sequence[str], sort: str, home: Frame | None = None
    ) -> list[str]:
        """A new function: its name, and the bound variables that come before its own arguments."""
        frames = self.frames[: self.frames.index(home) + 1] if home else self.frames
        bound = [variable for frame in frames for variable in frame.variables]
        name = self.library.function(self.symbol(hint), [*(sort for _, sort in bound), *arguments], sort)
        return [name, *(variable for variable, _ in bound)]

    def fresh(self, hint: str, sort: str, home: Frame | None = None) -> str:
        return call(*self.function(hint, (), sort, home))

    def define(self, home: Frame, fact: str) -> None:
        """States a fact that only gives meaning to new symbols, and so holds on every path."""
        if fact != TRUE:
            self._assert_for(home, fact)
            if home.variables:
                home.facts.append(fact)

    def _assert_for(self, home: Frame, fact: str) -> None:
        if self.prover:
            self.prover.add(fact)
        if home is not self.frames[-1]:
            self.frames[-1].carried.append((home, fact))

    def cached(self, key: Hashable) -> str:
        for frame in self.frames:
            if key in frame.cache:
                return frame.cache[key]
        return ""

    def macro(self, body: str, sort: str, parameters: Binders = ()) -> str:
        """A short term that Z3 expands to `body`."""
        bound = [variable for frame in self.frames for variable in frame.variables if variable[0] in body]
        name, binders = self.symbol("ite" if has_logic(body) else "term"), [*bound, *parameters]
        self.library.declarations[name] = f"(define-fun {name} ({terms.parameters(binders)}) {sort} {body})"
        return call(name, *(variable for variable, _ in binders))

    def name(self, term: str, sort: str, lazily: bool = False) -> str:
        """A name for the term; the same term gets the same name.

        With `lazily`, the solver hears of it only if a fact or a query uses the name.
        """
        if term[0] != "(" or term in self.definitions or terms.number(term) is not None:
            return term
        name = self.cached(term)
        if not name:
            home = self.home(term)
            if home.kind in ("quantifier", "function"):
                name = self.macro(term, sort)
            elif lazily and not any(frame.variables for frame in self.frames):
                name = self.constant("joined", sort)
                self.library.on_use[name] = lambda _: [Axiom(f"(= {name} {term})", ())]
            else:
                name = self.fresh("t", sort, home)
                self.define(home, f"(= {name} {term})")
            home.cache[term], self.definitions[name] = name, term
            if term in self.structure:
                self.structure[name] = self.structure[term]
        return name

    def shorten(self, term: str, sort: str) -> str:
        return term if len(term) < _SHORT else self.name(term, sort)

    def expose(self, term: str, sort: str) -> None:
        """Shows the solver the applications in a term that may end up in no fact: they may be triggers."""
        if ("(d." in term or "(f." in term or "(S." in term) and not self.is_quantified(term):
            self.name(term, sort)

    def choose(self, condition: str, then: str, otherwise: str, sort: str) -> str:
        """A named `ite`, which `resolve` can take apart again."""
        term = terms.choice(condition, then, otherwise)
        if term not in (then, otherwise):
            self.structure[term] = ("ite", condition, then, otherwise)
            return self.name(term, sort, lazily=True)
        return term

    def resolve(self, term: str) -> str:
        """The case of a `choose` that applies on this path, if that is plain to see."""
        while (parts := self.structure.get(term)) and parts[0] == "ite":
            holds = self.decide(parts[1])
            if holds is None:
                break
            term = parts[2 if holds else 3]
        return term

    def under(self, condition: str, path: Path | None = None) -> Path:
        """The current path, or `path`, with one more condition."""
        path = path or self.path
        if condition == TRUE:
            return path
        if condition not in path.children:
            term = conjunction((path.term, condition))
            path.children[condition] = Path(
                path, condition, term if len(term) < _SHORT else self.macro(term, "Bool")
            )
            self._literals.setdefault(condition, []).append(path.children[condition])
        return path.children[condition]

    def join(self, first: Path, second: Path) -> tuple[Path, str]:
        """The union of two disjoint paths, and a condition that holds on the first only."""
        common = first.common(second)
        ours, theirs = first.below(common), second.below(common)
        if not (ours and theirs and ours[0] == negation(theirs[0])):
            return self.under(terms.disjunction((first.term, second.term)), common), first.term
        rest = terms.choice(ours[0], conjunction(ours[1:]), conjunction(theirs[1:]))
        return self.under(self.shorten(rest, "Bool"), common), ours[0]

    def _is_known(self, fact: str) -> bool:
        path = self.path
        if fact in self._literals and any(path.extends(other) for other in self._literals[fact]):
            return True
        return any(path.extends(other) for frame in self.frames for other in frame.known.get(fact, ()))

    def decide(self, fact: str) -> bool | None:
        """The truth of a fact that was assumed or proved before, without asking the solver."""
        if fact in (TRUE, FALSE):
            return fact == TRUE
        return True if self._is_known(fact) else False if self._is_known(negation(fact)) else None

    def is_dead(self) -> bool:
        return self._is_known(FALSE)

    def _note(self, fact: str) -> None:
        self.frames[-1].known.setdefault(fact, []).append(self.path)

    def learn(self, fact: str) -> None:
        """Uses a fact from here on, but leaves it out of what a binder's frame collects."""
        if fact != TRUE and not self.muted:
            self._note(fact)
            if self.prover:
                self.prover.add(implication(self.path.term, fact))

    def assume(self, fact: str) -> None:
        if fact != TRUE and not self.muted:
            if self.frames[-1].variables:
                self.frames[-1].facts.append(implication(self.path.term, fact))
            elif self._is_known(fact):
                return
            self.learn(fact)

    def proves(self, goal: str) -> bool:
        """A quick attempt, for facts that make the state simpler but that nothing depends on."""
        decided = self.decide(goal)
        if decided is None and self._refutes(conjunction((self.path.term, negation(goal)))):
            self._note(goal)
            return True
        return bool(decided)

    def is_infeasible(self) -> bool:
        return self.is_dead() or self._refutes(self.path.term)

    def _refutes(self, fact: str) -> bool:
        return self.prover is not None and not self.muted and self.prover.contradicts(fact)

    def which(self, goals: list[str]) -> int | None:
        """The index of a goal that `proves`. Among many, a model says which are worth an attempt."""
        hopeful = [index for index, goal in enumerate(goals) if self.decide(goal) is not False]
        if len(hopeful) > 2 and self.prover and not self.muted:
            model = self.prover.example(self.path.term, [goals[index] for index in hopeful])
            hopeful = [index for index in hopeful if model.get(goals[index]) != FALSE]
        return next((index for index in reversed(hopeful) if self.proves(goals[index])), None)

    def check(
        self, goal: str, site: Site | None, reason: str, subject: Expr, then_assume: bool = True
    ) -> bool:
        """An obligation, unless there is no `site`. After a failure, execution goes on where it holds."""
        if site is None or self.decide(goal) or self.is_dead():
            return True
        assert self.prover is not None
        refutation = conjunction((self.path.term, negation(goal)))
        answer = self.prover.decide(refutation)
        if answer != "unsat":
            finding = site.finding(reason, subject)
            finding = self.describe(finding) if answer == "sat" else finding
            if not self.prover.contradicts_deeply(refutation):
                self.failures.append((finding, answer == "unknown"))
                self.learn(goal if then_assume else TRUE)
                return False
        self._note(goal)
        return True
