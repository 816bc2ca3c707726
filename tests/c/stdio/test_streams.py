"""Arguments, the environment, streams and formats, on programs of one line."""

import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from heapwright import Options, check
from heapwright.forms.commands import Branch, Intrinsic
from heapwright.frontends.c.reader import read

HERE = Path(__file__).parent
needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


def cases(file):
    rows = [line.split(": ", 1) for line in (HERE / file).read_text().splitlines() if line[0] != "#"]
    return [pytest.param(name, body, id=name.split()[0]) for name, body in rows]


def program(folder, body):
    path = folder / "program.c"
    path.write_text(f'#include "{HERE}/prelude.h"\nint main(int argc, char **argv) {{\n{body}\n}}\n')
    return path


def native_run(result, folder):
    (folder / "out.c").write_text(dict(result.artefacts)["out.c"])
    subprocess.run(["cc", "-w", "-fsanitize=address", "out.c"], cwd=folder, check=True)
    quiet = {"PATH": "/usr/bin:/bin", "HOME": "/", "ASAN_OPTIONS": "symbolize=0"}
    return subprocess.run(
        ["./a.out"], cwd=folder, capture_output=True, text=True, errors="replace", env=quiet
    )


def assert_fails(result, folder):
    assert result.verdict == "refuted", result
    run = native_run(result, folder)
    assert run.returncode != 0
    assert re.search("Sanitizer|Assertion|runtime error", run.stderr), run.stderr


@pytest.mark.parametrize(("name", "body"), cases("proved.txt"))
def test_correct_uses_are_proved(name, body, tmp_path):
    result = check(program(tmp_path, body), Options(engine=name.partition(" by ")[2] or "auto", timeout=20))
    assert result.verdict == "proved", (result.reason, result.findings)


@needs_compiler
@pytest.mark.parametrize(("name", "body"), cases("refuted.txt"))
def test_faults_are_told_and_reproduced(name, body, tmp_path):
    result = check(program(tmp_path, body), Options(reproducer="out.c", timeout=20))
    assert result.verdict == "refuted", result.reason
    assert body.split("// ")[1] in " ".join((result.findings[0].message, *result.findings[0].notes))
    if name == "warning_after_close":  # The complaint has no stream left to go to.
        assert native_run(result, tmp_path).returncode == -signal.SIGABRT
    elif name != "dead_buffer":  # Only the C library touches it, where no sanitizer looks.
        assert_fails(result, tmp_path)


@pytest.mark.parametrize(
    "body",
    [
        'FILE *f = fopen("x", "r"); if (!f) return 1; int c = getc(f); rewind(f); assert(getc(f) == c);',
        'FILE *f = fopen("x", "r"), *g = fopen("x", "r"); if (f && g && getc(f) == 1) assert(getc(g) != 2);',
        "FILE *f = tmpfile(); if (f) fputc(1, f), rewind(f), assert(getc(f) != 2);",
        "return stdout->_flags ? 0 : *(int *)0;",
    ],
)
def test_no_fault_rests_on_what_a_file_would_not_give(body, tmp_path):
    assert check(program(tmp_path, body), Options(engine="bounded", timeout=20)).verdict == "unknown"


@pytest.mark.parametrize(
    "body",
    [
        "int a = getchar(), b = getchar(); assert(a != EOF || b == EOF);",
        "ungetc(1, stdin); assert(ungetc(2, stdin) == 2);",
        "assert(!setvbuf(stdout, NULL, _IOLBF, 0));",
        "assert(strerror(1) != strerror(1));",
        'perror("a"); assert(!ferror(stderr));',
        'errno = 0; warnx("a"); assert(!errno);',
        'long n; errno = 0; if (scanf("%ld", &n) == 1 && !ferror(stdin)) assert(!errno);',
        'int n; errno = 0; sscanf("99999999999999999999", "%d", &n); assert(!errno);',
        "if (!fseek(stdin, 1L << 30, SEEK_SET)) assert(ftell(stdin) < 1L << 30);",
        'static char e[] = "A=b"; if (!putenv(e)) e[0] = 66, puts(getenv("A"));',
        'if (rand()) { char e[] = "A=b"; putenv(e); } char *v = getenv(argv[0]); if (v) puts(v);',
        'char b[4], *p = strdup("a"); if (p) both(drop(p), snprintf(b, 4, "%s", p));',
        'int n = -1; sscanf(argv[0], "ab%n", &n); assert(n >= 0);',
        'char *a = argv[argc - 1]; size_t n = strlen(argv[0]); strtok(a, ","); assert(n == strlen(argv[0]));',
        "if (strlen(argv[0]) > 2) argv[0][1] = 0, assert(argv[0][1]);",
        "argv[0][strlen(argv[0])] = 1; puts(argv[0]);",
        "if (argc > 2 && argc < 8) puts(*(char **)((char *)argv + argc));",
    ],
)
@pytest.mark.parametrize("engine", ["sl", "auto"])
def test_what_may_fail_is_not_proved(body, engine, tmp_path):
    result = check(program(tmp_path, body), Options(engine=engine, timeout=20))
    assert result.verdict in ("refuted", "unknown")
    assert not result.internal_error


@pytest.mark.parametrize("flags", [("-D_FILE_OFFSET_BITS=64",), ("-O2", "-D_FORTIFY_SOURCE=2")], ids=str)
def test_the_names_that_glibc_gives_in_other_builds_have_models(flags, tmp_path):
    body = """struct stat s; char b[9]; FILE *f = fopen("x", "r");
        if (f && !stat("x", &s) && !fseeko(f, 0, SEEK_SET) && fgets(b, 9, f)) fread(b, 1, 9, f);
        if (read(0, b, 9) > 0 && getcwd(b, 9)) printf("%s", b), snprintf(b, 9, "%d", argc), strcpy(b, "a");"""
    result = check(program(tmp_path, body), Options(flags=flags))
    assert result.verdict == "proved", result.reason


def test_scanf_needs_a_pointer_to_the_type_that_it_stores(tmp_path):
    result = check(program(tmp_path, 'double x; scanf("%f", &x);'))
    assert "passes a pointer to `double` for `%f`" in result.findings[0].message


def test_plain_output_needs_no_model_and_no_case_split(tmp_path):
    body = (
        'printf("%d %s\\n", 1, "a"); puts("b"); fprintf(stderr, "%5.1f", 2.0); putchar(10); fflush(stdout);'
    )
    functions = read(str(program(tmp_path, body)), Options()).functions
    assert list(functions) == ["main"]
    assert not any(isinstance(command, Branch | Intrinsic) for command in functions["main"].code)


@needs_compiler
def test_a_reproducer_leaves_the_users_files_alone(tmp_path):
    (tmp_path / "kept").write_text("mine")
    body = 'FILE *f = fopen("kept", "w"); if (f && !fclose(f) && !remove("kept")) assert(system("rm kept"));'
    assert_fails(check(program(tmp_path, body), Options(reproducer="out.c")), tmp_path)
    assert (tmp_path / "kept").read_text() == "mine"


@needs_compiler
def test_a_reproducer_links_though_unused_code_names_what_nothing_defines(tmp_path):
    path = tmp_path / "a.c"
    path.write_text(
        "#include <math.h>\nextern int absent; int missing(void);\n"
        "double unused(double x) { return missing() + absent + cos(x); }\n"
        "int main(void) { int a[1], i = 1; return a[i]; }\n"
    )
    assert_fails(check(path, Options(reproducer="out.c")), tmp_path)


@needs_compiler
def test_a_reproducer_keeps_files_apart_and_gives_each_its_flags(tmp_path):
    common = "#include <stdio.h>\nstruct s {{ {0} n; }};\n"
    common += "static int count = {1};\nstatic int get(void) {{ return count; }}\n"
    (tmp_path / "include").mkdir()
    (tmp_path / "include/other.h").write_text("int other(void);\n")
    main, other = tmp_path / "main.c", tmp_path / "other.c"
    main.write_text(
        common.format("int", 1) + "#include <other.h>\n"
        "int main(int argc, char **argv) { int a[3]; return argc == 2 ? a[get() + other()] : 0; }\n"
    )
    other.write_text(
        common.format("long", "TWO") + "int other(void) { return getchar() == 'x' ? get() : 0; }\n"
    )
    options = Options(
        reproducer="out.c",
        flags=("-I", str(tmp_path / "include")),
        link=(str(main), str(other)),
        link_flags=((str(other), ("-DTWO=2",)),),
    )
    assert_fails(check(main, options), tmp_path)


@needs_compiler
@pytest.mark.parametrize(
    "text",
    [
        "static void reach_error(void) {}\nint main(void) { reach_error(); }",
        "int __VERIFIER_nondet_int(void);\nint main(void) { return 1 << __VERIFIER_nondet_int(); }",
        "#include <stdio.h>\n"
        'int main(void) { int n; if (scanf("%d", &n) == 1 && n < 0) { int a[n]; a[0] = 0; } }',
    ],
)
def test_a_reproducer_adds_the_checks_that_its_fault_needs(text, tmp_path):
    (tmp_path / "a.c").write_text(text)
    assert_fails(check(tmp_path / "a.c", Options(reproducer="out.c")), tmp_path)
