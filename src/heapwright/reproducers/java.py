"""A counterexample as one Java file, which `java -ea FILE` runs into the fault.

The test class comes first, then the sources, all moved into one package. Reflection builds the input, so
private members and constructors are no obstacle. A clause is not compiled: the test sees that the result and
each field that the clause read hold the values on which it was found false.
"""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING

from heapwright.forms.program import Function
from heapwright.forms.types import BOOL, FLOAT, POINTER, Type
from heapwright.frontends.java.declarations import CONSTRUCTOR, PRIMITIVES, Class, JavaType, Method, Variable
from heapwright.frontends.java.library import MODELS, PACKAGES
from heapwright.frontends.java.linker import TAG, Linker
from heapwright.frontends.java.nodes import of_kind, text
from heapwright.frontends.java.reader import ARGUMENT_COUNT, link
from heapwright.frontends.java.streams import SCANNER
from heapwright.options import Options
from heapwright.semantics.counterexample import Counterexample
from heapwright.semantics.memory import Pointer

if TYPE_CHECKING:
    from heapwright.engines.bounded.contracts.explanation import Story

_PACKAGE = "reproducer"
_TEST = """class HeapwrightTest {
    public static void main(String[] arguments) throws Throwable {
        BODY
    }

    static final long[] inputs = {INPUTS};
    static int used;

    static long input() { return used < inputs.length ? inputs[used++] : 0; }

    static Class<?> type(String name) throws Exception { return Class.forName("reproducer." + name); }

    static java.lang.reflect.Field field(Class<?> owner, String name) throws Exception {
        java.lang.reflect.Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    static Object make(Class<?> type) throws Exception {
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        Object maker = field(unsafe, "theUnsafe").get(null);
        return unsafe.getMethod("allocateInstance", Class.class).invoke(maker, type);
    }

    static Object call(java.lang.reflect.Executable code, Object self, Object... values) throws Throwable {
        code.setAccessible(true);
        try {
            if (code instanceof java.lang.reflect.Method)
                return ((java.lang.reflect.Method) code).invoke(self, values);
            return ((java.lang.reflect.Constructor<?>) code).newInstance(values);
        } catch (java.lang.reflect.InvocationTargetException thrown) {
            throw thrown.getCause();
        }
    }

    static void failAfterTwoSeconds() {
        new java.util.Timer(true).schedule(new java.util.TimerTask() {
            public void run() {
                new AssertionError("the call does not return").printStackTrace();
                java.lang.System.exit(1);
            }
        }, 2000);
    }
}
"""
_INPUT = "HeapwrightTest.input()"
_STAND_INS = {
    "Scanner": re.sub(
        r"\b(?!Scanner|Verifier)[A-Z]\w+",
        lambda name: f"{PACKAGES.get(name[0], 'java.lang')}.{name[0]}" if name[0] in MODELS else name[0],
        re.sub(r"assumes\(.*;", "", SCANNER).replace("String.read()", '"text"'),
    ),
    "Random": f"""class Random {{
    boolean nextBoolean() {{ return {_INPUT} != 0; }}
    int nextInt() {{ return (int) {_INPUT}; }}
    int nextInt(int bound) {{ return bound > 0 ? nextInt() : new java.util.Random().nextInt(bound); }}
    long nextLong() {{ return {_INPUT}; }}
    double nextDouble() {{ return 0; }}
}}""",
    "$Client": """class $Client {
    static boolean isProof() { return false; }
    static Object token(int number) { return null; }
    static boolean readsStrings() { return true; }
    static String string(char[] letters, boolean mayBeShared) { return new String(letters); }
}""",
    "Verifier": "class Verifier {\n    static void assume(boolean condition) {}\n"
    + f"    static boolean nondetBoolean() {{ return {_INPUT} != 0; }}\n"
    + "".join(
        f"    static {t} nondet{t.title()}() {{ return ({t}) {_INPUT}; }}\n"
        for t in ("byte", "short", "char", "int", "long")
    )
    + "    static float nondetFloat() { return 0; }\n    static double nondetDouble() { return 0; }\n}",
}


class _Inexpressible(Exception):
    """Says what the test cannot build."""


def java_test(
    function: Function,
    counterexample: Counterexample,
    path: str,
    options: Options,
    story: Story | None = None,
) -> tuple[str, tuple[str, ...]]:
    """The text, and why it may not fail, if there is a reason."""
    linker = link(path, options)
    finding = counterexample.finding
    caveats = []
    try:
        body = _Body(linker, function, counterexample, story).lines
    except _Inexpressible as what:
        body, caveats = [], [f"it cannot build {what}"]
    if story and story.clause and finding.id not in ("postcondition", "assigns"):
        caveats.append("Java does not check this annotation")
    if "overflows" in finding.message:
        caveats.append("Java lets an overflow wrap around")
    notes = tuple(f"note: the reproducer may run clean: {caveat}" for caveat in caveats)
    return assemble(linker, body, counterexample, notes), notes


def comment(words: str) -> list[str]:
    return [f"// {line}" for line in words.replace("\\u", "\\ u").splitlines()]


def assemble(
    linker: Linker, body: list[str], counterexample: Counterexample, notes: tuple[str, ...] = ()
) -> str:
    """The file whose `main` has these lines."""
    finding = counterexample.finding
    heading = [f"{finding.position}: {finding.message}", "Run with `java -ea` and this file's name.", *notes]
    units = list(linker.types.loader.units.values())
    stand_ins = [cls.name for cls in linker.classes if cls.unit.is_model and cls.name in _STAND_INS]
    moved = [re.escape(unit.package) + r"\.(?=[A-Z*])" for unit in units if unit.package]
    moved += [
        rf"{re.escape(PACKAGES[name])}\.(?={name}\b{'|[*]' * (name == 'Verifier')})"
        for name in stand_ins
        if name in PACKAGES
    ]

    def move(source: str) -> str:
        return re.sub(rf"(?<![\w.])(?:{'|'.join(moved)})", _PACKAGE + ".", source) if moved else source

    imports = [move(text(node)) for unit in units for node in of_kind(unit.root, "import_declaration")]
    sources = [
        re.sub(r"^public\s+", "", move(text(node)))
        for unit in units
        for node in unit.classes
        if node.parent == unit.root
    ]
    drawn = zip(counterexample.witness.inputs, counterexample.sources, strict=False)
    inputs = ", ".join(f"{number}L" for number, source in drawn if source and source != ARGUMENT_COUNT)
    test = _TEST.replace("INPUTS", inputs).replace("BODY", "\n        ".join(body))
    head = "\n".join([*comment("\n".join(heading)), f"package {_PACKAGE};", *dict.fromkeys(imports)])
    return _ascii(
        "\n\n".join([head, test.rstrip(), *sources, *(_STAND_INS[name] for name in stand_ins)]) + "\n"
    )


def _ascii(source: str) -> str:
    """With Unicode escapes, so that the file means the same in every locale."""
    return re.sub(r"[^\0-\x7f]", lambda letter: json.dumps(letter[0])[1:-1], source)


class _Body:
    """`linker` comes from a second reading, so its types and the story's match only by name."""

    def __init__(
        self, linker: Linker, function: Function, found: Counterexample, story: Story | None
    ) -> None:
        self._linker = linker
        self._objects: dict[int, tuple[str, Type]] = {}  #: for each block, an expression and its struct
        self._statics = {variable.index: field for field, variable in linker.globals.items()}
        self.lines: list[str] = []
        if story is not None:
            self._build(story)
        if found.finding.id == "nontermination":
            self.lines.append("failAfterTwoSeconds();")
        self._call(function, found, story.arguments if story else [])
        if story is not None and found.finding.id in ("postcondition", "assigns"):
            tests = "\n            && ".join(self._evidence(function, story) or ["true"])
            self.lines += [
                f"if ({tests})",
                f"    throw new AssertionError({json.dumps(found.finding.message)});",
            ]

    def _build(self, story: Story) -> None:
        for number, cell in enumerate((place for place in story.places if not place.name), 1):
            classes = [cls for cls in self._family(cell.type) if cls.is_concrete]
            tags = [value for field, value in cell.values if field.name == TAG.name]
            tagged = [cls for cls in classes if self._linker.tag(cls).value in tags]
            if not classes:
                raise _Inexpressible(f"a `{cell.type}`")
            self._objects[cell.block] = f"cell{number}", cell.type
            cls = (tagged or classes)[0]
            self.lines.append(f"Object cell{number} = make({_class(cls.type)});")
        for place in story.places:
            for slot, value in place.values:
                if (field := self._field(Pointer(place.block, slot.offset))) is not None:
                    holder = "null" if field.is_static else self._objects[place.block][0]
                    spelt = self._value(value, self._linker.types.of_field(field))
                    store = f"{reflected_field(field)}.set({holder}, {spelt});"
                    is_shared = not field.is_static and self._linker.has_tag(field.owner)
                    self.lines.append(
                        f"if ({_class(field.owner.type)}.isInstance({holder})) " * is_shared + store
                    )

    def _family(self, struct: Type) -> list[Class]:
        return [c for c in self._linker.classes if c.machine.target and c.machine.target.name == struct.name]

    def _field(self, pointer: Pointer) -> Variable | None:
        if pointer.block in self._statics:
            return self._statics[pointer.block]
        family = self._family(self._objects[pointer.block][1]) if pointer.block in self._objects else []
        slots = self._linker.slots
        fields = (field for cls in family for field in cls.fields.values() if field in slots)
        return next((field for field in fields if slots[field].offset == pointer.offset), None)

    def _value(self, value: object, type: JavaType) -> str:
        if isinstance(value, Pointer):
            if value.block not in self._objects:
                raise _Inexpressible(f"a `{type}`")
            return self._objects[value.block][0]
        if type.cls is not None and type.cls.is_enum:
            return enum_constant(type, value)
        if type.is_reference:
            return "null"
        if type.machine is BOOL:
            return "true" if value else "false"
        return f"({type}) {0 if type.machine.kind == FLOAT else value}L"

    def _call(self, function: Function, found: Counterexample, arguments: list[object]) -> None:
        linker = self._linker
        method = next(method for method, own in linker.functions.items() if own.name == function.name)
        types = linker.types.parameters(method)
        given = [*arguments, *[0] * len(function.parameters)]
        this = "null" if method.is_static else self._value(given.pop(0), method.owner.type)
        values = [f"(Object) ({self._value(value, type)})" for value, type in zip(given, types, strict=False)]
        if method is linker.main and types:
            count = dict(zip(found.sources, found.witness.inputs, strict=False)).get(ARGUMENT_COUNT, 0)
            values = [f'(Object) java.util.Collections.nCopies({count}, "").toArray(new String[0])']
        if method.name == CONSTRUCTOR:
            self._objects = {
                block: ("result" if name == this else name, struct)
                for block, (name, struct) in self._objects.items()
            }
        self.lines.append(f"Object result = {reflected_call(linker, method, this, values)};")
        self._result = linker.types.result(method)

    def _evidence(self, function: Function, story: Story) -> list[str]:
        """An object that the method made is named by the first place in which it is seen."""
        tests: dict[str, None] = {}
        seen = [(None, function.result, story.result)] * (story.result is not None)
        for pointer, machine, value in (*seen, *story.evidence):
            place, type = "result", self._result
            if pointer is not None:
                if (field := self._field(pointer)) is None:
                    continue
                holder = "null" if field.is_static else self._objects[pointer.block][0]
                place, type = f"{reflected_field(field)}.get({holder})", self._linker.types.of_field(field)
            if isinstance(value, Pointer) and value.block not in self._objects and machine.target:
                self._objects[value.block] = place, machine.target
                tests[f"{place} != null"] = None
            elif machine.kind == POINTER:
                tests[f"{place} == {self._value(value, type)}"] = None
            elif isinstance(value, int):
                tests[f"java.util.Objects.equals({place}, {self._value(value, type)})"] = None
        return list(tests)


def reflected_call(linker: Linker, method: Method, this: str, values: list[str]) -> str:
    classes = [_class(type) for type in linker.types.parameters(method)]
    if method.name == CONSTRUCTOR:
        code = f"getDeclaredConstructor({', '.join(classes)})"
    else:
        code = f"getDeclaredMethod({', '.join([json.dumps(method.name), *classes])})"
    return f"call({', '.join([f'{_class(method.owner.type)}.{code}', this, *values])})"


def enum_constant(type: JavaType, value: object) -> str:
    is_constant = type.cls is not None and value in range(1, len(type.cls.constants) + 1)
    return f"{_class(type)}.getEnumConstants()[{value} - 1]" if is_constant else "null"


def _class(type: JavaType) -> str:
    """An expression for the `Class` of the type's erasure."""
    if type.element is not None:
        return f"java.lang.reflect.Array.newInstance({_class(type.element)}, 0).getClass()"
    if type in PRIMITIVES.values() or type.cls is None or type.cls.node is None:
        return f"{type}.class"
    if type.cls.unit.is_model:
        package = PACKAGES.get(type.cls.name, "java.lang") if type.cls.name not in _STAND_INS else _PACKAGE
        return f"{package}.{type}.class"
    return f'type("{type.cls.path.replace(".", "$")}")'


def reflected_field(field: Variable) -> str:
    return f'field({_class(field.owner.type)}, "{field.name}")'
