import json
import os
import pty
import select
import signal
import subprocess
import sys

import pytest

ENDLESS = ("endless.c", "--engine", "bounded", "--timeout", "200")


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("safe.c", 0),
        ("twice.c", 1),
        ("broken.c", 2),
        ("absent.c", 2),
        ("open.c", 3),
        ("open.c --allow-unknown", 0),
        ("safe.c open.c", 3),
        ("open.c --allow-unknown twice.c", 1),
        ("twice.c broken.c open.c", 2),
        ("safe.c --jobs 0", 2),
        ("safe.c --timeout soon", 2),
        ("safe.c --memory lots", 2),
        ("safe.c --engine symex", 2),
        ("", 2),
    ],
)
def test_exit_code(shell, arguments, code):
    done = shell.run("check", *arguments.split())
    assert done.returncode == code
    assert "Traceback" not in done.stderr


def test_json_has_the_promised_form(shell):
    [line] = shell.run("check", "--format", "json", "./twice.c").stdout.splitlines()
    result = json.loads(line)
    assert (result["file"], result["verdict"], result["assumptions"]) == ("./twice.c", "refuted", [])
    assert set(result["stats"]) == {"engine", "states", "transitions", "seconds"}
    [finding] = result["findings"]
    assert (finding["id"], finding["file"], finding["line"], finding["column"]) == (
        "invalid-free",
        "./twice.c",
        6,
        5,
    )
    assert finding["message"] and finding["trace"]


def test_text_reads_like_a_compiler_and_ends_with_a_summary(shell):
    lines = shell.run("check", "twice.c", "safe.c", "--jobs", "1").stdout.splitlines()
    assert lines[0].startswith("twice.c:6:5: error: ") and lines[0].endswith("[invalid-free]")
    assert lines[1:3] == ["    6 |     free(cell);", "      |     ^~~~~~~~~~"]
    assert lines[-2] == "  refuted  twice.c"
    assert lines[-1].startswith("2 inputs: 1 proved, 1 refuted (")


def test_jobs_run_side_by_side(shell):
    process = shell.start("check", *ENDLESS, "safe.c", "--jobs", "2", "--format", "json")
    assert json.loads(process.stdout.readline())["file"] == "safe.c"
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130


def test_timeout_gives_unknown(shell):
    result = shell.results("endless.c", "--engine", "bounded", "--timeout", "0.2")["endless.c"]
    assert result["verdict"] == "unknown" and "--timeout" in result["reason"]


def test_an_input_is_not_overwritten(shell):
    before = (shell.folder / "twice.c").read_text()
    assert shell.run("check", "twice.c", "--reproducer", "./twice.c").returncode == 2
    assert (shell.folder / "twice.c").read_text() == before


@pytest.mark.parametrize(("env", "is_coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(shell, env, is_coloured):
    screen, terminal = pty.openpty()
    shell.run("check", "twice.c", stdout=terminal, env={"TERM": "xterm"} | env)
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"twice.c:6:5" in shown and (b"\x1b[" in shown) == is_coloured


def test_progress_goes_to_a_terminal_and_leaves_the_results_whole(shell):
    screen, terminal = pty.openpty()
    verdicts = shell.verdicts("safe.c", "twice.c", stderr=terminal, env={"TERM": "xterm"})
    assert verdicts == {"safe.c": "proved", "twice.c": "refuted"}
    shown = b"".join(
        iter(lambda: os.read(screen, 4096) if select.select([screen], [], [], 0)[0] else b"", b"")
    )
    assert b"0/2" in shown and b"2 functions, 1 finding" in shown
    os.close(screen)
    os.close(terminal)


def test_no_escape_reaches_a_pipe_even_from_a_file_name(shell):
    shell.write("a\x1b[2J.c", (shell.folder / "twice.c").read_text())
    out = shell.run("check", "a\x1b[2J.c").stdout
    assert "refuted" in out and "\x1b" not in out


@pytest.mark.parametrize("verb", ["", "check", "explore", "compare", "enumerate", "lsp", "completion"])
def test_help_has_examples(shell, verb):
    done = shell.run(*verb.split(), "--help")
    assert done.returncode == 0 and "example" in done.stdout


@pytest.mark.parametrize(
    ("words", "expected"),
    [("ch", "check"), ("check --ht", "--html"), ("check --engine fo", "forest"), ("check tw", "twice.c")],
)
def test_bash_completes(shell, words, expected):
    script = shell.run("completion", "bash").stdout
    script += f"\nCOMP_WORDS=(heapwright {words}); COMP_CWORD={len(words.split())}\n"
    script += '_shtab_heapwright; echo "${COMPREPLY[@]}"'
    assert subprocess.check_output(["bash"], input=script, text=True, cwd=shell.folder).split() == [expected]


def test_a_plain_check_loads_no_extra(shell):
    log = shell.run("check", "safe.c", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "heapwright.project.jobs" in loaded
    assert not loaded & {"pygls", "pygraphviz", "distributed", "rich", "shtab", "tomllib", "json", "hashlib"}
    assert not loaded & {"heapwright.project.running", "heapwright.report.html", "heapwright.report.sarif"}


@pytest.mark.parametrize(
    ("module", "arguments", "extra", "code"),
    [
        ("pygls", "lsp", "editor", 2),
        ("distributed", "check safe.c --cluster unused", "cluster", 2),
        ("pygraphviz", "check twice.c --html r.html", "pictures", 1),
    ],
)
def test_a_missing_extra_is_named(shell, module, arguments, extra, code):
    hide = f"import sys; sys.modules['{module}'] = None; from heapwright.cli.main import run; run()"
    shell.command = (sys.executable, "-c", hide)
    done = shell.run(*arguments.split())
    assert done.returncode == code and f"pip install '.[{extra}]'" in done.stderr


def test_watch_checks_again_what_changed(shell):
    shell.write("p/limit.h", "#define LIMIT 1\n")
    shell.write("p/a.c", '#include <assert.h>\n#include "limit.h"\nint main(void) { assert(LIMIT); }\n')
    shell.write("p/b.c", "int main(void) { return 0; }\n")
    process = shell.start("check", "p", "--watch", "--format", "json", "--html", "p/report.html")

    def next_round():
        results = [json.loads(process.stdout.readline()) for _ in range(2)]
        shell.wait_for(lambda: "watching" in process.stderr.readline())
        return sorted((result["file"], result["verdict"], "cached" in result) for result in results)

    assert next_round() == [("p/a.c", "proved", False), ("p/b.c", "proved", False)]
    shell.write("new", "#define LIMIT 0\n").replace(shell.folder / "p/limit.h")
    assert next_round() == [("p/a.c", "refuted", False), ("p/b.c", "proved", True)]
    process.send_signal(signal.SIGINT)
    assert process.communicate()[0] == ""


def test_watch_sees_a_header_that_was_only_probed_and_a_new_input(shell):
    shell.write("p/a.c", '#if __has_include("../new.h")\n#error\n#endif\nint main(void) {}\n')
    process = shell.start("check", "p", "--watch", "--format", "json")

    def next_round(count):
        verdicts = [json.loads(process.stdout.readline())["verdict"] for _ in range(count)]
        shell.wait_for(lambda: "watching" in process.stderr.readline())
        return sorted(verdicts)

    assert next_round(1) == ["proved"]
    shell.write("new.h", "")
    assert next_round(1) == ["rejected"]
    shell.write("draft", "int main(void) {}\n").replace(shell.folder / "p/b.c")
    assert next_round(2) == ["proved", "rejected"]
