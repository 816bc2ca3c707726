"""Translates Chalice's assertions: permissions become Viper's, and credits are collected on the side.

`rd` is an abstract read permission (Heule, Leino, Müller, Summers, VMCAI 2013): an unknown amount, which
each call, fork and loop chooses to be less than what is held of every location that it is wanted for.
"""

from __future__ import annotations

from heapwright.forms.viper import Type
from heapwright.frontends.chalice.expressions import Expressions, Scope, Value
from heapwright.frontends.chalice.tree import BOOL, INT, Node
from heapwright.frontends.encoding import excerpt
from heapwright.frontends.viper.inference import type_error


class Assertion:
    """Clauses in Viper, and what they say besides. A guard is a conjunction."""

    def __init__(self) -> None:
        self.clauses: list[str] = []
        self.reads: list[tuple[str, str]] = []  #: a guard, and a resource of which `rd` is wanted
        self.credits: list[tuple[str, str, str]] = []  #: a guard, a channel and a number

    def ledger(self, sign: str = "", start: str = "$noCredits()") -> str:
        """`start` with these credits added, or with the sign `-` taken away."""
        for guard, channel, number in self.credits:
            added = f"$add({start}, {channel}, {sign}{number})"
            start = (
                added
                if guard == "true"
                else f"$plus({start}, {self._guarded(guard, channel, sign + number)})"
            )
        return start

    @staticmethod
    def _guarded(guard: str, channel: str, number: str) -> str:
        return f"({guard} ? $add($noCredits(), {channel}, {number}) : $noCredits())"


def _both(guard: str, condition: str) -> str:
    return condition if guard == "true" else f"{guard} && {condition}"


class Assertions(Expressions):
    def assertion(self, clauses: tuple[Node, ...] | list[Node], scope: Scope) -> Assertion:
        whole = Assertion()
        whole.clauses = [self._part(clause, scope, "true", whole) for clause in clauses]
        return whole

    def without_credits(self, clause: Node, scope: Scope) -> str:
        whole = self.assertion([clause], scope)
        if whole.credits:
            raise type_error(clause.span, "`credit` is allowed only in contracts and invariants")
        return whole.clauses[0]

    def _part(self, node: Node, scope: Scope, guard: str, whole: Assertion) -> str:
        node = self.selection(node, scope)
        op, args = node.op, node.args
        if op == "&&":
            text = " && ".join(self._part(arg, scope, guard, whole) for arg in args)
        elif op == "==>":
            condition = self.typed(args[0], BOOL, scope)
            text = f"({condition} ==> {self._part(args[1], scope, _both(guard, condition), whole)})"
        elif op == "?":
            condition = self.typed(self.operands(node, 3)[0], BOOL, scope)
            then = self._part(args[1], scope, _both(guard, condition), whole)
            text = (
                f"({condition} ? {then} : {self._part(args[2], scope, _both(guard, '!' + condition), whole)})"
            )
        elif op == "credit":
            text = self._credit(node, scope, guard, whole)
        elif op in ("acc", "rd", "rd*") or self._is_predicate(node, scope):
            text = self._permission(node, scope, guard, whole)
        else:
            return self.typed(node, BOOL, scope)
        return self.mark(text, node.span)

    def _credit(self, node: Node, scope: Scope, guard: str, whole: Assertion) -> str:
        channel = self.value(self.operands(node, 1, 2)[0], scope)
        if not self.class_of(channel.type, node.span).is_channel:
            raise type_error(node.span, f"`{channel.type.name}` is not a channel")
        number = self.typed(node.args[1], INT, scope) if node.args[1:] else "1"
        whole.credits.append((guard, channel.text, number))
        # Comparing the number with itself has Viper check that it is framed.
        return (
            f"({channel.text} != null && {number} == {number})"
            if node.args[1:]
            else f"({channel.text} != null)"
        )

    def _is_predicate(self, node: Node, scope: Scope) -> bool:
        if node.op != "." or node.args[0].op == "[*]":
            return False
        owner = self.program.classes.get(self.value(node.args[0], scope).type.name)
        member = owner.members.get(node.name) if owner else None
        return member is not None and member.kind == "predicate"

    def _split(self, node: Node, scope: Scope) -> tuple[Node, str]:
        """What a permission is for, and its amount."""
        if node.op not in ("acc", "rd", "rd*"):
            return self.selection(node, scope), "write"
        resource, *rest = self.operands(node, 1, 2)
        if node.op == "acc":
            amount = self._amount(rest[0], scope) if rest else "write"
        else:
            amount = self._amount(node._replace(args=tuple(rest)), scope)
        if "wildcard" in amount:
            amount = "wildcard" if scope.read == "wildcard" else amount
        return self.selection(resource, scope), amount

    def _amount(self, node: Node, scope: Scope) -> str:
        op, args = node.op, node.args
        if not any(part.op in ("rd", "rd*") for part in node.walk()):
            return f"({self.typed(node, INT, scope)} / 100)"
        if op in ("rd", "rd*") and not args:
            return scope.read if op == "rd" else "wildcard"
        if op == "rd" and len(args) == 1:
            if self._is_predicate(self.selection(args[0], scope), scope):
                return "$read()"
            operand = self.value(args[0], scope)
            if operand.type == INT:
                return f"({operand.text} * $epsilon())"
            if operand.type.name == "token":
                raise type_error(node.span, "the read amount of a token is not supported")
            self.class_of(operand.type, args[0].span)
            return "$read()"
        if op in ("+", "-"):
            return f"({self._amount(args[0], scope)} {op} {self._amount(args[1], scope)})"
        if op == "*":
            factor, amount = args[::-1] if any(part.op == "rd" for part in args[0].walk()) else args
            return f"({self.typed(factor, INT, scope)} * {self._amount(amount, scope)})"
        raise type_error(node.span, f"`{excerpt(node.span)}` is not an amount of permission")

    def _instance(self, node: Node, scope: Scope) -> tuple[str, str]:
        receiver = self.value(node.args[0], scope)
        return receiver.text, self.mark(f"{receiver.type.name}${node.name}({receiver.text})", node.span)

    def unfolded(self, node: Node, scope: Scope) -> str:
        resource, amount = self._split(node, scope)
        if not self._is_predicate(resource, scope):
            raise type_error(node.span, f"`{excerpt(resource.span)}` is not a predicate")
        return f"acc({self._instance(resource, scope)[1]}, {amount})"

    def fields(self, type: Type, node: Node) -> list[Node]:
        """A selection like `node` for each declared field of the class."""
        members = self.class_of(type, node.span).members.values()
        return [node._replace(op=".", name=m.name) for m in members if m.kind in ("field", "tracked")]

    def _permission(self, node: Node, scope: Scope, guard: str, whole: Assertion) -> str:
        resource, amount = self._split(node, scope)
        if resource.op not in (".", "~", ".*"):
            raise type_error(node.span, f"`{excerpt(resource.span)}` is neither a field nor a predicate")
        if resource.args[0].op == "[*]":
            return self._of_each(resource, amount, scope, guard, whole)
        if self._is_predicate(resource, scope):
            receiver, instance = self._instance(resource, scope)
            parts, resources = [f"{receiver} != null"], [instance]
        else:
            parts, resources = [], self._locations(self.value(resource.args[0], scope), resource)
        if scope.read in amount:
            whole.reads += [(guard, wanted) for wanted in resources]
        return f"({' && '.join(parts + [f'acc({wanted}, {amount})' for wanted in resources]) or 'true'})"

    def _locations(self, receiver: Value, resource: Node) -> list[str]:
        if resource.op == ".*":
            return [self.field(receiver, field).text for field in self.fields(receiver.type, resource)]
        return [self.mark(self.field(receiver, resource).text, resource.span)]

    def _of_each(self, resource: Node, amount: str, scope: Scope, guard: str, whole: Assertion) -> str:
        """`acc(s[*].f)`: one permission for each object in the collection, however often it occurs."""
        collection = self.container(resource.args[0].args[0], scope, "seq", "set")
        each = self.fresh("$each")
        head = f"forall {each}: Ref :: {each} in {collection.text}"
        locations = self._locations(Value(each, collection.type.args[0]), resource)
        if scope.read in amount:
            whole.reads += [(f"{head} && {guard}", location) for location in locations]
        return (
            f"({' && '.join(f'({head} ==> acc({location}, {amount}))' for location in locations) or 'true'})"
        )
