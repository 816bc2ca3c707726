"""Expands macros hygienically: a variable or label that a macro declares is renamed where it would clash.

A statement macro is spliced into the block that uses it, so what it declares stays in scope.
"""

from __future__ import annotations

from typing import NamedTuple

from heapwright.forms.viper import Domain, Expr, Function, Method, Predicate, Span, Stmt, Variable
from heapwright.frontends.viper.expressions import syntax_error
from heapwright.frontends.viper.parser import Macro, Member

LARGEST_EXPANSION = 2_000_000


class _Use(NamedTuple):
    """The use of a macro whose body is being copied."""

    span: Span | None  #: None outside macros
    values: dict[str, Expr]  #: the arguments, already expanded
    renamed: dict[str, str]
    active: tuple[str, ...]


_OUTSIDE = _Use(None, {}, {}, ())


class Expander:
    def __init__(self, macros: list[Macro], local: dict[Stmt, list[Macro]], taken: set[str]) -> None:
        self._macros: dict[str, Macro] = {}
        self._local = local
        self._taken = taken
        self._in_use: set[str] = set()  #: the local names of the member being expanded
        self._uses = 0
        self._nodes = 0
        self._define(macros)

    def _define(self, macros: list[Macro]) -> None:
        for macro in macros:
            if macro.name in self._macros or macro.name in self._taken:
                raise syntax_error(macro.span, f"the name `{macro.name}` is already in use")
            self._macros[macro.name] = macro

    def member(self, member: Member) -> Member:
        self._in_use = _local_names(member)
        if isinstance(member, Domain):
            return member._replace(axioms=self._all(member.axioms, _OUTSIDE))
        if isinstance(member, Predicate):
            return member._replace(body=member.body and self._expr(member.body, _OUTSIDE))
        if not isinstance(member, (Function, Method)):
            return member
        requires, ensures = self._all(member.requires, _OUTSIDE), self._all(member.ensures, _OUTSIDE)
        decreases = self._all(member.decreases, _OUTSIDE)
        if isinstance(member, Function):
            value = member.body and self._expr(member.body, _OUTSIDE)
            return member._replace(requires=requires, ensures=ensures, decreases=decreases, body=value)
        body = member.body and self._stmt(member.body, _OUTSIDE)
        return member._replace(requires=requires, ensures=ensures, decreases=decreases, body=body)

    def _all(self, exprs: tuple[Expr, ...], use: _Use) -> tuple[Expr, ...]:
        return tuple([self._expr(expr, use) for expr in exprs])

    def _name(self, name: str, use: _Use) -> str:
        """The name of a field, a label or a callee, which a macro may take as an argument."""
        value = use.values.get(name)
        if value is None:
            return use.renamed.get(name, name)
        if value.op != "var":
            raise syntax_error(value.span, f"the macro's parameter `{name}` must be given a name")
        return value.name

    def _bound(self, bound: tuple[Variable, ...], use: _Use) -> tuple[Variable, ...]:
        return tuple([Variable(self._name(v.name, use), v.type, use.span or v.span) for v in bound])

    def _enter(self, call: Expr, name: str, use: _Use) -> _Use:
        macro, span = self._macros[name], use.span or call.span
        if name in use.active:
            raise syntax_error(macro.span, f"the macro `{name}` is recursive")
        parameters = macro.parameters or ()
        if len(parameters) != len(call.args):
            raise syntax_error(span, f"the macro `{name}` takes {len(parameters)} arguments")
        if isinstance(macro.body, Expr) and (macro.parameters is None) != (call.op == "var"):
            brackets = "without" if macro.parameters is None else "with"
            raise syntax_error(span, f"the macro `{name}` is used {brackets} brackets")
        values = dict(zip(parameters, self._all(call.args, use), strict=True))
        self._uses += 1
        declared = [inner for inner in _declared(macro.body) if inner not in values]
        clashes = [inner for inner in declared if inner in self._in_use or inner in self._taken]
        renamed = use.renamed | {inner: f"{inner}@{self._uses}" for inner in clashes}
        self._in_use.update(declared)
        return _Use(span, values, renamed, (*use.active, name))

    def _macro_named(self, expr: Expr, use: _Use) -> str:
        if expr.op == "call" or (expr.op == "var" and expr.name not in use.values):
            name = self._name(expr.name, use)
            return name if name in self._macros else ""
        return ""

    def _count(self, span: Span) -> None:
        self._nodes += 1
        if self._nodes > LARGEST_EXPANSION:
            raise syntax_error(span, f"macros expand to more than the limit of {LARGEST_EXPANSION} nodes")

    def _argument(self, value: Expr) -> Expr:
        self._count(value.span)
        return value.map(self._argument)

    def _expr(self, expr: Expr, use: _Use) -> Expr:
        if expr.op == "var" and expr.name in use.values:
            return self._argument(use.values[expr.name])
        name = self._macro_named(expr, use)
        if name:
            body = self._macros[name].body
            if isinstance(body, Stmt):
                raise syntax_error(use.span or expr.span, f"the macro `{name}` is a statement, not a value")
            return self._expr(body, self._enter(expr, name, use))
        copy = expr.map(lambda operand: self._expr(operand, use))
        if use.span is not None:
            self._count(use.span)
            copy.span, copy.bound = use.span, self._bound(expr.bound, use)
            if expr.op == "field":
                value = use.values.get(expr.name)
                copy.name = value.name if value is not None and value.op == "var" else expr.name
            elif expr.op in ("var", "call", "old"):
                copy.name = self._name(expr.name, use)
        return copy

    def _stmt(self, statement: Stmt, use: _Use) -> Stmt:
        span = use.span or statement.span
        self._count(span)
        if statement.op == "assign" and not statement.targets:
            name = self._macro_named(statement.args[0], use)
            body = self._macros[name].body if name else None
            if isinstance(body, Stmt):
                return self._stmt(body, self._enter(statement.args[0], name, use))
        local = self._local.get(statement, [])
        self._define(local)
        inner: list[Stmt] = []
        for part in statement.body:
            expanded = self._stmt(part, use)
            inner += expanded.body if expanded.op != part.op else (expanded,)
        for macro in local:
            del self._macros[macro.name]
        copy = Stmt(
            statement.op, self._all(statement.args, use), span, self._name(statement.name, use), tuple(inner)
        )
        copy.bound = self._bound(statement.bound, use)
        copy.targets, copy.decreases = self._all(statement.targets, use), self._all(statement.decreases, use)
        return copy


def _local_names(member: Member) -> set[str]:
    if isinstance(member, Domain):
        return {name for axiom in member.axioms for name in _declared(axiom)}
    if not isinstance(member, (Function, Predicate, Method)):
        return set()
    names = {parameter.name for parameter in member.parameters}
    if isinstance(member, Method):
        names.update(
            [result.name for result in member.results], _declared(member.body) if member.body else ()
        )
    return names.union(*map(_declared, member.expressions()))


def _declared(body: Expr | Stmt) -> list[str]:
    if isinstance(body, Expr):
        return [variable.name for node in body.walk() for variable in node.bound]
    names = []
    for statement in body.walk():
        if statement.op == "label":
            names.append(statement.name)
        elif statement.op != "new":
            names += [variable.name for variable in statement.bound]
        names += [name for expr in statement.expressions() for name in _declared(expr)]
    return names
