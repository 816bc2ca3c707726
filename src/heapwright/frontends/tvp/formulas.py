"""Parses the names, sets and formulas of a TVP file.

`foreach`, composite operations and actions are macros over names. Their text is parsed again for
each binding, so a formula holds plain predicates only.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

from heapwright.forms import kleene
from heapwright.forms.kleene import EQUAL, FALSE, HALF, TRUE, Formula, Variables
from heapwright.result import Rejected
from heapwright.syntax.lexer import Token
from heapwright.syntax.parser import Parser

T = TypeVar("T")

KLEENE = {"0": FALSE, "1": TRUE, "1/2": HALF}
MOST_REPEATS = 200_000

_POWERS = {"<->": 1, "->": 2, "|": 3, "||": 3, "&": 4, "&&": 4}


class FormulaParser(Parser[Formula]):
    def __init__(self, tokens: list[Token], arities: dict[str, int]) -> None:
        super().__init__(tokens, _POWERS)
        self.arities = arities
        self.sets: dict[str, list[str]] = {}
        self.bindings: dict[str, str] = {}
        self._repeats = 0

    def identifier(self) -> str:
        if self.token.kind not in ("name", "number") or self.token.text.startswith("%"):
            raise self.expected("a name")
        return self.advance().text

    def name(self) -> str:
        """`x` or `r[n,x]`, with the names that are bound replaced. In the second, `r` is never replaced."""
        text = self.identifier()
        if not self.accept("["):
            return self.bindings.get(text, text)
        self.descend()
        indices = self.separated(self.name, "]")
        self.ascend()
        return f"{text}[{','.join(indices)}]"

    def variables(self) -> Variables:
        self.expect("(")
        return tuple(self.separated(self.identifier, ")"))

    def kleene(self) -> Formula:
        if self.token.text not in KLEENE:
            raise self.expected("0, 1 or 1/2")
        return KLEENE[self.advance().text]

    def check_use(self, token: Token, name: str, arity: int) -> None:
        if name not in self.arities:
            raise Rejected(token.position, f"the predicate `{name}` is not declared")
        if self.arities[name] != arity:
            raise Rejected(token.position, f"`{name}` has arity {self.arities[name]}, not {arity}")

    def set_expression(self) -> list[str]:
        members = self._set_operand()
        while self.token.text in ("+", "-", "&"):
            sign, others = self.advance().text, self._set_operand()
            if sign == "+":
                members = list(dict.fromkeys(members + others))
            else:
                members = [member for member in members if (member in others) == (sign == "&")]
        return members

    def _set_operand(self) -> list[str]:
        if self.accept("{"):
            return list(dict.fromkeys(self.separated(self.name, "}")))
        if self.accept("("):
            self.descend()
            members = self.set_expression()
            self.expect(")")
            self.ascend()
            return members
        token, name = self.token, self.name()
        if name not in self.sets:
            raise Rejected(token.position, f"the set `{name}` is not declared")
        return self.sets[name]

    def skip_block(self) -> None:
        """Moves past the `{ ... }` that opens here."""
        opening, depth = self.expect("{"), 1
        while depth:
            if self.token.kind == "end":
                raise Rejected(opening.position, "this brace is never closed", "parser.error")
            text = self.advance().text
            depth += (text == "{") - (text == "}")

    def replay(self, start: int, bindings: dict[str, str], parse: Callable[[], T]) -> T:
        """Parses the text at `start` under other bindings, and comes back."""
        self._repeats += 1
        if self._repeats > MOST_REPEATS:
            raise self.error(f"the text is repeated more often than the limit of {MOST_REPEATS}")
        index, outer = self.index, self.bindings
        self.descend()
        self.seek(start)
        self.bindings = bindings
        result = parse()
        self.bindings = outer
        self.seek(index)
        self.ascend()
        return result

    def _iterations(self) -> Iterator[dict[str, str]]:
        variable = self.identifier()
        self.expect("in")
        return iter([{**self.bindings, variable: member} for member in self.set_expression()])

    def foreach(self, block: Callable[[], T]) -> list[T]:
        """After the word `foreach`. `block` parses up to and including the closing brace."""
        self.expect("(")
        iterations = self._iterations()
        self.expect(")")
        start = self.index + 1
        self.skip_block()
        return [self.replay(start, bindings, block) for bindings in iterations]

    def prefix(self) -> Formula:
        token = self.token
        if self.accept("("):
            formula = self.expression()
            if self.accept("?"):
                then = self.expression()
                self.expect(":")
                formula = kleene.choose(formula, then, self.expression())
            self.expect(")")
            return formula
        if self.accept("!"):
            return kleene.negate(self.expression(_POWERS["&"]))
        if token.kind == "number":
            return self.kleene()
        if token.text in ("|", "&"):
            return self._composite()
        if token.text in ("E", "A", "TC") and self.peek().text == "(":
            return self._binder()
        if token.kind != "name" or token.text.startswith("%"):
            raise self.expected("a formula")
        if self.peek().text in ("==", "!="):
            left, sign, right = self.identifier(), self.advance().text, self.identifier()
            return kleene.equal(left, right) if sign == "==" else kleene.negate(kleene.equal(left, right))
        return self._application()

    def _application(self) -> Formula:
        token, name = self.token, self.name()
        sign = self.advance().text if self.token.text in ("+", "*") else ""
        arguments = self.variables()
        if name == "sm" and len(arguments) == 1 and not sign:
            return kleene.negate(kleene.atom(EQUAL, *arguments, *arguments))
        self.check_use(token, name, len(arguments))
        if not sign:
            return kleene.atom(name, *arguments)
        if len(arguments) != 2:
            raise Rejected(token.position, f"`{sign}` needs a binary predicate")
        steps = kleene.path(name, *arguments)
        return steps if sign == "+" else kleene.either(kleene.equal(*arguments), steps)

    def _binder(self) -> Formula:
        word, variables = self.advance(), self.variables()
        if word.text != "TC":
            if word.text == "E":
                return _exists(variables, self.expression())
            return kleene.negate(_exists(variables, kleene.negate(self.expression())))
        bound = self.variables()
        if len(variables) != 2 or len(bound) != 2 or bound[0] == bound[1]:
            raise Rejected(word.position, "TC takes two pairs of variables", "parser.error")
        return kleene.closure(variables, bound, self.expression())

    def _composite(self) -> Formula:
        kind = kleene.OR if self.advance().text == "|" else kleene.AND
        self.expect("/")
        self.expect("{")
        start = self.index
        while not (self.token.text == ":" and self.peek(2).text == "in" and self.peek(3).text != "["):
            if self.token.text == "{":
                self.skip_block()
            else:
                self.advance()
        self.advance()
        iterations = self._iterations()
        self.expect("}")
        return kleene.connect(kind, [self.replay(start, each, self._member) for each in iterations])

    def _member(self) -> Formula:
        formula = self.expression()
        self.expect(":")
        return formula

    def infix(self, left: Formula, operator: Token, power: int) -> Formula:
        right = self.expression(power)
        if operator.text in ("->", "<->"):
            return (kleene.implies if operator.text == "->" else kleene.same)(left, right)
        return kleene.connect(kleene.AND if power == _POWERS["&"] else kleene.OR, (left, right))


def _exists(variables: Variables, body: Formula) -> Formula:
    """As in TVLA, a disjunct that mentions none of the variables counts even in an empty universe."""
    parts = body.parts if body.kind == kleene.OR else (body,)
    outside = [part for part in parts if part.free.isdisjoint(variables)] if len(parts) > 1 else []
    inside = kleene.either(*[part for part in parts if part not in outside])
    return kleene.either(kleene.exists(dict.fromkeys(variables), inside), *outside)
