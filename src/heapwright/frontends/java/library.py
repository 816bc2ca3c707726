"""Models of the few library classes that pointer programs use. A member that is missing is not modelled.

A `native` method here is an input, or one of the operations that `calls` knows by name. Models may
also call `unmodelled("what")`.
"""

from __future__ import annotations

from heapwright.frontends.java.containers import CONTAINERS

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
    public String toString() {{ return "" + 0; }}
    public int hashCode() {{ return {hash}; }}
    public int compareTo({box} other) {{ return compare(value, other.value); }}
    public boolean equals(Object other) {{ return other instanceof {box} && (({box}) other).value == value; }}
}}"""


def _box(type: str, lowest: int, highest: int, order: str) -> str:
    limits = f"static final {type} MIN_VALUE = ({type}) {lowest}L, MAX_VALUE = ({type}) {highest}L;"
    hash = {"boolean": "value ? 1231 : 1237", "long": "(int) (value ^ value >>> 32)"}.get(type, "value")
    return _BOX.format(
        box=BOXES[type], type=type, hash=hash, limits=limits * (type != "boolean"), order=order
    )


def _for_integers(template: str) -> str:
    return "".join(template.replace("#", type) for type in ("int", "long"))


def _for_arrays(template: str) -> str:
    """`#` is the type of the elements, and `@` makes an array of `length` of them."""
    primitive = (
        template.replace("@", "new #[length]").replace("#", t) for t in ("int", "long", "char", "boolean")
    )
    generic = template.replace("static", "static <T>").replace("@", "(T[]) new Object[length]")
    return "".join(primitive) + generic.replace("#", "T")


#: Only a literal has its `characters`, and only if a method here is used.
_STRING = """final class String implements Comparable<String> {
    char[] characters;
    char[] text() { return characters == null ? unmodelled("the text of a computed string") : characters; }
    static String valueOf(Object value) { return value == null ? "null" : value.toString(); }
    static String valueOf(long value) { return "" + value; }
    static String valueOf(char[] value) { return "" + value.length; }
    public String toString() { return this; }
    public int length() { return text().length; }
    public boolean isEmpty() { return length() == 0; }
    public char charAt(int index) {
        if (index < 0 || index >= length()) throw new StringIndexOutOfBoundsException();
        return characters[index];
    }
    public char[] toCharArray() {
        char[] copy = new char[length()];
        for (int i = 0; i < copy.length; i++) copy[i] = characters[i];
        return copy;
    }
    public int compareTo(String other) {
        char[] a = text(), b = other.text();
        for (int i = 0; i < a.length && i < b.length; i++) if (a[i] != b[i]) return a[i] - b[i];
        return a.length - b.length;
    }
    public boolean equals(Object other) {
        return this == other || other instanceof String && compareTo((String) other) == 0;
    }
    public int hashCode() { int hash = 0; for (char c : text()) hash = 31 * hash + c; return hash; }
}"""

#: Each with its superclass, which must be here too.
_EXCEPTIONS = {
    **dict.fromkeys(("Exception", "Error"), "Throwable"),
    **dict.fromkeys(("RuntimeException", "IOException", "InterruptedException"), "Exception"),
    **dict.fromkeys(
        (
            *("ArithmeticException", "ClassCastException", "ConcurrentModificationException"),
            *("EmptyStackException", "IllegalArgumentException", "IllegalStateException"),
            *("IndexOutOfBoundsException", "NegativeArraySizeException", "NoSuchElementException"),
            *("NullPointerException", "UnsupportedOperationException"),
        ),
        "RuntimeException",
    ),
    "ArrayIndexOutOfBoundsException": "IndexOutOfBoundsException",
    "StringIndexOutOfBoundsException": "IndexOutOfBoundsException",
    "AssertionError": "Error",
}
_EXCEPTION = """class {name} extends {base} {{
    {name}() {{}}
    {name}(String message) {{ this.message = message; }}
    {name}(Throwable cause) {{ this.cause = cause; if (cause != null) message = "" + cause; }}
    {name}(String message, Throwable cause) {{ this.message = message; this.cause = cause; }}
}}"""

_FUNCTIONS = {
    "Consumer": "interface Consumer<T> { void accept(T value); }",
    "Predicate": "interface Predicate<T> { boolean test(T value); }",
    "Supplier": "interface Supplier<T> { T get(); }",
    "Function": "interface Function<T, R> { R apply(T value); }",
    "BiFunction": "interface BiFunction<T, U, R> { R apply(T first, U second); }",
    "UnaryOperator": "interface UnaryOperator<T> extends Function<T, T> {}",
    "BinaryOperator": "interface BinaryOperator<T> extends BiFunction<T, T, T> {}",
    "IntConsumer": "interface IntConsumer { void accept(int value); }",
    "IntPredicate": "interface IntPredicate { boolean test(int value); }",
}
#: They only take values of their first type argument, so there `? super T` is as good as `T`.
CONSUMERS = ("Comparator", "Consumer", "Function", "Predicate")

CARRIER = "$Carrier"
#: What a `try` may need, though the source does not name it.
UNDER_TRY = (
    *(CARRIER, "ArithmeticException", "ArrayIndexOutOfBoundsException", "AssertionError"),
    *("ClassCastException", "NegativeArraySizeException", "NullPointerException"),
)

MODELS = {
    CARRIER: f"final class {CARRIER} {{ Throwable thrown; }}",
    "Throwable": """class Throwable {
        String message;
        Throwable cause;
        Throwable() { fillInStackTrace(); }
        Throwable(String message) { this(); this.message = message; }
        public Throwable fillInStackTrace() { return this; }
        public String getLocalizedMessage() { return getMessage(); }
        public String getMessage() { return message; }
        public Throwable getCause() { return cause; }
        public String toString() { return "" + getLocalizedMessage(); }
        public void printStackTrace() { for (Throwable t = this; t != null; t = t.getCause()) t.toString(); }
    }""",
    **{name: _EXCEPTION.format(name=name, base=base) for name, base in _EXCEPTIONS.items()},
    "Object": """class Object {
        public boolean equals(Object other) { return this == other; }
        public native int hashCode();
        public String toString() { return "" + hashCode(); }
    }""",
    "String": _STRING,
    "StringBuilder": """final class StringBuilder {
        StringBuilder() {}
        StringBuilder(String start) { start.toString(); }
        StringBuilder append(Object value) { String text = "" + value; return this; }
        StringBuilder append(char[] value) { String.valueOf(value); return this; }
        StringBuilder append(long value) { return this; }
        StringBuilder append(double value) { return this; }
        StringBuilder append(boolean value) { return this; }
        public String toString() { return "" + 0; }
    }""",
    **CONTAINERS,
    "Arrays": "final class Arrays {"
    + _for_arrays("""
        static #[] copyOf(#[] old, int length) {
            #[] copy = @;
            for (int i = 0; i < old.length && i < length; i++) copy[i] = old[i];
            return copy;
        }
        static void fill(#[] array, # value) { for (int i = 0; i < array.length; i++) array[i] = value; }
        static String toString(#[] array) {
            if (array != null) for (# item : array) { String text = "" + item; }
            return "" + 0;
        }""")
    + "}",
    "Comparable": "interface Comparable<T> { int compareTo(T other); }",
    "Comparator": "interface Comparator<T> { int compare(T a, T b); }",
    "Iterable": """interface Iterable<T> {
        Iterator<T> iterator();
        default void forEach(Consumer<T> action) {
            Objects.requireNonNull(action);
            for (T item : this) action.accept(item);
        }
    }""",
    "Runnable": "interface Runnable { void run(); }",
    **_FUNCTIONS,
    "Iterator": """interface Iterator<T> {
        boolean hasNext();
        T next();
        default void remove() { throw new UnsupportedOperationException(); }
    }""",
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
        static # floorMod(# a, # b) { # r = a % b; return r != 0 && (r ^ b) < 0 ? r + b : r; }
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
    "System": "final class System { static native void exit(int status);"
    + _for_arrays("""
        static void arraycopy(#[] from, int start, #[] to, int place, int count) {
            int there = from.length, room = to.length;
            if (start < 0 || place < 0 || count < 0 || count > there - start || count > room - place)
                throw new ArrayIndexOutOfBoundsException();
            if (place < start) for (int i = 0; i < count; i++) to[place + i] = from[start + i];
            else for (int i = count - 1; i >= 0; i--) to[place + i] = from[start + i];
        }""")
    + "}",
    "Verifier": "final class Verifier { static native void assume(boolean condition);"
    + "".join(f"static native {type} nondet{type.title()}();" for type in (*BOXES, "float", "double"))
    + "}",
}

#: Where the models live, outside `java.lang`.
PACKAGES = {
    **dict.fromkeys(("Arrays", "Comparator", "Iterator", "Objects", "Random", *CONTAINERS), "java.util"),
    **dict.fromkeys(
        ("ConcurrentModificationException", "EmptyStackException", "NoSuchElementException"), "java.util"
    ),
    **dict.fromkeys(_FUNCTIONS, "java.util.function"),
    "IOException": "java.io",
    "Verifier": "org.sosy_lab.sv_benchmarks",
}
