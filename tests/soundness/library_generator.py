"""Random small C libraries, each with a native client that is written from what the templates know.

A template in `library_templates/` has a container's fields, how it is set up and torn down, and its
operations. Lines that start with `--` say how a legitimate client uses an operation. `<: a :: b :>` offers
two correct spellings, and `<% right %% wrong %>` marks a possible slip. The seed chooses the operations, the
elements, how an object begins and ends, all names, and in half of the libraries one slip.

Half of the slips happen only for an input that a search does not guess, so that the proof must see them.
"""

import re
from pathlib import Path
from random import Random
from typing import NamedTuple

TEMPLATES = sorted(Path(__file__).with_name("library_templates").glob("*.txt"))
_STYLE, _SLIP = re.compile(r"<:(.*?):>", re.S), re.compile(r"<%(.*?)%>", re.S)
_DEFINED = re.compile(r"^(?!static)\w[^(\n]*?(\w+)\(", re.M)
_RESERVED = """break calloc char const continue define else for free if include int malloc memcmp memcpy
    memmove NULL realloc return size_t sizeof static stdlib strcmp strcpy string strlen struct unsigned void
    while h __VERIFIER_nondet_int"""

_PLAIN = {"KEEP(x)": "(x)", "LOST(x)": "0", "DROP(x)": "(void)0", "SAME(x, y)": "((x) == (y))"}
#: The library's macros, and then the client's.
ELEMENTS = {
    "number": (
        {"GIVEN": "int", "STORED": "int", "LESS(x, y)": "((x) < (y))", **_PLAIN},
        {"VALUE": "(pick(24) - 4)", "USE(x)": "(void)(x)", "DIGEST(x)": "(x)"},
    ),
    "payload": (
        {"GIVEN": "void *", "STORED": "void *", "LESS(x, y)": "((size_t)(x) < (size_t)(y))", **_PLAIN},
        {
            "VALUE": "(void *)(payloads + pick(24))",
            "USE(x)": "(void)(x)",
            "DIGEST(x)": "((char *)(x) - payloads)",
        },
    ),
    "string": (
        {"GIVEN": "const char *", "STORED": "char *", "KEEP(x)": "copy_of(x)", "LOST(x)": "(!(x))"}
        | {"DROP(x)": "free(x)", "SAME(x, y)": "(!strcmp(x, y))", "LESS(x, y)": "(strcmp(x, y) < 0)"},
        {"VALUE": "some_text()", "USE(x)": "length_of(x)", "DIGEST(x)": "length_of(x)"},
    ),
}
_COPY = """static char *copy_of(const char *text) {
    char *copy = malloc(strlen(text) + 1);
    return copy ? strcpy(copy, text) : NULL;
}"""
_RARE = """int __VERIFIER_nondet_int(void);
static int rare(void) {
    int input = __VERIFIER_nondet_int();
    return input / 1000 == 77 && input % 1000 == 613;
}"""


class Life(NamedTuple):
    """How an object begins and ends, in the library and in the client."""

    begin: str
    fail: str
    end: str
    client_begin: str
    client_end: str


_ALLOCATE = "    struct box *self = malloc(sizeof *self);\n"
_FREE = "void finish(SELF) {\n<: ::    if (!self) return;\n:>TEARDOWN\n    <% free(self); %% %>\n}"
_IN_PLACE = Life(
    "int begin(SELF, PARAMETERS) {\nSETUP\n    return 0;\n}",
    "return -1",
    "void finish(SELF) {\nTEARDOWN\n}",
    "object[k] = memset(&storage[k], 0xbe, sizeof storage[k]); live[k] = !begin(OBJECT, ARGUMENTS);",
    "finish(OBJECT); remember(&storage[k], sizeof storage[k]); memset(&storage[k], 0, sizeof storage[k]);",
)
LIVES = {
    "returned": Life(
        f"struct box *begin(PARAMETERS) {{\n{_ALLOCATE}    <% if (!self) return NULL; %% %>\n"
        "SETUP\n    return self;\n}",
        "{ free(self); return NULL; }",
        _FREE,
        "live[k] = (object[k] = begin(ARGUMENTS)) != NULL;",
        "finish(OBJECT); remember(&object[k], sizeof object[k]);",
    ),
    "output": Life(
        f"int begin(struct box **out, PARAMETERS) {{\n{_ALLOCATE}    if (!self) return 2;\n"
        "SETUP\n    *out = self;\n    return 0;\n}",
        "{ free(self); return 2; }",
        _FREE,
        "live[k] = !begin(&object[k], ARGUMENTS);",
        "finish(OBJECT); remember(&object[k], sizeof object[k]);",
    ),
    "in place": _IN_PLACE,
    "global": _IN_PLACE._replace(
        client_begin="live[k] = !begin(ARGUMENTS);", client_end="finish(); remember(&state, sizeof state);"
    ),
}


class Section(NamedTuple):
    flags: list[str]
    text: str
    use: str


class Library(NamedTuple):
    text: str
    client: str  #: it defines `OBJECTS`, `client_begin`, `client_act` and `client_end`
    functions: list[str]
    culprit: str  #: the function with the slip, if there is one
    description: str


def _sections(template: Path) -> dict[str, list[Section]]:
    found: dict[str, list[Section]] = {}
    for part in re.split(r"^== ", template.read_text(), flags=re.M)[1:]:
        heading, *lines = part.splitlines()
        kind, *flags = heading.split()
        text = "\n".join(line for line in lines if not line.startswith("-- "))
        use = " ".join(line[3:] for line in lines if line.startswith("-- "))
        found.setdefault(kind, []).append(Section(flags, text, use))
    return found


def _macros(definitions: dict[str, str]) -> str:
    return "".join(f"#define {name} {body}\n" for name, body in definitions.items())


class _Generator:
    def __init__(self, seed: int) -> None:
        random = self._random = Random(seed)
        self._template = random.choice(TEMPLATES)
        self._sections = _sections(self._template)
        self._element = random.choice(self._one("elements").text.split() or list(ELEMENTS))
        self._life = random.choice(["returned", *LIVES])
        self._operations = [each for each in self._sections["operation"] if self._is_wanted(each.flags)]

    def _one(self, kind: str) -> Section:
        return self._sections.get(kind, [Section([], "", "")])[0]

    def _is_wanted(self, flags: list[str]) -> bool:
        if ("pair" in flags and self._life == "global") or ("plain" in flags and self._element == "string"):
            return False
        return "always" in flags or self._random.random() < 0.5

    def _shuffled(self, items: list[str]) -> list[str]:
        return self._random.sample(items, len(items))

    def library(self) -> Library:
        random, life = self._random, LIVES[self._life]
        begin = life.begin.replace("SETUP", self._one("setup").text).replace("FAIL;", f"{life.fail};")
        end = life.end.replace("TEARDOWN", self._one("teardown").text)
        body = "\n\n".join(self._shuffled([begin, end, *(each.text for each in self._operations)]))
        body = self._filled(_STYLE.sub(lambda style: random.choice(style[1].split("::")), body))
        body, culprit, slip = self._with_slip(body, random.random() < 0.5)
        text = f"{self._preamble('rare()' in body)}\n\n{body}\n"
        words = set(re.findall(r"(?<![\w\\'])[A-Za-z_]\w*", text)) - set(_RESERVED.split())
        words = sorted(word for word in words if not word.isupper())
        numbers = random.sample(range(100, 1000), len(words))
        names = {word: f"{random.choice('bdfgjmpqsvwz')}{n}" for word, n in zip(words, numbers, strict=True)}

        def renamed(source: str) -> str:
            return re.sub(r"""'[^']*'|"[^"]*"|\w+""", lambda word: names.get(word[0], word[0]), source)

        functions = [names[name] for name in _DEFINED.findall(body)]
        description = f"{self._template.stem} of {self._element}s, {self._life}{slip}"
        return Library(renamed(text), renamed(self._client()), functions, renamed(culprit), description)

    def _filled(self, text: str) -> str:
        """With the object, and the parameters of its beginning."""
        is_global, parameters = self._life == "global", self._one("parameters")
        text = text.replace("PARAMETERS", parameters.text).replace("ARGUMENTS", parameters.use)
        if is_global:
            text = re.sub(r"\b(SELF|OBJECT)\b(, )?", "", text).replace("self->", "state.")
        text = text.replace("SELF", "struct box *self").replace(", )", ")")
        return re.sub(r"^(\w[^(\n]*)\(\) \{", r"\1(void) {", text, flags=re.M)

    def _preamble(self, has_rare: bool) -> str:
        def fields(text: str) -> str:
            return " ".join(self._shuffled(re.findall(r"\S[^;]*;", text)))

        macros = ELEMENTS[self._element][0] | {"COUNT": self._random.choice(("int", "unsigned", "size_t"))}
        parts = [
            f"#include <stdlib.h>\n#include <string.h>\n{_macros(macros)}",
            re.sub(r"FIELDS\((.*;)\)", lambda found: fields(found[1]), self._one("declarations").text),
            f"struct box {{ {fields(self._one('fields').text)} }};",
            "static struct box state;" if self._life == "global" else "",
            _COPY if self._element == "string" else "",
            _RARE if has_rare else "",
        ]
        return "\n".join(filter(None, parts))

    def _matters(self, right: str, wrong: str) -> bool:
        """A slip in the release of elements is none if the library does not own them."""
        is_about_elements = ("DROP" in right) != ("DROP" in wrong)
        return self._element == "string" or not is_about_elements

    def _with_slip(self, body: str, has_slip: bool) -> tuple[str, str, str]:
        """The text, the function with the slip, and words on it."""
        options = [(mark, *map(str.strip, mark[1].split("%%"))) for mark in _SLIP.finditer(body)]
        slips = [
            (mark, right, w) for mark, right, *wrongs in options for w in wrongs if self._matters(right, w)
        ]
        culprit = words = ""
        if has_slip:
            mark, right, wrong = self._random.choice(slips)
            culprit = _DEFINED.findall(body[: mark.start()])[-1]
            words, text = f", with `{wrong}` for `{right}` in {culprit}", wrong
            if self._random.random() < 0.5 and not right.startswith("<"):
                is_statement = (right or wrong).endswith((";", "}"))
                form = (
                    "{{ if (rare()) {{ {} }} else {{ {} }} }}" if is_statement else "(rare() ? ({}) : ({}))"
                )
                words, text = f"{words}, rarely", form.format(wrong, right)
            body = body[: mark.start()] + text + body[mark.end() :]
        return _SLIP.sub(lambda mark: mark[1].split("%%")[0].strip(), body), culprit, words

    def _client(self) -> str:
        life, uses = LIVES[self._life], []
        for each in self._operations:
            use = f"if (!live[!k]) break; {each.use}" if "pair" in each.flags else each.use
            uses += [use] * (4 if each is self._operations[0] else 1)  # The first one adds an element.
        cases = "".join(f"    case {number}: {{ {use} break; }}\n" for number, use in enumerate(uses))
        macros = {"OBJECTS": "1" if self._life == "global" else "2", "INDEX": "(pick(12) - 1)"}
        return _macros(ELEMENTS[self._element][1] | macros) + self._filled(
            "static struct box storage[2], *object[2];\n"
            "static int client_test(GIVEN given) { return DIGEST(given) % 3 != 0; }\n"
            "static unsigned client_hash(GIVEN given) { return DIGEST(given); }\n"
            "static void client_visit(GIVEN given, void *context) { USE(given); }\n"
            f"static void client_begin(int k) {{ {life.client_begin} }}\n"
            f"static void client_end(int k) {{ {life.client_end} }}\n"
            f"static void client_act(int k) {{\n    switch (pick({len(uses)})) {{\n{cases}    }}\n}}\n"
        ).replace("OBJECT", "object[k]").replace("OTHER", "object[!k]")


def library(seed: int) -> Library:
    return _Generator(seed).library()
