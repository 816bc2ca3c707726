import json
import os
import pickle
import random
import shutil
from pathlib import Path

import pytest

from heapwright.options import Options
from heapwright.project import compile_commands, settings
from heapwright.project.cache import Cache
from heapwright.project.inputs import jobs_for
from heapwright.project.running import Project
from heapwright.result import Rejected

CLIENT = (
    '#include <assert.h>\n#include "limit.h"\nint get(void);\nint main(void) { assert(get() < LIMIT); }\n'
)
FLAGS = ("-Ifirst", "-Isecond")


@pytest.fixture
def project(shell):
    shell.write("p/client.c", CLIENT)
    shell.write("p/get.c", "int get(void) { return 1; }\n")
    shell.write("p/alone.c", "int main(void) { return 0; }\n")
    shell.write("second/limit.h", "#ifndef LIMIT\n#define LIMIT 2\n#endif\n")
    (shell.folder / "first").mkdir()
    return shell


def checked(shell, *arguments, **more):
    """The verdicts that did not come from the cache."""
    results = shell.results("p", *arguments, **more)
    return {file[2:]: result["verdict"] for file, result in results.items() if "cached" not in result}


def test_an_unchanged_project_comes_from_the_cache(project):
    first = project.results("p", *FLAGS)
    os.utime(project.folder / "p/client.c")
    assert project.results("p", *FLAGS, "--jobs", "1") == {f: r | {"cached": True} for f, r in first.items()}
    assert first["p/client.c"]["verdict"] == "proved"
    assert len(checked(project, *FLAGS, "--no-cache")) == 3


@pytest.mark.parametrize(
    ("file", "text", "verdict", "also"),
    [
        ("second/limit.h", "#define LIMIT 1\n", "refuted", set()),
        ("first/limit.h", "#define LIMIT 1\n", "refuted", set()),
        ("p/limit.h", "#define LIMIT 1\n", "refuted", set()),
        ("first/assert.h", "#error hidden\n", "rejected", set()),
        ("p/get.c", "int get(void) { return 2; }\n", "refuted", {"get.c"}),
        ("p/get.c", "int get(void) { return }\n", "unknown", {"get.c"}),
        ("p/again.c", "#define F(x) int g##x(void) { return 1; }\nF(et)\n", None, {"again.c"}),
        ("p/again.c", "int get(void) { return 1; }\n", "unknown", {"again.c"}),
    ],
)
def test_a_change_is_seen_and_costs_only_what_it_affects(project, file, text, verdict, also):
    checked(project, *FLAGS)
    project.write(file, text)
    again = checked(project, *FLAGS)
    assert set(again) == {"client.c", *also}
    assert again["client.c"] == (verdict or checked(project, *FLAGS, "--no-cache")["client.c"])


def test_an_unrelated_new_file_costs_only_itself(project):
    checked(project, *FLAGS)
    project.write("p/other.c", "int other(void) { return 0; }\n")
    assert set(checked(project, *FLAGS)) == {"other.c"}


def test_flags_options_and_the_environment_count(project):
    checked(project, *FLAGS)
    assert checked(project, *FLAGS, "-DLIMIT=1")["client.c"] == "refuted"
    assert len(checked(project, *FLAGS, "--check-overflow")) == 3
    project.write("third/assert.h", "#error hidden\n")
    assert checked(project, *FLAGS, env={"CPATH": "third"})["client.c"] == "rejected"


def test_a_header_that_is_only_probed_or_forced_counts(project):
    project.write("p/alone.c", '#if __has_include("new.h") || FORCED\n#error\n#endif\nint main(void) {}\n')
    project.write("forced.h", "")
    flags = (*FLAGS, "--", "-include", "forced.h")
    assert checked(project, *flags)["alone.c"] == "proved"
    project.write("forced.h", "#define FORCED 1\n")
    assert checked(project, *flags)["alone.c"] == "rejected"
    project.write("forced.h", "")
    assert project.verdicts("p", *flags)["p/alone.c"] == "proved"
    project.write("first/new.h", "")
    assert checked(project, *flags)["alone.c"] == "rejected"


def test_imports_of_other_languages_count(shell):
    shell.write("p/a.vpr", 'import "../one.vpr"\nmethod m() { assert one() == 1 }\n')
    shell.write("one.vpr", "function one(): Int { 1 }\n")
    shutil.copytree(shell.examples / "gps" / "philosophers.gps", shell.folder / "p/g.gps")
    assert checked(shell)["a.vpr"] == "proved" and not checked(shell)
    shell.write("one.vpr", "function one(): Int { 2 }\n")
    assert checked(shell) == {"a.vpr": "failed"}
    (shell.folder / "p/g.gps/release.gpr").unlink()
    assert set(checked(shell)) == {"g.gps"}


def test_a_damaged_cache_is_a_miss(project):
    first = checked(project, *FLAGS)
    entries = sorted(Path(os.environ["XDG_CACHE_HOME"]).glob("heapwright/*/" + "?" * 64))
    assert len(entries) == 6
    for number, path in enumerate(entries):
        content = path.read_bytes()
        path.write_bytes([b"", content[:-9], content[:-2] + b"x."][number % 3])
    assert checked(project, *FLAGS) == first and not checked(project, *FLAGS)
    assert checked(project, *FLAGS, "--cache-dir", "safe.c") == first


def test_an_entry_of_another_version_or_with_code_is_a_miss(tmp_path):
    Cache(str(tmp_path), "1").put("slot", ("stamp", 1))
    assert Cache(str(tmp_path), "1").get("slot") == ("stamp", 1)
    assert Cache(str(tmp_path), "2").get("slot") is None
    Cache(str(tmp_path), "1").put("slot", pickle.loads)
    assert Cache(str(tmp_path), "1").get("slot") is None


def test_a_list_of_files_has_a_cache_only_on_request(shell):
    shell.run("check", "safe.c", "twice.c")
    assert not os.listdir(os.environ["XDG_CACHE_HOME"])
    shell.run("check", "safe.c", "--cache")
    assert "cached" not in shell.results("safe.c")["safe.c"]
    assert "cached" in shell.results("safe.c", "--cache")["safe.c"]


def test_a_job_is_linked_with_just_what_it_reaches(shell, monkeypatch):
    monkeypatch.chdir(shell.folder)
    shell.write("p/main.c", "int a(void); int main(void) { int c = 0; return a() + c; }")
    shell.write(
        "p/a.c", "extern int b; int c(void); int a(void) { return b; } int other(void) { return c(); }"
    )
    shell.write("p/b.c", "int b;")
    shell.write("p/c.c", "int c(void) { return 0; }")
    links = {
        plan.job.path: tuple(path for path in plan.job.options.link if path != plan.job.path)
        for plan in Project(jobs_for("check", ["p"], Options())).plan()
    }
    assert links == {"p/main.c": ("p/a.c", "p/b.c"), "p/a.c": ("p/b.c", "p/c.c"), "p/b.c": (), "p/c.c": ()}


def test_a_library_is_linked_with_the_rest_of_its_header(shell, monkeypatch):
    monkeypatch.chdir(shell.folder)
    shell.write("p/both.h", "int a(void); int b(void);")
    shell.write("p/a.c", '#include "both.h"\nint a(void) { return 0; }')
    shell.write("p/b.c", "int b(void) { return 0; }")
    plans = Project(jobs_for("check", ["p"], Options())).plan()
    assert [plan.job.options.link for plan in plans] == [("p/a.c", "p/b.c"), ("p/b.c",)]


FAULTS = "{ *(int *)0 = 0; }"
PLAIN = "int main(void) { return 0; }"
#: The program, a file that changes what it does, and flags.
LINKED = {
    "a constructor": (PLAIN, f"__attribute__((constructor)) static void f(void) {FAULTS}", ()),
    "a destructor": (PLAIN, f"__attribute__((destructor)) static void f(void) {FAULTS}", ()),
    "a weak function": (
        "__attribute__((weak)) void f(void) {} int main(void) { f(); }",
        f"void f(void) {FAULTS}",
        (),
    ),
    "a common variable": ("int n; int main(void) { return 1 / (n - 1); }", "int n = 1;", ("-fcommon",)),
    "only data": ("extern int n; int main(void) { return 1 / n; }", "int n;", ()),
    "a name of libc": (
        '#include <stdlib.h>\nint main(void) { return atoi("1"); }',
        f"int atoi(const char *s) {FAULTS}",
        (),
    ),
    "a main that is not compiled": (
        "void f(void); int main(void) { f(); }",
        f"void f(void) {FAULTS}\n#if 0\n{PLAIN}\n#endif",
        (),
    ),
}


@pytest.mark.parametrize(("program", "other", "flags"), LINKED.values(), ids=LINKED)
def test_narrowing_keeps_each_file_that_changes_the_program(shell, program, other, flags):
    main, options = shell.write("p/main.c", program), Options(flags=flags, timeout=300, jobs=1)
    shell.write("p/other.c", other)
    shell.write("p/unrelated.c", "int unrelated;")
    shell.write("p/second.c", "#define NAME main\nint NAME(void) { return 0; }\nvoid f(void) {}")
    [result] = Project(jobs_for("check", [str(main.parent)], options)).run(only=str(main))
    assert result.verdict == "refuted"


def test_a_folder_finds_its_headers_and_skips_build_trees(project):
    project.write("p/include/limit.h", "#include <lib/two.h>\n#define LIMIT TWO\n")
    project.write("p/vendor/lib/two.h", "#define TWO 2\n")
    project.write("p/out/CMakeCache.txt", "")
    project.write("p/out/probe.c", "")
    project.write("p/.hidden/x.c", "")
    results = checked(project)
    assert set(results) == {"client.c", "get.c", "alone.c"} and results["client.c"] == "proved"


def test_compile_commands_give_each_file_its_flags(project):
    project.write("p/get.c", "int get(void) { return VALUE; }\n")
    project.write("p/build/more.rsp", "-I ../../second")
    entries = [
        {
            "file": "../client.c",
            "command": "cc @more.rsp '-DLIMIT=(1 + 4)' -fipa-pta -MF x.d -MD -o x.o -c ../client.c",
        },
        {
            "file": str(project.folder / "p/get.c"),
            "arguments": ["cc", "-D", "VALUE=4", "-Werror", "-c", "get.c"],
        },
        {"file": "../other.cpp", "command": "c++ ../other.cpp"},
    ]
    folder = {"directory": str(project.folder / "p/build")}
    project.write("p/build/compile_commands.json", json.dumps([entry | folder for entry in entries]))
    verdicts = project.verdicts("p/build/compile_commands.json")
    assert set(verdicts) == {"p/client.c", "p/get.c"} and verdicts["p/client.c"] == "proved"
    assert set(checked(project)) == {"alone.c"} and not (project.folder / "x.d").exists()


@pytest.mark.parametrize(
    "text", ["", "{}", "[1]", '[{"directory": ".", "file": "a.c", "command": "cc \'"}]', "[" * 9999]
)
def test_a_bad_database_is_rejected(shell, text):
    shell.write("compile_commands.json", text)
    assert shell.verdicts("compile_commands.json") == {"compile_commands.json": "rejected"}


def test_settings_apply_and_the_command_line_overrides_them(project):
    lines = [
        'paths = ["p"]',
        'exclude = ["p/al*"]',
        'include = ["second"]',
        'define = ["LIMIT=1"]',
        'memory = "1G"',
    ]
    project.write("heapwright.toml", "\r\n".join([*lines, 'engine = "sl"', "cache = false"]))
    results = project.results("--engine", "bounded")
    assert set(results) == {"p/client.c", "p/get.c"} and not os.listdir(os.environ["XDG_CACHE_HOME"])
    assert (results["p/client.c"]["verdict"], results["p/client.c"]["stats"]["engine"]) == (
        "refuted",
        "bounded",
    )
    assert project.verdicts("p/client.c", "--no-config") == {"p/client.c": "rejected"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("time-out = 3", "there is no setting `time-out`"),
        ('timeout = "3"', "must be a positive number"),
        ("engine = 1", "must be one of"),
        ('include = "a"', "must be a list of strings"),
        ("timeout = = 3", "this is not TOML"),
    ],
)
def test_bad_settings_are_located(shell, line, message):
    shell.write("heapwright.toml", f"jobs = 1\n{line}\n")
    done = shell.run("check", "safe.c")
    assert done.returncode == 2 and done.stderr.startswith("heapwright.toml:2:") and message in done.stderr


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (
            settings.read,
            'timeout = 2.5\nmemory = "1G"\ninclude = ["a"]\nflags = ["-std=c99", "-I", "b"]\ncache = true\n',
        ),
        (
            compile_commands.read,
            '[{"directory": ".", "file": "a.c", "arguments": ["cc", "-I", "a", "-Wp,-DX"]}]',
        ),
        (compile_commands.read, '[{"directory": "/", "file": "b.c", "command": "cc \'-Ia\' -include c.h"}]'),
    ],
)
def test_mutated_files_are_read_or_rejected(tmp_path, read, text):
    chance, outcomes = random.Random(1), set()
    for _ in range(200):
        start = chance.randrange(len(text))
        piece = chance.choice(["", "1", "[", '"', "{}", "@", "\\u0000", "null", ",", "\n", "-", "'"])
        (tmp_path / "f").write_text(text[:start] + piece + text[start + chance.randrange(5) :])
        try:
            read(str(tmp_path / "f"))
            outcomes.add("read")
        except Rejected:
            outcomes.add("rejected")
    assert outcomes == {"read", "rejected"}
