"""Parses Chalice (Leino, Müller, Smans, FOSAD 2009). Semicolons are optional."""

from __future__ import annotations

from heapwright.forms.viper import Span, Type, Variable
from heapwright.frontends.chalice.tree import INT, Class, Member, Node, Program
from heapwright.frontends.viper.inference import type_error
from heapwright.syntax.lexer import Lexicon, Token
from heapwright.syntax.parser import Parser
from heapwright.syntax.source import Source

_LEXICON = Lexicon(
    "( ) { } [ ] [[ <==> ==> && || == != < <= >= > << + - * / % ! ++ . .. , ; : :: := ? | ~",
    name=r"!in\b|[A-Za-z_][A-Za-z0-9_]*",
    number=r"[0-9]{1,1000}",
)
_LEVELS = ("?", "<==>", "==>", "||", "&&", "== != < <= >= > << in !in", "++", "+ -", "* / %", "", ". [")
_POWERS = {symbol: power for power, level in enumerate(_LEVELS, 1) for symbol in level.split()}
_UNARY = _POWERS["."] - 1
_CONSTANTS = {"true", "false", "null", "this", "result", "waitlevel", "lockbottom"}
_ONE_OPERAND = {"assert", "assume", "fold", "unfold", "acquire", "release", "unshare", "free"}
_UNSUPPORTED = {
    "eval",
    "refines",
    "transforms",
    "replaces",
    "condition",
    "wait",
    "signal",
    "downgrade",
    "reorder",
    "spec",
}
_LOCKING = {"acquire", "release", "lock", "[[", "share", "unshare", "holds", "waitlevel", "channel"}
_RESERVED = (_CONSTANTS - {"result"}) | _ONE_OPERAND | {
    "class", "channel", "var", "const", "ghost", "method", "function", "predicate", "invariant", "requires",
    "ensures", "returns", "lockchange", "if", "else", "while", "call", "fork", "join", "share", "lock", "new",
    "send", "receive", "in", "!in", "acc", "rd", "old", "unfolding", "forall", "exists", "nil", "int", "bool",
}  # fmt: skip


def parse(source: Source) -> Program:
    return _Declarations(_LEXICON.scan(source), _POWERS).program()


class _Expressions(Parser[Node]):
    def since(self, start: int) -> Span:
        last = self.tokens[self.index - 1]
        return Span(last.source, start, last.offset + len(last.text))

    def name(self) -> str:
        if self.token.text in _RESERVED:
            raise self.expected("a name")
        return self.take("name").text

    def refuse_unsupported(self) -> None:
        if self.token.text in _UNSUPPORTED and self.peek().text not in (":=", "."):
            raise self.error(f"`{self.token.text}` is not supported")

    def type(self) -> Type:
        name = self.take("name").text
        if name not in ("seq", "set", "token"):
            return Type(name)
        self.descend()
        self.expect("<")
        arguments = [self.type()]
        if name == "token":
            self.expect(".")
            arguments.append(Type(self.name()))
        self.expect(">")
        self.ascend()
        return Type(name, tuple(arguments))

    def variable(self) -> Variable:
        start = self.token.offset
        name = self.name()
        return Variable(name, self.type() if self.accept(":") else INT, self.since(start))

    def operands(self) -> list[Node]:
        found = [self.expression()]
        while self.accept(","):
            found.append(self.expression())
        return found

    def prefix(self) -> Node:
        token = self.token
        if token.text == "eval":
            self.refuse_unsupported()
        if token.kind == "end":
            raise self.expected("an expression")
        if token.text == "[[":  # Here it opens two sequences, not a locked block.
            self.token = self.tokens[self.index] = Token("symbol", "[", token.source, token.offset + 1)
            return self._sequence()._replace(span=self.since(token.offset))
        return self._operand(self.advance())._replace(span=self.since(token.offset))

    def _node(self, op: str, *args: Node, name: str = "", type: Type | None = None) -> Node:
        """Its span is filled in once the whole construct has been read."""
        return Node(op, self.since(self.tokens[self.index - 1].offset), args, name, type)

    def _operand(self, token: Token) -> Node:
        text = token.text
        if token.kind in ("number", "string"):
            return self._node(token.kind, name=text)
        if text in _CONSTANTS - {"result"}:
            return self._node(text)
        if text in ("!", "-"):
            return self._node("neg" if text == "-" else text, self.expression(_UNARY))
        if text in ("(", "|"):
            inner = self.expression()
            self.expect(")" if text == "(" else text)
            return inner if text == "(" else self._node("size", inner)
        if text == "[":
            return self._sequence()
        if text == "{":
            return self._node("set", *self.separated(self.expression, "}"))
        if text == "nil" or (text == "empty" and self.token.text == "<"):
            self.expect("<")
            element = self.type()
            self.expect(">")
            return self._node("seq" if text == "nil" else "set", type=element)
        if text in ("forall", "exists"):
            return self._quantifier(text)
        if text == "unfolding":
            predicate = self.expression(_POWERS["in"])
            self.expect("in")
            return self._node(text, predicate, self.expression())
        if text == "rd":
            return self._read()
        if text in ("acc", "old", "holds", "credit", "ite") and self.accept("("):
            return self._node("?" if text == "ite" else text, *self.separated(self.expression, ")"))
        if token.kind != "name" or text in _RESERVED:
            self.seek(self.index - 1)
            raise self.expected("an expression")
        if self.token.text == "(":
            return self._application(self._node("this"), text)
        return self._node("name", name=text)

    def _application(self, receiver: Node, name: str) -> Node:
        self.expect("(")
        return self._node("apply", receiver, *self.separated(self.expression, ")"), name=name)

    def _read(self) -> Node:
        """`rd` or `rd*`, as an assertion with operands or as an amount without."""
        if self.token.text == "holds":
            raise self.error("read locks are not supported")
        starred = self.token.text == "*" and self.peek().text in ("(", ")") and self.accept("*")
        operands = []
        if self.accept("("):
            operands.append(self.expression())
            if self.accept(","):
                starred = self.accept("*")
                operands += [] if starred else [self.expression()]
            self.expect(")")
        return self._node("rd*" if starred else "rd", *operands)

    def _sequence(self) -> Node:
        if self.accept("]"):
            return self._node("seq")
        items = self.operands()
        is_range = len(items) == 1 and self.accept("..")
        items += [self.expression()] if is_range else []
        self.expect("]")
        return self._node("range" if is_range else "seq", *items)

    def _quantifier(self, op: str) -> Node:
        """The operands are the collection, if there is one, and the body."""
        start = self.token.offset
        names = [self.name()]
        while self.accept(","):
            names.append(self.name())
        span, type, domain = self.since(start), INT, []
        if self.token.text == ":" and self.peek().kind == "name":
            self.advance()
            type = self.type()
        elif self.accept("in") or self.accept(":"):
            domain = [self.expression()]
        self.expect("::")
        bound = tuple(Variable(name, type, span) for name in names)
        return self._node(op, *domain, self.expression())._replace(bound=bound)

    def infix(self, left: Node, operator: Token, power: int) -> Node:
        op = operator.text
        if op == ".":
            node = self._selection(left)
        elif op == "[":
            node = self._subscript(left)
        elif op == "?":
            then = self.expression()
            self.expect(":")
            node = self._node(op, left, then, self.expression())
        else:
            node = self._node(op, left, self.expression(power - (op == "==>")))
        return node._replace(span=self.since(left.span.start))

    def _selection(self, left: Node) -> Node:
        if self.accept("*"):
            return self._node(".*", left)
        if self.accept("~"):
            self.expect("(")
            owner = Type(self.name())
            self.expect(".")
            name = self.name()
            self.expect(")")
            return self._node("~", left, name=name, type=owner)
        name = self.name()
        return self._application(left, name) if self.token.text == "(" else self._node(".", left, name=name)

    def _subscript(self, left: Node) -> Node:
        if self.accept("*"):
            node = self._node("[*]", left)
        elif self.accept(".."):
            node = self._node("take", left, self.expression())
        else:
            index = self.expression()
            if not self.accept(".."):
                node = self._node("index", left, index)
            else:
                taken = left if self.token.text == "]" else self._node("take", left, self.expression())
                node = self._node("drop", taken._replace(span=self.since(left.span.start)), index)
        self.expect("]")
        return node


class _Statements(_Expressions):
    def block(self) -> Node:
        start = self.expect("{").offset
        return self._statements("}")._replace(span=self.since(start))

    def _statements(self, close: str) -> Node:
        body = []
        while not self.accept(close):
            if not self.accept(";"):
                body.append(self._statement())
        return self._node("block", *body)

    def clauses(self, *keywords: str) -> list[tuple[Node, ...]]:
        """The clauses that come next, in any order, grouped by keyword."""
        found: dict[str, list[Node]] = {keyword: [] for keyword in keywords}
        while self.token.text in found or self.token.text == ";":
            keyword = self.advance().text
            if keyword != ";":
                found[keyword] += self.operands() if keyword == "lockchange" else [self.expression()]
        return [tuple(nodes) for nodes in found.values()]

    def _statement(self) -> Node:
        self.descend()
        self.refuse_unsupported()
        start = self.token.offset
        self.accept("ghost")
        node = self._compound() or self._simple()
        self.ascend()
        return node._replace(span=self.since(start))

    def _condition(self) -> Node:
        self.expect("(")
        condition = self.expression()
        self.expect(")")
        return condition

    def _compound(self) -> Node | None:
        if self.token.text == "{":
            return self.block()
        if self.accept("if"):
            condition, then = self._condition(), self.block()
            otherwise = self._statement() if self.accept("else") else self._node("block")
            return self._node("if", condition, then, otherwise)
        if self.accept("while"):
            condition = self._condition()
            lists = [self._node("list", *nodes) for nodes in self.clauses("invariant", "lockchange")]
            return self._node("while", condition, *lists, self.block())
        if self.accept("lock"):
            return self._node("lock", self._condition(), self.block())
        if self.accept("[["):
            this, body = self._node("this"), self._statements("]")
            self.expect("]")
            return self._node("lock", this, body)
        return None

    def _simple(self) -> Node:
        keyword = self.token.text
        if keyword == "rd":
            raise self.error("read locks are not supported")
        if keyword in _ONE_OPERAND:
            self.advance()
            return self._node(keyword, self.expression())
        if self.accept("var") or self.accept("const"):
            typed, variable = self.peek().text == ":", self.variable()
            value = [self._value()] if self.accept(":=") else []
            type = variable.type if typed or not value else None
            return self._node(keyword, *value, name=variable.name, type=type)
        if keyword in ("call", "fork", "join", "receive", "send"):
            self.advance()
            return self._node(keyword, self._targets(), self.expression())
        if self.accept("share"):
            return self._node(keyword, self.expression(), *self._bounds())
        target = self.expression()
        self.expect(":=")
        return self._node(":=", target, self._value())

    def _targets(self) -> Node:
        if self.peek().text not in (",", ":="):
            return self._node("list")
        targets = self.operands()
        self.expect(":=")
        return self._node("list", *targets)

    def _bounds(self) -> tuple[Node, Node]:
        """The levels that a new one is to be above, and those that it is to be below."""
        if self.accept("between"):
            lower = self.operands()
            self.expect("and")
            return self._node("list", *lower), self._node("list", *self.operands())
        found: dict[str, list[Node]] = {"above": [], "below": []}
        while self.token.text in found:
            found[self.advance().text].extend(self.operands())
        return self._node("list", *found["above"]), self._node("list", *found["below"])

    def _value(self) -> Node:
        start = self.token.offset
        if not self.accept("new"):
            return self.expression()
        type, fields = Type(self.name()), []
        if self.token.text == "{" and self.peek(2).text == ":=":
            self.advance()
            fields = self.separated(self._initialiser, "}")
        node = self._node("new", self._node("list", *fields), *self._bounds(), type=type)
        return node._replace(span=self.since(start))

    def _initialiser(self) -> Node:
        start, name = self.token.offset, self.name()
        self.expect(":=")
        return self._node("initialise", self.expression(), name=name)._replace(span=self.since(start))


class _Declarations(_Statements):
    def program(self) -> Program:
        classes: dict[str, Class] = {}
        while self.token.kind != "end":
            if self.accept(";"):
                continue
            declared = self._channel() if self.accept("channel") else self._class()
            if classes.setdefault(declared.name, declared) is not declared:
                raise type_error(declared.span, f"`{declared.name}` is already declared")
        words = {token.text for token in self.tokens}
        return Program(classes, bool(words & (_LOCKING | {"lockchange"})), "channel" in words)

    def _heading(self) -> tuple[str, Span]:
        start = self.token.offset
        return self.name(), self.since(start)

    def _parameters(self) -> tuple[Variable, ...]:
        self.expect("(")
        return tuple(self.separated(self.variable, ")"))

    def _channel(self) -> Class:
        (name, span), parameters = self._heading(), self._parameters()
        return Class(name, span, {}, [self.expression()] if self.accept("where") else [], parameters, True)

    def _class(self) -> Class:
        self.expect("class")
        declared = Class(*self._heading(), {}, [])
        if self.accept("module"):
            self.name()
        self.refuse_unsupported()
        self.expect("{")
        while not self.accept("}"):
            if self.accept("invariant"):
                declared.invariants.append(self.expression())
            elif not self.accept(";"):
                member = self._member()
                if member.name == "mu" or declared.members.setdefault(member.name, member) is not member:
                    raise type_error(member.span, f"`{member.name}` is already declared")
        return declared

    def _member(self) -> Member:
        self.refuse_unsupported()
        tracked = self.accept("tracked")
        self.accept("ghost")
        self.accept("unlimited")
        if self.accept("var"):
            field = self.variable()
            return Member("tracked" if tracked else "field", field.name, field.span, field.type)
        if self.accept("predicate"):
            return Member("predicate", *self._heading(), body=self._definition())
        if self.accept("function"):
            (name, span), parameters = self._heading(), self._parameters()
            type = self.type() if self.accept(":") else INT
            requires, ensures = self.clauses("requires", "ensures")
            body = self._definition() if self.token.text == "{" else None
            return Member("function", name, span, type, parameters, (), requires, ensures, (), body)
        if not self.accept("method"):
            raise self.expected("a field, a method, a function, a predicate or an invariant")
        (name, span), parameters = self._heading(), self._parameters()
        results = self._parameters() if self.accept("returns") else ()
        requires, ensures, lockchange = self.clauses("requires", "ensures", "lockchange")
        return Member(
            "method", name, span, INT, parameters, results, requires, ensures, lockchange, self.block()
        )

    def _definition(self) -> Node:
        self.expect("{")
        body = self.expression()
        self.expect("}")
        return body
