import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
COMMANDS = re.findall(r"^heapwright (.*?) +# (\w+)$", (ROOT / "docs/tutorial.md").read_text(), re.MULTILINE)


@pytest.mark.parametrize(("command", "verdict"), COMMANDS)
def test_each_command_ends_as_the_tutorial_says(command, verdict, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    arguments = [sys.executable, "-m", "heapwright", *shlex.split(command), "--timeout", "120"]
    run = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.splitlines()[-1].startswith(f"{verdict}: ")


def test_every_link_in_the_manual_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [
        (page, link)
        for page in pages
        for link in re.findall(
            r"\]\(([\w./-]+)(?:#[\w-]+)?\)", re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text())
        )
    ]
    assert len(links) > len(pages)
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
