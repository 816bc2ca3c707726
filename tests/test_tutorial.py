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


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    """The names that GitHub gives to the headings of a page."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page):
    links = re.findall(r"\]\(([\w./-]*)(?:#([^)]+))?\)", re.sub(r"`[^`]*`", "", prose(page)))
    targets = [(path, anchor, page.parent / path if path else page) for path, anchor in links]
    return [
        (path, anchor)
        for path, anchor, target in targets
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


def test_every_link_in_the_manual_leads_somewhere():
    pages = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")]
    assert [(page.name, link) for page in pages for link in broken_links(page)] == []


def test_a_link_to_a_missing_page_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b.c` d\n[1](#a-bc-d) [2](page.md#a-bc-d) [3](#e) [4](page.md#e) [5](gone.md)\n")
    assert broken_links(page) == [("", "e"), ("page.md", "e"), ("gone.md", "")]
