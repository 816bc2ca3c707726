"""Lowers what turns values into text. The text is not modelled, but the methods that give it are run."""

from __future__ import annotations

import re
from typing import NamedTuple

from tree_sitter import Node

from heapwright.forms.expressions import Constant
from heapwright.forms.types import INT
from heapwright.frontends.builder import Label
from heapwright.frontends.java.declarations import CHAR, INT_TYPE, NULL, Class, JavaType
from heapwright.frontends.java.joins import alone, possible_types
from heapwright.frontends.java.nodes import child, name_of, parts, text
from heapwright.frontends.java.objects import ObjectLowering
from heapwright.frontends.java.values import NOTHING, Value, compare

_CONVERSION = re.compile(
    r"%(?:[%n]|(?:(?P<flag>[-0]?)(?P<width>[1-9]\d{0,3}))?(?:\.(?P<precision>\d\d?))?(?P<kind>[sbcdxf]))"
)
_STREAMS = {"in": "InputStream", "out": "PrintStream", "err": "PrintStream"}
_WHOLE = ("byte", "short", "int", "long")
_TYPES = {"d": _WHOLE, "x": _WHOLE, "c": ("char",), "f": ("float", "double")}
#: The methods through which the library's own `toString` may reach the user's code.
_GIVE_TEXT = ("toString", "hashCode", "getMessage", "getLocalizedMessage")


class Conversion(NamedTuple):
    """A part of a format that takes an argument. The numbers are those that `formatTo` gets."""

    kind: str
    flags: int
    width: int
    precision: int


class PrintLowering(ObjectLowering):
    def call(self, node: Node) -> Value:
        name, owner = name_of(node), node.child_by_field_name("object")
        nodes = parts(child(node, "arguments"))
        if owner is not None and name == "getProperty" and _is_model(self.class_of(owner), "System"):
            keys = [self.constants.of(each, self.cls) for each in nodes]
            if [key and key.value for key in keys] == ["line.separator"]:
                return self.string(node)
        if owner is None or name not in ("print", "println", "printf", "format"):
            return super().call(node)
        if self.standard_stream(owner) == "PrintStream":
            (self._format if name in ("printf", "format") else self._print)(nodes, node)
            return NOTHING
        if name == "format" and self.class_of(owner) is self.types.string:
            self._format(nodes, node)
            return self.string(node)
        if name == "format" and (held := self.local(text(owner))) and _is_model(held.type.cls, "Formatter"):
            formatter = self.kept(held, nodes)
            self._format(nodes, node, formatter)
            return formatter
        return super().call(node)

    def standard_stream(self, node: Node) -> str:
        """The class of `System.in`, `System.out` or `System.err`. Empty for any other expression."""
        name = _STREAMS.get(text(child(node, "field")), "") if node.type == "field_access" else ""
        return name if name and _is_model(self.class_of(child(node, "object")), "System") else ""

    def stream_object(self, name: str, node: Node) -> Value:
        """A stream has no state that is modelled, so each use gets a new object."""
        cls = self.types.loader.require(name)
        if cls not in self.linker.families:
            return self.unmodelled(name, node)  # The next pass has it.
        return self.allocate(cls.type, node)

    def _print(self, nodes: list[Node], node: Node) -> None:
        for value in self._printed(nodes, node):
            if value.type.element is CHAR:
                self.refuse_null(value, node)
            elif value.type is self.types.vague and self.demands.hides_arrays:
                self.unless(compare("==", value.expression, 0), fine := Label(), node)
                self.unmodelled("printing a null that may be a `char[]`", node)
                self.place(fine)
            self.show([value], node, name_of(node) == "print")

    def _printed(self, nodes: list[Node], node: Node) -> list[Value]:
        """Arms that are passed for an `Object` are not unboxed, and not promoted to one type."""
        return [
            self.convert(value, self.types.vague, node)
            if value.type.cls is None and len({type.erasure for type in possible_types(value)} - {NULL}) > 1
            else alone(value)
            for value in self.operands(nodes)
        ]

    def _format(self, nodes: list[Node], node: Node, formatter: Value | None = None) -> None:
        values = self._printed(nodes, node)[1:]
        known = self.constants.of(nodes[0], self.cls) if nodes else None
        conversions = _conversions(known.value) if known and isinstance(known.value, str) else None
        is_array = len(values) == 1 and (values[0].type.element is not None or values[0].type is NULL)
        is_array |= len(values) == 1 and values[0].type is self.types.vague and self.demands.hides_arrays
        if conversions is None or is_array or len(conversions) > len(values):
            self.unmodelled("this format", node)
            return
        if formatter is not None:
            self.refuse_null(formatter, node)
        for conversion, value in zip(conversions, values, strict=False):
            if conversion.kind == "s":
                self._format_text(conversion, value, node)
            elif not self._fits(conversion, value.type):
                self.unmodelled("this format", node)

    def _fits(self, conversion: Conversion, type: JavaType) -> bool:
        return conversion.kind == "b" or repr(self.types.unboxed(type)) in _TYPES[conversion.kind]

    def _format_text(self, conversion: Conversion, value: Value, node: Node) -> None:
        """`%s` asks a `Formattable` to format itself, and any other object for its text."""
        done, cls = Label(), value.type.cls
        interface = next((other for other in self.linker.classes if _is_model(other, "Formattable")), None)
        if interface is not None and cls is not None and not self.is_value_class(cls):
            if cls.is_enum and interface in self.types.ancestors(cls):
                self.unmodelled(f"an implicit call of `{cls.name}.formatTo`", node)
            self.unless(compare("!=", value.expression, 0), done, node)
            self.test_class(value, interface, yes := Label(), no := Label(), node)
            self.place(yes)
            formatter = self.allocate(self.types.loader.model("Formatter").type, node)
            numbers = [Value(Constant(number, INT), INT_TYPE) for number in conversion[1:]]
            self.send(
                interface.type,
                Value(value.expression, interface.type),
                "formatTo",
                [formatter, *numbers],
                node,
            )
            self.jump(done)
            self.place(no)
        self.show([value], node, conversion.width >= 0 or conversion.precision >= 0)
        self.place(done)

    def show(self, values: list[Value], node: Node, needs_text: bool = False) -> None:
        """With `needs_text`, a `toString` that returns null is a fault."""
        runs_code = self.linker.overriding(*_GIVE_TEXT) or self.demands.nests_collections
        for value in values:
            cls = value.type.cls
            if cls is None or self.is_value_class(cls):
                continue
            if cls.obstacle:
                self.unmodelled(f"an implicit call of `{cls.name}.toString`", node)
            elif cls in self.linker.overriding("toString") if cls.is_enum else runs_code:
                self.unless(compare("!=", value.expression, 0), done := Label(), node)
                shown = self.send(value.type, value, "toString", [], node)
                if needs_text:
                    self.refuse_null(shown, node)
                self.place(done)


def _is_model(cls: Class | None, name: str) -> bool:
    return cls is not None and cls.unit.is_model and cls.name == name


def _conversions(format: str) -> list[Conversion] | None:
    """None if one is not known here, or has a flag or a precision that its kind refuses."""
    found = [match for match in _CONVERSION.finditer(format) if match["kind"]]
    if "%" in _CONVERSION.sub("", format) or any(
        (match["flag"] == "0" and match["kind"] in "sbc") or (match["precision"] and match["kind"] in "cdx")
        for match in found
    ):
        return None
    return [
        Conversion(m["kind"], int(m["flag"] == "-"), int(m["width"] or -1), int(m["precision"] or -1))
        for m in found
    ]
