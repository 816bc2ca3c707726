"""Scenes of statements: loops, labels, switches, and exceptions with their messages."""

from .program import attempt, guess

_CAUGHT = """RuntimeException Exception Throwable Error AssertionError ArithmeticException
    NullPointerException IndexOutOfBoundsException IllegalStateException
    ArithmeticException|ClassCastException"""
_FAULTS = (
    "Log.put(7 / (n % 2));",
    "Log.put((new int[2])[n % 4]);",
    "{ int[] a = n % 2 == 0 ? null : new int[1]; a[Log.seen(0)] = Log.seen(3); }",
    "Log.put(new int[n % 3 - 1].length);",
    '{ Object o = n % 2 == 0 ? "s" : 4; Log.put((Integer) o); }',
    "assert n % 3 == 0;",
    "assert n % 2 == 0 : Log.seen(1) / (n % 3);",
    'if (n % 2 == 1) throw new IllegalStateException("bad");',
    "if (n % 3 == 1) throw new Error();",
    "if (n % 4 == 1) throw null;",
    "{ Integer none = n % 2 == 0 ? null : Integer.valueOf(1); Log.put(none + Log.seen(2)); }",
    "{ Integer none = null; Log.put(Math.max(none, Log.seen(2))); }",
    "synchronized (n % 2 == 0 ? null : new Object()) { n++; }",
)


def _statement(p, depth, jumps):
    def block(*more):
        return (
            "{ " + " ".join(_statement(p, depth - 1, (*jumps, *more)) for _ in range(p.number(1, 2))) + " }"
        )

    form = p.word("log step jump fault" if depth == 0 else "if loop loop switch try try try label fault")
    if form in ("log", "step", "fault"):
        return {"log": "Log.put(n);", "step": f"n += {p.number(1, 5)};", "fault": p.pick(*_FAULTS)}[form]
    if form == "jump":
        return f"if (n++ % {p.number(1, 3)} == 0) {p.pick(*jumps)}"
    if form == "if":
        return f"if (n % 2 == 0) {block()} else {block()}"
    label, i = p.name("l"), p.name("i")
    if form == "label":
        return f"{label}: {block(f'break {label};')}"
    if form == "loop":
        body = block("break;", "continue;", f"break {label};", f"continue {label};")
        return p.pick(
            f"{label}: for (int {i} = 0; {i} < 2; {i}++, n++) {body}",
            f"{label}: for (long {i} : new int[] {{4, 5}}) {body}",
            f"{{ int {i} = 0; {label}: do {body} while (++{i} < 2); }}",
            f"{{ int {i} = 2; {label}: while ({i}-- > 0) {body} }}",
        )
    if form == "switch":
        subject, cases = p.pick(
            ("n % 4", ["0", "1, 3", "1 + 1"]),
            ("(char) ('a' + n % 4)", ["'a'", "98", "'c'"]),
            ("Integer.valueOf(n % 4)", ["0", "1", "2"]),
            ('n % 3 == 0 ? "Aa" : n % 3 == 1 ? "BB" : null', ['"Aa"', '"B" + "B"', '""']),
        )
        heads = p.random.sample([*(f"case {case}" for case in cases), "default"], 3)
        arrow = p.pick(":", " ->")
        return f"switch ({subject}) {{ {' '.join(head + arrow + block('break;') for head in heads)} }}"
    catch = f"catch ({p.word(_CAUGHT)} {i}) {{ Log.flag({i}.getMessage() == null); {block()} }}"
    return f"try {block()} " + p.pick(catch, f"finally {block()}", f"{catch} finally {block()}")


def statements(p):
    method = p.name("run")
    body = [_statement(p, p.number(1, 3), ("return n;", "return n++;")) for _ in range(2)]
    p.members += [f"static int {method}(int n) {{", *body, "return -n;", "}"]
    calls = [f"Log.put({method}({p.number()}));" for _ in range(3)]
    p.scene([attempt(call, "Throwable") for call in calls] + calls[: p.chance(0.15)])


_STRINGS = r"""
    "" "a" "ab" "Aa" "\t\"\\" "\0\77\377\400" "\u0041\uu0042" "\\u000a" "\u005c\u005c"
    "é€" "\ud83d\ude00" "😀" "?" "/*@~assert~\\false;~*/" "//@~ghost" "*/" "\s" "\u0000" \u0022q\u0022
"""


def strings(p):
    def constant():
        pieces = [p.word(_STRINGS).replace("~", " ")]
        pieces += (
            p.word("1 'x' true -5L (char)66 (1+2) (byte)200 name \"z\"") for _ in range(p.number(0, 2))
        )
        return " + ".join(pieces)

    indents = [" " * p.number(0, 4) for _ in range(3)]
    end = p.pick("", "  ", "\\", "\\s", ' "', " //@ assert \\\\false;")
    block = f'"""\n{indents[0]}one{end}\n\n{indents[1]}two\\n{p.pick("", "!", chr(10) + indents[2])}"""'
    lines = [
        'final String name = "n" + 1;',
        f"String s = {constant()}, t = {constant()};",
        f"Log.text({block});",
    ]
    lines += [f"Log.text({constant()});", "Log.text(s);", "Log.flag(s == t);", "Log.put(s.compareTo(t));"]
    lines += [f'Log.flag({constant()} == "a");', 'Log.flag(name == "n1" && (Object) name != "n");']
    lines += [
        "// \\u000a Log.put(1);",
        "/* \\u002a/ Log.put(2); // \\\\u000a Log.put(3);",
        "int \\u0061b = 4; Log.put(ab);",
    ]
    p.scene([*lines, attempt(f"Log.put(s.charAt({p.number(-1, 3)}));")])


_FORMATS = "%s %5s %-5s %.1s %b %s%s %s%n%%"
_SHOWS = (
    'String s = "" + @;',
    'String s = "a"; s += @;',
    "System.err.print(@);",
    "System.err.println(@);",
    'System.err.printf("#", @, @);',
    'String.format("#", @, @);',
    "Log.flag(String.valueOf(@) == null);",
    "new StringBuilder().append(@).append(1);",
    "Arrays.toString(new Object[] {@, @});",
    'List<Object> all = new LinkedList<>(); all.add(@); all.add(@); String s = "" + all;',
    "Log.flag(new AssertionError(@).getMessage() == null);",
    "Log.flag(Objects.equals(@, @));",
    "Object o = @; Log.flag(Objects.equals(o, o));",
    "List<Object> all = new ArrayList<>(); all.add(@); all.add(@); Log.put(all.indexOf(@));",
    "Deque<Object> all = new ArrayDeque<>(); all.add(@); Log.flag(all.remove(@));",
)
_THROWN = (
    "new Exception(new #Loud()).getMessage();",
    "new RuntimeException(null, new #Loud()).printStackTrace();",
    "Log.flag(new AssertionError(new #Loud()).getCause() == null);",
    'try { assert false : "why"; } catch (AssertionError a) { Log.text(a.getMessage()); }',
    "try { Log.put(1 / Log.seen(0)); } catch (ArithmeticException a) { Log.text(a.getMessage()); }",
    'try { Objects.requireNonNull(null, "x"); } catch (NullPointerException a) { Log.text(a.getMessage()); }',
)


def callbacks(p):
    """The user's methods that library code calls."""
    stem = p.name("C")
    members = {
        "Text": "public String toString() { Log.put(1); return " + p.pick("null", '"t"') + "; }",
        "Hashed": "public int hashCode() { return Log.seen(2); }",
        "Equal": f"public boolean equals(Object o) {{ return Log.flag({p.word('true false o==null')}); }}",
        "Failing": "public String toString() { throw new IllegalStateException(); }",
        "Formatted implements Formattable": "public void formatTo(Formatter f, int flags, int width,"
        ' int most) { Log.put(flags); Log.put(width); Log.put(most); f.format("%d", Log.seen(3)); }',
        "Loud extends RuntimeException": 'public String getMessage() { Log.put(4); return "m"; }'
        + p.pick("", "public Throwable fillInStackTrace() { Log.put(5); return this; }")
        + p.pick("", "public Throwable getCause() { Log.put(6); return this; }"),
    }
    p.members += [f"static class {stem}{head} {{ {body} }}" for head, body in members.items()]
    objects = [f"new {stem}{head.split()[0]}()" for head in members] + ["(Object) null", "(Object) 5"]
    lines = [guess(p.pick(*_THROWN).replace("#", stem)) for _ in range(2)]
    for _ in range(6):
        pieces = p.pick(*_SHOWS).replace("#", p.word(_FORMATS)).split("@")
        lines.append(attempt("".join(piece + p.pick(*objects) for piece in pieces[:-1]) + pieces[-1]))
    p.scene(lines)
