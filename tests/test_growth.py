"""Work, counted in transitions, grows no faster than a program of independent parts."""

import importlib
from pathlib import Path

import pytest

from heapwright import Options, check

BENCH = Path(__file__).parent.parent / "bench" / "scale"


@pytest.mark.parametrize(
    ("family", "size", "verdict"),
    [
        ("functions", 5, "proved"),
        ("branches", 5, "proved"),
        ("lists", 6, "proved"),
        ("cases", 10, "proved"),
        ("library", 20, "proved"),
        ("late_fault", 10, "refuted"),
    ],
)
def test_four_times_the_size_is_less_than_eight_times_the_work(family, size, verdict, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    work = []
    for count in (size, 4 * size):
        (tmp_path / "input.c").write_text(getattr(importlib.import_module("heap"), family)(count))
        result = check(tmp_path / "input.c")
        assert result.verdict == verdict, result
        work.append(result.stats.transitions)
    assert work[1] < 8 * work[0]


INDEPENDENT_PARTS = """doubling_list doubling_global doubling_cell lazy_globals lazy_globals_in_loop
lazy_buffers lazy_pointers local_lists global_lists member_lists array_of_lists""".split()  # noqa: SIM905


def modular(family, size, folder, monkeypatch, old="", new=""):
    monkeypatch.syspath_prepend(BENCH)
    text = getattr(importlib.import_module("modular"), family)(size)
    assert old in text
    (folder / "input.c").write_text(text.replace(old, new))
    return check(folder / "input.c", Options(engine="sl", timeout=120))


@pytest.mark.parametrize("family", INDEPENDENT_PARTS)
def test_forty_independent_parts_do_not_multiply(family, tmp_path, monkeypatch):
    result = modular(family, 40, tmp_path, monkeypatch)
    assert result.verdict == "proved", result
    assert result.stats.states < 2000


@pytest.mark.parametrize(
    ("family", "old", "new"),
    [
        ("lazy_globals", "if (has7) free(g7);", "if (has7) free(g7); if (has7 && has2) g7->key++;"),
        ("lazy_globals", "if (!g7) abort();", ""),
        ("lazy_globals_in_loop", "has7 = 1;", "has7 = 1; has6 = 1;"),
        ("lazy_pointers", "free(g7);", "free(g7); g8 = g7;"),
        ("lazy_buffers", "p[7] = 1;", "p[23] = 1;"),
        ("global_lists", "drop(h7);", "drop(h7); drop(h7);"),
        ("global_lists", "h7 = push(h7);", "h7 = push(h8);"),
        ("local_lists", "drop(h7);", ""),
        ("doubling_cell", "free(q); return *p;", "free(q); return q ? *q : 0;"),
    ],
)
def test_a_fault_in_one_part_is_not_lost(family, old, new, tmp_path, monkeypatch):
    assert modular(family, 14, tmp_path, monkeypatch, old, new).verdict == "refuted"
