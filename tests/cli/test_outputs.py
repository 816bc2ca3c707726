"""No output replaces a file that is not an earlier output of its kind."""

import os
import shutil
from pathlib import Path

import pytest

from heapwright import Options, check
from heapwright.cli.main import main
from heapwright.report import kinds
from heapwright.report.files import write_whole

EXAMPLES = Path(__file__).parents[2] / "examples"
#: Each writes `old`, or a file of that stem.
COMMANDS = [
    "check twice.c --html old",
    "check twice.c --sarif old",
    "check twice.c --reproducer old",
    "check examples/java/DrainPairs.java --reproducer old",
    "check twice.c --witness old",
    "check twice.c --witness old.yml",
    "explore safe.c --output old",
    "explore safe.c --output old.json",
    "check examples/scala/val.scala --emit viper --output old",
    "compare twice.c --engine bounded --html old",
    "enumerate perm --output old",
]


def run(command):
    try:
        return main([*command.split(), "--timeout", "300"])
    except SystemExit as stop:
        return stop.code
    except OSError:
        return 2


@pytest.fixture(autouse=True)
def _in_a_folder(shell, monkeypatch):
    (shell.folder / "examples").symlink_to(EXAMPLES)
    monkeypatch.chdir(shell.folder)


@pytest.mark.parametrize("command", COMMANDS)
def test_only_an_output_of_the_same_kind_is_replaced(command, capsys):
    path = Path(command.split()[-1])
    log = '{\n "version": "2.1.0",\n "runs": [{"tool": {"driver": {"name": "heapwright"}}}]}'
    others = [Path("safe.c").read_text(), "<!DOCTYPE html>\n<html>", "digraph {}", "method m() {}", "\0"]
    for text in others + [log] * ("sarif" not in command):
        path.write_text(text)
        assert run(command) == 2 and path.read_text() == text
    path.unlink()
    code = run(command)
    path.write_text(path.read_text() + " \n")
    assert run(command) == code < 2 and not path.read_text().endswith(" \n")


def test_a_forgotten_name_costs_no_source(shell):
    before = Path("safe.c").read_text()
    done = shell.run("check", "--html", "safe.c", "twice.c")
    assert (done.returncode, done.stdout) == (2, "") and "safe.c is not an earlier HTML report" in done.stderr
    Path("link").symlink_to("safe.c")
    assert run("check twice.c --html link") == 2 and Path("safe.c").read_text() == before


@pytest.mark.parametrize("path", ["new/../notes.h", "notes.h/", "notes.h/."])
def test_a_path_that_leads_to_a_file_only_once_it_is_resolved_costs_no_source(shell, path):
    notes = shell.write("notes.h", "int x;")
    assert shell.run("check", "safe.c", "--sarif", path).returncode == 2
    assert notes.read_text() == "int x;"


def test_two_outputs_do_not_share_a_file():
    assert run("check safe.c --html out --sarif ./out") == 2 and not os.path.exists("out")


def test_a_file_that_appears_during_the_run_or_under_a_derived_name_is_kept():
    [(_, text)] = check("twice.c", Options(reproducer="out.c", timeout=300)).artefacts
    with pytest.raises(OSError, match="is not an earlier reproducer"):
        write_whole("safe.c", text)


def test_a_grammar_replaces_only_a_grammar_that_was_emitted():
    shutil.copytree(EXAMPLES / "gps" / "philosophers.gps", "own.gps")
    before = {path: path.read_bytes() for path in Path("own.gps").iterdir()}
    assert run("check safe.c --emit gps --output own.gps") == 2
    assert {path: path.read_bytes() for path in Path("own.gps").iterdir()} == before
    assert run("check twice.c --emit gps --output out.gps") != 2
    assert run("check safe.c --emit gps --output out.gps") == 0


@pytest.mark.parametrize(
    "path", [*EXAMPLES.glob("chalice/*"), *EXAMPLES.glob("scala/*")], ids=os.path.basename
)
def test_every_translation_is_recognised(path):
    assert kinds.kind_of(check(path, Options(emit="viper")).notes[0]) == kinds.TRANSLATION


def test_no_example_is_taken_for_an_output():
    files = (path for path in EXAMPLES.rglob("*") if path.is_file())
    assert [path for path in files if kinds.kind_of(path.read_text(errors="replace"))] == []
