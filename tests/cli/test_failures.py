"""A failure costs at most one input, leaves no process and no half-written file, and proves nothing."""

import json
import os
import resource
import signal
import subprocess
import sys

import pytest

import heapwright
from heapwright import Options
from heapwright.smt.solver import Solver

ENDLESS = ("endless.c", "--engine", "bounded", "--timeout", "200")
CRASH = "#pragma clang __debug crash\nint main(void) { return 0; }\n"
THROUGH_THE_API = "import heapwright as h; h.check('endless.c', h.Options(engine='bounded', timeout=200))"


def without_cores():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def on_a_full_disk(shell, *arguments):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40))

    return shell.run(*arguments, preexec_fn=limit, env={"PYTHONDONTWRITEBYTECODE": "1"})


def busy_worker(shell, process):
    [worker] = shell.wait_for(lambda: shell.children(process.pid))
    shell.wait_for(lambda: os.getpgid(worker) == worker)
    return worker


@pytest.mark.parametrize("verb", ["check", "compare"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_workers_end_with_the_command(shell, verb, number):
    process = shell.start(verb, *ENDLESS)
    worker = busy_worker(shell, process)
    process.send_signal(number)
    shell.wait_for(lambda: not shell.is_running(worker))
    assert process.communicate() == ("", "heapwright: interrupted\n" * (number == signal.SIGINT))
    assert process.returncode == (130 if number == signal.SIGINT else -number)


def test_workers_end_with_a_caller_of_the_api(shell):
    shell.command = (sys.executable, "-c", THROUGH_THE_API)
    process = shell.start()
    worker = busy_worker(shell, process)
    process.kill()
    shell.wait_for(lambda: not shell.is_running(worker))


def test_mutants_are_removed_on_termination(shell):
    temporary = shell.folder / "temporary"
    temporary.mkdir()
    source = shell.examples / "studies" / "reversal.c"
    process = shell.start("compare", source, "--mutants", "--engine", "sl", env={"TMPDIR": str(temporary)})
    shell.wait_for(lambda: list(temporary.glob("heapwright-*/*")))
    process.terminate()
    assert process.wait() == -signal.SIGTERM and not list(temporary.iterdir())


@pytest.mark.parametrize("verb", ["check", "explore", "compare"])
def test_a_killed_worker_costs_one_input(shell, verb):
    os.mkfifo(shell.folder / "Stuck.java")
    arguments = ("Stuck.java", "safe.c", "--engine", "hrg", "--timeout", "200", "--jobs", "1")
    process = shell.start(verb, *arguments, "--format", "json")
    os.kill(busy_worker(shell, process), signal.SIGKILL)
    first, second = process.communicate()[0].splitlines()
    assert json.loads(first)["verdict"] == "unknown" and "the worker died" in first
    assert json.loads(second)["verdict"] in ("proved", "explored") and process.returncode == 4


@pytest.mark.parametrize("paths", ["crash.c safe.c", "p"])
def test_a_crash_in_libclang_costs_one_input_and_is_not_kept(shell, paths):
    for folder in (".", "p"):
        shell.write(f"{folder}/crash.c", CRASH)
        shell.write(f"{folder}/safe.c", (shell.folder / "safe.c").read_text())
    for _ in range(2):
        found = shell.results(*paths.split(), "--jobs", "1", preexec_fn=without_cores)
        crash, safe = (found[file] for file in sorted(found))
        assert (crash["verdict"], safe["verdict"], "cached" in crash) == ("unknown", "proved", False)


def test_a_crash_in_libclang_is_reported_by_enumerate(shell):
    shell.write("crash.c", CRASH)
    done = shell.run("enumerate", "crash.c", "3", preexec_fn=without_cores)
    assert (done.returncode, done.stdout) == (4, "") and "the worker died" in done.stderr


@pytest.mark.parametrize("engine", ["symex", "vcgen"])
def test_a_crash_in_z3_costs_one_input(shell, monkeypatch, engine):
    ask = Solver.ask

    def ask_without_a_context(solver, command):
        if "1234567" in "".join([*solver._pending, command]):
            without_cores()
            signal.signal(signal.SIGSEGV, signal.SIG_DFL)
            solver._context = None
        return ask(solver, command)

    monkeypatch.setattr(Solver, "ask", ask_without_a_context)
    method = "method m(X: Int) requires X > LEAST { assert X + X > LEAST }"
    paths = [shell.write(f"{least}.vpr", method.replace("LEAST", least)) for least in ("1234567", "8")]
    first, second = heapwright.check_all(paths, Options(engine=engine, jobs=1))
    assert (first.verdict, first.internal_error, second.verdict) == ("unknown", True, "proved")


def test_exhausted_memory_costs_one_input(shell):
    shell.write("large.vpr", "method m() {\n" + "  assert 1 + 1 == 2\n" * 400_000 + "}\n")
    results = shell.results("large.vpr", "safe.c", "--memory", "60M", "--timeout", "200", "--jobs", "1")
    assert results["large.vpr"]["verdict"] == "unknown" and "--memory" in results["large.vpr"]["reason"]
    assert results["safe.c"]["verdict"] == "proved"


@pytest.mark.parametrize(
    "arguments",
    [
        "check twice.c safe.c --sarif old",
        "check twice.c safe.c --html old",
        "check twice.c safe.c --reproducer old",
        "check twice.c safe.c --witness old",
        "explore examples/gps/philosophers.gps safe.c --output old",
        "compare twice.c safe.c --engine sl --html old",
        "enumerate perm --output old",
    ],
)
def test_a_full_disk_leaves_the_old_file_and_the_other_results(shell, arguments):
    (shell.folder / "examples").symlink_to(shell.examples)
    old = shell.write("old", "")
    before = sorted(shell.folder.iterdir())
    done = on_a_full_disk(shell, *arguments.split(), *["--jobs", "1"] * ("safe.c" in arguments))
    assert done.returncode == 2 and "cannot write old" in done.stderr
    assert ("safe.c" in done.stdout) == ("safe.c" in arguments)
    assert old.read_text() == "" and sorted(shell.folder.iterdir()) == before


def test_a_full_disk_leaves_no_part_of_a_grammar(shell):
    done = on_a_full_disk(shell, "check", "safe.c", "--emit", "gps", "--output", "out/safe.gps")
    assert done.returncode == 2 and not (shell.folder / "out").exists()


def test_a_full_disk_costs_only_the_cache(shell):
    done = on_a_full_disk(shell, "check", "safe.c", "--cache-dir", "kept")
    assert (done.returncode, done.stderr) == (0, "") and not (shell.folder / "kept").exists()


def test_a_full_disk_costs_only_the_mutants(shell):
    source = shell.examples / "studies" / "reversal.c"
    done = on_a_full_disk(shell, "compare", source, "safe.c", "--mutants", "--engine", "sl")
    assert done.stdout.count("no mutants: they cannot be written") == 2


def test_one_report_is_written_though_another_is_not(shell):
    done = shell.run("check", "safe.c", "--sarif", "/dev/full", "--html", "page.html")
    assert done.returncode == 2 and "No space left" in done.stderr and (shell.folder / "page.html").exists()


def test_a_file_keeps_its_link_and_its_mode(shell):
    target = shell.write("kept/log.sarif", "")
    target.chmod(0o600)
    (shell.folder / "log.sarif").symlink_to(target)
    shell.run("check", "safe.c", "--sarif", "log.sarif")
    assert "runs" in json.loads(target.read_text()) and target.stat().st_mode & 0o777 == 0o600


PRINTERS = [
    "check safe.c",
    "explore safe.c",
    "compare safe.c --engine sl",
    "enumerate perm 3",
    "completion bash",
]


@pytest.mark.parametrize("arguments", PRINTERS)
def test_output_that_goes_nowhere(shell, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    done = shell.run(*arguments.split(), stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, "")
    with open("/dev/full", "w") as full:
        done = shell.run(*arguments.split(), stdout=full)
        assert done.returncode == 2 and "No space left" in done.stderr
        assert shell.run(*arguments.split(), stdout=full, stderr=full).returncode == 2


def test_closed_streams_leave_the_exit_code(shell):
    def status(file):
        command = ["sh", "-c", '"$@" <&- >&- 2>&-', "sh", *shell.command, "check", file]
        return subprocess.run(command, cwd=shell.folder).returncode

    assert (status("safe.c"), status("twice.c")) == (0, 1)
