"""Scenes of expressions: literals, constants, conversions, boxes, conditionals and switches."""

from .program import BOXES, attempt, guess

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >> >>>", "+ -", "* / %")
_PRECEDENCE = {operator: level for level, words in enumerate(_LEVELS, 2) for operator in words.split()}
_ASSIGNMENT, _CONDITIONAL, _UNARY, _PRIMARY = 0, 1, 12, 13
_LITERALS = """0 1 2 3 7 31 33 65 127 128 255 65535 65536 2147483647 0x80000000 0xFFFF_FFFF 017
    0b101 1_000 0L 64L 0x7fffffffffffffffL 0777L 4294967296L 'a' '\\n' '\\0' '\\377'
    '\\u00e9' '\\uffff' '\\'' '\\\\' '?' \\u0031 Integer.MIN_VALUE Long.MIN_VALUE
    Byte.MAX_VALUE Short.MIN_VALUE Character.MAX_VALUE"""
_FLOATS = "0.5 2.75f 1e10 3e38f 0x1.8p3 0.0 .1f 1e-3 16777217f 0.1"


class Expressions:
    """Each method gives text and its precedence, so that only needed parentheses are written."""

    def __init__(self, program):
        self.program, self.boxes = program, []
        self.variables, self.constants, self.truths = [], [], ["true", "false"]

    def operand(self, made, level):
        text, own = made
        return text if own >= level and self.program.chance(0.9) else f"({text})"

    def binary(self, left, operators, right):
        operator = self.program.word(operators)
        level = _PRECEDENCE[operator]
        return f"{self.operand(left, level)} {operator} {self.operand(right, level + 1)}", level

    def number(self, depth, is_constant=False):
        p = self.program

        def part():
            return self.number(depth - 1, is_constant)

        form = p.word(
            "binary binary unary cast conditional float" + " assign step call switch" * (not is_constant)
        )
        if depth <= 0 or p.chance(0.15):
            names = self.constants + self.variables * 2 * (not is_constant)
            return p.pick(*names) if names and p.chance(0.6) else p.word(_LITERALS), _PRIMARY
        if form == "binary":
            return self.binary(part(), "+ - * & | ^ << >> >>>" + " / %" * (not is_constant), part())
        if form in ("unary", "cast"):
            prefix = p.word("- + ~") if form == "unary" else f"({p.pick(*BOXES)})"
            return f"{prefix} {self.operand(part(), _UNARY)}", _UNARY
        if form == "conditional":
            test = self.operand(self.truth(depth - 1, is_constant), _CONDITIONAL + 1)
            return f"{test} ? {part()[0]} : {self.operand(part(), _CONDITIONAL)}", _CONDITIONAL
        if form == "float":
            left, right = p.word(_FLOATS + " 9007199254740993L"), p.word(_FLOATS)
            return f"({p.pick(*BOXES)}) (-{left} {p.word('+ - * /')} {right})", _UNARY
        if form == "assign":
            return (
                f"{p.pick(*self.variables)} {p.word('+ - * / % & | ^ << >> >>>')}= {part()[0]}",
                _ASSIGNMENT,
            )
        if form == "step":
            return p.word("{}++ {}-- ++{} --{}").format(p.pick(*self.variables)), _UNARY
        if form == "call":
            return p.pick(f"Log.seen({p.number()})", f"Log.same({p.pick(*self.variables)})"), _PRIMARY
        return self.switch(part), _UNARY

    def switch(self, arm):
        p = self.program
        head = f"switch (Log.seen({p.number(0, 3)}))"
        one, two, three = (arm()[0] for _ in range(3))
        if p.chance(0.5):
            return f"{head} {{ case 0 -> {one}; case 1, 2 -> {{ yield {two}; }} default -> {three}; }}"
        return f"{head} {{ case 1: Log.put(5); default: yield {one}; case 0: yield {two}; }}"

    def truth(self, depth, is_constant=False):
        p = self.program
        form = p.word("compare compare logic not" + " call" * (not is_constant))
        if depth <= 0:
            return p.pick(*self.truths[: 2 if is_constant else None]), _PRIMARY
        if form == "compare":
            right = f"(long) {self.operand(self.number(depth - 1, is_constant), _UNARY)}", _UNARY
            return self.binary(self.number(depth - 1, is_constant), "== != < <= > >=", right)
        left, right = self.truth(depth - 1, is_constant), self.truth(depth - 1, is_constant)
        if form == "logic":
            return self.binary(left, "&& || & | ^", right)
        return (
            (f"!{self.operand(left, _UNARY)}", _UNARY)
            if form == "not"
            else (f"Log.flag({left[0]})", _PRIMARY)
        )

    def declarations(self):
        p, holder = self.program, self.program.name("Holder")
        lines = [f"{holder} holder = new {holder}(); int[] ints = {{3, 4}}; byte[] bytes = new byte[2];"]
        fields = []
        for type, box in BOXES.items():
            value = f"({type}) {self.operand(self.number(1, True), _UNARY)}"
            plain, boxed, constant, field = (p.name(stem) for stem in ("v", "b", "k", "f"))
            lines.append(f"{type} {plain} = {value}; {box} {boxed} = {'null' if p.chance(0.2) else plain};")
            lines.append(f"final {type} {constant} = ({type}) {p.word(_LITERALS)};")
            fields.append(f"{type} {field} = 5; static final {type} K{field} = ({type}) {p.word(_LITERALS)};")
            self.variables += [plain, plain, boxed, f"holder.{field}"]
            self.boxes.append(boxed)
            self.constants += [constant, f"{holder}.K{field}"]
        self.variables += ["ints[Log.seen(1)]", "bytes[ints[0] & 1]"]
        self.truths += ["yes", "maybe"]
        p.members.append(f"static class {holder} {{ {' '.join(fields)} }}")
        return [*lines, f"boolean yes = true; Boolean maybe = {p.word('true false false null')};"]


def expressions(p):
    made = Expressions(p)
    lines = made.declarations()
    for _ in range(8):
        text = (made.truth if p.chance(0.15) else made.number)(p.number(1, 3), p.chance(0.2))[0]
        use = p.pick("Log.kind({});", "Log.box({});", "var x = {}; Log.kind(x);", "long x = {}; Log.put(x);")
        lines.append(attempt(use.format(text), "NullPointerException | ArithmeticException", "Log.put(-7);"))
    p.scene([*lines, *(f"Log.box({name});" for name in p.random.sample(made.variables, 4))])


def arms(p):
    """The type of a conditional or a switch depends on its arms and on where it stands."""
    made = Expressions(p)
    lines = made.declarations()

    def arm(depth=1):
        if depth and p.chance(0.25):
            return f"({choice(0)})", _PRIMARY
        others = ("1", "'a'", "300", "2L", "Log.same(maybe == null ? null : 4)")
        if depth:
            return p.pick(*made.variables, *made.constants, *others * 3, *["null"] * 3), _PRIMARY
        # An inner choice with null has an intersection type, and javac 17 miscompiles one with a box.
        return p.pick(
            *(name for name in made.variables if name not in made.boxes), *made.constants, *others[:4]
        ), _PRIMARY

    def choice(depth):
        if p.chance(0.5):
            return made.switch(lambda: arm(depth))
        return f"{p.word('yes !yes true')} ? {arm(depth)[0]} : {arm(depth)[0]}"

    for _ in range(14):
        type = p.pick("Object", "Object", "var", "long", *BOXES, *BOXES.values())
        use = p.pick(
            f"{type} x = {{}}; Log.box(x);", "Log.box({});", "Log.kind({});", "Log.box((Object) ({}));"
        )
        lines.append(attempt(use.format(choice(1)), "NullPointerException", "Log.put(-7);"))
    p.scene(lines)


_PARAMETERS = """byte short char int long double Integer Long Character Number Object Object String
    CharSequence Serializable Comparable<?>
    @Base @Derived @Face int[] Object[] Cloneable List<?> Collection<?>"""
_ARGUMENTS = """(byte)1 (short)2 'c' 4 5L (Integer)6 (Long)7L (Character)'d' (Integer)null "text" null
    new~@Base() new~@Derived() (@Base)new~@Derived() (@Face)null new~int[1] new~ArrayList<Integer>()
    Log.<Object>same("s") Log.same(3) Log.seen(8) new~StringBuilder() (Object)9"""


def overloads(p):
    stem = p.name("O")

    def some(words, count):
        return [p.word(words).replace("@", stem).replace("~", " ") for _ in range(count)]

    p.members.append(f"interface {stem}Face {{}} static class {stem}Base {{}}")
    p.members.append(f"static class {stem}Derived extends {stem}Base implements {stem}Face {{}}")
    count = p.number(1, 2)
    for head in (f"class {stem}Top {{", f"class {stem} extends {stem}Top {{"):
        p.classes.append(head)
        for _ in range(6):
            formals = [
                f"{type} a{n}" for n, type in enumerate(some(_PARAMETERS.replace("@", "Main.@"), count))
            ]
            if p.chance(0.15):
                formals[-1] = f"{p.word('int long Integer')}... rest"
            access = p.pick("", "", "public", "private")
            p.classes.append(guess(f"{access} void f({', '.join(formals)}) {{ Log.put({p.number()}); }}"))
        p.classes.append("}")
    calls = (f"new {stem}().f({', '.join(some(_ARGUMENTS, count))});" for _ in range(14))
    p.scene([attempt(call, "NullPointerException", "Log.put(-7);") for call in calls])
