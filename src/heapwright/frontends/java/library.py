"""Models of the few library classes that pointer programs use. A member that is missing is not modelled.

The user's code sees only what is public. A model that has a method has all its overloads, so that a call
selects what the compiler selects; one without a body is not modelled. `omissions` lists the rest.

A `native` method is an input, or an operation that `intrinsics` knows by name. Models may also call the
functions that are described there, such as `unmodelled("what")`.
"""

from __future__ import annotations

from heapwright.frontends.java.concurrency import CONCURRENCY
from heapwright.frontends.java.containers import CONTAINERS
from heapwright.frontends.java.streams import STREAMS
from heapwright.frontends.java.texts import BOXES, TEXTS, for_types
from heapwright.frontends.java.throwables import THROWABLES


def _for_arrays(template: str) -> str:
    """`#` is the type of the elements, and `@` makes an array of `length` of them."""
    generic = template.replace("static", "static <T>").replace("@", "(T[]) new Object[length]")
    return for_types(template.replace("@", "new #[length]"), " ".join(BOXES)) + for_types(generic, "T")


FUNCTIONS = {
    "Consumer": "interface Consumer<T> { void accept(T value); }",
    "BiConsumer": "interface BiConsumer<T, U> { void accept(T first, U second); }",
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

_ARRAYS = """
    public static #[] copyOf(#[] old, int length) {
        FIRST
        #[] copy = @;
        for (int i = 0; i < old.length && i < length; i++) copy[i] = old[i];
        return copy;
    }
    public static void fill(#[] array, # value) { for (int i = 0; i < array.length; i++) array[i] = value; }
    public static void fill(#[] array, int start, int end, # value);
    public static String toString(#[] array) {
        if (array == null) return "null";
        for (# item : array) { String text = "" + item; }
        return String.computed();
    }""".replace(
    "FIRST", 'if (old == null && length < 0) unmodelled("a copy of null with a negative length");'
)

_MATH = (
    for_types(
        """
        public static # min(# a, # b) { return a < b ? a : b; }
        public static # max(# a, # b) { return a < b ? b : a; }
        public static # abs(# a) { return a < 0 ? -a : a; }""",
        "int long",
    )
    + for_types("public static native # min(# a, # b); public static native # max(# a, # b);", "float double")
    + for_types("public static native # abs(# a);", "float double")
    + for_types(
        "public static # floorMod(# a, # b) { # r = a % b; return r != 0 && (r ^ b) < 0 ? r + b : r; }",
        "int long",
    )
    + for_types(
        "public static native double #(double a);", "sqrt cbrt exp log log10 floor ceil rint sin cos tan atan"
    )
    + for_types("public static native double #(double a, double b);", "pow hypot atan2")
    + "public static native int round(float a); public static native long round(double a);"
    + "public static final double PI = 3.141592653589793, E = 2.718281828459045;"
    + "public static int floorMod(long a, int b) { return (int) floorMod(a, (long) b); }"
)

_BY_PACKAGE = {**STREAMS, **CONCURRENCY}

MODELS = {
    **{name: model for models in _BY_PACKAGE.values() for name, model in models.items()},
    **TEXTS,
    **THROWABLES,
    **CONTAINERS,
    **FUNCTIONS,
    "Object": """class Object {
        public Object() {}
        public boolean equals(Object other) { return this == other; }
        public native int hashCode();
        public String toString() { return "" + hashCode(); }
        protected Object clone();
        protected void finalize();
        public Class<?> getClass();
        public void notify();
        public void notifyAll();
        public void wait();
        public void wait(long millis);
        public void wait(long millis, int nanos);
    }""",
    "Arrays": "final class Arrays { public static <T, U> T[] copyOf(U[] old, int length, Class<T[]> type);"
    + "public static <T> List<T> asList(T... items) {"
    + "return new $ArrayView<T>(Objects.requireNonNull(items)); }"
    + _for_arrays(_ARRAYS)
    + "}",
    # For the generated parts of a client. A proof covers all of them, and a run makes one choice.
    "$Client": """final class $Client {
        public static native boolean isProof();
        public static native Object token(int number);
        public static boolean readsStrings() { return readsTexts(); }
        public static String string(char[] letters, boolean mayBeShared) {
            String text = String.computed();
            if (readsTexts()) { text.characters = letters; text.isConstant = mayBeShared; }
            return text;
        }
    }""",
    "Cloneable": "interface Cloneable {}",
    "Serializable": "interface Serializable {}",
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
    "Iterator": """interface Iterator<T> {
        boolean hasNext();
        T next();
        default void remove() { throw new UnsupportedOperationException("remove"); }
    }""",
    "Math": "final class Math { public static native double random();" + _MATH + "}",
    "Objects": """final class Objects {
        public static <T> T requireNonNull(T value) {
            if (value == null) throw new NullPointerException();
            return value;
        }
        public static <T> T requireNonNull(T value, String message) {
            if (value == null) throw new NullPointerException(message);
            return value;
        }
        public static <T> T requireNonNull(T value, Supplier<String> message) {
            if (value == null) throw new NullPointerException(message == null ? null : message.get());
            return value;
        }
        public static boolean isNull(Object value) { return value == null; }
        public static boolean nonNull(Object value) { return value != null; }
        public static int hashCode(Object value) { return value == null ? 0 : value.hashCode(); }
        public static int hash(Object... values) {
            if (values == null) return 0;
            int hash = 1;
            for (Object value : values) hash = 31 * hash + hashCode(value);
            return hash;
        }
        public static boolean equals(Object a, Object b) {
            return a == b || a != null && a.equals(b);
        }
    }""",
    "Random": """final class Random implements Serializable {
        public Random() {}
        public native boolean nextBoolean();
        public native int nextInt();
        public native long nextLong();
        public native double nextDouble();
        public int nextInt(int bound) {
            if (bound <= 0) throw new IllegalArgumentException(String.computed());
            int value = nextInt();
            Verifier.assume(0 <= value && value < bound);
            return value;
        }
        public int nextInt(int origin, int bound);"""
    + "public long nextLong(long bound); public long nextLong(long origin, long bound);"
    + "public double nextDouble(double bound); public double nextDouble(double origin, double bound); }",
    # The real `arraycopy` takes any two objects. A call with arrays of different types is not modelled.
    "System": """final class System {
        public static native void exit(int status);
        public static native long currentTimeMillis();
        public static native long nanoTime();
        public static String lineSeparator() { return String.computed(); }"""
    + _for_arrays("""
        public static void arraycopy(#[] from, int start, #[] to, int place, int count) {
            if (from == null || to == null) throw new NullPointerException();
            int there = from.length, room = to.length;
            if (start < 0 || place < 0 || count < 0 || count > there - start || count > room - place)
                throw new ArrayIndexOutOfBoundsException(String.computed());
            if (place < start) for (int i = 0; i < count; i++) to[place + i] = from[start + i];
            else for (int i = count - 1; i >= 0; i--) to[place + i] = from[start + i];
        }""")
    + "}",
    "Verifier": "final class Verifier { public static native void assume(boolean condition);"
    + "".join(f"public static native {type} nondet{type.title()}();" for type in BOXES)
    + "}",
}

_IN_UTIL = """Arrays Comparator ConcurrentModificationException EmptyStackException Formattable Formatter
    InputMismatchException Iterator NoSuchElementException Objects Random StringJoiner"""

#: Where the models live, outside `java.lang`.
PACKAGES = {
    **{name: package for package, models in _BY_PACKAGE.items() for name in models},
    **dict.fromkeys((*_IN_UTIL.split(), *CONTAINERS), "java.util"),
    **dict.fromkeys(FUNCTIONS, "java.util.function"),
    **dict.fromkeys(("IOException", "Serializable"), "java.io"),
    "Verifier": "org.sosy_lab.sv_benchmarks",
}
