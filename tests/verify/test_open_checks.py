import json
from pathlib import Path

import pytest

from heapwright import Options, check
from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.engines.sl.audit import Audit
from heapwright.frontends.c.reader import read
from heapwright.report import json_lines, text
from heapwright.result import Result
from heapwright.verify.checks import spared_by, with_functions
from heapwright.verify.provers import without_endless_recursion

PROGRAM = Path(__file__).with_name("open_checks.c")
LINES = PROGRAM.read_text().split("\n")


def audited(*macros, path=PROGRAM, summarises=False):
    """Without the search, which would go on for long where there is nothing to find."""
    program = read(str(path), Options(flags=tuple(f"-D{macro}" for macro in macros)))
    audit = Audit(Task(program, program.functions["main"], Options()))
    for precision in audit.precisions if summarises else []:
        precision.summarised = set(program.functions)
    audit.run(Budget(600), 30_000)
    return {
        part.name: part for part in with_functions(program, Result("", "unknown"), audit.doubts).functions
    }


def unproved(parts):
    return {name for name, part in parts.items() if part.verdict != "proved"}


@pytest.mark.parametrize("summarises", [False, True])
@pytest.mark.parametrize("macro", ["ASSEMBLY", "NO_BODY", "JUMP", "GRAPH", "TWO_FAULTS", "LEAK"])
def test_one_hard_function_costs_only_itself_and_its_callers(macro, summarises):
    assert unproved(audited(macro, summarises=summarises)) == {"hard", "main"}


@pytest.mark.parametrize("summarises", [False, True])
@pytest.mark.parametrize("macro", ["ASSEMBLY", "NO_BODY", "JUMP"])
def test_what_it_is_handed_is_no_longer_followed(macro, summarises):
    assert unproved(audited(macro, "SHARED", summarises=summarises)) == {"hard", "main", "parity", "drop"}


@pytest.mark.parametrize("macro", ["HIDDEN_CALL", "CALLBACK"])
def test_what_it_may_call_is_not_proved(macro):
    assert unproved(audited(macro)) == {"hard", "main", "mark"}


def test_after_an_alarm_the_check_is_taken_to_have_passed():
    hard = audited("TWO_FAULTS")["hard"]
    marked = [(number, line.split()[-2]) for number, line in enumerate(LINES, 1) if "; /* " in line]
    assert [(each.position.line, each.cause) for each in hard.open] == marked
    assert hard.checks > len(marked)


def test_a_structure_that_no_predicate_fits_is_blurred_alone(tmp_path):
    graph = PROGRAM.read_text().split("#elif defined GRAPH")[1].split("#elif")[0]
    path = tmp_path / "inline.c"
    path.write_text(PROGRAM.read_text().replace("    mark();\n", graph))
    parts = audited(path=path)
    assert unproved(parts) == {"main"}
    assert {each.cause for each in parts["main"].open} == {"untracked"}


@pytest.mark.parametrize(
    ("definitions", "steps"),
    [
        ("int *shared; static void use(void) { *shared = 1; }", "shared = &own; external(0); use();"),
        (
            "static void use(int *p) { *p = 1; }",
            "int *p = &own; external(&p); p = &own; external(0); use(p);",
        ),
        ("static void use(int **p) { **p = 1; }", "int *p = &own; *(int **)((long)&p ^ zero) = 0; use(&p);"),
        ("int n; static int a[2]; static void use(int i, int j) { a[i] = j; }", "use(n, number());"),
        ("static void *kept; static void use(void) { kept = 0; }", "kept = made(); use();"),
        ("static void use(void *p) {}", "use(made());"),
    ],
    ids=["external global", "kept pointer", "forged pointer", "order", "lost in a global", "lost argument"],
)
def test_code_that_is_not_followed_may_do_all_that_it_could(definitions, steps, tmp_path):
    path = tmp_path / "main.c"
    path.write_text(
        "void external(void *); int number(void); void *made(void); long __VERIFIER_nondet_long(void);\n"
        f"{definitions}\nint main(void) {{ int own; long zero = __VERIFIER_nondet_long(); {steps} }}\n"
    )
    assert "use" in unproved(audited(path=path))


def test_a_proved_program_lists_its_functions_in_json_and_not_in_text():
    result = check(PROGRAM)
    listed = json.loads(json_lines.render(result))["functions"]
    assert [each["name"] for each in listed] == ["push", "parity", "drop", "mark", "hard", "main"]
    assert all(each["verdict"] == "proved" and each["checks"] > 0 and each["open"] == [] for each in listed)
    assert listed[-1]["checks"] == sum(each["checks"] for each in listed[:4]) + 2  # its leaks, and `hard`
    assert "parity" not in text.render(result)


def test_a_refuted_program_blames_one_function_and_proves_others():
    result = check(PROGRAM, Options(flags=("-DLEAK",)))
    verdicts = {part.name: part.verdict for part in result.functions}
    assert (verdicts["hard"], verdicts["main"], verdicts["drop"]) == ("refuted", "unknown", "proved")


def test_the_text_shows_an_open_check_as_a_compiler_would():
    result = check(PROGRAM, Options(flags=("-DNO_BODY",), engine="sl"))
    lines = text.render(result).split("\n")
    assert lines[0] == f"{PROGRAM}:{LINES.index('    external(number);') + 1}:5: warning: " + (
        "`external` has no body [no-body]"
    )
    assert "--assume-externals" in lines[3]
    assert "  6 functions: 4 proved, 2 unknown" in lines


def test_an_engine_that_judges_no_single_check_proves_no_function():
    result = check(PROGRAM, Options(flags=("-DLEAK",), engine="bounded"))
    assert "proved" not in {part.verdict for part in result.functions}


PRELUDE = """#include <stdlib.h>
int __VERIFIER_nondet_int(void); void external(void *); void *made(void);
#define ANY __VERIFIER_nondet_int()
"""
USE = "static int pair[2], place; static void use(void) { pair[place] = 1; }\n"


def written(source, tmp_path):
    path = tmp_path / "main.c"
    path.write_text(PRELUDE + source)
    return path


FAULTY_PROGRAMS = {
    "a leak that two precisions lay at different functions": """
        static void *kept;
        static void clear(void) { kept = 0; }
        int main(void) { void *own = malloc(1); kept = own; clear(); }""",
    "a leak of a list that is blurred when a summary returns": """
        struct node { struct node *next; int *owner; };
        static int owner;
        static int hash(int *key, int n) { return n > 0 ? hash(key, n - 1) : (int)(long)key; }
        int main(void) {
            for (struct node *list = 0, *new; ANY ? 1 : (hash(&owner, ANY), 0); list = new) {
                if (!(new = malloc(sizeof *new))) abort();
                new->owner = &owner, new->next = list;
            }
        }""",
    "a fault in the summary of a model": """
        static int few[2];
        static int third(const void *a, const void *b) { return 0; }
        static int second(const void *a, const void *b) { qsort(few, 3, sizeof(int), third); exit(0); }
        static int first(const void *a, const void *b) { int v[2]; qsort(v, 2, sizeof *v, second); return 0; }
        int main(void) { int v[2]; qsort(v, 2, sizeof *v, first); }""",
}


@pytest.mark.parametrize("name", FAULTY_PROGRAMS)
def test_no_fault_is_left_without_an_open_check(name, tmp_path):
    assert "main" in unproved(audited(path=written(FAULTY_PROGRAMS[name], tmp_path)))


FAULTY_USES = {
    "after a pointer is copied byte by byte": USE
    + """static struct { int *target; char rest[1000]; } from, to;
        int main(void) {
            int size = ANY;
            if (size < 8 || size > sizeof to) return 0;
            from.target = &place;
            while (size--) ((char *)&to)[size] = ((char *)&from)[size];
            *to.target = 5;
            use();
        }""",
    "after a pointer into an element of argv": USE
    + "int main(int count, char **texts) { place = 5; volatile char c = ((char *)texts)[1 + !ANY]; use(); }",
    "of a _Bool that holds any byte": """
        static int pair[2]; static _Bool flag;
        static void use(void) { pair[flag] = 1; }
        int main(void) { external(&flag); use(); }""",
    "that loses a pointer in an array": """
        static void *table[100];
        static void use(int i) { table[i] = 0; }
        int main(void) { int i = ANY; if (i >= 0 && i < 100) table[i] = made(), use(i); }""",
    "that loses a pointer in a copy of unknown size": """
        void *memcpy(void *, const void *, size_t);
        static void *from[9], *to[9];
        static void use(void) { to[0] = 0; }
        int main(void) {
            int size = ANY;
            if (size < 8 || size > sizeof to) return 0;
            from[0] = made(), memcpy(to, from, size), from[0] = 0, use();
        }""",
    "that loses a pointer and has other checks": """
        static void *kept; static int pair[2], place;
        static void use(void) { pair[place] = 1; kept = 0; }
        int main(void) { kept = made(); use(); }""",
    "that runs a faulty handler of the exit": """
        static int pair[2], place = 5;
        static void handler(void) { pair[place] = 1; }
        void use(void) { exit(0); }
        int main(void) { atexit(handler); use(); }""",
    "after a write through a constant pointer": USE
    + "int *const handle = &place; int main(void) { *handle = 0; external(0); use(); }",
    "after a write through a pointer that no run names": USE
    + "int *handle = &place; int main(void) { external(0); use(); }",
    "after a write through a chain that no run names": USE
    + "static int *inner = &place; int **const handle = &inner; int main(void) { external(0); use(); }",
    "after a call through a table that no run names": USE
    + """static void set(int i) { place = i; } void (*const table[])(int) = {set};
        int main(void) { external(0); use(); }""",
    "in a constant table": """
        static void use(int *p) { *p = 1; } void (*const table[])(int *) = {use};
        int main(void) { int own; table[0](&own); external(0); }""",
    "in a table that no run names": """
        static void use(int *p) { *p = 1; } void (*table[])(int *) = {use};
        int main(void) { int own; use(&own); external(0); }""",
    "that loses a pointer in an integer": """
        static long kept; static void use(void) { kept = 0; }
        int main(void) { kept = (long)made(); use(); }""",
    "that loses a tagged pointer in an argument": """
        static void use(unsigned long tagged) {}
        int main(void) { use((unsigned long)made() | 1); }""",
    "that loses an integer whose block was handed on": """
        static long kept; static void use(void) { kept = 0; }
        int main(void) { kept = (long)malloc(4); external((void *)kept); use(); }""",
    "that frees an integer that holds a pointer": """
        static void use(long *box) { free(box); }
        int main(void) { long *box = calloc(1, sizeof *box); if (box) *box = (long)made(), use(box); }""",
    "that overwrites a pointer in a union": """
        static union { void *pointer; int number; } kept; static void use(void) { kept.number = 0; }
        int main(void) { kept.pointer = made(); use(); }""",
    "that loses a pointer that was read from a union": """
        static union { void *pointer; long number; } both; static long kept;
        static void use(void) { kept = 0; }
        int main(void) { both.pointer = made(); kept = both.number; both.pointer = 0; use(); }""",
}


@pytest.mark.parametrize("name", FAULTY_USES)
def test_a_faulty_function_is_not_proved(name, tmp_path):
    assert "use" in unproved(audited(path=written(FAULTY_USES[name], tmp_path)))


@pytest.mark.parametrize("number", ["ANY", "(long)made() & 7", "(char *)made() - (char *)made()"])
def test_an_integer_that_holds_no_address_loses_nothing(number, tmp_path):
    source = f"""static long kept; static void use(void) {{ kept = 0; }}
        int main(void) {{ external(0); kept = {number}; use(); }}"""
    assert unproved(audited(path=written(source, tmp_path))) == {"main"}


def test_a_constant_that_points_elsewhere_costs_nothing(tmp_path):
    source = f"{USE}static int other; int *const handle = &other; int main(void) {{ external(0); use(); }}"
    assert unproved(audited(path=written(source, tmp_path))) == {"main"}


@pytest.mark.parametrize(
    ("held", "step"), [("0", "external(*link)"), ("handler", "look(*link)")], ids=["write", "function"]
)
def test_an_assumed_external_reaches_what_a_summary_leaves_to_its_caller(held, step, tmp_path):
    source = f"""void look(const void *); struct cell {{ int place; void *other; struct cell *before; }};
        static void handler(void) {{ abort(); }}
        static void descend(void **link, int n) {{ if (n > 0) descend(link, n - 1); else {step}; }}
        static void use(struct cell *cell) {{ int pair[2]; pair[cell->place] = 1; }}
        int main(void) {{
            struct cell *first = calloc(1, sizeof *first), *second = calloc(1, sizeof *second);
            if (!first || !second) abort();
            first->other = {held}, second->before = first;
            descend((void **)&second->before, ANY), use(first), free(first), free(second);
        }}"""
    assert check(written(source, tmp_path), Options(engine="sl", assume_externals=True)).verdict != "proved"


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("external(0);", {"names no function"}),
        ('__asm__("call elsewhere");', {"names no function"}),
        ("((void (*)(void))(long)ANY)();", {"names no function"}),
        ('external(stdout); puts("");', {"names no function", "closes"}),
        ('external(0); puts(""); fclose(stdout);', {"names no function"}),
        ('int own = *(int *)(long)ANY; puts("");', set()),
    ],
)
def test_what_code_outside_is_taken_not_to_do_is_listed(steps, expected, tmp_path):
    source = (
        f"#include <stdio.h>\n{USE}static void hard(void) {{ {steps} }} int main(void) {{ use(), hard(); }}"
    )
    listed = " ".join(check(written(source, tmp_path), Options(engine="sl")).assumptions)
    assert {part for part in ("names no function", "closes") if part in listed} == expected


def test_what_an_endless_recursion_calls_is_not_proved(tmp_path):
    source = """static void use(int *p) { *p = 1; }
        static void again(int *p) { use(p); again(p); }
        static void apart(int *p) { *p = 1; }
        int main(void) { int own; apart(&own); if (ANY) again(0); }"""
    program = read(str(written(source, tmp_path)), Options())
    audit = Audit(without_endless_recursion(Task(program, program.functions["main"], Options())))
    audit.run(Budget(600), 30_000)
    parts = with_functions(program, Result("", "unknown"), audit.doubts).functions
    assert {part.name for part in parts if part.verdict == "proved"} == {"apart"}


@pytest.mark.parametrize(("access", "is_assumed"), [("*forged = 5", True), ("own = *forged", False)])
def test_a_write_through_a_number_is_an_assumption(access, is_assumed, tmp_path):
    source = f"{USE}int main(void) {{ int own, *forged = (int *)(long)ANY; {access}; use(); }}"
    result = check(written(source, tmp_path), Options(engine="sl"))
    assert any("guessed" in assumption for assumption in result.assumptions) == is_assumed


def test_a_fault_spares_all_but_its_function_and_the_callers_of_that():
    options = Options(flags=("-DLEAK",), engine="bounded")
    spared = spared_by(read(str(PROGRAM), options), check(PROGRAM, options))
    assert spared == {"push", "parity", "drop", "mark"}


@pytest.mark.parametrize(("wanted", "is_refined"), [(None, True), ({"use"}, False)])
def test_an_audit_ends_once_the_wanted_functions_are_proved(wanted, is_refined, tmp_path, monkeypatch):
    program = read(str(written(f"{USE}int main(void) {{ use(); pair[ANY] = 1; }}", tmp_path)), Options())
    audit, passes = Audit(Task(program, program.functions["main"], Options())), []
    monkeypatch.setattr(audit, "attempt", lambda *given: passes.append(given) or Audit.attempt(audit, *given))
    audit.wanted = wanted
    audit.run(Budget(600), 30_000)
    assert {name for name, _ in audit.doubts} == {"main"}
    assert (len(passes) > 1) == is_refined
