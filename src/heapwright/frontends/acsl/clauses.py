"""Parses the annotations of functions: contracts, loop annotations and assertions."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations

from heapwright.forms.expressions import Register
from heapwright.forms.logic import At, Clause, Local, Operation, Read, Term, subterms
from heapwright.forms.specification import Behavior, Contract, Frame, Loop
from heapwright.frontends.acsl.rules import Mistyped, Unsupported, connect, negate, number
from heapwright.frontends.acsl.terms import TermParser
from heapwright.result import Rejected
from heapwright.syntax.lexer import Token

_UNMODELLED = ("allocates", "frees", "breaks", "continues", "returns", "pragma", "invariant")
_BELOW = ("type", "operands", "arguments", "address", "term")  # the attributes of a term that hold its parts


class ClauseParser(TermParser):
    def clause(self, keyword: Token, parse: Callable[[], Term], name: str = "") -> Clause:
        names = [name] if name else []
        while self.token.kind in ("name", "string") and self.peek().text == ":":
            names.append(self.advance().text.strip('"'))
            self.advance()
        first = self.token
        term = parse()
        last = self.expect(";")
        text = self.written(first, last)
        width = len(first.source.text[first.offset : last.offset].split("\n")[0])
        return Clause(keyword.text, ":".join(names), term, first.position._replace(width=width), text)

    def _measure(self) -> Term:
        term = number(self.expression())
        if self.token.text == "for":
            raise Unsupported("a variant with its own order")
        return term

    def _strength(self) -> str:
        return self.advance().text if self.token.text in ("check", "admit") else ""

    def _formula_clause(self, keyword: Token, strength: str, behaviors: list[str]) -> Clause:
        clause = self.clause(keyword, self.formula)
        clause.is_checked, clause.is_kept = strength != "admit", strength != "check"
        clause.behaviors = behaviors
        return clause

    def _frame(self, keyword: Token, earlier: Frame | None) -> Frame:
        while self.token.kind == "name" and self.peek().text == ":":
            self.seek(self.index + 2)
        locations = self.locations()
        if self.accept("\\from"):
            self.locations()
        self.expect(";")
        if earlier:
            return Frame(earlier.locations + locations, earlier.position)
        return Frame(locations, keyword.position)

    def locations(self) -> list[Term]:
        found: list[Term] = []
        while True:
            if self.token.text in ("indirect", "direct") and self.peek().text == ":":
                self.seek(self.index + 2)
            if not self.accept("\\nothing") and not self.accept("\\result"):
                found += self._location(self.expression())
            if not self.accept(","):
                return found

    def _location(self, term: Term) -> list[Term]:
        if isinstance(term, Operation) and term.operator in ("union", "set"):
            return [location for operand in term.operands for location in self._location(operand)]
        if not isinstance(term.term if isinstance(term, At) else term, Read | Local):
            raise Mistyped("this is no memory location")
        return [term]

    def contract(self, contract: Contract) -> None:
        behavior = contract.default
        while self.token.kind != "end":
            strength = self._strength()
            keyword = self.advance()
            self.is_postcondition = keyword.text in ("ensures", "exits")
            self.labels = ["Pre", "Here", *(("Old", "Post") if self.is_postcondition else ())]
            if keyword.text in ("requires", "assumes", "ensures", "exits"):
                getattr(behavior, keyword.text).append(self._formula_clause(keyword, strength, []))
            elif keyword.text == "assigns":
                self.labels.append("Old")
                behavior.assigns = self._frame(keyword, behavior.assigns)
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
            contract.terminates = _either(contract.terminates, self.clause(keyword, self.formula))
        elif keyword.text == "decreases":
            contract.decreases = _only(contract.decreases, self.clause(keyword, self._measure))
        elif keyword.text == "temporal":
            contract.temporal.append(self._temporal_clause(keyword))
        else:
            raise self._unexpected(keyword, "a clause of a contract")

    def _unexpected(self, keyword: Token, wanted: str) -> Exception:
        self.seek(self.index - 1)
        return Unsupported(f"`{keyword.text}`") if keyword.text in _UNMODELLED else self.expected(wanted)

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

    def statement(self, loop: Loop | None, assertions: list[Clause], known: set[str]) -> None:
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
            elif self.token.text in ("requires", "ensures", "assigns", "behavior"):
                raise Unsupported("a contract on a statement")
            else:
                raise self._unexpected(self.advance(), "`assert` or a loop annotation")

    def _loop_clause(self, loop: Loop, strength: str, behaviors: list[str]) -> None:
        keyword = self.advance()
        if keyword.text == "invariant":
            loop.invariants.append(self._formula_clause(keyword, strength, behaviors))
        elif behaviors:
            raise Unsupported(f"`loop {keyword.text}` for a behavior")
        elif keyword.text == "assigns":
            loop.assigns = self._frame(keyword, loop.assigns)
        elif keyword.text == "variant" and loop.variant is None:
            loop.variant = self.clause(keyword, self._measure)
        else:
            raise self._unexpected(keyword, "`invariant`, `assigns` or a single `variant`")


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
    first.behaviors += second.behaviors[1:]
    first.coverage += second.coverage
    first.temporal += second.temporal
    first.terminates = _either(first.terminates, second.terminates) if second.terminates else first.terminates
    first.decreases = _only(first.decreases, second.decreases) if second.decreases else first.decreases
    return first


def _either(earlier: Clause | None, later: Clause) -> Clause:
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
