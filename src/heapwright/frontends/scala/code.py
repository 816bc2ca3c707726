"""Translates Scala code. An expression becomes Viper statements for its effects, and a term for its value.

The term is good until the next statement, so an operand is saved before a later one has its effects.
"""

from __future__ import annotations

from heapwright.forms.viper import Span
from heapwright.frontends.encoding import braced, excerpt, indented
from heapwright.frontends.scala.terms import KEYWORDS, LOGIC, OPERATORS, UNIT, Place, Scope, Terms, Value
from heapwright.frontends.scala.tree import Member, Node, unsupported
from heapwright.frontends.viper.inference import type_error


def leading(body: Node, *keywords: str) -> tuple[list[Node], Node]:
    """The calls of `keywords` with which a block begins, and the rest of it."""
    statements = body.args if body.op == "block" else (body,)
    count = next((n for n, node in enumerate(statements) if not node.is_call_of(*keywords)), len(statements))
    return list(statements[:count]), Node("block", body.span, statements[count:])


class Code:
    def __init__(self, terms: Terms, result: Place | None = None) -> None:
        self.terms = terms
        self.lines: list[str] = []
        self.returns_early = False
        self._result = result

    def emit(self, text: str, span: Span) -> None:
        self.lines.append(self.terms.mark(text, span))

    def _variable(self, name: str, type: str, span: Span, value: str = "") -> str:
        variable = self.terms.marks.fresh(name)
        self.emit(f"var {variable}: {self.terms.sort(type, span)}" + (f" := {value}" if value else ""), span)
        return variable

    def _saved(self, value: Value, span: Span) -> Value:
        name = self._variable("$value", value.type, span, value.text)
        return Value(self.terms.mark(name, span), value.type)

    def _apart(self, node: Node, scope: Scope) -> tuple[list[str], Value]:
        outer, self.lines = self.lines, []
        value = self.value(node, scope)
        inner, self.lines = self.lines, outer
        return inner, value

    def _in_order(self, nodes: tuple[Node, ...], scope: Scope) -> list[Value]:
        parts, values = [self._apart(node, scope) for node in nodes], []
        for index, (lines, value) in enumerate(parts):
            self.lines += lines
            disturbed = any(later for later, _ in parts[index + 1 :])
            values.append(self._saved(value, nodes[index].span) if disturbed else value)
        return values

    def discard(self, node: Node, scope: Scope) -> None:
        """The value is still computed, since that may fail."""
        self._drop(self.value(node, scope), node.span)

    def _drop(self, value: Value, span: Span) -> None:
        if value is not UNIT and value.type != "Nothing":
            self._saved(value, span)

    def assign(self, target: Place, node: Node, scope: Scope, span: Span) -> None:
        value = self.value(node, scope)
        if target.type == "Unit":
            self._drop(value, span)
        elif value.type != "Nothing":
            self.emit(f"{target.text} := {self.terms.checked(value, target.type, node.span)}", span)

    def value(self, node: Node, scope: Scope) -> Value:
        node = self.terms.resolved(node, scope)
        if node.op in OPERATORS:
            value = self.terms.operation(node, self._in_order(node.args, scope))
            return Value(self.terms.mark(value.text, node.span), value.type)
        if node.op == "name":
            return self._read(scope.variables[node.name], node)
        if node.op in LOGIC:
            skipped = Node("boolean", node.span, name="false" if node.op == "&&" else "true")
            branches = (skipped, node.args[1]) if node.op == "||" else (node.args[1], skipped)
            return self._conditional(node._replace(args=(node.args[0], *branches)), scope)
        if node.op == "lambda":
            raise unsupported(node.span, "a function literal")
        translators = {
            "block": self._block, "if": self._conditional, "while": self._loop, "=": self._assignment,
            "return": self._return, "new": self._new, ".": self._selection, "apply": self._call,
        }  # fmt: skip
        return translators.get(node.op, self.terms.term)(node, scope)

    def _block(self, node: Node, scope: Scope) -> Value:
        value = UNIT
        for index, statement in enumerate(node.args):
            if statement.op in ("val", "var", "lazy"):
                # Scala's definition hides an outer one in the whole block, even before it.
                earlier = [*node.args[:index], statement.args[0]]
                if any(n.op == "name" and n.name == statement.name for e in earlier for n in _free(e)):
                    raise unsupported(statement.span, f"using `{statement.name}` before its definition")
                scope = scope.binding(statement.name, self._definition(statement, scope))
            elif index + 1 < len(node.args):
                self.discard(statement, scope)
            else:
                value = self.value(statement, scope)
        return value

    def _definition(self, node: Node, scope: Scope) -> Place:
        if node.name in KEYWORDS:
            raise type_error(node.span, f"`{node.name}` is a word of the contract language")
        if node.op == "lazy":
            type = node.type or self._apart(node.args[0], scope)[1].type
            place = Place("lazy", self._variable(node.name, type, node.span), type, node.args[0], scope)
            self.emit(f"var {place.done}: Bool := false", node.span)
            return place
        value = self.value(node.args[0], scope)
        type = node.type or value.type
        text = self.terms.checked(value, type, node.args[0].span)
        return Place(node.op, self._variable(node.name, type, node.span, text), type)

    def _read(self, place: Place, node: Node) -> Value:
        """The first read of a `lazy val` runs its initialiser."""
        mark = self.terms.mark
        if place.kind == "lazy" and place.initialiser and place.scope:
            outer, result, self.lines, self._result = self.lines, self._result, [], None
            self.terms.enter(place.initialiser, node)
            self.assign(
                place._replace(text=mark(place.text, node.span)), place.initialiser, place.scope, node.span
            )
            self.terms.expanding.pop()
            self.emit(f"{mark(place.done, node.span)} := true", node.span)
            message = f"there might be no permission to read the `lazy val` `{excerpt(node.span)}`"
            test = mark(f"if (!{place.done})", node.span, "read.failed:insufficient.permission", message)
            self.lines, self._result = outer + braced(test, self.lines), result
        return Value(mark(place.text, node.span), place.type)

    def _receiver(self, node: Node, scope: Scope) -> Value:
        return scope.this if node.op == "this" else self.value(node, scope)

    def _selection(self, node: Node, scope: Scope) -> Value:
        receiver = self._receiver(node.args[0], scope)
        member = self.terms.member(receiver, node, scope)
        if member.kind not in ("val", "var", "lazy"):
            return self._invoke(member, [receiver], node)
        if member.kind == "lazy" and node.args[0].op != "this":
            receiver = self._saved(receiver, node.args[0].span)
        return self._read(self.terms.select(receiver, member, scope), node)

    def _assignment(self, node: Node, scope: Scope) -> Value:
        target = self.terms.resolved(node.args[0], scope)
        right = node.args[1]
        if target.op == "." and target.args[0].op != "this":
            receiver = self._saved(self.value(target.args[0], scope), target.args[0].span)
            scope = scope.binding("$receiver", Place("val", *receiver))
            target = target._replace(args=(Node("name", target.args[0].span, name="$receiver"),))
        if node.name:  # `x.f += e` evaluates `x` once.
            right = right._replace(args=(target, right.args[1]))
        place = self.terms.place(target, scope)
        if place.kind != "var":
            raise type_error(target.span, f"`{excerpt(target.span)}` is not a `var`")
        self.assign(place._replace(text=self.terms.mark(place.text, target.span)), right, scope, node.span)
        return UNIT

    def _conditional(self, node: Node, scope: Scope) -> Value:
        test, span = node.args[0], node.span
        condition = self.terms.checked(self.value(test, scope), "Boolean", test.span)
        branches = [self._apart(branch, scope) for branch in node.args[1:]] + [([], UNIT)] * (
            3 - len(node.args)
        )
        values = [value for _, value in branches if value.type != "Nothing"]
        is_unit = any(value.type == "Unit" for value in values)
        type = (
            "Nothing" if not values else "Unit" if is_unit else self.terms.common(values[0], values[-1], span)
        )
        if type not in ("Unit", "Nothing") and not branches[0][0] and not branches[1][0]:
            return Value(self.terms.mark(f"({condition} ? {values[0].text} : {values[1].text})", span), type)
        outcome = "" if type in ("Unit", "Nothing") else self._variable("$value", type, span)
        for head, (lines, value) in zip(
            (self.terms.mark(f"if ({condition})", test.span), "else"), branches, strict=True
        ):
            outer, self.lines = self.lines, lines
            if outcome and value.type != "Nothing":
                self.emit(f"{outcome} := {value.text}", span)
            else:
                self._drop(value, span)
            self.lines = outer + braced(head, self.lines)
        return UNIT if type == "Unit" else Value(outcome, type)

    def _loop(self, node: Node, scope: Scope) -> Value:
        """A condition with effects is evaluated inside the loop, where the invariant has just held."""
        test = node.args[0]
        clauses, body = leading(node.args[1], "invariant")
        claims, ghost = [self.terms.operands(c, 1)[0] for c in clauses], scope._replace(is_ghost=True)
        invariants = [f"invariant {self.terms.assertion(claim, ghost)}" for claim in claims]
        effects, value = self._apart(test, scope)
        condition, end = self.terms.checked(value, "Boolean", test.span), []
        outer, self.lines = self.lines, list(effects)
        if effects:
            label = self.terms.marks.fresh("$exit")
            self.emit(f"if (!{condition}) {{ goto {label} }}", test.span)
            condition, end = "true", [f"label {label}"]
        self.discard(body, scope)
        head = self.terms.mark(f"while ({condition})", test.span)
        self.lines = [*outer, head, *indented(invariants), *braced("", self.lines), *end]
        return UNIT

    def _return(self, node: Node, scope: Scope) -> Value:
        if self._result is None:
            raise unsupported(node.span, "`return` in an initialiser")
        self.assign(self._result, node.args[0] if node.args else Node("unit", node.span), scope, node.span)
        self.emit("goto $return", node.span)
        self.returns_early = True
        return Value("", "Nothing")

    def _new(self, node: Node, scope: Scope) -> Value:
        declared = self.terms.classes.get(node.type)
        if declared is None or declared.is_object:
            raise type_error(node.span, f"`{node.type}` is not a class of this file")
        arguments = [self._saved(value, node.span) for value in self._in_order(node.args, scope)]
        made = Value(self._variable("$new", node.type, node.span), node.type)
        self.emit(f"{made.text} := new({', '.join(fields(node.type, declared.members))})", node.span)
        self.emit(
            self.terms.application("new", declared.parameters, [made, *arguments], node.span), node.span
        )
        return made

    def _call(self, node: Node, scope: Scope) -> Value:
        terms = self.terms
        if node.is_call_of("assert", "assume", "require"):
            self._claim(node, scope)
        elif node.is_call_of("fold", "unfold"):
            self.emit(f"{node.args[0].name} {terms.predicate(terms.operands(node, 1)[0], scope)}", node.span)
        elif node.is_call_of(*KEYWORDS) or node.args[0].is_call_of("unfolding"):
            return terms.term(node, scope)
        else:
            target, arguments = terms.head(node, scope)
            if target.args[0].op == "this":
                values = [scope.this, *self._in_order(arguments, scope)]
            else:
                values = self._in_order((target.args[0], *arguments), scope)
            return self._invoke(terms.member(values[0], target, scope), values, node)
        return UNIT

    def _claim(self, node: Node, scope: Scope) -> None:
        """Scala runs an `assert`, with its effects. One in the words of contracts is a ghost statement."""
        claim = self.terms.operands(node, 1)[0]
        members = [m for c in self.terms.classes.values() for m in c.members.values()]
        ghosts = KEYWORDS | {member.name for member in members if member.kind == "predicate"}
        if any(part.op in ("name", ".") and part.name in ghosts for part in claim.walk()):
            text = self.terms.assertion(claim, scope)
        else:
            text = self.terms.checked(self.value(claim, scope), "Boolean", claim.span)
        self.emit(f"{'assume' if node.is_call_of('assume') else 'assert'} {text}", node.span)

    def _invoke(self, member: Member, values: list[Value], node: Node) -> Value:
        if member.kind not in ("method", "pure"):
            raise type_error(node.span, f"`{member.name}` cannot be called here")
        call = self.terms.application(member.name, member.parameters, values, node.span)
        if member.kind == "pure":
            return Value(self.terms.mark(call, node.span), member.type)
        if member.type == "Unit":
            self.emit(call, node.span)
            return UNIT
        result = self._variable("$result", member.type, node.span)
        self.emit(f"{result} := {call}", node.span)
        return Value(self.terms.mark(result, node.span), member.type)


def fields(owner: str, members: dict[str, Member]) -> list[str]:
    suffixes = {"var": [""], "lazy": ["", "$done"]}
    return [f"{owner}${m.name}{suffix}" for m in members.values() for suffix in suffixes.get(m.kind, [])]


def _free(node: Node) -> list[Node]:
    """The nodes below this one, without the names that an inner block defines for itself."""
    own = {part.name for part in node.args if part.op in ("val", "var", "lazy")}
    return [node, *(inner for part in node.args for inner in _free(part) if inner.name not in own)]
