"""The Chalice front end: source text to its encoding in Viper, or a rejection.

Reading order: `tree`, `parser`, `theory`, `expressions`, `assertions`, `body`, `concurrency`, `statements`.
This module translates declarations. Each member takes `this`, and a method also its read amount and, where
the program needs them, the locks and credits of its thread.
"""

from __future__ import annotations

import re

from heapwright.forms.viper import Span, Type, Variable
from heapwright.frontends.chalice import theory
from heapwright.frontends.chalice.assertions import Assertions
from heapwright.frontends.chalice.expressions import Scope, Thread, Value
from heapwright.frontends.chalice.parser import parse
from heapwright.frontends.chalice.statements import LOCKS_CHANGED, Statements
from heapwright.frontends.chalice.tree import BOOL, Class, Member, Node, Program
from heapwright.frontends.encoding import Encoding, Marks, braced, indented
from heapwright.frontends.viper.inference import type_error
from heapwright.syntax.source import Source

_THEORIES = (
    (r"\$read\(|\$epsilon\(", theory.AMOUNTS),
    (r"\.\$joinable", theory.TOKENS),
    (r"[.(]\$mu\b", theory.LEVELS),
)


def encode(source: Source) -> Encoding:
    program, marks = parse(source), Marks(source)
    terms = Assertions(program, marks)
    lines = [line for declared in program.classes.values() for line in _Members(terms, declared).lines()]
    text = "\n".join(lines)
    prelude = [part for pattern, part in _THEORIES if re.search(pattern, text)]
    prelude += [theory.LOCKS] * program.has_locks + [theory.CREDITS] * program.has_credits
    return marks.finish(prelude + lines, _assumptions(program))


def _assumptions(program: Program) -> tuple[str, ...]:
    members = [member for declared in program.classes.values() for member in declared.members.values()]
    used = {node.op for member in members if member.body for node in member.body.walk()}
    found = []
    if program.has_locks and "join" in used:
        found.append("no thread waits in a `join` for one that needs its locks or its messages")
    if used & {"acquire", "lock", "receive"}:
        found.append("no thread runs forever while it holds a lock or owes a message")
    if "assume" in used:
        found.append("each `assume` holds")
    return tuple(found)


class _Members:
    def __init__(self, terms: Assertions, declared: Class) -> None:
        self._terms = terms
        self._program = terms.program
        self._class = declared

    def lines(self) -> list[str]:
        translators = {"method": self._method, "function": self._function, "predicate": self._predicate}
        lines = self._invariant() if self._class.invariants or self._class.is_channel else []
        for member in self._class.members.values():
            self._terms.forget_names()
            lines += translators.get(member.kind, self._field)(member)
        return lines

    def _scope(self, read: str, inputs: tuple[Variable, ...], outputs: tuple[Variable, ...] = ()) -> Scope:
        variables = {"this": Value("this", Type(self._class.name))}
        for variable in inputs + outputs:
            if variable.name in variables:
                raise type_error(variable.span, f"`{variable.name}` is already declared")
            variables[variable.name] = Value(
                self._terms.fresh(variable.name), variable.type, variable in outputs
            )
        return Scope(variables, read)

    def _declared(self, variables: tuple[Variable, ...], scope: Scope) -> list[str]:
        return [f"{scope.variables[v.name].text}: {self._terms.sort(v.type, v.span)}" for v in variables]

    def _heading(self, kind: str, name: str, span: Span, parameters: list[str], rest: str = "") -> str:
        listed = ", ".join(["this: Ref", *parameters])
        return "\n" + self._terms.mark(f"{kind} {self._class.name}${name}({listed}){rest}", span)

    def _contract(self, requires: list[str], ensures: list[str]) -> list[str]:
        clauses = [f"requires {clause}" for clause in ["this != null", *requires]]
        return indented(clauses + [f"ensures {clause}" for clause in ensures])

    def _field(self, field: Member) -> list[str]:
        name = f"{self._class.name}${field.name}"
        lines = [f"field {name}: {self._terms.sort(field.type, field.span)}"]
        if field.kind == "tracked":
            self._terms.class_of(field.type, field.span)
            lines.append(f"field {name}$back: Set[Ref]")
        return lines

    def _invariant(self) -> list[str]:
        """Statements use the invariant in place. This method only checks that it frames itself."""
        declared = self._class
        scope = self._scope("$read()", declared.parameters)
        name = "where" if declared.is_channel else "invariant"
        heading = self._heading("method", name, declared.span, self._declared(declared.parameters, scope))
        return [heading, *self._contract(self._terms.assertion(declared.invariants, scope).clauses, []), "{}"]

    def _predicate(self, member: Member) -> list[str]:
        body = self._terms.without_credits(
            member.body or Node("true", member.span), self._scope("$read()", ())
        )
        return braced(self._heading("predicate", member.name, member.span, []), [f"this != null && {body}"])

    def _function(self, member: Member) -> list[str]:
        terms, scope = self._terms, self._scope("wildcard", member.parameters)
        for node in (node for clause in member.ensures for node in clause.walk()):
            if node.op == "unfolding":
                raise type_error(node.span, "`unfolding` is not allowed in the postcondition of a function")
        requires = [terms.without_credits(clause, scope) for clause in member.requires]
        after = scope.binding({"result": Value("result", member.type)})
        ensures = [terms.mark(terms.typed(clause, BOOL, after), clause.span) for clause in member.ensures]
        parameters, sort = self._declared(member.parameters, scope), terms.sort(member.type, member.span)
        heading = self._heading("function", member.name, member.span, parameters, f": {sort}")
        body = braced("", [terms.typed(member.body, member.type, scope)]) if member.body else []
        return [heading, *self._contract(requires, ensures), *body]

    def _method(self, member: Member) -> list[str]:
        terms, span = self._terms, member.span
        entry, inside = Thread("$locks", "$given", "$floor"), Thread("$held", "$credits", "$floor")
        scope = self._scope("$rd", member.parameters, member.results)
        scope = scope._replace(thread=inside, old="old", old_thread=entry)
        inputs = {name: value for name, value in scope.variables.items() if not value.assignable}
        before = terms.assertion(member.requires, Scope(inputs, "$rd", entry))
        at_exit = scope if member.lockchange else scope._replace(thread=inside._replace(locks="$locks"))
        after = terms.assertion(member.ensures, at_exit)
        parameters = [*self._declared(member.parameters, scope), "$rd: Perm"]
        results = self._declared(member.results, scope)
        requires, ensures = ["none < $rd && $rd < 1/1000", *before.clauses], list(after.clauses)
        body = Statements(terms, scope)
        if self._program.has_locks:
            parameters.append("$locks: $Locks")
            results += ["$held: $Locks"] if member.lockchange else []
            body.emit("$held := $locks" if member.lockchange else "var $held: $Locks := $locks", span)
        if self._program.has_credits:
            parameters += ["$given: $Credits", "$floor: Perm"]
            results.append("$credits: $Credits")
            requires.append(f"$given == {before.ledger()}")
            ensures.append(terms.mark(f"$credits == {after.ledger()}", span))
            body.emit("$credits := $given", span)
        body.recall_levels(member, inputs, span)
        body.statement(member.body or Node("block", span))
        if self._program.has_credits:
            body.settle(after, span, f"`{member.name}`")
        if self._program.has_locks:
            same = body.same_locks("$held", "$locks", body.monitors(member.lockchange, scope))
            message = f"`{member.name}` might acquire or release a lock that no `lockchange` clause names"
            if member.lockchange:
                ensures.append(terms.mark(same, span, LOCKS_CHANGED, message))
            else:
                body.check(same, span, LOCKS_CHANGED, message)
        returns = f" returns ({', '.join(results)})" if results else ""
        heading = self._heading("method", member.name, span, parameters, returns)
        return [heading, *self._contract(requires, ensures), *braced("", body.hoisted + body.lines)]
