"""Models of strings and of the boxes. Only a constant string has its characters."""

from __future__ import annotations

BOXES = {
    "boolean": "Boolean",
    "byte": "Byte",
    "short": "Short",
    "char": "Character",
    "int": "Integer",
    "long": "Long",
    "float": "Float",
    "double": "Double",
}


def for_types(template: str, types: str) -> str:
    """A copy for each of the types, with that type for `#`."""
    return "".join(template.replace("#", type) for type in types.split())


#: `same` is `==` on two of them that are not null. Boxing shares the small values, and may share others.
_BOX = """final class {box} {base} implements Comparable<{box}>, Serializable {{
    final {type} value;
    public {box}({type} value) {{ this.value = value; }}
    public static {box} valueOf({type} value) {{ return value; }}
    {conversions}
    public static int compare({type} a, {type} b) {{ return {order}; }}
    public String toString() {{ return String.computed(); }}
    public static String toString({type} value) {{ return String.computed(); }}
    public int hashCode() {{ return {hash}; }}
    public static int hashCode({type} value) {{ return {hash}; }}
    public int compareTo({box} other) {{ return compare(value, other.value); }}
    public boolean equals(Object other) {{ return other instanceof {box} && (({box}) other).value == value; }}
    boolean same({box} other) {{
        if (this == other || value != other.value) return this == other;
        if (constructsBoxes() || {unshared}) unmodelled("the identity of a boxed number");
        return true;
    }}
    {others}
}}"""
#: The value is any number, so nothing that depends on it is modelled.
_FLOAT_BOX = """final class @ extends Number implements Comparable<@> {
    final # value;
    public static @ valueOf(# value) { return value; }
    public static @ valueOf(String text);
    public # #Value() { return value; }
    public static final # POSITIVE_INFINITY = (#) (1.0 / 0.0), NEGATIVE_INFINITY = (#) (-1.0 / 0.0);
    public static final # NaN = (#) (0.0 / 0.0), MAX_VALUE = LARGEST;
    public static native boolean isNaN(# value);
    public static native boolean isInfinite(# value);
    public static native int compare(# a, # b);
    public native int hashCode();
    public static native int hashCode(# value);
    public boolean equals(Object other) { return other instanceof @ && String.any() == 0; }
    public int compareTo(@ other) { return compare(value, other.value); }
    public String toString() { return String.computed(); }
    public static String toString(# value) { return String.computed(); }
    boolean same(@ other) { return unmodelled("the identity of a boxed number"); }
}"""
_NUMBERS = "byte short int long float double"
_FROM_TEXT = 'public @(String text) { unmodelled("parsing a string"); } public static @ valueOf(String text);'
_IN_ANY_BASE = "public static @ valueOf(String text, int base);"


def _box(type: str) -> str:
    if type in ("float", "double"):
        largest = "3.4028235e38f" if type == "float" else "1.7976931348623157e308"
        return _FLOAT_BOX.replace("#", type).replace("@", BOXES[type]).replace("LARGEST", largest)
    bits = {"byte": 8, "short": 16, "char": 16, "int": 32, "long": 64}.get(type, 0)
    is_number = type in _NUMBERS.split()
    order = "a < b ? -1 : a == b ? 0 : 1" if bits > 16 else "a - b" if bits else "a == b ? 0 : a ? 1 : -1"
    others = "public static String toString(int code);" if type == "char" else _FROM_TEXT
    if bits:
        lowest = 0 if type == "char" else -(1 << bits - 1)
        others += (
            f"public static final # MIN_VALUE = (#) {lowest}L, MAX_VALUE = (#) {lowest + (1 << bits) - 1}L;"
        )
    if is_number:
        others += _IN_ANY_BASE + ("public static String toString(# value, int base);" if bits > 16 else "")
    return _BOX.format(
        box=BOXES[type],
        type=type,
        base="extends Number" * is_number,
        conversions=for_types("public # #Value() { return (#) value; }", _NUMBERS if is_number else type),
        order=order,
        hash={"boolean": "value ? 1231 : 1237", "long": "(int) (value ^ value >>> 32)"}.get(type, "value"),
        unshared="value < -128 || value > 127" if bits else "false",
        others=others.replace("#", type).replace("@", BOXES[type]),
    )


#: The fields exist only if a method here reads the characters. Equal constants are one object.
#: One that `isConstant` but has no characters is a text that was read, and gives any answer.
_STRING = (
    """final class String implements Comparable<String>, CharSequence, Serializable {
    char[] characters;
    boolean isConstant;
    public String() {}
    static native String computed();
    static native int any();
    static String read() { String text = computed(); if (readsTexts()) text.isConstant = true; return text; }
    boolean isAny() { return characters == null && isConstant; }
    char[] text() { return characters == null ? unmodelled("the text of a computed string") : characters; }
    char letter(int index) { return isAny() ? (char) any() : characters[index]; }
    boolean same(String other) {
        return this == other || compareTo(other) == 0 && isConstant && other.isConstant;
    }
    public static String valueOf(Object value) { return value == null ? "null" : value.toString(); }
    public static String valueOf(char[] value) { return "" + value.length; }
    public static String valueOf(char[] value, int start, int count);
    public String toString() { return this; }
    public int length() { return isAny() ? any() & 0x7fffffff : text().length; }
    public boolean isEmpty() { return length() == 0; }
    public char charAt(int index) {
        if (index < 0 || index >= length()) throw new StringIndexOutOfBoundsException(computed());
        return letter(index);
    }
    public char[] toCharArray() {
        char[] copy = new char[length()];
        for (int i = 0; i < copy.length; i++) copy[i] = letter(i);
        return copy;
    }
    public int compareTo(String other) {
        if (other.isAny() || isAny()) return any();
        char[] b = other.text(), a = text();
        for (int i = 0; i < a.length && i < b.length; i++) if (a[i] != b[i]) return a[i] - b[i];
        return a.length - b.length;
    }
    public boolean equals(Object other) {
        return this == other || other instanceof String && compareTo((String) other) == 0;
    }
    public int hashCode() {
        if (isAny()) return any();
        int hash = 0;
        for (char c : text()) hash = 31 * hash + c;
        return hash;
    }"""
    + for_types(
        "public static String valueOf(# value) { return computed(); }", "boolean char int long float double"
    )
    + "}"
)

#: It has its length only if the program needs that. A text that is not known adds any number to it.
_BUILDER = (
    """final class StringBuilder implements Comparable<StringBuilder>, CharSequence, Serializable {
    int length;
    boolean mayBeLonger;
    public StringBuilder() {}
    StringBuilder grown(int least, boolean isExact) {
        if (!measuresBuilders()) return this;
        if (!isExact || length > 1 << 29) mayBeLonger = true;
        if (length <= 1 << 29) length += least;
        return this;
    }
    public int length() {
        measure();
        if (mayBeLonger) { int any = String.any(); if (any > length) length = any; mayBeLonger = false; }
        return length;
    }
    public void setLength(int length) {
        measure();
        if (length < 0) throw new StringIndexOutOfBoundsException(String.computed());
        this.length = length;
        mayBeLonger = false;
    }
    public StringBuilder deleteCharAt(int index) {
        if (index < 0 || index >= length()) throw new StringIndexOutOfBoundsException(String.computed());
        length--;
        return this;
    }
    public StringBuilder reverse() { return this; }
    public StringBuilder append(char value) { return measuresBuilders() ? grown(1, true) : this; }
    public StringBuilder append(String value) {
        if (!measuresBuilders()) return this;
        if (value == null) return grown(4, true);
        return value.characters == null ? grown(0, false) : grown(value.characters.length, true);
    }
    public StringBuilder(int capacity) {
        if (capacity < 0) throw new NegativeArraySizeException(String.computed());
    }
    public StringBuilder(String start) { start.toString(); if (measuresBuilders()) append(start); }
    public StringBuilder(CharSequence start) {
        ofLibrary(start, "copying a text");
        start.toString();
        grown(0, false);
    }
    public StringBuilder append(Object value) { String text = "" + value; return GROWN; }
    public StringBuilder append(char[] value) { String.valueOf(value); return GROWN; }
    public StringBuilder append(CharSequence value) { ofLibrary(value, "copying a text"); return GROWN; }
    public StringBuilder append(StringBuffer value);
    public StringBuilder append(char[] value, int start, int count);
    public StringBuilder append(CharSequence value, int start, int end);
    public boolean isEmpty() { return length() == 0; }
    public int compareTo(StringBuilder other);
    public String toString() { return String.computed(); }"""
    + for_types("public StringBuilder append(# value) { return GROWN; }", "boolean int long float double")
    + "}"
).replace("GROWN", "measuresBuilders() ? grown(0, false) : this")

_JOINER = """final class StringJoiner {
    public StringJoiner(CharSequence between) { take(Objects.requireNonNull(between, "null")); }
    public StringJoiner(CharSequence between, CharSequence before, CharSequence after) {
        this(between);
        take(Objects.requireNonNull(before, "null"));
        take(Objects.requireNonNull(after, "null"));
    }
    void take(CharSequence text) { ofLibrary(text, "copying a text"); }
    public StringJoiner add(CharSequence text) { take(text); return this; }
    public String toString() { return String.computed(); }
}"""

TEXTS = {
    **{box: _box(type) for type, box in BOXES.items()},
    "Number": "abstract class Number implements Serializable { public Number() {}"
    + for_types("public # #Value() { return (#) intValue(); }", "byte short")
    + for_types("public abstract # #Value();", "int long float double")
    + "}",
    "String": _STRING,
    "StringBuilder": _BUILDER,
    "StringJoiner": _JOINER,
    "CharSequence": """interface CharSequence {
        int length();
        char charAt(int index);
        default boolean isEmpty() { return length() == 0; }
    }""",
    "Formattable": "interface Formattable { void formatTo(Formatter to, int flags, int width, int limit); }",
    "Formatter": "final class Formatter { public String toString(); }",
}
