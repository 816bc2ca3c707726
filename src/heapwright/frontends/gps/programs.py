"""Parses Groove's control language, and resolves the names that programs call."""

from __future__ import annotations

from heapwright.forms.grammars import (
    NUMBER,
    SKIP,
    Argument,
    Procedure,
    Term,
    as_long_as_possible,
    attempt,
    choice,
    number,
    sequence,
)
from heapwright.result import Position, Rejected
from heapwright.syntax.lexer import Lexicon, Token
from heapwright.syntax.parser import Parser
from heapwright.syntax.source import load

_LEXICON = Lexicon(
    "{ } ( ) < > ; , . | * + # - :=",
    name=r"[A-Za-z_$][\w$]*(?:-[\w$]+)*|`[^`\n]+`",
    number=NUMBER,
)
_POWERS = {"|": 1, "*": 3, "+": 3}
_SORTS = ("node", "bool", "string", "int", "real")
_GROUPS = ("any", "other")


def read(paths: list[str], rules: list[str]) -> tuple[Term | None, dict[str, Procedure]]:
    """The main program, if one of the files has statements, and all procedures."""
    programs = [_Program(path) for path in paths]
    procedures: dict[str, Procedure] = {}
    for program in programs:
        for name, token in program.declared:
            if name in procedures or name in rules:
                raise Rejected(token.position, f"`{name}` is already a rule or procedure")
            procedures[name] = program.procedures[name]
    known = {*rules, *procedures}
    for program in programs:
        procedures |= {
            n: p._replace(body=program.resolved(p.body, known)) for n, p in program.procedures.items()
        }
    mains = [program for program in programs if program.statements]
    if len(mains) > 1:
        raise Rejected(Position(mains[1].path), f"{mains[0].path} has a main program already")
    return mains[0].resolved(sequence(*mains[0].statements), known) if mains else None, procedures


class _Program(Parser[Term]):
    def __init__(self, path: str) -> None:
        super().__init__(_LEXICON.scan(load(path)), _POWERS)
        self.path = path
        self.statements: list[Term] = []
        self.procedures: dict[str, Procedure] = {}
        self.declared: list[tuple[str, Token]] = []
        self._package = ""
        self._imports: dict[str, str] = {}
        self._first_uses: dict[str, Token] = {}
        self._variables: dict[str, str] = {}  #: with their sorts
        while self.token.kind != "end":
            self._declaration()

    def resolved(self, term: Term, known: set[str]) -> Term:
        if term.kind != "call":
            return term._replace(parts=tuple(self.resolved(part, known) for part in term.parts))
        if term.name.rpartition(".")[2] in _GROUPS and term.name not in known:
            return (
                term._replace(name=self._package + term.name)
                if term.name.startswith(("*", *_GROUPS))
                else term
            )
        for name in (self._imports.get(term.name, ""), self._package + term.name, term.name):
            if name in known:
                return term._replace(name=name)
        raise Rejected(self._first_uses[term.name].position, f"`{term.name}` is no enabled rule or procedure")

    def _declaration(self) -> None:
        if self.accept("package"):
            self._package = self._qualified() + "."
            self.expect(";")
        elif self.accept("import"):
            name = self._qualified()
            self._imports[name.rpartition(".")[2]] = name
            self.expect(";")
        elif self.token.text in ("function", "recipe"):
            self._procedure(self.advance().text == "recipe")
        else:
            self.statements.append(self._statement())

    def _procedure(self, is_recipe: bool) -> None:
        token = self.take("name")
        outer, self._variables = self._variables, {}
        self.expect("(")
        parameters = tuple(self.separated(self._parameter, ")"))
        priority = self._priority() if self.accept("priority") else 0
        name = self._package + token.text
        self.declared.append((name, token))
        self.procedures[name] = Procedure(self._statement(), is_recipe, parameters, priority)
        self._variables = outer

    def _priority(self) -> int:
        if not self.token.text.isdecimal():
            raise self.expected("a whole number")
        return int(self.advance().text)

    def _parameter(self) -> Argument:
        kind = "out" if self.accept("out") else "in"
        if self.token.text not in _SORTS:
            raise self.expected("a type")
        sort = self.advance().text
        self._variables[self.token.text] = sort
        return self._variable(kind)

    def _variable(self, kind: str) -> Argument:
        if self.token.kind == "name" and self.token.text not in self._variables:
            raise self.error(f"the variable `{self.token.text}` is not declared")
        name = self.take("name").text
        return Argument(kind, name, sort=self._variables[name])

    def _qualified(self) -> str:
        parts: list[str] = []
        while not parts or self.accept("."):
            parts.append("*" if self.accept("*") else self.take("name").text.strip("`"))
        return ".".join(parts)

    def _statement(self) -> Term:
        self.descend()
        term = self._compound() or self._simple()
        self.ascend()
        return term

    def _compound(self) -> Term | None:
        if self.accept("{"):
            return self._block("}")
        if self.accept("<"):
            return Term("atomic", (self._block(">"),))
        if self.accept("alap"):
            return as_long_as_possible(self._statement())
        if self.token.text in ("while", "until"):
            return Term(self.advance().text, (self._condition(), self._statement()))
        if self.accept("do"):
            body = self._statement()
            kind = "until" if self.accept("until") else self.expect("while").text
            return sequence(body, Term(kind, (self._condition(), body)))
        if self.accept("if"):
            return Term("if", (self._condition(), self._statement(), self._otherwise()))
        if self.accept("try"):
            return attempt(self._statement(), self._otherwise())
        if self.accept("choice"):
            parts = [self._statement()]
            while self.accept("or"):
                parts.append(self._statement())
            return choice(*parts)
        return None

    def _block(self, close: str) -> Term:
        parts = []
        while not self.accept(close):
            parts.append(self._statement())
        return sequence(*parts)

    def _otherwise(self) -> Term:
        return self._statement() if self.accept("else") else SKIP

    def _condition(self) -> Term:
        self.expect("(")
        term = SKIP if self.accept("true") else self.expression()
        self.expect(")")
        return term

    def _simple(self) -> Term:
        is_declaration = self.token.text in _SORTS and self.peek().kind == "name"
        sort = self.advance().text if is_declaration else ""
        targets: list[Argument] = []
        if is_declaration or self.peek().text in (",", ":="):
            while not targets or self.accept(","):
                if is_declaration:
                    self._variables[self.token.text] = sort
                targets.append(self._variable("result"))
            if is_declaration and self.accept(";"):
                return SKIP
            self.expect(":=")
        term = self._call() if targets else self.expression()
        self.expect(";")
        return term._replace(arguments=(*(term.arguments or ()), *targets)) if targets else term

    def prefix(self) -> Term:
        if self.accept("#"):
            return as_long_as_possible(self.expression(2))
        if self.accept("("):
            term = self.expression()
            self.expect(")")
            return term
        return self._call()

    def _call(self) -> Term:
        token, name = self.token, self._qualified()
        self._first_uses.setdefault(name, token)
        arguments = tuple(self.separated(self._argument, ")")) if self.accept("(") else None
        return Term("call", name=name, arguments=arguments)

    def infix(self, left: Term, operator: Token, power: int) -> Term:
        if operator.text == "|":
            parts = [left, self.expression(power)]
            while self.accept("|"):
                parts.append(self.expression(power))
            return choice(*parts)
        star = Term("star", (left,))
        return star if operator.text == "*" else sequence(left, star)

    def _argument(self) -> Argument:
        sign = -1 if self.accept("-") else 1
        if self.token.kind == "number" or sign < 0:
            value = sign * number(self.take("number").text)
            return Argument("literal", literal=value, sort="real" if isinstance(value, float) else "int")
        if self.token.kind == "string":
            return Argument("literal", literal=self.advance().text[1:-1].replace('\\"', '"'), sort="string")
        if self.token.text in ("true", "false"):
            return Argument("literal", literal=self.advance().text == "true", sort="bool")
        if self.accept("_"):
            return Argument("_")
        return self._variable("out" if self.accept("out") else "in")
