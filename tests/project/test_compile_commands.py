"""Each flag of a build is kept, known to be harmless, or makes the verdict `unknown`."""

import json
from pathlib import Path

import pytest

import heapwright
from heapwright import Options
from heapwright.frontends.c import flag_classes
from heapwright.frontends.c.unit import Unit, compiler_flags
from heapwright.project.compile_commands import FlagReader

PATIENT = Options(timeout=300, jobs=1)


def faulty_if(condition):
    return f"int main(void) {{ return ({condition}) ? *(int *)0 : 0; }}\n"


def defined(macro):
    return f"#ifdef {macro}\n{faulty_if(1)}#else\n{faulty_if(0)}#endif\n"


def build(files, *commands, place="compile_commands.json"):
    for name, text in {**files, place: ""}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    entries = [{"directory": str(Path.cwd()), "file": c.split()[-1], "command": c} for c in commands]
    Path(place).write_text(json.dumps(entries))


def results(*paths):
    return {result.file: result for result in heapwright.check_all(paths or ["."], PATIENT)}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("cc -Wall -g3 -o a.o -MD -MF a.d -MT -DX -pipe -fno-omit-frame-pointer -c a.c", ""),
        ("cc a.c b.o -lm -L lib -Wl,-rpath,/x,--as-needed -Xlinker -O1 --param ssp-buffer-size=4", ""),
        (
            "cc -O2 -march=haswell -fno-strict-overflow -fcommon",
            "-O2 -march=haswell -fno-strict-overflow -fcommon",
        ),
        ("cc --define-macro A=1 --undefine-macro=B --std c99 --optimize=2", "-DA=1 -UB -std=c99 -O2"),
        ("cc --include-directory i --include=f.h --unsigned-char", "-Ibuild/i -includef.h -funsigned-char"),
        ("cc -Xclang -DA -Wp,-MD,a.d,-DB -Xpreprocessor -D -Xpreprocessor C -UA", "-UA -DA -DB -DC"),
        ("cc -Xclang -include-pch -Xclang p.h.pch -Xclang -include -Xclang p.h", "-includep.h"),
        ("cc --sysroot ../root -I=/inc -isystem .", "--sysroot=root -I=/inc -isystembuild"),
        ("/usr/bin/ccache distcc /opt/bin/aarch64-linux-gnu-gcc-12.1", "--target=aarch64-linux-gnu"),
        ("arm-none-eabi-gcc -fno-short-enums", "--target=arm-none-eabi -fshort-enums -fno-short-enums"),
        ("env LANG=C CPATH=i musl-gcc -DA", "-DA -Ibuild/i"),
        ("/bin/sh ./libtool --tag=CC --mode=compile clang-18 -DA", "-DA"),
        ("clang -fpch-instantiate-templates -Xclang -emit-pch -x c-header", ""),
        ("distcc -DA", "-DA"),
        ("CPATH=i distcc -DA", "-DA -Ibuild/i"),
        ("sh -c 'ccache cc -DA -c a.c'", "-DA"),
        ("g++ -x c", ""),
    ],
)
def test_a_command_is_spelt_one_way(command, flags):
    assert FlagReader().of_command(command, "build") == tuple(flags.split())


@pytest.mark.parametrize(
    ("command", "text"),
    [
        (
            "cc -O2",
            "#include <stdlib.h>\n#include <stdio.h>\n#include <string.h>\n" + defined("__OPTIMIZE__"),
        ),
        ("cc --target=x86_64-linux-gnu -march=haswell", defined("__AVX2__")),
        ("cc -fPIC -fno-pie -fPIC", defined("__PIC__")),
        ("cc @outer", defined("INNER")),
        ("cc -Xclang -fno-signed-char", faulty_if("(char)200 > 0")),
        ("aarch64-linux-gnu-gcc", "#include <stdlib.h>\n" + faulty_if("(char)200 > 0")),
        ("arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb", "enum e { A };" + faulty_if("sizeof(enum e) == 1")),
        ("i686-linux-gnu-gcc", "#include <stdlib.h>\n" + faulty_if("sizeof(long) == 4")),
    ],
)
def test_what_changes_the_program_is_kept(command, text):
    build({"a.c": text, "outer": "-Wall @sub/inner", "sub/inner": "'-DINNER=a b'"}, f"{command} -c a.c")
    assert results()["a.c"].verdict == "refuted"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        *((f"{t}-gcc", f"target `{t}`") for t in ("avr", "powerpc-linux-gnu", "x86_64-w64-mingw32")),
        *((f"cc -target {t}", f"target `{t}`") for t in ("armv7eb-none-eabi", "x86_64-linux-gnux32")),
        ("arm-none-eabi-gcc -mbig-endian", "`-mbig-endian` chooses"),
        ("sdcc", "--compiler=sdcc"),
        ("bash -e", "--compiler=-e"),
        ("CCC_OVERRIDE_OPTIONS=+-DX clang", "CCC_OVERRIDE_OPTIONS"),
        *((f"cc {flag}", flag) for flag in ("-fno-signed-bitfields", "-fno-signed-zeros")),
        ("g++", "compiled as c++"),
        ("cc -x assembler", "compiled as assembler"),
        ("cc @absent", "absent` cannot be read"),
        ("cc @itself", "itself` cannot be read"),
        ("cc $(CFLAGS)", "$(CFLAGS)"),
        ("cc -Xclang -load -Xclang ./plugin.so", "`-load`"),
        ("cc -include-pch other.pch", "-include-pch"),
        *((f"cc {flag}", flag) for flag in ("-fnovel", "-Ofast", "-funsigned-bitfields", "-Wl,--wrap=free")),
        *((f"cc {flag}", flag) for flag in ("-fexec-charset=IBM1047", "-finstrument-functions", "-I-")),
    ],
)
def test_what_is_not_modelled_makes_its_file_unknown(command, cause):
    build({"a.c": faulty_if(0), "itself": "@itself @itself"}, f"{command} -c a.c")
    [result] = results().values()
    assert result.verdict == "unknown" and cause in result.reason


def test_a_forced_include_is_the_build_s_and_not_one_of_the_working_folder():
    build({"src/a.c": defined("FAULT"), "config.h": "", "include/config.h": "#define FAULT"})
    entry = {"directory": "src", "file": "a.c", "command": "cc -include config.h -I../include -c a.c"}
    Path("compile_commands.json").write_text(json.dumps([entry]))
    assert results()["src/a.c"].verdict == "refuted"


def test_libclang_takes_each_flag_that_is_kept():
    Path("a.c").write_text("")
    other_targets = ("-mthumb", "-marm", "-munaligned-access", "-mstrict-align", "-maltivec", "-mvsx")
    flags = {flag for flag in flag_classes._KEPT._whole if "*" not in flag} - {
        *other_targets,
        "-mlittle-endian",
    }
    for flag in sorted(flags):
        assert Unit("a.c", compiler_flags("", ("--target=x86_64-linux-gnu", flag))).handle


def test_flags_from_anywhere_are_classified(shell):
    assert "-fnovel" in heapwright.check("safe.c", Options(flags=("-fnovel",))).reason
    assert shell.verdicts("safe.c", "--", "-fnovel") == {"safe.c": "unknown"}
    assert shell.verdicts("safe.c", "--", "-MD", "-MF", "twice.c", "-fipa-pta") == {"safe.c": "proved"}
    assert "free" in Path("twice.c").read_text()
    shell.write("heapwright.toml", 'flags = ["-fnovel"]\n')
    assert shell.verdicts("safe.c") == {"safe.c": "unknown"}


def test_the_settings_can_declare_a_flag_harmless(shell):
    build({"a.c": faulty_if(0), "heapwright.toml": 'drop-flags = ["-fplugin=*"]'}, "cc -fplugin=x.so a.c")
    assert shell.verdicts("a.c") == {"a.c": "proved"}


def test_a_flag_of_a_linked_file_reaches_those_who_need_it():
    files = {"a.c": "int f(void); int main(void) { return f(); }", "b.c": faulty_if(0)}
    build(files | {"f.c": "int f(void) { return 0; }"}, "cc a.c", "cc b.c", "cc -fnovel f.c")
    found = results()
    assert "-fnovel" in found["a.c"].reason and found["b.c"].verdict == "proved"


@pytest.mark.parametrize(("own", "other"), [("signed", "unsigned"), ("unsigned", "signed")])
def test_each_file_has_its_own_char(own, other):
    check = "char c = -1; int here = c;"
    files = {
        "a.c": f"int f(void); int main(void) {{ {check} return 1 / (f() != here); }}",
        "f.c": f"int f(void) {{ {check} return here; }}",
    }
    build(files, f"cc -f{own}-char a.c", f"cc -f{other}-char f.c")
    assert results()["a.c"].verdict == "proved"


@pytest.mark.parametrize("order", [1, -1])
def test_each_distinct_command_of_a_file_is_checked(order):
    build(
        {"a.c": defined("FAULT")},
        *["cc -o 1.o a.c", "cc -g -o 2.o a.c", "clang -cc1 a.c", "cc -DFAULT a.c"][::order],
    )
    [result] = heapwright.check_all(["compile_commands.json"], PATIENT)
    assert result.verdict == heapwright.check("a.c", PATIENT).verdict == "refuted"
    assert "in 2 ways; this result is for a.c with `-DFAULT`" in result.notes[-1]


def test_each_command_of_a_linked_file_is_checked_unless_both_are_built_in_step():
    files = {"a.c": "int f(void); int main(void) { return 1 / (f() == N); }", "f.c": "int f() { return N; }"}
    build(files, "cc -DN=1 a.c", "cc -DN=1 f.c", "cc -DN=2 f.c")
    assert results()["a.c"].verdict == "refuted"
    build(files, "cc -DN=1 a.c", "cc -DN=2 a.c", "cc -DN=2 f.c", "cc -DN=1 f.c")
    assert results()["a.c"].verdict == "proved"


def test_too_many_combinations_prove_nothing():
    files = {f"f{n}.c": f"int f{n}(void) {{ return 0; }}" for n in range(5)}
    calls = "".join(f"int f{n}(void); f{n}();" for n in range(5))
    commands = [f"cc {flag} f{n}.c" for n in range(5) for flag in ("", f"-DF{n}")]
    build(files | {"a.c": f"int main(void) {{ {calls} }}"}, *commands)
    assert "more than 16 ways" in results()["a.c"].reason


@pytest.mark.parametrize("place", ["compile_commands.json", "build/compile_commands.json"])
def test_the_database_is_found_from_below(place, monkeypatch):
    build({"src/deep/a.c": defined("FAULT")}, "cc -DFAULT src/deep/a.c", place=place)
    Path("link").symlink_to("src")
    for path in ("src", "src/deep/a.c", "link/deep"):
        assert [result.verdict for result in results(path).values()] == ["refuted"]
    monkeypatch.chdir("src/deep")
    assert results()["a.c"].verdict == heapwright.check("a.c", PATIENT).verdict == "refuted"


def test_no_config_ignores_a_database_above(shell):
    build({"a.c": defined("FAULT")}, "cc -DFAULT a.c")
    assert shell.verdicts("a.c", "--no-config") == {"a.c": "proved"}


def test_a_step_up_from_a_linked_folder_is_the_compiler_s():
    Path("real/build").mkdir(parents=True)
    Path("out").symlink_to("real/build")
    assert FlagReader().of_command("cc -I../include", "out") == ("-Ireal/include",)


def test_a_warning_that_the_build_makes_an_error_rejects_nothing():
    text = '#pragma GCC diagnostic error "-Wself-assign"\nint main(void) { int x = 0, y; x = x; }'
    build({"a.c": text}, "cc -Wall -Werror a.c")
    assert results()["a.c"].verdict == "proved"
