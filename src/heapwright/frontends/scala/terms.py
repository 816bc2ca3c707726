"""Types and translates the Scala expressions that have no effect: those of contracts and `@pure` methods.

A `var` is a Viper field. A `val` is a function of its object, so reading it needs no permission. A
`lazy val` is two locations: its value, and whether that has been computed.
"""

from __future__ import annotations

from typing import NamedTuple

from heapwright.forms.viper import Span
from heapwright.frontends.encoding import Marks, excerpt
from heapwright.frontends.scala.tree import Class, Member, Node, unsupported
from heapwright.frontends.viper.inference import type_error

ARITHMETIC = ("+", "-", "*", "/", "%")
LOGIC = {"&&": "&&", "||": "||", "implies": "==>"}
OPERATORS = (*ARITHMETIC, "<", "<=", ">", ">=", "==", "!=", "!", "neg")
_LITERALS = {"integer": "Int", "boolean": "Boolean", "null": "Null", "unit": "Unit"}
#: A lazy val's initialiser is written out at each read, so chains of them can multiply.
_MOST_EXPANSIONS = 5000
#: The words of the contract language, which no definition may hide.
KEYWORDS = {
    "requires", "require", "ensures", "invariant", "assert", "assume", "acc", "old", "evaluated", "fold",
    "unfold", "unfolding",
}  # fmt: skip


class Value(NamedTuple):
    text: str
    type: str


UNIT = Value("true", "Unit")


class Place(NamedTuple):
    """What a name or a selection stands for."""

    kind: str  #: as for a member
    text: str
    type: str
    initialiser: Node | None = None  #: of a `lazy val`, to be read in `scope`
    scope: Scope | None = None

    @property
    def done(self) -> str:
        return f"{self.text}$done"


class Scope(NamedTuple):
    this: Value
    variables: dict[str, Place]
    unready: frozenset[str] | None = None  #: in a constructor, the members that are not initialised yet
    has_old: bool = False
    is_ghost: bool = False  #: whether this is a contract that never runs, and so forces no `lazy val`

    def binding(self, name: str, place: Place) -> Scope:
        return self._replace(variables=self.variables | {name: place})


class Terms:
    def __init__(self, classes: dict[str, Class], marks: Marks) -> None:
        self.classes = classes
        self.marks = marks
        self.mark = marks.mark
        self.expanding: list[Node] = []  #: the initialisers of the lazy vals that are being read
        self._expansions = 0

    def sort(self, type: str, span: Span) -> str:
        if type in ("Int", "Boolean", "Unit"):
            return "Int" if type == "Int" else "Bool"
        if type != "Null" and type not in self.classes:
            raise unsupported(span, f"the type `{type}`")
        return "Ref"

    def fits(self, found: str, wanted: str) -> bool:
        return found == wanted or (found == "Null" and wanted in self.classes)

    def checked(self, value: Value, wanted: str, span: Span) -> str:
        if not self.fits(value.type, wanted):
            raise type_error(span, f"expected `{wanted}`, found `{value.type}`")
        return value.text

    def common(self, first: Value, second: Value, span: Span) -> str:
        if self.fits(first.type, second.type):
            return second.type
        self.checked(second, first.type, span)
        return first.type

    def member(self, receiver: Value, node: Node, scope: Scope) -> Member:
        owner = self.classes.get(receiver.type)
        if owner is None or node.name not in owner.members:
            raise type_error(node.span, f"`{receiver.type}` has no member `{node.name}`")
        member = owner.members[node.name]
        if scope.unready is not None and receiver.text == scope.this.text:
            if member.name in scope.unready:
                raise unsupported(node.span, f"using `{member.name}` before it is initialised")
            if member.kind in ("method", "pure", "predicate"):
                raise unsupported(node.span, "calling a method of an object under construction")
        return member

    def resolved(self, node: Node, scope: Scope) -> Node:
        """Makes `this.` explicit, and tells the name of an object from that of a variable."""
        if node.op != "name" or node.name in scope.variables:
            return node
        if node.name in self.classes[scope.this.type].members:
            return Node(".", node.span, (Node("this", node.span),), node.name)
        if node.name in self.classes and self.classes[node.name].is_object:
            return node._replace(op="object")
        raise type_error(node.span, f"`{node.name}` is not defined in this file")

    def select(self, receiver: Value, member: Member, scope: Scope) -> Place:
        name, type = f"{receiver.type}${member.name}", self.type_of(receiver.type, member)
        if member.kind not in ("var", "lazy"):
            return Place(member.kind, f"{name}({receiver.text})", type)
        inner = Scope(receiver, {}, scope.unready if receiver.text == scope.this.text else None)
        return Place(member.kind, f"{receiver.text}.{name}", type, member.body, inner)

    def type_of(self, owner: str, member: Member) -> str:
        raise NotImplementedError

    def receiver(self, node: Node, scope: Scope) -> Value:
        return scope.this if node.op == "this" else self.term(node, scope)

    def place(self, node: Node, scope: Scope) -> Place:
        node = self.resolved(node, scope)
        if node.op == "name":
            return scope.variables[node.name]
        if node.op != ".":
            raise type_error(node.span, f"`{excerpt(node.span)}` is neither a variable nor a field")
        receiver = self.receiver(node.args[0], scope)
        return self.select(receiver, self.member(receiver, node, scope), scope)

    def operands(self, call: Node, *counts: int) -> tuple[Node, ...]:
        if len(call.args) - 1 not in counts:
            raise type_error(call.span, f"`{excerpt(call.span)}` has the wrong number of arguments")
        return call.args[1:]

    def application(self, name: str, parameters: tuple[Member, ...], values: list[Value], span: Span) -> str:
        """`values` begins with the receiver."""
        if len(values) != len(parameters) + 1:
            raise type_error(span, f"expected {len(parameters)} arguments, found {len(values) - 1}")
        texts = [self.checked(value, p.type, span) for value, p in zip(values[1:], parameters, strict=True)]
        return f"{values[0].type}${name}({', '.join([values[0].text, *texts])})"

    def typed(self, node: Node, wanted: str, scope: Scope) -> str:
        return self.checked(self.term(node, scope), wanted, node.span)

    def term(self, node: Node, scope: Scope) -> Value:
        value = self._term(self.resolved(node, scope), scope)
        return Value(self.mark(value.text, node.span), value.type)

    def _term(self, node: Node, scope: Scope) -> Value:
        op, args = node.op, node.args
        if op in _LITERALS:
            return Value(
                _integer(node) if op == "integer" else "true" if op == "unit" else node.name, _LITERALS[op]
            )
        if op == "this" and scope.unready is not None:
            raise unsupported(node.span, "letting `this` escape from a constructor")
        if op in ("this", "object"):
            return scope.this if op == "this" else Value(f"$the{node.name}()", node.name)
        if op in OPERATORS:
            return self.operation(node, [self.term(arg, scope) for arg in args])
        if op in LOGIC:
            left, right = (self.typed(arg, "Boolean", scope) for arg in args)
            return Value(f"({left} {LOGIC[op]} {right})", "Boolean")
        if op == "if" and len(args) == 3:
            condition, then, otherwise = (
                self.typed(args[0], "Boolean", scope),
                *(self.term(a, scope) for a in args[1:]),
            )
            return Value(
                f"({condition} ? {then.text} : {otherwise.text})", self.common(then, otherwise, node.span)
            )
        if op == "block" and args and (len(args) == 1 or args[0].op == "val"):
            return self._let(node, scope) if args[1:] else self.term(args[0], scope)
        if op == "name":
            return self._read(scope.variables[node.name], node, scope)
        if op in (".", "apply"):
            return self._ghost(node, scope) or self._selection(node, scope)
        raise type_error(node.span, f"`{excerpt(node.span)[:40]}` is not a pure expression")

    def _let(self, block: Node, scope: Scope) -> Value:
        definition, name = block.args[0], self.marks.fresh(block.args[0].name)
        value = self.term(definition.args[0], scope)
        place = Place("val", name, definition.type or value.type)
        body = self.term(block._replace(args=block.args[1:]), scope.binding(definition.name, place))
        return Value(
            f"(let {name} == ({self.checked(value, place.type, definition.span)}) in {body.text})", body.type
        )

    def operation(self, node: Node, values: list[Value]) -> Value:
        op = node.op
        if op in ("==", "!="):
            self.common(values[0], values[1], node.span)
            return Value(f"({values[0].text} {op} {values[1].text})", "Boolean")
        type = "Boolean" if op == "!" else "Int"
        texts = [self.checked(value, type, arg.span) for value, arg in zip(values, node.args, strict=True)]
        if op in ("!", "neg"):
            return Value(f"({'!' if op == '!' else '-'}{texts[0]})", type)
        if op in ("/", "%"):  # Scala rounds towards zero, and Viper does not.
            left, rest = self.marks.fresh("$dividend"), ("\\ " if op == "/" else "% ") + texts[1]
            return Value(
                f"(let {left} == ({texts[0]}) in {left} < 0 ? -((-{left}) {rest}) : {left} {rest})", type
            )
        return Value(f"({texts[0]} {op} {texts[1]})", type if op in ARITHMETIC else "Boolean")

    def _ghost(self, node: Node, scope: Scope) -> Value | None:
        if node.is_call_of("old") and scope.has_old:
            value = self.term(self.operands(node, 1)[0], scope._replace(is_ghost=True))
            return Value(f"old({value.text})", value.type)
        if node.is_call_of("evaluated"):
            place = self.place(self.operands(node, 1)[0], scope)
            if place.kind != "lazy":
                raise type_error(node.span, "`evaluated` needs a `lazy val`")
            return Value(place.done, "Boolean")
        if node.op == "apply" and node.args[0].is_call_of("unfolding"):
            predicate = self.predicate(self.operands(node.args[0], 1)[0], scope)
            body = self.term(self.operands(node, 1)[0], scope)
            return Value(f"(unfolding {predicate} in {body.text})", body.type)
        if node.is_call_of(*KEYWORDS):
            raise type_error(node.span, f"`{node.args[0].name}` is not allowed here")
        return None

    def head(self, node: Node, scope: Scope) -> tuple[Node, tuple[Node, ...]]:
        """The selection and the arguments of a call, which may have no brackets."""
        target, arguments = (node.args[0], node.args[1:]) if node.op == "apply" else (node, ())
        target = self.resolved(target, scope)
        if target.op != ".":
            raise type_error(node.span, f"`{excerpt(target.span)}` is not a method")
        return target, arguments

    def _selection(self, node: Node, scope: Scope, wanted: str = "pure") -> Value:
        target, arguments = self.head(node, scope)
        receiver = self.receiver(target.args[0], scope)
        member = self.member(receiver, target, scope)
        if member.kind == wanted:
            values = [receiver, *(self.term(argument, scope) for argument in arguments)]
            return Value(self.application(member.name, member.parameters, values, node.span), member.type)
        if wanted == "pure" and member.kind in ("val", "var", "lazy") and node.op == ".":
            return self._read(self.select(receiver, member, scope), node, scope)
        raise type_error(node.span, f"`{member.name}` is not a `@{wanted}` method")

    def predicate(self, node: Node, scope: Scope) -> str:
        return self.mark(self._selection(node, scope, "predicate").text, node.span)

    def enter(self, initialiser: Node, read: Node) -> None:
        if any(initialiser is other for other in self.expanding):
            raise unsupported(read.span, "a `lazy val` whose initialiser reads the same `lazy val`")
        self._expansions += 1
        if self._expansions > _MOST_EXPANSIONS:
            raise unsupported(read.span, f"a file with more than {_MOST_EXPANSIONS} reads of a `lazy val`")
        self.expanding.append(initialiser)

    def _read(self, place: Place, node: Node, scope: Scope) -> Value:
        """A contract sees what a read of a `lazy val` would give. Other terms must find it evaluated."""
        if place.kind != "lazy" or not place.initialiser or not place.scope:
            return Value(place.text, place.type)
        if not scope.is_ghost or self._has_effect(place.initialiser):
            message = f"`{excerpt(node.span)}` cannot be evaluated here, and might not be evaluated yet"
            text = f"($evaluated({place.done}) ? {place.text} : {place.text})"
            return Value(self.mark(text, node.span, "read.failed:not.evaluated", message), place.type)
        self.enter(place.initialiser, node)
        fresh = self.typed(place.initialiser, place.type, place.scope._replace(is_ghost=True))
        self.expanding.pop()
        return Value(f"({place.done} ? {place.text} : {fresh})", place.type)

    def _has_effect(self, node: Node) -> bool:
        """Judged by names alone, so it errs towards yes."""
        methods = {m.name for c in self.classes.values() for m in c.members.values() if m.kind == "method"}
        return any(
            part.op in ("=", "new", "while", "var", "lazy", "return")
            or (part.op in ("name", ".") and (part.name in methods or part.name in KEYWORDS))
            for part in node.walk()
        )

    def is_stable(self, node: Node, owner: Class, before: str) -> bool:
        """Whether the expression cannot fail, and depends only on vals that precede the member `before`."""
        names = list(owner.members)
        earlier = [name for name in names[: names.index(before)] if owner.members[name].kind == "val"]
        total = {*_LITERALS, *OPERATORS, *LOGIC} - {"/", "%"}
        return all(
            part.op in total
            or (part.op == "name" and part.name in earlier)
            or (part.op, len(part.args)) == ("if", 3)
            for part in node.walk()
        )

    def assertion(self, node: Node, scope: Scope) -> str:
        op, args = node.op, node.args
        if op == "&&":
            text = " && ".join(self.assertion(arg, scope) for arg in args)
        elif op == "implies":
            text = f"({self.typed(args[0], 'Boolean', scope)} ==> {self.assertion(args[1], scope)})"
        elif op == "if" and len(args) == 3:
            then, otherwise = (self.assertion(arg, scope) for arg in args[1:])
            text = f"({self.typed(args[0], 'Boolean', scope)} ? {then} : {otherwise})"
        elif op == "block" and len(args) == 1:
            return self.assertion(args[0], scope)
        elif node.is_call_of("acc"):
            resource, *rest = self.operands(node, 1, 2)
            text = self.access(
                resource, f"{self.typed(rest[0], 'Int', scope)} / 100" if rest else "write", scope
            )
        elif self._is_predicate(node, scope):
            text = self.predicate(node, scope)
        else:
            return self.typed(node, "Boolean", scope)
        return self.mark(text, node.span)

    def _is_predicate(self, node: Node, scope: Scope) -> bool:
        target = node.args[0] if node.op == "apply" else node
        if target.op not in ("name", ".") or target.name in KEYWORDS:
            return False
        target = self.resolved(target, scope)
        return (
            target.op == "."
            and self.member(self.receiver(target.args[0], scope), target, scope).kind == "predicate"
        )

    def access(self, node: Node, amount: str, scope: Scope) -> str:
        if self._is_predicate(node, scope):
            return f"acc({self.predicate(node, scope)}, {amount})"
        place = self.place(node, scope)
        if self.resolved(node, scope).op == "name" or place.kind not in ("var", "lazy"):
            raise type_error(
                node.span, "`acc` needs a field that is a `var` or a `lazy val`; a `val` is free to read"
            )
        parts = [f"acc({self.mark(place.text, node.span)}, {amount})"]
        if place.kind == "lazy" and place.initialiser and place.scope:
            parts.append(f"acc({self.mark(place.done, node.span)}, {amount})")
            owner, name = self.classes[place.scope.this.type], self.resolved(node, scope).name
            if self.is_stable(place.initialiser, owner, name):
                parts.append(
                    f"({place.done} ==> {place.text} == {self.term(place.initialiser, place.scope).text})"
                )
        return f"({' && '.join(parts)})"


def _integer(node: Node) -> str:
    digits = node.name.replace("_", "")
    if len(digits) > 11 or not digits.lstrip("-").isdigit() or not -(2**31) <= int(digits) < 2**31:
        raise unsupported(node.span, f"the literal `{node.name[:20]}`, which is not a decimal `Int`,")
    return f"({int(digits)})"
