"""Initialises classes at their first use, as in section 12.4 of the Java Language Specification.

A flag says that a class's initialisation has begun. It is set before the superclass runs, so code that comes
back to the class sees its fields as they are. Where errors are caught, a second flag says that it has failed.
A class whose fields only get constants, and whose superclasses run no code either, needs neither.
"""

from __future__ import annotations

from tree_sitter import Node

from heapwright.forms.commands import Call, Fail
from heapwright.forms.expressions import Constant, FunctionAddress, Global
from heapwright.forms.types import BOOL, Field
from heapwright.frontends.builder import Label
from heapwright.frontends.java.declarations import BOOLEAN, NULL, Class, Variable
from heapwright.frontends.java.exceptions import ExceptionLowering
from heapwright.frontends.java.nodes import bare
from heapwright.frontends.java.values import Place, Value, compare

_TRUE = Value(Constant(1, BOOL), BOOLEAN)


def _flag(variable: Global) -> Place:
    return Place(BOOLEAN, variable, Field("", 0, BOOL))


class InitialisationLowering(ExceptionLowering):
    def initialised_before(self, cls: Class) -> list[Class]:
        """Its superclass, and then each of its interfaces that has code for objects."""
        above = [type.cls for type in self.types.supertypes(cls) if type.cls and not cls.is_interface]
        interfaces = (interface for direct in above[1:] for interface in self._from_the_top(direct))
        return above[:1] + [i for i in interfaces if any(m.body and not m.is_static for m in i.methods)]

    def _from_the_top(self, interface: Class) -> list[Class]:
        above = (type.cls for type in self.types.supertypes(interface) if type.cls and type.cls.is_interface)
        return [*(cls for base in above for cls in self._from_the_top(base)), interface]

    def runs_code(self, cls: Class) -> bool:
        """Whether the moment of the class's initialisation can matter."""
        if cls not in self.linker.runs_code:
            own = not all(
                isinstance(part, Variable) and self._is_data(part) for part in cls.static_initialisers
            )
            self.linker.runs_code[cls] = own or any(map(self.runs_code, self.initialised_before(cls)))
        return self.linker.runs_code[cls]

    def _is_data(self, field: Variable) -> bool:
        if self.constants.of_field(field) or (field.value and bare(field.value).type == "null_literal"):
            return True
        known = self.constants.first_value(field)
        return known is not None and isinstance(known.value, int | float)

    def trigger(self, cls: Class, node: Node) -> None:
        if cls.is_enum and any(map(self.runs_code, self.initialised_before(cls))):
            self.unmodelled(
                f"the enum `{cls.name}`, whose interface runs code before it has constants,", node
            )
        if cls in self.linker.eager or not self.runs_code(cls):
            return
        if self.demands.initialisers_fail:
            failed = self.read(_flag(self.linker.flag(cls, "has failed")), node).expression
            fault = Fail("assertion", f"{{}} uses `{cls.name}`, whose initialisation has failed")
            self.refuse(compare("!=", failed, 0), fault, "NoClassDefFoundError", node)
        begun, done = _flag(self.linker.flag(cls, "is initialised")), Label()
        self.unless(compare("==", self.read(begun, node).expression, 0), done, node)
        self.write(begun, _TRUE, node)
        if any(self._may_catch_errors(caught) for caught in self.caught):
            self._initialise_under_try(cls, done, node)
        else:
            self._call_initialiser(cls, frozenset(), node)
        self.place(done)

    def _may_catch_errors(self, caught: Class) -> bool:
        loader = self.types.loader
        return caught is loader.model("Throwable") or loader.model("Error") in self.types.ancestors(caught)

    def _call_initialiser(self, cls: Class, caught: frozenset[Class], node: Node) -> None:
        callee = FunctionAddress(self.linker.initialiser(cls, caught).name, NULL.machine)
        self.emit(
            Call(None, callee, [self.carrier.expression] if caught and self.carrier else []), self.at(node)
        )

    def _initialise_under_try(self, cls: Class, done: Label, node: Node) -> None:
        """An `Error` comes out as it is, and any other exception as the cause of one."""
        self.demands.initialisers_fail = True
        handler, is_error, is_other = Label(), Label(), Label()
        with self.guarded(frozenset([self.types.loader.model("Throwable")]), handler):
            self._call_initialiser(cls, self.caught, node)
            self.look_for_exception(node)
        self.jump(done)
        thrown = self.receive(handler, node)
        self.write(_flag(self.linker.flag(cls, "has failed")), _TRUE, node, False)
        fault = Fail("assertion", f"the initialisation of `{cls.name}` throws, and nothing catches that")
        self.test_class(thrown, self.types.loader.model("Error"), is_error, is_other, node)
        self.place(is_error)
        self.throw_if_caught(thrown, fault, node)
        self.place(is_other)
        self.fail(fault, "ExceptionInInitializerError", node, [thrown])
