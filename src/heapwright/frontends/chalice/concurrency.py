"""Monitors, channels and threads (Leino and Müller, ESOP 2009; Leino, Müller and Smans, ESOP 2010).

A thread may wait for a monitor or a channel only if that is above its wait level, so no cycle of waiting
threads can form. A held monitor's `mu` is the level at which it was acquired: only its holder may change it.
"""

from __future__ import annotations

from typing import NamedTuple

from heapwright.forms.viper import Span, Type
from heapwright.frontends.chalice.assertions import Assertion
from heapwright.frontends.chalice.body import Body
from heapwright.frontends.chalice.expressions import Scope, Thread, Value
from heapwright.frontends.chalice.tree import Member, Node
from heapwright.frontends.encoding import braced, excerpt
from heapwright.frontends.viper.inference import type_error


class Fork(NamedTuple):
    """A `fork` statement. A token remembers the one that made it, as its `$site`."""

    token: Type
    scope: Scope  #: in which the method's postcondition is read
    variable: str = ""  #: that takes the token


class Concurrency(Body):
    forks: list[Fork]

    def subject(self, node: Node, keyword: str, span: Span, channel: bool = False) -> Value:
        """The monitor or channel of a statement, which is evaluated once."""
        value = self.terms.value(node, self.scope)
        if self.terms.class_of(value.type, node.span).is_channel != channel:
            raise type_error(node.span, f"`{keyword}` needs {'a channel' if channel else 'an object'}")
        value = self.saved(value, span)
        message = f"`{node.spelling()}` might be null"
        self.check(f"{value.text} != null", span, f"{keyword}.failed:receiver.null", message)
        return value

    def _invariant(self, owner: Value, message: dict[str, Value] | None = None) -> Assertion:
        scope = Scope({"this": owner} | (message or {}), "$read()")
        return self.terms.assertion(self.program.classes[owner.type.name].invariants, scope)

    def _deposit(self, invariant: Assertion, span: Span, keyword: str, what: str) -> None:
        """Nobody is obliged to pick up what is left in a monitor or a channel, so it must not be a debt."""
        for guard, _, number in invariant.credits:
            message = f"{what} might hold a debt"
            self.check(f"{guard} ==> 0 <= {number}", span, f"{keyword}.failed:debt.transferred", message)
        self.give(invariant, span, f"{keyword}.failed", f"{what} might not hold")

    def _need_mu(self, monitor: Value, node: Node, keyword: str, span: Span, writes: bool) -> None:
        held = f"perm({monitor.text}.$mu)"
        message = f"there might be no permission to {'write' if writes else 'read'} `{node.spelling()}.mu`"
        enough = f"write <= {held}" if writes else f"none < {held}"
        self.check(enough, span, f"{keyword}.failed:insufficient.permission", message)

    def _need_held(self, monitor: Value, node: Node, keyword: str, span: Span) -> None:
        held = f"$level({self.thread.locks}, {monitor.text}) != none"
        self.check(held, span, f"{keyword}.failed:lock.not.held", f"`{node.spelling()}` might not be held")

    def _need_above(self, value: Value, node: Node, keyword: str, span: Span) -> None:
        above = f"{self.terms.wait_level(self.thread)} < {self.terms.level_of(value, span)}"
        message = f"this might deadlock: `waitlevel << {node.spelling()}.mu` might be false"
        self.check(above, span, f"{keyword}.failed:lock.order", message)

    def _hold(self, monitor: Value, level: str, span: Span) -> None:
        self.emit(f"{self.thread.locks} := $hold({self.thread.locks}, {monitor.text}, {level})", span)

    def assume_free(self, monitor: Value, span: Span) -> None:
        self.emit(f"inhale $level({self.thread.locks}, {monitor.text}) == none", span)

    def recall_levels(self, method: Member, arguments: dict[str, Value], span: Span) -> None:
        """States the invariant on held monitors for each argument that the method's `lockchange` names."""
        for node in method.lockchange:
            monitor = arguments.get(node.name or "this") if node.op in ("name", "this") else None
            if monitor and monitor.type.name in self.program.classes:
                level, mu = f"$level({self.thread.locks}, {monitor.text})", f"{monitor.text}.$mu"
                self.emit(f"inhale none < perm({mu}) && {level} != none ==> {level} == $rank({mu})", span)

    def new_level(self, lower: Node, upper: Node, keyword: str, span: Span) -> str:
        """Some level between the bounds; with none, some level above the wait level."""
        lows, highs = ([self.terms.level(b, self.scope) for b in bounds.args] for bounds in (lower, upper))
        if not lows and not highs:
            lows = [self.terms.wait_level(self.thread)]
        for high in highs:
            ordered = " && ".join(f"{low} < {high}" for low in ["none", *lows])
            message = "a lower bound might not be below an upper bound"
            self.check(ordered, span, f"{keyword}.failed:lock.order", message)
        level = self.temporary("$place", "Perm", span)
        bounds = [f"{low} < {level}" for low in ["none", *lows]] + [f"{level} < {high}" for high in highs]
        self.emit(f"inhale {' && '.join(bounds)}", span, f"{keyword}.failed", "a bound might be undefined")
        return level

    def share(self, node: Node) -> None:
        subject, span = node.args[0], node.span
        monitor = self.subject(subject, "share", span)
        self._need_mu(monitor, subject, "share", span, writes=True)
        message = f"`{subject.spelling()}` might be shared already"
        self.check(f"{monitor.text}.$mu == none", span, "share.failed:already.shared", message)
        self.assume_free(monitor, span)
        self.emit(f"{monitor.text}.$mu := {self.new_level(node.args[1], node.args[2], 'share', span)}", span)
        self._deposit(self._invariant(monitor), span, "share", "the monitor invariant")

    def unshare(self, node: Node) -> None:
        monitor = self.subject(node.args[0], "unshare", node.span)
        self._need_mu(monitor, node.args[0], "unshare", node.span, writes=True)
        self._need_held(monitor, node.args[0], "unshare", node.span)
        self._hold(monitor, "none", node.span)
        self.emit(f"{monitor.text}.$mu := none", node.span)

    def acquire(self, node: Node) -> Value:
        subject, span = node.args[0], node.span
        monitor = self.subject(subject, "acquire", span)
        self._need_mu(monitor, subject, "acquire", span, writes=False)
        self._need_above(monitor, subject, "acquire", span)
        self.assume_free(monitor, span)
        self._hold(monitor, self.terms.level_of(monitor, span), span)
        self.take(self._invariant(monitor), span, "acquire.failed", "the monitor invariant is ill-formed")
        return monitor

    def release(self, node: Node, monitor: Value | None = None) -> None:
        monitor = monitor or self.subject(node.args[0], "release", node.span)
        self._deposit(self._invariant(monitor), node.span, "release", "the monitor invariant")
        self._need_held(monitor, node.args[0], "release", node.span)
        self._hold(monitor, "none", node.span)

    def send(self, node: Node) -> None:
        call = node.args[1]
        if call.op != "apply" or node.args[0].args:
            raise type_error(node.span, "expected `send channel(arguments)`")
        bare = call.args[0].op == "this" and excerpt(call.args[0].span) != "this"
        named = (
            Node("name", call.args[0].span, name=call.name)
            if bare
            else call._replace(op=".", args=call.args[:1])
        )
        channel = self.subject(named, "send", node.span, channel=True)
        given = self.terms.arguments(call, self.program.classes[channel.type.name].parameters, self.scope)
        message = {name: self.saved(value, node.span) for name, value in given.items()}
        self.emit(f"{self.thread.credits} := $add({self.thread.credits}, {channel.text}, 1)", node.span)
        self._deposit(self._invariant(channel, message), node.span, "send", "the `where` clause")

    def receive(self, node: Node) -> None:
        (listed, subject), span, credits = node.args, node.span, self.thread.credits
        channel = self.subject(subject, "receive", span, channel=True)
        complaint = f"there might be no credit to receive from `{subject.spelling()}`"
        self.check(f"0 < $credit({credits}, {channel.text})", span, "receive.failed:no.credit", complaint)
        self._need_above(channel, subject, "receive", span)
        self.emit(f"{credits} := $add({credits}, {channel.text}, -1)", span)
        parameters = self.program.classes[channel.type.name].parameters
        message = {
            p.name: Value(self.temporary("$message", self.terms.sort(p.type, span), span), p.type)
            for p in parameters
        }
        self.take(
            self._invariant(channel, message), span, "receive.failed", "the `where` clause is ill-formed"
        )
        self._deliver(listed, list(message.values()), span)

    def _deliver(self, listed: Node, values: list[Value], span: Span) -> None:
        if listed.args:
            targets = self.targets(listed, [value.type for value in values], span)
            for target, value in zip(targets, values, strict=True):
                self.emit(f"{target} := {value.text}", span)

    def callee(self, call: Node) -> tuple[Member, dict[str, Value]]:
        """The method of a `call` or a `fork`, and its arguments, beginning with `this`."""
        if call.op != "apply":
            raise type_error(call.span, "expected a method and its arguments")
        receiver = self.terms.value(call.args[0], self.scope)
        method = self.terms.member(receiver.type, call.name, call.span, "method")
        return method, {"this": receiver} | self.terms.arguments(call, method.parameters, self.scope)

    def _kept(self, sort: str, text: str, span: Span) -> str:
        name = self.terms.fresh("$forked")
        self.hoisted.append(f"var {name}: {sort}")
        self.emit(f"{name} := {text}", span)
        return name

    def fork(self, node: Node) -> None:
        (listed, call), span = node.args, node.span
        method, given = self.callee(call)
        _check_forkable(method, span)
        kept = {
            n: Value(self._kept(self.terms.sort(v.type, span), v.text, span), v.type)
            for n, v in given.items()
        }
        message = f"`{call.args[0].spelling()}` might be null"
        self.check(f"{kept['this'].text} != null", span, "fork.failed:receiver.null", message)
        blame = ("fork.precondition", f"the precondition of `{method.name}` might not hold")
        read, thread = self.terms.fresh("$rd"), Thread(credits=self.terms.fresh("$forked"))
        wanted = self.terms.assertion(method.requires, Scope(kept, read, thread))
        self.choose_read(read, wanted, span, *blame)
        if self.program.has_credits:
            self.hoisted.append(f"var {thread.credits}: $Credits")
            self.emit(f"{thread.credits} := {wanted.ledger()}", span, *blame)
            wanted.clauses.append(f"{thread.credits} == {wanted.ledger()}")
        label = self.terms.fresh("$fork")
        scope = Scope(kept, self._kept("Perm", read, span), None, f"old[{label}]", thread)
        self.emit(f"label {label}", span)
        self.give(wanted, span, *blame)
        type = Type("token", (kept["this"].type, Type(method.name)))
        token = self.targets(listed, [type], span)[0]
        self.emit(f"{token} := new($joinable)", span)
        self.emit(f"inhale {token}.$joinable && $site({token}) == {len(self.forks)}", span)
        self.forks.append(Fork(type, scope, token))

    def _origins(self, token: Value) -> dict[int, Fork]:
        """The forks that the token may come from. The `join` checks that it does come from one of them."""
        alike = {site: fork for site, fork in enumerate(self.forks) if fork.token == token.type}
        own = {site: fork for site, fork in alike.items() if fork.variable == token.text}
        return own if own and len(own) == self.assignments[token.text] else alike

    def join(self, node: Node) -> None:
        (listed, subject), span = node.args, node.span
        given = self.terms.container(subject, self.scope, "token")
        token = self.saved(given, span)
        name, joinable = excerpt(subject.span), f"{token.text}.$joinable"
        complaint = f"`{name}` might not be joinable"
        self.check(f"acc({joinable}) && {joinable}", span, "join.failed:not.joinable", complaint)
        sites = {f"$site({token.text}) == {n}": f for n, f in self._origins(given).items()}
        method = self.terms.member(token.type.args[0], token.type.args[1].name, span, "method")
        if _speaks_of_results_only(method):
            sites = {"true": Fork(token.type, Scope({"this": Value("null", token.type.args[0])}, "wildcard"))}
        complaint = f"`{name}` might not come from a `fork` of this method, so its arguments are unknown"
        self.check(" || ".join(sites) or "false", span, "join.failed:unknown.fork", complaint)
        self.emit(f"{joinable} := false", span)
        results = {
            r.name: Value(self.temporary("$result", self.terms.sort(r.type, span), span), r.type)
            for r in method.results
        }
        for condition, fork in sites.items():
            outer, self.lines = self.lines, []
            # A thread ends with no lock and no debt, so its wait level is the lowest.
            promised = self.terms.assertion(
                method.ensures, fork.scope.binding(results)._replace(thread=Thread())
            )
            self.take(promised, span, "join.failed", f"the postcondition of `{method.name}` is ill-formed")
            self.lines = outer + (braced(f"if ({condition})", self.lines) if len(sites) > 1 else self.lines)
        self._deliver(listed, list(results.values()), span)


def _speaks_of_results_only(method: Member) -> bool:
    """Whether the postcondition means the same wherever the method was forked."""
    nodes = [node for clause in method.ensures for node in clause.walk()]
    results = {result.name for result in method.results}
    return not any(n.op in ("this", "old", "rd") or (n.op == "name" and n.name not in results) for n in nodes)


def _check_forkable(method: Member, span: Span) -> None:
    """A thread must end without locks and without debts, since it may never be joined."""
    if method.lockchange:
        raise type_error(span, f"`{method.name}` has a `lockchange` clause, so it cannot be forked")
    for node in (node for clause in method.ensures for node in clause.walk()):
        if node.op == "credit" and any(number.op != "number" for number in node.args[1:]):
            raise type_error(span, f"`{method.name}` might end with a debt, so it cannot be forked")
