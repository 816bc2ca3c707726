"""Parses the annotations outside functions: definitions, lemmas, axiomatics and type invariants.

Heads are read first and bodies afterwards, so that definitions may refer to each other in any order.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import pairwise, takewhile

from heapwright.forms.logic import (
    ABSTRACT,
    TRUTH,
    Definition,
    Lemma,
    Opaque,
    Read,
    Term,
    Variable,
    defining_terms,
)
from heapwright.forms.specification import Specification
from heapwright.forms.types import POINTER, STRUCT, Type
from heapwright.frontends.acsl.clauses import ClauseParser
from heapwright.frontends.acsl.records import is_record
from heapwright.frontends.acsl.rules import Mistyped, Unsupported, same
from heapwright.syntax.lexer import Token

_HEAD_ENDS = ("(", "{", "=", ";", "reads")


class TheoryParser(ClauseParser):
    @cached_property
    def unread_axioms(self) -> list[tuple[Opaque, set[str]]]:
        """Each with its words."""
        return []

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
                self.skip_term()
            elif keyword.text == "type" and self.token.text != "invariant":
                self._type_declaration()
            elif keyword.text in ("predicate", "logic", "inductive", "shape", "type"):
                yield from self._definition(keyword, specification)
            elif keyword.text == "global":
                specification.unread.append(self.unread(self.expect("invariant"), "a global invariant"))
            elif keyword.text in ("model", "volatile", "module", "import"):
                raise Unsupported(f"`{keyword.text}`")
            else:
                raise self._unexpected(keyword, "a definition or a lemma")

    def _type_declaration(self) -> None:
        name, start = self.take("name").text, self.index
        if name in self.types:
            raise Mistyped(f"`{name}` is a type already")
        found = self.tolerantly(self._defined_type)
        if isinstance(found, Opaque):
            self.unmodelled[f"type {name}"] = "an algebraic type"
            for before, word in pairwise(self.tokens[start : self.index]):
                if before.text in ("=", "|") and word.kind == "name" and not self.starts_type(word):
                    self.unmodelled[word.text] = "an algebraic type"
        else:
            self.types.maps[-1][name] = found or Type(ABSTRACT, name, 0)

    def _defined_type(self) -> Type | None:
        if self.token.text == ";":
            return None
        if not (self.accept("=") and self.starts_type(self.token)):
            raise Unsupported("an algebraic or polymorphic type")
        return self.type_name()

    def _definition(self, keyword: Token, specification: Specification) -> Iterator[Callable[[], None]]:
        """One whose head is not modelled costs the clauses that use its name."""
        start = self.index
        try:
            definition, names = self._head(keyword)
        except Unsupported as what:
            self.seek(start)
            if keyword.text == "type":
                specification.unread.append(self.unread(self.advance(), str(what)))
                return
            self.unmodelled[self._name_in_head()] = str(what).rstrip(",")
        else:
            self._declare(definition)
            specification.definitions += definition.components or [definition]
            specification.type_invariants += [definition] if keyword.text == "type" else []
            yield partial(self._body, definition, names, self.index)
        if keyword.text != "inductive":
            self.skip_term()
            return
        while self.token.text != "{" or self.peek().text not in ("case", "}"):
            self.advance()
        self.advance()
        while not self.accept("}"):
            self.skip_term()

    def _name_in_head(self) -> str:
        words = takewhile(lambda word: word not in _HEAD_ENDS, (t.text for t in self.tokens[self.index :]))
        return ["", *re.sub(r"<[^<]*>$", "", " ".join(words)).split()][-1]

    def _head(self, keyword: Token) -> tuple[Definition, dict[str, Term]]:
        is_invariant = keyword.text == "type" and bool(self.expect("invariant"))
        type = self.type_name() if keyword.text == "logic" else TRUTH
        name = self.take("name")
        if (type.is_aggregate and not is_record(type)) or self.token.text == "<":
            raise Unsupported("a polymorphic definition, or one that gives an array or a union,")
        definition = Definition("predicate" if is_invariant else keyword.text, name.text, name.position, type)
        definition.labels = self._declared_labels()
        if self.accept("("):
            definition.parameters = self.variables()
            self.expect(")")
        if is_invariant:
            names = self._subject(definition)
        definition.signature = [parameter.type for parameter in definition.parameters]
        if not is_invariant:
            definition.parameters, names = self.scalar_variables(definition.parameters)
        for scalar in type.scalars():
            component = Definition("logic", f"{name.text}.{scalar.name}", name.position, scalar.type)
            component.labels, component.parameters = definition.labels, definition.parameters
            definition.components.append(component)
        return definition, names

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
            if len(other.signature) == len(definition.signature) and all(
                map(same, other.signature, definition.signature)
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
            for case in definition.cases:
                if isinstance(case.clause.term, Opaque):
                    definition.kind, definition.body = "predicate", case.clause.term
            return
        self.bound = names
        parts = definition.components or [definition]
        if isinstance(unread := self.tolerantly(partial(self._meaning, definition.type, parts)), Opaque):
            for part in parts:
                part.body = Opaque(unread.reason, part.type)
        self.bound = {}

    def _meaning(self, type: Type, parts: list[Definition]) -> None:
        if self.accept("="):
            scalars = self.rules.scalars(self.rules.convert(self.expression(), type))
            for part, scalar in zip(parts, scalars, strict=True):
                part.body = scalar
        elif parts[0].kind == "shape":
            raise self.expected("`=`")
        elif self.accept("reads"):
            locations = self.locations()
            for part in parts:
                part.reads = locations

    def _lemma(self, keyword: Token) -> Lemma:
        name = self.take("name").text
        labels = self._declared_labels()
        if self.token.text == "<":
            return Lemma(self.unread(keyword, "a polymorphic lemma"), labels)
        self.expect(":")
        return Lemma(self.clause(keyword, self.formula, name), labels)

    def _add_lemma(self, specification: Specification, start: int) -> None:
        self.seek(start)
        strength = self._strength()
        lemma = self._lemma(self.expect("lemma") if strength else self.advance())
        lemma.clause.is_checked = lemma.clause.keyword == "lemma" and strength != "admit"
        lemma.clause.is_kept = strength != "check"
        specification.lemmas.append(lemma)
        if lemma.clause.keyword == "axiom" and isinstance(lemma.clause.term, Opaque):
            self.unread_axioms.append((lemma.clause.term, {t.text for t in self.tokens[start : self.index]}))

    def doubt_subjects(self, definitions: list[Definition]) -> None:
        """What a function without `reads` depends on is found in its axioms, so all of them must be read."""
        for axiom, words in self.unread_axioms:
            for each in definitions:
                if each.name.split(".")[0] in words and not defining_terms(each) and each.reads is None:
                    each.body = Opaque(axiom.reason, each.type)
