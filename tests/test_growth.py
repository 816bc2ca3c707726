"""Work, counted in transitions, grows no faster than a program of independent parts."""

import importlib
from pathlib import Path

import pytest

from heapwright import check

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
