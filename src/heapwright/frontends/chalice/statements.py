"""Translates Chalice's statements. Each becomes Viper statements that carry its position."""

from __future__ import annotations

from heapwright.forms.viper import Span, Type
from heapwright.frontends.chalice.assertions import Assertions
from heapwright.frontends.chalice.concurrency import Concurrency
from heapwright.frontends.chalice.expressions import Scope, Thread, Value
from heapwright.frontends.chalice.tree import BOOL, INT, Node
from heapwright.frontends.encoding import braced, excerpt, indented
from heapwright.frontends.viper.inference import type_error

LOCKS_CHANGED = "lockchange.violated:locks.changed"


class Statements(Concurrency):
    def __init__(self, terms: Assertions, scope: Scope) -> None:
        super().__init__(terms, scope)
        self.forks = []
        self._translators = {
            "block": self._block, "var": self._variable, "const": self._variable, ":=": self._assignment,
            "if": self._conditional,
            "while": self._loop, "call": self._call, "lock": self._locked, "free": self._free,
            "assert": self._claim, "assume": self._claim, "fold": self._folding, "unfold": self._folding,
            "share": self.share, "unshare": self.unshare, "acquire": self.acquire, "release": self.release,
            "send": self.send, "receive": self.receive, "fork": self.fork, "join": self.join,
        }  # fmt: skip

    def statement(self, node: Node) -> None:
        self._translators[node.op](node)

    def _block(self, node: Node) -> None:
        outer = self.scope
        for statement in node.args:
            self.statement(statement)
        self.scope = outer

    def _nested(self, node: Node) -> list[str]:
        outer, self.lines = self.lines, []
        self._block(Node("block", node.span, (node,)))
        inner, self.lines = self.lines, outer
        return inner

    def _claim(self, node: Node) -> None:
        self.emit(f"{node.op} {self.terms.without_credits(node.args[0], self.scope)}", node.span)

    def _folding(self, node: Node) -> None:
        self.emit(f"{node.op} {self.terms.unfolded(node.args[0], self.scope)}", node.span)

    def _value(self, node: Node, hint: Type) -> Value:
        return self._new(node) if node.op == "new" else self.terms.value(node, self.scope, hint)

    def _variable(self, node: Node) -> None:
        value = self._value(node.args[0], node.type or INT) if node.args else None
        variable = self.declare(node.name, node.type or (value.type if value else INT), node.span)
        if value:
            self.terms.require(value.type, variable.type, node.args[0].span)
            self.assignments[variable.text] += 1
            self.emit(f"{variable.text} := {value.text}", node.span)
        if node.op == "const":
            self.scope = self.scope.binding({node.name: variable._replace(assignable=False)})

    def _assignment(self, node: Node) -> None:
        place = self.terms.selection(node.args[0], self.scope)
        target = self.terms.value(place, self.scope)
        if not target.assignable:
            raise type_error(place.span, f"`{excerpt(place.span)}` cannot be assigned")
        value = self._value(node.args[1], target.type)
        self.terms.require(value.type, target.type, node.args[1].span)
        if place.op == ".":
            self._store(self.terms.value(place.args[0], self.scope), place, value, node.span)
        else:
            self.assignments[target.text] += 1
            self.emit(f"{target.text} := {value.text}", node.span)

    def _store(self, receiver: Value, field: Node, value: Value, span: Span) -> None:
        """Writing a tracked field also moves the receiver between the back pointers of two objects."""
        if self.terms.member(receiver.type, field.name, span, "field", "tracked").kind == "tracked":
            receiver, value = self.saved(receiver, span), self.saved(value, span)
            before = self.saved(self.terms.field(receiver, field), span)
            for target, operator in ((before.text, "setminus"), (value.text, "union")):
                back = f"{target}.{receiver.type.name}${field.name}$back"
                update = f"if ({target} != null) {{ {back} := {back} {operator} Set({receiver.text}) }}"
                message = f"there might be no permission to write `~({receiver.type.name}.{field.name})`"
                self.emit(update, span, "assignment.failed:insufficient.permission", message)
        location = self.terms.mark(self.terms.field(receiver, field).text, field.span)
        self.emit(f"{location} := {value.text}", span)

    def _new(self, node: Node) -> Value:
        type, span = node.type or INT, node.span
        declared = self.terms.class_of(type, span)
        initialisers, lower, upper = node.args
        if (lower.args or upper.args) and not declared.is_channel:
            raise type_error(span, "only a channel gets its level from `new`; an object gets it from `share`")
        level = self.new_level(lower, upper, "new", span) if declared.is_channel else ""
        made = Value(self.temporary("$new", "Ref", span), type)
        own = [f"{type.name}${field.name}" for field in self.terms.fields(type, node)]
        backs = [
            f"{owner.name}${member.name}$back"
            for owner in self.program.classes.values()
            for member in owner.members.values()
            if member.kind == "tracked" and member.type == type
        ]
        self.emit(f"{made.text} := new({', '.join(['$mu', *own, *backs])})", span)
        facts = [f"$order({made.text}) == {level}" if level else f"{made.text}.$mu == none"]
        facts += [f"$credit({self.thread.credits}, {made.text}) == 0"] if level else []
        facts += [f"{made.text}.{back} == Set[Ref]()" for back in backs]
        tracked = [member.name for member in declared.members.values() if member.kind == "tracked"]
        facts += [f"{made.text}.{type.name}${name} == null" for name in tracked]
        self.emit(f"inhale {' && '.join(facts)}", span)
        if self.program.has_locks:
            self.assume_free(made, span)
        for index, field in enumerate(initialisers.args):
            if any(field.name == earlier.name for earlier in initialisers.args[:index]):
                raise type_error(field.span, f"`{field.name}` is initialised twice")
            wanted = self.terms.member(type, field.name, field.span, "field", "tracked").type
            self._store(
                made, field, Value(self.terms.typed(field.args[0], wanted, self.scope), wanted), field.span
            )
        return made

    def _free(self, node: Node) -> None:
        freed = self.subject(node.args[0], "free", node.span)
        locations = [self.terms.field(freed, field).text for field in self.terms.fields(freed.type, node)]
        everything = " && ".join(f"acc({location})" for location in [f"{freed.text}.$mu", *locations])
        message = f"there might be no permission to write every field of `{excerpt(node.args[0].span)}`"
        self.emit(f"exhale {everything}", node.span, "free.failed:insufficient.permission", message)

    def _locked(self, node: Node) -> None:
        monitor = self.acquire(node)
        self._block(node.args[1])
        self.release(node, monitor)

    def _conditional(self, node: Node) -> None:
        head = self.terms.mark(f"if ({self.terms.typed(node.args[0], BOOL, self.scope)})", node.args[0].span)
        then, otherwise = self._nested(node.args[1]), self._nested(node.args[2])
        self.lines += braced(head, then) + (braced("else", otherwise) if otherwise else [])

    def _set_aside(self, passed: str, span: Span, *blame: str) -> tuple[str, str]:
        """What remains when `passed` goes to a callee or a loop, and the floor that its debts impose."""
        rest = self.terms.fresh("$rest")
        self.emit(f"var {rest}: $Credits := $minus({self.thread.credits}, {passed})", span, *blame)
        return rest, self.temporary(
            "$floor", "Perm", span, self.terms.debt_level(self.thread._replace(credits=rest))
        )

    def _call(self, node: Node) -> None:
        (listed, call), span, thread = node.args, node.span, self.thread
        method, given = self.callee(call)
        blame = ("call.precondition", f"the precondition of `{method.name}` might not hold")
        if method.lockchange:
            given = {name: self.saved(value, span) for name, value in given.items()}
        self.recall_levels(method, given, span)
        read = self.terms.fresh("$rd")
        wanted = self.terms.assertion(method.requires, Scope(given, read, thread))
        self.choose_read(read, wanted, span, *blame)
        arguments = [*(value.text for value in given.values()), read]
        targets = self.targets(listed, [result.type for result in method.results], span)
        arguments += [thread.locks] if self.program.has_locks else []
        targets += [thread.locks] if method.lockchange else []
        if self.program.has_credits:
            rest, floor = self._set_aside(wanted.ledger(), span, *blame)
            arguments += [wanted.ledger(), floor]
            targets.append(thread.credits)
        text = f"{given['this'].type.name}${method.name}({', '.join(arguments)})"
        self.emit(f"{', '.join(targets)} := {text}" if targets else text, span, *blame)
        self.recall_levels(method, given, span)
        if self.program.has_credits:
            self.emit(f"{thread.credits} := $plus({rest}, {thread.credits})", span)

    def _loop(self, node: Node) -> None:
        condition, invariants, lockchange, body = node.args
        outer, thread, span, mark = self.scope, self.thread, condition.span, self.terms.mark
        blame = ("invariant.not.established", "the loop invariant might not hold on entry")
        inner = outer._replace(read=self.terms.fresh("$rd"))
        wanted = self.terms.assertion(invariants.args, inner)
        self.choose_read(inner.read, wanted, span, *blame)
        if self.program.has_credits:
            rest, floor = self._set_aside(wanted.ledger(), span, *blame)
            self.emit(f"{thread.credits} := {wanted.ledger()}", span, *blame)
            inner = inner._replace(thread=Thread(thread.locks, thread.credits, floor))
            wanted = self.terms.assertion(invariants.args, inner)
            wanted.clauses.append(mark(f"{thread.credits} == {wanted.ledger()}", span))
        if self.program.has_locks:
            before = self.temporary("$before", "$Locks", span, thread.locks)
            same = self.same_locks(thread.locks, before, self.monitors(lockchange.args, inner))
            message = "an iteration might acquire or release a lock that no `lockchange` clause names"
            wanted.clauses.append(mark(same, span, LOCKS_CHANGED, message))
        head = mark(f"while ({self.terms.typed(condition, BOOL, outer)})", span)
        earlier, self.lines, self.scope = self.lines, [], inner
        self._block(body)
        if self.program.has_credits:
            self.settle(wanted, span, "an iteration")
        clauses = indented([f"invariant {clause}" for clause in wanted.clauses])
        self.lines, self.scope = [*earlier, head, *clauses, *braced("", self.lines)], outer
        if self.program.has_credits:
            self.emit(f"{thread.credits} := $plus({rest}, {thread.credits})", span)
