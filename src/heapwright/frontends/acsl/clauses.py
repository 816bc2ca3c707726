"""Parses the annotations of functions: contracts, loop annotations and assertions."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations
from typing import TypeVar

from heapwright.forms.expressions import FunctionAddress, Register
from heapwright.forms.logic import (
    CURRENT,
    NUMBER,
    TRUTH,
    At,
    Clause,
    Comprehension,
    Local,
    Opaque,
    Operation,
    Read,
    Term,
    subterms,
)
from heapwright.forms.specification import Behavior, Contract, Frame, Loop
from heapwright.forms.types import Type
from heapwright.frontends.acsl.rules import Mistyped, Unsupported, connect, negate, number, truth
from heapwright.frontends.acsl.terms import TermParser
from heapwright.result import GaveUp, Rejected
from heapwright.syntax.lexer import Token

T = TypeVar("T")

_UNMODELLED = ("allocates", "frees", "breaks", "continues", "returns", "invariant", "exits", "terminates")
#: These steer other tools, and claim nothing.
_HINTS = (
    "unroll",
    "unfold",
    "pragma",
    "slevel",
    "widen_hints",
    "split",
    "dynamic_split",
    "merge",
    "subdivide",
)
_BINDERS = ("\\forall", "\\exists", "\\let", "\\lambda")
_BELOW = ("type", "operands", "arguments", "address", "term")  # the attributes of a term that hold its parts


class ClauseParser(TermParser):
    is_in_statement = False  #: the contract is that of a statement

    def skip_term(self) -> None:
        """Each binder outside brackets has a semicolon of its own; the next one ends the term."""
        owed = 1
        for index, depth in self.brackets():
            text = self.tokens[index].text
            owed += (text in _BINDERS) - (text == ";") if depth <= 0 else 0
            if not owed:
                self.seek(index + 1)
                return
        self.seek(len(self.tokens))
        raise self.expected("`;`")

    def tolerantly(self, parse: Callable[[], T], type: Type = TRUTH) -> T | Opaque:
        """Parses up to and including a `;`. What is not modelled there is passed over, and is `Opaque`."""
        start, state = self.index, (self.bound, self.has_state, self._depth)
        try:
            found = parse()
            self.expect(";")
            return found
        except (Unsupported, GaveUp) as stop:
            reason = stop.cause if isinstance(stop, GaveUp) else f"{stop} is not modelled in annotations"
        self.bound, self.has_state, self._depth = state
        self.seek(start)
        self.skip_term()
        return Opaque(reason, type)

    def clause(self, keyword: Token, parse: Callable[[], Term], name: str = "", type: Type = TRUTH) -> Clause:
        names = [name] if name else []
        while self.token.kind in ("name", "string") and self.peek().text == ":":
            names.append(self.advance().text.strip('"'))
            self.advance()
        first = self.token
        term = self.tolerantly(parse, type)
        return self._spanning(keyword, ":".join(names), term, first)

    def _spanning(self, keyword: Token, name: str, term: Term, first: Token) -> Clause:
        """Of the tokens from `first` up to the `;` that was just read."""
        last = self.tokens[self.index - 1]
        width = len(first.source.text[first.offset : last.offset].split("\n")[0])
        return Clause(
            keyword.text, name, term, first.position._replace(width=width), self.written(first, last)
        )

    def unread(self, keyword: Token, what: str = "") -> Clause:
        """A clause of a kind that is not modelled."""
        first = self.token
        self.skip_term()
        reason = f"{what or f'`{keyword.text}`'} is not modelled in annotations"
        return self._spanning(keyword, "", Opaque(reason), first)

    def _measure(self) -> Term:
        term = self.expression()
        if self.token.text == "for":
            raise Unsupported("a measure with its own order")
        return number(term)

    def _progress(self) -> Term:
        """`measure for order` says that each turn goes down that order."""
        measure = self.expression()
        self.expect("for")
        name = self.take("name").text
        if name not in self.definitions:
            raise Unsupported(f"the order `{name}`")
        return truth(
            self.rules.apply(self.definitions[name], [CURRENT], [At(measure, "LoopCurrent"), measure])
        )

    def _strength(self) -> str:
        return self.advance().text if self.token.text in ("check", "admit") else ""

    def _formula_clause(self, keyword: Token, strength: str, behaviors: list[str]) -> Clause:
        clause = self.clause(keyword, self.formula)
        clause.is_checked, clause.is_kept = strength != "admit", strength != "check"
        clause.behaviors = behaviors
        return clause

    def _frame(self, keyword: Token, earlier: Frame | None, unread: list[Clause]) -> Frame:
        """One that is not modelled also joins `unread`. `without_unread` then takes it away."""
        while self.token.kind == "name" and self.peek().text == ":":
            self.seek(self.index + 2)
        first = self.token
        found = self.tolerantly(self._assigned if keyword.text == "assigns" else self._blocks)
        if isinstance(found, Opaque):
            unread.append(self._spanning(keyword, "", found, first))
        locations: list[Term] = [found] if isinstance(found, Opaque) else found
        if earlier:
            return Frame(earlier.locations + locations, earlier.position)
        return Frame(locations, keyword.position)

    def _assigned(self) -> list[Term]:
        locations = self.locations()
        if self.accept("\\from"):
            self.skip_term()
            self.seek(self.index - 1)
        return locations

    def _blocks(self) -> list[Term]:
        found = [] if self.accept("\\nothing") else [self.rules.pointer(self.expression())]
        return found + self._blocks() if self.accept(",") else found

    def locations(self) -> list[Term]:
        found: list[Term] = []
        while True:
            if self.token.text in ("indirect", "direct") and self.peek().text == ":":
                self.seek(self.index + 2)
            if self.token.text == "\\result" and self.peek().text in (",", ";", "\\from"):
                self.advance()
            elif not self.accept("\\nothing"):
                if any(token.text == "\\result" for token in self._location_tokens()):
                    raise Unsupported("a location that depends on `\\result`")
                found += self._location(self.expression())
            if not self.accept(","):
                return found

    def _location_tokens(self) -> list[Token]:
        ends = (
            i for i, depth in self.brackets() if not depth and self.tokens[i].text in (",", ";", "\\from")
        )
        return self.tokens[self.index : next(ends, None)]

    def _location(self, term: Term) -> list[Term]:
        if isinstance(term, Operation) and term.operator in ("union", "set"):
            return [location for operand in term.operands for location in self._location(operand)]
        if isinstance(term, Comprehension):
            raise Unsupported("a set comprehension of locations")
        if not isinstance(term.term if isinstance(term, At) else term, Read | Local):
            raise Mistyped("this is no memory location")
        return [term]

    def contract(self, contract: Contract) -> None:
        behavior, outer = contract.default, self.labels or ["Pre", "Here"]
        while self.token.kind != "end":
            strength = self._strength()
            keyword = self.advance()
            is_after = keyword.text in ("ensures", "exits", "allocates")
            self.is_postcondition = is_after and not self.is_in_statement
            self.labels = [*outer, *(("Old", "Post") if is_after else ())]
            if keyword.text in ("breaks", "continues", "returns") or (
                self.is_in_statement and keyword.text in _UNMODELLED
            ):
                behavior.ensures.append(self.unread(keyword))
            elif keyword.text in ("requires", "assumes", "ensures", "exits"):
                getattr(behavior, keyword.text).append(self._formula_clause(keyword, strength, []))
            elif keyword.text in ("assigns", "allocates", "frees"):
                self.labels.append("Old")
                earlier = getattr(behavior, keyword.text)
                setattr(behavior, keyword.text, self._frame(keyword, earlier, behavior.ensures))
            elif keyword.text in ("behavior", "behaviour"):
                behavior = Behavior(self.take("name").text)
                if contract.coverage or any(other.name == behavior.name for other in contract.behaviors):
                    raise Mistyped(
                        "each behavior has a name of its own, and comes before `complete` and `disjoint`"
                    )
                contract.behaviors.append(behavior)
                self.expect(":")
            else:
                self._whole_function_clause(keyword, contract)
        if contract.default.assumes:
            raise Mistyped("`assumes` is only for a named behavior")

    def _whole_function_clause(self, keyword: Token, contract: Contract) -> None:
        if keyword.text in ("complete", "disjoint"):
            contract.coverage.append(self._coverage(keyword, contract))
        elif keyword.text == "terminates":
            contract.terminates = either(contract.terminates, self.clause(keyword, self.formula))
        elif keyword.text == "decreases":
            contract.decreases = _only(contract.decreases, self.clause(keyword, self._measure, "", NUMBER))
        elif keyword.text == "temporal":
            contract.temporal.append(self._temporal_clause(keyword))
        else:
            raise self._unexpected(keyword, "a clause of a contract")

    def _unexpected(self, keyword: Token, wanted: str) -> Exception:
        self.seek(self.index - 1)
        return self.expected(wanted)

    def _temporal_clause(self, keyword: Token) -> Clause:
        assert self.function is not None
        outer = self.scope
        named = {register.name: register for register in reversed(self.function.registers) if register.name}
        # A parameter that lives in memory arrives in an unnamed register, which follows the named one.
        registers = self.function.registers
        own = {n: registers[r.index - (not r.name)] for n, r in outer.items() if isinstance(r, Register)}
        self.scope, self.is_temporal = {**outer, **named, **own}, True
        clause = self.clause(keyword, self.formula)
        self.scope, self.is_temporal = outer, False
        return clause

    def _coverage(self, keyword: Token, contract: Contract) -> Clause:
        if not self.accept("behaviours"):
            self.expect("behaviors")
        guards = {b.name: connect("&&", [c.term for c in b.assumes]) for b in contract.behaviors[1:]}
        names = self.separated(lambda: self.take("name").text, ";") or list(guards)
        for name in names:
            if name not in guards:
                raise Mistyped(f"there is no behavior `{name}`")
        cases = [guards[name] for name in names]
        exclusions = [negate(connect("&&", list(pair))) for pair in combinations(cases, 2)]
        term = connect("||", cases) if keyword.text == "complete" else connect("&&", exclusions)
        return Clause(keyword.text, "", term, keyword.position, f"behaviors {', '.join(names)}")

    def statement(
        self, loop: Loop | None, assertions: list[Clause], known: set[str], callees: list[str]
    ) -> None:
        """Parses the annotation of a statement, which has `loop` if it is one. `known` are the behaviors."""
        behaviors: list[str] = []
        while self.token.kind != "end":
            if self.accept("for"):
                behaviors = self.separated(lambda: self.take("name").text, ":")
                for name in (name for name in behaviors if name not in known):
                    raise Mistyped(f"there is no behavior `{name}`")
            strength = self._strength()
            if self.accept("loop"):
                if loop is None:
                    raise Mistyped("a loop annotation must stand directly before a loop")
                self._loop_clause(loop, strength, behaviors)
            elif strength or self.token.text == "assert":
                keyword = self.advance() if self.token.text == "assert" else self.tokens[self.index - 1]
                assertions.append(self._formula_clause(keyword, strength, behaviors))
                assertions[-1].keyword, behaviors = "assert", []
            elif self.token.text in _HINTS:
                self.skip_term()
            elif self.token.text == "calls" and callees:
                assertions.append(self.unread(self.advance(), "a second `calls` on one statement"))
            elif self.accept("calls"):
                callees += self.separated(self._callee, ";")
            elif self.token.text in ("requires", "ensures", "assigns", "behavior"):
                assertions.append(self.unread(self.advance(), "the contract of a statement, in this place,"))
                self.seek(len(self.tokens))
            elif self.token.text in _UNMODELLED:
                assertions.append(self.unread(self.advance()))
            else:
                raise self._unexpected(self.advance(), "`assert` or a loop annotation")

    def _callee(self) -> str:
        name = self.take("name").text
        function = self.scope.get(name)
        if not isinstance(function, FunctionAddress):
            raise Mistyped(f"`{name}` is no function")
        return function.name

    def _loop_clause(self, loop: Loop, strength: str, behaviors: list[str]) -> None:
        keyword = self.advance()
        if keyword.text == "invariant":
            loop.invariants.append(self._formula_clause(keyword, strength, behaviors))
        elif keyword.text in _HINTS:
            self.skip_term()
        elif behaviors or keyword.text in ("allocates", "frees"):
            what = f"`loop {keyword.text}`{' for a behavior' if behaviors else ''}"
            loop.invariants.append(self.unread(keyword, what))
        elif keyword.text == "assigns":
            loop.assigns = self._frame(keyword, loop.assigns, loop.invariants)
        elif keyword.text == "variant" and loop.variant is None and loop.progress is None:
            if any(token.text == "for" for token in self._location_tokens()):
                loop.progress = self.clause(keyword, self._progress)
            else:
                loop.variant = self.clause(keyword, self._measure, "", NUMBER)
        else:
            raise self._unexpected(keyword, "`invariant`, `assigns` or a single `variant`")


def without_unread(frame: Frame | None) -> Frame | None:
    """A frame of which a part is not modelled says nothing."""
    return None if frame and any(isinstance(each, Opaque) for each in frame.locations) else frame


def conjoined(first: Contract, second: Contract) -> Contract:
    """The contracts of two declarations of a function hold both. So does each one's `assigns`, by itself."""
    ours, theirs = first.default, second.default
    ours.requires += theirs.requires
    ours.ensures += theirs.ensures
    ours.exits += theirs.exits
    if ours.assigns and theirs.assigns:
        first.behaviors.append(Behavior(f"line {theirs.assigns.position.line}"))
        first.behaviors[-1].assigns = theirs.assigns
    ours.assigns = ours.assigns or theirs.assigns
    for kind in ("allocates", "frees"):
        if (
            getattr(ours, kind)
            and (again := getattr(theirs, kind))
            and again.locations != getattr(ours, kind).locations
        ):
            reason = f"a second `{kind}`, on another declaration, is not modelled"
            ours.ensures.append(Clause(kind, "", Opaque(reason), again.position, ""))
        setattr(ours, kind, getattr(ours, kind) or getattr(theirs, kind))
    first.behaviors += second.behaviors[1:]
    first.coverage += second.coverage
    first.temporal += second.temporal
    first.terminates = either(first.terminates, second.terminates) if second.terminates else first.terminates
    first.decreases = _only(first.decreases, second.decreases) if second.decreases else first.decreases
    return first


def either(earlier: Clause | None, later: Clause) -> Clause:
    """Two `terminates` promise an end wherever one of them does."""
    if earlier is None or earlier.text == later.text == "\\true":
        return later
    term = connect("||", [earlier.term, later.term])
    return Clause(later.keyword, later.name, term, later.position, f"{earlier.text} || {later.text}")


def _only(earlier: Clause | None, later: Clause) -> Clause:
    if earlier is not None and _spelling(earlier.term) != _spelling(later.term):
        raise Rejected(later.position, f"the function has another `decreases` at {earlier.position}")
    return later


def _spelling(term: Term) -> list[object]:
    """Equal for terms that are built alike from the same variables."""
    return [
        (type(part), {name: value for name, value in vars(part).items() if name not in _BELOW})
        for part in subterms(term)
    ]
