"""Lowers `throw` and `try`. An exception that nothing will catch is a fault where it is thrown.

So the code must know what is caught around it, and a method is lowered once for each such set of classes.
Under a `try` it takes one more argument, a carrier: it puts an exception there and returns, and its caller
looks. A program without `try` pays nothing.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node

from heapwright.forms.commands import Fail, Return, Stop
from heapwright.forms.expressions import Constant, Expression
from heapwright.forms.program import Function
from heapwright.frontends.builder import Label
from heapwright.frontends.java.declarations import BOOLEAN, NULL, VOID_TYPE, Class
from heapwright.frontends.java.linker import Linker
from heapwright.frontends.java.nodes import bare, child, descendants, name_of, of_kind, parts, text
from heapwright.frontends.java.scopes import Finally, ScopeLowering
from heapwright.frontends.java.throwables import CARRIER
from heapwright.frontends.java.values import Place, Value, compare

_JUMPS = ("return_statement", "break_statement", "continue_statement", "yield_statement")
_NONE = Value(Constant(0, NULL.machine), NULL)
#: They say that the code is broken, and not that it was misused.
_BROKEN = ("AssertionError", "InternalError")
_CALLS = ("method_invocation", "object_creation_expression")


class ExceptionLowering(ScopeLowering):
    def __init__(self, function: Function, linker: Linker, cls: Class) -> None:
        super().__init__(function, linker, cls)
        self._handlers: list[tuple[Label, int]] = []  # each with the number of scopes that are open there
        self.attempts = 0  #: how many `try` statements are around

    def take_carrier(self, caught: frozenset[Class]) -> None:
        """Makes the next register the carrier, as a last parameter."""
        type = self.types.loader.model(CARRIER).type
        self.caught, self.carrier = caught, Value(self.temporary(type.machine), type)
        self.fresh.add(self.carrier.expression)

    def _carried(self, name: str = "thrown") -> Place:
        assert self.carrier is not None and self.carrier.type.cls is not None
        field = self.carrier.type.cls.fields[name]
        return self.slot(self.carrier, self.linker.slots[field], self.types.of_field(field))

    # Throwing

    def throw(self, node: Node) -> None:
        written = bare(parts(node)[0])
        is_new = written.type == "object_creation_expression"
        is_refusal = is_new and self._refuses(written)
        self.linker.refusals.update([self.at(node)] if is_refusal else [])
        thrown = None
        if not is_new or self.caught or self.may_exit(written):
            thrown = self.value(written)
        elif is_refusal:
            self._prepare(written)
        what = (
            f"`{text(child(written, 'type'))}`".replace("{", "")
            if is_new
            else f"a `{thrown and thrown.type}`"
        )
        fault = (
            Stop("assume") if is_refusal else Fail("assertion", f"{what} is thrown, and nothing catches it")
        )
        if thrown is None or not self.caught:
            self.end(fault, self.at(node))
        elif thrown.type is NULL:
            self.refuse_null(thrown, written)
        elif thrown.type.cls is None or not self.types.is_throwable(thrown.type.cls):
            self.unmodelled(f"throwing a `{thrown.type}`", node)
        else:
            self.refuse_null(thrown, written)
            if is_refusal:
                self.write(self._carried("refusal"), thrown, node, False)
            self.throw_if_caught(thrown, fault, node)

    def _has_refusals(self) -> bool:
        return bool(self.linker.clients and self.linker.clients.refusers)

    def _refuses(self, creation: Node) -> bool:
        """Whether throwing this is a library's way of refusing a call. An `AssertionError` is not."""
        clients = self.linker.clients
        if clients is None or self.cls.enclosing()[-1] not in clients.refusers:
            return False
        cls = self.types.resolve(child(creation, "type"), self.cls).cls
        bases = self.types.ancestors(cls) if cls else []
        return not any(
            base.name.endswith(_BROKEN) and (base.unit.is_model or not base.node) for base in bases
        )

    def _prepare(self, creation: Node) -> None:
        """Runs the user's code that goes into an exception."""
        cls = self.types.resolve(child(creation, "type"), self.cls).cls
        if cls is not None and cls.node is not None and cls.unit.is_users:
            self.value(creation)
        else:
            for argument in parts(child(creation, "arguments")):
                self.value(argument)

    def may_exit(self, node: Node) -> bool:
        """For code after which a fault is certain. It is lowered only if it may end the run first."""
        calls = any(part.type in _CALLS for part in descendants(node))
        self.demands.skips_code |= calls
        return calls and self.demands.exits

    def throw_if_caught(self, thrown: Value, fault: Fail | Stop, node: Node) -> None:
        self._test(thrown, self.caught, is_caught := Label(), node)
        self.end(fault, self.at(node))
        self.place(is_caught)
        if self.caught:
            self._pass_on(thrown, node)

    def _test(self, thrown: Value, classes: frozenset[Class], yes: Label, node: Node) -> None:
        """Goes on if the exception is of none of the classes."""
        for cls in (cls for cls in self.linker.classes if cls in classes):
            if self.types.is_subtype(thrown.type, cls.type):
                self.jump(yes)
            else:
                self.test_class(thrown, cls, yes, no := Label(), node)
                self.place(no)

    def throw_new(self, cls: Class, arguments: list[Value], node: Node) -> None:
        made = self.allocate(cls.type, node)
        with self.guarded(frozenset(), None):
            self.construct(cls, made, arguments, node, cls)
        self._pass_on(made, node)

    def may_overflow(self, node: Node) -> None:
        """Where a recursive program waits for the stack to overflow, any method may do so at its start."""
        if self.demands.overflows and any(map(_is_overflow, self.caught)):
            self.unless(self.truth(self.input(BOOLEAN, "", node), node), fine := Label(), node)
            self.fail(Fail("stack-overflow", "the stack overflows"), "StackOverflowError", node, [])
            self.place(fine)

    def _pass_on(self, thrown: Value, node: Node) -> None:
        self.write(self._carried(), thrown, node, False)
        self._unwind(node)

    def _unwind(self, node: Node) -> None:
        if self._handlers:
            label, depth = self._handlers[-1]
            self.release(depth, self.at(node))
            self.jump(label)
        else:
            unused: Expression | None = None if self.result is VOID_TYPE else Constant(0, self.result.machine)
            self.end(Return(unused), self.at(node))

    def look_for_exception(self, node: Node) -> None:
        self.unless(compare("!=", self.read(self._carried(), node).expression, 0), done := Label(), node)
        self._unwind(node)
        self.place(done)

    # Catching

    @contextmanager
    def guarded(self, caught: frozenset[Class], handler: Label | None) -> Iterator[None]:
        around, count = self.caught, len(self._handlers)
        self.caught = caught
        self._handlers += [(handler, len(self.scopes))] if handler else []
        yield
        self.caught = around
        del self._handlers[count:]

    def receive(self, handler: Label, node: Node) -> Value:
        self.place(handler)
        thrown = self.read(self._carried(), node)
        self.write(self._carried(), _NONE, node, False)
        return thrown

    def attempt(self, node: Node) -> None:
        """A `try` statement."""
        around = self.carrier
        self.attempts += 1
        with self.scope(node):
            if not self.caught:
                self.carrier = self.allocate(self.types.loader.model(CARRIER).type, node)
                for name in ("thrown", "refusal") if self._has_refusals() else ("thrown",):
                    self.write(self._carried(name), _NONE, node, False)
            if clauses := of_kind(node, "finally_clause"):
                self._with_finally(node, parts(clauses[0])[0])
            else:
                self._with_catches(node)
        self.carrier = around
        self.attempts -= 1

    def _with_finally(self, node: Node, block: Node) -> None:
        # The block may put an end to any exception: by a jump, an exit, or another one that is caught.
        may_swallow = (
            self.caught or any(part.type in _JUMPS for part in descendants(block)) or self.may_exit(block)
        )
        may_swallow = may_swallow or self._has_refusals()
        caught = frozenset([self.types.loader.model("Throwable")] if may_swallow else [])
        handler, done, final = Label(), Label(), Finally(len(self.scopes), [])
        self.finals.append(final)
        with self.guarded(caught, handler):
            self._with_catches(node)
        self.finals.pop()
        self.jump(ordinary := Label())
        if may_swallow:
            thrown = self.receive(handler, block)
            self.jump(abrupt := Label())
            final.crossings.append((abrupt, lambda: self._throw_on(thrown, node)))
        notes = self.notes
        for label, go_on in (*final.crossings, (ordinary, lambda: self.jump(done))):
            self.place(label)
            self.notes = notes.copy()
            self.statement(block)
            go_on()
        self.place(done)

    def _throw_on(self, thrown: Value, node: Node) -> None:
        """After a `finally`. A refusal is still one."""
        if self._has_refusals():
            refusal = self.read(self._carried("refusal"), node)
            self.unless(compare("==", thrown.expression, refusal.expression), other := Label(), node)
            self.throw_if_caught(thrown, Stop("assume"), node)
            self.place(other)
        fault = Fail("assertion", "an exception leaves this `try`, and nothing catches it")
        self.throw_if_caught(thrown, fault, node)

    def _with_catches(self, node: Node) -> None:
        clauses = [(clause, self._classes_of(clause), Label()) for clause in of_kind(node, "catch_clause")]
        handler, done = Label(), Label()
        with self.guarded(self.caught.union(*(classes for _, classes, _ in clauses)), handler):
            self.statement(child(node, "body"))
        self.jump(done)
        thrown = self.receive(handler, node)
        possible = [(classes, label) for _, classes, label in clauses if classes]
        for classes, label in possible:
            if self.caught or label is not possible[-1][1]:
                self._test(thrown, classes, label, node)
            else:
                self.jump(label)
        self._pass_on(thrown, node)
        for clause, classes, label in clauses:
            self.place(label)
            self._catch(clause, classes, thrown)
            self.jump(done)
        self.place(done)

    def _catch(self, clause: Node, classes: frozenset[Class], thrown: Value) -> None:
        parameter = of_kind(clause, "catch_formal_parameter")[0]
        lines = [self.types.ancestors(cls) for cls in classes]
        common = [cls for cls in lines[0] if all(cls in line for line in lines)] if lines else []
        type = common[0].type if common else thrown.type
        if common and len(common) > len(self.types.ancestors(common[0])):  # They also share an interface.
            type = type.approximate()
        with self.scope(clause):
            variable = Place(type, self.declare(name_of(parameter), type))
            self.write(variable, Value(thrown.expression, type), child(parameter, "name"))
            self.statement(child(clause, "body"))

    def _classes_of(self, clause: Node) -> frozenset[Class]:
        """Without those that are not modelled: all ancestors of an exception that can be made are."""
        [written] = of_kind(of_kind(clause, "catch_formal_parameter")[0], "catch_type")
        classes = [cls for part in parts(written) if (cls := self.types.resolve(part, self.cls).cls)]
        if any(
            cls.unit.is_model and cls.name in ("OutOfMemoryError", "VirtualMachineError") for cls in classes
        ):
            self.unmodelled("running out of memory", written)
        self.demands.awaits_overflow |= any(map(_is_overflow, classes))
        return frozenset(filter(self.types.is_throwable, classes))


def _is_overflow(cls: Class) -> bool:
    return cls.unit.is_model and cls.name == "StackOverflowError"
