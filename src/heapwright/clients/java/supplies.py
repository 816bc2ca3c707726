"""What a client makes itself: elements, callbacks, boxes, strings, arrays and lists.

Each is returned by a generated Java method. In a run it builds the value from a few numbers, which the search
varies, and an element answers by its key. In a proof it builds every value, and an element gives any answer.
"""

from __future__ import annotations

import json
from typing import NamedTuple

from heapwright.clients.java.surface import is_visible
from heapwright.clients.roles import Unusable
from heapwright.frontends.java.declarations import BOOLEAN, CHAR, VOID_TYPE, Class, JavaType, Method
from heapwright.frontends.java.library import FUNCTIONS, PACKAGES
from heapwright.frontends.java.members import Members
from heapwright.frontends.java.nodes import of_kind, type_parameters

MAKERS, ELEMENT = "HeapwrightClient", "HeapwrightElement"
#: The numbers that a sequence is built from, after its length. Its items take them in turn.
KEYS = ("a", "b", "c")
_FIRST_LETTER = ord("a")
_CALLBACKS = (*FUNCTIONS, "Comparator", "Runnable")
_LISTS = {
    **dict.fromkeys(("Iterable", "Collection", "List", "ArrayList"), "ArrayList"),
    **dict.fromkeys(("Queue", "Deque", "LinkedList"), "LinkedList"),
}
_ELEMENT = f"""    final int key;
    {ELEMENT}(int key) {{ this.key = key; }}
    static int keyOf(java.lang.Object other) {{
        return other instanceof {ELEMENT} ? (({ELEMENT}) other).key : 0;
    }}
    static int order(int a, int b) {{ return a < b ? -1 : a == b ? 0 : 1; }}
    public int hashCode() {{ return $Client.isProof() ? Verifier.nondetInt() : key; }}
    public boolean equals(java.lang.Object other) {{
        if (other == null) return false;
        if ($Client.isProof()) return Verifier.nondetBoolean();
        return other instanceof {ELEMENT} && keyOf(other) == key;
    }}
    public int compareTo(java.lang.Object other) {{
        if (other == null) throw new java.lang.NullPointerException();
        return $Client.isProof() ? Verifier.nondetInt() : order(key, keyOf(other));
    }}"""


class Supply(NamedTuple):
    """`kind` is `number`, `box`, `element`, `callback`, `string`, `array` or `list`."""

    kind: str
    type: str  #: as Java spells it
    item: Supply | None = None  #: what it consists of
    token: int = 0  #: of an element

    @property
    def is_sequence(self) -> bool:
        return self.kind == "string" or self.is_container

    @property
    def is_container(self) -> bool:
        return self.kind in ("array", "list")

    def parts(self) -> list[Supply]:
        return [self, *(self.item.parts() if self.item else [])]

    def literal(self, numbers: list[int]) -> str:
        """What its maker returns in a run, as a Java expression."""
        if self.item is None:
            return _number(self.type, numbers[0]) if self.kind == "number" else f"new {ELEMENT}({numbers[0]})"
        if self.kind == "box":
            return f"{self.type}.valueOf({self.item.literal(numbers)})"
        length, *keys = numbers
        keys = [keys[index % len(keys)] for index in range(length)]
        if self.kind == "string":
            return json.dumps("".join(chr((key + _FIRST_LETTER) & 0xFFFF) for key in keys))
        is_nested, keys = self.item.is_sequence, keys[::-1] if self.kind == "list" else keys
        items = ", ".join(
            self.item.literal([key & 3, key, key + 1, key + 2] if is_nested else [key]) for key in keys
        )
        if self.kind == "array":
            return f"new {self.type} {{{items}}}"
        return f"new {self.type}(java.util.Arrays.asList(new Object[] {{{items}}}))"


def _number(type: str, key: int) -> str:
    if type == "boolean":
        return "true" if key & 1 else "false"
    return str(key) if type == "int" else f"({type}) {key + _FIRST_LETTER * (type == 'char')}"


def _from_key(type: str, key: str) -> str:
    """The same value as `_number`, or in a proof any."""
    value = (
        f"({key} & 1) != 0" if type == "boolean" else f"({type}) ({key} + {_FIRST_LETTER * (type == 'char')})"
    )
    return f"($Client.isProof() ? Verifier.nondet{type.title()}() : {value})"


def spelt(type: JavaType) -> str:
    """Its erasure, as the generated code names it."""
    if type.element is not None:
        return f"{spelt(type.element)}[]"
    if type.cls is None:
        return repr(type)
    return f"{PACKAGES.get(type.cls.name, 'java.lang')}.{type}" if type.cls.unit.is_model else type.cls.path


class Supplies:
    def __init__(self, types: Members) -> None:
        self._types = types
        self.makers: dict[Supply, str] = {}  #: the name of each method
        self.excluded: list[Class] = []  #: the classes that have a token of their own
        self.narrowed: list[Class] = []  #: the interfaces for which one class of the library is passed
        self._interfaces = {"java.lang.Comparable<java.lang.Object>": None}
        self._answers: dict[str, str] = {}  # the element's methods, by their names and parameters

    def of(self, type: JavaType) -> Supply:
        supply = self._supply(type)
        for part in supply.parts():
            if part.kind != "number":
                self.makers.setdefault(part, f"make{len(self.makers)}")
        return supply

    def other_than(self, cls: Class) -> Supply:
        """An element that is not of this class."""
        self.excluded += [] if cls in self.excluded else [cls]
        supply = Supply("element", "java.lang.Object", None, self.excluded.index(cls) + 1)
        self.makers.setdefault(supply, f"make{len(self.makers)}")
        return supply

    def _supply(self, type: JavaType) -> Supply:
        cls, types = type.cls, self._types
        name = cls.name if cls is not None and cls.unit.is_model else ""
        if not type.is_reference:
            return Supply("number", repr(type))
        if type.element is not None and (item := self._supply(type.element)).kind != "list":
            return Supply("array", spelt(type), item)
        if types.unboxed(type) is not type:
            return Supply("box", spelt(type), self._supply(types.unboxed(type)))
        if cls is not None and cls.is_interface and name in ("CharSequence", *_LISTS):
            self.narrowed.append(cls)
        if name in ("String", "CharSequence"):
            return Supply("string", "java.lang.String", self._supply(CHAR))
        if self._is_element(type):
            return Supply("element", spelt(type))
        if name in _LISTS and type.variable is None:
            item = self._supply(type.arguments[0] if type.arguments else types.object.type)
            return Supply("list", f"java.util.{_LISTS[name]}<java.lang.Object>", item)
        if cls is not None and cls.is_interface and (name in _CALLBACKS or not cls.unit.is_model):
            self._implement(cls, type)
            return Supply("callback", spelt(type))
        raise Unusable(f"no client is built for a `{type}`")

    def _is_element(self, type: JavaType) -> bool:
        return type.cls is not None and type.cls.unit.is_model and type.cls.name in ("Object", "Comparable")

    def _implement(self, cls: Class, type: JavaType) -> None:
        types, variables = self._types, type_parameters(cls.node)
        erased = JavaType(cls.machine, cls, (types.object.type,) * len(variables))
        names = dict.fromkeys(method.name for base in types.ancestors(cls) for method in base.methods)
        methods = [
            m for name in names for m in types.methods(cls, name) if m.is_abstract and m.owner.is_interface
        ]
        answers = dict(self._answer(method, type, erased) for method in methods)
        is_plain = not types.is_partial(cls) and not any(of_kind(each, "type_bound") for each in variables)
        is_new = not any(self._answers.get(head, text) != text for head, text in answers.items())
        is_own = all(base.name != "Comparable" for base in types.ancestors(cls))
        if not (is_plain and is_new and is_own and is_visible(cls)) or "" in answers:
            raise Unusable(f"no client is built that implements `{cls.name}`")
        self._answers |= answers
        arguments = f"<{', '.join(map(spelt, erased.arguments))}>" if variables else ""
        self._interfaces[spelt(erased) + arguments] = None

    def _answer(self, method: Method, type: JavaType, erased: JavaType) -> tuple[str, str]:
        """The head of its implementation, and all of that. Both are empty if there can be none."""
        types = self._types
        formals = [types.substitute(each, types.bindings(erased)) for each in types.parameters(method)]
        result = types.substitute(types.result(method), types.bindings(erased))
        meant = types.substitute(types.result(method), types.bindings(type))
        is_hidden = any(each.cls and not (each.cls.node and is_visible(each.cls)) for each in formals)
        if is_hidden or type_parameters(method.node) or (meant.is_reference and not self._is_element(meant)):
            return "", ""
        keys = [f"keyOf(p{n})" for n, each in enumerate(formals) if each.is_reference]
        key = (
            f"order({keys[0]}, {keys[1]})"
            if len(keys) == 2 and result is not BOOLEAN
            else " + ".join(["key", *keys])
        )
        body = (
            ""
            if result is VOID_TYPE
            else f"return {'this' if result.is_reference else _from_key(repr(result), key)};"
        )
        head = f"{method.name}({', '.join(f'{spelt(each)} p{n}' for n, each in enumerate(formals))})"
        return head, f"    public {spelt(result)} {head} {{ {body} }}"

    def source(self) -> str:
        lines = [f"class {MAKERS} {{", *map(self._maker, self.makers), "}"]
        if any(supply.kind in ("element", "callback") for supply in self.makers):
            head = f"final class {ELEMENT} implements {', '.join(self._interfaces)} {{"
            lines += [head, _ELEMENT, *self._answers.values(), "}"]
        return "\n".join(lines)

    def _value(self, supply: Supply, key: str) -> str:
        if supply.kind == "number":
            return _from_key(supply.type, key)
        numbers = f"{key} & 3, {key}, {key} + 1, {key} + 2" if supply.is_sequence else key
        return f"{self.makers[supply]}({numbers})"

    def _maker(self, supply: Supply) -> str:
        type = supply.type
        head = f"    static {type} {self.makers[supply]}"
        if supply.item is None:
            token = f"({type}) $Client.token({supply.token})"
            return f"{head}(int key) {{ if ($Client.isProof()) return {token}; return new {ELEMENT}(key); }}"
        if supply.kind == "box":
            return f"{head}(int key) {{ return {self._value(supply.item, 'key')}; }}"
        item, element = self._value(supply.item, "key"), supply.item.type
        if supply.kind == "list":
            start, step = f"{type} all = new {type}();", f"all.add(0, {item});"
        else:
            base, bracket, rank = element.partition("[")
            start, step = f"{element}[] all = new {base}[length]{bracket}{rank};", f"all[i] = {item};"
        is_string = supply.kind == "string"
        lines = [
            *["if (!$Client.readsStrings()) return $Client.string(null, false);"] * is_string,
            "if ($Client.isProof()) { length = Verifier.nondetInt(); a = b = c = 0; }",
            "Verifier.assume(0 <= length && length <= 1 << 29);",
            start,
            f"for (int i = 0; i < length; i++) {{ int key = a; a = b; b = c; c = key; {step} }}",
            "return $Client.string(all, $Client.isProof() && Verifier.nondetBoolean());"
            if is_string
            else "return all;",
        ]
        return (
            f"{head}(int length, int a, int b, int c) {{"
            + "".join(f"\n        {line}" for line in lines)
            + "\n    }"
        )
