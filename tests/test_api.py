import json
import re

import heapwright
from heapwright import Options


def test_check_gives_a_result_for_any_input(shell):
    result = heapwright.check(shell.folder / "twice.c")
    assert (result.verdict, result.findings[0].position.line) == ("refuted", 6)
    assert "[invalid-free]" in heapwright.to_text(result)
    assert json.loads(heapwright.to_sarif([result]))["runs"][0]["results"][0]["ruleId"] == "invalid-free"
    assert "free(cell);" in heapwright.to_html([result])
    assert heapwright.check(shell.folder / "absent.c").verdict == "rejected"


def test_check_all_links_the_files_and_writes_nothing(shell):
    shell.write("lib/elsewhere.c", "void elsewhere(void) {}\n")
    results = heapwright.check_all([shell.folder / "open.c", shell.folder / "lib"], Options(jobs=1))
    assert {result.file: result.verdict for result in results}[str(shell.folder / "open.c")] == "proved"
    assert not list(shell.folder.rglob(".heapwright-cache"))
    assert not list(heapwright.check_all([]))


def test_explore_gives_the_space(shell):
    result = heapwright.explore(shell.examples / "gps" / "philosophers.gps")
    assert result.verdict == "explored" and len(result.space.nodes) == result.stats.states


def test_the_manual_s_example_runs(shell, monkeypatch, capsys):
    root = shell.examples.parent
    (shell.folder / "examples").symlink_to(shell.examples)
    monkeypatch.chdir(shell.folder)
    exec(re.search(r"```python\n(.*?)```", (root / "docs" / "python-api.md").read_text(), re.DOTALL)[1], {})
    assert "invalid-deref" in capsys.readouterr().out and (shell.folder / "report.html").exists()
