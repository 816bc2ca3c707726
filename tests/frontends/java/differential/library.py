"""Scenes that call the library. The methods are read from the models, so a new one is compared at once."""

from functools import cache

from heapwright.frontends.java.library import MODELS
from heapwright.frontends.java.loader import Loader
from heapwright.frontends.java.members import Members
from heapwright.frontends.java.nodes import text
from heapwright.frontends.java.streams import STREAMS

from .program import BOXES, attempt, guess

_VALUES = {
    "boolean": "true false",
    "byte": "(byte)0 (byte)-128 (byte)127",
    "short": "(short)0 (short)-32768 (short)300",
    "char": "'a' '\\0' '\\uffff'",
    "int": "-1 0 0 1 1 2 3 Integer.MIN_VALUE",
    "long": "0L -1L 7L Long.MIN_VALUE 0x1234_5678_9abcL",
    "float": "1.5f",
    "double": "2.5",
    "String": '"" "a" "ab" "b" (String)null',
    "CharSequence": '(CharSequence)"a" new~StringBuilder() (CharSequence)null',
    "Object": '0 1 2 (Object)3 1L "a" (Object)null',
    "element": "0 1 2 3 (Integer)null",
    "Throwable": 'new~Error() new~Exception("why") (Throwable)null',
    "Collection": "other other new~ArrayDeque<Integer>() (List<Integer>)null",
    "List": "other new~ArrayList<Integer>() Arrays.asList(4,5,6) (List<Integer>)null",
    "Consumer": "x->Log.box(x) x->Log.box(x) null",
    "Supplier": '(Supplier<String>)()->"late" (Supplier<String>)null',
}
_VIEWS = {
    "ArrayList": "List Collection Iterable",
    "LinkedList": "List Deque Queue Collection",
    "ArrayDeque": "Deque Queue Collection",
    "Stack": "List",
    "HashSet": "Set Collection",
    "HashMap": "Map",
}
#: For each interface with code, an object that keeps it.
_PLAIN = {
    "Iterator": "new Iterator<Integer>() { public boolean hasNext() { return false; }"
    " public Integer next() { return 1; } }",
    "Iterable": "(Iterable<Integer>) () -> other.iterator()",
    "CharSequence": '(CharSequence) "a"',
    "Number": "(Number) 70000",
    "StringJoiner": 'new StringJoiner(",")',
}


@cache
def models():
    types = Members(Loader("Empty.java", (), "class Empty {}"))
    return types, {
        name: types.loader.require(name) for name in MODELS if name[0] != "$" and name != "Verifier"
    }


def public_methods(cls):
    """With its constructors, and what it inherits from other classes than `Object`."""
    types, _ = models()
    names = dict.fromkeys(m.name for base in types.ancestors(cls) for m in base.methods if m.name != "new")
    found = [
        m for name in names for m in types.methods(cls, name) if m.owner is cls or m.owner is not types.object
    ]
    return [m for m in (*cls.constructors, *found) if "public" in m.modifiers or m.owner.is_interface]


@cache
def modelled_methods():
    """Each class with each method that has a body. A method of `Throwable` is tried on that class alone."""
    return [
        (cls, method)
        for cls in models()[1].values()
        for method in public_methods(cls)
        if method.body
        and not text(method.body).startswith("{ unmodelled")
        and not any(cls.name in names for names in STREAMS.values())
        and (method.owner is cls or method.owner.name != "Throwable")
        and (method.owner is cls or not cls.is_interface)
        and (cls.name, method.name)
        not in (("HashSet", "forEach"), ("VirtualMachineError", "new"), ("Number", "new"))
        and not (cls.name in ("Float", "Double") and method.name in ("equals", "compareTo"))
        and not (cls.name in ("Float", "Double") and method.owner is not cls)
    ]


def is_recent(cls, method):
    """Whether it came with Java 21."""
    return cls.name in ("ArrayList", "Stack") and method.name.endswith(("First", "Last"))


def _argument(p, type):
    if type.element is not None:
        name = "Integer" if type.element.variable else repr(type.element)
        items = ", ".join(_argument(p, type.element) for _ in range(p.number(0, 3)))
        return f"({name}[]) null" if p.chance(0.1) else f"new {name}[] {{{items}}}"
    name = "element" if type.variable else repr(type)
    if (plain := models()[0].unboxed(type)) is not type and not type.variable:
        return f"({name}) null" if p.chance(0.1) else f"{name}.valueOf({_argument(p, plain)})"
    return p.word(_VALUES[name]).replace("~", " ")


def _generic(name):
    return (
        f"{name}<Integer{', Integer' * name.endswith('Map')}>"
        if name in _VIEWS or name in " ".join(_VIEWS.values()).split()
        else name
    )


def _receiver(p, cls):
    """Statements that declare `it`."""
    if cls.name in _VIEWS:
        fill = "it.put({}, {});" if cls.name == "HashMap" else "it.add({});"
        return f"var it = new {_generic(cls.name)}();" + "".join(
            fill.format(p.number(0, 3), p.number(0, 3)) for _ in range(p.pick(0, 1, 3))
        )
    if cls.name in _PLAIN:
        return f"var it = {_PLAIN[cls.name]};"
    if cls.name in ("String", "Boolean", *BOXES.values()):
        return f"{cls.name} it = {_argument(p, cls.type)};"
    if cls.name in ("Float", "Double"):
        return f"{cls.name} it = {_VALUES[cls.name.lower()]};"
    return f"var it = new {cls.name}();"


def _contents(name, value="it"):
    """Statements that report the state of an object."""
    if name in ("HashMap", "HashSet"):
        method = "get" if name == "HashMap" else "contains"
        return f"Log.put({value}.size()); for (int key = 0; key < 4; key++) Log.box({value}.{method}(key));"
    if name in _VIEWS:
        return f"for (Integer item : {value}) Log.box(item);"
    types, classes = models()
    is_thrown = name in classes and types.is_throwable(classes[name])
    cause = f"Log.box({value}.getCause());" * (name != "NoClassDefFoundError")
    return f"Log.box({value}.getMessage()); {cause}" * is_thrown


def _call(p, cls, method, receiver="it"):
    """Statements that call the method, and report its result and the arrays that it was given."""
    types, _ = models()
    before, after, arguments = "", "", []
    for n, type in enumerate(types.parameters(method)):
        arguments.append(f"a{n}" if type.element else _argument(p, type))
        if type.element:
            before += f"var a{n} = {_argument(p, type)};"
            after += f"if (a{n} != null) for (var x : a{n}) Log.kind(x);" * _has_known_values(type.element)
    if method.name == "arraycopy" and p.chance(0.5):
        arguments[2] = "a0"
    if method.name == "copyOf":
        arguments[1] = p.word("0 1 4") if "null;" in before else arguments[1]
    listed, result = ", ".join(arguments), types.result(method)
    if method.name == "new":
        return f"{before} var made = new {_generic(cls.name)}({listed}); {_contents(cls.name, 'made')}"
    call = f"{cls.name if method.is_static else receiver}.{method.name}({listed})"
    if repr(result) == "void" or not _has_known_values(result.element or result) or cls.name == "Random":
        return f"{before} {call}; {after}"
    return before + (f"for (var x : {call}) Log.kind(x);" if result.element else f"Log.kind({call});") + after


def _has_known_values(type):
    return repr(type) not in ("float", "double")


_OTHER = "List<Integer> other = new LinkedList<>(); other.add(2); other.add(5);"


def calls(p, methods):
    """Each on an object of its own. A call is dropped only if the JDK is too old for it."""
    lines = [_OTHER]
    for cls, method in methods:
        has_receiver = not method.is_static and method.name != "new"
        line = attempt(_call(p, cls, method)).removesuffix("//?")
        line = f"{{ {_receiver(p, cls)} {line} {_contents(cls.name)} }}" if has_receiver else line
        lines.append(guess(line) if is_recent(cls, method) else line)
    p.scene(lines)


def methods(p):
    calls(p, p.random.sample(modelled_methods(), 6))


def collections(p):
    """One collection through many calls, seen as its class or as an interface, beside an iterator."""
    name = p.pick(*_VIEWS)
    cls = models()[1][name]
    own = [method for owner, method in modelled_methods() if owner is cls and method.name != "new"]
    lines = [_OTHER, _receiver(p, cls), f"{_generic(p.word(_VIEWS[name]))} view = it;"]
    steps = (
        "Log.flag(cursor.hasNext());",
        "Log.box(cursor.next());",
        "Log.box(cursor.next());",
        "cursor.remove();",
    )
    has_cursor = not name.startswith("Hash")
    lines += ["Iterator<Integer> cursor = it.iterator();"] * has_cursor
    for _ in range(12):
        if has_cursor and p.chance(0.4):
            lines.append(attempt(p.pick(*steps)))
            continue
        lines.append(attempt(_call(p, cls, p.pick(*own), p.word("it it view"))))
        if has_cursor and (name == "ArrayDeque" or p.chance(0.4)):
            lines.append(guess("cursor = it.iterator();"))
    p.scene([*lines, _contents(name)])
