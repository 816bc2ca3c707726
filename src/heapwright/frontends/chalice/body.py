"""The Viper statements of one method while they are being written, and the steps that many share."""

from __future__ import annotations

from collections import Counter

from heapwright.forms.viper import Span, Type
from heapwright.frontends.chalice.assertions import Assertion, Assertions
from heapwright.frontends.chalice.expressions import Scope, Thread, Value
from heapwright.frontends.chalice.tree import Node
from heapwright.frontends.viper.inference import type_error


class Body:
    def __init__(self, terms: Assertions, scope: Scope) -> None:
        self.terms = terms
        self.program = terms.program
        self.scope = scope
        self.lines: list[str] = []
        self.hoisted: list[str] = []  #: declarations that must outlive the block that needs them
        self.assignments: Counter[str] = Counter()  #: how many statements so far set each variable

    @property
    def thread(self) -> Thread:
        return self.scope.thread or Thread()

    def emit(self, text: str, span: Span, id: str = "", message: str = "") -> None:
        self.lines.append(self.terms.mark(text, span, id, message))

    def check(self, condition: str, span: Span, id: str, message: str) -> None:
        self.emit(f"assert {condition}", span, id, message)

    def temporary(self, name: str, sort: str, span: Span, value: str = "") -> str:
        """Without a `value` it has an arbitrary one."""
        variable = self.terms.fresh(name)
        self.emit(f"var {variable}: {sort}" + (f" := {value}" if value else ""), span)
        return variable

    def saved(self, value: Value, span: Span) -> Value:
        """The value as it is now, whatever happens to the variables and the heap later."""
        return Value(
            self.temporary("$value", self.terms.sort(value.type, span), span, value.text), value.type
        )

    def declare(self, name: str, type: Type, span: Span) -> Value:
        variable = Value(self.temporary(name, self.terms.sort(type, span), span), type, True)
        self.scope = self.scope.binding({name: variable})
        return variable

    def targets(self, listed: Node, types: list[Type], span: Span) -> list[str]:
        """The variables that take results. One that is not declared yet is declared here."""
        if listed.args and len(listed.args) != len(types):
            raise type_error(span, f"there are {len(types)} results, but {len(listed.args)} targets")
        if not listed.args:
            return [self.temporary("$result", self.terms.sort(type, span), span) for type in types]
        names = []
        for node, type in zip(listed.args, types, strict=True):
            if node.op != "name":
                raise type_error(node.span, "a result must go to a local variable")
            if node.name not in self.scope.variables and type.args and type.args[0].args:
                raise type_error(
                    node.span, f"`{node.name}` takes a nested collection, so it must be declared"
                )
            variable = self.scope.variables.get(node.name) or self.declare(node.name, type, node.span)
            if not variable.assignable or variable.text in names:
                raise type_error(node.span, f"`{node.name}` cannot be assigned here")
            self.terms.require(type, variable.type, node.span)
            names.append(variable.text)
        self.assignments.update(names)
        return names

    def choose_read(self, amount: str, wanted: Assertion, span: Span, id: str, message: str) -> None:
        """Declares `amount`, positive and so small that all of `wanted.reads` together leave something."""
        parts = len(wanted.reads) + 1
        self.emit(f"var {amount}: Perm", span)
        self.emit(f"inhale none < {amount} && {parts} * {amount} < {self.scope.read}", span)
        for guard, resource in wanted.reads:
            held = f"perm({resource})"
            self.emit(f"inhale {guard} && none < {held} ==> {parts} * {amount} < {held}", span, id, message)

    def give(self, assertion: Assertion, span: Span, id: str, message: str) -> None:
        """Exhales. To give a credit that one does not have is to go into debt."""
        if assertion.credits:
            self.emit(
                f"{self.thread.credits} := {assertion.ledger('-', self.thread.credits)}", span, id, message
            )
        if assertion.clauses:
            self.emit(f"exhale {' && '.join(assertion.clauses)}", span, id, message)

    def take(self, assertion: Assertion, span: Span, id: str, message: str) -> None:
        if assertion.clauses:
            self.emit(f"inhale {' && '.join(assertion.clauses)}", span, id, message)
        if assertion.credits:
            self.emit(
                f"{self.thread.credits} := {assertion.ledger('', self.thread.credits)}", span, id, message
            )

    def settle(self, promised: Assertion, span: Span, what: str) -> None:
        """At the end of a method or of an iteration: spare credits are dropped, but no debt may be."""
        credits = self.thread.credits
        due = self.temporary("$due", "$Credits", span, promised.ledger())
        covered = f"forall $r: Ref :: {{$credit({credits}, $r)}} $credit({due}, $r) <= $credit({credits}, $r)"
        self.check(covered, span, "credit.leaked:debt.remains", f"{what} might end with a debt to a channel")
        self.emit(f"{credits} := {due}", span)

    def same_locks(self, now: str, before: str, changed: list[str]) -> str:
        guard = "".join(f"$r != {monitor} ==> " for monitor in changed)
        new, old = f"$level({now}, $r)", f"$level({before}, $r)"
        return f"(forall $r: Ref :: {{{new}}} {{{old}}} {guard}{new} == {old})"

    def monitors(self, nodes: tuple[Node, ...], scope: Scope) -> list[str]:
        values = [self.terms.value(node, scope) for node in nodes]
        for node, value in zip(nodes, values, strict=True):
            self.terms.class_of(value.type, node.span)
        return [value.text for value in values]
