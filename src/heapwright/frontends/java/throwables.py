"""Models of `Throwable` and its common subclasses, each with the constructors that it really has."""

from __future__ import annotations

from heapwright.frontends.java.texts import for_types

CARRIER = "$Carrier"
#: What a `try` may need, though the source does not name it.
UNDER_TRY = (
    *(CARRIER, "ArithmeticException", "ArrayIndexOutOfBoundsException", "AssertionError"),
    *("ClassCastException", "NegativeArraySizeException", "NullPointerException"),
)

_MESSAGE = "public @(String message) { this.message = message; }"
_BOTH = "public @(String message, Throwable cause) { this.message = message; this.cause = cause; }"
_CAUSE = "public @(Throwable cause) { this.cause = cause; if (cause != null) message = cause.toString(); }"
_NUMBER = "public @(# value) { message = String.computed(); }"
_CHAINED = _MESSAGE + _BOTH + _CAUSE
_DETAIL = """public @(Object detail) {
    message = String.valueOf(detail);
    if (detail instanceof Throwable) cause = (Throwable) detail;
}"""

#: Each with its superclass, which must be here too, and its constructors that take arguments.
_SUBCLASSES = {
    **dict.fromkeys(("Exception", "Error"), ("Throwable", _CHAINED)),
    **dict.fromkeys(("RuntimeException", "IOException"), ("Exception", _CHAINED)),
    **dict.fromkeys(("CloneNotSupportedException", "InterruptedException"), ("Exception", _MESSAGE)),
    "IllegalMonitorStateException": ("RuntimeException", _MESSAGE),
    "InputMismatchException": ("NoSuchElementException", _MESSAGE),
    "NumberFormatException": ("IllegalArgumentException", _MESSAGE),
    **dict.fromkeys(
        (
            *("ConcurrentModificationException", "IllegalArgumentException", "IllegalStateException"),
            *("NoSuchElementException", "UnsupportedOperationException"),
        ),
        ("RuntimeException", _CHAINED),
    ),
    **dict.fromkeys(
        ("ArithmeticException", "ClassCastException", "NegativeArraySizeException", "NullPointerException"),
        ("RuntimeException", _MESSAGE),
    ),
    "EmptyStackException": ("RuntimeException", ""),
    "IndexOutOfBoundsException": ("RuntimeException", _MESSAGE + for_types(_NUMBER, "int long")),
    **dict.fromkeys(
        ("ArrayIndexOutOfBoundsException", "StringIndexOutOfBoundsException"),
        ("IndexOutOfBoundsException", _MESSAGE + for_types(_NUMBER, "int")),
    ),
    "AssertionError": ("Error", _BOTH + _DETAIL + for_types(_NUMBER, "boolean char int long float double")),
    "LinkageError": ("Error", _MESSAGE + _BOTH),
    # Whether the virtual machine gives it a cause depends on its version.
    "NoClassDefFoundError": ("LinkageError", _MESSAGE + "public Throwable getCause();"),
    "ExceptionInInitializerError": (
        "LinkageError",
        _MESSAGE
        + "public @(Throwable cause) { this.cause = cause; }"
        + "public Throwable getException() { return cause; }",
    ),
    "VirtualMachineError": ("Error", _CHAINED),
    **dict.fromkeys(("OutOfMemoryError", "StackOverflowError"), ("VirtualMachineError", _MESSAGE)),
}

_THROWABLE = (
    """class Throwable implements Serializable {
    String message;
    Throwable cause;
    public Throwable() { fillInStackTrace(); }
    public Throwable fillInStackTrace() { return this; }
    public String getLocalizedMessage() { return getMessage(); }
    public String getMessage() { return message; }
    public Throwable getCause() { return cause; }
    public String toString() { return "" + getLocalizedMessage(); }
    public void printStackTrace() {
        $Link<Throwable> seen = null;
        for (Throwable t = this; t != null; t = t.getCause()) {
            t.toString();
            if (isOverridden("getCause")) {
                for ($Link<Throwable> l = seen; l != null; l = l.next) if (l.item == t) return;
                seen = new $Link<Throwable>(t, seen);
            }
        }
    }
    public void printStackTrace(PrintStream to);
    public void printStackTrace(PrintWriter to);"""
    + _CHAINED.replace("@", "Throwable").replace("{", "{ this();")
    + "}"
)

THROWABLES = {
    CARRIER: f"final class {CARRIER} {{ Throwable thrown, refusal; }}",
    "Throwable": _THROWABLE,
    **{
        name: f"class @ extends {base} {{ public @() {{}} {constructors} }}".replace("@", name)
        for name, (base, constructors) in _SUBCLASSES.items()
    },
}
