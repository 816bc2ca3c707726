"""Parses Viper's statements and declarations."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from heapwright.forms.viper import (
    Domain,
    DomainFunction,
    Expr,
    Function,
    Method,
    Predicate,
    Span,
    Stmt,
    Variable,
    truth,
    use,
)
from heapwright.frontends.viper.adts import Adt, Constructor
from heapwright.frontends.viper.expressions import (
    DECLARATION_WORDS,
    STATEMENT_WORDS,
    UNSTATED,
    ExpressionParser,
    syntax_error,
)
from heapwright.frontends.viper.inference import type_error
from heapwright.result import Rejected
from heapwright.syntax.source import Source

_WITH_ONE_OPERAND = ("inhale", "exhale", "assert", "assume", "refute", "fold", "unfold", "apply")
_AFTER_A_MACRO = frozenset(f"{DECLARATION_WORDS} {STATEMENT_WORDS} }} ; && || ==> --* ==".split()) | {""}


class Import(NamedTuple):
    path: str
    span: Span
    standard: bool


class Macro(NamedTuple):
    name: str
    span: Span
    parameters: tuple[str, ...] | None
    body: Expr | Stmt


Member: TypeAlias = Variable | Domain | Adt | Function | Predicate | Method


class FileParser(ExpressionParser):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.imports: list[Import] = []
        self.macros: list[Macro] = []
        self.members: list[Member] = []
        self.local_macros: dict[Stmt, list[Macro]] = {}  #: by the block that defines them
        self.axioms: list[tuple[str, Span]] = []  #: those that have a name
        self.measure: Span | None = None  #: some `decreases` clause that has a measure
        self._macros_allowed = True

    def parse(self) -> None:
        while self.token.kind != "end":
            start, annotations = self.token.offset, self.annotations()
            word = self.token.text
            if word not in DECLARATION_WORDS.split():
                raise self.expected("a declaration")
            self.advance()
            if word == "import":
                self.imports.append(self._import(start))
            elif word == "define":
                self.macros.append(self._macro(start))
            elif word == "field":
                self.members += self.variables()
            else:
                self.members.append(self._member(word, start, "opaque" in annotations))
            self.accept(";")

    def _import(self, start: int) -> Import:
        if not self.accept("<"):
            return Import(self.take("string").text[1:-1], self.since(start), False)
        path = ""
        while not self.accept(">"):
            path += self.advance().text
        return Import(path, self.since(start), True)

    def _macro(self, start: int) -> Macro:
        name = self.identifier()
        span = self.since(start)
        parameters = None
        if self.token.text == "(":
            close = self.closing(self.index)
            inside = self.tokens[self.index + 1 : close]
            listed = all(t.text == "," if i % 2 else t.kind == "name" for i, t in enumerate(inside))
            if listed and self.tokens[close + 1].text not in _AFTER_A_MACRO:
                self.advance()
                parameters = tuple(self.separated(self.identifier, ")"))
                if len(set(parameters)) < len(parameters):
                    raise syntax_error(span, f"the macro `{name}` has two parameters of one name")
        body = self._block_without_macros() if self.token.text == "{" else self.expression()
        return Macro(name, span, parameters, body)

    def _member(self, word: str, start: int, opaque: bool) -> Member:
        name = self.identifier()
        span = self.since(start)
        if word == "domain":
            return self._domain(name, span)
        if word == "adt":
            return self._adt(name, span)
        parameters = self._parameters()
        if word == "predicate":
            return Predicate(name, span, parameters, self._braced() if self.token.text == "{" else None)
        if word == "function":
            self.expect(":")
            type = self.type()
            requires, ensures, decreases = self._clauses("requires", "ensures", "decreases")
            value = self._braced() if self.token.text == "{" else None
            return Function(name, span, parameters, type, requires, ensures, decreases, value, opaque)
        results = self._parameters() if self.accept("returns") else ()
        requires, ensures, decreases = self._clauses("requires", "ensures", "decreases")
        body = self._block() if self.token.text == "{" else None
        return Method(name, span, parameters, results, requires, ensures, decreases, body)

    def _parameters(self) -> tuple[Variable, ...]:
        self.expect("(")
        return tuple(self.separated(self.variable, ")"))

    def _braced(self) -> Expr:
        self.expect("{")
        inner = self.expression()
        self.expect("}")
        return inner

    def _clauses(self, *words: str) -> list[tuple[Expr, ...]]:
        found: dict[str, list[Expr]] = {word: [] for word in words}
        while self.token.text in found:
            word = self.advance()
            found[word.text].append(
                self._decreases(word.offset) if word.text == "decreases" else self.expression()
            )
            self.accept(";")
        return [tuple(clauses) for clauses in found.values()]

    def _decreases(self, start: int) -> Expr:
        kind = self.advance().text if self.token.text in ("_", "*") else "tuple"
        measures: list[Expr] = []
        ends = ("{", "requires", "ensures", "invariant", "decreases", "@")
        if kind == "tuple" and self.token.text not in _AFTER_A_MACRO and self.token.text not in ends:
            measures.append(self.expression())
            while self.accept(","):
                measures.append(self.expression())
            self.measure = self.since(start)
        condition = self.expression() if self.accept("if") else truth(True, self.since(start))
        return Expr("decreases", (condition, *measures), self.since(start), kind)

    def _type_parameters(self) -> tuple[str, ...]:
        return tuple(self.separated(lambda: "'" + self.identifier(), "]")) if self.accept("[") else ()

    def _domain(self, name: str, span: Span) -> Domain:
        parameters = self._type_parameters()
        sort = self._interpretation(span) if self.accept("interpretation") else ""
        functions, axioms = [], []
        self.expect("{")
        while not self.accept("}"):
            self.annotations()
            if self.accept("axiom"):
                if self.token.text != "{":
                    start = self.token.offset
                    self.axioms.append((self.identifier(), self.since(start)))
                axioms.append(self._braced())
            else:
                functions.append(self._domain_function(name))
            self.accept(";")
        return Domain(name, span, parameters, tuple(functions), tuple(axioms), sort)

    def _interpretation(self, span: Span) -> str:
        def entry() -> tuple[str, str]:
            backend = self.identifier()
            self.expect(":")
            return backend, self._smtlib()

        self.expect("(")
        sorts = dict(self.separated(entry, ")"))
        if "SMTLIB" not in sorts:
            raise Rejected(span.position, "this domain has no SMTLIB interpretation", "consistency.error")
        return sorts["SMTLIB"]

    def _smtlib(self) -> str:
        """A sort or a function's name. It is pasted into queries, so it must not be able to end one."""
        token = self.take("string")
        text, depth = token.text[1:-1], 0
        for character in text:
            depth += (character == "(") - (character == ")")
            if depth < 0 or character in ';|"\\' or not character.isascii():
                break
        else:
            if depth == 0 and text.strip():
                return text
        raise Rejected(token.position, "an interpretation must be an SMT-LIB sort or name", "parser.error")

    def _domain_function(self, domain: str) -> DomainFunction:
        def parameter() -> Variable:
            start = self.token.offset
            return (
                self.variable() if self.peek().text == ":" else Variable("", self.type(), self.since(start))
            )

        start, unique = self.token.offset, self.accept("unique")
        if not self.accept("function"):
            raise self.expected("`function`, `axiom` or `}`")
        name = self.identifier()
        span = self.since(start)
        self.expect("(")
        parameters = tuple(self.separated(parameter, ")"))
        self.expect(":")
        type = self.type()
        meaning = self._smtlib() if self.accept("interpretation") else ""
        if unique and parameters:
            raise Rejected(span.position, "a `unique` function cannot have parameters", "consistency.error")
        return DomainFunction(name, span, domain, parameters, type, unique, meaning)

    def _adt(self, name: str, span: Span) -> Adt:
        parameters = self._type_parameters()
        constructors = []
        self.expect("{")
        while not self.accept("}"):
            self.annotations()
            start = self.token.offset
            constructors.append(Constructor(self.identifier(), self.since(start), self._parameters()))
            self.accept(";")
        adt = Adt(name, span, parameters, tuple(constructors), None)
        if self.accept("derives"):
            self.expect("{")
            while not self.accept("}"):
                adt = adt._replace(contains_without=self._derived_contains(adt))
        return adt

    def _derived_contains(self, adt: Adt) -> list[str]:
        """The parts that `contains` leaves out."""
        word = self.expect("contains")
        if adt.contains_without is not None:
            raise type_error(self.since(word.offset), "`contains` is derived twice")
        without: list[str] = []
        while self.accept("," if without else "without"):
            start = self.token.offset
            without.append(self.identifier())
            if all(part.name != without[-1] for part in adt.destructors()):
                raise type_error(self.since(start), f"`{adt.name}` has no part `{without[-1]}`")
        return without

    def _block_without_macros(self) -> Stmt:
        allowed, self._macros_allowed = self._macros_allowed, False
        block = self._block()
        self._macros_allowed = allowed
        return block

    def _block(self) -> Stmt:
        opening = self.expect("{").offset
        self.descend()
        statements: list[Stmt] = []
        macros = []
        while not self.accept("}"):
            self.annotations()
            start = self.token.offset
            if self.token.text == "define" and not self._macros_allowed:
                raise self.error("a macro cannot be defined inside a macro or a proof script")
            if self.accept("define"):
                macros.append(self._macro(start))
            elif self.accept("var"):
                statements += self._declaration(start)
            elif not self.accept(";"):
                statements.append(self._statement(start))
        self.ascend()
        block = Stmt("block", (), self.since(opening), "", tuple(statements))
        if macros:
            self.local_macros[block] = macros
        return block

    def _declaration(self, start: int) -> list[Stmt]:
        variables = self.variables()
        declaration = Stmt("var", (), self.since(start))
        declaration.bound = variables
        if not self.accept(":="):
            return [declaration]
        return [declaration, self._assignment([use(variable) for variable in variables], start)]

    def _statement(self, start: int) -> Stmt:
        word = self.token.text
        if word == "{":
            return self._block()
        if word not in _STATEMENT_STARTS:
            return self._assignment_or_call(start)
        self.advance()
        if word in _WITH_ONE_OPERAND:
            return Stmt(word, (self.expression(),), self.since(start))
        if word == "if":
            return self._conditional(start)
        if word == "while":
            condition = self.bracketed()
            span = self.since(start)
            invariants, decreases = self._clauses("invariant", "decreases")
            loop = Stmt("while", (condition, *invariants), span, "", (self._block(),))
            loop.decreases = decreases
            return loop
        if word == "package":
            wand = self.expression()
            span = self.since(start)
            script = self._block_without_macros() if self.token.text == "{" else Stmt("block", (), span)
            return Stmt("package", (wand,), span, "", (script,))
        if word == "goto" or word == "label":
            name = self.identifier()
            span = self.since(start)
            return Stmt(word, self._clauses("invariant")[0] if word == "label" else (), span, name)
        return self._quasihavoc(word, start)

    def _conditional(self, start: int) -> Stmt:
        condition = self.bracketed()
        span = self.since(start)
        then = self._block()
        start = self.token.offset
        if self.accept("elseif"):
            otherwise = Stmt("block", (), span, "", (self._conditional(start),))
        else:
            otherwise = self._block() if self.accept("else") else Stmt("block", (), span)
        return Stmt("if", (condition,), span, "", (then, otherwise))

    def _quasihavoc(self, word: str, start: int) -> Stmt:
        bound: tuple[Variable, ...] = ()
        if word == "quasihavocall":
            bound = self.variables()
            self.expect("::")
        operand = self.expression()
        args = operand.args if operand.op == "==>" else (truth(True, operand.span), operand)
        statement = Stmt("quasihavoc", args, self.since(start))
        statement.bound = bound
        return statement

    def _assignment_or_call(self, start: int) -> Stmt:
        if self.token.kind != "name" and self.token.text != "(":
            raise self.expected("a statement")
        targets = [self.expression()]
        while self.accept(","):
            targets.append(self.expression())
        if self.accept(":="):
            return self._assignment(targets, start)
        if len(targets) > 1 or targets[0].op not in ("call", "var"):
            raise syntax_error(self.since(start), "expected a statement, found an expression")
        return Stmt("assign", (targets[0],), self.since(start))

    def _assignment(self, targets: list[Expr], start: int) -> Stmt:
        """Method calls and uses of macros are `assign` too, until their names are looked up."""
        if self.accept("new"):
            self.expect("(")
            everything = self.accept("*")
            fields = self.separated(self.identifier, ")")
            statement = Stmt("new", (), self.since(start), "*" if everything else "")
            statement.bound = tuple(Variable(name, UNSTATED, statement.span) for name in fields)
        else:
            statement = Stmt("assign", (self.expression(),), self.since(start))
        statement.targets = tuple(targets)
        return statement


_STATEMENT_STARTS = frozenset(STATEMENT_WORDS.split())
