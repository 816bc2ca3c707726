"""Lowers what turns values into text. The text is not modelled, but the `toString` methods are run."""

from __future__ import annotations

import re

from tree_sitter import Node

from heapwright.frontends.builder import Label
from heapwright.frontends.java.calls import NOTHING
from heapwright.frontends.java.objects import ObjectLowering
from heapwright.frontends.java.unit import child, name_of, parts, text
from heapwright.frontends.java.values import Value, compare

_PRINTERS = {("String", "format")} | {
    (stream, name) for stream in ("System.out", "System.err") for name in ("print", "println", "printf")
}
_CONVERSION = re.compile(
    r"%(?:[%n]|(?:-?[1-9]\d{0,3})?(?P<plain>[sbc])|(?:[-0]?[1-9]\d{0,3})?(?P<number>[dx]|(?:\.\d\d?)?f))"
)
_WHOLE = ("byte", "short", "int", "long")
_TYPES = {"d": _WHOLE, "x": _WHOLE, "b": ("boolean",), "c": ("char",), "f": ("float", "double")}


class PrintLowering(ObjectLowering):
    def call(self, node: Node) -> Value:
        name, owner = name_of(node), node.child_by_field_name("object")
        if owner is not None and (text(owner), name) in _PRINTERS:
            library = self.class_of(child(owner, "object") if owner.type == "field_access" else owner)
            if library is not None and library.unit.is_model:
                return self._print(name, parts(child(node, "arguments")), node)
        return super().call(node)

    def _print(self, name: str, nodes: list[Node], node: Node) -> Value:
        values = self.operands(nodes)
        if name in ("printf", "format"):
            types = [repr(self.types.unboxed(value.type)) for value in values[1:]]
            if not nodes or nodes[0].type != "string_literal" or not _fits(text(nodes[0]), types):
                return self.unmodelled("this format", node)
        elif values and repr(values[0].type) == "char[]":
            self.refuse_null(values[0], node)
        self.show(values, node, name != "println")
        return self.string(node) if name == "format" else NOTHING

    def show(self, values: list[Value], node: Node, needs_text: bool = False) -> None:
        """With `needs_text`, a `toString` that returns null is a fault."""
        runs_code = self.linker.overriding("toString", "hashCode", "getMessage", "getLocalizedMessage")
        for value in values:
            cls = value.type.cls
            if cls is None or self.is_value_class(cls):
                continue
            if cls.obstacle or (cls.is_enum and cls in self.linker.overriding("toString")):
                self.unmodelled(f"an implicit call of `{cls.name}.toString`", node)
            elif runs_code and not cls.is_enum:
                self.unless(compare("!=", value.expression, 0), done := Label(), node)
                shown = self.send(value.type, value, "toString", [], node)
                if needs_text:
                    self.refuse_null(shown, node)
                self.place(done)


def _fits(format: str, types: list[str]) -> bool:
    """`types` are those of the arguments, unboxed. False also for a conversion that is not known here."""
    wanted = [
        kind[-1] for found in _CONVERSION.finditer(format) if (kind := found["plain"] or found["number"])
    ]
    if "%" in _CONVERSION.sub("", format) or "\\u" in format or re.search(r"\\\d", format):
        return False
    return len(wanted) == len(types) and all(
        type in _TYPES.get(kind, (type,)) and not type.endswith("[]") and type != "null"
        for kind, type in zip(wanted, types, strict=True)
    )
