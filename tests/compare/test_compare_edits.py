import random
from pathlib import Path

import pytest

from heapwright.compare.edits import edits_of
from heapwright.result import Rejected
from heapwright.syntax.source import Source, load

INPUTS = Path(__file__).parent / "inputs"
FILES = {"guarded.c": "c", "Chain.java": "java", "counter.vpr": "viper"}


def changes(name):
    return {(edit.before, edit.after) for edit in edits_of(load(str(INPUTS / name)), FILES[name])}


@pytest.mark.parametrize("name", FILES)
def test_the_specification_is_never_edited(name):
    """In these files, the lines with 100 in them are the specification."""
    source = load(str(INPUTS / name))
    edits = edits_of(source, FILES[name])
    assert len(edits) > 4
    for edit in edits:
        mutant = edit.applied(source.text)
        assert "100" not in source.text[edit.start : edit.end]
        assert mutant.count("\n") == source.text.count("\n")
        assert mutant != source.text


def test_c_edits():
    found = changes("guarded.c")
    assert {("i < n", "i <= n"), ("i++", "i--"), ("int i = 3", "int i = 4"), ("sum = 'a'", "")} <= found
    assert not any("assert(" in before or "> 100" in before for before, _ in found)
    assert ("int sum = 2", "") not in found


def test_java_edits():
    found = changes("Chain.java")
    assert {("at = at.next", "at = null"), ("at = at.next", ""), ("return at", "return first")} <= found
    assert ("at != null && at.next != null", "at != null || at.next != null") in found


def test_viper_statements_end_without_semicolons():
    assert {before for before, _ in changes("counter.vpr")} == {"c.count := c.count + 1", "c.spare := |s|"}


@pytest.mark.parametrize("name", FILES)
def test_damaged_text_gives_edits_or_a_rejection(name):
    chance, text = random.Random(1), (INPUTS / name).read_text()
    for _ in range(300):
        start = chance.randrange(len(text))
        damaged = text[:start] + chance.choice("(){};=|'\" ") + text[start + chance.choice((0, 1, 9, 999)) :]
        try:
            edits = edits_of(Source(name, damaged), FILES[name])
        except Rejected:
            continue
        assert all(0 <= edit.start < edit.end <= len(damaged) for edit in edits)
