"""Parses the annotations outside functions: definitions, lemmas, axiomatics and type invariants.

Heads are read first and bodies afterwards, so that definitions may refer to each other in any order.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from heapwright.forms.logic import ABSTRACT, TRUTH, Definition, Lemma, Read, Term, Variable
from heapwright.forms.specification import Specification
from heapwright.forms.types import POINTER, STRUCT, Type
from heapwright.frontends.acsl.clauses import ClauseParser
from heapwright.frontends.acsl.rules import Mistyped, Unsupported, same
from heapwright.syntax.lexer import Token

_BINDERS = ("\\forall", "\\exists", "\\let", "\\lambda")


class TheoryParser(ClauseParser):
    def heads(self, specification: Specification) -> Iterator[Callable[[], None]]:
        """Declares each name, and yields what will read its body."""
        open_blocks = 0
        while self.token.kind != "end" or open_blocks:
            keyword = self.advance()
            if keyword.text == "axiomatic":
                self.take("name")
                self.expect("{")
                open_blocks += 1
            elif keyword.text == "}" and open_blocks:
                open_blocks -= 1
            elif keyword.text in ("lemma", "axiom", "check", "admit"):
                yield partial(self._add_lemma, specification, self.index - 1)
                self._skip_term()
            elif keyword.text == "type" and self.token.text != "invariant":
                self._type_declaration()
            elif keyword.text in ("predicate", "logic", "inductive", "shape", "type"):
                yield self._head(keyword, specification)
            elif keyword.text in ("global", "model", "volatile", "module", "import"):
                raise Unsupported(f"`{keyword.text}`")
            else:
                raise self._unexpected(keyword, "a definition or a lemma")

    def _skip_term(self) -> None:
        """Each binder has a semicolon of its own; the next one ends the term."""
        owed = 1
        while owed:
            if self.token.kind == "end":
                raise self.expected("`;`")
            text = self.advance().text
            owed += (text in _BINDERS) - (text == ";")

    def _type_declaration(self) -> None:
        name = self.take("name").text
        if self.token.text != ";" and not (self.accept("=") and self.starts_type(self.token)):
            raise Unsupported("an algebraic or polymorphic type")
        if name in self.types:
            raise Mistyped(f"`{name}` is a type already")
        self.types.maps[-1][name] = Type(ABSTRACT, name, 0) if self.token.text == ";" else self.type_name()
        self.expect(";")

    def _head(self, keyword: Token, specification: Specification) -> Callable[[], None]:
        is_invariant = keyword.text == "type" and bool(self.expect("invariant"))
        type = self.type_name() if keyword.text == "logic" else TRUTH
        name = self.take("name")
        if type.is_aggregate or self.token.text == "<":
            raise Unsupported("a polymorphic definition, or one that gives a whole struct,")
        definition = Definition("predicate" if is_invariant else keyword.text, name.text, name.position, type)
        definition.labels = self._declared_labels()
        if self.accept("("):
            definition.parameters = self.variables() if is_invariant else self.scalar_variables()
            self.expect(")")
        names: dict[str, Term] = {parameter.name: parameter for parameter in definition.parameters}
        if is_invariant:
            names = self._subject(definition)
            specification.type_invariants.append(definition)
        self._declare(definition)
        specification.definitions.append(definition)
        start = self.index
        if keyword.text == "inductive":
            self.expect("{")
            while not self.accept("}"):
                self._skip_term()
        else:
            self._skip_term()
        return partial(self._body, definition, names, start)

    def _subject(self, invariant: Definition) -> dict[str, Term]:
        """A type invariant may name the struct or a pointer to it; its parameter is always the pointer."""
        if len(invariant.parameters) != 1:
            raise Mistyped("a type invariant has one parameter")
        [given] = invariant.parameters
        if given.type.kind == POINTER and given.type.target and given.type.target.kind == STRUCT:
            return {given.name: given}
        if given.type.kind != STRUCT:
            raise Unsupported("a type invariant on anything but a struct")
        invariant.parameters = [Variable(given.name, self.rules.pointer_to(given.type))]
        return {given.name: Read(invariant.parameters[0], given.type)}

    def _declare(self, definition: Definition) -> None:
        overloads = self.definitions.setdefault(definition.name, [])
        for other in overloads:
            pairs = zip(other.parameters, definition.parameters, strict=False)
            if len(other.parameters) == len(definition.parameters) and all(
                same(left.type, right.type) for left, right in pairs
            ):
                raise Mistyped(f"`{definition.name}` is already defined at {other.position}")
        overloads.append(definition)

    def _declared_labels(self) -> list[str]:
        labels = self.separated(lambda: self.take("name").text, "}") if self.accept("{") else []
        self.labels = labels or ["Here"]
        self.has_state = len(self.labels) == 1
        return self.labels

    def _body(self, definition: Definition, names: dict[str, Term], start: int) -> None:
        self.seek(start)
        self.labels, self.has_state = definition.labels, len(definition.labels) == 1
        if definition.kind == "inductive":
            self.expect("{")
            while not self.accept("}"):
                definition.cases.append(self._lemma(self.expect("case")))
            return
        self.bound = names
        if self.accept("="):
            definition.body = self.rules.convert(self.expression(), definition.type)
        elif definition.kind == "shape":
            raise self.expected("`=`")
        elif self.accept("reads"):
            definition.reads = self.locations()
        self.bound = {}
        self.expect(";")

    def _lemma(self, keyword: Token) -> Lemma:
        name = self.take("name").text
        labels = self._declared_labels()
        self.expect(":")
        return Lemma(self.clause(keyword, self.formula, name), labels)

    def _add_lemma(self, specification: Specification, start: int) -> None:
        self.seek(start)
        strength = self._strength()
        lemma = self._lemma(self.expect("lemma") if strength else self.advance())
        lemma.clause.is_checked = lemma.clause.keyword == "lemma" and strength != "admit"
        lemma.clause.is_kept = strength != "check"
        specification.lemmas.append(lemma)
