"""Scenes of declarations: the order of initialisation, inheritance, and what names mean."""

from .program import attempt, guess

_STATIC_VALUES = (
    ("int", "{n}"),
    ("int", "Log.seen({n})"),
    ("int", "{other}.a + 1"),
    ("int", "true ? {n} : 2"),
    ("int", "(int) 2.5"),
    ("int", "{n} / {other}.a"),
    ("int", "{own}.b"),
    ("Integer", "{n}"),
)
_OTHER_VALUES = (
    'String c = "k" + 1',
    "String c = null",
    'Object c = "k"',
    "int[] c = null",
    "double c = 1.5",
)


def initialisation(p):
    """Classes and interfaces whose static initialisers use one another, and may throw."""
    faces, classes = [p.name("I") for _ in range(2)], [p.name("S") for _ in range(4)]

    def field(name, own, modifiers):
        type, value = p.pick(*_STATIC_VALUES)
        value = value.format(n=p.number(), other=p.pick(*faces, *classes), own=own)
        return f"{modifiers} {type} {name} = {value};"

    for index, face in enumerate(faces):
        head = f"interface {face}" + f" extends {faces[0]}" * (index and p.chance(0.5))
        code = p.pick("", f"default void m{face}() {{}}", f"static void s{face}() {{}}")
        p.classes.append(f"{head} {{ {field('a', face, '')} int b = Log.seen({p.number()}); {code} }}")
    for index, cls in enumerate(classes):
        head = f"class {cls}" + (f" extends {p.pick(*classes[:index])}" if index and p.chance(0.6) else "")
        head += f" implements {p.pick(*faces)}" * p.chance(0.4)
        members = [field("a", cls, p.pick("static", "static final")), f"static int b = {p.number()};"]
        members.append(f"static {p.pick('', 'final')} {p.pick(*_OTHER_VALUES)}; static void touch() {{}}")
        block = p.pick(
            f"Log.put({p.pick(*classes)}.b);", f"new {p.pick(*classes)}();", f"assert {p.number(0, 2)} > 0;"
        )
        members += [f"static {{ Log.put({index}); {block} }}"] * p.chance(0.6)
        p.random.shuffle(members)
        p.classes.append(f"{head} {{ {' '.join(members)} }}")
    uses = (
        "Log.put(#.a);",
        "#.b = Log.seen(1);",
        "#.b += Log.seen(2);",
        "new #();",
        "#.touch();",
        "var c = #.c;",
    )
    uses += ("((#) null).b = Log.seen(3);", "#[] all = new #[1];")
    caught = p.word("Error Throwable LinkageError|AssertionError")
    p.scene(
        [attempt(p.pick(*uses).replace("#", p.pick(*classes, *classes, *faces)), caught) for _ in range(7)]
    )


def inheritance(p):
    """Constructors that call overridden methods, hidden fields, and constant fields of objects."""
    face, classes = p.name("Face"), [p.name("D") for _ in range(4)]
    p.members.append(f"interface {face} {{ default int g() {{ return -1; }} }}")
    for index, cls in enumerate(classes):
        base = p.pick(*classes[:index]) if index else ""
        values = [
            p.pick(f"{p.number()}", f"Log.seen({p.number()})", "1 > 0 ? 4 : 5", "f()") for _ in range(2)
        ]
        members = [
            f"{p.pick('', 'final')} {p.word('int long Integer')} x = {values[0]};",
            f'final int y = {values[1]}; final String s = "s" + {p.word("1 2")};',
            f"{{ Log.put({index}); }}",
            f"{cls}() {{ this(Log.seen({p.number()})); Log.put(f()); }}",
            f"{cls}(int n) {{ {p.pick('', 'super(n + 1);') if base else ''} Log.put(f() + n); }}",
            f"private int hidden() {{ return {index}; }} int reveal() {{ return hidden(); }}",
        ]
        read = p.pick("y", "this.y", "s.length()", f"(({cls}) this).y", "super.f() + y" if base else "y")
        members += [f"int f() {{ return {read}; }}"] * (not base or p.chance(0.7))
        members += [f"public int g() {{ return {index}; }}"] * p.chance(0.3)
        p.random.shuffle(members)
        head = f"static class {cls} " + (f"extends {base}" if base else f"implements {face}")
        p.members.append(f"{head} {{ {' '.join(members)} }}")
    lines = [f"{classes[0]} o = {p.pick('null', *[f'new {cls}()' for cls in classes] * 3)};"]
    uses = (
        "((#) o).x",
        "((#) o).y",
        "o.f()",
        "o.g()",
        "o.reveal()",
        "(o.g() > 1 ? o : new #()).f()",
        "(Log.flag(true) ? new #() : o).y",
        "o instanceof # d ? d.y : -1",
        "new #(1).x",
    )
    lines += (attempt(f"Log.put({p.pick(*uses).replace('#', p.pick(*classes))});") for _ in range(5))
    p.scene(lines)


_SCOPES = """static class @Outer {
    int n = #; static int message = #, cause = #;
    static class Item { int id() { return #; } }
    class Inner { int get() { return n; } }
    class Deeper extends Inner {}
    class Mixed extends @Outer { { n = #; } int viaNew() { return new Inner().get() + new Deeper().get(); }
        int viaOuter() { return @Outer.this.n; } }
    static class Oops extends RuntimeException { int read() { return message + cause; } }
    static class Cell<T> { T item; Cell(T item) { this.item = item; } <U> Cell<U> map(Function<T, U> f) {
        return new Cell<U>(f.apply(item)); } }
    enum Colour { RED, GREEN; static int count = Log.seen(#);
        int twice() { return values().length * ordinal(); } }
    record Span(int from, int to) { Span { to += #; } int length() { return to - from(); } }
    int shadowed() { int before = new Item().id(); class Item { int id() { return n + #; } }
        return before * new Item().id(); }
    int again() { class Item { int id() { return #; } } return new Item().id(); }
    int plain() { return new Item().id(); }
    int anonymous() { final int k = #; { int n = 1; }
        return new Inner() { int get() { return super.get() + k + n; } }.get(); }
    int later() { int m = n, n = #; return m * n; }
    IntPredicate test(int limit) { final char c = 'a'; return x -> Log.flag(x + n < limit + (true ? c : 0)); }
    int pattern(Object o) { if (!(o instanceof Item item)) return -1; return item.id(); }
}"""
_IN_SCOPES = (
    *("o.shadowed()", "o.again()", "o.plain()", "o.anonymous()", "o.later()", "o.new Deeper().get()"),
    *(
        "o.new Mixed().viaNew()",
        "o.new Mixed().viaOuter()",
        "new @Outer.Oops().read()",
        "o.test(#).test(#) ? 1 : 0",
    ),
    *(
        "o.pattern(new @Outer.Item())",
        "o.pattern(o)",
        "new @Outer.Span(#, #).length()",
        "@Outer.Colour.GREEN.twice()",
    ),
    "new @Outer.Cell<Integer>(#).<Long>map(x -> x + 1L).item",
    "switch (@Outer.Colour.RED) { case GREEN -> #; case RED -> #; }",
    "((Supplier<Integer>) (() -> o.n++)).get() + o.n",
)


def scopes(p):
    stem = p.name("N")

    def filled(text):
        return "".join(str(p.number()) if letter == "#" else letter for letter in text.replace("@", stem))

    p.members.append(filled(_SCOPES))
    lines = [filled("@Outer o = new @Outer(); Runnable r = o.n > 50 ? () -> o.n++ : () -> o.n--; r.run();")]
    p.scene(lines + [guess(filled(f"Log.put({use});")) for use in p.random.sample(_IN_SCOPES, 6)])
