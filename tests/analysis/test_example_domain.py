"""The domain of `examples/domain`, through the real fixpoint, separate pass and refinement loop."""

import runpy
from pathlib import Path

import pytest

from heapwright.analysis.stops import NotModelled
from heapwright.analysis.task import Alarm
from heapwright.budget import Budget
from heapwright.frontends.c.reader import read
from heapwright.options import Options

FOLDER = Path(__file__).parents[2] / "examples" / "domain"
Prover = runpy.run_path(str(FOLDER / "intervals.py"))["Prover"]


def refinement(path, *flags):
    return Prover(read(str(path), Options(flags=flags))).refinement


def test_the_second_precision_proves_the_counter():
    loop = refinement(FOLDER / "count.c")
    at_head = loop.run(Budget(600)).invariant.states()[-1]
    assert {repr(register): interval for register, interval in at_head.values.items()}["count"] == (0, 100)
    assert [type(stop) for stop in loop.stops] == [Alarm]


def test_the_faulty_twin_raises_an_alarm():
    with pytest.raises(Alarm) as raised:
        refinement(FOLDER / "count.c", "-DSTEP=3").run(Budget(600))
    assert (raised.value.id, raised.value.position.line) == ("assertion", 12)


def test_it_gives_up_where_its_model_ends(tmp_path):
    (tmp_path / "null.c").write_text("int main(void) { int *p = 0; return *p; }")
    with pytest.raises(NotModelled):
        refinement(tmp_path / "null.c").run(Budget(600))


def test_it_is_short():
    assert len((FOLDER / "intervals.py").read_text().splitlines()) < 150
