"""Models of the few library classes that pointer programs use. A member that is missing is not modelled.

A `native` method here is an input, or one of the operations that `calls` knows by name.
"""

from __future__ import annotations

BOXES = {
    "boolean": "Boolean",
    "byte": "Byte",
    "short": "Short",
    "char": "Character",
    "int": "Integer",
    "long": "Long",
}

_BOX = """final class {box} implements Comparable<{box}> {{
    {limits}
    final {type} value;
    {box}({type} value) {{ this.value = value; }}
    static {box} valueOf({type} value) {{ return new {box}(value); }}
    {type} {type}Value() {{ return value; }}
    static int compare({type} a, {type} b) {{ return {order}; }}
    public int compareTo({box} other) {{ return compare(value, other.value); }}
    public boolean equals(Object other) {{ return other instanceof {box} && (({box}) other).value == value; }}
}}"""


def _box(type: str, lowest: int, highest: int, order: str) -> str:
    limits = f"static final {type} MIN_VALUE = ({type}) {lowest}L, MAX_VALUE = ({type}) {highest}L;"
    return _BOX.format(box=BOXES[type], type=type, limits=limits * (type != "boolean"), order=order)


def _for_integers(template: str) -> str:
    return "".join(template.replace("#", type) for type in ("int", "long"))


MODELS = {
    "Object": """class Object {
        public boolean equals(Object other) { return this == other; }
        public native int hashCode();
    }""",
    "String": "final class String implements Comparable<String> {}",
    "Comparable": "interface Comparable<T> { int compareTo(T other); }",
    "Comparator": "interface Comparator<T> { int compare(T a, T b); }",
    "Iterable": "interface Iterable<T> { Iterator<T> iterator(); }",
    "Iterator": "interface Iterator<T> { boolean hasNext(); T next(); }",
    "Boolean": _box("boolean", 0, 1, "a == b ? 0 : a ? 1 : -1"),
    "Byte": _box("byte", -128, 127, "a - b"),
    "Short": _box("short", -32768, 32767, "a - b"),
    "Character": _box("char", 0, 65535, "a - b"),
    "Integer": _box("int", -(1 << 31), (1 << 31) - 1, "a < b ? -1 : a == b ? 0 : 1"),
    "Long": _box("long", -(1 << 63), (1 << 63) - 1, "a < b ? -1 : a == b ? 0 : 1"),
    "Math": "final class Math { static native double random();"
    + _for_integers("""
        static # min(# a, # b) { return a < b ? a : b; }
        static # max(# a, # b) { return a < b ? b : a; }
        static # abs(# a) { return a < 0 ? -a : a; }""")
    + "}",
    "Objects": """final class Objects {
        static <T> T requireNonNull(T value) {
            if (value == null) throw new NullPointerException();
            return value;
        }
        static <T> T requireNonNull(T value, String message) { return requireNonNull(value); }
        static boolean equals(Object a, Object b) { return a == null ? b == null : a.equals(b); }
    }""",
    "Random": """final class Random {
        native boolean nextBoolean();
        native int nextInt();
        native long nextLong();
        native double nextDouble();
        int nextInt(int bound) {
            if (bound <= 0) throw new IllegalArgumentException();
            int value = nextInt();
            Verifier.assume(0 <= value && value < bound);
            return value;
        }
    }""",
    "System": "final class System { static native void exit(int status); }",
    "Verifier": "final class Verifier { static native void assume(boolean condition);"
    + "".join(f"static native {type} nondet{type.title()}();" for type in (*BOXES, "float", "double"))
    + "}",
}

#: Where the models live, outside `java.lang`.
PACKAGES = {
    **dict.fromkeys(("Comparator", "Iterator", "Objects", "Random"), "java.util"),
    "Verifier": "org.sosy_lab.sv_benchmarks",
}
