"""Settings and a SARIF log as version 0.2.0 stored them. The files in `stored/` must never be renewed."""

import json
import shutil
from pathlib import Path

from heapwright import Options
from heapwright.project import settings

STORED = Path(__file__).with_name("stored")


def test_each_setting_keeps_its_meaning(monkeypatch):
    monkeypatch.chdir(STORED)
    switches = ("malloc_never_fails", "check_overflow", "assume_lemmas", "assume_shapes", "strict_api")
    options = Options(
        engine="sl",
        timeout=2.5,
        memory=2048,
        jobs=3,
        flags=("-Iinclude", "-DNDEBUG", "-DLIMIT=8", "-std=c11"),
        data_model="ILP32",
        property="safety.prp",
        entry="test_*",
        **dict.fromkeys(switches, True),
    )
    assert settings.read("settings.toml") == settings.Settings(
        "settings.toml", options, ("src",), ("vendor", "*_gen.c"), "build/compile_commands.json", True, False
    )


def test_an_old_log_is_a_baseline_for_each_of_its_findings(shell):
    shutil.copytree(STORED, shell.folder, dirs_exist_ok=True)
    inputs = ("Null.java", "half.c", "leak.c", "twice.c", "twins.vpr", "--timeout", "300")
    done = shell.run("check", *inputs, "--baseline", "results.sarif")
    assert done.returncode == 0 and "\naccepted: 6 findings in the baseline\n" in done.stdout
    shell.write("twins.vpr", (STORED / "twins.vpr").read_text() + "method o(x: Int) {\n  assert x > 0\n}\n")
    [finding] = shell.results("twins.vpr", "--baseline", "results.sarif")["twins.vpr"]["findings"]
    assert finding["line"] == 8


def test_a_new_log_replaces_the_old_one_with_the_same_fingerprints(shell):
    def fingerprints(path):
        [run] = json.loads(path.read_text())["runs"]
        return [(each["ruleId"], each["level"], each["partialFingerprints"]) for each in run["results"]]

    shutil.copytree(STORED, shell.folder, dirs_exist_ok=True)
    inputs = ("Null.java", "broken.c", "half.c", "leak.c", "twice.c", "twins.vpr")
    assert not shell.run("check", *inputs, "--timeout", "300", "--sarif", "results.sarif").stderr
    old, new = STORED / "results.sarif", shell.folder / "results.sarif"
    assert new.read_text() != old.read_text()
    assert fingerprints(new) == fingerprints(old) and len(fingerprints(old)) == 7
