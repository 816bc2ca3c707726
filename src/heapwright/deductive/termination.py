"""Turns `decreases` clauses into assertions, so that any back end checks termination.

A checked member keeps its name and contract. Its calls and loops gain `asserting` expressions and
`assert` statements whose `name` is the error id; a back end checks these and need not assume them.
The checked member is for its own proof only: callers and axioms use the original.
"""

from __future__ import annotations

from typing import NamedTuple

from heapwright.deductive.flow import Block, control_flow
from heapwright.forms.viper import (
    Expr,
    Function,
    Method,
    Program,
    Span,
    Stmt,
    Variable,
    joined,
    substitute,
    truth,
    use,
)
from heapwright.forms.viper_calls import components, function_graph, method_graph
from heapwright.forms.viper_lets import let


class _Measure(NamedTuple):
    """A `decreases` tuple, and the condition under which it is claimed."""

    condition: Expr
    values: tuple[Expr, ...]


def _measure(clauses: tuple[Expr, ...]) -> _Measure | None:
    return next((_Measure(c.args[0], c.args[1:]) for c in clauses if c.name == "tuple"), None)


def _ends(clauses: tuple[Expr, ...], span: Span) -> Expr:
    return joined("||", [clause.args[0] for clause in clauses if clause.name != "*"], span)


def _implies(premise: Expr, conclusion: Expr) -> Expr:
    return Expr("==>", (premise, conclusion), conclusion.span)


def _assert(reason: str, condition: Expr, span: Span) -> Stmt:
    return Stmt("assert", (condition,), span, f"termination.failed:{reason}")


class Termination:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._component = components(function_graph(program)) | components(method_graph(program))
        self._temporaries = 0

    def function(self, function: Function) -> Function:
        measure = _measure(function.decreases)
        if measure is None:
            return function

        def checked(expr: Expr) -> Expr:
            call = expr.args[0] if expr.op == "reveal" else expr
            if call.op != "call":
                return expr.with_args(tuple(map(checked, expr.args)))
            callee = self._program.functions[call.name]
            bound = tuple(self._temporary(arg) for arg in call.args)
            body = call.with_args(tuple(map(use, bound)))
            checks = self._call(function, measure, callee, body.args, call.span)
            body = expr.with_args((body,)) if expr.op == "reveal" else body
            for check in reversed(checks):
                body = Expr("asserting", (check.args[0], body), call.span, check.name, call.type)
            for variable, arg in zip(reversed(bound), reversed(call.args), strict=True):
                body = let(variable, checked(arg), body)
            return body

        requires, ensures = tuple(map(checked, function.requires)), tuple(map(checked, function.ensures))
        return function._replace(
            requires=requires, ensures=ensures, body=function.body and checked(function.body)
        )

    def method(self, method: Method) -> Method:
        if method.body is None or not (method.decreases or any(s.decreases for s in method.body.walk())):
            return method
        setup, measure = self._remember(_measure(method.decreases), method.span)
        jumped_to = _loop_labels(control_flow(method.body)[0]) if measure else set()

        def checked(statement: Stmt) -> Stmt:
            op, span = statement.op, statement.span
            parts = [statement.with_body(tuple(map(checked, statement.body)))]
            if op == "while":
                parts = [self._loop(parts[0])]
            if measure and op == "call":
                callee = self._program.methods[statement.name]
                parts[:0] = self._call(method, measure, callee, statement.args, span)
            elif measure and (op == "while" or (op == "label" and statement.name in jumped_to)):
                entered = joined("&&", [measure.condition, *statement.args[: op == "while"]], span)
                ends = _implies(entered, _ends(statement.decreases, span))
                parts.insert(op == "label", _assert("termination.condition.false", ends, span))
            return parts[0] if len(parts) == 1 else Stmt("block", (), span, "", tuple(parts))

        return method._replace(body=method.body.with_body((*setup, checked(method.body))))

    def _temporary(self, value: Expr) -> Variable:
        self._temporaries += 1
        return Variable(f"@measure{self._temporaries}", value.type, value.span)

    def _remember(self, measure: _Measure | None, span: Span) -> tuple[list[Stmt], _Measure | None]:
        """Statements that copy the measure into new variables, and the measure in terms of those."""
        if measure is None:
            return [], None
        declaration = Stmt("var", (), span)
        values = (measure.condition, *measure.values)
        declaration.bound = tuple(map(self._temporary, values))
        copies = [Stmt("assign", (value,), value.span) for value in values]
        for copy, variable in zip(copies, declaration.bound, strict=True):
            copy.targets = (use(variable),)
        condition, *remembered = map(use, declaration.bound)
        cases = (Stmt("block", (), span, "", tuple(copies[1:])), Stmt("block", (), span))
        statements = [declaration, copies[0], Stmt("if", (condition,), span, "", cases)]
        return statements, _Measure(condition, tuple(remembered))

    def _loop(self, loop: Stmt) -> Stmt:
        now = _measure(loop.decreases)
        setup, before = self._remember(now, loop.span)
        if now is None or before is None:
            return loop
        span = next(clause.span for clause in loop.decreases if clause.name == "tuple")
        again = _Measure(joined("&&", [before.condition, loop.args[0]], span), before.values)
        return loop.with_body(
            (loop.body[0].with_body((*setup, loop.body[0], *self._descent(again, now, span))),)
        )

    def _call(
        self,
        caller: Function | Method,
        measure: _Measure,
        callee: Function | Method,
        args: tuple[Expr, ...],
        span: Span,
    ) -> list[Stmt]:
        values = {parameter.name: arg for parameter, arg in zip(callee.parameters, args, strict=True)}
        clauses = tuple(substitute(clause, values) for clause in callee.decreases)
        if self._component[caller.name] == self._component[callee.name]:
            return self._descent(measure, _measure(clauses) or _Measure(truth(False, span), ()), span)
        return [
            _assert("termination.condition.false", _implies(measure.condition, _ends(clauses, span)), span)
        ]

    def _descent(self, before: _Measure, after: _Measure, span: Span) -> list[Stmt]:
        smaller = _implies(after.condition, self._below(after.values, before.values, span))
        return [
            _assert("tuple.condition.false", _implies(before.condition, after.condition), span),
            _assert("tuple.false", _implies(before.condition, smaller), span),
        ]

    def _below(self, new: tuple[Expr, ...], old: tuple[Expr, ...], span: Span) -> Expr:
        """The lexicographic order, as far as the types of the two tuples agree."""
        known = "decreasing" in self._program.domain_functions and "bounded" in self._program.domain_functions
        if not (known and new and old and new[0].type == old[0].type):
            return truth(False, span)
        descends = [
            Expr("apply", (new[0], old[0]), span, "decreasing"),
            Expr("apply", old[:1], span, "bounded"),
        ]
        for node in descends:
            node.type_args = (old[0].type,)
        stays = [Expr("==", (new[0], old[0]), span), self._below(new[1:], old[1:], span)]
        return joined("||", [joined("&&", descends, span), joined("&&", stays, span)], span)


def _loop_labels(blocks: list[Block]) -> set[str]:
    loops = [block.loop for block in blocks if block.loop]
    return {loop.head.origin.name for loop in loops}.union(*[_loop_labels(loop.blocks) for loop in loops])
