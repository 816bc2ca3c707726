"""A hit means the same program, and a worker of a cluster reads what its client read."""

import json
import os
import shutil
from pathlib import Path

import pytest

from heapwright import Options
from heapwright.frontends.c import clang
from heapwright.project import native_calls, recording
from heapwright.project.cache import default_folder
from heapwright.project.cluster import _rehearse
from heapwright.project.inputs import jobs_for
from heapwright.project.interception import NATIVE_FUNCTIONS
from heapwright.project.jobs import Job, outcomes
from heapwright.project.readings import World, own_version
from heapwright.project.remote import Packer, deliver
from heapwright.project.running import Project

PATIENT = Options(timeout=300, jobs=1)
MAIN = "\n#ifdef FAULT\nint main(void) { return *(int *)0; }\n#else\nint main(void) { return 0; }\n#endif\n"
FAULT = "#define FAULT\n"
TOGGLE = "#pragma once\n#ifdef SEEN\n#define FAULT\n#endif\n#define SEEN\n"
BOTH = '#include "x.h"\n#include "y.h"'
JAVA = "class A { public static void main(String[] a) { assert Bb.n() == 0; } }"
TASK = "input_files: a.c\nproperties:\n  - property_file: p.prp\n"
SAFETY = "CHECK( init(main()), LTL(G valid-deref) )\n"


def probe(operand):
    return f"#if __has_include({operand})\n{FAULT}#endif"


#: The files of a proved input, which is the first; its flags; and the files that then make it faulty.
#: A `Path` is a symbolic link, and None removes the file.
CHANGES = {
    "a probe that a macro spells": ({"a.c": '#define H "n.h"\n' + probe("H") + MAIN}, (), {"n.h": ""}),
    "a probe whose own name is pasted": (
        {"a.c": f'#define J(a, b) a##b\n#if J(__has_inc, lude)("../n.h")\n{FAULT}#endif{MAIN}'},
        (),
        {"../n.h": ""},
    ),
    "a probed header that goes": (
        {"a.c": f'#if !__has_include("n.h")\n{FAULT}#endif{MAIN}', "n.h": ""},
        (),
        {"n.h": None},
    ),
    "a link to a header that is included once": (
        {"a.c": BOTH + MAIN, "x.h": TOGGLE, "y.h": Path("x.h"), "z.h": TOGGLE},
        (),
        {"y.h": Path("z.h")},
    ),
    "a link to a folder": (
        {"a.c": "#include <n.h>" + MAIN, "one/n.h": "", "two/n.h": FAULT, "inc": Path("one")},
        ("-Iinc",),
        {"inc": Path("two")},
    ),
    "a header under the sysroot": (
        {"a.c": "#include <n.h>" + MAIN, "root/usr/include/n.h": ""},
        ("--sysroot=root",),
        {"root/usr/local/include/n.h": FAULT},
    ),
    "an embedded file": (
        {"a.c": 'char d[] = {\n#embed "d.bin"\n};\nint main(void) { return 1 / (d[0] - 48); }', "d.bin": "1"},
        (),
        {"d.bin": "0"},
    ),
    "a probe for an embedded file": (
        {"a.c": f'#if __has_embed("d.bin")\n{FAULT}#endif{MAIN}'},
        (),
        {"d.bin": "1"},
    ),
    "a file of flags": ({"a.c": MAIN, "f": "@g", "g": ""}, ("@f",), {"g": "-DFAULT"}),
    "the header of a task's program": (
        {"a.yml": TASK, "p.prp": SAFETY, "a.c": '#include "n.h"' + MAIN, "n.h": ""},
        (),
        {"n.h": FAULT},
    ),
    "a Java class that moves to a file of its name": (
        {"A.java": JAVA, "Parts.java": "class Bb { static int n() { return 0; } }"},
        (),
        {"Bb.java": "class Bb { static int n() { return 1; } }"},
    ),
    "a Viper import behind a link": (
        {
            "a.vpr": 'import "n.vpr"\nmethod m() { assert n() }',
            "n.vpr": Path("yes"),
            "yes": "function n(): Bool { true }",
            "no": "function n(): Bool { false }",
        },
        (),
        {"n.vpr": Path("no")},
    ),
    "a file that a formula includes": ({"a.mona": 'include "n";', "n": "true;"}, (), {"n": "false;"}),
}


def lay_out(files):
    for name, content in files.items():
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        elif content is not None:
            path.write_text(content)


def answer(path, flags=()):
    """The verdict, and whether it came from the cache."""
    project = Project(jobs_for("check", [path], PATIENT._replace(flags=flags)), default_folder())
    [result] = project.run()
    return result.verdict, bool(project.cached)


def parcel_of(path, flags=()):
    job = Job("check", str(path), PATIENT._replace(flags=flags))
    [(_, rehearsal)] = outcomes([job], _rehearse)
    return Packer().pack(job, rehearsal.reading)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


@pytest.mark.parametrize(("files", "flags", "change"), CHANGES.values(), ids=CHANGES)
def test_a_change_of_what_was_parsed_is_a_miss(files, flags, change):
    lay_out(files)
    path = next(iter(files))
    assert [answer(path, flags), answer(path, flags)] == [("proved", False), ("proved", True)]
    lay_out(change)
    assert answer(path, flags) in (("refuted", False), ("failed", False))


@pytest.mark.parametrize(("files", "flags", "change"), CHANGES.values(), ids=CHANGES)
def test_a_worker_sees_what_was_packed_and_not_its_own_disk(files, flags, change):
    lay_out(files)
    parcel = parcel_of(next(iter(files)), flags)
    lay_out(change)
    assert deliver(parcel).verdict == "proved"


def test_a_worker_has_the_names_and_the_environment_of_its_client(monkeypatch):
    path = os.path.abspath("a.c")
    lay_out({path: f"#include <n.h>\nint main(void) {{ return 1 / (sizeof __FILE__ - {len(path) + 1}); }}"})
    lay_out({"inc/n.h": ""})
    monkeypatch.setenv("CPATH", "inc")
    parcel = parcel_of(path)
    monkeypatch.delenv("CPATH")
    shutil.rmtree("inc")
    assert deliver(parcel).findings[0].id == "arithmetic"


def test_a_job_that_asks_what_was_not_packed_has_no_result():
    lay_out({"a.c": probe('"n.h"') + MAIN, "n.h": ""})
    parcel = parcel_of("a.c")
    parcel.answers = {question: each for question, each in parcel.answers.items() if "n.h" not in question}
    assert deliver(parcel) is None


@pytest.mark.parametrize("variable", ["CPATH", "C_INCLUDE_PATH"])
def test_the_environment_counts(monkeypatch, variable):
    lay_out({"a.c": probe("<n.h>") + MAIN, "inc/n.h": ""})
    assert answer("a.c") == ("proved", False)
    monkeypatch.setenv(variable, "inc")
    assert answer("a.c") == ("refuted", False)


@pytest.mark.parametrize("macro", ["__DATE__", "__TIME__", "__TIMESTAMP__", "J(__TI, ME__)"])
def test_a_program_that_holds_the_time_is_neither_kept_nor_sent(macro, monkeypatch):
    monkeypatch.delenv("SOURCE_DATE_EPOCH", raising=False)
    lay_out({"a.c": f"#define J(a, b) a##b\nint main(void) {{ return {macro}[0]; }}"})
    assert answer("a.c") == answer("a.c") == ("proved", False) and parcel_of("a.c") is None


def test_a_file_that_is_edited_and_restored_during_the_run_is_not_kept():
    lay_out({"a.c": MAIN})

    def work():
        Path("a.c").read_text()
        Path("other").write_text(MAIN)
        os.replace("other", "a.c")

    reading = recording.recorded(work, False)[1]
    assert not reading.is_repeatable and not World().agrees_with(reading)


def test_a_fresh_checkout_in_the_same_place_is_a_hit():
    files = {"a.c": BOTH + MAIN, "x.h": TOGGLE, "y.h": Path("x.h")}
    lay_out(files)
    answer("a.c")
    lay_out(files)
    assert answer("a.c") == ("proved", True)


def test_every_way_in_which_libclang_can_reach_a_file_is_observed():
    stems = ("open", "stat", "access", "readlink", "getenv")
    names = {name for name in native_calls.imports_of(clang.library) if any(stem in name for stem in stems)}
    by_descriptor = {"__fxstat", "__fxstat64", "fstat", "fstat64"}
    no_source = {"dlopen", "iconv_open", "posix_spawn_file_actions_addopen", "statfs"}
    assert "open" in names and names - by_descriptor - no_source <= NATIVE_FUNCTIONS.keys()


@pytest.mark.parametrize("obstacle", ["system", "table", "protection"])
def test_nothing_is_kept_or_sent_where_libclang_cannot_be_observed(monkeypatch, obstacle):
    def refuse(slot):
        raise PermissionError

    change = {"system": ("IS_POSSIBLE", False), "table": ("imports_of", lambda _: {})}
    monkeypatch.setattr(native_calls, *change.get(obstacle, ("_make_writable", refuse)))
    lay_out({"a.c": MAIN})
    job = Job("check", "a.c", PATIENT)
    for _ in range(2):
        project = Project([job], "cache")
        assert [result.verdict for result in project.run()] == ["proved"] and not project.cached
    assert Packer().pack(job, project.readings[0]) is None


def test_another_release_of_libclang_is_another_version(monkeypatch):
    before = own_version()
    os.makedirs("site/libclang_ng-99.0.dist-info")
    monkeypatch.syspath_prepend("site")
    assert own_version() != before


def test_a_cache_that_comes_with_a_checkout_is_not_read(shell):
    shell.write("p/a.c", MAIN)
    for place in (".heapwright-cache", "p/.heapwright-cache", ".cache/heapwright"):
        shell.run("check", "p", "--cache-dir", place)
    assert "cached" not in shell.results("p", env={"XDG_CACHE_HOME": ".cache", "HOME": "."})["p/a.c"]
    assert "cached" not in shell.results("p")["p/a.c"]
    shell.write("heapwright.toml", 'cache-dir = ".heapwright-cache"\n')
    assert "there is no setting `cache-dir`" in shell.run("check", "p").stderr


def test_the_cache_of_a_folder_that_was_left_for_a_month_is_removed(monkeypatch):
    lay_out({"a.c": MAIN})
    answer("a.c")
    old = default_folder()
    os.utime(old, (0, 0))
    monkeypatch.chdir("..")
    assert default_folder() != old and not os.path.exists(old)


def test_no_file_of_an_unchanged_project_is_checked_again(shell):
    source = (shell.examples / "c" / "queue.c").read_text()
    for number in range(20):
        shell.write(f"p/{number}.c", f"{source}int number = {number};\n")
    runs = [shell.run("check", "p", "--format", "json").stdout.splitlines() for _ in range(2)]
    assert [sum("cached" in json.loads(line) for line in lines) for lines in runs] == [0, 20]
