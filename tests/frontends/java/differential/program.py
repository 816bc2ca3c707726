"""A generated Java program. It reports what it sees to `Log`, which prints each number and keeps a hash."""

import random
import re

#: The line of `main` that heapwright must find to fail, once `WANTED` is the virtual machine's hash.
LAST_LINE = "assert Log.hash != Log.WANTED;"
BOXES = {"byte": "Byte", "short": "Short", "char": "Character", "int": "Integer", "long": "Long"}
_EXCEPTIONS = """ArithmeticException ArrayIndexOutOfBoundsException StringIndexOutOfBoundsException
    IndexOutOfBoundsException ClassCastException ConcurrentModificationException EmptyStackException
    IllegalArgumentException IllegalStateException NegativeArraySizeException NoSuchElementException
    NullPointerException UnsupportedOperationException AssertionError ExceptionInInitializerError
    NoClassDefFoundError"""

#: A program holds only those that it calls, since what it mentions decides how its objects are laid out.
_LOG = {
    "put": 'static void put(long n) { hash = 31 * hash + n; System.out.println("\\n@" + n); }',
    "seen": "static int seen(int n) { Log.put(n); return n; }",
    "flag": "static boolean flag(boolean b) { Log.put(b ? 1 : 0); return b; }",
    "same": "static <T> T same(T value) { return value; }",
    "text": "static void text(String s) { Log.put(s == null ? -1 : s.hashCode() + s.length()); }",
    "kind": "".join(f"static void kind({t} n) {{ Log.put({n}); Log.put(n); }}" for n, t in enumerate(BOXES))
    + "static void kind(boolean b) { Log.flag(b); } static void kind(Object o) { Log.put(9); Log.box(o); }",
    "box": "static void box(Object o) {"
    + "".join(
        f"if (o instanceof {b}) {{ Log.put({n}); Log.put(({b}) o); }} else "
        for n, b in enumerate(BOXES.values())
    )
    + "if (o instanceof Boolean) Log.flag((Boolean) o);"
    + "else Log.put(o == null ? 7 : o instanceof String ? 8 : 9); }",
    "thrown": "static void thrown(Throwable t) { Log.put("
    + "".join(f"t instanceof {name} ? {n} : " for n, name in enumerate(_EXCEPTIONS.split()))
    + "-1); Log.flag(t.getMessage() == null); }",
}


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.members = []
        self.classes = []
        self._count = 0
        self._scenes = []

    def pick(self, *choices):
        return self.random.choice(choices)

    def word(self, words):
        return self.random.choice(words.split())

    def chance(self, probability):
        return self.random.random() < probability

    def number(self, low=0, high=99):
        return self.random.randint(low, high)

    def name(self, stem):
        self._count += 1
        return f"{stem}{self._count}"

    def scene(self, lines):
        """Statements that `main` runs, in a method of their own."""
        self._scenes.append(self.name("scene"))
        self.members += [f"static void {self._scenes[-1]}() {{", *lines, "}"]

    def source(self, package):
        main = [
            "public static void main(String[] args) {",
            *(f"{scene}();" for scene in self._scenes),
            LAST_LINE,
        ]
        body = "\n".join(["public class Main {", *self.members, *main, "}", "}", *self.classes])
        log = {"put": _LOG["put"]}
        while used := set(re.findall(r"Log\.(?:<\w+>)?(\w+)\(", body + "".join(log.values()))) - log.keys():
            log |= {name: _LOG[name] for name in sorted(used)}
        head = f"package {package};\nimport java.io.*; import java.util.*; import java.util.function.*;"
        head += " import java.util.concurrent.atomic.*; import java.util.concurrent.locks.*;"
        fields = "static final long WANTED = 0; static long hash = 1;"
        return "\n".join([head, body, "class Log {", fields, *log.values(), "}\n"])


def guess(line):
    """A line that is dropped if it does not compile."""
    return f"{line} //?"


def attempt(statements, caught="RuntimeException", report="Log.thrown(e);"):
    return guess(f"try {{ {statements} }} catch ({caught} e) {{ {report} }}")
