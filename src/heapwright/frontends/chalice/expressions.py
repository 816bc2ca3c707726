"""Types Chalice's expressions and translates them to Viper, in one pass."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.forms.viper import Span, Type, Variable
from heapwright.frontends.chalice.tree import BOOL, INT, LEVEL, NULL, STRING, Class, Member, Node, Program
from heapwright.frontends.encoding import Marks, excerpt
from heapwright.frontends.viper.inference import type_error

_BUILT_IN = {INT: "Int", BOOL: "Bool", STRING: "Seq[Int]", NULL: "Ref", LEVEL: "Perm"}
_CONSTANTS = {
    "true": ("true", BOOL), "false": ("false", BOOL), "null": ("null", NULL), "lockbottom": ("none", LEVEL),
}  # fmt: skip
_SET_OPERATORS = {"+": "union", "-": "setminus", "*": "intersection"}


class Value(NamedTuple):
    text: str
    type: Type
    assignable: bool = False


class Thread(NamedTuple):
    """The Viper expressions for the state of a thread; see `theory`."""

    locks: str = "$noLocks()"
    credits: str = "$noCredits()"
    floor: str = "none"  #: the highest debt of the callers and of the enclosing loops


class Scope(NamedTuple):
    variables: dict[str, Value]  #: with `this`
    read: str  #: the amount that `rd` stands for
    thread: Thread | None = None  #: None where an assertion may pass from one thread to another
    old: str = ""  #: Viper's `old`, perhaps with a label; empty where there is no earlier state
    old_thread: Thread | None = None

    def binding(self, variables: dict[str, Value]) -> Scope:
        return self._replace(variables=self.variables | variables)


def show(type: Type) -> str:
    arguments = ".".join(map(show, type.args))
    return f"{type.name}<{arguments}>" if arguments else type.name


class Expressions:
    def __init__(self, program: Program, marks: Marks) -> None:
        self.program = program
        self.mark = marks.mark
        self.fresh = marks.fresh
        self.forget_names = marks.forget_names

    def sort(self, type: Type, span: Span) -> str:
        """The Viper type. This also checks that the type exists."""
        if type.name in ("seq", "set"):
            return f"{type.name.title()}[{self.sort(type.args[0], span)}]"
        if type.name == "token":
            self.member(type.args[0], type.args[1].name, span, "method")
        elif type not in _BUILT_IN:
            self.class_of(type, span)
        return _BUILT_IN.get(type, "Ref")

    def class_of(self, type: Type, span: Span) -> Class:
        if type.name not in self.program.classes:
            raise type_error(span, f"`{show(type)}` is not a class")
        return self.program.classes[type.name]

    def member(self, type: Type, name: str, span: Span, *kinds: str) -> Member:
        member = self.class_of(type, span).members.get(name)
        if member is None or member.kind not in kinds:
            raise type_error(span, f"`{type.name}` has no {kinds[0]} `{name}`")
        return member

    def is_reference(self, type: Type) -> bool:
        return type.name == "token" or type.name in self.program.classes

    def fits(self, found: Type, wanted: Type) -> bool:
        if found.name == wanted.name and found.name in ("seq", "set"):
            return self.fits(found.args[0], wanted.args[0])
        return found == wanted or (found == NULL and self.is_reference(wanted))

    def require(self, found: Type, wanted: Type, span: Span) -> None:
        if not self.fits(found, wanted):
            raise type_error(span, f"expected `{show(wanted)}`, found `{show(found)}`")

    def typed(self, node: Node, wanted: Type, scope: Scope) -> str:
        value = self.value(node, scope, wanted)
        self.require(value.type, wanted, node.span)
        return value.text

    def arguments(self, call: Node, parameters: tuple[Variable, ...], scope: Scope) -> dict[str, Value]:
        given = call.args[1:]
        if len(given) != len(parameters):
            raise type_error(call.span, f"`{call.name}` takes {len(parameters)} arguments, not {len(given)}")
        pairs = zip(parameters, given, strict=True)
        return {p.name: Value(self.typed(node, p.type, scope), p.type) for p, node in pairs}

    def operands(self, node: Node, *counts: int) -> tuple[Node, ...]:
        if len(node.args) not in counts:
            raise type_error(node.span, f"`{excerpt(node.span)}` has the wrong number of operands")
        return node.args

    def selection(self, node: Node, scope: Scope) -> Node:
        """A bare name that is no variable means a member of `this`."""
        if node.op != "name" or node.name in scope.variables:
            return node
        members = self.class_of(scope.variables["this"].type, node.span).members
        if node.name != "mu" and node.name not in members:
            raise type_error(node.span, f"`{node.name}` is not declared")
        return Node(".", node.span, (Node("this", node.span),), node.name)

    def field(self, receiver: Value, node: Node) -> Value:
        """The location that a `.` or a `~` selects."""
        if node.op == "~" and node.type:
            target = self.member(node.type, node.name, node.span, "tracked").type
            self.require(receiver.type, target, node.span)
            return Value(f"{receiver.text}.{node.type.name}${node.name}$back", Type("set", (node.type,)))
        if node.name == "joinable" and receiver.type.name == "token":
            return Value(f"{receiver.text}.$joinable", BOOL)
        if node.name == "mu" and receiver.type.name in self.program.classes:
            return Value(f"{receiver.text}.$mu", LEVEL)
        member = self.member(receiver.type, node.name, node.span, "field", "tracked")
        return Value(f"{receiver.text}.{receiver.type.name}${node.name}", member.type, True)

    def level_of(self, value: Value, span: Span) -> str:
        """An object stands for its `mu`. That of a channel never changes, so it needs no permission."""
        if value.type == LEVEL:
            return value.text
        is_channel = self.class_of(value.type, span).is_channel
        return f"$order({value.text})" if is_channel else f"$rank({value.text}.$mu)"

    def level(self, node: Node, scope: Scope) -> str:
        return self.level_of(self.value(node, scope), node.span)

    def thread(self, node: Node, scope: Scope) -> Thread:
        if scope.thread is None:
            raise type_error(node.span, f"`{node.op}` is allowed only in a method and its contract")
        return scope.thread

    def wait_level(self, thread: Thread) -> str:
        locks = f"$top({thread.locks})"
        return f"$max({locks}, {self.debt_level(thread)})" if self.program.has_credits else locks

    def debt_level(self, thread: Thread) -> str:
        return f"$max({thread.floor}, $owed({thread.credits}))"

    def unfolded(self, node: Node, scope: Scope) -> str:
        """The predicate instance, with its amount, that `fold`, `unfold` or `unfolding` names."""
        raise NotImplementedError

    def value(self, node: Node, scope: Scope, hint: Type = INT) -> Value:
        """`hint` gives an empty `[]` or `{}` its type."""
        node = self.selection(node, scope)
        if node.op in ("this", "name"):
            return scope.variables[node.name or "this"]
        value = (
            self._atom(node, scope, hint)
            or self._collection(node, scope, hint)
            or self._operator(node, scope)
        )
        return value._replace(text=self.mark(value.text, node.span))

    def _atom(self, node: Node, scope: Scope, hint: Type) -> Value | None:
        op = node.op
        if op in _CONSTANTS:
            return Value(*_CONSTANTS[op])
        if op == "number":
            return Value(str(int(node.name)), INT)
        if op == "string":
            return Value(f"Seq({', '.join(str(ord(character)) for character in node.name)})", STRING)
        if op == "waitlevel":
            return Value(self.wait_level(self.thread(node, scope)), LEVEL)
        if op == "holds":
            monitor = self.value(self.operands(node, 1)[0], scope)
            self.class_of(monitor.type, node.span)
            return Value(f"($level({self.thread(node, scope).locks}, {monitor.text}) != none)", BOOL)
        if op in (".", "~"):
            receiver = self.value(node.args[0], scope)
            location = self.field(receiver, node)
            return Value(self.level_of(receiver, node.span), LEVEL) if location.type == LEVEL else location
        if op == "apply":
            receiver = self.value(node.args[0], scope)
            function = self.member(receiver.type, node.name, node.span, "function")
            values = [receiver, *self.arguments(node, function.parameters, scope).values()]
            return Value(
                f"{receiver.type.name}${node.name}({', '.join(v.text for v in values)})", function.type
            )
        if op == "old":
            if not scope.old:
                raise type_error(node.span, "`old` is allowed only in a method and its postcondition")
            inner = self.value(self.operands(node, 1)[0], scope._replace(thread=scope.old_thread), hint)
            return Value(f"{scope.old}({inner.text})", inner.type)
        if op == "unfolding":
            predicate = self.unfolded(node.args[0], scope._replace(read="wildcard"))
            body = self.value(node.args[1], scope, hint)
            return Value(f"(unfolding {predicate} in {body.text})", body.type)
        if op == "?":
            condition = self.typed(self.operands(node, 3)[0], BOOL, scope)
            then, otherwise, type = self._alike(node.args[1], node.args[2], scope, hint)
            return Value(f"({condition} ? {then} : {otherwise})", type)
        if op in ("forall", "exists"):
            head, inner_scope = self.quantifier(node, scope)
            return Value(f"({head} {self.typed(node.args[-1], BOOL, inner_scope)})", BOOL)
        return None

    def quantifier(self, node: Node, scope: Scope) -> tuple[str, Scope]:
        """All of the quantifier but its body, and the scope of that."""
        type, domain = node.bound[0].type, node.args[0]
        names = [self.fresh(variable.name) for variable in node.bound]
        guards = []
        if len(node.args) == 2 and domain.op == "range":
            low, high = (self.typed(bound, INT, scope) for bound in domain.args)
            guards = [f"{low} <= {name} && {name} < {high}" for name in names]
        elif len(node.args) == 2:
            collection = self.container(domain, scope, "seq", "set")
            type, guards = collection.type.args[0], [f"{name} in {collection.text}" for name in names]
        declared = ", ".join(f"{name}: {self.sort(type, node.span)}" for name in names)
        guard = f" {' && '.join(guards)} {'==>' if node.op == 'forall' else '&&'}" if guards else ""
        bound = {variable.name: Value(name, type) for variable, name in zip(node.bound, names, strict=True)}
        return f"{node.op} {declared} ::{guard}", scope.binding(bound)

    def container(self, node: Node, scope: Scope, *kinds: str) -> Value:
        value = self.value(node, scope)
        if value.type.name not in kinds:
            raise type_error(node.span, f"expected a {' or a '.join(kinds)}, found `{show(value.type)}`")
        return value

    def _collection(self, node: Node, scope: Scope, hint: Type) -> Value | None:
        op, args = node.op, node.args
        if op in ("seq", "set"):
            element = node.type or (hint.args[0] if hint.name == op else INT)
            if not args:
                return Value(f"{op.title()}[{self.sort(element, node.span)}]()", Type(op, (element,)))
            items = [self.value(item, scope, element) for item in args]
            element = next((item.type for item in items if item.type != NULL), NULL)
            for item in items:
                self.require(item.type, element, node.span)
            return Value(f"{op.title()}({', '.join(item.text for item in items)})", Type(op, (element,)))
        if op == "range":
            low, high = (self.typed(bound, INT, scope) for bound in args)
            return Value(f"[{low}..{high})", Type("seq", (INT,)))
        if op == "size":
            return Value(f"(|{self.container(args[0], scope, 'seq', 'set').text}|)", INT)
        if op in ("index", "take", "drop"):
            sequence, index = self.container(args[0], scope, "seq"), self.typed(args[1], INT, scope)
            inside = {"index": index, "take": f"..{index}", "drop": f"{index}.."}[op]
            return Value(
                f"{sequence.text}[{inside}]", sequence.type.args[0] if op == "index" else sequence.type
            )
        if op in ("in", "!in"):
            collection = self.container(args[1], scope, "seq", "set")
            text = f"({self.typed(args[0], collection.type.args[0], scope)} in {collection.text})"
            return Value(text if op == "in" else f"(!{text})", BOOL)
        return None

    def _alike(self, left: Node, right: Node, scope: Scope, hint: Type = INT) -> tuple[str, str, Type]:
        if left.op in ("seq", "set") and not left.args:
            second = self.value(right, scope, hint)
            first = self.value(left, scope, second.type)
        else:
            first = self.value(left, scope, hint)
            second = self.value(right, scope, first.type)
        if self.fits(first.type, second.type):
            return first.text, second.text, second.type
        self.require(second.type, first.type, right.span)
        return first.text, second.text, first.type

    def _operator(self, node: Node, scope: Scope) -> Value:
        op, args = node.op, node.args
        if op in ("acc", "rd", "rd*", "credit", ".*", "[*]"):
            raise type_error(node.span, f"`{excerpt(node.span)}` is a permission, and not allowed here")
        if op in ("!", "neg"):
            type = BOOL if op == "!" else INT
            return Value(f"({'!' if op == '!' else '-'}{self.typed(args[0], type, scope)})", type)
        if op in ("&&", "||", "==>", "<==>"):
            return Value(
                f"({self.typed(args[0], BOOL, scope)} {op} {self.typed(args[1], BOOL, scope)})", BOOL
            )
        if op == "<<":
            return Value(f"({self.level(args[0], scope)} < {self.level(args[1], scope)})", BOOL)
        left, right, type = self._alike(args[0], args[1], scope)
        if op in ("==", "!="):
            return Value(f"({left} {op} {right})", BOOL)
        compares = op in ("<", "<=", ">", ">=")
        if type.name == "set" and compares:
            small, large = (left, right) if op[0] == "<" else (right, left)
            proper = "" if "=" in op else f" && !({large} subset {small})"
            return Value(f"(({small} subset {large}){proper})", BOOL)
        if type.name == "set" and op in _SET_OPERATORS:
            return Value(f"({left} {_SET_OPERATORS[op]} {right})", type)
        if type.name != ("seq" if op == "++" else "int"):
            raise type_error(node.span, f"`{op}` does not apply to `{show(type)}`")
        symbol = "\\" if op == "/" else op
        return Value(f"({left} {symbol} {right})", BOOL if compares else type)
