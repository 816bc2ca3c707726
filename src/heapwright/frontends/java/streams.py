"""Models of what reads standard input and writes standard output. No other stream can be made.

Whether input is left, and each number that is read, are inputs of the run. The text of a word or a line is
any: a proof covers every answer about it, and no counterexample depends on one.
"""

from __future__ import annotations

from heapwright.frontends.java.texts import for_types

#: What is known of the input ahead is 0, or else 1 for yes and 2 for no. A reproducer runs this very code.
SCANNER = """final class Scanner implements Iterator<String> {
    int hasWord, hasLine, isInt;
    boolean isClosed;
    public Scanner(InputStream source) { Objects.requireNonNull(source); }
    public Scanner(InputStream source, Charset charset) { this(source); Objects.requireNonNull(charset); }
    public Scanner(InputStream source, String charset) {
        this(source);
        Objects.requireNonNull(charset);
        assumes("each character set that is named exists");
    }
    public Scanner useLocale(Locale locale) { Objects.requireNonNull(locale); return this; }
    public void close() { isClosed = true; }
    int settled(int known) {
        if (isClosed) throw new IllegalStateException("Scanner closed");
        return known != 0 ? known : Verifier.nondetBoolean() ? 1 : 2;
    }
    public boolean hasNext() { return (hasWord = settled(hasLine == 2 ? 2 : hasWord)) == 1; }
    public boolean hasNextLine() { return (hasLine = settled(hasWord == 1 ? 1 : hasLine)) == 1; }
    public boolean hasNextInt() { return hasNext() && (isInt = settled(isInt)) == 1; }
    public String next() {
        if (!hasNext()) throw new NoSuchElementException();
        hasWord = hasLine = isInt = 0;
        return String.read();
    }
    public String nextLine() {
        if (!hasNextLine()) throw new NoSuchElementException("No line found");
        hasLine = isInt = 0;
        if (hasWord == 1) hasWord = 0;
        return String.read();
    }
    public int nextInt() {
        if (hasNext() && !hasNextInt()) throw new InputMismatchException();
        next();
        return Verifier.nondetInt();
    }
}"""


def _unmodelled(name: str, signatures: str) -> str:
    """Constructors, each given by the types of its parameters."""
    lists = (
        ", ".join(f"{type} p{n}" for n, type in enumerate(each.split())) for each in signatures.split(",")
    )
    return "".join(
        f'public {name}({each}) {{ unmodelled("a `{name}` with these arguments"); }}' for each in lists
    )


_OTHER_SOURCES = _unmodelled(
    "Scanner",
    "File, Path, Readable, ReadableByteChannel, String, File Charset, File String, Path Charset, Path String,"
    "ReadableByteChannel Charset, ReadableByteChannel String",
)
_PRINTED = "boolean char int long float double String"
_WRITER = (
    """final class PrintWriter extends Writer {
    public PrintWriter(Writer to) { Objects.requireNonNull(to); }
    public PrintWriter(Writer to, boolean flushes) { this(to); }
    public PrintWriter(OutputStream to) { Objects.requireNonNull(to); }
    public PrintWriter(OutputStream to, boolean flushes) { this(to); }
    public void flush() {}
    public void close() {}
    public void println() {}
    public void print(Object value) { String.valueOf(value).toString(); }
    public void println(Object value) { String.valueOf(value); }
    public void print(char[] value) { String.valueOf(value); }
    public void println(char[] value) { String.valueOf(value); }"""
    + for_types("public void print(# value) {} public void println(# value) {}", _PRINTED)
    + _unmodelled("PrintWriter", "File, String, File Charset, File String, String Charset, String String")
    + "}"
)

_OWN_EQUALITY = "public boolean equals(Object other); public int hashCode(); public String toString(); }"

#: By package.
STREAMS = {
    "java.io": {
        "InputStream": "final class InputStream {}",
        "BufferedInputStream": """final class BufferedInputStream extends InputStream {
            public BufferedInputStream(InputStream source) {
                if (source == null) unmodelled("a stream that reads from null");
            }
        }""",
        "OutputStream": "final class OutputStream {}",
        "PrintStream": "final class PrintStream extends OutputStream {}",
        "Writer": "final class Writer {}",
        "OutputStreamWriter": """final class OutputStreamWriter extends Writer {
            public OutputStreamWriter(OutputStream to) { Objects.requireNonNull(to); }
            public OutputStreamWriter(OutputStream to, Charset charset) {
                this(to);
                Objects.requireNonNull(charset);
            }
            """
        + _unmodelled("OutputStreamWriter", "OutputStream CharsetEncoder, OutputStream String")
        + "}",
        "PrintWriter": _WRITER,
    },
    "java.nio.charset": {
        "Charset": """final class Charset implements Comparable<Charset> {
            public int compareTo(Charset other);"""
        + _OWN_EQUALITY,
        "StandardCharsets": """final class StandardCharsets {
            public static final Charset UTF_8 = new Charset(), US_ASCII = new Charset();
        }""",
    },
    "java.util": {
        "Locale": """final class Locale implements Cloneable, Serializable {
            public static final Locale US = new Locale(), ROOT = new Locale();
            public Object clone();"""
        + _OWN_EQUALITY,
        "Scanner": SCANNER.removesuffix("}") + _OTHER_SOURCES + "public String toString(); }",
    },
    "java.util.regex": {
        "Pattern": """final class Pattern implements Serializable {
            public String toString();
            public static Pattern compile(String pattern) {
                Objects.requireNonNull(pattern);
                assumes("each regular expression is well formed");
                return new Pattern();
            }
        }""",
    },
}
