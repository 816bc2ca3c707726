"""Parses Viper's types and expressions.

Names are not resolved here: every `f(...)` is a `call` and every `e.f` a `field`, until the type checker
has looked them up. `cast` stands for `(f(...): T)`.
"""

from __future__ import annotations

from heapwright.forms.viper import COLLECTIONS, INT, PERM, REF, Expr, Span, Type, Variable
from heapwright.forms.viper_text import POWERS, TIGHTEST
from heapwright.result import Rejected
from heapwright.syntax.lexer import Lexicon, Token
from heapwright.syntax.parser import Parser
from heapwright.syntax.source import Source

_LEXICON = Lexicon(
    r"<==> ==> --* := :: .. == != <= >= && || ++ + - * / \ % < > ! ? : ; , . ( ) [ ] { } | @",
    name=r"[A-Za-z_$][A-Za-z0-9_$']*",
)
DECLARATION_WORDS = "import define field method function predicate domain adt"
STATEMENT_WORDS = """var if while inhale exhale assert assume refute fold unfold package apply goto label
    quasihavoc quasihavocall"""
_OTHER_WORDS = """returns axiom unique requires ensures invariant decreases else elseif new unfolding applying
    asserting in old lhs let forall exists forperm acc perm write none wildcard epsilon result true false null
    Int Bool Perm Ref Rational Seq Set Multiset Map union intersection setminus subset"""
KEYWORDS = frozenset(f"{DECLARATION_WORDS} {STATEMENT_WORDS} {_OTHER_WORDS}".split())
_COMPARISONS = ("<", "<=", ">", ">=", "in")
_RENAMED = {"\\": "div", "--*": "wand"}
#: The type of a collection literal's elements, where the text does not give it.
UNSTATED = Type("")


class ExpressionParser(Parser[Expr]):
    def __init__(self, source: Source) -> None:
        super().__init__(_LEXICON.scan(source), {**POWERS, ".": TIGHTEST + 1, "[": TIGHTEST + 1})
        self.source = source
        self._bracketed: tuple[Expr | None, int] = (None, 0)  #: the last one, and where its bracket opens

    def since(self, start: int) -> Span:
        """From the offset `start` to the end of the last token taken."""
        last = self.tokens[self.index - 1]
        return Span(self.source, start, last.offset + len(last.text))

    def identifier(self) -> str:
        if self.token.kind != "name" or self.token.text in KEYWORDS:
            raise self.expected("a name")
        return self.advance().text

    def type(self) -> Type:
        if self.token.text in ("Int", "Bool", "Perm", "Ref", "Rational"):
            return Type(self.advance().text.replace("Rational", "Perm"))
        name = self.advance().text if self.token.text in COLLECTIONS else self.identifier()
        self.descend()
        # In `forperm x: T [x.f]` the bracket opens the resource.
        generic = self.token.text == "[" and (
            name in COLLECTIONS
            or self.tokens[self.closing(self.index) + 1].text != "::"
            or self._lists_types(self.index)
        )
        args = tuple(self.separated(self.type, "]")) if generic and self.accept("[") else ()
        self.ascend()
        return Type(name, args)

    def _lists_types(self, start: int) -> bool:
        return all(token.text not in (".", "(") for token in self.tokens[start : self.closing(start)])

    def closing(self, start: int) -> int:
        """The index of the bracket that closes the one at `start`."""
        depth = 0
        for index in range(start, len(self.tokens) - 1):
            text = self.tokens[index].text
            depth += (text == "(" or text == "[") - (text == ")" or text == "]")
            if depth == 0:
                return index
        return start

    def variable(self) -> Variable:
        start = self.token.offset
        name = self.identifier()
        span = self.since(start)
        self.expect(":")
        return Variable(name, self.type(), span)

    def variables(self) -> tuple[Variable, ...]:
        found = [self.variable()]
        while self.accept(","):
            found.append(self.variable())
        return tuple(found)

    def annotations(self) -> list[str]:
        """The keys of the annotations that stand here."""
        keys = []
        while self.accept("@"):
            keys.append(self.take("name").text)
            while self.accept("."):
                keys[-1] += "." + self.take("name").text
            self.expect("(")
            self.separated(lambda: self.take("string"), ")")
        return keys

    def triggers(self) -> tuple[tuple[Expr, ...], ...]:
        found = []
        while self.accept("{"):
            found.append(tuple(self.separated(self.expression, "}")))
        return tuple(found)

    def bracketed(self) -> Expr:
        self.expect("(")
        inner = self.expression()
        self.expect(")")
        return inner

    def prefix(self) -> Expr:
        token = self.token
        text, start = token.text, token.offset
        if token.kind == "name":
            if text in KEYWORDS:
                return self._keyword(text, start)
            self.advance()
            if self.token.text != "(" or self._begins_statement(token):
                return Expr("var", (), self.since(start), text)
            self.advance()
            args = tuple(self.separated(self.expression, ")"))
            return Expr("call", args, self.since(start), text)
        if token.kind == "number":
            self.advance()
            return Expr("int", (), self.since(start), text.lstrip("0") or "0", INT)
        return self._symbol(text, start)

    def _begins_statement(self, name: Token) -> bool:
        """Whether the bracket after a name opens the target of an assignment on the next line."""
        if "\n" not in self.source.text[name.offset : self.token.offset]:
            return False
        return self.tokens[self.closing(self.index) + 1].text in (".", "[", ":=")

    def _symbol(self, text: str, start: int) -> Expr:
        if text == "@":
            revealed = "reveal" in self.annotations()
            inner = self.expression(TIGHTEST)
            return Expr("reveal", (inner,), inner.span) if revealed and inner.op == "call" else inner
        if text not in ("(", "!", "-", "+", "|", "||", "["):
            raise self.expected("an expression")
        self._take_symbol(text[0])
        inner = self.expression(TIGHTEST if text in "!-+" else 0)
        if text == "(":
            if inner.op == "call" and self.accept(":"):
                inner = Expr("cast", (inner,), inner.span, "", self.type())
            self.expect(")")
            self._bracketed = (inner, start)
            return inner
        if text == "[":
            op = "range" if self.accept("..") else "inhale_exhale"
            if op != "range":
                self.expect(",")
            second = self.expression()
            self.expect(")" if op == "range" else "]")
            return Expr(op, (inner, second), self.since(start))
        if text[0] == "|":
            self._take_symbol("|")
            return Expr("size", (inner,), self.since(start))
        return inner if text == "+" else Expr("neg" if text == "-" else "!", (inner,), self.since(start))

    def _take_symbol(self, text: str) -> None:
        if text == "|" and self.token.text == "||":  # two bars of sizes, as in `||s| + 1|`
            self.token = self.tokens[self.index] = Token("symbol", "|", self.source, self.token.offset + 1)
        else:
            self.expect(text)

    def _keyword(self, word: str, start: int) -> Expr:
        if word in COLLECTIONS:
            return self._literal(word, start)
        if word in ("forall", "exists", "forperm", "let"):
            return self._binder(self.advance().text, start)
        if word == "epsilon":
            raise self.error("`epsilon` permissions are no longer part of Viper; use `wildcard`")
        at = self.index
        self.advance()
        if word in ("true", "false", "result"):
            return Expr("var" if word == "result" else "bool", (), self.since(start), word)
        if word in ("null", "write", "none", "wildcard"):
            return Expr(word, (), self.since(start), "", REF if word == "null" else PERM)
        if word in ("unfolding", "applying", "asserting"):
            first = self.expression(TIGHTEST)
            self.expect("in")
            return Expr(word, (first, self.expression()), self.since(start))
        if word == "old":
            label = ""
            if self.accept("["):
                label = "lhs" if self.accept("lhs") else self.identifier()
                self.expect("]")
            return Expr("old", (self.bracketed(),), self.since(start), label)
        if word == "perm" or word == "domain":
            return Expr("perm" if word == "perm" else "keys", (self.bracketed(),), self.since(start))
        if word == "acc":
            self.expect("(")
            location = self.expression()
            amount = self.expression() if self.accept(",") else Expr("write", (), location.span, "", PERM)
            self.expect(")")
            return Expr("acc", (location, amount), self.since(start))
        self.seek(at)
        raise self.expected("an expression")

    def _literal(self, kind: str, start: int) -> Expr:
        stated = self.peek().text == "["
        type = self.type() if stated else Type(self.advance().text, (UNSTATED,) * COLLECTIONS[kind])
        self.expect("(")
        items = self.separated(self._maplet if kind == "Map" else lambda: (self.expression(),), ")")
        return Expr("literal", tuple(part for item in items for part in item), self.since(start), "", type)

    def _maplet(self) -> tuple[Expr, ...]:
        key = self.expression()
        self.expect(":=")
        return key, self.expression()

    def _binder(self, word: str, start: int) -> Expr:
        first: tuple[Expr, ...] = ()
        triggers: tuple[tuple[Expr, ...], ...] = ()
        bound: tuple[Variable, ...]
        if word == "let":
            offset = self.token.offset
            bound = (Variable(self.identifier(), UNSTATED, self.since(offset)),)
            self.expect("==")
            first = (self.bracketed(),)
            self.expect("in")
        else:
            bound = self.variables()
            if word == "forperm":
                self.expect("[")
                first = (self.expression(),)
                self.expect("]")
            self.expect("::")
            triggers = self.triggers()
        node = Expr(word, (*first, self.expression()), self.since(start))
        node.bound, node.triggers = bound, triggers
        return node

    def infix(self, left: Expr, operator: Token, power: int) -> Expr:
        op, start = operator.text, self._bracketed[1] if left is self._bracketed[0] else left.span.start
        if op == ".":
            name = self.identifier()
            return Expr("field", (left,), self.since(start), name)
        if op == "[":
            return self._subscript(left, start)
        if op == "?":
            then = self.expression()
            self.expect(":")
            return Expr("?:", (left, then, self.expression()), self.since(start))
        rightwards = op in ("==>", "<==>", "==", "!=")
        right = self.expression(0 if op == "--*" else power - rightwards)
        node = Expr(_RENAMED.get(op, op), (left, right), self.since(start))
        if op in _COMPARISONS and self.token.text in _COMPARISONS:
            rest = self.infix(unshared(right), self.advance(), power)
            return Expr("&&", (node, rest), self.since(start))
        return node

    def _subscript(self, left: Expr, start: int) -> Expr:
        op, args = "index", [left]
        if self.accept(".."):
            op = "take"
        args.append(self.expression())
        if op == "index" and self.accept(":="):
            op = "update"
            args.append(self.expression())
        elif op == "index" and self.accept(".."):
            op = "drop"
            if self.token.text != "]":
                args[0] = Expr("take", (left, self.expression()), self.since(start))
        self.expect("]")
        return Expr(op, tuple(args), self.since(start))


def unshared(expr: Expr) -> Expr:
    """A deep copy. Typing works in place, so no node may stand in two places."""
    return expr.map(unshared)


def syntax_error(span: Span, message: str) -> Rejected:
    return Rejected(span.position, message, "parser.error")
