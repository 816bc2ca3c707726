"""The search finds its way through parsers, up to limits, and past the faults that it has already found."""

import shutil
import subprocess

import pytest

HEAD = (
    "#include <setjmp.h>\n#include <stdarg.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
)

#: Each has one fault, and a part of the client that the search must come up with.
FAULTY = {
    "keyword": (
        """int kind(const char *text) {
            if (strncmp(text, "begin ", 6) || strcmp(text + 6, "table")) return 0;
            return *(char *)malloc(1);
        }""",
        '"begin table"',
    ),
    "escape at the end": (
        """int length(const char *text) {
            int count = 0;
            if (*text++ != '"') return -1;
            for (; *text && *text != '"'; count++) text += *text == '\\\\' ? 2 : 1;
            return count;
        }""",
        '"\\"\\\\"',
    ),
    "a key that just fails to fit": (
        """int parse(const char *text) {
            char key[100];
            int length = 0;
            for (; *text && *text != '='; text++) {
                if (length == 100) return -1;
                key[length++] = *text;
            }
            key[length] = 0;
            return key[0];
        }""",
        "(100 bytes)",
    ),
    "nesting": (
        """int depth(const char *text) {
            char open[70];
            int top = 0;
            for (; *text; text++) {
                if (*text == '(') open[top++] = *text;
                else if (*text != ')' || !top--) return -1;
            }
            return top;
        }""",
        "(71 bytes)",
    ),
    "a buffer that ends too early": (
        """int code(const char *bytes, size_t size) {
            for (size_t at = 0; at < size; at++)
                if (bytes[at] == '%' && size - at >= 3) return bytes[at + 3];
            return 0;
        }""",
        '"%aa", 3',
    ),
    "a table of classes": (
        """static const char classes[256] = {['@'] = 7};
        int scan(const char *text) { return classes[(unsigned char)*text] == 7 ? text[2] : strlen(text); }""",
        '"@"',
    ),
    "a stream": (
        """int load(FILE *file) {
            char line[64], name[8];
            if (fgets(line, sizeof line, file) && !strncmp(line, "name=", 5)) strcpy(name, line + 5);
            return 0;
        }""",
        'reading "name=',
    ),
    "a file that cannot be opened": (
        """int first(void) {
            char *line = malloc(8);
            FILE *file = line ? fopen("settings", "r") : NULL;
            if (!file) return -1;
            fclose(file), free(line);
            return 0;
        }""",
        "`fopen` fails",
    ),
    "a jump": (
        """static jmp_buf failure;
        static void expect(const char *text) { if (*text == '!') longjmp(failure, 1); }
        int parse(const char *text) {
            char *volatile copy = strdup(text);
            if (!copy || setjmp(failure)) return -1;
            expect(copy), free(copy);
            return 0;
        }""",
        '"!"',
    ),
    "a table that grows twice": (
        """struct table { int *items, count, room; };
        struct table *make(void) { return calloc(1, sizeof(struct table)); }
        void add(struct table *t) {
            if (t->count == t->room) {
                int *items = malloc((t->room + 50) * sizeof *items);
                if (!items) return;
                if (t->room != 100) free(t->items);
                t->items = items, t->room += 50;
            }
            t->items[t->count++] = 0;
        }
        void drop(struct table *t) { free(t->items), free(t); }""",
        "100 more such calls",
    ),
    "further arguments": (
        """void report(const char *format, ...) {
            char *line = malloc(80);
            va_list list;
            va_start(list, format);
            if (line && vsnprintf(line, 80, format, list) > 0) free(line);
            va_end(list);
        }""",
        'report("")',
    ),
    "a file that redefines malloc": (
        """#undef malloc
        static void *(*allocate)(size_t) = malloc;
        #define malloc(size) forbidden
        void mark(const char *text) { char *copy = allocate(1); *copy = *text; free(copy); }""",
        "allocation 1 fails",
    ),
}


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_found_with_the_smallest_client_and_fails_natively(name, checked, tmp_path):
    text, client = FAULTY[name]
    result = checked(HEAD + text, engine="bounded", reproducer="out.c")
    assert result.verdict == "refuted"
    assert client in " ".join(note for finding in result.findings for note in finding.notes)
    if shutil.which("cc"):
        (tmp_path / "out.c").write_text(dict(result.artefacts)["out.c"])
        subprocess.run(["cc", "-w", "-fsanitize=address", "out.c"], cwd=tmp_path, check=True)
        run = subprocess.run(["./a.out"], cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
        assert b"Sanitizer" in run.stderr or b"Assertion" in run.stderr


def test_it_goes_on_after_a_leak_and_after_null_with_no_bytes(checked):
    result = checked(
        HEAD
        + """int parse(const char *text) {
            char first, *none = NULL, *lost = malloc(1);
            memcpy(&first, none, 0);
            lost = NULL;
            if (*text == 'x') lost = malloc(2), lost = NULL;
            return *text == 'y' ? text[2] : strlen(text);
        }""",
        engine="bounded",
    )
    assert sorted(finding.position.line - HEAD.count("\n") for finding in result.findings) == [3, 4, 5, 6]


def test_many_functions_that_meet_one_fault_have_one_finding(checked):
    wrappers = "".join(f"int call{n}(const char *text) {{ return skip(text) + {n}; }}\n" for n in range(12))
    result = checked(
        HEAD + "static int skip(const char *t) { return *t == '#' ? t[2] : strlen(t); }\n" + wrappers
    )
    [finding] = result.findings
    assert finding.notes[-1].endswith("and 5 more")
    assert {part.verdict for part in result.functions} == {"refuted"}


def test_a_long_trace_folds_all_but_the_steps_that_matter(checked):
    [finding] = checked(
        HEAD
        + """void churn(void) {
            int *cell = malloc(sizeof *cell), sum = 0;
            for (int n = 0; n < 30; n++) sum += n;
            *cell = sum, free(cell);
        }"""
    ).findings
    shown = [step.text for step in finding.trace if not step.is_folded]
    assert len(shown) < 8 < len(finding.trace)
    assert "the allocation fails" in shown


def test_a_format_of_the_client_fits_its_arguments(unproved):
    assert not unproved(
        HEAD
        + """void say(FILE *to, const char *format, ...) {
            va_list list;
            va_start(list, format);
            vfprintf(to, format, list);
            va_end(list);
        }
        int show(char *to, size_t size, const char *format, va_list list) {
            return vsnprintf(to, size, format, list);
        }"""
    )


def test_a_standard_stream_is_a_stream_too(unproved):
    assert unproved(
        HEAD + "int peek(FILE *file) { return file == stdin ? *(volatile int *)0 : fgetc(file); }"
    )


def test_an_output_of_no_stated_size_is_no_fault_for_certain(checked):
    result = checked(
        HEAD
        + """void work(char *error) {
            void *block = malloc(1);
            if (!block) strcpy(error, "there is no memory");
            free(block);
        }"""
    )
    assert [finding.id for finding in result.findings] == ["needs-precondition"]


def test_a_function_that_only_keeps_a_stream_is_proved(unproved):
    assert not unproved(HEAD + "int is_open(FILE *file) { return file != NULL; }")


@pytest.mark.parametrize(
    "text",
    [
        "void f(FILE *s) { char *b = malloc(64); if (b) setvbuf(s, b, _IOFBF, 64); free(b); }",
        "void f(void) { fclose(stdout); }",
        """void f(FILE *a, FILE *b) {
            if (a == b && a != stdin && a != stdout && a != stderr) fclose(a), fclose(b);
        }""",
        """struct s { char *p; int n; };
        int init(struct s *s) { s->n = 0; return (s->p = malloc(4)) != NULL; }
        void f(struct s *s) { if (s->n == 4) free(s->p); else s->p[s->n++] = 0; }
        void done(struct s *s) { free(s->p); }""",
    ],
)
def test_what_would_trip_a_later_call_is_not_proved(text, checked):
    assert {part.name: part.verdict for part in checked(HEAD + text).functions}["f"] != "proved"


def test_a_buffer_that_the_clients_stream_holds_is_no_leak(checked):
    text = "void f(FILE *s) { char *b = malloc(64); if (b && setvbuf(s, b, _IOFBF, 64)) free(b); }"
    assert not checked(HEAD + text).findings


def test_faults_of_two_kinds_at_one_line_are_two_findings(checked):
    result = checked(
        HEAD
        + """static void set(char *p, int i) { p[i] = 0; }
        void unchecked(void) { char *p = malloc(4); set(p, 0); free(p); }
        void beyond(void) { char a[4]; set(a, 4); }"""
    )
    assert len(result.findings) == 2


def test_the_gravest_consequence_of_a_broken_object_is_told(checked):
    result = checked(
        HEAD
        + """struct s { char *stack, *text; };
        void open(struct s *s) { s->stack = calloc(1, 1), s->text = calloc(1, 1); }
        int top(struct s *s) { return s->stack ? *s->stack : 0; }
        void reset(struct s *s) { free(s->stack); }
        void end(struct s *s) { free(s->stack), free(s->text); }"""
    )
    assert "invalid-free" in [finding.fault or finding.id for finding in result.findings]


def test_to_resume_with_a_smaller_output_is_no_fault_for_certain(checked):
    result = checked(
        HEAD
        + """struct parser { unsigned count; };
        void begin(struct parser *p) { p->count = 0; }
        int feed(struct parser *p, const char *text, int *depths, unsigned room) {
            for (; *text; text++) {
                if (*text == '[' && p->count < room) depths[p->count++] = 1;
                if (*text == ']' && p->count) return depths[p->count - 1];
            }
            return 0;
        }"""
    )
    assert [finding.id for finding in result.findings] == ["needs-precondition"]


def test_to_go_on_after_globals_were_not_begun_is_no_fault_for_certain(checked):
    result = checked(
        HEAD
        + """static int *table;
        static int size;
        int begin(void) { size = 4, table = calloc(4, sizeof *table); return table != NULL; }
        int first(void) { return size ? table[0] : 0; }"""
    )
    assert result.verdict == "unknown"


def test_a_proof_names_the_function_that_reaches_its_globals_through_a_cursor(checked):
    result = checked(
        HEAD
        + """struct node { struct node *next; };
        struct cursor { struct node *at; };
        static struct node *head;
        void push(void) { struct node *n = malloc(sizeof *n); if (n) n->next = head, head = n; }
        int has_two(void) { return head && head->next; }
        struct cursor *open(void) { struct cursor *c = malloc(sizeof *c); if (c) c->at = head; return c; }
        void shut(struct cursor *c) { free(c->at), free(c); }"""
    )
    [part] = [part for part in result.functions if part.name == "has_two"]
    assert part.verdict != "proved" or "shut" in part.relies_on
