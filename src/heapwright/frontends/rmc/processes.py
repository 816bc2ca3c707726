"""Process rewrite systems (Mayr, 2000) as tree models.

A term is a tree of `.` (first this, then that) and `||` over names and the finished process `0`. Terms are
equal up to the usual laws: both operators are associative with unit `0`, and `||` is commutative. Trees are
never rearranged. Instead a pattern is matched up to those laws, wherever it may run: one of its names is
replaced by the rule's right side and the others by `0`. So each reachable term is reached as some tree, and
since bad terms are given by patterns too, it does not matter as which.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeVar

from heapwright.automata.tree import Tree, TreeAutomaton, TreeBuilder, singleton
from heapwright.automata.tree_transducer import Graft, TreeTransducer
from heapwright.forms.regular import Model, Transition
from heapwright.frontends.rmc.trees import spell_rules
from heapwright.result import Position, Rejected
from heapwright.syntax.lexer import Token
from heapwright.syntax.parser import Parser

T = TypeVar("T")

THEN, BESIDE, DONE = ".", "||", "0"
ACTIVE = "active"
LONGEST_PATTERN = 6


class _Pattern(NamedTuple):
    """Names joined by `.` or by `||`, or, as `ACTIVE`, names that can all run, wherever they are."""

    operator: str
    names: list[str]


class ProcessReader(Parser[Tree]):
    def __init__(self, tokens: list[Token]) -> None:
        super().__init__(tokens, {BESIDE: 1, THEN: 2})
        self._created = {DONE: None}  # every name that can occur in a reachable term
        self._matched: list[Token] = []

    def prefix(self) -> Tree:
        if self.accept("("):
            term = self.expression()
            self.expect(")")
            return term
        name = self.take("name").text
        self._created[name] = None
        return name, ()

    def infix(self, left: Tree, operator: Token, power: int) -> Tree:
        return operator.text, (left, self.expression(power - 1))

    def model(self) -> Model[TreeAutomaton, Tree]:
        self.expect("processes")
        self.expect(";")
        start = self.token.position
        initial = _union([singleton(term) for term in self._block("Initial", self.expression)])
        rules = self._block("Rules", self._rule)
        end = self.token.position
        patterns = self._block("Bad", self._bad)
        if self.token.kind != "end":
            raise self.expected("the end")
        for name in self._matched:
            if name.text not in self._created:
                raise Rejected(name.position, f"`{name.text}` is in no initial term and on no right side")
        names = list(self._created)
        transitions: list[Transition[TreeAutomaton, Tree]] = [
            Transition(label, position, TreeTransducer(_matcher(pattern, result, names)))
            for label, position, pattern, result in rules
        ]
        bad = _union([TreeTransducer(_matcher(pattern, (DONE, ()), names)).domain() for pattern in patterns])
        return Model(True, initial, transitions, bad, start, end, _spell, spell_rules)

    def _block(self, name: str, item: Callable[[], T]) -> list[T]:
        self.expect(name)
        self.expect("{")
        items = []
        while not self.accept("}"):
            items.append(item())
            self.expect(";")
        return items

    def _rule(self) -> tuple[str, Position, _Pattern, Tree]:
        position, label = self.token.position, ""
        if self.peek().text == ":":
            label = self.take("name").text
            self.advance()
        pattern = self._pattern()
        self.expect("->")
        result = self.expression()
        return (
            label or f"{f' {pattern.operator} '.join(pattern.names)} -> {_spell(result)}",
            position,
            pattern,
            result,
        )

    def _bad(self) -> _Pattern:
        if self.peek().text != ":":
            return self._pattern()
        self.expect(ACTIVE)
        self.advance()
        return _Pattern(ACTIVE, self._names(","))

    def _pattern(self) -> _Pattern:
        operator = THEN if self.peek().text == THEN else BESIDE
        pattern = _Pattern(operator, self._names(operator))
        if self.token.text in self.powers:
            raise self.error("a pattern joins names by `.` or by `||`, not by both; split the rule in two")
        return pattern

    def _names(self, separator: str) -> list[str]:
        names: list[str] = []
        while not names or self.accept(separator):
            if self.token.text == DONE:
                raise self.error("`0` has finished, and cannot be matched")
            if len(names) == LONGEST_PATTERN:
                raise self.error(f"a pattern is longer than the limit of {LONGEST_PATTERN} names")
            self._matched.append(self.take("name"))
            names.append(self._matched[-1].text)
        return names


def _union(automata: list[TreeAutomaton]) -> TreeAutomaton:
    union = TreeAutomaton(0, [], [])
    for automaton in automata:
        union = union.union(automaton)
    return union


def _matcher(pattern: _Pattern, result: Tree, names: list[str]) -> TreeAutomaton:
    """Its states are `any` and `done` for unchanged terms, and the sets of the pattern's names below."""
    builder = TreeBuilder()

    def join(operator: str, left: Hashable, right: Hashable, target: Hashable) -> None:
        builder.add((operator, operator), (left, right), target)

    for name in names:
        builder.add((name, name), (), "any")
    builder.add((DONE, DONE), (), "done")
    for operator in (THEN, BESIDE):
        join(operator, "any", "any", "any")
        join(operator, "done", "done", "done")
    last = 1 << (len(pattern.names) - 1)
    whole = 2 * last - 1
    for index, name in enumerate(pattern.names):
        builder.add((name, Graft(result) if 1 << index == last else DONE), (), 1 << index)
    for part in range(1, whole + 1):
        anywhere = part == whole or pattern.operator == ACTIVE
        behind = "any" if anywhere or (pattern.operator == THEN and part & last) else "done"
        beside = "any" if anywhere or pattern.operator == BESIDE else "done"
        join(THEN, "done", part, part)
        join(THEN, part, behind, part)
        join(BESIDE, beside, part, part)
        join(BESIDE, part, beside, part)
        for other in range(1, whole + 1):
            if pattern.operator != THEN and not part & other:
                join(BESIDE, part, other, part | other)
            elif pattern.operator == THEN and other & -other == 1 << part.bit_length():
                join(THEN, part, other, part | other)
    return builder.build([whole]).trim()


def _spell(term: Tree) -> str:
    return _simplified(term)[0]


def _simplified(term: Tree) -> tuple[str, Hashable]:
    """The text without finished parts, and its outermost operator."""
    operator, children = term
    parts = [part for part in map(_simplified, children) if part[0] != DONE]
    if len(parts) < 2:
        return parts[0] if parts else (DONE if children else str(operator), None)
    texts = [f"({text})" if (operator, inner) == (THEN, BESIDE) else text for text, inner in parts]
    return f" {operator} ".join(texts), operator
